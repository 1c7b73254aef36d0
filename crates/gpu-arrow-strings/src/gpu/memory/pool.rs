//! Keeps freed device memory for reuse, under a cap.
//!
//! The driver takes longer to allocate than most kernels take to run, and its own pool has no cap.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use cust::sys;

use crate::gpu::driver::{Context, call};
use crate::gpu::{GpuError, GpuResult};
use crate::process::Mutex;

const MIN_BLOCK_BYTES: usize = 512;
const SIZES_PER_DOUBLING: usize = 8;
/// A pool holds at most twice what was ever in use at once, and this much.
const SPARE_BYTES: usize = 64 << 20;
/// A reserve serves only small blocks, so it may take only this share of the cap.
const RESERVES_PER_LIMIT: usize = 32;
const MAX_RESERVED_BLOCK: usize = 16 << 20;

pub(super) struct Pool {
    context: Arc<Context>,
    limit: usize,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    pooling: bool,
    idle: Idle,
    reserve: Option<Reserve>,
    held: usize,
    used: usize,
    most_used: usize,
}

/// The size and address of each block.
#[derive(Default)]
struct Idle(BTreeSet<(usize, u64)>);

/// One allocation that blocks are cut from. Beside page faults each allocation takes the driver
/// about 2 ms, and a first large call makes two hundred. It counts as held and used as a whole.
struct Reserve {
    range: Range<u64>,
    /// Where the part starts that was never lent.
    uncut: u64,
    idle: Idle,
    loans: usize,
}

/// Memory that goes back to its pool when dropped, so no queued work may still use it then.
pub(super) struct Allocation {
    pub address: u64,
    /// 0 once it has become the reserve.
    bytes: usize,
    pool: Arc<Pool>,
}

impl Idle {
    fn push(&mut self, address: u64, bytes: usize) {
        self.0.insert((bytes, address));
    }

    /// The address and size of the smallest block of `bytes` to `most`.
    fn pop(&mut self, bytes: usize, most: usize) -> Option<(u64, usize)> {
        let (bytes, address) = *self.0.range((bytes, 0)..=(most, u64::MAX)).next()?;
        self.0.remove(&(bytes, address));
        Some((address, bytes))
    }
}

impl Reserve {
    fn take(&mut self, bytes: usize) -> Option<(u64, usize)> {
        let block = self.idle.pop(bytes, bytes + bytes / 2).or_else(|| {
            let (address, end) = (self.uncut, self.uncut + bytes as u64);
            self.uncut = (bytes <= MAX_RESERVED_BLOCK && end <= self.range.end).then_some(end)?;
            Some((address, bytes))
        });
        block.inspect(|_| self.loans += 1)
    }
}

impl State {
    fn lend(&mut self, bytes: usize) {
        self.used += bytes;
        self.most_used = self.most_used.max(self.used);
    }

    /// Takes out idle blocks, the largest first, until no more than `target` is held.
    fn evict(&mut self, target: usize) -> Vec<u64> {
        let mut evicted = Vec::new();
        while let Some(&(bytes, _)) = self.idle.0.last().filter(|_| self.held > target) {
            evicted.extend(self.idle.pop(bytes, bytes).map(|(address, _)| address));
            self.held -= bytes;
        }
        if let Some(reserve) = self.reserve.take_if(|own| own.loans == 0 && self.held > target) {
            let bytes = (reserve.range.end - reserve.range.start) as usize;
            (self.held, self.used) = (self.held - bytes, self.used - bytes);
            evicted.push(reserve.range.start);
        }
        evicted
    }
}

impl Pool {
    pub(super) fn new(context: Arc<Context>, limit: usize, pooling: bool) -> Arc<Self> {
        Arc::new(Self { context, limit, state: Mutex::new(State { pooling, ..State::default() }) })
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
        if let Some((address, bytes)) = state.reserve.as_mut().and_then(|own| own.take(bytes)) {
            return Ok(Allocation { address, bytes, pool: self.clone() });
        }
        let room = self.limit.saturating_sub(state.used);
        if bytes > room {
            return Err(GpuError::OutOfMemory(format!(
                "out of memory: the call needs more than the device_memory_limit of {} bytes",
                self.limit
            )));
        }
        if let Some((address, bytes)) = state.idle.pop(bytes, room.min(bytes + bytes / 2)) {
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

    /// Sets aside up to `bytes` for small blocks, if the cap and the card have ample room.
    pub(super) fn reserve(self: &Arc<Self>, bytes: usize) -> GpuResult<()> {
        let bytes = bytes.min(self.limit / RESERVES_PER_LIMIT);
        if bytes <= 2 * MAX_RESERVED_BLOCK || !self.state.lock().pooling {
            return Ok(());
        }
        let mut whole = match self.take(bytes) {
            Err(GpuError::OutOfMemory(_)) => return Ok(()),
            taken => taken?,
        };
        let mut state = self.state.lock();
        if state.reserve.is_none() {
            let range = whole.address..whole.address + std::mem::take(&mut whole.bytes) as u64;
            let uncut = range.start;
            state.reserve = Some(Reserve { range, uncut, idle: Idle::default(), loans: 0 });
        }
        drop(state);
        Ok(())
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
        if self.bytes == 0 {
            return;
        }
        let mut state = self.pool.state.lock();
        match state.reserve.as_mut().filter(|own| own.range.contains(&self.address)) {
            Some(reserve) => {
                reserve.idle.push(self.address, self.bytes);
                reserve.loans -= 1;
            }
            None => {
                state.used -= self.bytes;
                state.idle.push(self.address, self.bytes);
            }
        }
        if !state.pooling {
            let evicted = state.evict(0);
            drop(state);
            self.pool.free(&evicted);
        }
    }
}

fn size_class(bytes: usize) -> usize {
    let step = (1 << bytes.max(1).ilog2()) / SIZES_PER_DOUBLING;
    bytes.max(1).next_multiple_of(step.max(MIN_BLOCK_BYTES))
}
