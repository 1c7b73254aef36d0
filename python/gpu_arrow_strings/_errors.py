"""Our own exceptions, and how messages show a value."""

import reprlib

SHORT = reprlib.Repr()
SHORT.maxstring, SHORT.maxother, SHORT.maxlist, SHORT.maxlevel = 40, 160, 16, 1


def brief(value: object) -> str:
    """As `repr`, of a bounded length."""
    return SHORT.repr(value)


class OptionError(ValueError, TypeError):
    """An option is missing, unknown, or has a value that it cannot take."""


class DivisionByZeroError(ZeroDivisionError, ValueError):
    """An integer was divided by zero."""
