//! Launching a kernel on a stream.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::ptr::null_mut;

use super::Stream;
use crate::gpu::driver::{Function, call};
use crate::gpu::interface::GpuResult;

/// The threads in each block of every kernel.
pub(in crate::gpu) const BLOCK: u32 = 256;
pub(in crate::gpu) const WARPS: u32 = BLOCK / 32;
/// The shared memory that a block may have without asking for more.
pub(in crate::gpu) const MAX_SHARED_BYTES: u32 = 48 << 10;
const MAX_ARGUMENT_BYTES: usize = 512;
/// The markers of `cuLaunchKernel`'s list of extras.
const ARGUMENTS_FOLLOW: usize = 1;
const SIZE_FOLLOWS: usize = 2;

#[derive(Clone, Copy)]
pub(in crate::gpu) struct Grid {
    blocks: u32,
    shared_bytes: u32,
    at_most_resident: bool,
}

impl Grid {
    pub(in crate::gpu) fn blocks(blocks: u32) -> Self {
        Self { blocks, shared_bytes: 0, at_most_resident: false }
    }

    /// A thread for each item.
    pub(in crate::gpu) fn threads(items: u32) -> Self {
        Self::blocks(items.div_ceil(BLOCK))
    }

    /// For a kernel that loops over its items: no more blocks than the card runs at once.
    pub(in crate::gpu) fn looping(items: u32) -> Self {
        Self { at_most_resident: true, ..Self::threads(items) }
    }

    pub(in crate::gpu) fn sharing(self, shared_bytes: u32) -> Self {
        Self { shared_bytes, ..self }
    }
}

/// Arguments as a kernel takes them: in order, each at its own alignment.
#[repr(C, align(16))]
pub(in crate::gpu) struct Packed {
    bytes: [MaybeUninit<u8>; MAX_ARGUMENT_BYTES],
    size: usize,
}

impl Packed {
    fn push<T: Copy>(&mut self, value: T) {
        let at = self.size.next_multiple_of(align_of::<T>());
        self.size = at + size_of::<T>();
        // SAFETY: the slice has exactly the size of a `T`.
        unsafe { self.bytes[at..self.size].as_mut_ptr().cast::<T>().write_unaligned(value) };
    }
}

/// A tuple of numbers, addresses and `repr(C)` mirrors of the kernels' structs.
pub(in crate::gpu) trait Arguments {
    fn pack(self, packed: &mut Packed);
}

macro_rules! tuples {
    ($(($($type:ident $index:tt),*))*) => {$(
        impl<$($type: Copy),*> Arguments for ($($type,)*) {
            fn pack(self, packed: &mut Packed) {
                $(packed.push(self.$index);)*
            }
        }
    )*};
}

tuples! {
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
    (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5)
}

impl Stream {
    /// Queues a kernel; an empty grid is no work.
    pub(in crate::gpu) fn launch(
        &mut self,
        kernel: &'static str,
        grid: Grid,
        arguments: impl Arguments,
    ) -> GpuResult<()> {
        if grid.blocks == 0 {
            return Ok(());
        }
        let (function, resident) = self.kernel(kernel, grid.shared_bytes)?;
        let blocks = if grid.at_most_resident { grid.blocks.min(resident) } else { grid.blocks };
        let mut packed = Packed { bytes: [MaybeUninit::uninit(); _], size: 0 };
        arguments.pack(&mut packed);
        let mut extras: [*mut c_void; 5] = [
            ARGUMENTS_FOLLOW as _,
            packed.bytes.as_mut_ptr().cast(),
            SIZE_FOLLOWS as _,
            (&raw mut packed.size).cast(),
            null_mut(),
        ];
        let (shared, stream, extras) = (grid.shared_bytes, self.queue(), extras.as_mut_ptr());
        // SAFETY: the driver copies the arguments before it returns. Only `gpu::kernels` calls
        // this, with mirrors of each kernel's parameters, whose buffers outlive the stream's work.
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
    pub(in crate::gpu) fn resident_blocks(&mut self, kernel: &'static str) -> GpuResult<u32> {
        Ok(self.kernel(kernel, 0)?.1)
    }

    fn kernel(&mut self, name: &'static str, shared_bytes: u32) -> GpuResult<(Function, u32)> {
        // Rounding bounds the number of entries.
        let shared_bytes = shared_bytes.next_multiple_of(1024);
        if let Some(known) = self.kernels.get(&(name, shared_bytes)) {
            return Ok(*known);
        }
        let (function, mut blocks) = (self.device.context.function(name)?, 0);
        // SAFETY: the function is loaded, and the pointer is to a live local.
        unsafe {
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
