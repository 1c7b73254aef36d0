"""From a replacement as `re.sub` reads it to one of the library's."""

from __future__ import annotations

import re
from typing import NamedTuple

from .._errors import OptionError, brief
from .caching import cached

MARK = "\ud800"
"""A lone surrogate, which no text of Arrow's can hold."""


class Template(NamedTuple):
    text: str
    groups: frozenset[int]


@cached
def translate_template(pattern: re.Pattern[str], replacement: str) -> Template:
    """`re` itself fills it in, from a match in which each group holds its own number."""
    if MARK in replacement:
        raise OptionError("the option 'replacement' has a lone surrogate")
    names = {number: f"?P<{name}>" for name, number in pattern.groupindex.items()}
    whole, *marks = (f"{MARK}{number}{MARK}" for number in range(pattern.groups + 1))
    groups = (f"({names.get(number, '')}{mark})" for number, mark in enumerate(marks, 1))
    match = re.match(f"{whole}(?={''.join(groups)})", whole + "".join(marks))
    assert match is not None
    try:
        pieces = match.expand(replacement).split(MARK)
    except (re.error, IndexError) as error:
        raise ValueError(f"re refuses the replacement {brief(replacement)}: {error}") from None
    numbers = frozenset(map(int, pieces[1::2]))
    pieces[::2] = [text.replace("$", "$$").replace("\\", "\\${}") for text in pieces[::2]]
    pieces[1::2] = [f"${{{number}}}" for number in pieces[1::2]]
    return Template("".join(pieces), numbers)
