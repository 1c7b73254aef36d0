"""What passes through `select` comes out whole, and no result follows a write to its source."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from kinds import OnlyArray, OnlyStream, Wrapped, flags, polars, rows_of

import gpu_arrow_strings as gas

S, N = gas.col("s"), gas.col("n")
# Each takes a batch, and runs a query on it as another kind of table.
ARROW_TABLES: dict[str, Callable[[pa.RecordBatch, Callable[[Any], Any]], pa.Table]] = {
    "batch": lambda batch, query: pa.Table.from_batches([query(batch)]),
    "table": lambda batch, query: query(pa.Table.from_batches([batch[:1], batch[1:]])),
    "reader": lambda batch, query: query(pa.Table.from_batches([batch]).to_reader()).read_all(),
    "capsule-array": lambda batch, query: pa.table(query(OnlyArray(batch))),
    "capsule-stream": lambda batch, query: pa.table(
        query(OnlyStream(pa.Table.from_batches([batch])))
    ),
}
every_arrow_table = pytest.mark.parametrize("run", ARROW_TABLES.values(), ids=ARROW_TABLES)


def whole_schema(table: Any) -> pa.Schema:
    """With extension types as their metadata, as a library that does not know them sees it."""
    return pa.RecordBatchReader.from_stream(OnlyStream(table)).schema


def awkward_batch() -> pa.RecordBatch:
    views = pa.array(["{}", "more than twelve bytes"], pa.string_view())
    # pyarrow 16 exports an extension type of views without the sizes of their buffers.
    docs = pa.array(views.to_pylist()) if pa.__version__.startswith("16.") else views
    columns = {
        "flag": pa.concat_arrays([flags(), flags()]),
        "doc": pa.ExtensionArray.from_storage(Wrapped(docs.type), docs),
        "image": pa.FixedShapeTensorArray.from_numpy_ndarray(np.arange(8.0).reshape(2, 2, 2)),
        "level": pa.DictionaryArray.from_arrays([1, 0], ["low", "high"], ordered=True),
        "nested": pa.StructArray.from_arrays([views], ["view"]),
        "": pa.array([1, 2]),
    }
    fields = [
        pa.field("s", pa.string(), nullable=False, metadata={"PARQUET:field_id": "7"}),
        *(pa.field(name, column.type) for name, column in columns.items()),
        pa.field("", pa.int8()),
    ]
    arrays = [pa.array(["a", "b"]), *columns.values(), pa.array([3, 4], pa.int8())]
    return pa.record_batch(arrays, schema=pa.schema(fields, {"origin": "here"}))


@every_arrow_table
@pytest.mark.parametrize("where", [None, S == "b"], ids=["all", "filtered"])
def test_fields_and_the_schema_keep_all_that_they_say(run: Any, where: Any) -> None:
    batch = awkward_batch()
    result = run(batch, lambda table: gas.select(table, where=where))
    expected = pa.Table.from_batches([batch if where is None else batch[1:]])
    assert whole_schema(result).equals(whole_schema(expected), check_metadata=True)
    assert [own.to_pylist() for own in result.columns] == [
        own.to_pylist() for own in expected.columns
    ]


@every_arrow_table
def test_a_renamed_column_keeps_its_field_and_a_computed_one_gets_its_own(run: Any) -> None:
    batch = awkward_batch()
    schema = run(batch, lambda table: gas.select(table, old=S, s=gas.to_upper(S))).schema
    fields = [batch.schema.field("s").with_name("old"), pa.field("s", pa.string())]
    assert schema.equals(pa.schema(fields, batch.schema.metadata), check_metadata=True)


@every_arrow_table
def test_pandas_finds_its_dtypes_and_its_index_again(run: Any) -> None:
    columns = {"s": pd.array(["a", "bb"], "string"), "n": pd.array([2**53 + 1, None], "Int64")}
    frame = pd.DataFrame(columns, pd.Index([7, 5], name="label"))
    batch = pa.RecordBatch.from_pandas(frame, preserve_index=True)
    kept = run(batch, lambda table: gas.select(table, where=S != ""))
    pd.testing.assert_frame_equal(kept.to_pandas(), frame)
    changed = run(batch, lambda table: gas.select(table, "label", id=N, s=gas.contains(S, "b")))
    expected = pd.DataFrame({"id": frame["n"], "s": [False, True]}, frame.index)
    pd.testing.assert_frame_equal(changed.to_pandas(), expected)


@every_arrow_table
def test_a_table_with_no_columns_has_rows(run: Any) -> None:
    batch = pa.record_batch({"s": ["a", "b"]}).select([])
    assert run(batch, lambda table: gas.select(table, one=1)).to_pydict() == {"one": [1, 1]}
    assert run(batch, lambda table: gas.select(table, where=gas.lit(True))).num_rows == 2


def test_a_dataframe_with_no_columns_has_rows() -> None:
    frame = pd.DataFrame(index=[4, 5])
    assert gas.select(frame, one=1)["one"].to_dict() == {4: 1, 5: 1}
    pd.testing.assert_frame_equal(gas.select(frame, where=gas.lit(True)), frame)


class Survey(pd.DataFrame):
    @property
    def _constructor(self) -> type:
        return Survey


def test_pandas_keeps_all_that_its_own_filter_does() -> None:
    frame = Survey(
        [["a", 1, 2, 3], ["b", 4, 5, 6]], columns=pd.Index(["s", "x", "x", ""], name="measure")
    )
    frame["month"] = pd.period_range("2024-01", periods=2, freq="M")
    frame["view"] = pd.arrays.ArrowExtensionArray(pa.array(["c", "d"], pa.string_view()))
    frame.attrs["source"] = ["survey"]
    result = gas.select(frame, where=S == "b")
    pd.testing.assert_frame_equal(result.iloc[:, :-1], frame.iloc[1:, :-1])
    assert (result["view"].dtype, rows_of(result["view"])) == (frame["view"].dtype, ["d"])
    computed = gas.select(frame, "month", s=gas.to_upper(S))
    assert (type(computed), computed.columns.name) == (Survey, "measure")
    upper = gas.to_upper(frame["s"])
    frame.attrs["source"].append("later")
    assert result.attrs == computed.attrs == upper.attrs == {"source": ["survey"]}


def test_pandas_keeps_columns_of_several_levels() -> None:
    frame = pd.DataFrame(
        [[1, 2]], columns=pd.MultiIndex.from_tuples([("a", 1), ("a", 2)], names=["x", "y"])
    )
    pd.testing.assert_frame_equal(gas.select(frame, where=gas.lit(True)), frame)


def test_polars_keeps_an_empty_name_and_its_own_dtypes() -> None:
    pl = polars()
    level = pl.Series(["high", "low"], dtype=pl.Enum(["low", "high"]))
    frame = pl.DataFrame({"": [0, 1], "s": ["a", "b"], "level": level})
    for result, expected in (
        (gas.select(frame, where=S == "a"), frame.head(1)),
        (pl.DataFrame(gas.select(OnlyStream(frame), where=S == "a"))[:, 1:], frame[:1, 1:]),
    ):
        assert (result.schema, result.rows()) == (expected.schema, expected.rows())
    assert gas.select(frame, {"": gas.to_upper(S)}).columns == [""]


@pytest.mark.parametrize(
    "column",
    [
        np.array([2**53 + 1, 0.5], object),
        np.array([1, 2], "m8[ns]"),
        np.array([b"a", b"b"]),
        np.arange(4).reshape(2, 2),
        np.ma.array([1, 2], "f4", mask=[True, False]),
    ],
    ids=lambda column: str(column.dtype),
)
def test_an_array_of_numpy_passes_through_as_it_is(column: np.ndarray) -> None:
    kept = gas.select({"s": ["a", "b"], "x": column}, where=S == "a")["x"]
    assert (type(kept), kept.dtype, kept.tolist()) == (
        type(column),
        column.dtype,
        column[:1].tolist(),
    )


def test_an_upload_keeps_an_extension_type_of_text() -> None:
    column = pa.ExtensionArray.from_storage(Wrapped(pa.string()), pa.array(["a"]))
    pa.register_extension_type(column.type)
    try:
        assert gas.upload(column).download().equals(column)
    finally:
        pa.unregister_extension_type(column.type.extension_name)


def rows_before(error: type[Exception], batches: Iterator[pa.RecordBatch]) -> list[int]:
    source, rows = pa.RecordBatchReader.from_batches(pa.schema({"n": pa.int64()}), batches), []
    with pytest.raises(error):
        for result in gas.select(source, n=N * 2):
            rows += result["n"].to_pylist()
    return rows


def test_a_reader_that_fails_gives_the_batches_before_that() -> None:
    def batches() -> Iterator[pa.RecordBatch]:
        yield from (pa.record_batch({"n": [n]}) for n in range(3))
        raise OSError("the file ends early")

    assert rows_before(OSError, batches()) == [0, 2, 4]


def test_a_batch_that_fails_comes_after_those_before_it() -> None:
    batches = (pa.record_batch({"n": [n]}) for n in (0, 1, 2, 2**62, 4))
    assert rows_before(OverflowError, batches) == [0, 2, 4]


# Each lends the memory of an array of NumPy.
LENDERS: dict[str, Callable[[np.ndarray], Any]] = {
    "numpy": lambda values: values,
    "pandas": lambda values: pd.Series(values, copy=False),
    "pandas-masked": lambda values: pd.Series(
        pd.arrays.IntegerArray(values, values < 0), copy=False
    ),
    "polars": lambda values: polars().Series(values),
    "pyarrow": pa.array,
    "capsule": lambda values: OnlyArray(pa.array(values)),
}


@pytest.mark.parametrize("lend", LENDERS.values(), ids=LENDERS)
@pytest.mark.parametrize("backend", [None, "cpu"])
def test_no_result_follows_a_write_to_its_source(lend: Any, backend: str | None) -> None:
    values, engine = np.array([1, 2]), backend and gas.Engine(backend)
    column = lend(values)
    results = [
        gas.upload(column, engine=engine),
        gas.fill_null(column, 0, engine=engine),
        gas.if_else(True, column, 0, engine=engine),
        gas.select({"n": column}, n=gas.fill_null(N, 0), engine=engine)["n"],
    ]
    values[0] = 99
    assert [rows_of(result) for result in results] == [[1, 2]] * len(results)


def test_nor_does_one_that_holds_the_numbers_deeper() -> None:
    values = np.array([0, 1])
    structs = pa.StructArray.from_arrays([pa.array(values)], ["n"])
    field, uploaded = gas.field(structs, "n"), gas.upload(structs)
    upper = gas.to_upper(pa.DictionaryArray.from_arrays(values, ["a", "b"]))
    values[0] = 1
    assert field.to_pylist() == gas.field(uploaded, "n").to_list() == [0, 1]
    assert upper.to_pylist() == ["A", "B"]


@pytest.mark.parametrize("layout", [pa.string(), pa.string_view()], ids=str)
def test_an_upload_in_host_memory_has_its_own_text(layout: pa.DataType) -> None:
    column = pa.array(["more than twelve bytes"], layout)
    uploaded = gas.Engine("cpu").upload(column)
    np.frombuffer(column.buffers()[2], "u1")[5] = ord("T")
    assert (column[0].as_py()[5], uploaded.to_list()) == ("T", ["more than twelve bytes"])


@pytest.mark.parametrize("make", [list, np.array, pd.Series, lambda rows: polars().Series(rows)])
def test_a_kept_column_does_not_follow_a_write_either(make: Any) -> None:
    column = make([1, 2])
    kept = gas.select({"n": column})["n"]
    column[0] = 99
    assert list(kept) == [1, 2]


def test_a_dataframe_and_its_result_are_written_to_apart() -> None:
    frame = pd.DataFrame({"n": [1, 2], "s": ["2024-01-01", None]})
    result, uploaded = (
        gas.select(frame, "n", day=gas.parse_timestamp(S, "%F")),
        gas.upload(frame["n"]),
    )
    frame.loc[0, "n"], result.loc[1, "n"], result.loc[1, "day"] = 8, 9, result["day"][0]
    assert [frame["n"].tolist(), result["n"].tolist(), uploaded.to_list()] == [
        [8, 2],
        [1, 9],
        [1, 2],
    ]
