"""Quicker ways to learn what pandas asks of a column, when it chooses between RE2 and `re`.

Its own two scans read every row on one thread, which can take longer than all of our call.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ... import _functions as gas
from ..host import Host
from .jobs import Rows
from .offer import is_arrow_text, text_bytes, wrap
from .private import StringArray

FEWEST_ROWS = 4096


class Witness:
    """Stands for a column while pandas chooses, and scans the column only if pandas asks."""

    def __init__(self, host: Host, rows: Rows) -> None:
        self._host, self._rows = host, rows

    def __getattr__(self, name: str) -> Any:
        return getattr(self._rows, name)

    def _has_non_ascii(self) -> bool:
        return self._any_slice(
            lambda part: not pc.all(pc.string_is_ascii(part), min_count=0).as_py()
        )

    @property
    def _pa_array(self) -> Any:
        """pandas searches this for a newline."""
        column = self._rows._pa_array
        try:
            found = gas.contains(column, "\n", engine=self._host.engine)
        except ValueError:  # It is not UTF-8, which pandas does not check.
            return column
        return pa.array(["\n" if pc.any(found).as_py() else ""])

    def _any_slice(self, holds: Callable[[Any], bool]) -> bool:
        column, start, length = self._rows._pa_array, 0, FEWEST_ROWS
        while start < len(column):
            if holds(column.slice(start, length)):
                return True
            start, length = start + length, 4 * length
        return False


def needs_python_regex(host: Host, original: Callable[..., bool], rows: Rows, pat: Any) -> bool:
    if host.min_bytes is None:
        is_large = len(rows) >= FEWEST_ROWS * max(rows._pa_array.num_chunks, 1)
    else:
        is_large = text_bytes(rows._pa_array) >= host.min_bytes
    return original(Witness(host, rows) if is_large and is_arrow_text(rows) else rows, pat)


def patch(host: Host) -> None:
    wrap(host, StringArray, "_needs_python_regex", functools.partial(needs_python_regex, host))
