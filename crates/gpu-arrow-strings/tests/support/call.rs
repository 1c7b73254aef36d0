//! The searches and edits of one text column, with their arguments, runnable on any kind of input.

use arrow::array::ArrayRef;
use arrow::datatypes::DataType;
use arrow::error::Result;
use gpu_arrow_strings::*;

use super::Pattern;
use super::typed::{Fetch, Output};

#[derive(Clone, Debug)]
pub enum Call {
    ToUpper,
    ToLower,
    SwapCase,
    CharLength,
    Find { needle: String, last: bool, start: usize, end: Option<usize> },
    Contains(String),
    StartsWith(String),
    EndsWith(String),
    Count(String),
    Replace { needle: String, with: String, max: Option<usize> },
    Split { needle: String, max: Option<usize> },
    Like(String),
    Ilike(String),
    Regex(Pattern, RegexCall),
}

#[derive(Clone, Debug)]
pub enum RegexCall {
    IsMatch,
    MatchesStart,
    Count,
    Replace { template: String, max: Option<usize> },
    Split { max: Option<usize> },
    Extract(usize),
    Captures,
}

impl Call {
    pub const CASES: [Self; 3] = [Self::ToUpper, Self::ToLower, Self::SwapCase];

    /// Every function that takes a needle.
    pub fn with_needle(needle: &str, with: &str, max: Option<usize>) -> Vec<Self> {
        let needle = || needle.to_owned();
        vec![
            Self::Find { needle: needle(), last: false, start: 0, end: None },
            Self::Find { needle: needle(), last: true, start: 0, end: None },
            Self::Contains(needle()),
            Self::StartsWith(needle()),
            Self::EndsWith(needle()),
            Self::Count(needle()),
            Self::Replace { needle: needle(), with: with.to_owned(), max },
            Self::Split { needle: needle(), max },
        ]
    }

    /// Every function that takes a regex; the extract is of the last group. Groups that the pattern
    /// lacks are left out of the template.
    pub fn with_pattern(pattern: &Pattern, template: &str, max: Option<usize>) -> Vec<Self> {
        let calls = [
            RegexCall::IsMatch,
            RegexCall::MatchesStart,
            RegexCall::Count,
            RegexCall::Replace { template: pattern.without_unknown_groups(template), max },
            RegexCall::Split { max },
            RegexCall::Extract(pattern.groups() - 1),
            RegexCall::Captures,
        ];
        calls.into_iter().map(|call| Self::Regex(pattern.clone(), call)).collect()
    }

    /// Every function, with arguments that often match in text of `a`, `b`, `é` and spaces.
    pub fn every_function() -> Vec<Self> {
        let mut calls = Self::CASES.to_vec();
        calls.extend([Self::CharLength, Self::Like("%a_b%".into()), Self::Ilike("%É%B".into())]);
        calls.extend(Self::with_needle("ab", "<ß>", None));
        calls.extend(Self::with_pattern(&Pattern::new(r"(a+)(b|é)?"), "$2-$1", None));
        calls
    }

    /// A call for each way in which a result is put together.
    pub fn every_result_kind() -> Vec<Self> {
        let pattern = Pattern::new(r"(a+)(b)? ");
        vec![
            Self::ToUpper,
            Self::Contains("aba".into()),
            Self::CharLength,
            Self::Split { needle: "ab".into(), max: None },
            Self::Regex(pattern.clone(), RegexCall::Extract(2)),
            Self::Regex(pattern, RegexCall::Captures),
        ]
    }

    /// The type that the manual promises for input of this type.
    pub fn result_type(&self, input: &DataType) -> DataType {
        use {Call as C, RegexCall as R};
        let plain = match input {
            DataType::Dictionary(_, values) => values,
            plain => plain,
        };
        match self {
            C::ToUpper | C::ToLower | C::SwapCase | C::Replace { .. } => input.clone(),
            C::Regex(_, R::Replace { .. } | R::Extract(_)) => input.clone(),
            C::CharLength | C::Find { .. } | C::Count(_) | C::Regex(_, R::Count) => match plain {
                DataType::LargeUtf8 => DataType::Int64,
                _ => DataType::Int32,
            },
            C::Split { .. } | C::Regex(_, R::Split { .. } | R::Captures) => {
                DataType::new_list(plain.clone(), true)
            }
            _ => DataType::Boolean,
        }
    }

    /// The library's answer, an array a batch.
    pub fn run<S>(&self, rows: &S) -> Result<Vec<ArrayRef>>
    where
        S: Strings<Text: Fetch, Mask: Fetch, Numbers: Fetch, Lists: Fetch> + ?Sized,
    {
        self.apply(rows).map(Output::into_arrays)
    }

    pub fn apply<S>(&self, rows: &S) -> Result<Output>
    where
        S: Strings<Text: Fetch, Mask: Fetch, Numbers: Fetch, Lists: Fetch> + ?Sized,
    {
        let limit = |max: &Option<usize>| {
            max.map_or(MatchOptions::default(), |max| MatchOptions::default().with_max(max))
        };
        match self {
            Self::ToUpper => to_upper(rows)?.fetch(),
            Self::ToLower => to_lower(rows)?.fetch(),
            Self::SwapCase => swap_case(rows)?.fetch(),
            Self::CharLength => char_length(rows)?.fetch(),
            Self::Find { needle, last, start, end } => {
                let options = FindOptions::default().with_start(*start);
                let options = end.map_or(options, |end| options.with_end(end));
                match (last, options == FindOptions::default()) {
                    (false, true) => find(rows, needle),
                    (true, true) => rfind(rows, needle),
                    (false, false) => find_with_options(rows, needle, &options),
                    (true, false) => rfind_with_options(rows, needle, &options),
                }?
                .fetch()
            }
            Self::Contains(needle) => contains(rows, needle)?.fetch(),
            Self::StartsWith(needle) => starts_with(rows, needle)?.fetch(),
            Self::EndsWith(needle) => ends_with(rows, needle)?.fetch(),
            Self::Count(needle) => count(rows, needle)?.fetch(),
            Self::Replace { needle, with, max: None } => replace(rows, needle, with)?.fetch(),
            Self::Replace { needle, with, max } => {
                replace_with_options(rows, needle, with, &limit(max))?.fetch()
            }
            Self::Split { needle, max: None } => split(rows, needle)?.fetch(),
            Self::Split { needle, max } => split_with_options(rows, needle, &limit(max))?.fetch(),
            Self::Like(pattern) => like(rows, pattern)?.fetch(),
            Self::Ilike(pattern) => ilike(rows, pattern)?.fetch(),
            Self::Regex(Pattern { ours, .. }, call) => match call {
                RegexCall::IsMatch => regexp_is_match(rows, ours)?.fetch(),
                RegexCall::MatchesStart => regexp_matches_start(rows, ours)?.fetch(),
                RegexCall::Count => regexp_count(rows, ours)?.fetch(),
                RegexCall::Replace { template, max: None } => {
                    regexp_replace(rows, ours, template)?.fetch()
                }
                RegexCall::Replace { template, max } => {
                    regexp_replace_with_options(rows, ours, template, &limit(max))?.fetch()
                }
                RegexCall::Split { max: None } => regexp_split(rows, ours)?.fetch(),
                RegexCall::Split { max } => {
                    regexp_split_with_options(rows, ours, &limit(max))?.fetch()
                }
                RegexCall::Extract(group) => regexp_extract(rows, ours, *group)?.fetch(),
                RegexCall::Captures => regexp_captures(rows, ours)?.fetch(),
            },
        }
    }
}
