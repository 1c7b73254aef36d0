//! Arithmetic.

mod cpu;
#[cfg(feature = "cuda")]
pub(super) mod gpu;

use arrow_array::Float64Array;

use super::prelude::*;
use crate::program::operation::first_typed;

/// Adds `right` to `left` in each row. Integers give `Int64`, and a float gives `Float64`.
///
/// # Errors
/// If an operand holds no numbers, an integer overflows, the columns differ in length, or a
/// demanded GPU fails.
///
/// ```
/// # use {arrow_array::{cast::AsArray, *}, gpu_arrow_strings::{ops::*, *}};
/// let result = add(&Int32Array::from(vec![7, 8]), 2)?;
/// assert_eq!(result.as_primitive(), &Int64Array::from(vec![9, 10]));
/// # Ok::<(), ArrowError>(())
/// ```
pub fn add<L: Operand, R: Operand>(
    left: L,
    right: R,
) -> Result<<(L, R) as Operands>::Each<ArrayRef>, ArrowError> {
    run_on((left, right), Arithmetic::Add)
}

/// Takes `right` from `left` in each row. Integers give `Int64`, and a float gives `Float64`.
///
/// # Errors
/// As [`add`].
///
/// ```
/// # use {arrow_array::{cast::AsArray, *}, gpu_arrow_strings::{ops::*, *}};
/// let result = sub(&Int32Array::from(vec![7, 8]), 2)?;
/// assert_eq!(result.as_primitive(), &Int64Array::from(vec![5, 6]));
/// # Ok::<(), ArrowError>(())
/// ```
pub fn sub<L: Operand, R: Operand>(
    left: L,
    right: R,
) -> Result<<(L, R) as Operands>::Each<ArrayRef>, ArrowError> {
    run_on((left, right), Arithmetic::Sub)
}

/// Multiplies `left` by `right` in each row. Integers give `Int64`, and a float gives `Float64`.
///
/// # Errors
/// As [`add`].
///
/// ```
/// # use {arrow_array::{cast::AsArray, *}, gpu_arrow_strings::{ops::*, *}};
/// let result = mul(&Int32Array::from(vec![7, 8]), 2)?;
/// assert_eq!(result.as_primitive(), &Int64Array::from(vec![14, 16]));
/// # Ok::<(), ArrowError>(())
/// ```
pub fn mul<L: Operand, R: Operand>(
    left: L,
    right: R,
) -> Result<<(L, R) as Operands>::Each<ArrayRef>, ArrowError> {
    run_on((left, right), Arithmetic::Mul)
}

/// Divides `left` by `right` in each row, as floats. So 1 / 0 is infinite, and 0 / 0 is NaN.
///
/// # Errors
/// If an operand holds no numbers, the columns differ in length, or a demanded GPU fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::{ops::*, *}};
/// assert_eq!(div(&Int32Array::from(vec![7, 8]), 2)?, Float64Array::from(vec![3.5, 4.0]));
/// # Ok::<(), ArrowError>(())
/// ```
pub fn div<L: Operand, R: Operand>(
    left: L,
    right: R,
) -> Result<<(L, R) as Operands>::Each<Float64Array>, ArrowError> {
    run_on((left, right), Arithmetic::Div)
}

/// Gives the remainder of integers, with the sign of the divisor, as Python's `%` does.
///
/// It is `UInt64` if an operand is, and the divisor is unsigned or a positive constant. So a hash
/// keeps its type. Otherwise it is `Int64`.
///
/// # Errors
/// If an operand holds no integers, a divisor is 0, the columns differ in length, or a demanded GPU
/// fails.
///
/// ```
/// # use {arrow_array::{cast::AsArray, *}, gpu_arrow_strings::{ops::*, *}};
/// let result = modulo(&Int32Array::from(vec![7, -7]), 3)?;
/// assert_eq!(result.as_primitive(), &Int64Array::from(vec![1, 2]));
/// # Ok::<(), ArrowError>(())
/// ```
#[doc(alias("rem", "mod"))]
pub fn modulo<L: Operand, R: Operand>(
    left: L,
    right: R,
) -> Result<<(L, R) as Operands>::Each<ArrayRef>, ArrowError> {
    run_on((left, right), Modulo)
}

