"""NumPy's arrays. They hold no nulls, so their results are ours."""

from __future__ import annotations

from typing import Any

from .. import _columns, _native
from .base import Library, Native

FORMATS = dict(
    zip(
        ["b1", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8"],
        "bcCsSiIlLfg",
        strict=True,
    )
)
"""Those of Arrow's C interface, by NumPy's kind and width."""
ARROW_UNITS = ("s", "ms", "us", "ns")
FINER_UNITS = ("ps", "fs", "as")


def as_booleans(mask: Native) -> Any:
    """A null is false."""
    import numpy

    on_host = mask.download() if isinstance(mask, _native.Device) else mask
    return numpy.frombuffer(on_host.true_bytes(), bool)


def read_numbers(values: Any, missing: Any = None) -> _native.Host:
    """Also booleans and times. `missing` is true for the rows that are null."""
    import numpy

    if values.dtype.kind == "M":
        missing = numpy.isnat(values) | (False if missing is None else missing)
        values, format = in_arrow_unit(values, missing)
    else:
        own = values.dtype.str[1:]
        own = "f4" if own == "f2" else own
        if own not in FORMATS:
            raise TypeError(f"no function takes NumPy's {values.dtype.name}")
        values, format = values.astype(own, copy=False), FORMATS[own]
    nulls = b"" if missing is None else missing.tobytes()
    return _native.Host.from_bytes(format, values.tobytes(), nulls)


def in_arrow_unit(times: Any, missing: Any) -> tuple[Any, str]:
    import numpy

    unit = numpy.datetime_data(times.dtype)[0]
    unit = unit if unit in ARROW_UNITS else "ns" if unit in FINER_UNITS else "s"
    try:
        ticks = times.astype(f"datetime64[{unit}]", copy=False)
        fits = ticks is times or ((ticks.astype(times.dtype) == times) | missing).all()
    except OverflowError:  # Older versions of NumPy wrap around instead.
        fits = False
    if not fits:
        raise ValueError(f"a time in {times.dtype.name} does not fit Arrow's timestamps")
    return ticks, f"ts{unit[0]}:"


class Numpy(Library):
    def read(self, column: Any, engine: _native.Engine | None) -> _native.Host:
        import numpy

        if column.ndim != 1:
            raise ValueError(f"the array has {column.ndim} dimensions, and a column has one")
        if column.dtype.kind in "OUT":
            return _native.Host.from_values(column.tolist())
        if hasattr(column, "mask"):
            return read_numbers(column.data, numpy.ma.getmaskarray(column))
        return read_numbers(column)

    def write(self, result: _native.Host, like: None) -> Any:
        return _columns.HostArray(result)

    def kept(self, column: Any) -> Any:
        return column.copy()

    def filter(self, column: Any, mask: _native.Host) -> Any:
        return column[as_booleans(mask)]
