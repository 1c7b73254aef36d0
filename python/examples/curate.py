#!/usr/bin/env python3
"""Runs FineWeb's filters on a folder of pages, and writes those that pass to a folder of Parquet.

INPUT is a file or a folder of Parquet or JSON Lines. JSON Lines may be compressed as .gz, .bz2,
.zst or .lz4. A page that passes keeps its other columns, and gains `hash` and `signature`.
OUTPUT appears only once it is complete. This needs pyarrow and NumPy.
"""

from __future__ import annotations

import argparse
import os
import re
import shutil
import signal
import sys
import tempfile
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json
import pyarrow.parquet as pq

import gpu_arrow_strings as gas
from gpu_arrow_strings import curation

# The text that one thread reads, curates and writes at a time. It bounds the memory.
SLICE_BYTES = 32 << 20
BANDS, BAND_VALUES = 14, 8
PARQUET = re.compile(r".*\.(parquet|pq)", re.IGNORECASE)
JSON_LINES = re.compile(r".*\.(jsonl|ndjson|json)(\.(gz|bz2|zst|lz4))?", re.IGNORECASE)
LONG_INTEGER = re.compile(rb"[:,\[]\s*-?[0-9]{16,}\s*[,\]}]")
CODECS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".lz4": "lz4"}
KEPT, NO_TEXT, NEAR_COPY = "kept", "no_text", "near_copy"

_Result = TypeVar("_Result")


class BadInput(Exception):
    """Its message is all that the user needs."""


@contextmanager
def naming(place: object) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, ValueError, TypeError) as error:
        raise BadInput(f"{place}: {error}") from error


@dataclass
class Slice:
    """Some rows of one file, which any thread can read."""

    place: str
    read: Callable[[], Iterable[pa.Table]]


def find_files(folder: Path) -> list[Path]:
    """Hidden files, and those whose name starts with `_`, are other tools' notes."""
    if not folder.exists():
        raise BadInput(f"{folder} does not exist")
    if not folder.is_dir():
        return [folder]
    files = []

    def refuse(error: OSError) -> None:
        raise BadInput(f"{error.filename}: {error.strerror}")

    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith((".", "_"))]
        for name in names:
            if name.startswith((".", "_")) or name.lower().endswith((".md", ".crc")):
                continue
            files.append(Path(parent, name))
    if not files:
        raise BadInput(f"{folder} has no Parquet or JSON Lines files")
    return sorted(files)


def reader_of(file: Path) -> Callable[[Path], Iterator[Slice]]:
    if PARQUET.fullmatch(file.name):
        return parquet_slices
    if JSON_LINES.fullmatch(file.name):
        return json_slices
    raise BadInput(
        f"{file}: expected .parquet or .jsonl, the latter perhaps .gz, .bz2, .zst or .lz4"
    )


