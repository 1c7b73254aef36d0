//! Distances, similarities and the closest name: in many scripts, and at each size that a kernel knows.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, StringArray};
use arrow::datatypes::{Float64Type, Int32Type};
use fastrand::Rng;
use gpu_arrow_strings::fuzzy::*;
use gpu_arrow_strings::sets::StringSet;
use test_kit::{Call, Operand, Options, rows_of};

use crate::harness::case::Case;
use crate::harness::layout::Layout;
use crate::harness::settings::rng;
use crate::harness::text::{self, ASCII, Alphabet, MIXED, TWO_LETTERS, pick};
use crate::harness::{Tester, assert_refused};

on_both_back_ends!(
    pairs_of_every_size,
    pairs_too_large_for_the_kernels,
    the_closest_of_many_names,
    a_long_row_and_a_long_name,
    the_values_are_those_of_rapidfuzz,
    wrong_cutoffs_are_refused,
);

/// All of these end in the byte of `a` or of `b`, each in another page of 256 characters.
const LOOK_ALIKES: Alphabet = &["a", "b", "š", "Ţ", "ѡ", "ѣ", "乡", "乢", "\u{1F461}"];
const METRICS: [&str; 2] = ["levenshtein", "jaro_winkler"];

fn name(rng: &mut Rng, alphabet: Alphabet, longest: usize) -> String {
    let edge = pick(rng, &[1, 4, 10, 10, 16, 32, 32, 64, 128, 300, 1024]);
    let bytes = text::near(rng, edge).min(longest);
    text::text(rng, alphabet, bytes)
}

fn misspelt(rng: &mut Rng, alphabet: Alphabet, name: &str) -> String {
    let mut chars = Vec::from_iter(name.chars().map(String::from));
    for _ in 0..rng.usize(..2 + chars.len() / 4) {
        let (count, letter) = (chars.len().max(1), pick(rng, alphabet).to_owned());
        match (rng.u8(..4), rng.usize(..count)) {
            (_, at) if chars.is_empty() => chars.insert(at, letter),
            (0, at) => chars[at] += &letter,
            (1, at) => chars[at].clear(),
            (2, at) => chars[at] = letter,
            (_, at) => chars.swap(at, (at + rng.usize(1..4)) % count),
        }
    }
    chars.concat()
}

pub fn check_pairs(t: &Tester, rng: &mut Rng, count: usize) {
    let alphabet = pick(rng, &[TWO_LETTERS, ASCII, MIXED, LOOK_ALIKES]);
    let left = Vec::from_iter((0..count).map(|_| name(rng, alphabet, 1020)));
    let other = |own: &String| match rng.u8(..12) {
        0 => None,
        1..4 => Some(name(rng, alphabet, usize::MAX)),
        _ => Some(misspelt(rng, alphabet, own)),
    };
    let right = Vec::from_iter(left.iter().map(other));
    let constant = Operand::Constant(Layout::PLAIN.build(&rows_of([&left[0]])));
    let [left, right] =
        [rows_of(left), right].map(|rows| Operand::Column(Layout::random(rng).build(&rows)));
    for metric in METRICS {
        for mut operands in [[left.clone(), right.clone()], [constant.clone(), right.clone()]] {
            rng.shuffle(&mut operands);
            Case::new(metric, Options::default(), operands).check_on_host(t);
        }
    }
}

fn pairs_of_every_size(t: &Tester) {
    t.repeat(10, |rng| check_pairs(t, rng, 60));
}

fn pairs_too_large_for_the_kernels(t: &Tester) {
    t.allow_cpu_share(1.0);
    t.repeat(1, |rng| {
        let mut pairs =
            vec![["a".repeat(1024), "b".repeat(1 << 16)], ["a".into(), "ba".repeat(1 << 15) + "a"]];
        for (alphabet, bytes) in
            [(ASCII, 1_500), (TWO_LETTERS, 3_000), (MIXED, 5_000), (LOOK_ALIKES, 9_000)]
        {
            let [long, other] = [bytes, 2 * bytes].map(|bytes| text::text(rng, alphabet, bytes));
            pairs.extend([[misspelt(rng, alphabet, &long), long.clone()], [long, other]]);
        }
        let [left, right] =
            [0, 1].map(|side| Layout::PLAIN.build(&rows_of(pairs.iter().map(|own| &own[side]))));
        for metric in METRICS {
            let case = Case::on_columns(metric, Options::default(), &[&left, &right]);
            case.check_on_host(t);
        }
    });
    // Long strings that are near each other take no quadratic time.
    let long = text::text(&mut rng(0), ASCII, 3 << 20);
    let (rows, other) = (StringArray::from(vec![long.as_str(), ""]), format!("#{long}#"));
    let (distances, cost) = t.measure(|| levenshtein(&t.engine.bind(&rows), other.as_str()));
    assert_eq!((distances.values().to_vec(), cost.cpu_rows), (vec![2, other.len() as i32], 2));
    let similarities = jaro_winkler(&t.engine.bind(&rows), long.as_str()).unwrap();
    assert_eq!(similarities.values(), &[1.0, 0.0]);
}

