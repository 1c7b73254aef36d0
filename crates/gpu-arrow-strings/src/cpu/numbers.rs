//! Comparisons, arithmetic and choices between operands, by arrow's kernels once the types agree.

use std::fmt::Display;
use std::sync::Arc;

use arrow_arith::numeric;
use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Float64Type, Int64Type, UInt64Type};
use arrow_array::{
    Array, ArrayRef, BooleanArray, Datum, Int64Array, LargeStringArray, StringArray,
    StringViewArray, downcast_integer_array, make_array,
};
use arrow_buffer::{ArrowNativeType, BooleanBuffer, ScalarBuffer};
use arrow_data::ArrayData;
use arrow_ord::cmp;
use arrow_schema::{ArrowError, DataType};
use arrow_select::zip::zip;

use super::operand_nulls;
use super::texts::Texts;
use crate::constants::time_scales;
use crate::error::Result;
use crate::layout::{Layout, fixed_bytes};
use crate::operation::{Argument, OnCpu};
use crate::parameters::{Arithmetic, Comparison};
use crate::rearrange::cleaned;

/// An operand as arrow's kernels take it.
struct Converted(ArrayRef, bool);

impl Datum for Converted {
    fn get(&self) -> (&dyn Array, bool) {
        (&self.0, self.1)
    }
}

pub(crate) fn compare(call: &OnCpu, comparison: Comparison) -> Result<ArrayRef> {
    let (left, right) = (&call.operands[0], &call.operands[1]);
    let by_order = |order: &dyn Fn(usize, usize) -> std::cmp::Ordering| -> Result<ArrayRef> {
        let nulls = operand_nulls(call);
        let holds = |row| {
            nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row))
                && comparison.accepts(order(left.index(row), right.index(row)))
        };
        Ok(Arc::new(BooleanArray::new(BooleanBuffer::collect_bool(call.rows, holds), nulls)))
    };
    let common = match (left.data_type, right.data_type) {
        (first, second) if first.is_floating() || second.is_floating() => &DataType::Float64,
        (first, second) if first == second => first,
        (first @ DataType::Timestamp(unit, _), second @ DataType::Timestamp(other, _))
            if unit != other =>
        {
            let ([first_scale, second_scale], [first, second]) = (
                time_scales(first, second).map(i128::from),
                [left, right].map(|side| ScalarBuffer::<i64>::from(fixed_bytes(&side.value))),
            );
            return by_order(&|a, b| {
                (i128::from(first[a]) * first_scale).cmp(&(i128::from(second[b]) * second_scale))
            });
        }
        (DataType::UInt64, _) | (_, DataType::UInt64) => {
            let (first, second) = (exact_integers(&left.value), exact_integers(&right.value));
            return by_order(&|a, b| first[a].cmp(&second[b]));
        }
        (first, _) if Layout::of(first).is_err() => &DataType::Int64,
        (first, _) if right.is_constant => first,
        (_, second) if left.is_constant => second,
        _ => {
            let (first, second) = (left.text(), right.text());
            return by_order(&|a, b| first.value(a).cmp(second.value(b)));
        }
    };
    let kernel = match comparison {
        Comparison::Eq => cmp::eq,
        Comparison::Neq => cmp::neq,
        Comparison::Lt => cmp::lt,
        Comparison::LtEq => cmp::lt_eq,
        Comparison::Gt => cmp::gt,
        Comparison::GtEq => cmp::gt_eq,
    };
    let [left, right] = [left, right].map(|side| convert(side, common).map(with_one_nan_and_zero));
    Ok(Arc::new(kernel(&left?, &right?)?))
}

/// Arrow's kernels order floats by their bits, which would tell -0.0 from 0.0 and put the NaN of
/// 0 / 0 below every number.
fn with_one_nan_and_zero(Converted(array, is_constant): Converted) -> Converted {
    let Some(floats) = array.as_primitive_opt::<Float64Type>() else {
        return Converted(array, is_constant);
    };
    let plain = |value: f64| if value.is_nan() { f64::NAN.abs() } else { value + 0.0 };
    Converted(Arc::new(floats.unary::<_, Float64Type>(plain)), is_constant)
}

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
    kernel(
        &convert(&call.operands[0], call.result_type)?,
        &convert(&call.operands[1], call.result_type)?,
    )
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

