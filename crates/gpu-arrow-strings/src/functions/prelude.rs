//! What each family's file needs in order to define its functions.

pub(crate) use arrow_array::ArrayRef;
pub(crate) use arrow_schema::{ArrowError, DataType};

pub(crate) use super::parameters::*;
pub(crate) use crate::call::dispatch::{run, run_on};
pub(crate) use crate::call::function::{Function, entry};
pub(crate) use crate::call::input::{Column, Strings};
pub(crate) use crate::call::operand::{Operand, Operands};
pub(crate) use crate::call::options::FunctionOptions;
pub(crate) use crate::call::parameter::{Parameter, ParameterKind as Kind, Plain};
pub(crate) use crate::column::operands::{OnCpu, Type};
pub(crate) use crate::error::{Result, invalid, wrong_option, wrong_type};
#[cfg(feature = "cuda")]
pub(crate) use crate::gpu::{GpuResult, OnGpu, Outcome, Stream};
pub(crate) use crate::program::operation::{Op, Operation, Role};
