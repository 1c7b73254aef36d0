//! Adding host arrays to a sink.

use std::ptr::copy_nonoverlapping;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, GenericStringArray, OffsetSizeTrait, StringViewArray};
use arrow_buffer::{BooleanBuffer, Buffer, OffsetBuffer};
use arrow_data::{ByteView, MAX_INLINE_VIEW_LEN};
use arrow_schema::DataType;

use super::{Forecast, Place, Sink, TextPlace, VIEW_BYTES};
use crate::column::layout::fixed_bytes;
use crate::column::memory::BlockPool;
use crate::column::workers::Workers;
use crate::error::Result;

/// Fills some room that was reserved.
pub(crate) type HostCopy = Box<dyn FnOnce() + Send>;

/// A slice's rows in buffers of their own.
pub(crate) fn copy_of(
    array: &dyn Array,
    pool: &Arc<BlockPool>,
    workers: &Workers,
) -> Result<ArrayRef> {
    let (mut sink, mut copies) = (Sink::new(array.data_type()), Vec::new());
    sink.add_array(array, &Forecast::exact(pool), &mut copies)?;
    copies.into_iter().for_each(|copy| copy());
    // SAFETY: the copies have run, from a valid array.
    unsafe { sink.finish(pool, workers) }
}

impl Sink {
    /// Reserves room for an array of the sink's type, and lists the copies that fill it.
    pub(crate) fn add_array(
        &mut self,
        array: &dyn Array,
        forecast: &Forecast,
        copies: &mut Vec<HostCopy>,
    ) -> Result<()> {
        let rows = array.len();
        if rows == 0 {
            return Ok(());
        }
        let validity = self.add_rows(rows, Some(array.null_count()));
        match array.nulls() {
            Some(nulls) => copies.push(copy_bits(nulls.inner(), validity.reserve(rows, forecast)?)),
            None => validity.add_set(rows),
        }
        match self.data_type() {
            DataType::Boolean => {
                let place = self.booleans().reserve(rows, forecast)?;
                copies.push(copy_bits(array.as_boolean().values(), place));
            }
            DataType::Utf8 => self.add_strings::<i32>(array.as_string(), forecast, copies)?,
            DataType::LargeUtf8 => self.add_strings::<i64>(array.as_string(), forecast, copies)?,
            DataType::Utf8View => {
                let array = array.as_string_view().clone();
                let bytes = valid_views(&array).map(|view| outside_bytes(view.into())).sum();
                let (text, views) =
                    (self.text(bytes, forecast)?, self.fixed(rows * VIEW_BYTES, forecast)?);
                copies.push(Box::new(move || copy_views(&array, &views, &text, bytes)));
            }
            DataType::List(_) => {
                let lists = array.as_list::<i32>();
                let (first, end) = (lists.offsets()[0] as usize, lists.offsets()[rows] as usize);
                let (sink, base) = self.items(end - first)?;
                let items = lists.values().slice(first, end - first);
                sink.add_array(&items, &forecast.for_items(), copies)?;
                copies.push(copy_ends(lists.offsets(), base, self.ends(rows, forecast)?));
            }
            DataType::Struct(_) => {
                for (sink, field) in self.fields().iter_mut().zip(array.as_struct().columns()) {
                    sink.add_array(field, forecast, copies)?;
                }
            }
            _ => {
                let bytes = fixed_bytes(array);
                let place = self.fixed(bytes.len(), forecast)?;
                copies.push(copy_bytes(bytes, place));
            }
        }
        Ok(())
    }

    fn add_strings<O: OffsetSizeTrait>(
        &mut self,
        array: &GenericStringArray<O>,
        forecast: &Forecast,
        copies: &mut Vec<HostCopy>,
    ) -> Result<()> {
        let (first, end) = (array.offsets()[0].as_usize(), array.offsets()[array.len()].as_usize());
        let text = self.text(end - first, forecast)?;
        copies.push(copy_ends(array.offsets(), text.base, self.ends(array.len(), forecast)?));
        copies.push(copy_bytes(array.values().slice_with_length(first, end - first), text.place));
        Ok(())
    }
}

fn copy_bytes(bytes: Buffer, to: Place) -> HostCopy {
    // SAFETY: the place was reserved for these bytes.
    Box::new(move || unsafe {
        copy_nonoverlapping(bytes.as_ptr(), to.pointer(bytes.len()), bytes.len())
    })
}

fn copy_bits(bits: &BooleanBuffer, to: Place) -> HostCopy {
    let bits = bits.clone();
    Box::new(move || copy_bytes(bits.sliced().slice_with_length(0, bits.len().div_ceil(8)), to)())
}

fn copy_ends<O: OffsetSizeTrait>(offsets: &OffsetBuffer<O>, base: usize, to: Place) -> HostCopy {
    let (offsets, shift) = (offsets.clone(), O::usize_as(base) - offsets[0]);
    Box::new(move || {
        let target = to.pointer(size_of_val(&offsets[1..])).cast::<O>();
        for (row, end) in offsets[1..].iter().enumerate() {
            // SAFETY: the place was reserved for these offsets, after others of their width.
            unsafe { target.add(row).write(*end + shift) };
        }
    })
}

/// A view under a null may be garbage, so it counts as empty.
fn valid_views(array: &StringViewArray) -> impl Iterator<Item = u128> {
    let nulls = array.nulls();
    let views = array.views().iter().enumerate();
    views.map(
        move |(row, view)| if nulls.is_none_or(|nulls| nulls.is_valid(row)) { *view } else { 0 },
    )
}

fn outside_bytes(view: ByteView) -> usize {
    if view.length > MAX_INLINE_VIEW_LEN { view.length as usize } else { 0 }
}

fn copy_views(array: &StringViewArray, views: &Place, text: &TextPlace, bytes: usize) {
    let views = views.pointer(array.len() * VIEW_BYTES).cast::<u128>();
    let (target, mut at) = (text.place.pointer(bytes), 0);
    for (row, mut raw) in valid_views(array).enumerate() {
        let view = ByteView::from(raw);
        if outside_bytes(view) > 0 {
            let value = array.value(row);
            // SAFETY: the room for the text is the sum of these lengths.
            unsafe { copy_nonoverlapping(value.as_ptr(), target.add(at), value.len()) };
            raw = view
                .with_buffer_index(text.buffer as u32)
                .with_offset((text.base + at) as u32)
                .as_u128();
            at += value.len();
        }
        // SAFETY: the place was reserved for these views, after other views.
        unsafe { views.add(row).write(raw) };
    }
}
