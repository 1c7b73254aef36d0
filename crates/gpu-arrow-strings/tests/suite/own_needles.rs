//! Searches in which each row has a needle of its own.

use arrow::array::{ArrayRef, BooleanArray, Int32Array, StringArray};
use fastrand::Rng;
use gpu_arrow_strings::{contains, ends_with, find, starts_with};
use test_kit::{Options, Rows, rows_of};

use crate::harness::case::Case;
use crate::harness::layout::Layout;
use crate::harness::text::{self, MIXED, TWO_LETTERS, pick};
use crate::harness::{Tester, assert_refused};

on_both_back_ends!(needles_cut_from_their_rows, long_rows_and_long_needles, written_out_answers);

fn check(t: &Tester, rng: &mut Rng, rows: &Rows, needles: &Rows) {
    let columns = [rows, needles].map(|own| Layout::random(rng).build(own));
    let check = |name, options| Case::on_columns(name, options, &columns.each_ref()).check(t);
    for name in ["contains", "starts_with", "ends_with", "find"] {
        check(name, Options::default());
    }
    let start = rng.usize(..6);
    check("find", Options::default().with("start", start).with("end", start + rng.usize(..40)));
}

/// The row's start, its end, its middle or all of it, and perhaps a character more.
fn needle_from(rng: &mut Rng, row: &Option<String>) -> Option<String> {
    let row = row.as_deref().unwrap_or("a");
    let mut cuts = [0, row.len()]
        .map(|end| if rng.bool() { end } else { row.floor_char_boundary(rng.usize(..=row.len())) });
    cuts.sort_unstable();
    let more = pick(rng, &["", "", "", "a", "é"]);
    (rng.u8(..12) > 0).then(|| format!("{}{more}", &row[cuts[0]..cuts[1]]))
}

fn needles_cut_from_their_rows(t: &Tester) {
    t.repeat(8, |rng| {
        let (alphabet, count) = (pick(rng, &[MIXED, TWO_LETTERS]), pick(rng, &[31, 33, 300]));
        let rows = text::short_rows(rng, alphabet, count, 70);
        let needles = rows.iter().map(|row| needle_from(rng, row)).collect();
        check(t, rng, &rows, &needles);
    });
}

/// A row on which a search is quadratic may go to the CPU.
fn long_rows_and_long_needles(t: &Tester) {
    t.allow_cpu_share(0.2);
    t.repeat(1, |rng| {
        let long = [3_000, 20_000, 70_000].map(|bytes| text::text(rng, MIXED, bytes));
        let mut rows = text::among_short_rows(rng, MIXED, long.to_vec());
        let mut needles = Rows::from_iter(rows.iter().map(|row| needle_from(rng, row)));
        rows.extend(rows_of(["a".repeat(20_000) + "b", "a".repeat(20_000)]));
        needles.extend(rows_of(vec!["a".repeat(5_000) + "b"; 2]));
        check(t, rng, &rows, &needles);
    });
}

fn written_out_answers(t: &Tester) {
    let rows = StringArray::from(vec![Some("déjà vu"), Some("ab"), Some("ab"), Some(""), None]);
    let needles = StringArray::from(vec![Some("vu"), Some("abc"), None, Some(""), Some("")]);
    let mask = |first| BooleanArray::from(vec![Some(first), Some(false), None, Some(true), None]);
    let bound = t.engine.bind(&rows);
    assert_eq!(contains(&bound, &needles).unwrap(), mask(true));
    assert_eq!(starts_with(&bound, &needles).unwrap(), mask(false));
    let uploaded = [&rows, &needles].map(|own| t.engine.upload(own).unwrap());
    assert_eq!(ends_with(&uploaded[0], &uploaded[1]).unwrap().download().unwrap(), mask(true));
    let positions = Int32Array::from(vec![Some(5), Some(-1), None, Some(0), None]);
    assert_eq!(find(&bound, &needles).unwrap(), positions);

    assert_refused(contains(&bound, &needles.slice(0, 2)), "5 rows and 2");
    let column: ArrayRef = Layout::PLAIN.build(&rows_of(["a"]));
    let twice =
        Case::on_columns("find", Options::default().with("pattern", "a"), &[&column, &column]);
    twice.assert_refused(t, "\"pattern\"");
}
