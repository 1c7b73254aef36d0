"""Each kind of column, made from a pyarrow array and read back as one."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import gpu_arrow_strings as gas


class OnlyArray:
    """A column of some other library. It has no length."""

    def __init__(self, source: Any) -> None:
        self.source = source

    def __arrow_c_array__(self, requested_schema: object = None) -> Any:
        return self.source.__arrow_c_array__()


class OnlyStream:
    def __init__(self, source: Any) -> None:
        self.source = source

    def __arrow_c_stream__(self, requested_schema: object = None) -> Any:
        return self.source.__arrow_c_stream__()


def polars() -> Any:
    """Where cuDF is installed, Polars often is not."""
    return pytest.importorskip("polars")


def in_chunks(rows: pa.Array) -> pa.ChunkedArray:
    cut = len(rows) // 3
    return pa.chunked_array([rows[:cut], rows[:0], rows[cut:]])


def as_text(rows: pa.Array, layout: pa.DataType) -> pa.Array:
    return pa.array(rows.to_pylist(), layout) if rows.type == pa.string() else rows


def as_pandas(rows: pa.Array, dtype_of_text: Any) -> pd.Series:
    if rows.type == pa.string():
        return pd.Series(rows.to_pylist(), dtype=dtype_of_text)
    return pd.Series(pd.arrays.ArrowExtensionArray(rows))


KINDS: dict[str, Callable[[pa.Array], Any]] = {
    "list": lambda rows: rows.to_pylist(),
    "pyarrow": lambda rows: rows,
    "pyarrow-large": lambda rows: as_text(rows, pa.large_string()),
    "pyarrow-views": lambda rows: as_text(rows, pa.string_view()),
    "pyarrow-dictionary": lambda rows: rows.dictionary_encode(),
    "pyarrow-chunked": in_chunks,
    "pandas-str": lambda rows: as_pandas(rows, "str"),
    "pandas-object": lambda rows: as_pandas(rows, object),
    "pandas-arrow": lambda rows: pd.Series(pd.arrays.ArrowExtensionArray(rows)),
    "polars": lambda rows: polars().Series(rows),
    "capsule-array": OnlyArray,
    "capsule-stream": lambda rows: OnlyStream(in_chunks(rows)),
    "uploaded": gas.upload,
}


def to_arrow(column: Any) -> Any:
    if isinstance(column, pd.Series | np.ndarray | list | gas.DeviceArray):
        return pa.array(column)
    return pa.chunked_array(column)


def rows_of(column: Any) -> list[Any]:
    return column if isinstance(column, list) else to_arrow(column).to_pylist()


Evaluate = Callable[[Callable[[Any], Any], Any], list[Any]]
WAYS: dict[str, Evaluate] = {
    "call": lambda function, column: rows_of(function(column)),
    "upload": lambda function, column: function(gas.upload(column)).to_list(),
    "select": lambda function, column: rows_of(
        gas.select({"x": column}, y=function(gas.col("x")))["y"]
    ),
    "select-upload": lambda function, column: rows_of(
        gas.select({"x": gas.upload(column)}, where=gas.lit(True), y=function(gas.col("x")))["y"]
    ),
}
every_way = pytest.mark.parametrize("evaluate", WAYS.values(), ids=WAYS)


def flags() -> pa.Array:
    return pa.ExtensionArray.from_storage(Wrapped(pa.int8()), pa.array([2], pa.int8()))


class Wrapped(pa.ExtensionType):
    """It is not registered, so pyarrow cannot make it again from its name."""

    def __init__(self, storage: pa.DataType) -> None:
        super().__init__(storage, "tests.wrapped")

    def __arrow_ext_serialize__(self) -> bytes:
        return b""

    @classmethod
    def __arrow_ext_deserialize__(cls, storage: pa.DataType, _: bytes) -> "Wrapped":
        return cls(storage)
