"""The calls that pandas would give to pyarrow, whose regexes are RE2's."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

import pyarrow.compute as pc

from ... import _functions as gas
from ..._engine import Engine
from ..host import Host
from . import on_re, race, re2, results
from .jobs import Job, Reason, Rows, require
from .offer import offer, wrap
from .patterns import regex_of_text, setup_of_text
from .private import NO_DEFAULT, ArrowDtypeArray, ArrowMethods, ObjectMethods, StringArray

RE2_SECONDS_FOR_A_CHARACTER = 2e-6

_outer_call: ContextVar[str | None] = ContextVar("outer_call", default=None)
"""pandas rewrites the pattern of `match` and `fullmatch`, and then calls `contains`."""


def rival_for(pat: Any) -> race.Rival:
    text = getattr(pat, "pattern", pat)
    length = len(text) if isinstance(text, str) else 0
    return race.ARROW._replace(seconds_to_compile=RE2_SECONDS_FOR_A_CHARACTER * length)


def job_of(pattern: re2.Translation, run: Callable[[Rows, Any, Engine | None], Any]) -> Job:
    return Job(
        lambda rows, engine: run(rows, regex_of_text(pattern.text), engine),
        lambda: setup_of_text(pattern.text),
    )


def translated(pat: Any, case: Any = True) -> re2.Translation:
    require(type(pat) is str and type(case) is bool)
    return re2.translate(pat, not case)


def translated_for_all_matches(pat: Any, case: Any = True) -> re2.Translation:
    """pyarrow goes on after an empty match in ways of its own."""
    pattern = translated(pat, case)
    require(not pattern.may_be_empty and not pattern.repeats_empty, Reason.RE2)
    return pattern


def contains(
    pat: Any, case: Any = True, flags: Any = 0, na: Any = NO_DEFAULT, regex: Any = True
) -> Job:
    results.check_na(na)
    require(type(regex) is bool)
    if regex:
        pat, case, flags = ArrowMethods._unwrap_re_pattern(pat, case, flags)
    require(type(pat) is str and not flags)
    if not regex and case is True:
        return Job(
            lambda rows, engine: rows._convert_bool_result(
                gas.contains(rows._pa_array, pat, engine=engine), na=na
            )
        )

    def run(rows: Rows, compiled: Any, engine: Engine | None) -> Any:
        found = gas.regexp_is_match(rows._pa_array, compiled, engine=engine)
        return rows._convert_bool_result(found, na=na)

    return job_of(translated(pat if regex else re.escape(pat), case), run)


def count(pat: Any, case: Any) -> Job:
    pattern = translated_for_all_matches(pat, case)
    # pyarrow cuts off the text up to each match, so it finds `^` and `\b` anew at the cut.
    require(pattern.anchors <= {r"\z"}, Reason.RE2)

    def run(rows: Rows, compiled: Any, engine: Engine | None) -> Any:
        return results.as_counts(rows, gas.regexp_count(rows._pa_array, compiled, engine=engine))

    return job_of(pattern, run)


def replace(
    pat: Any, repl: Any, n: Any = -1, case: Any = True, flags: Any = 0, regex: Any = True
) -> Job:
    require(type(pat) is str and type(repl) is str and type(n) is int and type(regex) is bool)
    require(pat and n)
    most = n if n > 0 else None
    if not regex:
        return Job(
            lambda rows, engine: results.as_text(
                rows, gas.replace(rows._pa_array, pat, repl, most, engine=engine)
            )
        )
    pattern, template = translated_for_all_matches(pat), re2.translate_template(repl)
    # With a limit, pyarrow searches each match again, apart from the text around it.
    require(most is None or not pattern.anchors, Reason.RE2)

    def run(rows: Rows, compiled: Any, engine: Engine | None) -> Any:
        text = gas.regexp_replace(rows._pa_array, compiled, template, most, engine=engine)
        return results.as_text(rows, text)

    return job_of(pattern, run)


def extract(pat: str, names: list[str], expand: Any) -> Job:
    pattern = translated(pat)
    require(not pattern.repeats_empty, Reason.RE2)

    def run(rows: Rows, compiled: Any, engine: Engine | None) -> Any:
        found = gas.regexp_extract_groups(rows._pa_array, compiled, engine=engine)
        columns = []
        for group in found.flatten():
            if group.null_count > found.null_count:
                # pyarrow gives no text, and not a null, for a group that took no part.
                group = pc.if_else(found.is_valid(), group.fill_null(""), None)
            columns.append(results.as_text(rows, group))
        return dict(zip(names, columns, strict=True)) if expand else columns[0]

    return job_of(pattern, run)


def named(call: str, original: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    token = _outer_call.set(_outer_call.get() or call)
    try:
        return original(*arguments, **options)
    finally:
        _outer_call.reset(token)


def handle_planned(
    host: Host,
    plan: Callable[..., Job],
    original: Any,
    rows: Rows,
    pat: Any,
    *rest: Any,
    **options: Any,
) -> Any:
    return offer(
        host,
        _outer_call.get() or f"str.{plan.__name__}",
        rows,
        rival_for(pat),
        lambda own: original(own, pat, *rest, **options),
        lambda: plan(pat, *rest, **options),
    )


def handle_string_count(host: Host, _: Any, rows: Rows, pat: Any, flags: Any = 0) -> Any:
    """Stands for all of pandas' method, since that would scan the rows again to choose."""
    if flags or rows._is_re_pattern_with_flags(pat) or rows._needs_python_regex(pat):
        return ObjectMethods._str_count(rows, pat, flags)
    text, case, _ = rows._preprocess_re_pattern(pat, True, 0)

    def theirs(own: Rows) -> Any:
        counts = pc.count_substring_regex(own._pa_array, text, ignore_case=not case)
        return own._convert_int_result(counts)

    return offer(host, "str.count", rows, rival_for(text), theirs, lambda: count(text, case))


