//! Columns and patterns on which string libraries are known to fall off a cliff.

use std::iter::repeat_n;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Result, ensure};
use arrow::array::{Array, ArrayRef, StringArray};
use benches::call::{Call, Function, Function::*};
use benches::demanded_engine;
use benches::expected::Expected;
use benches::timing::Samples;
use benches::workloads::skewed;
use fastrand::Rng;
use gpu_arrow_strings::{Engine, Regex};

use crate::calls;
use crate::memory::{MB, Memory};
use crate::report::Report;

const SAMPLES: usize = 5;
/// Ten times the bytes should cost at most this many times as much; more is marked.
const TARGET_GROWTH: f64 = 11.0;
/// Caches and a pool's rounding can explain some more. A quadratic cost would give 100.
const MAX_GROWTH: f64 = 30.0;
const MAX_PATTERN_SECONDS: f64 = 10.0;
const MAX_PATTERN_BYTES: usize = 512 * MB;

struct Shape {
    name: &'static str,
    /// In the unit that `column` takes.
    size: usize,
    column: fn(usize) -> StringArray,
    calls: &'static [(Function, &'static str)],
}

const SHAPES: [Shape; 5] = [
    Shape {
        name: "one 100 MB row among short ones",
        size: 100 * MB,
        column: |bytes| skewed(bytes / 100, 1, bytes),
        calls: &[
            (ToUpper, ""),
            (Length, ""),
            (Contains, "Timbuktu"),
            (Rfind, "Zanzibar"),
            (Like, "%the%Timbuktu%"),
            (Replace, "the"),
            (Split, " the "),
            (RegexpIsMatch, "[a-z]+@[a-z]+"),
            (RegexpCount, r"\d+"),
            (RegexpReplace, r"\d+"),
            (RegexpExtract, r"(Zan\w+) (\w+)"),
        ],
    },
    Shape {
        name: "a million empty rows",
        size: 1_000_000,
        column: |rows| repeated("", rows),
        calls: &[
            (ToUpper, ""),
            (Find, ""),
            (Contains, "a"),
            (Replace, ""),
            (Split, ","),
            (RegexpIsMatch, "^a*$"),
            (RegexpReplace, "a*"),
            (RegexpExtract, "(a*)(b)?"),
        ],
    },
    Shape {
        name: "a match at every byte",
        size: 20 * MB,
        column: |bytes| repeated(&"a".repeat(100), bytes / 100),
        calls: &[
            (Count, "a"),
            (Replace, "a"),
            (Split, "a"),
            (RegexpCount, "b*"),
            (RegexpReplace, "[a-z]"),
            (RegexpSplit, "[a-z]"),
        ],
    },
    Shape {
        name: "a needle that overlaps itself, in 16 long rows",
        size: 32 * MB,
        column: |bytes| repeated(&"ab".repeat(bytes / 32), 16),
        calls: &[
            (Count, "aba"),
            (Rfind, "abab"),
            (Replace, "ababa"),
            (Split, "babab"),
            (Contains, "ababababababababababababababababababababababababababababababababb"),
        ],
    },
    Shape {
        name: "rows on which finding all matches is quadratic",
        size: MB,
        column: |bytes| repeated(&"A".repeat(1000), bytes.div_ceil(1000)),
        calls: &[(RegexpCount, ".*[^A-Z]|[A-Z]")],
    },
];

pub fn run(engine: &Engine, shrink: usize, report: &Report) -> Result<()> {
    // First, while the allocator holds no freed memory that would hide their use of it.
    for pattern in ["(a{1000}){1000}", "[ab]*a[ab]{30}"] {
        report.check(pattern, || check_explosive_pattern(engine, pattern));
    }
    for shape in &SHAPES {
        println!("{}: a tenth of it, then all", shape.name);
        let calls = calls::of(shape.calls)?;
        let size = shape.size.div_ceil(shrink);
        let tenth = measure(shape, size.div_ceil(10), &calls, report)?;
        let whole = measure(shape, size, &calls, report)?;
        for ((name, small), (_, large)) in tenth.into_iter().zip(whole) {
            let Some((small, large)) = small.zip(large) else { continue };
            let growth = large / small;
            let mark = if growth > TARGET_GROWTH { ", over the target" } else { "" };
            println!("  {name:<32.32} {small:>9.3} {large:>9.3}  {growth:.1} times{mark}");
            // Shrunken calls are so short that noise would decide.
            if shrink == 1 {
                report.check(format!("{name} on {}", shape.name), || {
                    ensure!(growth <= MAX_GROWTH, "ten times the bytes cost {growth:.0} times");
                    Ok(())
                });
            }
        }
    }
    Ok(())
}

/// Checks each call on a fresh engine. Returns what each cost, and then the device memory of all.
fn measure(
    shape: &Shape,
    size: usize,
    calls: &[Call],
    report: &Report,
) -> Result<Vec<(String, Option<f64>)>> {
    let engine = demanded_engine(Engine::builder())?;
    let rows: ArrayRef = Arc::new((shape.column)(size));
    let uploaded = engine.upload(&rows)?;
    let cost = |call: &Call| {
        let milliseconds = report.check(format!("{call} on {}", shape.name), || {
            let expected = Expected::new(call, &rows)?;
            expected.check(&call.run(&uploaded)?.download()?)?;
            expected.check(&call.on_host(&engine, &rows)?)?;
            Ok(Samples::take_briefly(SAMPLES, || call.run(&uploaded))?.median())
        });
        (format!("ms: {call}"), milliseconds)
    };
    let mut costs: Vec<_> = calls.iter().map(cost).collect();
    let stats = engine.stats();
    let device = crate::on_gpu(&engine).then_some(stats.device_bytes as f64 / MB as f64);
    costs.push(("MB on the device".to_owned(), device));
    println!("  {:.1} MB: {stats}", rows.get_buffer_memory_size() as f64 / MB as f64);
    Ok(costs)
}

/// The pattern is refused as `regex` refuses it, or else answered rightly; either within bounds.
fn check_explosive_pattern(engine: &Engine, pattern: &str) -> Result<()> {
    let mut rng = Rng::with_seed(0);
    let row = |width| (0..width).map(|_| if rng.bool() { 'a' } else { 'b' }).collect::<String>();
    let rows: ArrayRef = Arc::new(StringArray::from_iter_values((0..200).map(row)));
    let attempt = || {
        let ours = Regex::new(pattern);
        ensure!(ours.is_ok() == regex::Regex::new(pattern).is_ok(), "`regex` disagrees: {ours:?}");
        let Ok(regex) = ours else { return Ok("refused".to_owned()) };
        for call in calls::of(&[(RegexpIsMatch, pattern), (RegexpReplace, pattern)])? {
            calls::check_both_ways(engine, &call, &rows)?;
        }
        Ok(format!("{:?}", regex.path()))
    };
    let (before, start) = (Memory::now(&[engine])?, Instant::now());
    let (outcome, peak) = Memory::peak_during(&[engine], attempt)?;
    let (took, bytes) = (start.elapsed(), peak.resident.saturating_sub(before.resident));
    println!("{pattern}: {}, in {took:.2?} and {} MB", outcome?, bytes / MB);
    ensure!(took.as_secs_f64() <= MAX_PATTERN_SECONDS, "it took over {MAX_PATTERN_SECONDS} s");
    ensure!(bytes <= MAX_PATTERN_BYTES, "it took over {} MB", MAX_PATTERN_BYTES / MB);
    Ok(())
}

fn repeated(row: &str, rows: usize) -> StringArray {
    StringArray::from_iter_values(repeat_n(row, rows))
}
