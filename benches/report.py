#!/usr/bin/env python3
"""Joins the results of `compare`, libcudf and Vectorscan, checks the answers and prints a table.

The exit status is 1 if a job failed or gave a wrong answer. A missed target is only marked.
"""

import argparse
import re
import sys
from pathlib import Path

from reporting import chart, markdown, terminal
from reporting.results import Result, join, read

DOCS = Path(__file__).resolve().parent


def write_docs(results: list[Result], folder: Path) -> None:
    """A section for which the run has no job stays as it is."""
    page = folder / "results.md"
    text = markdown.rewrite(page.read_text("utf-8"), results)
    if general := [result for result in results if result.section == "results"]:
        (folder / "speedup.svg").write_text(chart.render(general), "utf-8")
    page.write_text(text, "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ours", type=Path, help="what `compare` printed")
    parser.add_argument("peer", type=Path, nargs="?", help="what peer-libcudf/runner.py printed")
    parser.add_argument(
        "--vectorscan", type=Path, metavar="FILE", help="what peer-vectorscan/run.py printed"
    )
    parser.add_argument(
        "--write-docs",
        type=Path,
        nargs="?",
        const=DOCS,
        metavar="DIR",
        help="rewrite the tables in DIR/results.md, and DIR/speedup.svg (default: benches)",
    )
    parser.add_argument("--only", default="", metavar="REGEX", help="only the ids that match")
    args = parser.parse_args()
    peer, vectorscan = (read(path) if path else None for path in (args.peer, args.vectorscan))
    results = join(read(args.ours), peer, vectorscan)
    results = [result for result in results if re.search(args.only, result.id)]
    if not results:
        raise ValueError(f"{args.ours} holds no results")
    print(terminal.render(results))
    if faults := sum(result.fault is not None for result in results):
        raise ValueError(f"{faults} of {len(results)} jobs failed, so no page is written")
    if args.write_docs:
        write_docs(results, args.write_docs)


if __name__ == "__main__":
    try:
        main()
    except (OSError, ValueError, re.error) as error:
        sys.exit(f"report.py: {error}")
