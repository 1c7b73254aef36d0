"""Steps that work row by row, as one query of ours and whatever is left for Polars after it."""

from __future__ import annotations

import functools
import operator
from dataclasses import dataclass
from typing import Literal, NamedTuple

import polars as pl

import gpu_arrow_strings as gas

from ..._select import Plan
from ..host import Host
from .steps import Schema, Step, applied, lazy, selecting
from .translation import READABLE, Translator
from .trees import (
    Tree,
    Unsupported,
    call_names,
    column,
    columns_in,
    conjuncts,
    operands,
    replaced,
    to_expr,
    unnamed,
    variant,
    with_operands,
)
from .values import MASK, Call, Doubt, Value

PREFIX = "__gas_"
"""Of the columns that we add. A table that has such a name is left to Polars."""
DOUBT, HEIGHT = f"{PREFIX}doubt", f"{PREFIX}height"
MAX_FAILED_BATCHES = 3
"""After this many in a row, each of which was worked twice, Polars runs the rest."""

NO_TWIN = "no function here is sure to give its answer"
IN_THE_INPUT = "Polars applies the filter as it reads the input"
FAILED = "a batch has rows that only Polars can answer"
WITHOUT_PUSH_DOWN = pl.QueryOptFlags(predicate_pushdown=False)


class RowStep(NamedTuple):
    """A step whose result in each row depends on that row alone."""

    step: Step
    outputs: dict[str, Tree]
    """A filter has its predicate, under any name."""
    schema: Schema
    """That of its result."""


def cannot_fail(tree: Tree) -> bool:
    """For the node itself, whatever its operands do."""
    kind, body = variant(tree)
    if kind == "Function":
        return variant(body["function"])[0] in ("Boolean", "FillNull", "Coalesce")
    return kind != "Eval" and (kind != "Cast" or body["options"] != "Strict")


def any_of(doubts: list[Doubt]) -> gas.Expr:
    return functools.reduce(operator.or_, (own.mask for own in dict.fromkeys(doubts)))


class Builder:
    """Follows the steps, and gives each column that they make a name of its own."""

    def __init__(self, schema: Schema, readable: set[str], takes_first_filters: bool) -> None:
        """The last says whether we take filters that read only the input's own columns."""
        self.schema, self.takes_first_filters = schema, takes_first_filters
        self.names = {name: name for name in schema}
        """From the names that the user sees to ours."""
        self.values = {
            name: Value(gas.col(name), dtype, columns=frozenset([name]))
            for name, dtype in schema.items()
            if name in readable and dtype in READABLE
        }
        self.translator = Translator(self.values)
        self.value_names: dict[Value, str] = {}
        self.first: list[Tree] = []
        """The filters that Polars applies to the input, and may push into a scan."""
        self.where: list[Value] = []
        self.errors_before_where: list[str] = []
        self.rest: list[tuple[str | None, Tree]] = []
        """The columns that Polars computes after us, and its filters, which have no name."""
        self.plain: list[Step] = []
        """The steps less the `first` filters, for a batch that Polars runs."""
        self.rest_may_fail = False

    def name_of(self, value: Value) -> str:
        name = self.value_names.setdefault(value, f"{PREFIX}{len(self.value_names)}")
        self.values[name] = value
        return name

    def renamed(self, tree: Tree) -> Tree:
        return replaced(tree, lambda own: own.get("Column") and column(self.names[own["Column"]]))

    def offloaded(self, tree: Tree) -> Tree:
        """With a column in place of each largest part that we compute."""
        tree = unnamed(tree)
        if "Column" in tree:
            return tree
        value = self.translator.attempt(tree)
        if value is not None and value.calls:
            return column(self.name_of(value))
        self.rest_may_fail |= not cannot_fail(tree)
        return with_operands(tree, self.offloaded)

    def add(self, row_step: RowStep) -> None:
        step, outputs, schema = row_step
        if step.method == "filter":
            self.add_filter(*outputs.values())
            return
        made = {}
        for name, tree in outputs.items():
            tree = self.offloaded(self.renamed(tree))
            made[name] = tree.get("Column") or f"{PREFIX}rest_{len(self.rest)}"
            if "Column" not in tree:
                self.rest.append((made[name], tree))
        self.names = {name: made.get(name) or self.names[name] for name in schema}
        self.plain.append(step)

    def is_safe(self, tree: Tree) -> bool:
        if (value := self.translator.attempt(tree)) is not None:
            return not any(own.is_error for own in value.doubts)
        tree = unnamed(tree)
        return cannot_fail(tree) and all(map(self.is_safe, operands(tree)))

    def has_work(self, tree: Tree) -> bool:
        """Comparisons alone are none: a scan decides many of them by its statistics."""
        if (value := self.translator.attempt(tree)) is not None:
            return any("." in own.name for own in value.calls)
        return any(map(self.has_work, operands(unnamed(tree))))

    def add_filter(self, predicate: Tree) -> None:
        # Polars evaluates every part on every row, which shows if one of them fails.
        parts = conjuncts(predicate)
        if not all(self.is_safe(self.renamed(own)) for own in parts):
            parts = [predicate]
        for part in parts:
            tree = self.renamed(part)
            value, read = self.translator.attempt(tree), columns_in(tree)
            follows_filter = any(own.method == "filter" for own in self.plain)
            if (
                read <= self.schema.keys()
                and not (self.takes_first_filters and self.has_work(tree))
                and (not follows_filter or self.is_safe(tree))
            ):
                self.first.append(tree)
                continue
            if value is not None and value.calls and value.dtype == MASK and not self.rest_may_fail:
                self.where.append(value)
                self.errors_before_where = list(self.value_names.values())
            else:
                self.rest.append((None, self.offloaded(tree)))
            self.plain.append(Step("filter", [to_expr(part)]))

    def finish(self, host: Host, schema: Schema) -> Program:
        """`schema` has the columns that are wanted of the last step."""
        if not schema:  # Only the height is wanted, and a column must carry it.
            schema, self.names[HEIGHT] = {HEIGHT: MASK}, self.name_of(Value(gas.lit(True), MASK))
            self.plain.append(Step("with_columns", [pl.lit(True).alias(HEIGHT)]))
        needed, rest = {self.names[name] for name in schema}, []
        left = [(own, IN_THE_INPUT) for own in call_names(self.first)]
        for name, tree in reversed(self.rest):
            if name is None or name in needed:
                needed |= columns_in(tree)
                left += [(own, NO_TWIN) for own in call_names(tree)]
                expr = to_expr(tree)
                rest.append(
                    Step("with_columns", [expr.alias(name)]) if name else Step("filter", [expr])
                )
        rest.reverse()
        computed = {name: own for own, name in self.value_names.items() if name in needed}
        outputs: dict[str, gas.Expr] = {}
        finished = [finishing(name, own, outputs) for name, own in computed.items()]
        results = Step("select", [pl.col(self.names[name]).alias(name) for name in schema])

        whole = Value(None, None)
        for own in (*self.where, *computed.values()):
            whole.inherit(own)
        where = None
        if self.where:
            # A doubtful row passes the filter, so that it is seen in the result.
            earlier = [computed[name] for name in self.errors_before_where if name in computed]
            doubts = [doubt for own in earlier for doubt in own.doubts if doubt.is_error]
            doubts += [doubt for own in self.where for doubt in own.doubts]
            where = functools.reduce(operator.and_, (own.expr for own in self.where))
            where = where | any_of(doubts) if doubts else where
        if whole.doubts:
            outputs[DOUBT] = any_of(list(whole.doubts))
        kept = [name for name in self.schema if name in needed]
        inputs = {name: own for name, own in self.schema.items() if name in needed | whole.columns}
        padding = [
            pl.lit(None, own).alias(name) for name, own in self.schema.items() if name not in inputs
        ]
        return Program(
            host=host,
            query=Plan(({name: gas.col(name) for name in kept}, outputs), where, host.engine),
            first=[Step("filter", [to_expr(own)]) for own in self.first],
            inputs=inputs,
            rest=[Step("with_columns", finished), *rest, results],
            plain=[Step("with_columns", padding), *self.plain, selecting(schema)],
            schema=schema,
            calls=whole.calls,
            left=left,
            has_rest=bool(rest),
        )


