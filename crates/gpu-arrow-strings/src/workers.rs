//! The threads of the CPU back end, and those that feed the GPU.

use std::process;
use std::sync::OnceLock;

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// Threads that start when first needed.
pub(crate) struct Workers {
    threads: usize,
    /// With the process that started it: a forked child has none of its threads.
    pool: OnceLock<Option<(ThreadPool, u32)>>,
}

impl Workers {
    pub(crate) fn new(threads: usize) -> Self {
        Self { threads, pool: OnceLock::new() }
    }

    pub(crate) fn threads(&self) -> usize {
        self.threads
    }

    /// `None` for one thread, or if the system refuses more: the caller's thread then works alone.
    pub(crate) fn pool(&self) -> Option<&ThreadPool> {
        let build = || {
            let builder = ThreadPoolBuilder::new().thread_name(|i| format!("arrow-strings-{i}"));
            let pool = (self.threads > 1).then(|| builder.num_threads(self.threads).build());
            Some((pool?.ok()?, process::id()))
        };
        let (pool, owner) = self.pool.get_or_init(build).as_ref()?;
        (*owner == process::id()).then_some(pool)
    }

    /// Maps `items` in order, on several threads if there are several items.
    pub(crate) fn map<T: Send, R: Send>(&self, items: Vec<T>, f: impl Fn(T) -> R + Sync) -> Vec<R> {
        match (items.len() > 1).then(|| self.pool()).flatten() {
            Some(pool) => pool.install(|| items.into_par_iter().map(&f).collect()),
            None => items.into_iter().map(f).collect(),
        }
    }
}
