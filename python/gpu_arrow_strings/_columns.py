"""Our own kinds of column: expressions, and arrays on the device and on the host."""

from __future__ import annotations

import datetime
import sys
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, TypeVar

from . import _call, _constants, _native, _re
from ._errors import brief

if TYPE_CHECKING:
    from ._libraries import Origin

_Self = TypeVar("_Self", bound="Operators")

Recipe = tuple[Callable[..., Any], tuple[Any, ...]]
"""A function that makes an expression, and the arguments that come before its operands."""

DLPACK_CPU, DLPACK_CUDA = 1, 2
SAMPLES: dict[type, object] = {
    str: "",
    int: 0,
    float: 0.0,
    bool: False,
    datetime.datetime: datetime.datetime(1970, 1, 1, tzinfo=datetime.timezone.utc),
}


class Operators:
    """`&`, `|` and `~` are SQL's logic, in which `False & None` is False. `+` adds numbers."""

    __slots__ = ()
    # So that NumPy's scalars leave their operators to us.
    __array_ufunc__ = None

    def _apply(self: _Self, name: str, *operands: object) -> _Self:
        result: _Self = _call.call(name, operands, {}, None)
        return result

    def __eq__(self: _Self, other: object) -> _Self:  # type: ignore[override]
        return self._apply("eq", self, other)

    def __ne__(self: _Self, other: object) -> _Self:  # type: ignore[override]
        return self._apply("neq", self, other)

    def __lt__(self: _Self, other: object) -> _Self:
        return self._apply("lt", self, other)

    def __le__(self: _Self, other: object) -> _Self:
        return self._apply("lt_eq", self, other)

    def __gt__(self: _Self, other: object) -> _Self:
        return self._apply("gt", self, other)

    def __ge__(self: _Self, other: object) -> _Self:
        return self._apply("gt_eq", self, other)

    def __and__(self: _Self, other: object) -> _Self:
        return self._apply("and_kleene", self, other)

    def __rand__(self: _Self, other: object) -> _Self:
        return self._apply("and_kleene", other, self)

    def __or__(self: _Self, other: object) -> _Self:
        return self._apply("or_kleene", self, other)

    def __ror__(self: _Self, other: object) -> _Self:
        return self._apply("or_kleene", other, self)

    def __sub__(self: _Self, other: object) -> _Self:
        return self._apply("sub", self, other)

    def __rsub__(self: _Self, other: object) -> _Self:
        return self._apply("sub", other, self)

    def __mul__(self: _Self, other: object) -> _Self:
        return self._apply("mul", self, other)

    def __rmul__(self: _Self, other: object) -> _Self:
        return self._apply("mul", other, self)

    def __truediv__(self: _Self, other: object) -> _Self:
        return self._apply("div", self, other)

    def __rtruediv__(self: _Self, other: object) -> _Self:
        return self._apply("div", other, self)

    def __mod__(self: _Self, other: object) -> _Self:
        return self._apply("modulo", self, other)

    def __rmod__(self: _Self, other: object) -> _Self:
        return self._apply("modulo", other, self)

    def __add__(self: _Self, other: object) -> _Self:
        return self._apply("add", self, other)

    def __radd__(self: _Self, other: object) -> _Self:
        return self._apply("add", other, self)

    def __neg__(self: _Self) -> _Self:
        return self._apply("mul", self, -1)

    def __invert__(self: _Self) -> _Self:
        return self._apply("not_", self)

    def __bool__(self) -> bool:
        raise TypeError(
            "a column is neither true nor false: use &, | and ~ in place of and, or and not, "
            "with brackets around each comparison"
        )


class Expr(Operators):
    """A column that is yet to be computed: `col`, `lit`, or a function's result on those."""

    __slots__ = ("_native", "_operands", "_recipe")

    def __init__(
        self, native: _native.Expr, recipe: Recipe, operands: tuple[Expr, ...] = ()
    ) -> None:
        """The recipe and the operands are for pickling."""
        self._native, self._recipe, self._operands = native, recipe, operands

    @property
    def _column(self) -> str | None:
        """The name that `col` was given, if this is no more than that."""
        make, arguments = self._recipe
        return arguments[0] if make is col else None

    def __reduce__(self) -> tuple[Any, ...]:
        """As a flat list, since pickle recurses into what is nested, and a chain may be long."""
        nodes = steps(self)
        places = {id(node): place for place, node in enumerate(nodes)}
        return rebuild, (
            [(own._recipe, [places[id(of)] for of in own._operands]) for own in nodes],
        )

    def __repr__(self) -> str:
        return _re.with_own_patterns(str(self._native))


def steps(root: Expr) -> list[Expr]:
    """Each distinct node, after its operands. Without recursion, since a chain may be long."""
    ordered: dict[int, Expr] = {}
    pending = [(root, False)]
    while pending:
        node, is_ready = pending.pop()
        if is_ready:
            ordered[id(node)] = node
        elif id(node) not in ordered:
            pending += [(node, True), *((operand, False) for operand in node._operands)]
    return list(ordered.values())


def rebuild(nodes: list[tuple[Recipe, list[int]]]) -> Expr:
    """Each node comes with the places of its operands, and the last is the whole expression."""
    made: list[Expr] = []
    for (make, arguments), operands in nodes:
        made.append(make(*arguments, *(made[place] for place in operands)))
    return made[-1]


