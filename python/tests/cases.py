"""The edge cases that the Rust library's tests read too."""

import json
from collections.abc import Callable
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import Any

import pyarrow as pa
import pytest

import gpu_arrow_strings as gas
from gpu_arrow_strings._catalogue import ENTRIES, python_name

FOLDER = Path(__file__).resolve().parents[2] / "crates" / "gpu-arrow-strings" / "tests"
FILES = ["strings.jsonl", "text.jsonl", "reports.jsonl"]
CASES = [json.loads(line) for name in FILES for line in (FOLDER / name).read_bytes().splitlines()]
EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)

Case = dict[str, Any]


def input_of(case: Case) -> pa.Array:
    is_reduction = ENTRIES[python_name(case["function"])].is_reduction
    kind, values = case.get("type", "bool" if is_reduction else "string"), case["input"]
    if kind == "float64":
        values = [value if value is None else float(value) for value in values]
    return pa.array(values, pa.type_for_alias(kind)).slice(*case.get("slice", [0]))


def as_in_json(value: Any) -> Any:
    """A timestamp is its microseconds, and a struct the list of its fields."""
    if isinstance(value, datetime):
        return (value - EPOCH) // timedelta(microseconds=1)
    if isinstance(value, list | dict):
        return [as_in_json(item) for item in (value.values() if isinstance(value, dict) else value)]
    return value


def check(case: Case, column: Any, to_arrow: Callable[[Any], Any]) -> None:
    function, expected = getattr(gas, python_name(case["function"])), case.get("expected")
    if case.get("error"):
        with pytest.raises(ValueError, match=r"\w"):
            function(column, **case["options"])
        return
    result = function(column, **case["options"])
    if isinstance(expected, list) and not isinstance(result, list):
        result = to_arrow(result)
        result = (
            result.cast("int64") if pa.types.is_timestamp(result.type) else result
        ).to_pylist()
    if case["function"] == "parse_float":
        expected = [value if value is None else float(value) for value in expected]
    # As text, NaN equals itself, and neither does -0.0 equal 0.0 nor True 1.
    assert repr(as_in_json(result)) == repr(expected), f"{case['id']}: {case['why']}"
