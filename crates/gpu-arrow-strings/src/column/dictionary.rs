//! Dictionary arrays: a function runs on the distinct values, and the keys spread the results.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::ArrowDictionaryKeyType;
use arrow_array::{
    Array, ArrayRef, DictionaryArray, ListArray, UInt64Array, downcast_dictionary_array,
};
use arrow_buffer::ArrowNativeType;
use arrow_schema::DataType;
use arrow_select::dictionary::garbage_collect_any_dictionary;
use arrow_select::take::take;
use foldhash::fast::RandomState;

use super::layout::{Layout, Rows};
use crate::error::{Error, Result, list_overflow, offset_overflow};

/// The type of the rows, whether or not a dictionary encodes them.
pub(crate) fn value_type(data_type: &DataType) -> &DataType {
    match data_type {
        DataType::Dictionary(_, values) => values,
        plain => plain,
    }
}

/// A dictionary without the values that no row uses; `None` for other arrays.
pub(crate) fn compact(array: &dyn Array) -> Result<Option<ArrayRef>> {
    /// Past this many values a row, sorting the keys is quicker than a pass over the values.
    const SPARSE: usize = 16;
    let Some(dictionary) = array.as_any_dictionary_opt() else { return Ok(None) };
    if dictionary.values().len() / SPARSE < dictionary.len() {
        return Ok(Some(garbage_collect_any_dictionary(dictionary)?));
    }
    downcast_dictionary_array! {
        array => compact_sparse(array).map(Some),
        other => unreachable!("{other} is no dictionary"),
    }
}

fn compact_sparse<K: ArrowDictionaryKeyType>(array: &DictionaryArray<K>) -> Result<ArrayRef> {
    let mut used = Vec::from_iter(array.keys_iter().flatten().map(|key| key as u64));
    used.sort_unstable();
    used.dedup();
    let renumber = |key: K::Native| {
        K::Native::usize_as(used.binary_search(&(key.as_usize() as u64)).unwrap_or(0))
    };
    let keys = array.keys().unary::<_, K>(renumber);
    let values = take(array.values(), &UInt64Array::from(used), None)?;
    Ok(Arc::new(DictionaryArray::try_new(keys, values)?))
}

/// From a result for each value to a result for each row. Strings stay encoded.
pub(crate) fn spread(array: &dyn Array, results: ArrayRef) -> Result<ArrayRef> {
    let dictionary = array.as_any_dictionary();
    if let Some(lists) = results.as_list_opt() {
        check_spread_lists(array, lists)?;
    }
    if Layout::of(results.data_type()).is_err() {
        return take(&results, dictionary.keys(), None).map_err(Error::from);
    }
    downcast_dictionary_array! {
        array => encode(array, results),
        other => unreachable!("{other} is no dictionary"),
    }
}

/// A dictionary with distinct values, none of them null. Other libraries group by the keys, and
/// Parquet refuses a null value.
fn encode<K: ArrowDictionaryKeyType>(
    array: &DictionaryArray<K>,
    results: ArrayRef,
) -> Result<ArrayRef> {
    let (texts, mut firsts) = (Rows::of(&results)?, Vec::new());
    let mut keys_by_text = HashMap::with_capacity_and_hasher(texts.len(), RandomState::default());
    let new_keys = Vec::from_iter((0..texts.len()).map(|value| {
        Some(*keys_by_text.entry(texts.get(value)?).or_insert_with(|| {
            firsts.push(value as u64);
            K::Native::usize_as(firsts.len() - 1)
        }))
    }));
    if firsts.len() == results.len() {
        return Ok(Arc::new(array.with_values(results.clone())));
    }
    let keys = array.keys_iter().map(|key| new_keys[key?]).collect();
    let values = take(&results, &UInt64Array::from(firsts), None)?;
    Ok(Arc::new(DictionaryArray::<K>::try_new(keys, values)?))
}

/// Refuses lists that would overflow their offsets, before any is copied.
fn check_spread_lists(dictionary: &dyn Array, lists: &ListArray) -> Result<()> {
    let (strings, mut items, mut bytes) = (lists.values().as_string_opt().map(Rows::Utf8), 0, 0);
    for key in keys(dictionary, 0..dictionary.len()).flatten() {
        let list = lists.offsets()[key] as usize..lists.offsets()[key + 1] as usize;
        items += list.len();
        bytes += strings.map_or(0, |strings| strings.text_bytes(list));
    }
    i32::try_from(items).map_err(|_| list_overflow())?;
    i32::try_from(bytes).map(drop).map_err(|_| offset_overflow())
}

/// The rows of a dictionary as a plain array; `None` for other arrays.
pub(crate) fn unpack(array: &dyn Array) -> Result<Option<ArrayRef>> {
    let Some(dictionary) = array.as_any_dictionary_opt() else { return Ok(None) };
    take(dictionary.values(), dictionary.keys(), None).map(Some).map_err(Error::from)
}

/// The text that these rows of a dictionary stand for.
pub(crate) fn text_bytes(array: &dyn Array, rows: Range<usize>) -> usize {
    let Ok(values) = Rows::of(array.as_any_dictionary().values()) else { return 0 };
    keys(array, rows).flatten().map(|key| values.text_bytes(key..key + 1)).sum()
}

fn keys(array: &dyn Array, rows: Range<usize>) -> Box<dyn Iterator<Item = Option<usize>> + '_> {
    downcast_dictionary_array! {
        array => Box::new(rows.map(|row| array.key(row))),
        other => unreachable!("{other} is no dictionary"),
    }
}
