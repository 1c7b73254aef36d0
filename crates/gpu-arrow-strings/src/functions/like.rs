//! SQL's `LIKE`.

use super::input::Strings;
use super::run;
use crate::error::Result;
use crate::op::Op;
use crate::pattern::lower_like;

/// Tells whether each row matches a SQL `LIKE` pattern, as arrow's `like` does.
///
/// `%` stands for any text and `_` for one character, newlines included; `\` escapes the next.
///
/// # Errors
/// If the input does not hold strings, the pattern is too large, or a demanded GPU fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::*};
/// let rows = StringArray::from(vec!["50% off", "50 off"]);
/// assert_eq!(like(&rows, r"__\%%")?, BooleanArray::from(vec![true, false]));
/// # Ok::<(), gpu_arrow_strings::ArrowError>(())
/// ```
#[doc(alias("match_like"))]
pub fn like<S: Strings + ?Sized>(rows: &S, pattern: &str) -> Result<S::Mask> {
    run(rows, op(pattern, false)?)
}

/// As [`like`], ignoring case by simple Unicode case folding, as arrow's `ilike` does.
///
/// # Errors
/// If the input does not hold strings, the pattern is too large, or a demanded GPU fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::*};
/// let rows = StringArray::from(vec!["МОСКВА", "Минск"]);
/// assert_eq!(ilike(&rows, "мос%")?, BooleanArray::from(vec![true, false]));
/// # Ok::<(), gpu_arrow_strings::ArrowError>(())
/// ```
pub fn ilike<S: Strings + ?Sized>(rows: &S, pattern: &str) -> Result<S::Mask> {
    run(rows, op(pattern, true)?)
}

fn op(pattern: &str, ignore_case: bool) -> Result<Op> {
    Ok(Op::Like {
        text: pattern.to_owned(),
        ignore_case,
        lowered: lower_like(pattern, ignore_case)?,
    })
}
