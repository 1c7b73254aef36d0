//! What is particular to views: garbage under nulls, who packs their rows, and buffers that results
//! could share.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, RecordBatchIterator, UInt32Array};
use arrow::compute::take;
use arrow::error::Result;
use arrow::ipc::writer::StreamWriter;
use gpu_arrow_strings::expr::col;
use gpu_arrow_strings::{char_length, contains, split, to_upper};
use test_kit::{Call, Rows, Value, read, rows_of, values_of};

use crate::harness::calls;
use crate::harness::case::in_lists;
use crate::harness::layout::{Kind, Layout};
use crate::harness::settings::rng;
use crate::harness::text::{self, ASCII, MIXED};
use crate::harness::{Check, Tester, assert_same, assert_values, batch_of, column_values};

on_both_back_ends!(
    garbage_under_nulls_is_never_followed,
    a_huge_first_row_does_not_inflate_a_split,
    each_batch_holds_only_its_own_bytes,
    many_short_rows_are_packed_on_the_card,
    rows_out_of_order_are_packed_on_the_host,
);
in_small_chunks!(garbage_in_many_chunks, garbage_passes_through_a_filter);

const VIEWS: Layout = Layout::ALL[4];
const GARBAGE: [Layout; 3] = [
    Layout { kind: Kind::GarbageViews, margin: 0 },
    Layout { kind: Kind::GarbageViews, margin: 11 },
    Layout { kind: Kind::Dictionary(&Kind::GarbageViews), margin: 4 },
];

fn garbage_under_nulls_is_never_followed(t: &Tester) {
    let mut calls = calls::with_needle("", "-", Some(1));
    calls.extend(["ab", "ab%", "%ab", "%ab%"].map(|pattern| calls::search("like", pattern)));
    calls.extend(["ab", "ab%", "%ab", "%ab%"].map(|pattern| calls::search("ilike", pattern)));
    for (layout, alphabet) in GARBAGE.into_iter().zip([MIXED, ASCII, MIXED]) {
        t.check_in(layout, &text::short_rows(&mut rng(0), alphabet, 150, 30), &calls);
    }
    t.check_catalogue(&mut rng(0), &GARBAGE[0].build(&[const { None }; 9]));
}

fn garbage_in_many_chunks(t: &Tester) {
    let rows = text::short_rows(&mut rng(0), MIXED, 12_000, 60);
    t.check_batches(&[GARBAGE[1].build(&rows)], &rows, &calls::of_every_result_kind());
    let batches = Vec::from_iter(rows.chunks(700).map(|rows| GARBAGE[0].build(rows)));
    t.check_batches(&batches, &rows, &[Call::of("to_lower"), calls::search("ends_with", "b")]);
}

fn garbage_passes_through_a_filter(t: &Tester) {
    let rng = &mut rng(0);
    let [keys, rows] = [(); 2].map(|()| text::short_rows(rng, MIXED, 9_000, 30));
    let items = text::short_rows(rng, MIXED, 27_000, 20);
    let batch = batch_of([
        ("key", GARBAGE[0].build(&keys)),
        ("views", GARBAGE[1].build(&rows)),
        ("dictionary", GARBAGE[2].build(&rows)),
        ("lists", Arc::new(in_lists(GARBAGE[0].build(&items))) as _),
    ]);
    let select = t.select().filter(contains(&col("key"), "b").unwrap());
    let select = select.output("upper", to_upper(&col("views")).unwrap());
    let passed = ["key", "views", "dictionary", "lists"];
    let select = passed.iter().fold(select, |select, name| select.output(*name, col(*name)));
    let kept = |values: Vec<Value>| {
        let passes = |key: &Option<String>| key.as_ref().is_some_and(|key| key.contains('b'));
        let pairs = values.into_iter().zip(&keys).filter(|(_, key)| passes(key));
        Vec::from_iter(pairs.map(|(value, _)| value))
    };

    let slices = (0..18).map(|number| Ok(batch.slice(number * 500, 500)));
    let streamed = select.stream(RecordBatchIterator::new(slices, batch.schema())).unwrap();
    for results in [vec![select.run(&batch).unwrap()], streamed.collect::<Result<_>>().unwrap()] {
        assert_same(
            &column_values(&results, "upper"),
            &kept(calls::expected(&Call::of("to_upper"), &rows)),
            &"upper",
        );
        for name in passed {
            let actual = Vec::from_iter(results.iter().flat_map(|result| read(&result[name])));
            assert_same(&actual, &kept(read(&batch[name])), &name);
        }
    }
}

/// Checks the batches, and gives the bytes that a call sends to the card for each row, beyond its text.
fn sent_for_each_row(t: &Tester, batches: &[ArrayRef], rows: &[Option<String>]) -> usize {
    t.check_batches(batches, rows, &[Call::of("to_upper"), calls::search("split", "b")]);
    let (_, cost) = t.measure(|| char_length(&t.engine.bind(batches)));
    cost.uploaded.saturating_sub(rows.iter().flatten().map(String::len).sum()) / rows.len()
}

