//! `to_upper`, `to_lower` and `swap_case`.

use arrow::array::StringArray;
use arrow::buffer::{NullBuffer, OffsetBuffer};
use gpu_arrow_strings::to_lower;
use test_kit::{Call, rows_of};

use crate::harness::Tester;
use crate::harness::calls;
use crate::harness::layout::Layout;
use crate::harness::text::{self, Alphabet, pick};

/// Characters that grow or shrink in one case or the other, by up to three times.
const WIDTH_CHANGING: Alphabet =
    &["ß", "ŉ", "ΐ", "İ", "ı", "ſ", "\u{212A}", "ẞ", "Ⱥ", "ⱥ", "ɐ", "ﬃ", "ᾷ", "ᲀ", "ǰ"];
/// Characters that a final sigma's context skips, of each width; the last two are also cased.
const IGNORABLE: Alphabet = &[".", "'", "\u{301}", "\u{200D}", "\u{E0001}", "ʰ", "\u{345}"];

on_both_back_ends!(
    every_scalar_value,
    every_cased_character_alone_in_a_row,
    every_character_as_the_context_of_a_sigma,
    ascii_rows,
    rows_whose_width_stays,
    dense_width_changes,
    sparse_width_changes,
    growth_and_shrinkage_that_cancel_out,
    width_changes_at_the_end_of_a_tile,
    nulls_that_cut_a_character,
    sigma_at_row_edges,
    sigma_across_long_ignorable_runs,
);

fn every_scalar_value(t: &Tester) {
    let all: Vec<char> = ('\0'..=char::MAX).collect();
    t.check_in(Layout::PLAIN, &rows_of(all.chunks(61).map(String::from_iter)), &calls::of_case());
}

fn every_cased_character_alone_in_a_row(t: &Tester) {
    let changes = |c: &char| !c.to_uppercase().eq([*c]) || !c.to_lowercase().eq([*c]);
    let rows = rows_of(('\0'..=char::MAX).filter(changes).map(String::from));
    Layout::UNPACKED.into_iter().for_each(|layout| t.check_in(layout, &rows, &calls::of_case()));
}

/// Each character is cased, ignorable or neither. Runs of the third kind are only sampled.
fn every_character_as_the_context_of_a_sigma(t: &Tester) {
    let matters = |c: char| format!("a{c}Σ").to_lowercase().ends_with('ς');
    let all: Vec<(char, bool)> = ('\0'..=char::MAX).map(|c| (c, matters(c))).collect();
    let chosen = all.windows(3).filter(|w| w.iter().any(|c| c.1) || w[1].0 as u32 % 997 == 1);
    let rows = chosen.map(|w| format!("{0}Σ a{0}Σ aΣ{0} aΣ{0}a", w[1].0));
    t.check_in(Layout::PLAIN, &rows_of(rows), &[Call::of("to_lower")]);
}

fn check_ragged(t: &Tester, times: usize, alphabet: Alphabet) {
    t.repeat(times, |rng| {
        let rows = text::ragged_rows(rng, alphabet);
        t.check(rng, &rows, &calls::of_case());
    });
}

fn ascii_rows(t: &Tester) {
    check_ragged(t, 12, &["a", "z", "A", "Z", "@", "[", "`", "{", "\0", "\x7f"]);
}

fn rows_whose_width_stays(t: &Tester) {
    check_ragged(t, 12, &["a", "Z", " ", "é", "Ж", "ÿ", "ǅ", "Ḁ", "ａ", "語", "𐐀", "𐐨", "😀"]);
}

fn dense_width_changes(t: &Tester) {
    check_ragged(t, 12, &[WIDTH_CHANGING, &["a", "Σ", "𐐀"]].concat());
    for piece in ["ΐ", "İ", "\u{212A}"] {
        t.check_in(Layout::PLAIN, &rows_of([&piece.repeat(7_000), piece]), &calls::of_case());
    }
}

fn sparse_width_changes(t: &Tester) {
    t.repeat(12, |rng| {
        let (filler, period) = (pick(rng, &["aB", "жЖ"]), pick(rng, &[16, 1024, 4096]));
        let long = text::marked(rng, filler, WIDTH_CHANGING, period, 13_000);
        let mut rows = rows_of([long]);
        rows.extend(text::ragged_rows(rng, &[filler, " "]));
        if rng.bool() {
            rows.reverse();
        }
        t.check(rng, &rows, &calls::of_case());
    });
}

fn growth_and_shrinkage_that_cancel_out(t: &Tester) {
    for gap in [0, 20, 5_000] {
        let rows = rows_of(["ɐȺ", &"x".repeat(gap), "ıẞ", "end"]);
        Layout::UNPACKED
            .into_iter()
            .for_each(|layout| t.check_in(layout, &rows, &calls::of_case()));
    }
}

/// A block takes 16 KiB, and the last one also writes the padding, which the next call reads.
fn width_changes_at_the_end_of_a_tile(t: &Tester) {
    for short_by in [0, 1, 2, 3, 4, 64, 79, 80, 81, 82, 83] {
        for last in ["ΐ", "\u{212A}"] {
            let rows = rows_of(["x".repeat((16 << 10) - short_by) + last, String::new()]);
            t.check_in(Layout::PLAIN, &rows, &calls::of_case());
        }
    }
}

/// The bytes under nulls need not be whole characters.
fn nulls_that_cut_a_character(t: &Tester) {
    for start in [0, 13, 14, 15, 510, 511] {
        let text = format!("{}\u{212A}İẞ", "X".repeat(start)).into_bytes();
        let offsets = OffsetBuffer::from_lengths([start, 1, 1, 1, 5]);
        let nulls = NullBuffer::from_iter([true, false, false, false, true]);
        // SAFETY: every valid row is UTF-8, and the test reads no others.
        let rows = unsafe { StringArray::new_unchecked(offsets, text.into(), Some(nulls)) };
        let lowered = to_lower(&t.engine.bind(&rows)).unwrap();
        assert!(lowered.value_offsets().is_sorted());
        let (first, last) = ("x".repeat(start), "İẞ".to_lowercase());
        assert_eq!(Vec::from_iter(&lowered), [Some(&*first), None, None, None, Some(&*last)]);
    }
}

fn sigma_at_row_edges(t: &Tester) {
    let alphabet = [IGNORABLE, &["Σ", "Σ", "Σ", "Σ", "Α", "a", "𐐀", " ", "1"]].concat();
    t.repeat(8, |rng| {
        let rows = text::short_rows(rng, &alphabet, 1_500, 7);
        t.check(rng, &rows, &[Call::of("to_lower"), Call::of("swap_case")]);
    });
    check_ragged(t, 8, &alphabet);
}

fn sigma_across_long_ignorable_runs(t: &Tester) {
    // The kernel looks past 1024 characters, and leaves the rows with more to the CPU.
    t.allow_cpu_share(0.7);
    t.repeat(6, |rng| {
        let mut row = || {
            let [before, after] = [(); 2].map(|()| {
                let bytes = pick(rng, &[0, 15, 33, 1_030, 4_100]);
                let ignorable = pick(rng, IGNORABLE);
                text::text(rng, &[ignorable, "."], bytes)
            });
            let [first, last] = [(); 2].map(|()| pick(rng, &["", "Α", "a", " "]));
            format!("{first}{before}Σ{after}{last}")
        };
        let rows = rows_of((0..16).map(|_| row()));
        t.check(rng, &rows, &[Call::of("to_lower")]);
    });
}