def finishing(name: str, value: Value, outputs: dict[str, gas.Expr]) -> pl.Expr:
    """Adds the outputs that a value needs, and gives what makes Polars' own column of them."""
    if value.fields is None:
        outputs[name] = value.expr
        return pl.col(name).cast(value.dtype)
    fields = []
    for place, (field_name, field) in enumerate(value.fields.items()):
        outputs[f"{name}_{place}"] = field.expr
        fields.append(pl.col(f"{name}_{place}").alias(field_name))
    if value.is_valid is None:
        return pl.struct(fields).alias(name)
    outputs[name] = value.is_valid
    return pl.when(pl.col(name)).then(pl.struct(fields)).alias(name)


@dataclass
class Program:
    """A function from a batch of `inputs` to one of `schema`."""

    host: Host
    query: Plan
    first: list[Step]
    """The filters that a batch must have passed."""
    inputs: Schema
    rest: list[Step]
    plain: list[Step]
    schema: Schema
    calls: dict[Call, frozenset[str]]
    left: list[tuple[str, str]]
    """The calls that Polars makes, each with the reason."""
    has_rest: bool
    engine: Literal["in-memory", "streaming"] = "in-memory"
    """The engine of Polars for its share of a batch."""
    is_eager: bool = False
    """Eagerly, Polars does not optimise, and so meets every row that fails."""
    is_counted: bool = False
    failures: int = 0

    def check(self) -> None:
        """Runs on no rows, to see that the types fit and that the result has Polars' schema."""
        result = self.run_here(pl.DataFrame(schema=self.inputs))
        if list(result.schema.items()) != list(self.schema.items()):
            raise Unsupported

    def run_here(self, batch: pl.DataFrame) -> pl.DataFrame:
        result: pl.DataFrame = self.query.run(batch)
        if DOUBT in self.query.outputs and result.get_column(DOUBT).any():
            raise Unsupported
        rest = applied(self.rest, lazy(result))
        if self.is_eager:
            return rest._collect_eager(optimizations=pl.QueryOptFlags._eager())
        engine = self.engine if self.has_rest else "in-memory"
        return rest.collect(engine=engine, optimizations=WITHOUT_PUSH_DOWN)

    def __call__(self, batch: pl.DataFrame) -> pl.DataFrame:
        if self.host.is_active and self.failures < MAX_FAILED_BATCHES:
            try:
                result = self.run_here(batch)
            except Exception:  # Polars now gives its own answer or its own error.
                self.failures += 1
                for call in self.calls:
                    self.host.left(call.name, FAILED)
            else:
                self.failures = 0
                self.count()
                return result
        plain = applied(self.plain, lazy(batch))
        if self.is_eager:
            return plain._collect_eager(optimizations=pl.QueryOptFlags._eager())
        return plain.collect(engine=self.engine)

    def count(self) -> None:
        """Counts each call once for the query, and not for each batch."""
        was_counted, self.is_counted = self.is_counted, True
        if not was_counted:
            for call in self.calls:
                self.host.took(call.name)
            for name, reason in self.left:
                self.host.left(name, reason)
