"""What comes back for each kind of column, and that nothing is copied on the way."""

from datetime import datetime, timedelta, timezone
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from kinds import KINDS, OnlyArray, OnlyStream, in_chunks, polars, rows_of

import gpu_arrow_strings as gas

ROWS = ["Straße 12", None, "", "longer than a view can hold"]
UPPER = [row and row.upper() for row in ROWS]
LAYOUTS = [pa.string(), pa.large_string(), pa.string_view()]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("rows", [ROWS, [], [None, None]], ids=["some", "none", "nulls"])
def test_the_kind_that_went_in_comes_back(kind: str, rows: list[str | None]) -> None:
    column = KINDS[kind](pa.array(rows, pa.string()))
    result = gas.to_upper(column)
    assert type(result) is (gas.HostArray if kind.startswith("capsule") else type(column))
    assert rows_of(result) == [row and row.upper() for row in rows]


@pytest.mark.parametrize("kind", KINDS)
def test_a_result_goes_in_again(kind: str) -> None:
    column = KINDS[kind](pa.array(["a=1 b=2", None, "c=x"]))
    pieces = gas.split(column, " ")
    numbers = gas.parse_int(gas.field(gas.regexp_extract_groups(column, "=(?<n>.)"), "n"))
    assert rows_of(gas.list_join(gas.to_upper(pieces), "|")) == ["A=1|B=2", None, "C=X"]
    assert rows_of(gas.if_else(gas.is_null(numbers), -1, gas.add(numbers, 1))) == [2, -1, -1]
    assert gas.true_count(gas.contains(column, "=")) == 2


@pytest.mark.parametrize("layout", LAYOUTS, ids=str)
def test_pyarrow_keeps_its_layout(layout: pa.DataType) -> None:
    assert gas.to_upper(pa.array(ROWS, layout)).equals(pa.array(UPPER, layout))
    assert gas.to_upper(pa.chunked_array([], layout)).type == layout


def test_a_tuple_gives_a_list() -> None:
    assert gas.to_upper(tuple(ROWS)) == UPPER


def test_lists_with_no_value_take_the_types_that_a_call_needs() -> None:
    assert gas.if_else([], [], "a") == []
    assert gas.if_else([None], ["a"], None) == [None]
    assert gas.add([None], 1) == [None]


@pytest.mark.parametrize("kind", ["list", "pyarrow", "pandas-arrow", "polars", "uploaded"])
def test_lists_whose_items_have_no_type_hold_text(kind: str) -> None:
    assert rows_of(gas.list_join(KINDS[kind](pa.array([[], None, [None]])), "+")) == ["", None, ""]


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
def test_a_timestamp_of_any_unit_gives_a_datetime(unit: str) -> None:
    times = [None, datetime(1969, 7, 20, 20, 17, 40, tzinfo=timezone.utc), None]
    column = pa.array(times, pa.timestamp(unit, "UTC"))[1:]
    assert gas.Engine("cpu").upload(column).to_list() == times[1:]


def test_the_first_column_decides_among_kinds() -> None:
    result = gas.concat("<", pd.Series(["a", "b"], name="n"), pa.array(["1", "2"]), ["x", "y"])
    assert (result.name, result.tolist()) == ("n", ["<a1x", "<b2y"])


@pytest.mark.parametrize(
    "dtype", ["str", object, "string[python]", "string[pyarrow]", pd.ArrowDtype(pa.string())]
)
def test_pandas_keeps_its_name_index_and_dtype(dtype: Any) -> None:
    labels = pd.Index(["z", "y", "z", "x"], name="label")
    result = gas.to_upper(pd.Series(ROWS, labels, dtype, name=("a", 1)))
    pd.testing.assert_series_equal(result, pd.Series(UPPER, labels, dtype, name=("a", 1)))


def test_pandas_gets_dtypes_that_hold_nulls() -> None:
    series = pd.Series(["7", None, "x"])
    for result, values, dtype in [
        (gas.contains(series, "7"), [True, None, False], "boolean"),
        (gas.parse_int(series), [7, None, None], "Int64"),
        (gas.parse_float(series), [7.0, None, None], "Float64"),
    ]:
        pd.testing.assert_series_equal(result, pd.Series(values, dtype=dtype))
    assert series[gas.contains(series, "7")].tolist() == ["7"]
    days = gas.parse_timestamp(pd.Series(["2026-03-01", "x"]), "%F")
    assert days.dtype == "datetime64[us, UTC]"
    assert days.tolist() == [pd.Timestamp("2026-03-01", tz="UTC"), pd.NaT]


