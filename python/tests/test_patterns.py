"""Compiled patterns, and what pickles."""

import functools
import operator
import pickle
import re
from typing import Any

import pandas as pd
import pyarrow as pa
import pytest
from samples import sample

import gpu_arrow_strings as gas

ROWS = [row for row in sample(7, 100) if row is not None]


def through_pickle(value: Any) -> Any:
    return pickle.loads(pickle.dumps(value))


@pytest.mark.parametrize("carry", [lambda value: value, through_pickle], ids=["as-is", "pickled"])
class TestACompiledPatternKeepsItsOptions:
    def test_regex(self, carry: Any) -> None:
        regex = carry(gas.Regex(r"(?<first>b)(\w)", "i", ascii=True))
        expected = [len(re.findall(r"b\w", row, re.I | re.A)) for row in ROWS]
        assert gas.regexp_count(ROWS, regex) == expected
        assert regex.group_names == [None, "first", None]
        lenient = carry(gas.Regex("a$", dollar_before_final_newline=True))
        assert gas.regexp_is_match(["a\n", "a\nb"], lenient) == [True, False]

    def test_regex_set(self, carry: Any) -> None:
        patterns = ["^ж", "b[0-9]", "@"]
        found = [[at for at, p in enumerate(patterns) if re.search(p, r, re.I)] for r in ROWS]
        assert gas.regexp_which_match(ROWS, carry(gas.RegexSet(patterns, "i"))) == found

    def test_string_set(self, carry: Any) -> None:
        words = carry(gas.StringSet(["ab", "42"], whole_words=True))
        expected = [re.sub(r"\b(ab|42)\b", "*", row) for row in ROWS]
        assert gas.replace_many(ROWS, words, "*") == expected


@pytest.mark.parametrize("collect", [list, tuple, set, iter, pa.array, pd.Series, gas.StringSet])
def test_words_come_in_any_collection(collect: Any) -> None:
    assert gas.is_in(["a", "b", "c"], collect(["c", "a"])) == [True, False, True]


def test_a_regex_says_which_kernels_a_function_takes() -> None:
    context, literal = gas.Regex(".{0,200}kernel.{0,200}"), gas.Regex("^GET")
    assert (context.path(), context.path("regexp_extract")) == ("dfa", "backtrack")
    assert literal.path("regexp_is_match") == "starts_with"
    grouped = gas.Regex("(GET)")
    assert grouped.path("regexp_replace", groups=False) == "contains"
    assert grouped.path("regexp_replace") == grouped.path("regexp_captures") != "contains"
    with pytest.raises(ValueError, match="to_lower"):
        context.path("to_lower")


def test_a_function_pickles_by_its_name() -> None:
    assert through_pickle(gas.regexp_replace) is gas.regexp_replace


def test_an_expression_pickles_with_its_constants_and_patterns() -> None:
    text = gas.col("text")
    is_wanted = gas.regexp_is_match(text, gas.Regex("A", "i")) & ~gas.is_in(text, iter(["a"]))
    length = through_pickle(gas.if_else(is_wanted, gas.char_length(text) * 2, gas.lit(None, int)))
    assert gas.select({"text": ["a", "ba", "c"]}, n=length) == {"n": [None, 4, None]}


def test_an_uploaded_column_does_not_pickle() -> None:
    with pytest.raises(TypeError, match="pickle"):
        pickle.dumps(gas.upload(["a"]))


def test_a_long_expression_pickles_and_keeps_what_it_shares() -> None:
    text = gas.col("text")
    any_word = functools.reduce(operator.or_, [text == f"w{n}" for n in range(1000)])
    assert gas.select({"text": ["w7", "x"]}, where=through_pickle(any_word)) == {"text": ["w7"]}
    doubled = functools.reduce(lambda so_far, _: so_far + so_far, range(40), gas.col("n"))
    assert gas.select({"n": [1]}, n=through_pickle(doubled)) == {"n": [2**40]}


def test_a_set_of_words_has_no_order_once_it_is_pickled_either() -> None:
    with pytest.raises(gas.OptionError, match="no order"):
        gas.replace_many(["a"], through_pickle(gas.StringSet({"a", "b"})), ["1", "2"])