const LEFT: Parameter = Parameter::new("left", Kind::Numbers, "numbers");
const RIGHT: Parameter = Parameter::new("right", Kind::Numbers, "numbers");

pub(crate) const FUNCTIONS: &[Function] = &[
    entry!(add(LEFT, RIGHT) [] cost 0 "Adds, as Int64 or Float64" => |_| Arithmetic::Add),
    entry!(sub(LEFT, RIGHT) [] cost 0 "Subtracts, as Int64 or Float64" => |_| Arithmetic::Sub),
    entry!(mul(LEFT, RIGHT) [] cost 0 "Multiplies, as Int64 or Float64" => |_| Arithmetic::Mul),
    entry!(div(LEFT, RIGHT) [] cost 0 "Divides, as Float64" => |_| Arithmetic::Div),
    entry!(modulo(LEFT, RIGHT) [] cost 0 "The remainder of integers, with the divisor's sign"
        => |_| Modulo),
];

/// In the kernel's order.
#[derive(Clone, Copy, Hash, PartialEq)]
pub(crate) enum Arithmetic {
    Add,
    Sub,
    Mul,
    Div,
}

impl Operation for Arithmetic {
    fn name(&self) -> &'static str {
        match self {
            Self::Add => "add",
            Self::Sub => "sub",
            Self::Mul => "mul",
            Self::Div => "div",
        }
    }

    fn result_type(&self, operands: &[Type]) -> Result<DataType> {
        widest(operands.iter().map(|operand| operand.data_type))
            .map(|widest| if *self == Self::Div { DataType::Float64 } else { widest })
    }

    fn type_of_null(&self, _: usize, _: &[Type]) -> DataType {
        DataType::Int64
    }

    fn cost(&self) -> f64 {
        0.1
    }

    fn on_cpu(&self, call: &OnCpu) -> Result<ArrayRef> {
        cpu::arithmetic(call, *self)
    }

    #[cfg(feature = "cuda")]
    fn on_gpu(&self, stream: &mut Stream, call: &OnGpu) -> GpuResult<Outcome> {
        gpu::arithmetic(stream, *self, call)
    }
}

#[derive(Hash, PartialEq)]
struct Modulo;

impl Operation for Modulo {
    fn name(&self) -> &'static str {
        "modulo"
    }

    fn result_type(&self, operands: &[Type]) -> Result<DataType> {
        match [operands[0].data_type, operands[1].data_type] {
            [other, _] | [_, other] if !other.is_integer() => {
                Err(wrong_type(format!("expected integers, not {other}")))
            }
            types @ [_, divisor]
                if divisor.is_unsigned_integer() && types.contains(&&DataType::UInt64) =>
            {
                Ok(DataType::UInt64)
            }
            _ => Ok(DataType::Int64),
        }
    }

    fn type_of_null(&self, _: usize, operands: &[Type]) -> DataType {
        first_typed(operands).unwrap_or(DataType::Int64)
    }

    fn cost(&self) -> f64 {
        0.5
    }

    fn on_cpu(&self, call: &OnCpu) -> Result<ArrayRef> {
        cpu::modulo(call)
    }

    #[cfg(feature = "cuda")]
    fn on_gpu(&self, stream: &mut Stream, call: &OnGpu) -> GpuResult<Outcome> {
        gpu::modulo(stream, call)
    }
}

pub(crate) fn is_number(data_type: &DataType) -> bool {
    data_type.is_integer() || matches!(data_type, DataType::Float32 | DataType::Float64)
}

/// The type in which numbers of these types meet.
pub(crate) fn widest<'a>(types: impl IntoIterator<Item = &'a DataType>) -> Result<DataType> {
    types.into_iter().try_fold(DataType::Int64, |widest, data_type| match data_type {
        other if !is_number(other) => {
            Err(wrong_type(format!("expected integers, Float32 or Float64, not {other}")))
        }
        float if float.is_floating() => Ok(DataType::Float64),
        _ => Ok(widest),
    })
}
