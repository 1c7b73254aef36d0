//! One line of a job list.

use anyhow::{Context, Result};
use regex::Regex;
use serde::Deserialize;
use serde_json::{Map, Value};

/// A job or a result, with every field that it was given.
pub type Fields = Map<String, Value>;

/// The fields of a job that say what to run; `peer-libcudf/README.md` has their meanings.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Job {
    /// An Arrow IPC file, relative to the job list.
    pub file: String,
    /// The default is the file's first column.
    pub column: Option<Column>,
    /// The call, unless the job has `calls`.
    #[serde(flatten)]
    pub step: Step,
    /// Calls to time as one `Select`, from host memory to host memory.
    pub calls: Option<Vec<Step>>,
    /// How many device-resident calls to time.
    pub samples: Option<usize>,
    /// Whether to time calls on host memory too.
    pub host_to_host: bool,
    /// Whether a host-to-host job leaves out arrow's kernels.
    pub skip_arrow: bool,
    /// Whether to report the device memory of one call on a fresh engine.
    pub measure_memory: bool,
    /// Whether to check the answer against the reference's too.
    pub check_reference: bool,
}

impl Job {
    pub(crate) fn is_on_host(&self) -> bool {
        self.host_to_host || self.calls.is_some()
    }
}

/// The fields that describe one call on the job's column.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Step {
    /// A name in the library's catalogue, or the peer's `length`.
    pub function: String,
    /// A needle, a `LIKE` pattern or a regex.
    pub pattern: String,
    /// Plain text, unless `backrefs` is set.
    pub replacement: String,
    /// Letters out of `imsa`.
    pub flags: String,
    /// The escape character of a `LIKE` pattern, if it has one.
    pub escape: String,
    /// Whether `\1` and `${1}` in `replacement` are groups.
    pub backrefs: bool,
    /// The operands after the job's column.
    pub operands: Vec<Operand>,
    /// All other fields. Those that name an option of the function set it.
    #[serde(flatten)]
    pub rest: Fields,
}

/// A constant, or another column.
#[derive(Clone, Debug, Deserialize)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "an operand is text, a number, true, false, or an object with `file` or `column`"
)]
pub enum Operand {
    /// A Utf8 constant.
    Text(String),
    /// An Int64 constant.
    Integer(i64),
    /// A Float64 constant.
    Float(f64),
    /// A boolean constant.
    Boolean(bool),
    /// A column with as many rows as the job's.
    Column {
        /// The default is the job's file.
        file: Option<String>,
        /// The default is the file's first column.
        column: Option<Column>,
    },
}

/// Where a column is read from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Source {
    pub file: String,
    pub column: Column,
}

/// A column of a file.
#[derive(Clone, Debug, Deserialize, PartialEq, Eq)]
#[serde(untagged)]
pub enum Column {
    /// By position, from 0.
    Index(usize),
    /// By name.
    Name(String),
}

impl Default for Column {
    fn default() -> Self {
        Self::Index(0)
    }
}

/// Parses a job list, keeping the jobs whose `id` matches `only`.
pub fn parse_list(text: &str, only: Option<&Regex>) -> Result<Vec<Fields>> {
    let mut jobs = Vec::new();
    for (index, line) in text.lines().enumerate().filter(|(_, line)| !line.trim().is_empty()) {
        let job: Fields = serde_json::from_str(line)
            .with_context(|| format!("line {} is not a JSON object", index + 1))?;
        let id = job.get("id").and_then(Value::as_str).unwrap_or_default();
        if only.is_none_or(|only| only.is_match(id)) {
            jobs.push(job);
        }
    }
    Ok(jobs)
}
