//! Arrow's `filter`, `take` and `concat`, for columns whose views under nulls may point anywhere.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::ArrowDictionaryKeyType;
use arrow_array::{
    Array, ArrayRef, BooleanArray, DictionaryArray, ListArray, StructArray,
    downcast_dictionary_array, make_array,
};
use arrow_buffer::{Buffer, OffsetBuffer};
use arrow_data::ArrayData;
use arrow_schema::DataType;
use arrow_select::nullif::nullif;

use crate::error::{Error, Result};

pub(crate) fn filter(values: &ArrayRef, mask: &BooleanArray) -> Result<ArrayRef> {
    match values.data_type() {
        // Only the keys are filtered, and the values may be many.
        DataType::Dictionary(..) => Ok(arrow_select::filter::filter(values, mask)?),
        _ => Ok(arrow_select::filter::filter(&cleaned(values), mask)?),
    }
}

/// Reads all of `values`, however few rows are taken.
pub(crate) fn take(values: &ArrayRef, rows: &dyn Array) -> Result<ArrayRef> {
    Ok(arrow_select::take::take(&cleaned(values), rows, None)?)
}

/// With our advice if the offsets overflow.
pub(crate) fn join<'a>(arrays: impl IntoIterator<Item = &'a ArrayRef>) -> Result<ArrayRef> {
    let arrays = Vec::from_iter(arrays.into_iter().map(cleaned));
    arrow_select::concat::concat(&Vec::from_iter(arrays.iter().map(AsRef::as_ref)))
        .map_err(Error::from)
}

pub(crate) fn cleaned(array: &ArrayRef) -> ArrayRef {
    without_hidden_views(array).unwrap_or_else(|| array.clone())
}

/// Empties the views under nulls, at any depth, since some of arrow's kernels follow them. `None`
/// if there are none.
pub(crate) fn without_hidden_views(array: &dyn Array) -> Option<ArrayRef> {
    match array.data_type() {
        // A slice of a list has all the items of the whole.
        DataType::List(field) => {
            let lists = array.as_list::<i32>();
            let (first, last) = (lists.offsets()[0], lists.offsets()[lists.len()]);
            let items = lists.values().slice(first as usize, (last - first) as usize);
            let (items, nulls) = (without_hidden_views(&items)?, lists.nulls().cloned());
            let offsets = OffsetBuffer::from_lengths(lists.offsets().lengths());
            Some(Arc::new(ListArray::new(field.clone(), offsets, items, nulls)))
        }
        DataType::Struct(fields) => {
            let columns = array.as_struct().columns();
            let columns = with_changes(columns, |column| without_hidden_views(column))?;
            Some(Arc::new(StructArray::new(fields.clone(), columns, array.nulls().cloned())))
        }
        DataType::Utf8View | DataType::BinaryView if array.null_count() > 0 => {
            clean_data(&array.to_data()).map(make_array)
        }
        other if other.is_nested() => clean_data(&array.to_data()).map(make_array),
        DataType::Dictionary(..) => downcast_dictionary_array! {
            array => clean_dictionary(array),
            other => unreachable!("{other} is no dictionary"),
        },
        _ => None,
    }
}

/// Joining dictionaries adds to every key, so those under nulls become 0 too.
fn clean_dictionary<K: ArrowDictionaryKeyType>(array: &DictionaryArray<K>) -> Option<ArrayRef> {
    let values = without_hidden_views(array.values());
    let keys = match array.null_count() {
        0 => values.is_some().then(|| array.keys().clone())?,
        _ => array.keys().iter().collect(),
    };
    Some(Arc::new(DictionaryArray::new(keys, values.unwrap_or_else(|| array.values().clone()))))
}

fn clean_data(data: &ArrayData) -> Option<ArrayData> {
    let builder = match (data.data_type(), data.nulls()) {
        (DataType::Utf8View | DataType::BinaryView, Some(nulls)) => {
            let views = data.buffer::<u128>(0).iter().zip(nulls);
            if views.clone().all(|(view, is_valid)| is_valid || *view == 0) {
                return None;
            }
            let mut buffers = data.buffers().to_vec();
            buffers[0] =
                Buffer::from_iter(views.map(|(view, is_valid)| if is_valid { *view } else { 0 }));
            data.clone().into_builder().offset(0).buffers(buffers)
        }
        _ => {
            let children = with_changes(data.child_data(), clean_data)?;
            data.clone().into_builder().child_data(children)
        }
    };
    // SAFETY: only views under nulls have changed, to that of an empty string.
    Some(unsafe { builder.build_unchecked() })
}

/// `None` if `change` changes none.
fn with_changes<T: Clone>(all: &[T], change: impl Fn(&T) -> Option<T>) -> Option<Vec<T>> {
    let changed = Vec::from_iter(all.iter().map(change));
    changed.iter().find(|each| each.is_some())?;
    Some(
        changed.into_iter().zip(all).map(|(new, old)| new.unwrap_or_else(|| old.clone())).collect(),
    )
}

/// One field, null where the struct is.
pub(crate) fn field(structs: &StructArray, field: usize) -> Result<ArrayRef> {
    match structs.nulls() {
        Some(nulls) => Ok(nullif(structs.column(field), &BooleanArray::new(!nulls.inner(), None))?),
        None => Ok(structs.column(field).clone()),
    }
}