pub fn many_short_rows_are_packed_on_the_card(t: &Tester) {
    let rng = &mut rng(0);
    // With 12 bytes or less, there is no data buffer.
    for (layout, longest, batch_rows) in
        [(GARBAGE[1], 40, 9_000), (VIEWS, 8, 9_000), (GARBAGE[0], 30, 700)]
    {
        let rows = text::short_rows(rng, MIXED, 9_000, longest);
        let batches = Vec::from_iter(rows.chunks(batch_rows).map(|rows| layout.build(rows)));
        // Offsets would take 4 bytes. A view takes 16, but may hold the text.
        let sent = sent_for_each_row(t, &batches, &rows);
        assert!((9..=17).contains(&sent) || !t.on_gpu(), "{layout:?}: {sent} bytes");
    }
}

pub fn rows_out_of_order_are_packed_on_the_host(t: &Tester) {
    let rows = rows_of((0..9_000).map(|row| format!("a long row, {row:04}")));
    let whole = VIEWS.build(&rows);
    let sent = |order: Vec<u32>| {
        let rows = Vec::from_iter(order.iter().map(|row| rows[*row as usize].clone()));
        sent_for_each_row(t, &[take(&whole, &UInt32Array::from(order), None).unwrap()], &rows)
    };
    let shuffled = sent(Vec::from_iter((0..9_000).map(|row| (row + 7) * 4_001 % 9_000)));
    assert!(shuffled == 4 || !t.on_gpu(), "{shuffled} bytes");
    // Only the kernel notices one stray row, from just outside the others or from another buffer.
    for (others, stray) in [(2..8_998, 1), (2..8_998, 8_998), (700..9_000, 0), (0..8_200, 8_999)] {
        let mut order = Vec::from_iter(others);
        order[5] = stray;
        let twice = sent(order);
        assert!(twice > 30 || !t.on_gpu(), "row {stray}: {twice} bytes");
    }
}

fn a_huge_first_row_does_not_inflate_a_split(t: &Tester) {
    let mut rows = rows_of([format!("{} ", "x".repeat(999)).repeat(10_000)]);
    rows.extend(rows_of(vec!["a b"; 100_000]));
    let array = VIEWS.build(&rows);
    let lists = split(&t.engine.bind(&array), " ").unwrap();
    let (held, input) = (lists.get_buffer_memory_size(), array.get_buffer_memory_size());
    let pinned = t.engine.stats().pinned_bytes;
    assert!(held < 4 * input && pinned < 64 * input, "{held} and {pinned} bytes for {input}");
    let call = calls::search("split", " ");
    Check::new(&call, &rows).verify(&VIEWS, &[array.data_type()], Ok(vec![Arc::new(lists)]));
}

/// IPC writes every buffer of an array of views, whatever the views use of it.
#[track_caller]
fn assert_compact(results: &[ArrayRef]) {
    fn size(value: &Value) -> usize {
        16 + match value {
            Value::Text(text) => text.len(),
            Value::List(items) => items.iter().map(size).sum(),
            Value::Struct(fields) => fields.iter().map(|(_, value)| size(value)).sum(),
            _ => 0,
        }
    }
    for result in results {
        let batch = batch_of([("result", result.clone())]);
        let mut writer = StreamWriter::try_new(Vec::new(), &batch.schema()).unwrap();
        writer.write(&batch).unwrap();
        let (written, needed) =
            (writer.get_ref().len(), values_of(result).iter().map(size).sum::<usize>());
        assert!(
            written < 2 * needed + 8_000,
            "{written} bytes for {needed} of {}",
            result.data_type()
        );
    }
}

fn each_batch_holds_only_its_own_bytes(t: &Tester) {
    let rng = &mut rng(0);
    let pieces = ["aaaaaaaaaaaaaaaab ", "a long piece of text", "ab"];
    let rows = Vec::from_iter((0..40).map(|_| text::short_rows(rng, &pieces, 30, 150)));
    let batches = Vec::from_iter(rows.iter().map(|rows: &Rows| VIEWS.build(rows)));
    for call in calls::of_text() {
        assert_compact(&calls::fetch(call, [&t.engine.bind(&batches)]).unwrap());
    }

    let lists = Vec::from_iter(batches.iter().cloned().map(in_lists));
    let upper = Call::of("to_upper").run([&t.engine.bind(&lists)]).unwrap();
    assert_values(
        upper[39].as_list::<i32>().values(),
        &calls::expected(&Call::of("to_upper"), &rows[39]),
        &"lists",
    );
    assert_compact(&upper);

    let (rows, lists) = (batches.iter().map(|rows| rows.slice(0, 10)), lists.into_iter());
    let batch = |(rows, lists)| batch_of([("s", rows), ("lists", Arc::new(lists) as _)]);
    let select = (t.select().filter(contains(&col("s"), "b").unwrap()))
        .output("upper", to_upper(&col("s")).unwrap())
        .output("pieces", split(&col("s"), "b").unwrap())
        .output("items", to_upper(&col("lists")).unwrap())
        .output("lists", col("lists"));
    for result in select.run(&Vec::from_iter(rows.zip(lists).map(batch))).unwrap() {
        assert_compact(result.columns());
    }
}
