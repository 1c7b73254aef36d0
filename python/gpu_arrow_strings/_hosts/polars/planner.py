"""Decides what becomes of one run of steps, and how its batches reach us."""

from __future__ import annotations

import functools
from collections.abc import Iterator

import polars as pl
from polars.io.plugins import register_io_source

from .program import IN_THE_INPUT, NO_TWIN, PREFIX, Builder, Program, RowStep
from .runs import Run
from .sources import Size, Source, sampled_size
from .steps import Schema, Step, applied, lazy, selecting
from .trees import Unsupported, call_names, columns_in, to_expr
from .worth import LIGHT, Judge, Work, cost_of, repays_trip

FIRST_BATCH_BYTES = 32 << 20
LATER_BATCH_BYTES = 1 << 30
"""A table in memory goes in few large trips. The first is small, for a query that stops early."""
VIEW_BYTES = 16
MIN_PIECE_ROWS = 1000
UNUSED = "its result is not used"


class Planner:
    def __init__(self, judge: Judge, source: Source, eager_threads: int | None = None) -> None:
        """`eager_threads` is for an eager call: the cores that Polars would give it."""
        self.judge, self.host, self.source = judge, judge.host, source
        self.eager_threads = eager_threads

    def leave(self, run: Run, reason: str) -> None:
        trees = [list(own.outputs.values()) for own in run.steps]
        for name in call_names(trees):
            self.host.left(name, reason)

    def plan(self, frame: pl.LazyFrame, run: Run, wanted: Schema) -> pl.LazyFrame:
        """The run's steps on the frame, with at least the wanted columns."""
        is_source = frame._ldf is self.source.native
        table = self.source.table if is_source else None
        try:
            program = self.program(run, wanted, is_source, is_table=table is not None)
        except Exception as error:  # Polars runs the steps, and reports any fault in them.
            self.leave(run, reason_in(error))
            return applied((own.step for own in run.steps), frame)
        self.judge.wait_for_gpu()
        inputs = applied([*program.first, selecting(program.inputs)], frame)
        if self.eager_threads is not None:
            program.is_eager = True
            return lazy(program(inputs._collect_eager(optimizations=pl.QueryOptFlags._eager())))
        if table is None:
            return inputs.map_batches(program, schema=program.schema, streamable=True)
        program.engine = "streaming"
        source = functools.partial(results_of, program, table)
        return register_io_source(source, schema=program.schema, explain_name="gpu_arrow_strings")

    def plan_in_place(self, frame: pl.LazyFrame, run: Run) -> pl.LazyFrame:
        """With one trip for each step, as an expression, past which Polars pushes as it likes."""
        schema = run.schema
        for own in run.steps:
            frame, schema = self.step_in_place(frame, schema, own), own.schema
        return frame

    def step_in_place(self, frame: pl.LazyFrame, schema: Schema, own: RowStep) -> pl.LazyFrame:
        run = Run(schema, [own], [])
        try:
            if own.step.method == "filter":
                raise Unsupported(IN_THE_INPUT)
            # Polars cannot drop an unused output of ours, so none of them may fail.
            builder = Builder(schema, set(schema), takes_first_filters=False)
            ours = {
                name: own.schema[name]
                for name, tree in own.outputs.items()
                if builder.is_safe(tree) and builder.has_work(tree)
            }
            if not ours:
                raise Unsupported
            program = self.program(run, ours, is_source=False, is_table=False)
        except Exception as error:  # Polars runs the step, and reports any fault in it.
            self.leave(run, reason_in(error))
            return own.step.after(frame)
        theirs = [tree for name, tree in own.outputs.items() if name not in ours]
        program.left += [(name, NO_TWIN) for name in call_names(theirs)]
        function, results = functools.partial(on_struct, program), f"{PREFIX}results"
        trip = pl.struct(list(program.inputs)).map_batches(
            function, pl.Struct(ours), is_elementwise=True
        )
        outputs = [
            (pl.col(results).struct.field(name) if name in ours else to_expr(tree)).alias(name)
            for name, tree in own.outputs.items()
        ]
        steps = [Step("with_columns", [trip.alias(results)]), Step("with_columns", outputs)]
        return applied([*steps, selecting(own.schema)], frame)

    def program(self, run: Run, wanted: Schema, is_source: bool, is_table: bool) -> Program:
        def build(readable: set[str], takes_first_filters: bool) -> Program:
            builder = Builder(run.schema, readable, takes_first_filters)
            for own in run.steps:
                builder.add(own)
            return builder.finish(self.host, wanted)

        threads = self.eager_threads or pl.thread_pool_size()
        # Polars moves a filter beneath a join or a sort, which saves more than we could.
        program = build(set(run.schema), takes_first_filters=is_source)
        if self.host.min_bytes is None:
            # In a scan, a filter spares the decoding of other columns, and may skip whole files.
            filters = [[*own.outputs.values()] for own in run.steps if own.step.method == "filter"]
            spares = (
                not is_table and bool(filters) and bool(program.inputs.keys() - columns_in(filters))
            )
            readable = heavy_columns(program, threads)
            if program.calls and not readable:
                raise Unsupported(LIGHT)
            if (spares and is_source) or readable != read_columns(program):
                program = build(readable, takes_first_filters=is_source and not spares)
        if not program.calls:
            raise Unsupported(program.left[0][1] if program.left else UNUSED)
        work = self.work(program, run.schema)
        if (reason := self.judge.reason_to_leave(work, threads)) is not None:
            raise Unsupported(reason)
        program.check()
        self.judge.note_taken(work, threads)
        return program

    def work(self, program: Program, schema: Schema) -> Work | None:
        texts = sum(dtype == pl.String for dtype in schema.values())
        sizes = {}
        for name in read_columns(program):
            if (size := self.source.size_of(name, max(texts, 1))) is None:
                return None
            sizes[name] = size
        calls = [
            (call, Size.total(map(sizes.__getitem__, own))) for call, own in program.calls.items()
        ]
        return Work.of(Size.total(sizes.values()), calls)


