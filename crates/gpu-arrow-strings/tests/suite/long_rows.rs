//! Rows that the kernels cut into chunks: over 1 or 2 KB for regexes, and over 16 KB for needles.

use fastrand::Rng;
use gpu_arrow_strings::expr::col;
use gpu_arrow_strings::{Regex, regexp_is_match};
use test_kit::{Rows, rows_of};

use crate::harness::calls::{self, Pattern};
use crate::harness::layout::Layout;
use crate::harness::patterns::{self, AMBIGUOUS, LINES, UNICODE};
use crate::harness::text::{self, Alphabet, MIXED, pick};
use crate::harness::{Tester, assert_values, batch_of};

/// Those of a small column are half as long.
const CHUNK_BYTES: usize = 480;

on_both_back_ends!(
    every_function_on_long_rows,
    needles_across_chunk_edges,
    runs_of_a_self_overlapping_needle,
    short_matches_across_chunk_edges,
    a_first_match_that_ends_past_the_probe,
    matches_that_span_many_chunks,
    matches_that_depend_on_all_that_came_before,
    generated_patterns,
    generated_patterns_that_never_settle,
    a_match_at_every_byte,
    several_regexes_on_both_sides_of_the_threshold,
    a_quadratic_search_is_still_answered,
);

fn marked_rows(rng: &mut Rng, marks: Alphabet, longest: usize) -> Rows {
    let long = [text::near(rng, 2_048), rng.usize(3_000..9_000), longest].map(|bytes| {
        let filler = pick(rng, &["x", "x", "ж", "語"]);
        let period = pick(rng, &[CHUNK_BYTES, CHUNK_BYTES, 1_024]);
        text::marked(rng, filler, marks, period, bytes)
    });
    text::among_short_rows(rng, marks, long.to_vec())
}

fn check_patterns(t: &Tester, marks: Alphabet, patterns: &[&str]) {
    t.repeat(1, |rng| {
        for pattern in patterns {
            let longest = rng.usize(10_000..24_000);
            let rows = marked_rows(rng, marks, longest);
            let template = pick(rng, &["#", "[$0]", "$1$1"]);
            let calls = calls::with_pattern(&Pattern::new(pattern), template, text::max(rng));
            t.check(rng, &rows, &calls);
        }
    });
}

fn every_function_on_long_rows(t: &Tester) {
    t.repeat(1, |rng| {
        let long = [2_049, 16_385, 60_000].map(|bytes| text::text(rng, MIXED, bytes));
        let rows = text::among_short_rows(rng, MIXED, long.to_vec());
        let text = pick(rng, &Layout::UNPACKED).build(&rows);
        t.check_catalogue(rng, &text);
    });
}

/// A row's own thread reads 128 bytes, and up to 512 more to finish the match that decides the row.
fn a_first_match_that_ends_past_the_probe(t: &Tester) {
    t.repeat(1, |rng| {
        let row = |end: usize| format!("{}{}", "a".repeat(end), "-".repeat(3_000));
        let long = [127, 128, 129, 400, 639, 640, 641, 700].map(row);
        let rows = text::among_short_rows(rng, &["a", "-"], long.to_vec());
        for (pattern, max) in [("^(a+)", None), ("(a+)", Some(1))] {
            t.check(rng, &rows, &calls::with_pattern(&Pattern::new(pattern), "<$1>", max));
        }
    });
}

fn needles_across_chunk_edges(t: &Tester) {
    t.repeat(6, |rng| {
        let needle = pick(rng, &["-", "<=>", "aba", "é😀é", "a needle of over thirty-two bytes"]);
        let longest = pick(rng, &[16_384, 17_000, 45_000]);
        let rows = marked_rows(rng, &[needle, needle, &needle.repeat(3), "ab"], longest);
        let calls = calls::with_needle(needle, pick(rng, &["", "<ß>"]), text::max(rng));
        t.check(rng, &rows, &calls);
    });
}

/// Which occurrences count in a chunk depends on where the run began.
fn runs_of_a_self_overlapping_needle(t: &Tester) {
    t.repeat(1, |rng| {
        for (unit, needle) in [("a", "aa"), ("a", "aaaaaaa"), ("ab", "ababa")] {
            let mut run = |bytes: usize| unit.repeat(text::near(rng, bytes / unit.len()));
            let rows = rows_of([run(16_384), format!("{}x{}", run(7_001), run(160_000))]);
            let calls = calls::with_needle(needle, "#", text::max(rng));
            t.check(rng, &rows, &calls);
        }
    });
}

