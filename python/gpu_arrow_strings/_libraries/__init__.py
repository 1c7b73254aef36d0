"""Reading the columns and tables of other libraries, and giving the same kinds back.

None of those libraries is imported until one of its values has come in.
"""

from __future__ import annotations

import datetime
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from .base import Library, Native, Origin, Output, check_aligned
from .cudf import Cudf, Pylibcudf, UploadedCudf
from .numpy import Numpy
from .pandas import Pandas
from .plain import Capsules, Lists, OnDevice
from .polars import Polars
from .pyarrow import Pyarrow
from .versions import check_version

__all__ = [
    "NUMPY",
    "ON_DEVICE",
    "POLARS",
    "Library",
    "Native",
    "Origin",
    "Output",
    "check_aligned",
    "check_version",
    "has_capsules",
    "of_column",
    "of_table",
    "origin_on_device",
]

CAPSULES, ON_DEVICE, LISTS, NUMPY = Capsules(), OnDevice(), Lists(), Numpy()
PYARROW, PANDAS, POLARS, CUDF = Pyarrow(), Pandas(), Polars(), Cudf()
CONSTANTS = (str, int, float, datetime.datetime, type(None))
# By the package and name of a class, or of one that it derives from.
COLUMNS: dict[tuple[str, str], Library | None] = {
    ("builtins", "list"): LISTS,
    ("builtins", "tuple"): LISTS,
    ("pyarrow", "Array"): PYARROW,
    ("pyarrow", "ChunkedArray"): PYARROW,
    ("pyarrow", "Scalar"): None,
    ("pandas", "Series"): PANDAS,
    ("polars", "Series"): POLARS,
    ("cudf", "Series"): CUDF,
    ("pylibcudf", "Column"): Pylibcudf(),
    ("numpy", "ndarray"): NUMPY,
    ("numpy", "generic"): None,
    ("gpu_arrow_strings", "Expr"): None,
}
TABLES: dict[tuple[str, str], Library] = {
    ("pyarrow", "Table"): PYARROW,
    ("pyarrow", "RecordBatch"): PYARROW,
    ("pandas", "DataFrame"): PANDAS,
    ("polars", "DataFrame"): POLARS,
    ("cudf", "DataFrame"): CUDF,
}


def ancestry(kind: type) -> list[tuple[str, str]]:
    return [(base.__module__.partition(".")[0], base.__name__) for base in kind.__mro__]


def has_capsules(kind: type) -> bool:
    return hasattr(kind, "__arrow_c_array__") or hasattr(kind, "__arrow_c_stream__")


def find_library(kind: type) -> Library | None:
    """None for a constant or an expression."""
    if issubclass(kind, CONSTANTS):
        return None
    for base in ancestry(kind):
        if base in COLUMNS:
            check_version(base[0])
            return COLUMNS[base]
        if base in TABLES:
            raise TypeError(f"expected a column, not a {kind.__name__}; tables go to select")
    if hasattr(kind, "__arrow_c_device_array__") or hasattr(kind, "__dlpack__"):
        return ON_DEVICE
    if has_capsules(kind):
        return CAPSULES
    raise TypeError(
        f"expected a column of pyarrow, pandas, Polars or cuDF, a list, or a value with Arrow's "
        f"PyCapsule interface, not {kind.__name__}; a constant is a str, int, float, bool, "
        f"datetime or None"
    )


of_column: Callable[[type], Library | None] = lru_cache(maxsize=256)(find_library)


def origin_on_device(library: Library, like: Any) -> Origin:
    """For the upload of a column that was on the device already. It downloads as a `HostArray`."""
    return (UploadedCudf(), like) if library is CUDF else (CAPSULES, None)


def of_table(kind: type) -> Library:
    for base in ancestry(kind):
        if base in TABLES:
            check_version(base[0])
            return TABLES[base]
    if has_capsules(kind):
        return CAPSULES
    raise TypeError(
        f"expected a table of pyarrow, pandas, Polars or cuDF, a dict of columns, an iterator of "
        f"batches, or a value with Arrow's PyCapsule interface, not {kind.__name__}"
    )
