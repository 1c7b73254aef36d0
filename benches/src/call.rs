//! A job's function with its arguments, ready to run.

use std::fmt;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, UInt32Array};
use arrow::compute::take;
use gpu_arrow_strings::{self as ours, DeviceArray, Engine, Regex, RegexOptions, Strings};
use serde::Deserialize;
use serde::de::value::{Error, StrDeserializer};

use crate::dialect;
use crate::job::Job;

/// The functions that a job can name.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "the library documents each")]
pub enum Function {
    ToUpper,
    ToLower,
    SwapCase,
    Length,
    Find,
    Rfind,
    Contains,
    StartsWith,
    EndsWith,
    Like,
    Ilike,
    Count,
    Replace,
    Split,
    RegexpIsMatch,
    RegexpMatchesStart,
    RegexpCount,
    RegexpReplace,
    RegexpExtract,
    RegexpSplit,
    Any,
    All,
}

impl Function {
    fn takes_regex(self) -> bool {
        use Function::*;
        matches!(
            self,
            RegexpIsMatch
                | RegexpMatchesStart
                | RegexpCount
                | RegexpReplace
                | RegexpExtract
                | RegexpSplit
        )
    }
}

/// A function and its arguments in our dialect. A regex is compiled here, outside any timing.
pub struct Call {
    pub(crate) function: Function,
    pub(crate) pattern: String,
    pub(crate) flags: String,
    pub(crate) replacement: String,
    /// The empty regex if the function takes none.
    pub(crate) regex: Regex,
}

/// What a [`Call`] gives for an `S`.
pub enum Answer<S: Strings> {
    /// A string for each row.
    Text(S::Text),
    /// A boolean for each row.
    Mask(S::Mask),
    /// An integer for each row.
    Numbers(S::Numbers),
    /// A list for each row.
    Lists(S::Lists),
    /// One boolean for the column.
    Verdict(Option<bool>),
}

impl Call {
    /// A call with the default options. A function that takes no pattern ignores `pattern`.
    pub fn new(function: Function, pattern: &str) -> Result<Self> {
        Ok(Self {
            function,
            pattern: pattern.to_owned(),
            flags: String::new(),
            replacement: String::new(),
            regex: Regex::new(if function.takes_regex() { pattern } else { "" })?,
        })
    }

    /// Sets what the replace functions write.
    #[must_use]
    pub fn with_replacement(mut self, replacement: &str) -> Self {
        replacement.clone_into(&mut self.replacement);
        self
    }

    /// Translates a job from the peer's dialect.
    pub(crate) fn from_job(job: &Job) -> Result<Self> {
        let function = Function::deserialize(StrDeserializer::<Error>::new(&job.function))?;
        let mut call = Self::new(function, "")?.with_replacement(&job.replacement);
        call.pattern.clone_from(&job.pattern);
        if function.takes_regex() {
            (call.pattern, call.flags) = dialect::regex(&job.pattern, &job.flags)?;
            call.replacement = dialect::replacement(&job.replacement, job.backrefs);
            let options = RegexOptions::default().with_dollar_before_final_newline(true);
            call.regex = Regex::with_options(&call.pattern, &options.with_flags(&call.flags))?;
        }
        match function {
            Function::Like | Function::Ilike => {
                call.pattern = dialect::like(&job.pattern, &job.escape)?;
            }
            Function::RegexpExtract => {
                ensure!(call.regex.captures_len() > 1, "regexp_extract needs a group");
            }
            Function::Split if job.pattern.is_empty() => {
                bail!("an empty separator means white space to libcudf: use regexp_split")
            }
            _ => {}
        }
        Ok(call)
    }

    /// Runs on any kind of input, and leaves the result where the function puts it.
    pub fn run<S: Strings>(&self, rows: &S) -> Result<Answer<S>> {
        use Answer::{Lists, Mask, Numbers, Text, Verdict};
        let Self { pattern, replacement, regex, .. } = self;
        Ok(match self.function {
            Function::ToUpper => Text(ours::to_upper(rows)?),
            Function::ToLower => Text(ours::to_lower(rows)?),
            Function::SwapCase => Text(ours::swap_case(rows)?),
            Function::Length => Numbers(ours::char_length(rows)?),
            Function::Find => Numbers(ours::find(rows, pattern)?),
            Function::Rfind => Numbers(ours::rfind(rows, pattern)?),
            Function::Contains => Mask(ours::contains(rows, pattern)?),
            Function::StartsWith => Mask(ours::starts_with(rows, pattern)?),
            Function::EndsWith => Mask(ours::ends_with(rows, pattern)?),
            Function::Like => Mask(ours::like(rows, pattern)?),
            Function::Ilike => Mask(ours::ilike(rows, pattern)?),
            Function::Count => Numbers(ours::count(rows, pattern)?),
            Function::Replace => Text(ours::replace(rows, pattern, replacement)?),
            Function::Split => Lists(ours::split(rows, pattern)?),
            Function::RegexpIsMatch => Mask(ours::regexp_is_match(rows, regex)?),
            Function::RegexpMatchesStart => Mask(ours::regexp_matches_start(rows, regex)?),
            Function::RegexpCount => Numbers(ours::regexp_count(rows, regex)?),
            Function::RegexpReplace => Text(ours::regexp_replace(rows, regex, replacement)?),
            Function::RegexpExtract => Lists(ours::regexp_captures(rows, regex)?),
            Function::RegexpSplit => Lists(ours::regexp_split(rows, regex)?),
            Function::Any => Verdict(ours::any(rows)?),
            Function::All => Verdict(ours::all(rows)?),
        })
    }

    /// Runs from host memory to host memory.
    pub fn on_host(&self, engine: &Engine, rows: &ArrayRef) -> Result<ArrayRef> {
        Ok(match self.run(&engine.bind(rows))? {
            Answer::Text(array) | Answer::Numbers(array) => array,
            Answer::Mask(mask) => Arc::new(mask),
            Answer::Lists(lists) => Arc::new(lists),
            Answer::Verdict(verdict) => one_row(verdict),
        })
    }

    /// Shapes a result as the peer does: one column, or for extract a column a group.
    pub(crate) fn peer_columns(&self, result: &ArrayRef) -> Result<Vec<ArrayRef>> {
        if self.function != Function::RegexpExtract {
            return Ok(vec![result.clone()]);
        }
        let lists = result.as_list::<i32>();
        let column = |group| {
            let items = lists.offsets()[..lists.len()].iter().map(|first| *first as u32 + group);
            Ok(take(
                lists.values(),
                &UInt32Array::new(items.collect(), lists.logical_nulls()),
                None,
            )?)
        };
        (0..self.regex.captures_len() as u32 - 1).map(column).collect()
    }
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(format!("{:?} {}", self.function, self.pattern).trim_end())
    }
}

impl Answer<DeviceArray<ArrayRef>> {
    /// Copies the result to host memory.
    pub fn download(&self) -> Result<ArrayRef> {
        Ok(match self {
            Self::Text(array) | Self::Numbers(array) => array.download()?,
            Self::Mask(mask) => Arc::new(mask.download()?),
            Self::Lists(lists) => Arc::new(lists.download()?),
            Self::Verdict(verdict) => one_row(*verdict),
        })
    }
}

pub(crate) fn one_row(verdict: Option<bool>) -> ArrayRef {
    Arc::new(BooleanArray::from(vec![verdict]))
}
