"""Seeded rows, and awkward ones."""

import random

import pyarrow as pa

# No character here has a case mapping on which pyarrow, Polars, cuDF and Python differ.
PIECES = ["a", "b", "ab", "B", " ", "  ", ",", "7", "42", "é", "É", "ж", "Ж", "語", "😀", "x@y.z"]


def sample(seed: int, count: int = 300) -> list[str | None]:
    """Null, empty, short and long rows."""
    rng = random.Random(seed)
    lengths = rng.choices([None, 0, 1, 3, 8, 60], [2, 1, 3, 6, 6, 1], k=count)
    return [None if own is None else "".join(rng.choices(PIECES, k=own)) for own in lengths]


def hiding(rows: list[bytes], nulls: list[int], layout: pa.DataType) -> pa.Array:
    """Text whose null rows still have their bytes."""
    binary = pa.array(rows, pa.large_binary() if layout == pa.large_string() else pa.binary())
    validity = pa.array([at not in nulls for at in range(len(rows))]).buffers()[1]
    return pa.Array.from_buffers(layout, len(rows), [validity, *binary.buffers()[1:]])
