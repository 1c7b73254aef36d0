"""One call: from the caller's columns to the native ones, and back."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from . import _columns, _constants, _libraries, _native
from ._errors import OptionError, brief
from ._patterns import Compiled, check_rule_order, is_unordered, texts

if TYPE_CHECKING:
    from ._engine import Engine

NOT = "not"
"""Not in the catalogue, and only an operator here."""
REDUCTIONS = ("any", "all")
LIST_OPTIONS = ("patterns", "replacements")
GUESSED_TYPES = re.compile(r"Float|Int8|Dictionary\(.*(Float|Null)")
"""What pandas and cuDF take a column of text for, if they find no value in it."""

_Result = TypeVar("_Result")


def native_engine(engine: Engine | None) -> _native.Engine | None:
    native = getattr(engine, "_native", None)
    if engine is not None and not isinstance(native, _native.Engine):
        raise TypeError(f"expected an Engine, not {type(engine).__name__}")
    return native


def expression(value: Any) -> _columns.Expr:
    if isinstance(value, _columns.Expr):
        return value
    if _libraries.of_column(type(value)) is not None:
        raise TypeError(f"expected an expression or a constant, not {type(value).__name__}")
    return _columns.lit(value)


def plain_option(name: str, value: Any) -> Any:
    if isinstance(value, str):
        return [value] if name == "replacements" else value
    if isinstance(value, int | Compiled):
        return value
    if isinstance(value, bytes | re.Pattern):
        raise OptionError(f"the option {name!r} cannot be {type(value).__name__}: give a str")
    if name == "replacements" and isinstance(value, Mapping):
        raise OptionError(f"the option {name!r} cannot be a dict: give its values()")
    value = _constants.plain(value)
    if isinstance(value, str) or not isinstance(value, Iterable):
        return value
    if name not in LIST_OPTIONS:
        raise OptionError(f"the option {name!r} is one value for the whole column")
    items = texts(value)
    for place, item in enumerate(items):
        if not isinstance(item, str):
            raise OptionError(f"item {place} of the option {name!r} is {brief(item)}, not a str")
    return items


def check_positions(name: str, given: dict[str, Any], plain: dict[str, Any]) -> None:
    """Refuses a set wherever the position of a pattern counts."""
    if name.startswith("regexp_") and isinstance(plain["patterns"], list):
        check_rule_order(given["patterns"], plain["patterns"])
    replacements = plain.get("replacements")
    has_several = isinstance(replacements, list) and len(replacements) > 1
    if has_several and any(map(is_unordered, given.values())):
        raise OptionError("words and replacements pair by position, and a set has no order")


def run(
    name: str, operands: Sequence[Any], options: dict[str, Any], engine: _native.Engine | None
) -> Any:
    """On native operands and options."""
    if name == NOT and isinstance(operands[0], _native.Expr):
        return operands[0].negated()
    if name == NOT:
        # Unlike the library's `not` of an uploaded mask, this takes lists too.
        name, operands = "eq", [operands[0], _columns.lit(False)._native]
    return _native.call(name, operands, options, engine)


def retyped_if_blank(native: Any) -> Any:
    """Nulls that may stand for text, in place of a column that has a guessed type and no value."""
    if isinstance(native, _native.Expr) or not GUESSED_TYPES.match(native.type_name()):
        return native
    if isinstance(native, _native.Host):
        is_blank = native.null_count() == len(native)
        return _native.Host.from_values([None] * len(native)) if is_blank else native
    missing, null = run("is_null", [native], {}, None), _columns.lit(None, str)._native
    is_blank = _native.true_count(missing) == len(native)
    return run("if_else", [missing, null, null], {}, None) if is_blank else native


def allowing_blanks(attempt: Callable[[list[Any]], _Result], natives: list[Any]) -> _Result:
    """A column with no value keeps its type where that will do."""
    try:
        return attempt(natives)
    except TypeError:
        retyped = list(map(retyped_if_blank, natives))
        if any(new is not old for new, old in zip(retyped, natives, strict=True)):
            with contextlib.suppress(TypeError):
                return attempt(retyped)
        raise


def read_all(
    operands: Sequence[Any], engine: _native.Engine | None
) -> tuple[list[Any], _libraries.Origin | None]:
    """The native operands, and the origin of the first column among them."""
    natives: list[Any] = []
    origins = []
    for operand in operands:
        library = _libraries.of_column(type(operand))
        if library is None:
            natives.append(expression(operand)._native)
            continue
        origins.append((library, library.describe(operand)))
        natives.append(library.read(operand, engine))
    if len(origins) > 1:
        _libraries.check_aligned(origins)
    return natives, origins[0] if origins else None


def call(name: str, operands: Sequence[Any], options: dict[str, Any], engine: Engine | None) -> Any:
    own = native_engine(engine)
    plain = {key: plain_option(key, v) for key, v in options.items() if v is not None}
    if "patterns" in plain:
        check_positions(name, options, plain)
    options = {key: v._native if isinstance(v, Compiled) else v for key, v in plain.items()}
    natives, origin = read_all(operands, own)
    if origin is None and not any(isinstance(each, _columns.Expr) for each in operands):
        raise TypeError(f"{name} takes a column or an expression, not {type(operands[0]).__name__}")
    if origin is None and name in REDUCTIONS:
        raise TypeError(f"{name} takes a column, such as an output of select, not an expression")
    result = allowing_blanks(lambda each: run(name, each, options, own), natives)
    if origin is None:
        operands = tuple(map(expression, operands))
        recipe = call_again, (name, plain)
        return _columns.Expr(result, recipe, None, name, operands, options)
    if name in REDUCTIONS:
        return (result.download() if isinstance(result, _native.Device) else result).to_list()[0]
    return origin[0].write(result, origin[1])


def call_again(name: str, options: dict[str, Any], *operands: _columns.Expr) -> Any:
    return call(name, operands, options, None)


def read_column(column: Any, engine: Engine | None) -> tuple[Any, _libraries.Origin]:
    [native], origin = read_all([column], native_engine(engine))
    if origin is None:
        raise TypeError(f"expected a column, not {type(column).__name__}")
    return native, origin


def upload(column: Any, *, engine: Engine | None = None) -> _columns.DeviceArray:
    """Copies a column to the GPU, where functions then leave their results too.

    It takes any column, and a tensor of one dimension by DLPack. Without a GPU the column stays in
    host memory, and the same calls run on the CPU.
    """
    if isinstance(column, _columns.DeviceArray):
        return column
    native, (library, like) = read_column(column, engine)
    if isinstance(native, _native.Device):
        return _columns.DeviceArray(native, _libraries.origin_on_device(library, like))
    return _columns.DeviceArray(
        _native.Device.upload(native, native_engine(engine)), (library, like)
    )


def true_count(mask: Any, /, *, engine: Engine | None = None) -> int:
    """Counts the values that are true."""
    return _native.true_count(read_column(mask, engine)[0])


def filter(column: _columns.DeviceArray, mask: _columns.DeviceArray, /) -> _columns.DeviceArray:
    """The rows of an uploaded column at which an uploaded mask is true."""
    if not isinstance(column, _columns.DeviceArray) or not isinstance(mask, _columns.DeviceArray):
        raise TypeError("filter takes uploaded columns; for others, use select or their library")
    _libraries.check_aligned([column._origin, mask._origin])
    kept = column._native.filter(mask._native)
    return _columns.DeviceArray(kept, _libraries.ON_DEVICE.filtered(column._origin, mask._native))
