//! Surviving a fork. The child has only the thread that forked, so whatever another thread had
//! locked or half built at that moment would stay so for ever.

use std::cell::Cell;
use std::marker::PhantomData;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::thread;
use std::time::Duration;

pub(super) const NAP: Duration = Duration::from_micros(200);

static GENERATION: AtomicUsize = AtomicUsize::new(1);
static EPOCH: AtomicUsize = AtomicUsize::new(0);
static FORKS_UNDER_WAY: AtomicUsize = AtomicUsize::new(0);
/// The threads that have a [`Hold`].
static HOLDERS: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static OWN_HOLDS: Cell<usize> = const { Cell::new(0) };
}

/// Greater in a child than in its parent, and never 0. It stands in for the process's id, which
/// takes microseconds to ask for in a sandbox.
pub(crate) fn generation() -> usize {
    watch();
    GENERATION.load(SeqCst)
}

/// Changes with each fork, in the parent too.
pub(crate) fn epoch() -> usize {
    watch();
    EPOCH.load(SeqCst)
}

/// While it lives, a fork by another thread waits. It is for short work that waits for no caller.
pub(crate) struct Hold(PhantomData<*mut ()>);

impl Hold {
    pub(crate) fn new() -> Self {
        if OWN_HOLDS.replace(OWN_HOLDS.get() + 1) == 0 {
            watch();
            HOLDERS.fetch_add(1, SeqCst);
            while FORKS_UNDER_WAY.load(SeqCst) > 0 {
                HOLDERS.fetch_sub(1, SeqCst);
                thread::sleep(NAP);
                HOLDERS.fetch_add(1, SeqCst);
            }
        }
        Self(PhantomData)
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        if OWN_HOLDS.replace(OWN_HOLDS.get() - 1) == 1 {
            HOLDERS.fetch_sub(1, SeqCst);
        }
    }
}

#[cfg(not(unix))]
fn watch() {}

/// Has the C library call us around each fork.
#[cfg(unix)]
fn watch() {
    /// Several times the driver's longest compilation. The wait has a limit because the driver may
    /// need a lock that the fork holds.
    const MAX_WAIT: Duration = Duration::from_secs(3);
    static IS_WATCHING: std::sync::atomic::AtomicBool = std::sync::atomic::AtomicBool::new(false);

    extern "C" fn before() {
        FORKS_UNDER_WAY.fetch_add(1, SeqCst);
        // The driver may fork from within a call that has a hold, and must not wait for itself.
        let may_wait = OWN_HOLDS.replace(OWN_HOLDS.get() + 1) == 0;
        let started = std::time::Instant::now();
        while may_wait && HOLDERS.load(SeqCst) > 0 && started.elapsed() < MAX_WAIT {
            thread::sleep(NAP);
        }
        EPOCH.fetch_add(1, SeqCst);
    }
    extern "C" fn in_parent() {
        EPOCH.fetch_add(1, SeqCst);
        OWN_HOLDS.set(OWN_HOLDS.get() - 1);
        FORKS_UNDER_WAY.fetch_sub(1, SeqCst);
    }
    extern "C" fn in_child() {
        GENERATION.fetch_add(1, SeqCst);
        OWN_HOLDS.set(OWN_HOLDS.get() - 1);
        HOLDERS.store(OWN_HOLDS.get().min(1), SeqCst);
        FORKS_UNDER_WAY.store(0, SeqCst);
    }
    // No `Once`, which a fork could leave locked. Two sets of handlers do no harm.
    if !IS_WATCHING.load(SeqCst) {
        // SAFETY: the child's handler only stores numbers, which is safe after a fork.
        unsafe { libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child)) };
        IS_WATCHING.store(true, SeqCst);
    }
}
