//! From text to numbers and times, and back.

use std::fmt::{Display, Write};
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, ArrowPrimitiveType, AsArray, PrimitiveArray, StringBuilder};
use arrow::compute::cast;
use arrow::datatypes::{
    DataType, Float32Type, Float64Type, Int64Type, TimeUnit, TimestampMicrosecondType,
};
use arrow::error::{ArrowError, Result};
use chrono::format::StrftimeItems;
use chrono::{DateTime, FixedOffset};

use super::Entry;
use super::given::{Given, erased, unfit};
use super::times::Format;
use crate::Sort::{Flag, Integer, Time};

pub(super) fn entries() -> Vec<Entry> {
    vec![
        Entry::new("parse_int", |c| erased(parse::<Int64Type>(c, |row| row.trim().parse().ok()))),
        Entry::new("parse_float", |c| {
            erased(parse::<Float64Type>(c, |row| row.trim().parse().ok()))
        }),
        Entry::new("parse_timestamp", |c| {
            let format = Format::new(c.text("format"));
            let times = parse::<TimestampMicrosecondType>(c, |row| format.microseconds(row))?;
            Ok(Arc::new(times.with_timezone("UTC")))
        })
        .trying("format", ["%Y-%m-%d", "%Y-%m-%d %H:%M:%S%.f", "%d-%m-%Y"]),
        // Floats are not tried with the rest, since the CPU answers for them.
        Entry::new("to_text", |c| match c.first().data_type() {
            DataType::Float32 => Ok(printed(c.first().as_primitive::<Float32Type>())),
            DataType::Float64 => Ok(printed(c.first().as_primitive::<Float64Type>())),
            DataType::Timestamp(unit, zone) => print_times(c, *unit, zone.as_deref()),
            _ => cast(c.first(), &DataType::Utf8),
        })
        .taking(&[&[Integer], &[Flag], &[Time]])
        .trying("format", ["%F %T%.3f %z", "%j é %b %y", "%%%f"])
        .only_for("format", Time),
    ]
}

/// With `strict`, the first row that does not parse is an error.
fn parse<T: ArrowPrimitiveType>(
    c: &Given,
    parse: impl Fn(&str) -> Option<T::Native>,
) -> Result<PrimitiveArray<T>> {
    let parsed = c.to_numbers::<T>(parse)?;
    if c.is_set("strict")
        && let Some(bad) =
            c.rows()?.iter().zip(&parsed).find_map(|(row, own)| row.filter(|_| own.is_none()))
    {
        return Err(ArrowError::ParseError(bad.to_owned()));
    }
    Ok(parsed)
}

fn printed(values: impl IntoIterator<Item = Option<impl Display>>) -> ArrayRef {
    let mut texts = StringBuilder::new();
    for value in values {
        let written =
            value.map(|value| write!(texts, "{value}").expect("a builder takes any text"));
        texts.append_option(written.map(|()| ""));
    }
    Arc::new(texts.finish())
}

fn print_times(c: &Given, unit: TimeUnit, zone: Option<&str>) -> Result<ArrayRef> {
    let usual = if zone.is_some() { "%Y-%m-%dT%H:%M:%S%.f%:z" } else { "%Y-%m-%dT%H:%M:%S%.f" };
    let items = StrftimeItems::new(c.optional_text("format").unwrap_or(usual)).parse();
    let items = items.map_err(|_| unfit(c.first()))?;
    let zone = zone.filter(|zone| *zone != "UTC").unwrap_or("+00:00").parse::<FixedOffset>();
    let zone = zone.map_err(|_| unfit(c.first()))?;
    let time = |ticks: i64| match unit {
        TimeUnit::Second => DateTime::from_timestamp(ticks, 0),
        TimeUnit::Millisecond => DateTime::from_timestamp_millis(ticks),
        TimeUnit::Microsecond => DateTime::from_timestamp_micros(ticks),
        TimeUnit::Nanosecond => Some(DateTime::from_timestamp_nanos(ticks)),
    };
    let text = |ticks| Some(time(ticks?)?.with_timezone(&zone).format_with_items(items.iter()));
    let ticks = cast(c.first(), &DataType::Int64)?;
    Ok(printed(ticks.as_primitive::<Int64Type>().iter().map(text)))
}
