//! Counting the rows that each back end answered.

use std::collections::BTreeMap;
use std::fmt;

use parking_lot::Mutex;

use crate::gpu::MemoryUse;
use crate::reason::CpuReason;

/// What an [`Engine`](crate::Engine) has done since it was built, and the memory that it holds.
///
/// Each call counts each of its rows once; for a dictionary, each distinct value. `Display`
/// gives a one-line summary.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Rows answered by kernels alone.
    pub gpu_rows: u64,
    /// Rows answered by the CPU.
    pub cpu_rows: u64,
    /// `cpu_rows`, by cause.
    pub cpu_reasons: BTreeMap<CpuReason, u64>,
    /// Bytes of columns copied to the device.
    pub uploaded_bytes: u64,
    /// Device memory held now, in use or pooled.
    pub device_bytes: usize,
    /// Pinned host memory held now, by live results or pooled.
    pub pinned_bytes: usize,
}

impl fmt::Display for Stats {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} rows on the GPU, {} on the CPU", self.gpu_rows, self.cpu_rows)?;
        self.cpu_reasons.iter().try_for_each(|(reason, rows)| write!(f, " ({rows}: {reason})"))
    }
}

#[derive(Default)]
pub(super) struct Counters(Mutex<Stats>);

impl Counters {
    pub(super) fn add_gpu(&self, rows: usize) {
        self.0.lock().gpu_rows += rows as u64;
    }

    pub(super) fn add_cpu(&self, rows: usize, reason: CpuReason) {
        if rows > 0 {
            let mut stats = self.0.lock();
            stats.cpu_rows += rows as u64;
            *stats.cpu_reasons.entry(reason).or_default() += rows as u64;
        }
    }

    pub(super) fn snapshot(&self, memory: MemoryUse) -> Stats {
        Stats {
            uploaded_bytes: memory.uploaded,
            device_bytes: memory.device,
            pinned_bytes: memory.pinned,
            ..self.0.lock().clone()
        }
    }
}
