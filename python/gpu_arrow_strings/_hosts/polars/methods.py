"""The patched methods. They build Polars' own plan, and note the steps beside it."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import re
from collections.abc import Callable
from typing import Any

import polars as pl
from polars._utils.parse import parse_into_list_of_expressions
from polars.expr.list import ExprListNameSpace
from polars.expr.string import ExprStringNameSpace

from ..host import Host
from .sources import Joined, Source
from .stage import LIMITED, Gate, Stage
from .steps import Step
from .worth import COSTS, LIGHT, Judge

PROJECTIONS = ("select", "select_seq", "with_columns", "with_columns_seq")
ENDINGS = ("collect", "sink_parquet", "sink_ipc", "sink_csv", "sink_ndjson")
SOURCE, STAGE = "_gas_source", "_gas_stage"
MAX_STEPS = 64
"""A longer run of steps is cut into several stages, so that noting one takes a bounded time."""

CALL = re.compile(r"\.((?:str|list)\.\w+)\(")
KNOWN_CALLS = {
    *(f"str.{name}" for name in dir(ExprStringNameSpace)),
    *(f"list.{name}" for name in dir(ExprListNameSpace)),
    *COSTS,
}
"""A constant may look like a call, and the report must hold none of the user's text."""


def calls_in(step: Step) -> list[str]:
    return [name for own in step.exprs for name in CALL.findall(str(own)) if name in KNOWN_CALLS]


def source_of(frame: pl.LazyFrame) -> Source:
    source: Source | None = vars(frame).get(SOURCE)
    return source or vars(frame).setdefault(SOURCE, Source(frame._ldf))


def stage_of(frame: pl.LazyFrame) -> Stage | None:
    native, stage = vars(frame).get(STAGE, (None, None))
    return stage if native is frame._ldf else None


class PassingSourceOn:
    """Takes the place of `_from_pyldf`, through which a frame's methods make their results."""

    def __init__(self, original: Any) -> None:
        self.original = original

    def __get__(self, frame: pl.LazyFrame | None, owner: type) -> Any:
        make = self.original.__get__(frame, owner)
        if frame is None:
            return make

        def with_source(native: Any) -> Any:
            result = make(native)
            vars(result)[SOURCE] = source_of(frame)
            return result

        return with_source


class Ending:
    """Takes the place of a method that runs a query, and tells the stage that no step follows.

    It is no wrapper, since Polars would then name this file in its warnings.
    """

    def __init__(self, original: Any) -> None:
        self.original = original

    def __get__(self, frame: pl.LazyFrame | None, owner: type) -> Any:
        stage = None if frame is None else stage_of(frame)
        if frame is not None and stage is not None and frame._ldf is not stage.plain._ldf:
            frame = frame._from_pyldf(Gate(None, stage, ends_query=True).node())
        return self.original.__get__(frame, owner)


def flattened(arguments: tuple[Any, ...]) -> list[Any]:
    return [own for each in arguments for own in (each if type(each) in (list, tuple) else [each])]


def step_of(method: str, arguments: tuple[Any, ...], named: dict[str, Any]) -> Step | None:
    """None for the rarer forms of arguments, which are not noted."""
    if method in PROJECTIONS:
        natives = parse_into_list_of_expressions(*arguments, **named)
        return Step(method, list(map(pl.Expr._from_pyexpr, natives)))
    given = flattened(arguments)
    if method == "filter" and (given or named) and all(isinstance(own, pl.Expr) for own in given):
        given += [pl.col(name).eq(value) for name, value in named.items()]
        return Step(method, [pl.all_horizontal(given) if len(given) > 1 else given[0]])
    is_by_name = all(type(own) is str and own != "*" and own[:1] != "^" for own in given)
    if method == "unnest" and given and not named and is_by_name:
        return Step(method, list(map(pl.col, dict.fromkeys(given))))
    return None


def may_go_on(stage: Stage) -> bool:
    """A step such as `unique` ends its stage, so that all the frames built on it share it."""
    return len(stage.steps) < MAX_STEPS and all(map(is_by_row, stage.steps[-1].exprs))


def is_by_row(expr: pl.Expr) -> bool:
    """Resolving the schema could read files, so this does without it."""
    meta = expr.meta
    if "python_udf" in str(expr):
        return False
    if meta.is_literal(allow_aliasing=True) or meta.is_column_selection(allow_aliasing=True):
        return True
    with contextlib.suppress(pl.exceptions.PolarsError):
        return meta.is_row_separable()
    # A selector or a list's filter needs some schema.
    for dtype in (pl.String, pl.Unknown):
        with contextlib.suppress(pl.exceptions.PolarsError):
            columns = dict.fromkeys(meta.root_names(), dtype)
            return meta.is_row_separable(schema=pl.Schema(columns, check_dtypes=False))
    return False


