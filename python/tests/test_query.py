"""A query as a value: pickled, asked for its schema, and called as Ray Data calls it."""

import pickle
import re

import numpy as np
import pyarrow as pa
import pytest
from kinds import polars
from processes import run_script

import gpu_arrow_strings as gas

TEXT, HASH = gas.col("text"), gas.col("hash")
LARGEST = 2**64 - 1
TABLE = pa.table({"text": ["a 1", "skip", "b 2"], "hash": pa.array([LARGEST, 0, 1], pa.uint64())})
QUERY = gas.Query(
    "*",
    where=~gas.contains_any(TEXT, {"skip", "drop"}),
    text=gas.regexp_replace(TEXT, re.compile(r"(\d)"), r"<\1>"),
    self=gas.char_length(TEXT),
)
EXPECTED = {"text": ["a <1>", "b <2>"], "hash": [LARGEST, 1], "self": [3, 3]}


def test_it_gives_what_select_does_also_after_pickling() -> None:
    for query in (QUERY, pickle.loads(pickle.dumps(QUERY))):
        assert query(TABLE).to_pydict() == query(TABLE.to_pydict()) == EXPECTED
        assert query(TABLE.to_reader()).read_all().to_pydict() == EXPECTED
        assert pa.Table.from_batches(query(iter(TABLE.to_batches(1)))).to_pydict() == EXPECTED


def test_it_tells_its_schema() -> None:
    expected = pa.schema({"text": pa.string(), "hash": pa.uint64(), "self": pa.int32()})
    assert QUERY.schema(TABLE.schema) == expected
    with pytest.raises(TypeError, match="Float64"):
        QUERY.schema(pa.schema({"text": pa.float64()}))
    with pytest.raises(TypeError, match="expected a schema"):
        QUERY.schema(TABLE)
    pl = polars()
    expected = {"text": pl.String, "self": pl.Int32}
    assert QUERY.schema(pl.Schema({"text": pl.String})) == expected


def test_equal_settings_unpickle_as_one_engine() -> None:
    sent = gas.Engine("cpu", cpu_threads=3)
    pickled = pickle.dumps(gas.Query(up=gas.to_upper(TEXT), engine=sent))
    for _ in range(4):
        pickle.loads(pickled)(TABLE)
    received, other = pickle.loads(pickle.dumps([sent, gas.Engine("cpu", cpu_threads=5)]))
    assert received.backend == "cpu"
    assert [own.stats().cpu_rows for own in (sent, received, other)] == [0, 12, 0]


def test_the_default_engine_unpickles_as_the_default_engine() -> None:
    gas.to_upper(["a"])
    assert pickle.loads(pickle.dumps(gas.default_engine())).stats() == gas.stats()


def test_its_pickle_is_the_same_in_every_process_and_after_use() -> None:
    script = """
        import pickle
        words = gas.contains_any(gas.col("a"), {"one", "two", "three", "four"})
        query = gas.Query(where=words, b=gas.is_in(gas.col("a"), {"x", "y", "z"}))
        before = pickle.dumps(query)
        query({"a": ["one"]})
        print(before == pickle.dumps(query), before.hex())
    """
    first, second = (run_script(script, PYTHONHASHSEED=seed) for seed in "12")
    assert first == second
    assert first.startswith("True")


def objects(*rows: object) -> np.ndarray:
    return np.fromiter(rows, object, len(rows))


def test_a_dict_of_numpy_arrays_gives_one_whose_values_keep_their_types() -> None:
    batch = {
        "text": objects("a b", "skip", None),
        "hash": np.array([LARGEST, 0, 1], np.uint64),
        "words": objects(objects("x", "y"), objects(), None),
        "image": np.zeros((3, 2, 2)),
    }
    result = gas.Query(
        "image",
        where=HASH != 0,
        parts=gas.split(TEXT, " "),
        same=gas.fill_null(HASH, 0),
        maybe=gas.if_else(gas.is_null(TEXT), None, HASH),
        joined=gas.list_join(gas.col("words"), "+"),
    )(batch)
    assert {type(own) for own in result.values()} == {np.ndarray}
    assert result.pop("image").shape == (2, 2, 2)
    assert pa.table(result).to_pydict() == {
        "parts": [["a", "b"], None],
        "same": [LARGEST, 1],
        "maybe": [LARGEST, None],
        "joined": ["x+y", None],
    }
