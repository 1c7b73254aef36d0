//! The bytes that a call cannot avoid moving.

use anyhow::Result;
use arrow::array::{Array, ArrayRef, AsArray};
use arrow::compute::cast;
use arrow::datatypes::DataType;
use gpu_arrow_strings::RegexPath;
use rayon::prelude::*;
use test_kit::Call;

use crate::call::JobCall;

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
        DataType::Struct(_) => array.as_struct().columns().iter().map(|c| total_bytes(c)).sum(),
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
pub(crate) fn bytes_moved(job: &JobCall, columns: &[ArrayRef], output: &ArrayRef) -> Result<usize> {
    let (call, input) = (&job.call, &columns[0]);
    let sum = |bytes: fn(&dyn Array) -> usize| -> usize {
        job.operands.iter().filter_map(|own| Some(bytes(&columns[*own.column()?]))).sum()
    };
    let at_an_edge = |bytes: usize| value_bytes(input).min(bytes * input.len());
    let read = match call.name() {
        "field" => return Ok(0),
        "is_null" => return Ok(2 * total_bytes(output)),
        "any" => deciding_bytes(input, true)?,
        "all" => deciding_bytes(input, false)?,
        "byte_length" | "list_length" => 0,
        // These need read no more than they copy.
        "trim" | "substring" | "split_part" | "list_element" | "list_filter" | "if_else" => {
            sum(value_bytes).min(value_bytes(output))
        }
        // The first byte may decide a comparison of text.
        "eq" | "neq" | "lt" | "lt_eq" | "gt" | "gt_eq" if offset_bytes(input) > 0 => at_an_edge(1),
        _ => edge_bytes(call).map_or(sum(value_bytes), at_an_edge),
    };
    Ok(read + sum(offset_bytes) + total_bytes(output))
}

/// How much of a row decides the call, if that is a fixed amount at one end.
fn edge_bytes(call: &Call) -> Option<usize> {
    let pattern = call.options().optional_text("pattern")?;
    let literal = |special: &[char]| pattern.replace(special, "").len();
    match call.name() {
        "starts_with" | "ends_with" => Some(pattern.len()),
        "contains" | "find" if pattern.is_empty() => Some(0),
        "like" | "ilike" => {
            let floats = pattern.starts_with('%') && pattern.ends_with('%');
            (!floats && !pattern.trim_matches('%').contains('%')).then(|| literal(&['%', '\\']))
        }
        "regexp_is_match" | "regexp_matches_start" => {
            let anchored = match call.regex()?.path() {
                RegexPath::StartsWith | RegexPath::EndsWith | RegexPath::Equals => true,
                RegexPath::Contains => call.name() == "regexp_matches_start",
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
