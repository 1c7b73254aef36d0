"""Cuts a stage's steps into runs that work row by row, and the steps between them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import polars as pl

import gpu_arrow_strings as gas

from .program import PREFIX, RowStep
from .steps import Schema, Step, schema_after, selecting
from .translation import READABLE, Translator
from .trees import (
    Tree,
    Unsupported,
    column,
    columns_in,
    nodes,
    replaced,
    to_expr,
    to_tree,
    unnamed,
    with_operands,
)
from .values import MASK, Value

OPAQUE = {"Eval", "StructEval", "KeepName", "RenameAlias"}
"""In these, a column may have other rows than the table's, or its name may matter."""


@dataclass
class Run:
    schema: Schema
    """That of its input."""
    steps: list[RowStep]
    then: list[Step]
    """The steps up to the next run, which need other rows, such as a sum or a window."""


def has_plain_names(schema: Schema) -> bool:
    """Polars reads some names as selectors."""
    return not any(name in ("", "*") or name.startswith(("^", PREFIX)) for name in schema)


def cut_into_runs(steps: list[Step], schema: Schema) -> list[Run]:
    runs = [Run(schema, [], [])]
    then: list[Step]
    for step in steps:
        result = schema_after(step, schema)
        if not has_plain_names(schema) or not has_plain_names(result):
            raise Unsupported
        try:
            by_row, then = [RowStep(step, row_outputs(step, schema, result), result)], []
        except Unsupported:
            by_row, then = hoisted(step, schema, result)
        if by_row and runs[-1].then:
            runs.append(Run(schema, [], []))
        runs[-1].steps += by_row
        runs[-1].then += then
        schema = result
    return runs


def expanded(expr: pl.Expr, schema: Schema) -> Iterator[tuple[str, Tree]]:
    """The outputs of an expression, which has several if it holds a selector."""
    tree, outputs = to_tree(expr), schema_after(Step("select", [expr]), schema)
    selectors = [own for own in nodes(tree) if "Selector" in own]
    match unnamed(tree), selectors:
        case {"Function": {"function": {"StructExpr": {"SelectFields": _}}, "input": [own]}}, []:
            if tree != unnamed(tree) and len(outputs) != 1:
                raise Unsupported
            names = schema_after(Step("select", [to_expr(unnamed(tree))]), schema)
            trees = [field_of(own, name) for name in names]
        case _, []:
            trees = [tree]
        case _, [selector]:
            names = schema_after(Step("select", [to_expr(selector)]), schema)
            trees = [with_column(tree, selector, name) for name in names]
        case _:
            raise Unsupported
    # A function such as `concat_str` takes all the columns of a selector at once.
    if len(trees) != len(outputs) or any("SelectFields" in own for own in nodes(trees)):
        raise Unsupported
    return zip(outputs, trees, strict=True)


def with_column(tree: Tree, selector: Tree, name: str) -> Tree:
    return replaced(tree, lambda own: column(name) if own is selector else None)


def field_of(tree: Tree, name: str) -> Tree:
    return {"Function": {"input": [tree], "function": {"StructExpr": {"FieldByName": name}}}}


def check_operands(tree: Tree) -> Tree:
    tree = unnamed(tree)
    return tree if "Column" in tree else with_operands(tree, check_operands)


def row_outputs(step: Step, schema: Schema, result: Schema) -> dict[str, Tree]:
    if step.method == "unnest":
        structs = [expr.meta.output_name() for expr in step.exprs]
        if len(result) != len(schema) + sum(len(schema[own].fields) - 1 for own in structs):
            raise Unsupported  # A name is repeated, which Polars finds only as it runs.
        return {
            field.name: field_of(column(name), field.name)
            for name in structs
            for field in schema[name].fields
        }
    outputs = dict(pair for expr in step.exprs for pair in expanded(expr, schema))
    known = pl.Schema(schema, check_dtypes=False)
    for tree in outputs.values():
        check_operands(tree)
        meta = to_expr(tree).meta
        if meta.is_literal(allow_aliasing=True) and meta.is_scalar(schema=known):
            continue
        if not (meta.is_row_separable(schema=known) and meta.is_length_preserving(schema=known)):
            raise Unsupported
    # With no column to set its height, the result has one row.
    if not columns_in(list(outputs.values())):
        raise Unsupported
    if step.method == "filter" and (
        len(outputs) != 1 or [*schema_after(Step("select", step.exprs), schema).values()] != [MASK]
    ):
        raise Unsupported
    return outputs


def hoisted(step: Step, schema: Schema, result: Schema) -> tuple[list[RowStep], list[Step]]:
    """Splits a step such as `select(col("a").str.len_chars().sum())` into ours and the rest."""
    readable = {name for name, dtype in schema.items() if dtype in READABLE}
    translator = Translator(
        {name: Value(gas.col(name), schema[name], columns=frozenset([name])) for name in readable}
    )
    names: dict[Value, str] = {}
    outputs: dict[str, Tree] = {}

    def hoist(tree: dict[str, Any]) -> Tree | None:
        if OPAQUE & tree.keys() and translator.attempt(tree) is None:
            return tree
        value = translator.attempt(tree) if len(tree) == 1 and tree == unnamed(tree) else None
        # Polars may never evaluate it on the row that fails.
        if value is None or not value.calls or any(own.is_error for own in value.doubts):
            return None
        name = names.setdefault(value, f"{PREFIX}part_{len(names)}")
        outputs[name] = tree
        return {"Alias": [column(name), to_expr(tree).meta.output_name()]}

    try:
        pairs = [pair for expr in step.exprs for pair in expanded(expr, schema)]
    except Unsupported:
        return [], [step]
    exprs = [to_expr(replaced(unnamed(tree), hoist)).alias(name) for name, tree in pairs]
    if not outputs or (step.method == "filter" and len(exprs) != 1):
        return [], [step]
    first = Step("with_columns", [to_expr(tree).alias(name) for name, tree in outputs.items()])
    between, second = schema_after(first, schema), Step(step.method, exprs)
    if not result.items() <= schema_after(second, between).items():
        return [], [step]
    return [RowStep(first, outputs, between)], [second, selecting(result)]
