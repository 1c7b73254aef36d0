"""One call of `select`, `with_columns`, `filter` or `unnest`."""

from __future__ import annotations

import functools
from collections.abc import Iterable
from typing import Any, NamedTuple

import polars as pl

Schema = dict[str, Any]


class Step(NamedTuple):
    method: str
    exprs: list[pl.Expr]
    """A filter has one, and `unnest` has its columns."""

    def after(self, frame: pl.LazyFrame) -> pl.LazyFrame:
        """The step in Polars alone: this goes beneath the patched methods."""
        natives, own = [expr._pyexpr for expr in self.exprs], frame._ldf
        if self.method == "filter":
            own = own.filter(*natives)
        elif self.method == "unnest":
            names = pl.selectors.by_name([expr.meta.output_name() for expr in self.exprs])
            own = own.unnest(names._pyselector, None)
        else:
            own = getattr(own, self.method)(natives)
        return pl.LazyFrame._from_pyldf(own)


def lazy(table: pl.DataFrame) -> pl.LazyFrame:
    return pl.LazyFrame._from_pyldf(table._df.lazy())


def applied(steps: Iterable[Step], frame: pl.LazyFrame) -> pl.LazyFrame:
    for step in steps:
        frame = step.after(frame)
    return frame


def selecting(names: Iterable[str]) -> Step:
    return Step("select", list(map(pl.col, names)))


def schema_after(step: Step, schema: Schema) -> Schema:
    return dict(step.after(no_rows(tuple(schema.items())))._ldf.collect_schema())


@functools.lru_cache(32)
def no_rows(columns: tuple[tuple[str, Any], ...]) -> pl.LazyFrame:
    return pl.LazyFrame(schema=dict(columns))
