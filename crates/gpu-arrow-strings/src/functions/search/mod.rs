//! Looking for literal text.

mod by_row;
pub(super) mod cpu;
#[cfg(feature = "cuda")]
pub(super) mod gpu;
pub(crate) mod like;

use self::by_row::ByRow;
use super::prelude::*;
use crate::call::dispatch::run_beside;
use crate::pattern::plan::{Plan, Search};
use crate::pattern::{Anchor, Literal, RegexUse};

/// The characters of a row within which a needle must lie. The default is the whole row.
#[derive(Clone, Copy, Debug, Default, Hash, PartialEq, Eq)]
pub struct FindOptions {
    start: usize,
    end: Option<usize>,
}

impl FindOptions {
    /// Skips this many characters. Positions still count from the row's start.
    #[must_use]
    pub fn with_start(mut self, start: usize) -> Self {
        self.start = start;
        self
    }

    /// Ignores the characters from this position on.
    #[must_use]
    pub fn with_end(mut self, end: usize) -> Self {
        self.end = Some(end);
        self
    }

    fn given(options: &FunctionOptions) -> Self {
        Self { start: options.get(START), end: options.optional(END) }
    }

    fn op(&self, needle: &str, last: bool) -> Find {
        Find { needle: needle.to_owned(), last, start: self.start, end: self.end }
    }
}

/// Returns the character position of the first `needle` in each row, or -1 if there is none.
///
/// An empty needle is found at 0.
///
/// The needle is text, or a column with one for each row. A null needle gives null.
///
/// # Errors
/// If an operand does not hold strings, the columns differ in length, or a demanded GPU fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::*};
/// let rows = StringArray::from(vec!["né à", "x"]);
/// assert_eq!(find(&rows, "à")?, Int32Array::from(vec![3, -1]));
/// # Ok::<(), gpu_arrow_strings::ArrowError>(())
/// ```
#[doc(alias("strpos", "find_substring"))]
pub fn find<S: Strings + ?Sized>(rows: &S, needle: impl Operand) -> Result<S::Numbers, ArrowError> {
    find_with_options(rows, needle, &FindOptions::default())
}

/// As [`find`], within a range of characters, like Python's `str.find`.
///
/// The needle is text, or a column with one for each row. A null needle gives null.
///
/// # Errors
/// If an operand does not hold strings, the columns differ in length, or a demanded GPU fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::*};
/// let options = FindOptions::default().with_start(1);
/// let rows = StringArray::from(vec!["öaöa"]);
/// assert_eq!(find_with_options(&rows, "ö", &options)?, Int32Array::from(vec![2]));
/// # Ok::<(), gpu_arrow_strings::ArrowError>(())
/// ```
pub fn find_with_options<S: Strings + ?Sized>(
    rows: &S,
    needle: impl Operand,
    options: &FindOptions,
) -> Result<S::Numbers, ArrowError> {
    run_beside(rows, needle, ByRow::Find(*options))
}

/// Returns the character position of the last `needle` in each row, or -1 if there is none.
///
/// An empty needle is found at the row's end.
///
/// # Errors
/// If the input does not hold strings, or a demanded GPU fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::*};
/// let rows = StringArray::from(vec!["é.tar.gz"]);
/// assert_eq!(rfind(&rows, ".")?, Int32Array::from(vec![5]));
/// # Ok::<(), gpu_arrow_strings::ArrowError>(())
/// ```
pub fn rfind<S: Strings + ?Sized>(rows: &S, needle: &str) -> Result<S::Numbers, ArrowError> {
    rfind_with_options(rows, needle, &FindOptions::default())
}

/// As [`rfind`], within a range of characters, like Python's `str.rfind`.
///
/// # Errors
/// If the input does not hold strings, or a demanded GPU fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::*};
/// let options = FindOptions::default().with_end(5);
/// let rows = StringArray::from(vec!["é.tar.gz"]);
/// assert_eq!(rfind_with_options(&rows, ".", &options)?, Int32Array::from(vec![1]));
/// # Ok::<(), gpu_arrow_strings::ArrowError>(())
/// ```
pub fn rfind_with_options<S: Strings + ?Sized>(
    rows: &S,
    needle: &str,
    options: &FindOptions,
) -> Result<S::Numbers, ArrowError> {
    run(rows, options.op(needle, true))
}

