//! Copies between host and device, through pinned memory.

use std::ptr::copy_nonoverlapping;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use arrow_buffer::ArrowNativeType;

use super::Stream;
use crate::column::memory::Block;
use crate::column::sink::Place;
use crate::gpu::GpuResult;
use crate::gpu::driver::call;
use crate::gpu::memory::Address;
use crate::process::fork::{self, Hold};

/// Staged bytes are sent in pieces of this size. Smaller ones leave the link idle between them.
pub(crate) const PIECE_BYTES: usize = 8 << 20;
/// A stream that would have more staged than this waits first, which bounds the pinned memory.
const MAX_STAGED_BYTES: usize = 18 << 20;

/// The last step of a copy into ordinary memory, taken once the stream is idle.
pub(super) struct Delivery {
    staged: Arc<Block>,
    bytes: usize,
    to: Place,
}

impl Delivery {
    pub(super) fn complete(self) {
        let (from, to) = (self.staged.pointer(0, self.bytes), self.to.pointer(self.bytes));
        // SAFETY: the finished copy filled `staged`, and `copy_out`'s caller gave up the range.
        unsafe { copy_nonoverlapping(from, to, self.bytes) };
    }
}

impl Stream {
    /// Queues a copy of a piece at most. It is complete after the next wait.
    ///
    /// # Safety
    /// Nothing else may use that range of `to` until then.
    pub(crate) unsafe fn copy_out(
        &mut self,
        from: Address,
        bytes: usize,
        to: Place,
    ) -> GpuResult<()> {
        self.device.memory.note_use(&to.block);
        self.device.downloaded_bytes.fetch_add(bytes as u64, Relaxed);
        // The driver would copy to ordinary memory at once, and hold up other threads meanwhile.
        let staged = (!self.may_copy_into(&to.block)).then(|| self.stage(bytes)).transpose()?;
        let pointer = staged.as_ref().map_or(to.pointer(bytes), |staged| staged.pointer(0, bytes));
        self.host_blocks.push(staged.as_ref().unwrap_or(&to.block).clone());
        // SAFETY: the range lies in a block that the stream now holds; the driver checks `from`.
        unsafe { call!(cuMemcpyDtoHAsync_v2(pointer.cast(), from.0, bytes, self.queue()))? };
        self.deliveries.extend(staged.map(|staged| Delivery { staged, bytes, to }));
        Ok(())
    }

    /// Queues a copy between two buffers that the caller holds.
    pub(crate) fn copy_within(
        &mut self,
        from: Address,
        to: Address,
        bytes: usize,
    ) -> GpuResult<()> {
        if bytes == 0 {
            return Ok(());
        }
        // SAFETY: both ranges lie in device memory, and the driver checks them.
        unsafe { call!(cuMemcpyDtoDAsync_v2(to.0, from.0, bytes, self.queue())) }
    }

    /// Copies a number to the host, and waits for all queued work.
    pub(crate) fn read<T: ArrowNativeType>(&mut self, from: Address) -> GpuResult<T> {
        let (bytes, place) =
            (size_of::<T>(), Place { block: Block::unpooled(size_of::<T>())?, at: 0 });
        // SAFETY: the block is new and aligned, the wait completes the copy that fills it, and any
        // bytes make a `T`.
        unsafe {
            self.copy_out(from, bytes, place.clone())?;
            self.synchronize()?;
            Ok(place.pointer(bytes).cast::<T>().read())
        }
    }

    /// Whether the card can write straight to the block. If so, forks wait until the stream is idle.
    fn may_copy_into(&mut self, block: &Block) -> bool {
        if block.pages.pin.get().is_none() {
            return false;
        }
        self.direct_copies.get_or_insert_with(|| (Hold::new(), fork::epoch()));
        !block.pages.has_stale_pin()
    }

    fn stage(&mut self, bytes: usize) -> GpuResult<Arc<Block>> {
        if self.staged_bytes + bytes > MAX_STAGED_BYTES {
            self.synchronize()?;
        }
        self.staged_bytes += bytes;
        self.device.memory.for_staging(bytes)
    }
}

/// Fills a range of device memory from start to end.
pub(crate) struct Writer<'a> {
    stream: &'a mut Stream,
    to: Address,
    /// What is not yet sent, `staged` included.
    unsent: usize,
    staged: Arc<Block>,
    filled: usize,
}

impl<'a> Writer<'a> {
    /// Calls `fill`, which must write exactly `bytes`, and queues their copy to `to`.
    pub(crate) fn run(
        stream: &'a mut Stream,
        to: Address,
        bytes: usize,
        fill: impl FnOnce(&mut Self) -> GpuResult<()>,
    ) -> GpuResult<()> {
        if bytes == 0 {
            return Ok(());
        }
        let staged = stream.stage(bytes.min(PIECE_BYTES))?;
        let mut writer = Self { stream, to, unsent: bytes, staged, filled: 0 };
        fill(&mut writer)?;
        assert_eq!(writer.filled, writer.unsent, "the whole range is written");
        writer.send()
    }

    #[inline]
    pub(crate) fn write(&mut self, mut bytes: &[u8]) -> GpuResult<()> {
        loop {
            let count = bytes.len().min(self.staged.capacity() - self.filled);
            // SAFETY: the range lies in the staging block, which only this writer has.
            unsafe {
                copy_nonoverlapping(bytes.as_ptr(), self.staged.pointer(self.filled, count), count);
            }
            self.filled += count;
            if count == bytes.len() {
                return Ok(());
            }
            bytes = &bytes[count..];
            self.next_piece()?;
        }
    }

    /// Writes the number that `word` makes of each item and its index.
    pub(crate) fn write_mapped<T>(
        &mut self,
        items: &[T],
        mut word: impl FnMut(usize, &T) -> u32,
    ) -> GpuResult<()> {
        const BATCH: usize = 1024;
        let mut words = [[0; 4]; BATCH];
        for (first, items) in (0..).step_by(BATCH).zip(items.chunks(BATCH)) {
            for (index, (slot, item)) in words.iter_mut().zip(items).enumerate() {
                *slot = word(first + index, item).to_ne_bytes();
            }
            self.write(words[..items.len()].as_flattened())?;
        }
        Ok(())
    }

    #[cold]
    fn next_piece(&mut self) -> GpuResult<()> {
        self.send()?;
        assert!(self.unsent > 0, "no more than the range is written");
        self.staged = self.stream.stage(self.unsent.min(PIECE_BYTES))?;
        Ok(())
    }

    fn send(&mut self) -> GpuResult<()> {
        let (bytes, to) = (std::mem::take(&mut self.filled), self.to);
        (self.to, self.unsent) = (to.plus(bytes), self.unsent - bytes);
        self.stream.host_blocks.push(self.staged.clone());
        let from = self.staged.pointer(0, bytes).cast();
        // SAFETY: the bytes are written, in a block that the stream now holds; the driver checks `to`.
        unsafe { call!(cuMemcpyHtoDAsync_v2(to.0, from, bytes, self.stream.queue())) }
    }
}
