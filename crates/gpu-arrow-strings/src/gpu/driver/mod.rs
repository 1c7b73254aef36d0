//! The CUDA driver, through cust's bindings: calls, their errors, and a card's context.

mod background;
mod context;
mod forwarders;
mod seats;

use std::ptr::null_mut;

use super::{GpuError, GpuResult, Pending};
pub(crate) use background::{in_background, is_exiting};
pub(super) use context::{Context, Entered, Function};
pub(crate) use context::{check_process, claim_driver};
pub(super) use seats::Seat;

const TOO_OLD: &str = "the driver is too old: version 525 or later is needed";

/// Calls a driver function, and turns its status into a `GpuResult`.
macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::gpu::driver::check_code(stringify!($function), cust::sys::$function($($argument),*) as i32)
    };
}
pub(super) use call;

/// Waits for another library's work. The context must be current.
///
/// # Safety
/// An event must be a live one.
pub(super) unsafe fn wait_for(pending: Pending) -> GpuResult<()> {
    // SAFETY: the caller vouches for the event, and the null stream is the default one.
    unsafe {
        match pending {
            Pending::Nothing => Ok(()),
            Pending::Event(event) => call!(cuEventSynchronize(event.cast())),
            Pending::DefaultStream => call!(cuStreamSynchronize(null_mut())),
        }
    }
}

/// Whether this thread's latest failed call was refused for its arguments.
pub(super) fn refused_arguments() -> bool {
    forwarders::last_failure() == 1
}

/// Whether this thread's latest failed call was refused by the operating system, not permitted or
/// not supported.
pub(super) fn is_ruled_out() -> bool {
    matches!(forwarders::last_failure(), 304 | 800 | 801)
}

pub(super) fn check_code(function: &str, status: i32) -> GpuResult<()> {
    if status == 0 {
        return Ok(());
    }
    let code = forwarders::last_failure();
    let cause = format!("{function} gave {}", forwarders::error_name(code));
    let unavailable = |meaning| GpuError::Unavailable(format!("{meaning} ({cause})"));
    Err(match code {
        2 => GpuError::OutOfMemory(format!("out of memory ({cause})")),
        46 => GpuError::Failed(format!("another process holds the card ({cause})")),
        4 => unavailable("the process is exiting"),
        34 => unavailable("the CUDA library is the toolkit's stub, not a driver"),
        100 => unavailable("there is no CUDA device"),
        101 => unavailable("there is no CUDA device of this ordinal"),
        35 | 222 => unavailable(TOO_OLD),
        209 | 218 | 221 | 223 => unavailable("the driver cannot compile the kernels for this card"),
        214 | 226 | 700 | 702 | 709 | 710 | 714..=719 | 721 | 810 | 911 => {
            unavailable("the CUDA context is poisoned")
        }
        _ => GpuError::Failed(cause),
    })
}
