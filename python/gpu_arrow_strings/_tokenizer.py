"""A tokenizer that is read once, for any number of calls, threads and engines."""

from __future__ import annotations

import functools
import os
from typing import Any

from . import _native
from ._patterns import Compiled


class Tokenizer(Compiled):
    """A Hugging Face `tokenizer.json` of byte-level BPE, for `tokenize` and `token_count`.

    It pickles with its content, so a worker needs no file.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        # This raises the OSError that a caller expects of a file that is not there.
        os.stat(os.fspath(path))
        self._native = _native.Compiled.tokenizer_in_file(os.fsdecode(path))
        self._arguments = (os.fsdecode(path),)

    def __reduce__(self) -> tuple[Any, ...]:
        return received_tokenizer, (self._native.tokenizer_json(), *self._arguments)


# A worker may be sent the same query with each task.
@functools.lru_cache(2)
def read_once(json: str) -> _native.Compiled:
    return _native.Compiled.tokenizer_in_json(json)


def received_tokenizer(json: str, path: str) -> Tokenizer:
    tokenizer = Tokenizer.__new__(Tokenizer)
    tokenizer._native, tokenizer._arguments = read_once(json), (path,)
    return tokenizer
