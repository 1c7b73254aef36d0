//! Reducing a column to one value.

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_schema::DataType;

use super::input::Column;
use super::sealed::{Source, Token};
use crate::catalogue::{Action, Function};
use crate::dictionary::{self, value_type};
use crate::engine::Engine;
use crate::error::{Result, invalid};
use crate::program::{Program, Reduction};
use crate::table::Table;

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

/// One valid value equal to `decisive` settles the result as that.
pub(crate) fn decide(
    source: &Source,
    decisive: bool,
    options: &ReduceOptions,
) -> Result<Option<bool>> {
    let found =
        reduce(checked(source, Reduction::HasValue(decisive))?, Reduction::HasValue(decisive))? > 0;
    let (rows, nulls) = match source {
        Source::Host(_, batches) if *options != ReduceOptions::default() => {
            let sum =
                |count: fn(&dyn Array) -> usize| batches.iter().map(|each| count(*each)).sum();
            (sum(|batch| batch.len()), sum(|batch| batch.logical_null_count()))
        }
        Source::Device(column) if *options != ReduceOptions::default() => {
            (column.len(), column.reduce(Reduction::NullCount)?)
        }
        _ => return Ok(Some(found == decisive)),
    };
    let unknown = rows - nulls < options.min_count || (!found && !options.skip_nulls && nulls > 0);
    Ok((!unknown).then_some(found == decisive))
}

pub(crate) fn check_reducible(data_type: &DataType, reduction: Reduction) -> Result<()> {
    match (value_type(data_type), reduction) {
        (DataType::Boolean, _) => Ok(()),
        (_, Reduction::TrueCount) => Err(invalid(format!("expected booleans, not {data_type}"))),
        (values, _) if values.is_integer() || values.is_floating() => Ok(()),
        _ => Err(invalid(format!("expected booleans, integers or floats, not {data_type}"))),
    }
}

fn checked<'s, 'a>(source: &'s Source<'a>, reduction: Reduction) -> Result<&'s Source<'a>> {
    source
        .data_types()
        .try_for_each(|data_type| check_reducible(data_type, reduction))
        .map(|()| source)
}

fn reduce(source: &Source, reduction: Reduction) -> Result<usize> {
    match source {
        Source::Host(engine, batches) => {
            let (engine, mut total) = (Engine::or_global(*engine)?, 0);
            for alike in batches.chunk_by(|left, right| left.data_type() == right.data_type()) {
                let program = Program::identity(value_type(alike[0].data_type()));
                total +=
                    engine.reduce(&program, &Table::of_column(alike.iter().copied()), reduction)?;
                if total > 0 && reduction != Reduction::TrueCount {
                    break;
                }
            }
            Ok(total)
        }
        Source::Device(column) => column.reduce(reduction),
        Source::Expr(_) => Err(invalid(
            "a reduction needs rows, and an expression has none yet: \
             use Select::any, Select::all or Select::true_count, which take the batches",
        )),
    }
}
