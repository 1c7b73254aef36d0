//! A card's primary context and the kernels loaded into it, shared by the engines on that card.

use std::collections::{BTreeMap, HashMap};
use std::ffi::{CStr, CString};
use std::marker::PhantomData;
use std::process;
use std::ptr::null_mut;
use std::sync::{Arc, Weak};

use cust::sys::{self, CUdevice_attribute};
use gpu_arrow_strings_kernels::MODULES;
use parking_lot::Mutex;

use super::{call, forwarders};
use crate::gpu::interface::{GpuError, GpuResult};

static OPEN: Mutex<BTreeMap<u32, Weak<Context>>> = Mutex::new(BTreeMap::new());

/// Whatever owns a driver object holds this, since the last release destroys them all.
pub(in crate::gpu) struct Context {
    pub name: String,
    pub memory_bytes: usize,
    pub multiprocessors: u32,
    device: sys::CUdevice,
    handle: sys::CUcontext,
    /// A forked child inherits the handles but must not use them.
    process: u32,
    modules: Mutex<HashMap<&'static str, sys::CUmodule>>,
}

// SAFETY: the driver's handles may be used from any thread, and `modules` is locked.
unsafe impl Send for Context {}
// SAFETY: as above.
unsafe impl Sync for Context {}

/// While it lives, the context is current on this thread; then the caller's own is again.
pub(in crate::gpu) struct Entered(PhantomData<*mut ()>);

/// A kernel, valid as long as its context.
#[derive(Clone, Copy)]
pub(in crate::gpu) struct Function(pub sys::CUfunction);

impl Context {
    pub(in crate::gpu) fn is_open(ordinal: u32) -> bool {
        OPEN.lock().get(&ordinal).is_some_and(|context| context.strong_count() > 0)
    }

    pub(in crate::gpu) fn open(ordinal: u32) -> GpuResult<Arc<Self>> {
        if let Some(context) = OPEN.lock().get(&ordinal).and_then(Weak::upgrade) {
            return Ok(context);
        }
        // Unlocked, so that a small call can ask `is_open` while the driver starts.
        let context = Arc::new(Self::retain(ordinal)?);
        OPEN.lock().insert(ordinal, Arc::downgrade(&context));
        Ok(context)
    }

    fn retain(ordinal: u32) -> GpuResult<Self> {
        forwarders::library().map_err(|cause| GpuError::Unavailable(cause.clone()))?;
        let (mut device, mut memory_bytes, mut multiprocessors) = (0, 0, 0);
        let (mut name, mut handle) = ([0_u8; 256], null_mut());
        let attribute = CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT;
        // SAFETY: each pointer is to a live local, and `name` has the room that is stated.
        unsafe {
            call!(cuInit(0))?;
            call!(cuDeviceGet(&mut device, ordinal.try_into().unwrap_or(i32::MAX)))?;
            call!(cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as i32 - 1, device))?;
            call!(cuDeviceTotalMem_v2(&mut memory_bytes, device))?;
            call!(cuDeviceGetAttribute(&mut multiprocessors, attribute, device))?;
            call!(cuDevicePrimaryCtxRetain(&mut handle, device))?;
        }
        Ok(Self {
            name: CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into(),
            memory_bytes,
            multiprocessors: multiprocessors as u32,
            device,
            handle,
            process: process::id(),
            modules: Mutex::default(),
        })
    }

    pub(in crate::gpu) fn enter(&self) -> GpuResult<Entered> {
        if process::id() != self.process {
            return Err(GpuError::Unavailable("the process forked after CUDA started".into()));
        }
        // SAFETY: the context is retained until `self` drops.
        unsafe { call!(cuCtxPushCurrent_v2(self.handle))? };
        Ok(Entered(PhantomData))
    }

    /// Loads the kernel's module if need be, which makes the driver compile it. The context must
    /// be current.
    pub(in crate::gpu) fn function(&self, kernel: &str) -> GpuResult<Function> {
        let module = MODULES.iter().find(|(module, _)| kernel.starts_with(module));
        let (module_name, ptx) = module.expect("a kernel's name starts with its module's");
        let c_string = |text: &str| CString::new(text).expect("PTX and names hold no NUL");
        let mut modules = self.modules.lock();
        if !modules.contains_key(module_name) {
            let (mut module, ptx) = (null_mut(), c_string(ptx));
            // SAFETY: the image is a C string, and there are no options to read.
            unsafe {
                call!(cuModuleLoadDataEx(
                    &mut module,
                    ptx.as_ptr().cast(),
                    0,
                    null_mut(),
                    null_mut()
                ))?;
            }
            modules.insert(module_name, module);
        }
        let (mut function, name) = (null_mut(), c_string(kernel));
        // SAFETY: the module stays loaded until `self` drops, and the name is a C string.
        unsafe { call!(cuModuleGetFunction(&mut function, modules[module_name], name.as_ptr()))? };
        Ok(Function(function))
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        let Ok(entered) = self.enter() else { return };
        for module in self.modules.get_mut().values() {
            // SAFETY: every stream holds the context, so none is left to run these kernels.
            unsafe { sys::cuModuleUnload(*module) };
        }
        drop(entered);
        // SAFETY: this pairs with the one retain in `retain`.
        unsafe { sys::cuDevicePrimaryCtxRelease_v2(self.device) };
    }
}

impl Drop for Entered {
    fn drop(&mut self) {
        // SAFETY: `enter` pushed a context on this thread, and the pointer is to a temporary.
        unsafe { sys::cuCtxPopCurrent_v2(&mut null_mut()) };
    }
}
