//! Ranges that show each step in NVIDIA's profilers.
//!
//! NVTX is a C header and no library. A profiler names its own library in a variable, and that
//! fills a table of callbacks. Doing those few steps here keeps a C compiler out of the build.

use std::ffi::{CString, c_char, c_int, c_void};
use std::ptr::{from_ref, null};
use std::sync::LazyLock;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::Acquire;

use libloading::Library;

const CALLBACKS_TABLE: u32 = 1;
const VERSION_TABLE: u32 = 3;
const CORE_MODULE: usize = 1;
const RANGE_PUSH: usize = 9;
const RANGE_POP: usize = 11;
/// The callbacks of each module, with the unused first.
const MODULE_SIZES: [u32; 7] = [0, 16, 9, 15, 7, 16, 7];

type Slot = AtomicPtr<c_void>;

static SLOTS: [[Slot; 17]; 7] = [const { [const { Slot::new(std::ptr::null_mut()) }; 17] }; 7];
/// Each module's table points to its slots, and ends with null.
static TABLES: LazyLock<[[Option<&Slot>; 17]; 7]> = LazyLock::new(|| {
    let slot = |module: usize, id: usize| {
        (1..MODULE_SIZES[module] as usize).contains(&id).then(|| &SLOTS[module][id])
    };
    std::array::from_fn(|module| std::array::from_fn(|id| slot(module, id)))
});

#[repr(C)]
struct Callbacks(usize, unsafe extern "C" fn(u32, *mut *const c_void, *mut u32) -> c_int);
#[repr(C)]
struct Version(usize, u32, u32, extern "C" fn(u32));

unsafe extern "C" fn module_table(module: u32, table: *mut *const c_void, size: *mut u32) -> c_int {
    let Some(count @ 1..) = MODULE_SIZES.get(module as usize).copied() else { return 0 };
    // SAFETY: the profiler passes pointers to its own variables, or null.
    unsafe {
        table
            .as_mut()
            .into_iter()
            .for_each(|table| *table = TABLES[module as usize].as_ptr().cast());
        size.as_mut().into_iter().for_each(|size| *size = count);
    }
    1
}

extern "C" fn export_table(id: u32) -> *const c_void {
    extern "C" fn ignore(_: u32) {}
    static CALLBACKS: Callbacks = Callbacks(size_of::<Callbacks>(), module_table);
    static VERSION: Version = Version(size_of::<Version>(), 3, 0, ignore);
    match id {
        CALLBACKS_TABLE => from_ref(&CALLBACKS).cast(),
        VERSION_TABLE => from_ref(&VERSION).cast(),
        _ => null(),
    }
}

struct Profiler {
    push: unsafe extern "C" fn(*const c_char) -> c_int,
    pop: unsafe extern "C" fn() -> c_int,
    _library: Library,
}

static PROFILER: LazyLock<Option<Profiler>> = LazyLock::new(|| {
    type Initialise = unsafe extern "C" fn(extern "C" fn(u32) -> *const c_void) -> c_int;
    let path = std::env::var_os("NVTX_INJECTION64_PATH")?;
    let callback =
        |id: usize| Some(SLOTS[CORE_MODULE][id].load(Acquire)).filter(|at| !at.is_null());
    // SAFETY: the variable names a library that keeps to NVTX's interface, whose types these are.
    unsafe {
        let library = Library::new(path).ok()?;
        (library.get::<Initialise>(b"InitializeInjectionNvtx2").ok()?(export_table) != 0)
            .then_some(())?;
        let push =
            std::mem::transmute::<*mut c_void, unsafe extern "C" fn(_) -> _>(callback(RANGE_PUSH)?);
        let pop =
            std::mem::transmute::<*mut c_void, unsafe extern "C" fn() -> _>(callback(RANGE_POP)?);
        Some(Profiler { push, pop, _library: library })
    }
});

/// Lasts until it is dropped, which must be on the same thread.
pub(crate) struct Range(&'static Profiler);

/// `None` unless a profiler is attached.
pub(crate) fn range(name: &str) -> Option<Range> {
    let (profiler, name) = (PROFILER.as_ref()?, CString::new(name).ok()?);
    // SAFETY: the name is a C string, which the profiler copies.
    unsafe { (profiler.push)(name.as_ptr()) };
    Some(Range(profiler))
}

impl Drop for Range {
    fn drop(&mut self) {
        // SAFETY: this pairs with the push in `range`.
        unsafe { (self.0.pop)() };
    }
}
