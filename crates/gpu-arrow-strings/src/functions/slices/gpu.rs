//! Cutting, padding and joining rows: list the byte ranges, sum them, copy.

use arrow_buffer::ToByteSlice;

use super::{Pad, Side, Substring, Trim};
use crate::functions::search::gpu::{char_length_in, characters, has_literal_in};
use crate::gpu::column::{Part, TextColumn, Values, padded};
use crate::gpu::memory::{Address, Buffer};
use crate::gpu::primitives::gather::{FROM_CONSTANTS, Placement, Ranges, addressable};
use crate::gpu::primitives::masks::{self, Ranked, RankedBits};
use crate::gpu::primitives::{OFFSETS, Outcome};
use crate::gpu::stream::{Grid, Stream, Writer, kernels, mirror};
use crate::gpu::{GpuResult, OnGpu};
use crate::pattern::{Anchor, Literal};

mirror! {
    struct Trimmed {
        first_bytes: Address,
        wide: Address,
        wide_count: u32,
    }
}

kernels! { slices:
    SLICES_MARK_KEPT(TextColumn, Trimmed, Address);
    SLICES_TRIM_RANGES(Ranges, TextColumn, Ranked, u32, u32);
    SLICES_STRIP_RANGES(Ranges, TextColumn, Address, u32, u32);
    SLICES_SUBSTRING_RANGES(Ranges, TextColumn, Ranked, i64, u32);
    SLICES_PAD_RANGES(Ranges, TextColumn, Address, u32, u32, u32);
    SLICES_ZFILL_RANGES(Ranges, TextColumn, Address, u32);
    SLICES_CONCAT_RANGES(Ranges, Address, u32, Address);
    SLICES_LENGTHS(Address, u32, Address);
}

pub(crate) fn trim(stream: &mut Stream, trim: &Trim, input: &Part) -> GpuResult<Outcome> {
    let (column, mut first_bytes, mut wide) = (input.text(), [0_u32; 8], Vec::new());
    for c in trim.characters() {
        let byte = usize::from(c.encode_utf8(&mut [0; 4]).as_bytes()[0]);
        first_bytes[byte / 32] |= 1 << (byte % 32);
        wide.extend((!c.is_ascii()).then_some(u32::from(*c)));
    }
    let set = Trimmed {
        first_bytes: stream.constant(first_bytes.to_byte_slice())?,
        wide: stream.constant(wide.to_byte_slice())?,
        wide_count: wide.len() as u32,
    };
    let bits = stream.bits(column.bytes + 1)?;
    stream.launch(
        SLICES_MARK_KEPT,
        Grid::threads(column.bytes / 32 + 1),
        (column, set, bits.address()),
    )?;
    let kept = RankedBits::new(stream, bits, column.bytes)?;
    let placed = Placement::of_ranges(stream, column.rows.into(), |stream, out| {
        let (at_start, at_end) =
            ((trim.side != Side::End).into(), (trim.side != Side::Start).into());
        stream.launch(
            SLICES_TRIM_RANGES,
            Grid::threads(column.rows),
            (out, column, kept.ranked(), at_start, at_end),
        )
    })?;
    placed.into_strings(stream, input.validity.clone(), column).map(Outcome::from)
}

pub(crate) fn strip(stream: &mut Stream, affix: &Literal, input: &Part) -> GpuResult<Outcome> {
    let (column, length) = (input.text(), affix.text.len() as u32);
    let found = has_literal_in(stream, affix, column)?;
    let (head, tail) = if affix.anchor == Anchor::Start { (length, 0) } else { (0, length) };
    let placed = Placement::of_ranges(stream, column.rows.into(), |stream, out| {
        let arguments = (out, column, found.address(), head, tail);
        stream.launch(SLICES_STRIP_RANGES, Grid::threads(column.rows), arguments)
    })?;
    placed.into_strings(stream, input.validity.clone(), column).map(Outcome::from)
}

pub(crate) fn substring(
    stream: &mut Stream,
    substring: &Substring,
    input: &Part,
) -> GpuResult<Outcome> {
    let column = input.text();
    let characters = characters(stream, column)?;
    let placed = Placement::of_ranges(stream, column.rows.into(), |stream, out| {
        let length = substring.length.try_into().unwrap_or(u32::MAX);
        let arguments = (out, column, characters.ranked(), substring.start, length);
        stream.launch(SLICES_SUBSTRING_RANGES, Grid::threads(column.rows), arguments)
    })?;
    placed.into_strings(stream, input.validity.clone(), column).map(Outcome::from)
}

