//! Reducing a column to one value.

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_schema::DataType;

use super::input::Column;
use super::sealed::{Source, Token};
use crate::dictionary;
use crate::engine::is_reducible;
use crate::error::{Result, invalid};

/// How [`any`] and [`all`] treat nulls, as in Arrow C++.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ReduceOptions {
    skip_nulls: bool,
    min_count: usize,
}

impl Default for ReduceOptions {
    fn default() -> Self {
        Self { skip_nulls: true, min_count: 0 }
    }
}

impl ReduceOptions {
    /// With false, a null is an unknown value, and the result is `None` if it could matter.
    /// The default is true.
    #[must_use]
    pub fn with_skip_nulls(mut self, skip_nulls: bool) -> Self {
        self.skip_nulls = skip_nulls;
        self
    }

    /// Makes the result `None` if fewer values than this are valid. The default is 0.
    #[must_use]
    pub fn with_min_count(mut self, min_count: usize) -> Self {
        self.min_count = min_count;
        self
    }
}

/// Tells whether some value is true, skipping nulls.
///
/// A number is true unless it is zero, so NaN is true and -0.0 is false. The result is `None`
/// only under the options of [`any_with_options`].
///
/// # Errors
/// If the column holds neither booleans, integers nor floats, or a demanded GPU fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::*};
/// assert_eq!(any(&Int32Array::from(vec![Some(0), None, Some(7)]))?, Some(true));
/// # Ok::<(), gpu_arrow_strings::ArrowError>(())
/// ```
#[doc(alias("bool_or"))]
pub fn any<C: Column + ?Sized>(values: &C) -> Result<Option<bool>> {
    any_with_options(values, &ReduceOptions::default())
}

/// As [`any`], with other rules for nulls.
///
/// # Errors
/// If the column holds neither booleans, integers nor floats, or a demanded GPU fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::*};
/// let strict = ReduceOptions::default().with_skip_nulls(false);
/// assert_eq!(any_with_options(&BooleanArray::from(vec![Some(false), None]), &strict)?, None);
/// # Ok::<(), gpu_arrow_strings::ArrowError>(())
/// ```
pub fn any_with_options<C: Column + ?Sized>(
    values: &C,
    options: &ReduceOptions,
) -> Result<Option<bool>> {
    decide(&values.source(Token)?, true, options)
}

/// Tells whether every value is true, skipping nulls. Numbers are read as in [`any`].
///
/// The result is `None` only under the options of [`all_with_options`].
///
/// # Errors
/// If the column holds neither booleans, integers nor floats, or a demanded GPU fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::*};
/// assert_eq!(all(&Float64Array::from(vec![1.5, -0.0]))?, Some(false));
/// # Ok::<(), gpu_arrow_strings::ArrowError>(())
/// ```
#[doc(alias("bool_and"))]
pub fn all<C: Column + ?Sized>(values: &C) -> Result<Option<bool>> {
    all_with_options(values, &ReduceOptions::default())
}

/// As [`all`], with other rules for nulls.
///
/// # Errors
/// If the column holds neither booleans, integers nor floats, or a demanded GPU fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::*};
/// let two = ReduceOptions::default().with_min_count(2);
/// assert_eq!(all_with_options(&BooleanArray::from(vec![Some(true), None]), &two)?, None);
/// # Ok::<(), gpu_arrow_strings::ArrowError>(())
/// ```
pub fn all_with_options<C: Column + ?Sized>(
    values: &C,
    options: &ReduceOptions,
) -> Result<Option<bool>> {
    decide(&values.source(Token)?, false, options)
}

/// Counts the values that are true and not null.
///
/// # Errors
/// If the column does not hold booleans, or a demanded GPU fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::*};
/// let rows = Engine::global()?.upload(&StringArray::from(vec!["ab", "a", "c"]))?;
/// assert_eq!(true_count(&contains(&rows, "a")?)?, 2);
/// # Ok::<(), gpu_arrow_strings::ArrowError>(())
/// ```
pub fn true_count<C: Column + ?Sized>(mask: &C) -> Result<usize> {
    let source = mask.source(Token)?;
    check_types(&source, |data_type| *data_type == DataType::Boolean, "booleans")?;
    match source {
        Source::Host(_, batches) => {
            let count = |batch| {
                Ok(dictionary::unpack(batch)?.as_deref().unwrap_or(batch).as_boolean().true_count())
            };
            batches.into_iter().map(count).sum()
        }
        Source::Device(column) => column.true_count(),
    }
}

/// One valid value equal to `decisive` settles the result as that.
fn decide(source: &Source, decisive: bool, options: &ReduceOptions) -> Result<Option<bool>> {
    check_types(source, is_reducible, "booleans, integers or floats")?;
    let nulls_matter = *options != ReduceOptions::default();
    let (rows, nulls, found) = match source {
        Source::Host(engine, batches) => {
            let mut found = false;
            for &batch in batches {
                let unpacked = dictionary::unpack(batch)?;
                if engine.has_value(unpacked.as_deref().unwrap_or(batch), decisive)? {
                    found = true;
                    break;
                }
            }
            let sum = |count: fn(&dyn Array) -> usize| batches.iter().map(|b| count(*b)).sum();
            let nulls = if nulls_matter { sum(|batch| batch.logical_null_count()) } else { 0 };
            (sum(|batch| batch.len()), nulls, found)
        }
        Source::Device(column) => {
            let nulls = if nulls_matter { column.null_count()? } else { 0 };
            (column.len(), nulls, column.has_value(decisive)?)
        }
    };
    let unknown = rows - nulls < options.min_count || (!found && !options.skip_nulls && nulls > 0);
    Ok((!unknown).then_some(found == decisive))
}

fn check_types(source: &Source, fits: fn(&DataType) -> bool, expected: &str) -> Result<()> {
    let check = |data_type: &DataType| match fits(dictionary::value_type(data_type)) {
        true => Ok(()),
        false => Err(invalid(format!("expected {expected}, not {data_type}"))),
    };
    match source {
        Source::Host(_, batches) => batches.iter().try_for_each(|batch| check(batch.data_type())),
        Source::Device(column) => check(column.data_type()),
    }
}
