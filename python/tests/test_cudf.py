"""The real cuDF, on a real card. Expected values come from Python and pandas."""

import gc
import math
import re
from datetime import datetime, timezone
from typing import Any

import pandas as pd
import pyarrow as pa
import pytest
from cases import CASES, check, input_of
from samples import sample

import gpu_arrow_strings as gas

cudf = pytest.importorskip("cudf")
cupy = pytest.importorskip("cupy")
plc = pytest.importorskip("pylibcudf")

pytestmark = pytest.mark.gpu
ROWS = sample(10, 200)
UPPER = [row and row.upper() for row in ROWS]
TEXT = gas.col("text")
SLICES = [slice(None), slice(0, 5), slice(3, 77), slice(64, None), slice(9, 9), slice(1, None, 3)]
INDEXES = [
    pd.RangeIndex(40, 0, -10),
    pd.Index(["b", "a", "b", "b"], name="label"),
    pd.MultiIndex.from_tuples([(1, "x"), (1, "x"), (2, "y"), (3, "z")], names=["n", "m"]),
]


def series_of(rows: list[Any], kind: Any = None) -> Any:
    return cudf.Series.from_arrow(pa.array(rows, kind))


def rows_of(series: Any) -> list[Any]:
    assert isinstance(series, cudf.Series)
    return series.to_arrow().to_pylist()


def labels_of(value: Any) -> tuple[list[Any], list[Any]]:
    levels = value.index.to_frame(index=False)
    on_host = levels if isinstance(levels, pd.DataFrame) else levels.to_pandas()
    return list(value.index.names), on_host.to_numpy().tolist()


@pytest.mark.hard_rows
def test_every_case_passes() -> None:
    for case in CASES:
        check(case, cudf.Series.from_arrow(input_of(case)), cudf.Series.to_arrow)


@pytest.mark.parametrize("layout", [pa.string(), pa.large_string()], ids=str)
@pytest.mark.parametrize("part", SLICES, ids=str)
def test_a_slice_gives_its_own_rows_and_nulls(part: slice, layout: pa.DataType) -> None:
    series = series_of(ROWS, layout)
    assert rows_of(gas.to_upper(series.iloc[part])) == UPPER[part]
    lengths = [None if row is None else len(row) + 1 for row in ROWS]
    assert rows_of(gas.add(gas.char_length(series).iloc[part], 1)) == lengths[part]
    masks = [None if row is None else "a" in row for row in ROWS]
    assert rows_of(gas.and_kleene(gas.contains(series, "a").iloc[part], True)) == masks[part]


def test_offsets_of_64_bits_go_in_and_out() -> None:
    column = plc.Column.from_arrow(pa.array(ROWS, pa.large_string()))
    result = gas.to_upper(column)
    assert column.child(0).type().id() == result.child(0).type().id() == plc.TypeId.INT64
    assert result.to_arrow().to_pylist() == UPPER
    assert rows_of(gas.to_upper(cudf.from_pandas(pd.Series(ROWS)))) == UPPER


@pytest.mark.parametrize("rows", [[], ["", ""], [None, None]], ids=str)
def test_a_column_may_have_no_text(rows: list[str | None]) -> None:
    series = series_of(rows, pa.string())
    assert rows_of(gas.to_upper(series)) == rows
    assert rows_of(gas.contains(series, "a")) == [None if row is None else False for row in rows]
    assert rows_of(gas.split(series, ",")) == [None if row is None else [""] for row in rows]
    assert rows_of(gas.regexp_extract_groups(series, "(a)")) == [None] * len(rows)


@pytest.mark.parametrize("labels", INDEXES, ids=lambda labels: type(labels).__name__)
def test_the_name_and_index_come_back(labels: pd.Index) -> None:
    host = pd.Series(["a=1", None, "b", "c=2"], labels, name="n")
    series = cudf.from_pandas(host)
    for result in (gas.to_upper(series), gas.regexp_extract_groups(series, "(=)")):
        assert (result.name, labels_of(result)) == ("n", labels_of(host))


@pytest.mark.parametrize("dtype", ["str", pd.StringDtype(), pd.ArrowDtype(pa.string())], ids=repr)
def test_text_keeps_its_dtype(dtype: Any) -> None:
    series = cudf.from_pandas(pd.Series(ROWS, dtype=dtype))
    result = gas.to_upper(series)
    assert (result.dtype, rows_of(result)) == (series.dtype, UPPER)


