//! Giving a constant the type of the column beside it.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Float64Type, UInt64Type};
use arrow_array::{Array, ArrayRef, Int64Array, downcast_integer_array, make_array};
use arrow_schema::{DataType, TimeUnit};

use super::layout::fixed_bytes;

/// The constant as a value of the type `beside`, if meeting in a wider type would change an answer
/// and the constant fits. So 0.7 equals the `Float32` 0.7, and 0 can fill a column of hashes.
pub(crate) fn adapted(constant: &dyn Array, beside: &DataType) -> Option<ArrayRef> {
    match (constant.data_type(), beside) {
        (own, _) if own == beside => None,
        (DataType::Float64, DataType::Float32) => {
            let floats = constant.as_primitive::<Float64Type>();
            let (value, rounded) = (floats.value(0), floats.value(0) as f32);
            let is_in_range =
                rounded.is_finite() == value.is_finite() && (rounded == 0.0) == (value == 0.0);
            (is_in_range || floats.is_null(0))
                .then(|| Arc::new(floats.unary::<_, Float32Type>(|value| value as f32)) as _)
        }
        (_, DataType::Float32) => downcast_integer_array! {
            constant => Some(Arc::new(constant.unary::<_, Float32Type>(|value| value as f32))),
            _ => None,
        },
        (_, DataType::UInt64) => downcast_integer_array! {
            constant => {
                let unsigned = |value: i128| u64::try_from(value).map_err(drop);
                let converted = constant.try_unary::<_, UInt64Type, _>(|value| unsigned(value.into()));
                Some(Arc::new(converted.ok()?))
            },
            _ => None,
        },
        (own @ DataType::Timestamp(_, zone), DataType::Timestamp(_, other)) => {
            let [finer_by, coarser_by] = time_scales(own, beside).map(i64::from);
            let ticks = if constant.is_null(0) { 0 } else { fixed_bytes(constant).typed_data()[0] };
            let is_exact =
                ticks % coarser_by == 0 && zones_agree(zone.as_deref(), other.as_deref());
            let ticks = i64::checked_mul(ticks / coarser_by, finer_by).filter(|_| is_exact)?;
            let data = Int64Array::new(vec![ticks].into(), constant.nulls().cloned()).into_data();
            data.into_builder().data_type(beside.clone()).build().ok().map(make_array)
        }
        _ => None,
    }
}

/// What to multiply timestamps of these types by, to bring them to the finer of their units.
/// Other types give 1.
pub(crate) fn time_scales(left: &DataType, right: &DataType) -> [u32; 2] {
    let [left, right] = [left, right].map(|data_type| match data_type {
        DataType::Timestamp(TimeUnit::Millisecond, _) => 1_000,
        DataType::Timestamp(TimeUnit::Microsecond, _) => 1_000_000,
        DataType::Timestamp(TimeUnit::Nanosecond, _) => 1_000_000_000,
        _ => 1,
    });
    [left.max(right) / left, left.max(right) / right]
}

/// A time with no zone is taken to be in UTC. Beside another zone, its author may mean that one.
pub(crate) fn zones_agree(left: Option<&str>, right: Option<&str>) -> bool {
    match (left, right) {
        (Some(zone), None) | (None, Some(zone)) => is_utc(zone),
        _ => true,
    }
}

pub(crate) fn is_utc(zone: &str) -> bool {
    ["UTC", "Etc/UTC", "Z", "+00:00"].iter().any(|utc| zone.eq_ignore_ascii_case(utc))
}
