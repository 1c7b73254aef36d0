#!/usr/bin/env python3
"""Times the Python package, and checks its answers. JSON lines go to stdout and a table to stderr.
It fails if an answer is wrong."""

import argparse
import json
import statistics
import sys
from collections.abc import Iterator
from pathlib import Path

from measuring import Figures

import gpu_arrow_strings as gas

COLUMNS = ["job", "megabytes", "median_ms", "median_us", "peer_ms", "peer_us", "speedup", "matches"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    cudf = commands.add_parser("cudf", help="cuDF Series in and out, against cuDF's .str")
    polars = commands.add_parser("polars", help="Polars Series in and out, against Polars")
    jobs = commands.add_parser("jobs", help="the three whole jobs, through select on Polars frames")
    views = commands.add_parser("views", help="writes those jobs in Polars' layout to DIR/views")
    steps = commands.add_parser("steps", help="eight predicates in one select, against one")
    curation = commands.add_parser("curation", help="FineWeb's recipe, against datatrove's answers")
    curation.add_argument("folder", type=Path, metavar="DIR", help="from whole-jobs/curation.py")
    commands.add_parser("small", help="contains on a pyarrow array of 100 rows")
    tokens = commands.add_parser("tokens", help="tokenize, against gigatoken")
    events = commands.add_parser("json", help="json_extract, against DuckDB")
    fuzzy = commands.add_parser("fuzzy", help="distances and best_match, against rapidfuzz")
    for own in (events, fuzzy):
        own.add_argument("--libcudf", type=Path, metavar="RUNNER", help="peer-libcudf's runner.py")
    for own in (cudf, polars, tokens, events, fuzzy):
        own.add_argument("corpus", type=Path, metavar="CORPUS", help="from fetch-corpus.py")
        own.add_argument("--megabytes", type=int, default=256, help="of text in each column (256)")
    tokens.add_argument("files", type=Path, nargs="+", metavar="FILE", help="a tokenizer.json")
    cudf.add_argument("--pool", action="store_true", help="give cuDF a memory pool")
    for own in (jobs, views, steps):
        own.add_argument("folder", type=Path, metavar="DIR", help="from whole-jobs/jobs.py")
    arguments = parser.parse_args()
    if getattr(arguments, "megabytes", 1) < 1:
        parser.error("--megabytes must be 1 or more")
    return arguments


def run(arguments: argparse.Namespace) -> Iterator[Figures]:
    """Each command imports only its own peer, since cuDF and Polars are seldom both installed."""
    if arguments.command == "cudf":
        import on_cudf

        yield from on_cudf.run(arguments.corpus, arguments.megabytes * 10**6, arguments.pool)
    elif arguments.command == "polars":
        import on_polars

        yield from on_polars.run(arguments.corpus, arguments.megabytes * 10**6)
    elif arguments.command == "jobs":
        import on_whole_jobs

        yield from on_whole_jobs.run(arguments.folder)
    elif arguments.command == "steps":
        import on_many_steps

        yield from on_many_steps.run(arguments.folder)
    elif arguments.command == "curation":
        import on_curation

        yield from on_curation.run(arguments.folder)
    elif arguments.command == "tokens":
        import on_tokens

        yield from on_tokens.run(arguments.corpus, arguments.megabytes * 10**6, arguments.files)
    elif arguments.command == "json":
        import on_json

        yield from on_json.run(arguments.corpus, arguments.megabytes * 10**6, arguments.libcudf)
    elif arguments.command == "fuzzy":
        import on_fuzzy

        yield from on_fuzzy.run(arguments.corpus, arguments.megabytes * 10**6, arguments.libcudf)
    else:
        import on_few_rows

        yield on_few_rows.run()


def start_card() -> str | None:
    try:
        return gas.start_gpu()
    except (RuntimeError, ValueError) as error:
        print(f"timing the CPU: {error}", file=sys.stderr)
        return None


def print_table(lines: list[Figures]) -> None:
    names = [name for name in COLUMNS if name in lines[0]]
    rows = [names, *([str(line.get(name, "")) for name in names] for line in lines)]
    for job, *figures in rows:
        print(f"{job:24}", *(f"{figure:>10}" for figure in figures), file=sys.stderr)


def main() -> None:
    arguments = parse_arguments()
    if arguments.command == "views":
        import on_whole_jobs

        return on_whole_jobs.write_views(arguments.folder)
    card, lines = start_card(), []
    for line in run(arguments):
        lines.append(line)
        print(json.dumps({**line, "card": card}), flush=True)
    if speedups := [line["speedup"] for line in lines if "speedup" in line]:
        mean = float(f"{statistics.geometric_mean(speedups):.3g}")
        lines.append({"job": "geometric mean", "speedup": mean})
        print(json.dumps(lines[-1]), flush=True)
    print_table(lines)
    if wrong := [line["job"] for line in lines if line.get("matches") is False]:
        sys.exit(f"time_python.py: wrong answers in {', '.join(wrong)}")


if __name__ == "__main__":
    try:
        main()
    except OSError as error:
        sys.exit(f"time_python.py: {error}")
