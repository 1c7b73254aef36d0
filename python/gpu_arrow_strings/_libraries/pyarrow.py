"""pyarrow's arrays and tables. A description says whether a column is chunked."""

from __future__ import annotations

import sys
from collections.abc import Hashable
from typing import Any

from .. import _native
from .base import Library, Native, Output, read_capsules
from .metadata import revised_note


class Pyarrow(Library):
    def read(self, column: Any, engine: _native.Engine | None) -> Native:
        return read_capsules(column)

    def describe(self, column: Any) -> bool:
        return hasattr(column, "chunks")

    def write(self, result: _native.Host, like: bool) -> Any:
        pyarrow = sys.modules["pyarrow"]
        return pyarrow.chunked_array(result) if like else pyarrow.array(result)

    def filter(self, column: Any, mask: _native.Host) -> Any:
        if not len(column):
            # pyarrow crashes on filtering a column of an extension type that has no chunk.
            return column
        try:
            return column.filter(self.write(mask, self.describe(column)))
        except NotImplementedError:
            # pyarrow does not filter views.
            kept = super().filter(column, mask)
            # An extension type that is not registered comes back as its storage.
            return kept if kept.type == column.type else kept.cast(column.type)

    def columns(self, table: Any) -> list[tuple[Hashable, Any]]:
        return list(zip(table.column_names, table.columns, strict=True))

    def describe_table(self, table: Any) -> bool:
        return hasattr(table, "to_batches")

    def table(self, source: Any, outputs: list[Output], like: bool, rows: int) -> Any:
        if not outputs:
            return source.slice(0, rows)
        pyarrow, schema = sys.modules["pyarrow"], source.schema
        fields = [
            pyarrow.field(name, column.type)
            if place is None
            else schema.field(place).with_name(name)
            for name, column, place in outputs
        ]
        metadata = schema.metadata
        if metadata and b"pandas" in metadata:
            metadata[b"pandas"] = revised_note(metadata[b"pandas"], outputs, schema.names)
        kind = pyarrow.Table if like else pyarrow.RecordBatch
        columns = [own.column for own in outputs]
        return kind.from_arrays(columns, schema=pyarrow.schema(fields, metadata))
