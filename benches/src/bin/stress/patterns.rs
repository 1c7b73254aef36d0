//! Real text through every function, and production regexes on the text that they were made for.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::thread;

use anyhow::{Result, ensure};
use arrow::array::{ArrayRef, StringArray};
use benches::call::{Call, Function};
use benches::demanded_engine;
use benches::expected::Expected;
use benches::workloads::corpus::{self, PLACE_NAMES, PROSE, USER_AGENT_PATTERNS, USER_AGENTS};
use gpu_arrow_strings::{Engine, Regex, RegexPath};

use crate::calls;
use crate::report::Report;

const MIN_EXACT_SHARE: f64 = 0.75;
const EXACT: &str = "wholly on an exact device engine";

pub fn run(engine: &Engine, folder: &Path, shrink: usize, report: &Report) -> Result<()> {
    let column = |file| -> Result<ArrayRef> {
        let lines = corpus::read(folder, file)?;
        Ok(Arc::new(StringArray::from_iter_values(lines.iter().step_by(shrink))))
    };
    let calls = calls::every_function()?;
    for file in [PLACE_NAMES, PROSE, USER_AGENTS] {
        let rows = column(file)?;
        for call in &calls {
            report
                .check(format!("{call} on {file}"), || calls::check_both_ways(engine, call, &rows));
        }
    }
    report.check("every function", || calls::ensure_no_fallback(engine));

    let patterns = corpus::read(folder, USER_AGENT_PATTERNS)?;
    let outcomes = check_patterns(&patterns, &column(USER_AGENTS)?, report)?;
    let share = |count: usize| count as f64 / patterns.len() as f64;
    for (outcome, count) in &outcomes {
        println!(
            "{count} of {} patterns ({:.1}%): {outcome}",
            patterns.len(),
            100.0 * share(*count)
        );
    }
    if crate::on_gpu(engine) {
        report.check("the share of exact patterns", || {
            let exact = share(outcomes.get(EXACT).copied().unwrap_or_default());
            ensure!(exact >= MIN_EXACT_SHARE, "{exact:.3} is under {MIN_EXACT_SHARE}");
            Ok(())
        });
    }
    Ok(())
}

/// Counts the patterns that gave the right answers, by how they ran.
fn check_patterns(
    patterns: &[String],
    rows: &ArrayRef,
    report: &Report,
) -> Result<BTreeMap<&'static str, usize>> {
    // An engine a thread, so that its counters speak of one pattern at a time.
    let engine = |_| demanded_engine(Engine::builder().cpu_threads(1).copy_threads(1));
    let engines = (0..rayon::current_num_threads()).map(engine).collect::<Result<Vec<_>>>()?;
    let (queue, outcomes) = (Mutex::new(patterns.iter()), Mutex::new(BTreeMap::new()));
    let next = || queue.lock().expect("no holder panics").next();
    let work = |engine| {
        while let Some(pattern) = next() {
            if let Some(outcome) = report.check(pattern, || check_pattern(engine, pattern, rows)) {
                *outcomes.lock().expect("no holder panics").entry(outcome).or_default() += 1;
            }
        }
    };
    thread::scope(|scope| {
        for engine in &engines {
            scope.spawn(move || work(engine));
        }
    });
    Ok(outcomes.into_inner()?)
}

fn check_pattern(engine: &Engine, pattern: &str, rows: &ArrayRef) -> Result<&'static str> {
    let regex = Regex::new(pattern)?;
    // Replacing shows every match and its groups; extracting tells an absent group from an empty one.
    let groups: String = (0..regex.captures_len()).map(|group| format!("<${{{group}}}>")).collect();
    let mut functions = vec![Function::RegexpIsMatch, Function::RegexpReplace];
    functions.extend((regex.captures_len() > 1).then_some(Function::RegexpExtract));

    let before = engine.stats().cpu_rows;
    for function in functions {
        let call = Call::new(function, pattern)?.with_replacement(&groups);
        let checked = Expected::new(&call, rows)?.check(&call.on_host(engine, rows)?);
        checked.map_err(|error| error.context(format!("{function:?}")))?;
    }
    Ok(match regex.path() {
        RegexPath::Filter => "filtered on the device, and verified by the CPU",
        RegexPath::Cpu => "too large for the device",
        _ if engine.stats().cpu_rows > before => "exact, but some rows went to the CPU",
        _ => EXACT,
    })
}
