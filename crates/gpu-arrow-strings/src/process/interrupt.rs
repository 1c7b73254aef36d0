//! Letting the thread that made a call stop it.
//!
//! That thread asks the caller's check, and tells the call's other threads through a [`Stop`]. A
//! loop that is stopped just ends early. Its step's result is then thrown away.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::thread::LocalKey;
use std::time::{Duration, Instant};

use crate::error::{Error, ErrorKind, Result};

/// A loop looks for a stop each time that it may have read this many bytes.
const BYTES_PER_LOOK: usize = 256 << 10;
/// Most searches in a long row read only a little of it. While two looks come within this time,
/// it is taken that they do, and this many go between looks.
const QUICK: Duration = Duration::from_millis(5);
const QUICK_SEARCHES_PER_LOOK: usize = 64;

type Check = Rc<dyn Fn() -> bool>;

thread_local! {
    static CHECK: RefCell<Option<Check>> = const { RefCell::new(None) };
    /// That of the call which this thread is working for.
    static STOP: RefCell<Option<Arc<AtomicBool>>> = const { RefCell::new(None) };
}

/// Runs `work`. Its calls ask `should_stop` on this thread, between chunks of host columns and
/// between the searches in a row, and end with an error if it says so. It is asked often, so it
/// should be quick.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::{interop::interruptible, *}};
/// let rows = StringArray::from(vec!["a"]);
/// assert!(interruptible(|| true, || to_upper(&rows)).is_err());
/// assert!(interruptible(|| false, || to_upper(&rows)).is_ok());
/// ```
pub fn interruptible<T>(should_stop: impl Fn() -> bool + 'static, work: impl FnOnce() -> T) -> T {
    with_value(&CHECK, Some(Rc::new(should_stop)), work)
}

/// What the threads of one call share. It is empty if nobody can interrupt the call.
pub(crate) struct Stop(Option<Arc<AtomicBool>>);

impl Stop {
    /// For a call that this thread makes.
    pub(crate) fn new() -> Self {
        Self(current(&CHECK).map(|_| Arc::default()))
    }

    pub(crate) fn is_watched(&self) -> bool {
        self.0.is_some()
    }

    pub(crate) fn request(&self) {
        self.0.iter().for_each(|stop| stop.store(true, Relaxed));
    }

    /// Runs one thread's share of the call, in which [`check`] and [`Pace`] heed this stop.
    pub(crate) fn heed<T>(&self, work: impl FnOnce() -> T) -> T {
        if self.is_watched() { with_value(&STOP, self.0.clone(), work) } else { work() }
    }
}

/// Once it has failed, it does so for the rest of the call.
pub(crate) fn check() -> Result<()> {
    match current(&STOP).is_some_and(|stop| is_requested(&stop)) {
        true => Err(Error::new(ErrorKind::Interrupted, "the call was interrupted")),
        false => Ok(()),
    }
}

fn is_requested(stop: &AtomicBool) -> bool {
    if !stop.load(Relaxed) && current(&CHECK).is_some_and(|should_stop| should_stop()) {
        stop.store(true, Relaxed);
    }
    stop.load(Relaxed)
}

/// Lets a loop ask in each round whether to go on, for the price of a subtraction.
pub(crate) struct Pace {
    bytes_to_next_look: usize,
    last_look: Option<Instant>,
}

impl Pace {
    pub(crate) fn new() -> Self {
        Self { bytes_to_next_look: BYTES_PER_LOOK, last_look: None }
    }

    /// Whether to do a round that reads up to `bytes`.
    #[inline(always)]
    pub(crate) fn allows(&mut self, bytes: usize) -> bool {
        let is_due;
        (self.bytes_to_next_look, is_due) = self.bytes_to_next_look.overflowing_sub(bytes + 1);
        !is_due || self.look(bytes)
    }

    #[cold]
    fn look(&mut self, bytes: usize) -> bool {
        let Some(stop) = current(&STOP) else {
            self.bytes_to_next_look = usize::MAX;
            return true;
        };
        let (goes_on, now) = (!is_requested(&stop), Instant::now());
        let is_quick = self.last_look.replace(now).is_some_and(|last| now - last < QUICK);
        self.bytes_to_next_look = match (goes_on, is_quick) {
            (false, _) => 0,
            (true, false) => BYTES_PER_LOOK,
            (true, true) => BYTES_PER_LOOK.max(bytes.saturating_mul(QUICK_SEARCHES_PER_LOOK)),
        };
        goes_on
    }
}

type Local<V> = LocalKey<RefCell<Option<V>>>;

fn with_value<V, T>(local: &'static Local<V>, value: Option<V>, work: impl FnOnce() -> T) -> T {
    struct Restore<V: 'static>(&'static Local<V>, Option<V>);
    impl<V> Drop for Restore<V> {
        fn drop(&mut self) {
            self.0.set(self.1.take());
        }
    }
    let _outer = Restore(local, local.replace(value));
    work()
}

/// A clone, since the check may make calls of its own. A thread that is ending has none.
fn current<V: Clone>(local: &'static Local<V>) -> Option<V> {
    local.try_with(|value| value.borrow().clone()).ok().flatten()
}
