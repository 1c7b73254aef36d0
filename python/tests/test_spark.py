"""A query under a real PySpark, with two workers on loopback. `.ci/spark` runs it."""

import os
import random
import sys
from collections.abc import Iterator
from datetime import datetime, timezone
from typing import Any

import pyarrow as pa
import pytest
from manual import examples_in

import gpu_arrow_strings as gas
from gpu_arrow_strings import curation

sql = pytest.importorskip("pyspark.sql")

TEXT = gas.col("text")
LARGEST = 2**64 - 1


@pytest.fixture(scope="module")
def spark(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Any]:
    folder = tmp_path_factory.mktemp("spark")
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.local.dir": str(folder),
        "spark.sql.warehouse.dir": str(folder / "warehouse"),
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.execution.arrow.maxRecordsPerBatch": "7",
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("SPARK_LOCAL_HOSTNAME", "localhost")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        with sql.SparkSession.builder.master("local[2]").config(map=settings).getOrCreate() as own:
            yield own


def frame_of(spark: Any, texts: list[str | None]) -> Any:
    rows = spark.sparkContext.parallelize(list(enumerate(texts)), 2)
    return spark.createDataFrame(rows, "id long, text string")


def run(query: gas.Query, frame: Any) -> pa.Table:
    return frame.mapInArrow(query, query.schema(frame.schema)).toArrow()


def documents() -> list[str | None]:
    pick = random.Random(28)
    words = ["the", "of", "and", "with", "that", "river", "stone", "café", "window", "morning"]
    lines = [" ".join(pick.choices(words, k=14)).capitalize() + "." for _ in range(400)]
    good = ["\n".join(lines[at : at + 10]) for at in range(0, 400, 10)]
    return [*good, good[0], None, "", "Too short.", "lorem ipsum " + good[1], "a line\n" * 90]


def test_the_curation_recipe_gives_what_it_does_here(spark: Any) -> None:
    query, texts = gas.Query("id", curation.fineweb(TEXT)), documents()
    here = query(pa.table({"id": range(len(texts)), "text": texts}))
    assert max(filter(None, here["hash"].to_pylist())) >= 2**63
    assert 0 < here["rule"].null_count < len(texts)
    there = run(query, frame_of(spark, texts))
    assert there.schema.field("hash").type == pa.decimal128(20, 0)
    assert there.to_pylist() == here.to_pylist()


@pytest.mark.usefixtures("spark")
def test_the_guide_runs() -> None:
    source = examples_in("docs/guides/curating.md")
    assert "mapInArrow" in source
    exec(source, {})


def test_each_kind_of_result_arrives(spark: Any) -> None:
    query = gas.Query(
        "*",
        where=gas.contains(TEXT, "2024"),
        words=gas.split(TEXT, "-"),
        groups=gas.regexp_extract_groups(TEXT, r"(?<year>\d+)"),
        time=gas.parse_timestamp(TEXT, "%Y-%m-%d"),
        half=gas.col("id") / 2,
        largest=LARGEST,
    )
    frame = frame_of(spark, [None, "2024-02-29", "x", "y"]).selectExpr("*", "map('k', id) as pairs")
    assert run(query, frame).to_pylist() == [
        {
            "id": 1,
            "text": "2024-02-29",
            "pairs": [("k", 1)],
            "words": ["2024", "02", "29"],
            "groups": {"year": "2024"},
            "time": datetime(2024, 2, 29, tzinfo=timezone.utc),
            "half": 0.5,
            "largest": LARGEST,
        }
    ]


def test_lists_of_unsigned_numbers_keep_their_values(spark: Any) -> None:
    columns = {
        "wide": pa.array([[LARGEST, 0]], pa.list_(pa.uint64())),
        "narrow": pa.array([[2**32 - 1]], pa.large_list(pa.uint32())),
    }
    batch, query = pa.record_batch(columns), gas.Query()
    schema = "wide array<decimal(20, 0)>, narrow array<long>"
    result = spark.range(1, numPartitions=1).mapInArrow(lambda _: query(iter([batch])), schema)
    assert result.toArrow().to_pylist() == batch.to_pylist()


@pytest.mark.gpu
def test_the_two_workers_answer_on_cards_of_their_own(spark: Any) -> None:
    query = gas.Query(up=gas.to_upper(TEXT))

    def work(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        before = gas.stats().gpu_rows
        list(query(batches))
        card = gas.default_engine().upload([1]).__dlpack_device__()[1]
        yield pa.record_batch([[os.getpid()], [card], [gas.stats().gpu_rows - before]], list("pcr"))

    # A barrier makes both tasks run at once.
    result = frame_of(spark, ["a"] * 20).mapInArrow(work, "p long, c long, r long", barrier=True)
    processes, cards, gpu_rows = result.toArrow().to_pydict().values()
    assert (len(set(processes)), gpu_rows) == (2, [10, 10])
    if gas.start_gpu() == "Simulated GPU":
        assert len(set(cards)) == 2