def test_categories_give_plain_text() -> None:
    series = cudf.from_pandas(pd.Series(ROWS, dtype="category"))
    assert rows_of(gas.to_upper(series)) == UPPER
    assert rows_of(gas.to_upper(series.iloc[3:77])) == UPPER[3:77]


def test_cudf_works_on_our_results() -> None:
    series = series_of(ROWS)
    assert rows_of(series[gas.contains(series, "a")]) == [r for r in ROWS if r and "a" in r]
    assert gas.char_length(series).sum() == sum(len(row or "") for row in ROWS)
    marked = gas.concat(series, "!")
    assert rows_of(marked.str.upper()) == [None if row is None else f"{row}!" for row in UPPER]


def test_cudf_may_write_into_a_result() -> None:
    series = series_of(["a", None, "abc"])
    uploaded = gas.upload(series)
    ours = gas.char_length(uploaded)
    for borrowed in (
        gas.char_length(series),
        cudf.Series.from_pylibcudf(plc.Column.from_arrow(ours)),
    ):
        borrowed.iloc[0:2] = 9
        assert rows_of(borrowed) == [9, 9, 3]
    assert ours.to_list() == [1, None, 3]
    assert rows_of(series) == uploaded.to_list() == ["a", None, "abc"]


def test_a_result_outlives_its_input_and_then_frees_its_memory() -> None:
    engine, row = gas.Engine("gpu"), "Some Text " * 100
    series = series_of([row] * 4000)
    result = gas.to_lower(series, engine=engine)
    gas.to_upper(series, engine=engine)
    held = engine.stats().device_bytes
    for _ in range(10):
        gas.to_upper(series, engine=engine)
        gc.collect()
    assert engine.stats().device_bytes < 2 * held
    del series, engine
    gc.collect()
    assert rows_of(result) == [row.lower()] * 4000


def test_structs_keep_the_names_of_their_fields() -> None:
    pattern = r"(?P<number>\d+)(?P<rest>.)?"
    found = [row and re.search(pattern, row) for row in ROWS]
    groups = gas.regexp_extract_groups(series_of(ROWS), pattern)
    assert rows_of(groups) == [own.groupdict() if own else None for own in found]
    rests = [own["rest"] if own else None for own in found]
    assert rows_of(groups.struct.field("rest")) == rests
    assert rows_of(gas.field(groups.iloc[3:77], "rest")) == rests[3:77]


def test_lists_go_out_and_in() -> None:
    lists = gas.split(series_of(ROWS), " ")
    assert rows_of(lists) == [None if row is None else row.split(" ") for row in ROWS]
    joined = [row and row.replace(" ", "+") for row in ROWS]
    assert rows_of(gas.list_join(lists.iloc[3:77], "+")) == joined[3:77]
    assert rows_of(gas.list_join(series_of([["a", "b"], None, []]), "+")) == ["a+b", None, ""]


def test_timestamps_keep_their_zone() -> None:
    days = gas.parse_timestamp(series_of(["2026-03-01", "x", "2026-03-03"]), "%F")
    first, third = (datetime(2026, 3, day, tzinfo=timezone.utc) for day in (1, 3))
    assert str(days.dtype) == "datetime64[us, UTC]"
    assert rows_of(gas.gt(days, first)) == [False, None, True]
    assert rows_of(gas.fill_null(days, first)) == [first, first, third]


def test_reductions_give_plain_values() -> None:
    mask = gas.contains(series_of(["a", None, "b", "ab"]), "a")
    assert (gas.any(mask), gas.all(mask), gas.true_count(mask)) == (True, False, 2)


@pytest.mark.parametrize("labels", INDEXES, ids=lambda labels: type(labels).__name__)
def test_select_keeps_the_labels_of_the_rows_that_pass(labels: pd.Index) -> None:
    host = pd.DataFrame({"text": ["b", "a", None, "ba"], "id": [0, 1, 2, 3]}, labels)
    where = gas.contains(TEXT, "a")
    result = gas.select(cudf.from_pandas(host), "id", where=where, loud=gas.to_upper(TEXT), one=1)
    assert isinstance(result, cudf.DataFrame)
    assert labels_of(result) == labels_of(host.iloc[[1, 3]])
    columns = [(name, rows_of(column)) for name, column in result.items()]
    assert columns == [("id", [1, 3]), ("loud", ["A", "BA"]), ("one", [1, 1])]


