//! A bound on what the searches of many patterns keep between rows.
//!
//! Each pattern's engine caches the states that it has met, up to a few megabytes on each thread.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

/// A cache is free to hold this much, and as much again as its compiled pattern does.
pub(super) const FREE_BYTES: usize = 64 << 10;
/// What the caches may hold beyond that, together. They count their vectors' lengths, and so may
/// take twice what they say.
const SHARED_BYTES_PER_THREAD: usize = 32 << 20;

#[derive(Default)]
pub(crate) struct SearchMemory {
    charged: AtomicUsize,
    threads: AtomicUsize,
    most_threads: AtomicUsize,
}

/// Counts a thread as searching while it lives.
pub(super) struct Searching<'a>(pub &'a Arc<SearchMemory>);

impl<'a> Searching<'a> {
    pub(super) fn new(memory: &'a Arc<SearchMemory>) -> Self {
        memory.most_threads.fetch_max(memory.threads.fetch_add(1, Relaxed) + 1, Relaxed);
        Self(memory)
    }
}

impl Drop for Searching<'_> {
    fn drop(&mut self) {
        self.0.threads.fetch_sub(1, Relaxed);
    }
}

/// One cache's part of the shared bytes, which it gives back when dropped.
#[derive(Default)]
pub(super) struct Charge {
    memory: Option<Arc<SearchMemory>>,
    bytes: usize,
}

impl Charge {
    /// Makes it at least `bytes`. False if there is no room, and the cache must go.
    pub(super) fn raise(&mut self, memory: &Arc<SearchMemory>, bytes: usize) -> bool {
        if bytes <= self.bytes {
            return true;
        }
        let memory = self.memory.get_or_insert_with(|| memory.clone());
        let more = bytes - std::mem::replace(&mut self.bytes, bytes);
        memory.charged.fetch_add(more, Relaxed) + more
            <= SHARED_BYTES_PER_THREAD.saturating_mul(memory.most_threads.load(Relaxed))
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.memory.iter().for_each(|memory| _ = memory.charged.fetch_sub(self.bytes, Relaxed));
    }
}
