//! One buffer of a result, filled by copies from the device before its size is known.

use std::ptr::copy_nonoverlapping;
use std::sync::Arc;

use arrow_buffer::{BooleanBuffer, BooleanBufferBuilder, Buffer};

use crate::gpu::interface::GpuResult;
use crate::gpu::memory::{Address, HostBlock, Memory};
use crate::gpu::stream::Stream;
use crate::workers::Workers;

/// Bytes that one thread moves when blocks are joined.
const JOIN_BYTES: usize = 4 << 20;
/// A buffer that fills less than half of its block is moved, unless this little is wasted.
const TOLERATED_WASTE: usize = 1 << 20;

/// Mostly one block, of the expected size; what does not fit goes to further ones.
#[derive(Default)]
pub(super) struct Output {
    /// Each with the bytes that it is given.
    blocks: Vec<(Arc<HostBlock>, usize)>,
    len: usize,
}

impl Output {
    pub(super) fn len(&self) -> usize {
        self.len
    }

    /// Queues a copy to the end. `expected` is the final size, as far as it can be told.
    pub(super) fn append(
        &mut self,
        stream: &mut Stream,
        from: Address,
        bytes: usize,
        expected: usize,
    ) -> GpuResult<()> {
        if bytes == 0 {
            return Ok(());
        }
        if self.blocks.last().is_none_or(|(block, used)| used + bytes > block.capacity()) {
            let capacity = bytes.max(expected.saturating_sub(self.len));
            self.blocks.push((stream.device.memory.for_result(capacity)?, 0));
        }
        let (block, used) = self.blocks.last_mut().expect("there is one now");
        let at = *used;
        (*used, self.len) = (at + bytes, self.len + bytes);
        // SAFETY: each range is given out once, and is not read before `finish`.
        unsafe { stream.copy_out(from, bytes, block, at) }
    }

    /// # Safety
    /// Every `append` must have succeeded, and its stream must have finished without an error.
    pub(super) unsafe fn finish(mut self, memory: &Memory, workers: &Workers) -> GpuResult<Buffer> {
        if let [(block, _)] = &self.blocks[..]
            && block.capacity() <= 2 * self.len + TOLERATED_WASTE
        {
            // SAFETY: the copies have written these bytes.
            return Ok(unsafe { self.blocks.remove(0).0.into_buffer(self.len) });
        }
        let (joined, mut moves, mut to) = (memory.for_result(self.len)?, Vec::new(), 0);
        for (block, used) in &self.blocks {
            let pieces = (0..*used).step_by(JOIN_BYTES);
            moves.extend(pieces.map(|at| (block, at, to + at, JOIN_BYTES.min(used - at))));
            to += used;
        }
        workers.map(moves, |(block, from, to, bytes)| {
            // SAFETY: the copies have written the source, and no two moves have the same target.
            unsafe {
                copy_nonoverlapping(block.pointer(from, bytes), joined.pointer(to, bytes), bytes)
            }
        });
        // SAFETY: the moves cover these bytes.
        Ok(unsafe { joined.into_buffer(self.len) })
    }
}

/// Runs of bits, which are joined on the host since they do not end at whole bytes.
#[derive(Default)]
pub(super) struct BitOutput(Vec<(Option<Arc<HostBlock>>, usize)>);

impl BitOutput {
    /// Queues a copy of `count` bits to the end; with no source they are left out.
    pub(super) fn append(
        &mut self,
        stream: &mut Stream,
        from: Option<Address>,
        count: u32,
    ) -> GpuResult<()> {
        let copy = |from| {
            let block = HostBlock::ordinary(count.div_ceil(8) as usize);
            // SAFETY: the block is new, and is not read before `finish`.
            unsafe { stream.copy_out(from, block.capacity(), &block, 0) }.map(|()| block)
        };
        self.0.push((from.map(copy).transpose()?, count as usize));
        Ok(())
    }

    /// The bits, with `filler` for those left out; `None` if all were.
    ///
    /// # Safety
    /// As for [`Output::finish`].
    pub(super) unsafe fn finish(self, filler: bool) -> Option<BooleanBuffer> {
        let runs = self.0.into_iter().map(|(block, count)| {
            // SAFETY: the copy has written these bytes.
            let bytes = block.map(|block| unsafe { block.into_buffer(count.div_ceil(8)) });
            (bytes.map(|bytes| BooleanBuffer::new(bytes, 0, count)), count)
        });
        let mut runs: Vec<_> = runs.collect();
        if runs.len() == 1 || runs.iter().all(|(bits, _)| bits.is_none()) {
            return runs.pop()?.0;
        }
        let mut joined = BooleanBufferBuilder::new(runs.iter().map(|(_, count)| count).sum());
        for (bits, count) in runs {
            match bits {
                Some(bits) => joined.append_buffer(&bits),
                None => joined.append_n(count, filler),
            }
        }
        Some(joined.finish())
    }
}
