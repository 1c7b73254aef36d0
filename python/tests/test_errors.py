"""Each mistake has its class of exception, whatever the kind of column."""

import functools
import operator
import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from kinds import KINDS, Evaluate, every_way

import gpu_arrow_strings as gas

Mistake = tuple[type[Exception], Callable[..., Any]]

ON_TEXT: dict[str, Mistake] = {
    "bad regex": (ValueError, lambda rows: gas.regexp_is_match(rows, "(")),
    "unbounded look-behind": (ValueError, lambda rows: gas.regexp_count(rows, "(?<=ab+)c")),
    "bad flag": (ValueError, lambda rows: gas.regexp_count(rows, "a", flags="q")),
    "no such group": (ValueError, lambda rows: gas.regexp_extract(rows, "(a)", 2)),
    "bad side": (ValueError, lambda rows: gas.trim(rows, side="left")),
    "bad format": (ValueError, lambda rows: gas.parse_timestamp(rows, "%Q")),
    "too few replacements": (ValueError, lambda rows: gas.replace_many(rows, [*"abc"], [*"ab"])),
    "missing option": (gas.OptionError, lambda rows: gas.contains(rows)),
    "unknown option": (gas.OptionError, lambda rows: gas.contains(rows, "a", case=False)),
    "repeated option": (gas.OptionError, lambda rows: gas.contains(rows, "a", pattern="a")),
    "negative option": (gas.OptionError, lambda rows: gas.split(rows, "a", max=-1)),
    "huge option": (gas.OptionError, lambda rows: gas.pad(rows, 2**70)),
    "number for text": (gas.OptionError, lambda rows: gas.contains(rows, 1)),
    "float for integer": (gas.OptionError, lambda rows: gas.substring(rows, 1.5)),
    "bytes for text": (gas.OptionError, lambda rows: gas.contains(rows, b"a")),
    "re for needle": (gas.OptionError, lambda rows: gas.contains(rows, re.compile("a"))),
    "regex for needle": (gas.OptionError, lambda rows: gas.contains(rows, gas.Regex("a"))),
    "text for words": (gas.OptionError, lambda rows: gas.is_in(rows, "abc")),
    "null among words": (gas.OptionError, lambda rows: gas.is_in(rows, ["a", None])),
    "lone surrogate": (gas.OptionError, lambda rows: gas.contains(rows, "\ud800")),
    "too many arguments": (TypeError, lambda rows: gas.to_lower(rows, "a")),
    "text for numbers": (TypeError, lambda rows: gas.add(rows, 1)),
    "text for a mask": (TypeError, lambda rows: gas.if_else(rows, 1, 2)),
    "text for lists": (TypeError, lambda rows: gas.list_length(rows)),
    "text to reduce": (TypeError, lambda rows: gas.any(rows)),
    "text to count": (TypeError, lambda rows: gas.true_count(rows)),
    "numbers for text": (TypeError, lambda rows: gas.to_lower(gas.char_length(rows))),
    "no engine": (TypeError, lambda rows: gas.to_lower(rows, engine="cpu")),
    "beside an expression": (TypeError, lambda rows: gas.concat(rows, gas.col("a"))),
    "no such field": (
        ValueError,
        lambda rows: gas.field(gas.regexp_extract_groups(rows, "(a)"), "x"),
    ),
    "overflow": (OverflowError, lambda rows: gas.mul(gas.char_length(rows), 2**62)),
}
OTHERS: dict[str, Mistake] = {
    "one str": (TypeError, lambda: gas.to_lower("abc")),
    "None": (TypeError, lambda: gas.to_lower(None)),
    "a set": (TypeError, lambda: gas.to_lower({"a"})),
    "a table": (TypeError, lambda: gas.to_lower(pa.table({"a": ["a"]}))),
    "a frame": (TypeError, lambda: gas.to_lower(pd.DataFrame({"a": ["a"]}))),
    "a mixed list": (TypeError, lambda: gas.to_lower(["a", 1])),
    "mixed objects": (TypeError, lambda: gas.to_lower(pd.Series(["a", 1]))),
    "bytes": (TypeError, lambda: gas.to_lower([b"a"])),
    "binary": (TypeError, lambda: gas.to_lower(pa.array([b"a"]))),
    "binary to upload": (TypeError, lambda: gas.upload(pa.array([b"a"]))),
    "bytes of NumPy": (TypeError, lambda: gas.to_lower(np.array([b"a"]))),
    "unlike dicts": (TypeError, lambda: gas.field([{"a": 1}, {"a": 1, "b": 1}], "a")),
    "host beside device": (TypeError, lambda: gas.concat(["a"], gas.upload(["a"]))),
    "filter on the host": (TypeError, lambda: gas.filter(["a"], [True])),
    "filter by text": (TypeError, lambda: gas.filter(gas.upload(["a"]), gas.upload(["a"]))),
    "one str for a set": (TypeError, lambda: gas.StringSet("abc")),
    "unequal lengths": (ValueError, lambda: gas.concat(["a"], ["a", "b"])),
    "unequal uploads": (ValueError, lambda: gas.upload([1]) + gas.upload([1, 2])),
    "unequal indexes": (ValueError, lambda: gas.eq(pd.Series([1, 2]), pd.Series([1, 2], [1, 0]))),
    "unequal indexes on the device": (
        ValueError,
        lambda: gas.upload(pd.Series([1, 2])) + gas.upload(pd.Series([1, 2], [1, 0])),
    ),
    "an expression to reduce": (TypeError, lambda: gas.any(gas.col("a"))),
    "an expression for an option": (gas.OptionError, lambda: gas.count(["a"], gas.col("a"))),
    "surrogate in a row": (ValueError, lambda: gas.to_lower(["\ud800"])),
    "bad Regex": (ValueError, lambda: gas.Regex("[")),
    "bad RegexSet": (ValueError, lambda: gas.RegexSet(["a", "["])),
    "bad regex in an expression": (ValueError, lambda: gas.regexp_count(gas.col("a"), "[")),
    "huge constant": (OverflowError, lambda: gas.add([1], 2**70)),
}


