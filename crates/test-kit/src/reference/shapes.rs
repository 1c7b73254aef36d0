//! The rules that all functions share: dictionaries, the items of lists, and the layout of text.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, ListArray, StringViewArray, StructArray, UInt32Array,
};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::compute::take;
use arrow::datatypes::{DataType, Field, FieldRef};
use arrow::error::Result;

use crate::{Operand, plain};

pub(super) fn row_count(operands: &[Operand]) -> usize {
    operands.iter().find_map(Operand::column).map_or(1, Array::len)
}

pub(super) fn sliced(operands: &[Operand], start: usize, rows: usize) -> Vec<Operand> {
    operands.iter().map(|operand| operand.map(|column| column.slice(start, rows))).collect()
}

/// With the rows of each dictionary written out.
pub(super) fn unpacked(operands: &[Operand]) -> Result<Vec<Operand>> {
    let unpack = |operand: &Operand| match operand.array().as_any_dictionary_opt() {
        Some(encoded) => Ok(operand.holding(take(encoded.values(), encoded.keys(), None)?)),
        None => Ok(operand.clone()),
    };
    operands.iter().map(unpack).collect()
}

/// The same rows, with no views under the nulls. Arrow's kernels would follow them.
pub(super) fn tidied(array: &ArrayRef) -> Result<ArrayRef> {
    Ok(match array.data_type() {
        DataType::Utf8View => Arc::new(StringViewArray::from_iter(array.as_string_view())),
        DataType::Dictionary(..) => {
            let encoded = array.as_any_dictionary();
            encoded.with_values(tidied(encoded.values())?)
        }
        DataType::List(_) => {
            let (field, offsets, items, nulls) = array.as_list::<i32>().clone().into_parts();
            Arc::new(ListArray::try_new(field, offsets, tidied(&items)?, nulls)?)
        }
        DataType::Struct(_) => {
            let (fields, columns, nulls) = array.as_struct().clone().into_parts();
            let columns = columns.iter().map(tidied).collect::<Result<_>>()?;
            Arc::new(StructArray::try_new(fields, columns, nulls)?)
        }
        _ => array.clone(),
    })
}

/// Answers for the items of the lists among the operands. A row is null if any of its lists is.
pub(super) fn on_items(
    operands: &[Operand],
    answer: impl FnOnce(&[Operand]) -> Result<ArrayRef>,
) -> Result<ArrayRef> {
    let lists = Vec::from_iter(operands.iter().filter_map(|own| own.array().as_list_opt::<i32>()));
    let nulls = lists.iter().fold(None, |all, own| NullBuffer::union(all.as_ref(), own.nulls()));
    let items = |operand: &Operand| {
        let Some(lists) = operand.array().as_list_opt::<i32>() else { return Ok(operand.clone()) };
        let items = ranges(lists, nulls.as_ref()).flatten().flatten().map(|item| item as u32);
        Ok(Operand::Column(take(lists.values(), &UInt32Array::from_iter_values(items), None)?))
    };
    let results = answer(&operands.iter().map(items).collect::<Result<Vec<_>>>()?)?;
    let lengths = ranges(lists[0], nulls.as_ref()).map(|items| items.map_or(0, |own| own.len()));
    let field = Field::new_list_field(results.data_type().clone(), true);
    let offsets = OffsetBuffer::from_lengths(lengths);
    Ok(Arc::new(ListArray::try_new(field.into(), offsets, results, nulls)?))
}

/// The items of each row, or `None` for one that is among `nulls`.
pub(super) fn ranges<'a>(
    lists: &'a ListArray,
    nulls: Option<&'a NullBuffer>,
) -> impl Iterator<Item = Option<Range<usize>>> {
    lists.offsets().windows(2).enumerate().map(move |(row, ends)| {
        nulls.is_none_or(|nulls| nulls.is_valid(row)).then(|| ends[0] as usize..ends[1] as usize)
    })
}

/// LargeUtf8 if a column of text has that, and otherwise the first such column's layout.
pub(super) fn text_layout(operands: &[Operand]) -> DataType {
    let layouts =
        operands.iter().filter_map(Operand::column).map(|column| match plain(column.data_type()) {
            DataType::List(item) => item.data_type(),
            other => other,
        });
    let mut layouts = layouts.filter(|layout| layout.is_string());
    let large = layouts.clone().find(|layout| **layout == DataType::LargeUtf8);
    large.or(layouts.next()).cloned().unwrap_or(DataType::Utf8)
}

/// The type with `layout` in place of Utf8.
pub(super) fn in_layout(data_type: &DataType, layout: &DataType) -> DataType {
    let field =
        |own: &FieldRef| Field::clone(own).with_data_type(in_layout(own.data_type(), layout));
    match data_type {
        DataType::Utf8 => layout.clone(),
        DataType::List(item) => DataType::List(field(item).into()),
        DataType::Struct(fields) => DataType::Struct(fields.iter().map(field).collect()),
        other => other.clone(),
    }
}
