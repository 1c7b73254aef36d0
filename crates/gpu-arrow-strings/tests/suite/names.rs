//! `case_when` with many branches, each of which gives a constant text.

use std::sync::Arc;

use arrow::array::StringArray;
use fastrand::Rng;
use test_kit::{Operand, Options, Sort};

use crate::harness::Tester;
use crate::harness::case::Case;
use crate::harness::columns::Style;
use crate::harness::text::{near, pick};

on_both_back_ends!(the_first_true_condition_names_the_row);

pub fn check_branches(t: &Tester, rng: &mut Rng, rows: usize) {
    let name = |rng: &mut Rng| {
        let text = pick(rng, &[Some("too_short"), Some(""), Some("é語"), Some("x"), None]);
        Operand::Constant(Arc::new(StringArray::from(vec![text])))
    };
    let mut operands = Vec::new();
    for _ in 0..pick(rng, &[2, 3, 20]) {
        operands
            .extend([Operand::Column(Style::default().column(rng, Sort::Flag, rows)), name(rng)]);
    }
    operands.extend(rng.bool().then(|| name(rng)));
    Case::new("case_when", Options::default(), operands).check_everywhere(t);
}

fn the_first_true_condition_names_the_row(t: &Tester) {
    t.repeat(12, |rng| {
        let rows = near(rng, 256);
        check_branches(t, rng, rows);
    });
}
