"""`select` on each kind of table."""

from collections.abc import Callable
from datetime import date
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from kinds import KINDS, OnlyArray, OnlyStream, in_chunks, polars, rows_of
from samples import sample

import gpu_arrow_strings as gas

TEXT, ID = gas.col("text"), gas.col("id")
ROWS = sample(6, 100)
KEPT = [at for at, row in enumerate(ROWS) if row and "a" in row]
BATCH = pa.record_batch({"text": ["sliced off", *ROWS], "id": range(-1, len(ROWS))})[1:]


def in_batches(batch: pa.RecordBatch) -> pa.Table:
    return pa.Table.from_batches([batch[:9], batch[:0], batch[9:]])


def dict_of(kind: str) -> Callable[[pa.RecordBatch], Any]:
    return lambda batch: {name: KINDS[kind](batch[name]) for name in batch.schema.names}


TABLES: dict[str, Callable[[pa.RecordBatch], Any]] = {
    "batch": lambda batch: batch,
    "table": in_batches,
    "reader": lambda batch: in_batches(batch).to_reader(),
    "pandas": lambda batch: batch.to_pandas(),
    "polars": lambda batch: polars().DataFrame(in_batches(batch)),
    "capsule-array": OnlyArray,
    "capsule-stream": lambda batch: OnlyStream(in_batches(batch)),
    **{f"dict-of-{kind}": dict_of(kind) for kind in KINDS if kind != "pyarrow-dictionary"},
}
every_table = pytest.mark.parametrize("make", TABLES.values(), ids=TABLES)


def columns_of(table: Any) -> list[tuple[str, list[Any]]]:
    if isinstance(table, dict | pd.DataFrame):
        return [(name, rows_of(column)) for name, column in table.items()]
    return list(pa.table(OnlyStream(table)).to_pydict().items())


@every_table
def test_it_filters_and_computes(make: Callable[..., Any]) -> None:
    table = make(BATCH)
    result = gas.select(
        table,
        "id",
        {"id + 1": ID + 1},
        where=gas.contains(TEXT, "a"),
        text=gas.to_upper(TEXT),
        old=TEXT,
        one=1,
    )
    is_foreign = isinstance(table, OnlyArray | OnlyStream)
    assert type(result) is (gas.HostArray if is_foreign else type(table))
    assert columns_of(result) == [
        ("id", KEPT),
        ("id + 1", [at + 1 for at in KEPT]),
        ("text", [ROWS[at].upper() for at in KEPT]),
        ("old", [ROWS[at] for at in KEPT]),
        ("one", [1] * len(KEPT)),
    ]


@every_table
def test_with_no_outputs_every_column_is_kept(make: Callable[..., Any]) -> None:
    result = gas.select(make(BATCH), where=gas.contains(TEXT, "a"))
    assert columns_of(result) == [("text", [ROWS[at] for at in KEPT]), ("id", KEPT)]
    assert columns_of(gas.select(make(BATCH))) == [("text", ROWS), ("id", list(range(100)))]


@every_table
def test_a_star_keeps_every_column_beside_the_outputs(make: Callable[..., Any]) -> None:
    where = gas.contains(TEXT, "a")
    result = gas.select(make(BATCH), "*", where=where, n=ID + 1, text=gas.to_upper(TEXT), old=TEXT)
    assert columns_of(result) == [
        ("text", [ROWS[at].upper() for at in KEPT]),
        ("id", KEPT),
        ("n", [at + 1 for at in KEPT]),
        ("old", [ROWS[at] for at in KEPT]),
    ]
    swapped = gas.select(make(BATCH), "*", id=TEXT, text=ID)
    assert columns_of(swapped) == [("text", list(range(100))), ("id", ROWS)]


def test_a_column_may_be_named_as_a_star() -> None:
    table = {"a": [1], "*": [2]}
    assert gas.select(table, "*") == gas.select(table, ["*"], "a") == table
    assert gas.select(table, gas.col("*")) == {"*": [2]}
    assert gas.select(table, {"*": gas.col("*") + 1}) == {"*": [3]}


@pytest.mark.parametrize(
    "labels",
    [
        pd.Index(["x", "x", 7], name="measure"),
        pd.MultiIndex.from_tuples([("a", "x"), ("a", "y"), ("b", "x")], names=["m", "n"]),
    ],
)
def test_a_star_labels_columns_as_pandas_does(labels: pd.Index) -> None:
    frame = pd.DataFrame([[1, 2.5, date(2026, 1, 1)]], [9], labels)
    expected = frame.copy()
    expected[("one", "") if labels.nlevels > 1 else "one"] = pd.array([1], "Int64")
    pd.testing.assert_frame_equal(gas.select(frame, "*", one=1), expected)


def test_uploads_run_on_their_own_engine() -> None:
    engine = gas.Engine(gas.default_engine().backend)
    table = {"id": engine.upload([1, 2])}
    for outputs in ({"one": 1}, {"where": ID > 0, "one": 1}):
        result = gas.select(table, "*", **outputs)
        assert (result["id"] + result["one"]).to_list() == [2, 3]


def test_explain_lists_each_step_once() -> None:
    lower = gas.to_lower(TEXT)
    steps = gas.explain("*", where=gas.contains(gas.to_lower(TEXT), "a"), text=lower, old=ID)
    assert steps.count("to_lower") == 1
    assert steps.splitlines()[:3] == [
        '%0 = col("text")',
        "%1 = to_lower(%0)",
        '%2 = contains(%1, "a")',
    ]
    assert {"filter %2", "keep every column", 'output "old" = col("id")'} < {*steps.splitlines()}
    assert gas.explain("id") == 'output "id" = col("id")\n'


