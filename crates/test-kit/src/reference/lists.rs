//! The functions of whole lists, as loops over the rows.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, Float64Array, Int64Array, ListArray, StringBuilder, UInt32Array,
};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::compute::kernels::length::length;
use arrow::compute::{cast, take};
use arrow::datatypes::{DataType, Float64Type, Int64Type, UInt64Type};
use arrow::error::{ArrowError, Result};

use super::Entry;
use super::given::{Given, Strings, erased, position, unfit};
use super::shapes::ranges;
use crate::Sort::{self, Flag, List, Number, Struct, Text, Time};

const ANY_LISTS: &[&[Sort]] =
    &[&[List(&Text)], &[List(&Number)], &[List(&Flag)], &[List(&Time)], &[List(&Struct)]];

pub(super) fn entries() -> Vec<Entry> {
    vec![
        Entry::new("list_length", |c| length(c.first())).taking(ANY_LISTS),
        Entry::new("list_element", |c| {
            let (lists, index) = (lists(c, 0)?, c.integer("index"));
            let pick = |row: Range<usize>| Some((row.start + position(index, row.len())?) as u32);
            let picked = ranges(lists, lists.nulls()).map(|row| pick(row?));
            take(lists.values(), &UInt32Array::from_iter(picked), None)
        })
        .taking(ANY_LISTS),
        Entry::new("list_filter", filter).taking(&[
            &[List(&Text), List(&Flag)],
            &[List(&Number), List(&Flag)],
            &[List(&Flag), List(&Flag)],
            &[List(&Struct), List(&Flag)],
        ]),
        Entry::new("list_sum", sum).taking(&[&[List(&Number)], &[List(&Flag)]]),
        Entry::new("list_join", |c| {
            let (lists, separator) = (lists(c, 0)?, c.text("separator"));
            let (items, mut joined) = (Strings::of(lists.values())?, StringBuilder::new());
            let mut text = String::new();
            for row in ranges(lists, lists.nulls()) {
                text.clear();
                let valid = row.clone().unwrap_or_default().filter_map(|item| items.get(item));
                valid.for_each(|item| text.extend([separator, item]));
                joined.append_option(row.map(|_| text.get(separator.len()..).unwrap_or_default()));
            }
            Ok(Arc::new(joined.finish()))
        })
        .trying("separator", [" ", "", "é", ", and then also "]),
    ]
}

pub(super) fn lists<'a>(c: &Given<'a>, operand: usize) -> Result<&'a ListArray> {
    let column = c.operands[operand].array();
    column.as_list_opt().ok_or_else(|| unfit(column))
}

fn filter(c: &Given) -> Result<ArrayRef> {
    let (lists, masks) = (lists(c, 0)?, lists(c, 1)?);
    let flags = masks.values().as_boolean_opt().ok_or_else(|| unfit(masks))?;
    let nulls = NullBuffer::union(lists.nulls(), masks.nulls());
    let mut kept = Vec::new();
    let rows = ranges(lists, nulls.as_ref()).zip(ranges(masks, None));
    let offsets = OffsetBuffer::from_lengths(rows.map(|(row, mask)| {
        let (before, pairs) = (kept.len(), row.unwrap_or_default().zip(mask.unwrap_or_default()));
        let pairs = pairs.filter(|(_, flag)| flags.is_valid(*flag) && flags.value(*flag));
        kept.extend(pairs.map(|(item, _)| item as u32));
        kept.len() - before
    }));
    let items = take(lists.values(), &UInt32Array::from(kept), None)?;
    erased(ListArray::try_new(lists.clone().into_parts().0, offsets, items, nulls))
}

fn sum(c: &Given) -> Result<ArrayRef> {
    let lists = lists(c, 0)?;
    // A slice of lists keeps all the items, and casting those of other slices would be a waste.
    let [first, last] = [0, lists.len()].map(|row| lists.offsets()[row] as usize);
    let items = lists.values().slice(first, last - first);
    let is_valid = |item: &usize| items.nulls().is_none_or(|nulls| nulls.is_valid(*item));
    let valid = |row: Range<usize>| (row.start - first..row.end - first).filter(is_valid);
    let rows = ranges(lists, lists.nulls()).map(|row| row.map(valid));
    if items.data_type().is_floating() {
        let floats = cast(&items, &DataType::Float64)?;
        let floats = floats.as_primitive::<Float64Type>();
        let sums = rows.map(|row| Some(row?.fold(0.0, |sum, item| sum + floats.value(item))));
        return Ok(Arc::new(Float64Array::from_iter(sums)));
    }
    let (signed, unsigned) =
        (cast(&items, &DataType::Int64)?, items.as_primitive_opt::<UInt64Type>());
    let signed = signed.as_primitive::<Int64Type>();
    let value =
        |item| unsigned.map_or(signed.value(item).into(), |own| i128::from(own.value(item)));
    let fit =
        |sum: i128| i64::try_from(sum).map_err(|_| ArrowError::ArithmeticOverflow(sum.to_string()));
    let sums = rows.map(|row| row.map(|items| fit(items.map(value).sum())).transpose());
    erased(sums.collect::<Result<Int64Array>>())
}
