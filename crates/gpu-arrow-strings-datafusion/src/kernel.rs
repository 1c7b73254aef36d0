//! One call of the library, with its constant arguments.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, BooleanArray, ListArray};
use datafusion::arrow::error::ArrowError;
use gpu_arrow_strings::{self as strings, DeviceArray, MatchOptions, Regex};

#[derive(Clone, Debug)]
pub(crate) enum Kernel {
    Upper,
    Lower,
    SwapCase,
    CharLength,
    Find(String),
    FindLast(String),
    Contains(String),
    StartsWith(String),
    EndsWith(String),
    Count(String),
    Like(String),
    LikeAnyCase(String),
    Replace(String, String),
    Split(String),
    IsMatch(Regex),
    MatchesStart(Regex),
    CountMatches(Regex),
    ReplaceMatches(Regex, String, MatchOptions),
    Extract(Regex, usize),
    Captures(Regex),
    SplitAtMatches(Regex),
}

/// A column that is still with the engine.
pub(crate) enum Resident {
    /// Strings or numbers.
    Values(DeviceArray<ArrayRef>),
    Mask(DeviceArray<BooleanArray>),
    Lists(DeviceArray<ListArray>),
}

impl Kernel {
    pub(crate) fn run(&self, rows: &DeviceArray<ArrayRef>) -> Result<Resident, ArrowError> {
        use Resident::{Lists, Mask, Values};
        match self {
            Self::Upper => strings::to_upper(rows).map(Values),
            Self::Lower => strings::to_lower(rows).map(Values),
            Self::SwapCase => strings::swap_case(rows).map(Values),
            Self::CharLength => strings::char_length(rows).map(Values),
            Self::Find(needle) => strings::find(rows, needle).map(Values),
            Self::FindLast(needle) => strings::rfind(rows, needle).map(Values),
            Self::Contains(needle) => strings::contains(rows, needle).map(Mask),
            Self::StartsWith(prefix) => strings::starts_with(rows, prefix).map(Mask),
            Self::EndsWith(suffix) => strings::ends_with(rows, suffix).map(Mask),
            Self::Count(needle) => strings::count(rows, needle).map(Values),
            Self::Like(pattern) => strings::like(rows, pattern).map(Mask),
            Self::LikeAnyCase(pattern) => strings::ilike(rows, pattern).map(Mask),
            Self::Replace(needle, text) => strings::replace(rows, needle, text).map(Values),
            Self::Split(separator) => strings::split(rows, separator).map(Lists),
            Self::IsMatch(regex) => strings::regexp_is_match(rows, regex).map(Mask),
            Self::MatchesStart(regex) => strings::regexp_matches_start(rows, regex).map(Mask),
            Self::CountMatches(regex) => strings::regexp_count(rows, regex).map(Values),
            Self::ReplaceMatches(regex, template, options) => {
                strings::regexp_replace_with_options(rows, regex, template, options).map(Values)
            }
            Self::Extract(regex, group) => strings::regexp_extract(rows, regex, *group).map(Values),
            Self::Captures(regex) => strings::regexp_captures(rows, regex).map(Lists),
            Self::SplitAtMatches(regex) => strings::regexp_split(rows, regex).map(Lists),
        }
    }

    pub(crate) fn regex(&self) -> Option<&Regex> {
        match self {
            Self::IsMatch(regex)
            | Self::MatchesStart(regex)
            | Self::CountMatches(regex)
            | Self::ReplaceMatches(regex, ..)
            | Self::Extract(regex, _)
            | Self::Captures(regex)
            | Self::SplitAtMatches(regex) => Some(regex),
            _ => None,
        }
    }
}

impl Resident {
    pub(crate) fn download(&self) -> Result<ArrayRef, ArrowError> {
        Ok(match self {
            Self::Values(values) => values.download()?,
            Self::Mask(mask) => Arc::new(mask.download()?),
            Self::Lists(lists) => Arc::new(lists.download()?),
        })
    }

    pub(crate) fn is_on_gpu(&self) -> bool {
        match self {
            Self::Values(values) => values.is_on_gpu(),
            Self::Mask(mask) => mask.is_on_gpu(),
            Self::Lists(lists) => lists.is_on_gpu(),
        }
    }
}
