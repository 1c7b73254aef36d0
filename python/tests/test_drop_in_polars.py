"""The drop-in for Polars gives what Polars alone does, and the calls do reach us."""

import importlib.util
import io
import pickle
import random
import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import json_samples
import polars as pl
import polars_pipelines
import pytest
from polars.testing import assert_frame_equal, assert_series_equal

import gpu_arrow_strings as gas
from gpu_arrow_strings import _select
from gpu_arrow_strings._hosts.polars import TESTED
from gpu_arrow_strings._hosts.polars.strings import NEWER_THAN_POLARS

if tuple(map(int, pl.__version__.split(".")[:2])) not in TESTED:
    pytest.skip("the drop-in leaves this version of Polars alone", allow_module_level=True)

TEXT, NUMBER = pl.col("text"), pl.col("number")
TABLE = pl.DataFrame(
    {
        "text": ["Ab 12", None, "ΟΔΟΣ 7", "", "x 300 y", "東京"] * 5,
        "number": range(30),
        "other": ["a", "b", "c"] * 10,
    }
)


@contextmanager
def installed(min_bytes: int | None = 0) -> Iterator[None]:
    gas.install(min_bytes=min_bytes)
    try:
        yield
    finally:
        gas.uninstall()


@pytest.fixture
def batches(monkeypatch: pytest.MonkeyPatch) -> list[pl.DataFrame]:
    """Each batch that has rows and reaches us."""
    seen, run = [], _select.Plan.run

    def watched(query: Any, table: pl.DataFrame) -> Any:
        seen.extend([table] if table.height else [])
        return run(query, table)

    monkeypatch.setattr(_select.Plan, "run", watched)
    return seen


def reasons() -> set[str | None]:
    return {own.reason for own in gas.report().calls if own.library == "polars"}


def outcome(query: Callable[[], pl.DataFrame]) -> Any:
    try:
        return query()
    except pl.exceptions.PolarsError as error:
        return type(error)


def check_same(query: Callable[[], pl.DataFrame]) -> None:
    expected = outcome(query)
    with installed():
        actual = outcome(query)
    if isinstance(expected, type) or isinstance(actual, type):
        assert actual is expected
    else:
        assert_frame_equal(actual, expected, check_exact=True)


def work(frame: Any) -> Any:
    digits = TEXT.str.extract(r"(\d+)").str.to_integer()
    return frame.with_columns(lower=TEXT.str.to_lowercase(), n=digits).filter(pl.col("n") < 100)


@pytest.mark.hard_rows
@pytest.mark.parametrize("is_lazy", [False, True])
def test_random_pipelines_give_polars_answers(is_lazy: bool) -> None:
    seeds, reached = range(1000 * is_lazy, 1000 * is_lazy + 60), 0
    for seed in seeds:
        rng = random.Random(seed)
        table = polars_pipelines.table(rng)
        steps = polars_pipelines.pipeline(rng, table)

        def query(table: pl.DataFrame = table, steps: Any = steps) -> pl.DataFrame:
            frame: Any = table.lazy() if is_lazy else table
            for step in steps:
                frame = step(frame)
            return frame.collect() if is_lazy else frame

        # Whether a lazy query fails can depend on the order that the optimiser gives its filters.
        if not (is_lazy and isinstance(outcome(query), type)):
            check_same(query)
            reached += gas.report().taken > 0
    assert reached > len(seeds) / 3


