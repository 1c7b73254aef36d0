//! Lists of production regexes: how many stay on the device, and how long their tables take.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use arrow::array::{Array, ArrayRef, StringArray};
use benches::cases::search;
use benches::demanded_engine;
use benches::timing::time;
use benches::workloads::corpus::{self, PROSE, SECRET_PATTERNS, USER_AGENT_PATTERNS, USER_AGENTS};
use fastrand::Rng;
use gpu_arrow_strings::{Backend, Engine, RegexPath, RegexUse};
use serde_json::json;
use test_kit::Expected;
use test_kit::made_up::Sampler;

use crate::{Selection, tabulate, verdict};

/// A pattern stays on the device if it leaves the CPU at most this share of its rows.
const MAX_CPU_SHARE: f64 = 0.001;
const MIN_SHARE_OF_PATTERNS: f64 = 0.99;
/// For each pattern, of each kind: real rows, rows made to match, and those spoilt in one place.
const ROWS: usize = 1_000;

/// How one pattern ran. Each figure is that of the worst function.
#[derive(Default)]
struct Outcome {
    backtracks: bool,
    cpu_share: f64,
    build_ms: f64,
}

pub fn survey(folder: &Path, selection: &Selection) -> Result<()> {
    let numbered = |file| -> Result<Vec<(String, String)>> {
        Ok((0..).map(|index: u32| index.to_string()).zip(corpus::read(folder, file)?).collect())
    };
    // A few are in a syntax that only Ruby's engine takes.
    let mut grok = corpus::grok_patterns(folder)?;
    grok.retain(|(_, pattern)| Sampler::new(pattern).is_ok());
    let lists = [
        ("user-agent", numbered(USER_AGENT_PATTERNS)?, USER_AGENTS),
        ("secret", numbered(SECRET_PATTERNS)?, PROSE),
        ("grok", grok, USER_AGENTS),
    ];
    let measure = |(list, patterns, text): &(&str, Vec<(String, String)>, &str)| {
        let real = corpus::read(folder, text)?;
        let mut outcomes = on_all_cores(patterns, |engine, (name, pattern)| {
            let rows = rows_for(pattern, &real, ROWS.div_ceil(selection.shrink.get()))?;
            let outcome = check(engine, pattern, *list == "secret", &rows);
            let Outcome { backtracks, cpu_share, build_ms } = outcome.context(name.clone())?;
            let line = json!({
                "list": list, "pattern": name,
                "backtracks": backtracks, "cpu_share": cpu_share, "build_ms": build_ms,
            });
            println!("{line}");
            Ok(Outcome { backtracks, cpu_share, build_ms })
        })?;
        ensure!(!outcomes.is_empty(), "the list has no patterns");
        outcomes.sort_by(|a, b| a.build_ms.total_cmp(&b.build_ms));
        let (all, shares) = (outcomes.len(), [0.5, MIN_SHARE_OF_PATTERNS, 1.0]);
        let [half, most, slowest] =
            shares.map(|share| outcomes[(all as f64 * share).ceil() as usize - 1].build_ms);
        let on_device = outcomes.iter().filter(|own| own.cpu_share <= MAX_CPU_SHARE).count();
        let verdict = verdict(on_device as f64 >= MIN_SHARE_OF_PATTERNS * all as f64);
        let backtrack = outcomes.iter().filter(|own| own.backtracks).count();
        Ok(format!(
            "{all:>10}{on_device:>10}{verdict:>10}{backtrack:>10}{half:>10.1}{most:>10.1}{slowest:>10.1}"
        ))
    };
    let titles = ["patterns", "on GPU", "target", "backtrack", "half, ms", "99%, ms", "all, ms"];
    let heading = titles.map(|title| format!("{title:>10}")).concat();
    tabulate(&heading, &selection.pick(lists, |list| list.0)?, |list| list.0, measure)
}

fn rows_for(pattern: &str, real: &[String], count: usize) -> Result<ArrayRef> {
    let (sampler, mut rng) = (Sampler::new(pattern)?, Rng::with_seed(0));
    let rows = (0..count).flat_map(|_| {
        let ordinary = &real[rng.usize(..real.len())];
        sampler.rows(&mut rng, ordinary)
    });
    Ok(Arc::new(StringArray::from(Vec::from_iter(rows))))
}

/// With an engine a thread, so that its counters speak of one pattern at a time.
fn on_all_cores<T: Sync>(
    items: &[T],
    check: impl Fn(&Engine, &T) -> Result<Outcome> + Sync,
) -> Result<Vec<Outcome>> {
    let cores = rayon::current_num_threads();
    let work = |core: usize| -> Result<Vec<Outcome>> {
        let engine = demanded_engine(Engine::builder().cpu_threads(1).copy_threads(1))?;
        ensure!(engine.backend() == Backend::Gpu, "this needs a GPU");
        items.iter().skip(core).step_by(cores).map(|item| check(&engine, item)).collect()
    };
    std::thread::scope(|scope| {
        let threads = Vec::from_iter((0..cores).map(|core| scope.spawn(move || work(core))));
        let outcomes = threads.into_iter().map(|thread| thread.join().expect("no check panics"));
        Ok(outcomes.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    })
}

fn check(engine: &Engine, pattern: &str, is_ascii: bool, rows: &ArrayRef) -> Result<Outcome> {
    let mut outcome = Outcome::default();
    // Replacing shows every match and its groups; capturing tells an absent group from an empty one.
    // That takes the most tables, and comes first so that it finds none built.
    for (function, need) in [
        ("regexp_captures", RegexUse::Groups),
        ("regexp_replace", RegexUse::Groups),
        ("regexp_count", RegexUse::Count),
        ("regexp_is_match", RegexUse::IsMatch),
    ] {
        let call = search(function, pattern).with("ascii", is_ascii).compiled()?;
        let regex = call.regex().context("it has no regex")?;
        outcome.build_ms = outcome.build_ms.max(time(|| Ok(regex.path_for(need)))?);
        outcome.backtracks |= regex.path_for(need) == RegexPath::Backtrack;

        let groups = String::from_iter((0..regex.captures_len()).map(|it| format!("<${{{it}}}>")));
        let call = call.with_some("replacement", (function == "regexp_replace").then_some(groups));
        let before = engine.stats().cpu_rows;
        Expected::new(&call, rows)?.check(&call.run([&engine.bind(rows)])?).context(function)?;
        let on_cpu = (engine.stats().cpu_rows - before) as f64;
        outcome.cpu_share = outcome.cpu_share.max(on_cpu / rows.len() as f64);
    }
    Ok(outcome)
}
