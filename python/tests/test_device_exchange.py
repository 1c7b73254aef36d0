"""Arrow's C Device Data Interface and DLPack, with a producer and a consumer in ctypes."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from c_structs import CPU, CUDA, DeviceArray, Tensor, inside
from device_producers import Driver, ForeignColumn, ForeignTensor
from kinds import flags
from samples import hiding, sample

import gpu_arrow_strings as gas

ROWS = sample(9, 100)
LAYOUTS = [pa.string(), pa.large_string()]


@pytest.fixture
def driver() -> Iterator[Driver]:
    if gas.default_engine().backend != "gpu":
        pytest.skip("needs GPU_ARROW_STRINGS_BACKEND=gpu")
    own = Driver()
    yield own
    own.close()


class Export:
    """What a consumer sees of one of our columns. Dropping it releases the array."""

    def __init__(self, column: gas.DeviceArray) -> None:
        schema, self.capsule = column.__arrow_c_device_array__()
        self.type = pa.DataType._import_from_c_capsule(schema)
        self.struct = inside(self.capsule, b"arrow_device_array", DeviceArray)
        self.array = self.struct.array

    def read_text(self, driver: Driver) -> pa.Array:
        rows, width = self.array.length, 8 if self.type == pa.large_string() else 4
        validity, offsets, text = self.array.buffers[:3]
        ends = np.frombuffer(driver.read(offsets, (rows + 1) * width), f"i{width}")
        buffers = [validity and driver.read(validity, -(-rows // 8)), ends.tobytes()]
        buffers.append(driver.read(text, int(ends[-1])))
        return pa.Array.from_buffers(self.type, rows, [b and pa.py_buffer(b) for b in buffers])


@pytest.mark.parametrize("layout", LAYOUTS, ids=str)
@pytest.mark.parametrize(("start", "stop"), [(0, 100), (0, 5), (3, 77), (64, 100), (9, 9)])
def test_text_comes_in_at_any_offset(driver: Driver, layout: Any, start: int, stop: int) -> None:
    result = gas.to_upper(ForeignColumn(driver, pa.array(ROWS, layout)[start:stop]))
    assert result.is_on_gpu
    assert result.download().to_list() == [row and row.upper() for row in ROWS[start:stop]]


@pytest.mark.parametrize(
    "host",
    [
        pa.array([True, None, False] * 9)[5:],
        pa.array([1, None, -3] * 9, pa.int16())[1:],
        pa.array([["a", None], None, [], ["é"]])[1:],
        pa.array([{"a": "x", "n": 1.5}, None, {"a": None, "n": 2.5}]),
        pa.array(["", ""]),
        pa.array([None, None], pa.string()),
    ],
    ids=lambda host: str(host.type),
)
def test_other_types_go_in_and_out(driver: Driver, host: pa.Array) -> None:
    class Relay:
        __arrow_c_device_array__ = gas.upload(ForeignColumn(driver, host)).__arrow_c_device_array__

    assert pa.array(gas.upload(Relay())).equals(host)


def test_no_row_crosses_to_the_host(driver: Driver) -> None:
    column, before = ForeignColumn(driver, pa.array(["Some Text " * 100] * 100)), gas.stats()
    export, after = Export(gas.to_lower(column)), gas.stats()
    assert export.read_text(driver).to_pylist() == ["some text " * 100] * 100
    # Only sizes do.
    assert after.uploaded_bytes - before.uploaded_bytes < 1000
    assert after.downloaded_bytes - before.downloaded_bytes < 1000


def test_an_import_waits_for_the_event_and_then_owns_its_rows(driver: Driver) -> None:
    column = ForeignColumn(driver, pa.array(["old", "old"]))
    text = column.struct.array.buffers[2]
    column.struct.sync_event = driver.queue_fill(text, b"n", 6)
    imported = gas.upload(column)
    driver.write(text, b"reused")
    assert imported.to_list() == ["nnn", "nnn"]


@pytest.mark.parametrize(
    ("buffer", "spoiled"),
    [
        (2, b"\xff\xc3"),
        (1, np.array([0, 1, 4], "i4").tobytes()),
        (1, np.array([0, 5, 4], "i4").tobytes()),
        (1, np.array([-1, 2, 4], "i4").tobytes()),
    ],
)
def test_an_ill_formed_column_is_refused(driver: Driver, buffer: int, spoiled: bytes) -> None:
    column = ForeignColumn(driver, pa.array(["é", "ab"]))
    driver.write(column.struct.array.buffers[buffer], spoiled)
    with pytest.raises(ValueError, match=r"UTF-8|offsets"):
        gas.to_upper(column)
    assert gas.to_upper(["a"]) == ["A"]


def test_what_an_engine_cannot_read_is_refused(driver: Driver) -> None:
    with pytest.raises(TypeError):
        gas.upload(ForeignColumn(driver, pa.array([b"a"])))
    column = ForeignColumn(driver, pa.array(["a"]))
    with pytest.raises(ValueError, match=r"(?i)cpu"):
        gas.to_upper(column, engine=gas.Engine("cpu"))
    column.struct.device_type = 10
    with pytest.raises(ValueError, match="device type 10"):
        gas.to_upper(column)


@pytest.mark.parametrize("layout", [*LAYOUTS, pa.string_view()], ids=str)
def test_an_export_is_one_array_that_outlives_its_column(driver: Driver, layout: Any) -> None:
    chunks = pa.chunked_array([ROWS[:37], ROWS[37:]], layout)
    export = Export(gas.to_upper(gas.upload(chunks)))
    gas.to_lower(gas.upload(chunks))
    assert (export.struct.device_type, export.struct.device_id) == (CUDA, 0)
    assert (export.array.null_count, export.array.offset) == (ROWS.count(None), 0)
    assert export.read_text(driver).to_pylist() == [row and row.upper() for row in ROWS]


@pytest.mark.parametrize(
    "function",
    [
        gas.to_upper,
        lambda rows: gas.concat(rows, "!"),
        lambda rows: gas.concat("a", rows, gas.fill_null(rows, "b")),
        lambda rows: gas.pad(rows, 3),
        lambda rows: gas.replace(rows, "", "-"),
        lambda rows: gas.regexp_replace(rows, "^", "-"),
        lambda rows: gas.if_else(gas.is_null(rows), rows, "a"),
        lambda rows: gas.split(rows, ","),
        lambda rows: gas.regexp_split(rows, ",+"),
        lambda rows: gas.regexp_captures(rows, "(a)|"),
        lambda rows: gas.regexp_extract_all(rows, "a*"),
    ],
)
def test_a_null_row_is_empty_as_cudf_requires(driver: Driver, function: Any) -> None:
    export = Export(function(ForeignColumn(driver, pa.array(["a", None, "b"]))))
    ends = np.frombuffer(driver.read(export.array.buffers[1], 16), "i4")
    assert (export.array.null_count, ends[1]) == (1, ends[2])


def test_a_capsule_that_no_one_takes_frees_its_memory(driver: Driver) -> None:
    engine = gas.Engine("gpu")
    column, held = engine.upload(np.arange(1 << 17)), []
    for _ in range(8):
        column.__arrow_c_device_array__()
        column.__dlpack__()
        held.append(engine.stats().device_bytes)
    assert held[-1] == held[0]


def test_a_consumer_may_write_into_numbers_and_validity(driver: Driver) -> None:
    column = gas.upload(pa.array(["a", None, "abc"]))
    lengths = gas.char_length(column)
    export = Export(lengths)
    driver.write(export.array.buffers[0], b"\xff")
    driver.write(export.array.buffers[1], bytes(12))
    assert (column.to_list(), lengths.to_list()) == (["a", None, "abc"], [1, None, 3])


@pytest.mark.parametrize("dtype", ["?", "i1", "u2", "i4", "i8", "f4", "f8"])
def test_a_tensor_goes_in_and_out(driver: Driver, dtype: str) -> None:
    host = np.array([1, 0, 3] * 15).astype(dtype)
    tensor = ForeignTensor(driver, host)
    column = gas.upload(tensor)
    assert (column.to_list(), len(tensor.deletions)) == (host.tolist(), 1)
    capsule = column.__dlpack__()
    out = inside(capsule, b"dltensor", Tensor)
    assert column.__dlpack_device__() == (out.device_type, out.device_id) == (CUDA, 0)
    assert (out.code, out.bits, out.shape[0]) == (tensor.struct.code, tensor.struct.bits, 45)
    assert driver.read(out.data + out.byte_offset, host.nbytes) == host.tobytes()


def test_a_tensor_filters_a_column_and_the_index_that_it_came_with(driver: Driver) -> None:
    series, mask = pd.Series([*"abc"], [7, 8, 9], name="n"), np.array([True, False, True])
    kept = gas.filter(gas.upload(series), gas.upload(ForeignTensor(driver, mask)))
    pd.testing.assert_series_equal(kept.download(), series[mask])


def test_a_tensor_of_two_dimensions_is_refused_and_deleted(driver: Driver) -> None:
    tensor = ForeignTensor(driver, np.zeros((2, 2)))
    with pytest.raises(ValueError, match="2 dimensions"):
        gas.upload(tensor)
    assert len(tensor.deletions) == 1


def test_a_tensor_holds_neither_nulls_nor_text() -> None:
    for rows in ([1, None], ["a"]):
        with pytest.raises(BufferError):
            gas.upload(rows).__dlpack__()


def test_without_a_gpu_both_protocols_give_host_memory() -> None:
    lengths = gas.char_length(gas.Engine("cpu").upload(["a", "abc"]))
    assert Export(lengths).struct.device_type == CPU
    assert np.from_dlpack(lengths > 1).tolist() == [False, True]
    pytest.importorskip("pyarrow", "17", "older ones do not read the device interface")
    imported = pa.Array._import_from_c_device_capsule(*lengths.__arrow_c_device_array__())
    assert imported.tolist() == [1, 3]


def test_the_producer_of_a_tensor_is_told_which_stream_waits(driver: Driver) -> None:
    tensor = ForeignTensor(driver, np.arange(3))
    gas.upload(tensor)
    assert tensor.options == {"stream": 1}


@pytest.mark.parametrize("layout", LAYOUTS, ids=str)
def test_a_null_row_on_the_device_may_hide_any_bytes(driver: Driver, layout: Any) -> None:
    rows = hiding([b"x", b"\xff", "é".encode(), b"\xc3", b"\xa9", b"b"], [1, 3, 4], layout)[1:]
    assert gas.to_upper(ForeignColumn(driver, rows)).to_list() == [None, "É", None, None, "B"]
    with pytest.raises(ValueError, match="UTF-8"):
        gas.to_upper(ForeignColumn(driver, hiding([b"\xc3", b"\xa9"], [1], layout)))


def test_an_extension_type_on_the_device_is_refused(driver: Driver) -> None:
    column = ForeignColumn(driver, flags().storage)
    column.type = flags().type
    with pytest.raises(TypeError, match="extension"):
        gas.eq(column, 1)
