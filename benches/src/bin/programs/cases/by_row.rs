//! References for what arrow has no kernel for: a loop over the rows, as a user would write it.

use std::sync::Arc;

use anyhow::Result;
use arrow::array::{
    Array, ArrayRef, AsArray, BooleanArray, Int32Array, Int64Array, ListArray, ListBuilder,
    StringArray, StringBuilder, StructArray, UInt32Array,
};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::compute::{filter, take};
use arrow::datatypes::{DataType, Field, Int64Type};
use regex::Regex;

pub fn strings(columns: &[ArrayRef]) -> &StringArray {
    columns[0].as_string()
}

fn builder_for(rows: &StringArray) -> StringBuilder {
    let offsets = rows.value_offsets();
    StringBuilder::with_capacity(rows.len(), (offsets[rows.len()] - offsets[0]) as usize)
}

pub fn texts<'a, T: AsRef<str>>(
    columns: &'a [ArrayRef],
    mut map: impl FnMut(&'a str) -> Option<T>,
) -> Result<ArrayRef> {
    let mut texts = builder_for(strings(columns));
    strings(columns).iter().for_each(|row| texts.append_option(row.and_then(&mut map)));
    Ok(Arc::new(texts.finish()))
}

pub fn counts(columns: &[ArrayRef], count: impl Fn(&str) -> usize) -> Result<ArrayRef> {
    Ok(Arc::new(Int32Array::from_unary(strings(columns), |row| count(row) as i32)))
}

pub fn positions(columns: &[ArrayRef], find: impl Fn(&str) -> Option<usize>) -> Result<ArrayRef> {
    let position = |row: &str| find(row).map_or(-1, |at| row[..at].chars().count() as i32);
    Ok(Arc::new(Int32Array::from_unary(strings(columns), position)))
}

pub fn lists<'a, I: Iterator<Item = Option<&'a str>>>(
    columns: &'a [ArrayRef],
    map: impl Fn(&'a str) -> I,
) -> Result<ArrayRef> {
    let mut lists = ListBuilder::new(builder_for(strings(columns)));
    strings(columns).iter().for_each(|row| lists.append_option(row.map(&map)));
    Ok(Arc::new(lists.finish()))
}

pub fn swap_case(row: &str) -> String {
    let mut swapped = String::with_capacity(row.len());
    for c in row.chars() {
        match c {
            c if c.is_uppercase() => swapped.extend(c.to_lowercase()),
            c if c.is_lowercase() => swapped.extend(c.to_uppercase()),
            c => swapped.push(c),
        }
    }
    swapped
}

pub fn to_title(row: &str) -> String {
    let (mut title, mut in_word) = (String::with_capacity(row.len()), false);
    for c in row.chars() {
        match in_word {
            true => title.extend(c.to_lowercase()),
            false => title.extend(c.to_uppercase()),
        }
        in_word = c.is_alphanumeric();
    }
    title
}

/// Every group must have a name.
pub fn extract_groups(columns: &[ArrayRef], regex: &Regex) -> Result<ArrayRef> {
    let names = regex.capture_names().flatten();
    let fields = names.map(|name| Field::new(name, DataType::Utf8, true));
    let mut groups = Vec::from_iter((1..regex.captures_len()).map(|_| StringBuilder::new()));
    let mut spans = regex.capture_locations();
    let append = |row: Option<&str>| {
        let matched = row.filter(|row| regex.captures_read(&mut spans, row).is_some());
        for (group, texts) in (1..).zip(&mut groups) {
            texts
                .append_option(matched.zip(spans.get(group)).map(|(row, (at, end))| &row[at..end]));
        }
        matched.is_some()
    };
    let nulls = NullBuffer::from_iter(strings(columns).iter().map(append));
    let groups = groups.iter_mut().map(|texts| Arc::new(texts.finish()) as ArrayRef);
    Ok(Arc::new(StructArray::try_new(fields.collect(), groups.collect(), Some(nulls))?))
}

/// The items of each list, none of which is null.
fn item_ranges(lists: &ListArray) -> impl Iterator<Item = std::ops::Range<usize>> {
    lists.offsets().windows(2).map(|ends| ends[0] as usize..ends[1] as usize)
}

pub fn list_element(lists: &ListArray, index: usize) -> Result<ArrayRef> {
    let items = item_ranges(lists).map(|mut items| items.nth(index).map(|item| item as u32));
    Ok(take(lists.values(), &UInt32Array::from_iter(items), None)?)
}

pub fn list_filter(lists: &ListArray, masks: &ListArray) -> Result<ArrayRef> {
    let (first, end) = (lists.offsets()[0] as usize, lists.offsets()[lists.len()] as usize);
    let keep: &BooleanArray = masks.values().as_boolean();
    let kept = filter(&lists.values().slice(first, end - first), &keep.slice(first, end - first))?;
    let lengths = item_ranges(lists).map(|items| items.filter(|&item| keep.value(item)).count());
    let field = Field::new_list_field(lists.value_type(), true);
    Ok(Arc::new(ListArray::try_new(field.into(), OffsetBuffer::from_lengths(lengths), kept, None)?))
}

pub fn list_sum(lists: &ListArray) -> Result<ArrayRef> {
    let numbers = lists.values().as_primitive::<Int64Type>().values();
    let add = |sum: i64, number: &i64| sum.checked_add(*number);
    let sums = item_ranges(lists).map(|items| numbers[items].iter().try_fold(0, add));
    Ok(Arc::new(Int64Array::from_iter(sums)))
}

pub fn list_join(lists: &ListArray, separator: &str) -> Result<ArrayRef> {
    let (words, mut joined) = (lists.values().as_string::<i32>(), StringBuilder::new());
    let mut row = String::new();
    for items in item_ranges(lists) {
        row.clear();
        items.for_each(|item| row.extend([separator, words.value(item)]));
        joined.append_value(row.get(separator.len()..).unwrap_or_default());
    }
    Ok(Arc::new(joined.finish()))
}
