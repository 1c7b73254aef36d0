//! How alike two strings are, by their characters.

pub(crate) mod best_match;
mod closest;
mod cpu;
#[cfg(feature = "cuda")]
mod gpu;
mod lanes;

use arrow_array::{Float64Array, Int32Array};

use super::prelude::*;

/// A measure of how alike two strings are.
#[derive(Clone, Copy, Debug, Default, Hash, PartialEq, Eq)]
#[non_exhaustive]
pub enum Metric {
    /// See [`levenshtein`]. Less is closer.
    #[default]
    Levenshtein,
    /// See [`jaro_winkler`]. More is closer.
    JaroWinkler,
}

impl Metric {
    fn score_type(self) -> DataType {
        if self == Self::Levenshtein { DataType::Int32 } else { DataType::Float64 }
    }
}

/// Returns how many characters must be inserted, deleted or replaced to make one string of the other.
///
/// Either operand may be a constant. A null in either gives null.
///
/// # Errors
/// If an operand does not hold strings, or a demanded GPU fails. Also for two strings that are both
/// long and far apart: the distance times the shorter one's length may be up to 2^38.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::{fuzzy::*, *}};
/// let names = StringArray::from(vec!["Zürich", "Zurich", "Munich"]);
/// assert_eq!(levenshtein(&names, "Zürich")?, Int32Array::from(vec![0, 1, 3]));
/// # Ok::<(), ArrowError>(())
/// ```
#[doc(alias("edit_distance"))]
pub fn levenshtein<L: Operand, R: Operand>(
    left: L,
    right: R,
) -> Result<<(L, R) as Operands>::Each<Int32Array>, ArrowError> {
    run_on((left, right), Metric::Levenshtein)
}

/// Returns the Jaro-Winkler similarity, from 0 to 1, as rapidfuzz gives it.
///
/// A Jaro similarity over 0.7 gains a tenth of what it lacks for each of up to four equal characters
/// at the start. Two empty strings give 1. Either operand may be a constant, and a null gives null.
///
/// # Errors
/// If an operand does not hold strings, or a demanded GPU fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::{fuzzy::*, *}};
/// let similarity = jaro_winkler(&StringArray::from(vec!["MARTHA"]), "MARHTA")?.value(0);
/// assert_eq!(format!("{similarity:.3}"), "0.961");
/// # Ok::<(), ArrowError>(())
/// ```
pub fn jaro_winkler<L: Operand, R: Operand>(
    left: L,
    right: R,
) -> Result<<(L, R) as Operands>::Each<Float64Array>, ArrowError> {
    run_on((left, right), Metric::JaroWinkler)
}

const LEFT: Parameter = Parameter::new("left", Kind::Strings, "text");
const RIGHT: Parameter = Parameter::new("right", Kind::Strings, "text");

pub(crate) const FUNCTIONS: &[Function] = &[
    entry!(levenshtein(LEFT, RIGHT) [] cost 4 "The number of edits from one string to the other"
        => |_| Metric::Levenshtein),
    entry!(jaro_winkler(LEFT, RIGHT) [] cost 4 "The Jaro-Winkler similarity, from 0 to 1"
        => |_| Metric::JaroWinkler),
];

impl Operation for Metric {
    fn name(&self) -> &'static str {
        if *self == Self::Levenshtein { "levenshtein" } else { "jaro_winkler" }
    }

    fn result_type(&self, operands: &[Type]) -> Result<DataType> {
        operands[0].layout().and(operands[1].layout()).map(|_| self.score_type())
    }

    fn cost(&self) -> f64 {
        4.0
    }

    fn can_fail(&self) -> bool {
        *self == Self::Levenshtein
    }

    fn on_cpu(&self, call: &OnCpu) -> Result<ArrayRef> {
        cpu::pairs(call, *self)
    }

    #[cfg(feature = "cuda")]
    fn on_gpu(&self, stream: &mut Stream, call: &OnGpu) -> GpuResult<Outcome> {
        gpu::pairs(stream, *self, call)
    }
}
