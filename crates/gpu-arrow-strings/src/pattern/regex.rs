//! The public, compiled regular expression.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use arrow_schema::ArrowError;

use super::options::RegexOptions;
use super::plan::Plan;
use super::{Pattern, cache, parse};
use crate::error::Result;

/// A compiled regular expression in the dialect of the `regex` crate, with PCRE's look-around,
/// atomic groups, possessive repeats and back-references.
///
/// Cloning is cheap, and one value serves any number of threads and engines.
///
/// ```
/// # use gpu_arrow_strings::{Regex, RegexOptions, RegexPath};
/// let request = Regex::new("^(GET) ")?;
/// assert_eq!((request.as_str(), request.captures_len()), ("^(GET) ", 2));
/// assert_eq!(request.path(), RegexPath::StartsWith);
///
/// let ignore_case = RegexOptions::default().with_flags("i");
/// assert_eq!(Regex::with_options("^GET ", &ignore_case)?.path(), RegexPath::Dfa);
/// # Ok::<(), gpu_arrow_strings::ArrowError>(())
/// ```
#[derive(Clone, PartialEq)]
pub struct Regex {
    source: Arc<str>,
    pub(crate) pattern: Arc<Pattern>,
}

/// How the GPU runs a [`Regex`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RegexPath {
    /// A literal: the kernel of [`contains`](crate::contains).
    Contains,
    /// `^literal`: the kernel of [`starts_with`](crate::starts_with).
    StartsWith,
    /// `literal$`: the kernel of [`ends_with`](crate::ends_with).
    EndsWith,
    /// `^literal$`: a comparison of the whole row.
    Equals,
    /// Automata that take one step for each byte.
    Dfa,
    /// The pattern has a back-reference or is too large for any kernel, so the CPU answers.
    Cpu,
    /// The automata would be too large, or cannot follow its look-around or its atomic groups, so
    /// a slower kernel tries the pattern's paths in turn.
    Backtrack,
    /// An alternation of many literals: the kernels of [`contains_any`](crate::sets::contains_any).
    Words,
}

/// What a function asks of a [`Regex`]; see [`Regex::path_for`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RegexUse {
    /// `regexp_is_match`.
    IsMatch,
    /// `regexp_matches_start`.
    MatchesStart,
    /// `regexp_count`.
    Count,
    /// `regexp_split`, and `regexp_replace` with a template that has no group but 0.
    Replace,
    /// Extracting whole matches, which are group 0.
    Extract,
    /// Any function or template that takes a group from 1 on.
    Groups,
}

impl Regex {
    /// Compiles `pattern` with no flags.
    ///
    /// # Errors
    /// If the syntax is wrong, dialects differ on it, as on `\h` and `\<`, or it is too large.
    pub fn new(pattern: &str) -> Result<Self, ArrowError> {
        Self::with_options(pattern, &RegexOptions::default())
    }

    /// Compiles `pattern` with these options.
    ///
    /// # Errors
    /// As [`Regex::new`], or if a flag is unknown.
    pub fn with_options(pattern: &str, options: &RegexOptions) -> Result<Self, ArrowError> {
        let key = format!("{pattern:?}{}", options.printed());
        Ok(Self {
            pattern: cache::get_or_compile(key, || parse::parse(pattern, options))?,
            source: pattern.into(),
        })
    }

    /// The pattern as it was given.
    pub fn as_str(&self) -> &str {
        &self.source
    }

    /// The number of groups, counting the whole match as group 0.
    pub fn captures_len(&self) -> usize {
        self.pattern.groups().len()
    }

    /// The name of each group in order of their numbers, and `None` for a group that has none.
    ///
    /// The first is always `None`, for the whole match. The others line up with the items of
    /// [`regexp_captures`](crate::regexp_captures).
    ///
    /// ```
    /// let date = gpu_arrow_strings::Regex::new(r"(?<year>\d{4})-(\d\d)")?;
    /// assert_eq!(Vec::from_iter(date.capture_names()), [None, Some("year"), None]);
    /// # Ok::<(), gpu_arrow_strings::ArrowError>(())
    /// ```
    pub fn capture_names(&self) -> impl ExactSizeIterator<Item = Option<&str>> {
        self.pattern.syntax.groups.iter()
    }

    /// Which kernel [`regexp_is_match`](crate::regexp_is_match) takes. Needs no GPU.
    pub fn path(&self) -> RegexPath {
        self.path_for(RegexUse::IsMatch)
    }

    /// Which kernels a function takes. It builds their tables, and needs no GPU.
    ///
    /// On any path a row may still reach a [limit of work](crate::CpuReason::WorkLimit).
    ///
    /// ```
    /// # use gpu_arrow_strings::{Regex, RegexPath, RegexUse};
    /// let context = Regex::new(".{0,200}kernel.{0,200}")?;
    /// assert_eq!(context.path_for(RegexUse::IsMatch), RegexPath::Dfa);
    /// assert_eq!(context.path_for(RegexUse::Extract), RegexPath::Backtrack);
    /// # Ok::<(), gpu_arrow_strings::ArrowError>(())
    /// ```
    pub fn path_for(&self, function: RegexUse) -> RegexPath {
        Plan::new(&self.pattern, function).map_or(RegexPath::Cpu, |plan| plan.path())
    }
}

impl Eq for Regex {}

impl FromStr for Regex {
    type Err = ArrowError;

    fn from_str(pattern: &str) -> Result<Self, ArrowError> {
        Self::new(pattern)
    }
}

impl fmt::Display for Regex {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.source)
    }
}

impl fmt::Debug for Regex {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Regex").field(&self.source).finish()
    }
}
