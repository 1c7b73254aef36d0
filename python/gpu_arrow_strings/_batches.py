"""The dicts that Ray Data and Hugging Face datasets give to a batch function by default.

Both guess types from Python's values, batch by batch. They would overflow on a hash, and find no
type in a batch whose rows were all dropped. So results carry their types.
"""

from __future__ import annotations

import sys
from collections.abc import Mapping
from typing import Any

from . import _select
from ._columns import HostArray


def run(plan: _select.Plan, batch: Mapping[Any, Any]) -> Any:
    if hasattr(batch, "pa_table") and hasattr(batch, "keys_to_format"):
        return plan.run(table_of_datasets(plan, batch))
    array = getattr(sys.modules.get("numpy"), "ndarray", ())
    if not batch or not all(isinstance(column, array) for column in batch.values()):
        return plan.run(batch)
    readable = {name: with_lists(batch[name]) for name in plan.names_read if name in batch}
    return {name: as_numpy(own) for name, own in plan.run({**batch, **readable}).items()}


def table_of_datasets(plan: _select.Plan, batch: Any) -> Any:
    """The pyarrow Table behind a batch. A column that the caller has touched may have changed."""
    pyarrow, table = sys.modules["pyarrow"], batch.pa_table
    columns = {
        name: table[name] if name in batch.keys_to_format else pyarrow.array(batch[name])
        for name in batch
        if plan.needs(name)
    }
    return pyarrow.table(columns, metadata=table.schema.metadata) if columns else table.select([])


def with_lists(column: Any) -> Any:
    """Ray gives a column of lists as an array of arrays."""
    numpy = sys.modules["numpy"]
    first = next((row for row in column if row is not None), None)
    if column.ndim > 1 or not isinstance(first, numpy.ndarray):
        return column
    rows = (row.tolist() if isinstance(row, numpy.ndarray) else row for row in column)
    return numpy.fromiter(rows, object, len(column))


def as_numpy(column: Any) -> Any:
    """A null is None, in an array of objects, and a list of numbers is an array."""
    if not isinstance(column, HostArray):
        return column
    numpy, pyarrow = sys.modules["numpy"], sys.modules.get("pyarrow")
    own_type = column._native.type_name()
    if pyarrow and "List" in own_type:
        lists = pyarrow.chunked_array(column)
        if pyarrow.types.is_integer(lists.type.value_type) and not any(
            chunk.values.null_count for chunk in lists.chunks
        ):
            return lists.to_numpy()
    rows = numpy.asarray(column)
    if own_type == "UInt64" and rows.dtype == object:
        typed = (None if row is None else numpy.uint64(row) for row in rows)
        return numpy.fromiter(typed, object, len(rows))
    return rows
