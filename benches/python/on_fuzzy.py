"""Distances of pairs of place names, and the closest of 50,000, beside rapidfuzz on all cores."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy
import pyarrow as pa
from measuring import SEED, Figures, beside, on_both_routes, on_libcudf, read_lines, timed
from rapidfuzz import process
from rapidfuzz.distance import JaroWinkler, Levenshtein

import gpu_arrow_strings as gas

SCORERS: dict[str, Any] = {
    "levenshtein": Levenshtein.distance,
    "jaro_winkler": JaroWinkler.similarity,
}
# rapidfuzz's whole matrix of scores would not fit, so it takes this many rows at a time.
MATRIX_ROWS = 2048


def pairs(names: list[str], size: int, libcudf: Path | None) -> Iterator[Figures]:
    """Half of the pairs are neighbours in the alphabet."""
    rng, pair_bytes = numpy.random.default_rng(SEED), 2 * len("".join(names).encode()) / len(names)
    count = int(size / pair_bytes)
    left = rng.integers(len(names) - 1, size=count)
    right = numpy.where(rng.random(count) < 0.5, left + 1, rng.integers(len(names), size=count))
    columns = [pa.array(names).take(side) for side in (left, right)]
    lists = [numpy.array(names, object)[side].tolist() for side in (left, right)]
    for metric, scorer in SCORERS.items():
        kind: Any = numpy.int32 if metric == "levenshtein" else numpy.float64
        peer = partial(process.cpdist, *lists, scorer=scorer, dtype=kind, workers=-1)
        peer_ms, [scores, _] = timed(peer, 1)
        figures = on_both_routes(getattr(gas, metric), columns, pa.array(scores))
        figures["resident_billion_pairs_per_s"] = round(count / figures["resident_ms"] / 1e6, 1)
        if metric == "levenshtein":
            figures |= on_libcudf(libcudf, {"function": metric}, columns)
        yield {"job": metric, **beside(figures, peer_ms)}


def closest_in_rapidfuzz(rows: list[str], choices: list[str], metric: str) -> Any:
    """`cdist` is its quickest way, with SIMD and on all cores. Its `argmin` is in the time."""
    kind, pick = (numpy.uint8, "argmin") if metric == "levenshtein" else (numpy.float32, "argmax")
    scores = partial(process.cdist, choices=choices, scorer=SCORERS[metric], dtype=kind, workers=-1)
    starts = range(0, len(rows), MATRIX_ROWS)
    return numpy.concatenate(
        [getattr(scores(rows[at : at + MATRIX_ROWS]), pick)(1) for at in starts]
    )


def closest(names: list[str], count: int) -> Iterator[Figures]:
    shuffled = numpy.random.default_rng(SEED).permutation(numpy.array(names, object)).tolist()
    choices, rows = shuffled[:50_000], shuffled[50_000:][:count]
    column, compiled = pa.array(rows), gas.StringSet(choices)
    for metric, scorer in SCORERS.items():
        peer_ms, [theirs, _] = timed(partial(closest_in_rapidfuzz, rows, choices, metric), 1)
        milliseconds, [found, *_] = timed(partial(gas.best_match, column, compiled, metric), 3)
        # Its 32-bit floats make ties of some scores that differ.
        matches = all(
            own["score"] == scorer(row, choices[own["index"]])
            and (own["index"] == index or 0 < own["score"] - scorer(row, choices[index]) < 1e-6)
            for row, own, index in zip(rows, found.to_pylist(), theirs, strict=True)
        )
        figures = {"rows": len(rows), "median_ms": milliseconds, "matches": matches}
        yield {"job": f"best_match/{metric}", **beside(figures, peer_ms)}


def run(corpus: Path, size: int, libcudf: Path | None) -> Iterator[Figures]:
    names = sorted(set(read_lines(corpus / "place-names.txt")))
    plain = [name for name in names if name.isascii() and len(name) <= 32]
    for kind, own in (("ascii", plain), ("all scripts", names)):
        for line in (*pairs(own, size, libcudf), *closest(own, size // 16_000)):
            yield line | {"job": f"{line['job']}/{kind}"}
