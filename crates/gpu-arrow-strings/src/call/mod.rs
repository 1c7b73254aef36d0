//! From what a caller passes, typed or by name, to a program on an engine.

pub(crate) mod bound;
pub(crate) mod device_array;
pub(crate) mod dispatch;
pub(crate) mod function;
pub(crate) mod host_array;
pub(crate) mod input;
pub(crate) mod operand;
pub(crate) mod options;
mod reader;
pub(crate) mod reduce;
pub(crate) mod sealed;
pub(crate) mod select;
