//! Matching, counting and extracting with a [`Regex`].

mod cpu;
#[cfg(feature = "cuda")]
pub(super) mod gpu;
pub(crate) mod groups;
pub(crate) mod replace;
pub(crate) mod split;
#[cfg(feature = "cuda")]
mod substitute;

use super::prelude::*;
use super::search::{self, Count};
use crate::call::options::FromPlain;
#[cfg(feature = "cuda")]
use crate::gpu::matching;
use crate::pattern::plan::{Plan, Search};
use crate::pattern::{Regex, RegexUse};

/// A capture group. It converts from a `usize` and from text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Group<'a> {
    /// By the position of its `(`, from 1; 0 is the whole match.
    Number(usize),
    /// By the name in `(?<name>...)`.
    Name(&'a str),
}

impl From<usize> for Group<'_> {
    fn from(number: usize) -> Self {
        Self::Number(number)
    }
}

impl<'a> From<&'a str> for Group<'a> {
    fn from(name: &'a str) -> Self {
        Self::Name(name)
    }
}

impl<'a> From<&'a String> for Group<'a> {
    fn from(name: &'a String) -> Self {
        Self::Name(name)
    }
}

impl<'a> FromPlain<'a> for Group<'a> {
    fn from_plain(value: Plain<'a>) -> Option<Self> {
        match value {
            Plain::Text(name) => Some(Self::Name(name)),
            number => usize::from_plain(number).map(Self::Number),
        }
    }
}

impl Group<'_> {
    pub(crate) fn number_in(self, regex: &Regex) -> Result<usize> {
        let last = regex.captures_len() - 1;
        match self {
            Self::Number(number) if number <= last => Ok(number),
            Self::Number(number) => {
                Err(invalid(format!("the pattern has no group {number}; its last is {last}")))
            }
            Self::Name(name) => (regex.pattern.groups().number_of(name))
                .ok_or_else(|| invalid(format!("the pattern has no group named {name:?}"))),
        }
    }
}

/// Tells whether `regex` matches anywhere in each row.
///
/// # Errors
/// If the input does not hold strings, or a demanded GPU fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::*};
/// let date = Regex::new(r"\d{4}-\d{2}")?;
/// let rows = StringArray::from(vec!["on 2024-05", "never"]);
/// assert_eq!(regexp_is_match(&rows, &date)?, BooleanArray::from(vec![true, false]));
/// # Ok::<(), gpu_arrow_strings::ArrowError>(())
/// ```
#[doc(alias("contains_re", "match_substring_regex"))]
pub fn regexp_is_match<S: Strings + ?Sized>(
    rows: &S,
    regex: &Regex,
) -> Result<S::Mask, ArrowError> {
    run(rows, is_match(regex, RegexUse::IsMatch)?)
}

/// Tells whether a match of `regex` begins at the start of each row.
///
/// # Errors
/// If the input does not hold strings, or a demanded GPU fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::*};
/// let number = Regex::new(r"\d+")?;
/// let rows = StringArray::from(vec!["12 a", "a 12"]);
/// assert_eq!(regexp_matches_start(&rows, &number)?, BooleanArray::from(vec![true, false]));
/// # Ok::<(), gpu_arrow_strings::ArrowError>(())
/// ```
#[doc(alias("matches_re"))]
pub fn regexp_matches_start<S: Strings + ?Sized>(
    rows: &S,
    regex: &Regex,
) -> Result<S::Mask, ArrowError> {
    run(rows, is_match(regex, RegexUse::MatchesStart)?)
}

/// Counts the matches of `regex` in each row, as the `regex` crate's `find_iter` yields them.
///
/// # Errors
/// If the input does not hold strings, or a demanded GPU fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::*};
/// let word = Regex::new(r"\w+")?;
/// let rows = StringArray::from(vec!["déjà vu"]);
/// assert_eq!(regexp_count(&rows, &word)?, Int32Array::from(vec![2]));
/// # Ok::<(), gpu_arrow_strings::ArrowError>(())
/// ```
#[doc(alias("count_re", "count_substring_regex"))]
pub fn regexp_count<S: Strings + ?Sized>(
    rows: &S,
    regex: &Regex,
) -> Result<S::Numbers, ArrowError> {
    run(rows, count(regex)?)
}

