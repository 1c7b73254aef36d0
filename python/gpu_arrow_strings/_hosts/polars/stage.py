"""A chain of noted steps, and the node of Polars' plan that stands for it."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import polars as pl
from polars.lazyframe.resolver import FilterExpr, LazyFrameResolver, ResolvedLazyFrameProps

from .planner import Planner
from .program import NO_TWIN, RowStep
from .runs import Run, cut_into_runs, row_outputs
from .sources import Source
from .steps import Schema, Step, applied, no_rows
from .trees import Unsupported
from .values import Call
from .worth import Judge, Work

LIMITED = "only some of the rows are wanted"
MAX_NESTING = 16
"""Planning a stage resolves those beneath it, by recursion. Deeper ones stay with Polars."""

_nesting = threading.local()


@dataclass(frozen=True, eq=False)
class Stage:
    judge: Judge
    source: Source
    base: pl.LazyFrame
    """The frame that the steps start from."""
    plain: pl.LazyFrame
    """The result in Polars alone."""
    steps: tuple[Step, ...] = ()
    calls: tuple[str, ...] = ()
    """The names of the steps' calls, as far as their text shows them."""

    def rough_work(self) -> Work | None:
        """An upper bound, for which no expression need be read."""
        size = self.source.size
        return None if size is None else Work.of(size, ((Call(own), size) for own in self.calls))

    def leave(self, reason: str) -> None:
        for name in self.calls:
            self.judge.host.left(name, reason)

    def runs(self, schema: Callable[[], Schema], polars_threads: int) -> list[Run]:
        """Gives none if the whole stage stays with Polars."""
        if not self.judge.host.is_active:
            return []
        reason = self.judge.reason_to_leave(self.rough_work(), polars_threads)
        if reason is None:
            # If the query has a fault, Polars reports it in its own words.
            with contextlib.suppress(Exception):
                runs = cut_into_runs(list(self.steps), schema())
                if any(own.steps for own in runs):
                    return runs
        self.leave(reason or NO_TWIN)
        return []

    def eager_plan(self, table: pl.DataFrame, polars_threads: int) -> pl.LazyFrame:
        """Does our share of the work now, and gives what is left for Polars."""
        runs = self.runs(lambda: dict(table.schema), polars_threads)
        planner, frame = Planner(self.judge, self.source, polars_threads), self.base
        for run in runs:
            frame = planner.plan(frame, run, run.steps[-1].schema) if run.steps else frame
            frame = applied(run.then, frame)
        return frame if runs else self.plain

    def lazy_plan(self, ends_query: bool) -> pl.LazyFrame:
        runs = self.runs(lambda: self.base._ldf.clone().collect_schema(), pl.thread_pool_size())
        planner, frame = Planner(self.judge, self.source), self.base
        for run in runs:
            # A resolver hides its input from the rest of the query, so one that is used elsewhere
            # too runs twice. After a `unique` or a shuffle, that would give two different answers.
            if run.steps and frame._ldf is self.source.native and self.source.is_repeatable():
                # A resolver only learns what later steps want, and makes Polars import pyarrow,
                # which takes a quarter of a second. So the last run of a query does without.
                if ends_query and not run.then:
                    frame = planner.plan(frame, run, run.steps[-1].schema)
                else:
                    frame = Resolver(planner, frame, run).lazy()
            else:
                frame = planner.plan_in_place(frame, run)
            frame = applied(run.then, frame)
        return frame if runs else self.plain


class Gate:
    """Polars calls this as it resolves the query, when the input's files may be looked at.

    Unless the work is promising, the plan then has nothing of ours in it. Nor has a pickled one.
    """

    def __init__(
        self, plan: pl.LazyFrame | None, stage: Stage | None = None, ends_query: bool = False
    ) -> None:
        self.plan, self.stage, self.ends_query = plan, stage, ends_query

    def __reduce__(self) -> tuple[Any, ...]:
        return Gate, (self.plan if self.stage is None else self.stage.plain,)

    def __call__(self, _input: object) -> Any:
        if self.plan is None and self.stage is not None:
            depth = getattr(_nesting, "depth", 0)
            _nesting.depth = depth + 1
            try:
                is_deep = depth >= MAX_NESTING
                self.plan = self.stage.plain if is_deep else self.stage.lazy_plan(self.ends_query)
            finally:
                _nesting.depth = depth
        assert self.plan is not None
        return self.plan._ldf

    def node(self) -> Any:
        # Polars would resolve a real input twice, which doubles with each stage above it.
        return no_rows(())._ldf.pipe_with_schema(self)


class PlainResolver(LazyFrameResolver):
    """What a `Resolver` is after pickling."""

    def __init__(self, plain: pl.LazyFrame) -> None:
        self.plain = plain

    def schema(self) -> pl.Schema:
        return self.plain.collect_schema()

    def resolve_lazyframe(self, *, limit: int | None, **_: Any) -> pl.LazyFrame:
        return self.plain if limit is None else self.plain.head(limit)


class Resolver(LazyFrameResolver):
    """One run. Polars tells it the columns, filters and limit that the rest of the query wants."""

    def __init__(self, planner: Planner, base: pl.LazyFrame, run: Run) -> None:
        self.planner, self.base, self.run = planner, base, run
        self.plain = applied((own.step for own in run.steps), base)

    def __reduce__(self) -> tuple[Any, ...]:
        return PlainResolver, (self.plain,)

    def schema(self) -> Schema:
        return self.run.steps[-1].schema

    def cse_eq(self, other: object) -> bool:
        return self is other

    def resolve_lazyframe(
        self,
        *,
        projection: list[str] | None,
        limit: int | None,
        filters: list[FilterExpr],
        **_: Any,
    ) -> tuple[pl.LazyFrame, ResolvedLazyFrameProps]:
        host, schema, base, steps = self.planner.host, self.schema(), self.base, self.run.steps
        is_left = not host.is_active
        if limit is not None and host.min_bytes is None:
            self.planner.leave(self.run, LIMITED)
            is_left = True
        if limit is not None and all(own.step.method != "filter" for own in steps):
            base, limit = base.head(limit), None
        pushed = {}
        # A limit comes before the filters.
        for place, own in enumerate(filters if limit is None else []):
            step = Step("filter", [own.expr])
            # Polars still applies the others, such as one that a join makes as it runs.
            with contextlib.suppress(Unsupported, pl.exceptions.PolarsError):
                pushed[place] = RowStep(step, row_outputs(step, schema, schema), schema)
        names = schema if projection is None else projection
        run = Run(self.run.schema, [*steps, *pushed.values()], [])
        if is_left:
            frame = applied((own.step for own in run.steps), base)
        else:
            frame = self.planner.plan(
                base, run, {own: schema[own] for own in schema if own in names}
            )
        # With a version, Polars asks again at each execution, by when the GPU may have started.
        props = ResolvedLazyFrameProps(version_key="", applied_filters=list(pushed))
        return frame if limit is None else frame.head(limit), props
