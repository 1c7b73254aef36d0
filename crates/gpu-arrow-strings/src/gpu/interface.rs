//! What passes between the engine and the GPU back end.

use std::ffi::c_void;
use std::fmt;

use arrow_schema::{ArrowError, DataType};

use crate::error::{Error, ErrorKind};
use crate::reason::CpuReason;

/// A smaller chunk costs more in calls to the driver than another thread gains.
pub(crate) const MIN_CHUNK_WEIGHT: usize = 2 << 20;
pub(crate) const MIN_RETRY_CHUNK_WEIGHT: usize = 1 << 10;

#[derive(Clone, Debug)]
pub(crate) struct Config {
    pub ordinal: u32,
    /// For a worker, whose seat then gives the ordinal.
    pub sharing: Option<Sharing>,
    /// `None`: a share of the card's memory.
    pub device_limit: Option<usize>,
    pub pinned_limit: usize,
    pub copy_threads: usize,
    /// Whether freed device memory is kept for reuse.
    pub pooling: bool,
}

/// Which seats a worker may take.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sharing {
    pub only_card: Option<u32>,
    /// Whether it joins a card whose seats are all taken.
    pub may_crowd: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct MemoryUse {
    pub device: usize,
    pub pinned: usize,
    pub uploaded: u64,
    pub downloaded: u64,
}

/// An array in device memory as Arrow's C Data Interface lays it out, for or from another library.
#[derive(Default)]
pub(crate) struct Foreign {
    pub length: usize,
    pub offset: usize,
    /// `None` if they were not counted.
    pub null_count: Option<usize>,
    /// The validity comes first. An address may be 0.
    pub buffers: Vec<u64>,
    pub children: Vec<Foreign>,
}

/// What must end before another library's array is complete.
#[derive(Clone, Copy)]
pub(crate) enum Pending {
    Nothing,
    Event(*mut c_void),
    DefaultStream,
}

pub(crate) struct Exported {
    pub array: Foreign,
    /// The column's, but with offsets in place of views.
    pub data_type: DataType,
    /// Keeps the array's memory.
    pub lease: Box<dyn Send>,
}

pub(crate) type GpuResult<T> = Result<T, GpuError>;

#[derive(Debug)]
pub(crate) enum GpuError {
    /// The kernels do not take this call. It is no fault, and the CPU answers.
    Declined(CpuReason),
    /// A kernel is needed that the driver has yet to compile, and the caller would not wait.
    NotCompiled,
    /// The call is wrong on any back end.
    Call(Error),
    /// Device or pinned memory ran out, or reached its cap.
    OutOfMemory(String),
    /// This call failed; the next may work.
    Failed(String),
    /// No call will work.
    Unavailable(String),
}

impl From<ArrowError> for GpuError {
    fn from(error: ArrowError) -> Self {
        Self::Call(error.into())
    }
}

impl From<Error> for GpuError {
    fn from(error: Error) -> Self {
        Self::Call(error)
    }
}

impl From<GpuError> for Error {
    fn from(error: GpuError) -> Self {
        match error {
            GpuError::Call(error) => error,
            fault => Self::new(ErrorKind::Gpu, fault.to_string()),
        }
    }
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
