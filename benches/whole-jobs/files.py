#!/usr/bin/env python3
"""The jobs of jobs.py as users meet them: in a fresh process, from Parquet files to Parquet.

Prints a JSON line for each job, with the seconds and the CPU seconds of each route:
  polars     the Polars code as it is
  installed  the same code after `gpu_arrow_strings.install()`; `matches` compares the two answers
  floor      Polars with no string work: it reads the input, and writes an answer that it has
No row repeats within a row group, so no dictionary or codec gains by the small corpus."""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import jobs
import polars as pl

ROW_GROUP_BYTES = 20_000_000
ROW_GROUPS_TO_A_FILE = 10


class Seconds(NamedTuple):
    wall: float
    cpu: float


def write_input(name: str, corpus: Path, folder: Path, gigabytes: float, seed: int) -> None:
    _, make_row, file = jobs.JOBS[name]
    rng, lines, rows, size = random.Random(seed), jobs.read_lines(corpus / file), [], 0
    while size < ROW_GROUP_BYTES:
        rows.append(make_row(rng, lines))
        size += sum(len(value.encode()) for value in rows[-1].values() if value)
    group = pl.DataFrame(rows)
    seeds = range(seed, seed + ROW_GROUPS_TO_A_FILE)
    shuffled = [group.sample(fraction=1, shuffle=True, seed=own) for own in seeds]
    folder.mkdir(parents=True)
    pl.concat(shuffled).write_parquet(folder / "0.parquet", row_group_size=group.height)
    for part in range(1, round(gigabytes * 1e9 / size / ROW_GROUPS_TO_A_FILE)):
        shutil.copy(folder / "0.parquet", folder / f"{part}.parquet")


def child(route: str, name: str, source: str, out: str) -> None:
    if route == "installed":
        import gpu_arrow_strings as gas

        gas.install()
    scan = pl.scan_parquet(f"{source}/*.parquet")
    if route == "read":
        scan.select(pl.all().str.len_bytes().sum()).collect(engine="streaming")
    else:
        jobs.JOBS[name][0](scan).sink_parquet(out)
    if route == "installed":
        stats = gas.stats()
        share = stats.gpu_rows / max(stats.gpu_rows + stats.cpu_rows, 1)
        print(json.dumps({"calls_taken": gas.report().taken, "gpu_row_share": round(share, 2)}))


def timed(call: Callable[[], object]) -> Seconds:
    """The CPU time is that of this process and of the children that it has waited for."""
    started, cpu_before = time.perf_counter(), sum(os.times()[:4])
    call()
    return Seconds(time.perf_counter() - started, sum(os.times()[:4]) - cpu_before)


def measure(name: str, work: Path) -> dict[str, object]:
    figures: dict[str, object] = {"job": name}

    def in_a_process(route: str) -> None:
        paths = (str(work / name), str(work / f"{route}.parquet"))
        command = [sys.executable, __file__, "--child", route, name, *paths]
        figures.update(json.loads(subprocess.check_output(command) or "{}"))

    def note(route: str, *parts: Seconds) -> None:
        figures[route] = round(sum(own.wall for own in parts), 2)
        figures[f"{route}_cpu"] = round(sum(own.cpu for own in parts), 2)

    note("polars", timed(lambda: in_a_process("polars")))
    theirs = pl.read_parquet(work / "polars.parquet")
    writing = timed(lambda: theirs.lazy().sink_parquet(work / "again.parquet"))
    theirs = theirs.clear()  # The children need the memory.
    note("floor", writing, timed(lambda: in_a_process("read")))
    note("installed", timed(lambda: in_a_process("installed")))
    ours, theirs = (pl.read_parquet(work / f"{route}.parquet") for route in ("installed", "polars"))
    return {**figures, "matches": ours.schema == theirs.schema and ours.equals(theirs)}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpus", type=Path, metavar="CORPUS_DIR", help="from fetch-corpus.py")
    parser.add_argument("work", type=Path, metavar="WORK_DIR")
    parser.add_argument("gigabytes", type=float, nargs="?", default=8, help="of text in each job")
    parser.add_argument("seed", type=int, nargs="?", default=1)
    parser.add_argument("--only", choices=jobs.JOBS, action="append", help="may be repeated")
    arguments = parser.parse_args()
    for name in arguments.only or jobs.JOBS:
        folder = arguments.work / name
        write_input(name, arguments.corpus, folder, arguments.gigabytes, arguments.seed)
        print(json.dumps(measure(name, arguments.work)), flush=True)
        shutil.rmtree(folder)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--child"]:
        child(*sys.argv[2:])
    else:
        main()
