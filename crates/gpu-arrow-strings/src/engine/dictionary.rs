//! Dictionary arrays: a function runs on the distinct values, and the keys spread the results.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use arrow_select::dictionary::garbage_collect_any_dictionary;
use arrow_select::take::take;

use crate::error::{Result, explain_overflow};
use crate::layout::Layout;

/// A dictionary without most of the values that no row uses; `None` for other arrays.
pub(super) fn compact(array: &dyn Array) -> Result<Option<ArrayRef>> {
    let Some(dictionary) = array.as_any_dictionary_opt() else { return Ok(None) };
    Layout::of(dictionary.values().data_type())?;
    Ok(Some(match dictionary.values().len() > dictionary.len() {
        true => garbage_collect_any_dictionary(dictionary)?,
        false => array.slice(0, array.len()),
    }))
}

/// From a result for each value to a result for each row. Strings stay encoded.
pub(super) fn spread(dictionary: &dyn Array, results: ArrayRef) -> Result<ArrayRef> {
    let dictionary = dictionary.as_any_dictionary();
    match Layout::of(results.data_type()) {
        Ok(_) => Ok(dictionary.with_values(results)),
        Err(_) => take(&results, dictionary.keys(), None).map_err(explain_overflow),
    }
}

/// The rows of a dictionary as a plain array; other arrays as they are.
pub(crate) fn unpack(array: &dyn Array) -> Result<ArrayRef> {
    match array.as_any_dictionary_opt() {
        Some(dictionary) => {
            take(dictionary.values(), dictionary.keys(), None).map_err(explain_overflow)
        }
        None => Ok(array.slice(0, array.len())),
    }
}
