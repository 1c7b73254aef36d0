//! Launching a kernel on a stream.

use std::ffi::c_void;
use std::ptr::null_mut;

use cust::sys::CUfunction_attribute;
use gpu_arrow_strings_kernels::kernels;

use super::Stream;
use super::kernel::{Arguments, Kernel};
use crate::gpu::driver::{Function, call};
use crate::gpu::{GpuError, GpuResult};

/// The threads in each block of every kernel.
pub(crate) const BLOCK: u32 = 256;
pub(crate) const WARPS: u32 = BLOCK / 32;
/// The shared memory that a block may have without asking for more.
pub(crate) const MAX_SHARED_BYTES: u32 = 48 << 10;
/// The per cent of a multiprocessor's shared memory that a kernel takes if it spares the L1 cache.
const SPARING_CARVEOUT: i32 = 70;
/// The markers of `cuLaunchKernel`'s list of extras.
const ARGUMENTS_FOLLOW: usize = 1;
const SIZE_FOLLOWS: usize = 2;

#[derive(Clone, Copy)]
pub(crate) struct Grid {
    blocks: u32,
    shared_bytes: u32,
    at_most_resident: bool,
    spares_cache: bool,
}

impl Grid {
    pub(crate) fn blocks(blocks: u32) -> Self {
        Self { blocks, shared_bytes: 0, at_most_resident: false, spares_cache: false }
    }

    /// A thread for each item.
    pub(crate) fn threads(items: u32) -> Self {
        Self::blocks(items.div_ceil(BLOCK))
    }

    /// For a kernel that loops over its items: no more blocks than the card runs at once.
    pub(crate) fn looping(items: u32) -> Self {
        Self { at_most_resident: true, ..Self::threads(items) }
    }

    pub(crate) fn at_most(self, blocks: u32) -> Self {
        Self { blocks: self.blocks.min(blocks), ..self }
    }

    pub(crate) fn sharing(self, shared_bytes: u32) -> Self {
        Self { shared_bytes, ..self }
    }

    /// Shared memory is taken from the L1 cache, so a kernel that reads a large table at random does
    /// better with fewer blocks at once. Every launch of a kernel must agree on this.
    pub(crate) fn sparing_cache(self) -> Self {
        Self { spares_cache: true, ..self }
    }
}

impl Stream {
    /// Queues a kernel; an empty grid is no work.
    pub(crate) fn launch<A: Arguments>(
        &mut self,
        kernel: Kernel<A>,
        grid: Grid,
        arguments: A,
    ) -> GpuResult<()> {
        if grid.blocks == 0 {
            return Ok(());
        }
        let (function, resident) = self.kernel(kernel.name, grid)?;
        let blocks = if grid.at_most_resident { grid.blocks.min(resident) } else { grid.blocks };
        let mut packed = arguments.pack();
        let mut extras: [*mut c_void; 5] = [
            ARGUMENTS_FOLLOW as _,
            packed.bytes.as_mut_ptr().cast(),
            SIZE_FOLLOWS as _,
            (&raw mut packed.size).cast(),
            null_mut(),
        ];
        let (shared, stream, extras) = (grid.shared_bytes, self.queue(), extras.as_mut_ptr());
        // SAFETY: the driver copies the arguments before it returns. They have the declared types,
        // and only `gpu::kernels` declares any, whose buffers outlive the stream's work.
        unsafe {
            call!(cuLaunchKernel(
                function.0,
                blocks,
                1,
                1,
                BLOCK,
                1,
                1,
                shared,
                stream,
                null_mut(),
                extras
            ))
        }
    }

    /// How many blocks of the kernel the card runs at once.
    pub(crate) fn resident_blocks<A>(&mut self, kernel: Kernel<A>) -> GpuResult<u32> {
        Ok(self.kernel(kernel.name, Grid::blocks(1))?.1)
    }

    fn kernel(&mut self, name: &'static str, grid: Grid) -> GpuResult<(Function, u32)> {
        // Rounding bounds the number of entries.
        let shared_bytes = grid.shared_bytes.next_multiple_of(1024);
        if let Some(known) = self.kernels.get(&(name, shared_bytes)) {
            return Ok(*known);
        }
        let place = kernels().iter().position(|kernel| kernel.name.eq_ignore_ascii_case(name));
        let (context, place) = (&self.device.context, place.expect("a declared kernel has PTX"));
        let function = match self.may_compile {
            true => context.load(place)?,
            false => context.loaded_or_missed(place).ok_or(GpuError::NotCompiled)?,
        };
        let mut blocks = 0;
        // SAFETY: the function is loaded, and the pointer is to a live local.
        unsafe {
            if shared_bytes > MAX_SHARED_BYTES {
                let attribute =
                    CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
                call!(cuFuncSetAttribute(function.0, attribute, context.max_shared_bytes as i32))?;
            }
            if grid.spares_cache {
                let attribute =
                    CUfunction_attribute::CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT;
                call!(cuFuncSetAttribute(function.0, attribute, SPARING_CARVEOUT))?;
            }
            call!(cuOccupancyMaxActiveBlocksPerMultiprocessor(
                &mut blocks,
                function.0,
                BLOCK as i32,
                shared_bytes as usize
            ))?;
        }
        let known = (function, blocks.max(1) as u32 * self.device.context.multiprocessors);
        self.kernels.insert((name, shared_bytes), known);
        Ok(known)
    }
}

#[cfg(test)]
simulated_driver::same_in_cuda! { "common.cuh": BLOCK, WARPS; }
