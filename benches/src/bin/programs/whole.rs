//! Whole programs: each is a fresh process, timed from its first call to its exit.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;

use anyhow::{Context, Result};
use arrow::array::ArrayRef;
use benches::cases::{extract, replace, search};
use gpu_arrow_strings::{Backend, Engine};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tempfile::TempDir;
use test_kit::Call;

use crate::child::{self, FilledCache, clock_ms};
use crate::columns::{BATCH_ROWS, MB, log_batches, logs, multilingual};
use crate::spot_check::SpotCheck;
use crate::{Selection, tabulate, verdict};

/// `auto` may take this many times as long as `cpu`, and the slack on top.
const MAX_RATIO: f64 = 1.15;
const SLACK_MS: f64 = 20.0;
/// What `auto` must gain on a program that favours the GPU, with a filled cache.
const MIN_SPEEDUP: f64 = 3.0;
const CHECKED_ROWS: usize = 400;

/// A call, and the batches that it is made on, once each.
type Step = (Call, Vec<ArrayRef>);

struct Program {
    name: &'static str,
    /// It takes the bytes in a megabyte, which a trial run makes fewer.
    steps: fn(usize) -> Vec<Step>,
    threads: usize,
    favours_gpu: bool,
}

const fn program(name: &'static str, steps: fn(usize) -> Vec<Step>) -> Program {
    Program { name, steps, threads: 1, favours_gpu: false }
}

const PROGRAMS: [Program; 8] = [
    program("cheap-call", |mb| vec![(extract(r"^(\w+) "), vec![logs(3000 * mb)])]),
    program("costly-call", |mb| vec![(swap_pairs(), vec![logs(1500 * mb)])]),
    program("split", |mb| vec![(search("split", " "), vec![logs(3000 * mb)])]),
    program("short-job", short_job),
    program("hundred-patterns", hundred_patterns),
    program("case-conversion", |mb| {
        vec![(Call::of("to_lower"), log_batches(5000 * mb, 64 * BATCH_ROWS))]
    }),
    Program {
        threads: 16,
        favours_gpu: true,
        ..program("threads", |mb| vec![(swap_pairs(), log_batches(4000 * mb, BATCH_ROWS))])
    },
    Program {
        favours_gpu: true,
        ..program("thirty-calls", |mb| {
            vec![(Call::of("to_upper"), vec![multilingual(256 * mb); 30])]
        })
    },
];

/// Swaps each key with its value.
fn swap_pairs() -> Call {
    replace(r"(\w+)=(\w+)", "$2:$1")
}

fn short_job(mb: usize) -> Vec<Step> {
    let batches = log_batches(250 * mb, 8 * BATCH_ROWS);
    let calls = [Call::of("to_lower"), search("regexp_is_match", r"\w+@\w+"), replace(r"\d+", "#")];
    calls.map(|call| (call, batches.clone())).into()
}

/// Their Unicode classes and counted repeats make the automata for the device costly to build.
fn hundred_patterns(mb: usize) -> Vec<Step> {
    let calls = |n: usize| {
        [
            search("regexp_is_match", &format!(r"\b\w{{{n}}} (?:ok|done)$")),
            search("regexp_is_match", &format!(r"(?i)(?:warn|error).{{0,{}}}post", 20 + n)),
            extract(&format!(r"/api/(\w{{1,{n}}})/\d+")),
            extract(&format!(r"user=(\w+)(?:@[\w.]{{{n},}})?")),
            replace(&format!(r"node-{n}\d* (\p{{Lu}}+)"), "$1"),
        ]
    };
    let column = logs(64 * mb);
    (1..=20).flat_map(calls).map(|call| (call, vec![column.clone()])).collect()
}

#[derive(Deserialize, Serialize)]
struct Report {
    started_at: f64,
    calls_ms: f64,
    gpu_rows: u64,
    cpu_rows: u64,
    cpu_reasons: Vec<String>,
}