/// The operand `then` where `condition` is set, and `otherwise` elsewhere.
pub(crate) fn choose(
    call: &OnCpu,
    condition: BooleanBuffer,
    then: usize,
    otherwise: usize,
) -> Result<ArrayRef> {
    let (then, otherwise) = (&call.operands[then], &call.operands[otherwise]);
    if Layout::of(call.result_type).is_err() {
        let (then, otherwise) =
            (convert(then, call.result_type)?, convert(otherwise, call.result_type)?);
        return match call.result_type.primitive_width() {
            Some(1) => choose_fixed::<u8>(&condition, &then, &otherwise),
            Some(2) => choose_fixed::<u16>(&condition, &then, &otherwise),
            Some(4) => choose_fixed::<u32>(&condition, &then, &otherwise),
            Some(8) => choose_fixed::<u64>(&condition, &then, &otherwise),
            _ => zip(&condition.into(), &then, &otherwise),
        };
    }
    let sides = [(otherwise, otherwise.text()), (then, then.text())];
    let mut texts = Texts::new(
        call,
        sides[0].1.bytes().max(sides[1].1.bytes()).min(call.budget / 2).min(1 << 30),
    );
    for (row, is_set) in condition.iter().enumerate() {
        let (operand, rows) = sides[usize::from(is_set)];
        texts.add_string(rows.get(operand.index(row)));
    }
    texts.finish()
}

/// Arrow's `zip` copies run by run, which is slow for a condition that changes often.
fn choose_fixed<T: ArrowNativeType>(
    condition: &BooleanBuffer,
    then: &Converted,
    otherwise: &Converted,
) -> Result<ArrayRef> {
    let rows = condition.len();
    let bytes = [otherwise, then].map(|side| fixed_bytes(&side.0));
    let values = bytes.each_ref().map(|bytes| bytes.typed_data::<T>());
    let steps = [otherwise, then].map(|side| usize::from(!side.1));
    let value = |row| {
        let side = usize::from(condition.value(row));
        values[side][row * steps[side]]
    };
    let valid = |Converted(array, is_constant): &Converted| match array.nulls() {
        Some(nulls) if !is_constant => nulls.inner().clone(),
        _ if array.null_count() > 0 => BooleanBuffer::new_unset(rows),
        _ => BooleanBuffer::new_set(rows),
    };
    let valid = &(condition & &valid(then)) | &(&!condition & &valid(otherwise));
    let data = ArrayData::builder(then.0.data_type().clone())
        .len(rows)
        .add_buffer(Vec::from_iter((0..rows).map(value)).into())
        .nulls(Some(valid.into()));
    Ok(make_array(data.build()?))
}

/// Integers of any type.
fn exact_integers(array: &dyn Array) -> Vec<i128> {
    downcast_integer_array! {
        array => array.values().iter().map(|value| i128::from(*value)).collect(),
        other => unreachable!("{other} is no integer"),
    }
}

/// Numbers of any type.
pub(super) fn floats(array: &dyn Array) -> ArrayRef {
    Arc::new(downcast_integer_array! {
        array => array.unary::<_, Float64Type>(|value| value as f64),
        DataType::Float32 => array.as_primitive::<Float32Type>().unary(f64::from),
        _ => array.as_primitive::<Float64Type>().clone(),
    })
}

pub(super) fn too_large(value: impl Display) -> ArrowError {
    ArrowError::ArithmeticOverflow(format!("{value} overflows Int64"))
}

/// The operand as `data_type`: its own, Int64, Float64, or any layout if it is constant text.
fn convert(operand: &Argument<ArrayRef>, data_type: &DataType) -> Result<Converted> {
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
