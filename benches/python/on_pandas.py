"""Times unchanged pandas code with the drop-in and without it, and prints JSON lines.

`large` has four calls on user agents: first in a fresh process, then with the GPU started.
`sweep` checks that no call takes over 1.15 times pandas' time plus 1 ms, whatever its size.
It fails if an answer differs.
"""

import argparse
import gc
import json
import multiprocessing
import os
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from measuring import Figures, beside, draw, timed_with_stats

import gpu_arrow_strings as gas

Call = Callable[[Any], Any]

LARGE: dict[str, Call] = {
    "extract": lambda rows: rows.str.extract(r"(\w+)/(\d+)\.(\d+)"),
    "replace": lambda rows: rows.str.replace(r"\s+", " ", regex=True),
    "count": lambda rows: rows.str.count(r"\d+"),
    "contains": lambda rows: rows.str.contains(r"\bMobile\b"),
}
SWEPT: dict[str, Call] = LARGE | {
    "contains/re2": lambda rows: rows.str.contains("Chrome/[0-9]+"),
    "contains/plain": lambda rows: rows.str.contains("Mobile", regex=False),
    "contains/end": lambda rows: rows.str.contains("[0-9]$"),
    "match/re2": lambda rows: rows.str.match("M"),
    "replace/plain": lambda rows: rows.str.replace("Mozilla", "M"),
    "extract/whole": lambda rows: rows.str.extract("(.*)", expand=False),
    "findall": lambda rows: rows.str.findall(r"\d+"),
    "split": lambda rows: rows.str.split(" ", n=3, expand=True),
}
SIZES = (10**3, 3 * 10**4, 2 * 10**5, 10**6, 4 * 10**6, 16 * 10**6)
SWEEP_SECONDS = 0.15
"""A sweep ends at the size at which pandas takes this long."""
RUNS = 3


def agents(corpus: Path, size: int) -> Any:
    return pd.Series(draw(corpus / "user-agents.txt", size), dtype="str")


def once(call: Call, rows: Any) -> tuple[float, Any]:
    started = time.perf_counter()
    result = call(rows)
    return round(1e3 * (time.perf_counter() - started), 3), result


def same(ours: Any, theirs: Any) -> bool:
    """`equals` also compares dtypes and labels."""
    return type(ours) is type(theirs) and bool(ours.equals(theirs))


def in_pandas(corpus: Path, size: int, name: str) -> tuple[float, Any]:
    return once(LARGE[name], agents(corpus, size))


def in_fresh_process(corpus: Path, size: int, name: str) -> tuple[float, Any, int]:
    rows = agents(corpus, size)
    gas.install()
    return *once(LARGE[name], rows), gas.report().taken


def apart(function: Callable[..., Any], jobs: list[tuple[Any, ...]], at_once: int) -> list[Any]:
    """Runs each job in a new process."""
    context, results = multiprocessing.get_context("spawn"), []
    for start in range(0, len(jobs), at_once):
        group = jobs[start : start + at_once]
        pools = [ProcessPoolExecutor(1, context) for _ in group]
        futures = [pool.submit(function, *job) for pool, job in zip(pools, group, strict=True)]
        results += [future.result() for future in futures]
        for pool in pools:
            pool.shutdown()
    return results


def with_mean(state: str, lines: list[Figures]) -> Iterator[Figures]:
    mean = statistics.geometric_mean(line["speedup"] for line in lines)
    for line in [*lines, {"job": "geometric mean", "speedup": float(f"{mean:.3g}")}]:
        yield {"state": state, **line}


def start_card() -> str | None:
    try:
        return gas.start_gpu()
    except (RuntimeError, ValueError) as error:
        print(f"timing the CPU: {error}", file=sys.stderr)
        return None


def large(corpus: Path, size: int) -> Iterator[Figures]:
    jobs = [(corpus, size, name) for name in LARGE]
    # pandas uses one core for a call, so its calls run side by side where there are cores to spare.
    theirs = apart(in_pandas, jobs, at_once=max(len(os.sched_getaffinity(0)) // 2, 1))
    fresh = apart(in_fresh_process, jobs, at_once=1)
    lines = []
    for name, (peer_ms, expected), (ms, result, taken) in zip(LARGE, theirs, fresh, strict=True):
        figures = {"job": name, "median_ms": ms, "taken": taken}
        lines.append({**beside(figures, peer_ms), "matches": same(result, expected)})
    yield from with_mean("fresh", lines)

    rows, card, lines = agents(corpus, size), start_card(), []
    for (name, call), (peer_ms, expected) in zip(LARGE.items(), theirs, strict=True):
        gas.install()
        # The engine builds a pattern's kernels in the background, during the first calls.
        for _ in range(RUNS):
            call(rows)
        figures, results = timed_with_stats(partial(call, rows), RUNS)
        gas.uninstall()
        figures |= {"left": gas.report().left, "card": card}
        matches = all(same(result, expected) for result in results)
        lines.append({"job": name, **beside(figures, peer_ms), "matches": matches})
    yield from with_mean("started", lines)


def compared(call: Call, rows: Any) -> Figures:
    """The two sides take turns. Our first run may compile the pattern, so it is given apart."""
    theirs, ours = [], []
    for _ in range(RUNS):
        peer_ms, expected = once(call, rows)
        gas.install()
        ms, result = once(call, rows)
        gas.uninstall()
        theirs.append(peer_ms)
        ours.append(ms)
        if peer_ms > 1e3 * SWEEP_SECONDS:
            break
    peer_ms, ms = min(theirs), min(ours)
    return {
        "first_ms": ours[0],
        "least_ms": ms,
        "peer_ms": peer_ms,
        "outcome": gas.report().calls[0].reason or "taken",
        "within_bound": ms <= 1.15 * peer_ms + 1,
        "first_within_bound": ours[0] <= 1.15 * theirs[0] + 1,
        "matches": same(result, expected),
    }


def sweep(corpus: Path, state: str) -> Iterator[Figures]:
    largest, lines = agents(corpus, SIZES[-1]), []
    # A full collection would land on either side, and outweigh a small call.
    gc.freeze()
    for name, call in SWEPT.items():
        for size in SIZES:
            figures = compared(call, largest.iloc[: len(largest) * size // SIZES[-1]])
            lines.append({"state": state, "job": name, "bytes": size, **figures})
            if figures["peer_ms"] > 1e3 * SWEEP_SECONDS:
                break
    yield from lines
    over = [f"{line['job']} {line['bytes']}" for line in lines if not line["within_bound"]]
    yield {"state": state, "job": "sweep", "over_bound": over}


def run(corpus: Path, size: int, part: str | None) -> Iterator[Figures]:
    if part != "sweep":
        yield from large(corpus, size)
    if part != "large":
        yield from sweep(corpus, "fresh" if part == "sweep" else "started")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="the folder that fetch-corpus.py writes")
    parser.add_argument("--megabytes", type=int, default=100, help="of text, for the large calls")
    parser.add_argument("--only", choices=["large", "sweep"])
    arguments, wrong = parser.parse_args(), []
    for line in run(arguments.corpus, arguments.megabytes * 10**6, arguments.only):
        print(json.dumps(line), flush=True)
        if line.get("matches") is False:
            wrong.append(line["job"])
    if wrong:
        sys.exit(f"on_pandas.py: wrong answers in {', '.join(wrong)}")


if __name__ == "__main__":
    try:
        main()
    except OSError as error:
        sys.exit(f"on_pandas.py: {error}")
