"""A filter and named outputs over a table, in one trip to the card."""

from __future__ import annotations

import sys
from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

from . import _call, _libraries, _native, _re
from ._columns import DeviceArray, Expr, col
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
    no keywords. "*" keeps every column: an output then takes the place of the column that has its
    name, or else comes last. With neither `columns` nor `outputs`, every column is kept.
    """
    query = Query((*columns, outputs), where, engine)
    pyarrow = sys.modules.get("pyarrow")
    if pyarrow and isinstance(table, pyarrow.RecordBatchReader):
        # Here no column has a value, so its type alone must do.
        strict = Query((*columns, outputs), where, engine, allows_blanks=False)
        schema = strict.run(pyarrow.Table.from_batches([], table.schema)).schema
        return run_on_reader(query.run, table, schema)
    return query.run(table)


def explain(
    *columns: str | Expr | Sequence[str | Expr] | Mapping[str, object],
    where: Expr | None = None,
    engine: Engine | None = None,
    **outputs: object,
) -> str:
    """The steps that `select` takes for these arguments, one a line. Equal ones are run once."""
    query = Query((*columns, outputs), where, engine)
    return _re.with_own_patterns(str(query.native_select(query.outputs, query.keeps_all)))


def output_pairs(given: object) -> Iterable[tuple[str, object] | None]:
    """None stands for "*"."""
    if isinstance(given, Mapping):
        return given.items()
    if isinstance(given, list | tuple) and given:
        return [pair for own in given for pair in output_pairs(own)]
    if isinstance(given, str) and given == "*":
        return [None]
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
    """The library computes the outputs and the mask. Each column that is only kept, whatever its
    type, is filtered by its own library."""

    def __init__(
        self, outputs: object, where: Expr | None, engine: Engine | None, allows_blanks: bool = True
    ) -> None:
        pairs = list(output_pairs(outputs))
        self.keeps_all = not pairs or any(pair is None for pair in pairs)
        self.outputs: dict[str, Expr] = {}
        for name, value in filter(None, pairs):
            if name in self.outputs:
                raise ValueError(f"two outputs are named {brief(name)}")
            self.outputs[name] = _call.expression(value)
        self.where = None if where is None else _call.expression(where)._native
        self.engine, self.allows_blanks = _call.native_engine(engine), allows_blanks
        self.computed = {name: own for name, own in self.outputs.items() if own._column is None}
        self.select = self.native_select(self.computed, keeps_all=False)
        self.names_read = self.select.columns()

    def native_select(self, outputs: dict[str, Expr], keeps_all: bool) -> _native.Select:
        natives = [(name, own._native) for name, own in outputs.items()]
        return _native.Select(self.where, natives, keeps_all)

    def run(self, table: Any, rows_before: int = 0) -> Any:
        """`rows_before` is for the row that an error names."""
        if isinstance(table, Mapping):
            return self.run_on_dict(table)
        library = _libraries.of_table(type(table))
        table = library.settled(table, self.engine)
        columns, like = Columns(library.columns(table), len(table)), library.describe_table(table)
        return library.table(table, *self.results(columns, library, like, rows_before))

    def run_on_dict(self, table: Mapping[Any, Any]) -> dict[Any, Any]:
        pairs = [(name, library_of(own).settled(own, self.engine)) for name, own in table.items()]
        columns = Columns(pairs)
        origins = [
            (library_of(own), library_of(own).describe(own)) for own in columns.values or [[]]
        ]
        if len({library.is_on_device for library, _ in origins}) > 1:
            raise TypeError("host columns and columns on the device do not mix in one table")
        _libraries.check_aligned(origins)
        return {own.name: own.column for own in self.results(columns, *origins[0], 0)[0]}

    def places(self, columns: Columns) -> list[tuple[Any, int | None]]:
        """For each column of the result, its name, and its place in the input if it is kept."""
        places: list[tuple[Any, int | None]] = []
        if self.keeps_all:
            places = [(name, place) for place, name in enumerate(columns.names)]
        for name, own in self.outputs.items():
            place = None if own._column is None else columns.place_of(own._column)
            if self.keeps_all and name in columns.places:
                places[columns.place_of(name)] = name, place
            else:
                places.append((name, place))
        return places

    def results(
        self, columns: Columns, library: _libraries.Library, like: Any, rows_before: int
    ) -> tuple[list[Output], Any, int]:
        """The result's columns, their description, and their rows."""

        def attempt(natives: list[Any]) -> tuple[list[Any], Any, int]:
            read = list(zip(self.names_read, natives, strict=True))
            if not library.is_on_device:
                return self.select.on_host(read, columns.rows, rows_before, self.engine)
            # Where no column is read, an upload still says which engine is to hold the constants.
            uploads = (own._native for own in columns.values if isinstance(own, DeviceArray))
            read = read or [("", own) for own in islice(uploads, 1)]
            return self.select.on_device(read, columns.rows, self.engine)

        places = self.places(columns)
        read = [columns.read(name, self.engine) for name in self.names_read]
        with _re.showing_own_patterns():
            natives, mask, rows = (
                _call.allowing_blanks(attempt, read) if self.allows_blanks else attempt(read)
            )
        computed = dict(zip(self.computed, natives, strict=True))
        like = like if mask is None else library.filtered(like, mask)
        outputs = [
            Output(name, library.write(computed[name], like), None)
            if place is None
            else Output(name, columns.passed(place, mask), place)
            for name, place in places
        ]
        return outputs, like, rows
