"""The shapes of pattern for which `re` has faults of its own, so that it has no answer to keep.

Most are of one kind: a group keeps what a path gave it, although that path failed.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from .classes import changes_by_case
from .tree import CHARACTERS, REPEATS, InexactError, Node, Nodes, compile_character, walk

KEEPS_FAILED_PATHS = sys.version_info < (3, 11)
# These were mended in patch releases, so the interpreter is asked.
HAS_POSSESSIVE = sys.version_info >= (3, 11)
POSSESSIVE_KEEPS_FAILED_PATHS = HAS_POSSESSIVE and re.findall("(?:(a)|(b)??){2}+", "a")[0][0] != "a"
POSSESSIVE_LOSES_ITS_PLACE = HAS_POSSESSIVE and re.findall("(?:ab?c)*+", "aca")[0] != "ac"
SEARCH_MISSES_SCOPED_FLAGS = re.search(r"(?a:\W)", "é") is None
CHANGED_BY_ASCII = "é٣\u2003\x1c"
"""A character of each kind for which re.ASCII changes a category."""
IN_LAZY_REPEAT = "in a lazy repeat whose round can match in several ways"


class Step(NamedTuple):
    """From a node into one of its bodies."""

    node: Node
    is_last: bool
    """Whether the next node on the way down ends that body."""


def paths(nodes: Nodes, above: Sequence[Step] = ()) -> Iterator[tuple[Node, Sequence[Step]]]:
    """Each node, with the steps that lead to it."""
    for at, node in enumerate(nodes, 1):
        path = [*above[:-1], Step(above[-1].node, at == len(nodes))] if above else []
        yield node, path
        for body in node.bodies:
            yield from paths(body, [*path, Step(node, False)])


def may_be_skipped(node: Node) -> bool:
    """Whether a match can pass it and set no group of a given body."""
    return node.kind in ("BRANCH", "ASSERT_NOT") or (node.kind in REPEATS and node.value[0] == 0)


def is_loop(node: Node) -> bool:
    return node.kind in REPEATS and node.value[1] not in (0, 1)


def holds_repeat(node: Node) -> bool:
    return any(own.kind in REPEATS and own.value[0] != own.value[1] for own in walk(node.bodies[0]))


def holds_choice(node: Node) -> bool:
    branches = (own.bodies for own in walk(node.bodies[0]) if own.kind == "BRANCH")
    pairs = (pair for bodies in branches for pair in combinations(bodies, 2))
    return holds_repeat(node) or not all(excludes(a, b) or excludes(b, a) for a, b in pairs)


def excludes(one: Nodes, other: Nodes) -> bool:
    """Whether `one` starts with a literal that `other` cannot start with, as in `\\n|.`."""
    if not one or not other or one[0].kind != "LITERAL" or other[0].kind not in CHARACTERS:
        return False
    added, _ = changes_by_case(one[0])
    codes = [one[0].value, *(code for code, _ in added)]
    return compile_character(other[0]).search("".join(map(chr, codes))) is None


def doubt_about_group(path: Sequence[Step]) -> str | None:
    """Where the group at the end of this path stands, if `re` may get it wrong there."""
    nodes = [step.node for step in path]
    if KEEPS_FAILED_PATHS and any(
        node.kind == "MIN_REPEAT" and is_loop(node) and holds_choice(node) for node in nodes
    ):
        return IN_LAZY_REPEAT
    for at, node in enumerate(nodes):
        inner = nodes[at + 1 :]
        is_optional = is_loop(node) and any(map(may_be_skipped, inner))
        if POSSESSIVE_KEEPS_FAILED_PATHS and node.kind == "POSSESSIVE_REPEAT" and is_optional:
            return "in an optional part of a possessive repeat"
        if not KEEPS_FAILED_PATHS:
            continue
        if node.kind == "ASSERT_NOT" and (
            any(map(is_loop, nodes))
            or any(own.kind not in ("BRANCH", "SUBPATTERN") for own in inner)
            or not all(step.is_last for step in path[at:])
        ):
            return "in a negative look-around"
        if is_optional and any(own.kind in ("ASSERT", "MIN_REPEAT") for own in inner):
            return "in an optional part of a repeat, inside a look-around or a lazy repeat"
    return None


def unsure_groups(nodes: Nodes) -> dict[int, str]:
    """By their numbers, each with where it stands."""
    groups = ((node, path) for node, path in paths(nodes) if node.kind == "SUBPATTERN")
    return {node.value: doubt for node, path in groups if (doubt := doubt_about_group(path))}


def check(nodes: Nodes, flags: int, unsure: dict[int, str]) -> None:
    """Refuses a pattern for which `re` may even get the matches wrong."""
    check_references(nodes, unsure, frozenset())
    check_first_class(nodes, flags)
    for node in walk(nodes):
        if POSSESSIVE_LOSES_ITS_PLACE and node.kind == "POSSESSIVE_REPEAT":
            [body] = node.bodies
            if len(body) != 1 or body[0].kind not in CHARACTERS:
                raise InexactError(
                    "it has a possessive repeat of a group, which this Python's re gets "
                    "wrong: write (?>(?:...)*) for (?:...)*+"
                )
        if KEEPS_FAILED_PATHS and node.kind in REPEATS and node.value[0] > 1:
            check_required_rounds(node)


def check_references(nodes: Nodes, unsure: dict[int, str], fresh: frozenset[int]) -> frozenset[int]:
    """`fresh` are the groups that every path to here has just set. Gives those after the nodes."""
    for node in nodes:
        doubt = unsure.get(node.value) if node.kind == "GROUPREF" else None
        if doubt and (node.value not in fresh or doubt == IN_LAZY_REPEAT):
            raise InexactError(
                f"it has a back-reference to group {node.value}, which stands {doubt}, where this "
                "Python's re may give it text from a path that failed"
            )
        after = [check_references(body, unsure, fresh) for body in node.bodies]
        if after and not may_be_skipped(node):
            fresh = after[0] | ({node.value} if node.kind == "SUBPATTERN" else set())
    return fresh


def check_required_rounds(repeat: Node) -> None:
    """Going back into a round, `re` may still see the groups of the next."""
    inside = list(walk(repeat.bodies[0]))
    groups = {node.value for node in inside if node.kind == "SUBPATTERN"}
    if holds_repeat(repeat) and any(n.kind == "GROUPREF" and n.value in groups for n in inside):
        raise InexactError(
            "it has a repeat of at least two rounds that holds a group, a back-reference to it and "
            "another repeat, which re gets wrong before Python 3.11"
        )


def check_first_class(nodes: Nodes, flags: int) -> None:
    """`re` looks for where a match may start by the whole pattern's flags, not the class's own."""
    while nodes and nodes[0].kind == "SUBPATTERN":
        [nodes] = nodes[0].bodies
    if not SEARCH_MISSES_SCOPED_FLAGS or not nodes or nodes[0].kind != "IN":
        return
    first = nodes[0]
    if (first.flags ^ flags) & re.ASCII:
        meant, sought = (
            set(compile_character(first._replace(flags=own)).findall(CHANGED_BY_ASCII))
            for own in (first.flags & re.ASCII, flags & re.ASCII)
        )
        if meant - sought:
            raise InexactError(
                "it starts with a class in (?a:...) or (?u:...), for which re.search and re.match "
                "disagree: give the flag to the whole pattern"
            )
