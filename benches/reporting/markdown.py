"""The tables of results.md."""

from collections.abc import Callable, Iterable

from .results import RATIO_CAP, Result, figure, means

MARKS = """\
- † libcudf's answer differs, and ours is the CPU back end's.
- ‡ Both sides compile the pattern outside the clock. We also keep its tables on the device between
  calls, while libcudf sends a regex's program with each call, and has no tables for `like`.
- § libcudf has no such function, and runs the regex one that gives the same answer."""


def table(header: list[str], rows: Iterable[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def name(result: Result) -> str:
    job = result.id.removeprefix(f"{result.family}/")
    marks = {
        "†": result.answers_differ or result.vectorscan_differs,
        "‡": result.keeps_tables,
        "§": "peer_function" in result.ours,
    }
    return " ".join([f"`{job}`", *(mark for mark, applies in marks.items() if applies)])


def megabytes(result: Result) -> str:
    return figure(result.ours["input_bytes"] / 1e6)


def hardware(results: list[Result]) -> str:
    job = results[0].ours
    peer = next((result.peer["engine"] for result in results if result.peer), "no peer")
    return (
        f"{job['engine']} and {peer} on an {job['card']}. In this run the card's memory moved "
        f"{figure(job.get('memory_gb_per_s'))} GB/s, the smallest launch took "
        f"{figure(job.get('launch_ms'))} ms, and the pinned link carried "
        f"{figure(job.get('link_gb_per_s'))} GB/s to the card, or "
        f"{figure(job.get('duplex_gb_per_s'))} GB/s each way at once. Times are medians in "
        "milliseconds."
    )


def device_sections(results: list[Result]) -> list[str]:
    def row(result: Result) -> list[str]:
        times = [
            result.ours["median_ms"],
            result.peer.get("median_ms"),
            result.ours.get("floor_ms"),
        ]
        ratios = [result.speedup(), result.ratio("median_ms", "floor_ms")]
        return [result.family, name(result), megabytes(result), *map(figure, times + ratios)]

    unmarked = means([result for result in results if not result.keeps_tables])
    by_family = (
        [key, str(jobs), figure(mean), figure(unmarked[key][0] if key in unmarked else None)]
        for key, (mean, jobs) in means(results).items()
    )
    header = ["family", "job", "MB", "ours", "libcudf", "floor", "times faster", "times the floor"]
    return [
        "### Device-resident: by family",
        f"Geometric means against libcudf, with skewed columns left out and each ratio capped at "
        f"{RATIO_CAP}. `all` covers the families above it.",
        table(["family", "jobs", "times faster", "without the jobs marked ‡"], by_family),
        "### Device-resident: every job",
        table(header, map(row, results)),
    ]


def host_sections(results: list[Result]) -> list[str]:
    def times(result: Result, *fields: str) -> list[str]:
        return [figure(result.ours.get(field)) for field in fields]

    def large_row(result: Result) -> list[str]:
        ours = times(result, "host_median_ms", "link_ms")
        cpu = times(result, "cpu_ms", "arrow_1_ms", "arrow_all_ms")
        peer = figure(result.peer.get("host_median_ms"))
        return [name(result), megabytes(result), *ours, peer, *cpu]

    def choice_row(result: Result) -> list[str]:
        job = result.ours
        winner = "**CPU**" if job["cpu_ms"] < job["host_median_ms"] else "GPU"
        backends = times(result, "host_median_ms", "cpu_ms", "auto_ms")
        return [name(result), f"{job['rows']:,}", *backends, winner]

    large = [result for result in results if "arrow_1_ms" in result.ours]
    by_size = sorted(results, key=lambda r: (r.family, r.ours.get("function", ""), r.ours["rows"]))
    header = ["job", "MB", "GPU", "link", "libcudf", "our CPU", "reference, 1 core"]
    cores = large[0].ours["cores"] if large else "all"
    return [
        "### Host to host",
        table([*header, f"reference, {cores} cores"], map(large_row, large)),
        "### Host to host: `auto`, and where the CPU wins",
        table(["job", "rows", "GPU", "CPU", "`auto`", "faster"], map(choice_row, by_size)),
    ]


def render(results: list[Result]) -> str:
    blocks = [hardware(results), MARKS]
    if device := [result for result in results if not result.on_host]:
        blocks += device_sections(device)
    if host := [result for result in results if result.on_host]:
        blocks += host_sections(host)
    return "\n\n".join(blocks)


def render_patterns(results: list[Result]) -> str:
    def row(result: Result) -> list[str]:
        job = result.ours
        ms = job["host_median_ms" if result.on_host else "median_ms"]
        return [
            name(result) + (", host to host" if result.on_host else ""),
            megabytes(result),
            figure(ms),
            figure(result.gb_per_s(ms)),
            f"{job['cpu_rows']:,} of {job['rows']:,}",
        ]

    first = results[0].ours
    header = ["job", "MB", "ms", "GB/s", "rows on the CPU"]
    caption = f"{first['engine']} on an {first['card']}."
    return f"{caption}\n\n{table(header, map(row, sorted(results, key=lambda r: r.on_host)))}"


def render_sets(results: list[Result]) -> str:
    def row(result: Result) -> list[str]:
        return [name(result), *map(figure, result.set_figures().values())]

    first = results[0].ours
    caption = f"{first['engine']} on an {first['card']}"
    if scan := next((result.vectorscan for result in results if result.vectorscan), None):
        caption += f", and {scan['engine']} on {scan['cores']} cores"
    caption += "."
    if any(result.vectorscan_differs for result in results):
        caption += " † marks a job where Vectorscan refuses a rule, and so gives another answer."
    header = ["job", "resident, GB/s", "from host, GB/s", "Vectorscan, GB/s", "our CPU, GB/s"]
    header += ["times faster", "compiling, ms"]
    from_host_first = sorted(results, key=lambda result: not result.on_host)
    return f"{caption}\n\n{table(header, map(row, from_host_first))}"


SECTIONS: dict[str, Callable[[list[Result]], str]] = {
    "results": render,
    "patterns": render_patterns,
    "sets": render_sets,
}


def splice(page: str, section: str, tables: str) -> str:
    """Replaces what lies between the section's markers."""
    begin, end = f"<!-- begin {section} -->", f"<!-- end {section} -->"
    before, _, rest = page.partition(begin)
    _, found, after = rest.partition(end)
    if not found:
        raise ValueError(f"the page needs a line {begin} and, below it, a line {end}")
    return f"{before}{begin}\n\n{tables}\n\n{end}{after}"


def rewrite(page: str, results: list[Result]) -> str:
    """Replaces each section for which there are results."""
    for section, render_section in SECTIONS.items():
        if members := [result for result in results if result.section == section]:
            page = splice(page, section, render_section(members))
    return page