def parquet_slices(file: Path) -> Iterator[Slice]:
    """Runs of row groups. A large one is read in parts."""
    metadata = pq.read_metadata(file)

    def read(groups: list[int], rows_at_once: int) -> Iterator[pa.Table]:
        with pq.ParquetFile(file, metadata=metadata, buffer_size=1 << 20, pre_buffer=False) as own:
            for batch in own.iter_batches(rows_at_once, groups, use_threads=False):
                yield pa.table(batch)

    groups: list[int] = []
    rows = size = 0
    for group in range(metadata.num_row_groups):
        own = metadata.row_group(group)
        groups, rows, size = [*groups, group], rows + own.num_rows, size + own.total_byte_size
        if size >= SLICE_BYTES or group == metadata.num_row_groups - 1:
            # A dictionary may make a page look far smaller than it is.
            parts = max(size // SLICE_BYTES, rows // 50_000, 1)
            yield Slice(str(file), partial(read, groups, rows // parts + 1))
            groups, rows, size = [], 0, 0


def json_slices(file: Path) -> Iterator[Slice]:
    """Whole lines. They are unpacked here, and parsed by the thread that takes them."""
    first_line = 1
    with pa.input_stream(file, compression=CODECS.get(file.suffix.lower())) as stream:
        block = stream.read(SLICE_BYTES)
        while block:
            more = stream.read(SLICE_BYTES)
            end = block.rfind(b"\n") + 1 if more else len(block)
            lines, block = block[:end], block[end:] + more
            if lines and not lines.isspace():
                yield Slice(f"{file}, from line {first_line}", partial(parse_json, lines))
            first_line += lines.count(b"\n")


def parse_json(lines: bytes) -> list[pa.Table]:
    whole = pyarrow.json.ReadOptions(use_threads=False, block_size=len(lines) + 1)
    try:
        table = pyarrow.json.read_json(pa.BufferReader(lines), whole)
    except pa.ArrowInvalid as error:
        wanted = "expected a JSON object on each line, and one type for each key"
        raise ValueError(f"{wanted}: {error}") from error
    # pyarrow takes text that looks like a date for a timestamp, unless it is told otherwise.
    schema = pa.schema(list(without_timestamps(pa.struct(list(table.schema)))))
    if schema != table.schema:
        as_text = pyarrow.json.ParseOptions(explicit_schema=schema)
        table = pyarrow.json.read_json(pa.BufferReader(lines), whole, as_text)
    table.validate(full=True)
    for name, values in zip(table.column_names, table.columns, strict=True):
        if has_huge_float(values) and LONG_INTEGER.search(lines):
            raise ValueError(f"an integer in {name!r} would lose digits: write it as a string")
    return [table]


def has_huge_float(values: pa.ChunkedArray) -> bool:
    """pyarrow reads an integer as a float if it is beyond 64 bits, or stands beside floats."""
    if pa.types.is_struct(values.type):
        return any(map(has_huge_float, values.flatten()))
    if pa.types.is_list(values.type):
        return has_huge_float(pc.list_flatten(values))
    return pa.types.is_floating(values.type) and (pc.max(pc.abs(values)).as_py() or 0) >= 2**53


def without_timestamps(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_struct(kind):
        return pa.struct([own.with_type(without_timestamps(own.type)) for own in kind])
    if pa.types.is_list(kind):
        return pa.list_(without_timestamps(kind.value_type))
    return pa.string() if pa.types.is_timestamp(kind) else kind


def all_slices(files: list[Path]) -> Iterator[tuple[int, Slice]]:
    """Each with the number of its file."""
    for number, (file, slices) in enumerate([(file, reader_of(file)) for file in files]):
        with naming(file):
            yield from ((number, own) for own in slices(file))


def in_order(tasks: Iterable[Callable[[], _Result]]) -> Iterator[_Result]:
    """Runs the tasks on all cores, and takes no more of them than it can start soon."""
    threads = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    pool, running = ThreadPoolExecutor(threads), deque[Future[_Result]]()
    try:
        for task in tasks:
            running.append(pool.submit(task))
            while running and (len(running) > 2 * threads or running[0].done()):
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


@dataclass
class Part:
    """One file of the output."""

    file: Path
    schema: pa.Schema
    bands: Any
    """For deduplication: a key for each band of each page, or 0 for a page with no signature."""


class Curator:
    def __init__(self, column: str, folder: Path, keeps_bands: bool) -> None:
        self.column, self.folder, self.keeps_bands = column, folder, keeps_bands
        self.recipe = gas.Query(curation.fineweb(gas.col("text")))
        self.counts, self.text_bytes, self.lock = Counter[str](), 0, threading.Lock()

    def curate(self, number: int, pages: Slice) -> list[Part]:
        parts: list[Part] = []
        with naming(pages.place):
            for table in pages.read():
                file = self.folder / f"{number:06}-{len(parts):04}.parquet"
                kept = self.passing(table)
                write(kept, file)
                bands = band_keys(kept["signature"]) if self.keeps_bands else None
                parts.append(Part(file, kept.schema, bands))
        return parts

    def passing(self, table: pa.Table) -> pa.Table:
        if self.column not in table.column_names:
            raise ValueError(f"there is no column {self.column!r} among {table.column_names}")
        for name in {"hash", "signature"}.intersection(table.column_names):
            raise ValueError(f"the column {name!r} would be overwritten")
        answers = self.recipe(pa.table({"text": table[self.column]}))
        passes, rules = pc.is_valid(answers["text"]), pc.value_counts(answers["rule"].drop_null())
        place = table.column_names.index(self.column)
        kept = table.remove_column(place).filter(passes)
        answers = answers.drop_columns("rule").filter(passes)
        kept = kept.add_column(place, self.column, answers["text"].cast(pa.large_string()))
        with self.lock:
            self.counts.update({own["values"]: own["counts"] for own in rules.to_pylist()})
            self.counts.update({KEPT: len(answers), NO_TEXT: table[self.column].null_count})
            self.text_bytes += table[self.column].nbytes
        kept = kept.append_column("hash", answers["hash"])
        return kept.append_column("signature", answers["signature"]).replace_schema_metadata()


def write(table: pa.Table, file: Path) -> None:
    """Pages and hashes seldom repeat, so dictionaries and statistics would only cost time."""
    pq.write_table(table, file, use_dictionary=False, write_statistics=False)


def band_keys(signatures: pa.ChunkedArray) -> Any:
    """64 bits stand for a band. Among a billion pages, about one is dropped by chance."""
    values = pc.list_flatten(signatures).to_numpy().reshape(-1, BANDS, BAND_VALUES)
    mixed = np.zeros(values.shape[:2], np.uint64)
    for place in range(BAND_VALUES):
        mixed = (mixed ^ (mixed >> np.uint64(32)) ^ values[:, :, place]) * np.uint64(
            0x9E3779B97F4A7C15
        )
    keys = np.zeros((len(signatures), BANDS), np.uint64)
    keys[pc.is_valid(signatures).to_numpy()] = np.maximum(mixed, 1)
    return keys


def first_of_each_cluster(parts: list[Part]) -> list[Any]:
    """For each part, a mask of its pages. Pages that share a band are in one cluster, and so are
    the pages that those share one with."""
    sizes, pairs = [len(part.bands) for part in parts], []
    for band in range(BANDS):
        keys = np.concatenate([part.bands[:, band] for part in parts])
        order = np.argsort(keys)
        keys = keys[order]
        equal = np.flatnonzero((keys[1:] == keys[:-1]) & (keys[1:] != 0))
        pairs.append(np.stack([order[equal], order[equal + 1]]))
    links, first = np.concatenate(pairs, axis=1), np.arange(sum(sizes))
    while links.size:
        np.minimum.at(first, links.max(axis=0), links.min(axis=0))
        while not np.array_equal(further := first[first], first):
            first = further
        links = first[links]
        links = links[:, links[0] != links[1]]
    return np.split(first == np.arange(len(first)), np.cumsum(sizes)[:-1])


def settle(part: Part, mask: Any, schema: pa.Schema) -> None:
    """Writes a part again if it has near-copies, or lacks what other parts have."""
    if part.schema == schema and (mask is None or mask.all()):
        return
    with naming("the input's columns differ in type"):
        table = pq.ParquetFile(part.file).read(use_threads=False)
        table = pa.concat_tables([schema.empty_table(), table], promote_options="permissive")
    write(table if mask is None else table.filter(mask), part.file)


def run(files: list[Path], folder: Path, column: str, deduplicates: bool) -> Counter[str]:
    curator, parts, started = Curator(column, folder, deduplicates), [], time.monotonic()
    # Left to itself the library would first measure the CPU, and this job is known to be heavy.
    if gas.default_engine().backend != "cpu" and sum(map(os.path.getsize, files)) > SLICE_BYTES:
        with suppress(RuntimeError):
            gas.start_gpu()

    def curate(number: int, file: int, pages: Slice) -> tuple[int, list[Part]]:
        return file, curator.curate(number, pages)

    shown = 0.0
    tasks = (partial(curate, number, *own) for number, own in enumerate(all_slices(files)))
    for file, written in in_order(tasks):
        parts += written
        if (elapsed := time.monotonic() - started) > shown:
            shown, megabytes = elapsed + 1, curator.text_bytes / 1e6
            rate = f"{megabytes:,.0f} MB of text, {megabytes / elapsed:,.0f} MB/s"
            print(f"file {file + 1} of {len(files)}: {rate}", file=sys.stderr)
    if not parts:
        raise BadInput("the input has no pages")

    # Readers of a folder go by its first file, so every part must have every column.
    with naming("the input's columns differ in type"):
        schema = pa.unify_schemas([part.schema for part in parts], promote_options="permissive")
    masks = first_of_each_cluster(parts) if deduplicates else [None] * len(parts)
    list(in_order(partial(settle, *pair, schema) for pair in zip(parts, masks, strict=True)))
    copies = sum(int((~mask).sum()) for mask in masks if mask is not None)
    curator.counts.update({KEPT: -copies, NEAR_COPY: copies})
    return curator.counts


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("input", type=Path, metavar="INPUT")
    parser.add_argument("output", type=Path, metavar="OUTPUT", help="a new or empty folder")
    parser.add_argument("--column", default="text", help="the pages' column (text)")
    parser.add_argument(
        "--deduplicate",
        action="store_true",
        help="keep only the first of each group of near-copies",
    )
    arguments = parser.parse_args()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
    try:
        output, files = arguments.output.resolve(), find_files(arguments.input)
        if output.exists() and (not output.is_dir() or any(output.iterdir())):
            raise BadInput(f"{arguments.output} exists already")
        with naming(arguments.output):
            output.parent.mkdir(parents=True, exist_ok=True)
            hidden = Path(tempfile.mkdtemp(prefix=f".{output.name}-unfinished-", dir=output.parent))
        try:
            (hidden / "parts").mkdir()
            counts = run(files, hidden / "parts", arguments.column, arguments.deduplicate)
            with naming(arguments.output):
                (hidden / "parts").replace(output)
        finally:
            shutil.rmtree(hidden)
    except BadInput as error:
        sys.exit(f"curate.py: {error}")
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    for name, count in sorted(counts.items(), key=lambda own: (own[0] == KEPT, own[0])):
        if count or name == KEPT:
            print(f"{count:>12}  {name}")


if __name__ == "__main__":
    main()
