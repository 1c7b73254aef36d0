"""Polars' expressions as trees of JSON, which is the one form in which it shows all of them."""

from __future__ import annotations

import io
import json
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import polars as pl

from ..._catalogue import in_snake_case

Tree: TypeAlias = Any

MAX_EXPRESSION_BYTES = 200_000
"""A larger one holds a long list of constants, whose JSON takes too long to read."""

OPERAND_KEYS = {
    "BinaryExpr": ("left", "right"),
    "Ternary": ("predicate", "truthy", "falsy"),
    "Cast": ("expr",),
    "Eval": ("expr",),
}
NAMESPACES = {"StringExpr": "str", "ListExpr": "list", "TemporalExpr": "dt"}
METHOD_NAMES = {
    "Lowercase": "to_lowercase",
    "Uppercase": "to_uppercase",
    "Titlecase": "to_titlecase",
    "ZFill": "zfill",
    "SplitN": "splitn",
    "SplitRegex": "split",
    "Length": "len",
}


class Unsupported(Exception):
    """Our answer might not be Polars' own, so this part is left to Polars."""


def to_tree(expr: pl.Expr) -> Tree:
    # Serialising a Python function would pickle all that it refers to.
    if "python_udf" in str(expr):
        raise Unsupported
    try:
        if len(expr.meta.serialize()) > MAX_EXPRESSION_BYTES:
            raise Unsupported
        text = expr.meta.serialize(format="json")
        is_exact = pl.Expr.deserialize(io.StringIO(text), format="json").meta.eq(expr)
    except pl.exceptions.PolarsError:
        is_exact = False
    if not is_exact:  # JSON has no NaN, for one.
        raise Unsupported
    return json.loads(text)


def to_expr(tree: Tree) -> pl.Expr:
    return pl.Expr.deserialize(io.StringIO(json.dumps(tree)), format="json")


def column(name: str) -> Tree:
    return {"Column": name}


def variant(value: Tree) -> tuple[str, Any]:
    """The name and the fields of a value of one of Polars' enums."""
    return (value, None) if isinstance(value, str) else next(iter(value.items()))


def nodes(tree: Tree) -> Iterator[dict[str, Any]]:
    waiting = [tree]
    while waiting:
        own = waiting.pop()
        if type(own) is list:
            waiting += own
        elif type(own) is dict:
            yield own
            if "Literal" not in own:
                waiting += own.values()


def columns_in(tree: Tree) -> set[str]:
    return {node["Column"] for node in nodes(tree) if "Column" in node} - {""}


def replaced(tree: Tree, change: Callable[[dict[str, Any]], Tree | None]) -> Tree:
    """Puts what `change` gives in place of each outermost node for which it gives something."""
    if isinstance(tree, list):
        return [replaced(own, change) for own in tree]
    if not isinstance(tree, dict) or "Literal" in tree:
        return tree
    return change(tree) or {key: replaced(own, change) for key, own in tree.items()}


def with_operands(tree: Tree, change: Callable[[Tree], Tree]) -> Tree:
    """Changes the operands of a node whose value depends on nothing but their values."""
    kind, body = variant(tree)
    if kind == "Literal":
        return tree
    # A struct takes the names of its operands, and a list's expression may read other columns.
    if kind == "Function" and body["function"] != "AsStruct":
        return {kind: {**body, "input": list(map(change, body["input"]))}}
    if kind in OPERAND_KEYS and not (kind == "Eval" and columns_in(body["evaluation"])):
        return {kind: {**body, **{key: change(body[key]) for key in OPERAND_KEYS[kind]}}}
    raise Unsupported


def operands(tree: Tree) -> list[Tree]:
    kind, body = variant(tree)
    return (
        body["input"] if kind == "Function" else [body[own] for own in OPERAND_KEYS.get(kind, ())]
    )


def unnamed(tree: Tree) -> Tree:
    match tree:
        case {"Alias": [inner, _]} | {"KeepName": inner} | {"RenameAlias": {"expr": inner}}:
            return unnamed(inner)
    return tree


def conjuncts(tree: Tree) -> list[Tree]:
    match unnamed(tree):
        case {"Function": {"function": {"Boolean": "AllHorizontal"}, "input": [_, _, *_] as parts}}:
            return [own for part in parts for own in conjuncts(part)]
        case {"BinaryExpr": {"left": left, "op": "And", "right": right}}:
            return [*conjuncts(left), *conjuncts(right)]
    return [tree]


def call_name(tree: Tree) -> str | None:
    """The name of a call in one of the namespaces, such as "str.contains"."""
    match tree:
        case {"Function": {"function": dict(function)}} if variant(function)[0] in NAMESPACES:
            namespace, own = variant(function)
            kind, options = variant(own)
            name = METHOD_NAMES.get(kind) or in_snake_case(kind)
            suffix = "_all" if kind == "Replace" and options["n"] < 0 else ""
            return f"{NAMESPACES[namespace]}.{name}{suffix}"
    return None


def call_names(tree: Tree) -> list[str]:
    return list(filter(None, map(call_name, nodes(tree))))


def constant(tree: Tree, *kinds: type | None) -> Any:
    """The value of a literal that has one of these types, where None stands for a null."""
    match tree:
        case {"Literal": {"Scalar": {"Null": _}}} if None in kinds:
            return None
        case {
            "Literal": {"Scalar": {"String": value} | {"Boolean": value}}
            | {"Dyn": {"Int": value} | {"Float": value}}
        } if type(value) in kinds:
            return value
    raise Unsupported


def words(tree: Tree) -> tuple[str, ...]:
    """The texts of a literal list that has no null."""
    match tree:
        case {"Literal": {"Scalar": {"List": stream}}}:
            texts = pl.read_ipc_stream(bytes(stream)).to_series()
            if texts.dtype == pl.String and not texts.has_nulls():
                return tuple(texts.to_list())
    raise Unsupported
