#!/usr/bin/env python3
"""Times three whole jobs as Polars runs them on all cores, and prints a JSON line for each.
Writes OUT_DIR/NAME.arrow, the seeded input, and NAME.expected.arrow, Polars' answer."""

import argparse
import json
import lzma
import random
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import polars as pl

DISTINCT_BYTES = 24_000_000
TIMED_RUNS = 3
LOG_LINE = (
    r"^(?<client>\S+) \S+ \S+ \[(?<time>[^\]]+)\] "
    r'"(?<method>[A-Z]+) (?<target>\S+) HTTP/[0-9.]+" '
    r'(?<status>[0-9]{3}) (?<size>[0-9]+|-) "[^"]*" "(?<agent>[^"]*)"$'
)
EMAIL = r"[A-Za-z0-9._%+-]+@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)+"
IPV4 = r"\b(?:[0-9]{1,3}\.){3}[0-9]{1,3}\b"
MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]
HOSTS = ["example.com", "Mail.Example.org", "EXAMPLE.NET", "cdn-3.example.com"]

Row = dict[str, str | None]
MakeRow = Callable[[random.Random, list[str]], Row]
Job = Callable[[pl.LazyFrame], pl.LazyFrame]


def contact(rng: random.Random, places: list[str]) -> Row:
    address = f"user{rng.randrange(10**6)}@{rng.choice(HOSTS)}" + " " * rng.randrange(2)
    place = " " * rng.randrange(3) + rng.choice(places) + " " * rng.randrange(3)
    return {"place": place, "email": None if rng.random() < 0.05 else address}


def clean(table: pl.LazyFrame) -> pl.LazyFrame:
    """Cheap functions on short rows: a key, an initial and a flag from two untidy columns."""
    place = pl.col("place").str.strip_chars()
    host = pl.col("email").str.strip_chars().str.split("@").list.get(1, null_on_oob=True)
    return table.select(
        key=pl.concat_str(
            place.str.to_lowercase(), pl.lit("|"), host.str.to_lowercase().fill_null("none")
        ),
        initial=place.str.slice(0, 1).str.to_uppercase(),
        long=place.str.len_chars() > 20,
    )


def log_line(rng: random.Random, agents: list[str]) -> Row:
    n, pick = rng.randrange, rng.choice
    day = f"{n(1, 29):02}/{pick(MONTHS)}/2026"
    when = f"{day}:{n(24):02}:{n(60):02}:{n(60):02} {pick(['+0000', '-0500'])}"
    method = pick(["GET"] * 8 + ["POST", "PUT"])
    target = f"/items/{n(10**5)}{pick(['', '', f'?page={n(99)}'])}"
    status, size = pick([200] * 7 + [304, 404, 500]), pick([str(n(10**6))] * 9 + ["-"])
    line = f'10.{n(256)}.{n(256)}.{n(256)} - - [{when}] "{method} {target} HTTP/1.1" '
    line += f'{status} {size} "-" "{pick(agents)}"'
    return {"line": line[: n(40)] if rng.random() < 0.001 else line}


def logs(table: pl.LazyFrame) -> pl.LazyFrame:
    """An access log to typed columns, for the requests that failed."""
    fields = table.select(pl.col("line").str.extract_groups(LOG_LINE)).unnest("line")
    status = pl.col("status").str.to_integer(strict=False)
    return fields.filter(status >= 400).select(
        "client",
        time=pl.col("time").str.to_datetime("%d/%b/%Y:%H:%M:%S %z", time_unit="us", strict=False),
        method="method",
        path=pl.col("target").str.split("?").list.first(),
        status=status,
        size=pl.col("size").str.to_integer(strict=False),
        robot=pl.col("agent").str.contains("(?i)bot|crawler|spider"),
    )


def document(rng: random.Random, prose: list[str]) -> Row:
    wanted, lines, size = min(rng.lognormvariate(8, 1.2), 200_000), [], 0
    while size < wanted:
        invitation = f"Write to u{rng.randrange(999)}@example.org today."
        noise = ["Home | About", "Please enable JavaScript to go on.", invitation]
        lines.append(rng.choice(noise if rng.random() < 0.2 else prose))
        size += len(lines[-1].encode()) + 1
    return {"text": "\n".join(lines)}


