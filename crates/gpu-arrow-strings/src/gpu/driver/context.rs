//! A card's primary context and the kernels loaded into it, shared by the engines on that card.

use std::collections::BTreeMap;
use std::ffi::{CStr, CString};
use std::marker::PhantomData;
use std::ptr::null_mut;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, OnceLock, Weak};

use cust::sys::{self, CUdevice_attribute, CUstreamCaptureMode};
use gpu_arrow_strings_kernels::{KernelPtx, cubin, kernels};

use super::{TOO_OLD, background, call, check_code, forwarders};
use crate::gpu::{GpuError, GpuResult};
use crate::process::Mutex;

/// CUDA 12.0, as the driver writes it.
const OLDEST_CUDA: i32 = 12_000;

static OPEN: Mutex<BTreeMap<u32, Weak<Context>>> = Mutex::new(BTreeMap::new());

/// Whatever owns a driver object holds this, since the last release destroys them all.
pub(crate) struct Context {
    pub name: String,
    pub memory_bytes: usize,
    pub multiprocessors: u32,
    /// The shared memory that a block may have if it asks.
    pub max_shared_bytes: u32,
    /// Such as 90 for 9.0.
    capability: u32,
    device: sys::CUdevice,
    handle: sys::CUcontext,
    /// The handle outlives a reset of the context, but this number does not.
    id: u64,
    /// One for each of `kernels()`. Each is a module of its own, so that the driver compiles only
    /// those that are used.
    modules: Vec<Module>,
    compilations: AtomicUsize,
}

#[derive(Default)]
struct Module {
    handle: parking_lot::Mutex<Option<sys::CUmodule>>,
    function: OnceLock<Function>,
    /// Whether a call has gone without it, rather than wait for the compiler.
    is_missed: AtomicBool,
}

// SAFETY: the driver's handles may be used from any thread, and each module's is locked.
unsafe impl Send for Context {}
// SAFETY: as above.
unsafe impl Sync for Context {}

/// While it lives, the context is current on this thread, and our calls do not disturb another
/// thread's capture of a graph. Then the caller's own context and mode are back.
pub(crate) struct Entered {
    callers_mode: CUstreamCaptureMode,
    on_this_thread: PhantomData<*mut ()>,
}

/// A kernel, valid as long as its context.
#[derive(Clone, Copy)]
pub(crate) struct Function(pub sys::CUfunction);

impl Context {
    pub(crate) fn is_open(ordinal: u32) -> bool {
        !background::is_forked_child()
            && OPEN.lock().get(&ordinal).is_some_and(|context| context.strong_count() > 0)
    }

    pub(crate) fn open(ordinal: u32) -> GpuResult<Arc<Self>> {
        claim_driver()?;
        let known = OPEN.lock().get(&ordinal).and_then(Weak::upgrade);
        if let Some(context) = known.filter(|context| context.enter().is_ok()) {
            return Ok(context);
        }
        // Unlocked, so that a small call can ask `is_open` while the driver starts.
        let context = Arc::new(Self::retain(ordinal)?);
        OPEN.lock().insert(ordinal, Arc::downgrade(&context));
        Ok(context)
    }

