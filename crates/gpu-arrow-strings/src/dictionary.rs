//! Dictionary arrays: a function runs on the distinct values, and the keys spread the results.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, BooleanArray, ListArray, downcast_dictionary_array};
use arrow_schema::DataType;
use arrow_select::dictionary::garbage_collect_any_dictionary;
use arrow_select::nullif::nullif;
use arrow_select::take::take;

use crate::error::{Result, explain_overflow, list_overflow, offset_overflow};
use crate::layout::{self, Layout, Rows};

/// The type of the rows, whether or not a dictionary encodes them.
pub(crate) fn value_type(data_type: &DataType) -> &DataType {
    match data_type {
        DataType::Dictionary(_, values) => values,
        plain => plain,
    }
}

/// A dictionary without most of the values that no row uses; `None` for other arrays.
pub(crate) fn compact(array: &dyn Array) -> Result<Option<ArrayRef>> {
    let Some(dictionary) = array.as_any_dictionary_opt() else { return Ok(None) };
    Layout::of(dictionary.values().data_type())?;
    Ok(Some(match dictionary.values().len() > dictionary.len() {
        true => garbage_collect_any_dictionary(dictionary)?,
        false => array.slice(0, array.len()),
    }))
}

/// From a result for each value to a result for each row. Strings stay encoded.
pub(crate) fn spread(array: &dyn Array, results: ArrayRef) -> Result<ArrayRef> {
    let dictionary = array.as_any_dictionary();
    if let Some(lists) = results.as_list_opt() {
        check_spread_lists(array, lists)?;
    }
    if Layout::of(results.data_type()).is_err() {
        return take(&results, dictionary.keys(), None);
    }
    let (has_null_values, spread) = (results.null_count() > 0, dictionary.with_values(results));
    // `is_null` and `null_count` look only at the keys.
    match has_null_values.then(|| spread.logical_nulls()).flatten() {
        Some(nulls) => nullif(&spread, &BooleanArray::new(!nulls.inner(), None)),
        None => Ok(spread),
    }
}

/// Refuses lists that would overflow their offsets, before any is copied.
fn check_spread_lists(dictionary: &dyn Array, lists: &ListArray) -> Result<()> {
    let (strings, mut items, mut bytes) = (Rows::of(lists.values())?, 0, 0);
    for key in keys(dictionary, 0).flatten() {
        let list = lists.offsets()[key] as usize..lists.offsets()[key + 1] as usize;
        items += list.len();
        bytes += if strings.layout() == Layout::Utf8 { strings.text_bytes(list) } else { 0 };
    }
    i32::try_from(items).map_err(|_| list_overflow())?;
    i32::try_from(bytes).map(drop).map_err(|_| offset_overflow())
}

/// The rows of a dictionary as a plain array; `None` for other arrays.
pub(crate) fn unpack(array: &dyn Array) -> Result<Option<ArrayRef>> {
    let Some(dictionary) = array.as_any_dictionary_opt() else { return Ok(None) };
    take(dictionary.values(), dictionary.keys(), None).map(Some).map_err(explain_overflow)
}

/// The longest run of strings from `start` that weighs `limit` at most, or one row, as a plain
/// array. `None` at the end.
pub(crate) fn plain_slice(
    array: &dyn Array,
    start: usize,
    limit: usize,
) -> Result<Option<ArrayRef>> {
    let rows = match array.as_any_dictionary_opt() {
        None => Rows::of(array)?.run_end(start, limit) - start,
        Some(dictionary) => {
            let (values, mut total) = (Rows::of(dictionary.values())?, 0);
            let fits = |key: &Option<usize>| {
                let is_first = total == 0;
                total += layout::weight(key.map_or(0, |key| values.text_bytes(key..key + 1)), 1);
                is_first || total <= limit
            };
            keys(array, start).take_while(fits).count()
        }
    };
    if rows == 0 {
        return Ok(None);
    }
    let slice = array.slice(start, rows);
    Ok(Some(unpack(&slice)?.unwrap_or(slice)))
}

/// A dictionary's keys, from row `start` on.
fn keys(array: &dyn Array, start: usize) -> Box<dyn Iterator<Item = Option<usize>> + '_> {
    downcast_dictionary_array! {
        array => Box::new((start..array.len()).map(|row| array.key(row))),
        other => unreachable!("{other} is no dictionary"),
    }
}
