"""`python/examples/curate.py`, on files as users have them."""

import json
import runpy
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import numpy
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import web_pages

pytestmark = pytest.mark.cpu
SCRIPT = web_pages.ROOT / "python/examples/curate.py"


def curate(*arguments: object) -> subprocess.CompletedProcess[str]:
    command = [sys.executable, SCRIPT, *arguments]
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)


def counts_in(output: str) -> dict[str, int]:
    return {name: int(count) for count, name in map(str.split, output.splitlines())}


def write_lines(file: Path, rows: list[Any], start: str = "", line_end: str = "\n") -> None:
    file.parent.mkdir(exist_ok=True, parents=True)
    with pa.output_stream(file) as stream:
        stream.write((start + line_end.join(map(json.dumps, rows))).encode())


def good_pages() -> list[str]:
    texts = web_pages.pages(2, 2)
    rules = web_pages.answers(texts)["rule"]
    return [text for text, rule in zip(texts, rules, strict=True) if rule is None]


def test_a_folder_of_every_format(tmp_path: Path) -> None:
    texts, folder = web_pages.pages(2, 2), tmp_path / "in put"
    rows = [{"id": place, "text": text, "day": "2026-01-02"} for place, text in enumerate(texts)]
    write_lines(folder / "a.jsonl", [*rows[:20], {"id": -1}], "\ufeff", "\r\n\r\n")
    write_lines(folder / "b/c.jsonl.gz", rows[20:40])
    write_lines(folder / "d.json.zst", [row | {"extra": 1} for row in rows[40:60]])
    write_lines(folder / "e.jsonl", [])
    pq.write_table(pa.Table.from_pylist(rows[60:]), folder / "f.parquet", row_group_size=7)
    (folder / "_SUCCESS").touch()

    ran, expected = curate(folder, tmp_path / "out"), web_pages.answers(texts)
    assert ran.returncode == 0, ran.stderr
    assert "file 1 of 5" in ran.stderr
    assert counts_in(ran.stdout) == {"no_text": 1, **Counter(r or "kept" for r in expected["rule"])}
    kept = [place for place, rule in enumerate(expected.pop("rule")) if rule is None]
    assert pq.read_table(tmp_path / "out").to_pydict() == {
        "id": kept,
        "day": ["2026-01-02"] * len(kept),
        "extra": [1 if 40 <= place < 60 else None for place in kept],
        **{name: [values[place] for place in kept] for name, values in expected.items()},
    }
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in put", "out"]


def test_near_copies_go_across_files(tmp_path: Path) -> None:
    texts = sorted(good_pages(), key=len)[-4:]
    copies = [text.replace(" the ", " The ", 1).replace(" of ", " off ", 1) for text in texts[:2]]
    write_lines(tmp_path / "in/a.jsonl", [{"page": text} for text in texts[:3]])
    write_lines(tmp_path / "in/b.jsonl", [{"page": text} for text in [*copies, texts[3], texts[3]]])
    ran = curate(tmp_path / "in", tmp_path / "out", "--deduplicate", "--column", "page")
    assert counts_in(ran.stdout) == {"near_copy": 3, "kept": 4}, ran.stderr
    assert pq.read_table(tmp_path / "out")["page"].to_pylist() == web_pages.answers(texts)["text"]


def test_clusters_are_joined_through_any_band() -> None:
    script, rng = runpy.run_path(str(SCRIPT)), numpy.random.default_rng(0)
    bands = rng.integers(0, 3_000, (300, 14)).astype(numpy.uint64)
    bands[::10] = 0
    clusters = [{page} for page in range(len(bands))]
    for one, other in numpy.argwhere(((bands[:, None] == bands) & (bands != 0)).any(axis=2)):
        joined = clusters[one] | clusters[other]
        for page in joined:
            clusters[page] = joined
    parts = [script["Part"](None, None, own) for own in numpy.split(bands, [0, 120])]
    masks = numpy.concatenate(script["first_of_each_cluster"](parts))
    assert masks.tolist() == [page == min(own) for page, own in enumerate(clusters)]
    assert max(map(len, clusters)) > 5


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("b.parquet", b"PAR1 cut short", "Parquet"),
        ("b.jsonl", b'{"text": "a"}\n{"text": "b', "JSON parse error"),
        ("b.jsonl", b'{"text": "caf\xe9"}', "UTF"),
        ("b.jsonl", b'{"text": "a", "name": "caf\xe9"}', "UTF"),
        ("b.jsonl", b'{"body": "a"}', "no column 'text'"),
        ("b.jsonl", b'{"text": 5}', "Int64"),
        ("b.jsonl", b'{"text": "a", "hash": 1}', "overwritten"),
        ("b.jsonl", b'{"text": "a", "ids": [18446744073709551615]}', "digits"),
        ("b.jsonl.gz", b"\x1f\x8b\x08\0\0\0\0\0\0\3KLJ", "runcated"),
        ("b.csv", b"text", "expected .parquet or .jsonl"),
    ],
)
def test_a_bad_file_is_named_and_leaves_no_output(
    tmp_path: Path, name: str, content: bytes, cause: str
) -> None:
    write_lines(tmp_path / "in/a.jsonl", [{"text": "a"}])
    (tmp_path / "in" / name).write_bytes(content)
    ran = curate(tmp_path / "in", tmp_path / "out")
    message = ran.stderr.splitlines()[-1]
    assert (ran.returncode, name in message, cause in message) == (1, True, True), ran.stderr
    assert "Traceback" not in ran.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["in"]


def test_nothing_is_overwritten(tmp_path: Path) -> None:
    write_lines(tmp_path / "a.jsonl", [{"text": "a"}])
    ran = curate(tmp_path, tmp_path)
    assert (ran.returncode, "exists already" in ran.stderr) == (1, True)
    assert [path.name for path in tmp_path.iterdir()] == ["a.jsonl"]
