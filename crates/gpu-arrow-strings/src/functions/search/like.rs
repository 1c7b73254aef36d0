//! SQL's `LIKE`.

use super::cpu;
#[cfg(feature = "cuda")]
use super::gpu;
use crate::functions::prelude::*;
#[cfg(feature = "cuda")]
use crate::gpu::matching;
use crate::pattern::plan::{Plan, Search};
use crate::pattern::{RegexUse, lower_like};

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
pub fn like<S: Strings + ?Sized>(rows: &S, pattern: &str) -> Result<S::Mask, ArrowError> {
    run(rows, Like::new(pattern, false)?)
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
pub fn ilike<S: Strings + ?Sized>(rows: &S, pattern: &str) -> Result<S::Mask, ArrowError> {
    run(rows, Like::new(pattern, true)?)
}

const PATTERN: Parameter = Parameter::new(
    "pattern",
    Kind::Text,
    "in which % stands for any text, and _ for one character",
);

pub(crate) const FUNCTIONS: &[Function] = &[
    entry!(like(ROWS) [PATTERN] cost 1 "SQL LIKE" => |o| Like::new(o.get(PATTERN), false)?),
    entry!(ilike(ROWS) [PATTERN] cost 2 "SQL LIKE, ignoring case"
        => |o| Like::new(o.get(PATTERN), true)?),
];

#[derive(Hash, PartialEq)]
struct Like {
    text: String,
    ignore_case: bool,
    plan: Plan,
}

impl Like {
    fn new(pattern: &str, ignore_case: bool) -> Result<Self> {
        Ok(Self {
            text: pattern.to_owned(),
            ignore_case,
            plan: Plan::new(&lower_like(pattern, ignore_case)?, RegexUse::IsMatch)?,
        })
    }
}

impl Operation for Like {
    fn name(&self) -> &'static str {
        if self.ignore_case { "ilike" } else { "like" }
    }

    fn options(&self) -> String {
        format!("{:?}", self.text)
    }

    fn result_type(&self, operands: &[Type]) -> Result<DataType> {
        operands[0].layout().map(|_| DataType::Boolean)
    }

    fn cost(&self) -> f64 {
        self.plan.by_kind(0.3, 1.2)
    }

    fn search(&self) -> Option<&Search> {
        self.plan.search()
    }

    fn can_fail(&self) -> bool {
        false
    }

    fn on_cpu(&self, call: &OnCpu) -> Result<ArrayRef> {
        // Arrow's kernel would compile a regex for each chunk.
        match &self.plan {
            Plan::Literal(literal) => cpu::has_literal(call.text(), literal),
            Plan::Automata(search) => cpu::is_match(call.text(), &search.pattern),
        }
    }

    #[cfg(feature = "cuda")]
    fn on_gpu(&self, stream: &mut Stream, call: &OnGpu) -> GpuResult<Outcome> {
        match &self.plan {
            Plan::Literal(literal) => gpu::has_literal(stream, literal, call.first()),
            Plan::Automata(search) => matching::regex::answer(stream, search, call.first()),
        }
    }
}
