"""What `report` gives."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple


class CallCount(NamedTuple):
    library: str
    call: str
    """The library's name for it, such as "str.replace"."""
    reason: str | None
    """Why it was left to the library, or None if it was taken."""
    times: int


@dataclass(frozen=True, repr=False)
class Report:
    """The calls that the drop-in took, and those that it left. It prints as a table."""

    calls: tuple[CallCount, ...]
    left_alone: dict[str, str]
    """Each library that was not patched at all, with the reason."""

    @property
    def taken(self) -> int:
        """How many calls ran here."""
        return sum(own.times for own in self.calls if own.reason is None)

    @property
    def left(self) -> int:
        """How many calls were left to their library."""
        return sum(own.times for own in self.calls if own.reason is not None)

    def __repr__(self) -> str:
        rows = [("library", "call", "times", "outcome")]
        for library, call, reason, times in self.calls:
            rows.append((library, call, f"{times:,}", f"left: {reason}" if reason else "taken"))
        first, second, third = (max(len(row[at]) for row in rows) for at in range(3))
        table = [f"{a:{first}}  {b:{second}}  {c:>{third}}  {d}" for a, b, c, d in rows]
        notes = [f"{name} is left alone: {reason}" for name, reason in self.left_alone.items()]
        return "\n".join((table if self.calls else ["The drop-in has seen no call."]) + notes)