@pytest.mark.hard_rows
@pytest.mark.parametrize(
    "expr",
    [
        TEXT.str.to_uppercase(),
        TEXT.str.strip_chars(),
        TEXT.str.strip_chars_end("ab "),
        TEXT.str.strip_prefix("a").str.strip_suffix("é"),
        TEXT.str.pad_start(5, "é"),
        TEXT.str.zfill(6),
        TEXT.str.slice(1, 2) + TEXT.str.tail(2) + TEXT.str.head(1),
        TEXT.str.find("a", literal=True),
        TEXT.str.find(r"\d"),
        TEXT.str.count_matches(r"\w+") % 2,
        TEXT.str.len_chars() / TEXT.str.len_bytes() <= 0.9,
        TEXT.str.replace_all(r"(\w)(\d)?", "$2-$1"),
        TEXT.str.replace("a", "$0", literal=True, n=2),
        TEXT.str.replace_many({"ab": "1", "é": "2"}),
        TEXT.str.contains_any(["ab", "é"]) | TEXT.is_in(["7", ""]),
        TEXT.str.extract_groups(r"(?<first>\d)(\.)?"),
        TEXT.str.extract_all(r"\d").list.len(),
        TEXT.str.split_exact("a", 2),
        TEXT.str.splitn(" ", 2),
        TEXT.str.split(r"\s+", literal=False).list.last(),
        TEXT.str.split("a").list.filter(pl.element() != "").list.join("+"),
        TEXT.str.split(" ").list.eval(pl.element().str.contains("b")).list.any(),
        TEXT.str.to_integer(strict=False),
        TEXT.cast(pl.UInt8, strict=False),
        TEXT.cast(pl.Float64, strict=False),
        pl.when(TEXT.str.starts_with("a")).then(TEXT).otherwise(pl.lit("-")),
        pl.format("é{}: {}", TEXT, TEXT.str.len_bytes()),
        TEXT.str.len_chars().sum().over(TEXT.str.head(1)),
        pl.col(pl.String).str.to_uppercase().name.suffix("!"),
    ],
    ids=str,
)
def test_a_twin_is_taken_and_gives_polars_answer(expr: pl.Expr) -> None:
    rng = random.Random(1)
    texts = ["".join(rng.choices(polars_pipelines.PIECES, k=place % 9)) for place in range(200)]
    table = pl.DataFrame({"text": [*texts, *polars_pipelines.NUMBERS, None]})
    check_same(lambda: table.select(expr))
    assert reasons() == {None}


@pytest.mark.parametrize("form", polars_pipelines.TIMES)
@pytest.mark.parametrize("strict", [False, True])
def test_times_in_unusual_spellings_go_to_polars(form: str, strict: bool) -> None:
    usual, odd = polars_pipelines.TIMES[form][:2], polars_pipelines.TIMES[form][2:]
    for texts in ([*usual, None], *([*usual, own] for own in odd)):
        expr = TEXT.str.to_datetime(form, strict=strict)
        check_same(lambda: pl.DataFrame({"text": texts}).select(expr))  # noqa: B023
        assert (reasons() == {None}) == (None in texts)


@pytest.mark.cpu
@pytest.mark.parametrize("form", ["NFC", "NFD", "NFKC", "NFKD"])
def test_normal_forms_are_polars_own_for_every_character(form: Any) -> None:
    every = pl.Series([f"a{chr(own)}\u0301" for own in range(0x30000) if own >> 11 != 0x1B])
    older = every.filter(~every.str.contains(NEWER_THAN_POLARS))
    check_same(lambda: pl.DataFrame({"text": every}).select(TEXT.str.normalize(form)))
    check_same(lambda: pl.DataFrame({"text": older}).select(TEXT.str.normalize(form)))
    assert reasons() == {None}


@pytest.mark.hard_rows
@pytest.mark.parametrize("path", ["$.a", "$[1]", "$.a.b", "$['a'][0]", "$[0].a"])
def test_json_path_match_gives_polars_answer_row_by_row(path: str) -> None:
    """One doubtful row sends its batch to Polars, so each row is tried beside a plain one."""
    rows = [own for own in json_samples.rows(path, 3000) if json_samples.value_at(own, path)][:40]
    hard = ["1e999", "NaN", "9" * 400, r'"\udc00"', r'"\\ud800\udc00"', "[" * 130 + "]" * 130]
    odd = ["1.0", "1E2", "-0", "18446744073709551616", "[ 1 ]", r'"\ud83d\ude00"', "true", "-12"]
    if path == "$.a":
        rows += [f'{{"b": {own}, "a": "x"}}' for own in hard] + [f'{{"a":{own}}}' for own in odd]
    taken = 0
    for row in [*rows, "{", "[[1]]", '{"a": {"0": 1}, "1": 2}', '[[{"a": 1}], "b"]']:
        table = pl.DataFrame({"text": [row, None, '{"a": "x", "a": "y"}']})
        check_same(partial(table.select, TEXT.str.json_path_match(path)))
        taken += reasons() == {None}
    assert taken > 4


