//! Results as JSON.

use anyhow::{Result, bail};
use arrow::array::{Array, AsArray};
use arrow::datatypes::{
    DataType, Float64Type, Int32Type, Int64Type, TimeUnit, TimestampMicrosecondType,
};
use serde_json::Value;

/// One row of a function's result. A timestamp is its microseconds.
pub(crate) fn row_value(results: &dyn Array, row: usize) -> Result<Value> {
    Ok(match results.data_type() {
        _ if results.is_null(row) => Value::Null,
        DataType::Boolean => results.as_boolean().value(row).into(),
        DataType::Int32 => results.as_primitive::<Int32Type>().value(row).into(),
        DataType::Int64 => results.as_primitive::<Int64Type>().value(row).into(),
        DataType::Float64 => match results.as_primitive::<Float64Type>().value(row) {
            number if number.is_finite() => number.into(),
            // JSON has no such numbers.
            other => other.to_string().into(),
        },
        DataType::Timestamp(TimeUnit::Microsecond, _) => {
            results.as_primitive::<TimestampMicrosecondType>().value(row).into()
        }
        DataType::Utf8 => results.as_string::<i32>().value(row).into(),
        DataType::LargeUtf8 => results.as_string::<i64>().value(row).into(),
        DataType::Utf8View => results.as_string_view().value(row).into(),
        DataType::List(_) => row_values(&results.as_list::<i32>().value(row))?.into(),
        DataType::Struct(fields) => {
            let members = fields.iter().zip(results.as_struct().columns());
            let members = members.map(|(field, rows)| Ok((field.name(), row_value(rows, row)?)));
            members.collect::<Result<_>>()?
        }
        other => bail!("a result of type {other} cannot be printed"),
    })
}

fn row_values(results: &dyn Array) -> Result<Vec<Value>> {
    (0..results.len()).map(|row| row_value(results, row)).collect()
}
