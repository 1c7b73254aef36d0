"""The drop-in: running unchanged pandas and Polars code on our functions.

Each library has a module here with its name. That module is imported to read `TESTED`, so it must
import on any version of the library, and leave what depends on the version to `patch`.
"""

from __future__ import annotations

import importlib
import re
import sys
import threading
import warnings
from collections import Counter

from .._engine import Engine
from .._errors import OptionError, brief
from .host import Host
from .imports import ImportWatcher
from .reports import CallCount, Report

LIBRARIES = ("pandas", "polars")


class Installation:
    """The one state of the process's drop-in."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.settings: tuple[Engine | None, int | None] | None = None
        """The engine and `min_bytes`, or None while it is not installed."""
        self.hosts: dict[str, Host] = {}
        self.tallies: dict[str, Counter[tuple[str, str | None]]] = {}
        self.left_alone: dict[str, str] = {}
        self.warned: set[str] = set()
        self.watcher = ImportWatcher(LIBRARIES, self.enter)

    def enter(self, name: str) -> None:
        """Patches a library that the program has imported."""
        # Imports come before the lock, since a thread that is importing may be waiting for it.
        version = str(getattr(importlib.import_module(name), "__version__", "of unknown version"))
        part = importlib.import_module(f"{__name__}.{name}")
        release = re.match(r"(\d+)\.(\d+)", version)
        with self.lock:
            if self.settings is None or name in self.hosts:
                return
            if not release or (int(release[1]), int(release[2])) not in part.TESTED:
                tested = ", ".join(f"{major}.{minor}" for major, minor in sorted(part.TESTED))
                self.leave_alone(name, f"this is {name} {version}, and it is tested with {tested}")
                return
            host = Host(name, *self.settings, tally=self.tallies.setdefault(name, Counter()))
            try:
                part.patch(host)
            except (ImportError, AttributeError) as error:
                host.restore()
                self.leave_alone(name, f"this build of {name} {version} lacks something: {error}")
            else:
                self.hosts[name] = host

    def leave_alone(self, name: str, reason: str) -> None:
        self.left_alone[name] = reason
        if name not in self.warned:
            self.warned.add(name)
            message = f"the drop-in of gpu_arrow_strings leaves {name} alone: {reason}"
            warnings.warn(message, RuntimeWarning, stacklevel=4)

    def restore(self) -> None:
        while self.hosts:
            self.hosts.popitem()[1].restore()


_installation = Installation()


def install(*, engine: Engine | None = None, min_bytes: int | None = None) -> None:
    """Runs the string calls of unchanged pandas and Polars code here, where that is quicker.

    Each call gives the library's own answer, or is left to the library. A library may be imported
    before or after. Calling it again only changes the settings.

    A call on less than `min_bytes` of text stays with the library, and any other is taken if it
    can be answered exactly, quicker or not. By default the drop-in decides call by call.
    """
    if engine is not None and not isinstance(engine, Engine):
        raise OptionError(f"engine is an Engine or None, not {brief(engine)}")
    if min_bytes is not None and (type(min_bytes) is not int or min_bytes < 0):
        raise OptionError(f"min_bytes is an int from 0 up, or None, not {brief(min_bytes)}")
    with _installation.lock:
        if _installation.settings is None:
            _installation.tallies, _installation.left_alone = {}, {}
        elif _installation.settings != (engine, min_bytes):
            _installation.restore()
        _installation.settings = engine, min_bytes
        _installation.watcher.start()
    for name in LIBRARIES:
        if sys.modules.get(name) is not None:
            _installation.enter(name)


def uninstall() -> None:
    """Puts pandas and Polars back as they were. `report` keeps its counts."""
    with _installation.lock:
        _installation.settings = None
        _installation.watcher.stop()
        _installation.restore()


def report() -> Report:
    """Which calls the drop-in has taken since it was installed, and why it left the others."""
    with _installation.lock:
        calls = [
            CallCount(library, call, reason, times)
            for library, tally in _installation.tallies.items()
            for (call, reason), times in dict(tally).items()
        ]
        calls.sort(key=lambda own: (own.library, own.call, own.reason or ""))
        return Report(tuple(calls), dict(_installation.left_alone))
