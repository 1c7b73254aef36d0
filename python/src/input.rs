//! Bringing other libraries' chunks into the types and the batches that the functions take.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, GenericListArray, ListArray, OffsetSizeTrait, StructArray};
use arrow_buffer::OffsetBuffer;
use arrow_schema::{DataType, Field, FieldRef};
use arrow_select::take::take;

use crate::work::{Result, value_error};

/// Lists get offsets of 32 bits, at any depth.
pub fn as_input(array: &ArrayRef) -> Result<ArrayRef> {
    match array.data_type() {
        own if is_input(own) => Ok(array.clone()),
        DataType::LargeList(item) => as_input_lists(array.as_list::<i64>(), item),
        DataType::List(item) => as_input_lists(array.as_list::<i32>(), item),
        DataType::Struct(fields) => {
            let columns = array.as_struct().columns().iter().map(as_input);
            let columns = columns.collect::<Result<Vec<_>>>()?;
            let fields = fields.iter().zip(&columns).map(|(field, own)| holding(field, own));
            Ok(Arc::new(StructArray::try_new(fields.collect(), columns, array.nulls().cloned())?))
        }
        _ => Ok(array.clone()),
    }
}

fn is_input(data_type: &DataType) -> bool {
    match data_type {
        DataType::LargeList(_) => false,
        DataType::List(item) => is_input(item.data_type()),
        DataType::Struct(fields) => fields.iter().all(|field| is_input(field.data_type())),
        _ => true,
    }
}

/// The field, for what `as_input` has made of its column.
pub fn holding(field: &Field, column: &ArrayRef) -> Field {
    field.clone().with_data_type(column.data_type().clone()).with_nullable(true)
}

fn as_input_lists<O: OffsetSizeTrait>(
    lists: &GenericListArray<O>,
    item: &FieldRef,
) -> Result<ArrayRef> {
    let (first, last) = (lists.offsets()[0].as_usize(), lists.offsets()[lists.len()].as_usize());
    i32::try_from(last - first).map_err(|_| value_error("a chunk holds too many items"))?;
    let offsets = lists.offsets().iter().map(|offset| (offset.as_usize() - first) as i32).collect();
    let items = as_input(&lists.values().slice(first, last - first))?;
    Ok(Arc::new(ListArray::try_new(
        holding(item, &items).into(),
        OffsetBuffer::new(offsets),
        items,
        lists.nulls().cloned(),
    )?))
}

pub fn unpacked(array: &ArrayRef) -> Result<ArrayRef> {
    match array.as_any_dictionary_opt() {
        Some(dictionary) => Ok(take(dictionary.values(), dictionary.keys(), None)?),
        None => Ok(array.clone()),
    }
}

/// Cuts columns wherever one has a chunk's end. Gives at least one batch, each with a slice of
/// every column.
pub fn batches(columns: &[Vec<ArrayRef>]) -> Result<Vec<Vec<ArrayRef>>> {
    let rows = |column: &Vec<ArrayRef>| column.iter().map(Array::len).sum::<usize>();
    let mut left = columns.first().map_or(0, rows);
    if let Some(other) = columns.iter().map(rows).find(|other| *other != left) {
        return Err(value_error(format!("the columns differ in length: {left} rows and {other}")));
    }
    // For each column, its chunk and the rows of that which are taken.
    let (mut places, mut batches) = (vec![(0, 0); columns.len()], Vec::new());
    while left > 0 || batches.is_empty() {
        let mut count = left;
        for (chunks, (chunk, taken)) in columns.iter().zip(&mut places) {
            while left > 0 && *taken == chunks[*chunk].len() {
                (*chunk, *taken) = (*chunk + 1, 0);
            }
            count = count.min(chunks[*chunk].len() - *taken);
        }
        let slices = columns.iter().zip(&mut places).map(|(chunks, (chunk, taken))| {
            *taken += count;
            match &chunks[*chunk] {
                whole if whole.len() == count => whole.clone(),
                longer => longer.slice(*taken - count, count),
            }
        });
        batches.push(slices.collect());
        left -= count;
    }
    Ok(batches)
}
