//! Criterion benchmarks: this library beside arrow's kernels, or std and `regex` where it has none.
//!
//! | variant | what is timed |
//! |---|---|
//! | `resident` | the GPU, with input and output on the device |
//! | `gpu` | the GPU, from host memory to host memory |
//! | `cpu` | our CPU back end on one core |
//! | `arrow` | the reference on one core |

use std::cell::LazyCell;
use std::iter::repeat_n;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use arrow::array::{Array, ArrayRef, BooleanArray, Int32Array};
use arrow::buffer::BooleanBuffer;
use benches::call::{Call, Function, Function::*};
use benches::demanded_engine;
use benches::reference::Reference;
use benches::workloads::text;
use criterion::{
    BenchmarkId, Criterion, SamplingMode, Throughput, criterion_group, criterion_main,
};
use gpu_arrow_strings::{Backend, Engine};

const ROWS: [usize; 4] = [4096, 32_768, 262_144, 2_097_152];
const WIDTHS: [usize; 9] = [32, 64, 128, 256, 512, 1024, 2048, 4096, 8192];
const MAX_CASE_WIDTH: usize = 256;
const MAX_BYTES: usize = 1 << 30;
const LOG_ROWS: usize = 2 << 20;
const LOG_WIDTH: usize = 108;
const VALUES: usize = 100_000_000;

static GPU: LazyLock<Option<Engine>> = LazyLock::new(|| {
    let engine = demanded_engine(Engine::builder());
    let engine = engine.inspect_err(|error| eprintln!("timing the CPU alone: {error}")).ok();
    engine.filter(|engine| engine.backend() == Backend::Gpu)
});

/// Times each `(label, function, pattern)` on a column, which is made only if one is selected.
fn compare<A: Array + 'static>(
    criterion: &mut Criterion,
    (column, bytes): (&str, usize),
    make: impl FnOnce() -> A,
    calls: &[(&str, Function, &str)],
) {
    let cpu = Engine::builder().backend(Backend::Cpu).cpu_threads(1).build().unwrap();
    let rows = LazyCell::new(|| Arc::new(make()) as ArrayRef);
    for &(label, function, pattern) in calls {
        let replacement = if label.ends_with("groups") { "$2:$1" } else { "#" };
        let call = Call::new(function, pattern).unwrap().with_replacement(replacement);
        let reference = Reference::new(&call).unwrap();
        let id = |variant| BenchmarkId::new(variant, column);
        let mut group = criterion.benchmark_group(label);
        group.throughput(Throughput::Bytes(bytes as u64)).sampling_mode(SamplingMode::Flat);
        if let Some(gpu) = &*GPU {
            let uploaded = LazyCell::new(|| gpu.upload(&*rows).unwrap());
            group.bench_function(id("resident"), |bencher| {
                let uploaded = &*uploaded;
                bencher.iter(|| call.run(uploaded).unwrap());
            });
        }
        for (variant, engine) in [("gpu", GPU.as_ref()), ("cpu", Some(&cpu))] {
            let Some(engine) = engine else { continue };
            group.bench_function(id(variant), |bencher| {
                let rows = &*rows;
                bencher.iter(|| call.on_host(engine, rows).unwrap());
            });
        }
        group.bench_function(id("arrow"), |bencher| {
            let rows = &*rows;
            bencher.iter(|| reference.on_one_core(rows).unwrap());
        });
    }
}

fn grid(max_width: usize) -> impl Iterator<Item = (usize, usize)> {
    let all = ROWS.into_iter().flat_map(|rows| WIDTHS.map(|width| (rows, width)));
    all.filter(move |(rows, width)| *width <= max_width && rows * width <= MAX_BYTES)
}

fn case(criterion: &mut Criterion) {
    let calls = [("to_upper", ToUpper, ""), ("to_lower", ToLower, ""), ("swap_case", SwapCase, "")];
    for (rows, width) in grid(MAX_CASE_WIDTH) {
        let (ascii, utf8) = (format!("ascii/{rows}x{width}"), format!("utf8/{rows}x{width}"));
        compare(criterion, (&ascii, rows * width), || text::words(repeat_n(width, rows)), &calls);
        compare(criterion, (&utf8, rows * width), || text::multilingual(rows, width), &calls);
    }
}

fn search(criterion: &mut Criterion) {
    let calls = [
        ("find", Find, "Zanzibar"),
        ("rfind", Rfind, "Zanzibar"),
        ("contains", Contains, "Zanzibar"),
        ("starts_with", StartsWith, "the"),
        ("ends_with", EndsWith, "the"),
    ];
    for (rows, width) in grid(usize::MAX) {
        let name = format!("{rows}x{width}");
        compare(criterion, (&name, rows * width), || text::words(repeat_n(width, rows)), &calls);
    }
}

fn patterns(criterion: &mut Criterion) {
    let calls = [
        ("char_length", Length, ""),
        ("regexp_is_match/literal", RegexpIsMatch, "status=500"),
        ("regexp_is_match/prefix", RegexpIsMatch, "^ERROR"),
        ("regexp_is_match/suffix", RegexpIsMatch, "timeout$"),
        ("regexp_is_match/email", RegexpIsMatch, r"[\w.]+@[\w.]+\.[a-z]{2,}"),
        ("regexp_is_match/ipv4", RegexpIsMatch, r"\d{1,3}(?:\.\d{1,3}){3}"),
        ("regexp_is_match/ignore_case", RegexpIsMatch, "(?i)refused|timeout"),
        ("regexp_matches_start", RegexpMatchesStart, r"(?:WARN|ERROR) \d\d:"),
        ("like", Like, "%POST%status=404%"),
        ("ilike", Ilike, "%refused%"),
        ("count", Count, "the"),
        ("replace", Replace, "status="),
        ("regexp_count", RegexpCount, r"\d+"),
        ("regexp_replace/digits", RegexpReplace, r"\d+"),
        ("regexp_replace/groups", RegexpReplace, r"(\w+)=(\w+)"),
        ("regexp_captures", RegexpExtract, r"(GET|POST|PUT) (\S+) status=(\d+)"),
    ];
    compare(criterion, ("logs", LOG_ROWS * LOG_WIDTH), || text::logs(LOG_ROWS), &calls);
}

/// The rows hold no `~`, so all three give one answer: the literal path must beat the general one.
fn dense_split(criterion: &mut Criterion) {
    let calls = [
        ("split", Split, "-"),
        ("regexp_split/literal", RegexpSplit, "-"),
        ("regexp_split/general", RegexpSplit, "[-~]"),
    ];
    compare(criterion, ("dashes", LOG_ROWS * LOG_WIDTH), || text::dashed(LOG_ROWS), &calls);
}

/// Every value is false, so `any` reads them all and `all` is decided by the first.
fn reductions(criterion: &mut Criterion) {
    let calls = [("any/whole", Any, ""), ("all/early", All, "")];
    let booleans = || BooleanArray::new(BooleanBuffer::new_unset(VALUES), None);
    compare(criterion, ("boolean", VALUES / 8), booleans, &calls);
    compare(criterion, ("int32", VALUES * 4), || Int32Array::from_value(0, VALUES), &calls);
}

criterion_group! {
    name = kernels;
    config = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_millis(500));
    targets = case, search, patterns, dense_split, reductions
}
criterion_main!(kernels);
