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
    /// The peer's name for the function.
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
    /// How many device-resident calls to time.
    pub samples: Option<usize>,
    /// Whether to time calls on host memory too.
    pub host_to_host: bool,
    /// Whether a host-to-host job leaves out arrow's kernels.
    pub skip_arrow: bool,
    /// Whether to report the device memory of one call on a fresh engine.
    pub measure_memory: bool,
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
