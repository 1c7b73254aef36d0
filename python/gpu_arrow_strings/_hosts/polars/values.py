"""What one of Polars' expressions has been translated to."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import polars as pl

import gpu_arrow_strings as gas

from .trees import Unsupported

TEXT, MASK, COUNT, INTEGER, FLOAT = pl.String(), pl.Boolean(), pl.UInt32(), pl.Int64(), pl.Float64()
INTEGER_RANGES: dict[Any, range] = {
    **{
        dtype(): range(-(2 ** (bits - 1)), 2 ** (bits - 1))
        for dtype, bits in ((pl.Int8, 8), (pl.Int16, 16), (pl.Int32, 32), (pl.Int64, 64))
    },
    **{
        dtype(): range(2**bits) for dtype, bits in ((pl.UInt8, 8), (pl.UInt16, 16), (pl.UInt32, 32))
    },
}
"""The dtypes whose values an Int64 holds."""


@dataclass(frozen=True, eq=False)
class Doubt:
    """The rows for which Polars may answer otherwise. It runs any batch that has one."""

    mask: gas.Expr
    is_error: bool = False
    """Whether Polars may fail on them, which matters even if a later filter drops them."""


@dataclass(frozen=True, eq=False)
class Call:
    """For the report, and for the guess at what the work takes."""

    name: str
    is_search: bool = False
    """Whether its pattern lets Polars skip most of the text."""


@dataclass(eq=False)
class Value:
    expr: Any
    """Our expression, or None for a struct, which has only its fields."""
    dtype: Any
    """Its dtype in Polars, to which our result is cast. None for a literal that has none yet."""
    doubts: tuple[Doubt, ...] = ()
    fields: dict[str, Value] | None = None
    is_valid: gas.Expr | None = None
    """For a struct that may be null."""
    pieces_of: tuple[gas.Expr, str] | None = None
    """The text and the separator, if this is a split. One piece is quicker to find than all."""
    calls: dict[Call, frozenset[str]] = field(default_factory=dict)
    """The calls that lead to it, each with the input's columns that it depends on."""
    columns: frozenset[str] = frozenset()

    def of(self, *dtypes: Any) -> gas.Expr:
        if self.dtype not in dtypes:
            raise Unsupported
        return self.expr  # type: ignore[no-any-return]

    def inherit(self, other: Value) -> None:
        self.doubts = tuple(dict.fromkeys((*self.doubts, *other.doubts)))
        self.calls = {**self.calls, **other.calls}
        self.columns |= other.columns
