//! The harness of `whole_jobs`, from its command line to its JSON lines.

use std::fs::File;

use anyhow::Result;
use arrow::array::{RecordBatch, record_batch};
use arrow::ipc::writer::FileWriter;
use clap::Parser;
use examples::timed_jobs::TimedJobs;
use gpu_arrow_strings::expr::{Select, col};
use gpu_arrow_strings::{char_length, to_upper};
use serde_json::Value;
use tempfile::TempDir;

/// Runs a job whose answer is "A", "SS", "C" with their lengths.
fn run(expected: &[RecordBatch]) -> (Result<()>, Value) {
    simulated_driver::load();
    let folder = TempDir::new().unwrap();
    let input = [record_batch!(("s", Utf8, ["a"])), record_batch!(("s", Utf8, ["ß", "c"]))];
    for (name, batches) in
        [("j.arrow", &input.map(Result::unwrap)[..]), ("j.expected.arrow", expected)]
    {
        let file = File::create(folder.path().join(name)).unwrap();
        let mut writer = FileWriter::try_new(file, &batches[0].schema()).unwrap();
        batches.iter().for_each(|batch| writer.write(batch).unwrap());
        writer.finish().unwrap();
    }
    let upper = to_upper(&col("s")).unwrap();
    let select = Select::new().output("s", &upper).output("n", char_length(&upper).unwrap());
    let (arguments, mut out) = (["whole_jobs", folder.path().to_str().unwrap()], Vec::new());
    let outcome = TimedJobs::parse_from(arguments).run(&[("j", select)], &mut out);
    (outcome, serde_json::from_slice(&out).unwrap())
}

#[test]
fn equal_values_match_in_any_layout_and_batches() {
    let (outcome, line) = run(&[
        record_batch!(("s", LargeUtf8, ["A", "SS"]), ("n", UInt32, [1, 2])).unwrap(),
        record_batch!(("s", LargeUtf8, ["C"]), ("n", UInt32, [1])).unwrap(),
    ]);
    outcome.unwrap();
    assert!(line["job"] == "j" && line["matches"] == true, "{line}");
    assert!(line["median_ms"].is_number() && line["floor_ms"].is_number(), "{line}");
}

#[test]
fn each_kind_of_difference_is_printed_and_is_an_error() {
    for (expected, cause) in [
        (record_batch!(("s", Utf8, ["A", "SS"]), ("n", Int32, [1, 2])), "3 rows, expected 2"),
        (record_batch!(("s", Utf8, ["A", "SS", "C"])), "the columns are"),
        (
            record_batch!(("s", Utf8, ["A", "SS", "C"]), ("n", Int32, [1, 2, 3])),
            "n differs in row 3",
        ),
    ] {
        let (outcome, line) = run(&[expected.unwrap()]);
        assert!(line["matches"] == false && outcome.unwrap_err().to_string().contains(cause));
    }
}
