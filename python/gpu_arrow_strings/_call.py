"""One call: from the caller's columns to the native ones, and back."""

from __future__ import annotations

import contextlib
import re
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from . import _columns, _libraries, _native, _polars, _workers
from ._catalogue import ENTRIES
from ._errors import OptionError
from ._options import native_options, read_options
from ._patterns import is_unordered

if TYPE_CHECKING:
    from ._engine import Engine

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


def retyped_if_blank(native: Any) -> Any:
    """Nulls that may stand for text, in place of a column that has a guessed type and no value."""
    if isinstance(native, _native.Expr) or not GUESSED_TYPES.match(native.type_name()):
        return native
    if isinstance(native, _native.Host):
        is_blank = native.null_count() == len(native)
        return _native.Host.from_values([None] * len(native)) if is_blank else native
    missing, null = _native.call("is_null", [native], {}, None), _columns.lit(None, str)._native
    is_blank = _native.call("all", [missing], {}, None)
    return _native.call("if_else", [missing, null, null], {}, None) if is_blank else native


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
    """The names of the function and of its options are those in Python."""
    entry, own, read, given = ENTRIES[name], native_engine(engine), {}, options
    if options:
        options, columns = read_options(entry, options)
        operands = [*operands, *columns] if columns else operands
        read = native_options(entry, options)
    natives, origin = read_all(operands, own)
    if origin is None and not any(isinstance(each, _columns.Expr) for each in operands):
        raise TypeError(f"{name} takes a column or an expression, not {type(operands[0]).__name__}")
    if origin is None and entry.is_reduction:
        raise TypeError(f"{name} takes a column, such as an output of select, not an expression")
    if origin is not None and not origin[0].is_on_device:
        own = _workers.for_host_columns(own)
    result = allowing_blanks(lambda each: _native.call(entry.name, each, read, own), natives)
    if origin is None:
        recipe = call_again, (name, in_fixed_order(options, given))
        return _columns.Expr(result, recipe, tuple(map(expression, operands)))
    return result if entry.is_reduction else origin[0].write(result, origin[1])


def function_of(name: str) -> Callable[..., Any]:
    """The public function for an entry of the catalogue."""
    entry = ENTRIES[name]
    names, known, fewest = list(entry.options), frozenset(entry.options), len(entry.operands)
    most = sys.maxsize if entry.is_variadic else fewest

    def function(*arguments: Any, engine: Any = None, **options: Any) -> Any:
        if not fewest <= len(arguments) <= most + len(names):
            raise TypeError(f"{name}{entry.signature()} cannot take {len(arguments)} arguments")
        for option, value in zip(names, arguments[most:], strict=False):
            if option in options:
                raise OptionError(f"{name} got the option {option!r} twice")
            options[option] = value
        if not known.issuperset(options):
            unknown, takes = min(options.keys() - known), ", ".join(names) or "none"
            # In Python's own words, by which Polars learns what to leave out in `map_batches`.
            refusal = f"{name}() got an unexpected keyword argument {unknown!r}"
            raise OptionError(f"{refusal}; its options are: {takes}")
        if _polars.has_expression((*arguments, *options.values())):
            return _polars.call(name, arguments[:most], options, engine)
        return call(name, arguments[:most], options, engine)

    function.__name__ = function.__qualname__ = name
    function.__module__, function.__doc__ = "gpu_arrow_strings", entry.docstring()
    function.__signature__ = entry.signature()  # type: ignore[attr-defined]
    return function


def in_fixed_order(options: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """Sorts the lists that were given as sets, so that every process pickles them alike."""
    return {
        name: sorted(value) if isinstance(value, list) and is_unordered(given[name]) else value
        for name, value in options.items()
    }


def call_again(name: str, options: dict[str, Any], *operands: _columns.Expr) -> Any:
    return call(name, operands, options, None)


def upload(column: Any, *, engine: Engine | None = None) -> _columns.DeviceArray:
    """Copies a column to the GPU, where functions then leave their results too.

    It takes any column, and a tensor of one dimension by DLPack. Without a GPU the column stays in
    host memory, and the same calls run on the CPU.
    """
    if isinstance(column, _columns.DeviceArray):
        return column
    [native], origin = read_all([column], native_engine(engine))
    if origin is None:
        raise TypeError(f"expected a column, not {type(column).__name__}")
    if isinstance(native, _native.Device):
        return _columns.DeviceArray(native, _libraries.origin_on_device(*origin))
    return _columns.DeviceArray(_native.Device.upload(native, native_engine(engine)), origin)


def filter(column: _columns.DeviceArray, mask: _columns.DeviceArray, /) -> _columns.DeviceArray:
    """The rows of an uploaded column at which an uploaded mask is true."""
    if not isinstance(column, _columns.DeviceArray) or not isinstance(mask, _columns.DeviceArray):
        raise TypeError("filter takes uploaded columns; for others, use select or their library")
    _libraries.check_aligned([column._origin, mask._origin])
    kept = column._native.filter(mask._native)
    return _columns.DeviceArray(kept, _libraries.ON_DEVICE.filtered(column._origin, mask._native))
