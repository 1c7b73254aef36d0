//! A dictionary costs what its rows use, however many values it has.

use std::collections::HashSet;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, DictionaryArray, Int32Array, StringArray};
use arrow::datatypes::Int8Type;
use gpu_arrow_strings::expr::col;
use gpu_arrow_strings::{Regex, regexp_extract, to_upper};
use test_kit::{Call, Rows, rows_of};

use crate::harness::calls;
use crate::harness::layout::Layout;
use crate::harness::{Check, Tester, assert_values, batch_of};

on_both_back_ends!(
    few_rows_over_many_values,
    many_rows_that_use_few_values,
    batches_that_share_their_values,
    a_result_has_distinct_values_and_no_null_one,
);

const VALUES: usize = 20_000;

/// The dictionary in each layout, and its rows.
fn over_many_values(keys: Int32Array) -> ([ArrayRef; 3], Rows) {
    let values = rows_of((0..VALUES).map(|number| format!("the value aab {number}")));
    let rows = keys.iter().map(|key| values[key? as usize].clone()).collect();
    let encode =
        |layout: Layout| Arc::new(DictionaryArray::new(keys.clone(), layout.build(&values))) as _;
    (Layout::UNPACKED.map(encode), rows)
}

fn check_only_used_values_are_computed(t: &Tester, keys: Int32Array) {
    let used = HashSet::<i32>::from_iter(keys.iter().flatten()).len();
    let (arrays, rows) = over_many_values(keys);
    for array in arrays {
        for call in calls::of_every_result_kind() {
            let (results, cost) = t.measure(|| calls::fetch(&call, [&t.engine.bind(&array)]));
            Check::new(&call, &rows).verify(&"shared", &[array.data_type()], Ok(results));
            assert!(cost.rows == used && cost.uploaded < 2_000, "{call:?}: {cost:?}");
        }
        let select = t.select().output("s", to_upper(&col("s")).unwrap());
        let (result, cost) = t.measure(|| select.run(&batch_of([("s", array)])));
        assert_values(&result["s"], &calls::expected(&Call::of("to_upper"), &rows), &"in a Select");
        assert!(cost.rows <= rows.len() && cost.uploaded < 100 * rows.len(), "{cost:?}");
    }
}

fn few_rows_over_many_values(t: &Tester) {
    // The key under the null names a value that no row uses.
    let valid = [true, true, false, true, true].into_iter().collect();
    check_only_used_values_are_computed(
        t,
        Int32Array::new(vec![19_999, 7, 8, 7, 300].into(), Some(valid)),
    );
}

fn many_rows_that_use_few_values(t: &Tester) {
    let keys = [Some(12_345), Some(5), None, Some(19_999)].into_iter().cycle();
    check_only_used_values_are_computed(t, keys.take(3_000).collect());
}

fn batches_that_share_their_values(t: &Tester) {
    let ([array, ..], rows) = over_many_values((0..200).map(|row| row * 97).collect());
    let batches = Vec::from_iter((0..20).map(|batch| array.slice(batch * 10, 10)));
    let ((), cost) = t.measure(|| {
        t.check_batches(&batches, &rows, &[Call::of("to_upper")]);
        Ok(())
    });
    assert_eq!(cost.rows, 200);
}

fn a_result_has_distinct_values_and_no_null_one(t: &Tester) {
    let rows = DictionaryArray::<Int8Type>::from_iter(["a1", "b", "c1", "d2", "b"]);
    let digits = regexp_extract(&t.engine.bind(&rows), &Regex::new(r"\d").unwrap(), 0).unwrap();
    assert_eq!(digits.values().as_string(), &StringArray::from(vec!["1", "2"]));
    assert_eq!(Vec::from_iter(digits.keys_iter()), [Some(0), None, Some(0), Some(1), None]);
}
