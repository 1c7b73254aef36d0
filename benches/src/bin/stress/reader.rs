//! A long reader through a `Select`, in little memory on either side of the link.

use std::sync::Arc;
use std::time::Instant;

use anyhow::{Result, ensure};
use arrow::array::{ArrayRef, Int32Array, RecordBatch, RecordBatchIterator, StringArray};
use arrow::compute::concat;
use benches::workloads::text;
use gpu_arrow_strings::expr::{Select, col};
use gpu_arrow_strings::{Engine, Regex, contains, regexp_count, to_upper};

use crate::calls;
use crate::memory::{MB, Memory};
use crate::report::Report;

pub const DEVICE_CAP: usize = 512 * MB;
const MAX_HOST_BYTES: usize = 1000 * MB;
const STREAMED_BYTES: usize = 10_000 * MB;
const BATCH_ROWS: usize = 8192;
const DISTINCT_BATCHES: usize = 7;
/// A sixth of the rows hold this, and are dropped.
const DROPPED: &str = "status=404";
const NUMBER: &str = "[0-9]+";

/// `engine` has the cap, and is the process's only one.
pub fn run(engine: &Engine, shrink: usize, report: &Report) -> Result<()> {
    let batch_rows = BATCH_ROWS.min((STREAMED_BYTES / shrink).div_ceil(10_000));
    let tile = text::logs(DISTINCT_BATCHES * batch_rows);
    let rounds = (STREAMED_BYTES / shrink).div_ceil(tile.values().len());
    let expected = reference(&tile)?;

    // Each batch is a fresh copy, as from a file, so that holding on to them would show.
    let batch = |index: usize| {
        let rows = tile.slice(index % DISTINCT_BATCHES * batch_rows, batch_rows);
        RecordBatch::try_from_iter([("line", concat(&[&rows, &rows.slice(0, 0)])?)])
    };
    let schema = batch(0)?.schema();
    let input = RecordBatchIterator::new((0..rounds * DISTINCT_BATCHES).map(batch), schema);
    let line = col("line");
    let select = Select::new()
        .filter(!contains(&line, DROPPED)?)
        .output("upper", to_upper(&line)?)
        .output("numbers", regexp_count(&line, &Regex::new(NUMBER)?)?)
        .on(engine);

    let started = Instant::now();
    let (outcome, peak) = Memory::peak_during(&[engine], || {
        let mut rows = 0;
        for batch in select.stream(input)? {
            let batch = batch?;
            check_from(rows, &batch, &expected)?;
            rows += batch.num_rows();
        }
        ensure!(rows == rounds * expected.num_rows(), "{rows} rows came back");
        Ok(())
    })?;
    let (megabytes, time) = (rounds * tile.values().len() / MB, started.elapsed());
    println!("{megabytes} MB in batches of {batch_rows} rows, made and checked in {time:.2?}");
    println!("at most {peak}");
    report.check("the answers", || outcome);
    report.check("the memory", || {
        ensure!(peak.device <= DEVICE_CAP, "the engine held {} bytes on the device", peak.device);
        ensure!(peak.resident < MAX_HOST_BYTES, "the process held {} bytes", peak.resident);
        Ok(())
    });
    report.check("the back end", || calls::ensure_no_fallback(engine));
    Ok(())
}

fn reference(lines: &StringArray) -> Result<RecordBatch> {
    let number = regex::Regex::new(NUMBER)?;
    let kept = || lines.iter().flatten().filter(|line| !line.contains(DROPPED));
    let upper = StringArray::from_iter(kept().map(|line| Some(line.to_uppercase())));
    let numbers = Int32Array::from_iter_values(kept().map(|s| number.find_iter(s).count() as i32));
    let columns: [(_, ArrayRef); 2] = [("upper", Arc::new(upper)), ("numbers", Arc::new(numbers))];
    Ok(RecordBatch::try_from_iter(columns)?)
}

/// Checks a batch that starts at row `first` of a result that repeats `expected`.
fn check_from(first: usize, batch: &RecordBatch, expected: &RecordBatch) -> Result<()> {
    let mut done = 0;
    while done < batch.num_rows() {
        let at = (first + done) % expected.num_rows();
        let rows = (batch.num_rows() - done).min(expected.num_rows() - at);
        let (answer, expected) = (batch.slice(done, rows), expected.slice(at, rows));
        ensure!(answer.columns() == expected.columns(), "wrong from row {}", first + done);
        done += rows;
    }
    Ok(())
}
