//! Counting the rows that each back end answered.

use std::collections::BTreeMap;
use std::fmt;

use crate::gpu::MemoryUse;
use crate::process::Mutex;
use crate::reason::{CpuReason, RowCounts};

/// What an [`Engine`](crate::Engine) has done since it was built, and the memory that it holds.
///
/// Each function, alone or in a `Select`, counts each of its rows once: for lists each item, and
/// for a dictionary that is the one operand of a plain call, each distinct value. `Display` gives a one-line summary.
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
    /// Bytes of results copied from the device.
    pub downloaded_bytes: u64,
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
pub(super) struct Counters(Mutex<RowCounts>);

impl Counters {
    /// Counts and logs some work that has succeeded.
    pub(super) fn add(&self, work: &dyn fmt::Display, counts: &RowCounts) {
        log::debug!("{work}: {}", stats(counts.clone(), MemoryUse::default()));
        self.0.lock().merge(counts);
    }

    pub(super) fn snapshot(&self, memory: MemoryUse) -> Stats {
        stats(self.0.lock().clone(), memory)
    }
}

fn stats(counts: RowCounts, memory: MemoryUse) -> Stats {
    Stats {
        gpu_rows: counts.gpu,
        cpu_rows: counts.cpu.values().sum(),
        cpu_reasons: counts.cpu,
        uploaded_bytes: memory.uploaded,
        downloaded_bytes: memory.downloaded,
        device_bytes: memory.device,
        pinned_bytes: memory.pinned,
    }
}
