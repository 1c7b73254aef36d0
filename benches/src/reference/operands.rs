//! The references for functions of several operands: arrow's kernels, after casts to one type.

use std::sync::Arc;

use anyhow::{Context, Result, bail};
use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, Datum, UInt32Array};
use arrow::compute::kernels::concat_elements::concat_elements_utf8_many;
use arrow::compute::kernels::zip::zip;
use arrow::compute::kernels::{cmp, numeric};
use arrow::compute::{and_kleene, cast, is_not_null, is_null, or_kleene, take};
use arrow::datatypes::DataType;

use crate::call::{Argument, Call};

/// A column, or a constant as one row.
struct Value {
    array: ArrayRef,
    is_constant: bool,
}

impl Datum for Value {
    fn get(&self) -> (&dyn Array, bool) {
        (&self.array, self.is_constant)
    }
}

pub(super) fn answer(call: &Call, columns: &[ArrayRef]) -> Result<ArrayRef> {
    let (name, first) = (call.name(), &columns[0]);
    let value = |operand: &Argument| match operand {
        Argument::Column(index) => Value { array: columns[*index].clone(), is_constant: false },
        Argument::Constant(_, row) => Value { array: row.clone(), is_constant: true },
    };
    // The first operand of `if_else` is its condition.
    let own = (name != "if_else").then_some(&Argument::Column(0));
    let mut values = Vec::from_iter(own.into_iter().chain(&call.operands).map(value));
    if name != "is_null" {
        let common = common_type(name, &values);
        for value in &mut values {
            value.array = cast(&value.array, &common)?;
        }
    }
    let spread = |value: &Value| match value.is_constant {
        true => take(&value.array, &UInt32Array::from_value(0, first.len()), None),
        false => Ok(value.array.clone()),
    };
    Ok(match (name, values.as_slice()) {
        ("eq", [left, right]) => Arc::new(cmp::eq(left, right)?),
        ("neq", [left, right]) => Arc::new(cmp::neq(left, right)?),
        ("lt", [left, right]) => Arc::new(cmp::lt(left, right)?),
        ("lt_eq", [left, right]) => Arc::new(cmp::lt_eq(left, right)?),
        ("gt", [left, right]) => Arc::new(cmp::gt(left, right)?),
        ("gt_eq", [left, right]) => Arc::new(cmp::gt_eq(left, right)?),
        ("add", [left, right]) => numeric::add(left, right)?,
        ("sub", [left, right]) => numeric::sub(left, right)?,
        ("mul", [left, right]) => numeric::mul(left, right)?,
        ("div", [left, right]) => numeric::div(left, right)?,
        ("and_kleene", [_, right]) => Arc::new(and_kleene(mask(first)?, mask(&spread(right)?)?)?),
        ("or_kleene", [_, right]) => Arc::new(or_kleene(mask(first)?, mask(&spread(right)?)?)?),
        ("is_null", [_]) => Arc::new(is_null(first)?),
        ("fill_null", [rows, fill]) => zip(&is_not_null(first)?, rows, fill)?,
        ("if_else", [then, otherwise]) => zip(mask(first)?, then, otherwise)?,
        ("concat", parts) => {
            let parts = parts.iter().map(spread).collect::<Result<Vec<_>, _>>()?;
            let parts = Vec::from_iter(parts.iter().map(|part| part.as_string::<i32>()));
            Arc::new(concat_elements_utf8_many(&parts)?)
        }
        _ => bail!("{name} has no reference for these operands"),
    })
}

fn common_type(name: &str, values: &[Value]) -> DataType {
    let first = values[0].array.data_type();
    match first {
        _ if name == "concat" => DataType::Utf8,
        _ if name == "div" || values.iter().any(|value| value.array.data_type().is_floating()) => {
            DataType::Float64
        }
        _ if first.is_integer() => DataType::Int64,
        other => other.clone(),
    }
}

fn mask(column: &ArrayRef) -> Result<&BooleanArray> {
    column.as_boolean_opt().context("the reference takes booleans here")
}
