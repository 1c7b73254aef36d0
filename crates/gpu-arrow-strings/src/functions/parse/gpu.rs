//! Text to integers, floats and timestamps.

use std::iter::repeat_n;

use arrow_buffer::ToByteSlice;
use gpu_arrow_strings_kernels::POWERS_OF_FIVE;

use super::format::{self, Item, TimeFormat};
use crate::gpu::column::{Part, TextColumn, Values};
use crate::gpu::memory::Address;
use crate::gpu::primitives::{Outcome, Undecided};
use crate::gpu::stream::{Grid, Stream, kernels, mirror};
use crate::gpu::{GpuError, GpuResult};
use crate::reason::CpuReason;

mirror! {
    struct Parsed {
        values: Address,
        validity: Address,
        undecided: Undecided,
        is_strict: u32,
    }

    struct UsualStart {
        pairs: Address,
        bytes: u32,
        fields: u32,
        year: u32,
        month: u32,
        day: u32,
        hour: u32,
        minute: u32,
        second: u32,
    }
}

kernels! { parse:
    PARSE_INTEGERS(TextColumn, Parsed);
    PARSE_FLOATS(TextColumn, Parsed, Address);
    PARSE_TIMESTAMPS(TextColumn, Parsed, Address, u32, UsualStart);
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
    DottedFraction,
    Zone,
}

pub(crate) fn integers(stream: &mut Stream, input: &Part, is_strict: bool) -> GpuResult<Outcome> {
    parse(stream, input, is_strict, |stream, grid, out| {
        stream.launch(PARSE_INTEGERS, grid, (input.text(), out))
    })
}

pub(crate) fn floats(stream: &mut Stream, input: &Part, is_strict: bool) -> GpuResult<Outcome> {
    let fives = stream.table(POWERS_OF_FIVE)?;
    parse(stream, input, is_strict, |stream, grid, out| {
        stream.launch(PARSE_FLOATS, grid, (input.text(), out, fives))
    })
}

pub(crate) fn timestamps(
    stream: &mut Stream,
    format: &TimeFormat,
    input: &Part,
    is_strict: bool,
) -> GpuResult<Outcome> {
    let words = translate(format).ok_or(GpuError::Declined(CpuReason::PatternTooLarge))?;
    let (format, length) = (stream.constant(words.to_byte_slice())?, words.len() as u32);
    let usual = usual_start(stream, &words)?;
    parse(stream, input, is_strict, |stream, grid, out| {
        stream.launch(PARSE_TIMESTAMPS, grid, (input.text(), out, format, length, usual))
    })
}

/// The words of a format up to the last number that always has the same place.
fn usual_start(stream: &mut Stream, words: &[u32]) -> GpuResult<UsualStart> {
    // A byte, and 0x7F less the most that it may differ by.
    const DIGIT: (u8, u8) = (b'0', 0x7F - 9);
    let literal = |byte| (byte, 0x7F);
    let (mut text, mut places, mut bytes, mut fields) = (Vec::new(), [u32::MAX; 6], 0, 0);
    for (index, &word) in words.iter().enumerate() {
        if word == Field::Space as u32 {
            text.push(literal(b' '));
        } else if let Ok(byte) = u8::try_from(word) {
            text.push(literal(byte));
        } else if let Some(place) = places.get_mut((word - Field::Year as u32) as usize) {
            *place = text.len() as u32;
            text.extend(repeat_n(DIGIT, if word == Field::Year as u32 { 4 } else { 2 }));
            (bytes, fields) = (text.len(), index as u32 + 1);
        } else {
            break;
        }
    }
    text.resize((bytes + 1).next_multiple_of(4), literal(0));
    let pair = |word: &[(u8, u8); 4]| [word.map(|byte| byte.0), word.map(|byte| byte.1)];
    let pairs: Vec<u8> = text.as_chunks().0.iter().flat_map(pair).flatten().collect();
    let (pairs, bytes) = (stream.constant(&pairs)?, bytes as u32);
    let [year, month, day, hour, minute, second] = places;
    Ok(UsualStart { pairs, bytes, fields, year, month, day, hour, minute, second })
}

fn parse(
    stream: &mut Stream,
    input: &Part,
    is_strict: bool,
    launch: impl FnOnce(&mut Stream, Grid, Parsed) -> GpuResult<()>,
) -> GpuResult<Outcome> {
    let rows = input.rows;
    let (data, validity, open) =
        (stream.bytes(rows as usize * 8)?, stream.bits(rows)?, stream.zeroed_bits(rows)?);
    let out = Parsed {
        values: data.address(),
        validity: validity.address(),
        undecided: Undecided::new(stream, Some(&open)),
        is_strict: is_strict.into(),
    };
    launch(stream, Grid::threads(rows), out)?;
    stream.wait()?;
    let part = Part { rows, validity: Some(validity), values: Values::Numbers { data, width: 8 } };
    Ok(Outcome { part, undecided: Some(open) })
}

/// `None` if the kernel lacks one of its fields, or one comes twice and would have to agree.
fn translate(format: &TimeFormat) -> Option<Vec<u32>> {
    let mut seen = [false; format::Field::COUNT];
    let word = |item: &Item| {
        if item.field().is_some_and(|field| std::mem::replace(&mut seen[field as usize], true)) {
            return None;
        }
        let field = match *item {
            Item::Byte(byte) => return Some(byte.into()),
            Item::Space => Field::Space,
            Item::Number(number) => match number.field {
                format::Field::Year => Field::Year,
                format::Field::Month => Field::Month,
                format::Field::Day => Field::Day,
                format::Field::Hour => Field::Hour,
                format::Field::Minute => Field::Minute,
                format::Field::Second => Field::Second,
                _ => return None,
            },
            Item::MonthName => Field::MonthName,
            Item::Fraction { most: 9, is_exact: false } => Field::Fraction,
            Item::DottedFraction { exactly: None } => Field::DottedFraction,
            Item::Offset => Field::Zone,
            _ => return None,
        };
        Some(field as u32)
    };
    format.items.iter().map(word).collect()
}
