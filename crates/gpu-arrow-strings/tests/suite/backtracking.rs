//! Patterns that have no DFA.

use fastrand::Rng;
use gpu_arrow_strings::{RegexPath, RegexUse};
use test_kit::rows_of;

use crate::harness::Tester;
use crate::harness::calls::{self, Pattern};
use crate::harness::layout::Layout;
use crate::harness::patterns::{self, AMBIGUOUS, LINES, UNICODE};
use crate::harness::settings::{SETTINGS, rng};
use crate::harness::text::{self, TWO_LETTERS, pick};

on_both_back_ends!(
    generated_patterns,
    generated_patterns_on_long_rows,
    a_lenient_dollar,
    blow_ups,
    keywords_with_hundreds_of_distinct_characters,
    paths_that_multiply_are_tried_once,
    a_search_past_its_limits_is_still_answered,
);

/// It matches where `pattern` does in the tests' text, but has too many classes for a DFA.
pub fn without_dfa(pattern: &str) -> String {
    format!("(?:{pattern})|{}+", String::from_iter(('\u{3400}'..).take(130)))
}

fn check(t: &Tester, rng: &mut Rng, pattern: &Pattern, rows: &[Option<String>]) {
    assert_eq!(pattern.ours.path_for(RegexUse::Groups), RegexPath::Backtrack, "{pattern:?}");
    let calls = calls::with_pattern(pattern, &patterns::template(rng), text::max(rng));
    t.check(rng, rows, &calls);
}

fn generated_patterns(t: &Tester) {
    t.repeat(120, |rng| {
        let dialect = pick(rng, &[&AMBIGUOUS, &LINES, &UNICODE]);
        let flags = pick(rng, &["", "", "", "i", "m", "s", "mR"]);
        let pattern = Pattern::with_flags(&without_dfa(&dialect.pattern(rng)), flags);
        let longest = pick(rng, &[5, 12, 40, 100]);
        let rows = text::short_rows(rng, dialect.text, (32 * SETTINGS.scale).min(500), longest);
        check(t, rng, &pattern, &rows);
    });
}

fn generated_patterns_on_long_rows(t: &Tester) {
    t.allow_cpu_share(0.15);
    t.repeat(16, |rng| {
        let dialect = pick(rng, &[&AMBIGUOUS, &LINES, &UNICODE]);
        let pattern = Pattern::new(&without_dfa(&dialect.pattern(rng)));
        let long = [rng.usize(2_040..2_060), rng.usize(3_000..6_000)];
        let rows = rows_of(long.map(|bytes| text::text(rng, dialect.text, bytes)));
        check(t, rng, &pattern, &rows);
    });
}

fn a_lenient_dollar(t: &Tester) {
    let rng = &mut rng(0);
    let rows = text::short_rows(rng, &["a", "b", "\n"], 80, 5);
    for pattern in ["(a)$", r"(b?)$\n?", "$", r"(\n)+$"] {
        check(t, rng, &Pattern::lenient(&without_dfa(pattern)), &rows);
    }
}

fn blow_ups(t: &Tester) {
    let rng = &mut rng(0);
    let mut rows = text::short_rows(rng, &["a", "b", "abbabaab", "babbbaaa", "é", "key"], 60, 400);
    rows.extend(text::short_rows(rng, &["b", "x"], 200, 40));
    rows.push(Some(text::text(rng, TWO_LETTERS, 3_000)));
    rows.push(Some(text::marked(rng, "x", &["key", "key=abababab "], 1_024, 9_000)));
    let secret = r"(?i)[\w.-]{0,50}?key[ \w.-]{0,20}[\s=]{0,5}([a-z0-9]{8})(?:\s|$)";
    for pattern in ["[ab]*a[ab]{30}", "([ab]{25})(a)[ab]*", "(.{0,200})key.{0,200}", secret] {
        check(t, rng, &Pattern::new(pattern), &rows);
    }
}

fn keywords_with_hundreds_of_distinct_characters(t: &Tester) {
    let rng = &mut rng(0);
    let letters = Vec::from_iter(('一'..).take(3_000).map(String::from));
    let letters = Vec::from_iter(letters.iter().map(String::as_str));
    for count in [50, 600] {
        let words = Vec::from_iter((0..count).map(|_| text::text(rng, &letters, 12)));
        let pieces = words.iter().flat_map(|word| [word, &word[..6], " ", "😀"]);
        let rows = text::short_rows(rng, &Vec::from_iter(pieces), 100, 60);
        for pattern in [format!("({})+", words.join("|")), format!(r"\b({})\w?", words.join("|"))] {
            check(t, rng, &Pattern::new(&pattern), &rows);
        }
    }
}

/// None of these rows may reach the limit of work.
fn paths_that_multiply_are_tried_once(t: &Tester) {
    let rows = rows_of([&"a".repeat(200), &"a ".repeat(400), &"ab".repeat(900), "aaax"]);
    for pattern in ["(a|aa)+x", "(.*?) (.*?) (.*?) (.*?) (.*?)x", "(.*) (.*) (.*)x", "([^x]*)x"] {
        check(t, &mut rng(0), &Pattern::new(&without_dfa(pattern)), &rows);
    }
}

fn a_search_past_its_limits_is_still_answered(t: &Tester) {
    t.allow_cpu_share(0.5);
    // Too many open choices, and too many steps for each byte.
    for (pattern, row) in [("(ab)*a", "ab".repeat(300)), (".{0,1500}x", "a".repeat(2_000))] {
        let call = Pattern::new(&without_dfa(pattern)).call("regexp_captures");
        let before = t.engine.stats().cpu_rows;
        t.check_in(Layout::PLAIN, &rows_of([&row, "abax"]), &[call]);
        assert!(t.engine.stats().cpu_rows > before);
    }
}
