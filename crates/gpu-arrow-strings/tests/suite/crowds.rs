//! Columns with more rows than the card has threads, where kernels skip, sort and loop.

use fastrand::Rng;
use test_kit::{Call, Rows};

use crate::harness::Tester;
use crate::harness::calls::{self, Pattern};
use crate::harness::layout::Layout;
use crate::harness::settings::{SETTINGS, rng};
use crate::harness::text::{self, ASCII, Alphabet, MIXED, pick};

on_both_back_ends!(
    rare_hits,
    rows_of_unlike_lengths,
    a_long_row_among_them,
    tiles_of_few_rows,
    needles_spliced_everywhere
);

/// More rows than the card has threads.
pub fn size() -> usize {
    if SETTINGS.real_driver { 300_000 } else { 6_000 }
}

/// Short rows, with a longer one here and there.
fn crowd(rng: &mut Rng, alphabet: Alphabet) -> Rows {
    let mut rows = text::short_rows(rng, alphabet, size(), 12);
    for row in rows.iter_mut().step_by(5).flatten() {
        *row += &text::text_up_to(rng, alphabet, 90);
    }
    rows
}

/// Calls whose kernels take another way through a crowd.
pub fn calls() -> Vec<Call> {
    let rare = Pattern::new("(x[yz]+)");
    vec![
        calls::search("contains", "xyz"),
        calls::search("starts_with", "a"),
        calls::search("ends_with", "xyz"),
        rare.extracting(1),
        rare.call("regexp_is_match"),
        Pattern::new("a+b").call("regexp_count"),
        Call::of("char_length"),
        find("xy", false),
        find("ab", true),
    ]
}

fn find(needle: &str, last: bool) -> Call {
    calls::search(if last { "rfind" } else { "find" }, needle)
}

fn rare_hits(t: &Tester) {
    for (seed, spacing) in [30, 70, 400, 2_500].into_iter().enumerate() {
        let rng = &mut rng(seed as u64);
        let mut rows = crowd(rng, ASCII);
        for _ in 0..rows.len() / spacing {
            // Whole, twice over, or across the edge of two rows.
            let (end, start) = pick(rng, &[("xyz", ""), ("xyzxyz", ""), ("xy", "z"), ("", "xyz")]);
            let at = rng.usize(1..rows.len());
            rows[at - 1].get_or_insert_default().push_str(end);
            rows[at].get_or_insert_default().insert_str(0, start);
        }
        t.check_in(Layout::PLAIN, &rows, &calls()[..4]);
    }
}

fn rows_of_unlike_lengths(t: &Tester) {
    let rng = &mut rng(0);
    let rows = crowd(rng, MIXED);
    t.check(rng, &rows, &calls());
}

/// Short rows are searched in tiles of up to 64 KiB. The first row here fits in one, and the second
/// sends the whole column the other way.
fn a_long_row_among_them(t: &Tester) {
    for bytes in [30_000, 66_000] {
        let rng = &mut rng(bytes as u64);
        let mut rows = crowd(rng, MIXED);
        rows[rng.usize(..size())] = Some(text::text(rng, MIXED, bytes) + "xyz");
        t.check_in(Layout::PLAIN, &rows, &searches());
    }
}

/// A tile of these has fewer rows than its block has threads.
fn tiles_of_few_rows(t: &Tester) {
    let rng = &mut rng(0);
    let distinct = text::short_rows(rng, MIXED, 101, 600);
    let rows = Vec::from_iter(distinct.into_iter().cycle().take(size() / 2));
    t.check_in(Layout::PLAIN, &rows, &searches());
}

fn searches() -> Vec<Call> {
    let each =
        |needle: &str| [calls::search("contains", needle), find(needle, false), find(needle, true)];
    ["é", "xyz", "ab ab"].into_iter().flat_map(each).chain([Call::of("char_length")]).collect()
}

fn needles_spliced_everywhere(t: &Tester) {
    t.repeat(1, |rng| {
        for bytes in [1, 2, 3, 7, 8, 9, 31, 32, 33] {
            let needle = format!("{}!", "a".repeat(bytes - 1));
            let rows = text::ragged_rows(rng, &[&needle, &needle, &needle, "a", "!", "é"]);
            let replace = |length| calls::replacing(&needle, &"#".repeat(length));
            let mut calls = Vec::from([0, 1, bytes, 5 * bytes, 7 * bytes].map(replace));
            calls.push(calls::search("split", &needle));
            t.check(rng, &rows, &calls);
            t.check_in(Layout::PLAIN, &rows, &calls[5..]);
        }
    });
}
