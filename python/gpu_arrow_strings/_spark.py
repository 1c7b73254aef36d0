"""The types that Spark takes. It has no unsigned integers, so those widen as in its own Parquet
reader, and keep their values."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import Any

from . import _select

UINT64_DIGITS = 20


def is_in_task() -> bool:
    context = getattr(sys.modules.get("pyspark"), "TaskContext", None)
    return context is not None and context.get() is not None


def type_for_spark(own: Any) -> Any:
    import pyarrow

    types = pyarrow.types
    if types.is_uint64(own):
        return pyarrow.decimal128(UINT64_DIGITS, 0)
    if types.is_unsigned_integer(own):
        return pyarrow.type_for_alias(f"int{2 * own.bit_width}")
    if types.is_timestamp(own):
        return pyarrow.timestamp("us", own.tz)
    if types.is_list(own) or types.is_large_list(own) or types.is_fixed_size_list(own):
        return pyarrow.list_(field_for_spark(own.value_field))
    if types.is_struct(own):
        return pyarrow.struct(map(field_for_spark, own))
    return own


def field_for_spark(field: Any) -> Any:
    return field.with_type(type_for_spark(field.type))


def with_spark_types(batches: Iterator[Any]) -> Iterator[Any]:
    """The cast fails where it would lose a part of a value, as of a time in nanoseconds."""
    for batch in batches:
        pyarrow = sys.modules.get("pyarrow")
        if pyarrow and isinstance(batch, pyarrow.RecordBatch):
            schema = pyarrow.schema(map(field_for_spark, batch.schema), batch.schema.metadata)
            yield batch if schema == batch.schema else batch.cast(schema)
        else:
            yield batch


def result_schema(plan: _select.Plan, source: Any) -> Any:
    """A kept column has the field that it had, which Arrow may not describe in full."""
    import pyarrow
    from pyspark.sql.pandas.types import from_arrow_type, to_arrow_schema
    from pyspark.sql.types import StructField, StructType

    empty = pyarrow.Table.from_batches([], to_arrow_schema(source, timezone="UTC"))
    result = plan.run(empty).schema
    columns = _select.Columns(list(zip(empty.column_names, empty.columns, strict=True)))
    fields = []
    for (name, place), field in zip(plan.places(columns), result, strict=True):
        if place is None:
            own = from_arrow_type(type_for_spark(field.type), prefer_timestamp_ntz=True)
            fields.append(StructField(name, own))
        else:
            kept = source[place]
            fields.append(StructField(name, kept.dataType, kept.nullable, kept.metadata))
    return StructType(fields)
