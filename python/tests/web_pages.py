"""Made-up web pages and datatrove's answers for them, by the benchmark's own code."""

import lzma
import random
import runpy
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import Any

import pytest

ROOT = Path(__file__).parents[2]
SYLLABLES = [first + second for first in "bdfgklmnprstvz" for second in ["a", "e", "i", "o", "un"]]


@cache
def benchmark() -> Any:
    pytest.importorskip("datatrove")
    return SimpleNamespace(**runpy.run_path(str(ROOT / "benches/whole-jobs/curation.py")))


def prose(rng: random.Random) -> str:
    """Paragraphs with English stop words, and as many in other letters."""

    def sentence() -> str:
        words = [
            "".join(rng.choices(SYLLABLES, k=rng.choice([1, 2, 2, 3, 3, 5]))) for _ in range(9)
        ]
        return " ".join(rng.sample([*words, "the", "of"], 11)).capitalize() + "."

    english = [" ".join(sentence() for _ in range(rng.randrange(1, 4))) for _ in range(600)]
    foreign = str.maketrans("taeoi", "τάёệі")
    return "".join(f"{line}\n{line[::-1].translate(foreign)}\n" for line in english)


@cache
def pages(seed: int, rounds: int) -> list[str]:
    """For each round, a page that is made to break each rule, and some that are not."""
    with TemporaryDirectory() as corpus:
        Path(corpus, "prose.txt.xz").write_bytes(lzma.compress(prose(random.Random(0)).encode()))
        author = benchmark().Author(corpus, str(seed))
    makers = [*author.flaws().values(), author.regrouped, author.overlapped, author.tied]
    return [make() for make in [*makers, *[author.article] * 8] * rounds]


def answers(texts: list[str]) -> dict[str, list[Any]]:
    own = benchmark()
    rows = [own.pipeline().answer(own.Document(text, ""), own.Costs()) for text in texts]
    return {name: [row.get(name) for row in rows] for name in ["rule", "text", "hash", "signature"]}
