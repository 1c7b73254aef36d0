//! `apply`, from its command line to what it prints and writes.

#[path = "apply/overlap.rs"]
mod overlap;
#[path = "apply/tables.rs"]
mod tables;
#[path = "apply/text.rs"]
mod text;

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::iter;
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Result;
use arrow::array::*;
use arrow::compute::{cast, concat};
use arrow::datatypes::{DataType, Int8Type};
use arrow::ipc::CompressionType;
use arrow::ipc::reader::FileReader;
use arrow::ipc::writer::{FileWriter, IpcWriteOptions, StreamWriter};
use clap::Parser;
use examples::apply::Job;
use examples::input::{Input, Wanted};
use gpu_arrow_strings::{Backend, Engine};
use parquet::arrow::ArrowWriter;
use tempfile::TempDir;

const TABLES: [&str; 3] = ["t.parquet", "t.arrow", "t.arrows"];

struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn path(&self, name: &str) -> String {
        self.0.path().join(name).to_str().unwrap().to_owned()
    }

    fn text(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        fs::write(self.path(name), content).unwrap();
        self.path(name)
    }

    fn table(&self, name: &str, batches: &[RecordBatch]) -> String {
        fn fill(mut writer: impl RecordBatchWriter, batches: &[RecordBatch]) {
            batches.iter().for_each(|batch| writer.write(batch).unwrap());
            writer.close().unwrap();
        }
        let (file, schema) = (File::create(self.path(name)).unwrap(), batches[0].schema());
        let lz4 = IpcWriteOptions::default().try_with_compression(Some(CompressionType::LZ4_FRAME));
        match name.rsplit_once('.').unwrap().1 {
            "parquet" => {
                let mut writer = ArrowWriter::try_new(file, schema, None).unwrap();
                for row_group in batches {
                    writer.write(row_group).unwrap();
                    writer.flush().unwrap();
                }
                writer.close().unwrap();
            }
            "arrows" => fill(StreamWriter::try_new(file, &schema).unwrap(), batches),
            _ => fill(
                FileWriter::try_new_with_options(file, &schema, lz4.unwrap()).unwrap(),
                batches,
            ),
        }
        self.path(name)
    }

    fn file_count(&self) -> usize {
        fs::read_dir(self.0.path()).unwrap().count()
    }
}

fn batch(column: impl Array + 'static) -> RecordBatch {
    RecordBatch::try_from_iter_with_nullable([("c", Arc::new(column) as ArrayRef, true)]).unwrap()
}

fn run(arguments: &[&str], out: impl Write, log: impl Write) -> Result<()> {
    let engine = Engine::builder().backend(Backend::Cpu).build()?;
    Job::try_parse_from([&["apply"], arguments].concat())?.run(&engine, out, log)
}

fn printed(arguments: &[&str]) -> String {
    let mut out = Vec::new();
    run(arguments, &mut out, io::sink()).unwrap();
    String::from_utf8(out).unwrap()
}

#[track_caller]
fn assert_refused(arguments: &[&str], cause: &str) {
    let message = format!("{:#}", run(arguments, io::sink(), io::sink()).unwrap_err());
    assert!(message.contains(cause), "{message}");
}

/// Replaces bytes that occur in a file with as many others.
fn overwrite(path: &str, old: &[u8], new: &[u8]) {
    let mut bytes = fs::read(path).unwrap();
    let starts = Vec::from_iter((0..bytes.len()).filter(|&at| bytes[at..].starts_with(old)));
    assert!(!starts.is_empty(), "{path} lacks {old:?}");
    starts.into_iter().for_each(|at| bytes[at..at + old.len()].copy_from_slice(new));
    fs::write(path, bytes).unwrap();
}

fn read_back(path: &str) -> ArrayRef {
    let input = Input::open(Path::new(path), Wanted::Strings).unwrap();
    let empty = new_empty_array(input.data_type());
    input.fold(empty, |rows, batch| concat(&[&rows, &batch.unwrap()]).unwrap())
}

#[test]
fn text_is_read_as_people_save_it() {
    let folder = Folder::new();
    for saved in ["aß\n\n é \n", "aß\r\n\r\n é \r\n", "\u{feff}aß\r\n\n é ", "aß\n\n é "] {
        assert_eq!(printed(&["to_upper", &folder.text("in", saved)]), "ASS\n\n É \n", "{saved:?}");
    }
    assert_eq!(printed(&["char_length", &folder.text("in", "\u{feff}")]), "");
    assert_eq!(printed(&["char_length", &folder.text("in", "PAR1\n\u{feff}")]), "4\n1\n");
    assert_refused(&["char_length", &folder.text("in", "a\rb\r")], "LF or CRLF line ends");
}

