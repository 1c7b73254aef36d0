"""From one of Polars' expressions to ours, where the two are sure to agree."""

from __future__ import annotations

import dataclasses
import functools
import json
import operator
from collections.abc import Callable, Mapping
from typing import Any

import polars as pl

import gpu_arrow_strings as gas

from . import parsing
from .patterns import is_search, string_set
from .strings import TEXTS, position, string_call
from .trees import Tree, Unsupported, call_name, constant, unnamed, variant, words
from .values import COUNT, FLOAT, INTEGER, INTEGER_RANGES, MASK, TEXT, Call, Doubt, Value

COMPARISONS = {
    "Eq": operator.eq,
    "NotEq": operator.ne,
    "Lt": operator.lt,
    "LtEq": operator.le,
    "Gt": operator.gt,
    "GtEq": operator.ge,
}
ARITHMETIC = {"Plus": operator.add, "Minus": operator.sub, "Multiply": operator.mul}
BOUNDS = {"Both": "GtEq LtEq", "Left": "GtEq Lt", "Right": "Gt LtEq", "None": "Gt Lt"}
READABLE = (TEXT, MASK, FLOAT, TEXTS, *INTEGER_RANGES, *parsing.TIMES)
EXACT_AS_FLOAT = 2**53


def is_integer(value: Value) -> bool:
    if value.dtype is None:
        return type(value.expr) is int and value.expr in INTEGER_RANGES[INTEGER]
    return value.dtype in INTEGER_RANGES


def is_float(value: Value) -> bool:
    """Whether it is a float, or an integer that a float holds exactly."""
    if value.dtype is None:
        return value.expr is not None and (
            type(value.expr) is float or abs(value.expr) <= EXACT_AS_FLOAT
        )
    return value.dtype in (FLOAT, COUNT, pl.Int32())


def common_dtype(values: list[Value]) -> Any:
    """The one dtype of several alternatives, which each literal among them must fit."""
    dtypes = {own.dtype for own in values if own.dtype is not None}
    if len(dtypes) != 1:
        raise Unsupported
    [dtype] = dtypes
    span = INTEGER_RANGES.get(dtype, ())
    literals = [own.expr for own in values if own.dtype is None and own.expr is not None]
    if dtype not in (TEXT, MASK, FLOAT, *INTEGER_RANGES) or not all(
        type(own) is int and own in span for own in literals
    ):
        raise Unsupported
    return dtype


def compared(name: str, left: Value, right: Value) -> Value:
    are_alike = left.dtype == right.dtype and left.dtype in (TEXT, MASK)
    if not (are_alike or any(kind(left) and kind(right) for kind in (is_integer, is_float))):
        raise Unsupported
    return Value(COMPARISONS[name](left.expr, right.expr), MASK)


def binary(name: str, left: Value, right: Value) -> Value:
    if name in COMPARISONS:
        return compared(name, left, right)
    if name in ("And", "LogicalAnd"):
        return Value(left.of(MASK) & right.of(MASK), MASK)
    if name in ("Or", "LogicalOr"):
        return Value(left.of(MASK) | right.of(MASK), MASK)
    if name == "Plus" and left.dtype == TEXT:
        return Value(gas.concat(left.expr, right.of(TEXT)), TEXT)
    if not (is_integer(left) and is_integer(right)):
        raise Unsupported
    # A narrower integer wraps in Polars. So does an Int64, where we fail and Polars takes over.
    if name in ARITHMETIC and INTEGER in (left.dtype, right.dtype):
        return Value(ARITHMETIC[name](left.expr, right.expr), INTEGER)
    # Polars divides by a constant through its reciprocal, which rounds differently.
    if name == "TrueDivide" and right.calls:
        return Value(left.expr / right.of(COUNT, INTEGER), FLOAT)
    if name == "Modulus" and right.dtype is None and right.expr > 0:
        return Value(left.expr % right.expr, common_dtype([left, right]))
    raise Unsupported


def as_text(value: Value) -> gas.Expr:
    is_text = value.dtype == TEXT
    return value.expr if is_text else gas.to_text(value.of(MASK, *INTEGER_RANGES))


def cast(value: Value, target: Tree, is_strict: bool) -> Value:
    if target == "String":
        return Value(as_text(value), TEXT)
    dtype = parsing.dtype_named(target)
    if value.dtype == TEXT:
        return parsing.number(value.expr, dtype, is_strict)
    if dtype != INTEGER:
        raise Unsupported
    return Value(value.of(*INTEGER_RANGES), INTEGER)


def joined(texts: list[Any], delimiter: str) -> Value:
    parts = [own for text in texts for own in (delimiter, text)][1:]
    parts = [own for own in parts if not isinstance(own, str) or own]
    return Value(gas.concat(*parts) if len(parts) > 1 else parts[0], TEXT)