/// Returns one group of the first match in each row.
///
/// The result is null if there is no match, or the group took no part in it.
///
/// # Errors
/// If the pattern has no such group, the input does not hold strings, or a demanded GPU fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::*};
/// let url = Regex::new(r"^https?://(?<host>[^/]+)")?;
/// let rows = StringArray::from(vec!["https://a.org/x", "-"]);
/// assert_eq!(regexp_extract(&rows, &url, "host")?, StringArray::from(vec![Some("a.org"), None]));
/// # Ok::<(), gpu_arrow_strings::ArrowError>(())
/// ```
#[doc(alias("extract_single"))]
pub fn regexp_extract<'a, S: Strings + ?Sized>(
    rows: &S,
    regex: &Regex,
    group: impl Into<Group<'a>>,
) -> Result<S::Text, ArrowError> {
    run(rows, Extract::new(regex, group.into())?)
}

/// Returns groups 1 and up of the first match in each row, as a list.
///
/// The list is null if there is no match, and an item is null if its group took no part.
///
/// # Errors
/// If the input does not hold strings, a `StringArray` result would exceed 2 GiB, or a demanded
/// GPU fails.
///
/// ```
/// # use {arrow_array::{cast::AsArray, *}, gpu_arrow_strings::*};
/// let version = Regex::new(r"(\w+)/(\d+)(\.\d+)?")?;
/// let rows = StringArray::from(vec!["curl/8"]);
/// let lists = regexp_captures(&rows, &version)?;
/// assert_eq!(lists.value(0).as_string(), &StringArray::from(vec![Some("curl"), Some("8"), None]));
/// # Ok::<(), gpu_arrow_strings::ArrowError>(())
/// ```
#[doc(alias("extract", "regexp_match", "extract_regex"))]
pub fn regexp_captures<S: Strings + ?Sized>(
    rows: &S,
    regex: &Regex,
) -> Result<S::Lists, ArrowError> {
    run(rows, Captures::new(regex))
}

const GROUP: Parameter =
    Parameter::new("group", Kind::Group, "a number, where 0 is the whole match, or a name");
const MAX: Parameter =
    Parameter::new("max", Kind::Count, "how many matches of a row to act on; by default all")
        .optional();
const FROM_END: Parameter = switch("from_end", "whether max counts the cuts from the end");

pub(crate) const FUNCTIONS: &[Function] = &[
    entry!(regexp_is_match(ROWS) [REGEX, FLAGS, DOLLAR, ASCII] cost 4
        "Whether the regex matches anywhere" => |o| is_match(&o.regex()?, RegexUse::IsMatch)?),
    entry!(regexp_matches_start(ROWS) [REGEX, FLAGS, DOLLAR, ASCII] cost 0
        "Whether the regex matches at the row's start"
        => |o| is_match(&o.regex()?, RegexUse::MatchesStart)?),
    entry!(regexp_count(ROWS) [REGEX, FLAGS, DOLLAR, ASCII] cost 4
        "Counts the regex's matches" => |o| count(&o.regex()?)?),
    entry!(regexp_extract(ROWS) [REGEX, GROUP, FLAGS, DOLLAR, ASCII] cost 4
        "One group of the first match, by number or name"
        => |o| Extract::new(&o.regex()?, o.get(GROUP))?),
    entry!(regexp_captures(ROWS) [REGEX, FLAGS, DOLLAR, ASCII] cost 4
        "All groups of the first match, as a list" => |o| Captures::new(&o.regex()?)),
];

fn is_match(regex: &Regex, purpose: RegexUse) -> Result<Op> {
    Ok(match Plan::new(&regex.pattern, purpose)? {
        Plan::Literal(literal) => literal.into(),
        Plan::Automata(search) => IsMatch(search).into(),
    })
}

fn count(regex: &Regex) -> Result<Count> {
    Plan::new(&regex.pattern, RegexUse::Count).map(Count)
}

#[derive(Hash, PartialEq)]
struct IsMatch(Search);

impl Operation for IsMatch {
    fn name(&self) -> &'static str {
        "regexp_is_match"
    }

    fn options(&self) -> String {
        self.0.pattern.to_string()
    }

    fn result_type(&self, operands: &[Type]) -> Result<DataType> {
        operands[0].layout().map(|_| DataType::Boolean)
    }

    fn cost(&self) -> f64 {
        1.2
    }

    fn search(&self) -> Option<&Search> {
        Some(&self.0)
    }

    fn can_fail(&self) -> bool {
        self.search().is_some_and(|search| search.pattern.has_work_limit())
    }

    fn on_cpu(&self, call: &OnCpu) -> Result<ArrayRef> {
        search::cpu::is_match(call.text(), &self.0.pattern)
    }

    #[cfg(feature = "cuda")]
    fn on_gpu(&self, stream: &mut Stream, call: &OnGpu) -> GpuResult<Outcome> {
        matching::regex::answer(stream, &self.0, call.first())
    }
}

