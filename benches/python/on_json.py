"""`json_extract` on events and pages, beside DuckDB on all cores and libcudf."""

import json
import random
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
from measuring import (
    SEED,
    Figures,
    beside,
    draw_from,
    on_both_routes,
    on_libcudf,
    pages,
    read_lines,
    timed,
)

import gpu_arrow_strings as gas

DAMAGE = ["", '"', "\\", "}", "]", ",", "0", "\\" * 70, "\x01"]
# DuckDB shares its work out by batch.
BATCHES = 128


def event(rng: random.Random, names: list[str], agents: list[str]) -> str:
    user = {"id": rng.randrange(10**7), "name": rng.choice(names), "admin": rng.random() < 0.5}
    fields = {
        "ts": 1.7e9 + rng.randrange(10**9) / 1e3,
        "level": rng.choice(["info", "warn", "error"]),
        "agent": rng.choice(agents),
        "user": user,
        "status": rng.choice([200, 301, 404]),
        "tags": rng.sample(["web", "api", "eu", "beta"], rng.randrange(4)),
        "path": f"/v1/items/{rng.getrandbits(64):x}",
        "city": rng.choice(names),
    }
    return json.dumps(fields, ensure_ascii=False, separators=(",", ":"))


def document(rng: random.Random, text: str, ensure_ascii: bool) -> str:
    meta = {"score": rng.random(), "tokens": len(text) // 4}
    fields = {
        "id": f"{rng.getrandbits(128):x}",
        "text": text,
        "url": "https://a.org/",
        "meta": meta,
    }
    return json.dumps(fields, ensure_ascii=ensure_ascii)


def damaged(rng: random.Random, row: str) -> str:
    at = rng.randrange(len(row))
    return row[:at] + rng.choice(DAMAGE) + row[at + rng.randrange(2) :]


def by_python(row: str, path: str) -> Any:
    try:
        value = json.loads(row)
        for key in path.split(".")[1:]:
            value = value[key]
    except (ValueError, KeyError):
        return None
    return value


def in_duckdb(column: Any, path: str) -> tuple[float, Any]:
    step, database = -(-len(column) // BATCHES), duckdb.connect()
    batches = pa.chunked_array([column[at : at + step] for at in range(0, len(column), step)])
    database.register("rows", pa.table({"row": batches}))
    query = "SELECT json_extract_string(row, ?) FROM rows"
    milliseconds, results = timed(lambda: database.sql(query, params=[path]).to_arrow_table(), 3)
    return milliseconds, results[0][0].combine_chunks()


def run(corpus: Path, size: int, libcudf: Path | None) -> Iterator[Figures]:
    files = ("place-names.txt", "user-agents.txt", "prose.txt")
    rng, (names, agents, prose) = random.Random(SEED), (read_lines(corpus / own) for own in files)
    events = [event(rng, names, agents) for _ in range(size // 8000)]
    english = pages([line for line in prose if line.isascii()], size // 8)
    jobs = {
        "events": (events, "$.user.name"),
        "pages": ([document(rng, own, False) for own in english], "$.text"),
        "escaped pages": ([document(rng, own, True) for own in pages(prose, size // 8)], "$.text"),
    }
    for name, (rows, path) in jobs.items():
        column = draw_from(rows, size)
        peer_ms, expected = in_duckdb(column, path)
        figures = on_both_routes(partial(gas.json_extract, path=path), [column], expected)
        figures |= on_libcudf(libcudf, {"function": "json_extract", "path": path}, [column])
        yield {"job": name, **beside(figures, peer_ms)}

    # DuckDB would refuse these.
    rows = [damaged(rng, own) for own in events]
    column, distinct = draw_from(rows, size), pa.array(rows)
    answers = pa.array([by_python(own, "$.user.name") for own in rows])
    expected = answers.take(pc.index_in(column, distinct))
    extract = partial(gas.json_extract, path="$.user.name")
    yield {"job": "damaged events", **on_both_routes(extract, [column], expected)}
