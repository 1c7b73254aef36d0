"""Whether this process is one of a cluster's workers, and the engines that it has received."""

from __future__ import annotations

import os
import sys
from typing import NamedTuple

from . import _native

SET_FOR_WORKERS = ("SPARK_BUFFER_SIZE", "RAY_RAYLET_PID")
"""Variables that Spark and Ray give to their workers, and not to the program that drives them."""


class Settings(NamedTuple):
    backend: str | None = None
    ordinal: int | None = None
    threads: tuple[int | None, int | None] = (None, None)
    limits: tuple[int | None, int | None] = (None, None)

    def plain_engine(self) -> _native.Engine:
        ordinal = 0 if self.ordinal is None else self.ordinal
        return _native.Engine(self.backend, ordinal, self.threads, self.limits)


DEFAULTS = Settings()

is_worker = any(name in os.environ for name in SET_FOR_WORKERS)
# They are never dropped, since each task brings its query anew and a GPU is slow to start.
engines: dict[tuple[Settings, bool], _native.Engine] = {}


def note_work_from_parent() -> None:
    """A pool's process counts as a worker once it is given a query or an engine."""
    global is_worker
    # Hugging Face datasets runs on the second, which is a fork of the first.
    pools = (sys.modules.get(name) for name in ("multiprocessing", "multiprocess"))
    is_worker = is_worker or any(pool and pool.parent_process() for pool in pools)


def engine_with(settings: Settings) -> _native.Engine:
    """This process's one engine for these settings."""
    key = settings, is_worker
    if key not in engines:
        fresh = _native.Engine.worker(*settings) if is_worker else settings.plain_engine()
        engines.setdefault(key, fresh)
    return engines[key]


def for_host_columns(given: _native.Engine | None) -> _native.Engine | None:
    """None is the library's own default. Columns on the device keep to that in a worker too, since
    they meet other libraries' on card 0."""
    return engine_with(DEFAULTS) if given is None and is_worker else given
