//! Adding host arrays to a sink.

use std::ptr::copy_nonoverlapping;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, GenericStringArray, OffsetSizeTrait, StringViewArray};
use arrow_buffer::{BooleanBuffer, Buffer, OffsetBuffer};
use arrow_schema::DataType;

use super::views::Extent;
use super::{Forecast, Place, Sink};
use crate::column::layout::fixed_bytes;
use crate::column::memory::BlockPool;
use crate::column::workers::Workers;
use crate::error::Result;

/// Fills some room that was reserved.
pub(crate) type HostCopy = Box<dyn FnOnce() + Send>;

/// An array, with what takes a pass over its rows to learn. Room for it is then quick to reserve.
pub(crate) struct Measured {
    pub array: ArrayRef,
    /// Of views.
    extent: Option<Extent>,
    /// A list's items, or a struct's fields.
    children: Vec<Self>,
}

impl Measured {
    pub(crate) fn new(array: ArrayRef) -> Self {
        Self::by(Extent::of, array)
    }

    fn by(measure: fn(&StringViewArray) -> Extent, array: ArrayRef) -> Self {
        let child = |child| Self::by(measure, child);
        let children = match array.data_type() {
            DataType::List(_) => {
                let lists = array.as_list::<i32>();
                let [first, end] = [0, lists.len()].map(|row| lists.offsets()[row] as usize);
                vec![child(lists.values().slice(first, end - first))]
            }
            DataType::Struct(_) => array.as_struct().columns().iter().cloned().map(child).collect(),
            _ => Vec::new(),
        };
        Self { extent: array.as_string_view_opt().map(measure), children, array }
    }
}

/// A slice's rows in buffers of their own.
///
/// # Safety
/// The rows of any views in it must lie in order in one buffer, as they do after a download.
pub(crate) unsafe fn copy_of(
    array: ArrayRef,
    pool: &Arc<BlockPool>,
    workers: &Workers,
) -> Result<ArrayRef> {
    let (mut sink, mut copies) = (Sink::new(array.data_type()), Vec::new());
    sink.add_array(&Measured::by(Extent::of_ordered, array), &Forecast::exact(pool), &mut copies)?;
    copies.into_iter().for_each(|copy| copy());
    // SAFETY: the copies have run, from a valid array.
    unsafe { sink.finish(pool, workers) }
}

impl Sink {
    /// Reserves room for an array of the sink's type, and lists the copies that fill it.
    pub(crate) fn add_array(
        &mut self,
        Measured { array, extent, children }: &Measured,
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
                let extent = extent.expect("views are measured");
                self.add_views(array.as_string_view(), extent, forecast, copies)?
            }
            DataType::List(_) => {
                let (lists, items) = (array.as_list::<i32>(), &children[0]);
                let (sink, base) = self.items(items.array.len())?;
                sink.add_array(items, &forecast.for_items(), copies)?;
                copies.push(copy_ends(lists.offsets(), base, self.ends(rows, forecast)?));
            }
            DataType::Struct(_) => {
                for (sink, field) in self.fields().iter_mut().zip(children) {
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