def test_a_strict_filter_that_is_pushed_into_parquet_passes_over_nulls(tmp_path: Path) -> None:
    pl.DataFrame({"text": ["7", None, "12"] * 10}).write_parquet(tmp_path / "numbers.parquet")
    scan = partial(pl.scan_parquet, tmp_path / "numbers.parquet")
    check_same(lambda: scan().filter(TEXT.str.to_lowercase().str.to_integer() > 9).collect())
    assert gas.report().taken


@pytest.mark.cpu
def test_case_is_polars_own_for_every_character() -> None:
    every = pl.Series([chr(own) for own in range(0x20000) if not 0xD800 <= own < 0xE000])
    table = pl.DataFrame({"text": every})
    check_same(lambda: table.select(a=TEXT.str.to_lowercase(), b=TEXT.str.to_uppercase()))
    assert reasons() == {None}
    # Beside a sigma, the characters that Polars' tables have are taken, and the others are not.
    is_old = every.str.contains(r"[\p{Age=15.0}--[\x{295}\x{1171E}]]")
    for texts, is_taken in ((every.filter(is_old), True), (every.filter(~is_old), False)):
        table = pl.DataFrame({"text": pl.concat(["aΣ" + texts + "b", texts + "Σ"])})
        check_same(lambda: table.select(TEXT.str.to_lowercase()))  # noqa: B023
        assert (reasons() == {None}) == is_taken


@pytest.mark.parametrize("pattern", ["(?=A)", r"(b)\1", "b{", r"2\Z", "(?<x>A)|(?<x>b)", "("])
def test_a_pattern_that_polars_refuses_still_fails(pattern: str) -> None:
    with installed(), pytest.raises(pl.exceptions.ComputeError, match="regex"):
        TABLE.lazy().select(TEXT.str.contains(pattern), up=TEXT.str.to_uppercase()).collect()


def test_a_repeated_repeat_is_not_possessive() -> None:
    with installed():
        assert pl.Series(["aa"]).str.contains("a++a").to_list() == [True]


def test_an_error_is_polars_own_even_in_a_row_that_a_filter_drops() -> None:
    def query() -> pl.DataFrame:
        made = TABLE.lazy().with_columns(n=TEXT.cast(pl.Int64), up=TEXT.str.to_uppercase())
        return made.filter(pl.col("up") == "none").collect()

    message = "conversion from `str` to `i64` failed in column 'text'"
    with pytest.raises(pl.exceptions.InvalidOperationError, match=message):
        query()
    with installed(), pytest.raises(pl.exceptions.InvalidOperationError, match=message):
        query()


def test_an_eager_filter_fails_on_a_row_that_its_other_part_drops() -> None:
    parts = (TEXT.str.to_uppercase() == "none", TEXT.cast(pl.Int64) > 0)
    assert outcome(lambda: TABLE.filter(*parts)) is pl.exceptions.InvalidOperationError
    check_same(lambda: TABLE.filter(*parts))


def test_faults_in_a_query_show_when_polars_would_show_them(tmp_path: Path) -> None:
    with installed():
        unknown = TABLE.lazy().select(pl.col("none").str.to_lowercase())
        later = work(pl.scan_parquet(tmp_path / "later.parquet"))
        with pytest.raises(pl.exceptions.ColumnNotFoundError):
            unknown.collect()
        with pytest.raises(FileNotFoundError):
            later.collect()
        TABLE.write_parquet(tmp_path / "later.parquet")
        actual = later.collect()
    assert_frame_equal(actual, work(TABLE))


