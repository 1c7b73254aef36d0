//! The threads that work on chunks, for either back end.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::process::{OnceLock, fork};

/// Threads that start when first needed.
pub(crate) struct Workers {
    threads: usize,
    /// Callers and helpers inside `share`.
    busy: AtomicUsize,
    /// With the generation of the process that started it: a forked child has none of its threads.
    pool: OnceLock<Option<(ThreadPool, usize)>>,
}

/// Counts a thread as busy while it lives.
struct Busy<'a>(&'a AtomicUsize);

impl Drop for Busy<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Relaxed);
    }
}

impl Workers {
    pub(crate) fn new(threads: usize) -> Self {
        Self { threads, busy: AtomicUsize::new(0), pool: OnceLock::new() }
    }

    /// Repeats `task` on the caller's thread, and on helpers, until it returns false on each.
    /// `wanted` says how many threads are of use by now.
    ///
    /// A call takes only helpers that are idle, so that it never queues behind another, and asks
    /// again after each of its own tasks.
    pub(crate) fn share(&self, wanted: impl Fn() -> usize, task: impl Fn() -> bool + Sync) {
        self.busy.fetch_add(1, Relaxed);
        let _caller = Busy(&self.busy);
        let pool = loop {
            let is_short_handed = wanted() > 1 && self.busy.load(Relaxed) < self.threads;
            match is_short_handed.then(|| self.pool()).flatten() {
                Some(pool) => break pool,
                None if task() => {}
                None => return,
            }
        };
        pool.in_place_scope(|scope| {
            let (mut threads, task) = (1, &task);
            loop {
                let hire = |busy| (busy < self.threads).then_some(busy + 1);
                while threads < wanted() && self.busy.fetch_update(Relaxed, Relaxed, hire).is_ok() {
                    threads += 1;
                    let helper = Busy(&self.busy);
                    scope.spawn(move |_| {
                        while task() {}
                        drop(helper);
                    });
                }
                if !task() {
                    return;
                }
            }
        });
    }

    /// Calls `task` on each item, on up to `threads` threads, until one fails.
    #[cfg(feature = "cuda")]
    pub(crate) fn try_each<T: Send, E: Send + Sync>(
        &self,
        threads: usize,
        items: Vec<T>,
        task: impl Fn(T) -> Result<(), E> + Sync,
    ) -> Result<(), E> {
        let (threads, failure) = (threads.min(items.len()), std::sync::OnceLock::new());
        let items = parking_lot::Mutex::new(items.into_iter());
        let next = || {
            let item = items.lock().next().filter(|_| failure.get().is_none());
            item.is_some_and(|item| task(item).map_err(|error| failure.set(error)).is_ok())
        };
        self.share(|| threads.min(items.lock().len() + 1), next);
        failure.into_inner().map_or(Ok(()), Err)
    }

    /// Maps `items` in order, on several threads if there are several items.
    pub(crate) fn map<T: Send, R: Send>(&self, items: Vec<T>, f: impl Fn(T) -> R + Sync) -> Vec<R> {
        let has_idle = items.len() > 1 && self.busy.load(Relaxed) < self.threads / 2 + 1;
        match has_idle.then(|| self.pool()).flatten() {
            Some(pool) => pool.install(|| items.into_par_iter().map(&f).collect()),
            None => items.into_iter().map(f).collect(),
        }
    }

    /// `None` for one thread, or if the system refuses more: the caller's thread then works alone.
    fn pool(&self) -> Option<&ThreadPool> {
        let build = || {
            let builder = ThreadPoolBuilder::new().thread_name(|i| format!("arrow-strings-{i}"));
            let pool = (self.threads > 1).then(|| builder.num_threads(self.threads).build());
            Some((pool?.ok()?, fork::generation()))
        };
        let (pool, owner) = self.pool.get_or_init(build).as_ref()?;
        (*owner == fork::generation()).then_some(pool)
    }
}

impl Drop for Workers {
    /// Ending a pool takes its threads' locks, which a fork may have left held.
    fn drop(&mut self) {
        let pool = self.pool.take().flatten();
        std::mem::forget(pool.filter(|(_, owner)| *owner != fork::generation()));
    }
}
