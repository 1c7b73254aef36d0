//! A value that numbered tasks, on any threads, change in the order of their numbers.

use parking_lot::{Condvar, Mutex};

use crate::gpu::interface::GpuResult;

pub(super) struct Turns<T> {
    /// Whose turn it is, or `None` once a task has failed.
    state: Mutex<(Option<usize>, T)>,
    changed: Condvar,
}

impl<T> Turns<T> {
    pub(super) fn new(value: T) -> Self {
        Self { state: Mutex::new((Some(0), value)), changed: Condvar::new() }
    }

    /// Waits for all lower numbers and calls `change`, unless the turns are abandoned.
    pub(super) fn take(
        &self,
        number: usize,
        change: impl FnOnce(&mut T) -> GpuResult<()>,
    ) -> GpuResult<()> {
        let mut state = self.state.lock();
        self.changed.wait_while(&mut state, |(turn, _)| turn.is_some_and(|turn| turn < number));
        if state.0.is_some() {
            change(&mut state.1)?;
            state.0 = Some(number + 1);
            self.changed.notify_all();
        }
        Ok(())
    }

    /// Lets go of those that wait for a task which failed.
    pub(super) fn abandon(&self) {
        self.state.lock().0 = None;
        self.changed.notify_all();
    }

    pub(super) fn into_inner(self) -> T {
        self.state.into_inner().1
    }
}