    fn retain(ordinal: u32) -> GpuResult<Self> {
        start_driver()?;
        let (mut device, mut memory_bytes) = (0, 0);
        let (mut name, mut handle, mut id) = ([0_u8; 256], null_mut(), 0);
        let attributes = [
            CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,
            CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN,
            CUdevice_attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
            CUdevice_attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
        ];
        let mut values = [0; 4];
        // SAFETY: each pointer is to a live local, `name` has the room that is stated, and the
        // release pairs with the retain.
        unsafe {
            call!(cuDeviceGet(&mut device, ordinal.try_into().unwrap_or(i32::MAX)))?;
            call!(cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as i32 - 1, device))?;
            call!(cuDeviceTotalMem_v2(&mut memory_bytes, device))?;
            for (value, attribute) in values.iter_mut().zip(attributes) {
                call!(cuDeviceGetAttribute(value, attribute, device))?;
            }
            call!(cuDevicePrimaryCtxRetain(&mut handle, device))?;
            if let Err(error) =
                check_code("cuCtxGetId", forwarders::cuCtxGetId(handle.cast(), &mut id))
            {
                sys::cuDevicePrimaryCtxRelease_v2(device);
                return Err(error);
            }
        }
        background::guard_exit();
        let [multiprocessors, max_shared_bytes, major, minor] = values.map(|value| value as u32);
        Ok(Self {
            name: CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into(),
            memory_bytes,
            multiprocessors,
            max_shared_bytes,
            capability: 10 * major + minor,
            device,
            handle,
            id,
            modules: kernels().iter().map(|_| Module::default()).collect(),
            compilations: AtomicUsize::new(0),
        })
    }

    pub(crate) fn enter(&self) -> GpuResult<Entered> {
        check_process()?;
        let (mut id, mut mode) = (0, CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED);
        // SAFETY: the context is retained until `self` drops, and the pointers are to live locals.
        unsafe {
            if forwarders::cuCtxGetId(self.handle.cast(), &mut id) != 0 || id != self.id {
                return Err(GpuError::Unavailable("the CUDA context was reset".into()));
            }
            call!(cuCtxPushCurrent_v2(self.handle))?;
            sys::cuThreadExchangeStreamCaptureMode(&mut mode);
        }
        Ok(Entered { callers_mode: mode, on_this_thread: PhantomData })
    }

    /// The kernel with this place in `kernels()`, if it is loaded.
    fn loaded(&self, kernel: usize) -> Option<Function> {
        self.modules[kernel].function.get().copied()
    }

    /// As [`Self::loaded`], but one that is not is noted for [`Self::load_missed`].
    pub(crate) fn loaded_or_missed(&self, kernel: usize) -> Option<Function> {
        let function = self.loaded(kernel);
        self.modules[kernel].is_missed.fetch_or(function.is_none(), Relaxed);
        function
    }

    pub(crate) fn load_missed(&self) -> GpuResult<()> {
        let mut missed = (0..self.modules.len())
            .filter(|kernel| self.modules[*kernel].is_missed.swap(false, Relaxed));
        missed.try_for_each(|kernel| self.enter().and_then(|_entered| self.load(kernel).map(drop)))
    }

    /// Loads the kernel if need be, which without a cubin makes the driver compile it. The context
    /// must be current.
    pub(crate) fn load(&self, kernel: usize) -> GpuResult<Function> {
        let (module, source) = (&self.modules[kernel], &kernels()[kernel]);
        if let Some(function) = self.loaded(kernel) {
            return Ok(function);
        }
        let mut handle = module.handle.lock();
        let handle = match *handle {
            Some(handle) => handle,
            None => {
                *handle.insert(self.load_cubin(kernel).map_or_else(|| self.compile(source), Ok)?)
            }
        };
        let (mut function, name) = (null_mut(), c_string(source.name.into()));
        // SAFETY: the module stays loaded until `self` drops, and the name is a C string.
        unsafe { call!(cuModuleGetFunction(&mut function, handle, name.as_ptr()))? };
        Ok(*module.function.get_or_init(|| Function(function)))
    }

    pub(crate) fn has_machine_code(&self) -> bool {
        cubin(0, self.capability).is_some()
    }

    pub(crate) fn is_compiling(&self) -> bool {
        self.compilations.load(Relaxed) > 0
    }

    /// A driver may refuse the cubins of a later toolkit. The PTX then serves, and meets any other fault.
    fn load_cubin(&self, kernel: usize) -> Option<sys::CUmodule> {
        let (mut module, image) = (null_mut(), cubin(kernel, self.capability)?.as_ptr().cast());
        // SAFETY: the image is a whole cubin, and there are no options to read.
        let loaded =
            unsafe { call!(cuModuleLoadDataEx(&mut module, image, 0, null_mut(), null_mut())) };
        loaded.inspect_err(|error| log::debug!("compiling a kernel's PTX: {error}")).ok()?;
        Some(module)
    }

    fn compile(&self, source: &KernelPtx) -> GpuResult<sys::CUmodule> {
        let (mut module, ptx) = (null_mut(), c_string(source.module()));
        forwarders::load_compiler();
        background::guard_exit();
        self.compilations.fetch_add(1, Relaxed);
        // SAFETY: the image is a C string, and there are no options to read.
        let loaded = unsafe {
            call!(cuModuleLoadDataEx(&mut module, ptx.as_ptr().cast(), 0, null_mut(), null_mut()))
        };
        self.compilations.fetch_sub(1, Relaxed);
        loaded.map(|()| module)
    }
}

pub(super) fn start_driver() -> GpuResult<()> {
    forwarders::library().map_err(|cause| GpuError::Unavailable(cause.clone()))?;
    check_version()?;
    background::guard_exit();
    // SAFETY: it takes no pointer, and may be called any number of times.
    unsafe { call!(cuInit(0))? };
    background::guard_exit();
    Ok(())
}

/// An older driver lacks functions that we call, and would only say that they are not found.
fn check_version() -> GpuResult<()> {
    let mut version = 0;
    // SAFETY: the pointer is to a live local.
    unsafe { call!(cuDriverGetVersion(&mut version))? };
    let (major, minor) = (version / 1000, version % 1000 / 10);
    match version < OLDEST_CUDA {
        true => {
            Err(GpuError::Unavailable(format!("{TOO_OLD} (this one is for CUDA {major}.{minor})")))
        }
        false => Ok(()),
    }
}

fn c_string(text: String) -> CString {
    CString::new(text).expect("PTX and names hold no NUL")
}

/// As [`check_process`], and from now on a forked child fails that. So no child waits for a lock
/// that is taken after this.
pub(crate) fn claim_driver() -> GpuResult<()> {
    background::mark_owner();
    check_process()
}

/// A forked child inherits the driver's handles, but must not use them.
pub(crate) fn check_process() -> GpuResult<()> {
    match background::is_forked_child() {
        true => Err(GpuError::Unavailable("the process forked after CUDA started".into())),
        false => Ok(()),
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        let Ok(entered) = self.enter() else { return };
        for module in self.modules.iter_mut().filter_map(|module| *module.handle.get_mut()) {
            // SAFETY: every stream holds the context, so none is left to run these kernels.
            unsafe { sys::cuModuleUnload(module) };
        }
        drop(entered);
        // SAFETY: this pairs with the one retain in `retain`.
        unsafe { sys::cuDevicePrimaryCtxRelease_v2(self.device) };
    }
}

impl Drop for Entered {
    fn drop(&mut self) {
        // SAFETY: `enter` pushed a context on this thread, and the pointers are to live values.
        unsafe {
            sys::cuThreadExchangeStreamCaptureMode(&mut self.callers_mode);
            sys::cuCtxPopCurrent_v2(&mut null_mut());
        }
    }
}
