"""Calls where another library's users expect an answer of their own. They get that, or an error."""

import io
import math
import operator
from collections.abc import Callable
from datetime import datetime, timezone
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from kinds import WAYS, Evaluate, OnlyArray, OnlyStream, Wrapped, every_way, flags, polars, rows_of

import gpu_arrow_strings as gas

X = gas.col("x")
LEVELS = ["low", "medium", "high"]


def utc(*parts: int) -> datetime:
    return datetime(*parts, tzinfo=timezone.utc)


def test_the_nan_of_zero_by_zero_is_above_every_number() -> None:
    table = {"failed": [0, 1, 0], "tried": [0, 2, 3]}
    where = gas.col("failed") / gas.col("tried") < 0.1
    assert gas.select(table, "tried", where=where) == {"tried": [3]}
    share = gas.regexp_count(X, r"\d") / gas.char_length(X)
    kept = gas.select(polars().DataFrame({"x": ["", "abc", "123"]}), where=share < 0.5)
    assert kept["x"].to_list() == ["abc"]


def test_there_is_one_zero() -> None:
    amounts = gas.parse_float(["-0.00", "0.00", "-0.01"])
    assert gas.eq(amounts, 0) == gas.gt_eq(amounts, 0.0) == [True, True, False]
    assert gas.lt(amounts, 0) == [False, False, True]


@every_way
def test_a_constant_beside_float32_is_one(evaluate: Evaluate) -> None:
    scores = np.array([0.7, 0.6], "f4")
    for column in (scores, np.ma.array(scores), pd.Series(scores), polars().Series(scores)):
        assert evaluate(lambda x: gas.gt_eq(x, 0.7), column) == [True, False]


@pytest.mark.parametrize("dtype", ["int64", "Int64", pd.ArrowDtype(pa.int64())], ids=str)
def test_a_computed_nan_is_no_null_in_pandas(dtype: Any) -> None:
    frame = pd.DataFrame({"x": [0, 1]}, dtype=dtype)
    for ratio in (
        gas.div(frame["x"], 0),
        gas.select(frame, y=X / 0)["y"],
        gas.select(gas.select(frame, y=X / 0), where=gas.lit(True))["y"],
        (gas.upload(frame["x"]) / 0).download(),
    ):
        assert gas.is_null(ratio).tolist() == [False, False]
        assert math.isnan(rows_of(gas.fill_null(ratio, 7))[0])
    assert gas.is_null(gas.parse_float(pd.Series(["nan", "x"]))).tolist() == [False, True]


@pytest.mark.hard_rows
@pytest.mark.parametrize(
    ("text", "format", "expected"),
    [
        ("2024-05-06 07:08:09.250", "%F %T.%f", utc(2024, 5, 6, 7, 8, 9, 250000)),
        ("2024-05-06 07:08:09.250000", "%F %T.%f", utc(2024, 5, 6, 7, 8, 9, 250000)),
        ("2024-03-01T12:00:00Z", "%FT%T%z", utc(2024, 3, 1, 12)),
        ("06/05/24", "%d/%m/%Y", None),
        ("06/05/2024", "%d/%m/%Y", utc(2024, 5, 6)),
        ("2020-02-03 4", "%Y-%m-%d %H", utc(2020, 2, 3, 4)),
        ("2020-02-03 14", "%Y-%m-%d %H", utc(2020, 2, 3, 14)),
        ("2024-02-29", "%F", utc(2024, 2, 29)),
        *[(day, "%F", None) for day in ("2023-02-29", "1900-02-29", "2023-04-31", "2023-01-77")],
    ],
)
def test_a_format_means_what_it_does_in_strptime(text: str, format: str, expected: Any) -> None:
    assert gas.parse_timestamp([text], format) == [expected]


@pytest.mark.hard_rows
def test_the_name_of_another_zone_is_not_taken_for_utc() -> None:
    rows = ["2024-03-01 12:00:00 PST", "2024-03-01 12:00:00 Asia/Tokyo"]
    assert gas.parse_timestamp(rows, "%F %T %Z") == [None, None]


def test_an_integer_may_have_one_sign() -> None:
    assert gas.parse_int(["+42", "-042", "+", "+-1"]) == [42, -42, None, None]


@pytest.mark.parametrize("template", ["$1_old", "$1_$2", "costs $5", r"<\1>", r"\2 \1"])
def test_a_template_that_would_lose_text_is_refused(template: str) -> None:
    with pytest.raises(ValueError, match="group"):
        gas.regexp_replace(["ab 12"], r"(\w+) (\d+)", template)


