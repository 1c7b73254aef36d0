//! The public, compiled regular expression.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use arrow_schema::ArrowError;

use super::automaton::Matcher;
use super::options::RegexOptions;
use super::{Anchor, Pattern, cache, parse};
use crate::error::Result;

/// A compiled regular expression in the dialect of the `regex` crate, plus `\Z` for `\z`.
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
#[derive(Clone)]
pub struct Regex {
    source: Arc<str>,
    pub(crate) pattern: Arc<Pattern>,
}

/// How the GPU decides whether a [`Regex`] matches a row.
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
    /// An exact automaton.
    Dfa,
    /// An automaton for a relaxed pattern; the CPU verifies the rows that it lets through.
    Filter,
    /// No automaton is small enough, so the CPU answers.
    Cpu,
}

impl Regex {
    /// Compiles `pattern` with no flags.
    ///
    /// # Errors
    /// If the syntax is wrong, the pattern uses look-around, back-references or atomic groups, or
    /// it is too large.
    pub fn new(pattern: &str) -> Result<Self> {
        Self::with_options(pattern, &RegexOptions::default())
    }

    /// Compiles `pattern` with these options.
    ///
    /// # Errors
    /// As [`Regex::new`], or if a flag is unknown.
    pub fn with_options(pattern: &str, options: &RegexOptions) -> Result<Self> {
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
        self.pattern.searcher().groups()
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
        match self.pattern.literal().map(|literal| literal.anchor) {
            Some(Anchor::Nowhere) => RegexPath::Contains,
            Some(Anchor::Start) => RegexPath::StartsWith,
            Some(Anchor::End) => RegexPath::EndsWith,
            Some(Anchor::Both) => RegexPath::Equals,
            None => match self.pattern.automata().matcher() {
                Some(Matcher { exact: true, .. }) => RegexPath::Dfa,
                Some(_) => RegexPath::Filter,
                None => RegexPath::Cpu,
            },
        }
    }
}

impl FromStr for Regex {
    type Err = ArrowError;

    fn from_str(pattern: &str) -> Result<Self> {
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
