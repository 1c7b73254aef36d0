//! An engine's device and host memory.

mod pool;

use std::panic::RefUnwindSafe;
use std::ptr::NonNull;
use std::sync::Arc;

use arrow_buffer::MutableBuffer;

use super::driver::Context;
use super::interface::{Config, GpuError, GpuResult};
use pool::{Block, Kind, Pool};

/// A smaller result goes to ordinary memory: copying it costs less than pinning it.
const MIN_PINNED_RESULT_BYTES: usize = 256 << 10;
/// Results leave this much of the pinned cap, or a quarter, for staging.
const STAGING_RESERVE: usize = 256 << 20;

/// A pointer as kernels see it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
#[repr(transparent)]
pub(super) struct Address(pub u64);

impl Address {
    pub(super) const NULL: Self = Self(0);

    pub(super) fn of(buffer: Option<&Buffer>) -> Self {
        buffer.map_or(Self::NULL, Buffer::address)
    }

    pub(super) fn plus(self, bytes: usize) -> Self {
        Self(self.0 + bytes as u64)
    }
}

/// Device memory with shared owners.
#[derive(Clone)]
pub(super) struct Buffer {
    block: Arc<Block>,
    start: usize,
}

impl Buffer {
    pub(super) fn address(&self) -> Address {
        Address(self.block.address).plus(self.start)
    }

    /// The part after the first `bytes`, which keeps the whole alive.
    pub(super) fn after(&self, bytes: usize) -> Self {
        Self { block: self.block.clone(), start: self.start + bytes }
    }

    pub(super) fn is_shared(&self) -> bool {
        Arc::strong_count(&self.block) > 1
    }
}

/// Host memory that starts uninitialised: pinned if there was room, or else ordinary.
pub(super) struct HostBlock {
    start: NonNull<u8>,
    capacity: usize,
    pinned: Option<Block>,
    _ordinary: Option<MutableBuffer>,
}

// SAFETY: the block owns what `start` points to, and writing through it is `unsafe` in turn.
unsafe impl Send for HostBlock {}
// SAFETY: as above.
unsafe impl Sync for HostBlock {}
// Arrow asks this of a buffer's owner. A panic cannot leave the pool's counters half updated.
impl RefUnwindSafe for HostBlock {}

impl HostBlock {
    pub(super) fn ordinary(capacity: usize) -> Arc<Self> {
        let mut memory = MutableBuffer::with_capacity(capacity);
        let start = NonNull::new(memory.as_mut_ptr()).expect("an allocation is not null");
        Arc::new(Self { start, capacity, pinned: None, _ordinary: Some(memory) })
    }

    fn pinned(block: Block, capacity: usize) -> Arc<Self> {
        let start = NonNull::new(block.address as *mut u8).expect("an allocation is not null");
        Arc::new(Self { start, capacity, pinned: Some(block), _ordinary: None })
    }

    pub(super) fn capacity(&self) -> usize {
        self.capacity
    }

    pub(super) fn is_pinned(&self) -> bool {
        self.pinned.is_some()
    }

    /// Where these bytes of the block start.
    pub(super) fn pointer(&self, at: usize, bytes: usize) -> *mut u8 {
        assert!(at + bytes <= self.capacity, "the range lies in the block");
        self.start.as_ptr().wrapping_add(at)
    }

    /// # Safety
    /// The first `bytes` must have been written, and nothing may write to them again.
    pub(super) unsafe fn into_buffer(self: Arc<Self>, bytes: usize) -> arrow_buffer::Buffer {
        assert!(bytes <= self.capacity, "the range lies in the block");
        // SAFETY: the bytes are initialised, as the caller vouches, and `self` keeps them alive.
        unsafe { arrow_buffer::Buffer::from_custom_allocation(self.start, bytes, self) }
    }
}

pub(super) struct Memory {
    device: Arc<Pool>,
    pinned: Arc<Pool>,
    /// A few bytes a stream, which must be pinned whatever the cap.
    mailboxes: Arc<Pool>,
}

impl Memory {
    pub(super) fn new(context: &Arc<Context>, config: &Config) -> Self {
        let pool = |kind, limit| Pool::new(context.clone(), kind, limit, config.pooling);
        Self {
            device: pool(Kind::Device, config.device_limit.unwrap_or(context.memory_bytes / 4 * 3)),
            pinned: pool(Kind::Pinned, config.pinned_limit),
            mailboxes: pool(Kind::Pinned, usize::MAX),
        }
    }

    pub(super) fn device_limit(&self) -> usize {
        self.device.limit()
    }

    /// Device and pinned bytes.
    pub(super) fn held(&self) -> (usize, usize) {
        (self.device.held(), self.pinned.held())
    }

    pub(super) fn on_device(&self, bytes: usize) -> GpuResult<Buffer> {
        Ok(Buffer { block: Arc::new(self.device.take(bytes, 0)?), start: 0 })
    }

    pub(super) fn mailbox(&self, bytes: usize) -> GpuResult<Arc<HostBlock>> {
        Ok(HostBlock::pinned(self.mailboxes.take(bytes, 0)?, bytes))
    }

    pub(super) fn for_staging(&self, bytes: usize) -> GpuResult<Arc<HostBlock>> {
        self.pinned_if_possible(bytes, 0)
    }

    pub(super) fn for_result(&self, bytes: usize) -> GpuResult<Arc<HostBlock>> {
        if bytes < MIN_PINNED_RESULT_BYTES {
            return Ok(HostBlock::ordinary(bytes));
        }
        self.pinned_if_possible(bytes, STAGING_RESERVE.min(self.pinned.limit() / 4))
    }

    fn pinned_if_possible(&self, bytes: usize, reserve: usize) -> GpuResult<Arc<HostBlock>> {
        match self.pinned.take(bytes, reserve) {
            Ok(block) => Ok(HostBlock::pinned(block, bytes)),
            Err(GpuError::OutOfMemory(_)) => Ok(HostBlock::ordinary(bytes)),
            Err(error) => Err(error),
        }
    }
}

impl Drop for Memory {
    /// Results may outlive the engine, and keep the pools alive with them.
    fn drop(&mut self) {
        for pool in [&self.device, &self.pinned, &self.mailboxes] {
            pool.close();
        }
    }
}
