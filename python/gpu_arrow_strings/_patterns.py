"""Patterns that are compiled once, for any number of calls, threads and engines."""

from __future__ import annotations

import re
from collections.abc import Iterable, MappingView, Sequence, Set
from typing import Any, TypeVar

from . import _native, _re
from ._catalogue import in_snake_case
from ._errors import OptionError, brief

SET_ITERATOR = type(iter(set[str]()))
REGEX_TWINS = {
    "contains": "regexp_is_match",
    "starts_with": "regexp_matches_start",
    "ends_with": "regexp_is_match",
    "count": "regexp_count",
    "replace": "regexp_replace",
    "split": "regexp_split",
    "split_part": "regexp_split",
    "contains_any": "regexp_first_match",
}

_Item = TypeVar("_Item")


def is_unordered(values: object) -> bool:
    if isinstance(values, StringSet):
        return isinstance(values._arguments[0], frozenset)
    is_set = isinstance(values, Set | SET_ITERATOR)
    return is_set and not isinstance(values, MappingView | Sequence)


def check_rule_order(given: object, patterns: Sequence[object]) -> None:
    if is_unordered(given) and len(patterns) > 1:
        raise OptionError("regexes are numbered by position, and a set has no order: give a list")


def texts(values: Iterable[_Item]) -> list[_Item]:
    """The items of any collection, pyarrow's included."""
    if isinstance(values, str | re.Pattern):
        raise TypeError(f"expected a collection, not one {type(values).__name__}")
    return values.to_pylist() if hasattr(values, "to_pylist") else list(values)


def refuse_as_plain_text(value: object, taker: str, function: str = "") -> None:
    """For a `re.Pattern` where no regex is read."""
    if isinstance(value, re.Pattern):
        twin = REGEX_TWINS.get(function, "a regexp_ function")
        raise OptionError(f"{taker} takes no regex, such as {brief(value)}: use {twin}")


class Compiled:
    """Pickles and prints as the arguments that made it."""

    _native: _native.Compiled
    _arguments: tuple[Any, ...]

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._arguments

    def __repr__(self) -> str:
        first, *rest = self._arguments
        is_one = isinstance(first, str | re.Pattern)
        shown = repr(first) if is_one else f"<{len(first)} patterns>"
        return f"{type(self).__name__}({', '.join([shown, *map(repr, rest)])})"


class Regex(Compiled):
    """A regular expression in the dialect of Rust's regex crate, for any `pattern` of a regex.

    `flags` has a letter for each of i, m, s, x and R that is on. A `re.Pattern` means what it
    does in `re`, and takes no other argument.
    """

    def __init__(
        self,
        pattern: str | re.Pattern[str],
        flags: str = "",
        dollar_before_final_newline: bool = False,
        ascii: bool = False,
    ) -> None:
        _re.check_dialect([pattern], (flags, dollar_before_final_newline, ascii))
        dialect = (flags, ascii, dollar_before_final_newline)
        self._native, names = _native.Compiled.regex(_re.pattern_text(pattern), dialect)
        self._arguments = (pattern, flags, dollar_before_final_newline, ascii)
        self.pattern = pattern
        self.group_names = names
        """The name of each group, or None. Group 0 is the whole match."""

    def path(self, function: str = "regexp_is_match", *, groups: bool | None = None) -> str:
        """Which kernels the function of this name takes on a GPU, such as "dfa". It needs no GPU.

        `groups` says whether the call extracts a group other than 0, or names one in its
        replacement. By default it does if the regex has such a group.
        """
        takes_groups = len(self.group_names) > 1 if groups is None else groups
        return in_snake_case(self._native.path(function, takes_groups))


class RegexSet(Compiled):
    """Up to 65,536 regexes, for the `patterns` of `regexp_first_match` and its siblings.

    The other arguments apply to those that are text, and not to a `re.Pattern` among them.
    """

    def __init__(
        self,
        patterns: Iterable[str | re.Pattern[str]],
        flags: str = "",
        dollar_before_final_newline: bool = False,
        ascii: bool = False,
    ) -> None:
        self.patterns = tuple(texts(patterns))
        check_rule_order(patterns, self.patterns)
        _re.check_dialect(self.patterns, (flags, dollar_before_final_newline, ascii))
        dialect = (flags, ascii, dollar_before_final_newline)
        self._native = _native.Compiled.regexes(list(map(_re.pattern_text, self.patterns)), dialect)
        self._has_re = any(isinstance(own, re.Pattern) for own in self.patterns)
        self._arguments = (self.patterns, flags, dollar_before_final_newline, ascii)


class StringSet(Compiled):
    """Up to 4,194,304 plain words, for the `patterns` of `contains_any` and its siblings."""

    def __init__(self, patterns: Iterable[str], whole_words: bool = False) -> None:
        self.patterns = tuple(texts(patterns))
        for word in self.patterns:
            refuse_as_plain_text(word, "a StringSet")
        self._native = _native.Compiled.words(self.patterns, whole_words)
        words = frozenset(self.patterns) if is_unordered(patterns) else self.patterns
        self._arguments = (words, whole_words)

    def __reduce__(self) -> tuple[Any, ...]:
        """A set's order differs between processes, and caches go by the bytes of a pickle."""
        words, whole_words = self._arguments
        if isinstance(words, frozenset):
            return unordered_words, (sorted(words), whole_words)
        return super().__reduce__()


def unordered_words(words: list[str], whole_words: bool) -> StringSet:
    return StringSet(frozenset(words), whole_words)
