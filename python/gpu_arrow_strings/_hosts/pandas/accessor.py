"""The calls for which most of pandas' time goes on building a DataFrame from Python's lists."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ... import _functions as gas
from ..._engine import Engine
from ..host import Host
from . import results
from .jobs import Job, Reason, Rows, Setup, require
from .offer import offer, wrap
from .on_re import all_matches
from .patterns import RePattern
from .private import Accessor, StringArray, extract_all_by_rows, group_labels
from .race import PYTHON_FRAMES

SeriesOf = Callable[[Rows], Any]
"""Gives the caller's Series for its own rows, and a plain one for a sample."""
Cut = Callable[[pa.ChunkedArray, Engine | None], Any]


def pieces(series_of: SeriesOf, cut: Cut, expand: Any, setup: Callable[[], Setup] = Setup) -> Job:
    def run(rows: Rows, engine: Engine | None) -> Any:
        require(rows._pa_array.null_count < len(rows), Reason.NO_VALUES)
        series, lists = series_of(rows), cut(rows._pa_array, engine)
        lengths = results.lengths_of(lists)
        if not expand:
            objects = results.as_python_lists(rows, results.items_of(lists), lengths)
            return series.str._wrap_result(objects, expand=False, returns_string=False)
        items, starts = pc.list_flatten(lists).combine_chunks(), lengths.cumsum() - lengths
        # To pandas, a null is a list of one null.
        width = max(int(lengths.max()), int(lists.null_count > 0))
        columns = {
            place: results.as_text(
                rows, items.take(pa.array(starts + place, mask=lengths <= place))
            )
            for place in range(width)
        }
        frame = series._constructor_expanddim(columns, index=series.index)
        frame.columns = pd.RangeIndex(width)
        return frame.__finalize__(series, method="str")

    return Job(run, setup)


def plain_split(series_of: SeriesOf, pat: Any, n: Any, expand: Any, from_end: bool) -> Job:
    # Python makes its own lists of a plain split more quickly than it could convert ours.
    require(expand, Reason.SLOWER)
    if pat is None:
        require(n <= 0)
        words = RePattern(r"\S+")

        def find_words(column: pa.ChunkedArray, engine: Engine | None) -> Any:
            return gas.regexp_extract_all(column, words.regex(), 0, engine=engine)

        return pieces(series_of, find_words, expand, words.setup)
    require(type(pat) is str and pat)

    def cut(column: pa.ChunkedArray, engine: Engine | None) -> Any:
        return gas.split(column, pat, n if n > 0 else None, from_end=from_end, engine=engine)

    return pieces(series_of, cut, expand)


def split(
    series_of: SeriesOf, pat: Any = None, *, n: Any = -1, expand: Any = False, regex: Any = None
) -> Job:
    require(type(n) is int and n >= -1 and type(expand) is bool)
    require(regex is None or type(regex) is bool)
    is_plain = regex is False or (regex is None and type(pat) is str and len(pat) == 1)
    if pat is None or (is_plain and not isinstance(pat, re.Pattern)):
        return plain_split(series_of, pat, n, expand, from_end=False)
    pattern = RePattern(pat)
    require(not pattern.own.groups)

    def cut(column: pa.ChunkedArray, engine: Engine | None) -> Any:
        return gas.regexp_split(column, pattern.regex(), n if n > 0 else None, engine=engine)

    return pieces(series_of, cut, expand, pattern.setup)


def rsplit(series_of: SeriesOf, pat: Any = None, *, n: Any = -1, expand: Any = False) -> Job:
    require(type(n) is int and type(expand) is bool)
    return plain_split(series_of, pat, n, expand, from_end=True)


def extractall(series_of: SeriesOf, pat: Any, flags: Any = 0) -> Job:
    pattern = RePattern(pat, flags)

    def run(rows: Rows, engine: Engine | None) -> Any:
        series, groups = series_of(rows), all_matches(rows, pattern, engine)
        lengths = results.lengths_of(groups[0])
        if not lengths.any():
            return extract_all_by_rows(series.iloc[:0], pat, flags)
        numbers = np.arange(lengths.sum()) - (lengths.cumsum() - lengths).repeat(lengths)
        keys = [series.index.to_numpy().repeat(lengths), numbers]
        index = pd.MultiIndex.from_arrays(keys, names=[series.index.name, "match"])
        labels, columns = group_labels(pattern.own), {}
        for label, lists in zip(labels, groups, strict=True):
            items = pc.list_flatten(lists)
            columns[label] = results.as_text(rows, pc.if_else(pc.equal(items, ""), None, items))
        return series._constructor_expanddim(columns, index=index, columns=labels)

    return Job(run, pattern.setup)


def handle(
    host: Host, plan: Callable[..., Job], original: Any, accessor: Any, *given: Any, **options: Any
) -> Any:
    series = accessor._orig
    whole = series.array

    def series_of(rows: Rows) -> Any:
        return series if rows is whole else pd.Series(rows)

    def theirs(rows: Rows) -> Any:
        return original(accessor if rows is whole else pd.Series(rows).str, *given, **options)

    def planned() -> Job:
        require(isinstance(series, pd.Series), Reason.INDEX)
        # pandas infers the type of the new index from its keys, as Python's objects.
        require(plan is not extractall or series.index.dtype == np.int64, Reason.INDEX)
        require(plan is extractall or type(whole) is StringArray, Reason.SLOWER)
        return plan(series_of, *given, **options)

    return offer(host, f"str.{plan.__name__}", whole, PYTHON_FRAMES, theirs, planned)


def patch(host: Host) -> None:
    for plan in (split, rsplit, extractall):
        wrap(host, Accessor, plan.__name__, functools.partial(handle, host, plan))
