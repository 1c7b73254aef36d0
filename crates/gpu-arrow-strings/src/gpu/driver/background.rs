//! Threads that call the driver while nobody waits for them, and so may be running when the
//! process exits or forks.

use std::cell::Cell;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::thread;
use std::time::{Duration, Instant};

const NAP: Duration = Duration::from_micros(200);
/// Several times the longest compilation. The wait has a limit because the driver may need a lock
/// that the fork holds.
const MAX_FORK_WAIT: Duration = Duration::from_secs(3);

static WATCHES_FORKS: AtomicBool = AtomicBool::new(false);
static IS_FORKED_CHILD: AtomicBool = AtomicBool::new(false);
static IS_EXITING: AtomicBool = AtomicBool::new(false);
static CALLS_UNDER_WAY: AtomicUsize = AtomicUsize::new(0);
static FORKS_UNDER_WAY: AtomicUsize = AtomicUsize::new(0);
/// The background threads that are inside [`between_forks`].
static HOLDING_FORKS: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static IS_BACKGROUND: Cell<bool> = const { Cell::new(false) };
}

/// Runs `work` on a thread of its own. False if the system refuses one.
pub(crate) fn in_background(work: impl FnOnce() + Send + 'static) -> bool {
    claim_driver();
    let marked = || {
        IS_BACKGROUND.set(true);
        work();
    };
    thread::Builder::new().name("arrow-strings-gpu".into()).spawn(marked).is_ok()
}

/// Comes before the driver's start. A handler saves each call from asking for the process's id,
/// which takes microseconds in a sandbox.
pub(super) fn claim_driver() {
    extern "C" fn wait() {
        FORKS_UNDER_WAY.fetch_add(1, SeqCst);
        // The driver itself may fork, from within a call.
        let (may_wait, started) = (!is_background() && !is_forked_child(), Instant::now());
        while may_wait && HOLDING_FORKS.load(SeqCst) > 0 && started.elapsed() < MAX_FORK_WAIT {
            thread::sleep(NAP);
        }
    }
    extern "C" fn go_on() {
        FORKS_UNDER_WAY.fetch_sub(1, SeqCst);
    }
    extern "C" fn mark_child() {
        FORKS_UNDER_WAY.store(0, SeqCst);
        IS_FORKED_CHILD.store(true, SeqCst);
    }
    // No `Once`, which a fork could leave locked. Two handlers do no harm.
    if !WATCHES_FORKS.load(SeqCst) {
        // SAFETY: the child's handler only stores to atomics, which is safe after a fork.
        unsafe { libc::pthread_atfork(Some(wait), Some(go_on), Some(mark_child)) };
        WATCHES_FORKS.store(true, SeqCst);
    }
}

/// Whether a parent had begun to start the driver. Its locks may then be held for ever here.
pub(crate) fn is_forked_child() -> bool {
    IS_FORKED_CHILD.load(SeqCst)
}

/// Keeps a fork out of a background thread's `work`, which must not call this again. A child's exit
/// runs the driver's destructors, and they or the C library would wait for a lock that it held.
pub(super) fn between_forks<T>(work: impl FnOnce() -> T) -> T {
    if !IS_BACKGROUND.get() {
        return work();
    }
    loop {
        HOLDING_FORKS.fetch_add(1, SeqCst);
        if FORKS_UNDER_WAY.load(SeqCst) == 0 {
            break;
        }
        HOLDING_FORKS.fetch_sub(1, SeqCst);
        thread::sleep(NAP);
    }
    let result = work();
    HOLDING_FORKS.fetch_sub(1, SeqCst);
    result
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

pub(crate) fn is_background() -> bool {
    IS_BACKGROUND.get()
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
