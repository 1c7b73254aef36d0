//! Unicode's normal forms, on every character and on marks in every order.

use arrow::array::StringArray;
use gpu_arrow_strings::text::{NormalForm, normalize, strip_accents};
use test_kit::{Call, rows_of};

use crate::harness::Tester;
use crate::harness::layout::Layout;
use crate::harness::text::{self, Alphabet, pick};

on_both_back_ends!(
    every_character_alone_and_decomposed,
    marks_in_every_order,
    a_run_of_marks_too_long_for_a_thread,
    the_examples_of_the_standard,
);

/// Letters that compose, marks of several classes, Hangul, vowel signs of class 0 that compose,
/// excluded composites, and characters that decompose into marks or into much text.
pub const TRICKY: Alphabet = &[
    "a",
    "e",
    "s",
    "<",
    " ",
    "é",
    "ǖ",
    "ṩ",
    "ω",
    "\u{300}",
    "\u{301}",
    "\u{304}",
    "\u{307}",
    "\u{308}",
    "\u{323}",
    "\u{327}",
    "\u{338}",
    "\u{345}",
    "\u{344}",
    "\u{34f}",
    "\u{1100}",
    "\u{1161}",
    "\u{11a8}",
    "가",
    "각",
    "\u{9c7}",
    "\u{9be}",
    "\u{915}",
    "\u{93c}",
    "\u{958}",
    "\u{f73}",
    "\u{212b}",
    "ﬁ",
    "\u{fdfa}",
    "ｶ",
    "\u{ff9e}",
    "\u{1d15e}",
    "\u{1d165}",
    "\u{16d63}",
    "\u{16d67}",
    "\u{16d68}",
    "\u{e0100}",
];

pub fn calls() -> Vec<Call> {
    let forms = ["NFC", "NFD", "NFKC", "NFKD"].map(|form| Call::of("normalize").with("form", form));
    forms.into_iter().chain([Call::of("strip_accents")]).collect()
}

fn every_character_alone_and_decomposed(t: &Tester) {
    // The unified ideographs of the second plane have nothing to normalize.
    let all = Vec::from_iter(('\0'..'\u{20000}').chain('\u{2f800}'..'\u{2fb00}'));
    let rows = rows_of(all.chunks(61).map(String::from_iter));
    let decomposed = crate::harness::calls::expected(&calls()[1], &rows);
    let decomposed = rows_of(decomposed.iter().map(|row| row.as_str()));
    for call in calls() {
        let is_composing = call.options().text("form").ends_with('C');
        t.check_in(Layout::PLAIN, &rows, std::slice::from_ref(&call));
        if is_composing {
            t.check_in(Layout::PLAIN, &decomposed, &[call]);
        }
    }
}

fn marks_in_every_order(t: &Tester) {
    t.repeat(12, |rng| {
        let few = Vec::from_iter((0..pick(rng, &[3, 6, 40])).map(|_| pick(rng, TRICKY)));
        let mut rows = text::short_rows(rng, &few, 150, 30);
        rows.extend(rows_of([64, 130, 900].map(|bytes| text::text(rng, &few, bytes))));
        rows.extend(rows_of(["x".repeat(rng.usize(60..200)) + &text::text(rng, &few, 12)]));
        rng.shuffle(&mut rows);
        t.check(rng, &rows, &calls());
    });
}

fn a_run_of_marks_too_long_for_a_thread(t: &Tester) {
    t.allow_cpu_share(0.34);
    let marked = |pairs| format!("ab{}c", "\u{301}\u{323}".repeat(pairs));
    t.check_in(Layout::PLAIN, &rows_of([900, 50_000, 1].map(marked)), &calls());
    assert!(!t.on_gpu() || t.engine.stats().cpu_rows > 0);
}

/// From the figures of UAX #15.
fn the_examples_of_the_standard(t: &Tester) {
    let rows = StringArray::from(vec!["\u{212b} \u{1e0b}\u{323} \u{1e9b}\u{323} 2\u{2075}"]);
    let rows = t.engine.bind(&rows);
    for (form, expected) in [
        (NormalForm::Nfc, "\u{c5} \u{1e0d}\u{307} \u{1e9b}\u{323} 2\u{2075}"),
        (NormalForm::Nfd, "A\u{30a} d\u{323}\u{307} \u{17f}\u{323}\u{307} 2\u{2075}"),
        (NormalForm::Nfkc, "\u{c5} \u{1e0d}\u{307} \u{1e69} 25"),
        (NormalForm::Nfkd, "A\u{30a} d\u{323}\u{307} s\u{323}\u{307} 25"),
    ] {
        assert_eq!(normalize(&rows, form).unwrap().value(0), expected);
    }
    assert_eq!(strip_accents(&rows).unwrap().value(0), "A d \u{17f} 2\u{2075}");
}
