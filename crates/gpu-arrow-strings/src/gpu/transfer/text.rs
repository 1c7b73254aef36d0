//! Writing slices of strings, in any layout, as the device's text and offsets.

use std::hint::select_unpredictable;
use std::ops::Range;

use arrow_array::{Array, ArrayRef, GenericStringArray, OffsetSizeTrait, StringViewArray};
use arrow_buffer::bit_chunk_iterator::BitChunks;
use arrow_data::{ByteView, MAX_INLINE_VIEW_LEN};

use crate::column::layout::Rows;
use crate::error::invalid;
use crate::gpu::GpuResult;
use crate::gpu::stream::Writer;

const BLOCK_ROWS: usize = 64;
/// A row of up to this many bytes is copied with what follows it, which the next row overwrites.
const SHORT_BYTES: usize = 32;

pub(super) fn text_bytes(slices: &[ArrayRef]) -> usize {
    slices.iter().map(|slice| rows_of(slice).text_bytes(0..slice.len())).sum()
}

/// Slices of one layout, with the size of their text.
pub(super) struct Measured {
    slices: Vec<ArrayRef>,
    pub bytes: usize,
    /// For views, where each row starts. Reading these 4 bytes a row again is quicker than reading
    /// the views' 16.
    starts: Vec<u32>,
}

impl Measured {
    pub(super) fn new(slices: Vec<ArrayRef>) -> Self {
        let (mut bytes, mut starts) = (0, Vec::new());
        for slice in &slices {
            match rows_of(slice) {
                Rows::Utf8View(array) => add_starts(array, &mut starts, &mut bytes),
                rows => bytes += rows.bytes(),
            }
        }
        Self { slices, bytes, starts }
    }

    pub(super) fn rows(&self) -> usize {
        self.slices.iter().map(|slice| slice.len()).sum()
    }

    pub(super) fn write_text(&self, writer: &mut Writer) -> GpuResult<()> {
        self.slices.iter().try_for_each(|slice| match rows_of(slice) {
            Rows::Utf8(array) => writer.write(text_of(array)),
            Rows::LargeUtf8(array) => writer.write(text_of(array)),
            Rows::Utf8View(array) => write_viewed_text(writer, array),
        })
    }

    /// Writes where each row starts, the first at `base`.
    pub(super) fn write_starts(&self, writer: &mut Writer, mut base: u32) -> GpuResult<()> {
        writer.write_mapped(&self.starts, |_, start| base + start)?;
        self.slices.iter().try_for_each(|slice| match rows_of(slice) {
            Rows::Utf8(array) => write_offsets(writer, array, &mut base),
            Rows::LargeUtf8(array) => write_offsets(writer, array, &mut base),
            Rows::Utf8View(_) => Ok(()),
        })
    }
}

fn rows_of(slice: &ArrayRef) -> Rows<'_> {
    Rows::of(slice).expect("it is a slice of strings")
}

fn text_of<O: OffsetSizeTrait>(array: &GenericStringArray<O>) -> &[u8] {
    let offsets = array.value_offsets();
    &array.value_data()[offsets[0].as_usize()..offsets[array.len()].as_usize()]
}

fn write_offsets<O: OffsetSizeTrait>(
    writer: &mut Writer,
    array: &GenericStringArray<O>,
    base: &mut u32,
) -> GpuResult<()> {
    let starts = &array.value_offsets()[..array.len()];
    let shift = base.wrapping_sub(array.value_offsets()[0].as_usize() as u32);
    *base += text_of(array).len() as u32;
    writer.write_mapped(starts, |_, start| (start.as_usize() as u32).wrapping_add(shift))
}

/// The views in blocks, each with the number of its first row and a bit for each valid one. A view
/// under a null may be garbage, so it counts as empty.
fn blocks(array: &StringViewArray) -> impl Iterator<Item = (usize, &[u128], u64)> {
    array.views().chunks(BLOCK_ROWS).zip((0..).step_by(BLOCK_ROWS)).map(|(views, first)| {
        let valid = array.nulls().map_or(u64::MAX, |nulls| {
            let bits = BitChunks::new(nulls.validity(), nulls.offset() + first, views.len());
            bits.iter().next().unwrap_or_else(|| bits.remainder_bits())
        });
        (first, views, valid)
    })
}

