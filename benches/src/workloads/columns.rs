//! The column behind each name in the job lists.

use std::iter::repeat_n;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use arrow::array::{
    ArrayRef, BooleanArray, Float32Array, Int8Array, Int16Array, Int32Array, StringArray,
    StringViewArray,
};
use arrow::buffer::{BooleanBuffer, NullBuffer};
use arrow::compute::nullif;

use super::{corpus, text};

const MB: usize = 1 << 20;
const LOG_ROWS: usize = 2 << 20;
const SMALL_ROWS: usize = 4096;
const VALUES: usize = 100_000_000;
const SHORT_ROWS: usize = 1_000_000;
const SHORT_WIDTH: usize = 32;

/// The file of real text that a column is drawn from, if any.
pub(super) fn corpus_file(name: &str) -> Option<&'static str> {
    match name {
        "names" => Some(corpus::PLACE_NAMES),
        "prose" => Some(corpus::PROSE),
        "agents" => Some(corpus::USER_AGENTS),
        _ => None,
    }
}

/// Makes the column, `shrink` times smaller than its name says.
pub(super) fn generate(name: &str, corpus: Option<&Path>, shrink: usize) -> Result<ArrayRef> {
    let [mb, log_rows, short_rows, values] =
        [MB, LOG_ROWS, SHORT_ROWS, VALUES].map(|size| size.div_ceil(shrink));
    if let Some(file) = corpus_file(name) {
        let lines = corpus::read(corpus.context("no corpus folder is given")?, file)?;
        return Ok(Arc::new(text::drawn_from(&lines, 256 * mb)));
    }
    if let Some(rows) = name.strip_prefix("logs-").and_then(|rows| rows.parse::<usize>().ok()) {
        return Ok(Arc::new(text::logs(rows.div_ceil(shrink))));
    }
    let fixed = |width, bytes: usize| text::words(repeat_n(width, bytes / width));
    let ones = |len| BooleanBuffer::new_set(len);
    Ok(match name {
        "fixed14" => Arc::new(fixed(14, 128 * mb)),
        "fixed256" => Arc::new(fixed(256, 128 * mb)),
        "fixed4096" => Arc::new(fixed(4096, 128 * mb)),
        "nulls32" => {
            let rows = varied(32, 128 * mb);
            // The shortest rows are empty, and libcudf wants nothing under a null.
            nullif(&rows, &BooleanArray::from_unary(&rows, str::is_empty))?
        }
        "varied64" => Arc::new(varied(64, 257 * mb)),
        "varied1024" => Arc::new(varied(1024, 128 * mb)),
        "tenth" => Arc::new(varied(128, 100 * mb)),
        "gigabyte" => Arc::new(varied(128, 1000 * mb)),
        "skew" => Arc::new(skewed(short_rows, 10, mb)),
        "skew-even" => Arc::new(even(short_rows, 10 * mb)),
        "giant" => Arc::new(skewed(short_rows, 1, 100 * mb)),
        "giant-even" => Arc::new(even(short_rows, 100 * mb)),
        "logs" => Arc::new(text::logs(log_rows)),
        "logs-view" => Arc::new(StringViewArray::from(&text::logs(log_rows))),
        "urls" => Arc::new(text::urls(log_rows)),
        "dashes" => Arc::new(text::dashed(log_rows)),
        "false" => Arc::new(BooleanArray::new(BooleanBuffer::new_unset(values), None)),
        "true" => Arc::new(BooleanArray::new(ones(values), None)),
        "true-nulls" => {
            let valid = BooleanBuffer::collect_bool(values, |row| row % 17 != 0);
            Arc::new(BooleanArray::new(valid.clone(), Some(NullBuffer::new(valid))))
        }
        "true-4096" => Arc::new(BooleanArray::new(ones(SMALL_ROWS), None)),
        "int8-ones" => Arc::new(Int8Array::from_value(1, values)),
        "int16-one-early" => {
            Arc::new(Int16Array::from_iter_values((0..values).map(|row| i16::from(row == 1000))))
        }
        "int32-zeros" => Arc::new(Int32Array::from_value(0, values)),
        "int32-4096" => Arc::new(Int32Array::from_value(0, SMALL_ROWS)),
        "float32-ones" => Arc::new(Float32Array::from_value(1.0, values)),
        _ => bail!("no column is named {name}"),
    })
}

/// Widths are uniform from 0 to twice the mean.
fn varied(mean: usize, bytes: usize) -> StringArray {
    let mut rng = fastrand::Rng::with_seed(mean as u64);
    text::words((0..bytes / mean).map(|_| rng.usize(..=2 * mean)))
}

/// Short rows, with `long_rows` of `width` bytes spread evenly among them.
pub fn skewed(short_rows: usize, long_rows: usize, width: usize) -> StringArray {
    let half = repeat_n(SHORT_WIDTH, short_rows / long_rows / 2);
    text::words((0..long_rows).flat_map(|_| half.clone().chain([width]).chain(half.clone())))
}

/// The text of a skewed column that has `extra` bytes in long rows, cut into short rows only.
fn even(short_rows: usize, extra: usize) -> StringArray {
    text::words(repeat_n(SHORT_WIDTH, short_rows + extra / SHORT_WIDTH))
}
