"""From the options that a caller gives to those that the library takes, by their kinds."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping
from typing import Any

from . import _columns, _constants, _libraries, _re
from ._catalogue import Entry, Option
from ._errors import OptionError, brief
from ._patterns import (
    Compiled,
    Regex,
    RegexSet,
    check_rule_order,
    is_unordered,
    refuse_as_plain_text,
    texts,
)

LIST_KINDS = ("Words", "Regexes", "Texts", "JsonPaths")


def read_options(entry: Entry, given: dict[str, Any]) -> tuple[dict[str, Any], list[Any]]:
    """The options as plain or compiled values, and the columns that stand in place of others."""
    options: dict[str, Any] = {}
    columns = []
    for name, value in given.items():
        option = entry.options[name]
        if value is None:
            continue
        if entry.name == "best_match" and is_unordered(value):
            raise OptionError("names are numbered by position, and a set has no order: give a list")
        if isinstance(value, str):
            options[name] = [value] if option.kind == "Texts" else value
        elif isinstance(value, int | Compiled) or (option.kind == "Regex" and is_compiled(value)):
            options[name] = value
        elif option.may_be_column and has_rows(value):
            columns.append(value)
        else:
            options[name] = plain_option(entry, option, value)
            is_paired = option.kind == "Texts" and isinstance(options[name], list)
            if is_paired and len(options[name]) > 1 and any(map(is_unordered, given.values())):
                raise OptionError(
                    f"the option {name!r} pairs with another by position, and a set has no order"
                )
    return options, columns


def native_options(entry: Entry, options: dict[str, Any]) -> dict[str, Any]:
    """From what `read_options` gave, under the library's names."""
    natives, regexes = {}, []
    for name, value in options.items():
        option = entry.options[name]
        if isinstance(value, Compiled):
            if isinstance(value, Regex) and option.kind == "Regex":
                regexes = [value.pattern]
            elif isinstance(value, RegexSet) and option.kind == "Regexes" and value._has_re:
                regexes = list(value.patterns)
            value = value._native
        elif option.kind == "Regex" and is_compiled(value):
            regexes, value = [value], _re.pattern_text(value)
        elif option.kind == "Regexes" and isinstance(value, list):
            regexes, value = value, list(map(_re.pattern_text, value))
        natives[option.name] = value
    return natives | _re.native_options(entry.name, regexes, options) if regexes else natives


def is_compiled(value: Any) -> bool:
    """Whether it is a pattern of `re`, or of a module like it."""
    return hasattr(value, "fullmatch")


def has_rows(value: Any) -> bool:
    """Whether it is a column or an expression."""
    if isinstance(value, _columns.Expr):
        return True
    try:
        return not _constants.is_of_numpy(value) and _libraries.of_column(type(value)) is not None
    except TypeError:
        return False


def plain_option(entry: Entry, option: Option, given: Any) -> Any:
    name = option.name
    if option.kind == "Tokenizer" and isinstance(given, os.PathLike):
        return os.fsdecode(given)
    if option.kind == "Tokenizer":
        wanted = "a gpu_arrow_strings.Tokenizer, or the path of a tokenizer.json"
        raise OptionError(f"the option {name!r} is {wanted}, not {brief(given)}")
    if option.kind == "JsonPaths" and is_unordered(given):
        raise OptionError(f"the option {name!r} orders the fields, and a set has no order")
    if option.kind == "JsonPaths" and isinstance(given, Mapping):
        raise OptionError(f"the option {name!r} cannot be a dict: each field is named by its path")
    if option.kind == "Regexes" and isinstance(given, re.Pattern):
        raise OptionError(f"the option {name!r} is a list of regexes, not one")
    refuse_as_plain_text(given, f"the option {name!r} of {entry.name}", entry.name)
    if isinstance(given, bytes):
        raise OptionError(f"the option {name!r} cannot be bytes: give a str")
    if name == "replacement" and callable(given):
        raise OptionError(f"the option {name!r} cannot be a callable: give a str")
    if option.kind == "Texts" and isinstance(given, Mapping):
        raise OptionError(f"the option {name!r} cannot be a dict: give its values()")
    value = _constants.plain(given)
    if isinstance(value, str):
        return [value] if option.kind == "Texts" else value
    if not isinstance(value, Iterable | _columns.Expr):
        return value
    if option.kind == "Integers" and not isinstance(value, _columns.Expr):
        return integers(name, value)
    if option.kind not in LIST_KINDS or isinstance(value, _columns.Expr):
        wanted = "a str or a column" if option.may_be_column else "one value for the whole column"
        raise OptionError(f"the option {name!r} is {wanted}, not {type(given).__name__}")
    items = texts(value)
    for place, item in enumerate(items):
        if not isinstance(item, str) and not (option.kind == "Regexes" and is_compiled(item)):
            refuse_as_plain_text(item, f"the option {name!r} of {entry.name}", entry.name)
            raise OptionError(f"item {place} of the option {name!r} is {brief(item)}, not a str")
    if option.kind == "Regexes":
        check_rule_order(given, items)
    return items


def integers(name: str, values: Iterable[Any]) -> list[int]:
    numbers = list(map(_constants.plain, values))
    for place, number in enumerate(numbers):
        if type(number) is not int or not 0 <= number < 2**64:
            raise OptionError(
                f"item {place} of the option {name!r} is {brief(number)}, "
                "not an int from 0 to 2**64 - 1"
            )
    return numbers
