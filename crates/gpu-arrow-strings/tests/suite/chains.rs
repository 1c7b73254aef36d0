//! Calls on the results of other calls: `filter`, `and`, `or`, `not`, `true_count` and `any_where`.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, BooleanArray, DictionaryArray, Int8Array, StringArray};
use arrow::compute;
use fastrand::Rng;
use gpu_arrow_strings::*;

use crate::harness::layout::Layout;
use crate::harness::settings::rng;
use crate::harness::text::{self, MIXED, pick};
use crate::harness::{Check, Tester, assert_refused, assert_values};
use crate::reduce;
use crate::support::{Call, Rows, Value, validate, values_of};

on_both_back_ends!(
    logic_agrees_with_arrow,
    filter_agrees_with_arrow,
    results_are_inputs_to_every_function,
    a_chain_uploads_once,
    any_where_finds_a_row_in_any_batch,
    any_where_stops_uploading_once_decided,
    any_where_unpacks_a_dictionary_slice_by_slice,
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
        contains(&column, "b").unwrap() => Call::Contains("b".into()).expected(&kept),
        char_length(&column).unwrap() => Call::CharLength.expected(&kept),
        split(&column, " ").unwrap() => Call::Split { needle: " ".into(), max: None }.expected(&kept),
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
        for call in Call::every_function() {
            Check::new(&call, &derived).verify(&layout, &[column.data_type()], call.run(&column));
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

fn any_where_finds_a_row_in_any_batch(t: &Tester) {
    t.repeat(12, |rng| {
        let rows = text::short_rows(rng, MIXED, 60, 12);
        let needle = text::text(rng, &["a", "b", "é"], 4);
        let expected = rows.iter().flatten().any(|row| row.to_lowercase().contains(&needle));
        let holds = |slice: &DeviceArray<ArrayRef>| contains(&to_lower(slice)?, &needle);
        let batches: Vec<_> = rows.chunks(25).map(|rows| Layout::random(rng).build(rows)).collect();
        assert_eq!(any_where(&t.engine.bind(&batches), holds).unwrap(), expected, "{needle:?}");
        let uploaded = t.upload(&Layout::random(rng).build(&rows));
        assert_eq!(any_where(&uploaded, holds).unwrap(), expected, "{needle:?}");
    });
}

fn any_where_stops_uploading_once_decided(t: &Tester) {
    const BYTES: u64 = 20_000 * 1_000;
    let mut rows = vec!["-".repeat(1_000); 20_000];
    (rows[10], rows[19_999]) = ("early".into(), "late".into());
    let rows = StringArray::from(rows);
    let search = |prefix| {
        let (before, mut seen) = (t.engine.stats().uploaded_bytes, 0);
        let found = any_where(&t.engine.bind(&rows), |slice| {
            seen += slice.len();
            starts_with(slice, prefix)
        });
        (found.unwrap(), seen, t.engine.stats().uploaded_bytes - before)
    };
    let (found, seen, uploaded) = search("early");
    assert!(found && seen < 10_000 && uploaded < BYTES / 2, "{seen} rows, {uploaded} bytes");
    for (prefix, expected) in [("late", true), ("never", false)] {
        let (found, seen, uploaded) = search(prefix);
        assert_eq!((found, seen, uploaded > BYTES * 9 / 10), (expected, 20_000, t.on_gpu()));
    }
}

/// Unpacked whole, the column would have 4 GiB.
fn any_where_unpacks_a_dictionary_slice_by_slice(t: &Tester) {
    let values = StringArray::from(vec!["-".repeat(1 << 20), "hit".into(), "-".repeat(9 << 20)]);
    let key = |row| [(1, None), (3, Some(2)), (11, Some(1))].into_iter().find(|(at, _)| *at == row);
    let keys = Int8Array::from_iter((0..4_096).map(|row| key(row).map_or(Some(0), |(_, key)| key)));
    let (column, mut lengths) = (DictionaryArray::new(keys, Arc::new(values)), Vec::new());
    let found = any_where(&t.engine.bind(&column), |slice| {
        lengths.push(slice.len());
        starts_with(slice, "hit")
    });
    // Under 4 MiB; one row that is over 8; under 16.
    assert_eq!((found.unwrap(), lengths), (true, vec![3, 1, 16]));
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
