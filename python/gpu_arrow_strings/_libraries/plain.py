"""Lists, and columns that are known only by the protocols that they speak."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

from .. import _columns, _native
from .base import Library, Native, Output, read_capsules
from .metadata import revised_note

DLPACK_CUDA_MANAGED = 13
DEFAULT_STREAM = 1
"""DLPack's number for the stream that an import waits for."""


def read_tensor(tensor: Any, engine: _native.Engine | None) -> Native:
    """One in host memory stays there."""
    kind, ordinal = tensor.__dlpack_device__()
    has_streams = kind in (_columns.DLPACK_CUDA, DLPACK_CUDA_MANAGED)
    try:
        # Only when it is given a stream does PyTorch make that wait for its own.
        capsule = tensor.__dlpack__(stream=DEFAULT_STREAM) if has_streams else tensor.__dlpack__()
    except BufferError as error:
        raise TypeError(f"this {type(tensor).__name__} cannot be read: {error}") from error
    if kind == _columns.DLPACK_CPU:
        on_host = _native.Engine("cpu", 0, (1, None), (None, None))
        return _native.Device.from_tensor(capsule, 0, on_host).download()
    return _native.Device.from_tensor(capsule, ordinal, engine)


class Lists(Library):
    def read(self, column: Any, engine: _native.Engine | None) -> Native:
        return _native.Host.from_values(column)

    def write(self, result: _native.Host, like: None) -> list[Any]:
        return result.to_list()

    def kept(self, column: Any) -> Any:
        return column[:]

    def filter(self, column: Any, mask: _native.Host) -> list[Any]:
        return [row for row, is_kept in zip(column, mask.to_list(), strict=True) if is_kept]


class Capsules(Library):
    def read(self, column: Any, engine: _native.Engine | None) -> Native:
        return column._native if isinstance(column, _columns.HostArray) else read_capsules(column)

    def write(self, result: Any, like: None) -> Any:
        return _columns.HostArray(result)

    def settled(self, column: Any, engine: _native.Engine | None) -> Any:
        return self.write(self.read(column, engine), None)

    def columns(self, table: Any) -> list[tuple[Hashable, Any]]:
        return [(name, _columns.HostArray(own)) for name, own in table._native.columns()]

    def table(self, source: Any, outputs: list[Output], like: None, rows: int) -> Any:
        metadata = source._native.metadata()
        if "pandas" in metadata:
            names = [name for name, _ in source._native.columns()]
            metadata["pandas"] = revised_note(metadata["pandas"], outputs, names)
        natives = [(own.name, own.column._native) for own in outputs]
        return _columns.HostArray(_native.Host.table(natives, rows, metadata))


class OnDevice(Library):
    """Our own uploads, and what speaks the device interface or DLPack. That may be on the host."""

    is_on_device = True

    def read(self, column: Any, engine: _native.Engine | None) -> Native:
        if isinstance(column, _columns.DeviceArray):
            return column._native
        if hasattr(column, "__arrow_c_device_array__"):
            schema, array = column.__arrow_c_device_array__()
            return _native.import_device_array(schema, array, engine)
        return read_tensor(column, engine)

    def settled(self, column: Any, engine: _native.Engine | None) -> Any:
        return self.write(self.read(column, engine), self.describe(column))

    def describe(self, column: Any) -> Any:
        return column._origin if isinstance(column, _columns.DeviceArray) else None

    def labels(self, like: Any) -> Any:
        return like and like[0].labels(like[1])

    def filtered(self, like: Any, mask: Any) -> Any:
        return like and (like[0], like[0].filtered(like[1], mask))

    def write(self, result: Native, like: Any) -> Any:
        if isinstance(result, _native.Host):
            return _columns.HostArray(result)
        return _columns.DeviceArray(result, like or (Capsules(), None))
