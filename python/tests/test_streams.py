"""`select` on iterators of batches and on pyarrow's datasets."""

import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest
from processes import HANG_SECONDS, run_script

import gpu_arrow_strings as gas

TEXT, N = gas.col("text"), gas.col("n")
TABLE = pa.table({"text": [f"né {n}" for n in range(30)], "n": range(30), "other": [0.5] * 30})


@pytest.fixture
def a_batch_a_trip(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr("gpu_arrow_strings._readers.READ_AHEAD_BYTES", 1)


@pytest.fixture
def dataset(tmp_path: Path) -> Any:
    for part in range(3):
        (tmp_path / f"part={part}").mkdir()
        path = tmp_path / f"part={part}" / "rows.parquet"
        pq.write_table(TABLE[10 * part : 10 * part + 10], path, row_group_size=4)
    return ds.dataset(tmp_path, partitioning="hive")


def test_an_iterator_gives_batches_of_the_kinds_that_it_had() -> None:
    large = pa.record_batch({"text": pa.array(["c"], pa.large_string())})
    batches = [
        pa.record_batch({"text": ["a"]}),
        large,
        pd.DataFrame({"text": ["d"]}),
        {"text": ["e"]},
    ]
    results = list(gas.select(iter(batches), up=gas.to_upper(TEXT)))
    assert list(map(type, results)) == list(map(type, batches))
    assert [pa.table(own)["up"].to_pylist() for own in results] == [["A"], ["C"], ["D"], ["E"]]
    assert list(gas.select(iter([]), up=gas.to_upper(TEXT))) == []


@pytest.mark.hard_rows
def test_an_error_counts_the_rows_of_earlier_batches_and_comes_after_them() -> None:
    batches = [{"text": ["1", "2"]}, pa.record_batch({"text": ["3"]}), {"text": ["4", "x"]}, 5]
    results = gas.select(iter(batches), n=gas.parse_int(TEXT, strict=True))
    assert [len(next(results)["n"]), len(next(results))] == [2, 1]
    with pytest.raises(ValueError, match=r"in row 4$"):
        next(results)
    with pytest.raises(TypeError, match="expected a table"):
        next(gas.select(iter(["a"])))


@pytest.mark.usefixtures("a_batch_a_trip")
def test_the_next_batch_is_read_while_one_is_computed() -> None:
    is_computing, was_read, readers = threading.Event(), threading.Event(), set()

    class Slow:
        def __arrow_c_stream__(self, requested_schema: object = None) -> object:
            is_computing.set()
            assert was_read.wait(HANG_SECONDS)
            return TABLE.__arrow_c_stream__()

    def batches() -> Iterator[Any]:
        yield Slow()
        assert is_computing.wait(HANG_SECONDS)
        was_read.set()
        readers.add(threading.current_thread())
        yield TABLE

    assert list(map(len, gas.select(batches(), where=N < 5))) == [5, 5]
    assert readers == {threading.current_thread()}


@pytest.mark.usefixtures("a_batch_a_trip")
def test_it_reads_one_trip_ahead_and_no_more() -> None:
    batches = iter(TABLE.to_batches(1))
    results = gas.select(batches, m=N + 1)
    assert [next(results)["m"][0].as_py() for _ in range(3)] == [1, 2, 3]
    assert next(batches)["n"][0].as_py() == 4


def test_a_stream_that_is_left_unfinished_lets_the_process_end() -> None:
    script = """
        import itertools
        results = gas.select(itertools.repeat({"a": ["x"]}), a=gas.to_upper(gas.col("a")))
        print(next(results))
    """
    assert run_script(script) == "{'a': ['X']}"


def test_a_dataset_gives_a_reader_of_its_rows_in_order(dataset: Any) -> None:
    result = gas.select(dataset, "part", where=N > 7, up=gas.to_upper(TEXT))
    assert result.schema == pa.schema({"part": pa.int32(), "up": pa.string()})
    rows = [{"part": n // 10, "up": f"NÉ {n}"} for n in range(8, 30)]
    assert result.read_all().to_pylist() == rows
    assert gas.select(dataset).read_all() == dataset.to_table()
    assert gas.select(dataset, one=1).read_all().to_pydict() == {"one": [1] * 30}


def test_the_filter_of_a_dataset_or_scanner_holds(dataset: Any) -> None:
    late = ds.field("n") > 27
    for source in (dataset.filter(late), dataset.scanner(filter=late)):
        assert gas.select(source, up=gas.to_upper(TEXT)).read_all()["up"].to_pylist() == [
            "NÉ 28",
            "NÉ 29",
        ]


def test_only_the_columns_that_are_needed_are_read(tmp_path: Path) -> None:
    (tmp_path / "rows.csv").write_text("text,broken\na,no number\n")
    schema = pa.schema({"text": pa.string(), "broken": pa.int64()})
    dataset = ds.dataset(tmp_path, schema, format="csv")
    assert gas.select(dataset, up=gas.to_upper(TEXT)).read_all().to_pydict() == {"up": ["A"]}
    with pytest.raises(pa.ArrowInvalid, match="no number"):
        gas.select(dataset, "*").read_all()
    with pytest.raises(ValueError, match="no column 'absent'"):
        gas.select(dataset, "absent")
