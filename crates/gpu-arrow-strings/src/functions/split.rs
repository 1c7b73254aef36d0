//! Cutting rows into lists of strings.

use super::input::Strings;
use super::{MatchOptions, run};
use crate::error::Result;
use crate::op::{Finder, Op};
use crate::pattern::Regex;

/// Cuts each row at each `separator`, as [`str::split`] does.
///
/// # Errors
/// If the input does not hold strings, there are 2³¹ pieces or more, or a demanded GPU fails.
///
/// ```
/// # use {arrow_array::{cast::AsArray, *}, gpu_arrow_strings::*};
/// let rows = StringArray::from(vec!["a,,b"]);
/// let lists = split(&rows, ",")?;
/// assert_eq!(lists.value(0).as_string(), &StringArray::from(vec!["a", "", "b"]));
/// # Ok::<(), gpu_arrow_strings::ArrowError>(())
/// ```
#[doc(alias("split_record", "split_pattern"))]
pub fn split<S: Strings + ?Sized>(rows: &S, separator: &str) -> Result<S::Lists> {
    split_with_options(rows, separator, &MatchOptions::default())
}

/// As [`split`], with a limit on the cuts in a row.
///
/// # Errors
/// If the input does not hold strings, there are 2³¹ pieces or more, or a demanded GPU fails.
///
/// ```
/// # use {arrow_array::{cast::AsArray, *}, gpu_arrow_strings::*};
/// let once = MatchOptions::default().with_max(1);
/// let rows = StringArray::from(vec!["k=a=b"]);
/// let lists = split_with_options(&rows, "=", &once)?;
/// assert_eq!(lists.value(0).as_string(), &StringArray::from(vec!["k", "a=b"]));
/// # Ok::<(), gpu_arrow_strings::ArrowError>(())
/// ```
pub fn split_with_options<S: Strings + ?Sized>(
    rows: &S,
    separator: &str,
    options: &MatchOptions,
) -> Result<S::Lists> {
    run(rows, Op::Split { finder: Finder::needle(separator), max: options.max() })
}

/// Cuts each row at each match of `regex`, as the `regex` crate's `split` does.
///
/// # Errors
/// If the input does not hold strings, there are 2³¹ pieces or more, or a demanded GPU fails.
///
/// ```
/// # use {arrow_array::{cast::AsArray, *}, gpu_arrow_strings::*};
/// let rows = StringArray::from(vec!["a \t b"]);
/// let lists = regexp_split(&rows, &Regex::new(r"\s+")?)?;
/// assert_eq!(lists.value(0).as_string(), &StringArray::from(vec!["a", "b"]));
/// # Ok::<(), gpu_arrow_strings::ArrowError>(())
/// ```
#[doc(alias("split_record_re", "split_pattern_regex"))]
pub fn regexp_split<S: Strings + ?Sized>(rows: &S, regex: &Regex) -> Result<S::Lists> {
    regexp_split_with_options(rows, regex, &MatchOptions::default())
}

/// As [`regexp_split`], with a limit on the cuts in a row.
///
/// # Errors
/// If the input does not hold strings, there are 2³¹ pieces or more, or a demanded GPU fails.
///
/// ```
/// # use {arrow_array::{cast::AsArray, *}, gpu_arrow_strings::*};
/// let (space, once) = (Regex::new(r"\s+")?, MatchOptions::default().with_max(1));
/// let rows = StringArray::from(vec!["a  b  c"]);
/// let lists = regexp_split_with_options(&rows, &space, &once)?;
/// assert_eq!(lists.value(0).as_string(), &StringArray::from(vec!["a", "b  c"]));
/// # Ok::<(), gpu_arrow_strings::ArrowError>(())
/// ```
pub fn regexp_split_with_options<S: Strings + ?Sized>(
    rows: &S,
    regex: &Regex,
    options: &MatchOptions,
) -> Result<S::Lists> {
    run(rows, Op::Split { finder: Finder::pattern(&regex.pattern), max: options.max() })
}
