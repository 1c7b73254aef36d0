# Made by python/write_stubs.py.

import os
import re
from collections.abc import Iterable
from typing import Any, TypeVar, overload

from ._columns import Operators
from ._engine import Engine
from ._patterns import Regex, RegexSet, StringSet
from ._tokenizer import Tokenizer

_Own = TypeVar("_Own", bound=Operators)

__all__ = [
    "add",
    "all",
    "and_kleene",
    "any",
    "best_match",
    "byte_length",
    "capitalize",
    "case_when",
    "char_length",
    "concat",
    "contains",
    "contains_any",
    "count",
    "count_any",
    "digest",
    "div",
    "ends_with",
    "eq",
    "field",
    "fill_null",
    "find",
    "gt",
    "gt_eq",
    "hash",
    "if_else",
    "ilike",
    "is_in",
    "is_null",
    "jaro_winkler",
    "json_extract",
    "json_fields",
    "levenshtein",
    "like",
    "list_duplicates",
    "list_element",
    "list_filter",
    "list_join",
    "list_length",
    "list_mode",
    "list_sum",
    "lt",
    "lt_eq",
    "minhash",
    "modulo",
    "mul",
    "neq",
    "normalize",
    "not_",
    "or_kleene",
    "pad",
    "parse_float",
    "parse_int",
    "parse_timestamp",
    "regexp_captures",
    "regexp_count",
    "regexp_extract",
    "regexp_extract_all",
    "regexp_extract_groups",
    "regexp_first_captures",
    "regexp_first_match",
    "regexp_is_match",
    "regexp_matches_start",
    "regexp_replace",
    "regexp_split",
    "regexp_which_match",
    "replace",
    "replace_many",
    "rfind",
    "split",
    "split_part",
    "starts_with",
    "strip_accents",
    "strip_prefix",
    "strip_suffix",
    "sub",
    "substring",
    "swap_case",
    "to_lower",
    "to_text",
    "to_title",
    "to_upper",
    "token_count",
    "tokenize",
    "trim",
    "true_count",
    "zfill",
]

@overload
def to_upper(column: _Own, /, *, engine: Engine | None = None) -> _Own:
    """Converts to upper case."""

@overload
def to_upper(column: object, /, *, engine: Engine | None = None) -> Any: ...
@overload
def to_lower(column: _Own, /, *, engine: Engine | None = None) -> _Own:
    """Converts to lower case."""

@overload
def to_lower(column: object, /, *, engine: Engine | None = None) -> Any: ...
@overload
def swap_case(column: _Own, /, *, engine: Engine | None = None) -> _Own:
    """Swaps upper and lower case."""

@overload
def swap_case(column: object, /, *, engine: Engine | None = None) -> Any: ...
@overload
def to_title(column: _Own, /, *, engine: Engine | None = None) -> _Own:
    """Raises the first character of each word, and lowers the others."""

@overload
def to_title(column: object, /, *, engine: Engine | None = None) -> Any: ...
@overload
def capitalize(column: _Own, /, *, engine: Engine | None = None) -> _Own:
    """Raises the first character, and lowers the others."""

@overload
def capitalize(column: object, /, *, engine: Engine | None = None) -> Any: ...
@overload
def char_length(column: _Own, /, *, engine: Engine | None = None) -> _Own:
    """Counts characters."""

@overload
def char_length(column: object, /, *, engine: Engine | None = None) -> Any: ...
@overload
def find(
    column: _Own,
    /,
    pattern: object,
    start: int | None = 0,
    end: int | None = None,
    *,
    engine: Engine | None = None,
) -> _Own:
    """Character position of the first occurrence, or -1.

    pattern: the text to look for, or a column with one for each row.
    start: how many characters to skip.
    end: the position by which an occurrence must end.
    """

@overload
def find(
    column: object,
    /,
    pattern: object,
    start: int | None = 0,
    end: int | None = None,
    *,
    engine: Engine | None = None,
) -> Any: ...
@overload
def rfind(
    column: _Own,
    /,
    pattern: str,
    start: int | None = 0,
    end: int | None = None,
    *,
    engine: Engine | None = None,
) -> _Own:
    """Character position of the last occurrence, or -1.

    pattern: the text to look for.
    start: how many characters to skip.
    end: the position by which an occurrence must end.
    """

@overload
def rfind(
    column: object,
    /,
    pattern: str,
    start: int | None = 0,
    end: int | None = None,
    *,
    engine: Engine | None = None,
) -> Any: ...
@overload
def contains(column: _Own, /, pattern: object, *, engine: Engine | None = None) -> _Own:
    """Whether the text occurs.

    pattern: the text to look for, or a column with one for each row.
    """

@overload
def contains(column: object, /, pattern: object, *, engine: Engine | None = None) -> Any: ...
@overload
def starts_with(column: _Own, /, pattern: object, *, engine: Engine | None = None) -> _Own:
    """Whether the row starts with the text.

    pattern: the text to look for, or a column with one for each row.
    """

