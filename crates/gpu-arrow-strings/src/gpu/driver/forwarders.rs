//! The driver functions that cust declares, defined here to call a library loaded at run time.
//!
//! So one binary starts with or without a driver. The table lists what this crate calls, and what
//! cust's own set-up and copies do; any other function is left to the program's `libcuda`.

use std::cell::Cell;
use std::ffi::{c_char, c_void};
use std::sync::LazyLock;

use libloading::Library;

use super::background::unless_exiting;

const DEINITIALIZED: i32 = 4;
const NO_DEVICE: i32 = 100;
const NOT_FOUND: i32 = 500;
const UNKNOWN: i32 = 999;

static LIBRARY: LazyLock<Result<Library, String>> = LazyLock::new(|| {
    // SAFETY: this is the CUDA driver, which is made to be loaded this way.
    unless_exiting(|| unsafe { Library::new("libcuda.so.1") })
        .ok_or("the process is exiting")?
        .map_err(|error| format!("no CUDA driver is installed ({error})"))
});

thread_local! {
    static LAST_FAILURE: Cell<i32> = const { Cell::new(0) };
}

pub(super) fn library() -> Result<&'static Library, &'static String> {
    LIBRARY.as_ref()
}

/// Loads the driver's compiler ahead of the driver, so that its destructors are registered before
/// the exit handler that must run ahead of them.
pub(super) fn load_compiler() {
    static COMPILER: LazyLock<Option<Library>> = LazyLock::new(|| {
        // SAFETY: this is a part of the driver, which loads it the same way.
        unless_exiting(|| unsafe { Library::new("libnvidia-ptxjitcompiler.so.1") })?.ok()
    });
    LazyLock::force(&COMPILER);
}

/// The true code of this thread's latest failed call.
pub(super) fn last_failure() -> i32 {
    LAST_FAILURE.get()
}

/// cust reads the code as an enum, so one that the enum lacks would be undefined behaviour.
fn known_to_cust(code: i32) -> i32 {
    if code != 0 {
        LAST_FAILURE.set(code);
    }
    match code {
        0..=8 | 34 | 100..=102 | 200..=202 | 205..=224 | 300..=304 | 400 | 401 | 500 | 600 => code,
        700..=705 | 708..=720 | 800..=809 | 900..=910 => code,
        _ => UNKNOWN,
    }
}

type Handle = *mut c_void;

macro_rules! forward {
    ($($name:ident($($argument:ident: $type:ty),*);)*) => {$(
        // A shared library would export it, and a driver that was loaded earlier would then take
        // our own calls.
        std::arch::global_asm!(concat!(".hidden ", stringify!($name)));

        #[unsafe(no_mangle)]
        pub(super) unsafe extern "C" fn $name($($argument: $type),*) -> i32 {
            type Function = unsafe extern "C" fn($($type),*) -> i32;
            static FUNCTION: LazyLock<Result<Function, i32>> = LazyLock::new(|| {
                let library = library().map_err(|_| NO_DEVICE)?;
                // SAFETY: the signature is that of `cuda.h`, and the library is never unloaded.
                let symbol = unsafe { library.get(stringify!($name).as_bytes()) };
                symbol.map(|symbol| *symbol).map_err(|_| NOT_FOUND)
            });
            known_to_cust(match *FUNCTION {
                Ok(function) => {
                    // SAFETY: our caller meant these arguments for this very function.
                    let call = || unsafe { function($($argument),*) };
                    unless_exiting(call).unwrap_or(DEINITIALIZED)
                }
                Err(code) => code,
            })
        }
    )*};
}

forward! {
    cuInit(flags: u32);
    cuDriverGetVersion(version: *mut i32);
    cuGetErrorName(code: i32, name: *mut *const c_char);
    cuGetErrorString(code: i32, text: *mut *const c_char);
    cuDeviceGet(device: *mut i32, ordinal: i32);
    cuDeviceGetCount(count: *mut i32);
    cuDeviceGetName(name: *mut c_char, room: i32, device: i32);
    cuDeviceGetUuid_v2(uuid: Handle, device: i32);
    cuDeviceGetAttribute(value: *mut i32, attribute: u32, device: i32);
    cuDeviceTotalMem_v2(bytes: *mut usize, device: i32);
    cuDevicePrimaryCtxRetain(context: *mut Handle, device: i32);
    cuDevicePrimaryCtxRelease_v2(device: i32);
    cuCtxSetCurrent(context: Handle);
    cuCtxGetCurrent(context: *mut Handle);
    cuCtxPushCurrent_v2(context: Handle);
    cuCtxPopCurrent_v2(context: *mut Handle);
    cuCtxSynchronize();
    cuCtxGetId(context: Handle, id: *mut u64);
    cuThreadExchangeStreamCaptureMode(mode: *mut u32);
    cuStreamCreateWithPriority(stream: *mut Handle, flags: u32, priority: i32);
    cuStreamDestroy_v2(stream: Handle);
    cuStreamSynchronize(stream: Handle);
    cuEventSynchronize(event: Handle);
    cuMemAlloc_v2(address: *mut u64, bytes: usize);
    cuMemFree_v2(address: u64);
    cuMemAllocHost_v2(pointer: *mut Handle, bytes: usize);
    cuMemFreeHost(pointer: Handle);
    cuMemHostRegister_v2(pointer: Handle, bytes: usize, flags: u32);
    cuMemHostUnregister(pointer: Handle);
    cuMemcpyHtoD_v2(to: u64, from: Handle, bytes: usize);
    cuMemcpyDtoH_v2(to: Handle, from: u64, bytes: usize);
    cuMemcpyHtoDAsync_v2(to: u64, from: Handle, bytes: usize, stream: Handle);
    cuMemcpyDtoHAsync_v2(to: Handle, from: u64, bytes: usize, stream: Handle);
    cuMemcpyDtoDAsync_v2(to: u64, from: u64, bytes: usize, stream: Handle);
    cuMemsetD8Async(address: u64, byte: u8, bytes: usize, stream: Handle);
    cuModuleLoadDataEx(module: *mut Handle, image: Handle, options: u32, names: Handle, values: Handle);
    cuModuleUnload(module: Handle);
    cuModuleGetFunction(function: *mut Handle, module: Handle, name: *const c_char);
    cuFuncSetAttribute(function: Handle, attribute: u32, value: i32);
    cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks: *mut i32, function: Handle, threads: i32, shared: usize);
    cuLaunchKernel(
        function: Handle, blocks_x: u32, blocks_y: u32, blocks_z: u32,
        threads_x: u32, threads_y: u32, threads_z: u32, shared: u32,
        stream: Handle, arguments: Handle, extra: Handle
    );
}

/// Such as `CUDA_ERROR_OUT_OF_MEMORY`.
pub(super) fn error_name(code: i32) -> String {
    let (mut name, failure) = (std::ptr::null(), last_failure());
    // SAFETY: the pointer is to a live local, which the driver sets to a static C string or null.
    let name =
        unsafe { (cuGetErrorName(code, &mut name) == 0).then(|| std::ffi::CStr::from_ptr(name)) };
    // A driver that has no name for the code fails this call too, which must not hide the cause.
    LAST_FAILURE.set(failure);
    name.map_or_else(|| format!("CUDA error {code}"), |name| name.to_string_lossy().into_owned())
}
