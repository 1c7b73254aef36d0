#!/usr/bin/env python3
"""Times unchanged Polars code with and without the drop-in, and prints a JSON line for each case.

The three whole jobs run in memory, with the GPU started if there is one. Then single calls run on
a range of sizes, where `within_bound` says that they take at most 1.15 times Polars' time and 5 ms.
Set GPU_ARROW_STRINGS_BACKEND=cpu for a machine with no GPU."""

import argparse
import contextlib
import json
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import polars as pl
from measuring import Figures

import gpu_arrow_strings as gas

sys.path.insert(0, str(Path(__file__).parents[1] / "whole-jobs"))
import jobs

RUNS = 3
WARM_UP_RUNS = 2
"""The GPU is prepared for a query in the background, during its first run."""
SWEEP_BYTES = (10**4, 10**6, 10**7, 10**8)
LINE = pl.col("line")
CALLS = {
    "len_chars": LINE.str.len_chars(),
    "contains": LINE.str.contains("(?i)bot|crawler|spider"),
    "to_lowercase": LINE.str.to_lowercase(),
    "replace_all": LINE.str.replace_all(r"\.\d+ ", "#"),
}


def timed(query: Callable[[], pl.DataFrame], warm_ups: int) -> tuple[float, float, pl.DataFrame]:
    """The median milliseconds, on the clock and of the CPU, and the answer."""
    walls, cpus = [], []
    for _ in range(warm_ups + RUNS):
        started, cpu_before = time.perf_counter(), time.process_time()
        answer = query()
        walls.append(1e3 * (time.perf_counter() - started))
        cpus.append(1e3 * (time.process_time() - cpu_before))
    return statistics.median(walls[warm_ups:]), statistics.median(cpus[warm_ups:]), answer


def compare(query: Callable[[], pl.DataFrame]) -> Figures:
    theirs, their_cpu, expected = timed(query, warm_ups=0)
    gas.install()
    before = gas.stats()
    ours, our_cpu, answer = timed(query, WARM_UP_RUNS)
    gas.uninstall()
    gpu, cpu = gas.stats().gpu_rows - before.gpu_rows, gas.stats().cpu_rows - before.cpu_rows
    return {
        "polars_ms": round(theirs, 2),
        "installed_ms": round(ours, 2),
        "speedup": round(theirs / ours, 2),
        "within_bound": ours <= 1.15 * theirs + 5,
        "polars_cpu_ms": round(their_cpu),
        "installed_cpu_ms": round(our_cpu),
        "gpu_row_share": round(gpu / max(gpu + cpu, 1), 2),
        "outcomes": sorted({own.reason or "taken" for own in gas.report().calls}),
        "matches": answer.schema == expected.schema and answer.equals(expected),
    }


def lazily(job: jobs.Job, table: pl.DataFrame) -> pl.DataFrame:
    return job(table.lazy()).collect(engine="streaming")


def sweep(lines: pl.DataFrame, megabytes: int) -> None:
    for size in (own for own in SWEEP_BYTES if own <= megabytes * 10**6):
        table = lines.head(lines.height * size // (megabytes * 10**6))
        for name, call in CALLS.items():
            job: jobs.Job = partial(lambda own, frame: frame.select(own), call)
            for mode, query in (
                ("eager", partial(table.select, call)),
                ("lazy", partial(lazily, job, table)),
            ):
                case = {"call": name, "mode": mode, "bytes": size}
                print(json.dumps({**case, **compare(query)}), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, metavar="CORPUS_DIR", help="from fetch-corpus.py")
    parser.add_argument("megabytes", type=int, nargs="?", default=1000, help="of text in each job")
    arguments = parser.parse_args()
    with contextlib.suppress(RuntimeError, ValueError):
        gas.start_gpu()
    for name, (job, make_row, file) in jobs.JOBS.items():
        texts = jobs.read_lines(arguments.corpus / file)
        drawn = jobs.generate(make_row, texts, arguments.megabytes * 10**6, seed=1)
        # This lays the text out in row order, as in a user's table.
        table = pl.DataFrame(drawn.to_arrow(compat_level=pl.CompatLevel.oldest()))
        print(json.dumps({"job": name, **compare(partial(lazily, job, table))}), flush=True)
        if name == "logs":
            sweep(table, arguments.megabytes)


if __name__ == "__main__":
    main()
