//! A quick timing of every function on our CPU back end, beside its reference.

use std::collections::HashMap;

use anyhow::{Result, ensure};
use arrow::array::ArrayRef;
use arrow::compute::concat;
use benches::cases::{self, Case};
use benches::timing::{Samples, time};
use gpu_arrow_strings::{Backend, Engine};
use serde_json::json;
use test_kit::Operand;

use crate::child::clock_ms;
use crate::{Selection, tabulate, verdict};

const MAX_RATIO: f64 = 1.1;
/// The two sides take turns for this long, and for this many calls each.
const BUDGET_MS: f64 = 100.0;
const MIN_SAMPLES: usize = 9;

pub fn compare(selection: &Selection) -> Result<()> {
    let cases = selection.pick(cases::all(), |case| &case.name)?;
    let (shrink, mut shares) = (selection.shrink.get(), HashMap::new());
    let measure = |case: &Case| {
        for name in &case.columns {
            if !shares.contains_key(name) {
                shares.insert(*name, cases::share(name, shrink)?);
            }
        }
        let mut row = String::new();
        for (name, cores) in [("one", 1), ("all", rayon::current_num_threads())] {
            // Copying also gives zeros memory of their own.
            let copies = |name| concat(&vec![&*shares[name]; cores]);
            let columns = case.columns.iter().map(copies).collect::<Result<Vec<_>, _>>()?;
            let [ours, theirs] = times(case, &columns, cores, BUDGET_MS / shrink as f64)?;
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
    let heading = titles("one core, ms") + &titles("all cores, ms");
    tabulate(&heading, &cases, |case| &case.name, measure)
}

/// Our median and the reference's. That runs on a slice for each core, and keeps its results apart.
fn times(case: &Case, columns: &[ArrayRef], cores: usize, budget_ms: f64) -> Result<[f64; 2]> {
    let engine = Engine::builder().backend(Backend::Cpu).cpu_threads(cores).build()?;
    let bound = Vec::from_iter(columns.iter().map(|column| engine.bind(column)));
    let operands = Vec::from_iter(columns.iter().cloned().map(Operand::Column));
    let ours = || Ok(case.call.run(Vec::from_iter(&bound))?);
    let theirs = || Ok(case.call.reference_on_slices(&operands, cores)?);

    let (answer, batches): (Result<ArrayRef>, _) =
        (ours(), case.call.reference_on_all_cores(&operands)?);
    let expected = concat(&Vec::from_iter(batches.iter().map(AsRef::as_ref)))?;
    ensure!(*answer? == *expected, "{} differs from its reference", case.name);

    let (mut times, ends_at) = ([Vec::new(), Vec::new()], clock_ms() + budget_ms);
    while times[0].len() < MIN_SAMPLES || clock_ms() < ends_at {
        times[0].push(time(ours)?);
        times[1].push(time(theirs)?);
    }
    Ok(times.map(|times| Samples::sorted(times).median()))
}
