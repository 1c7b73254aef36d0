"""Good input that is easy to refuse or to misread."""

import io
from datetime import datetime
from typing import Any

import pandas as pd
import pyarrow as pa
import pytest
from kinds import Evaluate, OnlyArray, OnlyStream, every_way, polars, rows_of

import gpu_arrow_strings as gas

CHAINS = {
    "sum": (lambda x: gas.list_sum(gas.parse_int(gas.regexp_extract_all(x, r"\d+"))), [0]),
    "join": (lambda x: gas.list_join(gas.regexp_captures(x, r"(\d)"), "+"), [None]),
    "field": (lambda x: gas.field(gas.regexp_extract_groups(x, r"(?<n>\d)"), "n"), [None]),
    "time": (lambda x: gas.gt(gas.parse_timestamp(x, "%F"), datetime(2024, 1, 1)), [None]),
    "filter": (
        lambda x: gas.list_filter(
            gas.regexp_extract_all(x, r"\d"), gas.contains(gas.regexp_extract_all(x, r"\d"), "7")
        ),
        [[]],
    ),
}


@pytest.mark.parametrize("chain", CHAINS)
def test_a_chain_on_lists_works_though_no_row_matches(chain: str) -> None:
    function, expected = CHAINS[chain]
    assert function(["no digits"]) == expected
    assert function([None]) == [None]
    assert function([]) == []


def test_lists_with_no_item_take_a_type_in_select_too() -> None:
    table = {"a": [[], None], "b": [None, None]}
    result = gas.select(table, a=gas.list_sum(gas.col("a")), b=gas.list_length(gas.col("b")))
    assert result == {"a": [0, None], "b": [None, None]}


def blank_frame() -> pd.DataFrame:
    return pd.read_csv(io.StringIO("id,note,score\n1,,\n2,,\n"))


@every_way
def test_a_column_that_was_found_empty_may_be_text(evaluate: Evaluate) -> None:
    notes = blank_frame()["note"]
    for column in (notes, pa.array(notes), polars().Series(pa.array(notes))):
        assert evaluate(gas.to_upper, column) == [None, None]
        assert evaluate(lambda x: gas.fill_null(x, "-"), column) == ["-", "-"]
        assert repr(evaluate(lambda x: gas.fill_null(x, 0), column)) == "[0.0, 0.0]"
    assert evaluate(gas.to_upper, notes.astype("category")) == [None, None]
    assert evaluate(gas.to_upper, notes[:0]) == []
    with pytest.raises(TypeError):
        evaluate(gas.to_upper, pd.Series([None, 1.5]))


def test_one_empty_column_may_be_text_and_another_numbers() -> None:
    result = gas.select(blank_frame(), a=gas.to_upper(gas.col("note")), b=gas.col("score") + 1)
    assert result.isna().all(axis=None)


def test_a_reader_of_floats_is_refused_for_text_at_once() -> None:
    with pytest.raises(TypeError):
        gas.select(pa.table({"x": [1.5]}).to_reader(), y=gas.to_upper(gas.col("x")))


def test_a_field_is_taken_whatever_the_others_hold() -> None:
    row = {"name": "a", "tags": ["x"], "deep": [[1]], "bytes": b"", "nothing": None, "none": []}
    for rows in (polars().Series([row]), pa.array([row])):
        assert rows_of(gas.field(rows, "name")) == ["a"]
        assert rows_of(gas.list_join(gas.field(rows, "tags"), "")) == ["x"]
        assert rows_of(gas.select({"x": rows}, y=gas.field(gas.col("x"), "name"))["y"]) == ["a"]


def test_slices_of_every_kind_give_their_own_rows() -> None:
    rows = ["", "kiwi", None, "a longer fruit name", "fig"] * 40
    whole = pa.array(rows)
    column = pa.chunked_array([whole[:3], whole[:0], whole[67:], whole[9:30]])
    chosen = gas.if_else(gas.eq(column, ""), None, column)
    chosen.validate(full=True)
    assert chosen.to_pylist() == [row or None for row in rows[:3] + rows[67:] + rows[9:30]]
    structs = pa.array([{"x": "a"}, {"x": "b"}, None, {"x": None}, {"x": "e"}])[1:]
    assert gas.field(structs, "x").to_pylist() == ["b", None, None, "e"]
    lists = polars().Series([["q"], ["a", None, "b"], [], None])[1:]
    assert gas.list_length(lists).to_list() == [3, 0, None]
    assert gas.list_join(lists, "-").to_list() == ["a-b", "", None]
    assert gas.list_element(lists, -1).to_list() == ["b", None, None]


@pytest.mark.parametrize("wrap", [OnlyArray, gas.upload])
def test_pyarrow_may_ask_our_arrays_for_another_type(wrap: Any) -> None:
    lengths = gas.char_length(wrap(pa.array(["a", None])))
    assert pa.array(lengths, pa.float64()).equals(pa.array([1.0, None]))


def test_pyarrow_may_ask_our_tables_for_another_schema() -> None:
    table, schema = gas.select(OnlyStream(pa.table({"n": [1]}))), pa.schema({"n": pa.int8()})
    for read in (pa.table, pa.record_batch):
        assert read(table, schema=schema).equals(read({"n": [1]}, schema=schema))
