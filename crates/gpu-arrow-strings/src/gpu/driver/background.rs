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
    static LAST_WORD: LastWord = const { LastWord };
}

/// The driver may add destructors in the middle of a call, after the latest [`guard_exit`]. But an exit
/// drops its own thread's locals before it runs any, so there the guard can get ahead of them all.
struct LastWord;

impl LastWord {
    fn give_to_this_thread() {
        _ = LAST_WORD.try_with(|_| ());
    }
}

impl Drop for LastWord {
    fn drop(&mut self) {
        if DRIVERS_OWNER.load(SeqCst) != 0 && !is_forked_child() {
            guard_exit();
        }
    }
}

/// The thread that exits is mostly the main one, which may never call us.
#[cfg(target_os = "linux")]
#[used]
// SAFETY: the section lists functions that the loader calls, and this one only touches a local.
#[unsafe(link_section = ".init_array")]
static ON_LOAD: extern "C" fn() = {
    extern "C" fn on_load() {
        LastWord::give_to_this_thread();
    }
    on_load
};

/// Runs `work` on a thread of its own. False if the system refuses one.
pub(crate) fn in_background(work: impl FnOnce() + Send + 'static) -> bool {
    mark_owner();
    LastWord::give_to_this_thread();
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

/// Calls or loads the driver, unless this is a background thread and the process is exiting.
#[inline]
pub(super) fn unless_exiting<T>(call: impl FnOnce() -> T) -> Option<T> {
    if !IS_BACKGROUND.get() {
        return Some(call());
    }
    // A forked child's exit runs the driver's destructors, and they or the C library would wait for a
    // lock that this thread held.
    let _hold = Hold::new();
    CALLS_UNDER_WAY.fetch_add(1, SeqCst);
    let result = (!IS_EXITING.load(SeqCst)).then(call);
    CALLS_UNDER_WAY.fetch_sub(1, SeqCst);
    result
}

pub(crate) fn is_exiting() -> bool {
    IS_EXITING.load(SeqCst)
}

/// Makes an exit wait for the background's current driver call: the driver crashes if its
/// destructors run under it. The latest handler runs first, so this is called again whenever
/// the driver may have added some.
pub(super) fn guard_exit() {
    extern "C" fn wait() {
        IS_EXITING.store(true, SeqCst);
        while CALLS_UNDER_WAY.load(SeqCst) > 0 && !is_forked_child() {
            thread::sleep(NAP);
        }
    }
    let _hold = Hold::new();
    // SAFETY: the handler reads only atomics, which outlive every destructor.
    unsafe { libc::atexit(wait) };
}
