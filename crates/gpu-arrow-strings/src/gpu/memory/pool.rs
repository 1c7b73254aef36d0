//! Keeps freed device memory for reuse, under a cap.
//!
//! The driver takes longer to allocate than most kernels take to run, and its own pool has no cap.

use std::collections::BTreeMap;
use std::sync::Arc;

use cust::sys;
use parking_lot::Mutex;

use crate::gpu::driver::{Context, call};
use crate::gpu::interface::{GpuError, GpuResult};

const MIN_BLOCK_BYTES: usize = 512;
const SIZES_PER_DOUBLING: usize = 8;
/// A pool holds at most twice what was ever in use at once, and this much.
const SPARE_BYTES: usize = 64 << 20;

pub(super) struct Pool {
    context: Arc<Context>,
    limit: usize,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    pooling: bool,
    /// Addresses by size; no list is empty.
    idle: BTreeMap<usize, Vec<u64>>,
    held: usize,
    used: usize,
    most_used: usize,
}

/// Memory that goes back to its pool when dropped, so no queued work may still use it then.
pub(super) struct Allocation {
    pub address: u64,
    bytes: usize,
    pool: Arc<Pool>,
}

impl State {
    fn pop(&mut self, bytes: usize) -> Option<u64> {
        let addresses = self.idle.get_mut(&bytes)?;
        let address = addresses.pop();
        if addresses.is_empty() {
            self.idle.remove(&bytes);
        }
        address
    }

    fn lend(&mut self, bytes: usize) {
        self.used += bytes;
        self.most_used = self.most_used.max(self.used);
    }

    /// Takes out idle blocks, the largest first, until no more than `target` is held.
    fn evict(&mut self, target: usize) -> Vec<u64> {
        let mut evicted = Vec::new();
        while let Some((&bytes, _)) = self.idle.last_key_value().filter(|_| self.held > target) {
            evicted.extend(self.pop(bytes));
            self.held -= bytes;
        }
        evicted
    }
}

impl Pool {
    pub(super) fn new(context: Arc<Context>, limit: usize, pooling: bool) -> Arc<Self> {
        Arc::new(Self { context, limit, state: State { pooling, ..State::default() }.into() })
    }

    pub(super) fn limit(&self) -> usize {
        self.limit
    }

    pub(super) fn held(&self) -> usize {
        self.state.lock().held
    }

    /// A block of at least `bytes`.
    pub(super) fn take(self: &Arc<Self>, bytes: usize) -> GpuResult<Allocation> {
        let mut state = self.state.lock();
        // Exact sizes let a sanitizer see overruns.
        let bytes = if state.pooling { size_class(bytes) } else { bytes.max(1) };
        let room = self.limit.saturating_sub(state.used);
        if bytes > room {
            return Err(GpuError::OutOfMemory(format!(
                "out of memory: the call needs more than the device_memory_limit of {} bytes",
                self.limit
            )));
        }
        let fitting = state.idle.range(bytes..=room.min(bytes + bytes / 2)).next();
        if let Some(bytes) = fitting.map(|(bytes, _)| *bytes)
            && let Some(address) = state.pop(bytes)
        {
            state.lend(bytes);
            return Ok(Allocation { address, bytes, pool: self.clone() });
        }
        state.lend(bytes);
        state.held += bytes;
        let target = self.limit.min(2 * state.most_used + SPARE_BYTES);
        let evicted = state.evict(target);
        drop(state);

        self.free(&evicted);
        let allocated = self.allocate(bytes).or_else(|error| {
            let evicted = self.state.lock().evict(0);
            self.free(&evicted);
            match error {
                GpuError::OutOfMemory(_) if !evicted.is_empty() => self.allocate(bytes),
                error => Err(error),
            }
        });
        allocated.map(|address| Allocation { address, bytes, pool: self.clone() }).inspect_err(
            |_| {
                let mut state = self.state.lock();
                (state.used, state.held) = (state.used - bytes, state.held - bytes);
            },
        )
    }

    /// Frees what is idle, and from now on each block as it comes back.
    pub(super) fn close(&self) {
        let mut state = self.state.lock();
        state.pooling = false;
        let evicted = state.evict(0);
        drop(state);
        self.free(&evicted);
    }

    fn allocate(&self, bytes: usize) -> GpuResult<u64> {
        let _entered = self.context.enter()?;
        let mut address = 0;
        // SAFETY: the pointer is to a live local.
        unsafe { call!(cuMemAlloc_v2(&mut address, bytes)).map(|()| address) }
    }

    fn free(&self, addresses: &[u64]) {
        for &address in addresses {
            let Ok(_entered) = self.context.enter() else { return };
            // SAFETY: the block came from `allocate`, and its one owner has given it up.
            unsafe { sys::cuMemFree_v2(address) };
        }
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        let mut state = self.pool.state.lock();
        state.used -= self.bytes;
        if state.pooling {
            state.idle.entry(self.bytes).or_default().push(self.address);
        } else {
            state.held -= self.bytes;
            drop(state);
            self.pool.free(&[self.address]);
        }
    }
}

fn size_class(bytes: usize) -> usize {
    let step = (1 << bytes.max(1).ilog2()) / SIZES_PER_DOUBLING;
    bytes.max(1).next_multiple_of(step.max(MIN_BLOCK_BYTES))
}
