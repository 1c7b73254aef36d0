"""Compiled patterns of Python's `re`, and their templates, in the library's dialect."""

from .calls import check_dialect, native_options, pattern_text
from .labels import showing_own_patterns, with_own_patterns

__all__ = [
    "check_dialect",
    "native_options",
    "pattern_text",
    "showing_own_patterns",
    "with_own_patterns",
]
