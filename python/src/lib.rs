//! The native half of the Python package. `_native.pyi` describes it, and the package wraps it.

mod call;
mod capsules;
mod catalogue;
mod check;
mod compiled;
mod copies;
mod device;
mod engine;
mod host;
mod input;
mod meaning;
mod select;
mod values;
mod work;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::call::{Expr, call};
    #[pymodule_export]
    use crate::catalogue::catalogue;
    #[pymodule_export]
    use crate::compiled::{Compiled, class_ranges};
    #[pymodule_export]
    use crate::device::{Device, import_device_array};
    #[pymodule_export]
    use crate::engine::Engine;
    #[pymodule_export]
    use crate::host::Host;
    #[pymodule_export]
    use crate::select::Select;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
