//! The seeded workloads: the job lists in `jobs/`, and the columns that they name.

mod columns;
pub mod corpus;
pub mod text;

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

use crate::job::{Fields, parse_list};
pub use columns::skewed;

const DEVICE_JOBS: &str = include_str!("../../jobs/device.jsonl");
const HOST_JOBS: &str = include_str!("../../jobs/host.jsonl");

/// A part of the benchmark.
#[derive(Clone, Copy, Debug, Default, ValueEnum)]
pub enum Suite {
    /// Input and output stay on the device.
    Device,
    /// From host memory to host memory.
    Host,
    /// Both.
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
        Suite::Device => DEVICE_JOBS.to_owned(),
        Suite::Host => HOST_JOBS.to_owned(),
        Suite::All => [DEVICE_JOBS, HOST_JOBS].concat(),
    };
    let mut jobs = parse_list(&lists, only)?;
    let selected = jobs.len();
    jobs.retain(|job| corpus.is_some() || columns::corpus_file(column_name(job)).is_none());
    if jobs.len() < selected {
        eprintln!("left out {} jobs on real text: pass --corpus", selected - jobs.len());
    }
    ensure!(!jobs.is_empty(), "no job is selected");
    jobs.sort_by(|a, b| column_name(a).cmp(column_name(b)));

    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    let names: BTreeSet<_> = jobs.iter().map(column_name).collect();
    names.into_par_iter().try_for_each(|name| {
        let path = folder.join(format!("{name}.arrow"));
        columns::generate(name, corpus, shrink)
            .and_then(|column| write_column(&path, column))
            .with_context(|| format!("cannot write {}", path.display()))
    })?;
    let lines: Result<Vec<_>, _> = jobs.iter().map(serde_json::to_string).collect();
    Ok(fs::write(folder.join("jobs.jsonl"), lines?.join("\n") + "\n")?)
}

fn column_name(job: &Fields) -> &str {
    job["file"].as_str().unwrap_or_default().trim_end_matches(".arrow")
}

fn write_column(path: &Path, column: ArrayRef) -> Result<()> {
    let batch = RecordBatch::try_from_iter([("v", column)])?;
    let mut writer = FileWriter::try_new(BufWriter::new(File::create(path)?), &batch.schema())?;
    writer.write(&batch)?;
    Ok(writer.finish()?)
}
