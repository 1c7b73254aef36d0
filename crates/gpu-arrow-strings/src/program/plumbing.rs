//! The steps that move rows about.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{ArrayRef, BooleanArray, UInt32Array};
use arrow_schema::DataType;

use super::operation::{Categories, Operation, Role};
use crate::column::masks::true_bits;
use crate::column::operands::{OnCpu, Type};
use crate::column::rearrange::{filter, take};
use crate::error::Result;
#[cfg(feature = "cuda")]
use crate::gpu::column::{Part, Values};
#[cfg(feature = "cuda")]
use crate::gpu::{GpuResult, OnGpu, Outcome, Stream, primitives};

/// Lists the rows at which a mask is true.
#[derive(Hash, PartialEq)]
pub(crate) struct Pick;

impl Operation for Pick {
    fn name(&self) -> &'static str {
        "rows_where"
    }

    fn result_type(&self, _: &[Type]) -> Result<DataType> {
        Ok(DataType::UInt32)
    }

    fn cost(&self) -> f64 {
        0.02
    }

    fn role(&self) -> Role {
        Role::Plumbing
    }

    fn on_cpu(&self, call: &OnCpu) -> Result<ArrayRef> {
        let rows = true_bits(call.first().as_boolean());
        Ok(Arc::new(UInt32Array::from_iter_values(rows.set_indices_u32())))
    }

    #[cfg(feature = "cuda")]
    fn on_gpu(&self, stream: &mut Stream, call: &OnGpu) -> GpuResult<Outcome> {
        primitives::masks::pick(stream, call.first()).map(Outcome::from)
    }
}

/// Keeps the rows of its first operand that the second names.
#[derive(Hash, PartialEq)]
pub(crate) struct Keep {
    by_mask: bool,
}

impl Keep {
    /// By the result of [`Pick`], which many columns can share.
    pub(crate) const BY_LIST: Self = Self { by_mask: false };
    pub(crate) const BY_MASK: Self = Self { by_mask: true };
}

impl Operation for Keep {
    fn name(&self) -> &'static str {
        if self.by_mask { "filter" } else { "take" }
    }

    fn result_type(&self, operands: &[Type]) -> Result<DataType> {
        Ok(operands[0].data_type.clone())
    }

    fn cost(&self) -> f64 {
        0.2
    }

    fn role(&self) -> Role {
        if self.by_mask { Role::Rows } else { Role::Plumbing }
    }

    fn categories(&self) -> Categories {
        Categories::PassedOn
    }

    fn on_cpu(&self, call: &OnCpu) -> Result<ArrayRef> {
        let (values, rows) = (call.first(), &call.operands[1].value);
        match self.by_mask {
            true => filter(values, rows.as_boolean()),
            false if rows.len() == values.len() => Ok(values.clone()),
            false => take(values, rows),
        }
    }

    #[cfg(feature = "cuda")]
    fn on_gpu(&self, stream: &mut Stream, call: &OnGpu) -> GpuResult<Outcome> {
        let rows = &call.operands[1].value;
        let listed = if self.by_mask { &primitives::masks::pick(stream, rows)? } else { rows };
        primitives::take::keep(stream, call.first(), listed).map(Outcome::from)
    }
}

/// Makes a column of a constant.
#[derive(Hash, PartialEq)]
pub(crate) struct Repeat {
    is_mask: bool,
}

impl Repeat {
    pub(crate) const VALUE: Self = Self { is_mask: false };
    pub(crate) const MASK: Self = Self { is_mask: true };
}

impl Operation for Repeat {
    fn name(&self) -> &'static str {
        "repeat"
    }

    fn result_type(&self, operands: &[Type]) -> Result<DataType> {
        Ok(operands[0].data_type.clone())
    }

    fn type_of_null(&self, _: usize, _: &[Type]) -> DataType {
        if self.is_mask { DataType::Boolean } else { DataType::Utf8 }
    }

    fn cost(&self) -> f64 {
        0.1
    }

    fn role(&self) -> Role {
        Role::Plumbing
    }

    fn on_cpu(&self, call: &OnCpu) -> Result<ArrayRef> {
        take(call.first(), &UInt32Array::from_value(0, call.rows))
    }

    #[cfg(feature = "cuda")]
    fn on_gpu(&self, stream: &mut Stream, call: &OnGpu) -> GpuResult<Outcome> {
        primitives::take::repeat(stream, call.first(), call.rows as u32).map(Outcome::from)
    }
}

/// A mask with false in place of null.
#[derive(Hash, PartialEq)]
pub(crate) struct IsTrue;

impl Operation for IsTrue {
    fn name(&self) -> &'static str {
        "is_true"
    }

    fn result_type(&self, _: &[Type]) -> Result<DataType> {
        Ok(DataType::Boolean)
    }

    fn cost(&self) -> f64 {
        0.004
    }

    fn role(&self) -> Role {
        Role::Plumbing
    }

    fn on_cpu(&self, call: &OnCpu) -> Result<ArrayRef> {
        Ok(Arc::new(BooleanArray::from(true_bits(call.first().as_boolean()))))
    }

    #[cfg(feature = "cuda")]
    fn on_gpu(&self, stream: &mut Stream, call: &OnGpu) -> GpuResult<Outcome> {
        let values = Values::Bits(primitives::masks::true_bits(stream, call.first())?);
        Ok(Part { rows: call.first().rows, validity: None, values }.into())
    }
}
