//! Text to integers, floats and timestamps.

use arrow_buffer::ToByteSlice;
use chrono::format::{Fixed, Item, Numeric};
use gpu_arrow_strings_kernels::POWERS_OF_FIVE;

use super::{OpenRows, Outcome, Undecided};
use crate::gpu::column::{Part, TextColumn, Values};
use crate::gpu::interface::{GpuError, GpuResult};
use crate::gpu::memory::Address;
use crate::gpu::stream::{Grid, Stream, kernels, mirror};
use crate::reason::CpuReason;

mirror! {
    struct Parsed {
        values: Address,
        validity: Address,
        undecided: Undecided,
    }
}

kernels! { parse:
    PARSE_INTEGERS(TextColumn, Parsed);
    PARSE_FLOATS(TextColumn, Parsed, Address);
    PARSE_TIMESTAMPS(TextColumn, Parsed, Address, u32);
}

/// As in the kernel, after the bytes.
#[derive(Clone, Copy)]
enum Field {
    Space = 256,
    Year,
    Month,
    Day,
    Hour,
    Minute,
    Second,
    MonthName,
    Fraction,
    Zone,
}

pub(crate) fn integers(stream: &mut Stream, input: &Part) -> GpuResult<Outcome> {
    parse(stream, input, |stream, grid, out| {
        stream.launch(PARSE_INTEGERS, grid, (input.text(), out))
    })
}

pub(crate) fn floats(stream: &mut Stream, input: &Part) -> GpuResult<Outcome> {
    let fives = stream.table(POWERS_OF_FIVE)?;
    parse(stream, input, |stream, grid, out| {
        stream.launch(PARSE_FLOATS, grid, (input.text(), out, fives))
    })
}

pub(crate) fn timestamps(stream: &mut Stream, format: &[Item], input: &Part) -> GpuResult<Outcome> {
    let words = translate(format).ok_or(GpuError::Declined(CpuReason::PatternTooLarge))?;
    let (format, length) = (stream.constant(words.to_byte_slice())?, words.len() as u32);
    parse(stream, input, |stream, grid, out| {
        stream.launch(PARSE_TIMESTAMPS, grid, (input.text(), out, format, length))
    })
}

fn parse(
    stream: &mut Stream,
    input: &Part,
    launch: impl FnOnce(&mut Stream, Grid, Parsed) -> GpuResult<()>,
) -> GpuResult<Outcome> {
    let rows = input.rows;
    let (data, validity, open) =
        (stream.bytes(rows as usize * 8)?, stream.bits(rows)?, stream.zeroed_bits(rows)?);
    let out = Parsed {
        values: data.address(),
        validity: validity.address(),
        undecided: Undecided::new(stream, Some(&open)),
    };
    launch(stream, Grid::threads(rows), out)?;
    stream.wait()?;
    let part = Part { rows, validity: Some(validity), values: Values::Numbers { data, width: 8 } };
    Ok(Outcome { part, undecided: Some(OpenRows::at_work_limit(open)) })
}

/// `None` if the kernel lacks one of its fields, or one comes twice and would have to agree.
fn translate(format: &[Item]) -> Option<Vec<u32>> {
    let (mut words, mut seen) = (Vec::new(), 0_u32);
    for item in format {
        let field = match item {
            Item::OwnedLiteral(text) => {
                words.extend(text.bytes().map(u32::from));
                continue;
            }
            Item::OwnedSpace(_) => Field::Space,
            Item::Numeric(Numeric::Year, _) => Field::Year,
            Item::Numeric(Numeric::Month, _) => Field::Month,
            Item::Numeric(Numeric::Day, _) => Field::Day,
            Item::Numeric(Numeric::Hour, _) => Field::Hour,
            Item::Numeric(Numeric::Minute, _) => Field::Minute,
            Item::Numeric(Numeric::Second, _) => Field::Second,
            Item::Fixed(Fixed::ShortMonthName) => Field::MonthName,
            Item::Fixed(Fixed::Nanosecond) => Field::Fraction,
            Item::Fixed(Fixed::TimezoneOffset | Fixed::TimezoneOffsetColon) => Field::Zone,
            _ => return None,
        };
        let bit = match field {
            Field::Space => 0,
            Field::MonthName => 1 << (Field::Month as u32 % 32),
            other => 1 << (other as u32 % 32),
        };
        seen = Some(seen | bit).filter(|_| seen & bit == 0)?;
        words.push(field as u32);
    }
    Some(words)
}