def test_a_series_method_is_taken() -> None:
    expected = TABLE["text"].str.replace_all(r"\d", "#")
    with installed():
        assert_series_equal(TABLE["text"].str.replace_all(r"\d", "#"), expected)
    assert gas.report().taken == 1


def test_a_scan_streams_and_keeps_its_push_down(tmp_path: Path, batches: list[Any]) -> None:
    TABLE.write_parquet(tmp_path / "in.parquet", row_group_size=6)

    def query() -> pl.LazyFrame:
        made = work(pl.scan_parquet(tmp_path / "in.parquet")).sort("number")
        return made.filter(NUMBER >= 12).select("lower", "number")

    expected = query().collect()
    with installed():
        plan = query().explain()
        query().sink_parquet(tmp_path / "out.parquet")
    assert_frame_equal(pl.read_parquet(tmp_path / "out.parquet"), expected)
    assert re.search(r'Parquet SCAN.*\n *PROJECT 2/3 COLUMNS\n *SELECTION: .*"number"', plan)
    assert len(batches) > 1
    assert sum(own.height for own in batches) == 18
    assert {tuple(own.columns) for own in batches} == {("text", "number")}


def test_only_the_wanted_rows_are_worked_on(batches: list[Any]) -> None:
    check_same(lambda: TABLE.lazy().select(TEXT.str.to_lowercase()).head(4).collect())
    check_same(lambda: TABLE.lazy().select(TEXT.str.to_lowercase()).tail(4).collect())
    assert sum(own.height for own in batches) == 4


def through_pickle(frame: pl.LazyFrame) -> pl.LazyFrame:
    frame.collect()
    return pickle.loads(pickle.dumps(frame))  # type: ignore[no-any-return]


@pytest.mark.parametrize(
    "use",
    [
        lambda own: own.join(own, on="number", maintain_order="left").collect(),
        lambda own: TABLE.lazy().join(own, on="number", maintain_order="left").collect(),
        lambda own: pl.concat([own, own.head(2)]).collect(),
        lambda own: pl.concat(pl.collect_all([own, own.reverse()])),
        lambda own: pl.concat(own.collect_batches()),
        lambda own: own.group_by("lower").agg(NUMBER.sum()).sort("lower").collect(),
        lambda own: own.select(pl.len()).collect(),
        lambda own: own.top_k(2, by="number").sort("number").collect(),
        lambda own: own.cache().with_row_index().filter(pl.col("index") > 3).collect(),
        lambda own: own.collect(engine="in-memory"),
        lambda own: own.collect(optimizations=pl.QueryOptFlags.none()),
        lambda own: own.sql("select lower from self where n > 7").collect(),
        lambda own: pl.DataFrame(schema=own.collect_schema()).vstack(own.collect()),
        lambda own: through_pickle(own).collect(),
        lambda own: through_pickle(own.sort("number")).collect(),
    ],
)
def test_a_lazy_frame_can_be_used_in_any_way(use: Callable[[Any], pl.DataFrame]) -> None:
    check_same(lambda: use(work(TABLE.lazy())))
    assert gas.report().taken > 0


@pytest.mark.parametrize(
    "disorder",
    [
        lambda own: own.unique(),
        lambda own: own.select(TEXT.unique()),
        lambda own: own.group_by("number").agg(TEXT.first()),
    ],
)
def test_an_input_that_is_used_twice_runs_once(disorder: Callable[[Any], Any]) -> None:
    table = pl.DataFrame({"text": [f"A{own}" for own in range(500)], "number": range(500)})
    with installed():
        shared = disorder(table.lazy().with_columns(TEXT.str.to_lowercase()))
        upper = shared.select(upper=TEXT.str.to_uppercase())
        both = pl.concat([shared, upper], how="horizontal").collect()
    assert both["upper"].to_list() == [own.upper() for own in both["text"]]
    assert {own.call for own in gas.report().calls if own.reason is None} == {
        "str.to_lowercase",
        "str.to_uppercase",
    }


