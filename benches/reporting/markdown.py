"""The tables of docs/performance.md."""

from collections.abc import Iterable

from .results import MEAN_TARGETS, RATIO_CAP, Check, Result, figure, means

BEGIN, END = "<!-- begin results -->", "<!-- end results -->"


def table(header: list[str], rows: Iterable[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def name(result: Result) -> str:
    job = result.id.removeprefix(f"{result.family}/")
    return f"`{job}`" + (" †" if result.answers_differ else "")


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
        "milliseconds. † marks a job where libcudf's answer differs and ours is the CPU back end's."
    )


def criteria(results: list[Result]) -> str:
    groups: dict[tuple[str, float], list[Check]] = {}
    for check in (check for result in results for check in result.checks()):
        groups.setdefault((check.criterion, check.bound), []).append(check)

    def row(checks: list[Check]) -> list[str]:
        worst = min(checks, key=lambda check: (check.met, check.excused, check.margin))
        bound = f"{'≤' if worst.at_most else '≥'} {worst.bound:g}"
        met = f"{sum(check.met for check in checks)} of {len(checks)}"
        return [worst.criterion, bound, met, figure(worst.value), f"`{worst.job}`"]

    header = ["criterion", "target", "jobs that meet it", "worst", "worst job"]
    return table(header, map(row, groups.values()))


def device_sections(results: list[Result]) -> list[str]:
    def row(result: Result) -> list[str]:
        times = [
            result.ours["median_ms"],
            result.peer.get("median_ms"),
            result.ours.get("floor_ms"),
        ]
        ratios = [result.speedup(), result.ratio("median_ms", "floor_ms")]
        return [result.family, name(result), megabytes(result), *map(figure, times + ratios)]

    by_family = (
        [key, str(jobs), figure(mean), str(MEAN_TARGETS.get(key, ""))]
        for key, (mean, jobs) in means(results).items()
    )
    header = ["family", "job", "MB", "ours", "libcudf", "floor", "times faster", "times the floor"]
    return [
        "### Device-resident: by family",
        f"Geometric means against libcudf, with skewed columns left out and each ratio capped at "
        f"{RATIO_CAP}. `all` covers the families above it.",
        table(["family", "jobs", "times faster", "target"], by_family),
        "### Device-resident: targets",
        "A row that names a kind of work gives times faster than libcudf.",
        criteria(results),
        "### Device-resident: every job",
        table(header, map(row, results)),
    ]


def host_sections(results: list[Result]) -> list[str]:
    def times(result: Result, *fields: str) -> list[str]:
        return [figure(result.ours.get(field)) for field in fields]

    def large_row(result: Result) -> list[str]:
        ours = times(result, "host_median_ms", "cold_ms", "link_ms")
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
    header = ["job", "MB", "GPU", "first call", "link", "libcudf", "our CPU", "reference, 1 core"]
    cores = large[0].ours["cores"] if large else "all"
    return [
        "### Host to host",
        table([*header, f"reference, {cores} cores"], map(large_row, large)),
        "### Host to host: targets",
        criteria(results),
        "### Host to host: `auto`, and where the CPU wins",
        table(["job", "rows", "GPU", "CPU", "`auto`", "faster"], map(choice_row, by_size)),
    ]


def render(results: list[Result]) -> str:
    blocks = [hardware(results)]
    if device := [result for result in results if not result.on_host]:
        blocks += device_sections(device)
    if host := [result for result in results if result.on_host]:
        blocks += host_sections(host)
    return "\n\n".join(blocks)


def splice(page: str, tables: str) -> str:
    """Replaces what lies between the markers."""
    before, _, rest = page.partition(BEGIN)
    _, end, after = rest.partition(END)
    if not end:
        raise ValueError(f"the page needs a line {BEGIN} and, below it, a line {END}")
    return f"{before}{BEGIN}\n\n{tables}\n\n{END}{after}"
