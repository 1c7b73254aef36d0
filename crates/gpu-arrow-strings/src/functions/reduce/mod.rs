//! Reducing a column to one value.

use arrow_array::Array;
use arrow_array::cast::AsArray;

use crate::call::function::{Action, Function};
use crate::call::input::Column;
use crate::call::reduce::{ReduceOptions, checked, decide, reduce};
use crate::call::sealed::{Source, Token};
use crate::column::dictionary::{self};
use crate::column::masks::Reduction;
use crate::error::Result;

/// Tells whether some value is true, skipping nulls.
///
/// A number is true unless it is zero, so NaN is true and -0.0 is false. The result is `None`
/// only under the options of [`any_with_options`].
///
/// # Errors
/// If the column holds neither booleans, integers nor floats, it is an expression, or a demanded
/// GPU fails.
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
/// If the column holds neither booleans, integers nor floats, it is an expression, or a demanded
/// GPU fails.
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
    decide(&values.source(Token), true, options)
}

/// Tells whether every value is true, skipping nulls. Numbers are read as in [`any`].
///
/// The result is `None` only under the options of [`all_with_options`].
///
/// # Errors
/// If the column holds neither booleans, integers nor floats, it is an expression, or a demanded
/// GPU fails.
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
/// If the column holds neither booleans, integers nor floats, it is an expression, or a demanded
/// GPU fails.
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
    decide(&values.source(Token), false, options)
}

/// Counts the values that are true and not null.
///
/// # Errors
/// If the column does not hold booleans, it is an expression, or a demanded
/// GPU fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::*};
/// let rows = Engine::global()?.upload(&StringArray::from(vec!["ab", "a", "c"]))?;
/// assert_eq!(true_count(&contains(&rows, "a")?)?, 2);
/// # Ok::<(), gpu_arrow_strings::ArrowError>(())
/// ```
pub fn true_count<C: Column + ?Sized>(mask: &C) -> Result<usize> {
    match checked(&mask.source(Token), Reduction::TrueCount)? {
        Source::Host(_, batches) => {
            let count = |batch: &&dyn Array| {
                Ok(dictionary::unpack(*batch)?
                    .as_deref()
                    .unwrap_or(*batch)
                    .as_boolean()
                    .true_count())
            };
            batches.iter().map(count).sum()
        }
        source => reduce(source, Reduction::TrueCount),
    }
}

pub(crate) const FUNCTIONS: &[Function] = &[
    Function::new(
        "any",
        &["skip_nulls", "min_count"],
        "Whether some boolean or number is true; one row",
        Action::Decide(true),
    ),
    Function::new(
        "all",
        &["skip_nulls", "min_count"],
        "Whether every boolean or number is true; one row",
        Action::Decide(false),
    ),
];
