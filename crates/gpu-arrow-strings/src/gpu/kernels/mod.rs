//! The host's side of each kernel: its arguments, its grid, and the order of launches.
//!
//! The `repr(C)` structs here mirror those in `kernels-cuda/cuda`.

mod case;
mod edit;
pub(super) mod export;
mod gather;
pub(super) mod masks;
mod occurrences;
mod regex;
mod rows;
mod search;
mod spans;
mod splice;

use super::column::{Part, Text, Values};
use super::interface::{GpuError, GpuResult};
use super::lane::{Grid, Lane};
use super::memory::{Address, Buffer};
use crate::layout::Layout;
use crate::op::Op;
use crate::reason::CpuReason;

/// A part's result, and the rows of it that the CPU must work out.
#[derive(Clone)]
pub(super) struct Outcome {
    pub part: Part,
    pub undecided: Option<OpenRows>,
}

#[derive(Clone)]
pub(super) struct OpenRows {
    pub bits: Buffer,
    pub reason: CpuReason,
}

impl OpenRows {
    /// Bits that are set only where a kernel gave up, and then it says so in its report.
    fn at_work_limit(bits: Buffer) -> Self {
        Self { bits, reason: CpuReason::WorkLimit }
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Signal {
    latch: Address,
    report: Address,
}

impl Signal {
    fn new(lane: &mut Lane) -> GpuResult<Self> {
        Ok(Self { latch: lane.counters(1)?, report: lane.report() })
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Undecided {
    bits: Address,
    report: Address,
}

impl Undecided {
    fn new(lane: &Lane, bits: Option<&Buffer>) -> Self {
        Self { bits: Address::of(bits), report: lane.report() }
    }
}

/// Queues `op` on a part of text. Its last kernels may still be running when this returns, but
/// none that can leave a row undecided.
pub(super) fn apply(lane: &mut Lane, op: &Op, input: &Part, layout: Layout) -> GpuResult<Outcome> {
    let mut outcome = launch(lane, op, input).map_err(|error| match error {
        // Too much text for one part is too much for 32-bit offsets, but not for the other layouts.
        GpuError::Call(_) if layout != Layout::Utf8 => GpuError::Declined(CpuReason::RowTooLarge),
        other => other,
    })?;
    outcome.undecided.take_if(|open| open.reason == CpuReason::WorkLimit && !lane.left_undecided);
    Ok(outcome)
}

fn launch(lane: &mut Lane, op: &Op, input: &Part) -> GpuResult<Outcome> {
    let decided = |values| Outcome { part: input.with_values(values), undecided: None };
    let numbers = |data| decided(Values::Numbers { data, width: 4 });
    Ok(match op {
        Op::Case(case) => case::convert(lane, *case, input)?,
        Op::CharLength => numbers(search::char_length(lane, input.text())?),
        Op::Find(find) => numbers(search::find(lane, find, input.text())?),
        Op::HasLiteral(literal) => {
            decided(Values::Bits(search::has_literal(lane, literal, input.text())?))
        }
        Op::IsMatch(pattern) => regex::is_match(lane, pattern, input)?,
        Op::Like { lowered, .. } => launch(lane, &Op::is_match(lowered), input)?,
        Op::Count(finder) => spans::count(lane, finder, input)?,
        Op::Replace { finder, template, max } => {
            edit::replace(lane, finder, template, *max, input)?
        }
        Op::Split { finder, max } => edit::split(lane, finder, *max, input)?,
        Op::Extract { pattern, group } => edit::extract(lane, pattern, *group, input)?,
        Op::Captures(pattern) => edit::captures(lane, pattern, input)?,
    })
}

/// For a kernel whose threads each take `OFFSETS` of the column's offsets.
fn offsets_grid(column: Text) -> Grid {
    const OFFSETS: u32 = 4;
    Grid::threads(column.rows / OFFSETS + 1)
}