@pytest.mark.parametrize("kind", ["list", "pyarrow-chunked", "pandas-str", "polars", "uploaded"])
@pytest.mark.parametrize("mistake", ON_TEXT)
def test_a_mistake_on_text(mistake: str, kind: str) -> None:
    (error, call), rows = ON_TEXT[mistake], KINDS[kind](pa.array(["abc", None]))
    with pytest.raises(error):
        call(rows)


@pytest.mark.parametrize("mistake", OTHERS)
def test_another_mistake(mistake: str) -> None:
    error, call = OTHERS[mistake]
    with pytest.raises(error):
        call()


def test_an_option_error_is_caught_as_either_class() -> None:
    for error in (ValueError, TypeError):
        with pytest.raises(error, match="pattern"):
            gas.contains(["a"])


def test_a_list_that_holds_itself_is_refused() -> None:
    rows: list[Any] = []
    rows.append(rows)
    with pytest.raises(TypeError):
        gas.list_length(rows)


def test_replacements_that_cannot_pair_by_position_are_refused() -> None:
    words = {"a": "x", "b": "y"}
    with pytest.raises(gas.OptionError, match="cannot be a dict"):
        gas.replace_many(["ab"], words, words)
    with pytest.raises(gas.OptionError, match="no order"):
        gas.replace_many(["ab"], set(words), ["x", "y"])
    assert gas.replace_many(["ab"], words, words.values()) == ["xy"]
    assert gas.replace_many(["ab"], set(words), "x") == ["xx"]


def test_a_column_in_place_of_an_option_is_explained() -> None:
    rows = pd.Series(["a", np.nan])
    with pytest.raises(gas.OptionError, match="'pattern' is one value for the whole column"):
        gas.count(rows, rows)
    with pytest.raises(gas.OptionError, match="item 1 of the option 'patterns' is nan"):
        gas.is_in(rows, rows)


@every_way
@pytest.mark.hard_rows
def test_a_strict_parser_names_the_row_of_the_whole_column(evaluate: Evaluate) -> None:
    rows = pa.chunked_array([["1", None], [], ["1", "1", "x", "y"]])
    for column in (rows, rows.dictionary_encode()):
        with pytest.raises(ValueError, match=r'"x".*in row 4$'):
            evaluate(lambda x: gas.parse_int(x, strict=True), column)


@pytest.mark.hard_rows
@pytest.mark.parametrize("read_ahead", [1, 1 << 20])
def test_a_reader_counts_the_rows_before_a_bad_one(monkeypatch: Any, read_ahead: int) -> None:
    monkeypatch.setattr("gpu_arrow_strings._readers.READ_AHEAD_BYTES", read_ahead)
    table = pa.table({"a": ["-", "1", "2"] * 5 + ["-", "x"]})
    result = gas.select(table.to_reader(3), where=A != "-", n=gas.parse_int(A, strict=True))
    numbers = []
    with pytest.raises(ValueError, match=r'"x".*in row 16'):
        for batch in result:
            numbers += batch["n"].to_pylist()
    assert numbers == [1, 2] * 5


LONG = "x" * 5000
WIDE = {f"column {number}": [number] for number in range(1000)}
A = gas.col("a")


@pytest.mark.parametrize(
    ("cause", "call"),
    [
        ("no column 'a'", lambda: gas.select(WIDE, "a")),
        ("no column", lambda: gas.select({"a": [1]}, LONG)),
        ("needs a name", lambda: gas.select(WIDE, functools.reduce(operator.add, [A] * 2000))),
        (
            "expected",
            lambda: gas.select(
                {"a": [1]}, n=gas.to_upper(functools.reduce(operator.add, [A] * 2000))
            ),
        ),
        ("expected", lambda: gas.to_upper(pa.array([WIDE]))),
        ("no field", lambda: gas.field([{name: 1 for name in WIDE}], "a")),
        ("not a str", lambda: gas.is_in(["a"], [list(range(5000))])),
        ("not a int", lambda: gas.lit(LONG, int)),
        ("no one Arrow type", lambda: gas.to_upper(pd.Series([1, LONG]))),
        ("unclosed", lambda: gas.Regex(f"{LONG}(")),
    ],
)
def test_a_message_is_short_and_its_cause_is_near_the_start(cause: str, call: Any) -> None:
    with pytest.raises((TypeError, ValueError)) as raised:
        call()
    assert len(str(raised.value)) < 1000
    assert cause in str(raised.value)[:300]