@overload
def starts_with(column: object, /, pattern: object, *, engine: Engine | None = None) -> Any: ...
@overload
def ends_with(column: _Own, /, pattern: object, *, engine: Engine | None = None) -> _Own:
    """Whether the row ends with the text.

    pattern: the text to look for, or a column with one for each row.
    """

@overload
def ends_with(column: object, /, pattern: object, *, engine: Engine | None = None) -> Any: ...
@overload
def count(column: _Own, /, pattern: str, *, engine: Engine | None = None) -> _Own:
    """Counts occurrences that do not overlap.

    pattern: the text to look for.
    """

@overload
def count(column: object, /, pattern: str, *, engine: Engine | None = None) -> Any: ...
@overload
def like(column: _Own, /, pattern: str, *, engine: Engine | None = None) -> _Own:
    """SQL LIKE.

    pattern: in which % stands for any text, and _ for one character.
    """

@overload
def like(column: object, /, pattern: str, *, engine: Engine | None = None) -> Any: ...
@overload
def ilike(column: _Own, /, pattern: str, *, engine: Engine | None = None) -> _Own:
    """SQL LIKE, ignoring case.

    pattern: in which % stands for any text, and _ for one character.
    """

@overload
def ilike(column: object, /, pattern: str, *, engine: Engine | None = None) -> Any: ...
@overload
def replace(
    column: _Own,
    /,
    pattern: str,
    replacement: str,
    max: int | None = None,
    *,
    engine: Engine | None = None,
) -> _Own:
    """Replaces occurrences of the text.

    pattern: the text to look for.
    replacement: what stands in place of each match.
    max: how many matches of a row to act on; by default all.
    """

@overload
def replace(
    column: object,
    /,
    pattern: str,
    replacement: str,
    max: int | None = None,
    *,
    engine: Engine | None = None,
) -> Any: ...
@overload
def regexp_replace(
    column: _Own,
    /,
    pattern: str | re.Pattern[str] | Regex,
    replacement: str,
    max: int | None = None,
    flags: str | None = "",
    dollar_before_final_newline: bool | None = False,
    ascii: bool | None = False,
    *,
    engine: Engine | None = None,
) -> _Own:
    r"""Replaces the regex's matches; $1 and ${name} are groups.

    pattern: a regex in the dialect of Rust's crate.
    replacement: what stands in place of each match.
    max: how many matches of a row to act on; by default all.
    flags: a letter for each of i, m, s, x and R that is on.
    dollar_before_final_newline: whether $ matches there too, as in Python's re.
    ascii: whether \w, \d, \s and \b know only ASCII.
    """

@overload
def regexp_replace(
    column: object,
    /,
    pattern: str | re.Pattern[str] | Regex,
    replacement: str,
    max: int | None = None,
    flags: str | None = "",
    dollar_before_final_newline: bool | None = False,
    ascii: bool | None = False,
    *,
    engine: Engine | None = None,
) -> Any: ...
@overload
def split(
    column: _Own,
    /,
    pattern: str,
    max: int | None = None,
    from_end: bool | None = False,
    *,
    engine: Engine | None = None,
) -> _Own:
    """Cuts at the text into a list.

    pattern: the text to look for.
    max: how many matches of a row to act on; by default all.
    from_end: whether max counts the cuts from the end.
    """

@overload
def split(
    column: object,
    /,
    pattern: str,
    max: int | None = None,
    from_end: bool | None = False,
    *,
    engine: Engine | None = None,
) -> Any: ...
@overload
def regexp_split(
    column: _Own,
    /,
    pattern: str | re.Pattern[str] | Regex,
    max: int | None = None,
    flags: str | None = "",
    dollar_before_final_newline: bool | None = False,
    ascii: bool | None = False,
    *,
    engine: Engine | None = None,
) -> _Own:
    r"""Cuts at the regex's matches into a list.

    pattern: a regex in the dialect of Rust's crate.
    max: how many matches of a row to act on; by default all.
    flags: a letter for each of i, m, s, x and R that is on.
    dollar_before_final_newline: whether $ matches there too, as in Python's re.
    ascii: whether \w, \d, \s and \b know only ASCII.
    """

@overload
def regexp_split(
    column: object,
    /,
    pattern: str | re.Pattern[str] | Regex,
    max: int | None = None,
    flags: str | None = "",
    dollar_before_final_newline: bool | None = False,
    ascii: bool | None = False,
    *,
    engine: Engine | None = None,
) -> Any: ...
@overload
def split_part(column: _Own, /, pattern: str, index: int, *, engine: Engine | None = None) -> _Own:
    """One piece of a split; a negative index counts from the end.

    pattern: the text to look for.
    index: counted from 0, or from the end if negative.
    """

