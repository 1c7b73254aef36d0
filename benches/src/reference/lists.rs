//! The references for functions of lists, as loops over the rows.

use std::ops::Range;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use arrow::array::{
    Array, ArrayRef, AsArray, Float64Array, Int64Array, ListArray, StringArray, UInt32Array,
};
use arrow::buffer::OffsetBuffer;
use arrow::compute::kernels::length::length;
use arrow::compute::{cast, take};
use arrow::datatypes::{DataType, Float64Type, Int64Type};

use super::position;
use crate::call::{Argument, Call};

pub(super) fn answer(call: &Call, columns: &[ArrayRef]) -> Result<ArrayRef> {
    let as_lists = |index: usize| columns[index].as_list_opt::<i32>().context("expected lists");
    let lists = as_lists(0)?;
    // A slice of lists keeps all the items, and casting those of other slices would be a waste.
    let [first, last] = [0, lists.len()].map(|row| lists.offsets()[row] as usize);
    let items = lists.values().slice(first, last - first);
    let rows = || ranges(lists).map(|row| row.map(|row| row.start - first..row.end - first));
    Ok(match (call.name(), call.operands.as_slice()) {
        ("list_length", []) => length(lists)?,
        ("list_element", []) => {
            let index = call.integer("index").context("list_element needs an index")?;
            let pick = |row: Range<usize>| Some((row.start + position(index, row.len())?) as u32);
            take(&items, &UInt32Array::from_iter(rows().map(|row| pick(row?))), None)?
        }
        ("list_sum", []) if items.data_type().is_floating() => {
            let items = cast(&items, &DataType::Float64)?;
            let items = items.as_primitive::<Float64Type>();
            let sum = |row| valid(items, row).fold(0.0, |sum, item| sum + items.value(item));
            Arc::new(Float64Array::from_iter(rows().map(|row| row.map(sum))))
        }
        ("list_sum", []) => {
            let items = cast(&items, &DataType::Int64)?;
            let items = items.as_primitive::<Int64Type>();
            let sum = |row| valid(items, row).map(|item| items.value(item)).sum::<i64>();
            Arc::new(Int64Array::from_iter(rows().map(|row| row.map(sum))))
        }
        ("list_join", []) => {
            let (items, separator) = (cast(&items, &DataType::Utf8)?, call.text("separator"));
            let items = items.as_string::<i32>();
            let parts = |row| Vec::from_iter(valid(items, row).map(|item| items.value(item)));
            Arc::new(StringArray::from_iter(rows().map(|row| Some(parts(row?).join(separator)))))
        }
        ("list_filter", [Argument::Column(masks)]) => filter(lists, as_lists(*masks)?)?,
        (name, _) => bail!("{name} has no reference for these operands"),
    })
}

/// The items of each row, or `None` for a null row.
fn ranges(lists: &ListArray) -> impl Iterator<Item = Option<Range<usize>>> {
    let ends = lists.offsets().windows(2).enumerate();
    ends.map(|(row, ends)| lists.is_valid(row).then(|| ends[0] as usize..ends[1] as usize))
}

fn valid(items: &impl Array, row: Range<usize>) -> impl Iterator<Item = usize> {
    row.filter(|item| items.is_valid(*item))
}

fn filter(lists: &ListArray, masks: &ListArray) -> Result<ArrayRef> {
    let flags = masks.values().as_boolean_opt().context("expected lists of booleans")?;
    let (mut kept, mut lengths, mut is_valid) = (Vec::new(), Vec::new(), Vec::new());
    for (row, mask) in ranges(lists).zip(ranges(masks)) {
        let before = kept.len();
        is_valid.push(row.is_some() && mask.is_some());
        let pairs = row.unwrap_or_default().zip(mask.unwrap_or_default());
        let pairs = pairs.filter(|(_, flag)| flags.is_valid(*flag) && flags.value(*flag));
        kept.extend(pairs.map(|(item, _)| item as u32));
        lengths.push(kept.len() - before);
    }
    let items = take(lists.values(), &UInt32Array::from(kept), None)?;
    let (field, offsets) = (lists.clone().into_parts().0, OffsetBuffer::from_lengths(lengths));
    Ok(Arc::new(ListArray::try_new(field, offsets, items, Some(is_valid.into()))?))
}
