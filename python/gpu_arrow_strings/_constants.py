"""Single values of Python, NumPy and pyarrow."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from typing import Any

from . import _libraries, _native


def is_of_numpy(value: Any) -> bool:
    numpy = sys.modules.get("numpy")
    return numpy is not None and isinstance(value, numpy.generic | numpy.ndarray) and not value.ndim


def is_of_pyarrow(value: Any) -> bool:
    pyarrow = sys.modules.get("pyarrow")
    return pyarrow is not None and isinstance(value, pyarrow.Scalar)


def plain(value: Any) -> Any:
    """Python's own value in place of a scalar of pyarrow or NumPy."""
    if is_of_numpy(value) and value.dtype.kind == "M":
        # In a finer unit NumPy gives an int, and in days a date.
        return value.astype("datetime64[us]").item()
    if is_of_numpy(value):
        return value if value.dtype.kind == "m" else value.item()
    return value.as_py() if is_of_pyarrow(value) and not isinstance(value, Iterable) else value


def as_row(value: Any) -> _native.Host:
    """A column of one row, in the value's own type, unit and zone."""
    if is_of_numpy(value):
        return _libraries.NUMPY.read(value.reshape(1), None)
    if is_of_pyarrow(value):
        return row_of_pyarrow(value)
    if isinstance(value, list | dict):
        raise TypeError(f"a constant cannot be a {type(value).__name__}")
    return _native.Host.from_values([value])


def row_of_pyarrow(scalar: Any) -> _native.Host:
    _libraries.check_version("pyarrow")
    pyarrow, own = sys.modules["pyarrow"], scalar.type
    kinds = pyarrow.types
    if kinds.is_dictionary(own):
        return as_row(scalar.value)
    if kinds.is_null(own):
        return as_row(None)
    if own in (pyarrow.string(), pyarrow.large_string(), pyarrow.string_view()):
        row = pyarrow.array([scalar.as_py()], pyarrow.large_string())
    elif any(is_kind(own) for is_kind in (kinds.is_integer, kinds.is_floating, kinds.is_boolean)):
        row = pyarrow.repeat(scalar, 1)
    elif kinds.is_timestamp(own):
        row = pyarrow.array([scalar.value], own)
    else:
        raise TypeError(f"a constant cannot be a {type(scalar).__name__}")
    return _native.Host.from_array(*row.__arrow_c_array__())
