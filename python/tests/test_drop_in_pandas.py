"""Under the drop-in, pandas gives what it gives without it."""

import itertools
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pytest
from pandas_samples import Call, Sampler, needs_tested_pandas, outcome

import gpu_arrow_strings as gas

pytestmark = [needs_tested_pandas, pytest.mark.hard_rows]

METHODS = "contains match fullmatch count replace extract extractall findall split rsplit"
ON_GPU = gas.default_engine().backend == "gpu"
RE2_DIFFERS = "pandas runs RE2, which may give another answer"


@pytest.fixture(autouse=True)
def uninstalled_after() -> Iterator[None]:
    yield
    gas.uninstall()


def compare(call: Call, column: Any, min_bytes: int | None = 0) -> list[str | None]:
    """Checks the call against stock pandas, and gives the report's reasons."""
    expected = outcome(partial(call.on, column))
    gas.install(min_bytes=min_bytes)
    ours = outcome(partial(call.on, column))
    gas.uninstall()
    assert ours == expected, (call, column)
    assert all(own.call == f"str.{call.method}" for own in gas.report().calls)
    return [own.reason for own in gas.report().calls for _ in range(own.times)]


def call(method: str, *arguments: Any, **options: Any) -> Call:
    return Call(method, arguments, options)


@pytest.mark.parametrize("method", METHODS.split())
def test_random_calls_equal_stock_pandas(method: str) -> None:
    seeds, reasons = range(30 if ON_GPU else 250), Counter[str | None]()
    for seed in seeds:
        sampler = Sampler(seed)
        reasons.update(compare(sampler.call(method), sampler.column(method)))
    assert reasons[None] >= len(seeds) / 6


@pytest.mark.parametrize("dtype", ["str", "string[pyarrow]", "utf8[pyarrow]"])
@pytest.mark.parametrize(
    ("own", "rows", "reason"),
    [
        (call("replace", r"\d*a*", "-", regex=True), ["baac"], RE2_DIFFERS),
        (call("count", "^a"), ["aaa"], RE2_DIFFERS),
        (call("count", r"\ba"), ["aaa"], RE2_DIFFERS),
        (call("replace", r"a\b", "-", n=1, regex=True), ["aa a"], RE2_DIFFERS),
        (call("replace", "(?:a*|b)+c", "-", regex=True), ["abc"], RE2_DIFFERS),
        (call("contains", "é", case=False), ["É"], RE2_DIFFERS),
        (call("contains", r"\p{Greek}"), ["α"], RE2_DIFFERS),
        (call("contains", "a$"), ["a\n", "a"], None),
        (call("contains", r"\bé|\s"), ["é", "\v", "aé"], None),
        (call("contains", "k[^s]", case=False), ["Ka", "kſ"], None),
        (call("match", "^a|b"), ["cb", "b"], None),
        (call("fullmatch", "a|ab$"), ["ab", "ac"], None),
        (call("replace", "(a)|b", r"$1\1\\", regex=True), ["ab"], None),
        (call("replace", "a", r"\1$1"), ["ab"], None),
        (call("extract", "(?P<x>a)|(?P<y>b)"), ["a", "b", "c"], None),
        (call("findall", "(a)|b"), ["ab", "c"], None),
        (
            call("replace", "a", lambda match: "b", regex=True),
            ["a"],
            "the replacement is a callable",
        ),
        (call("contains", "(?=a"), ["a"], RE2_DIFFERS),
        (call("replace", "a", r"\1", regex=True), ["a"], "pandas raises an error"),
        (call("extract", "([[a])"), ["a"], "re may warn about the pattern or replacement"),
    ],
)
def test_where_engines_differ_pandas_own_answer_is_given(
    own: Call, rows: list[str], reason: str | None, dtype: str
) -> None:
    assert compare(own, pd.Series([*rows, None], dtype=dtype)) == [reason]


@pytest.mark.parametrize("last", ["a", "é", "a\n"])
@pytest.mark.parametrize("pattern", [r"\d*a*", "a*$"])
@pytest.mark.cpu
def test_one_late_row_chooses_the_engine_as_in_pandas(pattern: str, last: str) -> None:
    rows = pd.Series(["baac", "ba"] * 12_000 + [last])
    runs_re = (pattern, last) in [(r"\d*a*", "é"), ("a*$", "a\n")]
    assert compare(call("replace", pattern, "-", regex=True), rows) == [
        None if runs_re else RE2_DIFFERS
    ]