@overload
def split_part(
    column: object, /, pattern: str, index: int, *, engine: Engine | None = None
) -> Any: ...
@overload
def regexp_is_match(
    column: _Own,
    /,
    pattern: str | re.Pattern[str] | Regex,
    flags: str | None = "",
    dollar_before_final_newline: bool | None = False,
    ascii: bool | None = False,
    *,
    engine: Engine | None = None,
) -> _Own:
    r"""Whether the regex matches anywhere.

    pattern: a regex in the dialect of Rust's crate.
    flags: a letter for each of i, m, s, x and R that is on.
    dollar_before_final_newline: whether $ matches there too, as in Python's re.
    ascii: whether \w, \d, \s and \b know only ASCII.
    """

@overload
def regexp_is_match(
    column: object,
    /,
    pattern: str | re.Pattern[str] | Regex,
    flags: str | None = "",
    dollar_before_final_newline: bool | None = False,
    ascii: bool | None = False,
    *,
    engine: Engine | None = None,
) -> Any: ...
@overload
def regexp_matches_start(
    column: _Own,
    /,
    pattern: str | re.Pattern[str] | Regex,
    flags: str | None = "",
    dollar_before_final_newline: bool | None = False,
    ascii: bool | None = False,
    *,
    engine: Engine | None = None,
) -> _Own:
    r"""Whether the regex matches at the row's start.

    pattern: a regex in the dialect of Rust's crate.
    flags: a letter for each of i, m, s, x and R that is on.
    dollar_before_final_newline: whether $ matches there too, as in Python's re.
    ascii: whether \w, \d, \s and \b know only ASCII.
    """

@overload
def regexp_matches_start(
    column: object,
    /,
    pattern: str | re.Pattern[str] | Regex,
    flags: str | None = "",
    dollar_before_final_newline: bool | None = False,
    ascii: bool | None = False,
    *,
    engine: Engine | None = None,
) -> Any: ...
@overload
def regexp_count(
    column: _Own,
    /,
    pattern: str | re.Pattern[str] | Regex,
    flags: str | None = "",
    dollar_before_final_newline: bool | None = False,
    ascii: bool | None = False,
    *,
    engine: Engine | None = None,
) -> _Own:
    r"""Counts the regex's matches.

    pattern: a regex in the dialect of Rust's crate.
    flags: a letter for each of i, m, s, x and R that is on.
    dollar_before_final_newline: whether $ matches there too, as in Python's re.
    ascii: whether \w, \d, \s and \b know only ASCII.
    """

@overload
def regexp_count(
    column: object,
    /,
    pattern: str | re.Pattern[str] | Regex,
    flags: str | None = "",
    dollar_before_final_newline: bool | None = False,
    ascii: bool | None = False,
    *,
    engine: Engine | None = None,
) -> Any: ...
@overload
def regexp_extract(
    column: _Own,
    /,
    pattern: str | re.Pattern[str] | Regex,
    group: int | str,
    flags: str | None = "",
    dollar_before_final_newline: bool | None = False,
    ascii: bool | None = False,
    *,
    engine: Engine | None = None,
) -> _Own:
    r"""One group of the first match, by number or name.

    pattern: a regex in the dialect of Rust's crate.
    group: a number, where 0 is the whole match, or a name.
    flags: a letter for each of i, m, s, x and R that is on.
    dollar_before_final_newline: whether $ matches there too, as in Python's re.
    ascii: whether \w, \d, \s and \b know only ASCII.
    """

@overload
def regexp_extract(
    column: object,
    /,
    pattern: str | re.Pattern[str] | Regex,
    group: int | str,
    flags: str | None = "",
    dollar_before_final_newline: bool | None = False,
    ascii: bool | None = False,
    *,
    engine: Engine | None = None,
) -> Any: ...
@overload
def regexp_captures(
    column: _Own,
    /,
    pattern: str | re.Pattern[str] | Regex,
    flags: str | None = "",
    dollar_before_final_newline: bool | None = False,
    ascii: bool | None = False,
    *,
    engine: Engine | None = None,
) -> _Own:
    r"""All groups of the first match, as a list.

    pattern: a regex in the dialect of Rust's crate.
    flags: a letter for each of i, m, s, x and R that is on.
    dollar_before_final_newline: whether $ matches there too, as in Python's re.
    ascii: whether \w, \d, \s and \b know only ASCII.
    """

@overload
def regexp_captures(
    column: object,
    /,
    pattern: str | re.Pattern[str] | Regex,
    flags: str | None = "",
    dollar_before_final_newline: bool | None = False,
    ascii: bool | None = False,
    *,
    engine: Engine | None = None,
) -> Any: ...
def any(
    column: object,
    /,
    skip_nulls: bool | None = True,
    min_count: int | None = 0,
    *,
    engine: Engine | None = None,
) -> Any:
    """Whether some boolean or number is true; one row.

    skip_nulls: if false, a null may make the answer null.
    min_count: with fewer values, the answer is null.
    """

