"""The calls that pandas would run row by row, with Python's `re`.

Each plan takes the arguments of the method that it stands for, and reads them as that method does.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Callable
from typing import Any

import pyarrow as pa

from ... import _functions as gas
from ..._engine import Engine
from ..host import Host
from . import results
from .jobs import Job, Reason, Rows, require
from .offer import offer_method
from .patterns import RePattern
from .private import NO_DEFAULT, ArrowDtypeArray, ObjectMethods, StringArray, group_labels
from .race import PYTHON

ODD_GROUP_NAME = re.compile(r"\\g<(?![0-9]+>|[^\W\d]\w*>)")
"""Some versions of `re` take such a name with a warning."""


def with_case(flags: Any, case: Any) -> Any:
    require(type(case) is bool and isinstance(flags, int))
    return flags if case else flags | re.IGNORECASE


def mask(function: Callable[..., Any], pattern: RePattern, na: Any) -> Job:
    results.check_na(na)

    def run(rows: Rows, engine: Engine | None) -> Any:
        found = function(rows._pa_array, pattern.regex(), engine=engine)
        return rows._convert_bool_result(found, na=na)

    return Job(run, pattern.setup)


def contains(
    pat: Any, case: Any = True, flags: Any = 0, na: Any = NO_DEFAULT, regex: Any = True
) -> Job:
    require(regex is True)
    return mask(gas.regexp_is_match, RePattern(pat, with_case(flags, case)), na)


def match(pat: Any, case: Any = True, flags: Any = 0, na: Any = NO_DEFAULT) -> Job:
    flags = with_case(flags, case)
    if isinstance(pat, re.Pattern):
        # The accessor repeats a compiled pattern's IGNORECASE as `case`.
        flags = int(flags) & ~(pat.flags & int(re.IGNORECASE))
    return mask(gas.regexp_matches_start, RePattern(pat, flags), na)


def fullmatch(pat: Any, case: Any = True, flags: Any = 0, na: Any = NO_DEFAULT) -> Job:
    pattern = RePattern(pat, with_case(flags, case), to_the_end=True)
    return mask(gas.regexp_matches_start, pattern, na)


def count(pat: Any, flags: Any = 0) -> Job:
    pattern = RePattern(pat, flags)

    def run(rows: Rows, engine: Engine | None) -> Any:
        counts = gas.regexp_count(rows._pa_array, pattern.regex(), engine=engine)
        return results.as_counts(rows, counts)

    return Job(run, pattern.setup)


def replace(
    pat: Any, repl: Any, n: Any = -1, case: Any = True, flags: Any = 0, regex: Any = True
) -> Job:
    require(not callable(repl), Reason.CALLABLE)
    flags = with_case(flags, case)
    require(type(repl) is str and type(n) is int and type(regex) is bool and (regex or flags))
    require(not ODD_GROUP_NAME.search(repl), Reason.MAY_WARN)
    pattern = RePattern(pat if regex else re.escape(pat), flags)

    def run(rows: Rows, engine: Engine | None) -> Any:
        most = n if n > 0 else None
        text = gas.regexp_replace(rows._pa_array, pattern.regex(), repl, most, engine=engine)
        return results.as_text(rows, text)

    return Job(run, pattern.setup)


def extract(pat: Any, flags: Any = 0, expand: Any = True) -> Job:
    pattern = RePattern(pat, flags)

    def run(rows: Rows, engine: Engine | None) -> Any:
        column, regex = rows._pa_array, pattern.regex()
        if not expand or pattern.own.groups == 1:
            groups = [gas.regexp_extract(column, regex, 1, engine=engine)]
        else:
            groups = gas.regexp_extract_groups(column, regex, engine=engine).flatten()
        columns = [results.as_text(rows, group) for group in groups]
        return dict(zip(group_labels(pattern.own), columns, strict=True)) if expand else columns[0]

    return Job(run, pattern.setup)


def all_matches(rows: Rows, pattern: RePattern, engine: Engine | None) -> list[pa.ChunkedArray]:
    """A column of lists for each group, or for the whole match if there is no group."""
    numbers = range(1, pattern.own.groups + 1) or [0]
    column, regex = rows._pa_array, pattern.regex()
    return [gas.regexp_extract_all(column, regex, number, engine=engine) for number in numbers]


def findall(pat: Any, flags: Any = 0) -> Job:
    pattern = RePattern(pat, flags)

    def run(rows: Rows, engine: Engine | None) -> Any:
        column = rows._pa_array
        require(column.null_count < len(column), Reason.NO_VALUES)
        require(type(rows) is StringArray or pattern.own.groups < 2)
        groups = all_matches(rows, pattern, engine)
        if type(rows) is ArrowDtypeArray:
            return rows._from_pyarrow_array(results.as_arrow_lists(rows, groups[0]))
        items = list(map(results.items_of, groups))
        found = items[0] if len(items) == 1 else list(zip(*items, strict=True))
        return results.as_python_lists(rows, found, results.lengths_of(groups[0]))

    return Job(run, pattern.setup)


def has_flags(pat: Any, flags: Any) -> bool:
    """Whether an array of `ArrowDtype` gives the pattern to `re`, for a flag that RE2 lacks."""
    own = pat.flags & ~int(re.UNICODE) if isinstance(pat, re.Pattern) else 0
    return isinstance(flags, int) and bool((int(flags) | own) & ~int(re.IGNORECASE))


def mask_runs_re(pat: Any, case: Any = True, flags: Any = 0, *_: Any, **__: Any) -> bool:
    return has_flags(pat, flags)


def replace_runs_re(
    pat: Any, repl: Any, n: Any = -1, case: Any = True, flags: Any = 0, regex: Any = True
) -> bool:
    is_for_re2 = isinstance(repl, str) and r"\g<" not in repl and not isinstance(pat, re.Pattern)
    return not (is_for_re2 and case and not flags)


def patch(host: Host) -> None:
    offered = functools.partial(offer_method, host)
    for plan in (contains, match, fullmatch, count, replace, extract, findall):
        offered(ObjectMethods, plan.__name__, PYTHON, plan)
    # An array of `ArrowDtype` has loops of its own. Its `count` and `extract` are in `on_re2`.
    for plan in (contains, match, fullmatch):
        offered(ArrowDtypeArray, plan.__name__, PYTHON, plan, mask_runs_re)
    offered(ArrowDtypeArray, "replace", PYTHON, replace, replace_runs_re)
    offered(ArrowDtypeArray, "findall", PYTHON, findall)
