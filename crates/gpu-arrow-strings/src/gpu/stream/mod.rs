//! A CUDA stream, lent to one thread, with the memory that its queued work uses.
//!
//! A stream keeps every buffer that it hands out until it is idle, and waits for that
//! before it goes back. So an early return cannot free memory under a running copy or kernel.

mod constants;
mod copy;
pub(crate) mod kernel;
mod launch;
mod lending;

use std::mem::take;
use std::ptr::null_mut;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use cust::sys;
use foldhash::HashMap;

use super::driver::{Context, Function, call};
use super::memory::{Address, Buffer, Mailbox, Memory};
use super::{Config, GpuError, GpuResult};
use crate::column::memory::{Block, BlockPool};
use crate::column::workers::Workers;
use crate::process::fork::{self, Hold};
use constants::Constants;
use copy::Delivery;
pub(crate) use copy::{PIECE_BYTES, Writer};
pub(crate) use kernel::{Argument, Kernel, kernels, mirror};
pub(crate) use launch::{BLOCK, Grid, MAX_SHARED_BYTES, WARPS};
pub(crate) use lending::{Loan, Streams};

const NON_BLOCKING: u32 = 1;
/// Counters come from memory that is zeroed once for many calls, which saves each a memset.
const ZEROS_BYTES: usize = 32 << 10;

/// What the streams of one engine share.
pub(crate) struct Device {
    pub context: Arc<Context>,
    pub memory: Memory,
    pub workers: Arc<Workers>,
    pub results: Arc<BlockPool>,
    pub uploaded_bytes: AtomicU64,
    pub downloaded_bytes: AtomicU64,
    constants: Constants,
}

impl Device {
    pub(crate) fn new(
        context: Arc<Context>,
        config: &Config,
        workers: Arc<Workers>,
        results: Arc<BlockPool>,
    ) -> Self {
        let memory = Memory::new(&context, config);
        let constants = Constants::new(memory.device_limit());
        let (uploaded_bytes, downloaded_bytes) = Default::default();
        Self { context, memory, workers, results, uploaded_bytes, downloaded_bytes, constants }
    }
}

mirror! {
    /// What kernels tell the host.
    #[derive(Default)]
    pub(crate) struct Report {
        pub total: u32,
        pub flag: u32,
        pub undecided: u32,
    }
}

pub(crate) struct Stream {
    handle: sys::CUstream,
    is_busy: bool,
    /// Whether a launch may wait for the driver to compile its kernel.
    pub(crate) may_compile: bool,
    mailbox: Arc<Mailbox>,
    /// Whether a kernel has left rows to the CPU since this was last cleared.
    pub(crate) left_undecided: bool,
    zeros: Buffer,
    zeros_taken: usize,
    buffers: Vec<Buffer>,
    /// Kept through every wait, until the step ends.
    held: Vec<Buffer>,
    host_blocks: Vec<Arc<Block>>,
    staged_bytes: usize,
    deliveries: Vec<Delivery>,
    /// While copies go straight into results, whose pins a fork would make stale: the hold on
    /// forks, and their epoch.
    direct_copies: Option<(Hold, usize)>,
    /// By name and shared bytes: the kernel, and how many of its blocks the card runs at once.
    kernels: HashMap<(&'static str, u32), (Function, u32)>,
    pub(crate) device: Arc<Device>,
}

// SAFETY: a stream and a function may be used from any thread, and a stream is on one at a time.
// A loan ends the hold on forks on the thread that took it.
unsafe impl Send for Stream {}

impl Stream {
    /// The context must be current, here and in every other method.
    fn new(device: Arc<Device>) -> GpuResult<Self> {
        let mailbox = Mailbox::new(device.context.clone(), size_of::<Report>())?;
        let zeros = device.memory.on_device(ZEROS_BYTES)?;
        let mut handle = null_mut();
        // SAFETY: the pointer is to a live local.
        unsafe { call!(cuStreamCreateWithPriority(&mut handle, NON_BLOCKING, 0))? };
        let mut stream = Self {
            handle,
            is_busy: false,
            may_compile: true,
            mailbox,
            left_undecided: false,
            zeros,
            zeros_taken: ZEROS_BYTES,
            buffers: Vec::new(),
            held: Vec::new(),
            host_blocks: Vec::new(),
            staged_bytes: 0,
            deliveries: Vec::new(),
            direct_copies: None,
            kernels: HashMap::default(),
            device,
        };
        stream.clear_mailbox();
        Ok(stream)
    }

    pub(crate) fn bytes(&mut self, bytes: usize) -> GpuResult<Buffer> {
        let buffer = self.device.memory.on_device(bytes)?;
        self.buffers.push(buffer.clone());
        Ok(buffer)
    }

    /// Room for `count` 32-bit numbers.
    pub(crate) fn words(&mut self, count: u32) -> GpuResult<Buffer> {
        self.bytes(count as usize * 4)
    }

    /// Room for `count` bits.
    pub(crate) fn bits(&mut self, count: u32) -> GpuResult<Buffer> {
        self.words(count.div_ceil(32))
    }