def test_pandas_has_many_nulls() -> None:
    series = pd.Series(["a", None, np.nan, pd.NA], dtype=object)
    assert gas.is_null(series).tolist() == [False, True, True, True]
    assert gas.is_null(pd.Series([np.nan, np.nan])).tolist() == [True, True]


def test_categories_give_plain_text() -> None:
    assert rows_of(gas.to_upper(pd.Series(ROWS, dtype="category"))) == UPPER
    pl = polars()
    for dtype in (pl.Categorical, pl.Enum([row for row in ROWS if row is not None])):
        result = gas.to_upper(pl.Series(ROWS, dtype=dtype))
        assert (result.dtype, result.to_list()) == (pl.String, UPPER)


def test_polars_keeps_its_name() -> None:
    result = gas.to_upper(polars().Series("street", ROWS))
    assert (result.name, result.to_list()) == ("street", UPPER)


def test_a_host_array_is_read_by_others_any_number_of_times() -> None:
    result = gas.to_upper(OnlyStream(in_chunks(pa.array(ROWS))))
    assert len(result) == len(ROWS)
    assert result.to_list() == pa.array(result).to_pylist() == UPPER
    assert pa.chunked_array(OnlyStream(result)).to_pylist() == UPPER


def test_a_numpy_array_is_a_column_on_the_host() -> None:
    result = gas.if_else(np.array([True, False]), pa.array(["a", "b"]), "-")
    assert (type(result), result.to_list()) == (gas.HostArray, ["a", "-"])
    assert gas.add([1, 2], np.arange(6)[::3]) == [1, 5]
    assert gas.add([1, 2], np.frombuffer(b"\1\2", "u1")) == [2, 4]
    assert gas.add([1, 2], np.ma.array([1, 2], mask=[True, False])) == [None, 4]
    assert gas.to_upper(np.array(["a", "é"])).to_list() == ["A", "É"]


def test_constants_may_be_scalars_of_numpy_or_pyarrow() -> None:
    assert gas.add([1], np.int32(2)) == gas.add([1], pa.scalar(2)) == [3]
    assert gas.substring(["abc"], np.int64(1), pa.scalar(1)) == ["b"]
    assert gas.regexp_count(["éa"], pa.scalar(r"\w"), ascii=np.True_) == [1]
    days = gas.parse_timestamp(["2026-03-01", "2026-03-02"], "%F")
    for day in (
        datetime(2026, 3, 2),
        datetime(2026, 3, 2, 1, tzinfo=timezone(timedelta(hours=1))),
        pd.Timestamp("2026-03-02"),
        np.datetime64("2026-03-02"),
        np.datetime64("2026-03-02", "ns"),
    ):
        assert gas.eq(days, day) == [False, True]


def text_address(column: Any) -> int:
    """Where the text of the first chunk lies."""
    chunks = column.array.__arrow_array__() if isinstance(column, pd.Series) else column
    return pa.chunked_array(OnlyStream(chunks)).chunk(0).buffers()[-1].address


@pytest.mark.parametrize("kind", ["pyarrow-chunked", "pandas-arrow", "polars"])
def test_text_crosses_both_ways_in_place(kind: str) -> None:
    """`field` does no work on the CPU, so any move would be a copy of ours."""
    structs = KINDS[kind](pa.array([{"text": ROWS[-1]}] * 3))
    text = gas.field(structs, "text", engine=gas.Engine("cpu"))
    assert text_address(text) == text_address(structs)


def test_a_result_outlives_its_input_and_then_frees_it() -> None:
    before = pa.total_allocated_bytes()
    result = gas.contains(OnlyArray(pa.array(ROWS * 100)), "S")
    assert result.to_list() == [True, None, False, False] * 100
    del result
    assert pa.total_allocated_bytes() == before


@pytest.mark.parametrize("make", [np.array, gas.upload], ids=["HostArray", "DeviceArray"])
def test_numpy_and_pandas_see_the_rows_of_our_own_arrays(make: Any) -> None:
    rows = make(["a", "b"])
    upper, mask = gas.to_upper(rows), gas.contains(rows, "b")
    assert list(upper) == ["A", "B"]
    assert pd.DataFrame({"n": [1, 2]}).assign(upper=upper)["upper"].tolist() == ["A", "B"]
    assert np.array([1, 2])[mask].tolist() == [2]
    assert np.asarray(gas.char_length(rows)).dtype == np.int64
    assert np.asarray(gas.parse_int(rows)).tolist() == [None, None]
    assert np.asarray(gas.split(rows, ",")).shape == (2,)
