"""Another library's host data is checked before any function reads it."""

import struct
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pytest
from c_structs import Array, inside
from kinds import OnlyStream
from samples import hiding

import gpu_arrow_strings as gas

LONG = b"more than twelve bytes"


class Given:
    """Gives these capsules, whatever they are."""

    def __init__(self, *capsules: object) -> None:
        self.capsules = capsules

    def __arrow_c_array__(self, requested_schema: object = None) -> Any:
        return self.capsules


def text(offsets: list[int], data: bytes, layout: pa.DataType) -> pa.Array:
    """The offsets are spoiled after pyarrow has looked at them."""
    ends = np.zeros(len(offsets), "i8" if layout == pa.large_string() else "i4")
    rows = pa.Array.from_buffers(layout, len(ends) - 1, [None, *map(pa.py_buffer, (ends, data))])
    ends[:] = offsets
    return rows


def views(view: bytes, data: bytes = LONG, validity: bytes | None = None) -> pa.Array:
    pytest.importorskip("pyarrow", "19", "older ones cannot make views from buffers")
    buffers = [own and pa.py_buffer(own) for own in (validity, view, data)]
    return pa.Array.from_buffers(pa.string_view(), len(view) // 16, buffers)


def far(length: int, prefix: bytes, buffer: int, offset: int) -> bytes:
    return struct.pack("<i4sii", length, prefix, buffer, offset)


def near(length: int, inline: bytes) -> bytes:
    return struct.pack("<i12s", length, inline)


def assert_refused(column: Any) -> None:
    table = {"a": column}
    for call in (
        lambda: gas.to_upper(column),
        lambda: gas.upload(column),
        lambda: gas.select(table, n=gas.char_length(gas.col("a"))),
    ):
        with pytest.raises(ValueError, match="ill-formed"):
            call()


@pytest.mark.parametrize("layout", [pa.string(), pa.large_string()], ids=str)
@pytest.mark.parametrize(
    ("offsets", "data"),
    [
        ([0, 3, 1, 4], b"abcd"),
        ([0, 2**30, 4], b"abcd"),
        ([0, -1, 4], b"abcd"),
        ([-4, 4], b"abcd"),
        ([0, -4], b"abcd"),
        ([0, 2], b"\xff\xc3"),
        ([0, 1, 2], "é".encode()),
        ([0, 3], b"\xed\xa0\x80"),
    ],
)
def test_bad_offsets_or_text(offsets: list[int], data: bytes, layout: pa.DataType) -> None:
    assert_refused(text(offsets, data, layout))


@pytest.mark.parametrize(
    "column",
    [
        lambda: views(far(len(LONG), b"more", 1, 0)),
        lambda: views(far(len(LONG), b"more", -1, 0)),
        lambda: views(far(len(LONG), b"ore ", 0, 1)),
        lambda: views(far(-1, b"more", 0, 0)),
        lambda: views(far(len(LONG), b"less", 0, 0)),
        lambda: views(far(13, b"aaaa", 0, 0), b"a" * 12 + b"\xff"),
        lambda: views(
            far(13, b"aaaa", 0, 0) + far(13, b"\xa9aaa", 0, 13), "é".center(25, "a").encode()
        ),
        lambda: views(near(1, b"\xc3")),
        lambda: views(near(1, b"ab")),
    ],
)
def test_bad_views(column: Any) -> None:
    assert_refused(column())


def test_the_view_of_a_null_row_may_hold_anything() -> None:
    column = views(far(2**30, b"junk", 9, 2**30) + near(1, b"a") + near(2, b"\xff"), validity=b"\2")
    assert gas.to_upper(column).to_pylist() == [None, "A", None]
    assert gas.concat(column, column).to_pylist() == [None, "aa", None]
    assert gas.lt(column, "b" * 20).to_pylist() == [None, True, None]
    assert gas.regexp_count(column, "a").to_pylist() == [None, 1, None]
    assert gas.fill_null(column, "-").to_pylist() == ["-", "a", "-"]
    assert gas.upload(column).to_list() == [None, "a", None]


def test_a_flaw_is_found_at_the_end_of_a_column_that_many_threads_check() -> None:
    rows, width = 12 << 10, 1 << 10
    data = b"a" * (rows * width - 1) + b"\xff"
    assert_refused(text(list(range(0, len(data) + 1, width)), data, pa.string()))


FILLER = ["a" * 1024] * (5 << 10)


@pytest.mark.parametrize(
    "flawed",
    [
        lambda: text([0, 2], b"\xff\xc3", pa.string()),
        lambda: text([0, 1, 2], "é".encode(), pa.large_string()),
        lambda: text([0, 3, 1, 4], b"abcd", pa.string()),
        lambda: views(far(len(LONG), b"more", 1, 0)),
        lambda: views(far(len(LONG), b"ore ", 0, 1)),
        lambda: views(far(13, b"aaaa", 0, 0), b"a" * 12 + b"\xff"),
        lambda: views(near(1, b"\xc3") + near(1, b"\xa9")),
    ],
)
def test_a_flaw_is_found_in_a_column_that_is_checked_as_it_is_read(flawed: Any) -> None:
    chunk = flawed()
    assert_refused(pa.chunked_array([chunk, pa.array(FILLER, chunk.type)]))


@pytest.mark.parametrize(
    "flawed",
    [
        far(len(LONG), b"more", 1, 0),
        far(len(LONG), b"more", -1, 0),
        far(len(LONG), b"ore ", 0, 1),
        far(len(LONG), b"more", 0, -1),
        far(2**20, b"more", 0, 0),
        near(1, b"\xc3"),
    ],
)
def test_a_flaw_is_found_among_views_that_the_card_packs(flawed: bytes) -> None:
    sound = far(len(LONG), b"more", 0, 0)
    assert_refused(views(sound * 5 + flawed + sound * (256 << 10)))


def test_a_large_column_with_junk_under_a_null_is_accepted() -> None:
    chunk = views(far(2**30, b"junk", 9, 2**30) + near(2, "é".encode()), validity=b"\2")
    column = pa.chunked_array([chunk, pa.array(FILLER, chunk.type)])
    assert gas.char_length(column).to_pylist() == [None, 1, *map(len, FILLER)]


def test_only_the_rows_of_a_slice_count() -> None:
    assert gas.to_upper(text([0, 1, 2, 3], b"\xffa\xff", pa.string())[1:2]).to_pylist() == ["A"]


def test_a_flaw_is_found_inside_other_types() -> None:
    bad = text([0, 1], b"\xff", pa.string())
    assert_refused(pa.chunked_array([pa.array(["a"]), bad]))
    assert_refused(pa.ListArray.from_arrays([0, 1], bad))
    assert_refused(pa.DictionaryArray.from_arrays([0], bad))
    assert_refused(pa.DictionaryArray.from_arrays([0, 7], ["a"], safe=False))


@pytest.mark.parametrize(
    ("field", "value"),
    [("length", -1), ("offset", -1), ("n_buffers", 1), ("null_count", 2), ("buffers", None)],
)
def test_a_struct_that_contradicts_itself(field: str, value: int | None) -> None:
    schema, array = pa.array(["a", None, "c"]).__arrow_c_array__()
    setattr(inside(array, b"arrow_array", Array), field, value)
    with pytest.raises(ValueError, match=r"\w"):
        gas.to_upper(Given(schema, array))


def test_nulls_need_not_be_counted() -> None:
    schema, array = pa.array(["a", None]).__arrow_c_array__()
    inside(array, b"arrow_array", Array).null_count = -1
    assert gas.to_upper(Given(schema, array)).to_list() == ["A", None]


def test_wrong_or_spent_capsules() -> None:
    schema, array = pa.array(["a"]).__arrow_c_array__()
    for capsules in [(array, schema), (schema, "array")]:
        with pytest.raises(TypeError):
            gas.to_upper(Given(*capsules))
    assert gas.to_upper(Given(schema, array)).to_list() == ["A"]
    with pytest.raises(ValueError, match="released"):
        gas.to_upper(Given(schema, array))


def test_the_error_of_a_stream_is_passed_on() -> None:
    batch = pa.record_batch({"a": ["a"]})

    def batches() -> Iterator[pa.RecordBatch]:
        yield batch
        raise OSError("the disk is gone")

    with pytest.raises(ValueError, match="the disk is gone"):
        gas.select(OnlyStream(pa.RecordBatchReader.from_batches(batch.schema, batches())), "a")


@pytest.mark.parametrize("layout", [pa.string(), pa.large_string()], ids=str)
@pytest.mark.parametrize("filler", [[], FILLER], ids=["small", "checked-as-it-is-read"])
def test_a_null_row_may_hide_any_bytes(layout: pa.DataType, filler: list[str]) -> None:
    rows = hiding([b"x", b"\xff", "é".encode(), b"\xc3", b"\xa9", b"b"], [1, 3, 4], layout)[1:]
    column = pa.chunked_array([rows, pa.array(filler, layout)])
    expected = [None, 1, None, None, 1, *map(len, filler)]
    assert gas.char_length(column).to_pylist() == expected
    assert gas.select({"a": column}, n=gas.char_length(gas.col("a")))["n"].to_pylist() == expected
    assert gas.upload(rows).to_list() == [None, "é", None, None, "b"]
    assert gas.list_join(pa.ListArray.from_arrays([0, 5], rows), "+").to_pylist() == ["é+b"]
    assert gas.to_upper(pa.DictionaryArray.from_arrays([1, 0], rows)).to_pylist() == ["É", None]
    # A hidden byte does not complete the character of a row that counts.
    assert_refused(
        pa.chunked_array([hiding([b"\xc3", b"\xa9"], [1], layout), pa.array(filler, layout)])
    )
