"""Seeded columns and calls of pandas' string methods, and all that a caller can see of a call."""

import random
import re
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from re_samples import Generator

from gpu_arrow_strings._hosts.pandas import TESTED

IS_TESTED = tuple(map(int, pd.__version__.split(".")[:2])) in TESTED
needs_tested_pandas = pytest.mark.skipif(not IS_TESTED, reason="this pandas is left alone")

ASCII = "aaaabbbcAB  \n\t\v\x1c\x00_1-.$\\,kKsS"
OTHER_SCRIPTS = "éÉßKſİςΣ²٣\u0301\xa0\u2003я中😀"
# Much of this is read differently by RE2 and by `re`, or refused by one of them.
ATOMS = r"""a a a b b c ab k S é 1 _ , - . . \. \$ \\ \n \t \v \x41 \xe9 \d \D \w \W \s \S ] } { \_
    [ab] [^a] [a-c] [^A-Z] [\w-] [-a] [\w-.] [a-c-e] [^\W\d] [\s,] [^\S\n] [\W_] [\]\\] []a] [^]a]
    [+--] [a&&b] [a~] [[:alpha:]] [[a] [а-я] [\x00-\x1f] [\b] [k] [^s] \pL \p{Greek} \x{41} \101 \0
    [a^] \u00e9 \Qa.\E \C \< \1 a{,2} a{01} (?i) (?s) (?m) (?-i) (?U) (?#a) # \ """
ANCHORS = r"^ ^ $ $ \A \Z \z \b \b \B"
COUNTS = "* + + + ? {2} {1,2} {2,} {0,1} {0} *? +? ?? {1,2}? ++"
OPENINGS = "( ( ( (?: (?: (?i: (?s: (?= (?<! (?>"
TEMPLATES = ["", "-", "é", "$1 ${0} $$", r"<\1>", r"\2\1", r"\0", r"\\1", r"\g<0>", r"\n", "\\"]
TEMPLATES += [r"\10", r"\g<g1>", r"\q", r"\g<+1>", "a\\\\", "\ud800"]
FLAGS = [re.I, re.I, re.M, re.S, re.A, re.X, re.U, re.I | re.M, int(re.I), re.L]


class Call(NamedTuple):
    method: str
    arguments: tuple[Any, ...]
    options: dict[str, Any]

    def on(self, column: Any) -> Any:
        return getattr(column.str, self.method)(*self.arguments, **self.options)