@pytest.mark.parametrize("pattern", [r"\<b\>", r"\<[^>]*\>"])
def test_a_pattern_with_another_meaning_in_re_is_refused(pattern: str) -> None:
    with pytest.raises(ValueError, match=r"\w"):
        gas.regexp_replace(["1234 <b>"], pattern, "")


def test_a_plus_after_a_repeat_makes_it_possessive() -> None:
    assert gas.regexp_replace(["1234 5"], r"\d{2}+", "#") == ["## 5"]
    assert gas.regexp_is_match(["1234"], r"\d++4") == [False]


@pytest.mark.hard_rows
def test_title_case_is_not_upper_case() -> None:
    rows = ["ﬁne print", "ǆep", "ßa"]
    assert gas.to_title(rows) == [row.title() for row in rows]


def test_trim_takes_characters_of_several_bytes() -> None:
    assert gas.trim(["«-a-b»-", "»«", None], characters="-«»") == ["a-b", "", None]


def test_a_whole_word_is_found_behind_a_longer_one() -> None:
    words = gas.StringSet(["notebook", "my note", "port", "port 80"], whole_words=True)
    assert gas.replace_many(["my notebook", "port 8080"], words, [*"NMPQ"]) == ["my N", "P 8080"]


def test_a_dictionary_result_has_each_value_once_and_no_null_value() -> None:
    lower = gas.to_lower(pa.array(["Oslo", "OSLO"]).dictionary_encode())
    assert pc.value_counts(lower).to_pylist() == [{"values": "oslo", "counts": 2}]
    digits, file = (
        gas.regexp_extract(pa.array(["a1", "b"]).dictionary_encode(), r"\d", 0),
        io.BytesIO(),
    )
    pq.write_table(pa.table({"x": digits}), file)
    assert pq.read_table(file)["x"].to_pylist() == ["1", None]


def ordered_levels() -> pa.Array:
    return pa.DictionaryArray.from_arrays([0, 1, 2], LEVELS, ordered=True)


ORDERED: dict[str, Callable[[], Any]] = {
    "pandas": lambda: pd.Series(pd.Categorical(LEVELS, LEVELS, ordered=True)),
    "polars": lambda: polars().Series(LEVELS, dtype=polars().Enum(LEVELS)),
    "pyarrow": ordered_levels,
    "capsule-array": lambda: OnlyArray(ordered_levels()),
    "capsule-stream": lambda: OnlyStream(pa.chunked_array([ordered_levels()])),
}


@every_way
@pytest.mark.parametrize("make", ORDERED.values(), ids=ORDERED)
def test_ordered_categories_are_not_ordered_as_text(evaluate: Evaluate, make: Any) -> None:
    for compare in (gas.lt, gas.lt_eq, gas.gt, gas.gt_eq):
        for function in (lambda x, f=compare: f(x, "medium"), lambda x, f=compare: f("low", x)):
            with pytest.raises(TypeError, match="order"):
                evaluate(function, make())
    assert evaluate(lambda x: gas.eq(x, "medium"), make()) == [False, True, False]
    assert evaluate(lambda x: gas.gt(gas.to_upper(x), "L"), make()) == [True, True, False]


@pytest.mark.parametrize("way", ["upload", "select", "select-upload"])
def test_categories_are_still_ordered_once_they_are_chosen(way: str) -> None:
    for choose in (lambda x: gas.fill_null(x, "low"), lambda x: gas.if_else(x == "", "low", x)):
        with pytest.raises(TypeError, match="order"):
            WAYS[way](lambda x, choose=choose: choose(x) > "medium", ordered_levels())


def test_categories_are_still_ordered_in_a_struct() -> None:
    for structs in (
        pa.StructArray.from_arrays([ordered_levels(), pa.array(LEVELS)], ["level", "text"]),
        polars().DataFrame({"level": ORDERED["polars"](), "text": LEVELS}).to_struct(),
    ):
        with pytest.raises(TypeError, match="order"):
            WAYS["select"](lambda x: gas.field(x, "level") > "low", structs)
        assert WAYS["select"](lambda x: gas.field(x, "text") > "low", structs) == [0, 1, 0]


@every_way
def test_other_categories_compare_as_text(evaluate: Evaluate) -> None:
    for column in (
        pd.Series(LEVELS, dtype="category"),
        polars().Series(LEVELS).cast(polars().Categorical),
    ):
        assert evaluate(lambda x: gas.gt(x, "low"), column) == [False, True, False]


