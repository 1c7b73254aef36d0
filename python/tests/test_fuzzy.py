"""Distances, similarities and closest names are those of rapidfuzz."""

import random

import numpy
import pytest

import gpu_arrow_strings as gas

rapidfuzz = pytest.importorskip("rapidfuzz")

SCRIPTS = ["ab", "aeinrst -", "aéłńžő", "жаяиЖ ", "東京都市山", "سلامة", "a😀한é"]
SCORERS = {
    "levenshtein": rapidfuzz.distance.Levenshtein.distance,
    "jaro_winkler": rapidfuzz.distance.JaroWinkler.similarity,
}


def names(seed: int, count: int) -> list[str]:
    """Those at the same place have the same script, whatever the seed."""
    rng = random.Random(seed)
    sizes = rng.choices(
        [0, 1, 2, 5, 9, 14, 32, 33, 70, 200], [1, 2, 2, 9, 9, 9, 2, 2, 1, 1], k=count
    )
    return ["".join(rng.choices(SCRIPTS[at % 7], k=size)) for at, size in enumerate(sizes)]


@pytest.mark.parametrize("metric", SCORERS)
def test_pairs(metric: str) -> None:
    left, right, ours = names(1, 2000), names(2, 2000), getattr(gas, metric)
    expected = list(map(SCORERS[metric], left, right))
    assert ours(left, right) == pytest.approx(expected, rel=0, abs=1e-12)
    assert ours([None, left[3]], right[3]) == [None, pytest.approx(expected[3], rel=0, abs=1e-12)]


@pytest.mark.parametrize(
    ("metric", "cutoff"),
    [("levenshtein", None), ("levenshtein", 3), ("jaro_winkler", None), ("jaro_winkler", 0.81)],
)
def test_the_closest_name(metric: str, cutoff: float | None) -> None:
    rows, choices = names(3, 60), names(4, 200)
    found = gas.best_match(rows, gas.StringSet(choices), metric, cutoff)
    for row, ours in zip(rows, found, strict=True):
        theirs = rapidfuzz.process.extractOne(
            row, choices, scorer=SCORERS[metric], score_cutoff=cutoff
        )
        assert ours == (
            theirs and {"index": theirs[2], "score": pytest.approx(theirs[1], abs=1e-12)}
        )
    assert any(found)


def test_options() -> None:
    assert gas.best_match(["ab"], ["b"], "jaro_winkler", numpy.float32(0.5)) == [None]
    assert gas.best_match(["ab"], []) == [None]
    with pytest.raises(gas.OptionError, match="from 0 to 1"):
        gas.best_match(["a"], ["b"], "jaro_winkler", 90)
    with pytest.raises(gas.OptionError, match="no order"):
        gas.best_match(["a"], {"b", "c"})
