//! Columns in host memory: Arrow's layouts, the operands of a call, and putting results together.

pub(crate) mod constants;
pub(crate) mod dictionary;
pub(crate) mod layout;
pub(crate) mod lists;
pub(crate) mod masks;
pub(crate) mod memory;
pub(crate) mod nulls;
pub(crate) mod numbers;
pub(crate) mod operands;
pub(crate) mod rearrange;
pub(crate) mod sink;
pub(crate) mod table;
pub(crate) mod texts;
pub(crate) mod unchecked_text;
pub(crate) mod views;
pub(crate) mod workers;
