"""What the drop-in for each library is given: its settings, a way to patch, and a tally."""

from __future__ import annotations

import threading
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from .._engine import Engine

_MISSING = object()


@dataclass
class Host:
    """One library, for as long as the drop-in is installed in it.

    The module for a library has `TESTED`, the (major, minor) versions that it is tested with, and
    `patch(host)`.
    """

    name: str
    engine: Engine | None
    min_bytes: int | None
    """The text below which a call stays with the library. None leaves that to the drop-in, and 0
    takes every call that it can answer, whether or not that is quicker."""
    is_active: bool = True
    """False once it is uninstalled, for the queries that were built before."""
    tally: Counter[tuple[str, str | None]] = field(default_factory=Counter)
    _originals: list[tuple[Any, str, Any]] = field(default_factory=list)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def replace(self, owner: Any, name: str, value: Any) -> None:
        """Sets an attribute of a class or a module, until `restore`."""
        self._originals.append((owner, name, vars(owner).get(name, _MISSING)))
        setattr(owner, name, value)

    def restore(self) -> None:
        self.is_active = False
        while self._originals:
            owner, name, original = self._originals.pop()
            if original is _MISSING:
                delattr(owner, name)
            else:
                setattr(owner, name, original)

    def took(self, call: str) -> None:
        """`call` is the library's name for it, such as "str.replace"."""
        with self._lock:
            self.tally[call, None] += 1

    def left(self, call: str, reason: str) -> None:
        """The reason is a short phrase from a fixed set, and holds none of the user's data."""
        with self._lock:
            self.tally[call, reason] += 1
