//! Writing slices of strings, in any layout, as the device's text and offsets.

use arrow_array::{Array, ArrayRef, GenericStringArray, OffsetSizeTrait, StringViewArray};
use arrow_data::{ByteView, MAX_INLINE_VIEW_LEN};

use crate::column::layout::Rows;
use crate::gpu::GpuResult;
use crate::gpu::stream::Writer;

pub(super) fn text_bytes(slices: &[ArrayRef]) -> usize {
    slices.iter().map(|slice| rows_of(slice).text_bytes(0..slice.len())).sum()
}

pub(super) fn write_text(writer: &mut Writer, slices: &[ArrayRef]) -> GpuResult<()> {
    slices.iter().try_for_each(|slice| match rows_of(slice) {
        Rows::Utf8(array) => writer.write(text_of(array)),
        Rows::LargeUtf8(array) => writer.write(text_of(array)),
        Rows::Utf8View(array) => write_viewed_text(writer, array),
    })
}

/// Writes where each row starts, the first at `base`.
pub(super) fn write_starts(
    writer: &mut Writer,
    slices: &[ArrayRef],
    mut base: u32,
) -> GpuResult<()> {
    slices.iter().try_for_each(|slice| match rows_of(slice) {
        Rows::Utf8(array) => write_offsets(writer, array, &mut base),
        Rows::LargeUtf8(array) => write_offsets(writer, array, &mut base),
        Rows::Utf8View(array) => write_viewed_starts(writer, array, &mut base),
    })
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
