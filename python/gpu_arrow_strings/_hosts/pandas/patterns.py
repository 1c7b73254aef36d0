"""Compiled patterns, and what compiling one would cost."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable

from ... import _re
from ..._patterns import Regex
from .jobs import Reason, Setup, require

KNOWN_FLAGS = int(re.IGNORECASE | re.MULTILINE | re.DOTALL | re.VERBOSE | re.ASCII | re.UNICODE)
MAY_WARN = re.compile(r"\[\[|\(\?\(|^[^[]*\[.*(?:--|&&|~~|\|\|)", re.DOTALL)
COSTLY = re.compile(r"\\[wWbBdD](?!\{)|(\\.|.)\{(\d{0,9}),?(\d{0,9})\}|\\.", re.DOTALL)
INLINE_IGNORECASE = re.compile(r"\(\?[a-z]*i")
MOST_KEPT = 256

# Seconds to translate and compile, and to build what the first run needs.
ANY_PATTERN = 6e-4
CHARACTER = 6e-6
CHARACTER_IGNORING_CASE = 1.2e-5
CLASSES = {"w": 4e-4, "b": 6e-4, "d": 5e-5}
TABLES = {"w": 0.009, "d": 0.008, "s": 0.007, "i": 0.01}

_compiled: dict[Hashable, Regex] = {}
_tables_made: set[str] = set()


def kept(key: Hashable, make: Callable[[], Regex]) -> Regex:
    regex = _compiled.get(key)
    if regex is None:
        if len(_compiled) >= MOST_KEPT:
            _compiled.clear()
        regex = _compiled[key] = make()
    return regex


def seconds_to_compile(text: str, classes: dict[str, float], character: float) -> float:
    """It errs on the high side: a counted repeat of a group counts all the text before it."""
    total, end = 0.0, 0
    for found in COSTLY.finditer(text):
        total, end = total + (found.end() - end) * character, found.end()
        atom, count = found[1] or found[0], int(found[3] or found[2] or 1)
        if atom == ")":
            total *= max(count, 1)
        else:
            total += count * classes.get(atom[1:].lower(), CHARACTER)
    return ANY_PATTERN + total + (len(text) - end) * character


class RePattern:
    """A pattern that pandas would give to `re`. It is translated when it is first used."""

    def __init__(self, pattern: object, flags: object = 0, *, to_the_end: bool = False) -> None:
        text = pattern.pattern if isinstance(pattern, re.Pattern) else pattern
        require(type(text) is str and isinstance(flags, int) and not int(flags) & ~KNOWN_FLAGS)
        assert isinstance(text, str) and isinstance(flags, int)
        # pandas would give the warning once, and we would give it for each sample.
        require(not MAY_WARN.search(text), Reason.MAY_WARN)
        try:
            self.own: re.Pattern[str] = re.compile(pattern, flags)  # type: ignore[call-overload]
        except (re.error, ValueError):
            require(False, Reason.PANDAS_REFUSES)
        self._key = self.own, to_the_end

    def _tables(self) -> set[str]:
        text, flags = self.own.pattern, self.own.flags
        escapes = "" if flags & re.ASCII else "".join(re.findall(r"\\(.)", text)).lower()
        names = set(escapes.replace("b", "w")) & {"w", "d", "s"}
        return names | {"i"} if flags & re.IGNORECASE or INLINE_IGNORECASE.search(text) else names

    def setup(self) -> Setup:
        if self._key in _compiled:
            return Setup()
        tables = self._tables()
        classes = {} if self.own.flags & re.ASCII else CLASSES
        character = CHARACTER_IGNORING_CASE if "i" in tables else CHARACTER
        pattern = seconds_to_compile(self.own.pattern, classes, character)
        return Setup(pattern, sum(TABLES[name] for name in tables - _tables_made))

    def regex(self) -> Regex:
        return kept(self._key, self._compile)

    def _compile(self) -> Regex:
        # A translation has no `|` outside a group, so an anchor may simply follow it.
        regex = Regex(_re.pattern_text(self.own) + r"\z" if self._key[1] else self.own)
        _tables_made.update(self._tables())
        return regex


def setup_of_text(text: str) -> Setup:
    """For a pattern in the library's dialect, with no class of Unicode."""
    return Setup() if text in _compiled else Setup(seconds_to_compile(text, {}, CHARACTER / 4))


def regex_of_text(text: str) -> Regex:
    return kept(text, lambda: Regex(text))
