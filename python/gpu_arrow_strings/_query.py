"""`select` on each kind of source, and a query as a value."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from . import _batches, _libraries, _polars, _re, _readers, _select, _spark, _workers
from ._columns import Expr
from ._engine import Engine


def select(
    table: Any,
    /,
    *columns: str | Expr | Sequence[str | Expr] | Mapping[str, object],
    where: Expr | None = None,
    engine: Engine | None = None,
    **outputs: object,
) -> Any:
    """Keeps the rows for which `where` is true, and computes the named outputs for them.

    `table` is one of pyarrow, pandas, Polars or cuDF, a LazyFrame, pyarrow's RecordBatchReader, an
    iterator of batches, a dict of columns, or any value with Arrow's PyCapsule interface. The same
    kind comes back. A Dataset or Scanner of pyarrow gives a RecordBatchReader.

    `columns` are the names of columns to keep, lists of those, or dicts of outputs whose names are
    no keywords. "*" keeps every column: an output then takes the place of the column that has its
    name, or else comes last. With neither `columns` nor `outputs`, every column is kept.
    """
    return run(_select.Plan((*columns, outputs), where, engine), table)


def explain(
    *columns: str | Expr | Sequence[str | Expr] | Mapping[str, object],
    where: Expr | None = None,
    engine: Engine | None = None,
    **outputs: object,
) -> str:
    """The steps that `select` takes for these arguments, one a line. Equal ones are run once."""
    return str(Query(*columns, outputs, where=where, engine=engine))


class Query:
    """The arguments of `select` without the table, built once. It pickles, and is a batch function
    for Spark's `mapInArrow`, Ray Data's `map_batches` and the `map` of Hugging Face datasets."""

    __slots__ = ("_plan",)

    def __init__(
        self,
        /,
        *columns: str | Expr | Sequence[str | Expr] | Mapping[str, object],
        where: Expr | None = None,
        engine: Engine | None = None,
        **outputs: object,
    ) -> None:
        self._plan = _select.Plan((*columns, outputs), where, engine)

    def __call__(self, table: Any, /) -> Any:
        """As `select`. The batches of Spark, Ray and datasets get types that those take."""
        _workers.note_work_from_parent()
        if isinstance(table, Mapping):
            return _batches.run(self._plan, table)
        result = run(self._plan, table)
        if is_iterator(table) and _spark.is_in_task():
            return _spark.with_spark_types(result)
        return result

    def schema(self, source: Any, /) -> Any:
        """The schema of the result for input of this schema: one of pyarrow, Polars or Spark."""
        plan = self._plan.by_types_alone()
        if is_of(source, "pyarrow", "Schema"):
            return _readers.result_schema(plan, source)
        if is_of(source, "polars", "Schema"):
            return plan.run(sys.modules["polars"].DataFrame(schema=source)).schema
        if is_of(source, "pyspark.sql.types", "StructType"):
            return _spark.result_schema(plan, source)
        raise TypeError(
            f"expected a schema of pyarrow, Polars or Spark, not {type(source).__name__}"
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return received_query, (self._plan,)

    def __str__(self) -> str:
        plan = self._plan
        return _re.with_own_patterns(str(plan.native_select(plan.outputs, plan.keeps_all)))

    def __repr__(self) -> str:
        names = ["*"] * self._plan.keeps_all + list(self._plan.outputs)
        return f"<Query of {names}{'' if self._plan.where is None else ', with a filter'}>"


def received_query(plan: _select.Plan) -> Query:
    _workers.note_work_from_parent()
    query = Query.__new__(Query)
    query._plan = plan
    return query


def is_of(value: object, module: str, kind: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(module), kind, ()))


def is_iterator(table: object) -> bool:
    return isinstance(table, Iterator) and not _libraries.has_capsules(type(table))


def run(plan: _select.Plan, table: Any) -> Any:
    if is_of(table, "pyarrow", "RecordBatchReader"):
        return _readers.run_on_reader(plan, table, table.schema)
    if is_of(table, "pyarrow.dataset", "Dataset"):
        return _readers.run_on_dataset(plan, table)
    if is_of(table, "pyarrow.dataset", "Scanner"):
        return _readers.run_on_reader(plan, _readers.when_asked(table), table.projected_schema)
    if is_of(table, "polars", "LazyFrame"):
        return _polars.select(plan.by_types_alone(), table)
    if is_iterator(table):
        return _readers.run_on_batches(plan, table)
    return plan.run(table)
