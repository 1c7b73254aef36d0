//! Counting, replacing, splitting and extracting by one class of characters, or by its runs, which needs no automaton.

use test_kit::{Call, rows_of};

use crate::harness::Tester;
use crate::harness::calls::Pattern;
use crate::harness::layout::Layout;
use crate::harness::text::{self, Alphabet, pick};

on_both_back_ends!(classes_of_every_width, patterns_that_are_nearly_runs, runs_end_with_their_rows);

/// Members and others of each width, for most of the classes below.
const CHARACTERS: Alphabet = &[
    "a",
    "a",
    "1",
    " ",
    "\0",
    "\x7f",
    "\u{80}",
    "é",
    "٣",
    "語",
    "\u{2003}",
    "😀",
    "𝟗",
    "\u{10FFFF}",
];

fn calls(pattern: &str, with: &str) -> [Call; 5] {
    let pattern = Pattern::new(pattern);
    let [split, all, count, any] = ["split", "extract_all", "count", "is_match"]
        .map(|name| pattern.call(&format!("regexp_{name}")));
    [pattern.replacing(with), split, all, count, any]
}

fn check(t: &Tester, patterns: &[String]) {
    t.repeat(1, |rng| {
        for pattern in patterns {
            let [common, rare] = [(); 2].map(|()| pick(rng, CHARACTERS));
            let mut rows = text::ragged_rows(rng, CHARACTERS);
            rows.push(Some(text::marked(rng, common, &[rare], 1_024, 9_000)));
            let calls = calls(pattern, pick(rng, &["", "#", "é語", "<six.>"]));
            t.check_in(Layout::PLAIN, &rows, &calls);
            t.check(rng, &rows, &calls);
            let pages =
                rows_of([2_000, 0, 1_024, 700].map(|bytes| text::text(rng, CHARACTERS, bytes)));
            t.check(rng, &[pages, vec![None]].concat(), &calls);
        }
    });
}

fn classes_of_every_width(t: &Tester) {
    let classes =
        [r"\d", r"\s", r"\W", "[a1]", "[^a]", r"(?-u:\w)", r"[\x00\x7f]", "(?s:.)", "(?i:É)", "😀"];
    let forms = |class| [format!("({class})"), format!("{class}+"), format!("(({class})+)")];
    check(t, &Vec::from_iter(classes.into_iter().flat_map(forms)));
}

fn patterns_that_are_nearly_runs(t: &Tester) {
    let patterns =
        [r"\d*", r"\d+?", r"(?U)\d+", r"\d{2,}", r"\d{1,2}", "(?:aa)+", "[a&&b]+", r"\d+$"];
    check(t, &patterns.map(String::from));
}

/// Every byte starts a match here, so the text grows all that it can.
fn runs_end_with_their_rows(t: &Tester) {
    let rows = rows_of(["1"].repeat(9_000).into_iter().chain(["", "٣", "٣1", "", "x1", "1x"]));
    t.check_in(Layout::PLAIN, &rows, &calls(r"\d+", "<num>"));
}
