"""The part of RE2's syntax that has a twin in the library's dialect, and its translation.

Whatever is not listed here is left to pandas. That includes `\\B`, which RE2 finds inside a
character, and `\\p{...}` and the case of letters outside ASCII, which vary with Unicode's version.
Whether RE2 takes a pattern at all is learnt by running it.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import NamedTuple

from ..._re.caching import cached
from ..._re.classes import literal
from .jobs import Reason, require

CHARACTER = r"\\x[0-7][0-9A-Fa-f]|\\[tnrfv]|\\[ -/:-@\[-`{-~]"
MEMBER = rf"{CHARACTER}|[^\\\[\]-]"
MEMBERS = re.compile(rf"(\\[dDwWsS])(?!-.)|({MEMBER})(?:-({MEMBER})|(?!-.))|\A-(?!-)|-\Z", re.S)
TOKENS = re.compile(
    rf"""(?P<plain>[A-Za-z0-9 _]+(?![*+?{{]))
    |(?P<character>{CHARACTER}|[^\\\[(){{|*+?.^$])
    |(?P<named>\\[dDwWsS]|\.)
    |\[(?P<listed>\^?+(?:\\.|[^\\\[\]])+)\]
    |(?P<anchor>[$^]|\\[Abz])
    |(?P<flags>\(\?[is]+\))
    |(?P<open>\((?:\?[is]*:|\?P<[A-Za-z_][A-Za-z0-9_]*>|(?!\?)))
    |(?P<close>\))
    |(?P<bar>\|)
    |(?P<repeat>(?:[*+?]|\{{(?:0|[1-9][0-9]{{0,2}})(?:,(?:[1-9][0-9]{{0,2}})?)?\}})\??)
    |(?P<other>.)""",
    re.VERBOSE | re.DOTALL,
)
CONTROLS = {"t": "\t", "n": "\n", "r": "\r", "f": "\f", "v": "\v"}
CLASSES = {"d": "0-9", "w": "0-9A-Za-z_", "s": r"\t\n\f\r "}
ANCHORS = {"^": r"\A", r"\A": r"\A", "$": r"\z", r"\z": r"\z", r"\b": r"(?-u:\b)"}
TEMPLATE_PARTS = re.compile(r"\\([0-9])|\\(\\)|([^\\]+)|\\")


class Translation(NamedTuple):
    text: str
    anchors: frozenset[str]
    """Those that it has, as values of `ANCHORS`."""
    may_be_empty: bool
    repeats_empty: bool
    """Whether it repeats what may take no text. Engines then differ on where a match ends."""


@dataclass
class Group:
    """Whether the parts of an open group may take no text."""

    earlier_branch: bool = False
    earlier_items: bool = True
    last_item: bool = True

    def add(self, may_be_empty: bool) -> None:
        self.earlier_items, self.last_item = self.earlier_items and self.last_item, may_be_empty

    def may_be_empty(self) -> bool:
        return self.earlier_branch or (self.earlier_items and self.last_item)


def character(token: str) -> str:
    if len(token) == 4:
        return literal(int(token[2:], 16))
    return literal(ord(CONTROLS.get(token[1], token[1]) if len(token) == 2 else token))


def named_class(token: str) -> str:
    return token if token == "." else f"[{'^' * token[1].isupper()}{CLASSES[token[1].lower()]}]"


def listed_class(inside: str) -> str:
    members = inside.removeprefix("^")
    parts, at = ["^"] * (members != inside), 0
    while at < len(members):
        found = MEMBERS.match(members, at)
        require(found, Reason.RE2)
        assert found is not None
        named, first, last = found.groups()
        ends = [character(end) for end in (first or "-", last) if end]
        parts.append(named_class(named) if named else "-".join(ends))
        at = found.end()
    return f"[{''.join(parts)}]"


@cached
def translate(pattern: str, ignores_case: bool) -> Translation:
    parts, groups, anchors = ["(?i)"] * ignores_case, [Group()], set()
    repeats_empty, before = False, "open"
    for found in TOKENS.finditer(pattern):
        kind, token, group = found.lastgroup or "", found[0], groups[-1]
        if kind == "open" or kind == "flags":
            token = "(" if token.startswith("(?P") else token
            ignores_case = ignores_case or "i" in token
            groups += [Group()] * (kind == "open")
        elif kind == "close":
            require(len(groups) > 1, Reason.RE2)
            groups[-2].add(group.may_be_empty())
            groups.pop()
        elif kind == "bar":
            groups[-1] = Group(earlier_branch=group.may_be_empty())
        elif kind == "repeat":
            require(before in ("character", "named", "listed", "close"), Reason.RE2)
            repeats_empty = repeats_empty or group.last_item
            group.last_item = group.last_item or token.startswith(("*", "?", "{0"))
        elif kind == "anchor":
            anchors.add(token := ANCHORS[token])
            group.add(True)
        else:
            require(kind != "other", Reason.RE2)
            if kind != "plain":
                spell = {"character": character, "named": named_class, "listed": listed_class}
                token = spell[kind](found[kind])
            group.add(False)
        parts.append(token)
        before = kind
    require(len(groups) == 1 and (pattern.isascii() or not ignores_case), Reason.RE2)
    return Translation("".join(parts), frozenset(anchors), groups[0].may_be_empty(), repeats_empty)


def translate_template(replacement: str) -> str:
    """RE2 has `\\0` to `\\9` and `\\\\`."""
    parts = []
    for number, backslash, text in TEMPLATE_PARTS.findall(replacement):
        require(number or backslash or text, Reason.RE2)
        parts.append(
            f"${{{number}}}" if number else r"\${}" if backslash else text.replace("$", "$$")
        )
    return "".join(parts)
