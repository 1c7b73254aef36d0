"""Seeded rows of JSON, whole and damaged, and what Python's `json` finds in them."""

import json
import random
import re
from typing import Any

KEYS = ["a", "a", "b", "é", "", "\ud800"]
TEXTS = ["a", " ", "é", "語", "😀", '"', "\\", "\n", "\0", "/", "{", "\ud83d", "\ude00", "1"]
SCALARS = [0, -12, 10**30, 1.5, -1e-7, 1e300, True, False, None, float("nan"), float("-inf")]
DAMAGE = ["", "", *'"\\{}[],:0.e- \n\t\0\ufeff', "\\u12", "\\ud800", "NaN", ', "a": 7']


def value(rng: random.Random, depth: int) -> Any:
    kind, size = rng.randrange(2 if depth == 0 else 5), rng.randrange(4)
    if kind == 0:
        return "".join(rng.choices(TEXTS, k=size**3))
    if kind == 1:
        return rng.choice(SCALARS)
    items = [value(rng, depth - 1) for _ in range(size)]
    return items if kind == 2 else {rng.choice(KEYS): item for item in items}


def rows(seed: object, count: int) -> list[str]:
    rng, made = random.Random(str(seed)), []
    for _ in range(count):
        row = json.dumps(
            value(rng, 3), ensure_ascii=rng.random() < 0.5, indent=rng.choice([None, 1])
        )
        row = row.encode("utf-8", "backslashreplace").decode()
        if rng.random() < 0.4:
            at = rng.randrange(len(row) + 1)
            row = row[:at] + rng.choice(DAMAGE) + row[at + rng.randrange(2) :]
        made.append(row)
    return made


def value_at(row: str, path: str) -> Any:
    """None where there is none."""
    try:
        found = json.loads(row)
    except ValueError:
        return None
    for name, quoted, index in re.findall(r"\.(\w+)|\['(.*?)'\]|\[(\d+)\]", path):
        if index:
            found = (
                found[int(index)] if isinstance(found, list) and int(index) < len(found) else None
            )
        else:
            found = found.get(name or quoted) if isinstance(found, dict) else None
    return found
