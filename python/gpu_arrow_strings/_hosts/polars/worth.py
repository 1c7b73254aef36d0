"""Whether some work is likely to be quicker here than in Polars."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable
from typing import NamedTuple

import polars as pl

from ..._engine import default_engine
from ..host import Host
from .sources import Size
from .values import Call

SMALL = "the input is small"
LIGHT = "the work is too light to repay a trip"
UNKNOWN_SIZE = "the size of the input is unknown"
NO_GPU = "without a GPU, Polars is as quick"
NOT_STARTED = "there has been too little work to start the GPU"

# Costs are nanoseconds on one core for each unit of `Size.weight`. Those of Polars are at the low
# end of what place names, user agents and prose gave.
LIGHT_COST = 0.2
"""Of any call that is not listed, and of a regex that lets Polars skip most of the text."""
REGEX_COSTS = {
    "str.contains": 0.4,
    "str.find": 0.6,
    "str.count_matches": 2.0,
    "str.replace": 1.0,
    "str.replace_all": 2.0,
    "str.extract": 0.9,
    "str.extract_all": 5.0,
    "str.extract_groups": 4.0,
}
COSTS = {
    **REGEX_COSTS,
    "str.to_lowercase": 1.0,
    "str.to_uppercase": 1.0,
    "str.json_path_match": 3.0,
    "str.normalize": 4.0,
    "str.split": 1.3,
    "str.split_exact": 0.8,
    "str.splitn": 0.8,
    "str.contains_any": 0.6,
    "str.replace_many": 0.8,
    "str.concat_horizontal": 0.4,
    "str.strptime": 1.0,
    "list.join": 1.3,
}
TRIP_COST = 0.7
"""Of checking a column, and of handing it to either back end and its result back."""
CPU_SLOWDOWN = 1.25
"""Core for core, our CPU back end is a little slower. It wins where Polars leaves cores idle."""
MARGIN = 1.35

MIN_NANOS = 25e6
"""Planning takes a few milliseconds, which quicker work would not repay."""
STARTING_NANOS = 800e6
"""Once Polars has had this much work that a GPU would speed up, the GPU is started. Such work then
comes here, although it is no quicker until the GPU is up."""
WAITING_SHARE = 0.15
"""A query waits for the GPU's start for up to this share of Polars' time. The GPU starts in
half the time while the cores are idle, and they would get little done meanwhile."""
NAP_SECONDS = 0.002
GPU_DEVICE_FILES = ("/dev/nvidiactl", "/dev/dxg")


def cost_of(call: Call) -> float:
    if call.is_search and call.name in REGEX_COSTS:
        return LIGHT_COST
    return COSTS.get(call.name, LIGHT_COST)


def repays_trip(cost: float, polars_threads: int) -> bool:
    return cost / polars_threads >= MARGIN * TRIP_COST / pl.thread_pool_size()


class Work(NamedTuple):
    size: Size
    nanos: float
    """What it takes Polars on one core."""

    @staticmethod
    def of(size: Size, calls: Iterable[tuple[Call, Size]]) -> Work:
        return Work(size, sum(cost_of(call) * own.weight for call, own in calls))


class Judge:
    def __init__(self, host: Host) -> None:
        self.host = host
        self.forgone_nanos = 0.0
        self.waits_until = 0.0

    def reason_from_size(self, work: Work | None, polars_threads: int) -> str | None:
        """Why the work stays with Polars whether or not there is a GPU."""
        if self.host.min_bytes is not None:
            return SMALL if work and work.size.text_bytes < self.host.min_bytes else None
        if work is None:
            return UNKNOWN_SIZE
        if work.nanos / polars_threads < MIN_NANOS:
            return SMALL
        return None if repays_trip(work.nanos / work.size.weight, polars_threads) else LIGHT

    def reason_to_leave(self, work: Work | None, polars_threads: int) -> str | None:
        reason = self.reason_from_size(work, polars_threads)
        if reason is not None or work is None or self.host.min_bytes is not None:
            return reason
        in_polars = work.nanos / polars_threads
        on_our_cpu = CPU_SLOWDOWN * work.nanos + TRIP_COST * work.size.weight
        if MARGIN * on_our_cpu / pl.thread_pool_size() <= in_polars:
            return None
        engine = self.host.engine or default_engine()
        if engine.backend == "cpu" or engine.gpu_error() is not None:
            return NO_GPU
        stats = engine.stats()
        if engine.backend == "gpu" or stats.gpu_rows or stats.pinned_bytes or stats.device_bytes:
            return None
        if not any(map(os.path.exists, GPU_DEVICE_FILES)):
            return NO_GPU
        if self.forgone_nanos + in_polars >= STARTING_NANOS:
            return None
        self.forgone_nanos += in_polars
        return NOT_STARTED

    def note_taken(self, work: Work | None, polars_threads: int) -> None:
        """Starts the GPU for work that is sure to come here, sooner than the engine would."""
        if work is None or self.host.min_bytes is not None:
            return
        is_due = self.forgone_nanos + work.nanos / polars_threads >= STARTING_NANOS
        if is_due and any(map(os.path.exists, GPU_DEVICE_FILES)):
            self.forgone_nanos = STARTING_NANOS
            (self.host.engine or default_engine())._native.start_gpu_in_background()
            self.waits_until = time.monotonic() + WAITING_SHARE * work.nanos / polars_threads / 1e9

    def wait_for_gpu(self) -> None:
        engine = (self.host.engine or default_engine())._native
        while time.monotonic() < self.waits_until and engine.is_gpu_starting():
            time.sleep(NAP_SECONDS)
