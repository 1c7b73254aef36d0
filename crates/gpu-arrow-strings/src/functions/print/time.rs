//! A format for printing timestamps, together with the unit and the zone of a column.

use std::fmt::{self, Write};

use arrow_schema::{DataType, TimeUnit};
use chrono::format::{Item, StrftimeItems};
use chrono::{DateTime, FixedOffset, Offset, Utc};

use crate::column::constants::{is_utc, time_scales};
use crate::error::{Result, excerpt, invalid, wrong_type};

pub(super) struct TimePrinter<'a> {
    pub items: Vec<Item<'a>>,
    /// `None` for UTC, which `%Z` names.
    fixed: Option<FixedOffset>,
    pub ticks_per_second: u32,
}

impl<'a> TimePrinter<'a> {
    pub(super) fn new(
        format: Option<&'a str>,
        zone: Option<&str>,
        data_type: &DataType,
    ) -> Result<Self> {
        let rfc_3339 = if zone.is_some() { "%FT%T%.f%:z" } else { "%FT%T%.f" };
        let format = format.unwrap_or(rfc_3339);
        let printer = Self {
            items: StrftimeItems::new(format).collect(),
            fixed: zone.filter(|zone| !is_utc(zone)).map(fixed_offset).transpose()?,
            ticks_per_second: time_scales(&DataType::Timestamp(TimeUnit::Second, None), data_type)
                [0],
        };
        // chrono finds an unknown field, or one that it can only read, when it prints.
        printer.print(0, &mut String::new()).map(|()| printer).map_err(|_| {
            let format = excerpt(format, 200);
            invalid(format!("bad format {format:?}: it has a % field that cannot be printed"))
        })
    }

    pub(super) fn offset(&self) -> FixedOffset {
        self.fixed.unwrap_or(Utc.fix())
    }

    /// Fails for a time that is out of chrono's range.
    pub(super) fn print(&self, ticks: i64, out: &mut impl Write) -> fmt::Result {
        let unit = i64::from(self.ticks_per_second);
        let nanos = ticks.rem_euclid(unit) * (1_000_000_000 / unit);
        let time =
            DateTime::from_timestamp(ticks.div_euclid(unit), nanos as u32).ok_or(fmt::Error)?;
        match self.fixed {
            Some(_) => time
                .with_timezone(&self.offset())
                .format_with_items(self.items.iter())
                .write_to(out),
            None => time.format_with_items(self.items.iter()).write_to(out),
        }
    }
}

fn fixed_offset(zone: &str) -> Result<FixedOffset> {
    // Arrow also allows an offset of hours alone.
    let parsed = zone.parse().or_else(|_| format!("{zone}:00").parse());
    parsed.map_err(|_| {
        wrong_type(format!(
            "to_text does not know the rules of the zone {zone}: \
             convert the column to UTC or to a fixed offset, or drop its zone"
        ))
    })
}
