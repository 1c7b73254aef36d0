"""Seeded comparisons with Polars, where the meanings agree, and calls from within its queries."""

from typing import Any

import pytest
from kinds import polars
from samples import sample

import gpu_arrow_strings as gas

pl = polars()
TEXT = pl.col("text").str
WORDS = ["42", "é", "x@y"]
PAIRS = [
    (gas.to_lower, (), TEXT.to_lowercase()),
    (gas.to_upper, (), TEXT.to_uppercase()),
    (gas.char_length, (), TEXT.len_chars()),
    (gas.contains, ("y.",), TEXT.contains("y.", literal=True)),
    (gas.replace, (".", "$1"), TEXT.replace_all(".", "$1", literal=True)),
    (gas.split, (" ",), TEXT.split(" ")),
    (gas.split_part, (",", -2), TEXT.split(",").list.get(-2, null_on_oob=True)),
    (gas.trim, (), TEXT.strip_chars()),
    (gas.substring, (1, 4), TEXT.slice(1, 4)),
    (gas.parse_int, (), TEXT.strip_chars().str.to_integer(strict=False)),
    (gas.regexp_is_match, (r"(?i)\bж\w",), TEXT.contains(r"(?i)\bж\w")),
    (gas.regexp_count, (r"\w+",), TEXT.count_matches(r"\w+")),
    (gas.regexp_replace, (r"(\d)(\pL)", "$2-$1"), TEXT.replace_all(r"(\d)(\pL)", "$2-$1")),
    (gas.regexp_extract, (r"(\w+)@", 1), TEXT.extract(r"(\w+)@")),
    (gas.regexp_extract_all, (r"\d+",), TEXT.extract_all(r"\d+")),
    (gas.is_in, (WORDS,), pl.col("text").is_in(WORDS)),
    (gas.contains_any, (WORDS,), TEXT.contains_any(WORDS)),
    (gas.replace_many, (WORDS, ["1", "2", ""]), TEXT.replace_many(WORDS, ["1", "2", ""])),
]


def frame() -> Any:
    """Sliced, and in two chunks."""
    parts = [pl.DataFrame({"text": [*sample(seed, 150), "ΟΔΟΣ Straße İ"]}) for seed in (4, 5)]
    return pl.concat(parts, rechunk=False).slice(5)


@pytest.mark.parametrize("pair", PAIRS, ids=lambda pair: pair[0].__name__)
def test_a_function_agrees(pair: tuple[Any, ...]) -> None:
    ours, options, theirs = pair
    expected = frame().select(theirs)["text"].to_list()
    assert ours(frame()["text"], *options).to_list() == expected
    assert gas.select(frame(), text=ours(gas.col("text"), *options))["text"].to_list() == expected


def test_a_filter_with_outputs_agrees() -> None:
    table, text = frame().with_row_index(), gas.col("text")
    where = gas.contains(text, "a") & ~(gas.char_length(text) > 20)
    result = gas.select(table, "index", where=where, loud=gas.to_upper(text))
    kept = table.filter(TEXT.contains("a") & ~(TEXT.len_chars() > 20))
    assert 0 < result.height < table.height
    assert result.equals(kept.select("index", loud=TEXT.to_uppercase()))


def test_its_own_lists_and_structs_go_in() -> None:
    lists = frame().select(TEXT.split(" "))["text"].slice(3)
    assert gas.list_join(lists, "+").to_list() == lists.list.join("+").to_list()
    assert gas.list_length(lists).to_list() == lists.list.len().to_list()
    groups = frame().select(TEXT.extract_groups(r"(?<n>\d+)"))["text"].slice(3)
    assert gas.field(groups, "n").to_list() == groups.struct.field("n").to_list()


@pytest.mark.parametrize("engine", ["in-memory", "streaming"])
def test_a_lazy_query_calls_a_function_from_its_threads(engine: str) -> None:
    lower = pl.col("text").map_batches(gas.to_lower, return_dtype=pl.String, is_elementwise=True)
    result = frame().lazy().select(lower).collect(engine=engine)
    assert result.equals(frame().select(TEXT.to_lowercase()))
