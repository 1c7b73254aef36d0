"""Running a query on a stream of batches, several at a time, while the next ones are read.

The source is read on the caller's thread alone, since it may be tied to that, or be waiting on a
socket that its owner takes back. It is the computing that moves to another thread.
"""

from __future__ import annotations

import sys
import threading
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from . import _libraries, _select

# About this much is held: one half is being computed, in one trip, and the other is being read.
READ_AHEAD_BYTES = 128 << 20
# The objects that stand for one array, in pyarrow and here, take about this much beside its rows.
ARRAY_BYTES = 4 << 10
BUFFER_BYTES = 512


def result_schema(plan: _select.Plan, schema: Any) -> Any:
    return plan.run(sys.modules["pyarrow"].Table.from_batches([], schema)).schema


def run_on_reader(plan: _select.Plan, batches: Iterable[Any], schema: Any) -> Any:
    schema = result_schema(plan.by_types_alone(), schema)
    reader = sys.modules["pyarrow"].RecordBatchReader
    return reader.from_batches(schema, run_on_batches(plan, batches))


def run_on_dataset(plan: _select.Plan, dataset: Any) -> Any:
    schema = result_schema(plan.by_types_alone(), dataset.schema)
    scanner = dataset.scanner(columns=list(filter(plan.needs, dataset.schema.names)))
    reader = sys.modules["pyarrow"].RecordBatchReader
    return reader.from_batches(schema, run_on_batches(plan, when_asked(scanner)))


def when_asked(scanner: Any) -> Iterator[Any]:
    """Its batches. The scan starts when the first is asked for."""
    yield from scanner.to_batches()


def run_on_batches(plan: _select.Plan, batches: Iterable[Any]) -> Iterator[Any]:
    """An error, of the source or of a row, comes after the results of the batches before it."""
    groups, running = grouped(batches, len(plan.outputs) * ARRAY_BYTES), None
    while True:
        try:
            group = next(groups)
        except StopIteration:
            break
        except Exception:
            yield from running or ()
            raise
        done, rows_before = running, running.wait() if running else 0
        if done and done.error:
            break
        running = Work(plan, group, rows_before)
        yield from done or ()
    yield from running or ()


class Work:
    """A group of batches, computed on a thread of its own. Iterating gives the results."""

    def __init__(self, plan: _select.Plan, group: list[Any], rows_before: int) -> None:
        self.plan, self.rows_done = plan, rows_before
        self.results: list[Any] = []
        self.error: BaseException | None = None
        self.thread = threading.Thread(target=self.run, args=[group], name="gpu_arrow_strings")
        try:
            self.thread.start()
        except RuntimeError:
            # There are no threads to be had, or the interpreter is exiting.
            self.thread.run()

    def run(self, group: list[Any]) -> None:
        try:
            self.compute(group)
        except BaseException as error:
            self.error = error

    def compute(self, group: list[Any]) -> None:
        if not is_record_batch(group[0]):
            [table] = group
            if not isinstance(table, Mapping):
                table = _libraries.of_table(type(table)).settled(table, self.plan.engine)
            self.results.append(self.plan.run(table, self.rows_done))
            self.rows_done += count_rows(table)
            return
        try:
            table = self.plan.run(sys.modules["pyarrow"].Table.from_batches(group), self.rows_done)
        except Exception:
            if len(group) == 1:
                raise
        else:
            self.rows_done += sum(map(len, group))
            self.results += table.to_batches()
            return
        # The batches before the one that fails still give their results.
        self.compute(group[: len(group) // 2])
        self.compute(group[len(group) // 2 :])

    def wait(self) -> int:
        """The number of rows up to the end of this group."""
        if self.thread.ident is not None:
            self.thread.join()
        return self.rows_done

    def __iter__(self) -> Iterator[Any]:
        self.wait()
        yield from self.results
        if self.error:
            raise self.error


def is_record_batch(value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get("pyarrow"), "RecordBatch", ()))


def count_rows(table: Any) -> int:
    if not isinstance(table, Mapping):
        return len(table)
    return next((len(own) for own in table.values() if hasattr(own, "__len__")), 0)


def grouped(source: Iterable[Any], result_bytes: int) -> Iterator[list[Any]]:
    """Runs of pyarrow's batches with one schema. Any other table is a group by itself.

    The source's error comes after the batches that it gave first.
    """
    batches: list[Any] = []
    size, held = 0, set[int]()
    try:
        for batch in source:
            is_arrow = is_record_batch(batch)
            if batches and not (is_arrow and batch.schema.equals(batches[0].schema, True)):
                yield batches
                batches, size = [], 0
            batches.append(batch)
            if is_arrow:
                weight, held = weigh(batch, held)
                size += weight + ARRAY_BYTES + result_bytes
            if not is_arrow or size >= READ_AHEAD_BYTES // 2:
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