def test_many_stages_resolve_in_a_time_that_does_not_double(tmp_path: Path) -> None:
    TABLE.write_parquet(tmp_path / "in.parquet")
    with installed(min_bytes=None):
        frame = pl.scan_parquet(tmp_path / "in.parquet")
        for _ in range(50):
            frame = frame.with_columns(TEXT.str.replace_all("[0-9]", "")).reverse()
        actual = frame.collect()
    assert_frame_equal(actual, TABLE.with_columns(TEXT.str.replace_all("[0-9]", "")))


def test_a_serialized_frame_holds_nothing_of_ours() -> None:
    with installed():
        data = work(TABLE.lazy()).serialize()
    assert b"gpu_arrow_strings" not in data
    assert_frame_equal(pl.LazyFrame.deserialize(io.BytesIO(data)).collect(), work(TABLE))


def test_uninstalling_restores_polars_and_earlier_queries_still_run(batches: list[Any]) -> None:
    before = dict(vars(pl.LazyFrame)), dict(vars(pl.DataFrame))
    with installed():
        unused, used = work(TABLE.lazy()), work(TABLE.lazy())
        used.collect()
    assert (dict(vars(pl.LazyFrame)), dict(vars(pl.DataFrame))) == before
    for frame in (unused, used):
        assert_frame_equal(frame.collect(), work(TABLE))
    assert len(batches) == 1


def test_a_lazy_frame_does_not_see_later_changes_to_its_table() -> None:
    table = TABLE.clone()
    with installed():
        frame = work(table.lazy())
        table[0, "text"] = "changed 1"
        actual = frame.collect()
    assert_frame_equal(actual, work(TABLE))


def test_small_inputs_keep_polars_own_plan(tmp_path: Path, batches: list[Any]) -> None:
    TABLE.write_parquet(tmp_path / "in.parquet")
    for source in (TABLE.lazy, lambda: pl.scan_parquet(tmp_path / "in.parquet")):
        expected = work(source()).explain()
        with installed(min_bytes=None):
            assert work(source()).explain() == expected
            work(source()).collect()
        assert reasons() == {"the input is small"}
    assert not batches


def test_a_long_job_is_taken_only_where_a_gpu_could_start(monkeypatch: pytest.MonkeyPatch) -> None:
    from gpu_arrow_strings._hosts.host import Host
    from gpu_arrow_strings._hosts.polars import sources, worth

    def decisions(device_file: str, nanos_a_byte: float) -> list[str | None]:
        monkeypatch.setattr(worth, "GPU_DEVICE_FILES", [device_file])
        judge, threads = (
            worth.Judge(Host("polars", gas.Engine("auto"), None)),
            pl.thread_pool_size(),
        )
        nanos = 0.4 * worth.STARTING_NANOS * threads
        work = worth.Work(sources.Size(nanos / nanos_a_byte, 0), nanos)
        return [judge.reason_to_leave(work, threads) for _ in range(4)]

    assert decisions(__file__, 5) == [worth.NOT_STARTED, worth.NOT_STARTED, None, None]
    assert decisions(f"{__file__}.none", 5) == [worth.NO_GPU] * 4
    assert decisions(__file__, 0.2) == [worth.LIGHT] * 4


def test_only_work_that_is_taken_starts_the_gpu(monkeypatch: pytest.MonkeyPatch) -> None:
    from gpu_arrow_strings._hosts.polars import worth

    starts: list[None] = []
    monkeypatch.setattr(
        gas._native.Engine, "start_gpu_in_background", lambda _: starts.append(None)
    )
    for name, value in ("GPU_DEVICE_FILES", [__file__]), ("MIN_NANOS", 0), ("STARTING_NANOS", 1):
        monkeypatch.setattr(worth, name, value)
    frame, text = pl.LazyFrame({"s": ["a1 " * 100] * 100}), pl.col("s").str
    gas.install(engine=gas.Engine("auto"))
    try:
        frame.select(text.extract_all("")).collect()  # An empty pattern stays with Polars.
        assert not starts
        frame.select(text.extract_all(r"\w\d")).collect()
        assert starts
    finally:
        gas.uninstall()