def all(
    column: object,
    /,
    skip_nulls: bool | None = True,
    min_count: int | None = 0,
    *,
    engine: Engine | None = None,
) -> Any:
    """Whether every boolean or number is true; one row.

    skip_nulls: if false, a null may make the answer null.
    min_count: with fewer values, the answer is null.
    """

def true_count(column: object, /, *, engine: Engine | None = None) -> Any:
    """Counts the values that are true; one row."""

@overload
def trim(
    column: _Own,
    /,
    side: str | None = "both",
    characters: str | None = None,
    *,
    engine: Engine | None = None,
) -> _Own:
    """Takes white space, or any of the characters, off the ends.

    side: which ends to trim; one of 'both', 'start', 'end'.
    characters: those to take off; by default white space.
    """

@overload
def trim(
    column: object,
    /,
    side: str | None = "both",
    characters: str | None = None,
    *,
    engine: Engine | None = None,
) -> Any: ...
@overload
def substring(
    column: _Own, /, start: int, length: int | None = None, *, engine: Engine | None = None
) -> _Own:
    """Characters from a position; a negative one counts from the end.

    start: in characters, counted from the end if negative.
    length: in characters; by default all that follow.
    """

@overload
def substring(
    column: object, /, start: int, length: int | None = None, *, engine: Engine | None = None
) -> Any: ...
@overload
def pad(
    column: _Own,
    /,
    width: int,
    side: str | None = "start",
    fill: str | None = " ",
    *,
    engine: Engine | None = None,
) -> _Own:
    """Fills up to a width in characters.

    width: in characters.
    side: where to fill; one of 'start', 'end'.
    fill: what to fill with.
    """

@overload
def pad(
    column: object,
    /,
    width: int,
    side: str | None = "start",
    fill: str | None = " ",
    *,
    engine: Engine | None = None,
) -> Any: ...
@overload
def zfill(column: _Own, /, width: int, *, engine: Engine | None = None) -> _Own:
    """Fills up to a width with zeros, after a leading sign.

    width: in characters.
    """

@overload
def zfill(column: object, /, width: int, *, engine: Engine | None = None) -> Any: ...
@overload
def byte_length(column: _Own, /, *, engine: Engine | None = None) -> _Own:
    """Counts bytes."""

@overload
def byte_length(column: object, /, *, engine: Engine | None = None) -> Any: ...
@overload
def strip_prefix(column: _Own, /, pattern: str, *, engine: Engine | None = None) -> _Own:
    """Takes the text off the start, once, if it is there.

    pattern: the text to take off.
    """

@overload
def strip_prefix(column: object, /, pattern: str, *, engine: Engine | None = None) -> Any: ...
@overload
def strip_suffix(column: _Own, /, pattern: str, *, engine: Engine | None = None) -> _Own:
    """Takes the text off the end, once, if it is there.

    pattern: the text to take off.
    """

@overload
def strip_suffix(column: object, /, pattern: str, *, engine: Engine | None = None) -> Any: ...
@overload
def concat(left: _Own, right: object, /, *more: object, engine: Engine | None = None) -> _Own:
    """Joins the operands in each row."""

@overload
def concat(left: object, right: object, /, *more: object, engine: Engine | None = None) -> Any: ...
@overload
def normalize(column: _Own, /, form: str | None = "NFC", *, engine: Engine | None = None) -> _Own:
    """One of Unicode's normal forms.

    form: the normal form; one of 'NFC', 'NFD', 'NFKC', 'NFKD'.
    """

@overload
def normalize(
    column: object, /, form: str | None = "NFC", *, engine: Engine | None = None
) -> Any: ...
@overload
def strip_accents(column: _Own, /, *, engine: Engine | None = None) -> _Own:
    """Decomposes, and drops the nonspacing marks."""

@overload
def strip_accents(column: object, /, *, engine: Engine | None = None) -> Any: ...
@overload
def regexp_extract_all(
    column: _Own,
    /,
    pattern: str | re.Pattern[str] | Regex,
    group: int | str | None = 0,
    flags: str | None = "",
    dollar_before_final_newline: bool | None = False,
    ascii: bool | None = False,
    *,
    engine: Engine | None = None,
) -> _Own:
    r"""One group of every match, as a list.

    pattern: a regex in the dialect of Rust's crate.
    group: a number, where 0 is the whole match, or a name.
    flags: a letter for each of i, m, s, x and R that is on.
    dollar_before_final_newline: whether $ matches there too, as in Python's re.
    ascii: whether \w, \d, \s and \b know only ASCII.
    """

