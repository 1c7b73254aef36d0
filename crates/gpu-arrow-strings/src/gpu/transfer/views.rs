//! Putting the rows of views end to end on the host, as they are staged.

use std::hint::select_unpredictable;
use std::ops::Range;

use arrow_array::{Array, StringViewArray};
use arrow_buffer::Buffer;
use arrow_buffer::bit_chunk_iterator::BitChunks;
use arrow_data::{ByteView, MAX_INLINE_VIEW_LEN};

use crate::error::invalid;
use crate::gpu::GpuResult;
use crate::gpu::stream::Writer;

const BLOCK_ROWS: usize = 64;
/// A row of up to this many bytes is copied with what follows it, which the next row overwrites.
const SHORT_BYTES: usize = 32;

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
pub(super) fn add_starts(array: &StringViewArray, starts: &mut Vec<u32>, bytes: &mut usize) {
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
pub(super) fn write_viewed_text(writer: &mut Writer, array: &StringViewArray) -> GpuResult<()> {
    let (buffers, mut run) = (array.data_buffers(), ByteView::default());
    let mut gathered = [0; BLOCK_ROWS * SHORT_BYTES];
    let write_run = |writer: &mut Writer, run: ByteView| match run.length as usize {
        0 => Ok(()),
        length => {
            let buffer = buffers.get(run.buffer_index as usize).map_or(&[][..], |own| own);
            writer.write(&viewed(buffer, run.offset as usize, length)?[..length])
        }
    };
    let is_scattered = is_scattered(array);
    for (first, views, valid) in blocks(array) {
        if is_scattered {
            let ahead = array.views()[first + views.len()..].iter().take(BLOCK_ROWS);
            ahead.for_each(|view| prefetch_text(*view, buffers));
        }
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

/// Whether most long rows lie far from the one before, as after a sort or a join. The first few decide.
fn is_scattered(array: &StringViewArray) -> bool {
    const NEAR_BYTES: u32 = 4 << 10;
    let sample = array.views().iter().take(4 * BLOCK_ROWS).map(|raw| ByteView::from(*raw));
    let long = Vec::from_iter(sample.filter(|view| view.length > MAX_INLINE_VIEW_LEN));
    let is_far = |[before, own]: &&[ByteView; 2]| {
        before.buffer_index != own.buffer_index
            || before.offset.saturating_add(before.length).abs_diff(own.offset) > NEAR_BYTES
    };
    2 * long.array_windows().filter(is_far).count() > long.len()
}

/// Asks for a row's first three cache lines, whose misses would otherwise come one after another.
/// The view may be garbage.
fn prefetch_text(raw: u128, buffers: &[Buffer]) {
    let view = ByteView::from(select_unpredictable(raw as u32 > MAX_INLINE_VIEW_LEN, raw, 0));
    let Some(buffer) = buffers.get(view.buffer_index as usize) else { return };
    let last = (view.length as usize).max(SHORT_BYTES) - 1;
    for within in [0, last.min(64), last.min(128)] {
        prefetch(buffer.as_ptr().wrapping_add(view.offset as usize + within));
    }
}

#[cfg(target_arch = "x86_64")]
fn prefetch(byte: *const u8) {
    use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
    // SAFETY: every x86-64 processor has the instruction, and it never faults.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(byte.cast()) }
}

#[cfg(not(target_arch = "x86_64"))]
fn prefetch(_byte: *const u8) {}