fn length_of(view: u128, place: usize, valid: u64) -> u32 {
    view as u32 * (valid >> place & 1) as u32
}

/// The starts wrap around if the text is too large for a part, which is then refused.
fn add_starts(array: &StringViewArray, starts: &mut Vec<u32>, bytes: &mut usize) {
    starts.reserve(array.len());
    let mut end = *bytes;
    for (_, views, valid) in blocks(array) {
        starts.extend(views.iter().enumerate().map(|(place, view)| {
            let start = end;
            end += length_of(*view, place, valid) as usize;
            start as u32
        }));
    }
    *bytes = end;
}

/// The bytes from `start` on, which must be `length` or more. Another library's views come unchecked.
fn viewed(buffer: &[u8], start: usize, length: usize) -> GpuResult<&[u8]> {
    let rest = buffer.get(start..).filter(|rest| rest.len() >= length);
    rest.ok_or_else(|| invalid("the column is ill-formed: a view leaves its buffer").into())
}

/// Long rows that lie end to end in a data buffer, as most do, are copied as one.
fn write_viewed_text(writer: &mut Writer, array: &StringViewArray) -> GpuResult<()> {
    let (buffers, mut run) = (array.data_buffers(), ByteView::default());
    let mut gathered = [0; BLOCK_ROWS * SHORT_BYTES];
    let write_run = |writer: &mut Writer, run: ByteView| match run.length as usize {
        0 => Ok(()),
        length => {
            let buffer = buffers.get(run.buffer_index as usize).map_or(&[][..], |own| own);
            writer.write(&viewed(buffer, run.offset as usize, length)?[..length])
        }
    };
    for (first, views, valid) in blocks(array) {
        let is_inline = |view: &&u128| (1..=MAX_INLINE_VIEW_LEN).contains(&(**view as u32));
        if views.iter().filter(is_inline).count() > 0 {
            write_run(writer, std::mem::take(&mut run))?;
            gather(writer, array, first..first + views.len(), valid, &mut gathered)?;
            continue;
        }
        for (place, raw) in views.iter().enumerate() {
            let view = ByteView::from(*raw);
            if length_of(*raw, place, valid) == 0 {
                continue;
            }
            if view.buffer_index == run.buffer_index
                && Some(view.offset) == run.offset.checked_add(run.length)
            {
                run.length += view.length;
            } else {
                write_run(writer, std::mem::replace(&mut run, view))?;
            }
        }
    }
    write_run(writer, run)
}

/// Writes a block of rows, some of which lie in their views. No branch depends on which do, or on how
/// long a short row is, since either would be mispredicted for every other row.
fn gather(
    writer: &mut Writer,
    array: &StringViewArray,
    rows: Range<usize>,
    valid: u64,
    gathered: &mut [u8; BLOCK_ROWS * SHORT_BYTES],
) -> GpuResult<()> {
    let (buffers, inline, mut filled) = (array.data_buffers(), array.views().inner().as_slice(), 0);
    for (place, raw) in array.views()[rows.clone()].iter().enumerate() {
        let (view, length) = (ByteView::from(*raw), length_of(*raw, place, valid) as usize);
        let is_inline = length <= MAX_INLINE_VIEW_LEN as usize;
        let buffer = buffers.get(select_unpredictable(is_inline, 0, view.buffer_index as usize));
        let source = select_unpredictable(is_inline, inline, buffer.map_or(&[], |own| own));
        let start = 16 * (rows.start + place) + 4;
        let text =
            viewed(source, select_unpredictable(is_inline, start, view.offset as usize), length)?;
        match text.first_chunk::<SHORT_BYTES>() {
            Some(with_more) if length <= SHORT_BYTES => {
                gathered[filled..][..SHORT_BYTES].copy_from_slice(with_more);
                filled += length;
            }
            _ => {
                writer.write(&gathered[..std::mem::take(&mut filled)])?;
                writer.write(&text[..length])?;
            }
        }
    }
    writer.write(&gathered[..filled])
}
