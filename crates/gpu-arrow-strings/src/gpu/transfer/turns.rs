//! A value that numbered tasks, on any threads, change in the order of their numbers.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::gpu::interface::GpuResult;

const ABANDONED: usize = usize::MAX;
/// A turn mostly comes sooner than a sleeping thread wakes, and each late one delays all after it.
const SPIN_TIME: Duration = Duration::from_millis(3);
const NAP: Duration = Duration::from_micros(100);

pub(super) struct Turns<T> {
    turn: AtomicUsize,
    value: Mutex<T>,
}

impl<T> Turns<T> {
    pub(super) fn new(value: T) -> Self {
        Self { turn: AtomicUsize::new(0), value: Mutex::new(value) }
    }

    /// Waits for all lower numbers and calls `change`, unless the turns are abandoned.
    pub(super) fn take(
        &self,
        number: usize,
        change: impl FnOnce(&mut T) -> GpuResult<()>,
    ) -> GpuResult<()> {
        let started = Instant::now();
        while self.turn.load(Relaxed) < number {
            if started.elapsed() < SPIN_TIME { thread::yield_now() } else { thread::sleep(NAP) }
        }
        if self.turn.load(Relaxed) == number {
            change(&mut self.value.lock())?;
            self.turn.fetch_max(number + 1, Relaxed);
        }
        Ok(())
    }

    /// Lets go of those that wait for a task which failed.
    pub(super) fn abandon(&self) {
        self.turn.store(ABANDONED, Relaxed);
    }

    pub(super) fn into_inner(self) -> T {
        self.value.into_inner()
    }
}
