//! A `Select` between two readers.

use std::cell::Cell;
use std::sync::Arc;

use arrow::array::{
    ArrayRef, DictionaryArray, FixedSizeBinaryArray, RecordBatch, RecordBatchIterator,
    RecordBatchReader, record_batch,
};
use arrow::buffer::Buffer;
use arrow::datatypes::Int8Type;
use arrow::error::{ArrowError, Result};
use gpu_arrow_strings::expr::{Select, col};
use gpu_arrow_strings::{contains, to_upper};
use test_kit::{Call, Rows, Value, rows_of};

use crate::harness::calls;
use crate::harness::layout::Layout;
use crate::harness::text::{self, MIXED, pick};
use crate::harness::{Tester, assert_refused, assert_same, batch_of, column_values};

on_both_back_ends!(
    small_batches_are_merged_in_order,
    dictionaries_too_large_to_merge_stay_apart,
    an_error_comes_after_the_rows_before_it_and_ends_the_stream,
    an_endless_input_is_read_only_so_far_ahead,
);

fn upper(t: &Tester) -> Select {
    t.select().output("upper", to_upper(&col("s")).unwrap())
}

fn stream_all(select: &Select, batches: &[RecordBatch]) -> Vec<RecordBatch> {
    let input = RecordBatchIterator::new(batches.iter().cloned().map(Ok), batches[0].schema());
    let reader = select.stream(input).unwrap();
    let (schema, results) = (reader.schema(), reader.collect::<Result<Vec<_>>>().unwrap());
    assert!(results.iter().all(|result| result.schema() == schema && result.num_rows() > 0));
    results
}

fn small_batches_are_merged_in_order(t: &Tester) {
    t.repeat(6, |rng| {
        let (layout, mut rows, mut batches) = (Layout::random(rng), Rows::new(), Vec::new());
        for _ in 0..200 {
            let count = pick(rng, &[0, 1, 9, 40]);
            let batch = text::short_rows(rng, MIXED, count, 20);
            batches.push(batch_of([("s", layout.build(&batch))]));
            rows.extend(batch);
        }
        let keeping =
            |needle| upper(t).output("s", col("s")).filter(contains(&col("s"), needle).unwrap());
        let results = stream_all(&keeping("a"), &batches);
        rows.retain(|row| row.as_ref().is_some_and(|row| row.contains('a')));
        assert_same(&column_values(&results, "s"), &Value::texts(&rows), &layout);
        assert_same(
            &column_values(&results, "upper"),
            &calls::expected(&Call::of("to_upper"), &rows),
            &layout,
        );
        assert_eq!((results.len(), stream_all(&keeping("absent"), &batches).len()), (1, 0));
    });
}

fn dictionaries_too_large_to_merge_stay_apart(t: &Tester) {
    let rows = rows_of((0..500).map(|row| format!("row {row}")));
    let batch = |rows: &[Option<String>]| {
        let column: DictionaryArray<Int8Type> = rows.iter().map(Option::as_deref).collect();
        batch_of([("s", Arc::new(column) as _)])
    };
    let results =
        stream_all(&upper(t).output("s", col("s")), &Vec::from_iter(rows.chunks(100).map(batch)));
    assert_same(&column_values(&results, "s"), &Value::texts(&rows), &"keys of 8 bits");
}

fn an_error_comes_after_the_rows_before_it_and_ends_the_stream(t: &Tester) {
    let good = || record_batch!(("s", Utf8, ["a"]));
    let schema = good().unwrap().schema();
    let input = [good(), good(), Err(ArrowError::ParseError("line 3".into())), good()];
    let mut reader = upper(t).stream(RecordBatchIterator::new(input, schema.clone())).unwrap();
    assert_eq!(
        reader.next().unwrap().unwrap(),
        record_batch!(("upper", Utf8, ["A", "A"])).unwrap()
    );
    assert!(matches!(reader.next(), Some(Err(ArrowError::ParseError(cause))) if cause == "line 3"));
    assert!(reader.next().is_none() && reader.next().is_none());

    let input = [record_batch!(("s", Int8, [1])), good()];
    let mut reader = upper(t).stream(RecordBatchIterator::new(input, schema)).unwrap();
    assert_refused(reader.next().unwrap(), "Utf8 and Int8");
    assert!(reader.next().is_none());
}

fn an_endless_input_is_read_only_so_far_ahead(t: &Tester) {
    const MIB: usize = 1 << 20;
    let text = |row: &str| Layout::PLAIN.build(&rows_of([row]));
    let blob: ArrayRef =
        Arc::new(FixedSizeBinaryArray::new(MIB as i32, Buffer::from(vec![0_u8; MIB]), None));
    let heavy = [blob, text(&"x".repeat(MIB))].map(|unused| (unused, 256));
    for (unused, most) in heavy.into_iter().chain([(text(""), 100_000)]) {
        let (batch, taken) = (batch_of([("s", text("a")), ("unused", unused)]), Cell::new(0));
        let endless = std::iter::repeat_with(|| {
            assert!(taken.replace(taken.get() + 1) < most, "more than {most} batches were read");
            Ok(batch.clone())
        });
        let mut reader =
            upper(t).stream(RecordBatchIterator::new(endless, batch.schema())).unwrap();
        assert_eq!(taken.get(), 0);
        assert!(reader.next().unwrap().unwrap().num_rows() > 1, "small batches go together");
    }
}
