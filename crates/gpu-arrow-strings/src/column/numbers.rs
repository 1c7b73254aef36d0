//! Bringing operands to one type, on the host.

use std::fmt::Display;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Float64Type, Int64Type, UInt64Type};
use arrow_array::{
    Array, ArrayRef, Datum, Int64Array, LargeStringArray, StringArray, StringViewArray,
    downcast_integer_array,
};
use arrow_buffer::{ArrowNativeType, ScalarBuffer};
use arrow_schema::DataType;

use super::layout::fixed_bytes;
use super::operands::Argument;
use super::rearrange::cleaned;
use crate::error::{Error, ErrorKind, Result};

/// An operand as arrow's kernels take it.
pub(crate) struct Converted(pub ArrayRef, pub bool);

impl Datum for Converted {
    fn get(&self) -> (&dyn Array, bool) {
        (&self.0, self.1)
    }
}

/// Integers of any type.
pub(crate) fn exact_integers(array: &dyn Array) -> Vec<i128> {
    downcast_integer_array! {
        array => array.values().iter().map(|value| i128::from(*value)).collect(),
        other => unreachable!("{other} is no integer"),
    }
}

/// Numbers of any type.
pub(crate) fn floats(array: &dyn Array) -> ArrayRef {
    Arc::new(downcast_integer_array! {
        array => array.unary::<_, Float64Type>(|value| value as f64),
        DataType::Float32 => array.as_primitive::<Float32Type>().unary(f64::from),
        _ => array.as_primitive::<Float64Type>().clone(),
    })
}

pub(crate) fn too_large(value: impl Display) -> Error {
    Error::new(ErrorKind::Overflow, format!("{value} overflows Int64"))
}

/// The operand as `data_type`: its own, Int64, Float64, or any layout if it is constant text.
pub(crate) fn convert(operand: &Argument<ArrayRef>, data_type: &DataType) -> Result<Converted> {
    let array = operand.value.as_ref();
    let constant = || [operand.text().get(0)];
    let converted: ArrayRef = match (operand.data_type, data_type) {
        (own, wanted) if own == wanted => cleaned(&operand.value),
        (_, DataType::Utf8) => Arc::new(StringArray::from_iter(constant())),
        (_, DataType::LargeUtf8) => Arc::new(LargeStringArray::from_iter(constant())),
        (_, DataType::Utf8View) => Arc::new(StringViewArray::from_iter(constant())),
        (_, DataType::Float64) => floats(array),
        (DataType::Timestamp(..), _) => Arc::new(Int64Array::new(
            ScalarBuffer::from(fixed_bytes(array)),
            array.nulls().cloned(),
        )),
        (DataType::UInt64, _) => {
            let fitting = |value: u64| value.to_i64().ok_or_else(|| too_large(value));
            Arc::new(array.as_primitive::<UInt64Type>().try_unary::<_, Int64Type, _>(fitting)?)
        }
        _ => Arc::new(downcast_integer_array! {
            array => array.unary::<_, Int64Type>(|value| value.to_i64().unwrap_or(0)),
            other => unreachable!("{other} is no integer"),
        }),
    };
    Ok(Converted(converted, operand.is_constant))
}
