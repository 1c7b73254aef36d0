//! One call of the library, with its constant arguments.

use datafusion::arrow::array::ArrayRef;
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

impl Kernel {
    pub(crate) fn run(
        &self,
        rows: &DeviceArray<ArrayRef>,
    ) -> Result<DeviceArray<ArrayRef>, ArrowError> {
        match self {
            Self::Upper => strings::to_upper(rows),
            Self::Lower => strings::to_lower(rows),
            Self::SwapCase => strings::swap_case(rows),
            Self::CharLength => strings::char_length(rows),
            Self::Find(needle) => strings::find(rows, needle),
            Self::FindLast(needle) => strings::rfind(rows, needle),
            Self::Contains(needle) => strings::contains(rows, needle).map(DeviceArray::into_dyn),
            Self::StartsWith(prefix) => {
                strings::starts_with(rows, prefix).map(DeviceArray::into_dyn)
            }
            Self::EndsWith(suffix) => strings::ends_with(rows, suffix).map(DeviceArray::into_dyn),
            Self::Count(needle) => strings::count(rows, needle),
            Self::Like(pattern) => strings::like(rows, pattern).map(DeviceArray::into_dyn),
            Self::LikeAnyCase(pattern) => strings::ilike(rows, pattern).map(DeviceArray::into_dyn),
            Self::Replace(needle, text) => strings::replace(rows, needle, text),
            Self::Split(separator) => strings::split(rows, separator).map(DeviceArray::into_dyn),
            Self::IsMatch(regex) => {
                strings::regexp_is_match(rows, regex).map(DeviceArray::into_dyn)
            }
            Self::MatchesStart(regex) => {
                strings::regexp_matches_start(rows, regex).map(DeviceArray::into_dyn)
            }
            Self::CountMatches(regex) => strings::regexp_count(rows, regex),
            Self::ReplaceMatches(regex, template, options) => {
                strings::regexp_replace_with_options(rows, regex, template, options)
            }
            Self::Extract(regex, group) => strings::regexp_extract(rows, regex, *group),
            Self::Captures(regex) => {
                strings::regexp_captures(rows, regex).map(DeviceArray::into_dyn)
            }
            Self::SplitAtMatches(regex) => {
                strings::regexp_split(rows, regex).map(DeviceArray::into_dyn)
            }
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
