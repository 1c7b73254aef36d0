"""Polars' Series and DataFrames. A description is a name."""

from __future__ import annotations

import sys
from collections.abc import Hashable
from typing import Any

from .. import _native
from .base import Library, Native, Output, read_capsules


class StreamOnly:
    """Polars prefers one array where it is offered, which would join the chunks."""

    def __init__(self, column: _native.Host) -> None:
        self.column = column

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.column.__arrow_c_stream__()


class Polars(Library):
    def read(self, column: Any, engine: _native.Engine | None) -> Native:
        polars, dtype = sys.modules["polars"], column.dtype
        if dtype.is_object():
            raise TypeError("a Series of Object holds no Arrow type; cast it to String")
        if dtype.is_nested() and polars.__version__.startswith("1.") and "Struct" in str(dtype):
            # Polars 1 exports a slice of structs that has nulls with a wrong offset.
            column = column.gather(polars.int_range(len(column), eager=True))
        return read_capsules(column)

    def describe(self, column: Any) -> str:
        return str(column.name)

    def write(self, result: _native.Host, like: str | None) -> Any:
        import polars

        return polars.Series(StreamOnly(result.unpacked())).alias(like or "")

    def kept(self, column: Any) -> Any:
        return column.clone()

    def filter(self, column: Any, mask: _native.Host) -> Any:
        return column.filter(self.write(mask, None))

    def columns(self, table: Any) -> list[tuple[Hashable, Any]]:
        return [(column.name, column) for column in table.get_columns()]

    def table(self, source: Any, outputs: list[Output], like: None, rows: int) -> Any:
        import polars

        # From a list, Polars would make up a name for a column whose own is empty.
        columns = {own.name: own.column for own in outputs}
        return polars.DataFrame(columns) if columns else source.head(rows)
