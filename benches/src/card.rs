//! What the card and its link can do, measured through the driver alone.

use std::ffi::c_void;
use std::ptr::null_mut;

use anyhow::{Result, ensure};
use cust::sys;

use crate::timing::Samples;

/// Both sizes are far past the caches and the fixed cost of a copy.
const DEVICE_COPY_BYTES: usize = 1 << 30;
const LINK_COPY_BYTES: usize = 128 << 20;
const COPY_SAMPLES: usize = 9;
const LAUNCH_SAMPLES: usize = 101;
const NON_BLOCKING: u32 = 1;

/// Calls a driver function and turns its status into a `Result`.
macro_rules! driver {
    ($function:ident($($argument:expr),*)) => {
        check(stringify!($function), sys::$function($($argument),*))
    };
}

fn check(function: &str, status: sys::CUresult) -> Result<()> {
    ensure!(status == sys::CUresult::CUDA_SUCCESS, "{function} failed: {status:?}");
    Ok(())
}

/// Rates are in bytes a millisecond.
pub(crate) struct Card {
    /// Bytes read plus bytes written by a copy within the device.
    pub memory_rate: f64,
    /// The smallest memset and a synchronisation.
    pub launch_ms: f64,
    /// From pinned memory to the device.
    pub link_rate: f64,
    /// Each way, with both ways busy.
    pub duplex_rate: f64,
    upstream: Stream,
    // Last, so that it outlives the stream.
    _context: Context,
}

impl Card {
    /// Measures GPU 0, which an engine has already started.
    pub(crate) fn measure() -> Result<Self> {
        let context = Context::enter()?;
        let (up, down) = (Stream::new()?, Stream::new()?);
        let device = [Device::new(LINK_COPY_BYTES)?, Device::new(LINK_COPY_BYTES)?];
        let host = [Pinned::new(LINK_COPY_BYTES)?, Pinned::new(LINK_COPY_BYTES)?];
        let launch = Samples::take(LAUNCH_SAMPLES, || {
            // SAFETY: the buffer holds more than four bytes.
            unsafe { driver!(cuMemsetD8Async(device[0].0, 0, 4, up.0))? };
            up.wait()
        })?;
        let link_rate = |both_ways| -> Result<f64> {
            let copies = Samples::take(COPY_SAMPLES, || {
                let bytes = LINK_COPY_BYTES;
                // SAFETY: all four buffers hold `bytes`, and freeing one waits for the device.
                unsafe {
                    driver!(cuMemcpyHtoDAsync_v2(device[0].0, host[0].0, bytes, up.0))?;
                    if both_ways {
                        driver!(cuMemcpyDtoHAsync_v2(host[1].0, device[1].0, bytes, down.0))?;
                    }
                }
                up.wait().and(down.wait())
            })?;
            Ok(LINK_COPY_BYTES as f64 / copies.median())
        };
        Ok(Self {
            memory_rate: 2.0 * DEVICE_COPY_BYTES as f64 / up.copy_ms(DEVICE_COPY_BYTES)?,
            launch_ms: launch.median(),
            link_rate: link_rate(false)?,
            duplex_rate: link_rate(true)?,
            upstream: up,
            _context: context,
        })
    }

    /// Times a device-to-device copy of this size.
    pub(crate) fn copy_ms(&self, bytes: usize) -> Result<f64> {
        self.upstream.copy_ms(bytes)
    }

    pub(crate) fn floor_ms(&self, bytes: usize) -> f64 {
        bytes as f64 / self.memory_rate + self.launch_ms
    }

    /// The link runs both ways at once until the smaller transfer ends.
    pub(crate) fn link_ms(&self, up: usize, down: usize) -> f64 {
        up.min(down) as f64 / self.duplex_rate + up.abs_diff(down) as f64 / self.link_rate
    }
}

/// GPU 0's primary context, current on this thread.
struct Context(sys::CUdevice);

impl Context {
    fn enter() -> Result<Self> {
        let (mut device, mut context) = (0, null_mut());
        // SAFETY: each pointer is to a live local, and `context` is used once it is retained.
        unsafe {
            driver!(cuDeviceGet(&mut device, 0))?;
            driver!(cuDevicePrimaryCtxRetain(&mut context, device))?;
            driver!(cuCtxSetCurrent(context))?;
        }
        Ok(Self(device))
    }
}

struct Stream(sys::CUstream);

impl Stream {
    fn new() -> Result<Self> {
        let mut stream = null_mut();
        // SAFETY: the pointer is to a live local.
        unsafe { driver!(cuStreamCreateWithPriority(&mut stream, NON_BLOCKING, 0))? };
        Ok(Self(stream))
    }

    fn wait(&self) -> Result<()> {
        // SAFETY: the stream lives as long as `self`.
        unsafe { driver!(cuStreamSynchronize(self.0)) }
    }

    fn copy_ms(&self, bytes: usize) -> Result<f64> {
        let (from, to) = (Device::new(bytes)?, Device::new(bytes)?);
        let copy = || {
            // SAFETY: both buffers hold `bytes`, and outlive the wait.
            unsafe { driver!(cuMemcpyDtoDAsync_v2(to.0, from.0, bytes, self.0))? };
            self.wait()
        };
        Ok(Samples::take(COPY_SAMPLES, copy)?.median())
    }
}

struct Device(sys::CUdeviceptr);

impl Device {
    fn new(bytes: usize) -> Result<Self> {
        let mut address = 0;
        // SAFETY: the pointer is to a live local.
        unsafe { driver!(cuMemAlloc_v2(&mut address, bytes.max(1)))? };
        Ok(Self(address))
    }
}

struct Pinned(*mut c_void);

impl Pinned {
    fn new(bytes: usize) -> Result<Self> {
        let mut address = null_mut();
        // SAFETY: the pointer is to a live local.
        unsafe { driver!(cuMemAllocHost_v2(&mut address, bytes))? };
        Ok(Self(address))
    }
}

macro_rules! released_by {
    ($($owner:ty => $function:ident,)*) => {$(
        impl Drop for $owner {
            fn drop(&mut self) {
                // SAFETY: the handle came from the matching call, and has no other owner.
                unsafe { sys::$function(self.0) };
            }
        }
    )*};
}

released_by! {
    Context => cuDevicePrimaryCtxRelease_v2,
    Stream => cuStreamDestroy_v2,
    Device => cuMemFree_v2,
    Pinned => cuMemFreeHost,
}
