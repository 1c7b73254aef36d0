//! What passes between the engine and the GPU back end.

use std::fmt;

use arrow_buffer::BooleanBuffer;
use arrow_schema::ArrowError;

use crate::reason::CpuReason;

#[derive(Clone, Debug)]
pub(crate) struct Config {
    pub ordinal: u32,
    /// `None`: a share of the card's memory.
    pub device_limit: Option<usize>,
    pub pinned_limit: usize,
    pub copy_threads: usize,
    /// Whether freed memory is kept for reuse.
    pub pooling: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct MemoryUse {
    pub device: usize,
    pub pinned: usize,
    pub uploaded: u64,
}

/// A result in which some rows may be left to the CPU.
pub(crate) struct Answer<T> {
    pub value: T,
    pub undecided: Option<(BooleanBuffer, CpuReason)>,
}

pub(crate) type GpuResult<T> = Result<T, GpuError>;

#[derive(Debug)]
pub(crate) enum GpuError {
    /// The kernels do not take this call. It is no fault, and the CPU answers.
    Declined(CpuReason),
    /// A kernel is needed that the driver has yet to compile, and the caller would not wait.
    NotCompiled,
    /// The call is wrong on any back end.
    Call(ArrowError),
    /// Device or pinned memory ran out, or reached its cap.
    OutOfMemory(String),
    /// This call failed; the next may work.
    Failed(String),
    /// No call will work.
    Unavailable(String),
}

impl fmt::Display for GpuError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Declined(reason) => reason.fmt(f),
            Self::NotCompiled => f.write_str("a kernel is not compiled yet"),
            Self::Call(error) => error.fmt(f),
            Self::OutOfMemory(cause) | Self::Failed(cause) | Self::Unavailable(cause) => {
                f.write_str(cause)
            }
        }
    }
}
