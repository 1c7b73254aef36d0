"""Polars' LazyFrames and expressions, through `map_batches`.

Polars is told that our work is row by row. It then streams it, and moves filters, projections and
limits past it wherever that gives the same answer.
"""

from __future__ import annotations

import sys
from collections.abc import Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from . import _call, _columns, _libraries, _select

if TYPE_CHECKING:
    from ._engine import Engine

REAL_ROWS = "these rows are real"
"""Polars learns a function's type by calling it on made-up rows, on which it may fail. So each call
gets this constant too, which is then made up like the rest."""
MASK = "mask"
ARITHMETIC = ("add", "sub", "mul", "modulo")


def has_expression(values: Iterable[object]) -> bool:
    kind = getattr(sys.modules.get("polars"), "Expr", None)
    return kind is not None and any(isinstance(value, kind) for value in values)


def select(plan: _select.Plan, frame: Any) -> Any:
    """One column of structs carries the outputs and the mask, so a batch makes one trip."""
    _libraries.check_version("polars")
    polars, schema = sys.modules["polars"], frame.collect_schema()
    empty = polars.DataFrame(schema=schema)
    result_schema = plan.run(empty).schema
    if not schema:
        return plan.run(frame.collect()).lazy()

    # By position, since Polars takes some names for patterns.
    columns = _select.Columns(_libraries.POLARS.columns(empty))
    fields = {name: str(number) for number, name in enumerate(plan.computed)}
    results = polars.nth(len(schema)).struct
    outputs = [
        (results.field(fields[name]) if place is None else polars.nth(place)).alias(name)
        for name, place in plan.places(columns)
    ]
    dtypes = {field: result_schema[name] for name, field in fields.items()}
    if plan.where is not None:
        dtypes[MASK] = polars.Boolean
    if dtypes:
        # Where no column is read, one still has to say how many rows there are.
        read = [polars.nth(place) for place in list(map(columns.place_of, plan.names_read)) or [0]]
        work = partial(results_as_structs, plan)
        computed = polars.map_batches(read, work, polars.Struct(dtypes), is_elementwise=True)
        unused_name = "gpu_arrow_strings"
        while unused_name in schema:
            unused_name += "_"
        frame = frame.with_columns(computed.alias(unused_name))
    if plan.where is not None:
        frame = frame.filter(results.field(MASK))
    return frame.select(outputs)


def results_as_structs(plan: _select.Plan, read: Sequence[Any], **_: object) -> Any:
    polars, library, rows = sys.modules["polars"], _libraries.POLARS, len(read[0])
    columns = _select.Columns(list(zip(plan.names_read, read, strict=False)), rows)
    natives, mask, passed = plan.compute(columns, library, 0)
    fields = [library.write(own, str(number)) for number, own in enumerate(natives)]
    if mask is not None:
        passes = library.write(mask, MASK)
        # Only the rows that pass were computed. The others are filled with a neighbour's results.
        if passed == 0:
            fields = [own.clear(rows) for own in fields]
        elif passed < rows and fields:
            places = passes.cum_sum().clip(lower_bound=1) - 1
            fields = [own.gather(places) for own in fields]
        fields.append(passes)
    return polars.DataFrame(fields).to_struct()


def call(name: str, operands: Sequence[Any], options: dict[str, Any], engine: Engine | None) -> Any:
    """A function of Polars' expressions and of constants."""
    _libraries.check_version("polars")
    polars, inputs = sys.modules["polars"], list[Any]()

    def stand_in(value: Any) -> Any:
        if isinstance(value, _columns.Expr):
            raise TypeError("Polars' expressions and those of gas.col do not mix in one call")
        if not isinstance(value, polars.Expr):
            return value
        inputs.append(value)
        return _columns.col(str(len(inputs) - 1))

    operands = list(map(stand_in, operands))
    options = {option: stand_in(value) for option, value in options.items()}
    result = _call.call(name, operands, options, None)
    plan = _select.Plan({"result": result}, None, engine, allows_blanks=False)
    work = partial(result_as_series, plan)
    # Polars knows that `list.get` can fail, and so never runs it on rows that a filter has dropped.
    marker = polars.lit([REAL_ROWS]).list.get(0)
    if name in ARITHMETIC or options.get("strict"):
        # Polars' Parquet reader would try a filter on "" or 0 in place of a null. An aggregate
        # keeps the filter out of the reader, and that of a constant still streams.
        marker = marker.first()
    return polars.map_batches([*inputs, marker], work, is_elementwise=True)


def result_as_series(plan: _select.Plan, given: Sequence[Any], **_: object) -> Any:
    *inputs, marker = given
    # A constant or an aggregate comes as one row.
    rows = next((len(own) for own in inputs if len(own) != 1), 1)
    inputs = [own.new_from_index(0, rows) if len(own) == 1 != rows else own for own in inputs]
    are_real = len(marker) > 0 and marker[0] == REAL_ROWS
    table = {str(number): own if are_real else own.clear() for number, own in enumerate(inputs)}
    result = plan.run(table)["result"].alias(inputs[0].name)
    return result if are_real else result.clear(rows)
