//! Case conversion.

mod cpu;
#[cfg(feature = "cuda")]
mod gpu;
mod tables;

use super::prelude::*;

/// Converts each row to upper case, as [`str::to_uppercase`] does.
///
/// # Errors
/// If the input does not hold strings, a `StringArray` result would exceed 2 GiB, or a demanded
/// GPU fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::*};
/// let rows = StringArray::from(vec![Some("straße"), None]);
/// assert_eq!(to_upper(&rows)?, StringArray::from(vec![Some("STRASSE"), None]));
/// # Ok::<(), gpu_arrow_strings::ArrowError>(())
/// ```
#[doc(alias("upper", "utf8_upper"))]
pub fn to_upper<S: Strings + ?Sized>(rows: &S) -> Result<S::Text, ArrowError> {
    run(rows, Case::Upper)
}

/// Converts each row to lower case, as [`str::to_lowercase`] does, final sigma included.
///
/// # Errors
/// If the input does not hold strings, a `StringArray` result would exceed 2 GiB, or a demanded
/// GPU fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::*};
/// let rows = StringArray::from(vec!["ΟΔΟΣ 7B"]);
/// assert_eq!(to_lower(&rows)?, StringArray::from(vec!["οδος 7b"]));
/// # Ok::<(), gpu_arrow_strings::ArrowError>(())
/// ```
#[doc(alias("lower", "utf8_lower"))]
pub fn to_lower<S: Strings + ?Sized>(rows: &S) -> Result<S::Text, ArrowError> {
    run(rows, Case::Lower)
}

/// Lowers each upper-case character and raises each lower-case one, without regard to context.
///
/// # Errors
/// If the input does not hold strings, a `StringArray` result would exceed 2 GiB, or a demanded
/// GPU fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::*};
/// let rows = StringArray::from(vec!["Maß"]);
/// assert_eq!(swap_case(&rows)?, StringArray::from(vec!["mASS"]));
/// # Ok::<(), gpu_arrow_strings::ArrowError>(())
/// ```
#[doc(alias("swapcase", "utf8_swapcase"))]
pub fn swap_case<S: Strings + ?Sized>(rows: &S) -> Result<S::Text, ArrowError> {
    run(rows, Case::Swap)
}

/// Lowers each character that follows a letter or a digit, final sigma included, and puts any
/// other in title case. So `ﬁn` gives `Fin`, and `ǆep` gives `ǅep`.
///
/// # Errors
/// If the input does not hold strings, a `StringArray` result would exceed 2 GiB, or a demanded
/// GPU fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::{text::*, *}};
/// let rows = StringArray::from(vec!["o'neil mc-DONALD 3RD"]);
/// assert_eq!(to_title(&rows)?.value(0), "O'Neil Mc-Donald 3rd");
/// # Ok::<(), ArrowError>(())
/// ```
#[doc(alias("initcap", "title"))]
pub fn to_title<S: Strings + ?Sized>(rows: &S) -> Result<S::Text, ArrowError> {
    run(rows, Case::Title)
}

/// Puts the first character of each row in title case, and the others in lower case, as Python's
/// `str.capitalize` does.
///
/// # Errors
/// If the input does not hold strings, a `StringArray` result would exceed 2 GiB, or a demanded
/// GPU fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::{text::*, *}};
/// assert_eq!(capitalize(&StringArray::from(vec!["élan VITAL"]))?.value(0), "Élan vital");
/// # Ok::<(), ArrowError>(())
/// ```
#[doc(alias("utf8_capitalize"))]
pub fn capitalize<S: Strings + ?Sized>(rows: &S) -> Result<S::Text, ArrowError> {
    run(rows, Case::Sentence)
}

pub(crate) const FUNCTIONS: &[Function] = &[
    entry!(to_upper(ROWS) [] cost 1 "Converts to upper case" => |_| Case::Upper),
    entry!(to_lower(ROWS) [] cost 1 "Converts to lower case" => |_| Case::Lower),
    entry!(swap_case(ROWS) [] cost 1 "Swaps upper and lower case" => |_| Case::Swap),
    entry!(to_title(ROWS) [] cost 1 "Raises the first character of each word, and lowers the others"
        => |_| Case::Title),
    entry!(capitalize(ROWS) [] cost 1 "Raises the first character, and lowers the others"
        => |_| Case::Sentence),
];

#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq)]
pub(crate) enum Case {
    Upper,
    Lower,
    Swap,
    Title,
    /// As `Title`, with the whole row as one word.
    Sentence,
}

impl Operation for Case {
    fn name(&self) -> &'static str {
        match self {
            Self::Upper => "to_upper",
            Self::Lower => "to_lower",
            Self::Swap => "swap_case",
            Self::Title => "to_title",
            Self::Sentence => "capitalize",
        }
    }

    fn result_type(&self, operands: &[Type]) -> Result<DataType> {
        Ok(operands[0].layout()?.data_type())
    }

    fn cost(&self) -> f64 {
        1.2
    }

    fn can_fail(&self) -> bool {
        false
    }

    fn on_cpu(&self, call: &OnCpu) -> Result<ArrayRef> {
        cpu::convert(*self, call)
    }

    #[cfg(feature = "cuda")]
    fn on_gpu(&self, stream: &mut Stream, call: &OnGpu) -> GpuResult<Outcome> {
        gpu::convert(stream, *self, call.first())
    }
}
