"""Eight predicates on the log lines of `whole-jobs/jobs.py`, against the first of them alone."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from measuring import Figures, beside, timed

import gpu_arrow_strings as gas

RUNS = 21
# Five regexes that need a DFA, one that is a literal, a `like` and a `contains`.
REGEXES = [r'" [45][0-9]{2} ', "(?i)bot|crawler|spider", r"page=[0-9]+", r"Chrome/1[0-2][0-9]\."]
REGEXES += [r"^10\.[0-9]{1,2}\.", "Firefox"]
PREDICATES: list[tuple[Any, Any, str]] = [
    *((gas.regexp_is_match, pc.match_substring_regex, pattern) for pattern in REGEXES),
    (gas.like, pc.match_like, "%POST%"),
    (gas.contains, pc.match_substring, "Mobile"),
]


def run(folder: Path) -> Iterator[Figures]:
    table = pa.ipc.open_file((folder / "logs.arrow").read_bytes()).read_all()
    lines = table["line"]
    eight = {pattern: ours(gas.col("line"), pattern) for ours, _, pattern in PREDICATES}
    expected = pa.table({pattern: theirs(lines, pattern) for _, theirs, pattern in PREDICATES})
    for _ in range(3):
        alone = timed(partial(gas.select, table, first=eight[REGEXES[0]]), RUNS)[0]
        milliseconds, answers = timed(partial(gas.select, table, eight), RUNS)
        matches = all(answer.equals(expected) for answer in answers)
        figures = {"job": "eight predicates", "megabytes": round(lines.nbytes / 1e6)}
        yield beside({**figures, "median_ms": milliseconds, "matches": matches}, alone)
