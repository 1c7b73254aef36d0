"""What the library's catalogue says of each function, in Python's terms."""

from __future__ import annotations

import keyword
import re
from inspect import Parameter, Signature
from typing import Any, NamedTuple

from . import _native


def python_name(name: str) -> str:
    return f"{name}_" if keyword.iskeyword(name) else name


def in_snake_case(variant: str) -> str:
    """For the name of a variant of the library's enums."""
    return re.sub(r"\B[A-Z]", r"_\g<0>", variant).lower()


class Option(NamedTuple):
    name: str
    kind: str
    """The name of the library's `ParameterKind`."""
    choices: list[str]
    help: str
    is_required: bool
    default: str | int | bool | None
    may_be_column: bool

    def meaning(self) -> str:
        choices = f"; one of {', '.join(map(repr, self.choices))}" if self.choices else ""
        return self.help + choices + ", or a column with one for each row" * self.may_be_column


class Entry(NamedTuple):
    name: str
    help: str
    is_reduction: bool
    is_variadic: bool
    operands: list[str]
    options: dict[str, Option]
    """By their names in Python, in the order of their positions."""

    def docstring(self) -> str:
        options = (f"{name}: {own.meaning()}." for name, own in self.options.items())
        return "\n".join([f"{self.help}.", "", *options]).strip()

    def signature(self) -> Signature:
        parameters = [Parameter(name, Parameter.POSITIONAL_ONLY) for name in self.operands]
        if self.is_variadic:
            parameters.append(Parameter("more", Parameter.VAR_POSITIONAL))
        kind = Parameter.KEYWORD_ONLY if self.is_variadic else Parameter.POSITIONAL_OR_KEYWORD
        for name, option in self.options.items():
            default = Parameter.empty if option.is_required else option.default
            parameters.append(Parameter(name, kind, default=default))
        return Signature([*parameters, Parameter("engine", Parameter.KEYWORD_ONLY, default=None)])


def entry_of(fields: dict[str, Any]) -> Entry:
    operands = list(map(python_name, fields.pop("operands")))
    options = {python_name(own["name"]): Option(**own) for own in fields.pop("options")}
    return Entry(**fields, operands=operands, options=options)


ENTRIES = {python_name(fields["name"]): entry_of(fields) for fields in _native.catalogue()}
"""By their names in Python."""
