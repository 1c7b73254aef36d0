//! Every function of the catalogue against its reference, on generated operands.

use arrow::array::new_null_array;
use arrow::datatypes::DataType;
use gpu_arrow_strings::list_functions;
use test_kit::{Call, Operand, Sort, forms};

use crate::harness::case::{Case, Place, holds_text};
use crate::harness::columns::Style;
use crate::harness::layout::{Kind, Layout};
use crate::harness::settings::rng;
use crate::harness::text::{self, pick};
use crate::harness::{Tester, assert_values};

on_both_back_ends!(
    every_form_in_every_place,
    text_in_every_layout,
    no_rows_and_one_row,
    a_column_of_the_null_type_is_a_column_of_nulls,
    generated_calls,
);
in_small_chunks!(columns_of_several_chunks);

#[test]
fn every_function_has_a_reference_for_the_operands_that_it_takes() {
    for function in list_functions() {
        let counts = Vec::from_iter(forms(function).iter().map(|form| form.sorts.len()));
        let (name, wanted) = (function.name(), function.operands());
        assert_eq!(counts.iter().min(), Some(wanted.start()), "the operands of {name}");
        assert!(counts.iter().all(|count| wanted.contains(count)), "the operands of {name}");
    }
}

fn every_form_in_every_place(t: &Tester) {
    t.repeat(1, |rng| {
        for function in list_functions() {
            for form in forms(function) {
                Case::in_style(rng, Style::default(), function, form, 37).check_everywhere(t);
            }
        }
    });
}

fn text_in_every_layout(t: &Tester) {
    let garbage = [Kind::GarbageViews, Kind::Dictionary(&Kind::GarbageViews)];
    let rng = &mut rng(0);
    for layout in Layout::ALL.into_iter().chain(garbage.map(|kind| Layout { kind, margin: 2 })) {
        let style = Style { layout: Some(layout), has_extremes: false };
        // A list holds no dictionary, and slices itself.
        let is_for_lists = !matches!(layout.kind, Kind::Dictionary(_)) && layout.margin > 0;
        for function in list_functions() {
            for form in forms(function) {
                if form.sorts.iter().any(holds_text) && (is_for_lists || !form.on_items) {
                    Case::in_style(rng, style, function, form, 40).check(t);
                }
            }
        }
    }
}

fn no_rows_and_one_row(t: &Tester) {
    t.repeat(1, |rng| {
        for function in list_functions() {
            for (form, count) in forms(function).iter().flat_map(|form| [(form, 0), (form, 1)]) {
                Case::in_style(rng, Style::default(), function, form, count).check(t);
            }
        }
    });
}

fn a_column_of_the_null_type_is_a_column_of_nulls(t: &Tester) {
    for function in list_functions() {
        let sorts = &forms(function)[0].sorts;
        // Nothing tells which fields such a struct has.
        if sorts[0] != Sort::Struct {
            let nulls = |sort: &Sort| Operand::Column(new_null_array(&sort.usual_type(), 3));
            let operands = sorts.iter().map(nulls).collect();
            let mut case = Case { call: Call::usual(function, sorts), operands };
            let expected = case.call.expected(&case.operands).unwrap();
            case.operands[0] = Operand::Column(new_null_array(&DataType::Null, 3));
            // An upload comes before any function, and makes text of it.
            let is_open = |place: &&Place| **place != Place::Uploaded || sorts[0] == Sort::Text;
            for &place in case.places().iter().filter(is_open) {
                let result = case.run(t, place);
                let result = result.unwrap_or_else(|error| panic!("{case:?}, {place:?}: {error}"));
                assert_values(&result, &expected, &(&case, place));
            }
        }
    }
}

fn generated_calls(t: &Tester) {
    t.repeat(4, |rng| {
        for function in list_functions() {
            let count = pick(rng, &[8, 32, 32, 64, 256, 1024]);
            let count = text::near(rng, count);
            Case::generate(rng, function, count).check(t);
        }
    });
}

fn columns_of_several_chunks(t: &Tester) {
    t.repeat(1, |rng| {
        for function in list_functions() {
            Case::generate(rng, function, 6_000).check_on_host(t);
        }
    });
}
