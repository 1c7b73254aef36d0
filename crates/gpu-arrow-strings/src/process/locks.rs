//! Stand-ins for std's locks, for all that a forked child may need.

use std::ops::{Deref, DerefMut};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{self, PoisonError};
use std::thread;
use std::time::Instant;

use super::fork::{Hold, NAP, generation};

/// No fork happens while it is locked, so it must be locked only briefly.
#[derive(Default)]
pub(crate) struct Mutex<T>(sync::Mutex<T>);

pub(crate) struct Guard<'a, T> {
    value: sync::MutexGuard<'a, T>,
    /// Last, so that it outlasts the lock.
    _hold: Hold,
}

impl<T> Mutex<T> {
    pub(crate) const fn new(value: T) -> Self {
        Self(sync::Mutex::new(value))
    }

    pub(crate) fn lock(&self) -> Guard<'_, T> {
        let _hold = Hold::new();
        Guard { value: self.0.lock().unwrap_or_else(PoisonError::into_inner), _hold }
    }
}

impl<T> Deref for Guard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> DerefMut for Guard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.value
    }
}

/// One thread builds the value while the others wait. That may take seconds, so a fork does not
/// wait for it: the child builds its own.
pub(crate) struct OnceLock<T> {
    value: sync::OnceLock<T>,
    /// The generation of the process in which a thread is building, or 0.
    builder: AtomicUsize,
}

impl<T> OnceLock<T> {
    pub(crate) const fn new() -> Self {
        Self { value: sync::OnceLock::new(), builder: AtomicUsize::new(0) }
    }

    #[inline]
    pub(crate) fn get(&self) -> Option<&T> {
        self.value.get()
    }

    #[inline]
    pub(crate) fn get_or_init(&self, build: impl FnOnce() -> T) -> &T {
        self.get().unwrap_or_else(|| self.build_or_wait(build))
    }

    pub(crate) fn take(&mut self) -> Option<T> {
        self.value.take()
    }

    #[cold]
    fn build_or_wait(&self, build: impl FnOnce() -> T) -> &T {
        /// Ends the turn after a panic too.
        struct Turn<'a>(&'a AtomicUsize);
        impl Drop for Turn<'_> {
            fn drop(&mut self) {
                self.0.store(0, SeqCst);
            }
        }
        let (own, started) = (generation(), Instant::now());
        while self.builder.swap(own, SeqCst) == own {
            if let Some(value) = self.get() {
                return value;
            }
            if started.elapsed() < NAP { thread::yield_now() } else { thread::sleep(NAP) }
        }
        let _turn = Turn(&self.builder);
        self.get().unwrap_or_else(|| {
            let (value, _hold) = (build(), Hold::new());
            self.value.get_or_init(|| value)
        })
    }
}

impl<T> Default for OnceLock<T> {
    fn default() -> Self {
        Self::new()
    }
}

/// A [`OnceLock`] that knows how to build its value.
pub(crate) struct LazyLock<T>(OnceLock<T>, fn() -> T);

impl<T> LazyLock<T> {
    pub(crate) const fn new(build: fn() -> T) -> Self {
        Self(OnceLock::new(), build)
    }
}

impl<T> Deref for LazyLock<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.get_or_init(self.1)
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::sync::Barrier;

    use super::*;

    fn holds_in_a_child(check: impl FnOnce() -> bool) -> bool {
        let mut status = -1;
        // SAFETY: the child takes no lock but the one under test, and leaves through `_exit`.
        unsafe {
            let child = libc::fork();
            if child == 0 {
                libc::alarm(60);
                libc::_exit(i32::from(!check()));
            }
            libc::waitpid(child, &mut status, 0);
        }
        status == 0
    }

    #[test]
    fn a_child_builds_what_another_thread_was_building() {
        let (once, meet) = (OnceLock::new(), Barrier::new(2));
        thread::scope(|scope| {
            scope.spawn(|| once.get_or_init(|| (meet.wait(), meet.wait(), "parent").2));
            meet.wait();
            let is_built = holds_in_a_child(|| *once.get_or_init(|| "child") == "child");
            meet.wait();
            assert!(is_built);
            assert_eq!(*once.get_or_init(|| "again"), "parent");
        });
    }

    #[test]
    fn a_child_finds_a_change_under_a_lock_complete() {
        let (pair, meet) = (Mutex::new([0; 2]), Barrier::new(2));
        thread::scope(|scope| {
            scope.spawn(|| {
                let mut pair = pair.lock();
                pair[0] = 1;
                meet.wait();
                thread::sleep(100 * NAP);
                pair[1] = 1;
            });
            meet.wait();
            assert!(holds_in_a_child(|| *pair.lock() == [1; 2]));
        });
    }
}
