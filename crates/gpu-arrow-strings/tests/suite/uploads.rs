//! Several batches uploaded as one column.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, LargeStringArray, StringArray};
use arrow::compute::concat;
use gpu_arrow_strings::{DeviceArray, to_upper};
use test_kit::Rows;

use crate::harness::calls;
use crate::harness::layout::Layout;
use crate::harness::text::{self, MIXED, pick};
use crate::harness::{Check, Tester, assert_refused};
use crate::reduce;

on_both_back_ends!(strings_are_joined_in_order, values_are_joined_in_order, batches_share_one_type);

const LENGTHS: [usize; 7] = [0, 1, 7, 8, 31, 33, 100];

fn strings_are_joined_in_order(t: &Tester) {
    t.repeat(12, |rng| {
        let (kind, mut rows, mut batches) = (Layout::random(rng).kind, Rows::new(), Vec::new());
        for _ in 0..rng.usize(1..12) {
            let count = pick(rng, &LENGTHS);
            let mut batch = text::short_rows(rng, MIXED, count, 30);
            if rng.bool() {
                batch.retain(Option::is_some);
            }
            batches.push(Layout { kind, margin: rng.usize(..10) }.build(&batch));
            rows.extend(batch);
        }
        let column = t.engine.upload_batches(&batches).unwrap();
        assert_eq!((column.len(), column.is_on_gpu()), (rows.len(), t.on_gpu()));
        for call in calls::of_every_result_kind() {
            Check::new(&call, &rows).verify(
                &kind,
                &[column.data_type()],
                calls::fetch(&call, [&column]),
            );
        }
    });
}

fn values_are_joined_in_order(t: &Tester) {
    t.repeat(1, |rng| {
        for data_type in &reduce::TYPES {
            let batches = LENGTHS.map(|count| {
                let value = |_| pick(rng, &[None, Some(false), Some(true)]);
                let values = Vec::from_iter((0..count).map(value));
                reduce::column(rng, data_type, &values, true)
            });
            let expected = concat(&batches.each_ref().map(Arc::as_ref)).unwrap();
            let column = t.engine.upload_batches(&batches).unwrap();
            assert!(*column.download().unwrap() == *expected, "{data_type}");
            assert_eq!(gpu_arrow_strings::any(&column).unwrap(), Some(true));
        }
    });
}

fn batches_share_one_type(t: &Tester) {
    let small = StringArray::from(vec!["ß"]);
    let typed: DeviceArray<StringArray> = t.engine.upload_batches(&[&small, &small]).unwrap();
    assert_eq!(to_upper(&typed).unwrap().download().unwrap(), StringArray::from(vec!["SS"; 2]));

    let mixed: [&dyn Array; 2] = [&small, &LargeStringArray::from(vec!["b"])];
    assert_refused(t.engine.upload_batches(&mixed), "LargeUtf8");
    assert_refused(t.engine.upload_batches::<ArrayRef>(&[]), "batch");
}
