"""From the parse tree of a `re.Pattern` to a pattern of the library's with the same answers."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from .._errors import OptionError, brief
from . import classes, faults
from .caching import cached
from .labels import heading
from .tree import CHARACTERS, REPEATS, InexactError, Node, Nodes, compile_character, parse, walk

ANCHORS = {
    "AT_BEGINNING": (r"\A", "(?m:^)"),
    "AT_END": ("$", "(?m:$)"),
    "AT_BEGINNING_STRING": (r"\A", r"\A"),
    "AT_END_STRING": (r"\z", r"\z"),
}
"""Without MULTILINE, and with it."""
MAX_LOOK_BEHIND = 1000
COUNTS = {(0, None): "*", (1, None): "+", (0, 1): "?"}
EMPTY_ROW_IS_NO_BOUNDARY = re.match(r"\B", "") is not None
"""So it is from Python 3.14."""


class Translation(NamedTuple):
    text: str
    unsure_groups: dict[int, str]
    """Those for which `re` may give the text of a path that failed, each with where it stands."""


@cached
def translate(pattern: re.Pattern[Any]) -> Translation:
    if not isinstance(pattern.pattern, str):
        cause = "a bytes pattern with re.LOCALE" if pattern.flags & re.LOCALE else "a bytes pattern"
        raise OptionError(f"{brief(pattern)} is {cause}, and rows are text: compile a str")
    try:
        nodes = parse(pattern)
        body = Writer(pattern, nodes).sequence(nodes)
        unsure_groups = faults.unsure_groups(nodes)
        faults.check(nodes, pattern.flags, unsure_groups)
    except InexactError as error:
        raise ValueError(f"{brief(pattern)} cannot keep its meaning here: {error}") from None
    except RecursionError:
        raise ValueError(f"{brief(pattern)} is nested too deeply") from None
    # The flags undo those of a set of regexes.
    return Translation(f"{heading(pattern)}(?-imsxR){body}", unsure_groups)


class Writer:
    def __init__(self, pattern: re.Pattern[str], nodes: Nodes) -> None:
        self.names = {number: f"?<{name}>" for name, number in pattern.groupindex.items()}
        self.groups = {node.value: node for node in walk(nodes) if node.kind == "SUBPATTERN"}

    def sequence(self, nodes: Nodes) -> str:
        return "".join(
            anchor(node, nodes[max(at - 1, 0) : at], nodes[at + 1 : at + 2])
            if node.kind == "AT"
            else self.node(node)
            for at, node in enumerate(nodes)
        )

    def node(self, node: Node) -> str:
        if node.kind in CHARACTERS:
            return classes.character(node)
        if node.kind == "BRANCH":
            return self.branches(node)
        if node.kind == "GROUPREF":
            return self.reference(node)
        if node.kind == "FAILURE":
            return classes.NOTHING
        if node.kind == "GROUPREF_EXISTS":
            raise InexactError("it has a conditional group, (?(...)...)")
        body = self.sequence(node.bodies[0]) if node.bodies else ""
        if node.kind in REPEATS:
            return repeat(node, body)
        if node.kind == "SUBPATTERN":
            return f"({self.names.get(node.value, '')}{body})"
        if node.kind == "ATOMIC_GROUP":
            return f"(?>{body})"
        if node.kind in ("ASSERT", "ASSERT_NOT"):
            return look_around(node, body)
        raise InexactError(f"it has syntax that this package does not know, {node.kind}")

    def branches(self, node: Node) -> str:
        bodies, last = node.bodies, node.bodies[0][-1:]
        if last and last[0].kind == "AT" and all(body[-1:] == last for body in bodies):
            # A list of words that each end in `\b` would soon reach the limit on classes.
            shorter = node._replace(bodies=tuple(body[:-1] for body in bodies))
            return f"(?:{self.sequence((shorter, *last))})"
        return f"(?:{'|'.join(map(self.sequence, bodies))})"

    def reference(self, node: Node) -> str:
        exact = rf"\g{{{node.value}}}"
        if not node.flags & re.IGNORECASE or not may_have_case(self.groups[node.value]):
            return exact
        if node.flags & re.ASCII:
            raise InexactError(
                "it has a back-reference to letters under both re.IGNORECASE and re.ASCII"
            )
        return f"(?i:{exact})"


def may_have_case(group: Node) -> bool:
    return any(
        node.kind == "GROUPREF"
        or (node.kind in CHARACTERS and compile_character(node).search(classes.cased_characters()))
        for node in walk([group])
    )


def repeat(node: Node, body: str) -> str:
    least, most = node.value
    count = COUNTS.get(node.value, f"{{{least},{'' if most is None else most}}}")
    kinds = [own.kind for own in node.bodies[0]]
    is_atom = len(kinds) == 1 and kinds[0] in (*CHARACTERS, "SUBPATTERN", "BRANCH")
    if node.kind == "POSSESSIVE_REPEAT":
        # `re` does not go back into an earlier round, even to reach the least count.
        return f"{body}{count}+" if is_atom and kinds[0] in CHARACTERS else f"(?>{body}){count}+"
    return (body if is_atom else f"(?:{body})") + count + "?" * (node.kind == "MIN_REPEAT")


def look_around(node: Node, body: str) -> str:
    sign = "=" if node.kind == "ASSERT" else "!"
    if node.value is None:
        return f"(?{sign}{body})"
    if node.value > MAX_LOOK_BEHIND:
        raise InexactError(f"it has a look-behind of over {MAX_LOOK_BEHIND} characters")
    if any(own.kind == "GROUPREF" for own in walk([node])):
        # The library does not know how long a back-reference is.
        body = f"(?={body}){classes.ANYTHING}{{{node.value}}}"
    return f"(?<{sign}{body})"


def anchor(node: Node, before: Nodes, after: Nodes) -> str:
    """`before` and `after` hold the node on that side, if there is one."""
    if node.value in ANCHORS:
        return ANCHORS[node.value][bool(node.flags & re.MULTILINE)]
    if node.value == "AT_BOUNDARY" and node.flags & re.ASCII:
        return r"(?-u:\b)"
    word = classes.category("WORD", bool(node.flags & re.ASCII))
    sign = {"AT_BOUNDARY": "!", "AT_NON_BOUNDARY": "="}[node.value]
    if has_word_at(after, 0, node.flags):
        return f"(?<{sign}{word})"
    if has_word_at(before, -1, node.flags):
        return f"(?{sign}{word})"
    if node.value == "AT_BOUNDARY":
        return f"(?:(?<={word})(?!{word})|(?<!{word})(?={word}))"
    has_text = "" if EMPTY_ROW_IS_NO_BOUNDARY else "(?:(?<=(?s:.))|(?=(?s:.)))"
    return f"(?:(?<={word})(?={word})|(?<!{word})(?!{word}){has_text})"


def has_word_at(nodes: Nodes, end: int, flags: int) -> bool:
    """Whether each match surely has a word's character at this end, which is 0 or -1."""
    if not nodes:
        return False
    node = nodes[end]
    if node.kind in CHARACTERS:
        return not (node.flags ^ flags) & re.ASCII and classes.takes_only_words(node)
    is_required = node.kind in REPEATS and node.value[0] > 0
    if is_required or node.kind in ("SUBPATTERN", "BRANCH", "ATOMIC_GROUP"):
        return all(has_word_at(body, end, flags) for body in node.bodies)
    return False
