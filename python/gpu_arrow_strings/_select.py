"""A filter and named outputs over a table, in one trip to the card."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from itertools import islice
from typing import Any

from . import _call, _libraries, _native, _re, _workers
from ._columns import DeviceArray, Expr, col
from ._engine import Engine
from ._errors import brief
from ._libraries import Output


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


class Plan:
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
        self.where = None if where is None else _call.expression(where)
        self.arguments = (*["*"] * self.keeps_all, self.outputs), self.where, engine
        self.engine, self.allows_blanks = _call.native_engine(engine), allows_blanks
        self.computed = {name: own for name, own in self.outputs.items() if own._column is None}
        self.select = self.native_select(self.computed, keeps_all=False)
        self.names_read = self.select.columns()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (*self.arguments, self.allows_blanks)

    def by_types_alone(self) -> Plan:
        """For a schema, in which no column has a value."""
        return Plan(*self.arguments, allows_blanks=False)

    def needs(self, name: str) -> bool:
        """Whether a column of the input is read or kept."""
        kept = (own._column for own in self.outputs.values())
        return self.keeps_all or name in self.names_read or name in kept

    def native_select(self, outputs: dict[str, Expr], keeps_all: bool) -> _native.Select:
        natives = [(name, own._native) for name, own in outputs.items()]
        where = None if self.where is None else self.where._native
        return _native.Select(where, natives, keeps_all)

    def run(self, table: Any, rows_before: int = 0) -> Any:
        """`rows_before` is for the row that an error names."""
        if isinstance(table, Mapping):
            return self.run_on_dict(table, rows_before)
        library = _libraries.of_table(type(table))
        table = library.settled(table, self.engine)
        columns, like = Columns(library.columns(table), len(table)), library.describe_table(table)
        return library.table(table, *self.results(columns, library, like, rows_before))

    def run_on_dict(self, table: Mapping[Any, Any], rows_before: int) -> dict[Any, Any]:
        pairs = [(name, library_of(own).settled(own, self.engine)) for name, own in table.items()]
        columns = Columns(pairs)
        origins = [
            (library_of(own), library_of(own).describe(own)) for own in columns.values or [[]]
        ]
        if len({library.is_on_device for library, _ in origins}) > 1:
            raise TypeError("host columns and columns on the device do not mix in one table")
        _libraries.check_aligned(origins)
        outputs, _, _ = self.results(columns, *origins[0], rows_before)
        return {own.name: own.column for own in outputs}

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

    def compute(
        self, columns: Columns, library: _libraries.Library, rows_before: int
    ) -> tuple[list[Any], Any, int]:
        """The computed outputs, the filter's mask if there is one, and the rows that pass."""

        def attempt(natives: list[Any]) -> tuple[list[Any], Any, int]:
            read = list(zip(self.names_read, natives, strict=True))
            if not library.is_on_device:
                engine = _workers.for_host_columns(self.engine)
                return self.select.on_host(read, columns.rows, rows_before, engine)
            # Where no column is read, an upload still says which engine is to hold the constants.
            uploads = (own._native for own in columns.values if isinstance(own, DeviceArray))
            read = read or [("", own) for own in islice(uploads, 1)]
            return self.select.on_device(read, columns.rows, self.engine)

        read = [columns.read(name, self.engine) for name in self.names_read]
        with _re.showing_own_patterns():
            return _call.allowing_blanks(attempt, read) if self.allows_blanks else attempt(read)

    def results(
        self, columns: Columns, library: _libraries.Library, like: Any, rows_before: int
    ) -> tuple[list[Output], Any, int]:
        """The result's columns, their description, and their rows."""
        places = self.places(columns)
        natives, mask, rows = self.compute(columns, library, rows_before)
        computed = dict(zip(self.computed, natives, strict=True))
        like = like if mask is None else library.filtered(like, mask)
        outputs = [
            Output(name, library.write(computed[name], like), None)
            if place is None
            else Output(name, columns.passed(place, mask), place)
            for name, place in places
        ]
        return outputs, like, rows
