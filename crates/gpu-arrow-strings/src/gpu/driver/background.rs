//! Threads that call the driver while nobody waits for them, and so may be running when the
//! process exits or forks.

use std::cell::Cell;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::thread;
use std::time::Duration;

use crate::process::fork::{self, Hold};

const NAP: Duration = Duration::from_micros(200);

/// The generation of the process that began to start the driver, or 0.
static DRIVERS_OWNER: AtomicUsize = AtomicUsize::new(0);
static IS_EXITING: AtomicBool = AtomicBool::new(false);
static CALLS_UNDER_WAY: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static IS_BACKGROUND: Cell<bool> = const { Cell::new(false) };
}

/// Runs `work` on a thread of its own. False if the system refuses one.
pub(crate) fn in_background(work: impl FnOnce() + Send + 'static) -> bool {
    mark_owner();
    let marked = || {
        IS_BACKGROUND.set(true);
        work();
    };
    thread::Builder::new().name("arrow-strings-gpu".into()).spawn(marked).is_ok()
}

/// Comes before the driver's start.
pub(super) fn mark_owner() {
    if DRIVERS_OWNER.load(SeqCst) == 0 {
        DRIVERS_OWNER.store(fork::generation(), SeqCst);
    }
}

/// Whether a parent had begun to start the driver. Its locks may then be held for ever here.
pub(crate) fn is_forked_child() -> bool {
    ![0, fork::generation()].contains(&DRIVERS_OWNER.load(SeqCst))
}

/// Keeps a fork out of a background thread's `work`. A child's exit runs the driver's
/// destructors, and they or the C library would wait for a lock that it held.
pub(super) fn between_forks<T>(work: impl FnOnce() -> T) -> T {
    let _hold = IS_BACKGROUND.get().then(Hold::new);
    work()
}

/// Makes a driver call, unless this is a background thread and the process is exiting.
#[inline]
pub(super) fn unless_exiting(function: &str, call: impl FnOnce() -> i32) -> Option<i32> {
    if !IS_BACKGROUND.get() {
        return Some(call());
    }
    // These two take a fifth of a second in the kernel, where an exit does them no harm.
    let holds_exit = usize::from(!matches!(function, "cuInit" | "cuDevicePrimaryCtxRetain"));
    between_forks(|| {
        CALLS_UNDER_WAY.fetch_add(holds_exit, SeqCst);
        let code = (!IS_EXITING.load(SeqCst)).then(call);
        CALLS_UNDER_WAY.fetch_sub(holds_exit, SeqCst);
        code
    })
}

pub(crate) fn is_exiting() -> bool {
    IS_EXITING.load(SeqCst)
}

/// Makes an exit wait for the background's current driver call: the driver's compiler crashes if
/// its destructors run under it. The latest handler runs first, so this is called again whenever
/// the driver may have added some.
pub(super) fn guard_exit() {
    extern "C" fn wait() {
        IS_EXITING.store(true, SeqCst);
        while CALLS_UNDER_WAY.load(SeqCst) > 0 && !is_forked_child() {
            thread::sleep(NAP);
        }
    }
    // SAFETY: the handler reads only atomics, which outlive every destructor.
    between_forks(|| unsafe { libc::atexit(wait) });
}
