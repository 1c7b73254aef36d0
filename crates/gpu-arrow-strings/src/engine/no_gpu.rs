//! Stands in for `on_gpu.rs` in builds without the `cuda` feature, in which no GPU ever opens.

use super::chunk::{Chunk, Evaluated, Patience};
use crate::gpu::{DeviceColumn, Gpu, GpuResult, never};
use crate::program::{CpuHelp, Program};
use crate::reason::RowCounts;

impl Gpu {
    never! {
        evaluate(&Chunk, Patience, &mut RowCounts) -> GpuResult<Evaluated>;
        apply(&Program, &[&DeviceColumn], CpuHelp, &mut RowCounts) -> GpuResult<DeviceColumn>;
    }
}
