//! Putting an Arrow array together from parts on the device.

use std::sync::Arc;

use arrow_array::{ArrayRef, BooleanArray, make_array, new_empty_array};
use arrow_buffer::NullBuffer;
use arrow_data::ArrayData;
use arrow_schema::DataType;

use super::Crew;
use super::output::{BitOutput, Output};
use crate::error::{list_overflow, offset_overflow};
use crate::gpu::column::{Part, Values};
use crate::gpu::interface::{GpuError, GpuResult};
use crate::gpu::kernels::export::{self, VIEW_BYTES};
use crate::gpu::memory::{self, Address, Memory};
use crate::gpu::stream::Stream;

/// The rows and text that a result is expected to have in the end.
#[derive(Clone, Copy)]
pub(in crate::gpu) struct Expected {
    pub rows: usize,
    /// Of lists.
    pub items: usize,
    pub bytes: usize,
}

pub(in crate::gpu) struct Sink {
    data_type: DataType,
    rows: usize,
    validity: BitOutput,
    bits: BitOutput,
    /// Numbers, offsets or views.
    fixed: Output,
    /// One for offsets; one a part for views.
    text: Vec<Output>,
    items: Option<Box<Sink>>,
}

impl Sink {
    pub(in crate::gpu) fn new(data_type: &DataType) -> Self {
        let items = match data_type {
            DataType::List(field) => Some(Box::new(Self::new(field.data_type()))),
            _ => None,
        };
        Self {
            data_type: data_type.clone(),
            rows: 0,
            validity: BitOutput::default(),
            bits: BitOutput::default(),
            fixed: Output::default(),
            text: Vec::new(),
            items,
        }
    }

    /// Queues the copies of the next part, which must outlive them.
    pub(in crate::gpu) fn append(
        &mut self,
        stream: &mut Stream,
        part: &Part,
        expected: Expected,
    ) -> GpuResult<()> {
        let rows = part.rows as usize;
        self.rows += rows;
        let validity = part.validity.as_ref().map(memory::Buffer::address);
        self.validity.append(stream, validity, part.rows)?;
        match &part.values {
            Values::Bits(bits) => self.bits.append(stream, Some(bits.address()), part.rows),
            Values::Numbers { data, width } => {
                let wanted = self.data_type.primitive_width().unwrap_or(*width);
                let from = match wanted == *width {
                    true => data.address(),
                    false => export::numbers(stream, data.address(), part.rows, 0, wanted)?,
                };
                self.fixed.append(stream, from, rows * wanted, expected.rows * wanted)
            }
            Values::Text { text, bytes, .. } if self.data_type == DataType::Utf8View => {
                let views = export::views(stream, part.text(), self.text.len())?;
                self.fixed.append(stream, views, rows * VIEW_BYTES, expected.rows * VIEW_BYTES)?;
                self.text.push_mut(Output::default()).append(
                    stream,
                    text.address(),
                    *bytes as usize,
                    0,
                )
            }
            Values::Text { text, offsets, bytes } => {
                self.text.resize_with(1, Output::default);
                let (base, bytes) = (self.text[0].len(), *bytes as usize);
                if self.data_type == DataType::Utf8 && base + bytes > i32::MAX as usize {
                    return Err(GpuError::Call(offset_overflow()));
                }
                self.text[0].append(stream, text.address(), bytes, expected.bytes)?;
                self.append_offsets(stream, offsets.address(), part.rows, base, expected.rows)
            }
            Values::Lists { offsets, items } => {
                let sink = self.items.as_mut().expect("lists go to a sink for lists");
                let base = sink.rows;
                if base + items.rows as usize > i32::MAX as usize {
                    return Err(GpuError::Call(list_overflow()));
                }
                sink.append(stream, items, Expected { rows: expected.items, ..expected })?;
                self.append_offsets(stream, offsets.address(), part.rows, base, expected.rows)
            }
        }
    }

    fn append_offsets(
        &mut self,
        stream: &mut Stream,
        offsets: Address,
        rows: u32,
        base: usize,
        expected_rows: usize,
    ) -> GpuResult<()> {
        let width = if self.data_type == DataType::LargeUtf8 { 8 } else { 4 };
        // A part's first offset is the last of the part before.
        let (offsets, count) =
            if self.fixed.len() == 0 { (offsets, rows + 1) } else { (offsets.plus(4), rows) };
        let from = export::numbers(stream, offsets, count, base, width)?;
        self.fixed.append(stream, from, count as usize * width, (expected_rows + 1) * width)
    }

    /// The array, with `nulls` unless the parts brought their own.
    ///
    /// # Safety
    /// Every `append` must have succeeded, and its stream must have finished without an error.
    pub(in crate::gpu) unsafe fn finish(
        self,
        nulls: Option<NullBuffer>,
        memory: &Memory,
        crew: &Crew,
    ) -> GpuResult<ArrayRef> {
        let Self { data_type, rows, validity, bits, fixed, text, items } = self;
        if rows == 0 {
            return Ok(new_empty_array(&data_type));
        }
        // SAFETY: the caller vouches for the copies. The kernels write ascending offsets, or views
        // within their buffers, and cut text only between characters.
        unsafe {
            let own_nulls = validity.finish(true).map(NullBuffer::new);
            let nulls = own_nulls.or(nulls).filter(|nulls| nulls.null_count() > 0);
            if let Some(bits) = bits.finish(false) {
                return Ok(Arc::new(BooleanArray::new(bits, nulls)));
            }
            let outputs = [fixed].into_iter().chain(text);
            let buffers = outputs.map(|output| output.finish(memory, crew.workers()));
            let items = items.map(|items| items.finish(None, memory, crew)).transpose()?;
            let data = ArrayData::builder(data_type)
                .len(rows)
                .nulls(nulls)
                .buffers(buffers.collect::<GpuResult<_>>()?)
                .child_data(items.iter().map(|items| items.to_data()).collect());
            Ok(make_array(data.build_unchecked()))
        }
    }
}