EXTENDED: dict[str, Callable[[], Any]] = {
    "period": lambda: pd.Series([pd.Period("1970-02", "M")]),
    "categories-of-periods": lambda: pd.Series([pd.Period("1970-02", "M")], dtype="category"),
    "pyarrow": flags,
    "capsule": lambda: OnlyArray(flags()),
    "lists": lambda: pa.ListArray.from_arrays([0, 1], flags()),
    "large-lists": lambda: pa.LargeListArray.from_arrays([0, 1], flags()),
}


@every_way
@pytest.mark.parametrize("make", EXTENDED.values(), ids=EXTENDED)
def test_an_extension_type_is_not_taken_for_its_storage(evaluate: Evaluate, make: Any) -> None:
    with pytest.raises(TypeError, match=r"(?i)extension|period"):
        evaluate(lambda x: gas.eq(x, 1), make())


@pytest.mark.parametrize("way", ["call", "select"])
def test_only_the_extended_field_of_a_struct_is_refused(way: str) -> None:
    evaluate = WAYS[way]
    structs = pa.StructArray.from_arrays([pa.array(["a"]), flags()], ["name", "flag"])
    assert evaluate(lambda x: gas.field(x, "name"), structs) == ["a"]
    with pytest.raises(TypeError, match="extension"):
        evaluate(lambda x: gas.field(x, "flag"), structs)
    with pytest.raises(TypeError, match=r"tests\.wrapped"):
        gas.upload(structs)


@every_way
def test_an_extension_of_text_is_text(evaluate: Evaluate) -> None:
    column = pa.ExtensionArray.from_storage(Wrapped(pa.string()), pa.array(["a"]))
    assert evaluate(gas.to_upper, column) == ["A"]


@pytest.mark.parametrize("collect", [set, frozenset, lambda words: iter(set(words))])
def test_a_set_is_refused_where_positions_count(collect: Any) -> None:
    words = ["cat", "dog"]
    for call in (
        lambda: gas.replace_many(["cat"], collect(words), ["1", "2"]),
        lambda: gas.replace_many(["cat"], words, collect(["1", "2"])),
        lambda: gas.replace_many(["cat"], gas.StringSet(collect(words)), ["1", "2"]),
        lambda: gas.RegexSet(collect(words)),
        lambda: gas.regexp_first_match(["cat"], collect(words)),
        lambda: gas.regexp_which_match(X, collect(words)),
    ):
        with pytest.raises(gas.OptionError, match="no order"):
            call()
    assert gas.replace_many(["cat"], gas.StringSet(collect(words)), "*") == ["*"]
    assert gas.regexp_first_match(["dog"], dict.fromkeys(words).keys()) == [1]


def test_indexes_are_checked_wherever_the_series_stand() -> None:
    left, right = pd.Series(["a", "b"], [0, 1]), pd.Series(["B", "A"], [1, 0])
    mask = np.array([True, False])
    for call in (
        lambda: gas.concat(left, right),
        lambda: gas.if_else(mask, left, right),
        lambda: gas.concat(["x", "y"], "-", left, left, right),
        lambda: gas.if_else(*map(gas.upload, (mask, left, right))),
        lambda: gas.filter(gas.upload(left), gas.upload(right) == "A"),
        lambda: gas.select({"x": mask, "left": left, "right": right}, where=X),
        lambda: gas.select(dict(zip("xyz", map(gas.upload, (mask, left, right)), strict=True))),
    ):
        with pytest.raises(ValueError, match="different indexes"):
            call()
    assert gas.if_else(mask, left, right.sort_index()).to_list() == ["a", "B"]


@every_way
@pytest.mark.parametrize("compare", [operator.eq, operator.lt, operator.ge])
@pytest.mark.parametrize("unit", ["s", "us", "ns"])
def test_a_time_keeps_its_nanoseconds(evaluate: Evaluate, compare: Any, unit: str) -> None:
    column = pa.array([datetime(1970, 1, 1), datetime(1970, 1, 2)], pa.timestamp(unit))
    function = {operator.eq: gas.eq, operator.lt: gas.lt, operator.ge: gas.gt_eq}[compare]
    expected = [compare(0, 500), compare(86_400 * 10**9, 500)]
    for time in (pd.Timestamp(500), np.datetime64(500, "ns"), pa.scalar(500, pa.timestamp("ns"))):
        assert evaluate(lambda x, time=time: function(x, time), column) == expected
