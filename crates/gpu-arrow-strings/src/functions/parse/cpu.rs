//! Text to numbers by Rust's std, and to timestamps.

use std::str::FromStr;
use std::sync::Arc;

use arrow_array::types::TimestampMicrosecondType;
use arrow_array::{ArrayRef, ArrowPrimitiveType, PrimitiveArray};
use arrow_buffer::NullBufferBuilder;

use super::format::TimeFormat;
use super::timestamp;
use crate::column::layout::with_rows;
use crate::column::operands::OnCpu;

pub(crate) fn numbers<T: ArrowPrimitiveType<Native: FromStr>>(call: &OnCpu) -> ArrayRef {
    parse::<T>(call, |row| row.parse().or_else(|_| row.trim().parse()).ok())
}

pub(crate) fn timestamps(call: &OnCpu, format: &TimeFormat) -> ArrayRef {
    parse::<TimestampMicrosecondType>(call, |row| timestamp::read(row, format))
}

fn parse<T: ArrowPrimitiveType>(
    call: &OnCpu,
    parse: impl Fn(&str) -> Option<T::Native>,
) -> ArrayRef {
    let mut nulls = NullBufferBuilder::new(call.rows);
    let value = |row: Option<&str>| {
        let value = row.and_then(&parse);
        nulls.append(value.is_some());
        value.unwrap_or_default()
    };
    let values = with_rows!(call.text(), array => array.iter().map(value).collect());
    Arc::new(
        PrimitiveArray::<T>::new(values, nulls.finish()).with_data_type(call.result_type.clone()),
    )
}
