//! An engine's device and host memory.

mod pinned;
mod pool;

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use arrow_buffer::BooleanBuffer;
use parking_lot::Mutex;

use super::driver::Context;
use super::{Config, GpuResult};
use crate::column::memory::{Block, BlockPool};
use crate::column::workers::Workers;
pub(crate) use pinned::Mailbox;
use pinned::Pinner;
use pool::{Allocation, Pool};

/// Results leave this much of the pinned cap, or a quarter, for staging.
const STAGING_RESERVE: usize = 512 << 20;
/// Staging blocks come in powers of two from this size, and serve up to eight times smaller copies.
const MIN_STAGING_BYTES: usize = 64 << 10;
/// What one thread stages at once on a large column: text, offsets, and bits.
const USUAL_STAGING: [usize; 7] =
    [8 << 20, 8 << 20, 1 << 20, 1 << 20, 1 << 20, 128 << 10, 128 << 10];
/// What one thread holds on the device for a large column: chunks, results, and what lies between.
const USUAL_DEVICE_BYTES: usize = 48 << 20;

/// A pointer as kernels see it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
#[repr(transparent)]
pub(crate) struct Address(pub u64);

impl Address {
    pub(crate) const NULL: Self = Self(0);

    pub(crate) fn of(buffer: Option<&Buffer>) -> Self {
        buffer.map_or(Self::NULL, Buffer::address)
    }

    pub(crate) fn plus(self, bytes: usize) -> Self {
        Self(self.0 + bytes as u64)
    }
}

/// Device memory with shared owners.
#[derive(Clone)]
pub(crate) struct Buffer {
    block: Arc<Allocation>,
    start: usize,
    /// The host's bits that it is a copy of, which need then not come back.
    host_twin: Option<Arc<BooleanBuffer>>,
    /// Of offsets: the bytes of the longest row, if the host has measured them.
    pub longest_row: Option<u32>,
}

impl Buffer {
    pub(crate) fn address(&self) -> Address {
        Address(self.block.address).plus(self.start)
    }

    /// The part after the first `bytes`, which keeps the whole alive.
    pub(crate) fn after(&self, bytes: usize) -> Self {
        Self {
            block: self.block.clone(),
            start: self.start + bytes,
            host_twin: None,
            longest_row: None,
        }
    }

    pub(crate) fn with_host_twin(self, bits: Option<BooleanBuffer>) -> Self {
        Self { host_twin: bits.map(Arc::new), ..self }
    }

    pub(crate) fn host_twin(&self) -> Option<&BooleanBuffer> {
        self.host_twin.as_deref()
    }

    /// Equal for the buffers of one allocation.
    pub(crate) fn allocation(&self) -> u64 {
        self.block.address
    }

    pub(crate) fn is_shared(&self) -> bool {
        Arc::strong_count(&self.block) > 1
    }
}

pub(crate) struct Memory {
    device: Arc<Pool>,
    staging: Arc<BlockPool>,
    pinner: Arc<Pinner>,
}

impl Memory {
    pub(crate) fn new(context: &Arc<Context>, config: &Config) -> Self {
        let device_limit = config.device_limit.unwrap_or(context.memory_bytes / 4 * 3);
        Self {
            device: Pool::new(context.clone(), device_limit, config.pooling),
            staging: BlockPool::new(config.pinned_limit),
            pinner: Pinner::new(context.clone(), config.pinned_limit),
        }
    }

    pub(crate) fn device_limit(&self) -> usize {
        self.device.limit()
    }

    /// Device and pinned bytes.
    pub(crate) fn held(&self) -> (usize, usize) {
        (self.device.held(), self.pinner.pinned.load(Relaxed))
    }

    pub(crate) fn on_device(&self, bytes: usize) -> GpuResult<Buffer> {
        Ok(Buffer {
            block: Arc::new(self.device.take(bytes)?),
            start: 0,
            host_twin: None,
            longest_row: None,
        })
    }

    /// Sets aside what `users` threads will need on the device for their chunks.
    pub(crate) fn prepare_device(&self, users: usize) -> GpuResult<()> {
        self.device.reserve(users * USUAL_DEVICE_BYTES)
    }

    /// Pinned, if the cap and the driver allow.
    pub(crate) fn for_staging(&self, bytes: usize) -> GpuResult<Arc<Block>> {
        let size = bytes.next_power_of_two().max(MIN_STAGING_BYTES);
        let block = self.staging.take(size, 8 * size, size)?;
        if block.pages.pin.get().is_none() {
            block.pages.keep_from_children();
            self.pinner.pin(&block.pages, 0)?;
        }
        Ok(block)
    }

    /// Pins what `users` threads will stage in, unless that would crowd the cap.
    pub(crate) fn prepare_staging(
        &self,
        users: usize,
        workers: &Workers,
        threads: usize,
    ) -> GpuResult<()> {
        let (sizes, blocks) = (USUAL_STAGING.repeat(users), Mutex::new(Vec::new()));
        if sizes.iter().sum::<usize>() > self.pinner.limit / 2 {
            return Ok(());
        }
        workers.try_each(threads, sizes, |size| {
            self.for_staging(size).map(|block| blocks.lock().push(block))
        })
    }

    /// Has a result's block pinned in the background, once it is seen to be reused.
    pub(crate) fn note_use(&self, block: &Block) {
        if block.is_reused && !block.pages.is_pin_asked.swap(true, Relaxed) {
            self.pinner.pin_later(&block.pages, STAGING_RESERVE.min(self.pinner.limit / 4));
        }
    }
}

impl Drop for Memory {
    /// Columns may outlive the engine, and keep the pool alive with them.
    fn drop(&mut self) {
        self.device.close();
    }
}