def noted(judge: Judge, frame: pl.LazyFrame, step: Step) -> pl.LazyFrame:
    stage, calls = stage_of(frame), calls_in(step)
    if stage is None or stage.judge is not judge or not may_go_on(stage):
        base = pl.LazyFrame._from_pyldf(frame._ldf)
        stage = Stage(judge, source_of(frame), base, base)
    steps, plain = (*stage.steps, step), step.after(stage.plain)
    stage = dataclasses.replace(stage, plain=plain, steps=steps, calls=(*stage.calls, *calls))

    reason = None
    if judge.host.min_bytes is None and COSTS.keys().isdisjoint(stage.calls):
        reason = LIGHT
    elif stage.source.table is not None:
        reason = judge.reason_from_size(stage.rough_work(), polars_threads=1)
    if reason is None:
        native = Gate(None, stage).node()
    else:
        native = plain._ldf
        for name in calls:
            judge.host.left(name, reason)
    result = frame._from_pyldf(native)
    vars(result)[STAGE] = native, stage
    return result


def eager_threads(step: Step, table: pl.DataFrame) -> int:
    """Eagerly, Polars gives a core to each chunk, or else to each expression."""
    heavy = [own for own in step.exprs if not COSTS.keys().isdisjoint(CALL.findall(str(own)))]
    tasks = sum(table.width if own.meta.has_multiple_outputs() else 1 for own in heavy)
    return min(max(tasks, *table.n_chunks("all"), 1), pl.thread_pool_size())


def patch_methods(host: Host) -> None:
    judge, lazy_frame = Judge(host), pl.LazyFrame

    def around(owner: type, name: str, wrapper: Callable[..., Any]) -> None:
        original = getattr(owner, name)

        @functools.wraps(original)
        def method(self: Any, /, *arguments: Any, **named: Any) -> Any:
            return wrapper(original, self, *arguments, **named)

        host.replace(owner, name, method)

    def noting(original: Any, frame: pl.LazyFrame, /, *arguments: Any, **named: Any) -> Any:
        step = step_of(original.__name__, arguments, named)
        return original(frame, *arguments, **named) if step is None else noted(judge, frame, step)

    def lazy(original: Any, table: pl.DataFrame, /) -> Any:
        frame = original(table)
        # The table may be changed in place later.
        vars(frame)[SOURCE] = Source(frame._ldf, pl.DataFrame._from_pydf(table._df.clone()))
        return frame

    def joining(original: Any, frame: pl.LazyFrame, /, *arguments: Any, **named: Any) -> Any:
        result = original(frame, *arguments, **named)
        other = arguments[0] if arguments else named["other"]
        vars(result)[SOURCE] = Joined(source_of(frame), source_of(other))
        return result

    def collect_eager(original: Any, frame: pl.LazyFrame, /, **named: Any) -> Any:
        stage = stage_of(frame)
        if stage is not None and frame._ldf is not stage.plain._ldf:
            table = stage.source.table
            if (
                table is not None
                and stage.base._ldf is stage.source.native
                and len(stage.steps) == 1
            ):
                frame = stage.eager_plan(table, eager_threads(stage.steps[0], table))
            else:
                frame = stage.plain
        return original(frame, **named)

    def slicing(original: Any, frame: pl.LazyFrame, /, *arguments: Any, **named: Any) -> Any:
        stage = stage_of(frame)
        if stage is None or frame._ldf is stage.plain._ldf:
            return original(frame, *arguments, **named)
        # Polars tells a resolver only where a slice ends, so we would work on the rows before it.
        is_left = original.__name__ != "slice" or arguments[:1] != (0,)
        # By default a resolver declines a limit too, and it is cheaper not to ask one.
        if host.min_bytes is None and arguments[1:] not in ((), (None,)):
            is_left = is_left or all(map(is_by_row, stage.steps[-1].exprs))
        if is_left:
            stage.leave(LIMITED)
            frame = frame._from_pyldf(stage.plain._ldf)
        return original(frame, *arguments, **named)

    def serialize(original: Any, frame: pl.LazyFrame, /, *arguments: Any, **named: Any) -> Any:
        stage = stage_of(frame)
        return original(frame if stage is None else stage.plain, *arguments, **named)

    for name in (*PROJECTIONS, "filter", "unnest"):
        around(lazy_frame, name, noting)
    for name in ENDINGS:
        host.replace(lazy_frame, name, Ending(vars(lazy_frame)[name]))
    around(pl.DataFrame, "lazy", lazy)
    around(lazy_frame, "join", joining)
    around(lazy_frame, "slice", slicing)
    around(lazy_frame, "tail", slicing)
    around(lazy_frame, "_collect_eager", collect_eager)
    around(lazy_frame, "serialize", serialize)
    host.replace(lazy_frame, "_from_pyldf", PassingSourceOn(vars(lazy_frame)["_from_pyldf"]))
