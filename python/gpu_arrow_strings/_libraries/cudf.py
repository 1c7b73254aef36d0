"""cuDF's Series and DataFrames, and pylibcudf's columns. Their rows never leave the device."""

from __future__ import annotations

import copy
from collections.abc import Hashable
from typing import Any, NamedTuple

from .. import _columns, _native
from .base import Library, Native, Output
from .pandas import column_labels


class Description(NamedTuple):
    name: Hashable
    labels: Any
    dtype: Any


class Schema(NamedTuple):
    capsule: object

    def __arrow_c_schema__(self) -> object:
        return self.capsule


def is_sliced(column: Any) -> bool:
    return bool(column.offset()) or any(map(is_sliced, column.children()))


def export(column: Any) -> Any:
    """The capsules of a pylibcudf column, which exports a slice as if it began at the first row."""
    return (column.copy() if is_sliced(column) else column).__arrow_c_device_array__()


def write_column(result: _native.Device) -> Any:
    import pylibcudf

    # pylibcudf takes whatever speaks the device interface to be on the GPU.
    on_gpu = result.ordinal() is not None
    return pylibcudf.Column.from_arrow(result if on_gpu else result.download())


def with_names_and_zones(exported: Any, dtype: Any) -> Any:
    """pyarrow's type of a column. Only its dtype knows the names of fields, and time zones."""
    import pyarrow
    from cudf.utils.dtypes import cudf_dtype_to_pa_type

    def merged(own: Any, declared: Any) -> Any:
        if pyarrow.types.is_struct(own) and pyarrow.types.is_struct(declared):
            pairs = zip(own, declared, strict=True)
            return pyarrow.struct([(b.name, merged(a.type, b.type)) for a, b in pairs])
        if pyarrow.types.is_list(own):
            return pyarrow.list_(merged(own.value_type, declared.value_type))
        return declared if pyarrow.types.is_timestamp(declared) else own

    is_arrow = hasattr(dtype, "pyarrow_dtype")
    return merged(exported, dtype.pyarrow_dtype if is_arrow else cudf_dtype_to_pa_type(dtype))


def has_names_or_zones(arrow_type: Any) -> bool:
    import pyarrow

    if pyarrow.types.is_list(arrow_type):
        return has_names_or_zones(arrow_type.value_type)
    return bool(pyarrow.types.is_struct(arrow_type) or pyarrow.types.is_timestamp(arrow_type))


def is_text(arrow_type: Any) -> bool:
    import pyarrow

    return arrow_type in (pyarrow.string(), pyarrow.large_string(), pyarrow.string_view())


class Pylibcudf(Library):
    is_on_device = True

    def read(self, column: Any, engine: _native.Engine | None) -> Native:
        schema, array = export(column)
        return _native.import_device_array(schema, array, engine)

    def count_rows(self, column: Any) -> int:
        return int(column.size())

    def write(self, result: _native.Device, like: None) -> Any:
        return write_column(result)

    def kept(self, column: Any) -> Any:
        return column.copy()


class Cudf(Library):
    is_on_device = True

    def read(self, column: Any, engine: _native.Engine | None) -> Native:
        import cudf
        import pyarrow

        is_ordered = False
        if isinstance(column.dtype, cudf.CategoricalDtype):
            is_ordered = bool(column.dtype.ordered)
            # The copy is no slice, whose nulls cuDF may misplace here.
            column = column.copy().astype(column.dtype.categories.dtype, copy=False)
        schema, array = export(column.to_pylibcudf()[0])
        own = pyarrow.field(Schema(schema)).type
        own = with_names_and_zones(own, column.dtype) if has_names_or_zones(own) else own
        native = _native.import_device_array(own.__arrow_c_schema__(), array, engine)
        return native.ordered() if is_ordered else native

    def describe(self, column: Any) -> Description:
        return Description(column.name, column.index, column.dtype)

    def filtered(self, like: Description, mask: _native.Device) -> Description:
        # Through a Series, since a MultiIndex would take the booleans for positions.
        flags = Cudf().write(mask, like._replace(dtype=None))
        return like._replace(labels=flags.iloc[flags.values].index)

    def labels(self, like: Description) -> Any:
        return like.labels

    def write(self, result: _native.Device, like: Description) -> Any:
        import cudf
        import pandas
        import pyarrow

        column, own = write_column(result), pyarrow.field(result).type
        if has_names_or_zones(own):
            # No public constructor takes a dtype, and `astype` neither renames nor adds a zone.
            from cudf.core.column import ColumnBase
            from cudf.utils.dtypes import cudf_dtype_from_pa_type

            typed = ColumnBase.create(column, cudf_dtype_from_pa_type(own))
            return cudf.Series._from_column(typed, name=like.name, index=like.labels)
        series = cudf.Series.from_pylibcudf(column, {"name": like.name, "index": like.labels})
        was_text = isinstance(like.dtype, pandas.StringDtype) or (
            isinstance(like.dtype, pandas.ArrowDtype) and is_text(like.dtype.pyarrow_dtype)
        )
        if was_text and is_text(own) and series.dtype != like.dtype:
            return series.astype(like.dtype, copy=False)
        return series

    def kept(self, column: Any) -> Any:
        return column.copy()

    def filter(self, column: Any, mask: _native.Device) -> Any:
        return column.iloc[self.write(mask, Description(None, None, None)).values]

    def columns(self, table: Any) -> list[tuple[Hashable, Any]]:
        return list(table.items())

    def describe_table(self, table: Any) -> Description:
        return Description(None, table.index, None)

    def table(self, source: Any, outputs: list[Output], like: Description, rows: int) -> Any:
        import cudf

        if not outputs:
            table = cudf.DataFrame(index=like.labels)
        else:
            # Without their labels, which may repeat, cuDF has no rows to align.
            bare = {at: own.column.reset_index(drop=True) for at, own in enumerate(outputs)}
            table = cudf.DataFrame(bare, nan_as_null=False)
            table.index, table.columns = like.labels, column_labels(source.columns, outputs)
        table.attrs = copy.deepcopy(source.attrs)
        return table


class UploadedCudf(Cudf):
    """The upload of a Series keeps its index, to be checked against those of others."""

    def write(self, result: Any, like: Description) -> Any:
        return _columns.HostArray(result)
