//! Reducing a column to one value.

use arrow_schema::ArrowError;
use std::sync::Arc;

use arrow_array::{BooleanArray, Int64Array};

use super::prelude::*;
use crate::call::reduce::{ReduceOptions, count_true, decide};
use crate::call::sealed::{Source, Token};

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
pub fn any<C: Column + ?Sized>(values: &C) -> Result<Option<bool>, ArrowError> {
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
) -> Result<Option<bool>, ArrowError> {
    Ok(decide(&values.source(Token), true, options)?)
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
pub fn all<C: Column + ?Sized>(values: &C) -> Result<Option<bool>, ArrowError> {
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
) -> Result<Option<bool>, ArrowError> {
    Ok(decide(&values.source(Token), false, options)?)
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
pub fn true_count<C: Column + ?Sized>(mask: &C) -> Result<usize, ArrowError> {
    Ok(count_true(&mask.source(Token))?)
}

const VALUES: Parameter = Parameter::new("column", Kind::Values, "booleans or numbers");
const MASK: Parameter = Parameter::new("column", Kind::Booleans, "booleans");
const SKIP_NULLS: Parameter =
    Parameter::new("skip_nulls", Kind::Boolean, "if false, a null may make the answer null")
        .or(Plain::Boolean(true));
const MIN_COUNT: Parameter =
    Parameter::new("min_count", Kind::Count, "with fewer values, the answer is null")
        .or(Plain::Integer(0));

pub(crate) const FUNCTIONS: &[Function] = &[
    entry!(any(VALUES) [SKIP_NULLS, MIN_COUNT] cost 0
        "Whether some boolean or number is true; one row" reduces |o, values| row(values, true, o)),
    entry!(all(VALUES) [SKIP_NULLS, MIN_COUNT] cost 0
        "Whether every boolean or number is true; one row" reduces |o, values| row(values, false, o)),
    entry!(true_count(MASK) [] cost 0 "Counts the values that are true; one row"
        reduces |_, mask| Ok(Arc::new(Int64Array::from(vec![count_true(mask)? as i64])))),
];

fn row(values: &Source, decisive: bool, options: &FunctionOptions) -> Result<ArrayRef> {
    let options = ReduceOptions::default()
        .with_skip_nulls(options.get(SKIP_NULLS))
        .with_min_count(options.get(MIN_COUNT));
    Ok(Arc::new(BooleanArray::from(vec![decide(values, decisive, &options)?])))
}