@overload
def regexp_extract_all(
    column: object,
    /,
    pattern: str | re.Pattern[str] | Regex,
    group: int | str | None = 0,
    flags: str | None = "",
    dollar_before_final_newline: bool | None = False,
    ascii: bool | None = False,
    *,
    engine: Engine | None = None,
) -> Any: ...
@overload
def regexp_extract_groups(
    column: _Own,
    /,
    pattern: str | re.Pattern[str] | Regex,
    flags: str | None = "",
    dollar_before_final_newline: bool | None = False,
    ascii: bool | None = False,
    *,
    engine: Engine | None = None,
) -> _Own:
    r"""All groups of the first match, as a struct.

    pattern: a regex in the dialect of Rust's crate.
    flags: a letter for each of i, m, s, x and R that is on.
    dollar_before_final_newline: whether $ matches there too, as in Python's re.
    ascii: whether \w, \d, \s and \b know only ASCII.
    """

@overload
def regexp_extract_groups(
    column: object,
    /,
    pattern: str | re.Pattern[str] | Regex,
    flags: str | None = "",
    dollar_before_final_newline: bool | None = False,
    ascii: bool | None = False,
    *,
    engine: Engine | None = None,
) -> Any: ...
@overload
def field(column: _Own, /, name: str, *, engine: Engine | None = None) -> _Own:
    """One field of a struct.

    name: the field's name.
    """

@overload
def field(column: object, /, name: str, *, engine: Engine | None = None) -> Any: ...
@overload
def parse_int(
    column: _Own, /, strict: bool | None = False, *, engine: Engine | None = None
) -> _Own:
    """Reads an Int64, or gives null.

    strict: whether a row that does not parse is an error.
    """

@overload
def parse_int(
    column: object, /, strict: bool | None = False, *, engine: Engine | None = None
) -> Any: ...
@overload
def parse_float(
    column: _Own, /, strict: bool | None = False, *, engine: Engine | None = None
) -> _Own:
    """Reads a Float64, or gives null.

    strict: whether a row that does not parse is an error.
    """

@overload
def parse_float(
    column: object, /, strict: bool | None = False, *, engine: Engine | None = None
) -> Any: ...
@overload
def parse_timestamp(
    column: _Own, /, format: str, strict: bool | None = False, *, engine: Engine | None = None
) -> _Own:
    """Reads a timestamp by a format of strptime, or gives null.

    format: such as %Y-%m-%d %H:%M:%S.
    strict: whether a row that does not parse is an error.
    """

@overload
def parse_timestamp(
    column: object, /, format: str, strict: bool | None = False, *, engine: Engine | None = None
) -> Any: ...
@overload
def to_text(column: _Own, /, format: str | None = None, *, engine: Engine | None = None) -> _Own:
    """Writes numbers, booleans or timestamps as text.

    format: for timestamps, such as %Y-%m-%d; by default RFC 3339.
    """

@overload
def to_text(
    column: object, /, format: str | None = None, *, engine: Engine | None = None
) -> Any: ...
@overload
def eq(left: _Own, right: object, /, *, engine: Engine | None = None) -> _Own:
    """Whether the first equals the second."""

@overload
def eq(left: object, right: object, /, *, engine: Engine | None = None) -> Any: ...
@overload
def neq(left: _Own, right: object, /, *, engine: Engine | None = None) -> _Own:
    """Whether the first differs from the second."""

@overload
def neq(left: object, right: object, /, *, engine: Engine | None = None) -> Any: ...
@overload
def lt(left: _Own, right: object, /, *, engine: Engine | None = None) -> _Own:
    """Whether the first is less than the second."""

@overload
def lt(left: object, right: object, /, *, engine: Engine | None = None) -> Any: ...
@overload
def lt_eq(left: _Own, right: object, /, *, engine: Engine | None = None) -> _Own:
    """Whether the first is at most the second."""

@overload
def lt_eq(left: object, right: object, /, *, engine: Engine | None = None) -> Any: ...
@overload
def gt(left: _Own, right: object, /, *, engine: Engine | None = None) -> _Own:
    """Whether the first is greater than the second."""

@overload
def gt(left: object, right: object, /, *, engine: Engine | None = None) -> Any: ...
@overload
def gt_eq(left: _Own, right: object, /, *, engine: Engine | None = None) -> _Own:
    """Whether the first is at least the second."""

@overload
def gt_eq(left: object, right: object, /, *, engine: Engine | None = None) -> Any: ...
@overload
def add(left: _Own, right: object, /, *, engine: Engine | None = None) -> _Own:
    """Adds, as Int64 or Float64."""

@overload
def add(left: object, right: object, /, *, engine: Engine | None = None) -> Any: ...
@overload
def sub(left: _Own, right: object, /, *, engine: Engine | None = None) -> _Own:
    """Subtracts, as Int64 or Float64."""

@overload
def sub(left: object, right: object, /, *, engine: Engine | None = None) -> Any: ...
@overload
def mul(left: _Own, right: object, /, *, engine: Engine | None = None) -> _Own:
    """Multiplies, as Int64 or Float64."""

