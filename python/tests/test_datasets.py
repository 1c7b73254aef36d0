"""A query as the batch function of Hugging Face datasets, on rows in memory."""

import os
from typing import Any

import pyarrow as pa
import pytest
from processes import run_script

import gpu_arrow_strings as gas

# Only for datasets: other tests in this process download tokenizers.
os.environ["HF_DATASETS_OFFLINE"] = "1"
datasets = pytest.importorskip("datasets")

TEXT, HASH = gas.col("text"), gas.col("hash")
LARGEST = 2**64 - 1
TABLE = pa.table(
    {
        "text": ["skip", "skip", None, "a b", "c", "skip"],
        "hash": pa.array([0, 1, 2, LARGEST, 4, 5], pa.uint64()),
    }
)
QUERY = gas.Query(
    where=gas.fill_null(TEXT != "skip", True),
    text=gas.char_length(TEXT),
    words=gas.split(TEXT, " "),
    hash=gas.fill_null(HASH, 0),
)
EXPECTED = {"text": [None, 3, 1], "words": [None, ["a", "b"], ["c"]], "hash": [2, LARGEST, 4]}


@pytest.mark.parametrize("form", [None, "arrow"])
@pytest.mark.parametrize("processes", [None, pytest.param(2, marks=pytest.mark.cpu)])
def test_map_gives_what_select_does(form: str | None, processes: int | None) -> None:
    """The first batch has no row that passes, and the next has only a null."""
    rows = datasets.Dataset(TABLE).with_format(form)
    result = rows.map(QUERY, batched=True, batch_size=1, num_proc=processes)
    assert result.to_dict() == EXPECTED
    assert result.features["hash"].dtype == "uint64"


def test_a_stream_of_rows_and_kept_features() -> None:
    features = datasets.Features(text=datasets.Value("string"), label=datasets.ClassLabel(2))
    rows = datasets.Dataset.from_dict({"text": ["a", "b"], "label": [1, 0]}, features)
    query = gas.Query("*", up=gas.to_upper(TEXT))
    assert rows.map(query, batched=True).features["label"] == features["label"]
    assert [row["up"] for row in rows.to_iterable_dataset().map(query, batched=True)] == ["A", "B"]


def test_a_column_that_the_caller_has_changed_is_read_as_it_is_now() -> None:
    def work(batch: Any) -> Any:
        batch["text"] = ["new"] * 6
        return gas.Query(up=gas.to_upper(TEXT))(batch)

    assert datasets.Dataset(TABLE).map(work, batched=True).to_dict()["up"] == ["NEW"] * 6


def test_the_fingerprint_depends_on_the_query_alone() -> None:
    script = """
        from datasets.fingerprint import Hasher
        for words in ({"one", "two", "three"}, {"one", "two"}):
            found = gas.contains_any(gas.col("a"), gas.StringSet(words))
            known = gas.is_in(gas.col("a"), words)
            print(Hasher.hash(gas.Query(where=found, known=known, engine=gas.Engine("cpu"))))
    """
    first, second = (run_script(script, PYTHONHASHSEED=seed).split() for seed in "12")
    assert first == second
    assert len(set(first)) == 2