def col(name: str) -> Expr:
    """The column of this name in the table that `select` is given."""
    return Expr(_native.Expr.column(name), (col, (name,)))


def lit(value: object, kind: type | None = None) -> Expr:
    """A constant. Functions take plain values too, so only a null needs this, for its `kind`.

    `kind` is str, int, float, bool or datetime. A null with none takes the type that a call needs.
    """
    if kind is not None:
        if kind not in SAMPLES:
            raise TypeError(f"a constant is a str, int, float, bool or datetime, not {brief(kind)}")
        plain = _constants.plain(value)
        if plain is None:
            null = _native.Expr.constant(_constants.as_row(SAMPLES[kind]), True)
            return Expr(null, (lit, (None, kind)))
        if kind is float and type(plain) is int:
            value = float(plain)
        elif not isinstance(plain, kind):
            raise TypeError(f"{brief(value)} is not a {kind.__name__}")
    if _constants.is_of_numpy(value):
        # An array of no dimensions may be written to before the expression is pickled.
        value = value.copy()  # type: ignore[attr-defined]
    return Expr(_native.Expr.constant(_constants.as_row(value), False), (lit, (value,)))


class Rows:
    """Without these, NumPy and pandas would take a whole column for one value."""

    __slots__ = ()

    def to_list(self) -> list[Any]:
        raise NotImplementedError

    def _on_host(self) -> _native.Host:
        raise NotImplementedError

    def __iter__(self) -> Iterator[Any]:
        return iter(self.to_list())

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        import numpy

        if copy is False:
            raise ValueError("NumPy's array is always a copy of the column")
        native = self._on_host()
        own, rows = native.type_name(), native.to_list()
        if own.startswith(("Int", "UInt", "Float", "Boolean")) and None not in rows:
            array = numpy.array(rows, "bool" if own == "Boolean" else own.lower())
        else:
            array = numpy.fromiter(rows, object, len(rows))
        return array if dtype is None else array.astype(dtype, copy=False)


class HostArray(Rows):
    """A result in host memory, for any library that reads Arrow's PyCapsule interface."""

    __slots__ = ("_native",)

    def __init__(self, native: _native.Host) -> None:
        self._native = native

    def to_list(self) -> list[Any]:
        """The rows as Python's values. Those of a table are dicts."""
        return self._native.to_list()

    def _on_host(self) -> _native.Host:
        return self._native

    def __len__(self) -> int:
        return len(self._native)

    def __repr__(self) -> str:
        return f"<HostArray of {len(self)} rows of {self._native.type_name()}>"

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        pyarrow = sys.modules.get("pyarrow")
        if requested_schema is None or pyarrow is None:
            return self._native.__arrow_c_array__()
        # The interface lets a producer keep to its own type, but `pyarrow.array` fails if it does.
        schema, array = pyarrow.array(self._native).__arrow_c_array__(requested_schema)
        return schema, array

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._native.__arrow_c_stream__()


class DeviceArray(Operators, Rows):
    """A column that stays on the GPU between calls, or in host memory where there is no GPU.

    Other libraries read it in place through `__arrow_c_device_array__`, or through DLPack if it
    holds numbers or booleans and no null.
    """

    __slots__ = ("_native", "_origin")

    def __init__(self, native: _native.Device, origin: Origin) -> None:
        self._native, self._origin = native, origin

    @property
    def is_on_gpu(self) -> bool:
        """Whether it is in device memory."""
        return self._native.ordinal() is not None

    def download(self) -> Any:
        """Copies it to the host, as the kind of column that was uploaded.

        What came from another library on the device gives a `HostArray`.
        """
        library, like = self._origin
        return library.write(self._native.download(), like)

    def to_list(self) -> list[Any]:
        """Copies it to the host, as Python's values."""
        return self._native.download().to_list()

    def _on_host(self) -> _native.Host:
        return self._native.download()

    def __len__(self) -> int:
        return len(self._native)

    def __repr__(self) -> str:
        place = "on the GPU" if self.is_on_gpu else "in host memory"
        return f"<DeviceArray of {len(self)} rows of {self._native.type_name()}, {place}>"

    def __arrow_c_device_array__(
        self, requested_schema: object = None, **options: object
    ) -> tuple[object, object]:
        if unknown := [name for name, value in options.items() if value is not None]:
            raise NotImplementedError(f"unknown options: {unknown}")
        return self._native.__arrow_c_device_array__()

    def __arrow_array__(self, type: object = None) -> Any:
        """For `pyarrow.array`, which cannot read device memory."""
        import pyarrow

        array = pyarrow.array(self._native.download())
        return array if type is None else array.cast(type)

    def __dlpack_device__(self) -> tuple[int, int]:
        ordinal = self._native.ordinal()
        return (DLPACK_CPU, 0) if ordinal is None else (DLPACK_CUDA, ordinal)

    def __dlpack__(
        self,
        *,
        stream: object = None,
        max_version: object = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """The tensor is a complete copy, so any stream may use it."""
        if dl_device is not None and tuple(dl_device) != self.__dlpack_device__():
            raise BufferError("the column is on another device")
        if copy is False:
            raise BufferError("a tensor is always a copy of the column")
        return self._native.to_tensor()
