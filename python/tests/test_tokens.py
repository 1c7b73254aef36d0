"""Tokens are those of Hugging Face's `tokenizers`."""

import json
import os
import pickle
import random
from pathlib import Path
from typing import Any

import pyarrow as pa
import pytest
import web_pages
from tokenizer_files import GPT2, SMOLLM2, from_hub, saved, small_file, with_steps_of

import gpu_arrow_strings as gas
from gpu_arrow_strings import curation

PLAIN = "The quick international don't I'LL we've 12345 3.14 x_y=f(z); https://a.org/?q=1"
FOREIGN = "Größe café cafe\u0301 привет Ελλάδα مرحبا שלום नमस्ते สวัสดีครับ 한국어 ½ ٣٤"
WORDS = [
    *PLAIN.split(),
    *FOREIGN.split(),
    *["日本語のテキストは長く続くことがあります" * 2, "👩\u200d👩\u200d👧", "-" * 90, " " * 70],
    *["<|endoftext|>", "<|im_start|>", "<|im_end", "<mask>", "<s>", "\x04", "\ufeff"],
]
GAPS = [" ", " ", " ", "", "  ", "\n", "\r\n", "\n\n", "\t", "\u00a0", "\u3000", ". "]


@pytest.fixture(params=[GPT2, SMOLLM2, "FacebookAI/roberta-base", "qwen2", "llama3"])
def file(request: pytest.FixtureRequest, tmp_path: Path) -> str:
    name = request.param
    return from_hub(name) if "/" in name else str(saved(with_steps_of(name), tmp_path))


def expected_ids(file: str, rows: list[str]) -> list[list[int]]:
    theirs = pytest.importorskip("tokenizers", "1.0").Tokenizer.from_file(file).compile()
    return [list(theirs.encode(row, add_special_tokens=False).ids) for row in rows]


@pytest.mark.hard_rows
def test_the_ids_are_those_of_tokenizers(file: str) -> None:
    rng, tokenizer, before = random.Random(1), gas.Tokenizer(file), gas.stats()
    sizes = rng.choices([0, 1, 3, 12], k=600)
    rows = ["".join(rng.choice(WORDS) + rng.choice(GAPS) for _ in range(own)) for own in sizes]
    expected, column = expected_ids(file, rows), pa.array([None, *rows])
    ids = gas.tokenize(column, tokenizer)
    assert (ids.type.value_type, ids.to_pylist()) == (pa.uint32(), [None, *expected])
    assert gas.token_count(column, tokenizer).to_pylist() == [None, *map(len, expected)]
    if gas.default_engine().backend == "gpu":
        assert gas.stats().cpu_rows - before.cpu_rows < len(rows) / 2


@pytest.mark.hard_rows
def test_characters_of_every_block(tmp_path: Path) -> None:
    """The kernels and `tokenizers` have their classes from different versions of Unicode."""
    file = str(saved(with_steps_of("qwen2"), tmp_path))
    codes = [*range(0x300), *range(0x300, 0xD800, 11), *range(0xF900, 0x20000, 23)]
    rows = [f"a{chr(own)}1{chr(own)} {chr(own)}\u0323" for own in codes]
    assert gas.tokenize(rows, file) == expected_ids(file, rows)


@pytest.mark.hard_rows
def test_a_piece_of_a_megabyte() -> None:
    rows = ["ab" * 2**19, "one more"]
    assert gas.tokenize(rows, from_hub(GPT2)) == expected_ids(from_hub(GPT2), rows)


def test_a_pickle_needs_no_file(tmp_path: Path) -> None:
    path = saved(small_file(), tmp_path)
    assert gas.tokenize(["a a"], path) == [[64, 256]]
    query = pickle.dumps(gas.Query(n=gas.token_count(gas.col("a"), gas.Tokenizer(path))))
    path.unlink()
    assert pickle.loads(query)({"a": ["b a", None]}) == {"n": [2, None]}


def test_fineweb_counts_the_tokens_of_the_text_that_it_keeps() -> None:
    outputs = curation.fineweb(gas.col("text"), tokenizer=gas.Tokenizer(from_hub(GPT2)))
    answers = gas.select({"text": web_pages.pages(1, 1)}, outputs)
    kept = [own for own in answers["text"] if own is not None]
    counts = iter(map(len, expected_ids(from_hub(GPT2), kept)))
    assert 0 < len(kept) < len(answers["text"])
    assert answers["tokens"] == [None if own is None else next(counts) for own in answers["text"]]
    assert "tokens" not in curation.fineweb(gas.col("text"))


def test_other_kinds_of_tokenizer_are_refused_by_name() -> None:
    with pytest.raises(ValueError, match=r"BertNormalizer|WordPiece"):
        gas.Tokenizer(from_hub("google-bert/bert-base-uncased"))
    with pytest.raises(ValueError, match=r"Precompiled|Unigram"):
        gas.Tokenizer(from_hub("google-t5/t5-small"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not JSON"),
        (json.dumps(small_file()).encode()[:-9], "not JSON"),
        (json.dumps(small_file()).encode("utf-16"), "UTF-8"),
        (b'{"model_max_length": 1024}', 'no "model"'),
    ],
    ids=range(4),
)
def test_a_malformed_file_is_named(content: bytes, cause: str, tmp_path: Path) -> None:
    (tmp_path / "odd.json").write_bytes(content)
    with pytest.raises(ValueError, match=f"odd.json.*{cause}"):
        gas.Tokenizer(tmp_path / "odd.json")


def test_what_is_no_file_is_refused(tmp_path: Path) -> None:
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(FileNotFoundError):
        gas.Tokenizer(tmp_path / "none.json")
    for path in (tmp_path, tmp_path / "pipe"):
        with pytest.raises(ValueError, match="it is no file"):
            gas.Tokenizer(path)
    wrong: Any = {"a": 0}
    with pytest.raises(gas.OptionError, match=r"the path of a tokenizer.json"):
        gas.tokenize(["a"], wrong)
