//! Comparisons, by arrow's kernels once the types agree.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Float64Type;
use arrow_array::{ArrayRef, BooleanArray};
use arrow_buffer::{BooleanBuffer, ScalarBuffer};
use arrow_ord::cmp;
use arrow_schema::DataType;

use super::Comparison;
use crate::column::constants::time_scales;
use crate::column::layout::{Layout, fixed_bytes};
use crate::column::numbers::{Converted, convert, exact_integers};
use crate::column::operands::{OnCpu, operand_nulls};
use crate::error::Result;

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
