//! For bindings to other languages, and for trading columns with other libraries on the device.
//!
//! | Format | In | Out |
//! |---|---|---|
//! | [Arrow's C Device Data Interface](ArrowDeviceArray) | [`Engine::import_array`] | [`DeviceArray::export_array`] |
//! | [DLPack](Tensor), for numbers and masks with no nulls | [`Engine::import_tensor`] | [`DeviceArray::export_tensor`] |
//!
//! [`Engine::import_array`]: crate::Engine::import_array
//! [`Engine::import_tensor`]: crate::Engine::import_tensor
//! [`DeviceArray::export_array`]: crate::DeviceArray::export_array
//! [`DeviceArray::export_tensor`]: crate::DeviceArray::export_tensor

mod arrow;
mod dlpack;

pub use arrow::ArrowDeviceArray;
pub use dlpack::Tensor;

pub use crate::call::operand::Mixed;
#[doc(hidden)]
pub use crate::column::unchecked_text::with_unchecked_text;
pub use crate::process::interrupt::interruptible;

/// Arrow and DLPack number the kinds of device alike.
const CPU: i32 = 1;
const CUDA: i32 = 2;
const CUDA_HOST: i32 = 3;
const CUDA_MANAGED: i32 = 13;
/// Above any real array's, and low enough for its size in bytes not to overflow.
const MAX_ROWS: i64 = 1 << 48;

fn unknown_device(device_type: i32) -> crate::error::Error {
    crate::error::unfit_import(format!("device type {device_type} is neither the CPU nor CUDA"))
}
