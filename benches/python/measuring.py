"""Drawing a column from the corpus, and timing calls."""

import json
import lzma
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy
import pyarrow

import gpu_arrow_strings as gas

SEED = 1

Figures = dict[str, Any]


def read_lines(file: Path) -> list[str]:
    """Of the file, or of the same with `.xz`."""
    packed = file.with_name(f"{file.name}.xz")
    is_packed = packed.exists() and not file.exists()
    text = lzma.decompress(packed.read_bytes()) if is_packed else file.read_bytes()
    return text.decode().removesuffix("\n").split("\n")


def pages(lines: list[str], size: int) -> list[str]:
    """Runs of lines, whose sizes are log-normal about 2.4 kB, and from 0.2 to 200 kB."""
    rng, made = numpy.random.default_rng(SEED), []
    ends = numpy.cumsum([len(line.encode()) + 1 for line in lines])
    while size > 0:
        first, wanted = rng.integers(len(lines)), numpy.clip(rng.lognormal(7.8), 200, 200_000)
        made.append("\n".join(lines[first : ends.searchsorted(ends[first] + wanted)] or lines[:1]))
        size -= len(made[-1].encode())
    return made


def draw(file: Path, size: int) -> Any:
    """About `size` bytes of the lines of the file, for pyarrow."""
    return draw_from(read_lines(file), size)


def draw_from(lines: list[str], size: int) -> Any:
    rows = size * len(lines) // sum(len(line.encode()) for line in lines)
    picks = numpy.random.default_rng(SEED).integers(len(lines), size=rows)
    kind = pyarrow.string() if size < 2 * 10**9 else pyarrow.large_string()
    return pyarrow.array(lines, kind).take(picks)


def timed(call: Callable[[], Any], runs: int) -> tuple[float, list[Any]]:
    """The median milliseconds after a warm-up, and every result: none is freed for reuse."""
    times, results = [], [call()]
    for _ in range(runs):
        started = time.perf_counter()
        results.append(call())
        times.append(time.perf_counter() - started)
    return round(1e3 * statistics.median(times), 3), results


def timed_with_stats(call: Callable[[], Any], runs: int) -> tuple[Figures, list[Any]]:
    """As `timed`, with where the default engine ran the rows and what a call copied."""
    before = gas.stats()
    milliseconds, results = timed(call, runs)
    after = gas.stats()
    gpu, cpu = after.gpu_rows - before.gpu_rows, after.cpu_rows - before.cpu_rows
    figures = {
        "median_ms": milliseconds,
        "cpu_row_share": round(cpu / max(gpu + cpu, 1), 3),
        "uploaded_bytes": (after.uploaded_bytes - before.uploaded_bytes) // len(results),
        "downloaded_bytes": (after.downloaded_bytes - before.downloaded_bytes) // len(results),
    }
    return figures, results


def beside(figures: Figures, peer_ms: float) -> Figures:
    speedup = float(f"{peer_ms / figures['median_ms']:.3g}")
    return {**figures, "peer_ms": peer_ms, "speedup": speedup}


def timed_resident(call: Callable[[], Any]) -> tuple[float, Any]:
    """As `compare` times a call on uploaded columns: the result before goes back to the pool."""
    times = []
    for _ in range(12):
        result = None
        started = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - started)
    return round(1e3 * statistics.median(times[3:]), 3), result


def on_both_routes(call: Callable[..., Any], columns: list[Any], expected: Any) -> Figures:
    """Times a call from host memory and on uploaded columns, and compares each answer."""
    figures, results = timed_with_stats(lambda: call(*columns), 3)
    uploaded = [gas.upload(column) for column in columns]
    milliseconds, resident = timed_resident(lambda: call(*uploaded))
    megabytes = sum(column.buffers()[2].size for column in columns) / 1e6
    return {
        "megabytes": round(megabytes, 1),
        **figures,
        "resident_ms": milliseconds,
        "resident_gb_per_s": round(megabytes / milliseconds, 1),
        "matches": all(
            own.equals(expected.cast(own.type)) for own in [*results, resident.download()]
        ),
    }


def on_libcudf(runner: Path | None, job: Figures, columns: list[Any]) -> Figures:
    """The time of a job in the runner that `peer-libcudf/prepare.py` makes, if there is one."""
    if runner is None:
        return {}
    with tempfile.TemporaryDirectory() as folder:
        table = pyarrow.table(columns, names=[f"c{place}" for place in range(len(columns))])
        with pyarrow.ipc.new_file(f"{folder}/input.arrow", table.schema) as writer:
            writer.write_table(table)
        first, *others = ({"file": "input.arrow", "column": name} for name in table.column_names)
        Path(folder, "jobs.jsonl").write_text(json.dumps(job | first | {"operands": others}))
        printed = subprocess.check_output([sys.executable, runner, f"{folder}/jobs.jsonl"])
    return {"libcudf_ms": json.loads(printed.splitlines()[-1])["median_ms"]}
