"""From our results to the values that pandas' own methods give."""

from __future__ import annotations

from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .jobs import LeftToPandas, Reason, Rows
from .private import validate_na


def check_na(na: object) -> None:
    """The methods differ in what they make of an `na` that is neither a bool nor missing."""
    try:
        validate_na(na, name="na")
    except ValueError:
        raise LeftToPandas(Reason.ARGUMENTS) from None


def as_counts(rows: Rows, counts: pa.ChunkedArray) -> Any:
    """Counts are as wide as the offsets of the text."""
    is_large = pa.types.is_large_string(rows._pa_array.type)
    return rows._convert_int_result(counts.cast(pa.int64()) if is_large else counts)


def as_text(rows: Rows, text: pa.Array | pa.ChunkedArray) -> Any:
    return rows._from_pyarrow_array(text.cast(rows._pa_array.type))


def lengths_of(lists: pa.ChunkedArray) -> Any:
    """For NumPy. A null has 0."""
    return pc.list_value_length(lists).fill_null(0).to_numpy().astype(np.int64)


def items_of(lists: pa.ChunkedArray) -> list[str]:
    """All in one list. A group that took no part has no text, as in `findall`."""
    items: list[str] = pc.list_flatten(lists).fill_null("").to_numpy().tolist()
    return items


def as_python_lists(rows: Rows, items: list[Any], lengths: Any) -> Any:
    """An array of objects, with a list for each row that is not null."""
    bounds = pairwise([0, *lengths.cumsum().tolist()])
    lists = np.fromiter((items[start:end] for start, end in bounds), object, len(lengths))
    if rows._pa_array.null_count:
        lists[rows.isna()] = rows.dtype.na_value
    return lists


def as_arrow_lists(rows: Rows, lists: pa.ChunkedArray) -> pa.ChunkedArray:
    """Lists of the rows' type of text. A group that took no part has no text, as in `findall`."""
    kind = pa.list_(rows._pa_array.type)
    chunks = [
        pa.ListArray.from_arrays(own.offsets, own.values.fill_null(""), mask=own.is_null())
        if own.values.null_count
        else own
        for own in lists.cast(kind).chunks
    ]
    return pa.chunked_array(chunks, kind)
