"""Whether we are quicker than pandas at one call.

No rule can say: the time of a regex varies a thousandfold with the pattern and the text, and ours
with the machine. So both sides run samples of the column, within a share of pandas' own time.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from time import perf_counter, process_time
from typing import NamedTuple

import pyarrow as pa

from ... import _libraries
from ..._engine import Engine
from .jobs import Job, Reason, Rows, require

LOSS_SHARE = 0.08
"""How much of pandas' time may go on finding out that pandas is quicker."""
SPARE_SECONDS = 4e-4
"""And this much more."""
TABLES_SHARE = 0.3
"""How much of pandas' time may go on building Unicode tables. It is more than `LOSS_SHARE`, since
the tables serve all later calls, and `re` is seldom quicker than we are."""
LEAD = 0.65
"""Our sample must take less than this share of pandas' time, since samples are noisy, and do
not pay for the fresh memory of a large result."""
SHORTEST_CALL, FEWEST_OVERHEADS = 0.004, 40
"""A call must take this many seconds, and as long as this many calls on one row, to be raced."""
LARGEST_SAMPLE = 1 / 64
SAMPLE_PLACES = 4
GROWTH = 8
MOST_CHUNKS_MEASURED = 16
ROW_WEIGHT = 32
"""A row costs about as much as this many bytes of text."""


class Rival(NamedTuple):
    """The way in which pandas would run a call."""

    quickest_pace: float
    """The seconds for each unit of `weight`, with a simple pattern."""
    lightest_column: int
    """No column of less `weight` is timed."""
    seconds_to_compile: float = 0.0
    """What each of its calls spends on the pattern, and so each sample too."""


PYTHON = Rival(quickest_pace=2e-9, lightest_column=200_000)
PYTHON_FRAMES = Rival(quickest_pace=4e-9, lightest_column=3_000_000)
ARROW = Rival(quickest_pace=1e-9, lightest_column=4_000_000)


def weight(column: pa.ChunkedArray) -> int:
    size: int
    if column.num_chunks <= MOST_CHUNKS_MEASURED:
        size = column.nbytes
    else:
        # Measuring a small chunk takes as long as searching it.
        places = range(0, column.num_chunks, column.num_chunks // MOST_CHUNKS_MEASURED + 1)
        chunks = list(map(column.chunk, places))
        size = len(column) * sum(own.nbytes for own in chunks) // max(sum(map(len, chunks)), 1)
    return size + ROW_WEIGHT * len(column)


def warm_up() -> None:
    """The first column to be read takes milliseconds, which a short call could not make up for."""
    # pyarrow may be what is importing pandas, under a lock that converting a list would wait for.
    column = pa.chunked_array([pa.nulls(1, pa.string())])
    weight(column)
    _libraries.PYARROW.read(column, None)


def may_be_worth_timing(column: pa.ChunkedArray, rival: Rival) -> bool:
    own = weight(column)
    is_slow_to_sample = rival.seconds_to_compile > LOSS_SHARE * rival.quickest_pace * own
    return own >= rival.lightest_column and not is_slow_to_sample


def sample_of(rows: Rows, share: float) -> Rows:
    """From several places, since a column may be sorted, or start with nulls."""
    column, wanted = rows._pa_array, max(int(len(rows) * share), 1)
    places = min(SAMPLE_PLACES, wanted)
    starts = (len(column) * (2 * place + 1) // (2 * places) for place in range(places))
    chunks = [chunk for start in starts for chunk in column.slice(start, wanted // places).chunks]
    # What each chunk costs should count only if the column itself is in small chunks.
    join = pa.concat_arrays if len(chunks) < 2 * SAMPLE_PLACES else pa.chunked_array
    return rows._from_pyarrow_array(join(chunks))


class Race:
    def __init__(self, rows: Rows, one_row: Rows) -> None:
        self.rows, self.one_row, self.whole = rows, one_row, weight(rows._pa_array)
        self.spent = 0.0

    def seconds(self, call: Callable[[Rows], object], rows: Rows, again_below: float = 0) -> float:
        """The lesser of two runs, if the first is short. That one may have filled caches."""
        started, started_on_cpu = perf_counter(), process_time()
        call(rows)
        # CPU time leaves out the turns of other processes. Some systems count it in coarse ticks.
        first = min(perf_counter() - started, process_time() - started_on_cpu or math.inf)
        self.spent += first
        return min(first, self.seconds(call, rows)) if first < again_below else first

    def part(self, sample: Rows) -> float:
        return weight(sample._pa_array) / self.whole

    def forecast(self, rival: Rival, theirs: Callable[[Rows], object]) -> tuple[float, float]:
        """The seconds that pandas would take, and the share of the rows that showed it."""
        require(len(self.rows) * LARGEST_SAMPLE >= 1, Reason.FEW_ROWS)
        quickest = rival.quickest_pace * self.whole
        overhead = self.seconds(theirs, self.one_row, max(LOSS_SHARE * quickest / 2, SPARE_SECONDS))
        # The sample is just large enough for its rows to show above the cost of any call.
        share = min(2 * overhead / quickest, LARGEST_SAMPLE)
        sample = sample_of(self.rows, share)
        part = self.part(sample)
        require(part <= 3 * LARGEST_SAMPLE, Reason.FEW_ROWS)
        expected, shortest = math.inf, max(SHORTEST_CALL, FEWEST_OVERHEADS * overhead)
        for _ in range(2):
            expected = min(expected, (self.seconds(theirs, sample) - overhead) / part)
            require(expected >= shortest, Reason.SMALL)
        return expected, share

    def wins(self, ours: Callable[[Rows], object], expected: float, telling_share: float) -> bool:
        budget = LOSS_SHARE * expected + SPARE_SECONDS
        # A real row, since the cost of a call may depend on how many columns it gives.
        overhead = self.seconds(ours, sample_of(self.rows, telling_share)[:1], budget / 8)
        # If the sample would be large, time a smaller one first, in case we are far slower. If we
        # lose on a sample, try a larger one, which may run on more threads or on the GPU.
        share = telling_share / GROWTH if telling_share * GROWTH > LARGEST_SAMPLE else telling_share
        while True:
            sample = sample_of(self.rows, share)
            for_rows = max(self.seconds(ours, sample, (budget - self.spent) / 2) - overhead, 0)
            if share >= telling_share and overhead + for_rows / self.part(sample) < LEAD * expected:
                return True
            share *= GROWTH
            if share > 1 / 4 or self.spent + overhead + GROWTH * for_rows > budget:
                return False


def run(
    rows: Rows,
    one_row: Rows,
    rival: Rival,
    theirs: Callable[[Rows], object],
    job: Job,
    engine: Engine | None,
) -> None:
    """Raises `LeftToPandas` unless we win."""
    race = Race(rows, one_row)
    expected, share = race.forecast(rival, theirs)
    setup = job.setup()
    require(setup.pattern <= LOSS_SHARE * expected, Reason.SETUP)
    require(setup.tables <= TABLES_SHARE * expected, Reason.SETUP)
    job.run(one_row, engine)
    require(race.wins(lambda sample: job.run(sample, engine), expected, share), Reason.SLOWER)
