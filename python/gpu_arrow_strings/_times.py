"""Between Python's times and Arrow's ticks. A format is that of Arrow's C interface: "tsu:UTC"."""

from __future__ import annotations

import re
from collections.abc import Sequence
from datetime import datetime, timedelta, timezone, tzinfo
from typing import Any

NANOSECONDS = {"s": 10**9, "m": 10**6, "u": 10**3, "n": 1}
"""In a tick, by the first letter of its unit."""
EPOCH = datetime(1970, 1, 1)
UTC_EPOCH = EPOCH.replace(tzinfo=timezone.utc)
MICROSECOND, MINUTE = timedelta(microseconds=1), timedelta(minutes=1)


def zone_name(time: datetime) -> str:
    offset = time.utcoffset()
    if offset is None:
        return ""
    # zoneinfo has the first, and pytz the second.
    name = getattr(time.tzinfo, "key", None) or getattr(time.tzinfo, "zone", None)
    if name or not offset or offset % MINUTE:
        return name or "UTC"
    hours, minutes = divmod(abs(offset) // MINUTE, 60)
    return f"{'-' if offset.days < 0 else '+'}{hours:02}:{minutes:02}"


def zone_named(name: str) -> tzinfo:
    if name == "UTC":
        return timezone.utc
    if fixed := re.fullmatch(r"([+-])(\d\d):?(\d\d)?", name):
        offset = timedelta(hours=int(fixed[2]), minutes=int(fixed[3] or 0))
        return timezone(-offset if fixed[1] == "-" else offset)
    import zoneinfo

    try:
        return zoneinfo.ZoneInfo(name)
    except KeyError:
        raise ValueError(f"this system does not know the time zone {name!r}") from None


def unit_and_nanoseconds(time: Any) -> tuple[str, int]:
    """A time with no zone counts as one in UTC."""
    if hasattr(time, "asm8"):
        # A Timestamp of pandas, which has a unit of its own.
        return time.unit[0], int(time.asm8.view("i8")) * NANOSECONDS[time.unit[0]]
    epoch = EPOCH if time.utcoffset() is None else UTC_EPOCH
    return "u", datetime.__sub__(time, epoch) // MICROSECOND * NANOSECONDS["u"]


def to_ticks(times: Sequence[datetime | None]) -> tuple[list[int | None], str]:
    """In the finest of their units, and in their zone, or in UTC if they differ in that."""
    # pandas' NaT is a datetime that differs from itself.
    times = [time if time == time else None for time in times]
    exact = [unit_and_nanoseconds(time) if time else None for time in times]
    unit = min({own[0] for own in exact if own}, key=NANOSECONDS.__getitem__, default="u")
    zones = {zone_name(time) for time in times if time} or {""}
    ticks = [own[1] // NANOSECONDS[unit] if own else None for own in exact]
    return ticks, f"ts{unit}:{zones.pop() if len(zones) == 1 else 'UTC'}"


def from_ticks(ticks: Sequence[int | None], format: str) -> list[datetime | None]:
    scale, zone = NANOSECONDS[format[2]], zone_named(format[4:]) if format[4:] else None

    def time_at(tick: int) -> datetime:
        microseconds, rest = divmod(tick * scale, NANOSECONDS["u"])
        if rest:
            return with_nanoseconds(tick, zone)
        since = MICROSECOND * microseconds
        return EPOCH + since if zone is None else (UTC_EPOCH + since).astimezone(zone)

    try:
        return [None if tick is None else time_at(tick) for tick in ticks]
    except OverflowError:
        raise ValueError("a timestamp is beyond the years of a datetime") from None


def with_nanoseconds(nanoseconds: int, zone: tzinfo | None) -> datetime:
    try:
        import pandas
    except ImportError:
        raise ValueError(
            "a datetime cannot hold a timestamp's nanoseconds: install pandas, whose Timestamp can"
        ) from None
    return pandas.Timestamp(nanoseconds, tz=zone)
