//! `dollar_before_final_newline` and `\Z`.

use arrow::array::StringArray;
use gpu_arrow_strings::{Regex, RegexOptions, regexp_replace};
use test_kit::Rows;

use crate::harness::Tester;
use crate::harness::calls::{self, Pattern};
use crate::harness::patterns::{self, Dialect};
use crate::harness::text::{self, pick};

/// Only what [`Pattern::lenient`] can rewrite.
const DOLLARS: Dialect = Dialect {
    atoms: &["a", "a", "b", "é", ".", r"\n", r"\s", r"[\s\S]", "[^a]", "$", "$", "$", ""],
    assertions: &["$", "(?m:$)", "(?m:$)", "(?m:^)", "^", r"\z", r"\Z", r"\b"],
    flags: &["", "i"],
    text: &["a", "a", "b", "é", " ", "\n", "\n"],
    is_borrowed: false,
};

on_both_back_ends!(
    written_out_answers,
    generated_patterns,
    everyday_patterns_on_rows_of_lines,
    rows_with_control_characters,
    long_rows
);

fn written_out_answers(t: &Tester) {
    let rows = StringArray::from(vec!["a", "a\n", "a\na\n", "a\n\n", "\n", "a\r\n"]);
    let answers = [
        ("a$", "", ["<a>", "<a>\n", "a\n<a>\n", "a\n\n", "\n", "a\r\n"]),
        ("[ab]$", "", ["<a>", "<a>\n", "a\n<a>\n", "a\n\n", "\n", "a\r\n"]),
        ("^a$", "", ["<a>", "<a>\n", "a\na\n", "a\n\n", "\n", "a\r\n"]),
        ("$", "", ["a<>", "a<>\n<>", "a\na<>\n<>", "a\n<>\n<>", "<>\n<>", "a\r<>\n<>"]),
        (r"$\n", "", ["a", "a<\n>", "a\na<\n>", "a\n<\n>", "<\n>", "a\r<\n>"]),
        (r"a\Z", "", ["<a>", "a\n", "a\na\n", "a\n\n", "\n", "a\r\n"]),
        (r"a\z", "m", ["<a>", "a\n", "a\na\n", "a\n\n", "\n", "a\r\n"]),
        ("a$", "m", ["<a>", "<a>\n", "<a>\n<a>\n", "<a>\n\n", "\n", "a\r\n"]),
        ("a(?-m)$", "m", ["<a>", "<a>\n", "a\n<a>\n", "a\n\n", "\n", "a\r\n"]),
        (r"a(?m:$)\na?$", "", ["a", "<a\n>", "<a\na>\n", "<a\n>\n", "\n", "a\r\n"]),
        (r"a[$]|a\$", "", ["a", "a\n", "a\na\n", "a\n\n", "\n", "a\r\n"]),
    ];
    for (pattern, flags, expected) in answers {
        let options = RegexOptions::default().with_dollar_before_final_newline(true);
        let regex = Regex::with_options(pattern, &options.with_flags(flags)).unwrap();
        let marked = regexp_replace(&t.engine.bind(&rows), &regex, "<$0>").unwrap();
        assert_eq!(marked, StringArray::from(expected.to_vec()), "{pattern:?}, flags {flags:?}");
    }
}

fn generated_patterns(t: &Tester) {
    t.allow_cpu_share(0.05);
    t.repeat(90, |rng| {
        let pattern = Pattern::lenient(&DOLLARS.pattern(rng));
        let rows = text::short_rows(rng, DOLLARS.text, 60, 8);
        let calls = calls::with_pattern(&pattern, &patterns::template(rng), text::max(rng));
        t.check(rng, &rows, &calls);
    });
}

fn everyday_patterns_on_rows_of_lines(t: &Tester) {
    let patterns = r"\w+$ \b(\w+)$ \w*$ \s+$ \s*$ \s*?$ (\s*)$(\s*) ([^,]*)$ ^[^,]*$ .*$ ,|$ a$|\s
        (a)$\n$ a$|b\z (?m:^)(\w+)\s*$ (?-u:\s)+$ (?-u:\B)$ \n$";
    t.repeat(1, |rng| {
        let mut rows = text::short_rows(rng, &["a", "b", "é", " ", ",", "\n", "\n"], 150, 12);
        rows.iter_mut().flatten().skip(20).for_each(|row| row.push('\n'));
        for pattern in patterns.split_whitespace().map(Pattern::lenient) {
            t.check(rng, &rows, &calls::with_pattern(&pattern, "<$0|$1>", None));
        }
    });
}

/// The CPU puts a control character in place of a final newline, so rows may hold each already.
fn rows_with_control_characters(t: &Tester) {
    let options = RegexOptions::default().with_dollar_before_final_newline(true);
    for control in ('\0'..' ').filter(|c| *c != '\n') {
        let fill = |text: &str| text.replace('#', &control.to_string());
        let rows = StringArray::from_iter_values(["a#\nb\n", "b\na#\n", "a\n"].map(fill));
        for (pattern, expected) in [
            ("[^b]*?$", ["a#\nb<>\n<>", "b<\na#>\n<>", "<a>\n<>"]),
            (r"a$\n?|#", ["a<#>\nb\n", "b\na<#>\n", "<a\n>"]),
            (r"(?m:^)[^\n]+$\n", ["a#\n<b\n>", "b\n<a#\n>", "<a\n>"]),
        ] {
            let regex = Regex::with_options(&fill(pattern), &options).unwrap();
            let marked = regexp_replace(&t.engine.bind(&rows), &regex, "<$0>").unwrap();
            let expected = StringArray::from_iter_values(expected.map(fill));
            assert_eq!(marked, expected, "{pattern:?} with {control:?}");
        }
    }
}

fn long_rows(t: &Tester) {
    t.repeat(4, |rng| {
        let pattern = pick(rng, &["a$", "$", r"(\w+)$", r"a(?m:$)\n(a?)$"]);
        let row = |ending| {
            let bytes = text::near(rng, 5 * 480 - 2);
            Some(text::text(rng, DOLLARS.text, bytes) + ending)
        };
        let rows: Rows = ["a", "a\n", "a\na\n", "a\n\n"].map(row).to_vec();
        t.check(rng, &rows, &calls::with_pattern(&Pattern::lenient(pattern), "<$0>", None));
    });
}