/// Tells whether each row holds `needle`.
///
/// The needle is text, or a column with one for each row. A null needle gives null.
///
/// # Errors
/// If an operand does not hold strings, the columns differ in length, or a demanded GPU fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::*};
/// let rows = StringArray::from(vec!["a.b", "ab"]);
/// assert_eq!(contains(&rows, ".")?, BooleanArray::from(vec![true, false]));
/// let needles = StringArray::from(vec!["ab", "ab"]);
/// assert_eq!(contains(&rows, &needles)?, BooleanArray::from(vec![false, true]));
/// # Ok::<(), gpu_arrow_strings::ArrowError>(())
/// ```
#[doc(alias("match_substring"))]
pub fn contains<S: Strings + ?Sized>(
    rows: &S,
    needle: impl Operand,
) -> Result<S::Mask, ArrowError> {
    run_beside(rows, needle, ByRow::Has(Anchor::Nowhere))
}

/// Tells whether each row starts with `prefix`.
///
/// The needle is text, or a column with one for each row. A null needle gives null.
///
/// # Errors
/// If an operand does not hold strings, the columns differ in length, or a demanded GPU fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::*};
/// let rows = StringArray::from(vec!["GET /", "PUT /"]);
/// assert_eq!(starts_with(&rows, "GET")?, BooleanArray::from(vec![true, false]));
/// # Ok::<(), gpu_arrow_strings::ArrowError>(())
/// ```
pub fn starts_with<S: Strings + ?Sized>(
    rows: &S,
    prefix: impl Operand,
) -> Result<S::Mask, ArrowError> {
    run_beside(rows, prefix, ByRow::Has(Anchor::Start))
}

/// Tells whether each row ends with `suffix`.
///
/// The needle is text, or a column with one for each row. A null needle gives null.
///
/// # Errors
/// If an operand does not hold strings, the columns differ in length, or a demanded GPU fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::*};
/// let rows = StringArray::from(vec!["a.rs", "a.cu"]);
/// assert_eq!(ends_with(&rows, ".cu")?, BooleanArray::from(vec![false, true]));
/// # Ok::<(), gpu_arrow_strings::ArrowError>(())
/// ```
pub fn ends_with<S: Strings + ?Sized>(
    rows: &S,
    suffix: impl Operand,
) -> Result<S::Mask, ArrowError> {
    run_beside(rows, suffix, ByRow::Has(Anchor::End))
}

/// Counts the characters (Unicode scalar values) in each row.
///
/// # Errors
/// If the input does not hold strings, or a demanded GPU fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::*};
/// let rows = StringArray::from(vec!["né", ""]);
/// assert_eq!(char_length(&rows)?, Int32Array::from(vec![2, 0]));
/// # Ok::<(), gpu_arrow_strings::ArrowError>(())
/// ```
#[doc(alias("count_characters", "utf8_length"))]
pub fn char_length<S: Strings + ?Sized>(rows: &S) -> Result<S::Numbers, ArrowError> {
    run(rows, CharLength)
}

/// Counts the occurrences of `needle` in each row that do not overlap, as [`str::matches`] does.
///
/// An empty needle occurs at every character boundary.
///
/// # Errors
/// If the input does not hold strings, or a demanded GPU fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::*};
/// let rows = StringArray::from(vec!["a=====b"]);
/// assert_eq!(count(&rows, "==")?, Int32Array::from(vec![2]));
/// # Ok::<(), gpu_arrow_strings::ArrowError>(())
/// ```
#[doc(alias("count_substring"))]
pub fn count<S: Strings + ?Sized>(rows: &S, needle: &str) -> Result<S::Numbers, ArrowError> {
    run(rows, Count(Plan::of_needle(needle, RegexUse::Count)))
}

const ANY_NEEDLE: Parameter = NEEDLE.or_a_column();
const START: Parameter =
    Parameter::new("start", Kind::Count, "how many characters to skip").or(Plain::Integer(0));
const END: Parameter =
    Parameter::new("end", Kind::Count, "the position by which an occurrence must end").optional();

pub(crate) const FUNCTIONS: &[Function] = &[
    entry!(char_length(ROWS) [] cost 0 "Counts characters" => |_| CharLength),
    entry!(find(ROWS) [ANY_NEEDLE, START, END] cost 1
        "Character position of the first occurrence, or -1"
        => |o| ByRow::Find(FindOptions::given(o)).unless_given(o.optional(ANY_NEEDLE))),
    entry!(rfind(ROWS) [NEEDLE, START, END] cost 1
        "Character position of the last occurrence, or -1"
        => |o| FindOptions::given(o).op(o.get(NEEDLE), true)),
    entry!(contains(ROWS) [ANY_NEEDLE] cost 1 "Whether the text occurs"
        => |o| ByRow::Has(Anchor::Nowhere).unless_given(o.optional(ANY_NEEDLE))),
    entry!(starts_with(ROWS) [ANY_NEEDLE] cost 0 "Whether the row starts with the text"
        => |o| ByRow::Has(Anchor::Start).unless_given(o.optional(ANY_NEEDLE))),
    entry!(ends_with(ROWS) [ANY_NEEDLE] cost 0 "Whether the row ends with the text"
        => |o| ByRow::Has(Anchor::End).unless_given(o.optional(ANY_NEEDLE))),
    entry!(count(ROWS) [NEEDLE] cost 1 "Counts occurrences that do not overlap"
        => |o| Count(Plan::of_needle(o.get(NEEDLE), RegexUse::Count))),
];

