//! From what a caller passes, typed or by name, to a program on an engine.

pub(crate) mod batches;
pub(crate) mod bound;
pub(crate) mod device_array;
pub(crate) mod device_table;
pub(crate) mod dispatch;
pub(crate) mod function;
pub(crate) mod host_array;
pub(crate) mod input;
pub(crate) mod operand;
pub(crate) mod options;
pub(crate) mod parameter;
mod reader;
pub(crate) mod reduce;
pub(crate) mod sealed;
pub(crate) mod select;
mod typed_select;