#[derive(Hash, PartialEq)]
struct Extract {
    search: Search,
    group: usize,
}

impl Extract {
    fn new(regex: &Regex, group: Group) -> Result<Self> {
        let group = group.number_in(regex)?;
        Ok(Self { search: Search::extracting(&regex.pattern, Some(group)), group })
    }
}

impl Operation for Extract {
    fn name(&self) -> &'static str {
        "regexp_extract"
    }

    fn options(&self) -> String {
        format!("{}, {}", self.search.pattern, self.group)
    }

    fn result_type(&self, operands: &[Type]) -> Result<DataType> {
        Ok(operands[0].layout()?.data_type())
    }

    fn cost(&self) -> f64 {
        6.0
    }

    fn search(&self) -> Option<&Search> {
        Some(&self.search)
    }

    fn can_fail(&self) -> bool {
        self.search().is_some_and(|search| search.pattern.has_work_limit())
    }

    fn on_cpu(&self, call: &OnCpu) -> Result<ArrayRef> {
        cpu::extract(call, &self.search.pattern, self.group)
    }

    #[cfg(feature = "cuda")]
    fn on_gpu(&self, stream: &mut Stream, call: &OnGpu) -> GpuResult<Outcome> {
        gpu::extract(stream, &self.search, self.group, call.first())
    }
}

#[derive(Hash, PartialEq)]
struct Captures(Search);

impl Captures {
    fn new(regex: &Regex) -> Self {
        Self(Search::extracting(&regex.pattern, None))
    }
}

impl Operation for Captures {
    fn name(&self) -> &'static str {
        "regexp_captures"
    }

    fn options(&self) -> String {
        self.0.pattern.to_string()
    }

    fn result_type(&self, operands: &[Type]) -> Result<DataType> {
        Ok(operands[0].layout()?.list_type())
    }

    fn cost(&self) -> f64 {
        6.0
    }

    fn search(&self) -> Option<&Search> {
        Some(&self.0)
    }

    fn can_fail(&self) -> bool {
        self.search().is_some_and(|search| search.pattern.has_work_limit())
    }

    fn on_cpu(&self, call: &OnCpu) -> Result<ArrayRef> {
        cpu::captures(call, &self.0.pattern)
    }

    #[cfg(feature = "cuda")]
    fn on_gpu(&self, stream: &mut Stream, call: &OnGpu) -> GpuResult<Outcome> {
        gpu::captures(stream, &self.0, call.first())
    }
}

/// How many of a row's matches a replace or a split acts on. The default is all.
#[derive(Clone, Copy, Debug, Default, Hash, PartialEq, Eq)]
pub struct MatchOptions {
    max: Option<usize>,
    from_end: bool,
}

impl MatchOptions {
    /// Acts on the first `max` matches of each row only; 0 leaves the rows whole.
    #[must_use]
    pub fn with_max(mut self, max: usize) -> Self {
        self.max = Some(max);
        self
    }

    /// Has [`split_with_options`](crate::split_with_options) cut from the row's end, as Python's
    /// `rsplit` does. The pieces stay in order. The other functions refuse it.
    ///
    /// ```
    /// # use {arrow_array::{cast::AsArray, *}, gpu_arrow_strings::*};
    /// let last = MatchOptions::default().with_max(1).with_from_end(true);
    /// let lists = split_with_options(&StringArray::from(vec!["a.tar.gz"]), ".", &last)?;
    /// assert_eq!(lists.value(0).as_string(), &StringArray::from(vec!["a.tar", "gz"]));
    /// # Ok::<(), ArrowError>(())
    /// ```
    #[must_use]
    pub fn with_from_end(self, from_end: bool) -> Self {
        Self { from_end, ..self }
    }

    /// For a function that can only go from the row's start.
    fn forwards(self) -> Result<Self> {
        match self.from_end {
            true => Err(wrong_option("only split has the option \"from_end\"")),
            false => Ok(self),
        }
    }

    fn given(options: &FunctionOptions) -> Self {
        Self { max: options.optional(MAX), from_end: options.get(FROM_END) }
    }

    fn max(&self) -> usize {
        self.max.unwrap_or(usize::MAX)
    }

    fn printed(&self) -> String {
        let max = self.max.map_or(String::new(), |max| format!(", max {max}"));
        max + if self.from_end { ", from the end" } else { "" }
    }
}
