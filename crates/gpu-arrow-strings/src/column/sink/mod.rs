//! Putting one Arrow array together from the results of chunks.
//!
//! Room is reserved chunk by chunk, in order, which is quick. Any threads then fill it, from host
//! arrays or from the device.

mod bits;
mod growing;
mod host;
mod views;

use std::sync::Arc;

use arrow_array::{ArrayRef, BooleanArray, make_array, new_empty_array};
use arrow_buffer::NullBuffer;
use arrow_data::ArrayData;
use arrow_schema::DataType;

use super::memory::BlockPool;
use super::workers::Workers;
use crate::error::{Result, list_overflow, offset_overflow};
pub(crate) use bits::GrowingBits;
use growing::Growing;
pub(crate) use growing::{Forecast, Place};
pub(crate) use host::{HostCopy, Measured, copy_of};

pub(crate) const VIEW_BYTES: usize = 16;

pub(crate) struct Sink {
    data_type: DataType,
    rows: usize,
    /// `None` once a chunk has come that did not know its own.
    null_count: Option<usize>,
    validity: GrowingBits,
    bits: GrowingBits,
    /// Numbers, offsets or views.
    fixed: Growing,
    text: Growing,
    /// A list's items, or a struct's fields.
    children: Vec<Sink>,
}

/// Room for a chunk's text.
pub(crate) struct TextPlace {
    pub place: Place,
    /// What to add to a position in that text to get an offset.
    pub base: usize,
    /// Which data buffer it is part of, for views.
    pub buffer: usize,
}

impl Sink {
    pub(crate) fn new(data_type: &DataType) -> Self {
        let children = match data_type {
            DataType::List(field) => vec![Self::new(field.data_type())],
            DataType::Struct(fields) => fields.iter().map(|f| Self::new(f.data_type())).collect(),
            _ => Vec::new(),
        };
        Self {
            data_type: data_type.clone(),
            rows: 0,
            null_count: Some(0),
            validity: GrowingBits::default(),
            bits: GrowingBits::default(),
            fixed: Growing::default(),
            text: Growing::default(),
            children,
        }
    }

    pub(crate) fn data_type(&self) -> &DataType {
        &self.data_type
    }

    /// Comes first for each chunk, which must add as many bits to the validity that it is given.
    pub(crate) fn add_rows(&mut self, rows: usize, null_count: Option<usize>) -> &mut GrowingBits {
        self.rows += rows;
        self.null_count = self.null_count.zip(null_count).map(|(before, own)| before + own);
        &mut self.validity
    }

    pub(crate) fn booleans(&mut self) -> &mut GrowingBits {
        &mut self.bits
    }

    /// Room for numbers or views.
    pub(crate) fn fixed(&mut self, bytes: usize, forecast: &Forecast) -> Result<Place> {
        self.fixed.reserve(bytes, forecast.by_rows, usize::MAX, forecast)
    }

    pub(crate) fn offset_width(&self) -> usize {
        if self.data_type == DataType::LargeUtf8 { 8 } else { 4 }
    }

    /// Room for the offsets at which these rows end.
    pub(crate) fn ends(&mut self, rows: usize, forecast: &Forecast) -> Result<Place> {
        let width = self.offset_width();
        if self.fixed.len() > 0 {
            return self.fixed(rows * width, forecast);
        }
        let place = self.fixed((rows + 1) * width, forecast)?;
        // SAFETY: the range was just reserved, and its start is not handed on.
        unsafe { place.pointer(width).write_bytes(0, width) };
        Ok(place.after(width))
    }

    pub(crate) fn text(&mut self, bytes: usize, forecast: &Forecast) -> Result<TextPlace> {
        let (before, most) = match self.data_type {
            DataType::Utf8 => (self.text.len(), i32::MAX as usize),
            DataType::Utf8View => (0, i32::MAX as usize),
            _ => (self.text.len(), usize::MAX),
        };
        if before + bytes > most {
            return Err(offset_overflow());
        }
        let place = self.text.reserve(bytes, forecast.by_weight, most, forecast)?;
        let base = if self.data_type == DataType::Utf8View { place.at } else { before };
        Ok(TextPlace { place, base, buffer: self.text.blocks().saturating_sub(1) })
    }

    /// The sink for `count` more items of lists, and the number that it has so far.
    pub(crate) fn items(&mut self, count: usize) -> Result<(&mut Self, usize)> {
        let before = self.children[0].rows;
        i32::try_from(before + count).map_err(|_| list_overflow())?;
        Ok((&mut self.children[0], before))
    }

    pub(crate) fn fields(&mut self) -> &mut [Self] {
        &mut self.children
    }

    /// # Safety
    /// All room that was reserved must have been filled: with ascending offsets, views within
    /// their buffers, and text that is cut only between characters.
    pub(crate) unsafe fn finish(
        self,
        pool: &Arc<BlockPool>,
        workers: &Workers,
    ) -> Result<ArrayRef> {
        let Self { data_type, rows, null_count, validity, bits, fixed, text, children } = self;
        if rows == 0 {
            return Ok(new_empty_array(&data_type));
        }
        // SAFETY: the caller vouches for the contents, and the count of nulls is that of the chunks.
        unsafe {
            let nulls = validity.finish(pool, workers)?.map(|bits| match null_count {
                Some(count) => NullBuffer::new_unchecked(bits, count),
                None => NullBuffer::new(bits),
            });
            let nulls = nulls.filter(|nulls| nulls.null_count() > 0);
            if let Some(bits) = bits.finish(pool, workers)? {
                return Ok(Arc::new(BooleanArray::new(bits, nulls)));
            }
            let mut buffers = Vec::new();
            if !matches!(data_type, DataType::Struct(_)) {
                buffers.push(fixed.join(pool, workers)?);
            }
            match data_type {
                DataType::Utf8View => buffers.extend(text.into_buffers(pool, workers)?),
                DataType::Utf8 | DataType::LargeUtf8 => buffers.push(text.join(pool, workers)?),
                _ => {}
            }
            let children =
                children.into_iter().map(|child| Ok(child.finish(pool, workers)?.to_data()));
            let data = ArrayData::builder(data_type).len(rows).nulls(nulls).buffers(buffers);
            Ok(make_array(data.child_data(children.collect::<Result<_>>()?).build_unchecked()))
        }
    }
}
