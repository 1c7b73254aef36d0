//! The column behind each name in the job lists.

use std::fs;
use std::iter::repeat_n;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use arrow::array::{
    ArrayRef, BooleanArray, Float32Array, Int8Array, Int16Array, Int32Array, StringArray,
    StringViewArray,
};
use arrow::buffer::{BooleanBuffer, NullBuffer};
use arrow::compute::nullif;

use super::text;

const MB: usize = 1 << 20;
const LOG_ROWS: usize = 2 << 20;
const SMALL_ROWS: usize = 4096;
const VALUES: usize = 100_000_000;
const SHORT_ROWS: usize = 1_000_000;
const SHORT_WIDTH: usize = 32;

/// The file of real text that a column is drawn from, if any.
pub(super) fn corpus_file(name: &str) -> Option<&'static str> {
    match name {
        "names" => Some("place-names.txt"),
        "prose" => Some("prose.txt"),
        "agents" => Some("user-agents.txt"),
        _ => None,
    }
}

pub(super) fn generate(name: &str, corpus: Option<&Path>) -> Result<ArrayRef> {
    if let Some(file) = corpus_file(name) {
        let path = corpus.context("no corpus folder is given")?.join(file);
        let lines = fs::read_to_string(&path).with_context(|| path.display().to_string())?;
        let lines: Vec<_> = lines.lines().collect();
        ensure!(lines.iter().any(|line| !line.is_empty()), "{} has no text", path.display());
        return Ok(Arc::new(text::drawn_from(&lines, 256 * MB)));
    }
    if let Some(rows) = name.strip_prefix("logs-").and_then(|rows| rows.parse().ok()) {
        return Ok(Arc::new(text::logs(rows)));
    }
    let fixed = |width, bytes: usize| text::words(repeat_n(width, bytes / width));
    let ones = |len| BooleanBuffer::new_set(len);
    Ok(match name {
        "fixed14" => Arc::new(fixed(14, 128 * MB)),
        "fixed256" => Arc::new(fixed(256, 128 * MB)),
        "fixed4096" => Arc::new(fixed(4096, 128 * MB)),
        "nulls32" => {
            let rows = varied(32, 128 * MB);
            // The shortest rows are empty, and libcudf wants nothing under a null.
            nullif(&rows, &BooleanArray::from_unary(&rows, str::is_empty))?
        }
        "varied64" => Arc::new(varied(64, 257 * MB)),
        "varied1024" => Arc::new(varied(1024, 128 * MB)),
        "tenth" => Arc::new(varied(128, 100 * MB)),
        "gigabyte" => Arc::new(varied(128, 1000 * MB)),
        "skew" => Arc::new(skewed(10, MB)),
        "skew-even" => Arc::new(even(10 * MB)),
        "giant" => Arc::new(skewed(1, 100 * MB)),
        "giant-even" => Arc::new(even(100 * MB)),
        "logs" => Arc::new(text::logs(LOG_ROWS)),
        "logs-view" => Arc::new(StringViewArray::from(&text::logs(LOG_ROWS))),
        "urls" => Arc::new(text::urls(LOG_ROWS)),
        "dashes" => Arc::new(text::dashed(LOG_ROWS)),
        "false" => Arc::new(BooleanArray::new(BooleanBuffer::new_unset(VALUES), None)),
        "true" => Arc::new(BooleanArray::new(ones(VALUES), None)),
        "true-nulls" => {
            let valid = BooleanBuffer::collect_bool(VALUES, |row| row % 17 != 0);
            Arc::new(BooleanArray::new(valid.clone(), Some(NullBuffer::new(valid))))
        }
        "true-4096" => Arc::new(BooleanArray::new(ones(SMALL_ROWS), None)),
        "int8-ones" => Arc::new(Int8Array::from_value(1, VALUES)),
        "int16-one-early" => {
            Arc::new(Int16Array::from_iter_values((0..VALUES).map(|row| i16::from(row == 1000))))
        }
        "int32-zeros" => Arc::new(Int32Array::from_value(0, VALUES)),
        "int32-4096" => Arc::new(Int32Array::from_value(0, SMALL_ROWS)),
        "float32-ones" => Arc::new(Float32Array::from_value(1.0, VALUES)),
        _ => bail!("no column is named {name}"),
    })
}

/// Widths are uniform from 0 to twice the mean.
fn varied(mean: usize, bytes: usize) -> StringArray {
    let mut rng = fastrand::Rng::with_seed(mean as u64);
    text::words((0..bytes / mean).map(|_| rng.usize(..=2 * mean)))
}

/// Short rows, with `long_rows` of `width` bytes spread evenly among them.
fn skewed(long_rows: usize, width: usize) -> StringArray {
    let half = repeat_n(SHORT_WIDTH, SHORT_ROWS / long_rows / 2);
    text::words((0..long_rows).flat_map(|_| half.clone().chain([width]).chain(half.clone())))
}

/// The text of a skewed column that has `extra` bytes in long rows, cut into short rows only.
fn even(extra: usize) -> StringArray {
    text::words(repeat_n(SHORT_WIDTH, SHORT_ROWS + extra / SHORT_WIDTH))
}
