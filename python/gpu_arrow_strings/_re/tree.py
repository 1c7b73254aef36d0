"""The parse tree of `re`, which has no public interface. Only this module imports its parser."""

from __future__ import annotations

import contextlib
import importlib
import re
import sys
import warnings
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

_MODULES = ("re._parser", "re._compiler")
_parser, _compiler = map(
    importlib.import_module,
    _MODULES if sys.version_info >= (3, 11) else ("sre_parse", "sre_compile"),
)

CHARACTERS = ("LITERAL", "NOT_LITERAL", "IN", "ANY")
REPEATS = ("MAX_REPEAT", "MIN_REPEAT", "POSSESSIVE_REPEAT")
MAY_WARN = re.compile(r"\[\[|--|&&|~~|\|\||.\(\?[a-zA-Z]+\)|\(\?\(", re.DOTALL)


class Node(NamedTuple):
    kind: str
    """The name of `re`'s opcode."""
    value: Any
    """What the opcode takes, other than its bodies."""
    flags: int
    """Those in force here."""
    bodies: tuple[Nodes, ...] = ()


Nodes = tuple[Node, ...]


class InexactError(ValueError):
    """Names a part of a pattern whose meaning in `re` cannot be kept."""


def parse(pattern: re.Pattern[str]) -> Nodes:
    # Compiling has warned of such syntax already. The filters are shared by all threads, so they
    # are left alone where they can be.
    with contextlib.ExitStack() as stack:
        if MAY_WARN.search(pattern.pattern):
            stack.enter_context(warnings.catch_warnings())
            warnings.simplefilter("ignore")
        items = _parser.parse(pattern.pattern, pattern.flags & ~re.DEBUG)
    return nodes_of(items, pattern.flags)


def nodes_of(items: Any, flags: int) -> Nodes:
    """A group that captures nothing leaves no node, only its flags."""
    nodes: list[Node] = []
    for opcode, value in items:
        kind = str(opcode)
        bodies: list[Any] = []
        if kind == "SUBPATTERN":
            number, added, removed, body = value
            kept = flags & ~(re.ASCII | re.UNICODE) if added & (re.ASCII | re.UNICODE) else flags
            inside = nodes_of(body, int(kept | added) & ~removed)
            nodes += inside if number is None else [Node(kind, number, flags, (inside,))]
            continue
        if kind == "BRANCH":
            bodies, value = value[1], None
        elif kind in REPEATS:
            least, most, body = value
            value, bodies = (least, None if most == _parser.MAXREPEAT else most), [body]
        elif kind in ("ASSERT", "ASSERT_NOT"):
            # Its value is how many characters it looks back, or None if it looks ahead.
            direction, body = value
            value, bodies = body.getwidth()[0] if direction < 0 else None, [body]
        elif kind == "ATOMIC_GROUP":
            value, bodies = None, [value]
        elif kind == "IN":
            value = tuple((str(member), argument) for member, argument in value)
        elif kind == "AT":
            value = str(value)
        nodes.append(Node(kind, value, flags, tuple(nodes_of(body, flags) for body in bodies)))
    return tuple(nodes)


def walk(nodes: Sequence[Node]) -> Iterator[Node]:
    for node in nodes:
        yield node
        for body in node.bodies:
            yield from walk(body)


def compile_character(node: Node) -> re.Pattern[str]:
    """A pattern of this one literal or class, for asking `re` what it takes."""
    value = node.value
    if node.kind == "IN":
        value = [(getattr(_parser, member), argument) for member, argument in value]
    items = _parser.SubPattern(_parser.State(), [(getattr(_parser, node.kind), value)])
    flags = node.flags & (re.IGNORECASE | re.DOTALL) | (node.flags & re.ASCII or re.UNICODE)
    compiled: re.Pattern[str] = _compiler.compile(items, int(flags))
    return compiled
