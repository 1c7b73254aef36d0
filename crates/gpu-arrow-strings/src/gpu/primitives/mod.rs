//! The kernels that several functions share: scans, gathers, masks and picks.
//!
//! Each `mirror!`, here and in the functions' own launchers, has a twin in `kernels-cuda/cuda`.

pub(crate) mod export;
pub(crate) mod gather;
pub(crate) mod import;
pub(crate) mod lists;
pub(crate) mod masks;
pub(crate) mod new_text;
pub(crate) mod take;

use super::GpuResult;
use super::column::{Part, TextColumn};
use super::memory::{Address, Buffer};
use super::stream::{Grid, Report, Stream, mirror};

/// What one thread takes in the kernels that move offsets or numbers, as in `common.cuh`.
pub(crate) const OFFSETS: u32 = 4;

/// A part's result, and the rows of it that the CPU must work out.
pub(crate) struct Outcome {
    pub(crate) part: Part,
    /// A kernel that sets one of these bits also says so in its report.
    pub(crate) undecided: Option<Buffer>,
}

impl From<Part> for Outcome {
    fn from(part: Part) -> Self {
        Self { part, undecided: None }
    }
}

mirror! {
    pub(crate) struct Flag {
        latch: Address,
        report: Address,
    }
}

impl Flag {
    pub(crate) fn new(stream: &mut Stream) -> GpuResult<Self> {
        Ok(Self { latch: stream.counters(1)?, report: stream.report() })
    }

    /// One that reaches no report, so that nothing need wait for it.
    pub(crate) fn unread(stream: &mut Stream) -> GpuResult<Self> {
        let latch = stream.counters(1 + size_of::<Report>().div_ceil(8) as u32)?;
        Ok(Self { latch, report: latch.plus(8) })
    }
}

mirror! {
    pub(crate) struct Undecided {
        bits: Address,
        report: Address,
    }
}

impl Undecided {
    pub(crate) fn new(stream: &Stream, bits: Option<&Buffer>) -> Self {
        Self { bits: Address::of(bits), report: stream.report() }
    }
}

/// For a kernel whose threads each take `OFFSETS` of the column's offsets.
pub(crate) fn offsets_grid(column: TextColumn) -> Grid {
    Grid::threads(column.rows / OFFSETS + 1)
}

#[cfg(test)]
simulated_driver::same_in_cuda! { "common.cuh": OFFSETS; }