def reason_in(error: Exception) -> str:
    return str(error) if isinstance(error, Unsupported) and error.args else NO_TWIN


def on_struct(program: Program, batch: pl.Series) -> pl.Series:
    return program(batch.struct.unnest()).to_struct()


def read_columns(program: Program) -> set[str]:
    return {name for own in program.calls.values() for name in own}


def heavy_columns(program: Program, polars_threads: int) -> set[str]:
    """Those that have enough work to repay their trip."""
    return {
        name
        for name in read_columns(program)
        if repays_trip(
            sum(cost_of(call) for call, own in program.calls.items() if name in own), polars_threads
        )
    }


def results_of(
    program: Program,
    table: pl.DataFrame,
    columns: list[str] | None,
    predicate: pl.Expr | None,
    limit: int | None,
    _batch_size: int | None,
) -> Iterator[pl.DataFrame]:
    """An IO source of Polars, whose own batches of a table in memory are too small."""
    before = [*program.first, selecting(program.inputs)]
    after = [] if predicate is None else [Step("filter", [predicate])]
    after += [selecting(columns)] if columns else []
    text_bytes = sum(sampled_size(table[name]).text_bytes for name in read_columns(program))
    row_bytes = VIEW_BYTES + text_bytes / max(table.height, 1)
    start, size = 0, FIRST_BATCH_BYTES
    while start == 0 or (start < table.height and limit != 0):
        rows = max(int(size / row_bytes), 1)
        batch = applied(before, lazy(table.slice(start, rows)))
        result = program(batch.collect(engine="streaming" if program.first else "in-memory"))
        start, size = start + rows, LATER_BATCH_BYTES
        if limit is not None:
            result = result.head(limit)
            limit -= result.height
        result = applied(after, lazy(result))._collect_eager() if after else result
        # Polars gives each piece to one thread.
        piece_rows = max(result.height // pl.thread_pool_size(), MIN_PIECE_ROWS)
        yield from result.iter_slices(piece_rows) if result.height else [result]