def list_call(function: Tree, items: Value, options: list[Tree]) -> Value:
    if not isinstance(items.dtype, pl.List):
        raise Unsupported
    match variant(function), options:
        case ("Length", _), []:
            return Value(gas.list_length(items.expr), COUNT)
        case ("Get", gives_null), [index]:
            at = position(index)
            if items.pieces_of is None:
                item = gas.list_element(items.expr, at)
                is_past = gas.list_length(items.expr) <= max(at, -1 - at)
            else:
                item = gas.split_part(*items.pieces_of, at)
                is_past = gas.is_null(item) & ~gas.is_null(items.pieces_of[0])
            doubts = () if gives_null else (Doubt(is_past, is_error=True),)
            return Value(item, items.dtype.inner, doubts)
        case ("Join", True), [separator]:
            return Value(gas.list_join(items.of(TEXTS), constant(separator, str)), TEXT)
        case ("Sum", _), []:
            total = gas.list_sum(items.of(pl.List(MASK), pl.List(INTEGER)))
            return Value(total, COUNT if items.dtype.inner == MASK else INTEGER)
        case ("DropNulls", _), []:
            return Value(gas.list_filter(items.of(TEXTS), ~gas.is_null(items.expr)), TEXTS)
        case ("Contains", {"nulls_equal": True}), [item]:
            return Value(gas.list_sum(items.of(TEXTS) == constant(item, str)) > 0, MASK)
    raise Unsupported


class Translator:
    """Knows the columns of one table, or the `element` of one list."""

    def __init__(self, columns: Mapping[str, Value], element: Value | None = None) -> None:
        self.columns, self.element = columns, element
        self.known: dict[str, Value | None] = {}

    def attempt(self, tree: Tree) -> Value | None:
        """Equal trees give the same value. The names in `columns` must keep their meanings."""
        key = json.dumps(tree)
        if key not in self.known:
            try:
                self.known[key] = self.translate(unnamed(tree))
            except (Unsupported, ValueError, TypeError, OverflowError):
                self.known[key] = None
        return self.known[key]

    def translate(self, tree: Tree) -> Value:
        match tree:
            case "Element" | {"Column": ""} if self.element is not None:
                return self.element
            case {"Column": name} if name in self.columns:
                return self.columns[name]
            case {"Literal": {"Scalar": {"Null": dtype}}} if dtype != "Null":
                raise Unsupported
            case {"Literal": _}:
                value = constant(tree, str, bool, int, float, None)
                dtype = {str: TEXT, bool: MASK}.get(type(value))
                return Value(value if dtype is None else gas.lit(value), dtype)
        operands: list[Value] = []

        def operand(own: Tree) -> Value:
            value = self.attempt(own)
            if value is None:
                raise Unsupported
            operands.append(value)
            return value

        result = self.call(tree, operand)
        is_nested = self.element is not None and result.dtype.is_nested()
        if is_nested or not any(own.columns for own in operands):
            raise Unsupported
        for own in operands:
            result.inherit(own)
        if (call := described(tree, operands[0])) is not None:
            result.calls[call] = result.columns
        return result

    def call(self, tree: Tree, operand: Callable[[Tree], Value]) -> Value:
        match tree:
            case {"BinaryExpr": {"left": left, "op": name, "right": right}}:
                return binary(name, operand(left), operand(right))
            case {"Ternary": {"predicate": predicate, "truthy": truthy, "falsy": falsy}}:
                mask, values = operand(predicate).of(MASK), [operand(truthy), operand(falsy)]
                dtype = common_dtype(values)
                return Value(gas.if_else(mask, values[0].expr, values[1].expr), dtype)
            case {"Cast": {"expr": inner, "dtype": {"Literal": target}, "options": options}}:
                if options in ("Strict", "NonStrict"):
                    return cast(operand(inner), target, options == "Strict")
            case {
                "Eval": {"expr": items, "evaluation": body, "variant": "List" | "ListAgg" as how}
            }:
                return evaluated(operand(items), body, how == "ListAgg")
            case {"Function": {"function": function, "input": [_, *_] as inputs}}:
                return function_call(function, inputs, operand)
        raise Unsupported


