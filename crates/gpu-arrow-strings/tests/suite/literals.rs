//! The functions that take a needle, and `char_length`.

use arrow::array::{AsArray, BooleanArray, StringArray};
use arrow::compute::nullif;
use fastrand::Rng;
use gpu_arrow_strings::{CpuReason, replace};
use test_kit::{Call, rows_of};

use crate::harness::Tester;
use crate::harness::calls;
use crate::harness::layout::Layout;
use crate::harness::settings::rng;
use crate::harness::text::{self, ASCII, Alphabet, MIXED, TWO_LETTERS, pick};

on_both_back_ends!(
    short_needles_in_ragged_rows,
    needles_of_1_to_40_bytes,
    a_needle_of_4000_bytes,
    a_needle_past_the_kernels_limit,
    the_empty_needle,
    self_overlapping_needles,
    matches_never_span_rows,
    find_within_every_pair_of_bounds,
    find_within_bounds_in_ragged_rows,
    many_empty_rows,
    a_stretch_that_grows_all_it_can,
    bytes_under_nulls_do_not_grow,
);

fn calls(rng: &mut Rng, needle: &str) -> Vec<Call> {
    let with = pick(rng, &["", "#", "$0", "語é", "a replacement of more than thirty-two bytes"]);
    calls::with_needle(needle, with, text::max(rng))
}

/// Rows of the needle, its near misses and its halves.
fn check_needle(t: &Tester, rng: &mut Rng, needle: &str, filler: Alphabet) {
    let cut = |at| needle.split_at(needle.floor_char_boundary(at));
    let (head, tail) = cut(rng.usize(..needle.len()));
    let spoiled = format!("{head}#{}", &tail[tail.ceil_char_boundary(1)..]);
    let pieces = [needle, needle, &spoiled, head, tail, cut(needle.len() - 1).0];
    let mut rows = text::ragged_rows(rng, &[&pieces[..], filler].concat());
    rows.extend(rows_of(pieces));
    let calls = calls(rng, needle);
    t.check(rng, &rows, &calls);
}

fn short_needles_in_ragged_rows(t: &Tester) {
    t.repeat(30, |rng| {
        let alphabet = pick(rng, &[TWO_LETTERS, ASCII, MIXED]);
        let needle: String = (0..rng.usize(1..5)).map(|_| pick(rng, alphabet)).collect();
        let (rows, mut calls) = (text::ragged_rows(rng, alphabet), calls(rng, &needle));
        calls.push(Call::of("char_length"));
        t.check(rng, &rows, &calls);
    });
}

fn needles_of_1_to_40_bytes(t: &Tester) {
    t.repeat(1, |rng| {
        for bytes in 1..=40 {
            let alphabet = pick(rng, &[TWO_LETTERS, ASCII, MIXED]);
            let mut needle = text::text(rng, alphabet, bytes);
            needle.truncate(needle.floor_char_boundary(bytes));
            needle.push_str(&"z".repeat(bytes - needle.len()));
            check_needle(t, rng, &needle, alphabet);
        }
    });
}

fn a_needle_of_4000_bytes(t: &Tester) {
    t.repeat(2, |rng| {
        let needle = text::text(rng, MIXED, 4_000);
        check_needle(t, rng, &needle, &["x", "é"]);
    });
}

fn a_needle_past_the_kernels_limit(t: &Tester) {
    t.allow_cpu_share(1.0);
    let rng = &mut rng(0);
    let needle = text::text(rng, MIXED, 5_000);
    check_needle(t, rng, &needle, &["x", "é"]);
    let declined = t.engine.stats().cpu_reasons.contains_key(&CpuReason::PatternTooLarge);
    assert_eq!(declined, t.on_gpu());
}

fn the_empty_needle(t: &Tester) {
    t.repeat(5, |rng| {
        let (rows, calls) = (text::ragged_rows(rng, MIXED), calls(rng, ""));
        t.check(rng, &rows, &calls);
    });
}

