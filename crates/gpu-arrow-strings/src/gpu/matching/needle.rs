//! A literal as kernels take it.

use crate::gpu::memory::Address;
use crate::gpu::stream::{Stream, mirror};
use crate::gpu::{GpuError, GpuResult};
use crate::pattern::MAX_NEEDLE_BYTES;
use crate::reason::CpuReason;

mirror! {
    #[derive(Default)]
    pub(crate) struct Needle {
        words: Address,
        length: u32,
    }
}

impl Needle {
    /// For comparing at one place in each row.
    pub(crate) fn anchored(stream: &mut Stream, text: &str) -> GpuResult<Self> {
        let length = text.len().try_into().map_err(|_| too_large())?;
        Ok(Self { words: stream.constant(text.as_bytes())?, length })
    }

    /// For comparing everywhere.
    pub(crate) fn floating(stream: &mut Stream, text: &str) -> GpuResult<Self> {
        if text.len() > MAX_NEEDLE_BYTES { Err(too_large()) } else { Self::anchored(stream, text) }
    }
}

fn too_large() -> GpuError {
    GpuError::Declined(CpuReason::PatternTooLarge)
}
