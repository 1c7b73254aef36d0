//! The seeded workloads: the job lists in `jobs/`, and the columns that they name.

pub(crate) mod columns;
pub mod corpus;
mod patterns;
mod text;
mod values;

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::BufWriter;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use arrow::array::{ArrayRef, RecordBatch};
use arrow::ipc::writer::FileWriter;
use clap::ValueEnum;
use rayon::prelude::*;
use regex::Regex;
use serde_json::Value;

use crate::job::{Fields, parse_list};

/// Each suite's jobs, in the order of [`Suite`].
const LISTS: [&str; 6] = [
    include_str!("../../jobs/device.jsonl"),
    include_str!("../../jobs/functions.jsonl"),
    include_str!("../../jobs/host.jsonl"),
    include_str!("../../jobs/patterns.jsonl"),
    include_str!("../../jobs/sets.jsonl"),
    include_str!("../../jobs/extra.jsonl"),
];

/// A part of the benchmark.
#[derive(Clone, Copy, Debug, Default, ValueEnum)]
pub enum Suite {
    /// Case, search, regexes and reductions, with input and output on the device.
    Device,
    /// The other functions of text, lists, numbers and masks, also on the device.
    Functions,
    /// From host memory to host memory.
    Host,
    /// Regexes on documents, and regexes that have no DFA.
    Patterns,
    /// Thousands of words or regexes.
    Sets,
    /// Functions that count in no mean, on the device.
    Extra,
    /// All of these but `extra`.
    #[default]
    All,
}

/// Writes `jobs.jsonl`, sorted by file, and the Arrow IPC files that its jobs read.
pub fn write(
    folder: &Path,
    corpus: Option<&Path>,
    suite: Suite,
    only: Option<&Regex>,
    shrink: usize,
) -> Result<()> {
    let lists = match suite {
        Suite::All => LISTS[..Suite::Extra as usize].concat(),
        one => LISTS[one as usize].to_owned(),
    };
    let mut jobs = parse_list(&lists, only)?;
    let selected = jobs.len();
    let is_real = |job: &Fields| column_names(job).any(|name| columns::corpus_file(name).is_some());
    jobs.retain(|job| corpus.is_some() || !is_real(job));
    if jobs.len() < selected {
        eprintln!("left out {} jobs on real text: pass --corpus", selected - jobs.len());
    }
    if corpus.is_some_and(|folder| !folder.join(corpus::MORE_USER_AGENT_PATTERNS).exists()) {
        let source = |job: &Fields| job.get("patterns_from").map(Value::to_string);
        for job in jobs.extract_if(.., |job| source(job).is_some_and(|it| it.contains("more-"))) {
            eprintln!(
                "left out {}: the corpus lacks {}",
                job["id"],
                corpus::MORE_USER_AGENT_PATTERNS
            );
        }
    }
    ensure!(!jobs.is_empty(), "no job is selected");
    jobs.par_iter_mut().try_for_each(|job| patterns::spell_out(job, corpus))?;
    jobs.sort_by(|a, b| column_names(a).cmp(column_names(b)));

    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    let names: BTreeSet<_> = jobs.iter().flat_map(column_names).collect();
    names.into_par_iter().try_for_each(|name| {
        let path = folder.join(format!("{name}.arrow"));
        columns::generate(name, corpus, shrink)
            .and_then(|column| write_column(&path, column))
            .with_context(|| format!("cannot write {}", path.display()))
    })?;
    let lines: Result<Vec<_>, _> = jobs.iter().map(serde_json::to_string).collect();
    Ok(fs::write(folder.join("jobs.jsonl"), lines?.join("\n") + "\n")?)
}

/// The job's own column, and then those among its operands.
fn column_names(job: &Fields) -> impl Iterator<Item = &str> {
    let operands = job.get("operands").and_then(Value::as_array).into_iter().flatten();
    let files = [&job["file"]].into_iter().chain(operands.map(|operand| &operand["file"]));
    files.filter_map(Value::as_str).map(|file| file.trim_end_matches(".arrow"))
}

fn write_column(path: &Path, column: ArrayRef) -> Result<()> {
    let batch = RecordBatch::try_from_iter([("v", column)])?;
    let mut writer = FileWriter::try_new(BufWriter::new(File::create(path)?), &batch.schema())?;
    writer.write(&batch)?;
    Ok(writer.finish()?)
}
