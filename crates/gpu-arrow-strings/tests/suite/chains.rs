//! Calls on the results of other calls: `filter`, `and`, `or`, `not` and `true_count`.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, BooleanArray, StringArray};
use arrow::compute;
use fastrand::Rng;
use gpu_arrow_strings::*;
use test_kit::{Call, Rows, Value, validate, values_of};

use crate::harness::calls;
use crate::harness::layout::Layout;
use crate::harness::settings::rng;
use crate::harness::text::{self, MIXED, pick};
use crate::harness::{Check, Tester, assert_refused, assert_values};
use crate::reduce;

on_both_back_ends!(
    logic_agrees_with_arrow,
    filter_agrees_with_arrow,
    results_are_inputs_to_every_function,
    a_chain_uploads_once,
    a_mask_may_come_untyped,
);

/// With set bits under its nulls.
fn mask(rng: &mut Rng, count: usize) -> BooleanArray {
    let (true_share, null_share) = (pick(rng, &[0.0, 0.02, 0.5, 1.0]), pick(rng, &[0.0, 0.2]));
    let value = |_| (rng.f32() >= null_share).then(|| rng.f32() < true_share);
    let values: Vec<_> = (0..count).map(value).collect();
    reduce::column(rng, &arrow::datatypes::DataType::Boolean, &values, true).as_boolean().clone()
}

pub fn check_logic(t: &Tester, rng: &mut Rng, count: usize) {
    let [left, right] = [(); 2].map(|()| mask(rng, count));
    let [a, b] = [&left, &right].map(|mask| t.engine.upload(mask).unwrap());
    assert_eq!(true_count(&a).unwrap(), left.true_count());
    for (name, ours, arrows) in [
        ("and", and(&a, &b), compute::and(&left, &right)),
        ("or", or(&a, &b), compute::or(&left, &right)),
        ("not", not(&a), compute::not(&left)),
    ] {
        let (ours, arrows) = (ours.unwrap(), arrows.unwrap());
        assert_values(&ours.download().unwrap(), &values_of(&arrows), &name);
        assert_eq!(true_count(&ours).unwrap(), arrows.true_count(), "{name} of {count} rows");
        assert_eq!(all(&ours).unwrap(), Some(arrows.false_count() == 0), "{name} of {count} rows");
    }
}

fn logic_agrees_with_arrow(t: &Tester) {
    t.repeat(40, |rng| {
        let count = text::row_count(rng);
        check_logic(t, rng, count);
    });
}

/// Filters the strings, a result of each kind, and a column of numbers.
pub fn check_filter(t: &Tester, rng: &mut Rng, layout: Layout, rows: &[Option<String>]) {
    let keep = mask(rng, rows.len());
    let (column, on_device) = (t.upload(&layout.build(rows)), t.engine.upload(&keep).unwrap());
    let kept = rows.iter().zip(&keep).filter(|(_, keep)| *keep == Some(true));
    let kept: Rows = kept.map(|(row, _)| row.clone()).collect();
    macro_rules! check {
        ($($result:expr => $expected:expr,)*) => {$(
            let filtered = filter(&$result, &on_device).unwrap().download().unwrap();
            assert_values(&filtered, &$expected, &(stringify!($result), layout));
        )*};
    }
    check! {
        column => Vec::from_iter(kept.iter().map(|row| Value::text(row.as_deref()))),
        contains(&column, "b").unwrap() => calls::expected(&calls::search("contains", "b"), &kept),
        char_length(&column).unwrap() => calls::expected(&Call::of("char_length"), &kept),
        split(&column, " ").unwrap() => calls::expected(&calls::search("split", " "), &kept),
    }
    let values: Vec<_> = rows.iter().map(|row| row.as_ref().map(|_| true)).collect();
    for data_type in rng.choose_multiple(&reduce::TYPES, 4) {
        let numbers = reduce::column(rng, data_type, &values, true);
        let ours = filter(&t.upload(&numbers), &on_device).unwrap().download().unwrap();
        validate(&ours).unwrap();
        assert!(*ours == *compute::filter(&numbers, &keep).unwrap(), "filter of {data_type}");
    }
}

fn filter_agrees_with_arrow(t: &Tester) {
    t.repeat(24, |rng| {
        let (rows, layout) = (text::ragged_rows(rng, MIXED), Layout::random(rng));
        check_filter(t, rng, layout, &rows);
    });
}

fn results_are_inputs_to_every_function(t: &Tester) {
    let (ours, theirs) = (Regex::new("b(.+)").unwrap(), regex::Regex::new("b(.+)").unwrap());
    let rows = text::short_rows(&mut rng(0), MIXED, 200, 50);
    let derive = |row: &Option<String>| {
        let lower = row.as_ref()?.to_lowercase();
        Some(theirs.captures(&lower)?[1].replace(' ', "ab"))
    };
    let derived: Rows = rows.iter().map(derive).collect();
    for layout in Layout::UNPACKED {
        let lower = to_lower(&t.upload(&layout.build(&rows))).unwrap();
        let column = replace(&regexp_extract(&lower, &ours, 1).unwrap(), " ", "ab").unwrap();
        for call in calls::of_text() {
            Check::new(call, &derived).verify(
                &layout,
                &[column.data_type()],
                calls::fetch(call, [&column]),
            );
        }
    }
}

fn a_chain_uploads_once(t: &Tester) {
    let lines = ["GET /a 200", "POST /Login 403", "post /b 200", "Post /ÉTÉ 500"];
    let logs = t.engine.upload(&StringArray::from(lines.repeat(100))).unwrap();
    let uploaded = t.engine.stats().uploaded_bytes;

    let lower = to_lower(&logs).unwrap();
    let failed = not(&ends_with(&lower, "200").unwrap()).unwrap();
    let posts = regexp_is_match(&lower, &Regex::new(r"^post\b").unwrap()).unwrap();
    let hits = filter(&lower, &and(&posts, &failed).unwrap()).unwrap();
    let paths = regexp_extract(&hits, &Regex::new(r"/(?<path>\w+)").unwrap(), "path").unwrap();

    assert_eq!(paths.is_on_gpu(), t.on_gpu());
    assert_eq!(paths.download().unwrap(), StringArray::from(["login", "été"].repeat(100)));
    assert_eq!(t.engine.stats().uploaded_bytes, uploaded);
}

fn a_mask_may_come_untyped(t: &Tester) {
    let rows = t.upload(&(Arc::new(StringArray::from(vec!["a b", "c"])) as ArrayRef));
    let mask = t.upload(&(Arc::new(BooleanArray::from(vec![false, true])) as ArrayRef));
    let kept = filter(&rows, &mask.downcast::<BooleanArray>().unwrap()).unwrap();
    assert_eq!(kept.downcast::<StringArray>().unwrap().download().unwrap().value(0), "c");

    assert_refused(rows.downcast::<BooleanArray>(), "a column of Utf8 is no");
    let lists = split(&rows, " ").unwrap().into_dyn();
    assert_refused(to_upper(&lists), "not List");
    assert_refused(any(&lists), "not List");
}
