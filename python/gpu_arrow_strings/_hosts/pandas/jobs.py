"""One call as we would run it, and the reasons for leaving a call to pandas."""

from __future__ import annotations

import enum
from collections.abc import Callable
from typing import Any, NamedTuple

from ..._engine import Engine

Rows = Any
"""An array of pandas' that Arrow holds: the caller's, or a sample of it."""


class Reason(enum.Enum):
    OBJECTS = "the values are not strings that Arrow holds"
    SMALL = "the input is small"
    FEW_ROWS = "the rows are too few to time a sample"
    SETUP = "compiling the pattern would take too long"
    SLOWER = "pandas is as quick"
    ARGUMENTS = "these arguments are not supported"
    CALLABLE = "the replacement is a callable"
    INDEX = "this kind of index is not supported"
    NO_VALUES = "all rows are null"
    MAY_WARN = "re may warn about the pattern or replacement"
    RE2 = "pandas runs RE2, which may give another answer"
    PANDAS_REFUSES = "pandas raises an error"
    WE_REFUSE = "the pattern or a row is past what we answer exactly"


class LeftToPandas(Exception):
    def __init__(self, reason: Reason) -> None:
        self.reason = reason


class Setup(NamedTuple):
    """About how many seconds a job takes before its first row."""

    pattern: float = 0.0
    tables: float = 0.0
    """For tables of Unicode, which are made once in a process."""


class Job(NamedTuple):
    """Making one is cheap: its pattern is compiled by the first run."""

    run: Callable[[Rows, Engine | None], Any]
    setup: Callable[[], Setup] = Setup


def require(condition: object, reason: Reason = Reason.ARGUMENTS) -> None:
    if not condition:
        raise LeftToPandas(reason)
