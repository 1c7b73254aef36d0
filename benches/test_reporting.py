"""Tests of the report, on made-up results."""

import unittest
from typing import Any
from xml.etree import ElementTree

from reporting import chart, markdown, terminal
from reporting.results import Fields, Result, join, means


def job(name: str, median_ms: float = 1, **fields: Any) -> Fields:  # noqa: ANN401
    facts = {"engine": "engine", "card": "card", "input_bytes": 1, "input_checksum": "in"}
    answer = {"median_ms": median_ms, "checksum": "out", "matches_cpu": True}
    return {"id": name, "family": name.split("/")[0], **facts, **answer, **fields}


def missed(result: Result) -> list[str]:
    return [check.mark for check in result.checks() if not check.met]


class Report(unittest.TestCase):
    def test_means_cap_each_ratio_and_leave_skewed_columns_out(self) -> None:
        ours = [job("a/1"), job("a/2"), job("b/1"), job("b/2", skewed=True)]
        peer = [job("a/1", 5), job("a/2", 1000), job("b/1", 1.25), job("b/2", 7)]
        found = {
            key: (round(mean, 9), jobs) for key, (mean, jobs) in means(join(ours, peer)).items()
        }
        self.assertEqual(found, {"a": (10, 2), "b": (1.25, 1), "all": (5, 3)})

    def test_a_job_with_a_mean_of_its_own_stays_out_of_all(self) -> None:
        own = {"mean": "text and lists"}
        ours = [job("a/1"), job("list/1", 1, **own), job("text/1", 1, **own)]
        results = join(ours, [job("a/1", 6), job("list/1", 1), job("text/1", 4)])
        found = [(key, round(mean, 9)) for key, (mean, _) in means(results).items()]
        expected = [("a", 6), ("all", 6), ("list", 1), ("text", 4), ("text and lists", 2)]
        self.assertEqual(found, expected)
        self.assertIn("text and lists misses its target of 3", terminal.render(results))

    def test_a_job_with_a_peer_limit_may_be_that_much_slower(self) -> None:
        for median_ms, marks in [(1.05, []), (1.15, ["T"])]:
            (result,) = join([job("a/1", median_ms, peer_limit=1.1)], [job("a/1")])
            self.assertEqual(missed(result), marks)

    def test_a_select_is_compared_with_one_call_from_host_to_host(self) -> None:
        def host(name: str, ms: float, **fields: Any) -> Fields:  # noqa: ANN401
            return job(name, 1, rows=1, host_median_ms=ms, auto_ms=ms, cpu_ms=99, **fields)

        one = host("s/1", 10, function="f", host_to_host=True, peer=False)
        for ms, marks, shown in [(12, [], "1.20"), (14, ["P"], "1.40")]:
            results = join([one, host("s/8", ms, calls=[{}], twin="s/1", host_twin_limit=1.3)], [])
            self.assertEqual((results[1].fault, missed(results[1])), (None, marks))
            self.assertIn(f"s/8 takes {shown} times s/1", terminal.render(results))
            self.assertIn(f"| {shown} | `s/8` |", markdown.render(results))

    def test_a_job_that_cannot_be_trusted_has_a_fault_and_no_speedup(self) -> None:
        cases: list[tuple[list[Fields], list[Fields], str]] = [
            ([job("a/1", matches_cpu=False)], [job("a/1")], "not the CPU's"),
            ([job("a/1", matches_reference=False)], [job("a/1")], "not the reference's"),
            ([job("a/1", input_checksum="other")], [job("a/1")], "different input"),
            ([job("a/1", checksum="other", matches_cpu=None)], [job("a/1")], "not libcudf's"),
            ([job("a/1")], [], "libcudf failed: no result"),
            ([], [job("a/1")], "failed: no result"),
        ]
        for ours, peer, fault in cases:
            (result,) = join(ours, peer)
            self.assertIn(fault, terminal.render([result]).splitlines()[-1])
            self.assertIsNone(result.speedup())

    def test_missed_targets_are_marked(self) -> None:
        skewed = job("a/2", 5, skewed=True, twin="a/1", twin_limit=4, target=3)
        results = join([job("a/1", target=3), skewed], [job("a/1", 3), job("a/2", 4)])
        self.assertEqual([missed(result) for result in results], [[], ["T", "S", "P"]])

    def test_auto_may_be_a_quarter_or_20_microseconds_slower(self) -> None:
        for cpu_ms, auto_ms, marks in [(1, 1.2, []), (1, 1.3, ["A"]), (0.01, 0.025, [])]:
            times = {"host_median_ms": 2, "cpu_ms": cpu_ms, "auto_ms": auto_ms}
            (result,) = join([job("auto/1", 1, host_to_host=True, **times)], None)
            self.assertEqual(missed(result), marks)

    def test_the_page_keeps_its_prose_and_the_chart_is_xml(self) -> None:
        results = join([job("a/1", 2, floor_ms=1)], [job("a/1", 14)])
        page = f"before\n{markdown.BEGIN}\nstale\n{markdown.END}\nafter"
        lines = markdown.splice(page, markdown.render(results)).splitlines()
        self.assertEqual((lines[0], lines[-1], "stale" in lines), ("before", "after", False))
        self.assertIn("| all | 1 | 7.00 | 5 |", lines)
        self.assertIn("7.00", ElementTree.fromstring(chart.render(results)).itertext())