def test_text_that_is_not_utf8_is_left() -> None:
    text = pa.array([b"a\xff"], pa.large_binary()).view(pa.large_string())
    [reason] = compare(call("contains", "a$"), pd.Series(pd.arrays.ArrowStringArray(text)))
    assert reason is not None


def test_a_result_can_be_written_to() -> None:
    gas.install(min_bytes=0)
    rows = pd.Series(["a b", "c"])
    for result in (rows.str.count(r"\s"), rows.str.contains(r"\s")):
        result.iloc[0] = result.iloc[1]
    assert gas.report().taken == 2


def test_min_bytes_counts_the_text_of_a_slice() -> None:
    rows, own = pd.Series(["a b"] * 1000).iloc[:10], call("count", r"\s")
    assert compare(own, rows, min_bytes=30) == [None]
    assert compare(own, rows, min_bytes=31) == ["the input is small"]
    assert compare(own, rows, min_bytes=None) == ["the input is small"]


class Stopwatch:
    """A clock that moves only when a side of the race runs, by that side's seconds for a row."""

    def __init__(self) -> None:
        self.now = 0.0

    def side(self, pace: float) -> Any:
        def run(rows: Any, *_: Any) -> None:
            self.now += 2e-5 + pace * len(rows)

        return run


@pytest.mark.parametrize("rows", [3_000, 30_000, 1_000_000])
@pytest.mark.parametrize("ratio", [0.01, 0.5, 1.2, 3, 20])
@pytest.mark.parametrize("pace", [3e-7, 3e-6, 1e-4])
@pytest.mark.cpu
def test_a_race_is_won_by_the_quicker_and_costs_little(
    monkeypatch: pytest.MonkeyPatch, rows: int, ratio: float, pace: float
) -> None:
    from gpu_arrow_strings._hosts.pandas import jobs, race

    watch, column = Stopwatch(), pd.array(pa.repeat("a" * 60, rows), dtype="str")
    monkeypatch.setattr(race, "process_time", lambda: watch.now)
    # Other processes take turns, which must not sway the choice.
    pauses = itertools.count()
    monkeypatch.setattr(race, "perf_counter", lambda: watch.now + 0.004 * (next(pauses) // 5))
    theirs, ours = watch.side(pace), watch.side(pace * ratio)
    try:
        race.run(column, column[:1], race.PYTHON, theirs, jobs.Job(ours), None)
        winner = ours
    except jobs.LeftToPandas:
        winner = theirs
    winner(column)
    assert (winner is ours) == (ratio < 1 and pace * rows >= race.SHORTEST_CALL)
    assert watch.now <= 1.15 * pace * rows + 1e-3


@pytest.mark.parametrize("chunk", [50, 60_000])
@pytest.mark.cpu
def test_a_large_call_gives_the_same_answer_whoever_wins(chunk: int) -> None:
    text = pa.array([None] * 9_000 + ["Mozilla/5.0  (é) x/1", None, ""] * 17_000, pa.large_string())
    column = pa.chunked_array([text[at : at + chunk] for at in range(0, len(text), chunk)])
    rows = pd.Series(pd.arrays.ArrowStringArray(column))
    assert len(compare(call("count", r"\s+"), rows, min_bytes=None)) == 1


@pytest.mark.cpu
def test_the_string_tests_of_pandas_pass(tmp_path: Path) -> None:
    script = f"import sys, pytest; sys.path.append({str(Path(__file__).parent)!r}); "
    options = ["-q", "-p", "no:cacheprovider", "-p", "under_drop_in"]
    script += f"sys.exit(pytest.main({[*options, '--pyargs', 'pandas.tests.strings']}))"
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout[-5000:]
    taken = dict(re.findall(r"^pandas +str\.(\w+) +([\d,]+) +taken$", done.stdout, re.M))
    assert set(taken) == set(METHODS.split())
    assert sum(int(times.replace(",", "")) for times in taken.values()) > 1000
