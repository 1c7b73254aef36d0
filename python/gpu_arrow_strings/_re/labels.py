"""Showing the caller's own pattern where the library would show its translation."""

from __future__ import annotations

import contextlib
import re
import reprlib
from collections.abc import Iterator

SHOWN_BYTES = 200
"""How much of a pattern the library prints."""
LABEL = reprlib.Repr()
LABEL.maxother = 110
PRINTED_HEADING = re.compile(r'"\(\*PYTHON\)\(\?x\)#((?:\\.|[^\\"])*?)\\n +\.\."?')
RUST_ESCAPE = re.compile(r"\\u\{([0-9a-f]+)\}|\\(.)")


def heading(pattern: re.Pattern[str]) -> str:
    """The start of a translation: a comment that fills all that the library prints of it."""
    return f"(*PYTHON)(?x)#{LABEL.repr(pattern)}\n{' ' * SHOWN_BYTES}"


def with_own_patterns(printed: str) -> str:
    """Of each heading in what the library printed, leaves only the comment's text."""

    def unescaped(label: re.Match[str]) -> str:
        return RUST_ESCAPE.sub(lambda own: own[2] or chr(int(own[1], 16)), label[1])

    return PRINTED_HEADING.sub(unescaped, printed)


@contextlib.contextmanager
def showing_own_patterns() -> Iterator[None]:
    """For errors that name the expression in which they were met."""
    try:
        yield
    except (TypeError, ValueError) as error:
        if PRINTED_HEADING.search(str(error)):
            error.args = (with_own_patterns(str(error)),)
        raise
