//! Pinning host memory, under a cap.
//!
//! The pages are our own and are only registered with the driver. That takes a tenth of the time of
//! the driver's own allocation, and they outlive a reset of the context, and a fork.

use std::ptr::null_mut;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Weak};

use cust::sys;
use parking_lot::Mutex;

use crate::column::memory::Pages;
use crate::gpu::driver::{Context, call, in_background, is_ruled_out};
use crate::gpu::{GpuError, GpuResult};
use crate::process::fork;

pub(super) struct Pinner {
    context: Arc<Context>,
    pub limit: usize,
    pub pinned: AtomicUsize,
    /// Whether the driver has said that it cannot or may not pin at all.
    is_refused: AtomicBool,
    /// `None` while no thread works on them.
    waiting: Mutex<Option<Vec<Weak<Pages>>>>,
}

struct Pin {
    pinner: Arc<Pinner>,
    address: usize,
    bytes: usize,
}

impl Pinner {
    pub(super) fn new(context: Arc<Context>, limit: usize) -> Arc<Self> {
        Arc::new(Self {
            context,
            limit,
            pinned: 0.into(),
            is_refused: false.into(),
            waiting: Mutex::default(),
        })
    }

    /// As [`Self::pin`], in the background. One thread does it, since many at once would keep the
    /// driver from all other work.
    pub(super) fn pin_later(self: &Arc<Self>, pages: &Arc<Pages>, reserve: usize) {
        let (mut waiting, pinner) = (self.waiting.lock(), self.clone());
        let needs_thread = waiting.is_none();
        waiting.get_or_insert_default().push(Arc::downgrade(pages));
        if needs_thread && !in_background(move || pinner.pin_waiting(reserve)) {
            *waiting = None;
        }
    }

    fn pin_waiting(self: &Arc<Self>, reserve: usize) {
        let next = || {
            let mut waiting = self.waiting.lock();
            waiting.take_if(|queue| queue.is_empty());
            waiting.as_mut()?.pop()
        };
        for pages in std::iter::from_fn(next).filter_map(|pages| pages.upgrade()) {
            if let Err(error) = self.pin(&pages, reserve) {
                log::debug!("a result's memory stays unpinned: {error}");
            }
        }
    }

    /// Pins the pages, unless that would leave less than `reserve` of the cap or the driver will
    /// not. Only one thread at a time may ask this of them.
    pub(super) fn pin(self: &Arc<Self>, pages: &Pages, reserve: usize) -> GpuResult<()> {
        if self.is_refused.load(Relaxed) {
            return Ok(());
        }
        let (bytes, _entered) = (pages.capacity(), self.context.enter()?);
        let add = |pinned: usize| Some(pinned + bytes).filter(|sum| sum + reserve <= self.limit);
        if self.pinned.fetch_update(Relaxed, Relaxed, add).is_err() {
            return Ok(());
        }
        let (start, epoch) = (pages.pointer(0, bytes), fork::epoch());
        // SAFETY: the range is whole pages of our own, which drop the `Pin` before they are freed.
        if let Err(error) = unsafe { call!(cuMemHostRegister_v2(start.cast(), bytes, 0)) } {
            self.pinned.fetch_sub(bytes, Relaxed);
            // Copies work without it, only more slowly.
            return match error {
                GpuError::OutOfMemory(_) => Ok(()),
                _ if is_ruled_out() => {
                    log::debug!("host memory stays unpinned: {error}");
                    self.is_refused.store(true, Relaxed);
                    Ok(())
                }
                _ => Err(error),
            };
        }
        pages.pin.get_or_init(|| {
            (Box::new(Pin { pinner: self.clone(), address: start as usize, bytes }), epoch)
        });
        Ok(())
    }
}

impl Drop for Pin {
    fn drop(&mut self) {
        self.pinner.pinned.fetch_sub(self.bytes, Relaxed);
        if let Ok(_entered) = self.pinner.context.enter() {
            // SAFETY: the range was registered, and whoever queued a copy to it held it until the end.
            unsafe { sys::cuMemHostUnregister(self.address as *mut _) };
        }
    }
}

/// A few bytes that kernels write to across the link, and that the host reads after a wait.
pub(crate) struct Mailbox {
    context: Arc<Context>,
    pub address: u64,
}

impl Mailbox {
    /// The context must be current.
    pub(crate) fn new(context: Arc<Context>, bytes: usize) -> GpuResult<Arc<Self>> {
        let mut pointer = null_mut();
        // SAFETY: the pointer is to a live local.
        unsafe { call!(cuMemAllocHost_v2(&mut pointer, bytes))? };
        Ok(Arc::new(Self { context, address: pointer as u64 }))
    }
}

impl Drop for Mailbox {
    fn drop(&mut self) {
        if let Ok(_entered) = self.context.enter() {
            // SAFETY: it came from `new`, and its stream is idle.
            unsafe { sys::cuMemFreeHost(self.address as *mut _) };
        }
    }
}
