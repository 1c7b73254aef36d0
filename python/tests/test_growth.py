"""Memory and work grow no faster than the job."""

import numpy as np
import pyarrow as pa
import pytest
from kinds import OnlyStream
from processes import run_script

import gpu_arrow_strings as gas

pytestmark = pytest.mark.cpu


def peak_growth_mib(setup: str, call: str) -> int:
    """Each is one line of a script."""
    script = f"""
        import random, numpy as np, pyarrow as pa
        def peak():
            return next(int(own.split()[1]) for own in open("/proc/self/status") if "VmHWM" in own)
        {setup}
        before = peak()
        {call}
        print(peak() - before >> 10)
    """
    return int(run_script(script))


@pytest.mark.parametrize("outputs", ["", "'text', upper=gas.to_upper(gas.col('text')),"])
def test_views_are_filtered_by_a_column_in_many_chunks(outputs: str) -> None:
    setup = (
        "text = pa.concat_arrays([pa.array(['x' * 20] * 16, pa.string_view())] * 2048); "
        "table = pa.table({'text': text, 'n': pa.chunked_array([np.arange(16)] * 2048)})"
    )
    call = f"assert len(gas.select(table, {outputs} where=gas.col('n') == 5)) == 2048"
    assert peak_growth_mib(setup, call) < 60


@pytest.mark.parametrize("kind", ["table", "reader", "capsule"])
@pytest.mark.parametrize("is_nested", [False, True])
def test_a_few_views_do_not_keep_all_the_text(kind: str, is_nested: bool) -> None:
    text = pa.array(["x" * 100] * 5000, pa.string_view())
    text = pa.StructArray.from_arrays([text], ["inner"]) if is_nested else text
    table = pa.table({"text": text, "n": np.arange(len(text))})
    source = {"table": table, "reader": table.to_reader(), "capsule": OnlyStream(table)}[kind]
    kept = pa.table(gas.select(source, where=gas.col("n") == 5))
    assert (kept.num_rows, kept.get_total_buffer_size() < 1000) == (1, True)


@pytest.mark.parametrize(
    "whole",
    [
        "pa.DictionaryArray.from_arrays([0] * count, values)",
        "pa.ListArray.from_arrays([0] + [1] * count, values)",
    ],
)
def test_what_chunks_share_is_checked_once(whole: str) -> None:
    """A check for each chunk would read terabytes."""
    script = f"""
        import pyarrow as pa
        count, values = 20_000, pa.concat_arrays([pa.array(["7"]), pa.repeat("x" * 2**20, 128)])
        whole = {whole}
        chunks = pa.chunked_array([whole[at : at + 1] for at in range(count)])
        print(len(gas.contains(chunks, "7")))
    """
    assert run_script(script) == "20000"


def batches_read_ahead(batches: object, schema: pa.Schema) -> int:
    read = []
    source = pa.RecordBatchReader.from_batches(schema, (read.append(0) or own for own in batches))
    gas.select(source).read_next_batch()
    return len(read)


def test_the_read_ahead_counts_what_a_batch_costs_beside_its_rows() -> None:
    batch = pa.record_batch({"s": ["hello"]})
    assert batches_read_ahead([batch] * 150_000, batch.schema) < 20_000


def test_the_read_ahead_counts_what_a_slice_keeps_alive_but_a_shared_dictionary_once() -> None:
    slices = (pa.record_batch({"n": np.zeros(4 << 20)})[:1] for _ in range(20))
    assert batches_read_ahead(slices, pa.schema({"n": pa.float64()})) == 4
    shared = pa.record_batch({"s": pa.DictionaryArray.from_arrays([0], ["x" * (16 << 20)])})
    assert batches_read_ahead([shared] * 20, shared.schema) == 20


def test_the_memory_of_a_regex_set_does_not_grow_with_its_rules() -> None:
    setup = (
        "words, pick = 'the user login failed from host disk full'.split(), random.Random(1); "
        "rows = [' '.join(pick.choices(words, k=150)) for _ in range(60)]; "
        r"rules = gas.RegexSet([words[n % 8] + '.{0,%d}[0-9]' % (40 + n) for n in range(200)])"
    )
    assert peak_growth_mib(setup, "gas.regexp_first_match(rows, rules)") < 150


def test_a_pad_that_cannot_fit_is_refused_before_it_is_written() -> None:
    setup = "import pytest; rows = pa.array(['a'] * 5000)"
    assert peak_growth_mib(setup, "pytest.raises(ValueError, gas.pad, rows, 1_000_000)") < 500
