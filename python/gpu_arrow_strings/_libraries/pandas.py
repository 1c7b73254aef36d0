"""pandas' Series and DataFrames, through pyarrow where that is installed."""

from __future__ import annotations

import copy
import datetime
import re
import sys
from collections.abc import Hashable
from typing import Any, NamedTuple

from .. import _native
from .base import Library, Native, Output, read_capsules
from .numpy import as_booleans, read_numbers
from .pyarrow import Pyarrow
from .versions import check_version

MAX_CAUSE_LENGTH = 300


class Description(NamedTuple):
    name: Hashable
    labels: Any
    dtype: Any
    attrs: dict[Hashable, Any]


def has_pyarrow() -> bool:
    """pandas imports it wherever it is installed."""
    if sys.modules.get("pyarrow") is None:
        return False
    check_version("pyarrow")
    return True


def read_objects(column: Any) -> _native.Host:
    return _native.Host.from_values(column.to_numpy(object, na_value=None).tolist())


def read_without_pyarrow(column: Any) -> _native.Host:
    dtype = column.dtype
    if dtype.kind in "iuf":
        values = column.to_numpy(dtype.type, na_value=0)
        return read_numbers(values, column.isna().to_numpy(bool))
    rows = read_objects(column)
    return rows.ordered() if getattr(dtype, "ordered", False) else rows


def read_with_pyarrow(column: Any) -> _native.Host:
    import pyarrow

    try:
        array = pyarrow.array(column, from_pandas=True)
    except OverflowError:
        # pyarrow takes Python's integers for signed ones.
        return read_objects(column)
    except (pyarrow.ArrowInvalid, pyarrow.ArrowTypeError, NotImplementedError) as error:
        cause = str(error)[:MAX_CAUSE_LENGTH]
        raise TypeError(f"the Series has no one Arrow type: {cause}") from error
    has_time_objects = pyarrow.types.is_timestamp(array.type) and column.dtype == object
    if has_time_objects and any(isinstance(row, datetime.datetime) for row in column):
        # pyarrow cuts their nanoseconds, and takes an integer among them for a time.
        return read_objects(column)
    return read_capsules(array)


def floats_with_nan(values: Any, missing: Any) -> Any:
    """pandas' other constructors would make NA of a NaN."""
    import pandas

    return pandas.arrays.FloatingArray(values, missing, copy=True)


def from_arrow(result: _native.Host, source: Any) -> Any:
    """Booleans and numbers get nullable dtypes, and text keeps the `source` dtype if it can."""
    import pandas
    import pyarrow

    chunks, kinds = pyarrow.chunked_array(result), pyarrow.types
    own = chunks.type
    is_text = kinds.is_string(own) or kinds.is_large_string(own) or kinds.is_string_view(own)
    has_no_dtype = kinds.is_nested(own) or isinstance(own, pyarrow.BaseExtensionType)
    if isinstance(source, pandas.ArrowDtype) or has_no_dtype:
        return pandas.arrays.ArrowExtensionArray(chunks)
    if is_text and isinstance(source, pandas.StringDtype):
        return source.__from_arrow__(chunks)  # type: ignore[attr-defined]
    if is_text and pandas.api.types.is_object_dtype(source):
        return chunks.to_numpy()
    if is_text:
        return chunks.to_pandas().array
    if kinds.is_timestamp(own):
        # A view of Arrow's memory could not be written to.
        return chunks.to_pandas().array.copy()
    if kinds.is_floating(own):
        return floats_with_nan(chunks.to_numpy(), chunks.is_null().to_numpy())
    nullable: Any = pandas.array(chunks[:0].to_numpy()).dtype
    return nullable.__from_arrow__(chunks)


