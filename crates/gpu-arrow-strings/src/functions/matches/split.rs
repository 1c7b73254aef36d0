//! Cutting rows into lists of strings.

#[cfg(feature = "cuda")]
use super::gpu;
use super::{FROM_END, MAX, MatchOptions, cpu};
use crate::functions::prelude::*;
use crate::pattern::plan::{Plan, Search};
use crate::pattern::{Regex, RegexUse};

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
pub fn split<S: Strings + ?Sized>(rows: &S, separator: &str) -> Result<S::Lists, ArrowError> {
    split_with_options(rows, separator, &MatchOptions::default())
}

/// As [`split`], with a limit on the cuts in a row, counted from either end.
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
) -> Result<S::Lists, ArrowError> {
    run(rows, Split::needle(separator, options))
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
pub fn regexp_split<S: Strings + ?Sized>(rows: &S, regex: &Regex) -> Result<S::Lists, ArrowError> {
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
) -> Result<S::Lists, ArrowError> {
    run(rows, Split::regex(regex, options)?)
}

/// Returns the piece of [`split`] at `index`, or null if there is none. A negative index counts from
/// the end.
///
/// # Errors
/// If the input does not hold strings, or a demanded GPU fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::{text::*, *}};
/// let rows = StringArray::from(vec!["ann@a.org", "bob"]);
/// assert_eq!(split_part(&rows, "@", 1)?, StringArray::from(vec![Some("a.org"), None]));
/// assert_eq!(split_part(&rows, "@", -1)?, StringArray::from(vec!["a.org", "bob"]));
/// # Ok::<(), ArrowError>(())
/// ```
pub fn split_part<S: Strings + ?Sized>(
    rows: &S,
    separator: &str,
    index: i64,
) -> Result<S::Text, ArrowError> {
    run(rows, SplitPart::new(separator, index))
}

pub(crate) const FUNCTIONS: &[Function] = &[
    entry!(split(ROWS) [NEEDLE, MAX, FROM_END] cost 1 "Cuts at the text into a list"
        => |o| Split::needle(o.get(NEEDLE), &MatchOptions::given(o))),
    entry!(regexp_split(ROWS) [REGEX, MAX, FLAGS, DOLLAR, ASCII] cost 4
        "Cuts at the regex's matches into a list"
        => |o| Split::regex(&o.regex()?, &MatchOptions::given(o))?),
    entry!(split_part(ROWS) [NEEDLE, INDEX] cost 0
        "One piece of a split; a negative index counts from the end"
        => |o| SplitPart::new(o.get(NEEDLE), o.get(INDEX))),
];

#[derive(Hash, PartialEq)]
struct Split(Plan, MatchOptions);

impl Split {
    fn needle(separator: &str, options: &MatchOptions) -> Self {
        Self(Plan::of_needle(separator, RegexUse::Replace), *options)
    }

    fn separator_from_end(&self) -> Option<&str> {
        self.1.from_end.then_some(match &self.0 {
            Plan::Literal(literal) => literal.text.as_str(),
            // Only the empty separator needs them.
            Plan::Automata(_) => "",
        })
    }

    fn regex(regex: &Regex, options: &MatchOptions) -> Result<Self> {
        Ok(Self(Plan::new(&regex.pattern, RegexUse::Replace)?, options.forwards()?))
    }
}

impl Operation for Split {
    fn name(&self) -> &'static str {
        self.0.by_kind("split", "regexp_split")
    }

    fn options(&self) -> String {
        format!("{}{}", self.0, self.1.printed())
    }

    fn result_type(&self, operands: &[Type]) -> Result<DataType> {
        Ok(operands[0].layout()?.list_type())
    }

    fn cost(&self) -> f64 {
        self.0.by_kind(2.5, 6.0)
    }

    fn search(&self) -> Option<&Search> {
        self.0.search()
    }

    fn can_fail(&self) -> bool {
        self.search().is_some_and(|search| search.pattern.has_work_limit())
    }

    fn on_cpu(&self, call: &OnCpu) -> Result<ArrayRef> {
        match self.separator_from_end() {
            Some(separator) => cpu::split_from_end(call, separator, self.1.max()),
            None => cpu::split(call, &self.0, self.1.max()),
        }
    }

    #[cfg(feature = "cuda")]
    fn on_gpu(&self, stream: &mut Stream, call: &OnGpu) -> GpuResult<Outcome> {
        match self.separator_from_end() {
            Some(separator) => gpu::split_from_end(stream, separator, self.1.max(), call.first()),
            None => gpu::split(stream, &self.0, self.1.max(), call.first()),
        }
    }
}

#[derive(Hash, PartialEq)]
struct SplitPart {
    separator: String,
    plan: Plan,
    index: i64,
}

impl SplitPart {
    fn new(separator: &str, index: i64) -> Self {
        Self {
            separator: separator.to_owned(),
            plan: Plan::of_needle(separator, RegexUse::Replace),
            index,
        }
    }
}

impl Operation for SplitPart {
    fn name(&self) -> &'static str {
        "split_part"
    }

    fn options(&self) -> String {
        format!("{:?}, {}", self.separator, self.index)
    }

    fn result_type(&self, operands: &[Type]) -> Result<DataType> {
        Ok(operands[0].layout()?.data_type())
    }

    fn cost(&self) -> f64 {
        0.6
    }

    fn search(&self) -> Option<&Search> {
        self.plan.search()
    }

    fn can_fail(&self) -> bool {
        self.search().is_some_and(|search| search.pattern.has_work_limit())
    }

    fn on_cpu(&self, call: &OnCpu) -> Result<ArrayRef> {
        cpu::split_part(call, &self.separator, self.index)
    }

    #[cfg(feature = "cuda")]
    fn on_gpu(&self, stream: &mut Stream, call: &OnGpu) -> GpuResult<Outcome> {
        gpu::split_part(stream, &self.plan, self.index, call.first())
    }
}
