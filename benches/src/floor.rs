//! The bytes that a call cannot avoid moving.

use anyhow::Result;
use arrow::array::{Array, ArrayRef, AsArray};
use arrow::compute::cast;
use arrow::datatypes::DataType;
use gpu_arrow_strings::RegexPath;
use rayon::prelude::*;

use crate::call::{Call, Function};

/// Values looked at in one step of the search for the one that decides `any` or `all`.
const STEP: usize = 1 << 16;

/// The text without its offsets, or the values buffer.
pub(crate) fn value_bytes(array: &dyn Array) -> usize {
    match array.data_type() {
        DataType::Boolean => array.len().div_ceil(8),
        DataType::Utf8 => {
            let offsets = array.as_string::<i32>().offsets();
            (offsets[array.len()] - offsets[0]) as usize
        }
        DataType::LargeUtf8 => {
            let offsets = array.as_string::<i64>().offsets();
            (offsets[array.len()] - offsets[0]) as usize
        }
        DataType::Utf8View => array.as_string_view().total_bytes_len(),
        DataType::List(_) => total_bytes(array.as_list::<i32>().values()),
        other => array.len() * other.primitive_width().unwrap_or_default(),
    }
}

fn offset_bytes(array: &dyn Array) -> usize {
    match array.data_type() {
        DataType::Utf8 | DataType::Utf8View | DataType::List(_) => 4 * array.len(),
        DataType::LargeUtf8 => 8 * array.len(),
        _ => 0,
    }
}

pub(crate) fn total_bytes(array: &dyn Array) -> usize {
    value_bytes(array) + offset_bytes(array)
}

/// Text, offsets and output, less the input that the answer cannot depend on.
pub(crate) fn bytes_moved(call: &Call, input: &ArrayRef, output: &ArrayRef) -> Result<usize> {
    let at_an_edge = |bytes: usize| value_bytes(input).min(bytes * input.len());
    let read = match call.function {
        Function::Any => deciding_bytes(input, true)?,
        Function::All => deciding_bytes(input, false)?,
        _ => edge_bytes(call).map_or(value_bytes(input), at_an_edge),
    };
    Ok(read + offset_bytes(input) + total_bytes(output))
}

/// How much of a row decides the call, if that is a fixed amount at one end.
fn edge_bytes(call: &Call) -> Option<usize> {
    let pattern = call.pattern.as_str();
    let literal = |special: &[char]| pattern.replace(special, "").len();
    match call.function {
        Function::StartsWith | Function::EndsWith => Some(pattern.len()),
        Function::Contains | Function::Find if pattern.is_empty() => Some(0),
        Function::Like | Function::Ilike => {
            let floats = pattern.starts_with('%') && pattern.ends_with('%');
            (!floats && !pattern.trim_matches('%').contains('%')).then(|| literal(&['%', '\\']))
        }
        Function::RegexpIsMatch | Function::RegexpMatchesStart => {
            let anchored = match call.regex.path() {
                RegexPath::StartsWith | RegexPath::EndsWith | RegexPath::Equals => true,
                RegexPath::Contains => call.function == Function::RegexpMatchesStart,
                _ => false,
            };
            anchored.then(|| literal(&['^', '$', '\\']))
        }
        _ => None,
    }
}

/// The bytes up to the first value equal to `decisive`.
fn deciding_bytes(values: &ArrayRef, decisive: bool) -> Result<usize> {
    let starts = (0..values.len()).into_par_iter().step_by(STEP);
    let first = starts.find_map_first(|start| {
        let step = values.slice(start, STEP.min(values.len() - start));
        let find = |truths: ArrayRef| truths.as_boolean().iter().position(|v| v == Some(decisive));
        let found = cast(&step, &DataType::Boolean).map(find).transpose()?;
        Some(found.map(|at| start + at + 1))
    });
    Ok(value_bytes(&values.slice(0, first.transpose()?.unwrap_or(values.len()))))
}
