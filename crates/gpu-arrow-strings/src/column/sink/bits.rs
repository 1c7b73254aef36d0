//! The booleans or the validity of a result, which chunks bring in runs of any length.

use std::sync::Arc;

use arrow_buffer::{BooleanBuffer, BooleanBufferBuilder};

use super::growing::{Forecast, Growing, Place};
use crate::column::memory::{Block, BlockPool};
use crate::column::workers::Workers;
use crate::error::Result;

/// While runs end at whole bytes, each is copied straight to its place. The rest are shifted
/// there at the end, by one thread.
#[derive(Default)]
pub(crate) struct GrowingBits {
    placed: Growing,
    placed_count: usize,
    rest: Vec<(usize, Run)>,
}

enum Run {
    AllSet,
    #[cfg(feature = "cuda")]
    Known(BooleanBuffer),
    /// They are yet to be copied to the start of this block.
    Pending(Arc<Block>),
}

impl GrowingBits {
    pub(crate) fn add_set(&mut self, count: usize) {
        self.rest.push((count, Run::AllSet));
    }

    #[cfg(feature = "cuda")]
    pub(crate) fn add_known(&mut self, bits: BooleanBuffer) {
        self.rest.push((bits.len(), Run::Known(bits)));
    }

    /// Room for the whole bytes that hold `count` bits.
    pub(crate) fn reserve(&mut self, count: usize, forecast: &Forecast) -> Result<Place> {
        let bytes = count.div_ceil(8);
        if self.rest.is_empty() && self.placed_count.is_multiple_of(8) {
            self.placed_count += count;
            return self.placed.reserve(bytes, forecast.by_rows, usize::MAX, forecast);
        }
        let block = Block::unpooled(bytes)?;
        self.rest.push((count, Run::Pending(block.clone())));
        Ok(Place { block, at: 0 })
    }

    /// `None` if every run came by [`Self::add_set`].
    ///
    /// # Safety
    /// All that was reserved must have been written.
    pub(super) unsafe fn finish(
        self,
        pool: &Arc<BlockPool>,
        workers: &Workers,
    ) -> Result<Option<BooleanBuffer>> {
        let mut runs = Vec::new();
        if let count @ 1.. = self.placed_count {
            // SAFETY: the caller vouches for the bytes.
            let bytes = unsafe { self.placed.join(pool, workers)? };
            runs.push((count, Some(BooleanBuffer::new(bytes, 0, count))));
        }
        runs.extend(self.rest.into_iter().map(|(count, run)| match run {
            Run::AllSet => (count, None),
            #[cfg(feature = "cuda")]
            Run::Known(bits) => (count, Some(bits)),
            Run::Pending(block) => {
                // SAFETY: as above.
                let bytes = unsafe { block.into_buffer(count.div_ceil(8)) };
                (count, Some(BooleanBuffer::new(bytes, 0, count)))
            }
        }));
        if runs.len() == 1 || runs.iter().all(|(_, bits)| bits.is_none()) {
            return Ok(runs.pop().and_then(|(_, bits)| bits));
        }
        let mut joined = BooleanBufferBuilder::new(runs.iter().map(|(count, _)| count).sum());
        for (count, bits) in runs {
            match bits {
                Some(bits) => joined.append_buffer(&bits),
                None => joined.append_n(count, true),
            }
        }
        Ok(Some(joined.finish()))
    }
}
