//! Every function of the catalogue against its reference, on generated operands.

use std::collections::BTreeSet;

use gpu_arrow_strings::list_functions;

use crate::harness::Tester;
use crate::harness::case::Case;
use crate::harness::columns::Style;
use crate::harness::layout::{Kind, Layout};
use crate::harness::settings::rng;
use crate::harness::text::{self, pick};
use crate::support::{Entry, FUNCTIONS, Sort, Way, entry};

on_both_back_ends!(
    every_signature_typed_and_by_name,
    text_in_every_layout,
    no_rows_and_one_row,
    generated_calls,
);
in_small_chunks!(columns_of_several_chunks);

/// All but the reductions.
pub fn of_rows() -> Vec<&'static Entry> {
    FUNCTIONS.iter().filter(|entry| !matches!(entry.way, Way::Reduction { .. })).collect()
}

/// Those that `Call` does not cover, and so neither the tests that are built on it.
pub fn beyond_calls() -> Vec<&'static Entry> {
    FUNCTIONS.iter().filter(|entry| matches!(entry.way, Way::Rows { .. })).collect()
}

/// Each way to call the function: its operands' sorts, and whether they are the items of lists.
pub fn forms(entry: &'static Entry) -> impl Iterator<Item = (&'static [Sort], bool)> {
    let forms = entry.signatures.iter().flat_map(|&sorts| [(sorts, false), (sorts, true)]);
    forms.filter(|(sorts, on_items)| !on_items || entry.takes_items(sorts))
}

#[test]
fn every_function_has_a_reference_with_its_options_and_operands() {
    for function in list_functions() {
        let (name, entry) = (function.name(), entry(function.name()));
        let tried = BTreeSet::from_iter(entry.options.iter().map(|option| &option.name));
        assert_eq!(tried, BTreeSet::from_iter(function.options()), "the options of {name}");
        let arities = entry.signatures.iter().map(|sorts| sorts.len());
        assert_eq!(arities.min(), Some(*function.operands().start()), "the operands of {name}");
    }
    assert_eq!(FUNCTIONS.len(), list_functions().len());
}

fn every_signature_typed_and_by_name(t: &Tester) {
    t.repeat(1, |rng| {
        for entry in of_rows() {
            for (sorts, on_items) in forms(entry) {
                Case::in_style(rng, Style::default(), entry, sorts, on_items, 37)
                    .check_every_way(t);
            }
        }
    });
}

fn text_in_every_layout(t: &Tester) {
    let garbage = [Kind::GarbageViews, Kind::Dictionary(&Kind::GarbageViews)];
    let holds_text = |sort: &Sort| {
        matches!(sort, Sort::Text | Sort::Struct | Sort::List(Sort::Text | Sort::Struct))
    };
    let rng = &mut rng(0);
    for layout in Layout::ALL.into_iter().chain(garbage.map(|kind| Layout { kind, margin: 2 })) {
        let style = Style { layout: Some(layout), has_extremes: false };
        for entry in beyond_calls() {
            for (sorts, on_items) in forms(entry).filter(|(sorts, _)| sorts.iter().any(holds_text))
            {
                // A list holds no dictionary.
                if !(on_items && matches!(layout.kind, Kind::Dictionary(_))) {
                    Case::in_style(rng, style, entry, sorts, on_items, 40).check(t);
                }
            }
        }
    }
}

fn no_rows_and_one_row(t: &Tester) {
    t.repeat(1, |rng| {
        for entry in of_rows() {
            for ((sorts, on_items), count) in forms(entry).flat_map(|form| [(form, 0), (form, 1)]) {
                Case::in_style(rng, Style::default(), entry, sorts, on_items, count).check(t);
            }
        }
    });
}

fn generated_calls(t: &Tester) {
    t.repeat(6, |rng| {
        for entry in beyond_calls() {
            let count = pick(rng, &[8, 32, 32, 64, 256, 1024]);
            let count = text::near(rng, count);
            Case::generate(rng, entry, count).check(t);
        }
    });
}

fn columns_of_several_chunks(t: &Tester) {
    t.repeat(1, |rng| {
        for entry in beyond_calls() {
            Case::generate(rng, entry, 6_000).check_on_host(t);
        }
    });
}