fn self_overlapping_needles(t: &Tester) {
    t.repeat(12, |rng| {
        let unit = pick(rng, &["a", "ab", "aab", "é"]);
        let needle: String = unit.chars().cycle().take(pick(rng, &[2, 3, 5, 17, 33])).collect();
        let run = unit.repeat(23);
        let rows = text::ragged_rows(rng, &[unit, unit, &run, &run, &run, "x"]);
        let calls = calls(rng, &needle);
        t.check(rng, &rows, &calls);
    });
}

fn matches_never_span_rows(t: &Tester) {
    let rows = (0..140).flat_map(|n| [format!("am{}se", ".".repeat(n)), "a".into(), "m se".into()]);
    let rows = rows_of(rows);
    for layout in Layout::UNPACKED {
        t.check_in(layout, &rows, &calls::with_needle("seam", "#", None));
    }
}

fn finds(needle: &str, start: usize, end: Option<usize>) -> [Call; 2] {
    let within = |call: Call| call.with("start", start).with_some("end", end);
    ["find", "rfind"].map(|name| within(calls::search(name, needle)))
}

fn find_within_every_pair_of_bounds(t: &Tester) {
    let rows = text::short_rows(&mut rng(0), &["a", "é", "😀"], 60, 10);
    let bounds = [0, 1, 2, 3, 5, 1 << 32, usize::MAX];
    for needle in ["", "a", "éa"] {
        for start in bounds {
            let ends = bounds.map(Some).into_iter().chain([None]);
            let calls: Vec<Call> = ends.flat_map(|end| finds(needle, start, end)).collect();
            t.check_in(Layout::PLAIN, &rows, &calls);
        }
    }
}

fn find_within_bounds_in_ragged_rows(t: &Tester) {
    t.repeat(24, |rng| {
        let alphabet = pick(rng, &[ASCII, MIXED]);
        let mut rows = text::ragged_rows(rng, alphabet);
        rows.push(Some(text::text_up_to(rng, alphabet, 20_000)));
        let [start, length] = [(); 2].map(|()| {
            let edge = pick(rng, &[0, 3, 16, 32, 100, 1_024, 4_096]);
            text::near(rng, edge)
        });
        let end = (rng.u8(..4) > 0).then_some(start + length);
        let calls = finds(&text::text_up_to(rng, alphabet, 3), start, end);
        t.check(rng, &rows, &calls);
    });
}

fn many_empty_rows(t: &Tester) {
    let mut rows = vec![Some(String::new()); 20_000];
    for at in [4_095, 4_096, 13_000] {
        rows[at] = Some("ab ßab".into());
    }
    t.check_in(Layout::PLAIN, &rows, calls::of_text());
}

/// The last warp of a block gets 1024 bytes whose output starts at the worst alignment, and whose
/// last occurrence lies mostly past them.
fn a_stretch_that_grows_all_it_can(t: &Tester) {
    for bytes in [4, 8, 16, 32] {
        let needle = format!("{}!", "a".repeat(bytes - 1));
        let filler = "x".repeat(7 * 1024 + bytes - 1 - 15 * bytes);
        let rows = rows_of([needle.repeat(15) + &filler + &needle.repeat(1024 / bytes) + "y"]);
        let with = "#".repeat(bytes + 1);
        t.check_in(Layout::PLAIN, &rows, &[calls::replacing(&needle, &with)]);
    }
}

fn bytes_under_nulls_do_not_grow(t: &Tester) {
    let rows = StringArray::from(vec!["a".repeat(10_000), "a".into()]);
    let rows = nullif(&rows, &BooleanArray::from(vec![true, false])).unwrap();
    let replaced = replace(&t.engine.bind(&rows), "a", "xxxxx").unwrap();
    assert_eq!(replaced.as_string(), &StringArray::from(vec![None, Some("xxxxx")]));
    assert!(replaced.as_string::<i32>().values().len() <= 10_005);
}
