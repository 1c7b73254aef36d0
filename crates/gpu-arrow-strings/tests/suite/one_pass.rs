//! Patterns whose first match, or all of whose matches, the kernels find in one forward pass.

use gpu_arrow_strings::Backend;
use simulated_driver::Card;
use test_kit::{Call, rows_of};

use crate::harness::calls::Pattern;
use crate::harness::layout::Layout;
use crate::harness::patterns::{AMBIGUOUS, LINES, UNICODE};
use crate::harness::settings::SETTINGS;
use crate::harness::text::{self, Alphabet, pick};
use crate::harness::{Tester, builder};

on_both_back_ends!(
    attempts_that_overlap,
    generated_patterns,
    matches_of_every_length,
    a_long_row_among_short_ones
);

fn first_match(pattern: &Pattern) -> Vec<Call> {
    let replace = pattern.replacing("<$0|$1|$3>").with("max", 1);
    vec![pattern.call("regexp_captures"), pattern.extracting(0), replace]
}

fn all_matches(pattern: &Pattern, with: &str) -> Vec<Call> {
    vec![pattern.replacing(with), pattern.call("regexp_split")]
}

fn attempts_that_overlap(t: &Tester) {
    const DIGITS: Alphabet = &["1", "12", "2024", "٣", "-", "-", ".", ".", " ", "x"];
    const REQUESTS: Alphabet = &["GET", "PUT", "P", " ", " ", "/a", " status=", "7", "é"];
    let cases: [(&str, Alphabet); 9] = [
        (r"(\d{4})-(\d{2})-(\d{2})", DIGITS),
        (r"([0-9]{2})-([0-9]{2})(x)", DIGITS),
        (r"(\d+)(?:\.(\d+))?(?:-(\d+)x)?", DIGITS),
        (r"[0-9]+(?:\.[0-9]+)+", DIGITS),
        (r"(.*)-(.*)\.", DIGITS),
        (r"(?:(1)|(2)|-)+\b", DIGITS),
        (r"^(\S+) (\S+?)(?:-(x))?$", DIGITS),
        (r"1[^x]*x|2", DIGITS),
        (r"(GET|POST|PUT) (\S+) status=(\d+)", REQUESTS),
    ];
    t.repeat(2, |rng| {
        for (pattern, alphabet) in cases {
            let (pattern, rows) = (Pattern::new(pattern), text::short_rows(rng, alphabet, 200, 90));
            let calls = [first_match(&pattern), all_matches(&pattern, "#")].concat();
            t.check_in(Layout::PLAIN, &rows, &calls);
            t.check(rng, &rows, &calls);
        }
    });
}

fn generated_patterns(t: &Tester) {
    t.allow_cpu_share(0.05);
    t.repeat(150, |rng| {
        let dialect = pick(rng, &[&AMBIGUOUS, &LINES, &UNICODE]);
        let pattern = Pattern::with_flags(&dialect.pattern(rng), pick(rng, &["", "m"]));
        let rows = text::short_rows(rng, dialect.text, 40, 70);
        let calls = [first_match(&pattern), all_matches(&pattern, pick(rng, &["", "é#"]))];
        t.check_in(Layout::PLAIN, &rows, &calls.concat());
    });
}

/// A match is known to stand only at its end, which may be many steps of sixteen bytes later.
fn matches_of_every_length(t: &Tester) {
    let row = |(before, inside): (usize, usize)| {
        let tag = format!("<{}>", "é".repeat(inside / 2) + &"a".repeat(inside % 2));
        format!("{}{tag}{tag}{}", "-".repeat(before), ["", "<open"][inside % 3 % 2])
    };
    let rows =
        rows_of((0..18).flat_map(|before| (0..70).map(move |inside| (before, inside))).map(row));
    for pattern in ["<([^>]*)>", "<[^>]*>(?:<[^>]*>-)?"].map(Pattern::new) {
        t.check_in(
            Layout::PLAIN,
            &rows,
            &[first_match(&pattern), all_matches(&pattern, "#")].concat(),
        );
    }
}

fn a_long_row_among_short_ones(t: &Tester) {
    let pattern = Pattern::new(r"(\w)=(\d+)");
    for long in [4_090, 4_100, 9_000].map(|bytes| "-".repeat(bytes)) {
        for long in [format!("{long}a=1"), format!("a=1{long}b=2")] {
            let rows = rows_of(["k=12 ", "", "none"].repeat(20).into_iter().chain([&*long]));
            t.check_in(
                Layout::PLAIN,
                &rows,
                &[first_match(&pattern), all_matches(&pattern, "")].concat(),
            );
        }
    }
}

#[test]
fn usual_patterns_take_no_second_pass() {
    // Only the simulated driver tells which kernels have run.
    if SETTINGS.real_driver {
        return;
    }
    let card = Card::fresh();
    Tester::run(builder(Backend::Gpu).ordinal(card.ordinal()), |t| {
        let rows = rows_of(["GET /a status=200 on 2024-01-02 by <b>v1.20</b>; ok"; 3]);
        for pattern in
            [r"(\d{4})-(\d\d)-(\d\d)", r"(GET|POST|PUT) (\S+) status=(\d+)", r"^(\w+) .*$"]
        {
            t.check_in(Layout::PLAIN, &rows, &first_match(&Pattern::new(pattern)));
        }
        for pattern in ["<[^>]*>", r"\d+(?:\.\d+)+", "[;,] *"] {
            t.check_in(Layout::PLAIN, &rows, &all_matches(&Pattern::new(pattern), "#"));
        }
    });
    let kernels = ["regex_first_rows", "regex_marks_rows", "regex_ends_count_rows"];
    assert_eq!(kernels.map(|name| card.has_launched(name)), [true, true, false]);
}
