//! Writing slices of strings, in any layout, as the device's text and offsets.

use arrow_array::{Array, ArrayRef, GenericStringArray, OffsetSizeTrait};

use super::views::{add_starts, write_viewed_text};
use crate::column::layout::Rows;
use crate::gpu::GpuResult;
use crate::gpu::stream::Writer;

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
