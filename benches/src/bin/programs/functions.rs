//! A quick timing of every function on our CPU back end, beside its reference.

use std::hint::black_box;

use anyhow::Result;
use serde_json::json;

use crate::cases::{self, Case, Cores};
use crate::child::clock_ms;
use crate::{Selection, median, tabulate, verdict};

const MAX_RATIO: f64 = 1.1;
/// The two sides take turns for this long, and for this many calls each.
const BUDGET_MS: f64 = 100.0;
const MIN_SAMPLES: usize = 9;

pub fn compare(selection: &Selection) -> Result<()> {
    let cases = selection.pick(cases::all(), |case| case.name)?;
    let shrink = selection.shrink.get();
    let mut one_and_all = Cores::one_and_all(shrink)?;
    let measure = |case: &Case| {
        let mut row = String::new();
        for (name, cores) in &mut one_and_all {
            cores.prepare(case)?;
            let (mut ours, mut theirs) = (Vec::new(), Vec::new());
            let ends_at = clock_ms() + BUDGET_MS / shrink as f64;
            while ours.len() < MIN_SAMPLES || clock_ms() < ends_at {
                ours.push(time(|| cores.ours(case))?);
                theirs.push(time(|| cores.reference(case))?);
            }
            let (ours, theirs) = (median(ours), median(theirs));
            let (ratio, is_met) = (ours / theirs, ours <= MAX_RATIO * theirs);
            let line = json!({
                "function": case.name, "cores": name,
                "ours_ms": ours, "reference_ms": theirs, "ratio": ratio, "met": is_met,
            });
            println!("{line}");
            row += &format!("{ours:>15.3}{theirs:>11.3}{ratio:>8.2}{:>8}", verdict(is_met));
        }
        Ok(row)
    };
    let titles = |cores| format!("{cores:>15}{:>11}{:>8}{:>8}", "reference", "ratio", "target");
    tabulate(
        &(titles("one core, ms") + &titles("all cores, ms")),
        &cases,
        |case| case.name,
        measure,
    )
}

/// The result is dropped after the clock stops.
fn time<T>(call: impl FnOnce() -> Result<T>) -> Result<f64> {
    let started_at = clock_ms();
    let _result = black_box(call()?);
    Ok(clock_ms() - started_at)
}