@overload
def mul(left: object, right: object, /, *, engine: Engine | None = None) -> Any: ...
@overload
def div(left: _Own, right: object, /, *, engine: Engine | None = None) -> _Own:
    """Divides, as Float64."""

@overload
def div(left: object, right: object, /, *, engine: Engine | None = None) -> Any: ...
@overload
def modulo(left: _Own, right: object, /, *, engine: Engine | None = None) -> _Own:
    """The remainder of integers, with the divisor's sign."""

@overload
def modulo(left: object, right: object, /, *, engine: Engine | None = None) -> Any: ...
@overload
def and_kleene(left: _Own, right: object, /, *, engine: Engine | None = None) -> _Own:
    """SQL's AND."""

@overload
def and_kleene(left: object, right: object, /, *, engine: Engine | None = None) -> Any: ...
@overload
def or_kleene(left: _Own, right: object, /, *, engine: Engine | None = None) -> _Own:
    """SQL's OR."""

@overload
def or_kleene(left: object, right: object, /, *, engine: Engine | None = None) -> Any: ...
@overload
def not_(column: _Own, /, *, engine: Engine | None = None) -> _Own:
    """SQL's NOT."""

@overload
def not_(column: object, /, *, engine: Engine | None = None) -> Any: ...
@overload
def is_null(column: _Own, /, *, engine: Engine | None = None) -> _Own:
    """Whether the row is null."""

@overload
def is_null(column: object, /, *, engine: Engine | None = None) -> Any: ...
@overload
def fill_null(column: _Own, fill: object, /, *, engine: Engine | None = None) -> _Own:
    """The first, or the second where that is null."""

@overload
def fill_null(column: object, fill: object, /, *, engine: Engine | None = None) -> Any: ...
@overload
def if_else(
    condition: _Own, then: object, otherwise: object, /, *, engine: Engine | None = None
) -> _Own:
    """The second where the first is true, and else the third."""

@overload
def if_else(
    condition: object, then: object, otherwise: object, /, *, engine: Engine | None = None
) -> Any: ...
@overload
def case_when(
    condition: _Own, then: object, /, *more: object, engine: Engine | None = None
) -> _Own:
    """The value after the first true condition; else a last value, or null."""

@overload
def case_when(
    condition: object, then: object, /, *more: object, engine: Engine | None = None
) -> Any: ...
@overload
def list_length(column: _Own, /, *, engine: Engine | None = None) -> _Own:
    """Counts the items of a list."""

@overload
def list_length(column: object, /, *, engine: Engine | None = None) -> Any: ...
@overload
def list_element(column: _Own, /, index: int, *, engine: Engine | None = None) -> _Own:
    """One item of a list; a negative index counts from the end.

    index: counted from 0, or from the end if negative.
    """

@overload
def list_element(column: object, /, index: int, *, engine: Engine | None = None) -> Any: ...
@overload
def list_filter(column: _Own, masks: object, /, *, engine: Engine | None = None) -> _Own:
    """The items where a list of booleans is true."""

@overload
def list_filter(column: object, masks: object, /, *, engine: Engine | None = None) -> Any: ...
@overload
def list_sum(column: _Own, /, *, engine: Engine | None = None) -> _Own:
    """Adds up a list of numbers or booleans."""

@overload
def list_sum(column: object, /, *, engine: Engine | None = None) -> Any: ...
@overload
def list_join(column: _Own, /, separator: str, *, engine: Engine | None = None) -> _Own:
    """Joins a list of strings.

    separator: what stands between the items.
    """

@overload
def list_join(column: object, /, separator: str, *, engine: Engine | None = None) -> Any: ...
@overload
def list_duplicates(
    column: _Own, /, n: int | None = 1, separator: str | None = "", *, engine: Engine | None = None
) -> _Own:
    """The count and the chars of the n-grams that came before in a list, as a struct.

    n: the items in an n-gram.
    separator: what stands between the items of an n-gram.
    """

@overload
def list_duplicates(
    column: object,
    /,
    n: int | None = 1,
    separator: str | None = "",
    *,
    engine: Engine | None = None,
) -> Any: ...
@overload
def list_mode(
    column: _Own, /, n: int | None = 1, separator: str | None = "", *, engine: Engine | None = None
) -> _Own:
    """The value and the count of a list's most frequent n-gram, as a struct.

    n: the items in an n-gram.
    separator: what stands between the items of an n-gram.
    """

@overload
def list_mode(
    column: object,
    /,
    n: int | None = 1,
    separator: str | None = "",
    *,
    engine: Engine | None = None,
) -> Any: ...
@overload
def hash(
    column: _Own,
    /,
    algorithm: str | None = "xxh64",
    seed: int | None = 0,
    *,
    engine: Engine | None = None,
) -> _Own:
    """A hash of 64 bits.

    algorithm: the hash of 64 bits; one of 'xxh64', 'sha1'.
    seed: for xxh64.
    """

