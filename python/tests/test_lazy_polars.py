"""Polars' LazyFrames and expressions, against Polars' own functions."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest
from kinds import polars

import gpu_arrow_strings as gas

pl = polars()
TEXT, N = gas.col("text"), gas.col("n")
ROWS, GROUP_ROWS = 60, 10
every_engine = pytest.mark.parametrize("engine", ["in-memory", "streaming"])


def frame() -> Any:
    texts = [None if n % 7 == 0 else f"{n}" if n % 3 else f"né {n}" for n in range(ROWS)]
    return pl.DataFrame({"text": texts, "n": range(ROWS), "unused": [[1.5]] * ROWS})


@pytest.fixture
def scan(tmp_path: Path) -> Any:
    frame().write_parquet(tmp_path / "rows.parquet", row_group_size=GROUP_ROWS)
    return pl.scan_parquet(tmp_path / "rows.parquet")


@pytest.fixture
def batch_rows(monkeypatch: pytest.MonkeyPatch) -> list[int]:
    """The rows of each trip."""
    kind, rows = type(gas.Query()._plan), []
    compute = kind.compute

    def counting(plan: Any, columns: Any, *rest: Any) -> Any:
        rows.append(columns.rows)
        return compute(plan, columns, *rest)

    monkeypatch.setattr(kind, "compute", counting)
    return rows


UPPER, HAS_NE = pl.col("text").str.to_uppercase(), pl.col("text").str.contains("né")
QUERIES: dict[str, tuple[Callable[[Any], Any], Callable[[Any], Any]]] = {
    "outputs": (
        lambda rows: gas.select(rows, "n", up=gas.to_upper(TEXT), old=TEXT),
        lambda rows: rows.select("n", up=UPPER, old="text"),
    ),
    "filter": (
        lambda rows: gas.select(rows, where=gas.contains(TEXT, "né")),
        lambda rows: rows.filter(HAS_NE),
    ),
    "both": (
        lambda rows: gas.select(
            rows, "*", where=gas.contains(TEXT, "né"), text=gas.to_upper(TEXT), m=N + 1
        ),
        lambda rows: rows.filter(HAS_NE).with_columns(text=UPPER, m=pl.col("n") + 1),
    ),
    "none pass": (
        lambda rows: gas.select(rows, "n", where=N < 0, words=gas.split(TEXT, " ")),
        lambda rows: rows.filter(False).select("n", words=pl.col("text").str.split(" ")),
    ),
    "constant": (
        lambda rows: gas.select(rows, n=1),
        lambda rows: rows.select(n=pl.col("n") * 0 + 1),
    ),
    "kept only": (lambda rows: gas.select(rows, "n"), lambda rows: rows.select("n")),
}
LATER: dict[str, Callable[[Any], Any]] = {
    "nothing": lambda rows: rows,
    "filter": lambda rows: rows.filter(pl.col("n") % 2 == 1),
    "slice": lambda rows: rows.slice(2, 5),
    "count": lambda rows: rows.select(pl.len()),
}


@every_engine
@pytest.mark.parametrize("later", LATER.values(), ids=LATER)
@pytest.mark.parametrize(("ours", "theirs"), QUERIES.values(), ids=QUERIES)
def test_a_lazy_frame_gives_what_polars_does(
    scan: Any, ours: Any, theirs: Any, later: Any, engine: str
) -> None:
    result, expected = later(ours(scan)), later(theirs(frame().lazy())).collect()
    assert result.collect_schema() == expected.schema
    assert result.collect(engine=engine).equals(expected)


def test_it_streams_with_one_trip_a_batch(scan: Any, batch_rows: list[int]) -> None:
    result = gas.select(scan, where=N > 3, up=gas.to_upper(TEXT), size=gas.char_length(TEXT))
    result.collect(engine="streaming")
    assert sum(batch_rows) == ROWS
    assert max(batch_rows) <= GROUP_ROWS


def test_filters_projections_and_limits_reach_the_scan(scan: Any, batch_rows: list[int]) -> None:
    result = gas.select(scan, "*", up=gas.to_upper(TEXT))
    assert "PROJECT 1/3 COLUMNS" in result.select("up").explain()
    assert result.filter(pl.col("n") >= ROWS - 4).head(3).collect()["n"].to_list() == [56, 57, 58]
    assert 3 <= sum(batch_rows) <= 4


@every_engine
@pytest.mark.hard_rows
def test_rows_that_were_dropped_raise_nothing(scan: Any, engine: str) -> None:
    expected = [n for n in range(ROWS) if n % 7 and n % 3 and n > 9]
    number = gas.parse_int(TEXT, strict=True)
    on_polars = gas.parse_int(pl.col("text"), strict=True)
    for result in (
        gas.select(scan, where=~gas.contains(TEXT, "né"), x=number).filter(pl.col("x") > 9),
        gas.select(scan.filter(~HAS_NE), where=number > 9, x=N),
        scan.filter(~HAS_NE).select(x=on_polars).filter(pl.col("x") > 9),
        scan.filter(~HAS_NE).filter(on_polars > 9).select(x="n"),
    ):
        assert result.collect(engine=engine)["x"].to_list() == expected
    with pytest.raises(ValueError, match="né"):
        gas.select(scan, x=number).collect(engine=engine)


@every_engine
@pytest.mark.parametrize("use_pyarrow", [False, True])
def test_a_filter_in_the_scan_sees_only_rows_of_the_file(
    tmp_path: Path, use_pyarrow: bool, engine: str
) -> None:
    rows = frame().filter(~HAS_NE.fill_null(False))
    rows.write_parquet(tmp_path / "a", row_group_size=GROUP_ROWS, use_pyarrow=use_pyarrow)
    result = pl.scan_parquet(tmp_path / "a").filter(gas.parse_int(pl.col("text"), strict=True) > 9)
    assert result.collect(engine=engine).equals(rows.filter(pl.col("text").cast(int) > 9))


def test_names_that_polars_takes_for_patterns_stay_names() -> None:
    rows = pl.DataFrame({"^a.*$": ["x"], "*": ["y"], "ab": ["z"], "gpu_arrow_strings": ["w"]})
    outputs = {"^u$": gas.to_upper(gas.col("^a.*$")), "mask": gas.col("*")}
    result = gas.select(rows.lazy(), "gpu_arrow_strings", outputs, where=gas.col("ab") == "z")
    assert result.collect().rows(named=True) == [
        {"gpu_arrow_strings": "w", "^u$": "X", "mask": "y"}
    ]


def test_a_bad_query_is_refused_before_any_row_is_read(scan: Any) -> None:
    with pytest.raises(ValueError, match="no column 'absent'"):
        gas.select(scan, "absent")
    with pytest.raises(TypeError, match="Int64"):
        gas.select(scan, up=gas.to_upper(N))


text, n = pl.col("text"), pl.col("n")
EXPRESSIONS = {
    "plain": (gas.to_upper(text), UPPER),
    "nested": (gas.char_length(gas.to_upper(text)), UPPER.str.len_chars().cast(pl.Int32)),
    "several": (gas.concat(text, "-", n.cast(pl.String)), text + "-" + n.cast(pl.String)),
    "needles": (gas.contains(text, pattern=pl.lit("né")), HAS_NE),
    "aggregate": (gas.sub(n, n.max()), n - n.max()),
    "divisor": (gas.modulo(100, (n + 1).alias("m")), (100 % (n + 1)).alias("m")),
    "list": (gas.list_join(text.str.split(" "), "+"), text.str.replace_all(" ", "+")),
    "struct": (
        gas.field(gas.regexp_extract_groups(text, r"(?<d>\d+)"), "d"),
        text.str.extract(r"(\d+)"),
    ),
    "categories": (gas.to_upper(text.cast(pl.Categorical)), UPPER),
    "each column": (gas.is_null(pl.col("text", "n")), pl.col("text", "n").is_null()),
}


@every_engine
@pytest.mark.parametrize(("ours", "theirs"), EXPRESSIONS.values(), ids=EXPRESSIONS)
def test_a_function_of_an_expression(scan: Any, ours: Any, theirs: Any, engine: str) -> None:
    expected = frame().select(theirs)
    assert scan.select(ours).collect_schema() == expected.schema
    assert scan.select(ours).collect(engine=engine).equals(expected)
    assert frame().clear().select(ours).schema == expected.schema


def test_an_expression_works_in_groups() -> None:
    groups = frame().group_by(rest=n % 3, maintain_order=True)
    assert groups.agg(gas.to_upper(text), gas.add(n, 1)).equals(groups.agg(UPPER, n + 1))


@pytest.mark.parametrize(("function", "operands"), [(gas.to_upper, [text]), (gas.add, [n, 1])])
def test_an_expression_streams_on_its_engine(
    scan: Any, batch_rows: list[int], function: Any, operands: list[Any]
) -> None:
    engine = gas.Engine()
    scan.select(function(*operands, engine=engine)).collect(engine="streaming")
    assert engine.stats().cpu_rows + engine.stats().gpu_rows == ROWS
    assert max(batch_rows) <= GROUP_ROWS


def test_a_bad_call_on_an_expression_is_refused_at_once() -> None:
    with pytest.raises(ValueError, match="unclosed"):
        gas.regexp_is_match(text, "(")
    with pytest.raises(TypeError, match="do not mix"):
        gas.concat(text, TEXT)
    with pytest.raises(TypeError, match="takes a column"):
        gas.any(HAS_NE)
