"""Python's operators, on expressions and on uploaded columns."""

import operator
from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest

import gpu_arrow_strings as gas

Evaluate = Callable[..., list[Any]]
COMPARISONS = [operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge]
ARITHMETIC = [operator.add, operator.sub, operator.mul, operator.truediv]


def by_select(function: Callable[..., Any], *columns: list[Any]) -> list[Any]:
    table = {str(at): column for at, column in enumerate(columns)}
    return gas.select(table, out=function(*map(gas.col, table)))["out"]


def by_upload(function: Callable[..., Any], *columns: list[Any]) -> list[Any]:
    return function(*map(gas.upload, columns)).download()


@pytest.fixture(params=[by_select, by_upload])
def evaluate(request: pytest.FixtureRequest) -> Evaluate:
    return request.param


@pytest.mark.parametrize("apply", COMPARISONS + ARITHMETIC)
def test_numbers_agree_with_python(evaluate: Evaluate, apply: Callable[..., Any]) -> None:
    left, right = [1, 4, -6], [2, 4, 3]
    assert evaluate(apply, [*left, None], [*right, 1]) == [*map(apply, left, right), None]
    for constant in (4, 2.5, np.int64(4)):
        assert evaluate(lambda x, c=constant: apply(x, c), left) == [
            apply(x, constant) for x in left
        ]
        assert evaluate(lambda x, c=constant: apply(c, x), left) == [
            apply(constant, x) for x in left
        ]


@pytest.mark.parametrize("apply", COMPARISONS)
def test_text_agrees_with_python(evaluate: Evaluate, apply: Callable[..., Any]) -> None:
    rows = ["", "a", "b", "ba", "é"]
    assert evaluate(lambda x: apply(x, "b"), rows) == [apply(row, "b") for row in rows]


def test_logic_is_that_of_sql(evaluate: Evaluate) -> None:
    left, right = map(list, zip(*product([True, False, None], repeat=2), strict=True))
    masks = pa.array(left), pa.array(right)
    assert evaluate(operator.and_, left, right) == pc.and_kleene(*masks).to_pylist()
    assert evaluate(operator.or_, left, right) == pc.or_kleene(*masks).to_pylist()
    assert evaluate(operator.invert, left) == pc.invert(masks[0]).to_pylist()
    assert evaluate(lambda x: False | (True & x), left) == left


def test_a_list_of_masks_is_negated_item_by_item(evaluate: Evaluate) -> None:
    result = evaluate(lambda x: ~gas.contains(gas.split(x, " "), "a"), ["a b", None])
    assert result == [[False, True], None]


def test_percent_is_the_remainder_of_python(evaluate: Evaluate) -> None:
    left, right = [7, -7, 7, -7], [3, 3, -3, -3]
    assert evaluate(operator.mod, left, right) == [*map(operator.mod, left, right)]
    assert evaluate(lambda x: x % 4, left) == [x % 4 for x in left]
    assert evaluate(lambda x: 10 % x, right) == [10 % x for x in right]


def test_minus_negates(evaluate: Evaluate) -> None:
    assert evaluate(operator.neg, [3, None]) == [-3, None]


def test_a_null_constant_takes_a_type(evaluate: Evaluate) -> None:
    assert evaluate(lambda x: gas.if_else(x > 1, x, gas.lit(None, int)), [1, 2]) == [None, 2]
    assert evaluate(lambda x: gas.if_else(x > 1, x, None), [1, 2]) == [None, 2]
    assert evaluate(lambda x: gas.if_else(x > 1, "big", None), [1, 2]) == [None, "big"]


def test_and_or_and_chained_comparisons_are_refused(evaluate: Evaluate) -> None:
    for wrong in (lambda x: x > 0 and x < 2, lambda x: 0 < x < 2, lambda x: not x):
        with pytest.raises(TypeError, match="neither true nor false"):
            evaluate(wrong, [1])


def chain(start: Any, length: int) -> Any:
    for _ in range(length):
        start = start + 1
    return start


def test_a_chain_may_be_longer_than_python_recurses() -> None:
    long = chain(gas.col("n"), 1200)
    assert gas.select({"n": [1]}, n=long) == {"n": [1201]}
    assert gas.select({"n": gas.upload([1])}, n=long)["n"].to_list() == [1201]


def test_too_long_a_chain_is_an_error_and_no_crash() -> None:
    with pytest.raises(ValueError, match=r"10,?000"):
        gas.select({"n": [1]}, n=chain(gas.col("n"), 30_000))