@overload
def hash(
    column: object,
    /,
    algorithm: str | None = "xxh64",
    seed: int | None = 0,
    *,
    engine: Engine | None = None,
) -> Any: ...
@overload
def digest(column: _Own, /, algorithm: str, *, engine: Engine | None = None) -> _Own:
    """A digest, in hexadecimal digits.

    algorithm: the digest; one of 'md5', 'sha1', 'sha256'.
    """

@overload
def digest(column: object, /, algorithm: str, *, engine: Engine | None = None) -> Any: ...
@overload
def minhash(
    column: _Own,
    /,
    n: int | None = 5,
    separator: str | None = " ",
    permutations: int | None = 112,
    seed: int | None = 1,
    a: Iterable[int] | None = None,
    b: Iterable[int] | None = None,
    algorithm: str | None = "xxh64",
    *,
    engine: Engine | None = None,
) -> _Own:
    """The MinHash signature of a list's n-grams.

    n: the items in an n-gram.
    separator: what stands between the items of an n-gram.
    permutations: the length of a signature.
    seed: from which a and b are drawn, as in datatrove.
    a: the factors, in place of permutations and seed.
    b: an addend for each factor.
    algorithm: the hash of 64 bits; one of 'xxh64', 'sha1'.
    """

@overload
def minhash(
    column: object,
    /,
    n: int | None = 5,
    separator: str | None = " ",
    permutations: int | None = 112,
    seed: int | None = 1,
    a: Iterable[int] | None = None,
    b: Iterable[int] | None = None,
    algorithm: str | None = "xxh64",
    *,
    engine: Engine | None = None,
) -> Any: ...
@overload
def is_in(
    column: _Own, /, patterns: Iterable[str] | StringSet, *, engine: Engine | None = None
) -> _Own:
    """Whether the row is one of the words.

    patterns: the words.
    """

@overload
def is_in(
    column: object, /, patterns: Iterable[str] | StringSet, *, engine: Engine | None = None
) -> Any: ...
@overload
def contains_any(
    column: _Own,
    /,
    patterns: Iterable[str] | StringSet,
    whole_words: bool | None = None,
    *,
    engine: Engine | None = None,
) -> _Own:
    r"""Whether any of the words occurs.

    patterns: the words.
    whole_words: whether a word counts only with no \w beside it; by default as in a compiled set, or no.
    """

@overload
def contains_any(
    column: object,
    /,
    patterns: Iterable[str] | StringSet,
    whole_words: bool | None = None,
    *,
    engine: Engine | None = None,
) -> Any: ...
@overload
def count_any(
    column: _Own,
    /,
    patterns: Iterable[str] | StringSet,
    whole_words: bool | None = None,
    *,
    engine: Engine | None = None,
) -> _Own:
    r"""Counts the words, the leftmost and longest first.

    patterns: the words.
    whole_words: whether a word counts only with no \w beside it; by default as in a compiled set, or no.
    """

@overload
def count_any(
    column: object,
    /,
    patterns: Iterable[str] | StringSet,
    whole_words: bool | None = None,
    *,
    engine: Engine | None = None,
) -> Any: ...
@overload
def replace_many(
    column: _Own,
    /,
    patterns: Iterable[str] | StringSet,
    replacements: Iterable[str],
    whole_words: bool | None = None,
    *,
    engine: Engine | None = None,
) -> _Own:
    r"""Replaces the words, each by its own text or all by one.

    patterns: the words.
    replacements: a text for each word, or one for all.
    whole_words: whether a word counts only with no \w beside it; by default as in a compiled set, or no.
    """

@overload
def replace_many(
    column: object,
    /,
    patterns: Iterable[str] | StringSet,
    replacements: Iterable[str],
    whole_words: bool | None = None,
    *,
    engine: Engine | None = None,
) -> Any: ...
@overload
def regexp_first_match(
    column: _Own,
    /,
    patterns: Iterable[str | re.Pattern[str]] | RegexSet,
    flags: str | None = "",
    dollar_before_final_newline: bool | None = False,
    ascii: bool | None = False,
    *,
    engine: Engine | None = None,
) -> _Own:
    r"""The lowest index of a regex that matches.

    patterns: the regexes.
    flags: a letter for each of i, m, s, x and R that is on.
    dollar_before_final_newline: whether $ matches there too, as in Python's re.
    ascii: whether \w, \d, \s and \b know only ASCII.
    """

