//! The threads that feed the device. Each has a stream, so one's copies overlap another's kernels.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use crate::gpu::interface::GpuResult;
use crate::gpu::stream::{Loan, Stream};
use crate::workers::Workers;

const MIN_CHUNK_WEIGHT: usize = 2 << 20;
const MAX_CHUNK_WEIGHT: usize = 8 << 20;
const CHUNKS_PER_THREAD: usize = 4;

pub(in crate::gpu) struct Crew {
    workers: Workers,
    /// A call takes only helpers that are idle, so that it never queues behind another call.
    idle_helpers: AtomicUsize,
}

impl Crew {
    pub(in crate::gpu) fn new(threads: usize) -> Self {
        Self { workers: Workers::new(threads), idle_helpers: (threads - 1).into() }
    }

    pub(super) fn threads(&self) -> usize {
        self.workers.threads()
    }

    /// The size of chunk that shares out `total` well.
    pub(super) fn chunk_weight(&self, total: usize) -> usize {
        (total / (self.threads() * CHUNKS_PER_THREAD)).clamp(MIN_CHUNK_WEIGHT, MAX_CHUNK_WEIGHT)
    }

    /// Starts `task` for each number below `tasks`, in order, on the caller's `loan` and on up to
    /// `threads` in all. After a failure or a panic, `on_failure` is called and no more start.
    pub(super) fn run(
        &self,
        loan: Loan,
        threads: usize,
        tasks: usize,
        on_failure: &(dyn Fn() + Sync),
        task: impl Fn(&mut Stream, usize) -> GpuResult<()> + Sync,
    ) -> GpuResult<()> {
        let (streams, next, failure) = (loan.streams, AtomicUsize::new(0), OnceLock::new());
        let work = |loan: GpuResult<Option<Loan>>| {
            let worked = catch_unwind(AssertUnwindSafe(|| {
                let Some(mut loan) = loan? else { return Ok(()) };
                let numbers = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
                numbers
                    .take_while(|number| *number < tasks)
                    .try_for_each(|number| loan.run(|stream| task(stream, number)))
            }));
            if !matches!(worked, Ok(Ok(()))) {
                next.store(tasks, Relaxed);
                on_failure();
            }
            if let Err(error) = worked.unwrap_or_else(|panic| resume_unwind(panic)) {
                failure.get_or_init(|| error);
            }
        };
        let wanted = threads.min(tasks).saturating_sub(1);
        match (wanted > 0).then(|| self.workers.pool()).flatten() {
            None => work(Ok(Some(loan))),
            Some(pool) => pool.in_place_scope(|scope| {
                let claim = |idle: usize| Some(idle.saturating_sub(wanted));
                let idle = self.idle_helpers.fetch_update(Relaxed, Relaxed, claim).unwrap_or(0);
                for _ in 0..idle.min(wanted) {
                    scope.spawn(|_| {
                        work(streams.borrow_if_free());
                        self.idle_helpers.fetch_add(1, Relaxed);
                    });
                }
                work(Ok(Some(loan)));
            }),
        }
        failure.into_inner().map_or(Ok(()), Err)
    }

    /// For work that needs no device.
    pub(super) fn workers(&self) -> &Workers {
        &self.workers
    }
}