    pub(crate) fn filled(&mut self, byte: u8, bytes: usize) -> GpuResult<Buffer> {
        let buffer = self.bytes(bytes)?;
        self.fill(buffer.address(), byte, bytes)?;
        Ok(buffer)
    }

    pub(crate) fn zeroed_bits(&mut self, count: u32) -> GpuResult<Buffer> {
        self.filled(0, count.div_ceil(32) as usize * 4)
    }

    /// Zeroed 64-bit numbers that last until the step ends.
    pub(crate) fn counters(&mut self, count: u32) -> GpuResult<Address> {
        let bytes = count as usize * 8;
        if self.zeros_taken + bytes > ZEROS_BYTES {
            let buffer = self.filled(0, bytes)?;
            return Ok(self.hold(buffer));
        }
        self.zeros_taken += bytes;
        Ok(self.zeros.address().plus(self.zeros_taken - bytes))
    }

    /// Where kernels write their [`Report`].
    pub(crate) fn report(&self) -> Address {
        Address(self.mailbox.address)
    }

    /// Waits for the queued work, and leaves its report and device memory as they are.
    fn synchronize(&mut self) -> GpuResult<()> {
        if self.is_busy {
            // SAFETY: the handle lives as long as `self`.
            unsafe { call!(cuStreamSynchronize(self.handle))? };
            self.is_busy = false;
        }
        // A fork waits only so long.
        if self.direct_copies.take().is_some_and(|(_hold, epoch)| epoch != fork::epoch()) {
            return Err(GpuError::Failed("the process forked during a copy".into()));
        }
        self.deliveries.drain(..).for_each(Delivery::complete);
        self.host_blocks.clear();
        self.staged_bytes = 0;
        Ok(())
    }

    /// Waits for the queued work, and returns what it reported. Buffers that nobody else holds go
    /// back to the pool, so an [`Address`] outlasts this only if its [`Buffer`] does.
    pub(crate) fn wait(&mut self) -> GpuResult<Report> {
        self.synchronize()?;
        self.buffers.retain(Buffer::is_shared);
        // SAFETY: the mailbox holds a `Report`, and the stream is idle.
        let report = unsafe { (self.report().0 as *const Report).read_volatile() };
        self.clear_mailbox();
        self.left_undecided |= report.undecided != 0;
        Ok(report)
    }

    /// Waits, and then lets go of all memory, ready for unrelated work.
    fn finish(&mut self) -> GpuResult<()> {
        let mut waited = self.wait();
        // Work may still be running after a failed wait, unless the context is lost.
        if waited.is_err()
            && let Err(again @ (GpuError::Failed(_) | GpuError::OutOfMemory(_))) = self.wait()
        {
            let memory =
                (take(&mut self.buffers), take(&mut self.held), take(&mut self.host_blocks));
            std::mem::forget((memory, self.zeros.clone(), self.mailbox.clone()));
            waited = Err(GpuError::Unavailable(format!("a stream does not finish ({again})")));
        }
        self.deliveries.clear();
        self.direct_copies = None;
        self.clear_mailbox();
        self.may_compile = true;
        self.staged_bytes = 0;
        self.buffers.clear();
        self.held.clear();
        self.host_blocks.clear();
        waited.map(drop)
    }

    /// Comes before each piece of unrelated work, when no counter is in use.
    fn start(&mut self) -> GpuResult<()> {
        if self.zeros_taken > ZEROS_BYTES / 2 {
            self.fill(self.zeros.address(), 0, self.zeros_taken)?;
            self.zeros_taken = 0;
        }
        Ok(())
    }

    /// Keeps a buffer through every wait of this step.
    pub(crate) fn hold(&mut self, buffer: Buffer) -> Address {
        self.held.push_mut(buffer).address()
    }

    /// Keeps a buffer until a wait finds that nobody else has it.
    pub(crate) fn hold_until_unused(&mut self, buffer: Buffer) {
        if !self.buffers.iter().any(|known| known.allocation() == buffer.allocation()) {
            self.buffers.push(buffer);
        }
    }

    pub(crate) fn end_step(&mut self) {
        while let Some(buffer) = self.held.pop() {
            self.hold_until_unused(buffer);
        }
    }

    /// The range must lie in a buffer that the stream holds.
    pub(crate) fn fill(&mut self, at: Address, byte: u8, bytes: usize) -> GpuResult<()> {
        if bytes == 0 {
            return Ok(());
        }
        // SAFETY: each caller passes a range of a buffer that the stream holds.
        unsafe { call!(cuMemsetD8Async(at.0, byte, bytes, self.queue())) }
    }

    /// The handle, for adding work to.
    fn queue(&mut self) -> sys::CUstream {
        self.is_busy = true;
        self.handle
    }

    fn clear_mailbox(&mut self) {
        // SAFETY: the mailbox has room for a `Report`, and the stream is idle.
        unsafe { (self.report().0 as *mut Report).write_volatile(Report::default()) };
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        if let Ok(_entered) = self.device.context.enter() {
            // SAFETY: the handle is this value's own, and each loan left it idle.
            unsafe { sys::cuStreamDestroy_v2(self.handle) };
        }
    }
}