def curate(table: pl.LazyFrame) -> pl.LazyFrame:
    """Web text for training: line rules in the manner of C4, page rules in that of Gopher, then
    redaction."""
    line, text, words = pl.element(), pl.col("text"), pl.col("words")
    is_sentence = line.str.contains(r'[.!?"]$') & (line.str.count_matches(r"\S+") >= 5)
    is_boilerplate = line.str.contains("(?i)javascript|lorem ipsum")
    lines = text.str.split("\n").list.filter(is_sentence & ~is_boilerplate)
    return (
        table.select(text=lines.list.join("\n"))
        .with_columns(words=text.str.count_matches(r"\S+").cast(pl.Int64))
        .filter(
            words.is_between(50, 100_000),
            (text.str.len_chars() / words).is_between(3, 10),
            text.str.count_matches("#", literal=True) / words <= 0.1,
            text.str.count_matches(r"(?i)\b(?:the|be|to|of|and|that|have|with)\b") >= 2,
        )
        .select(text.str.replace_all(EMAIL, "<email>").str.replace_all(IPV4, "<ip>"), words)
    )


# Each job, what makes its rows, and the file of real text that they draw on.
JOBS: dict[str, tuple[Job, MakeRow, str]] = {
    "clean": (clean, contact, "place-names.txt"),
    "logs": (logs, log_line, "user-agents.txt"),
    "curate": (curate, document, "prose.txt"),
}


def read_lines(file: Path) -> list[str]:
    """The lines of the file, or else of the same with `.xz` after its name."""
    packed = file.with_name(f"{file.name}.xz")
    is_packed = packed.exists() and not file.exists()
    text = (lzma.decompress(packed.read_bytes()) if is_packed else file.read_bytes()).decode()
    return text.removesuffix("\n").split("\n")


def generate(make_row: MakeRow, lines: list[str], size: int, seed: int) -> pl.DataFrame:
    """Draws `size` bytes from at most DISTINCT_BYTES of rows."""
    rng, rows, made = random.Random(seed), [], 0
    while made < min(size, DISTINCT_BYTES):
        rows.append(make_row(rng, lines))
        made += sum(len(value.encode()) for value in rows[-1].values() if value)
    return pl.DataFrame(rows).sample(len(rows) * size // made, with_replacement=True, seed=seed)


def run(name: str, corpus: Path, out: Path, size: int, seed: int) -> None:
    job, make_row, file = JOBS[name]
    drawn = generate(make_row, read_lines(corpus / file), size, seed)
    drawn.write_ipc(out / f"{name}.arrow", compat_level=pl.CompatLevel.oldest())
    # Reading it back lays the text out in row order, as in a user's table.
    table, times = pl.read_ipc((out / f"{name}.arrow").read_bytes()).rechunk(), []
    for _ in range(1 + TIMED_RUNS):
        started, cpu_before = time.perf_counter(), time.process_time()
        answer = job(table.lazy()).collect(engine="streaming")
        times.append(time.perf_counter() - started)
        busy_cores = (time.process_time() - cpu_before) / times[-1]
    answer.write_ipc(out / f"{name}.expected.arrow", compat_level=pl.CompatLevel.oldest())
    figures = {
        "job": name,
        "rows": table.height,
        "answer_rows": answer.height,
        "answer_mb": round(answer.estimated_size() / 1e6),
        "polars_ms": round(1e3 * statistics.median(times[1:]), 1),
        "busy_cores": round(busy_cores, 1),
    }
    print(json.dumps(figures), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, metavar="CORPUS_DIR", help="from fetch-corpus.py")
    parser.add_argument("out", type=Path, metavar="OUT_DIR")
    parser.add_argument("megabytes", type=int, nargs="?", default=1000, help="of text in each job")
    parser.add_argument("seed", type=int, nargs="?", default=1)
    parser.add_argument("--only", choices=JOBS, action="append", help="may be repeated")
    arguments = parser.parse_args()
    if arguments.megabytes < 1:
        parser.error("megabytes must be 1 or more")
    arguments.out.mkdir(parents=True, exist_ok=True)
    for name in arguments.only or JOBS:
        run(name, arguments.corpus, arguments.out, arguments.megabytes * 10**6, arguments.seed)


if __name__ == "__main__":
    try:
        main()
    except OSError as error:
        sys.exit(f"jobs.py: {error}")
