//! Generated patterns, templates and escapes against the `regex` crate and PCRE2.

use std::sync::atomic::{AtomicUsize, Ordering};

use arrow::array::{BooleanArray, StringArray};
use gpu_arrow_strings::{Regex, regexp_is_match};
use test_kit::Options;

use crate::harness::Tester;
use crate::harness::calls::{self, Pattern};
use crate::harness::patterns::{self, AMBIGUOUS, BORROWED, LINES, UNICODE};
use crate::harness::settings::SETTINGS;
use crate::harness::text::{self, MIXED, pick};

on_both_back_ends!(
    the_whole_dialect,
    ascii_classes,
    patterns_on_ragged_rows,
    a_group_repeated_zero_times_keeps_its_number,
    an_empty_match_inside_a_character_hides_no_other,
    replacement_templates,
    backslash_z_among_other_escapes,
    scrambled_syntax_means_what_it_does_in_the_regex_crate,
);

/// At scale 100 this checks over 100 million pairs of a row and a pattern.
fn the_whole_dialect(t: &Tester) {
    t.allow_cpu_share(0.05);
    let row_count = (48 * SETTINGS.scale).min(4_200);
    // Wide columns take two of the functions each, which buys more patterns in the same time.
    let functions = if row_count > 1_000 { 2 } else { usize::MAX };
    let pairs = AtomicUsize::new(0);
    t.repeat(270, |rng| {
        let dialect = pick(rng, &[&AMBIGUOUS, &LINES, &UNICODE, &BORROWED]);
        let flags = pick(rng, &["", "", "", "i", "m", "s", "x", "mR", "imsR"]);
        let flags = if dialect.is_borrowed { &flags.replace('R', "") } else { flags };
        let pattern = Pattern::with_flags(&dialect.pattern(rng), flags);
        let longest = pick(rng, &[5, 12, 12, 40]);
        let mut rows = text::short_rows(rng, dialect.text, row_count, longest);
        pattern.spare_reference(&mut rows);
        let mut calls = calls::with_pattern(&pattern, &patterns::template(rng), text::max(rng));
        calls.push(pattern.extracting(rng.usize(..pattern.groups())));
        rng.shuffle(&mut calls);
        calls.truncate(functions);
        t.check(rng, &rows, &calls);
        pairs.fetch_add(rows.iter().flatten().count(), Ordering::Relaxed);
    });
    println!("{} row-and-pattern pairs checked: {}", pairs.into_inner(), t.engine.stats());
}

fn ascii_classes(t: &Tester) {
    t.repeat(40, |rng| {
        let options = Options::default().with("ascii", true).with("flags", pick(rng, &["", "i"]));
        // The reference's classes would not be valid without Unicode.
        let pattern = UNICODE.pattern(rng).replace(r"(?-u:\w)", r"[^\W\d]");
        let pattern = Pattern::with_options(&pattern, options);
        let rows = text::short_rows(rng, UNICODE.text, 48, 12);
        t.check(rng, &rows, &calls::with_pattern(&pattern, "<$0>", None));
    });
}

fn patterns_on_ragged_rows(t: &Tester) {
    t.allow_cpu_share(0.1);
    t.repeat(24, |rng| {
        let dialect = pick(rng, &[&AMBIGUOUS, &LINES, &UNICODE]);
        let pattern = Pattern::new(&dialect.pattern(rng));
        let rows = text::ragged_rows(rng, dialect.text);
        let calls = calls::with_pattern(&pattern, &patterns::template(rng), text::max(rng));
        t.check(rng, &rows, &calls);
    });
}

fn a_group_repeated_zero_times_keeps_its_number(t: &Tester) {
    t.repeat(1, |rng| {
        for pattern in ["(a){0}(b)", "((a)b){0}(a+)(?<n>b){0}(.)", "a{0}b"] {
            let rows = text::short_rows(rng, AMBIGUOUS.text, 40, 8);
            t.check(rng, &rows, &calls::with_pattern(&Pattern::new(pattern), "$1,$2,$3,$5", None));
        }
    });
}

fn an_empty_match_inside_a_character_hides_no_other(t: &Tester) {
    let rows = StringArray::from(vec!["_Σa", "aΣb"]);
    let regex = Regex::new(r"_\pLa|(?-u:\B)").unwrap();
    let found = regexp_is_match(&t.engine.bind(&rows), &regex).unwrap();
    assert_eq!(found, BooleanArray::from(vec![true, false]));
}

fn replacement_templates(t: &Tester) {
    let patterns = [r"(a)(?<n>b)?(?<n_1>é*)", "(?<n>a)b", "()(a)()()()()()()()(b)?"];
    let patterns = patterns.map(Pattern::new);
    let pieces =
        &["$", "$", "$", "{", "}", "${", "0", "1", "2", "10", "n", "_1", "é", "\\", "99999999999"];
    t.repeat(60, |rng| {
        let rows = text::short_rows(rng, MIXED, 20, 20);
        let calls =
            patterns.each_ref().map(|own| own.replacing(&text::text_up_to(rng, pieces, 14)));
        t.check(rng, &rows, &calls);
    });
}

fn backslash_z_among_other_escapes(t: &Tester) {
    let pieces = [r"\Z", r"\Z", r"\\", r"\\", "Z", "z", "|", r"[\\Z]", r"\p{Z}", r"\pZ", r"\n"];
    t.repeat(60, |rng| {
        let ours: Vec<&str> = (0..rng.usize(1..5)).map(|_| pick(rng, &pieces)).collect();
        let twin = ours.iter().map(|piece| if *piece == r"\Z" { r"\z" } else { piece });
        let pattern = Pattern::equivalent_to(&ours.concat(), &twin.collect::<String>());
        let rows = text::short_rows(rng, &["\\", "Z", "z", " ", "\n"], 60, 4);
        t.check(rng, &rows, &[pattern.call("regexp_is_match"), pattern.replacing("<$0>")]);
    });
}

fn scrambled_syntax_means_what_it_does_in_the_regex_crate(t: &Tester) {
    let pieces = r"a b é ( ) ( ) [ [ ] ] { } 1 , ? * + | ^ $ \ . - - && : = (? (?-u) (?x) x \xFF #";
    let pieces = Vec::from_iter(pieces.split(' ').chain([" ", "\n"]));
    // `misread.rs` and `look_around.rs` have the syntax on which we differ.
    let differs = regex::Regex::new(r"\{|\\[0-9]|[*+?}]\s*\+|\?=|--|&&").unwrap();
    t.repeat(1_500, |rng| {
        let pattern = text::text_up_to(rng, &pieces, 12);
        let (ours, theirs) = (Regex::new(&pattern).is_ok(), regex::Regex::new(&pattern).is_ok());
        assert!(ours == theirs || differs.is_match(&pattern), "{pattern:?}");
        if ours && theirs && !pattern.contains('+') {
            let rows = text::short_rows(rng, &pieces, 20, 8);
            t.check(rng, &rows, &[Pattern::new(&pattern).call("regexp_count")]);
        }
    });
}
