//! Runs of host rows that one thread copies to the device.

use arrow_array::{Array, ArrayRef, GenericStringArray, OffsetSizeTrait, StringViewArray};
use arrow_buffer::{NullBuffer, NullBufferBuilder};
use arrow_data::{ByteView, MAX_INLINE_VIEW_LEN};

use crate::gpu::interface::GpuResult;
use crate::gpu::stream::Writer;
use crate::layout::Rows;

/// Slices of consecutive batches, of one string layout.
#[derive(Default)]
pub(super) struct Chunk {
    pub slices: Vec<ArrayRef>,
    pub rows: usize,
}

/// Cuts the batches at row edges into chunks that weigh `limit` at most, or hold one row. Unless
/// `exact`, views are weighed by a sample.
pub(super) fn cut(batches: &[Rows], limit: usize, exact: bool) -> Vec<Chunk> {
    let (mut chunks, mut room) = (Vec::<Chunk>::new(), 0_usize);
    for batch in batches {
        for run in if exact { batch.exact_runs(limit) } else { batch.runs(limit) } {
            let slice = batch.slice(run.clone());
            let weight = if exact { batch.weight(run) } else { rows_of(&slice).estimated_weight() };
            if weight > room {
                chunks.push(Chunk::default());
                room = limit;
            }
            room = room.saturating_sub(weight);
            let chunk = chunks.last_mut().expect("every row has weight, so the first made a chunk");
            chunk.rows += slice.len();
            chunk.slices.push(slice);
        }
    }
    chunks
}

/// The nulls of the arrays, end to end.
pub(super) fn joined_nulls<'a>(arrays: impl Iterator<Item = &'a dyn Array>) -> Option<NullBuffer> {
    let arrays: Vec<_> = arrays.collect();
    if let [only] = arrays[..] {
        return only.nulls().filter(|nulls| nulls.null_count() > 0).cloned();
    }
    let mut joined = NullBufferBuilder::new(arrays.iter().map(|array| array.len()).sum());
    for array in arrays {
        match array.nulls() {
            Some(nulls) => joined.append_buffer(nulls),
            None => joined.append_n_non_nulls(array.len()),
        }
    }
    joined.finish()
}

fn rows_of(slice: &ArrayRef) -> Rows<'_> {
    Rows::of(slice).expect("it is a slice of strings")
}

impl Chunk {
    pub(super) fn text_bytes(&self) -> usize {
        self.slices.iter().map(|slice| rows_of(slice).text_bytes(0..slice.len())).sum()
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
        self.slices.iter().try_for_each(|slice| match rows_of(slice) {
            Rows::Utf8(array) => write_starts(writer, array, &mut base),
            Rows::LargeUtf8(array) => write_starts(writer, array, &mut base),
            Rows::Utf8View(array) => write_viewed_starts(writer, array, &mut base),
        })
    }
}

fn text_of<O: OffsetSizeTrait>(array: &GenericStringArray<O>) -> &[u8] {
    let offsets = array.value_offsets();
    &array.value_data()[offsets[0].as_usize()..offsets[array.len()].as_usize()]
}

fn write_starts<O: OffsetSizeTrait>(
    writer: &mut Writer,
    array: &GenericStringArray<O>,
    base: &mut u32,
) -> GpuResult<()> {
    let starts = &array.value_offsets()[..array.len()];
    let shift = base.wrapping_sub(array.value_offsets()[0].as_usize() as u32);
    *base += text_of(array).len() as u32;
    writer.write_mapped(starts, |_, start| (start.as_usize() as u32).wrapping_add(shift))
}

/// A view under a null may be garbage, so it counts as empty.
fn write_viewed_starts(
    writer: &mut Writer,
    array: &StringViewArray,
    base: &mut u32,
) -> GpuResult<()> {
    let nulls = array.nulls();
    writer.write_mapped(array.views(), |row, view| {
        let length = if nulls.is_none_or(|nulls| nulls.is_valid(row)) { *view as u32 } else { 0 };
        *base += length;
        *base - length
    })
}

/// Rows that lie end to end in a data buffer, as most do, are copied as one.
fn write_viewed_text(writer: &mut Writer, array: &StringViewArray) -> GpuResult<()> {
    let (nulls, buffers) = (array.nulls(), array.data_buffers());
    let mut run = ByteView::default();
    let write_run = |writer: &mut Writer, run: ByteView| match run.length {
        0 => Ok(()),
        length => writer
            .write(&buffers[run.buffer_index as usize][run.offset as usize..][..length as usize]),
    };
    for (row, raw) in array.views().iter().enumerate() {
        let view = ByteView::from(*raw);
        if nulls.is_some_and(|nulls| nulls.is_null(row)) {
            continue;
        }
        if view.length <= MAX_INLINE_VIEW_LEN {
            write_run(writer, std::mem::take(&mut run))?;
            writer.write(&raw.to_le_bytes()[4..][..view.length as usize])?;
        } else if view.buffer_index == run.buffer_index
            && Some(view.offset) == run.offset.checked_add(run.length)
        {
            run.length += view.length;
        } else {
            write_run(writer, std::mem::replace(&mut run, view))?;
        }
    }
    write_run(writer, run)
}
