//! Functions of whole lists.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Float64Type;
use arrow_array::{
    Array, ArrayRef, Float64Array, Int32Array, Int64Array, ListArray, UInt32Array,
    downcast_integer_array,
};
use arrow_buffer::{NullBufferBuilder, OffsetBuffer};
use arrow_schema::DataType;
use arrow_select::take::take;

use crate::column::layout::{Rows, with_rows};
use crate::column::lists::Lists;
use crate::column::masks::true_bits;
use crate::column::numbers::{floats, too_large};
use crate::column::operands::OnCpu;
use crate::column::rearrange;
use crate::column::texts::Texts;
use crate::error::Result;

pub(crate) fn length(lists: &ListArray) -> ArrayRef {
    let lengths = lists.offsets().windows(2).map(|pair| pair[1] - pair[0]).collect();
    Arc::new(Int32Array::new(lengths, lists.nulls().cloned()))
}

pub(crate) fn element(lists: &ListArray, index: i64) -> Result<ArrayRef> {
    let mut nulls = NullBufferBuilder::new(lists.len());
    let pick = |(row, items): (usize, Range<usize>)| {
        let at = if index < 0 { items.len() as i64 + index } else { index };
        let exists = lists.is_valid(row) && (0..items.len() as i64).contains(&at);
        nulls.append(exists);
        if exists { (items.start + at as usize) as u32 } else { 0 }
    };
    let picks = ranges(lists.offsets()).enumerate().map(pick).collect();
    // The values may be those of many more lists, so only what is taken is cleaned.
    Ok(rearrange::cleaned(&take(lists.values(), &UInt32Array::new(picks, nulls.finish()), None)?))
}

pub(crate) fn filter(call: &OnCpu) -> Result<ArrayRef> {
    let mut both = Lists::alike(&[call.first().as_list(), call.operands[1].value.as_list()])?;
    let (kept, lists) = (true_bits(both[1].items.as_boolean()), both.swap_remove(0));
    let count = |items: Range<usize>| {
        kept.inner().count_set_bits_offset(kept.offset() + items.start, items.len())
    };
    let offsets = OffsetBuffer::from_lengths(ranges(&lists.offsets).map(count));
    let items = rearrange::filter(&lists.items, &kept.into())?;
    Lists { offsets, ..lists }.with_items(call.result_type, items)
}

pub(crate) fn sum(lists: &ListArray) -> Result<ArrayRef> {
    let Lists { offsets, items, nulls } = Lists::of(lists)?;
    let (items, hidden) = (items.as_ref(), items.nulls());
    let valid =
        |range: Range<usize>| range.filter(|item| hidden.is_none_or(|nulls| nulls.is_valid(*item)));
    let sums: Vec<i64> = downcast_integer_array! {
        items => {
            let (values, mut overflow) = (&items.values()[..], None);
            let sum = |range: Range<usize>| {
                let exact: i128 = match hidden {
                    Some(_) => valid(range).map(|item| i128::from(values[item])).sum(),
                    None => values[range].iter().map(|value| i128::from(*value)).sum(),
                };
                i64::try_from(exact).unwrap_or_else(|_| *overflow.get_or_insert(exact) as i64)
            };
            let sums = ranges(&offsets).map(sum).collect();
            overflow.map_or(Ok(sums), |sum| Err(too_large(sum)))?
        }
        DataType::Boolean => {
            let bits = true_bits(items.as_boolean());
            let count = |items: Range<usize>| bits.inner().count_set_bits_offset(bits.offset() + items.start, items.len());
            ranges(&offsets).map(|items| count(items) as i64).collect()
        }
        _ => {
            let floats = floats(items);
            let values = floats.as_primitive::<Float64Type>().values();
            let sums = ranges(&offsets).map(|range| valid(range).fold(0.0, |sum, item| sum + values[item]));
            return Ok(Arc::new(Float64Array::new(sums.collect(), nulls)));
        }
    };
    Ok(Arc::new(Int64Array::new(sums.into(), nulls)))
}

pub(crate) fn join(call: &OnCpu, separator: &str) -> Result<ArrayRef> {
    let lists = Lists::of(call.first().as_list())?;
    let strings = Rows::of(&lists.items)?;
    let mut texts = Texts::new(call, strings.bytes());
    with_rows!(strings, strings => for (row, items) in ranges(&lists.offsets).enumerate() {
        for (number, item) in items.filter(|item| strings.is_valid(*item)).enumerate() {
            texts.push(if number > 0 { separator } else { "" });
            texts.push(strings.value(item));
        }
        texts.end_string(lists.nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row)));
    });
    texts.finish()
}

fn ranges(offsets: &[i32]) -> impl Iterator<Item = Range<usize>> {
    offsets.windows(2).map(|pair| pair[0] as usize..pair[1] as usize)
}