#[derive(Clone, Debug, Hash, PartialEq)]
pub(crate) struct Find {
    pub needle: String,
    pub last: bool,
    /// In characters.
    pub start: usize,
    pub end: Option<usize>,
}

impl Operation for Find {
    fn name(&self) -> &'static str {
        if self.last { "rfind" } else { "find" }
    }

    fn options(&self) -> String {
        match (self.start, self.end) {
            (0, None) => format!("{:?}", self.needle),
            (start, None) => format!("{:?}, {start}..", self.needle),
            (start, Some(end)) => format!("{:?}, {start}..{end}", self.needle),
        }
    }

    fn result_type(&self, operands: &[Type]) -> Result<DataType> {
        Ok(operands[0].layout()?.number_type())
    }

    fn cost(&self) -> f64 {
        0.4
    }

    fn can_fail(&self) -> bool {
        false
    }

    fn on_cpu(&self, call: &OnCpu) -> Result<ArrayRef> {
        cpu::find(call.text(), self)
    }

    #[cfg(feature = "cuda")]
    fn on_gpu(&self, stream: &mut Stream, call: &OnGpu) -> GpuResult<Outcome> {
        gpu::find(stream, self, call.first())
    }
}

impl Operation for Literal {
    fn name(&self) -> &'static str {
        match self.anchor {
            Anchor::Nowhere => "contains",
            Anchor::Start => "starts_with",
            Anchor::End => "ends_with",
            Anchor::Both => "equals",
        }
    }

    fn options(&self) -> String {
        format!(
            "{:?}{}",
            self.text,
            if self.before_final_newline { ", or before a final newline" } else { "" }
        )
    }

    fn result_type(&self, operands: &[Type]) -> Result<DataType> {
        operands[0].layout().map(|_| DataType::Boolean)
    }

    fn cost(&self) -> f64 {
        0.2
    }

    fn can_fail(&self) -> bool {
        false
    }

    fn on_cpu(&self, call: &OnCpu) -> Result<ArrayRef> {
        cpu::has_literal(call.text(), self)
    }

    #[cfg(feature = "cuda")]
    fn on_gpu(&self, stream: &mut Stream, call: &OnGpu) -> GpuResult<Outcome> {
        gpu::has_literal(stream, self, call.first())
    }
}

#[derive(Hash, PartialEq)]
struct CharLength;

impl Operation for CharLength {
    fn name(&self) -> &'static str {
        "char_length"
    }

    fn result_type(&self, operands: &[Type]) -> Result<DataType> {
        Ok(operands[0].layout()?.number_type())
    }

    fn cost(&self) -> f64 {
        0.2
    }

    fn can_fail(&self) -> bool {
        false
    }

    fn on_cpu(&self, call: &OnCpu) -> Result<ArrayRef> {
        cpu::char_length(call.text())
    }

    #[cfg(feature = "cuda")]
    fn on_gpu(&self, stream: &mut Stream, call: &OnGpu) -> GpuResult<Outcome> {
        gpu::char_length(stream, call.first())
    }
}

#[derive(Hash, PartialEq)]
pub(super) struct Count(pub Plan);

impl Operation for Count {
    fn name(&self) -> &'static str {
        self.0.by_kind("count", "regexp_count")
    }

    fn options(&self) -> String {
        self.0.to_string()
    }

    fn result_type(&self, operands: &[Type]) -> Result<DataType> {
        Ok(operands[0].layout()?.number_type())
    }

    fn cost(&self) -> f64 {
        self.0.by_kind(0.4, 2.5)
    }

    fn search(&self) -> Option<&Search> {
        self.0.search()
    }

    fn can_fail(&self) -> bool {
        self.search().is_some_and(|search| search.pattern.has_work_limit())
    }

    fn on_cpu(&self, call: &OnCpu) -> Result<ArrayRef> {
        cpu::count(call.text(), &self.0)
    }

    #[cfg(feature = "cuda")]
    fn on_gpu(&self, stream: &mut Stream, call: &OnGpu) -> GpuResult<Outcome> {
        super::matches::gpu::count(stream, &self.0, call.first())
    }
}
