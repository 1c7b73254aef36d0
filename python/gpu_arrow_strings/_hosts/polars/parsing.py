"""Numbers and times, from text and to it."""

from __future__ import annotations

import re
from typing import Any

import polars as pl

import gpu_arrow_strings as gas

from .patterns import regex
from .trees import Tree, Unsupported
from .values import FLOAT, INTEGER, INTEGER_RANGES, TEXT, Doubt, Value

NUMBER_DTYPES = {str(dtype): dtype for dtype in (*INTEGER_RANGES, FLOAT)}
TIMES = (pl.Datetime("us"), pl.Datetime("us", "UTC"))
BARE, BARE_UNSIGNED = "^[!-~]+$", "^[+0-9]+$"
"""We ignore white space around a number, and Polars does not. Nor is -0 unsigned to it."""

FIELD = re.compile(r"%[.:]?\d?.|.", re.DOTALL)
SHORTHANDS = {"%F": "%Y-%m-%d", "%T": "%H:%M:%S"}
USUAL_FORMS = {
    "%Y": "[1-9][0-9]{3}",
    "%m": "(?:0[1-9]|1[0-2])",
    "%b": "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)",
    "%d": "(?:0[1-9]|[12][0-9]|3[01])",
    "%H": "(?:[01][0-9]|2[0-3])",
    "%M": "[0-5][0-9]",
    "%S": "[0-5][0-9]",
    "%.f": r"(?:\.[0-9]{1,6})?",
    "%z": "[+-](?:0[0-9]|1[0-4]):?[0-5][0-9]",
    "%:z": "[+-](?:0[0-9]|1[0-4]):[0-5][0-9]",
    **{character: f"[{character}]" for character in "-/:., TZ_"},
}
"""The spellings on which the two parsers agree. Each is lenient in its own ways about the rest."""
WHOLE_TIME = re.compile(r"Y[mb]d(HM(S(\.f)?)?(:?z)?)?")
FIELD_ORDER = ("Y", "m", "b", "d", "H", "M", "S", ".f", "z", ":z")
PRINTED_FIELDS = {"%Y", "%y", "%m", "%b", "%d", "%j", "%H", "%M", "%S", "%F", "%T", "%3f", "%6f"}


def dtype_named(name: Tree) -> Any:
    if not isinstance(name, str) or name not in NUMBER_DTYPES:
        raise Unsupported
    return NUMBER_DTYPES[name]


def parsed(text: gas.Expr, value: gas.Expr, dtype: Any, is_strict: bool) -> Value:
    has_failed = gas.is_null(value) & ~gas.is_null(text)
    return Value(value, dtype, (Doubt(has_failed, is_error=True),) if is_strict else ())


def integer(text: gas.Expr, dtype: Any, is_strict: bool) -> Value:
    if dtype not in INTEGER_RANGES:
        raise Unsupported
    number, span = gas.parse_int(text), INTEGER_RANGES[dtype]
    is_right = gas.regexp_is_match(text, regex(BARE if span.start else BARE_UNSIGNED))
    if dtype != INTEGER:
        is_right &= (number >= span.start) & (number < span.stop)
    return parsed(text, gas.if_else(is_right, number, None), dtype, is_strict)


def number(text: gas.Expr, dtype: Any, is_strict: bool) -> Value:
    if dtype != FLOAT:
        return integer(text, dtype, is_strict)
    is_bare = gas.regexp_is_match(text, regex(BARE))
    return parsed(text, gas.if_else(is_bare, gas.parse_float(text), None), FLOAT, is_strict)


def time(text: gas.Expr, target: Tree, form: str | None, is_strict: bool) -> Value:
    parts = [own for part in FIELD.findall(form or "") for own in spelled_out(part)]
    if not set(parts) <= USUAL_FORMS.keys():
        raise Unsupported
    fields = "".join(sorted((own[1:] for own in parts if own[0] == "%"), key=FIELD_ORDER.index))
    if not WHOLE_TIME.fullmatch(fields) or ("%.f" in parts and "%S%.f" not in "".join(parts)):
        raise Unsupported
    # An offset or a fraction has no fixed width, so a digit or a dot after it is ambiguous.
    if re.search(r"%(\.f|:?z)(%[YmdHMS]|[.:])", "".join(parts)):
        raise Unsupported
    dtype: Any
    match target:
        case {"Literal": "Date"} if "H" not in fields:
            dtype = pl.Date()
        case {"Literal": {"Datetime": ["Microseconds", None | {"inner": "UTC"} as zone]}}:
            dtype = pl.Datetime("us", "UTC" if zone or "z" in fields else None)
        case _:
            raise Unsupported
    value = gas.parse_timestamp(text, "".join(parts))
    is_usual = gas.regexp_is_match(text, regex(f"^{''.join(map(USUAL_FORMS.__getitem__, parts))}$"))
    is_doubtful = ~is_usual | (gas.is_null(value) & ~gas.is_null(text))
    if not is_strict:
        # Both give null for a row with no digit, such as "n/a".
        is_doubtful &= gas.regexp_is_match(text, regex("[0-9]"))
    return Value(value, dtype, (Doubt(is_doubtful, is_error=is_strict),))


def spelled_out(part: str) -> list[str]:
    return FIELD.findall(SHORTHANDS.get(part, part))


def printed_time(value: Value, form: str) -> Value:
    fields = {own for own in FIELD.findall(form) if own[0] == "%"}
    if not fields or not fields <= PRINTED_FIELDS:
        raise Unsupported
    return Value(gas.to_text(value.of(*TIMES), format=form), TEXT)
