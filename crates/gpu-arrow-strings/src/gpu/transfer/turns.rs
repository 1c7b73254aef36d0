//! Numbered items, made on any threads, that are added to one value in the order of their numbers.
//!
//! A thread whose item is early leaves it for whoever adds the one before. So a slow thread holds
//! up the others only once they are far ahead.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::gpu::interface::GpuResult;

const ABANDONED: usize = usize::MAX;
/// Room mostly comes sooner than a sleeping thread wakes.
const SPIN_TIME: Duration = Duration::from_millis(3);
const NAP: Duration = Duration::from_micros(100);

pub(super) struct Turns<T, Item> {
    /// The next number to be added. It moves on only while `early` is locked.
    turn: AtomicUsize,
    early: Mutex<BTreeMap<usize, Item>>,
    max_early: usize,
    value: Mutex<T>,
}

impl<T, Item> Turns<T, Item> {
    pub(super) fn new(value: T, max_early: usize) -> Self {
        Self { turn: 0.into(), early: Mutex::default(), max_early, value: value.into() }
    }

    /// If so, the caller of `submit` adds its own item.
    pub(super) fn is_next(&self, number: usize) -> bool {
        self.turn.load(Relaxed) == number
    }

    /// Hands in an item, and calls `add` for all whose turn has come.
    pub(super) fn submit(
        &self,
        number: usize,
        item: Item,
        mut add: impl FnMut(&mut T, usize, Item) -> GpuResult<()>,
    ) -> GpuResult<()> {
        let started = Instant::now();
        while number.saturating_sub(self.turn.load(Relaxed)) > self.max_early {
            if started.elapsed() < SPIN_TIME { thread::yield_now() } else { thread::sleep(NAP) }
        }
        let mut early = self.early.lock();
        early.insert(number, item);
        while let Some((number, item)) = early.remove_entry(&self.turn.load(Relaxed)) {
            drop(early);
            add(&mut self.value.lock(), number, item)?;
            early = self.early.lock();
            self.turn.fetch_max(number + 1, Relaxed);
        }
        Ok(())
    }

    /// Lets go of those that wait for an item which will never come.
    pub(super) fn abandon(&self) {
        self.turn.store(ABANDONED, Relaxed);
    }

    pub(super) fn into_inner(self) -> T {
        self.value.into_inner()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn early_items_wait_for_those_before() {
        let turns = Turns::new(Vec::new(), 3);
        for number in [2, 1, 0, 4, 3, 6] {
            let add = |added: &mut Vec<_>, number, item| {
                added.push((number, item));
                Ok(())
            };
            turns.submit(number, 10 * number, add).unwrap();
        }
        assert_eq!(turns.into_inner(), [(0, 0), (1, 10), (2, 20), (3, 30), (4, 40)]);
    }
}
