"""Another library that has columns on the GPU, with nothing but the driver."""

import ctypes as C
from typing import Any

import numpy as np
import pyarrow as pa
from c_structs import CUDA, Array, Deleter, DeviceArray, Release, Tensor, capsule_of

DLPACK_CODES = {"i": 0, "u": 1, "f": 2, "b": 6}
NON_BLOCKING = 1


class Driver:
    """Enters the primary context of GPU 0, and frees at the end what it allocated."""

    def __init__(self) -> None:
        self.library, self.blocks = C.CDLL("libcuda.so.1"), []
        context, self.stream, self.event = C.c_void_p(), C.c_void_p(), C.c_void_p()
        self.call("cuInit", 0)
        self.call("cuDevicePrimaryCtxRetain", C.byref(context), 0)
        self.call("cuCtxPushCurrent_v2", context)
        self.call("cuStreamCreateWithPriority", C.byref(self.stream), NON_BLOCKING, 0)
        self.call("cuEventCreate", C.byref(self.event), 0)

    def close(self) -> None:
        self.call("cuCtxSynchronize")
        for block in self.blocks:
            self.call("cuMemFree_v2", block)
        self.call("cuEventDestroy_v2", self.event)
        self.call("cuStreamDestroy_v2", self.stream)
        self.call("cuCtxPopCurrent_v2", C.byref(C.c_void_p()))
        self.call("cuDevicePrimaryCtxRelease_v2", 0)

    def call(self, name: str, *arguments: Any) -> None:
        assert getattr(self.library, name)(*arguments) == 0, name

    def upload(self, data: bytes) -> int:
        """With no padding, so that the simulated driver's guard page is near."""
        if not data:
            return 0
        self.blocks.append(C.c_uint64())
        self.call("cuMemAlloc_v2", C.byref(self.blocks[-1]), C.c_size_t(len(data)))
        self.write(self.blocks[-1].value, data)
        return self.blocks[-1].value

    def write(self, address: int, data: bytes) -> None:
        self.call("cuMemcpyHtoD_v2", C.c_uint64(address), data, C.c_size_t(len(data)))
        self.call("cuCtxSynchronize")

    def read(self, address: int, size: int) -> bytes:
        out = C.create_string_buffer(size)
        self.call("cuMemcpyDtoH_v2", out, C.c_uint64(address), C.c_size_t(size))
        return out.raw

    def queue_fill(self, address: int, byte: bytes, size: int) -> Any:
        """Gives the event that follows it. The simulated driver fills only when waited for."""
        self.call("cuMemsetD8Async", C.c_uint64(address), ord(byte), C.c_size_t(size), self.stream)
        self.call("cuEventRecord", self.event, self.stream)
        return C.pointer(self.event)


class ForeignColumn:
    """A pyarrow array's buffers on the device as they are, so a slice keeps its offset."""

    def __init__(self, driver: Driver, host: pa.Array) -> None:
        self.type, self.release = host.type, Release(lambda array: None)
        self.struct = DeviceArray(self.copy(driver, host), 0, CUDA)

    def copy(self, driver: Driver, host: pa.Array) -> Array:
        own = host.buffers()[: host.type.num_buffers]
        addresses = [driver.upload(b"" if each is None else each.to_pybytes()) for each in own]
        if pa.types.is_struct(host.type):
            assert host.offset == 0, "pyarrow slices the fields that it gives"
            children = [host.field(at) for at in range(host.type.num_fields)]
        else:
            children = [host.values] if pa.types.is_list(host.type) else []
        pointers = [C.pointer(self.copy(driver, child)) for child in children]
        counts = len(host), host.null_count, host.offset, len(own), len(children)
        buffers = (C.c_void_p * len(own))(*addresses)
        return Array(
            *counts, buffers, (C.POINTER(Array) * len(pointers))(*pointers), None, self.release
        )

    def __arrow_c_device_array__(self, requested_schema: object = None) -> tuple[object, object]:
        return self.type.__arrow_c_schema__(), capsule_of(self.struct, b"arrow_device_array")


class ForeignTensor:
    """A NumPy array on the device. It counts the calls of its deleter."""

    def __init__(self, driver: Driver, host: np.ndarray) -> None:
        self.deletions: list[int] = []
        self.struct = Tensor(
            driver.upload(host.tobytes()),
            CUDA,
            dimensions=host.ndim,
            code=DLPACK_CODES[host.dtype.kind],
            bits=8 * host.itemsize,
            lanes=1,
            shape=(C.c_int64 * host.ndim)(*host.shape),
            deleter=Deleter(self.deletions.append),
        )

    def __dlpack_device__(self) -> tuple[int, int]:
        return CUDA, 0

    def __dlpack__(self, **options: object) -> object:
        self.options = options
        return capsule_of(self.struct, b"dltensor")
