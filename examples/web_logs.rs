//! Finds the pages whose writes fail most often in a web log, with one `Select`.
//!
//!     cargo run --release --example web_logs [-- FILE]

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Result;
use arrow::array::{ArrayRef, AsArray, RecordBatch, StringArray};
use arrow::compute::cast;
use arrow::datatypes::DataType;
use clap::Parser;
use examples::input::{Input, Wanted};
use gpu_arrow_strings::expr::{Select, col};
use gpu_arrow_strings::{Engine, Regex, contains, regexp_extract, regexp_is_match, to_lower};

const GENERATED_BATCH_ROWS: usize = 400_000;
const PAGES_SHOWN: usize = 10;

/// Lists the pages whose POST and PUT requests got a 5xx status most often.
#[derive(Parser)]
#[command(name = "web_logs")]
struct Arguments {
    /// A log in the Common or Combined Log Format; without it, a made-up one
    file: Option<PathBuf>,
    /// The lines of the made-up log
    #[arg(long, default_value_t = 1_000_000, conflicts_with = "file")]
    rows: usize,
}

#[derive(Debug, Default, PartialEq)]
struct Findings {
    lines: usize,
    failed_writes: HashMap<String, usize>,
    scanner_seen: bool,
}

fn analyse(engine: &Engine, batches: impl Iterator<Item = Result<ArrayRef>>) -> Result<Findings> {
    let failed_write = Regex::new(r#""(?:post|put) [^"]*" 5\d\d "#)?;
    let page = Regex::new(r#""\w+ (?<page>[^ ?"]+)"#)?;

    // These describe the work, once. Nothing runs until a batch comes.
    let lowered = to_lower(&col("line"))?;
    let failed_pages = Select::new()
        .filter(regexp_is_match(&lowered, &failed_write)?)
        .output("page", regexp_extract(&col("line"), &page, "page")?)
        .on(engine);
    let is_scanner = contains(&lowered, "sqlmap")?;

    let mut findings = Findings::default();
    for lines in batches {
        let batch = RecordBatch::try_from_iter([("line", lines?)])?;
        findings.lines += batch.num_rows();

        // One trip: the lines go to the device, and only the pages come back.
        let pages = cast(failed_pages.run(&batch)?.column(0), &DataType::Utf8)?;
        for page in pages.as_string::<i32>().iter().flatten() {
            *findings.failed_writes.entry(page.to_owned()).or_default() += 1;
        }

        // A yes-or-no question stops at the first hit.
        findings.scanner_seen =
            findings.scanner_seen || Select::new().on(engine).any(&is_scanner, &batch)?;
    }
    Ok(findings)
}

fn generated_log(rows: usize) -> impl Iterator<Item = Result<ArrayRef>> {
    const METHODS: [&str; 5] = ["GET", "GET", "GET", "POST", "PUT"];
    const PAGES: [&str; 6] = ["/", "/login", "/cart", "/api/Orders", "/search", "/wiki/Zürich"];
    let mut random = fastrand::Rng::with_seed(1);
    let mut line = move |_| {
        let (host, minute, size) = (random.u8(..), random.u8(..60), random.u16(..));
        let (method, page) = (METHODS[random.usize(..5)], PAGES[random.usize(..6)]);
        let status = if random.u8(..100) == 0 { 503 } else { 200 };
        let agent = if random.u16(..10_000) == 0 { "SQLmap/1.8" } else { "Mozilla/5.0" };
        format!(
            "192.0.2.{host} - - [01/May/2025:09:{minute:02}:00 +0000] \
             \"{method} {page}?id={size} HTTP/1.1\" {status} {size} \"-\" \"{agent}\""
        )
    };
    (0..rows).step_by(GENERATED_BATCH_ROWS).map(move |start| {
        let lines = (start..rows).take(GENERATED_BATCH_ROWS).map(&mut line);
        Ok(Arc::new(StringArray::from_iter_values(lines)) as ArrayRef)
    })
}

fn run(arguments: Arguments) -> Result<()> {
    let engine = Engine::global()?;
    let findings = match arguments.file {
        Some(file) => analyse(engine, Input::open(&file, Wanted::Strings)?)?,
        None => analyse(engine, generated_log(arguments.rows))?,
    };
    let mut pages = Vec::from_iter(findings.failed_writes);
    pages.sort_by(|left, right| right.1.cmp(&left.1).then(left.0.cmp(&right.0)));

    let mut out = io::stdout().lock();
    let failures: usize = pages.iter().map(|(_, count)| count).sum();
    writeln!(out, "{failures} failed writes in {} lines", findings.lines)?;
    for (page, count) in pages.iter().take(PAGES_SHOWN) {
        writeln!(out, "{count:>8} {page}")?;
    }
    writeln!(out, "sqlmap seen: {}", findings.scanner_seen)?;
    Ok(writeln!(out, "{}", examples::back_ends_used(engine))?)
}

fn main() -> ExitCode {
    examples::exit_code(|| run(Arguments::parse()))
}

#[cfg(test)]
mod tests {
    use gpu_arrow_strings::Backend;

    use super::*;

    #[test]
    fn failed_writes_are_counted_by_page_across_batches() {
        let batches = [
            vec![
                r#"h - - [t] "POST /Cart?id=1 HTTP/1.1" 503 9"#,
                r#"h - - [t] "GET /Cart HTTP/1.1" 500 9 "-" "SQLmap/1.8""#,
                r#"h - - [t] "POST /login HTTP/1.1" 200 503 "-" "curl""#,
            ],
            vec![r#"h - - [t] "put /Cart HTTP/2" 500 9"#, r#"h - - [t] "PUT /é HTTP/2" 599 -"#],
        ];
        let engine = Engine::builder().backend(Backend::Cpu).build().unwrap();
        let arrays = batches.map(|lines| Arc::new(StringArray::from(lines)) as ArrayRef);
        let failed_writes = HashMap::from([("/Cart".into(), 2), ("/é".into(), 1)]);
        assert_eq!(
            analyse(&engine, arrays.iter().cloned().map(Ok)).unwrap(),
            Findings { lines: 5, failed_writes, scanner_seen: true }
        );
        assert!(!analyse(&engine, arrays.into_iter().skip(1).map(Ok)).unwrap().scanner_seen);
    }
}
