//! Collecting the rows that kernels left to the CPU.

use arrow_buffer::BooleanBuffer;

use super::output::BitOutput;
use crate::gpu::interface::GpuResult;
use crate::gpu::kernels::OpenRows;
use crate::gpu::stream::Stream;
use crate::reason::CpuReason;

#[derive(Default)]
pub(in crate::gpu) struct UndecidedRows {
    bits: BitOutput,
    reason: Option<CpuReason>,
}

impl UndecidedRows {
    /// Queues the copy for the next `rows`.
    pub(in crate::gpu) fn append(
        &mut self,
        stream: &mut Stream,
        open: Option<&OpenRows>,
        rows: u32,
    ) -> GpuResult<()> {
        self.reason = self.reason.or(open.map(|open| open.reason));
        self.bits.append(stream, open.map(|open| open.bits.address()), rows)
    }

    /// # Safety
    /// Every `append` must have succeeded, and its stream must have finished without an error.
    pub(in crate::gpu) unsafe fn finish(self) -> Option<(BooleanBuffer, CpuReason)> {
        // SAFETY: the caller vouches for the copies.
        let bits = unsafe { self.bits.finish(false) };
        bits.filter(|bits| bits.count_set_bits() > 0).zip(self.reason)
    }
}
