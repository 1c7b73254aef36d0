//! The CPU back end: arrow's kernels, std, memchr and regex-automata, over rayon.

mod case;
mod edit;
pub(crate) mod reduce;
mod search;
mod texts;

use arrow_array::{Array, ArrayRef};

use crate::error::Result;
use crate::layout::Rows;
use crate::op::Op;
use crate::workers::Workers;

/// Below this many bytes a thread, waking another costs more than it saves.
const MIN_RUN_WEIGHT: usize = 96 << 10;
const MAX_RUN_WEIGHT: usize = 4 << 20;
const RUNS_PER_THREAD: usize = 4;

impl Workers {
    /// The weight of a share of `total` that keeps every thread busy.
    fn run_weight(&self, total: usize) -> usize {
        (total / (self.threads() * RUNS_PER_THREAD)).clamp(MIN_RUN_WEIGHT, MAX_RUN_WEIGHT)
    }

    /// Calls `f` on runs of the rows.
    fn map_runs<R: Send>(
        &self,
        rows: Rows,
        f: impl Fn(Rows) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let weight = rows.estimated_weight();
        if self.threads() == 1 || weight < 2 * MIN_RUN_WEIGHT {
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
