//! Host memory for results and for staging: ordinary pages, which the GPU back end may pin.

mod pages;

use std::collections::VecDeque;
use std::panic::RefUnwindSafe;
use std::ptr::NonNull;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};

use arrow_buffer::Buffer;

use self::pages::MIN_HUGE_BYTES;
pub(crate) use self::pages::Pages;
use crate::error::Result;
use crate::process::Mutex;

/// A pool keeps at most twice what was ever in use at once, and this much.
const SPARE_BYTES: usize = 64 << 20;
/// With this much lent, smaller blocks are cut from runs of huge pages.
const MIN_LENT_FOR_RUNS: usize = 64 << 20;
const RUN_BYTES: usize = 64 << 20;
/// Threads that shared a run would wait for each other's page faults.
const RUNS: usize = 16;

/// Pages that go back to their pool when dropped, so no queued copy may still use them then.
pub(crate) struct Block {
    pub pages: Arc<Pages>,
    /// Whether the pages served someone before.
    #[cfg_attr(not(feature = "cuda"), allow(dead_code, reason = "only the GPU back end pins"))]
    pub is_reused: bool,
    home: Weak<BlockPool>,
    /// What the pool counts for it.
    lent: usize,
}

// Arrow asks this of a buffer's owner. A panic cannot leave the pool's counters half updated.
impl RefUnwindSafe for Block {}

impl Block {
    /// For sizes at which the allocator's own reuse will do.
    pub(crate) fn unpooled(capacity: usize) -> Result<Arc<Self>> {
        let pages = Pages::allocate(capacity)?.into();
        Ok(Arc::new(Self { pages, is_reused: false, home: Weak::new(), lent: 0 }))
    }

    pub(crate) fn capacity(&self) -> usize {
        self.pages.capacity()
    }

    pub(crate) fn pointer(&self, at: usize, bytes: usize) -> *mut u8 {
        self.pages.pointer(at, bytes)
    }

    /// Gives back what lies past `capacity`, if nobody else has the block.
    pub(crate) fn shrink(self: &mut Arc<Self>, capacity: usize) {
        let fresh = Arc::get_mut(self).filter(|block| !block.is_reused);
        if let Some(pages) = fresh.and_then(|block| Arc::get_mut(&mut block.pages)) {
            pages.shrink(capacity);
        }
    }

    /// # Safety
    /// The first `bytes` must have been written, and nothing may write to them again.
    pub(crate) unsafe fn into_buffer(self: Arc<Self>, bytes: usize) -> Buffer {
        let start = NonNull::new(self.pointer(0, bytes)).expect("an allocation is not null");
        // SAFETY: the bytes are initialised, as the caller vouches, and `self` keeps them alive.
        unsafe { Buffer::from_custom_allocation(start, bytes, self) }
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        if let Some(pool) = self.home.upgrade() {
            pool.put_back(self.pages.clone(), self.lent);
        }
    }
}

/// Keeps dropped blocks, since writing to fresh pages takes twice as long, and only pages that
/// last are worth pinning.
pub(crate) struct BlockPool {
    limit: usize,
    state: Mutex<State>,
    /// What is left of each.
    runs: [Mutex<Option<Pages>>; RUNS],
}

#[derive(Default)]
struct State {
    /// The latest last.
    idle: VecDeque<Arc<Pages>>,
    idle_bytes: usize,
    lent: usize,
    most_lent: usize,
}

impl BlockPool {
    /// It keeps no more than `limit` bytes idle.
    pub(crate) fn new(limit: usize) -> Arc<Self> {
        Arc::new(Self { limit, state: Mutex::default(), runs: Default::default() })
    }

    /// An idle block of `bytes` to `most` bytes, or else a fresh one of `fresh`.
    pub(crate) fn take(
        self: &Arc<Self>,
        bytes: usize,
        most: usize,
        fresh: usize,
    ) -> Result<Arc<Block>> {
        let mut state = self.state.lock();
        let fitting = state.idle.iter().rposition(|idle| (bytes..=most).contains(&idle.capacity()));
        let reused = fitting.and_then(|place| state.idle.remove(place));
        state.idle_bytes -= reused.as_ref().map_or(0, |pages| pages.capacity());
        state.lent += bytes;
        state.most_lent = state.most_lent.max(state.lent);
        // In a run, room that is never written would cost memory too.
        let suits_run = cfg!(target_os = "linux")
            && state.lent >= MIN_LENT_FOR_RUNS
            && bytes < MIN_HUGE_BYTES
            && fresh <= bytes + bytes / 8;
        drop(state);

        let reused = reused.filter(|pages| !pages.has_stale_pin());
        let is_reused = reused.is_some();
        let map = || {
            let cut = suits_run.then(|| self.cut_from_run(bytes));
            let alone = || Pages::map(fresh);
            cut.flatten().map_or_else(alone, Ok).map(Arc::new)
        };
        let pages = reused.map_or_else(map, Ok).inspect_err(|_| self.state.lock().lent -= bytes)?;
        Ok(Arc::new(Block { pages, is_reused, home: Arc::downgrade(self), lent: bytes }))
    }

    fn cut_from_run(&self, bytes: usize) -> Option<Pages> {
        static THREADS: AtomicUsize = AtomicUsize::new(0);
        thread_local! {
            static OWN: usize = THREADS.fetch_add(1, Relaxed) % RUNS;
        }
        let mut run = self.runs[OWN.with(|own| *own)].lock();
        let cut = run.as_mut().and_then(|run| run.cut(bytes));
        cut.or_else(|| run.insert(Pages::map(RUN_BYTES).ok()?).cut(bytes))
    }

    fn put_back(&self, pages: Arc<Pages>, lent: usize) {
        let (mut evicted, mut state) = (Vec::new(), self.state.lock());
        state.lent -= lent;
        if pages.capacity() > self.limit {
            return;
        }
        state.idle_bytes += pages.capacity();
        state.idle.push_back(pages);
        while state.idle_bytes > self.limit.min(2 * state.most_lent + SPARE_BYTES)
            && let Some(oldest) = state.idle.pop_front()
        {
            state.idle_bytes -= oldest.capacity();
            // Freed once the lock is released.
            evicted.push(oldest);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_that_are_cut_from_runs_are_apart_and_outlive_their_neighbours() {
        let (pool, bytes) = (BlockPool::new(0), (3 << 20) + 5);
        let filled = |mark: u8| {
            let block = pool.take(bytes, bytes, bytes).unwrap();
            // SAFETY: the block is new, and is written whole.
            unsafe {
                block.pointer(0, bytes).write_bytes(mark, bytes);
                (mark, block.into_buffer(bytes))
            }
        };
        let mut buffers = Vec::from_iter((0..60).map(filled));
        assert_eq!(pool.runs.iter().any(|run| run.lock().is_some()), cfg!(target_os = "linux"));
        buffers.retain(|(mark, _)| mark % 2 == 1);
        drop(pool);
        assert!(buffers.iter().all(|(mark, buffer)| **buffer == vec![*mark; bytes]));
    }
}
