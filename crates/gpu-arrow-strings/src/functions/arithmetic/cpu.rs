//! Arithmetic, by arrow's kernels once the types agree.

use std::sync::Arc;

use arrow_arith::numeric;
use arrow_array::{ArrayRef, Int64Array, UInt64Array};
use arrow_buffer::Buffer;
use arrow_schema::DataType;

use super::Arithmetic;
use crate::column::numbers::{convert, exact_integers, too_large};
use crate::column::operands::{OnCpu, operand_nulls};
use crate::error::{Error, ErrorKind, Result};

pub(crate) fn arithmetic(call: &OnCpu, operation: Arithmetic) -> Result<ArrayRef> {
    let has_uint64 = call.operands.iter().any(|operand| *operand.data_type == DataType::UInt64);
    if has_uint64 && *call.result_type == DataType::Int64 {
        return exact_arithmetic(call, operation);
    }
    let kernel = match operation {
        Arithmetic::Add => numeric::add,
        Arithmetic::Sub => numeric::sub,
        Arithmetic::Mul => numeric::mul,
        Arithmetic::Div => numeric::div,
    };
    Ok(kernel(
        &convert(&call.operands[0], call.result_type)?,
        &convert(&call.operands[1], call.result_type)?,
    )?)
}

/// For operands that Int64 may not hold, though it holds the result.
fn exact_arithmetic(call: &OnCpu, operation: Arithmetic) -> Result<ArrayRef> {
    let (left, right, nulls) = (&call.operands[0], &call.operands[1], operand_nulls(call));
    let (first, second) = (exact_integers(&left.value), exact_integers(&right.value));
    let value = |row| {
        let (a, b) = (first[left.index(row)], second[right.index(row)]);
        let (exact, sign) = match operation {
            _ if nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) => return Ok(0),
            Arithmetic::Add => (a + b, '+'),
            Arithmetic::Sub => (a - b, '-'),
            Arithmetic::Mul => (a.saturating_mul(b), '*'),
            Arithmetic::Div => unreachable!("a quotient is a float"),
        };
        i64::try_from(exact).map_err(|_| too_large(format_args!("{a} {sign} {b}")))
    };
    let values = (0..call.rows).map(value).collect::<Result<Vec<_>>>()?;
    Ok(Arc::new(Int64Array::new(values.into(), nulls)))
}

pub(crate) fn modulo(call: &OnCpu) -> Result<ArrayRef> {
    let (left, right, nulls) = (&call.operands[0], &call.operands[1], operand_nulls(call));
    let (dividends, divisors) = (exact_integers(&left.value), exact_integers(&right.value));
    // The bits are the same in either type of result.
    let remainder = |row| match (dividends[left.index(row)], divisors[right.index(row)]) {
        _ if nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) => Ok(0),
        (a, 0) => {
            Err(Error::of_a_row(ErrorKind::DivisionByZero, format!("{a} % 0 divides by zero")))
        }
        (a, b) => {
            let (size, modulus) = (a.unsigned_abs() as u64, b.unsigned_abs() as u64);
            let rest = size % modulus;
            let rest = if rest != 0 && (a < 0) != (b < 0) { modulus - rest } else { rest };
            Ok(if b < 0 { rest.wrapping_neg() } else { rest })
        }
    };
    let bits = Buffer::from_vec((0..call.rows).map(remainder).collect::<Result<Vec<u64>>>()?);
    Ok(match call.result_type {
        DataType::UInt64 => Arc::new(UInt64Array::new(bits.into(), nulls)),
        _ => Arc::new(Int64Array::new(bits.into(), nulls)),
    })
}