pub(crate) fn pad(stream: &mut Stream, pad: &Pad, input: &Part) -> GpuResult<Outcome> {
    let (column, fill_bytes) = (input.text(), pad.fill.len_utf8());
    let lengths = char_length_in(stream, column)?;
    let placed = Placement::of_ranges(stream, 2 * u64::from(column.rows), |stream, out| {
        let arguments = (
            out,
            column,
            lengths.address(),
            pad.width as u32,
            fill_bytes as u32,
            pad.at_end.into(),
        );
        stream.launch(SLICES_PAD_RANGES, Grid::threads(column.rows), arguments)
    })?;
    let fill = repeated(stream, pad.fill, pad.width.min(placed.bytes as usize / fill_bytes))?;
    Ok(input
        .with_values(placed.join(stream, [column.text, fill], Address::NULL, column.rows, 2)?)
        .into())
}

pub(crate) fn zfill(stream: &mut Stream, width: usize, input: &Part) -> GpuResult<Outcome> {
    let column = input.text();
    let lengths = char_length_in(stream, column)?;
    let placed = Placement::of_ranges(stream, 3 * u64::from(column.rows), |stream, out| {
        let arguments = (out, column, lengths.address(), width as u32);
        stream.launch(SLICES_ZFILL_RANGES, Grid::threads(column.rows), arguments)
    })?;
    let zeros = repeated(stream, '0', width.min(placed.bytes as usize))?;
    let values = placed.join(stream, [column.text, zeros], Address::NULL, column.rows, 3)?;
    Ok(input.with_values(values).into())
}

/// At least `count` times `fill`. A long run is doubled on the device, and not sent.
fn repeated(stream: &mut Stream, fill: char, count: usize) -> GpuResult<Address> {
    const MAX_SENT: usize = 4096;
    let sent = fill.to_string().repeat(count.min(MAX_SENT));
    let start = stream.constant(sent.as_bytes())?;
    if count <= MAX_SENT {
        return Ok(start);
    }
    let size = padded(count * fill.len_utf8());
    let (run, mut done) = (stream.bytes(size)?.address(), sent.len());
    stream.copy_within(start, run, done)?;
    while done < size {
        stream.copy_within(run, run.plus(done), done.min(size - done))?;
        done *= 2;
    }
    Ok(run)
}

pub(crate) fn concat(stream: &mut Stream, call: &OnGpu) -> GpuResult<Outcome> {
    let (rows, count) = (call.rows as u32, call.operands.len() as u32);
    let validity = masks::operands_valid(stream, call)?;
    let columns = Vec::from_iter(call.operands.iter().map(|operand| operand.value.text()));
    // A piece comes from one of two buffers, so more than two operands are first put into one.
    let (sources, bases) = match columns[..] {
        [first, second] => ([first.text, second.text], vec![0, FROM_CONSTANTS]),
        _ => {
            let total = addressable(columns.iter().map(|column| u64::from(column.bytes)).sum())?;
            let pool = stream.bytes(padded(total as usize))?;
            let (pool, mut bases, mut at) = (stream.hold(pool), Vec::new(), 0);
            for (number, column) in columns.iter().enumerate() {
                // Any text has this much padding, and the gather reads no further.
                let padding = if number + 1 == columns.len() { 64 } else { 0 };
                stream.copy_within(
                    column.text,
                    pool.plus(at as usize),
                    column.bytes as usize + padding,
                )?;
                bases.push(at);
                at += column.bytes;
            }
            ([pool, Address::NULL], bases)
        }
    };
    // Each is a `Joined` of the kernel.
    let joined =
        columns.iter().zip(bases).zip(&call.operands).flat_map(|((column, base), operand)| {
            [column.offsets.0, u64::from(base) | u64::from(!operand.is_constant) << 32]
        });
    let (joined, operands) = (Vec::from_iter(joined), stream.bytes(columns.len() * 16)?);
    Writer::run(stream, operands.address(), columns.len() * 16, |writer| {
        writer.write(joined.to_byte_slice())
    })?;
    let placed =
        Placement::of_ranges(stream, u64::from(rows) * u64::from(count), |stream, out| {
            let arguments = (out, operands.address(), count, Address::of(validity.as_ref()));
            stream.launch(SLICES_CONCAT_RANGES, Grid::threads(rows * count), arguments)
        })?;
    Ok(Part { rows, validity, values: placed.join(stream, sources, Address::NULL, rows, count)? }
        .into())
}

/// The bytes of each string, or the items of each list.
pub(crate) fn lengths(stream: &mut Stream, input: &Part) -> GpuResult<Outcome> {
    let (Values::Text { offsets, .. } | Values::Lists { offsets, .. }) = &input.values else {
        unreachable!("the operand's type was checked");
    };
    Ok(input.with_counts(differences(stream, offsets, input.rows)?).into())
}

pub(crate) fn differences(stream: &mut Stream, offsets: &Buffer, rows: u32) -> GpuResult<Buffer> {
    let out = stream.words(rows)?;
    stream.launch(
        SLICES_LENGTHS,
        Grid::threads(rows.div_ceil(OFFSETS)),
        (offsets.address(), rows, out.address()),
    )?;
    Ok(out)
}
