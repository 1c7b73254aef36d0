//! The CUDA driver, through cust's bindings: calls, their errors, and a card's context.

mod context;
mod forwarders;

use cust::sys::CUresult;

use super::interface::{GpuError, GpuResult};
pub(super) use context::{Context, Entered, Function};

/// Calls a driver function, and turns its status into a `GpuResult`.
macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::gpu::driver::check(stringify!($function), cust::sys::$function($($argument),*))
    };
}
pub(super) use call;

pub(super) fn check(function: &str, status: CUresult) -> GpuResult<()> {
    if status == CUresult::CUDA_SUCCESS {
        return Ok(());
    }
    let code = forwarders::last_failure();
    let cause = format!("{function} gave {}", forwarders::error_name(code));
    let unavailable = |meaning| GpuError::Unavailable(format!("{meaning} ({cause})"));
    Err(match code {
        2 => GpuError::OutOfMemory(format!("out of memory ({cause})")),
        34 => unavailable("the CUDA library is the toolkit's stub, not a driver"),
        100 => unavailable("there is no CUDA device"),
        101 => unavailable("there is no CUDA device of this ordinal"),
        35 | 222 => unavailable("the driver is too old: version 525 or later is needed"),
        209 | 218 | 221 => unavailable("the driver cannot compile the kernels for this card"),
        214 | 700 | 702 | 709 | 710 | 714..=719 => unavailable("the CUDA context is poisoned"),
        _ => GpuError::Failed(cause),
    })
}
