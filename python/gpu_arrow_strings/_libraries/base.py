"""What we need to know of a library."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple, TypeAlias

from .. import _native

Native: TypeAlias = _native.Host | _native.Device


class Output(NamedTuple):
    """A column of the table that `select` gives."""

    name: Any
    column: Any
    place: int | None
    """Where the input has this column, if it only passes through."""


class Library(ABC):
    is_on_device = False

    @abstractmethod
    def read(self, column: Any, engine: _native.Engine | None) -> Native: ...

    @abstractmethod
    def write(self, result: Any, like: Any) -> Any:
        """`like` is from `describe`, or None."""

    def settled(self, column: Any, engine: _native.Engine | None) -> Any:
        """The column, or one of ours in place of one that may have no length or be read once."""
        return column

    def count_rows(self, column: Any) -> int:
        return len(column)

    def describe(self, column: Any) -> Any:
        """What a result takes over from this column, such as its name. It holds no rows."""
        return None

    def filtered(self, like: Any, mask: Any) -> Any:
        """The description of a result that has only these rows."""
        return like

    def labels(self, like: Any) -> Any:
        """The index in a description, if the library has those."""
        return None

    def kept(self, column: Any) -> Any:
        """All its rows, in a column that later writes to this one do not reach."""
        return column

    def filter(self, column: Any, mask: Any) -> Any:
        """The rows at which a native mask with no nulls is true."""
        like = self.filtered(self.describe(column), mask)
        return self.write(self.read(column, None).filter(mask), like)

    def columns(self, table: Any) -> list[tuple[Hashable, Any]]:
        raise NotImplementedError

    def describe_table(self, table: Any) -> Any:
        """As `describe`, for a new column of this table."""
        return None

    def table(self, source: Any, outputs: list[Output], like: Any, rows: int) -> Any:
        """It keeps all that the `source` table says of itself, and of the columns that pass."""
        raise NotImplementedError


Origin: TypeAlias = tuple[Library, Any]
"""A column's library, and what its `describe` said."""


def read_capsules(value: Any) -> _native.Host:
    """A stream keeps its chunks, where an array may have to join them."""
    if hasattr(value, "__arrow_c_stream__"):
        return _native.Host.from_stream(value.__arrow_c_stream__())
    return _native.Host.from_array(*value.__arrow_c_array__())


def check_aligned(origins: Iterable[Origin]) -> None:
    """Refuses columns whose rows their own libraries would not pair by position."""
    indexes = [own for library, like in origins if (own := library.labels(like)) is not None]
    for other in indexes[1:]:
        pair = [indexes[0], other]
        if pair[0] is other or len(pair[0]) != len(other):
            continue
        if hasattr(pair[0], "to_pandas") != hasattr(other, "to_pandas"):
            # One is cuDF's, and the other came with an upload from pandas.
            pair = [own.to_pandas() if hasattr(own, "to_pandas") else own for own in pair]
        if not pair[0].equals(pair[1]):
            raise ValueError("the Series have different indexes: align them first")
