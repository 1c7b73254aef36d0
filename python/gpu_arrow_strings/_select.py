"""A filter and named outputs over a table, in one trip to the card."""

from __future__ import annotations

import sys
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

from . import _call, _libraries, _native
from ._columns import Expr, col, lit, steps
from ._engine import Engine
from ._errors import brief
from ._libraries import Output
from ._readers import run_on_reader


def select(
    table: Any,
    /,
    *columns: str | Expr | Sequence[str | Expr] | Mapping[str, object],
    where: Expr | None = None,
    engine: Engine | None = None,
    **outputs: object,
) -> Any:
    """Keeps the rows for which `where` is true, and computes the named outputs for them.

    `table` is one of pyarrow, pandas, Polars or cuDF, pyarrow's RecordBatchReader, a dict of
    columns, or any value with Arrow's PyCapsule interface. The same kind comes back.

    `columns` are the names of columns to keep, lists of those, or dicts of outputs whose names are
    no keywords. With neither those nor `outputs`, every column is kept.
    """
    named: dict[str, Expr] = {}
    for name, value in [pair for own in (*columns, outputs) for pair in output_pairs(own)]:
        if name in named:
            raise ValueError(f"two outputs are named {brief(name)}")
        named[name] = _call.expression(value)
    query = Query(None if where is None else _call.expression(where), named, engine)
    pyarrow = sys.modules.get("pyarrow")
    if pyarrow and isinstance(table, pyarrow.RecordBatchReader):
        # Here no column has a value, so its type alone must do.
        strict = Query(query.where, named, engine, allows_blanks=False)
        schema = strict.run(pyarrow.Table.from_batches([], table.schema)).schema
        return run_on_reader(query.run, table, schema)
    return query.run(table)


def output_pairs(given: object) -> Iterable[tuple[str, object]]:
    if isinstance(given, Mapping):
        return given.items()
    if isinstance(given, list | tuple) and given:
        return [pair for own in given for pair in output_pairs(own)]
    name = given._column if isinstance(given, Expr) else given
    if not isinstance(name, str):
        raise TypeError(f"an output needs a name, as in select(table, name=...): {brief(given)}")
    return [(name, col(name))]


def library_of(column: Any) -> _libraries.Library:
    library = _libraries.of_column(type(column))
    if library is None:
        raise TypeError(f"a table holds columns, not {type(column).__name__}")
    return library


class Columns:
    """A table's columns, whose names may repeat."""

    def __init__(self, pairs: list[tuple[Hashable, Any]], rows_if_none: int = 0) -> None:
        self.names = [name for name, _ in pairs]
        self.values = [column for _, column in pairs]
        lengths = {library_of(column).count_rows(column) for column in self.values}
        if len(lengths) > 1:
            raise ValueError(
                f"the columns differ in length: {min(lengths)} and {max(lengths)} rows"
            )
        self.rows = max(lengths, default=rows_if_none)
        self.places: dict[Hashable, list[int]] = {}
        for place, name in enumerate(self.names):
            self.places.setdefault(name, []).append(place)

    def place_of(self, name: str) -> int:
        if name not in self.places:
            known = brief(self.names)
            raise ValueError(f"there is no column {brief(name)}; the columns are {known}")
        if len(self.places[name]) > 1:
            raise ValueError(f"two columns are named {brief(name)}")
        return self.places[name][0]

    def read(self, name: str, engine: _native.Engine | None) -> _libraries.Native:
        column = self.values[self.place_of(name)]
        return library_of(column).read(column, engine)

    def passed(self, place: int, mask: Any) -> Any:
        """The rows of a column that pass the filter, if there is one."""
        column = self.values[place]
        library = library_of(column)
        return library.kept(column) if mask is None else library.filter(column, mask)


