//! The edge cases of `strings.jsonl`, `text.jsonl` and `reports.jsonl`, by name.

use arrow::array::AsArray;
use test_kit::Rows;
use test_kit::cases::Case;

use crate::harness::Tester;
use crate::harness::layout::Layout;

const CASES: &str = include_str!("../strings.jsonl");
const TEXT_CASES: &str = include_str!("../text.jsonl");
const REPORTS: &str = include_str!("../reports.jsonl");

on_both_back_ends!(every_case_passes_in_every_layout, every_report_passes_in_every_layout);

fn every_case_passes_in_every_layout(t: &Tester) {
    let (mut cases, mut with_cpu_rows) = (0, Vec::new());
    t.allow_cpu_share(0.05);
    for line in CASES.lines().chain(TEXT_CASES.lines()) {
        let (case, before) = (Case::parse(line).unwrap(), t.engine.stats().cpu_rows);
        check(t, &case);
        if t.on_gpu() && t.engine.stats().cpu_rows > before {
            with_cpu_rows.push(case.title);
        }
        cases += 1;
    }
    assert!(cases > 175 && with_cpu_rows.len() * 20 <= cases, "on the CPU: {with_cpu_rows:?}");
}

fn every_report_passes_in_every_layout(t: &Tester) {
    // Floats of very many digits.
    t.allow_cpu_share(0.02);
    assert!(REPORTS.lines().count() >= 31);
    REPORTS.lines().for_each(|line| check(t, &Case::parse(line).unwrap()));
}

fn check(t: &Tester, case: &Case) {
    let mut inputs = vec![case.input.clone()];
    if let Some(rows) = case.input.as_string_opt::<i32>() {
        let rows = Rows::from_iter(rows.iter().map(|row| row.map(String::from)));
        inputs = [0, 3, 5, 6].map(|layout| Layout::ALL[layout].build(&rows)).to_vec();
    }
    for input in inputs {
        let outcome = case.check(&t.engine, &input);
        outcome
            .unwrap_or_else(|error| panic!("{} on {}: {error:#}", case.title, input.data_type()));
    }
}
