//! Processes that exit or fork while `auto` starts the GPU in the background, with an empty cache.

use std::num::NonZero;
use std::os::unix::process::ExitStatusExt;
use std::process::{self, ExitStatus};
use std::time::{Duration, Instant};
use std::{io, slice, thread};

use anyhow::{Context, Result, bail, ensure};
use clap::{Args, ValueEnum};
use gpu_arrow_strings::{Backend, CpuReason, Engine};
use rayon::ThreadPoolBuilder;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tempfile::TempDir;

use crate::child::{self, Failure, clock_ms};
use crate::columns::{MB, logs};
use crate::task::{SpotCheck, Task};

/// An exit, or a forked child, that takes this long has hung.
const HANG_SECONDS: u32 = 15;
const MAX_TIME_TO_START: Duration = Duration::from_secs(20);
const CHECKED_ROWS: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
#[value(rename_all = "verbatim")]
pub enum Interruption {
    Exit,
    /// Both sides then make a call, and exit.
    Fork,
}

#[derive(Args)]
pub struct Moments {
    /// How many processes to run, each with a moment of its own
    #[arg(long, value_name = "N", default_value = "48")]
    count: NonZero<u64>,
    /// The moments lie in this time after the GPU begins to start, most of them early
    #[arg(long, value_name = "MS", default_value = "3000")]
    within: u32,
    /// How many processes run at once
    #[arg(long, value_name = "N", default_value = "8")]
    at_once: NonZero<usize>,
}

#[derive(Deserialize, Serialize)]
struct Report {
    exits_at: f64,
    /// The forked child's wait status, and its time from the fork to its exit.
    forked: Option<(i32, f64)>,
}

/// The child's part.
pub fn run(interruption: Interruption, after_ms: u64) -> Result<()> {
    let (task, rows) = (Task::swap_pairs(), logs(MB));
    let spots = SpotCheck::new(&task, slice::from_ref(&rows), CHECKED_ROWS)?;
    let (engine, call) = (Engine::global()?, task.compile()?);
    let checked_call = || spots.check(&[call(&rows)?]);

    let started = Instant::now();
    while !engine.stats().cpu_reasons.contains_key(&CpuReason::GpuStarting) {
        let may_start = engine.gpu_error().is_none() && started.elapsed() < MAX_TIME_TO_START;
        ensure!(may_start, "the GPU did not start: {}", engine.stats());
        checked_call()?;
    }
    thread::sleep(Duration::from_millis(after_ms));
    if let Some(cause) = engine.gpu_error() {
        bail!("the GPU did not start: {cause}");
    }

    let forked = (interruption == Interruption::Fork).then(|| fork(checked_call)).transpose()?;
    child::die_after(HANG_SECONDS);
    if forked.is_some() {
        checked_call()?;
    }
    child::finish(&Report { exits_at: clock_ms(), forked })
}

fn fork(work: impl FnOnce() -> Result<()>) -> Result<(i32, f64)> {
    let (forked_at, mut status) = (clock_ms(), 0);
    // SAFETY: only the library's threads can hold a lock now, and it promises to bear a fork.
    let id = unsafe { libc::fork() };
    if id == 0 {
        child::die_after(HANG_SECONDS);
        let outcome = work().inspect_err(|error| eprintln!("error after the fork: {error:#}"));
        process::exit(outcome.is_err().into());
    }
    // SAFETY: the pointer is to a live local.
    if id < 0 || unsafe { libc::waitpid(id, &mut status, 0) } < 0 {
        return Err(io::Error::last_os_error()).context("cannot fork");
    }
    Ok((status, clock_ms() - forked_at))
}

/// The parent's part.
pub fn survey(interruption: Interruption, moments: &Moments) -> Result<()> {
    let count = moments.count.get();
    let attempt = |index: u64| {
        let after_ms = (f64::from(moments.within) * (index as f64 / count as f64).powi(2)) as u64;
        let outcome = times(interruption, after_ms).with_context(|| format!("after {after_ms} ms"));
        let line = match &outcome {
            Ok((exit, fork)) => json!({"after_ms": after_ms, "exit_ms": exit, "fork_ms": fork}),
            Err(error) => json!({"after_ms": after_ms, "error": format!("{error:#}")}),
        };
        println!("{line}");
        outcome
    };
    let pool = ThreadPoolBuilder::new().num_threads(moments.at_once.get()).build()?;
    let outcomes: Vec<_> = pool.install(|| (0..count).rev().par_bridge().map(attempt).collect());

    let errors = Vec::from_iter(outcomes.iter().filter_map(|outcome| outcome.as_ref().err()));
    let hangs = errors.iter().filter(|e| e.downcast_ref().is_some_and(Failure::is_hang)).count();
    eprintln!("{count} processes: {} crashed or failed, {hangs} hung", errors.len() - hangs);
    if let Some(longest) = outcomes.iter().flatten().map(|times| times.0).reduce(f64::max) {
        eprintln!("the longest exit took {longest:.0} ms");
    }
    if let Some(longest) = outcomes.iter().flatten().filter_map(|times| times.1).reduce(f64::max) {
        eprintln!("the slowest forked child took {longest:.0} ms for a call and its exit");
    }
    ensure!(errors.is_empty(), "{:#}", errors[0]);
    Ok(())
}

/// The milliseconds that the exit took, and those that a forked child did.
fn times(interruption: Interruption, after_ms: u64) -> Result<(f64, Option<f64>)> {
    let (role, cache) = (format!("interrupted {interruption:?} {after_ms}"), TempDir::new()?);
    let (report, gone_at): (Report, _) = child::spawn(&role, Backend::Auto, cache.path())?;
    if let Some((status, _)) = report.forked {
        Failure::check(ExitStatus::from_raw(status)).context("the forked child")?;
    }
    Ok((gone_at - report.exits_at, report.forked.map(|(_, ms)| ms)))
}