def test_select_on_a_slice_with_all_rows_or_none() -> None:
    table = cudf.DataFrame({"text": series_of(ROWS)}).iloc[3:77]
    whole = gas.select(table, "text", loud=gas.to_upper(TEXT))
    assert (rows_of(whole["text"]), rows_of(whole["loud"])) == (ROWS[3:77], UPPER[3:77])
    assert labels_of(whole) == ([None], [[at] for at in range(3, 77)])
    for source in (table, table.iloc[:0]):
        assert gas.select(source, where=TEXT == "absent").shape == (0, 1)


def test_select_keeps_nan_apart_from_null() -> None:
    table = cudf.DataFrame({"text": series_of(["", None])})
    nan, null = rows_of(gas.select(table, ratio=gas.char_length(TEXT) / 0)["ratio"])
    assert (math.isnan(nan), null) == (True, None)


def test_no_row_crosses_to_the_host() -> None:
    table = cudf.DataFrame({"text": series_of(["Some Text 42 " * 100, "other"] * 500)})
    before = gas.stats()
    masked = gas.regexp_replace(table["text"], r"\d+", "#")
    kept = gas.select(table, where=gas.contains(TEXT, "Text"), text=gas.to_lower(TEXT))
    after = gas.stats()
    assert after.gpu_rows > before.gpu_rows
    # Only sizes and patterns do.
    assert after.uploaded_bytes - before.uploaded_bytes < 50_000
    assert after.downloaded_bytes - before.downloaded_bytes < 1000
    assert rows_of(masked) == ["Some Text # " * 100, "other"] * 500
    assert rows_of(kept["text"]) == ["some text 42 " * 100] * 500


def test_auto_keeps_a_small_column_on_the_card() -> None:
    engine = gas.Engine("auto")
    assert rows_of(gas.to_upper(series_of(ROWS), engine=engine)) == UPPER
    assert (engine.stats().gpu_rows, engine.stats().cpu_rows) == (len(ROWS), 0)


def test_cupy_gives_and_takes_tensors() -> None:
    column = gas.upload(series_of(["a", "bb", "ccc"]))
    assert cupy.from_dlpack(gas.char_length(column)).tolist() == [1, 2, 3]
    assert cupy.from_dlpack(gas.contains(column, "b")).tolist() == [False, True, False]
    assert gas.filter(column, gas.upload(cupy.arange(3) != 1)).to_list() == ["a", "ccc"]


def test_what_cannot_be_read_is_refused() -> None:
    with pytest.raises(ValueError, match="UTF-8"):
        gas.to_upper(series_of(["%ff%c3"]).str.url_decode())
    with pytest.raises(TypeError):
        gas.to_upper(series_of([1, 2]))
    with pytest.raises(TypeError, match="do not mix"):
        gas.concat(series_of(["a"]), ["a"])
    with pytest.raises(ValueError, match="different indexes"):
        gas.concat(series_of(["a", "b"]), cudf.Series(["a", "b"], index=[1, 0]))


def test_ordered_categories_are_not_ordered_as_text() -> None:
    levels = cudf.from_pandas(pd.Series(pd.Categorical(["b", "a"], ["b", "a"], ordered=True)))
    assert rows_of(gas.eq(levels, "a")) == [False, True]
    with pytest.raises(TypeError, match="order"):
        gas.select(levels.to_frame("text"), where=TEXT > "a")


def test_uploads_keep_their_indexes_to_be_checked() -> None:
    left, right = (gas.upload(cudf.Series(["a", "b"], index=own)) for own in ([0, 1], [1, 0]))
    assert gas.filter(left, left == "b").download().to_list() == ["b"]
    with pytest.raises(ValueError, match="different indexes"):
        gas.concat(left, right)


def test_select_keeps_attrs_and_the_name_of_the_columns() -> None:
    table = cudf.from_pandas(pd.DataFrame({"text": ["a", "b"]}).rename_axis(columns="measure"))
    table.attrs["source"] = "survey"
    result = gas.select(table, where=TEXT == "b")
    assert (result.attrs, result.columns.name) == ({"source": "survey"}, "measure")
    assert rows_of(gas.select(table[[]], one=1)["one"]) == [1, 1]