fn short_matches_across_chunk_edges(t: &Tester) {
    let marks = &["12345", " été ", "k=vv;", "\r\n", "\n\n", "😀7"];
    let patterns = [r"\d+", r"\b(été)\b", "(k)=(v*)", "(?mR)$", r"(?m)^\w", r"(\d{2})|\s"];
    check_patterns(t, marks, &patterns);
}

fn matches_that_span_many_chunks(t: &Tester) {
    let marks = &["foo", "bar", "foo", "bar", "barfoo", "\n"];
    let patterns = ["foo.*bar", "foo(.*?)bar", "(?s)^(.*)foo(.*)$", r"([^\n]+)\n", r"bar\z"];
    check_patterns(t, marks, &patterns);
}

fn matches_that_depend_on_all_that_came_before(t: &Tester) {
    let patterns = [r#""([^"]*)""#, r#"^(?:[^"]*"[^"]*")*[^"]*$"#, "(?s)(...)", r"(?s)^(?:..)*$"];
    check_patterns(t, &["\"", "\"", "\"\"", ","], &patterns);
}

/// The anchor makes each state depend on the row's start, and the repeat makes matches long.
fn generated_patterns_that_never_settle(t: &Tester) {
    t.allow_cpu_share(0.15);
    t.repeat(12, |rng| {
        let dialect = pick(rng, &[&AMBIGUOUS, &LINES, &UNICODE]);
        let shape = pick(rng, &["(?s:...)(?:P)?", "^(?:P|(?s:.))*", "^(?s:..)*(?:P)$"]);
        let pattern = Pattern::new(&shape.replace('P', &dialect.pattern(rng)));
        let long = [rng.usize(2_049..3_000), 512 * rng.usize(6..12)];
        let rows = rows_of(long.map(|bytes| text::text(rng, dialect.text, bytes)));
        let calls = calls::with_pattern(&pattern, &patterns::template(rng), text::max(rng));
        t.check(rng, &rows, &calls);
    });
}

fn generated_patterns(t: &Tester) {
    t.allow_cpu_share(0.15);
    t.repeat(16, |rng| {
        let dialect = pick(rng, &[&AMBIGUOUS, &LINES, &UNICODE]);
        let pattern = Pattern::new(&dialect.pattern(rng));
        let long = [rng.usize(2_049..3_000), rng.usize(3_000..6_000)];
        let rows = rows_of(long.map(|bytes| text::text(rng, dialect.text, bytes)));
        let calls = calls::with_pattern(&pattern, &patterns::template(rng), text::max(rng));
        t.check(rng, &rows, &calls);
    });
}

fn a_match_at_every_byte(t: &Tester) {
    let rows = rows_of(["a".repeat(20_000), "é".into(), "aé".repeat(1_000)]);
    t.check_in(Layout::PLAIN, &rows, &calls::with_needle("a", "bc", None));
    for pattern in ["(.)", "x*"] {
        t.check_in(Layout::PLAIN, &rows, &calls::with_pattern(&Pattern::new(pattern), "$1-", None));
    }
}

/// Each match is one byte long, but is known only at the end of the row.
fn a_quadratic_search_is_still_answered(t: &Tester) {
    t.allow_cpu_share(0.5);
    let rows = rows_of([&"A".repeat(6_000), "AAa", &"A".repeat(2_000), "", "A"]);
    let calls = ["regexp_count", "regexp_split"].map(|name| calls::search(name, ".*[^A-Z]|[A-Z]"));
    t.check_in(Layout::PLAIN, &rows, &calls);
}

/// The host measures the rows for a select with several regexes, which then wait for nothing.
fn several_regexes_on_both_sides_of_the_threshold(t: &Tester) {
    let patterns = [r"b\d$", r"\d[xy]", r"^a*\d"];
    for (layout, longest) in Layout::UNPACKED.into_iter().cycle().zip([1_023, 1_024, 1_025, 9_000])
    {
        let rows = rows_of(["a".repeat(longest - 2) + "b1", "a1x".into(), String::new()]);
        let select = patterns.iter().fold(t.select(), |select, pattern| {
            select.output(
                *pattern,
                regexp_is_match(&col("s"), &Regex::new(pattern).unwrap()).unwrap(),
            )
        });
        let answers = select.run(&batch_of([("s", layout.build(&rows))])).unwrap();
        for pattern in patterns {
            let expected = calls::expected(&calls::search("regexp_is_match", pattern), &rows);
            assert_values(&answers[pattern], &expected, &(pattern, longest));
        }
    }
}
