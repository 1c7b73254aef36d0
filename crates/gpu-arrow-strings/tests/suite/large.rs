//! Large columns of text that looks like users'. They grow with the scale: at 1000, on a card, the
//! largest has 10 GB, and the tests need about 32 GB of host memory if they run one at a time.

use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, BooleanArray, LargeStringArray, RecordBatchIterator, StringArray,
};
use arrow::buffer::{BooleanBuffer, Buffer, OffsetBuffer};
use arrow::compute::{concat, filter, nullif};
use gpu_arrow_strings::expr::col;
use gpu_arrow_strings::{Backend, contains, to_upper};
use test_kit::made_up::{self, Sampler};
use test_kit::{Call, Expected, rows_of};

use crate::harness::calls::{self, Pattern};
use crate::harness::layout::Layout;
use crate::harness::patterns::{AMBIGUOUS, LINES, UNICODE};
use crate::harness::settings::SETTINGS;
use crate::harness::text::pick;
use crate::harness::{Tester, batch_of, builder};

on_both_back_ends!(
    rows_past_32_bit_offsets,
    an_uploaded_column,
    documents_stay_on_the_device,
    rows_that_are_made_to_match
);

fn bytes() -> usize {
    SETTINGS.scale * if SETTINGS.real_driver { 10_000_000 } else { 200_000 }
}

/// Log lines, then rows that change width with case, with nulls among both. Its size is no power
/// of two, so in a column of its copies an address that wraps at 32 bits reads other text.
fn tile() -> ArrayRef {
    let rows = (bytes() / 2_000).min(500_000);
    let text = concat(&[&made_up::logs(rows), &made_up::multilingual(rows / 50, 61)]).unwrap();
    let nulls = BooleanBuffer::collect_bool(text.len(), |row| row % 101 == 7);
    nullif(&text, &BooleanArray::new(nulls, None)).unwrap()
}

fn copies_in(bytes: usize, tile: &ArrayRef) -> usize {
    bytes.div_ceil(tile.as_string::<i32>().values().len())
}

/// The reference has only the tile to answer, however large the column.
#[track_caller]
fn assert_tiled(call: &Call, tile: &ArrayRef, result: &ArrayRef, times: usize) {
    let outcome = Expected::new(call, tile).unwrap().repeated(times).check(result);
    outcome.unwrap_or_else(|error| panic!("{call:?}, {:?}: {error}", *SETTINGS));
}

/// On an engine whose device holds a twentieth of the column, or as little as it can.
fn under_a_cap(test: impl FnOnce(&Tester)) {
    let cap = (bytes() / 20).max(1 << 20);
    Tester::run(builder(Backend::Gpu).device_memory_limit(cap), |t| {
        test(t);
        assert!(t.engine.stats().device_bytes <= cap, "{:?}", t.engine.stats());
    });
}

#[test]
fn a_column_in_host_memory_passes_through_a_capped_device() {
    let tile = tile();
    let times = copies_in(bytes(), &tile);
    let column = made_up::tiled(tile.as_string(), times);
    let searches = [calls::search("contains", "status=500"), calls::search("regexp_count", r"\d+")];
    under_a_cap(|t| {
        for call in searches.into_iter().chain([Call::of("to_upper")]) {
            assert_tiled(&call, &tile, &call.run([&t.engine.bind(&column)]).unwrap(), times);
        }
    });
}

#[test]
fn a_reader_passes_through_a_capped_device() {
    let (tile, dropped) = (tile(), "status=404");
    let rows = tile.as_string::<i32>();
    let kept = filter(rows, &BooleanArray::from_unary(rows, |row| !row.contains(dropped))).unwrap();
    let expected = Vec::from_iter(kept.as_string::<i32>().iter().flatten().map(str::to_uppercase));

    let times = copies_in(bytes(), &tile);
    let starts = (0..times).flat_map(|_| (0..tile.len()).step_by(8_192));
    let batch = |start: usize| batch_of([("s", tile.slice(start, 8_192.min(tile.len() - start)))]);
    let input = RecordBatchIterator::new(starts.map(batch).map(Ok), batch(0).schema());
    under_a_cap(|t| {
        let select = t.select().filter(!contains(&col("s"), dropped).unwrap());
        let mut wanted = expected.iter().cycle().take(times * expected.len());
        for batch in select.output("s", to_upper(&col("s")).unwrap()).stream(input).unwrap() {
            for row in batch.unwrap()["s"].as_string::<i32>() {
                assert_eq!(row, Some(wanted.next().expect("there are too many rows").as_str()));
            }
        }
        assert_eq!(wanted.count(), 0, "rows are missing");
    });
}

/// At scale 1000 it is over 4 GiB.
fn an_uploaded_column(t: &Tester) {
    let tile = tile();
    let times = copies_in(bytes() / 20 * 9, &tile);
    let uploaded = t.upload(&made_up::tiled(tile.as_string(), times));
    for call in [
        calls::search("rfind", "e"),
        calls::search("ends_with", "timeout"),
        calls::search("regexp_is_match", r"\w+@\w+"),
        calls::search("regexp_captures", r"user=(\w+)@(\w+)"),
        Call::of("to_lower"),
        Pattern::new(r"status=5\d+").replacing("<$0>"),
    ] {
        assert_tiled(&call, &tile, &call.run([&uploaded]).unwrap().download().unwrap(), times);
    }
}

/// The zeros before the rows are never written or read, so they take no memory.
fn rows_past_32_bit_offsets(t: &Tester) {
    let (rows, first) = (made_up::multilingual(50, 30), (1 << 32) - 700);
    let mut text = vec![0_u8; first + rows.values().len()];
    text[first..].copy_from_slice(rows.values());
    let offsets = rows.offsets().iter().map(|offset| i64::from(*offset) + first as i64);
    let (offsets, text) = (OffsetBuffer::new(offsets.collect()), Buffer::from_vec(text));
    // SAFETY: the rows are those of a valid array, and zeros are text. Checking would read them all.
    let column = unsafe { LargeStringArray::new_unchecked(offsets, text, None) };
    let rows = rows_of(rows.iter().flatten());
    t.check_array(&"far", &(Arc::new(column) as _), &rows, calls::of_text());
}

fn documents_stay_on_the_device(t: &Tester) {
    let patterns =
        [r#""([^"]*)""#, "(?s)<script.*?</script>", "(?s)<body>(.*)</body>", "name.*text", ".{76}"];
    for make in [made_up::html, made_up::json, made_up::base64] {
        let documents: StringArray = make((bytes() / 10).min(8 << 20));
        let rows = rows_of(documents.iter().flatten());
        for pattern in patterns.map(Pattern::new) {
            t.check_in(Layout::PLAIN, &rows, &calls::with_pattern(&pattern, "<$1>", None));
        }
    }
}

/// Random text seldom matches a long pattern.
fn rows_that_are_made_to_match(t: &Tester) {
    t.allow_cpu_share(0.05);
    t.repeat(10, |rng| {
        let dialect = pick(rng, &[&AMBIGUOUS, &LINES, &UNICODE]);
        let pattern = format!("(?:{})-(?:{})", dialect.pattern(rng), dialect.pattern(rng));
        let sampler = Sampler::new(&pattern).unwrap();
        let rows = rows_of((0..10).flat_map(|_| sampler.rows(rng, "an ordinary row")));
        t.check(rng, &rows, &calls::with_pattern(&Pattern::new(&pattern), "<$1>", None));
    });
}
