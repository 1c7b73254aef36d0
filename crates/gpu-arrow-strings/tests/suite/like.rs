//! `like` and `ilike` against arrow's. Both back ends use a lowering of our own.
use test_kit::{Call, rows_of};

use crate::harness::Tester;
use crate::harness::calls;
use crate::harness::layout::Layout;
use crate::harness::text::{self, Alphabet, pick};

on_both_back_ends!(generated_patterns, common_shapes_on_ragged_rows, simple_case_folding);

fn both(pattern: &str) -> [Call; 2] {
    ["like", "ilike"].map(|name| calls::search(name, pattern))
}

fn generated_patterns(t: &Tester) {
    const ALPHABETS: [Alphabet; 4] = [
        &["a", "b", "A"],
        &["a", "%", "_", "\\", "\n"],
        &["a", ".", "*", "$", "^", "(", "[", "\\"],
        &["k", "\u{212A}", "S", "ſ", "ß", "é", "É", "😀"],
    ];
    t.repeat(250, |rng| {
        let alphabet = pick(rng, &ALPHABETS);
        let pattern = text::text_up_to(rng, &[alphabet, &["%", "%", "%", "_", "\\"]].concat(), 6);
        let mut rows = text::short_rows(rng, alphabet, 80, 6);
        rows.extend(rows_of([
            pattern.replace('%', ""),
            pattern.replace('\\', ""),
            pattern.clone(),
        ]));
        t.check(rng, &rows, &both(&pattern));
    });
}

fn common_shapes_on_ragged_rows(t: &Tester) {
    t.repeat(1, |rng| {
        for pattern in ["", "%", "a%", "%b", "%abé%", "a%b", "%ab%Σ%ß%", "_%_", "%a__b%", "___"]
        {
            let rows = text::ragged_rows(rng, text::MIXED);
            t.check(rng, &rows, &both(pattern));
        }
    });
}

fn simple_case_folding(t: &Tester) {
    let letters =
        ["k", "K", "\u{212A}", "s", "ſ", "ss", "ß", "ẞ", "σ", "ς", "Σ", "i", "İ", "ı", "ǅ"];
    for letter in letters {
        let calls = [letter, &format!("{letter}%"), &format!("%{letter}")].map(both).concat();
        t.check_in(Layout::PLAIN, &rows_of(letters), &calls);
    }
}
