//! Which back end answered a row, and why the CPU did.

use std::collections::BTreeMap;
use std::fmt;

/// Why rows were answered by the CPU; see [`Stats`](crate::Stats).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum CpuReason {
    /// The engine demands the CPU.
    Demanded,
    /// The call is too small to repay the copies, or the driver's start-up.
    SmallCall,
    /// The CPU is expected, or was measured, to be faster for calls like this one.
    CpuIsFaster,
    /// There is no usable GPU, or it failed; [`Engine::gpu_error`](crate::Engine::gpu_error) has the cause.
    GpuUnavailable,
    /// The needle or the pattern's automaton is too large for the kernels.
    PatternTooLarge,
    /// A kernel stopped at its limit of work for these rows.
    WorkLimit,
    /// A single row, or the result for a few, is larger than the kernels address.
    RowTooLarge,
    /// The GPU was being made ready for the call in the background.
    GpuStarting,
    /// No kernel does this, such as printing floats.
    NoKernel,
    /// The regex has a back-reference. In a set, such a regex may match these rows.
    BackReference,
}

impl fmt::Display for CpuReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Demanded => "the CPU was demanded",
            Self::SmallCall => "the call is too small to gain from a GPU",
            Self::CpuIsFaster => "the CPU is faster for such a call",
            Self::GpuUnavailable => "no GPU is usable",
            Self::PatternTooLarge => "the pattern is too large for the kernels",
            Self::WorkLimit => "a kernel reached its work limit on these rows",
            Self::RowTooLarge => "a row or its result is too large for the kernels",
            Self::GpuStarting => "the GPU was still starting",
            Self::NoKernel => "no kernel does this",
            Self::BackReference => "a regex has a back-reference",
        })
    }
}

/// The rows that each back end answered.
#[derive(Clone, Default)]
pub(crate) struct RowCounts {
    pub gpu: u64,
    pub cpu: BTreeMap<CpuReason, u64>,
}

impl RowCounts {
    #[cfg(feature = "cuda")]
    pub(crate) fn add_gpu(&mut self, rows: usize) {
        self.gpu += rows as u64;
    }

    pub(crate) fn add_cpu(&mut self, rows: usize, reason: CpuReason) {
        if rows > 0 {
            *self.cpu.entry(reason).or_default() += rows as u64;
        }
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        self.gpu += other.gpu;
        other.cpu.iter().for_each(|(reason, rows)| *self.cpu.entry(*reason).or_default() += rows);
    }
}
