//! Many regexes, compiled to be tried in one pass.

mod digits;
mod index;
mod prefilter;
mod required;
#[cfg_attr(not(feature = "cuda"), allow(dead_code, reason = "only kernels read the tables"))]
pub(crate) mod tables;

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::search_memory::SearchMemory;
use super::{Pattern, RegexOptions, TextList, parse};
use crate::column::workers::Workers;
use crate::error::{Result, in_context, invalid};
use crate::process::OnceLock;
use arrow_schema::ArrowError;
use prefilter::Prefilter;
pub(crate) use prefilter::RuleSession;
use required::Clause;

pub(crate) const MAX_RULES: usize = 1 << 16;
/// Of the CPU's programs for all rules. Ten thousand real ones take about a tenth of it.
const MAX_COMPILED_BYTES: usize = 4 << 30;
/// Starting a thread takes about as long as compiling a few rules.
const RULES_PER_THREAD: usize = 16;

/// Regexes to try on each row, compiled once for the functions in [`sets`](crate::sets).
///
/// It holds up to 65,536, each in the dialect of [`Regex`](crate::Regex). Cloning is cheap, and one
/// value serves any number of threads and engines.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::{sets::*, *}};
/// let browsers = RegexSet::with_options(["firefox/", "chrome/"], &RegexOptions::default().with_flags("i"))?;
/// let rows = StringArray::from(vec!["Chrome/9", "curl/8"]);
/// assert_eq!(regexp_first_match(&rows, &browsers)?, Int32Array::from(vec![Some(1), None]));
/// assert_eq!(browsers.patterns().nth(1), Some("chrome/"));
/// # Ok::<(), ArrowError>(())
/// ```
#[derive(Clone, Hash, PartialEq, Eq)]
pub struct RegexSet(pub(crate) Arc<Rules>);

impl RegexSet {
    /// Compiles the patterns with no flags, on all cores.
    ///
    /// # Errors
    /// As [`Regex::new`](crate::Regex::new), with the index of the first pattern that is wrong; or
    /// if they are too many or too large.
    pub fn new(patterns: impl IntoIterator<Item: AsRef<str>>) -> Result<Self, ArrowError> {
        Self::with_options(patterns, &RegexOptions::default())
    }

    /// Compiles each pattern with these options.
    ///
    /// # Errors
    /// As [`RegexSet::new`], or if a flag is unknown.
    pub fn with_options(
        patterns: impl IntoIterator<Item: AsRef<str>>,
        options: &RegexOptions,
    ) -> Result<Self, ArrowError> {
        Ok(Self::of(TextList::new(patterns, MAX_RULES, "regexes")?, options)?)
    }

    pub(crate) fn of(list: TextList, options: &RegexOptions) -> Result<Self> {
        parse::parse("", options)?;
        let (bytes, first_failure) = (AtomicUsize::new(0), AtomicUsize::new(usize::MAX));
        let compile = |index: usize| {
            let syntax = parse::parse(list.get(index), options);
            let pattern = syntax.and_then(|syntax| Pattern::new(index.to_string(), syntax));
            let pattern =
                pattern.map_err(|error| in_context(error, format_args!("pattern {index}")))?;
            if bytes.fetch_add(pattern.searcher().memory_usage(), Relaxed) > MAX_COMPILED_BYTES {
                return Err(invalid(format!(
                    "the compiled regexes exceed {MAX_COMPILED_BYTES} bytes in all"
                )));
            }
            Ok((required::best_clauses(&pattern.syntax), pattern))
        };
        let compiled = in_parallel(Vec::from_iter(0..list.len()), |index| {
            let note_failure = |_: &_| _ = first_failure.fetch_min(index, Relaxed);
            (index < first_failure.load(Relaxed)).then(|| compile(index).inspect_err(note_failure))
        });
        let (required, patterns) = compiled.into_iter().flatten().collect::<Result<_>>()?;
        let (options, (prefilter, groups, captures, search_memory)) =
            (options.clone(), Default::default());
        Ok(Self(Arc::new(Rules {
            list,
            options,
            patterns,
            required,
            prefilter,
            groups,
            captures,
            search_memory,
        })))
    }

    /// The patterns, as they were given.
    pub fn patterns(&self) -> impl ExactSizeIterator<Item = &str> {
        self.0.list.iter()
    }
}

impl fmt::Debug for RegexSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}{}", self.0.list, self.0.options.printed())
    }
}

pub(crate) struct Rules {
    pub list: TextList,
    pub options: RegexOptions,
    pub patterns: Vec<Arc<Pattern>>,
    required: Vec<Vec<Clause>>,
    prefilter: OnceLock<Prefilter>,
    groups: OnceLock<Vec<tables::Group>>,
    captures: OnceLock<tables::Captures>,
    search_memory: Arc<SearchMemory>,
}

impl Rules {
    pub(crate) fn groups(&self) -> &[tables::Group] {
        self.groups.get_or_init(|| tables::groups(self))
    }

    pub(crate) fn captures(&self) -> &tables::Captures {
        self.captures.get_or_init(|| tables::captures(self))
    }

    pub(crate) fn has_tables(&self, with_captures: bool) -> bool {
        self.groups.get().is_some() && (!with_captures || self.captures.get().is_some())
    }
}

impl Hash for Rules {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.list, self.options.printed()).hash(state);
    }
}

impl PartialEq for Rules {
    fn eq(&self, other: &Self) -> bool {
        self.list == other.list && self.options == other.options
    }
}

impl Eq for Rules {}

/// On threads of its own, since a set belongs to no engine.
fn in_parallel<T: Send, R: Send>(items: Vec<T>, work: impl Fn(T) -> R + Sync) -> Vec<R> {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    Workers::new(cores.min(items.len() / RULES_PER_THREAD)).map(items, work)
}
