//! The host's side of each kernel: its arguments, its grid, and the order of launches.
//!
//! Each `mirror!` has a twin in `kernels-cuda/cuda`.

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
mod substitute;

use super::column::{Part, TextColumn, Values};
use super::interface::{GpuError, GpuResult};
use super::memory::{Address, Buffer};
use super::stream::{Grid, Stream, mirror};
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

mirror! {
    struct Flag {
        latch: Address,
        report: Address,
    }
}

impl Flag {
    fn new(stream: &mut Stream) -> GpuResult<Self> {
        Ok(Self { latch: stream.counters(1)?, report: stream.report() })
    }
}

mirror! {
    struct Undecided {
        bits: Address,
        report: Address,
    }
}

impl Undecided {
    fn new(stream: &Stream, bits: Option<&Buffer>) -> Self {
        Self { bits: Address::of(bits), report: stream.report() }
    }
}

/// Queues `op` on a part of text. Its last kernels may still be running when this returns, but
/// none that can leave a row undecided.
pub(super) fn apply(
    stream: &mut Stream,
    op: &Op,
    input: &Part,
    layout: Layout,
) -> GpuResult<Outcome> {
    let mut outcome = launch(stream, op, input).map_err(|error| match error {
        // Too much text for one part is too much for 32-bit offsets, but not for the other layouts.
        GpuError::Call(_) if layout != Layout::Utf8 => GpuError::Declined(CpuReason::RowTooLarge),
        other => other,
    })?;
    outcome.undecided.take_if(|open| open.reason == CpuReason::WorkLimit && !stream.left_undecided);
    Ok(outcome)
}

fn launch(stream: &mut Stream, op: &Op, input: &Part) -> GpuResult<Outcome> {
    let decided = |values| Outcome { part: input.with_values(values), undecided: None };
    let numbers = |data| decided(Values::Numbers { data, width: 4 });
    Ok(match op {
        Op::Case(case) => case::convert(stream, *case, input)?,
        Op::CharLength => numbers(search::char_length(stream, input.text())?),
        Op::Find(find) => numbers(search::find(stream, find, input.text())?),
        Op::HasLiteral(literal) => {
            decided(Values::Bits(search::has_literal(stream, literal, input.text())?))
        }
        Op::IsMatch(pattern) => regex::is_match(stream, pattern, input)?,
        Op::Like { lowered, .. } => launch(stream, &Op::is_match(lowered), input)?,
        Op::Count(finder) => spans::count(stream, finder, input)?,
        Op::Replace { finder, template, max } => {
            edit::replace(stream, finder, template, *max, input)?
        }
        Op::Split { finder, max } => edit::split(stream, finder, *max, input)?,
        Op::Extract { pattern, group } => edit::extract(stream, pattern, *group, input)?,
        Op::Captures(pattern) => edit::captures(stream, pattern, input)?,
    })
}

/// For a kernel whose threads each take `OFFSETS` of the column's offsets.
fn offsets_grid(column: TextColumn) -> Grid {
    const OFFSETS: u32 = 4;
    Grid::threads(column.rows / OFFSETS + 1)
}
