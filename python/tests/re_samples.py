"""Seeded patterns with all of the syntax of `re`, rows for them, and the answers of `re`."""

import random
import re
import sys
from collections.abc import Callable
from typing import Any

import gpu_arrow_strings as gas

ODD_CHARACTERS = "AB\n\n _1kKKsſİıiéÉßẞσςΣ\u0345ι²٣\u0301\x1c\xa0-$\\{𐐀𐐨😀"
CLASSES = r""". \w \W \d \D \s \S [ab] [^a] [a-z] [^A-Z] [\w-] [^\W\d] [^\s\d_] [\W_] [İ-ſ] [\s\S]
    [^\s\S] [a&b] [𐐀-𐐧] [\x00-\ud7ff\ue000] [^\x00-\ud7ff\ue000] \ud800 \101 { \N{DIGIT\ ONE}"""
ANCHORS = r"^ $ \A \Z \b \b \B (?#note) (?!)"
COUNTS = "* * + + ? ? {2} {,2} {1,2} {2,} {0} {1} {2,3}"
SCOPES = "?: ?: ?: ?: ?: ?i: ?-i: ?s: ?m: ?a: ?u: ?x: ?-ms:"
FLAGS = (re.IGNORECASE, re.MULTILINE, re.DOTALL, re.ASCII, re.VERBOSE)
HAS_ATOMIC_GROUPS = sys.version_info >= (3, 11)


class Generator:
    """Half of its patterns and rows keep to a few letters, so that much of them matches."""

    def __init__(self, seed: int) -> None:
        self.rng = random.Random(seed)
        self.oddness = self.rng.choice([0, 0.4])
        self.opened = 0
        self.closed: list[int] = []

    def character(self) -> str:
        return self.rng.choice(ODD_CHARACTERS if self.rng.random() < self.oddness else "aaabbc")

    def rows(self) -> list[str]:
        rows = ("".join(self.character() for _ in range(at % 8 + 1)) for at in range(24))
        return ["", "a\n", "ab a", *rows]

    def pattern(self) -> re.Pattern[str]:
        while True:
            self.opened, self.closed = 0, []
            flags = sum(flag for flag in FLAGS if self.rng.random() < 0.2)
            try:
                return re.compile(self.branches(self.rng.choice([1, 2, 2, 3])), flags)
            except re.error:
                continue

    def branches(self, depth: int) -> str:
        counts = self.rng.choices([0, 1, 2, 3], [1, 6, 6, 3], k=self.rng.choice([1, 1, 1, 2, 2, 3]))
        return "|".join("".join(self.item(depth) for _ in range(count)) for count in counts)

    def item(self, depth: int) -> str:
        rng = self.rng
        if rng.random() < 0.08:
            return rng.choice(ANCHORS.split())
        mood = rng.choice(["", "", "", "?", "?", "+" * HAS_ATOMIC_GROUPS])
        return self.atom(depth) + (rng.choice(COUNTS.split()) + mood) * (rng.random() < 0.4)

    def atom(self, depth: int) -> str:
        rng = self.rng
        if self.closed and rng.random() < 0.08:
            return f"(?:\\{rng.choice(self.closed)})"
        if depth == 0 or rng.random() < 0.55:
            if rng.random() < 0.15 + self.oddness:
                return rng.choice(re.split(r"(?<!\\)\s+", CLASSES)).replace("\\ ", " ")
            return re.escape(self.character())
        if rng.random() < 0.5:
            self.opened = number = self.opened + 1
            text = f"({rng.choice(['', '', f'?P<g{number}>'])}{self.branches(depth - 1)})"
            self.closed.append(number)
            return text
        special = ["?=", "?!", "?<=", "?<!", *["?>"] * HAS_ATOMIC_GROUPS]
        opening = rng.choice(special if rng.random() < 0.5 else SCOPES.split())
        return f"({opening}{self.branches(depth - 1)})"


Call = tuple[Callable[..., Any], tuple[Any, ...], Callable[[str], Any]]
"""A function, what it takes after the pattern, and the answer of `re` for a row."""


def calls(pattern: re.Pattern[str]) -> list[Call]:
    def of_first(read: Callable[[re.Match[str]], Any]) -> Callable[[str], Any]:
        return lambda row: read(match) if (match := pattern.search(row)) else None

    def of_each(group: int) -> Callable[[str], Any]:
        return lambda row: [match[group] for match in pattern.finditer(row)]

    last = pattern.groups
    template = rf"<\g<0>$1\\1\g<{last}>\n>"
    names = {number: name for name, number in pattern.groupindex.items()}
    fields = {names.get(number, str(number)): number for number in range(1, last + 1)}
    always: list[Call] = [
        (gas.regexp_is_match, (), lambda row: bool(pattern.search(row))),
        (gas.regexp_matches_start, (), lambda row: bool(pattern.match(row))),
        (gas.regexp_count, (), lambda row: len(of_each(0)(row))),
        (gas.regexp_replace, ("-",), lambda row: pattern.sub("-", row)),
        (gas.regexp_replace, (template, 2), lambda row: pattern.sub(template, row, count=2)),
        (gas.regexp_extract, (last,), of_first(lambda match: match[last])),
        *((gas.regexp_extract_all, (own,), of_each(own)) for own in range(last + 1)),
    ]
    if not last:
        return [*always, (gas.regexp_split, (), pattern.split)]
    return [
        *always,
        (gas.regexp_captures, (), of_first(lambda match: list(match.groups()))),
        (gas.regexp_extract_groups, (), of_first(lambda m: {k: m[n] for k, n in fields.items()})),
    ]