def function_call(function: Tree, inputs: list[Tree], operand: Callable[[Tree], Value]) -> Value:
    first, options = operand(inputs[0]), inputs[1:]
    match function:
        case {"StringExpr": {"ConcatHorizontal": {"delimiter": between, "ignore_nulls": False}}}:
            return joined([as_text(operand(own)) for own in inputs], between)
        case {"StringExpr": {"Format": {"format": form, "insertions": places, "specs": []}}}:
            ends, raw = [0, *places, len(form.encode())], form.encode()
            texts: list[Any] = [raw[: ends[1]].decode()]
            for own, start, end in zip(inputs, ends[1:], ends[2:], strict=False):
                texts += [as_text(operand(own)), raw[start:end].decode()]
            return joined(texts, "")
        case {"StringExpr": "StartsWith" | "EndsWith" | {"Contains": {"literal": True}} as own} if (
            "Literal" not in options[0]
        ):
            name = {"StartsWith": "starts_with", "EndsWith": "ends_with"}.get(str(own), "contains")
            return Value(getattr(gas, name)(first.of(TEXT), operand(options[0]).of(TEXT)), MASK)
        case {"StringExpr": own}:
            return string_call(own, first.of(TEXT), options)
        case {"ListExpr": own}:
            return list_call(own, first, options)
        case {"TemporalExpr": {"ToString": form}}:
            return parsing.printed_time(first, form)
        case {"StructExpr": {"FieldByName": name}} if first.fields and name in first.fields:
            return dataclasses.replace(first.fields[name])
        case {"StructExpr": {"RenameFields": names}} if first.fields:
            fields = dict(zip(names, first.fields.values(), strict=True))
            dtype = pl.Struct(dict.fromkeys(names, TEXT))
            if len(fields) == len(names):
                return Value(None, dtype, fields=fields, is_valid=first.is_valid)
        case "FillNull" | "Coalesce" if options:
            values = list(map(operand, inputs))
            dtype = common_dtype(values)
            return Value(functools.reduce(gas.fill_null, (own.expr for own in values)), dtype)
        case {"Boolean": "Not"}:
            return Value(~first.of(MASK), MASK)
        case {"Boolean": "IsNull" | "IsNotNull" as name}:
            is_null = gas.is_null(first.of(TEXT, MASK, FLOAT, *INTEGER_RANGES, *parsing.TIMES))
            return Value(is_null if name == "IsNull" else ~is_null, MASK)
        case {"Boolean": "AllHorizontal" | "AnyHorizontal" as name}:
            combine = operator.and_ if name == "AllHorizontal" else operator.or_
            return Value(functools.reduce(combine, (operand(own).of(MASK) for own in inputs)), MASK)
        case {"Boolean": {"IsBetween": {"closed": closed}}}:
            bounds = zip(BOUNDS[closed].split(), map(operand, options), strict=True)
            above, below = (compared(name, first, bound).expr for name, bound in bounds)
            return Value(above & below, MASK)
        case {"Boolean": {"IsIn": {"nulls_equal": False}}}:
            return Value(gas.is_in(first.of(TEXT), string_set(words(options[0]))), MASK)
    raise Unsupported


def evaluated(items: Value, body: Tree, is_aggregate: bool) -> Value:
    """Our functions work on the items of a list, so `element` is the list itself."""
    if not isinstance(items.dtype, pl.List):
        raise Unsupported
    translator = Translator({}, Value(items.expr, items.dtype.inner, columns=items.columns))

    def for_items(tree: Tree) -> Value:
        value = translator.attempt(tree)
        if value is None or not value.columns:
            raise Unsupported
        return value

    match body:
        case {"Filter": {"input": "Element" | {"Column": ""}, "by": by}} if not is_aggregate:
            each = for_items(by)
            result = Value(gas.list_filter(items.expr, each.of(MASK)), items.dtype)
        case {
            "Function": {
                "input": [mask],
                "function": {"Boolean": {"Any": how} | {"All": how} as own},
            }
        } if is_aggregate and how["ignore_nulls"]:
            each = for_items(mask)
            is_any = "Any" in own
            count = gas.list_sum(each.of(MASK) if is_any else ~each.of(MASK))
            result = Value(count > 0 if is_any else count == 0, MASK)
        case _ if not is_aggregate:
            each = for_items(body)
            result = Value(each.expr, pl.List(each.dtype))
        case _:
            raise Unsupported
    result.doubts = tuple(Doubt(gas.list_sum(own.mask) > 0, own.is_error) for own in each.doubts)
    result.calls = dict(each.calls)
    return result


def described(tree: Tree, first: Value) -> Call | None:
    """The call that a node makes, if it works on text."""
    kind, body = variant(tree)
    if (name := call_name(tree)) is not None:
        match body["input"][1:2], body["function"]:
            case _, {"StringExpr": {"Contains": {"literal": True}} | {"CountMatches": True}}:
                return Call(name, is_search=True)
            case [{"Literal": {"Scalar": {"String": pattern}}}], _:
                return Call(name, is_search(pattern))
        return Call(name)
    if kind == "Eval":
        return Call("list.filter" if "Filter" in body["evaluation"] else "list.eval")
    is_on_text = first.dtype == TEXT
    if kind == "Cast" and (is_on_text or body["dtype"] == {"Literal": "String"}):
        return Call("cast")
    if is_on_text and kind == "BinaryExpr":
        return Call("str.concat_horizontal" if body["op"] == "Plus" else "comparison")
    return Call("is_in") if kind == "Function" and "IsIn" in str(body["function"]) else None
