//! The host's side of each kernel: its arguments, its grid, and the order of launches.
//!
//! Each `mirror!` has a twin in `kernels-cuda/cuda`.

pub(crate) mod case;
pub(crate) mod compare;
pub(crate) mod edit;
pub(super) mod export;
mod gather;
pub(super) mod import;
pub(crate) mod lists;
pub(crate) mod masks;
pub(crate) mod numbers;
mod occurrences;
pub(crate) mod parse;
mod paths;
pub(crate) mod regex;
mod rows;
pub(crate) mod rules;
mod runs;
pub(crate) mod search;
pub(crate) mod slices;
pub(crate) mod spans;
mod substitute;
pub(crate) mod take;
pub(crate) mod words;

use super::column::{Part, TextColumn};
use super::interface::GpuResult;
use super::memory::{Address, Buffer};
use super::stream::{Grid, Stream, mirror};

/// What one thread takes in the kernels that move offsets or numbers, as in `common.cuh`.
const OFFSETS: u32 = 4;

/// A part's result, and the rows of it that the CPU must work out.
pub(crate) struct Outcome {
    pub(super) part: Part,
    /// A kernel that sets one of these bits also says so in its report.
    pub(super) undecided: Option<Buffer>,
}

impl From<Part> for Outcome {
    fn from(part: Part) -> Self {
        Self { part, undecided: None }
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

/// For a kernel whose threads each take `OFFSETS` of the column's offsets.
fn offsets_grid(column: TextColumn) -> Grid {
    Grid::threads(column.rows / OFFSETS + 1)
}