@every_table
def test_there_may_be_no_rows(make: Callable[..., Any]) -> None:
    for batch, where in [(BATCH, ID < 0), (BATCH[:0], ID >= 0), (BATCH[:0], None)]:
        result = gas.select(make(batch), "id", where=where, n=gas.char_length(TEXT))
        assert columns_of(result) == [("id", []), ("n", [])]


@every_table
def test_no_column_need_be_read(make: Callable[..., Any]) -> None:
    result = gas.select(make(BATCH), where=gas.lit(True), a=gas.to_upper(gas.lit("a")))
    assert columns_of(result) == [("a", ["A"] * len(ROWS))]
    assert columns_of(gas.select(make(BATCH), "id", where=gas.lit(False))) == [("id", [])]


@every_table
def test_errors_have_one_class_for_every_table(make: Callable[..., Any]) -> None:
    with pytest.raises(ValueError, match="no column 'txet'"):
        gas.select(make(BATCH), n=gas.char_length(gas.col("txet")))
    for wrong in ({"n": gas.char_length(ID)}, {"where": TEXT}, {"where": ID}, {"n": ~ID}):
        with pytest.raises(TypeError):
            gas.select(make(BATCH), **wrong)


@every_table
def test_a_row_that_is_filtered_out_cannot_overflow(make: Callable[..., Any]) -> None:
    result = gas.select(make(BATCH), where=ID < 2, n=ID * 2**62)
    assert columns_of(result) == [("n", [0, 2**62])]


@pytest.mark.parametrize(
    "labels",
    [
        pd.Index(["b", "a", "b"], name="label"),
        pd.RangeIndex(30, 0, -10),
        pd.MultiIndex.from_tuples([(1, "x"), (1, "x"), (2, "y")], names=["n", None]),
    ],
)
def test_pandas_keeps_the_labels_of_the_rows_that_pass(labels: pd.Index) -> None:
    table = pd.DataFrame({"text": ["a", None, "ba"], 7: [date(2026, 1, 1), {}, 1.5]}, labels)
    where, expected = gas.contains(TEXT, "a"), table.iloc[[0, 2]]
    pd.testing.assert_frame_equal(gas.select(table, where=where), expected)
    loud = gas.select(table, where=where, text=gas.to_upper(TEXT))
    pd.testing.assert_series_equal(loud["text"], expected["text"].str.upper())


@pytest.mark.parametrize("kind", ["batch", "table", "polars", "capsule-stream"])
def test_a_column_that_no_function_reads_may_have_any_type(kind: str) -> None:
    others = {"price": [Decimal("1.5"), None, Decimal("2.5")], "bytes": [b"\xff", b"", None]}
    batch = pa.record_batch({"id": [0, 1, 2], **others, "nested": [[[1]], None, [[], [2]]]})
    result = gas.select(TABLES[kind](batch), where=ID != 1)
    assert columns_of(result) == list(batch.take([0, 2]).to_pydict().items())


def test_a_kept_column_is_not_copied() -> None:
    result = gas.select(BATCH, "text", n=ID + 1)
    assert result["text"].buffers()[2].address == BATCH["text"].buffers()[2].address


def test_a_dict_may_mix_kinds_on_the_host() -> None:
    table = {"text": ["a", "b"], "id": np.array([5, 6]), "more": in_chunks(pa.array([7, 8]))}
    result = gas.select(table, "id", "more", where=ID > 5, text=gas.to_upper(TEXT))
    assert columns_of(result) == [("id", [6]), ("more", [8]), ("text", ["B"])]


def test_a_reader_is_read_only_when_the_result_is() -> None:
    source = iter([BATCH])
    result = gas.select(pa.RecordBatchReader.from_batches(BATCH.schema, source), n=ID / 2)
    assert result.schema == pa.schema({"n": pa.float64()})
    assert next(source) is BATCH


@pytest.mark.parametrize(
    ("error", "words", "call"),
    [
        (ValueError, "two outputs", lambda: gas.select(BATCH, "id", id=ID)),
        (ValueError, "two columns", lambda: gas.select(pa.table([[1], [2]], ["id"] * 2), n=ID + 1)),
        (ValueError, "two columns", lambda: gas.select(pa.table([[1], [2]], ["a"] * 2), "*", a=1)),
        (ValueError, "differ in length", lambda: gas.select({"a": [1], "b": [1, 2]}, "a")),
        (TypeError, "needs a name", lambda: gas.select(BATCH, ID + 1)),
        (TypeError, "expected a table", lambda: gas.select(["a"], "a")),
        (TypeError, "expected a table", lambda: gas.select(pa.array(["a"]), "a")),
        (TypeError, "holds columns", lambda: gas.select({"a": "text"}, "a")),
        (TypeError, "expected an expression", lambda: gas.select(BATCH, where=[True] * 100)),
        (TypeError, "do not mix", lambda: gas.select({"a": [1], "b": gas.upload([1])}, "a")),
    ],
)
def test_a_wrong_call_says_why(error: type[Exception], words: str, call: Callable[[], Any]) -> None:
    with pytest.raises(error, match=words):
        call()


def test_a_list_names_columns_to_keep() -> None:
    table = {"a": [1], "b": [2], "c": [3]}
    assert list(gas.select(table, ["c", gas.col("a")])) == ["c", "a"]
    with pytest.raises(TypeError, match="needs a name"):
        gas.select(table, [])
