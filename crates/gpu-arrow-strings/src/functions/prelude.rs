//! What each family's file needs in order to define its functions.

pub(crate) use arrow_array::ArrayRef;
pub(crate) use arrow_schema::DataType;

pub(crate) use super::dispatch::{run, run_on};
pub(crate) use super::input::{Column, Strings};
pub(crate) use super::operand::{Operand, Operands};
pub(crate) use crate::catalogue::{Function, entry};
pub(crate) use crate::cpu;
pub(crate) use crate::error::{Result, invalid};
#[cfg(feature = "cuda")]
pub(crate) use crate::gpu::{GpuResult, Outcome, Stream, kernels};
#[cfg(feature = "cuda")]
pub(crate) use crate::operation::OnGpu;
pub(crate) use crate::operation::{OnCpu, Op, Operation, Role, Type};
