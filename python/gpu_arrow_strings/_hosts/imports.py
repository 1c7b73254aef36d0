"""Learning that the program has imported a library, without importing it ourselves."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable, Collection, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


class ImportWatcher:
    """A finder that finds nothing itself, and calls `on_import` once a named module has run."""

    def __init__(self, names: Collection[str], on_import: Callable[[str], None]) -> None:
        self._names, self._on_import = names, on_import
        self._asking: set[tuple[int, str]] = set()

    def start(self) -> None:
        if self not in sys.meta_path:
            sys.meta_path.insert(0, self)

    def stop(self) -> None:
        if self in sys.meta_path:
            sys.meta_path.remove(self)

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        # Another tool's finder may ask all the others too, and so come back here.
        question = threading.get_ident(), name
        if name not in self._names or question in self._asking:
            return None
        self._asking.add(question)
        try:
            finders = [finder for finder in sys.meta_path if hasattr(finder, "find_spec")]
            specs = (finder.find_spec(name, path, target) for finder in finders)
            spec = next((spec for spec in specs if spec is not None), None)
        finally:
            self._asking.remove(question)
        if spec is not None and hasattr(spec.loader, "exec_module"):
            loader: Any = WatchedLoader(spec, self._on_import)
            spec.loader = loader
        return spec


class WatchedLoader:
    """Stands for a module's own loader until the module runs."""

    def __init__(self, spec: ModuleSpec, on_import: Callable[[str], None]) -> None:
        self._spec, self._on_import = spec, on_import
        self._loader: Any = spec.loader

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_loader"), name)

    def exec_module(self, module: ModuleType) -> None:
        self._spec.loader = module.__loader__ = self._loader
        self._loader.exec_module(module)
        if self._spec.name in sys.modules:
            self._on_import(self._spec.name)
