#!/usr/bin/env python3
"""Writes the stubs of the catalogue's functions, from the installed package. It needs ruff.
Run it with `python -I`, or the source beside it is imported in place of that package.

With --check it changes nothing, and fails if the committed stubs are out of date.
"""

import subprocess
import sys
import textwrap
from pathlib import Path

from gpu_arrow_strings._catalogue import ENTRIES, Entry, Option

STUBS = Path(__file__).parent / "gpu_arrow_strings" / "_functions.pyi"
HEAD = """# Made by python/write_stubs.py.

import os
import re
from collections.abc import Iterable
from typing import Any, TypeVar, overload

from ._columns import Operators
from ._engine import Engine
from ._patterns import Regex, RegexSet, StringSet
from ._tokenizer import Tokenizer

_Own = TypeVar("_Own", bound=Operators)
"""
# By the library's `ParameterKind`.
ANNOTATIONS = {
    "Text": "str",
    "Character": "str",
    "Choice": "str",
    "Integer": "int",
    "Count": "int",
    "Boolean": "bool",
    "Group": "int | str",
    "Regex": "str | re.Pattern[str] | Regex",
    "Words": "Iterable[str] | StringSet",
    "Regexes": "Iterable[str | re.Pattern[str]] | RegexSet",
    "Texts": "Iterable[str]",
    "Integers": "Iterable[int]",
    "Number": "float",
    "JsonPath": "str",
    "JsonPaths": "Iterable[str]",
    "Tokenizer": "Tokenizer | str | os.PathLike[str]",
}


def declaration(name: str, option: Option) -> str:
    annotation = "object" if option.may_be_column else ANNOTATIONS.get(option.kind, "object")
    default = "" if option.is_required else f" | None = {option.default!r}"
    return f"{name}: {annotation}{default}"


def definition(name: str, entry: Entry, first: str, result: str) -> str:
    operands = [f"{entry.operands[0]}: {first}", *(f"{own}: object" for own in entry.operands[1:])]
    options = [declaration(*pair) for pair in entry.options.items()]
    rest = ["*more: object", *options] if entry.is_variadic else [*options, "*"]
    parameters = [*operands, "/", *rest, "engine: Engine | None = None"]
    return f"def {name}({', '.join(parameters)}) -> {result}:"


def stub(name: str, entry: Entry) -> str:
    raw = "r" if "\\" in entry.docstring() else ""
    close = "\n" if entry.options else ""
    docstring = textwrap.indent(f'{raw}"""{entry.docstring()}{close}"""', "    ")
    theirs = definition(name, entry, "object", "Any")
    if entry.is_reduction:
        return f"{theirs}\n{docstring}\n"
    ours = definition(name, entry, "_Own", "_Own")
    return f"@overload\n{ours}\n{docstring}\n@overload\n{theirs} ...\n"


def main() -> None:
    source = "\n".join(
        [HEAD, f"__all__ = {sorted(ENTRIES)}", *map(stub, ENTRIES, ENTRIES.values())]
    )
    formatter = [
        sys.executable,
        "-m",
        "ruff",
        "format",
        "--no-cache",
        "--stdin-filename",
        str(STUBS),
    ]
    stubs = subprocess.check_output(formatter, input=source, text=True)
    if sys.argv[1:] != ["--check"]:
        STUBS.write_text(stubs)
    elif STUBS.read_text() != stubs:
        sys.exit("the stubs are out of date: run python/write_stubs.py")


if __name__ == "__main__":
    main()
