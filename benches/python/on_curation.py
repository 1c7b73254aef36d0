"""The curation recipe and its costliest functions, on the pages of `whole-jobs/curation.py`."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from measuring import Figures, timed, timed_with_stats

import gpu_arrow_strings as gas
from gpu_arrow_strings import curation

RESIDENT_BYTES = 256 * 10**6


def is_right(answer: Any, expected: Any) -> bool:
    wanted = expected.slice(0, len(answer))
    pairs = ((answer[name], wanted[name]) for name in answer.column_names)
    return all(ours.cast(theirs.type).equals(theirs) for ours, theirs in pairs)


def first_bytes(pages: Any, size: int) -> Any:
    """The pages up to the one that brings their text to this size."""
    ends = pc.cumulative_sum(pc.binary_length(pages["text"]))
    return pages.slice(0, pc.sum(pc.less(ends, size)).as_py() + 1).combine_chunks()


def with_rate(job: str, pages: Any, figures: Figures) -> Figures:
    megabytes = pc.sum(pc.binary_length(pages["text"])).as_py() / 1e6
    rate = round(megabytes / figures["median_ms"], 3)
    return {"job": job, "megabytes": round(megabytes, 1), **figures, "gb_per_s": rate}


def run(folder: Path) -> Iterator[Figures]:
    pages = pq.read_table(folder / "pages.parquet", columns=["text"])
    expected = pa.ipc.open_file(folder / "curation.expected.arrow").read_all()
    notes = expected.schema.metadata
    algorithm = "sha1" if notes[b"shingle_hash"] == b"sha1" else "xxh64"
    a, b = json.loads(notes[b"a"]), json.loads(notes[b"b"])
    recipe = curation.fineweb(gas.col("text"), a, b, algorithm=algorithm)

    def measure(job: str, table: Any, runs: int, engine: gas.Engine | None = None) -> Figures:
        figures, answers = timed_with_stats(lambda: gas.select(table, recipe, engine=engine), runs)
        matches = all(is_right(answer, expected) for answer in answers)
        return with_rate(job, table, {**figures, "matches": matches})

    yield measure("fineweb", pages, 3)
    yield measure("fineweb, 1 MB", first_bytes(pages, 10**6), 21)
    yield measure("fineweb on the CPU", pages, 1, gas.Engine("cpu"))

    pages = first_bytes(pages, RESIDENT_BYTES)
    words = gas.regexp_extract_all(gas.upload(pages["text"]), curation.WORD)

    def figures() -> list[Any]:
        modes = [gas.list_mode(words, n, " ") for n in (2, 3, 4)]
        return modes + [gas.list_duplicates(words, n) for n in range(5, 11)]

    yield with_rate("nine n-gram figures", pages, {"median_ms": timed(figures, 5)[0]})
    yield with_rate("minhash", pages, {"median_ms": timed(lambda: gas.minhash(words), 5)[0]})
