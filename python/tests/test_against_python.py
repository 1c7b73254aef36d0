"""Functions whose reference is Python's own `str`, or an operator."""

import operator
import pickle
from collections.abc import Callable
from datetime import datetime, timezone
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from kinds import KINDS, Evaluate, every_way, rows_of
from samples import sample

import gpu_arrow_strings as gas

ROWS = sample(11, 120)
NEEDLES = [row and row[at % 3 : at % 5] for at, row in enumerate(ROWS[1:] + ROWS[:1])]
NEEDLES[::2] = [row and row[at % 2 :][:2] for at, row in enumerate(ROWS[::2])]
METHODS: dict[str, tuple[Callable[[Any], Any], Callable[[str], Any]]] = {
    "capitalize": (gas.capitalize, str.capitalize),
    "strip_prefix": (lambda x: gas.strip_prefix(x, "a"), lambda row: row.removeprefix("a")),
    "strip_suffix": (lambda x: gas.strip_suffix(x, "é"), lambda row: row.removesuffix("é")),
    "rsplit": (lambda x: gas.split(x, " ", 2, from_end=True), lambda row: row.rsplit(" ", 2)),
}
SEARCHES = {
    gas.contains: operator.contains,
    gas.starts_with: str.startswith,
    gas.ends_with: str.endswith,
    gas.find: str.find,
}


def each_row(function: Callable[..., Any], *columns: list[Any]) -> list[Any]:
    return [None if None in row else function(*row) for row in zip(*columns, strict=True)]


@every_way
@pytest.mark.parametrize("name", METHODS)
def test_a_function_agrees_with_its_method(evaluate: Evaluate, name: str) -> None:
    ours, theirs = METHODS[name]
    assert evaluate(ours, ROWS) == each_row(theirs, ROWS)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("search", SEARCHES)
def test_a_needle_may_be_a_column(search: Any, kind: str) -> None:
    rows, needles = (KINDS[kind](pa.array(own)) for own in (ROWS, NEEDLES))
    expected = each_row(SEARCHES[search], ROWS, NEEDLES)
    assert len(set(expected)) >= 3
    assert rows_of(search(rows, needles)) == rows_of(search(rows, pattern=needles)) == expected


@pytest.mark.parametrize("place", [list, gas.upload])
@pytest.mark.parametrize("search", SEARCHES)
def test_a_needle_may_be_an_expression(search: Any, place: Any) -> None:
    found = pickle.loads(pickle.dumps(search(gas.col("s"), pattern=gas.to_lower(gas.col("n")))))
    result = gas.select({"s": place(ROWS), "n": place(NEEDLES)}, found=found)["found"]
    assert list(result) == each_row(SEARCHES[search], ROWS, each_row(str.lower, NEEDLES))


def test_a_column_of_needles_goes_with_constants_and_options() -> None:
    assert gas.contains("abc", ["b", "x", None]) == [True, False, None]
    assert gas.find(["abab", "abab"], ["a", "b"], 1, end=3) == [2, 1]
    for needle in (gas.lit("b"), np.array("b"), np.str_("b"), pa.scalar("b")):
        assert gas.contains(["ab", "c"], needle) == [True, False]
    with pytest.raises(ValueError, match="differ in length"):
        gas.contains(["a"], ["a", "b"])
    with pytest.raises(ValueError, match="different indexes"):
        gas.contains(pd.Series(["a", "b"]), pd.Series(["a", "b"], [1, 0]))
    with pytest.raises(gas.OptionError, match="a str or a column"):
        gas.contains(["a"], {"a"})


@every_way
def test_a_remainder_has_the_sign_of_the_divisor(evaluate: Evaluate) -> None:
    numbers = [-(2**63), -7, -1, 1, 6, 2**63 - 1, None]
    for constant in (-(2**63), -3, -1, 1, 3, 2**63 - 1):
        for function in (lambda x, c=constant: (x, c), lambda x, c=constant: (c, x)):
            expected = each_row(lambda x, f=function: operator.mod(*f(x)), numbers)
            assert evaluate(lambda x, f=function: gas.modulo(*f(x)), numbers) == expected
    assert evaluate(lambda x: gas.modulo(x, 10), [2**64 - 1]) == [(2**64 - 1) % 10]


@every_way
@pytest.mark.hard_rows
def test_a_remainder_of_zero_is_caught_as_either_class(evaluate: Evaluate) -> None:
    for error in (ZeroDivisionError, ValueError, gas.DivisionByZeroError):
        with pytest.raises(error, match="zero"):
            evaluate(lambda x: gas.modulo(7, x), [1, 0])


@every_way
@pytest.mark.hard_rows
def test_to_text_agrees_with_str_and_strftime(evaluate: Evaluate) -> None:
    numbers = [-(2**63), 0, 42, None]
    assert evaluate(gas.to_text, numbers) == each_row(str, numbers)
    time, format = datetime(2024, 2, 29, 7, 8, 9, tzinfo=timezone.utc), "%d %b %Y %H:%M:%S"
    assert evaluate(lambda x: gas.to_text(x, format), [time]) == [time.strftime(format)]


def test_case_when_agrees_with_a_conditional_expression() -> None:
    pairs = list(product([True, False, None], repeat=2))
    first, second = map(list, zip(*pairs, strict=True))
    for last in ([], ["c"]):
        expected = ["a" if a else "b" if b else "c" if last else None for a, b in pairs]
        assert gas.case_when(first, "a", second, "b", *last) == expected


@pytest.mark.parametrize("kind", KINDS)
def test_masks_are_negated_and_counted(kind: str) -> None:
    mask = KINDS[kind](pa.array([True, None, False, True]))
    assert rows_of(gas.not_(mask)) == [False, None, True, False]
    assert repr(gas.true_count(mask)) == "2"
