//! Replacing matches.

use super::input::Strings;
use super::{MatchOptions, run};
use crate::error::Result;
use crate::op::{Finder, Op};
use crate::pattern::{Regex, Template};

/// Replaces each `needle` in each row, as [`str::replace`] does. Both arguments are plain text.
///
/// # Errors
/// If the input does not hold strings, a `StringArray` result would exceed 2 GiB, or a demanded
/// GPU fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::*};
/// let rows = StringArray::from(vec!["1.5.2"]);
/// assert_eq!(replace(&rows, ".", "$")?, StringArray::from(vec!["1$5$2"]));
/// # Ok::<(), gpu_arrow_strings::ArrowError>(())
/// ```
#[doc(alias("replace_substring"))]
pub fn replace<S: Strings + ?Sized>(rows: &S, needle: &str, replacement: &str) -> Result<S::Text> {
    replace_with_options(rows, needle, replacement, &MatchOptions::default())
}

/// As [`replace`], up to a number of times a row, as [`str::replacen`] does.
///
/// # Errors
/// If the input does not hold strings, a `StringArray` result would exceed 2 GiB, or a demanded
/// GPU fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::*};
/// let once = MatchOptions::default().with_max(1);
/// let rows = StringArray::from(vec!["a-b-c"]);
/// assert_eq!(replace_with_options(&rows, "-", "+", &once)?, StringArray::from(vec!["a+b-c"]));
/// # Ok::<(), gpu_arrow_strings::ArrowError>(())
/// ```
pub fn replace_with_options<S: Strings + ?Sized>(
    rows: &S,
    needle: &str,
    replacement: &str,
    options: &MatchOptions,
) -> Result<S::Text> {
    let (finder, template) = (Finder::needle(needle), Template::verbatim(replacement));
    run(rows, Op::Replace { finder, template, max: options.max() })
}

/// Replaces each match of `regex` in each row, as the `regex` crate's `replace_all` does.
///
/// In `replacement`, `$1` and `${name}` stand for groups and `$$` for a dollar sign. A group that
/// is unknown or took no part gives no text. A name runs as far as it can: write `${1}a`, not `$1a`.
///
/// # Errors
/// If the input does not hold strings, a `StringArray` result would exceed 2 GiB, or a demanded
/// GPU fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::*};
/// let pair = Regex::new(r"(\w+)=(\w+)")?;
/// let rows = StringArray::from(vec!["a=1 b=2"]);
/// assert_eq!(regexp_replace(&rows, &pair, "$2:$1")?, StringArray::from(vec!["1:a 2:b"]));
/// # Ok::<(), gpu_arrow_strings::ArrowError>(())
/// ```
#[doc(alias("replace_re", "replace_with_backrefs", "replace_substring_regex"))]
pub fn regexp_replace<S: Strings + ?Sized>(
    rows: &S,
    regex: &Regex,
    replacement: &str,
) -> Result<S::Text> {
    regexp_replace_with_options(rows, regex, replacement, &MatchOptions::default())
}

/// As [`regexp_replace`], up to a number of times a row.
///
/// # Errors
/// If the input does not hold strings, a `StringArray` result would exceed 2 GiB, or a demanded
/// GPU fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::*};
/// let (number, once) = (Regex::new(r"\d+")?, MatchOptions::default().with_max(1));
/// let rows = StringArray::from(vec!["10 of 20"]);
/// let masked = regexp_replace_with_options(&rows, &number, "#", &once)?;
/// assert_eq!(masked.value(0), "# of 20");
/// # Ok::<(), gpu_arrow_strings::ArrowError>(())
/// ```
pub fn regexp_replace_with_options<S: Strings + ?Sized>(
    rows: &S,
    regex: &Regex,
    replacement: &str,
    options: &MatchOptions,
) -> Result<S::Text> {
    let template = Template::parse(replacement, &regex.pattern);
    let finder = match template.groups().is_empty() {
        true => Finder::pattern(&regex.pattern),
        false => Finder::Pattern(regex.pattern.clone()),
    };
    run(rows, Op::Replace { finder, template, max: options.max() })
}
