//! What `whole_jobs` does around its jobs: it reads their files, times them and checks their answers.

use std::fs::File;
use std::io::Write;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use arrow::array::{ArrayRef, RecordBatch};
use arrow::compute::cast;
use arrow::datatypes::DataType;
use arrow::ipc::reader::FileReader;
use clap::Parser;
use gpu_arrow_strings::Engine;
use gpu_arrow_strings::expr::Select;
use memmap2::MmapMut;
use serde_json::json;

use crate::input::cannot_read;

const TIMED_RUNS: usize = 3;

/// Times each job from host memory to host memory, checks its answer, and prints a JSON line.
#[derive(Debug, Parser)]
#[command(name = "whole_jobs")]
pub struct TimedJobs {
    /// Holds NAME.arrow and NAME.expected.arrow, as benches/whole-jobs/jobs.py writes them
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The jobs to run; without any, all
    #[arg(value_name = "NAME")]
    names: Vec<String>,
}

impl TimedJobs {
    /// Runs the named jobs on the global engine. A wrong answer is an error once all have run.
    pub fn run(&self, jobs: &[(&str, Select)], mut out: impl Write) -> Result<()> {
        let known = Vec::from_iter(jobs.iter().map(|job| job.0));
        for name in &self.names {
            ensure!(known.contains(&name.as_str()), "no job is named {name}: use {known:?}");
        }
        let is_named = |name: &str| self.names.is_empty() || self.names.iter().any(|n| n == name);
        let engine = Engine::global()?;
        let card = engine.start_gpu().ok();

        let mut differences = Vec::new();
        for (name, select) in jobs.iter().filter(|job| is_named(job.0)) {
            let input = read(&self.folder.join(format!("{name}.arrow")))?;
            let expected = read(&self.folder.join(format!("{name}.expected.arrow")))?;

            let before = engine.stats();
            let (median_ms, answers) =
                time(|| Ok(select.run(&input)?)).context(name.to_string())?;
            let after = engine.stats();

            let difference = answers.iter().find_map(|answer| compare(answer, &expected).err());
            let (input_bytes, output_bytes) = (size(&input)?, size(&answers[0])?);
            drop(answers);
            let floor = card.map(|_| time(|| copy_only(engine, &input, output_bytes)));
            let uploaded_bytes = (after.uploaded_bytes - before.uploaded_bytes) as usize;
            let (gpu, cpu) = (after.gpu_rows - before.gpu_rows, after.cpu_rows - before.cpu_rows);
            let line = json!({
                "job": name,
                "median_ms": median_ms,
                "matches": difference.is_none(),
                "floor_ms": floor.transpose()?.map(|(ms, _)| ms),
                "input_bytes": input_bytes,
                "output_bytes": output_bytes,
                "upload_ratio": uploaded_bytes as f64 / ((1 + TIMED_RUNS) * input_bytes) as f64,
                "cpu_row_share": cpu as f64 / (gpu + cpu) as f64,
                "backend": engine.backend().to_string(),
                "card": card,
            });
            writeln!(out, "{line}")?;
            differences.extend(difference.map(|difference| format!("{name}: {difference}")));
        }
        ensure!(differences.is_empty(), "{}", differences.join("; "));
        Ok(())
    }
}

fn read(path: &Path) -> Result<Vec<RecordBatch>> {
    let batches = || FileReader::try_new(File::open(path)?, None)?.collect::<Result<_, _>>();
    batches().with_context(|| cannot_read(path))
}

/// The median milliseconds after a warm-up, and every result: none is freed for the next to reuse.
fn time<T>(run: impl Fn() -> Result<T>) -> Result<(f64, Vec<T>)> {
    let (mut times, mut results) = (Vec::new(), vec![run()?]);
    for _ in 0..TIMED_RUNS {
        let started = Instant::now();
        results.push(run()?);
        times.push(started.elapsed().as_secs_f64() * 1e3);
    }
    times.sort_by(f64::total_cmp);
    Ok((times[TIMED_RUNS / 2], results))
}

fn size(batches: &[RecordBatch]) -> Result<usize> {
    let columns = batches.iter().flat_map(RecordBatch::columns);
    columns.map(|column| Ok(column.to_data().get_slice_memory_size()?)).sum()
}

/// What no job can avoid: it uploads the input, while a thread a core fills fresh memory.
fn copy_only(engine: &Engine, input: &[RecordBatch], output_bytes: usize) -> Result<MmapMut> {
    let mut output = MmapMut::map_anon(output_bytes)?;
    // The library asks for huge pages too, and does without if they are refused.
    #[cfg(target_os = "linux")]
    output.advise(memmap2::Advice::HugePage).ok();
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    let upload = |index| {
        let batches = input.iter().map(|batch| batch.column(index).clone());
        engine.upload_batches(&batches.collect::<Vec<ArrayRef>>()).map(drop)
    };
    thread::scope(|scope| {
        for share in output.chunks_mut(output_bytes.div_ceil(cores).max(1)) {
            scope.spawn(|| share.fill(1));
        }
        (0..input.first().map_or(0, RecordBatch::num_columns)).try_for_each(upload)
    })?;
    Ok(output)
}

/// Compares names and values, wherever the batches end. An error says what differs.
fn compare(answer: &[RecordBatch], expected: &[RecordBatch]) -> Result<()> {
    let [rows, wanted] = [answer, expected].map(|b| b.iter().map(RecordBatch::num_rows).sum());
    ensure!(rows == wanted, "{rows} rows, expected {wanted}");
    let mut sides = [answer, expected].map(|batches| batches.iter().rev().cloned().collect());
    let mut done: usize = 0;
    while done < rows {
        let next_rows = |side: &Vec<RecordBatch>| side.last().map_or(0, RecordBatch::num_rows);
        let length = next_rows(&sides[0]).min(next_rows(&sides[1]));
        let [ours, theirs] = sides.each_mut().map(|side| take_rows(side, length));
        let [names, wanted] = [&ours, &theirs]
            .map(|batch| Vec::from_iter(batch.schema_ref().fields().iter().map(|f| f.name())));
        ensure!(names == wanted, "the columns are {names:?}, expected {wanted:?}");
        for (name, (ours, theirs)) in names.iter().zip(ours.columns().iter().zip(theirs.columns()))
        {
            let (ours, theirs) = (widened(ours)?, widened(theirs)?);
            let differs = |&row: &usize| *ours.slice(row, 1) != *theirs.slice(row, 1);
            if let Some(row) = (*ours != *theirs).then(|| (0..length).find(differs)).flatten() {
                bail!("{name} differs in row {}", done + row + 1);
            }
        }
        done += length;
    }
    Ok(())
}

/// Takes the first rows of the batch on top of the stack.
fn take_rows(stack: &mut Vec<RecordBatch>, rows: usize) -> RecordBatch {
    let batch = stack.pop().expect("both sides have rows left");
    stack.extend((rows < batch.num_rows()).then(|| batch.slice(rows, batch.num_rows() - rows)));
    batch.slice(0, rows)
}

/// The layout of text and the width of an integer are no part of a value.
fn widened(column: &ArrayRef) -> Result<ArrayRef> {
    Ok(match column.data_type() {
        DataType::Utf8 | DataType::Utf8View => cast(column, &DataType::LargeUtf8)?,
        DataType::Int32 | DataType::UInt32 => cast(column, &DataType::Int64)?,
        _ => column.clone(),
    })
}
