//! Stopping a call in the middle of a row.

use std::cell::Cell;

use arrow::array::StringArray;
use arrow::error::Result;
use gpu_arrow_strings::sets::*;
use gpu_arrow_strings::*;

use crate::harness::builder;

/// Finding all its matches in a run of capitals is quadratic.
const QUADRATIC: &str = ".*[^A-Z]|[A-Z]";

/// The check says to stop only once, and later than a call asks between its few chunks.
#[track_caller]
fn assert_stops<T>(call: impl FnOnce() -> Result<T>) {
    let asked = Cell::new(0);
    let result = interop::interruptible(move || asked.replace(asked.get() + 1) == 10, call);
    let error = result.err().expect("the call is stopped").to_string();
    assert!(error.contains("interrupted"), "{error}");
}

#[test]
fn each_loop_over_matches_or_rules_stops_within_a_row() {
    let engine = builder(Backend::Cpu).cpu_threads(1).build().unwrap();
    let (row, regex) =
        (StringArray::from(vec!["A".repeat(60_000)]), Regex::new(QUADRATIC).unwrap());
    let row = engine.bind(&row);
    assert_stops(|| regexp_count(&row, &regex));
    assert_stops(|| regexp_replace(&row, &regex, "-"));
    assert_stops(|| regexp_split(&row, &regex));
    assert_stops(|| text::regexp_extract_all(&row, &regex, 0));

    let words = StringSet::new(["A".into(), "A".repeat(9_000) + "B"]).unwrap();
    assert_stops(|| count_any(&row, &words));
    assert_stops(|| replace_many(&row, &words, ["-"]));
    assert_stops(|| contains_any(&row, &words.clone().with_whole_words(true)));

    let rules = RegexSet::new((0..1_000).map(|rule| format!("[A-Z][^A-Z]{{{}}}", 1 + rule % 3)));
    let rules = rules.unwrap();
    assert_stops(|| regexp_first_match(&row, &rules));
    assert_stops(|| regexp_which_match(&row, &rules));
    assert_stops(|| regexp_first_captures(&row, &rules));

    let long = StringArray::from(vec!["A".repeat(2 << 20)]);
    assert_stops(|| count(&engine.bind(&long), "A"));
    assert_stops(|| replace(&engine.bind(&long), "A", "B"));
    assert_eq!(
        regexp_count(&engine.bind(&StringArray::from(vec!["AB"])), &regex).unwrap().value(0),
        2
    );
}

/// A thread that went on with its row would take hours.
#[test]
fn the_other_threads_of_a_call_stop_too() {
    let engine = builder(Backend::Cpu).cpu_threads(3).build().unwrap();
    let (slow, quick) = ("A".repeat(2 << 20), "a".repeat(2 << 20));
    // The caller takes the first row. After a quick one, it mostly has to wait for the others.
    for first in [&slow, &quick] {
        let rows = StringArray::from_iter_values([first, &slow, &slow]);
        assert_stops(|| regexp_count(&engine.bind(&rows), &Regex::new(QUADRATIC)?));
    }
}

#[test]
fn a_row_that_the_gpu_leaves_to_the_cpu_stops() {
    let engine = builder(Backend::Gpu).copy_threads(1).build().unwrap();
    let (row, regex) =
        (StringArray::from(vec!["A".repeat(20_000)]), Regex::new(QUADRATIC).unwrap());
    assert_stops(|| regexp_count(&engine.bind(&row), &regex));
    let uploaded = engine.upload(&row).unwrap();
    assert_stops(|| regexp_count(&uploaded, &regex));
}