#[test]
fn every_layout_is_read_from_every_table_format() {
    let folder = Folder::new();
    let rows = StringArray::from(vec![Some("straße"), None, Some("a\nb"), Some("straße")]);
    let encoded = |values| DataType::Dictionary(Box::new(DataType::Int16), Box::new(values));
    let plain = [DataType::Utf8, DataType::LargeUtf8, DataType::Utf8View];
    for layout in plain.into_iter().chain([DataType::Utf8, DataType::LargeUtf8].map(encoded)) {
        for name in TABLES {
            let whole = batch(cast(&rows, &layout).unwrap());
            let file = folder.table(name, &[whole.slice(0, 1), whole.slice(1, 3)]);
            assert_eq!(printed(&["to_upper", &file]), "STRASSE\nnull\n\"A\\nB\"\nSTRASSE\n");
            assert_eq!(printed(&["char_length", &file]), "6\nnull\n3\n6\n");
            assert_eq!(
                printed(&["split", &file, "--options", r#"{"pattern": "ß"}"#]),
                "[\"stra\",\"e\"]\nnull\n[\"a\\nb\"]\n[\"stra\",\"e\"]\n"
            );
        }
    }
}

#[test]
fn batches_with_different_dictionaries_go_into_one_file() {
    let folder = Folder::new();
    let batches = [["a", "a"], ["b", "c"]].map(DictionaryArray::<Int8Type>::from_iter).map(batch);
    let input = folder.table("t.arrows", &batches);
    for name in ["o.parquet", "o.arrow", "o.arrows", "o.txt"] {
        assert_eq!(printed(&["to_upper", &input, "--output", &folder.path(name)]), "");
        let expected = StringArray::from(vec!["A", "A", "B", "C"]);
        assert_eq!(read_back(&folder.path(name)).as_string(), &expected, "{name}");
    }
}

#[test]
fn any_and_all_apply_their_options_to_the_whole_column() {
    let folder = Folder::new();
    // Each value is repeated until it fills a batch of its own.
    const RUN: i32 = 2 << 20;
    let check = |function, values: &[Option<i64>], options: &str, expected| {
        let one = |value: &Option<i64>| {
            RunArray::try_new(&Int32Array::from(vec![RUN]), &Int64Array::from(vec![*value]))
                .unwrap()
        };
        let file = folder.table("t.arrows", &Vec::from_iter(values.iter().map(one).map(batch)));
        let answer = printed(&[function, &file, "--options", options]);
        assert_eq!(answer.trim(), expected, "{function} {values:?} {options}");
    };
    let strict = r#"{"skip_nulls": false}"#;
    check("any", &[Some(0), None, Some(0)], "{}", "false");
    check("any", &[None, Some(0)], strict, "null");
    check("any", &[None, Some(2), Some(0)], strict, "true");
    check("all", &[Some(1), None, Some(1)], "{}", "true");
    check("all", &[None, Some(1)], strict, "null");
    check("all", &[None, Some(0), Some(1)], strict, "false");
    check("any", &[Some(1), None, Some(0)], &format!(r#"{{"min_count": {}}}"#, 2 * RUN), "true");
    check(
        "any",
        &[Some(1), None, Some(0)],
        &format!(r#"{{"min_count": {}}}"#, 2 * RUN + 1),
        "null",
    );
}

#[test]
fn the_column_is_named_or_is_the_only_one_that_would_do() {
    let folder = Folder::new();
    let columns: [(&str, ArrayRef); 3] = [
        ("score", Arc::new(Float64Array::from(vec![-0.0, 0.0]))),
        ("city", Arc::new(StringArray::from(vec!["Köln", "Graz"]))),
        ("open", Arc::new(BooleanArray::from(vec![false, true]))),
    ];
    for name in TABLES {
        let file = folder.table(name, &[RecordBatch::try_from_iter(columns.clone()).unwrap()]);
        assert_eq!(printed(&["to_lower", &file]), "köln\ngraz\n");
        assert_eq!(printed(&["any", &file, "--column", "score"]), "false\n");
        assert_eq!(printed(&["any", &file, "--column", "open"]), "true\n");
        assert_refused(&["any", &file], "name one with --column");
        assert_refused(&["to_lower", &file, "--column", "town"], r#""city" (Utf8)"#);
        assert_refused(&["to_lower", &file, "--column", "score"], "not Float64");
    }
}

#[test]
fn an_empty_input_gives_a_valid_empty_output() {
    let folder = Folder::new();
    for name in TABLES {
        printed(&["char_length", &folder.text("in", ""), "--output", &folder.path(name)]);
        let column = read_back(&folder.path(name));
        assert_eq!((column.data_type(), column.len()), (&DataType::Int32, 0));
        assert_eq!(printed(&["all", &folder.path(name)]), "true\n");
    }
}

#[test]
fn mistakes_are_named_even_when_there_are_no_rows() {
    let folder = Folder::new();
    let file = folder.text("in.txt", "");
    assert_refused(&["upper", &file], "regexp_extract");
    assert_refused(&["contains", &file], r#""pattern" is missing"#);
    assert_refused(&["contains", &file, "--options", "[]"], "not a JSON object");
    assert_refused(&["contains", &file, "--options", r#"{"pattern": 1.5}"#], "not 1.5");
    assert_refused(&["regexp_count", &file, "--options", r#"{"pattern": "("}"#], "unclosed");
    assert_refused(&["any", &file], "not Utf8");
    assert_refused(&["to_upper", &file, "--column", "c"], "a text file has no column");
    assert_refused(&["to_upper", &file, "--output", &folder.path("o.csv")], "end in .parquet");
    assert_refused(&["to_upper", &file, "--output", &file], "also the input");
    assert_refused(&["to_upper", &folder.path("absent")], "absent: No such file");
    assert_refused(&["to_upper", &folder.text("cut.parquet", "PAR")], "Parquet");
}

#[test]
fn a_failure_after_the_first_batch_leaves_the_old_output_alone() {
    let folder = Folder::new();
    let line = [vec![b'x'; 1 << 20], vec![b'\n']].concat();
    let input = folder.text("in", [line.repeat(33), b"caf\xe9\n".to_vec()].concat());
    let output = folder.text("out.arrow", "old");
    let mut log = Vec::new();
    let error = run(&["char_length", &input, "--output", &output], io::sink(), &mut log);
    assert!(format!("{:#}", error.unwrap_err()).contains("line 34 is not UTF-8"));
    assert_eq!(String::from_utf8(log).unwrap(), "char_length: 32 rows so far\n");
    assert_eq!((fs::read_to_string(output).unwrap().as_str(), folder.file_count()), ("old", 2));
}

#[test]
fn the_summary_says_which_back_end_ran_and_why() {
    let (folder, mut log) = (Folder::new(), Vec::new());
    run(&["to_upper", &folder.text("in", "a\nb\n")], io::sink(), &mut log).unwrap();
    let log = String::from_utf8(log).unwrap();
    assert!(log.ends_with("0 rows on the GPU, 2 on the CPU (2: the CPU was demanded)\n"), "{log}");
}

#[test]
fn a_closed_pipe_is_no_failure_but_a_full_disk_is() {
    let folder = Folder::new();
    let arguments = ["to_upper", &folder.text("in", "a\n")];
    let closed = || io::pipe().unwrap().1;
    assert_eq!(examples::exit_code(|| run(&arguments, closed(), closed())), ExitCode::SUCCESS);
    let full: &mut [u8] = &mut [];
    assert_eq!(examples::exit_code(|| run(&arguments, full, closed())), ExitCode::FAILURE);
}

#[test]
fn floats_timestamps_and_structs_are_printed_and_written() {
    let folder = Folder::new();
    let rows = StringViewArray::from(vec!["1.5", "inf", "2026-03-01"]);
    let batch = RecordBatch::try_from_iter([("s", Arc::new(rows) as ArrayRef)]).unwrap();
    let file = folder.table("in.arrow", &[batch]);
    for (function, options, lines) in [
        ("parse_float", "{}", "1.5\ninf\nnull\n"),
        ("parse_timestamp", r#"{"format": "%Y-%m-%d"}"#, "null\nnull\n2026-03-01T00:00:00Z\n"),
        ("regexp_extract_groups", r#"{"pattern": "(?<n>^..f)"}"#, "null\n{\"n\":\"inf\"}\nnull\n"),
    ] {
        assert_eq!(printed(&[function, &file, "--options", options]), lines);
        for output in TABLES.map(|name| folder.path(name)) {
            assert_eq!(printed(&[function, &file, "--options", options, "--output", &output]), "");
        }
        let written = FileReader::try_new(File::open(folder.path("t.arrow")).unwrap(), None);
        let column = written.unwrap().next().unwrap().unwrap().column(0).clone();
        assert_eq!((column.len(), column.null_count()), (3, lines.matches("null").count()));
    }
    assert_refused(&["concat", &file], "several operands");
}

#[test]
fn different_rows_are_never_printed_alike() {
    let folder = Folder::new();
    let ordinary =
        ["", "nullable", " null", r#""a""#, r#""\"a\"""#, r#""c:\temp""#, r"a\nb", "[1]"];
    let mut rows = Vec::from_iter(ordinary.map(|row| Some(row.to_owned())));
    let mut expected = Vec::from(ordinary.map(str::to_owned));
    // Each row is the line of the one before it.
    for first in [None, Some("a\nb".to_owned()), Some("\r".to_owned())] {
        let json = |row: &Option<String>| serde_json::to_string(row).unwrap();
        let chain =
            Vec::from_iter(iter::successors(Some(first), |row| Some(Some(json(row)))).take(5));
        expected.extend(chain.iter().map(json));
        rows.extend(chain);
    }
    assert_eq!(HashSet::<_>::from_iter(&expected).len(), rows.len());
    let file = folder.table("t.arrows", &[batch(StringArray::from(rows))]);
    assert_eq!(Vec::from_iter(printed(&["to_lower", &file]).lines()), expected);
    printed(&["to_lower", &file, "--output", &folder.path("o.txt")]);
    assert_eq!(fs::read_to_string(folder.path("o.txt")).unwrap(), expected.join("\n") + "\n");
}

#[test]
fn numbers_times_and_nested_strings_that_differ_are_printed_apart() {
    let folder = Folder::new();
    let check = |function, options, rows, lines: &[&str]| {
        let all = printed(&[function, &folder.text("in", rows), "--options", options]);
        assert_eq!(Vec::from_iter(all.lines()), lines);
    };
    let floats = ["NaN", "inf", "-inf", "null", "0.0", "-0.0", "0.3", "0.30000000000000004"];
    check("parse_float", "{}", "nan\ninf\n-inf\nx\n0\n-0\n0.3\n0.30000000000000004", &floats);
    check(
        "parse_timestamp",
        r#"{"format": "%Y-%m-%d %H:%M:%S%.f"}"#,
        "1969-12-31 23:59:59\n1969-12-31 23:59:59.000001\nx",
        &["1969-12-31T23:59:59Z", "1969-12-31T23:59:59.000001Z", "null"],
    );
    let lists = [r#"["null","NaN"]"#, r#"["null\",\"NaN"]"#];
    check("split", r#"{"pattern": " "}"#, "null NaN\nnull\",\"NaN", &lists);
    let structs = [r#"{"n":"null"}"#, r#"{"n":null}"#, "null"];
    check("regexp_extract_groups", r#"{"pattern": "a(?<n>.+)?"}"#, "anull\na\nb", &structs);
}

#[test]
fn patterns_come_from_a_file_or_the_options() {
    let folder = Folder::new();
    let rows = folder.text("rows.txt", "a cat\nb\n7 dogs\n");
    for saved in ["dog\ncat", "\u{feff}dog\r\ncat\r\n\r\n"] {
        let words = folder.text("words.txt", saved);
        assert_eq!(printed(&["contains_any", &rows, "--patterns", &words]), "true\nfalse\ntrue\n");
        assert_eq!(printed(&["regexp_first_match", &rows, "--patterns", &words]), "1\nnull\n0\n");
    }
    let listed = r#"{"patterns": ["\\d", "s$"]}"#;
    assert_eq!(printed(&["regexp_which_match", &rows, "--options", listed]), "[]\n[]\n[0,1]\n");

    for (saved, cause) in
        [("a\n\nb", "line 2 of"), ("\n", "holds no patterns"), ("a\n(", "in pattern 1")]
    {
        let rules = folder.text("rules.txt", saved);
        assert_refused(&["regexp_first_match", &rows, "--patterns", &rules], cause);
    }
    assert_refused(&["is_in", &rows, "--patterns", &rows, "--options", listed], "not both");
}

#[test]
fn booleans_are_counted_and_inverted_in_text_and_in_tables() {
    let folder = Folder::new();
    let flags = BooleanArray::from(vec![Some(true), None, Some(false), Some(true)]);
    let batch = RecordBatch::try_from_iter([("ok", Arc::new(flags) as ArrayRef)]).unwrap();
    let table = folder.table("t.arrow", &[batch.slice(0, 1), batch.slice(1, 3)]);
    for file in [table, folder.text("t.csv", "id,ok\n1,TRUE\n2,\n3,0\n4,7\n")] {
        assert_eq!(printed(&["true_count", &file, "--column", "ok"]), "2\n");
        assert_eq!(printed(&["not", &file, "--column", "ok"]), "false\nnull\ntrue\nfalse\n");
    }
}

#[test]
fn a_row_that_a_strict_parser_refuses_is_counted_from_1_over_all_parts() {
    let folder = Folder::new();
    folder.text("a.txt", "1\n2\n");
    folder.text("b.txt", "3\nfour\n");
    let arguments = ["parse_int", &folder.path(""), "--options", r#"{"strict": true}"#];
    let elsewhere = Folder::new();
    let output = ["--output", &elsewhere.path("out.txt")];
    assert_refused(&[&arguments[..], &output].concat(), r#""four" is not an Int64, in row 4"#);
}
