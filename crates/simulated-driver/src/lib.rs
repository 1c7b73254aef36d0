//! A stand-in for `libcuda` that runs the project's own `.cu` files on the CPU, for tests.
//!
//! Threads are fibers, so barriers, shuffles and ballots work. Allocations start poisoned and end
//! at a guard page, and a stream's work waits until it is synchronised, so a missing wait shows.
//! It finds no races and says nothing about speed. Its cards are named "Simulated GPU".

mod twins;

use std::path::Path;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering};

use libloading::Library;
pub use twins::check_source;

static LIBRARY: LazyLock<Library> = LazyLock::new(|| {
    // SAFETY: our build script made the library, and loading it only initialises its statics.
    unsafe { Library::new(library_path()) }.expect("the build script made the library")
});

/// Makes this the process's driver. It must come before anything that starts a GPU.
///
/// The library calls itself `libcuda.so.1`, and the loader prefers one that it already has.
pub fn load() {
    LazyLock::force(&LIBRARY);
}

/// The shared library, which another process finds through a link named `libcuda.so.1`.
pub fn library_path() -> &'static Path {
    Path::new(concat!(env!("OUT_DIR"), "/libsimulated-cuda.so"))
}

/// Makes the driver, as this thread sees it, one for this CUDA version, such as 11080 for 11.8.
pub fn set_version(version: i32) {
    // SAFETY: this is the signature in `driver.cpp`.
    unsafe { symbol::<extern "C" fn(i32)>("simulated_set_version")(version) };
}

/// What a driver call can be made to report.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// `CUDA_ERROR_OUT_OF_MEMORY`, once.
    OutOfMemory = 2,
    /// `CUDA_ERROR_DEVICE_UNAVAILABLE`, once: a code that cust's enum lacks.
    Busy = 46,
    /// `CUDA_ERROR_NO_DEVICE`, once.
    NoDevice = 100,
    /// `CUDA_ERROR_UNSUPPORTED_PTX_VERSION`, once.
    DriverTooOld = 222,
    /// `CUDA_ERROR_ILLEGAL_ADDRESS`, from that call and all later ones.
    Poisoned = 700,
    /// `CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES`, once: a copy or a launch that fails and does no harm.
    Refused = 701,
    /// `CUDA_ERROR_NOT_PERMITTED`.
    NotPermitted = 800,
    /// `CUDA_ERROR_NOT_SUPPORTED`.
    NotSupported = 801,
    /// `CUDA_ERROR_CONTAINED`, which poisons the context too, as do the three below.
    Contained = 226,
    /// `CUDA_ERROR_TENSOR_MEMORY_LEAK`.
    TensorMemoryLeak = 721,
    /// `CUDA_ERROR_MPS_CLIENT_TERMINATED`.
    ClientTerminated = 810,
    /// `CUDA_ERROR_EXTERNAL_DEVICE`.
    ExternalDevice = 911,
}

/// What a [`Card`] has seen and holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Ledger {
    /// Driver calls that could have failed. Releases and context pops never do.
    pub calls: u64,
    /// Allocations, streams, modules and context references not yet released.
    pub live_objects: u64,
    /// Copies outside an allocation, frees under queued work, and calls with the wrong context.
    pub violations: u64,
}

/// A simulated GPU with its own ordinal and context, so that tests run side by side.
#[derive(Debug)]
pub struct Card(u32);

impl Card {
    /// A card that nothing has used. Ordinal 0 is left to engines with the default settings.
    pub fn fresh() -> Self {
        static NEXT: AtomicU32 = AtomicU32::new(1);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }

    /// What to pass to `EngineBuilder::ordinal`.
    pub fn ordinal(&self) -> u32 {
        self.0
    }

    /// Makes the card's call of this number fail. [`Ledger::calls`] counts them, from 0.
    pub fn fail_call(&self, call: u64, fault: Fault) {
        // SAFETY: this is the signature in `driver.cpp`.
        let plan = unsafe { symbol::<extern "C" fn(u32, u64, u32)>("simulated_fail_call") };
        plan(self.0, call, fault as u32);
    }

    /// While the card is held, making its context and loading a module do not return. Says whether
    /// such a call is waiting now.
    pub fn hold(&self, is_held: bool) -> bool {
        // SAFETY: this is the signature in `driver.cpp`.
        let hold = unsafe { symbol::<extern "C" fn(u32, i32) -> i32>("simulated_hold") };
        hold(self.0, is_held.into()) > 0
    }

    /// Resets the primary context, as another library may: its memory is gone.
    pub fn reset(&self) {
        // SAFETY: this is the signature in `driver.cpp`.
        unsafe { symbol::<extern "C" fn(u32)>("simulated_reset")(self.0) };
    }

    /// Makes every request to pin the caller's own memory fail.
    pub fn refuse_pinning(&self, fault: Fault) {
        // SAFETY: this is the signature in `driver.cpp`.
        let refuse = unsafe { symbol::<extern "C" fn(u32, u32)>("simulated_refuse_pinning") };
        refuse(self.0, fault as u32);
    }

    /// Forks the process, as on a system that then moves the pinned pages which a child inherited.
    /// The card's copies go on using the old pages, until they are unpinned. The card must be idle.
    pub fn fork_and_move_pinned_pages(&self) {
        // SAFETY: this is the signature in `driver.cpp`.
        unsafe { symbol::<extern "C" fn(u32)>("simulated_fork")(self.0) };
    }

    /// Acts as if a thread were capturing a graph in global mode, which an allocation spoils
    /// unless its own thread is in relaxed mode.
    pub fn begin_capture(&self) {
        // SAFETY: this is the signature in `driver.cpp`.
        unsafe { symbol::<extern "C" fn(u32)>("simulated_begin_capture")(self.0) };
    }

    /// Whether the kernel of this name has been launched on the card.
    pub fn has_launched(&self, kernel: &str) -> bool {
        type Query = unsafe extern "C" fn(u32, *const u8, usize) -> bool;
        // SAFETY: this is the signature in `driver.cpp`, which reads only the name's bytes.
        unsafe { symbol::<Query>("simulated_has_launched")(self.0, kernel.as_ptr(), kernel.len()) }
    }

    /// The card's counters now.
    pub fn ledger(&self) -> Ledger {
        // SAFETY: this is the signature in `driver.cpp`, and `Ledger` mirrors its struct.
        let read = unsafe { symbol::<extern "C" fn(u32) -> Ledger>("simulated_ledger") };
        read(self.0)
    }
}

/// # Safety
/// `T` must be the type of the function `name`.
unsafe fn symbol<T: Copy>(name: &str) -> T {
    // SAFETY: the caller vouches for `T`, and the library is never unloaded.
    *unsafe { LIBRARY.get(name.as_bytes()) }.expect("the library exports it")
}
