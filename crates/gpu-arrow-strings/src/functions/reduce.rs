//! Reducing a column to one value.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, BooleanArray};
use arrow_schema::DataType;

use super::device_array::DeviceArray;
use super::input::Column;
use super::sealed::Source;
use crate::engine::{Resident, is_reducible, unpack_dictionary};
use crate::error::{Result, invalid};
use crate::layout::Rows;

/// [`any_where`] uploads this many bytes at first, and twice as many each time up to the second.
const SLICE_WEIGHTS: (usize, usize) = (4 << 20, 64 << 20);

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
/// # Ok::<(), arrow_schema::ArrowError>(())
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
/// # Ok::<(), arrow_schema::ArrowError>(())
/// ```
pub fn any_with_options<C: Column + ?Sized>(
    values: &C,
    options: &ReduceOptions,
) -> Result<Option<bool>> {
    decide(&values.source()?, true, options)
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
/// # Ok::<(), arrow_schema::ArrowError>(())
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
/// # Ok::<(), arrow_schema::ArrowError>(())
/// ```
pub fn all_with_options<C: Column + ?Sized>(
    values: &C,
    options: &ReduceOptions,
) -> Result<Option<bool>> {
    decide(&values.source()?, false, options)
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
/// # Ok::<(), arrow_schema::ArrowError>(())
/// ```
pub fn true_count<C: Column + ?Sized>(mask: &C) -> Result<usize> {
    let source = mask.source()?;
    check_types(&source, |data_type| *data_type == DataType::Boolean, "booleans")?;
    match source {
        Source::Host(_, batches) => Ok(batches.iter().map(|b| b.as_boolean().true_count()).sum()),
        Source::Device(column) => column.true_count(),
    }
}

/// Tells whether `predicate` is true for some row, and stops uploading as soon as it is.
///
/// A host column goes to `predicate` in slices of growing size, each uploaded once, so the
/// predicate may be a whole chain of calls. Under [`Backend::Auto`](crate::Backend::Auto), a
/// column too small to repay the driver's start-up stays on the CPU.
///
/// # Errors
/// If the input does not hold strings, `predicate` fails, or a demanded GPU fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::*};
/// let logs = StringArray::from(vec!["ok", "Disk FULL"]);
/// assert!(any_where(&logs, |slice| contains(&to_lower(slice)?, "full"))?);
/// # Ok::<(), arrow_schema::ArrowError>(())
/// ```
pub fn any_where<C: Column + ?Sized>(
    rows: &C,
    mut predicate: impl FnMut(&DeviceArray<ArrayRef>) -> Result<DeviceArray<BooleanArray>>,
) -> Result<bool> {
    let mut holds_in = |slice| predicate(&DeviceArray::new(slice))?.column.has_value(true);
    let (engine, batches) = match rows.source()? {
        Source::Device(column) => return holds_in(column.clone()),
        Source::Host(engine, batches) => (engine, batches),
    };
    let (mut weight, max_weight) = SLICE_WEIGHTS;
    for batch in batches {
        let batch = unpack_dictionary(batch)?;
        let (rows, mut start) = (Rows::of(&batch)?, 0);
        while start < rows.len() {
            let end = rows.run_end(start, weight);
            if holds_in(Resident::upload_if_it_pays(
                engine,
                rows.slice(start..end),
                weight == max_weight,
            )?)? {
                return Ok(true);
            }
            (start, weight) = (end, max_weight.min(2 * weight));
        }
    }
    Ok(false)
}

/// One valid value equal to `decisive` settles the result as that.
fn decide(source: &Source, decisive: bool, options: &ReduceOptions) -> Result<Option<bool>> {
    check_types(source, is_reducible, "booleans, integers or floats")?;
    let nulls_matter = *options != ReduceOptions::default();
    let (rows, nulls, found) = match source {
        Source::Host(engine, batches) => {
            let mut found = false;
            for batch in batches {
                found = found || engine.has_value(*batch, decisive)?;
            }
            let sum = |count: fn(&dyn Array) -> usize| batches.iter().map(|b| count(*b)).sum();
            (sum(|batch| batch.len()), sum(|batch| batch.null_count()), found)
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
    let check = |data_type: &DataType| match fits(data_type) {
        true => Ok(()),
        false => Err(invalid(format!("expected {expected}, not {data_type}"))),
    };
    match source {
        Source::Host(_, batches) => batches.iter().try_for_each(|batch| check(batch.data_type())),
        Source::Device(column) => check(column.data_type()),
    }
}
