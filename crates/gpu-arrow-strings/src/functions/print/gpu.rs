//! Integers, booleans and timestamps as text.

use arrow_buffer::ToByteSlice;
use chrono::DateTime;
use chrono::format::{Fixed, Item, Numeric, Pad, StrftimeItems};

use super::time::TimePrinter;
use crate::column::operands::Argument;
use crate::functions::arithmetic::gpu::NumberColumn;
use crate::gpu::column::Part;
use crate::gpu::memory::Address;
use crate::gpu::primitives::new_text::{NewText, measure_and_write};
use crate::gpu::primitives::{Outcome, Undecided};
use crate::gpu::stream::{Stream, kernels, mirror};
use crate::gpu::{GpuError, GpuResult};
use crate::reason::CpuReason;

const YEAR: u32 = 256;
const YEAR_OF_CENTURY: u32 = 257;
const MONTH: u32 = 258;
const MONTH_NAME: u32 = 259;
const DAY: u32 = 260;
const DAY_OF_YEAR: u32 = 261;
const HOUR: u32 = 262;
const MINUTE: u32 = 263;
const SECOND: u32 = 264;
const MILLIS: u32 = 265;
const MICROS: u32 = 266;
const NANOS: u32 = 267;
const SHORTEST_FRACTION: u32 = 268;
/// One thread writes a whole row, so this bounds its work.
const MAX_FORMAT_WORDS: usize = 4096;

mirror! {
    struct TimeFormat {
        words: Address,
        length: u32,
        ticks_per_second: u32,
        offset: i64,
    }
}

kernels! { print:
    PRINT_INTEGERS(NewText, NumberColumn);
    PRINT_TIMESTAMPS(NewText, NumberColumn, TimeFormat, Undecided);
}

pub(super) fn plain_values(stream: &mut Stream, input: &Argument<Part>) -> GpuResult<Outcome> {
    if input.data_type.is_floating() {
        return Err(GpuError::Declined(CpuReason::NoKernel));
    }
    let values = measure_and_write(stream, input.value.rows, |stream, grid, job| {
        stream.launch(PRINT_INTEGERS, grid, (job, NumberColumn::of(input)))
    })?;
    Ok(input.value.with_values(values).into())
}

pub(super) fn timestamps(
    stream: &mut Stream,
    printer: &TimePrinter,
    input: &Argument<Part>,
) -> GpuResult<Outcome> {
    let words =
        printer.items.iter().map(|item| translate(item, printer)).collect::<Option<Vec<_>>>();
    let words = words.map(|words| words.concat()).filter(|words| words.len() <= MAX_FORMAT_WORDS);
    let words = words.ok_or(GpuError::Declined(CpuReason::NoKernel))?;
    let format = TimeFormat {
        words: stream.constant(words.to_byte_slice())?,
        length: words.len() as u32,
        ticks_per_second: printer.ticks_per_second,
        offset: printer.offset().local_minus_utc().into(),
    };
    let open = stream.zeroed_bits(input.value.rows)?;
    let undecided = Undecided::new(stream, Some(&open));
    let values = measure_and_write(stream, input.value.rows, |stream, grid, job| {
        stream.launch(PRINT_TIMESTAMPS, grid, (job, NumberColumn::of(input), format, undecided))
    })?;
    // The second run reports the same rows again, which the next step must not take for its own.
    stream.wait()?;
    Ok(Outcome { part: input.value.with_values(values), undecided: Some(open) })
}

/// The kernel's words for an item, if it has any.
fn translate(item: &Item, printer: &TimePrinter) -> Option<Vec<u32>> {
    let bytes = |text: &str| Some(text.bytes().map(u32::from).collect());
    let dotted = |field| Some(vec![b'.'.into(), field]);
    let is = |format| StrftimeItems::new(format).next().as_ref() == Some(item);
    let field = match item {
        Item::Literal(text) | Item::Space(text) => return bytes(text),
        Item::Numeric(number, Pad::Zero) => match number {
            Numeric::Year => YEAR,
            Numeric::YearMod100 => YEAR_OF_CENTURY,
            Numeric::Month => MONTH,
            Numeric::Day => DAY,
            Numeric::Ordinal => DAY_OF_YEAR,
            Numeric::Hour => HOUR,
            Numeric::Minute => MINUTE,
            Numeric::Second => SECOND,
            Numeric::Nanosecond => NANOS,
            _ => return None,
        },
        Item::Fixed(Fixed::ShortMonthName) => MONTH_NAME,
        Item::Fixed(Fixed::Nanosecond) => SHORTEST_FRACTION,
        Item::Fixed(Fixed::Nanosecond3) => return dotted(MILLIS),
        Item::Fixed(Fixed::Nanosecond6) => return dotted(MICROS),
        Item::Fixed(Fixed::Nanosecond9) => return dotted(NANOS),
        // Every row has the same offset.
        Item::Fixed(Fixed::TimezoneOffset | Fixed::TimezoneOffsetColon) => {
            let time = DateTime::UNIX_EPOCH.with_timezone(&printer.offset());
            return bytes(&time.format_with_items([item].into_iter()).to_string());
        }
        // chrono has no public name for these.
        _ if is("%3f") => MILLIS,
        _ if is("%6f") => MICROS,
        _ if is("%9f") => NANOS,
        _ => return None,
    };
    Some(vec![field])
}

#[cfg(test)]
simulated_driver::same_in_cuda! {
    "print.cu": YEAR, YEAR_OF_CENTURY, MONTH, MONTH_NAME, DAY, DAY_OF_YEAR, HOUR, MINUTE, SECOND,
        MILLIS, MICROS, NANOS, SHORTEST_FRACTION;
}
