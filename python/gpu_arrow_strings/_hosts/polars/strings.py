"""Polars' `str` namespace. Each condition marks a case in which Polars means something else."""

from __future__ import annotations

from typing import Any

import polars as pl

import gpu_arrow_strings as gas

from . import parsing
from .json_paths import json_path_match
from .patterns import regex, string_set
from .trees import Tree, Unsupported, constant, variant, words
from .values import COUNT, MASK, TEXT, Doubt, Value

TEXTS = pl.List(pl.String)
SIDES: dict[str, Any] = {
    "StripChars": "both",
    "StripCharsStart": "start",
    "StripCharsEnd": "end",
    "PadStart": "start",
    "PadEnd": "end",
}
MAX_POSITION = 2**31 - 1
MAX_FIELDS = 64
MAX_REPLACED_WORDS = 1000
NEWER_THAN_POLARS = r"[\P{Age=15.0}\x{295}\x{1171E}]"
"""Polars decides whether a sigma is final by Unicode 15, which classes these otherwise. The normal
forms of all other characters are the same in every later version."""


def position(tree: Tree) -> int:
    number: int = constant(tree, int)
    if abs(number) > MAX_POSITION:
        raise Unsupported
    return number


def size(tree: Tree) -> int:
    if position(tree) < 0:
        raise Unsupported
    return position(tree)


def needle(tree: Tree) -> str:
    """The two libraries differ on where an empty text occurs."""
    if not constant(tree, str):
        raise Unsupported
    return str(constant(tree, str))


def string_call(function: Tree, text: gas.Expr, options: list[Tree]) -> Value:
    kind, how = variant(function)
    match kind, options:
        case "Lowercase", []:
            with_sigma = gas.if_else(gas.contains(text, "Σ"), text, None)
            is_doubtful = gas.regexp_is_match(with_sigma, regex(NEWER_THAN_POLARS))
            return Value(gas.to_lower(text), TEXT, (Doubt(is_doubtful),))
        case "Uppercase", []:
            return Value(gas.to_upper(text), TEXT)
        case "Normalize", []:
            is_doubtful = gas.regexp_is_match(text, regex(NEWER_THAN_POLARS))
            return Value(gas.normalize(text, how["form"]), TEXT, (Doubt(is_doubtful),))
        case "LenChars", []:
            return Value(gas.char_length(text), COUNT)
        case "LenBytes", []:
            return Value(gas.byte_length(text), COUNT)
        case "StripChars" | "StripCharsStart" | "StripCharsEnd", [characters]:
            characters = constant(characters, str, None)
            return Value(gas.trim(text, side=SIDES[kind], characters=characters), TEXT)
        case "StripPrefix", [prefix]:
            return Value(gas.strip_prefix(text, constant(prefix, str)), TEXT)
        case "StripSuffix", [suffix]:
            return Value(gas.strip_suffix(text, constant(suffix, str)), TEXT)
        case "PadStart" | "PadEnd", [width]:
            return Value(gas.pad(text, size(width), side=SIDES[kind], fill=how["fill_char"]), TEXT)
        case "ZFill", [width]:
            return Value(gas.zfill(text, size(width)), TEXT)
        case "Slice" | "Head" | "Tail", _:
            return Value(sliced(kind, text, options), TEXT)
        case "StartsWith", [prefix]:
            return Value(gas.starts_with(text, constant(prefix, str)), MASK)
        case "EndsWith", [suffix]:
            return Value(gas.ends_with(text, constant(suffix, str)), MASK)
        case "Contains", [pattern] if how["literal"]:
            return Value(gas.contains(text, constant(pattern, str)), MASK)
        case "Contains", [pattern]:
            return Value(gas.regexp_is_match(text, regex(constant(pattern, str))), MASK)
        case "CountMatches", [pattern] if how:
            return Value(gas.count(text, needle(pattern)), COUNT)
        case "CountMatches", [pattern]:
            return Value(gas.regexp_count(text, regex(needle(pattern))), COUNT)
        case "Find", [pattern]:
            return Value(found(text, needle(pattern), how["literal"]), COUNT)
        case "Replace", [pattern, value]:
            return Value(replaced(text, needle(pattern), constant(value, str), **how), TEXT)
        case "Extract", [pattern]:
            return Value(gas.regexp_extract(text, regex(needle(pattern)), group=how), TEXT)
        case "ExtractAll", [pattern]:
            return Value(gas.regexp_extract_all(text, regex(needle(pattern))), TEXTS)
        case "ExtractGroups", []:
            return groups(text, how["pat"], [own["name"] for own in how["dtype"]["Struct"]])
        case "Split", [by] if not how:
            return Value(gas.split(text, needle(by)), TEXTS, pieces_of=(text, needle(by)))
        case "SplitRegex", [by] if not how["inclusive"]:
            return Value(gas.regexp_split(text, regex(needle(by))), TEXTS)
        case "SplitExact", [by] if not how["inclusive"] and how["n"] < MAX_FIELDS:
            return struct([gas.split_part(text, needle(by), at) for at in range(how["n"] + 1)])
        case "SplitN", [by] if 0 < how <= MAX_FIELDS:
            pieces = gas.split(text, needle(by), max=how - 1)
            return struct([gas.list_element(pieces, at) for at in range(how)])
        case "ContainsAny", [patterns] if not how["ascii_case_insensitive"]:
            return Value(gas.contains_any(text, string_set(words(patterns))), MASK)
        case "ReplaceMany", [patterns, values] if not how["ascii_case_insensitive"]:
            return Value(replaced_words(text, words(patterns), values), TEXT)
        case "JsonPathMatch", [path]:
            return json_path_match(text, constant(path, str))
        case "ToInteger", [base] if constant(base, int) == 10:
            return parsing.integer(text, parsing.dtype_named(how["dtype"]), how["strict"])
        case "Strptime", [ambiguous] if how[1]["exact"] and constant(ambiguous, str) == "raise":
            return parsing.time(text, how[0], how[1]["format"], how[1]["strict"])
    raise Unsupported


