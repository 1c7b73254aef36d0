//! An engine's lanes: made when first needed, bounded in number, and lent to one thread each.

use std::sync::Arc;

use parking_lot::{Condvar, Mutex, MutexGuard};

use super::{Device, Lane};
use crate::gpu::driver::Entered;
use crate::gpu::interface::GpuResult;

pub(in crate::gpu) struct Lanes {
    pub device: Arc<Device>,
    limit: usize,
    state: Mutex<State>,
    returned: Condvar,
}

#[derive(Default)]
struct State {
    idle: Vec<Lane>,
    lent: usize,
    /// Threads that have, or wait for, the only loan.
    want_all: usize,
}

/// A lane, with its context current. Dropping it waits for the lane's work.
pub(in crate::gpu) struct Loan<'a> {
    pub lanes: &'a Lanes,
    lane: Option<(Lane, Entered)>,
    is_only: bool,
}

impl Lanes {
    pub(in crate::gpu) fn new(device: Device, limit: usize) -> Self {
        Self { device: Arc::new(device), limit, state: Mutex::default(), returned: Condvar::new() }
    }

    /// Waits for a lane. A thread must not ask while it has one.
    pub(in crate::gpu) fn borrow(&self) -> GpuResult<Loan<'_>> {
        let mut state = self.state.lock();
        self.returned.wait_while(&mut state, |state| !self.can_lend(state));
        self.lend(state, false)
    }

    pub(in crate::gpu) fn borrow_if_free(&self) -> GpuResult<Option<Loan<'_>>> {
        let state = self.state.lock();
        self.can_lend(&state).then(|| self.lend(state, false)).transpose()
    }

    /// Waits until no other lane is lent, and keeps it so: for work that needs all the memory.
    pub(in crate::gpu) fn borrow_alone(&self) -> GpuResult<Loan<'_>> {
        let mut state = self.state.lock();
        state.want_all += 1;
        self.returned.wait_while(&mut state, |state| state.lent > 0);
        state.idle.truncate(1);
        self.lend(state, true)
    }

    fn can_lend(&self, state: &State) -> bool {
        state.lent < self.limit && state.want_all == 0
    }

    fn lend(&self, mut state: MutexGuard<State>, is_only: bool) -> GpuResult<Loan<'_>> {
        state.lent += 1;
        let idle = state.idle.pop();
        drop(state);
        let mut loan = Loan { lanes: self, lane: None, is_only };
        let entered = self.device.context.enter()?;
        loan.lane = Some((idle.map_or_else(|| Lane::new(self.device.clone()), Ok)?, entered));
        Ok(loan)
    }
}

impl Loan<'_> {
    /// Runs one piece of work to its end.
    pub(in crate::gpu) fn run<T>(
        &mut self,
        work: impl FnOnce(&mut Lane) -> GpuResult<T>,
    ) -> GpuResult<T> {
        let (lane, _) = self.lane.as_mut().expect("a loan has its lane until it drops");
        let result = lane.start().and_then(|()| work(lane));
        let finished = lane.finish();
        result.and_then(|value| finished.map(|()| value))
    }
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        // Work is queued here only after a panic; `run` has reported any other failure.
        let lane =
            self.lane.take().and_then(|(mut lane, _entered)| lane.finish().ok().map(|()| lane));
        let mut state = self.lanes.state.lock();
        state.idle.extend(lane);
        state.lent -= 1;
        state.want_all -= usize::from(self.is_only);
        self.lanes.returned.notify_all();
    }
}
