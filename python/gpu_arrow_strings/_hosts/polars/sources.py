"""Where a query's rows come from, and about how much text that is."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import polars as pl

SAMPLE_ROWS = 512
SAMPLES = 4
ROW_WEIGHT = 48
EXPANSION = {"Parquet": 4, "Ipc": 1, "Csv": 1}
"""The text in a byte of each kind of file. The batches of other kinds are too small for a trip."""
SCAN = re.compile(
    r"^ *(Parquet|Ipc|Csv) SCAN \[(.*?)(?:, \.\.\. (\d+) other sources|(, .*))?\]$", re.M
)
FILE_SCAN = re.compile(r"(Parquet|Ipc|Csv|NDJson) SCAN ")
ESTIMATED_ROWS = re.compile(r"^ *ESTIMATED ROWS: (\d+)$", re.M)


class Size(NamedTuple):
    text_bytes: float
    rows: float

    @property
    def weight(self) -> float:
        """Each row takes about as long as so many more bytes would."""
        return self.text_bytes + ROW_WEIGHT * self.rows

    @staticmethod
    def total(sizes: Iterable[Size]) -> Size:
        return Size(*map(sum, zip((0, 0), *sizes, strict=True)))


def sampled_size(table: pl.DataFrame | pl.Series) -> Size:
    """Polars may have to read every row to measure a whole column."""
    rows = len(table)
    if rows <= SAMPLES * SAMPLE_ROWS:
        return Size(table.estimated_size(), rows)
    starts = (rows // SAMPLES * place for place in range(SAMPLES))
    sampled = sum(table.slice(start, SAMPLE_ROWS).estimated_size() for start in starts)
    return Size(sampled * rows / (SAMPLES * SAMPLE_ROWS), rows)


def scanned_size(native: Any) -> Size | None:
    """Of the files that a plan reads, going by its text.

    Polars' visitor would tell more, but it holds the GIL while it optimises, which can deadlock.
    """
    plan, sizes = native.describe_plan(), []
    rows = sum(map(int, ESTIMATED_ROWS.findall(plan)))
    for kind, first_path, others, second_path in SCAN.findall(plan):
        if os.path.isfile(first_path):
            sizes.append(
                EXPANSION[kind]
                * os.path.getsize(first_path)
                * (1 + int(others or bool(second_path)))
            )
        else:
            sizes.append(0)
    # Of files elsewhere, only the rows are known.
    return Size(sum(sizes), rows) if sizes and (rows or any(sizes)) else None


class Source:
    """The frame that a chain of methods began with. All the frames of the chain share it."""

    def __init__(self, native: Any, table: pl.DataFrame | None = None) -> None:
        self.native, self.table = native, table
        self.known: list[Size | None] = []

    def measure(self) -> Size | None:
        try:
            if self.table is None and self.native.describe_plan().startswith("DF ["):
                # It came from the constructor of `LazyFrame`, and collecting it copies nothing.
                self.table = pl.LazyFrame._from_pyldf(self.native)._collect_eager()
            return scanned_size(self.native) if self.table is None else sampled_size(self.table)
        except Exception:  # The query itself reports whatever is wrong with it.
            return None

    @property
    def size(self) -> Size | None:
        """None if that is unknown. For a scan, this lists its files."""
        # Before Python 3.12, `cached_property` would hold a lock while Polars' threads call us.
        self.known = self.known or [self.measure()]
        return self.known[0]

    def is_repeatable(self) -> bool:
        """Whether it is a table or a scan of files, which gives the same rows each time."""
        return self.table is not None or FILE_SCAN.match(self.native.describe_plan()) is not None

    def size_of(self, name: str, text_columns: int) -> Size | None:
        """For a column of a later frame, which has this many columns of text."""
        if self.table is not None and name in self.table:
            return sampled_size(self.table.get_column(name))
        return self.size and Size(self.size.text_bytes / text_columns, self.size.rows)


class Joined(Source):
    def __init__(self, *sides: Source) -> None:
        super().__init__(None)
        self.sides = sides

    def measure(self) -> Size | None:
        sizes = [own.size for own in self.sides if own.size is not None]
        return max(sizes, key=lambda own: own.weight, default=None)