class Query:
    def __init__(
        self,
        where: Expr | None,
        outputs: dict[str, Expr],
        engine: Engine | None,
        allows_blanks: bool = True,
    ) -> None:
        self.where, self.outputs, self.engine = where, outputs, _call.native_engine(engine)
        self.computed = {name: own for name, own in outputs.items() if own._column is None}
        self.allows_blanks = allows_blanks

    def run(self, table: Any) -> Any:
        if isinstance(table, Mapping):
            return self.run_on_dict(table)
        library = _libraries.of_table(type(table))
        table = library.settled(table, self.engine)
        columns = Columns(library.columns(table), len(table))
        return library.table(table, *self.results(columns, library, library.describe_table(table)))

    def run_on_dict(self, table: Mapping[Any, Any]) -> dict[Any, Any]:
        pairs = [(name, library_of(own).settled(own, self.engine)) for name, own in table.items()]
        columns = Columns(pairs)
        origins = [
            (library_of(own), library_of(own).describe(own)) for own in columns.values or [[]]
        ]
        if len({library.is_on_device for library, _ in origins}) > 1:
            raise TypeError("host columns and columns on the device do not mix in one table")
        _libraries.check_aligned(origins)
        return {own.name: own.column for own in self.results(columns, *origins[0])[0]}

    def results(
        self, columns: Columns, library: _libraries.Library, like: Any
    ) -> tuple[list[Output], Any, int]:
        """The result's columns, their description, and their rows."""
        places: list[tuple[Any, int | None]] = [
            (name, None if own._column is None else columns.place_of(own._column))
            for name, own in self.outputs.items()
        ] or [(name, place) for place, name in enumerate(columns.names)]
        wants_mask = library.has_index or not self.computed or len(self.computed) < len(places)

        roots = [*self.computed.values(), *([] if self.where is None else [self.where])]
        names = list({step._column: None for step in steps(roots) if step._column is not None})

        def attempt(natives: list[Any]) -> tuple[dict[str, Any], Any]:
            read = dict(zip(names, natives, strict=True))
            if library.is_on_device:
                return self.on_device(read, columns.rows)
            return self.on_host(read, columns.rows, wants_mask)

        read = [columns.read(name, self.engine) for name in names]
        natives, mask = (
            _call.allowing_blanks(attempt, read) if self.allows_blanks else attempt(read)
        )
        like = like if mask is None else library.filtered(like, mask)
        outputs = [
            Output(name, library.write(natives[name], like), None)
            if place is None
            else Output(name, columns.passed(place, mask), place)
            for name, place in places
        ]
        if outputs:
            return outputs, like, library_of(outputs[0].column).count_rows(outputs[0].column)
        return outputs, like, columns.rows if mask is None else _native.true_count(mask)

    def on_host(
        self, read: dict[str, Any], rows: int, wants_mask: bool
    ) -> tuple[dict[str, Any], Any]:
        where = None if self.where is None else self.where._native
        wants_mask = wants_mask and where is not None
        outputs = [(name, own._native) for name, own in self.computed.items()]
        results = _native.select(list(read.items()), rows, where, outputs, wants_mask, self.engine)
        mask = results.pop() if wants_mask else None
        return dict(zip(self.computed, results, strict=True)), mask

    def on_device(self, read: dict[str, Any], rows: int) -> tuple[dict[str, Any], Any]:
        """Call by call, since there is no trip to save."""
        mask = None
        if self.where is not None:
            [mask] = self.evaluate([self.where], read, rows)
            mask = _call.run("fill_null", [mask, lit(False)._native], {}, self.engine)
            rows = _native.true_count(mask)
            needed = {step._column for step in steps(self.computed.values())}
            read = {name: own.filter(mask) for name, own in read.items() if name in needed}
        results = self.evaluate(list(self.computed.values()), read, rows)
        return dict(zip(self.computed, results, strict=True)), mask

    def evaluate(self, roots: list[Expr], read: dict[str, Any], rows: int) -> list[Any]:
        def as_column(native: Any) -> Any:
            if isinstance(native, _native.Device):
                return native
            [column] = _native.select([], rows, None, [("", native)], False, self.engine)
            return _native.Device.upload(column, self.engine)

        ordered = steps(roots)
        last_use = {id(operand): step for step in ordered for operand in step._operands}
        kept = {id(root) for root in roots}
        values: dict[int, Any] = {}
        for step in ordered:
            if step._function is None:
                values[id(step)] = step._native if step._column is None else read[step._column]
                continue
            operands = [values[id(operand)] for operand in step._operands]
            if not any(isinstance(operand, _native.Device) for operand in operands):
                operands[0] = as_column(operands[0])
            values[id(step)] = _call.run(step._function, operands, step._options, self.engine)
            for operand in step._operands:
                if last_use[id(operand)] is step and id(operand) not in kept:
                    values.pop(id(operand), None)
        return [as_column(values[id(root)]) for root in roots]
