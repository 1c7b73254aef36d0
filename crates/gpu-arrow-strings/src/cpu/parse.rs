//! Text to numbers by Rust's std, and to timestamps by chrono.

use std::str::FromStr;
use std::sync::Arc;

use arrow_array::types::TimestampMicrosecondType;
use arrow_array::{ArrayRef, ArrowPrimitiveType, PrimitiveArray};
use arrow_buffer::NullBufferBuilder;
use chrono::format::{Item, Parsed};
use chrono::{FixedOffset, NaiveTime};

use crate::layout::with_rows;
use crate::operation::OnCpu;

pub(crate) fn numbers<T: ArrowPrimitiveType<Native: FromStr>>(call: &OnCpu) -> ArrayRef {
    parse::<T>(call, |row| row.parse().ok())
}

pub(crate) fn timestamps(call: &OnCpu, format: &[Item]) -> ArrayRef {
    parse::<TimestampMicrosecondType>(call, |row| timestamp(row, format))
}

/// In microseconds. No zone means UTC, and no time midnight.
pub(crate) fn timestamp(text: &str, format: &[Item]) -> Option<i64> {
    let mut parsed = Parsed::new();
    chrono::format::parse(&mut parsed, text, format.iter()).ok()?;
    let zone = FixedOffset::east_opt(parsed.offset().unwrap_or(0))?;
    let clock = [
        parsed.hour_div_12(),
        parsed.hour_mod_12(),
        parsed.minute(),
        parsed.second(),
        parsed.nanosecond(),
    ];
    let local = match clock == [None; 5] && parsed.timestamp().is_none() {
        true => parsed.to_naive_date().ok()?.and_time(NaiveTime::MIN),
        false => parsed.to_naive_datetime_with_offset(zone.local_minus_utc()).ok()?,
    };
    Some(local.checked_sub_offset(zone)?.and_utc().timestamp_micros())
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
