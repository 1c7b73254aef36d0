"""A single value keeps its type, its unit and its zone."""

import pickle
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from kinds import Evaluate, every_way, flags

import gpu_arrow_strings as gas

HASH = 2**63 + 5
OSLO = ZoneInfo("Europe/Oslo")
WEST = timezone(-timedelta(hours=3, minutes=30))
TYPES = [
    (np.float32(0.5), pa.float32()),
    (np.uint8(200), pa.uint8()),
    (np.int16(-3), pa.int16()),
    (np.uint64(HASH), pa.uint64()),
    (np.True_, pa.bool_()),
    (HASH, pa.uint64()),
    (-(2**63), pa.int64()),
    (np.datetime64(1, "ns"), pa.timestamp("ns")),
    (np.datetime64(-1, "ms"), pa.timestamp("ms")),
    (datetime(1, 2, 3, 4, 5, 6, 7), pa.timestamp("us")),
    (datetime(2024, 10, 27, 2, 30, tzinfo=OSLO, fold=1), pa.timestamp("us", "Europe/Oslo")),
    (datetime(2024, 1, 1, tzinfo=WEST), pa.timestamp("us", "-03:30")),
    (pd.Timestamp(-1, tz="Asia/Tokyo"), pa.timestamp("ns", "Asia/Tokyo")),
    (pd.Timestamp("2024-01-01").as_unit("s"), pa.timestamp("s")),
]
SCALARS = [
    *(pa.scalar(value, kind) for value, kind in TYPES),
    *(pa.scalar(None, kind) for kind in (pa.int8(), pa.string(), pa.timestamp("ms", "UTC"))),
]


def column_of(constant: Any) -> pa.Array:
    expression = pickle.loads(pickle.dumps(gas.lit(constant)))
    return gas.select(pa.record_batch({"x": [0]}), y=expression)["y"]


@pytest.mark.parametrize(("value", "kind"), TYPES, ids=repr)
def test_a_value_keeps_its_type(value: Any, kind: pa.DataType) -> None:
    assert column_of(value).equals(pa.array([value], kind))


@pytest.mark.parametrize("scalar", SCALARS, ids=lambda scalar: str(scalar.type))
def test_a_scalar_of_pyarrow_keeps_its_type(scalar: pa.Scalar) -> None:
    assert column_of(scalar)[0].equals(scalar)


@pytest.mark.parametrize("missing", [pd.NaT, np.datetime64("NaT", "ns")], ids=repr)
def test_not_a_time_is_null(missing: Any) -> None:
    assert gas.eq([datetime(2024, 1, 1)], missing) == [None]


@pytest.mark.parametrize(
    "value",
    [
        np.timedelta64(1, "ns"),
        np.datetime64(1, "ps"),
        np.datetime64(2**62, "D"),
        np.complex64(1),
        pa.scalar(1, pa.duration("ns")),
        pa.scalar(Decimal(1)),
        pa.scalar([1]),
        flags()[0],
        date(2024, 1, 1),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_value_is_not_taken_for_its_integer(value: Any) -> None:
    with pytest.raises((TypeError, ValueError)):
        gas.lit(value)


@every_way
def test_an_integer_may_need_all_64_bits(evaluate: Evaluate) -> None:
    rows = [HASH, None]
    for hashes in (pa.array(rows, pa.uint64()), rows, pd.Series(rows, dtype=object)):
        assert evaluate(lambda x: gas.eq(x, HASH), hashes) == [True, None]
        assert evaluate(lambda x: gas.gt(x, np.uint64(HASH - 1)), hashes) == [True, None]
    assert evaluate(lambda x: gas.fill_null(x, 0), pa.array(rows, pa.uint64())) == [HASH, 0]


def test_a_list_does_not_round_its_integers() -> None:
    assert gas.fill_null([2**53, 0.5], 0) == [2**53, 0.5]
    with pytest.raises(TypeError, match="rounded"):
        gas.fill_null([2**53 + 1, 0.5], 0)
    with pytest.raises(OverflowError):
        gas.is_null([HASH, -1])


@every_way
@pytest.mark.parametrize("zone", [None, "UTC", "Europe/Oslo"])
def test_a_time_of_a_column_stands_beside_it(evaluate: Evaluate, zone: str | None) -> None:
    times = pa.array([1, 3, None], pa.timestamp("ns", zone))
    assert evaluate(lambda x: gas.gt(x, times[0]), times) == [False, True, None]
    first, second, _ = times.to_pylist()
    assert evaluate(lambda x: gas.fill_null(x, first), times) == [first, second, first]


@every_way
def test_a_time_with_no_zone_is_in_utc(evaluate: Evaluate) -> None:
    day = datetime(2024, 1, 1)
    for fill in (
        day,
        np.datetime64(day),
        pa.scalar(day),
        day.replace(tzinfo=timezone.utc).astimezone(OSLO),
    ):
        filled = evaluate(
            lambda x, t=fill: gas.fill_null(gas.parse_timestamp(x, "%F"), t), pa.array(["x"])
        )
        assert filled == [day.replace(tzinfo=timezone.utc)]


@pytest.mark.parametrize(
    "time", [value for value, _ in TYPES if isinstance(value, datetime)], ids=repr
)
def test_a_time_in_a_list_comes_back_as_it_was(time: datetime) -> None:
    for column in ([time, None], pd.Series([time, None], dtype=object)):
        back, null = gas.upload(column).to_list()
        assert (back.isoformat(), null) == (time.isoformat(), None)


def test_times_of_numpy_are_no_integers() -> None:
    times = np.ma.array(np.array([1, 2, "NaT"], "M8[ns]"), mask=[False, True, False])
    assert gas.upload(times).to_list() == [pd.Timestamp(1), None, None]
    with pytest.raises(TypeError, match="timedelta"):
        gas.eq(np.ma.array(np.array([1], "m8[ns]")), 1)
