"""Running a query on pyarrow's RecordBatchReader, several batches at a time."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from typing import Any

# A reader's batches go to the card together, up to about this size.
READ_AHEAD_BYTES = 128 << 20
# The objects that stand for one array, in pyarrow and here, take about this much beside its rows.
ARRAY_BYTES = 4 << 10
BUFFER_BYTES = 512


def run_on_reader(run: Callable[[Any, int], Any], reader: Any, schema: Any) -> Any:
    """`run` takes a table and the number of rows before it, and gives a table of this schema."""
    pyarrow, rows_done = sys.modules["pyarrow"], 0

    def results(batches: list[Any]) -> Iterator[Any]:
        nonlocal rows_done
        try:
            table = run(pyarrow.Table.from_batches(batches), rows_done)
        except Exception:
            if len(batches) == 1:
                raise
        else:
            rows_done += sum(map(len, batches))
            yield from table.to_batches()
            return
        # The batches before the one that fails still give their results.
        yield from results(batches[: len(batches) // 2])
        yield from results(batches[len(batches) // 2 :])

    groups = read_ahead(reader, len(schema) * ARRAY_BYTES)
    batches = (batch for group in groups for batch in results(group))
    return pyarrow.RecordBatchReader.from_batches(schema, batches)


def read_ahead(reader: Any, result_bytes: int) -> Iterator[list[Any]]:
    """A reader's error comes after the batches that it gave first."""
    batches: list[Any] = []
    size, held = 0, set[int]()
    try:
        for batch in reader:
            batches.append(batch)
            weight, held = weigh(batch, held)
            size += weight + result_bytes
            if size >= READ_AHEAD_BYTES:
                yield batches
                batches, size = [], 0
    except Exception:
        if batches:
            yield batches
        raise
    if batches:
        yield batches


def weigh(batch: Any, held: set[int]) -> tuple[int, set[int]]:
    """The bytes that a batch adds to one whose buffers have these addresses, and its own addresses.

    A slice keeps its whole buffers alive, and batches may share those, or a dictionary.
    """
    weight, addresses = 0, set[int]()
    for column in batch.columns:
        rows, buffers = getattr(column, "indices", column), column.buffers()
        if rows is not column:
            buffers += column.dictionary.buffers()
        sizes = {buffer.address: buffer.size for buffer in buffers if buffer is not None}
        added = sum(size for address, size in sizes.items() if address not in held)
        # Rows in buffers that are held already count too, since their results are new.
        own = row_bytes(rows) if not held.isdisjoint(sizes) else 0
        weight += max(added, own) + ARRAY_BYTES + len(buffers) * BUFFER_BYTES
        addresses.update(sizes)
    return weight, addresses


def row_bytes(column: Any) -> int:
    try:
        return int(column.nbytes)
    except TypeError:
        # Older versions of pyarrow cannot measure views.
        return int(column.get_total_buffer_size())
