"""What a `re.Pattern` changes in a call, and which calls cannot give the answers of `re`."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from .._errors import OptionError, brief
from .template import translate_template
from .translate import translate

DIALECT_OPTIONS = ("flags", "dollar_before_final_newline", "ascii")
READERS_OF_ALL_GROUPS = ("regexp_captures", "regexp_extract_groups", "regexp_first_captures")


def pattern_text(pattern: object) -> str:
    """In the library's dialect."""
    if isinstance(pattern, str):
        return pattern
    if isinstance(pattern, re.Pattern):
        return translate(pattern).text
    if type(pattern).__module__.split(".")[0] in ("regex", "_regex"):
        raise OptionError(
            f"{brief(pattern)} is a pattern of the third-party `regex` module, whose meaning "
            "cannot be kept: give a str, or compile it with `re`"
        )
    raise OptionError(f"a regex is a str or a re.Pattern, not {brief(pattern)}")


def check_dialect(patterns: Sequence[object], values: Iterable[object]) -> None:
    """`values` are those of `DIALECT_OPTIONS`. They apply to the patterns that are text."""
    if patterns and all(isinstance(own, re.Pattern) for own in patterns):
        for name, value in zip(DIALECT_OPTIONS, values, strict=True):
            if value:
                raise OptionError(
                    f"the option {name!r} cannot go with a re.Pattern, which has its own flags: "
                    "give those to re.compile"
                )


def native_options(
    function: str, patterns: Sequence[object], options: Mapping[str, Any]
) -> dict[str, Any]:
    """Checks a call that has these regexes, and gives the options that it reads anew."""
    check_dialect(patterns, map(options.get, DIALECT_OPTIONS))
    changed: dict[str, Any] = {}
    for pattern in patterns:
        if not isinstance(pattern, re.Pattern):
            continue
        groups: Iterable[object] = ()
        if function in READERS_OF_ALL_GROUPS:
            groups = range(pattern.groups + 1)
        elif "group" in options:
            groups = [pattern.groupindex.get(options["group"], options["group"])]
        elif isinstance(options.get("replacement"), str):
            changed["replacement"], groups = translate_template(pattern, options["replacement"])
        elif function == "regexp_split" and pattern.groups:
            raise ValueError(
                f"re.split would put the groups of {brief(pattern)} among the pieces, and "
                "regexp_split gives only the pieces: write (?:...) for each group"
            )
        check_groups(pattern, groups)
    return changed


def check_groups(pattern: re.Pattern[str], groups: Iterable[object]) -> None:
    for number, place in translate(pattern).unsure_groups.items():
        if number in groups:
            raise ValueError(
                f"group {number} of {brief(pattern)} cannot keep its meaning here: it stands "
                f"{place}, where this Python's re may give it text from a path that failed"
            )
