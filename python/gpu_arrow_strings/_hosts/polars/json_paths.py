"""Polars' `json_path_match`. It parses with serde_json, and writes what it finds anew."""

from __future__ import annotations

import re

import gpu_arrow_strings as gas

from .patterns import regex
from .trees import Unsupported
from .values import TEXT, Doubt, Value

SHARED_PATH = re.compile(
    r"\$(?:\.[A-Za-z_]\w*|\[(?:0|[1-9]\d{0,8})\]|\['[A-Za-z_][\w -]*'\])+", re.ASCII
)
REWRITTEN = r"^(?:[\[{]|-0$|-?[0-9]{19}|-?[0-9]+[.eE][-+0-9eE]*$)"
"""A value that Polars may spell otherwise: an array, an object, a float or a long integer."""
HEX = "[0-9a-fA-F]"
REFUSED = (
    r"[:,\[]\s*-?(?:NaN|Infinity|[0-9.]+[eE]\+?[0-9]{3}|[0-9]{40})|\$serde_json::"
    rf"|\\u[dD][89abAB]{HEX}{{2}}(?:[^\\]|\\[^u]|\\u[^dD]|\\u[dD][^c-fC-F])"
    r"|\\\\u[dD][89abAB]"
)
"""A row that may have what serde_json refuses: NaN, a huge number, or a first half of a pair."""
HALVES = r"\\u[dD][89abAB]", r"\\u[dD][c-fC-F]"
MAX_DEPTH = 100
"""serde_json refuses a little more."""


def json_path_match(text: gas.Expr, path: str) -> Value:
    if not SHARED_PATH.fullmatch(path):
        raise Unsupported
    found = gas.json_extract(text, path)
    first_halves, second_halves = (gas.regexp_count(text, regex(half)) for half in HALVES)
    may_be_deep = gas.count(text, "[") + gas.count(text, "{") > MAX_DEPTH
    may_be_refused = gas.regexp_is_match(text, regex(REFUSED)) | (first_halves != second_halves)
    is_doubtful = gas.regexp_is_match(found, regex(REWRITTEN)) | may_be_refused | may_be_deep
    return Value(found, TEXT, (Doubt(is_doubtful & ~gas.is_null(found)),))