@overload
def regexp_first_match(
    column: object,
    /,
    patterns: Iterable[str | re.Pattern[str]] | RegexSet,
    flags: str | None = "",
    dollar_before_final_newline: bool | None = False,
    ascii: bool | None = False,
    *,
    engine: Engine | None = None,
) -> Any: ...
@overload
def regexp_which_match(
    column: _Own,
    /,
    patterns: Iterable[str | re.Pattern[str]] | RegexSet,
    flags: str | None = "",
    dollar_before_final_newline: bool | None = False,
    ascii: bool | None = False,
    *,
    engine: Engine | None = None,
) -> _Own:
    r"""The indexes of all regexes that match, as a list.

    patterns: the regexes.
    flags: a letter for each of i, m, s, x and R that is on.
    dollar_before_final_newline: whether $ matches there too, as in Python's re.
    ascii: whether \w, \d, \s and \b know only ASCII.
    """

@overload
def regexp_which_match(
    column: object,
    /,
    patterns: Iterable[str | re.Pattern[str]] | RegexSet,
    flags: str | None = "",
    dollar_before_final_newline: bool | None = False,
    ascii: bool | None = False,
    *,
    engine: Engine | None = None,
) -> Any: ...
@overload
def regexp_first_captures(
    column: _Own,
    /,
    patterns: Iterable[str | re.Pattern[str]] | RegexSet,
    flags: str | None = "",
    dollar_before_final_newline: bool | None = False,
    ascii: bool | None = False,
    *,
    engine: Engine | None = None,
) -> _Own:
    r"""The groups of the first regex that matches, as a list.

    patterns: the regexes.
    flags: a letter for each of i, m, s, x and R that is on.
    dollar_before_final_newline: whether $ matches there too, as in Python's re.
    ascii: whether \w, \d, \s and \b know only ASCII.
    """

@overload
def regexp_first_captures(
    column: object,
    /,
    patterns: Iterable[str | re.Pattern[str]] | RegexSet,
    flags: str | None = "",
    dollar_before_final_newline: bool | None = False,
    ascii: bool | None = False,
    *,
    engine: Engine | None = None,
) -> Any: ...
@overload
def json_extract(
    column: _Own, /, path: str, strict: bool | None = False, *, engine: Engine | None = None
) -> _Own:
    """The value at a path in each row of JSON, as text.

    path: such as $.user['first name'][0].
    strict: whether a row that is not JSON is an error.
    """

@overload
def json_extract(
    column: object, /, path: str, strict: bool | None = False, *, engine: Engine | None = None
) -> Any: ...
@overload
def json_fields(
    column: _Own,
    /,
    paths: Iterable[str],
    strict: bool | None = False,
    *,
    engine: Engine | None = None,
) -> _Own:
    """The values at several paths, as a struct of text.

    paths: such as $.user['first name'][0].
    strict: whether a row that is not JSON is an error.
    """

@overload
def json_fields(
    column: object,
    /,
    paths: Iterable[str],
    strict: bool | None = False,
    *,
    engine: Engine | None = None,
) -> Any: ...
@overload
def levenshtein(left: _Own, right: object, /, *, engine: Engine | None = None) -> _Own:
    """The number of edits from one string to the other."""

@overload
def levenshtein(left: object, right: object, /, *, engine: Engine | None = None) -> Any: ...
@overload
def jaro_winkler(left: _Own, right: object, /, *, engine: Engine | None = None) -> _Own:
    """The Jaro-Winkler similarity, from 0 to 1."""

@overload
def jaro_winkler(left: object, right: object, /, *, engine: Engine | None = None) -> Any: ...
@overload
def best_match(
    column: _Own,
    /,
    patterns: Iterable[str] | StringSet,
    metric: str | None = "levenshtein",
    cutoff: float | None = None,
    *,
    engine: Engine | None = None,
) -> _Own:
    """The index and the score of the closest name, as a struct.

    patterns: the names to choose from.
    metric: what is closest; one of 'levenshtein', 'jaro_winkler'.
    cutoff: the greatest distance or the least similarity that counts; by default any does.
    """

@overload
def best_match(
    column: object,
    /,
    patterns: Iterable[str] | StringSet,
    metric: str | None = "levenshtein",
    cutoff: float | None = None,
    *,
    engine: Engine | None = None,
) -> Any: ...
@overload
def tokenize(
    column: _Own, /, tokenizer: Tokenizer | str | os.PathLike[str], *, engine: Engine | None = None
) -> _Own:
    """The ids of a row's tokens, as a list.

    tokenizer: a Tokenizer, or the path of a tokenizer.json.
    """

@overload
def tokenize(
    column: object,
    /,
    tokenizer: Tokenizer | str | os.PathLike[str],
    *,
    engine: Engine | None = None,
) -> Any: ...
@overload
def token_count(
    column: _Own, /, tokenizer: Tokenizer | str | os.PathLike[str], *, engine: Engine | None = None
) -> _Own:
    """The number of a row's tokens.

    tokenizer: a Tokenizer, or the path of a tokenizer.json.
    """

@overload
def token_count(
    column: object,
    /,
    tokenizer: Tokenizer | str | os.PathLike[str],
    *,
    engine: Engine | None = None,
) -> Any: ...