/// The child's part.
pub fn run(name: &str, shrink: usize) -> Result<()> {
    let program =
        PROGRAMS.iter().find(|program| program.name == name).context("no such program")?;
    let steps = (program.steps)(MB.div_ceil(shrink));
    let spots = |(call, batches): &Step| SpotCheck::new(call, batches, CHECKED_ROWS / steps.len());
    let checks: Vec<_> = steps.iter().map(spots).collect::<Result<_>>()?;

    let started_at = clock_ms();
    let run =
        |(call, batches): &Step| call_each(&call.clone().compiled()?, batches, program.threads);
    let results: Vec<_> = steps.iter().map(run).collect::<Result<_>>()?;
    let calls_ms = clock_ms() - started_at;

    checks.iter().zip(&results).try_for_each(|(spots, results)| spots.check(results))?;
    let stats = Engine::global()?.stats();
    let reasons = stats.cpu_reasons.iter().map(|(reason, rows)| format!("{reason:?}: {rows}"));
    child::finish(&Report {
        started_at,
        calls_ms,
        gpu_rows: stats.gpu_rows,
        cpu_rows: stats.cpu_rows,
        cpu_reasons: reasons.collect(),
    })
}

/// The threads, of which the caller's is one, take the batches in turn.
fn call_each(call: &Call, batches: &[ArrayRef], threads: usize) -> Result<Vec<ArrayRef>> {
    let results = Vec::from_iter(batches.iter().map(|_| OnceLock::new()));
    let next = AtomicUsize::new(0);
    let work = || {
        while let index = next.fetch_add(1, Relaxed)
            && index < batches.len()
        {
            results[index].get_or_init(|| Ok(call.run([&batches[index]])?));
        }
    };
    thread::scope(|scope| {
        for _ in 1..threads {
            scope.spawn(work);
        }
        work();
    });
    results.into_iter().filter_map(OnceLock::into_inner).collect()
}

/// The parent's part.
pub fn compare(selection: &Selection) -> Result<()> {
    let programs = selection.pick(PROGRAMS, |program| program.name)?;
    let filled = FilledCache::new()?;
    let auto = |cache| format!("{:>22}{:>8}{:>8}{:>8}", cache, "/ cpu", "on GPU", "target");
    let heading = format!("{:>8}{}{}", "cpu ms", auto("auto, empty cache"), auto("filled cache"));
    let measure = |program: &Program| measure(program, selection.shrink.get(), &filled);
    tabulate(&heading, &programs, |program| program.name, measure)
}

fn measure(program: &Program, shrink: usize, filled: &FilledCache) -> Result<String> {
    let (role, empty) = (format!("whole {} {shrink}", program.name), TempDir::new()?);
    let time = |backend: Backend, cache: Option<&str>, target_ms: Option<f64>| -> Result<_> {
        let path = if cache == Some("empty") { empty.path() } else { &filled.path };
        let (report, gone_at): (Report, _) = child::spawn(&role, backend, path)?;
        let total_ms = gone_at - report.started_at;
        let line = json!({
            "program": program.name, "backend": backend.to_string(), "cache": cache,
            "total_ms": total_ms, "calls_ms": report.calls_ms,
            "target_ms": target_ms, "met": target_ms.map(|target| total_ms <= target),
            "gpu_rows": report.gpu_rows, "cpu_rows": report.cpu_rows,
            "cpu_reasons": report.cpu_reasons, "card": filled.card,
        });
        println!("{line}");
        Ok((total_ms, report.gpu_rows as f64 / (report.gpu_rows + report.cpu_rows) as f64))
    };

    let (cpu_ms, _) = time(Backend::Cpu, None, None)?;
    let mut row = format!("{cpu_ms:>8.0}");
    for cache in ["empty", "filled"] {
        let target_ms = match program.favours_gpu && cache == "filled" {
            true => cpu_ms / MIN_SPEEDUP,
            false => cpu_ms * MAX_RATIO + SLACK_MS,
        };
        let (ms, on_gpu) = time(Backend::Auto, Some(cache), Some(target_ms))?;
        let (ratio, percent, verdict) = (ms / cpu_ms, 100.0 * on_gpu, verdict(ms <= target_ms));
        row += &format!("{ms:>22.0}{ratio:>8.2}{percent:>7.0}%{verdict:>8}");
    }
    Ok(row)
}
