//! Columns of numbers as kernels read them, and arithmetic on them.

use std::hint::black_box;

use arrow_schema::DataType;

use super::Arithmetic;
use crate::column::operands::Argument;
use crate::gpu::column::{Part, Values};
use crate::gpu::memory::{Address, Buffer};
use crate::gpu::primitives::{Flag, OFFSETS, Outcome, masks};
use crate::gpu::stream::{Grid, Stream, kernels, mirror};
use crate::gpu::{GpuError, GpuResult, OnGpu};
use crate::reason::CpuReason;

/// Follows the values of `Arithmetic` in the kernel.
const WIDEN: u32 = 4;

mirror! {
    pub(crate) struct NumberColumn {
        values: Address,
        validity: Address,
        kind: u32,
        step: u32,
    }
}

kernels! { arithmetic:
    ARITHMETIC_INTEGERS(u32, NumberColumn, NumberColumn, u32, Address, Flag);
    ARITHMETIC_MODULO(NumberColumn, NumberColumn, u32, Address, Flag);
    ARITHMETIC_FLOATS(u32, NumberColumn, NumberColumn, u32, i64, Address);
}

impl NumberColumn {
    pub(crate) fn of(operand: &Argument<Part>) -> Self {
        Self {
            step: (!operand.is_constant).into(),
            ..Self::of_part(&operand.value, operand.data_type)
        }
    }

    /// The part holds booleans, numbers or timestamps.
    pub(crate) fn of_part(part: &Part, data_type: &DataType) -> Self {
        // The kinds run from BIT through the signed and the unsigned widths to F32 and F64.
        let (values, kind) = match &part.values {
            Values::Numbers { data, width } if data_type.is_floating() => (data, 7 + width.ilog2()),
            Values::Numbers { data, width } if data_type.is_unsigned_integer() => {
                (data, 5 + width.ilog2())
            }
            Values::Numbers { data, width } => (data, 1 + width.ilog2()),
            _ => (part.bits(), 0),
        };
        Self {
            values: values.address(),
            validity: Address::of(part.validity.as_ref()),
            kind,
            step: 1,
        }
    }

    /// Whether its integers fit `i32`, so that no sum or product of two overflows.
    fn is_narrow(self) -> bool {
        matches!(self.kind, 0..=3 | 5..=6)
    }
}

/// The bits of the NaN that this CPU makes of 0 / 0, whose sign differs between processors.
pub(crate) fn fresh_nan() -> i64 {
    (black_box(0.0_f64) / black_box(0.0)).to_bits() as i64
}

pub(crate) fn arithmetic(
    stream: &mut Stream,
    operation: Arithmetic,
    call: &OnGpu,
) -> GpuResult<Outcome> {
    let (operands, rows) =
        ([0, 1].map(|side| NumberColumn::of(&call.operands[side])), call.rows as u32);
    let validity = masks::operands_valid(stream, call)?;
    let data = compute(stream, operation as u32, operands, rows, call.result_type)?;
    Ok(Part { rows, validity, values: Values::Numbers { data, width: 8 } }.into())
}

pub(crate) fn modulo(stream: &mut Stream, call: &OnGpu) -> GpuResult<Outcome> {
    let ([left, right], rows) =
        ([0, 1].map(|side| NumberColumn::of(&call.operands[side])), call.rows as u32);
    let validity = masks::operands_valid(stream, call)?;
    let (data, flag) = (stream.bytes(rows as usize * 8)?, Flag::new(stream)?);
    let grid = Grid::threads(rows.div_ceil(OFFSETS));
    stream.launch(ARITHMETIC_MODULO, grid, (left, right, rows, data.address(), flag))?;
    match stream.wait()?.flag {
        0 => Ok(Part { rows, validity, values: Values::Numbers { data, width: 8 } }.into()),
        _ => Err(GpuError::Declined(CpuReason::WorkLimit)),
    }
}

/// The operand as `data_type`, which is its own, Int64 or Float64.
pub(crate) fn widen(
    stream: &mut Stream,
    operand: &Argument<Part>,
    data_type: &DataType,
) -> GpuResult<Part> {
    let part = &operand.value;
    if operand.data_type == data_type || !data_type.is_numeric() {
        return Ok(part.clone());
    }
    let data = compute(stream, WIDEN, [NumberColumn::of(operand); 2], part.rows, data_type)?;
    Ok(part.with_values(Values::Numbers { data, width: 8 }))
}

fn compute(
    stream: &mut Stream,
    operation: u32,
    [left, right]: [NumberColumn; 2],
    rows: u32,
    result: &DataType,
) -> GpuResult<Buffer> {
    let (out, grid) = (stream.bytes(rows as usize * 8)?, Grid::threads(rows.div_ceil(OFFSETS)));
    if result.is_floating() {
        stream.launch(
            ARITHMETIC_FLOATS,
            grid,
            (operation, left, right, rows, fresh_nan(), out.address()),
        )?;
        return Ok(out);
    }
    let flag = Flag::new(stream)?;
    stream.launch(
        ARITHMETIC_INTEGERS,
        grid,
        (operation, left, right, rows, out.address(), flag),
    )?;
    match (left.is_narrow() && right.is_narrow()) || stream.wait()?.flag == 0 {
        true => Ok(out),
        false => Err(GpuError::Declined(CpuReason::WorkLimit)),
    }
}

#[cfg(test)]
simulated_driver::same_in_cuda! { "arithmetic.cu": WIDEN; }