def handle_arrow_dtype_count(
    host: Host, original: Any, rows: Rows, pat: Any, flags: Any = 0
) -> Any:
    runs_re = on_re.has_flags(pat, flags)

    def plan() -> Job:
        if runs_re:
            return on_re.count(pat, flags)
        return count(*ArrowMethods._unwrap_re_pattern(pat, True, flags)[:2])

    rival = race.PYTHON if runs_re else rival_for(pat)
    return offer(host, "str.count", rows, rival, lambda own: original(own, pat, flags), plan)


def handle_arrow_dtype_extract(
    host: Host, original: Any, rows: Rows, pat: Any, flags: Any = 0, expand: Any = True
) -> Any:
    # The accessor has compiled the pattern already, so this neither fails nor warns.
    compiled = re.compile(pat, flags)
    names = sorted(compiled.groupindex, key=compiled.groupindex.__getitem__)
    runs_re = flags or isinstance(pat, re.Pattern) or len(names) != compiled.groups

    def plan() -> Job:
        return on_re.extract(pat, flags, expand) if runs_re else extract(pat, names, expand)

    rival = race.PYTHON if runs_re else rival_for(pat)
    return offer(
        host, "str.extract", rows, rival, lambda own: original(own, pat, flags, expand), plan
    )


def patch(host: Host) -> None:
    bound = functools.partial
    for plan in (contains, replace):
        wrap(host, ArrowMethods, f"_str_{plan.__name__}", bound(handle_planned, host, plan))
    for name in ("match", "fullmatch"):
        wrap(host, ArrowMethods, f"_str_{name}", bound(named, f"str.{name}"))
    wrap(host, StringArray, "_str_count", bound(handle_string_count, host))
    wrap(host, ArrowDtypeArray, "_str_count", bound(handle_arrow_dtype_count, host))
    wrap(host, ArrowDtypeArray, "_str_extract", bound(handle_arrow_dtype_extract, host))
