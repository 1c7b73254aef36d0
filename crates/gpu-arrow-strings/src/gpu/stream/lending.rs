//! An engine's streams: made when first needed, bounded in number, and lent to one thread each.

use std::sync::Arc;

use parking_lot::{Condvar, Mutex, MutexGuard};

use super::{Device, Stream};
use crate::gpu::GpuResult;
use crate::gpu::driver::Entered;

pub(crate) struct Streams {
    pub device: Arc<Device>,
    limit: usize,
    state: Mutex<State>,
    returned: Condvar,
}

#[derive(Default)]
struct State {
    idle: Vec<Stream>,
    lent: usize,
    /// Threads that have, or wait for, the only loan.
    want_all: usize,
}

/// A stream, with its context current. Dropping it waits for the stream's work.
pub(crate) struct Loan<'a> {
    streams: &'a Streams,
    stream: Option<(Stream, Entered)>,
    is_only: bool,
}

impl Streams {
    pub(crate) fn new(device: Device, limit: usize) -> Self {
        Self { device: Arc::new(device), limit, state: Mutex::default(), returned: Condvar::new() }
    }

    /// Waits for a stream. A thread must not ask while it has one.
    pub(crate) fn borrow(&self) -> GpuResult<Loan<'_>> {
        let mut state = self.state.lock();
        self.returned.wait_while(&mut state, |state| !self.can_lend(state));
        self.lend(state, false)
    }

    /// Makes this many streams ahead of their use.
    pub(crate) fn prepare(&self, count: usize) -> GpuResult<()> {
        let _entered = self.device.context.enter()?;
        let is_short = |state: MutexGuard<State>| state.idle.len() + state.lent < count;
        while is_short(self.state.lock()) {
            let stream = Stream::new(self.device.clone())?;
            self.state.lock().idle.push(stream);
        }
        Ok(())
    }

    /// Waits until no other stream is lent, and keeps it so: for work that needs all the memory.
    pub(crate) fn borrow_alone(&self) -> GpuResult<Loan<'_>> {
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
        let mut loan = Loan { streams: self, stream: None, is_only };
        let entered = self.device.context.enter()?;
        loan.stream = Some((idle.map_or_else(|| Stream::new(self.device.clone()), Ok)?, entered));
        Ok(loan)
    }
}

impl Loan<'_> {
    /// Runs one piece of work to its end.
    pub(crate) fn run<T>(
        &mut self,
        work: impl FnOnce(&mut Stream) -> GpuResult<T>,
    ) -> GpuResult<T> {
        let (stream, _) = self.stream.as_mut().expect("a loan has its stream until it drops");
        let result = stream.start().and_then(|()| work(stream));
        let finished = stream.finish();
        result.and_then(|value| finished.map(|()| value))
    }
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        // Work is queued here only after a panic; `run` has reported any other failure.
        let stream = self
            .stream
            .take()
            .and_then(|(mut stream, _entered)| stream.finish().ok().map(|()| stream));
        let mut state = self.streams.state.lock();
        state.idle.extend(stream);
        state.lent -= 1;
        state.want_all -= usize::from(self.is_only);
        self.streams.returned.notify_all();
    }
}
