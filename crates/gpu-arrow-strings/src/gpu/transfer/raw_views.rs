//! Sending views as they are, for the card to put their rows end to end.
//!
//! For short rows, doing that on the host takes longer than the copy. Here the first and the last long
//! row say which text to send, and a kernel finds out whether that was right.

use std::sync::atomic::Ordering::Relaxed;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, StringViewArray};
use arrow_buffer::{Buffer as HostBuffer, ToByteSlice};
use arrow_data::{ByteView, MAX_INLINE_VIEW_LEN};

use crate::column::sink::VIEW_BYTES;
use crate::gpu::GpuResult;
use crate::gpu::column::{MAX_PART_BYTES, PADDING, Values, padded};
use crate::gpu::memory::Buffer;
use crate::gpu::primitives::import::{SentViews, packed_views};
use crate::gpu::stream::{Stream, Writer};

/// The host packs fewer rows in less time than the launches take.
const MIN_ROWS: usize = 8 << 10;
/// With more text than this for each row, the rows are long enough for the host, or lie far apart.
const MAX_ROW_BYTES: usize = 32;
/// One row in so many is looked at beforehand, so that shuffled rows are not sent in vain.
const SAMPLE_STEP: usize = 127;

/// Some bytes of a data buffer.
struct Stretch {
    from: usize,
    text: HostBuffer,
}

/// A slice, and a stretch of each data buffer from that of its first long row to that of its last.
struct Slice<'a> {
    array: &'a StringViewArray,
    first_buffer: u32,
    stretches: Vec<Stretch>,
}

impl<'a> Slice<'a> {
    fn new(array: &'a StringViewArray) -> Option<Self> {
        let long_view = |row: usize| {
            let view = ByteView::from(array.views()[row]);
            (view.length > MAX_INLINE_VIEW_LEN && array.is_valid(row)).then_some(view)
        };
        let mut slice = Self { array, first_buffer: 0, stretches: Vec::new() };
        let rows = 0..if array.data_buffers().is_empty() { 0 } else { array.len() };
        let Some(first) = rows.clone().find_map(long_view) else { return Some(slice) };
        let last = rows.clone().rev().find_map(long_view)?;
        let used = first.buffer_index as usize..=last.buffer_index as usize;
        let buffers = array.data_buffers().get(used).filter(|own| own.len() <= array.len())?;
        for (place, buffer) in buffers.iter().enumerate() {
            let from = if place == 0 { first.offset as usize } else { 0 };
            let to = match place + 1 == buffers.len() {
                true => last.offset as usize + last.length as usize,
                false => buffer.len(),
            };
            let text = buffer.slice_with_length(from, buffer.get(from..to)?.len());
            slice.stretches.push(Stretch { from, text });
        }
        slice.first_buffer = first.buffer_index;
        let mut sample = rows.step_by(SAMPLE_STEP).filter_map(long_view);
        sample.all(|view| slice.covers(view)).then_some(slice)
    }

    fn covers(&self, view: ByteView) -> bool {
        let own = self.stretches.get(view.buffer_index.wrapping_sub(self.first_buffer) as usize);
        own.is_some_and(|own| {
            (own.from..own.from + own.text.len()).contains(&(view.offset as usize))
        })
    }
}

/// Views on their way to the device: all of them, then the tables of [`SentViews`], then the text.
pub(super) struct RawViews {
    sent: Buffer,
    pub rows: u32,
    slices: u32,
}

impl RawViews {
    /// Queues the copy, if the slices are views that suit it.
    pub(super) fn send(stream: &mut Stream, slices: &[ArrayRef]) -> GpuResult<Option<Self>> {
        let rows: usize = slices.iter().map(|slice| slice.len()).sum();
        let suitable = slices.iter().map(|slice| Slice::new(slice.as_string_view_opt()?));
        let Some(slices) =
            (rows >= MIN_ROWS).then(|| suitable.collect::<Option<Vec<_>>>()).flatten()
        else {
            return Ok(None);
        };
        let stretches = || slices.iter().flat_map(|slice| &slice.stretches);
        let text_at = (rows + slices.len() + stretches().count()) * VIEW_BYTES;
        let bytes = text_at + stretches().map(|own| own.text.len()).sum::<usize>();
        if bytes > MAX_PART_BYTES.min(rows * (VIEW_BYTES + MAX_ROW_BYTES)) {
            return Ok(None);
        }

        let (sent, tables) = (stream.bytes(padded(bytes))?, tables(&slices, text_at));
        stream.device.uploaded_bytes.fetch_add(padded(bytes) as u64, Relaxed);
        Writer::run(stream, sent.address(), padded(bytes), |writer| {
            slices.iter().try_for_each(|slice| writer.write(slice.array.views().inner()))?;
            writer.write(tables.as_flattened().to_byte_slice())?;
            stretches().try_for_each(|own| writer.write(&own.text))?;
            writer.write(&PADDING[..padded(bytes) - bytes])
        })?;
        Ok(Some(Self { sent, rows: rows as u32, slices: slices.len() as u32 }))
    }

    /// `None` if the text of some valid row was not sent.
    pub(super) fn pack(
        self,
        stream: &mut Stream,
        validity: Option<&Buffer>,
    ) -> GpuResult<Option<Values>> {
        let sent = SentViews { views: self.sent.address(), slices: self.slices };
        packed_views(stream, sent, self.rows, validity)
    }
}

/// As `import.cu` reads them: an entry for each slice, and then one for each stretch.
fn tables(slices: &[Slice], text_at: usize) -> Vec<[u32; 4]> {
    let (mut entries, mut of_stretches) = (Vec::new(), Vec::new());
    let (mut row, mut place) = (0, text_at as u32);
    for Slice { array, first_buffer, stretches } in slices {
        let first_entry = (slices.len() + of_stretches.len()) as u32;
        entries.push([row, *first_buffer, first_entry, stretches.len() as u32]);
        row += array.len() as u32;
        for Stretch { from, text } in stretches {
            of_stretches.push([*from as u32, text.len() as u32, place, 0]);
            place += text.len() as u32;
        }
    }
    [entries, of_stretches].concat()
}
