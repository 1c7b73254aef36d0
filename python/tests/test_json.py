"""The values at JSON paths are those that Python's `json` finds."""

import json
import re

import pyarrow as pa
import pytest
from json_samples import rows, value_at

import gpu_arrow_strings as gas

PATHS = ["$", "$.a", "$.b", "$[0]", "$[2]", "$.a.a", "$.a[1]", "$[0].é", "$['']", "$.b[0]['a']"]


@pytest.mark.parametrize("seed", range(3))
def test_whole_and_damaged_rows(seed: int) -> None:
    texts = rows(seed, 2000)
    fields = gas.json_fields(pa.array(texts), PATHS)
    assert [field.name for field in fields.type] == PATHS
    for path in PATHS:
        ours = fields.field(path).to_pylist()
        assert ours == gas.json_extract(texts, path)
        assert any(ours)
        for row, text in zip(texts, ours, strict=True):
            expected = value_at(row, path)
            if expected is None or isinstance(expected, str):
                assert text == (expected and re.sub("[\ud800-\udfff]", "\ufffd", expected)), row
            else:
                assert text in row, row
                assert (text.strip(), repr(json.loads(text))) == (text, repr(expected)), row


@pytest.mark.hard_rows
def test_a_strict_call_names_the_row() -> None:
    assert gas.json_extract(["{}", None], "$.a", strict=True) == [None, None]
    with pytest.raises(ValueError, match=r"is not JSON.*in row 1"):
        gas.json_fields(["{}", "{"], ["$.a"], strict=True)


def test_wrong_paths_are_refused() -> None:
    with pytest.raises(ValueError, match="wildcard"):
        gas.json_extract(["{}"], "$.a[*]")
    with pytest.raises(gas.OptionError, match="no order"):
        gas.json_fields(["{}"], {"$.a", "$.b"})
    with pytest.raises(gas.OptionError, match="a list of texts"):
        gas.json_fields(["{}"], "$.a")


@pytest.mark.parametrize(
    ("paths", "cause"), [({"$.a": "name"}, "cannot be a dict"), ("$.a", r'not the text "\$\.a"')]
)
def test_paths_must_be_a_list(paths: object, cause: str) -> None:
    with pytest.raises(gas.OptionError, match=cause):
        gas.json_fields(["{}"], paths)
