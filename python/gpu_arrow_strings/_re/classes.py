"""Literals and classes, spelled as the very characters that this interpreter's `re` takes."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable

from .. import _native
from .caching import cached
from .tree import Node, compile_character

Range = tuple[int, int]
"""Its first and last code point."""

ANYTHING, NOTHING = "(?s:.)", r"[^\x00-\x{10FFFF}]"
BEFORE_SURROGATES, AFTER_SURROGATES = 0xD7FF, 0xE000
LETTERS_END = 0x40000
"""The later planes have no letter, digit or space."""
CATEGORIES = {
    "WORD": (r"\w", r"\p{L}\p{N}_"),
    "DIGIT": (r"\d", r"\p{Nd}"),
    "SPACE": (r"\s", ""),
}
"""For each, its escape in `re`, and a class of the library's that is nearly the same."""


def literal(code: int) -> str:
    """It means the same in a class and outside."""
    character = chr(code)
    if character in r"\.+*?()|[]{}^$#&-~":
        return "\\" + character
    return character if character.isprintable() or code > 0xFF else rf"\x{code:02X}"


def merged(ranges: Iterable[Range]) -> list[Range]:
    """In order, and with no surrogate at an end, since no row has one."""
    result: list[Range] = []
    for first, last in sorted(ranges):
        first = AFTER_SURROGATES if BEFORE_SURROGATES < first < AFTER_SURROGATES else first
        last = BEFORE_SURROGATES if BEFORE_SURROGATES < last < AFTER_SURROGATES else last
        if first > last:
            continue
        before = BEFORE_SURROGATES if first == AFTER_SURROGATES else first - 1
        if result and before <= result[-1][1]:
            result[-1] = result[-1][0], max(last, result[-1][1])
        else:
            result.append((first, last))
    return result


def spelled(ranges: Iterable[Range]) -> str:
    """For the inside of a class."""
    return "".join(
        literal(first) if first == last else f"{literal(first)}-{literal(last)}"
        for first, last in merged(ranges)
    )


def difference(kept: list[Range], removed: list[Range]) -> list[Range]:
    """Both are in order."""
    result, ends = [], [last for _, last in removed]
    for first, last in kept:
        at = bisect_right(ends, first - 1)
        while at < len(removed) and removed[at][0] <= last:
            result.append((first, removed[at][0] - 1))
            first, at = removed[at][1] + 1, at + 1
        result.append((first, last))
    return [(first, last) for first, last in result if first <= last]


def corrected(inside: str, added: Iterable[Range], removed: Iterable[Range]) -> str:
    without = spelled(removed)
    return f"[{inside}{spelled(added)}{'--' if without else ''}{without}]"


@cached
def code_points() -> str:
    """Each is at the index of its number."""
    # Each byte of the numbers is written for all of them at once, which is far quicker than a loop.
    packed, planes = bytearray(4 * LETTERS_END), LETTERS_END >> 16
    packed[0::4] = bytes(range(256)) * 256 * planes
    packed[1::4] = b"".join(bytes([byte]) * 256 for byte in range(256)) * planes
    packed[2::4] = b"".join(bytes([plane]) * 65536 for plane in range(planes))
    return packed.decode("utf-32-le", "surrogatepass")


@cached
def cased_characters() -> str:
    """The only ones for which IGNORECASE can make a difference."""

    def has_case(text: str) -> bool:
        return text.lower() != text or text.upper() != text

    blocks = (code_points()[start : start + 64] for start in range(0, LETTERS_END, 64))
    return "".join(filter(has_case, "".join(filter(has_case, blocks))))


@cached
def category(name: str, is_ascii: bool) -> str:
    """The library has another version of Unicode, so its class is corrected to ours."""
    escape, near = CATEGORIES[name]
    candidates = "".join(map(chr, range(128))) if is_ascii else code_points()
    runs = re.finditer(f"{escape}+", candidates, re.ASCII if is_ascii else 0)
    ours = [(run.start(), run.end() - 1) for run in runs]
    if is_ascii or not near:
        return f"[{spelled(ours)}]"
    theirs = _native.class_ranges(f"[{near}]")
    return corrected(near, difference(ours, theirs), difference(theirs, ours))


def members(node: Node) -> tuple[bool, list[Range], list[str]]:
    """Whether it is negated, its ranges, and its categories, such as NOT_WORD."""
    if node.kind != "IN":
        return node.kind == "NOT_LITERAL", [(node.value, node.value)], []
    ranges = [(own, own) for kind, own in node.value if kind == "LITERAL"]
    ranges += [own for kind, own in node.value if kind == "RANGE"]
    names = [str(own).removeprefix("CATEGORY_") for kind, own in node.value if kind == "CATEGORY"]
    return node.value[0][0] == "NEGATE", merged(ranges), names


@cached
def changes_by_case(node: Node) -> tuple[list[Range], list[Range]]:
    """What IGNORECASE adds and removes. Only `re` knows its own quirks, so it is asked."""
    if not node.flags & re.IGNORECASE:
        return [], []
    ignoring, heeding = (
        {ord(found) for found in compile_character(own).findall(cased_characters())}
        for own in (node, node._replace(flags=node.flags & ~re.IGNORECASE))
    )
    return [(c, c) for c in ignoring - heeding], [(c, c) for c in heeding - ignoring]


@cached
def character(node: Node) -> str:
    """For a node that takes one character."""
    if node.kind == "ANY":
        return ANYTHING if node.flags & re.DOTALL else "."
    is_negated, ranges, names = members(node)
    added, removed = changes_by_case(node)
    if not names and not (added if is_negated else removed):
        ranges = merged(ranges + added + removed)
        added = removed = []
    parts = [spelled(ranges)] if ranges else []
    for name in names:
        positive = category(name.removeprefix("NOT_"), bool(node.flags & re.ASCII))
        parts.append(f"[^{positive}]" if name.startswith("NOT_") else positive)
    if not parts:
        return ANYTHING if is_negated else NOTHING
    is_single = len(parts) == 1 and (not ranges or ranges[0][0] == ranges[-1][1])
    text = parts[0] if is_single and not is_negated else f"[{'^' * is_negated}{''.join(parts)}]"
    return corrected(text, added, removed) if added or removed else text


@cached
def takes_only_words(node: Node) -> bool:
    """Whether each character that it takes is in its own `\\w`. False may mean "unknown"."""
    if node.kind == "ANY":
        return False
    is_negated, ranges, names = members(node)
    ranges = ranges + changes_by_case(node)[0]
    if is_negated or {*names} - {"WORD", "DIGIT"} or any(b - a > 0xFF for a, b in ranges):
        return False
    listed = "".join(chr(code) for first, last in ranges for code in range(first, last + 1))
    return re.search(r"\W", listed, node.flags & re.ASCII) is None