def from_values(result: _native.Host, source: Any) -> Any:
    """As `from_arrow`, with Python's objects for lists and structs."""
    import numpy
    import pandas

    own, rows = result.type_name(), result.to_list()
    if own.startswith("Float"):
        missing = numpy.array([row is None for row in rows], bool)
        return floats_with_nan(numpy.array(rows, own.lower()), missing)
    dtype: Any = object
    if own in ("Utf8", "LargeUtf8"):
        is_kept = isinstance(source, pandas.StringDtype) or pandas.api.types.is_object_dtype(source)
        dtype = source if is_kept else pandas.StringDtype()
    elif own.startswith(("Int", "UInt")):
        dtype = own
    elif own == "Boolean":
        dtype = "boolean"
    elif time := re.fullmatch(r'Timestamp\((\w+)(?:, "(.*)")?\)', own):
        unit = time[1].replace("\N{MICRO SIGN}", "u")
        dtype = f"datetime64[{unit}, {time[2]}]" if time[2] else f"datetime64[{unit}]"
    return pandas.Series(rows, dtype=dtype).array


def column_labels(old: Any, outputs: list[Output]) -> Any:
    """The `columns` of a DataFrame of the outputs, from those of its source."""
    import pandas

    labels = list(old)
    # NaN may be a label, and differs from itself.
    if all(
        at is not None and (not isinstance(name, str) or labels[at] == name)
        for name, _, at in outputs
    ):
        return (
            old
            if [own.place for own in outputs] == [*range(len(old))]
            else old.take([own.place for own in outputs])
        )
    names = [own.name for own in outputs]
    if old.nlevels > 1 and any(isinstance(name, tuple) for name in names):
        # As pandas labels a new column that has a plain name.
        padding = ("",) * (old.nlevels - 1)
        tuples = [name if isinstance(name, tuple) else (name, *padding) for name in names]
        return pandas.MultiIndex.from_tuples(tuples, names=old.names)
    return pandas.Index(names, name=old.name, tupleize_cols=False)


class Pandas(Library):
    def read(self, column: Any, engine: _native.Engine | None) -> Native:
        return read_with_pyarrow(column) if has_pyarrow() else read_without_pyarrow(column)

    def describe(self, column: Any) -> Description:
        return Description(column.name, column.index, column.dtype, column.attrs)

    def filtered(self, like: Description, mask: Native) -> Description:
        return like._replace(labels=like.labels[as_booleans(mask)])

    def labels(self, like: Description) -> Any:
        return like.labels

    def write(self, result: _native.Host, like: Description) -> Any:
        import pandas

        if has_pyarrow():
            values = from_arrow(result.unpacked(), like.dtype)
        else:
            values = from_values(result, like.dtype)
        series = pandas.Series(values, like.labels, values.dtype, like.name, copy=False)
        if like.attrs:
            series.attrs = copy.deepcopy(like.attrs)
        return series

    def kept(self, column: Any) -> Any:
        # It copies the values unless pandas does so on the first write.
        return column.set_axis(column.index)

    def filter(self, column: Any, mask: _native.Host) -> Any:
        import pandas

        if not isinstance(column.dtype, pandas.ArrowDtype):
            return column[as_booleans(mask)]
        # pandas would ask pyarrow, which does not filter views.
        rows = Pyarrow().filter(column.array.__arrow_array__(), mask)
        labels = column.index[as_booleans(mask)]
        kept = pandas.Series(pandas.arrays.ArrowExtensionArray(rows), labels, copy=False)
        return kept.__finalize__(column)

    def columns(self, table: Any) -> list[tuple[Hashable, Any]]:
        return list(table.items())

    def describe_table(self, table: Any) -> Description:
        return Description(None, table.index, None, {})

    def table(self, source: Any, outputs: list[Output], like: Description, rows: int) -> Any:
        import pandas

        # With one index among them pandas does not align rows, which fails for repeated labels.
        for own in outputs:
            own.column.index = like.labels
        by_place = {place: own.column for place, own in enumerate(outputs)}
        table = pandas.DataFrame(by_place, like.labels, copy=False)
        table.columns = column_labels(source.columns, outputs)
        # These two are how pandas hands a subclass, `attrs` and flags on to a result.
        table = source._constructor(table, copy=False).__finalize__(source)
        table.attrs = copy.deepcopy(table.attrs)
        return table
