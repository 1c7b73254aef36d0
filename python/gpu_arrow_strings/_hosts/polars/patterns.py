"""The patterns that mean the same to Polars and to us."""

from __future__ import annotations

import functools
import re

import polars as pl

import gpu_arrow_strings as gas

from .steps import Step
from .trees import Unsupported

ESCAPE = re.compile(r"\\[pPxuU]\{[^}]*\}|\\.", re.DOTALL)
REPEATED_REPEAT = re.compile(r"[*+?}]\s*\+")
"""Such as `a++`, which Polars reads as `(?:a+)+` and we as possessive."""
FLAGS = re.compile(r"\(\?([a-zA-Z-]+)[:)]")
SEARCH = re.compile(r"\^|[^|]*?[\w /=:@-]{3}[^|]*$|[^][\\.*+?(){}]*$")

# A pattern that is compiled again must be prepared for the GPU again, so they are kept.
KEPT_PATTERNS = 256


def regex(pattern: str) -> gas.Regex:
    compiled = shared_regex(pattern)
    if compiled is None:
        raise Unsupported
    return compiled


@functools.lru_cache(KEPT_PATTERNS)
def shared_regex(pattern: str) -> gas.Regex | None:
    bare = ESCAPE.sub(".", pattern)
    flags = "".join(FLAGS.findall(bare))
    # A comment may hide a repeat. Without Unicode, `\B` matches inside a character.
    if REPEATED_REPEAT.search(bare) or ("x" in flags and "#" in bare) or "u" in flags:
        return None
    try:
        # We accept more syntax than Polars, so Polars is asked too.
        Step("select", [pl.lit("").str.contains(pattern)]).after(pl.LazyFrame())._collect_eager()
        return gas.Regex(pattern)
    except (pl.exceptions.PolarsError, ValueError):
        return None


@functools.lru_cache(KEPT_PATTERNS)
def string_set(words: tuple[str, ...]) -> gas.StringSet:
    return gas.StringSet(words)


def is_search(pattern: str) -> bool:
    """A guess at whether Polars skips most of the text, by an anchor or by plain words."""
    return "(?i" not in pattern and SEARCH.match(ESCAPE.sub(".", pattern)) is not None