def sliced(kind: str, text: gas.Expr, options: list[Tree]) -> gas.Expr:
    first = position(options[0])
    if kind == "Head" and first >= 0:
        return gas.substring(text, 0, first)
    if kind == "Tail":
        return gas.substring(text, -first, None if first else 0)
    if kind == "Slice" and constant(options[1], int, None) is None:
        return gas.substring(text, first)
    # Polars counts the length from a start that lies before the row, and we from the row's start.
    if kind == "Slice" and first >= 0:
        return gas.substring(text, first, size(options[1]))
    raise Unsupported


def found(text: gas.Expr, pattern: str, is_literal: bool) -> gas.Expr:
    """Polars' `find` gives null where there is no match."""
    if is_literal:
        at = gas.find(text, pattern)
        return gas.if_else(at >= 0, at, None)
    before = gas.list_element(gas.regexp_split(text, regex(pattern), max=1), 0)
    return gas.if_else(gas.regexp_is_match(text, regex(pattern)), gas.char_length(before), None)


def replaced(text: gas.Expr, pattern: str, value: str, n: int, literal: bool) -> gas.Expr:
    most = None if n < 0 else n
    if literal and n >= -1 and n != 0:
        return gas.replace(text, pattern, value, max=most)
    # Polars takes some patterns for plain text, and then fills in no template.
    if not literal and n in (-1, 1) and ("$" not in value or "(" in pattern):
        return gas.regexp_replace(text, regex(pattern), value, max=most)
    raise Unsupported


def replaced_words(text: gas.Expr, patterns: tuple[str, ...], values: Tree) -> gas.Expr:
    if len(patterns) > MAX_REPLACED_WORDS:
        raise Unsupported
    # Where no word holds another, the first to end is also the leftmost and the longest.
    joined = "\0".join(patterns)
    if any("\0" in word or joined.find(word) != joined.rfind(word) for word in patterns):
        raise Unsupported
    is_one = "String" in values.get("Literal", {}).get("Scalar", {})
    texts = [constant(values, str)] if is_one else list(words(values))
    return gas.replace_many(text, string_set(patterns), texts)


def groups(text: gas.Expr, pattern: str, names: list[str]) -> Value:
    """Where a row does not match, Polars gives a struct of nulls, and we a null."""
    own_names = regex(pattern).group_names[1:]
    if not names or names != [name or str(number) for number, name in enumerate(own_names, 1)]:
        raise Unsupported
    matched = gas.regexp_extract_groups(text, regex(pattern))
    result = struct([gas.field(matched, name) for name in names], names)
    result.is_valid = ~gas.is_null(text)
    return result


def struct(texts: list[gas.Expr], names: list[str] | None = None) -> Value:
    names = names or [f"field_{place}" for place in range(len(texts))]
    fields = {name: Value(own, TEXT) for name, own in zip(names, texts, strict=True)}
    return Value(None, pl.Struct(dict.fromkeys(names, TEXT)), fields=fields)
