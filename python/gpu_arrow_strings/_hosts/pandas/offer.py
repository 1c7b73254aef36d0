"""Answering one call of pandas', or leaving it."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import pyarrow as pa

from ..host import Host
from . import race
from .jobs import Job, LeftToPandas, Reason, Rows, require
from .private import ArrowDtypeArray, StringArray

TEXT_TYPES = {pa.string(): 4, pa.large_string(): 8}
"""Each with the bytes of one offset."""


def is_arrow_text(rows: Rows) -> bool:
    """A subclass may give its methods another meaning."""
    return type(rows) in (StringArray, ArrowDtypeArray) and rows._pa_array.type in TEXT_TYPES


def text_bytes(column: pa.ChunkedArray) -> int:
    """Nearly: the bits of the nulls count too."""
    size: int = column.nbytes - len(column) * TEXT_TYPES[column.type]
    return max(size, 0)


def offer(
    host: Host,
    call: str,
    rows: Rows,
    rival: race.Rival,
    theirs: Callable[[Rows], Any],
    plan: Callable[[], Job],
) -> Any:
    """Our answer or pandas', which `theirs` gives for any rows."""
    try:
        result = attempt(host, rows, rival, theirs, plan)
    except LeftToPandas as left:
        host.left(call, left.reason.value)
    else:
        host.took(call)
        return result
    # Outside the handler, so that an error of pandas' has none of ours as its context.
    return theirs(rows)


def attempt(
    host: Host,
    rows: Rows,
    rival: race.Rival,
    theirs: Callable[[Rows], Any],
    plan: Callable[[], Job],
) -> Any:
    require(is_arrow_text(rows), Reason.OBJECTS)
    if host.min_bytes is None:
        require(race.may_be_worth_timing(rows._pa_array, rival), Reason.SMALL)
    elif host.min_bytes:
        require(text_bytes(rows._pa_array) >= host.min_bytes, Reason.SMALL)

    def theirs_or_leave(sample: Rows) -> None:
        try:
            theirs(sample)
        except Exception:
            raise LeftToPandas(Reason.PANDAS_REFUSES) from None

    try:
        job = plan()
        # One row shows whether pandas takes these arguments, by its own checks and RE2's.
        one_row = rows._from_pyarrow_array(pa.array([""], rows._pa_array.type))
        if host.min_bytes is None:
            race.run(rows, one_row, rival, theirs_or_leave, job, host.engine)
        else:
            theirs_or_leave(one_row)
        return job.run(rows, host.engine)
    except (ValueError, TypeError, OverflowError, MemoryError, RecursionError):
        raise LeftToPandas(Reason.WE_REFUSE) from None


def wrap(host: Host, owner: Any, name: str, handle: Callable[..., Any]) -> None:
    """Replaces a method. `handle` gets the original, then `self` and the arguments."""
    original = getattr(owner, name)

    @functools.wraps(original)
    def method(self: Any, *arguments: Any, **options: Any) -> Any:
        return handle(original, self, *arguments, **options)

    host.replace(owner, name, method)


def offer_method(
    host: Host,
    owner: Any,
    name: str,
    rival: race.Rival,
    plan: Callable[..., Job],
    applies: Callable[..., bool] | None = None,
) -> None:
    """Offers the calls of an array's `_str_` method. `plan` and `applies` take its arguments."""

    def handle(original: Callable[..., Any], rows: Rows, *arguments: Any, **options: Any) -> Any:
        def theirs(own: Rows) -> Any:
            return original(own, *arguments, **options)

        if applies is not None and not applies(*arguments, **options):
            return theirs(rows)
        return offer(host, f"str.{name}", rows, rival, theirs, lambda: plan(*arguments, **options))

    wrap(host, owner, f"_str_{name}", handle)
