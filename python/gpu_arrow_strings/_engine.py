"""Engines and their counters."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from . import _call, _native, _workers
from ._catalogue import in_snake_case
from ._columns import DeviceArray


@dataclass(frozen=True)
class Stats:
    """What an engine has done, and the memory that it holds. Each function counts its rows once."""

    gpu_rows: int
    cpu_rows: int
    cpu_reasons: dict[str, int]
    """`cpu_rows` by cause, such as `small_call` or `gpu_starting`."""
    uploaded_bytes: int
    downloaded_bytes: int
    device_bytes: int
    pinned_bytes: int


class Engine:
    """Runs calls on one GPU or on the CPU. Pass it to any function as `engine=`.

    `backend` is "auto", "cpu" or "gpu". Its default is the value of GPU_ARROW_STRINGS_BACKEND, or
    else "auto". The memory limits are in bytes.

    It pickles as its settings. A process has one engine for all that it unpickles with equal ones.
    The default `ordinal` is 0, or, once unpickled in a worker, the card with the fewest workers.
    """

    __slots__ = ("_native", "_settings")

    def __init__(
        self,
        backend: str | None = None,
        *,
        ordinal: int | None = None,
        cpu_threads: int | None = None,
        copy_threads: int | None = None,
        device_memory_limit: int | None = None,
        pinned_memory_limit: int | None = None,
    ) -> None:
        threads, limits = (cpu_threads, copy_threads), (device_memory_limit, pinned_memory_limit)
        settings = _workers.Settings(backend, ordinal, threads, limits)
        self._settings: _workers.Settings | None = settings
        try:
            self._native = settings.plain_engine()
        except OverflowError as error:
            raise ValueError(f"a setting is out of range: {error}") from None

    @property
    def backend(self) -> str:
        """The back end that was asked for."""
        return self._native.backend()

    def start_gpu(self) -> str:
        """Starts the GPU now and returns its name, or raises RuntimeError if there is none."""
        return self._native.start_gpu()

    def gpu_error(self) -> str | None:
        """The latest reason why the GPU could not be used, if there is one."""
        return self._native.gpu_error()

    def stats(self) -> Stats:
        """What this engine has done so far."""
        fields = self._native.stats()
        reasons = fields.pop("cpu_reasons").items()
        return Stats(cpu_reasons={in_snake_case(name): rows for name, rows in reasons}, **fields)

    def upload(self, column: Any) -> DeviceArray:
        """As the function `upload`, on this engine."""
        return _call.upload(column, engine=self)

    def __reduce__(self) -> tuple[Any, ...]:
        return received_engine, (self._settings,)

    def __repr__(self) -> str:
        return f"Engine({self.backend!r})"


def received_engine(settings: _workers.Settings | None) -> Engine:
    """None stands for the default engine."""
    _workers.note_work_from_parent()
    if settings is None:
        return default_engine()
    engine = Engine.__new__(Engine)
    engine._native, engine._settings = _workers.engine_with(settings), settings
    return engine


def default_engine() -> Engine:
    """The engine behind calls that name none."""
    engine = Engine.__new__(Engine)
    engine._native = _workers.for_host_columns(None) or _native.Engine.default()
    engine._settings = None
    return engine


def stats() -> Stats:
    """What the default engine has done so far."""
    return default_engine().stats()


def start_gpu() -> str:
    """Starts the default engine's GPU now, so that no call runs on the CPU while it starts."""
    return default_engine().start_gpu()