class Sampler:
    def __init__(self, seed: int) -> None:
        self.rng, self.groups = random.Random(seed), 0

    def column(self, method: str) -> Any:
        rng = self.rng
        letters = rng.choice(["aab ", ASCII.replace("\n", ""), ASCII, ASCII + OTHER_SCRIPTS])
        nulls = rng.choice([0, 0, 0.2, 0.2, 0.2, 0.2, 0.2, 1])
        rows = [
            None if rng.random() < nulls else "".join(rng.choices(letters, k=rng.randrange(9)))
            for _ in range(rng.choice([0, 1, 3, *[24] * 12]))
        ]
        kind = rng.choice([pa.string(), pa.large_string()])
        whole, cut = pa.array(["é\n", *rows], kind)[1:], rng.randrange(len(rows) + 1)
        chunks = rng.choice([[whole], [whole[:cut], whole[:0], whole[cut:]]]) if rows else []
        text = pa.chunked_array(chunks, kind)
        dtype = rng.choice(["str"] * 8 + ["string[pyarrow]"] * 4 + ["arrow"] * 5 + ["odd"])
        if dtype == "arrow" and method == "split":
            dtype = "str"  # pyarrow's split never ends if the pattern matches no text.
        if dtype == "odd":
            array = pd.array(rows, dtype=rng.choice([object, "category", "string[python]"]))
        elif dtype == "arrow":
            array = pd.arrays.ArrowExtensionArray(text)
        else:
            array = pd.arrays.ArrowStringArray(text, dtype=pd.api.types.pandas_dtype(dtype))
        name = rng.choice([None, "text", 0, ("a", 1)])
        if rng.random() < 0.08:
            return pd.Index(array, name=name)
        keys = [rng.randrange(9) for _ in rows]
        indexes = [None, None, pd.Index(keys, name="key", dtype="int64"), list(map(str, keys))]
        index = rng.choice([*indexes, pd.MultiIndex.from_arrays([keys, keys])])
        series = pd.Series(array, index=index, name=name)
        series.attrs = rng.choice([{}, {"unit": "line"}])
        return series

    def item(self, depth: int, names: bool) -> str:
        rng = self.rng
        if rng.random() < 0.12:
            return rng.choice(ANCHORS.split())
        if depth and rng.random() < 0.25:
            atom = self.group(rng.choice(OPENINGS.split()), depth - 1, names)
        else:
            atoms = re.split(r"(?<!\\)\s+", ATOMS)
            atom = rng.choice(atoms if rng.random() < 0.4 else atoms[:16])
        return atom + rng.choice(COUNTS.split()) * (rng.random() < 0.35)

    def group(self, opening: str, depth: int, names: bool) -> str:
        if opening == "(" and (names or self.rng.random() < 0.2):
            self.groups += 1
            opening = f"(?P<g{self.groups}>"
        return f"{opening}{self.branches(depth, names)})"

    def branches(self, depth: int, names: bool) -> str:
        counts = self.rng.choices([0, 1, 2, 3], [1, 12, 8, 3], k=self.rng.choice([1, 1, 1, 2]))
        return "|".join("".join(self.item(depth, names) for _ in range(own)) for own in counts)

    def pattern(self, needs_group: bool) -> Any:
        rng, self.groups = self.rng, 0
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            if rng.random() < 0.15:
                compiled = Generator(rng.getrandbits(32)).pattern()
                return rng.choice([compiled, compiled.pattern])
            names = rng.random() < 0.4
            text = self.group("(", 1, names) * needs_group + self.branches(2, names)
            try:
                return re.compile(text, rng.choice([0, re.I])) if rng.random() < 0.1 else text
            except re.error:
                return text

    def call(self, method: str) -> Call:
        rng = self.rng
        arguments = [self.pattern(needs_group=method.startswith("extract"))]
        na = [True, False, True, False, None, np.nan, pd.NA, 0, "x"]
        choices: dict[str, list[Any]] = {"flags": FLAGS}
        options = {}
        if method in ("contains", "match", "fullmatch"):
            choices |= {"case": [False, False, True], "na": na}
        if method == "contains":
            choices["regex"] = [False]
        if method == "replace":
            arguments.append(rng.choice(TEMPLATES[: rng.choice([3, 6, 99])]))
            choices |= {"case": [False, True], "n": [0, 1, 2, -2]}
            options["regex"] = rng.choice([True] * 8 + [False, False, None])
        if method == "extract":
            choices["expand"] = [False]
        if method in ("split", "rsplit"):
            choices = {"n": [0, 1, 1, 2, -2, None]}
            choices |= {"regex": [True, False]} if method == "split" else {}
            options["expand"] = rng.random() < 0.7
        options |= {name: rng.choice(own) for name, own in choices.items() if rng.random() < 0.22}
        if method == "replace" and options.get("n", 0) > 0:
            # Nor does its replace, if it has a limit.
            arguments[0] = f"(?:{getattr(arguments[0], 'pattern', arguments[0])})[ab ]"
        is_plain = method == "rsplit" or options.get("regex") is False
        if (is_plain or method == "split") and rng.random() < (0.8 if is_plain else 0.4):
            arguments[0] = rng.choice(["a", "aa", " ", ".", "é", "k", "", "\\", "a b", None])
        return Call(method, tuple(arguments), options)


def seen(value: Any) -> Any:
    """A result as plain values, with each type and each kind of null."""
    if isinstance(value, pd.DataFrame):
        columns = [seen(column.array) for _, column in value.items()]
        return type(value), seen(value.columns), seen(value.index), value.attrs, columns
    if isinstance(value, pd.Series):
        return type(value), value.name, seen(value.index), value.attrs, seen(value.array)
    if isinstance(value, pd.MultiIndex):
        return value.names, list(map(seen, value.levels)), list(map(seen, value.codes))
    names = getattr(value, "names", None)
    return type(value), repr(value.dtype), names, repr(list(value))


def outcome(call: Callable[[], Any]) -> Any:
    """Its result or its error, and its warnings."""
    # `re` warns only when it compiles.
    re.purge()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = seen(call())
        except Exception as error:
            result = type(error), str(error), type(error.__context__)
    return result, [(own.category, str(own.message)) for own in caught]
