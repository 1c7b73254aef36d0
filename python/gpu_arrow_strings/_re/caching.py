"""A cache that keeps its function's signature for the type checker, as `lru_cache` does not."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

_Function = TypeVar("_Function", bound=Callable[..., Any])


def cached(function: _Function) -> _Function:
    return cast(_Function, functools.lru_cache(maxsize=2048)(function))
