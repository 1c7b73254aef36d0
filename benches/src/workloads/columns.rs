//! The column behind each name in the job lists.

use std::iter::repeat_n;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use arrow::array::{
    ArrayRef, BooleanArray, Float32Array, Int8Array, Int16Array, Int32Array, Int64Array,
    StringArray, StringViewArray,
};
use arrow::buffer::{BooleanBuffer, NullBuffer};
use arrow::compute::{cast, nullif};
use test_kit::Sort;
use test_kit::made_up::{self, Sampler};

use super::{corpus, text, values};

const MB: usize = 1 << 20;
const LOG_ROWS: usize = 2 << 20;
const SMALL_ROWS: usize = 4096;
const VALUES: usize = 100_000_000;
const SHORT_ROWS: usize = 1_000_000;
/// 128 MiB of 64-bit numbers.
const NUMBERS: usize = 16 << 20;
/// Two masks of this many rows are 64 MiB.
const MASK_ROWS: usize = 256 << 20;
const FIELD_ROWS: usize = 8 << 20;
const SHORT_WIDTH: usize = 32;

/// The file of real text that a column is drawn from, if any.
pub(super) fn corpus_file(name: &str) -> Option<&'static str> {
    match name {
        "names" => Some(corpus::PLACE_NAMES),
        "prose" | "secrets" => Some(corpus::PROSE),
        "agents" | "access-log" => Some(corpus::USER_AGENTS),
        _ => None,
    }
}

/// Makes the column, `shrink` times smaller than its name says.
pub fn generate(name: &str, corpus: Option<&Path>, shrink: usize) -> Result<ArrayRef> {
    let [mb, log_rows, short_rows, values] =
        [MB, LOG_ROWS, SHORT_ROWS, VALUES].map(|size| size.div_ceil(shrink));
    if let Some(file) = corpus_file(name) {
        let folder = corpus.context("no corpus folder is given")?;
        let mut lines = corpus::read(folder, file)?;
        if name == "secrets" {
            add_secrets(&mut lines, &corpus::read(folder, corpus::SECRET_PATTERNS)?)?;
        }
        return Ok(Arc::new(match name {
            "access-log" => text::access_log(&lines, 256 * mb),
            _ => text::drawn_from(&lines, 256 * mb),
        }));
    }
    if let Some(rows) = name.strip_prefix("logs-").and_then(|rows| rows.parse::<usize>().ok()) {
        return Ok(Arc::new(made_up::logs(rows.div_ceil(shrink))));
    }
    let fixed = |width, bytes: usize| made_up::words(repeat_n(width, bytes / width));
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
        "logs" => Arc::new(made_up::logs(log_rows)),
        "logs-view" => Arc::new(StringViewArray::from(&made_up::logs(log_rows))),
        "html" => Arc::new(made_up::html(256 * mb)),
        "json" => Arc::new(made_up::json(256 * mb)),
        "base64" => Arc::new(made_up::base64(256 * mb)),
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
        _ => operand(name, shrink)?,
    })
}

/// Adds a made-up secret for every third rule, which reaches one row in a hundred.
fn add_secrets(lines: &mut [String], rules: &[String]) -> Result<()> {
    let rng = &mut fastrand::Rng::with_seed(0);
    for rule in rules.iter().step_by(3) {
        let secret = Sampler::new(rule)?.sample(rng);
        lines[rng.usize(..lines.len())].extend([" ", &secret]);
    }
    Ok(())
}

/// The columns of `functions.jsonl` and `extra.jsonl` alone. Those that a job takes together have equal lengths.
fn operand(name: &str, shrink: usize) -> Result<ArrayRef> {
    let [mb, log_rows, field_rows, numbers, mask_rows] =
        [MB, LOG_ROWS, FIELD_ROWS, NUMBERS, MASK_ROWS].map(|size| size.div_ceil(shrink));
    let words = || values::word_lists(&made_up::logs(log_rows));
    let nulls = |rows, seed| Some(values::some_nulls(rows, seed));
    Ok(match name {
        "untidy" => {
            let rows = text::untidy(field_rows);
            nullif(&rows, &BooleanArray::from_unary(&rows, str::is_empty))?
        }
        "integer-text" => Arc::new(text::integers(field_rows)),
        "decimal-text" => Arc::new(text::decimals(field_rows)),
        "time-text" => Arc::new(text::times(field_rows)),
        "log-mask" => Arc::new(values::mask(log_rows, 1, None)),
        "log-structs" => Arc::new(values::heads_and_tails(&made_up::logs(log_rows))),
        "words" => Arc::new(words()),
        "words-long" => Arc::new(values::map_items(&words(), |words| {
            BooleanArray::from_unary(words, |word| word.len() > 4)
        })),
        "words-widths" => Arc::new(values::map_items(&words(), |words| {
            Int64Array::from_unary(words, |word| word.len() as i64)
        })),
        "page-words" => Arc::new(values::word_lists(&varied(4096, 128 * mb))),
        "integers" => Arc::new(values::integers(numbers, 1)),
        "integers-2" => Arc::new(values::integers(numbers, 2)),
        "integers-nulls" => {
            let (_, integers, _) = values::integers(numbers, 1).into_parts();
            Arc::new(Int64Array::new(integers, nulls(numbers, 3)))
        }
        "times" => cast(&values::times(field_rows), &Sort::Time.usual_type())?,
        "floats" => Arc::new(values::floats(numbers, 1)),
        "floats-2" => Arc::new(values::floats(numbers, 2)),
        "number-mask" => Arc::new(values::mask(numbers, 3, None)),
        "mask" => Arc::new(values::mask(mask_rows, 1, nulls(mask_rows, 2))),
        "mask-2" => Arc::new(values::mask(mask_rows, 3, nulls(mask_rows, 4))),
        _ => bail!("no column is named {name}"),
    })
}

/// Widths are uniform from 0 to twice the mean.
fn varied(mean: usize, bytes: usize) -> StringArray {
    let mut rng = fastrand::Rng::with_seed(mean as u64);
    made_up::words((0..bytes / mean).map(|_| rng.usize(..=2 * mean)))
}

/// Short rows, with `long_rows` of `width` bytes spread evenly among them.
fn skewed(short_rows: usize, long_rows: usize, width: usize) -> StringArray {
    let half = repeat_n(SHORT_WIDTH, short_rows / long_rows / 2);
    made_up::words((0..long_rows).flat_map(|_| half.clone().chain([width]).chain(half.clone())))
}

/// The text of a skewed column that has `extra` bytes in long rows, cut into short rows only.
fn even(short_rows: usize, extra: usize) -> StringArray {
    made_up::words(repeat_n(SHORT_WIDTH, short_rows + extra / SHORT_WIDTH))
}