@pytest.mark.parametrize(("share", "looks"), [(1e9, 4), (0, 0)])
def test_a_long_query_waits_while_the_gpu_starts(
    monkeypatch: pytest.MonkeyPatch, share: float, looks: int
) -> None:
    from gpu_arrow_strings._hosts.polars import worth

    answers = [False, True, True, True]
    monkeypatch.setattr(gas._native.Engine, "start_gpu_in_background", lambda _: None)
    monkeypatch.setattr(gas._native.Engine, "is_gpu_starting", lambda _: answers.pop())
    for name, value in ("GPU_DEVICE_FILES", [__file__]), ("MIN_NANOS", 0), ("STARTING_NANOS", 1):
        monkeypatch.setattr(worth, name, value)
    monkeypatch.setattr(worth, "WAITING_SHARE", share)
    gas.install(engine=gas.Engine("auto"))
    try:
        frame = pl.LazyFrame({"s": ["a1 " * 100] * 100})
        frame.select(pl.col("s").str.extract_all(r"\w\d")).collect()
    finally:
        gas.uninstall()
    assert len(answers) == 4 - looks


def test_a_warning_of_a_sink_names_the_callers_file(tmp_path: Path) -> None:
    with installed(), pl.Config(warn_unstable=True), pytest.warns(Warning) as caught:
        query = TABLE.lazy().select(TEXT.str.to_lowercase())
        query.sink_parquet(tmp_path / "out.parquet", sinked_paths_callback=lambda _: None)
    assert {own.filename for own in caught if "sinked_paths" in str(own.message)} == {__file__}


def test_a_limit_above_a_sum_does_not_leave_the_work_to_polars(tmp_path: Path) -> None:
    from gpu_arrow_strings._hosts.polars.stage import LIMITED

    TABLE.write_parquet(tmp_path / "in.parquet")
    counts = TEXT.str.count_matches(r"\w+")
    with installed(min_bytes=None):
        for expr, is_limited in (counts, True), (counts.sum(), False):
            before = sum(own.times for own in gas.report().calls if own.reason == LIMITED)
            pl.scan_parquet(tmp_path / "in.parquet").select(expr).head(1).collect()
            after = sum(own.times for own in gas.report().calls if own.reason == LIMITED)
            assert after - before == is_limited


def test_a_query_that_ends_with_our_steps_does_not_import_pyarrow(tmp_path: Path) -> None:
    TABLE.write_parquet(tmp_path / "in.parquet")
    program = """
import sys, polars as pl, gpu_arrow_strings as gas
gas.install(min_bytes=0)
query = pl.scan_parquet("in.parquet").select(pl.col("text").str.to_lowercase())
query.sink_parquet("out.parquet")
print(query.collect()["text"][0], gas.report().taken, "pyarrow" in sys.modules)
"""
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
    assert printed == "ab 12 2 False\n"
    assert pl.read_parquet(tmp_path / "out.parquet")["text"][0] == "ab 12"


@pytest.mark.parametrize("name", ["clean", "logs", "curate"])
def test_a_whole_job_is_equal_and_takes_one_trip(name: str, batches: list[Any]) -> None:
    path = Path(__file__).parents[2] / "benches" / "whole-jobs" / "jobs.py"
    spec: Any = importlib.util.spec_from_file_location("jobs", path)
    jobs = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(jobs)
    job, make_row, _ = jobs.JOBS[name]
    lines = [
        "The way to Σπάρτη and back is one that we have taken with 10.0.0.1.",
        "A Bot/2 of Köln",
    ]
    table = jobs.generate(make_row, lines, 40_000, seed=1)
    expected = job(table.lazy()).collect()
    with installed():
        assert_frame_equal(job(table.lazy()).collect(engine="streaming"), expected)
    assert expected.height > 0
    assert [own.height for own in batches] == [table.height]
    assert reasons() == {None}