pub fn check_closest(t: &Tester, rng: &mut Rng, rows: usize, names: usize) {
    let alphabet = pick(rng, &[TWO_LETTERS, ASCII, MIXED, LOOK_ALIKES]);
    let some_name = |rng: &mut Rng| {
        let longest = if rng.u8(..16) == 0 { 130 } else { 12 };
        name(rng, alphabet, longest)
    };
    let names = Vec::from_iter((0..names).map(|_| some_name(rng)));
    let row = |number: usize| match rng.u8(..8) {
        _ if number == 0 => Some("ab".repeat(20)),
        0 => None,
        1..4 => Some(some_name(rng)),
        _ => rng.choice(&names).map(|own| misspelt(rng, alphabet, own)),
    };
    let rows = Vec::from_iter((0..rows).map(row));
    let [by_edits, by_similarity] =
        METRICS.map(|own| Call::of("best_match").with("patterns", &names[..]).with("metric", own));
    let cutoffs = (rng.u32(..4), pick(rng, &[0.5, 0.7, 0.8, 5.0 / 6.0, 0.9, 1.0]));
    let cut = [
        by_edits.clone().with("cutoff", cutoffs.0),
        by_similarity.clone().with("cutoff", cutoffs.1),
    ];
    t.check(rng, &rows, &[[by_edits, by_similarity], cut].concat());
}

fn the_closest_of_many_names(t: &Tester) {
    t.repeat(8, |rng| {
        let (rows, names) = pick(rng, &[(270, 9), (30, 65), (20, 200)]);
        check_closest(t, rng, rows, names);
    });
}

fn a_long_row_and_a_long_name(t: &Tester) {
    t.allow_cpu_share(0.34);
    let rng = &mut rng(0);
    let long = text::text(rng, MIXED, 2_500);
    let names =
        ["ab".into(), misspelt(rng, MIXED, &long), long[..long.floor_char_boundary(900)].into()];
    let calls =
        METRICS.map(|own| Call::of("best_match").with("patterns", &names[..]).with("metric", own));
    t.check_in(Layout::PLAIN, &rows_of([&long, "b", &names[2]]), &calls);
}

fn the_values_are_those_of_rapidfuzz(t: &Tester) {
    let left = StringArray::from(vec!["", "", "DIXON", "Straße", "東京都", "ab"]);
    let right = StringArray::from(vec!["", "a", "DICKSONX", "Strasse", "京都", "ba"]);
    let (left, right) = (t.engine.bind(&left), t.engine.bind(&right));
    assert_eq!(levenshtein(&left, &right).unwrap().values(), &[0, 1, 4, 2, 1, 2]);
    let similarities = [1.0, 0.0, 0.8133333333333332, 0.9095238095238095, 0.0, 0.0];
    assert_eq!(jaro_winkler(&left, &right).unwrap().values(), &similarities);

    let names = StringSet::new(["DICKSONX", "Strasse", "DIXEN", "DIXIN"]).unwrap();
    let found = best_match(&left, &names).unwrap();
    assert_eq!(found["index"].as_primitive::<Int32Type>().values(), &[2, 2, 2, 1, 2, 2]);
    let close =
        BestMatchOptions::default().with_metric(Metric::JaroWinkler).with_cutoff(similarities[3]);
    let found = best_match_with_options(&left, &names, &close).unwrap();
    let scores = Vec::from_iter(found["score"].as_primitive::<Float64Type>().iter().flatten());
    assert_eq!(scores, [similarities[3]]);
}

fn wrong_cutoffs_are_refused(t: &Tester) {
    let rows: ArrayRef = Arc::new(StringArray::from(vec!["a"]));
    let case = |metric: &str, cutoff: f64| {
        let options = Options::default().with("patterns", ["a"]).with("metric", metric);
        Case::on_columns("best_match", options.with("cutoff", cutoff), &[&rows])
    };
    case("jaro_winkler", -0.0).check(t);
    case("levenshtein", 1e300).check(t);
    case("levenshtein", 0.8).assert_refused(t, "a count of edits, not 0.8");
    case("levenshtein", -1.0).assert_refused(t, "a count of edits, not -1");
    case("jaro_winkler", 90.0).assert_refused(t, "from 0 to 1, not 90");
    case("jaro_winkler", f64::NAN).assert_refused(t, "must be a finite number");
    let (names, options) = (StringSet::new(["a"]).unwrap(), BestMatchOptions::default());
    assert_refused(
        best_match_with_options(&rows, &names, &options.with_cutoff(f64::NAN)),
        "not NaN",
    );
    assert_refused(best_match(&rows, &names.with_whole_words(true)), "whole rows");
}
