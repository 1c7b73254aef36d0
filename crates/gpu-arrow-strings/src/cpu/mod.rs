//! The CPU back end: arrow's kernels, std, memchr and regex-automata, over rayon.

mod case;
mod edit;
pub(crate) mod reduce;
mod search;
mod texts;

use std::process;
use std::sync::OnceLock;

use arrow_array::{Array, ArrayRef};
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::Result;
use crate::layout::Rows;
use crate::op::Op;

/// Below this many bytes a thread, waking another costs more than it saves.
const MIN_RUN_WEIGHT: usize = 96 << 10;
const MAX_RUN_WEIGHT: usize = 4 << 20;
const RUNS_PER_THREAD: usize = 4;

/// Threads that start when first needed.
pub(crate) struct Workers {
    threads: usize,
    /// With the process that started it: a forked child has none of its threads.
    pool: OnceLock<Option<(ThreadPool, u32)>>,
}

impl Workers {
    pub(crate) fn new(threads: usize) -> Self {
        Self { threads, pool: OnceLock::new() }
    }

    pub(crate) fn threads(&self) -> usize {
        self.threads
    }

    /// `None` for one thread, or if the system refuses more: the caller's thread then works alone.
    pub(crate) fn pool(&self) -> Option<&ThreadPool> {
        let build = || {
            let builder = ThreadPoolBuilder::new().thread_name(|i| format!("arrow-strings-{i}"));
            let pool = (self.threads > 1).then(|| builder.num_threads(self.threads).build());
            Some((pool?.ok()?, process::id()))
        };
        let (pool, owner) = self.pool.get_or_init(build).as_ref()?;
        (*owner == process::id()).then_some(pool)
    }

    /// Maps `items` in order, on several threads if there are several items.
    pub(crate) fn map<T: Send, R: Send>(&self, items: Vec<T>, f: impl Fn(T) -> R + Sync) -> Vec<R> {
        match (items.len() > 1).then(|| self.pool()).flatten() {
            Some(pool) => pool.install(|| items.into_par_iter().map(&f).collect()),
            None => items.into_iter().map(f).collect(),
        }
    }

    /// The weight of a share of `total` that keeps every thread busy.
    fn run_weight(&self, total: usize) -> usize {
        (total / (self.threads * RUNS_PER_THREAD)).clamp(MIN_RUN_WEIGHT, MAX_RUN_WEIGHT)
    }

    /// Calls `f` on runs of the rows.
    fn map_runs<R: Send>(
        &self,
        rows: Rows,
        f: impl Fn(Rows) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let weight = rows.estimated_weight();
        if self.threads == 1 || weight < 2 * MIN_RUN_WEIGHT {
            return Ok(vec![f(rows)?]);
        }
        let runs = rows.runs(self.run_weight(weight));
        self.map(runs, |run| f(Rows::of(&rows.slice(run))?)).into_iter().collect()
    }
}

/// Applies `op` to each batch.
pub(crate) fn apply(op: &Op, batches: &[Rows], workers: &Workers) -> Result<Vec<ArrayRef>> {
    let apply = |rows| apply_to_batch(op, rows, workers);
    if batches.iter().map(|rows| rows.estimated_weight()).sum::<usize>() < 2 * MIN_RUN_WEIGHT {
        return batches.iter().copied().map(apply).collect();
    }
    workers.map(batches.to_vec(), apply).into_iter().collect()
}

fn apply_to_batch(op: &Op, rows: Rows, workers: &Workers) -> Result<ArrayRef> {
    let per_run = |f: &(dyn Fn(Rows) -> Result<ArrayRef> + Sync)| {
        let runs = workers.map_runs(rows, f)?;
        arrow_select::concat::concat(&runs.iter().map(AsRef::as_ref).collect::<Vec<&dyn Array>>())
    };
    match op {
        Op::Case(case) => case::convert(*case, rows, workers),
        Op::CharLength => per_run(&search::char_length),
        Op::Find(find) => per_run(&|run| search::find(run, find)),
        Op::HasLiteral(literal) => per_run(&|run| search::has_literal(run, literal)),
        Op::IsMatch(pattern) => per_run(&|run| Ok(search::is_match(run, pattern))),
        Op::Like { text, ignore_case, .. } => per_run(&|run| search::like(run, text, *ignore_case)),
        Op::Count(finder) => per_run(&|run| search::count(run, finder)),
        Op::Replace { finder, template, max } => {
            edit::replace(rows, finder, template, *max, workers)
        }
        Op::Split { finder, max } => edit::split(rows, finder, *max, workers),
        Op::Extract { pattern, group } => edit::extract(rows, pattern, *group, workers),
        Op::Captures(pattern) => edit::captures(rows, pattern, workers),
    }
}
