//! Large calls in a process that has started the GPU: the first, and those of a warm loop.

use std::slice;

use anyhow::{Context, Result};
use arrow::array::ArrayRef;
use benches::cases::{extract, replace, search};
use benches::timing::Samples;
use gpu_arrow_strings::{Backend, Engine};
use serde::{Deserialize, Serialize};
use serde_json::json;
use test_kit::Call;

use crate::child::{self, FilledCache, clock_ms};
use crate::columns::{MB, logs, multilingual};
use crate::spot_check::SpotCheck;
use crate::{Selection, tabulate, verdict};

/// The first call on `auto`, over a warm one.
const MAX_FIRST_RATIO: f64 = 3.0;
/// A warm call on `auto`, over one on the better back end.
const MAX_WARM_RATIO: f64 = 1.1;
/// The warm-ups, and then the samples, each go on for this long and this many calls.
const PHASE_MS: f64 = 200.0;
const PHASE_CALLS: usize = 3;
const CHECKED_ROWS: usize = 200;

/// A name, and what makes the call from the bytes in a megabyte.
type LargeCall = (&'static str, fn(usize) -> (Call, ArrayRef));

const CALLS: [LargeCall; 7] = [
    ("to_lower", |mb| (Call::of("to_lower"), logs(537 * mb))),
    ("to_upper", |mb| (Call::of("to_upper"), multilingual(256 * mb))),
    ("contains", |mb| (search("contains", "status=500"), logs(228 * mb))),
    ("split", |mb| (search("split", " "), logs(228 * mb))),
    ("regexp_is_match", |mb| (search("regexp_is_match", r"[\w.]+@[\w.]+"), logs(228 * mb))),
    ("regexp_extract", |mb| (extract(r"^(\w+) "), logs(228 * mb))),
    ("regexp_replace", |mb| (replace(r"\d+", "#"), logs(228 * mb))),
];

#[derive(Deserialize, Serialize)]
struct Report {
    first_ms: f64,
    warm_ms: f64,
    /// Of the rows of the warm calls.
    gpu_share: f64,
}

/// The child's part. Each result is dropped before the next call.
pub fn run(name: &str, shrink: usize) -> Result<()> {
    let (_, make) = CALLS.iter().find(|call| call.0 == name).context("no such call")?;
    let (call, rows) = make(MB.div_ceil(shrink));
    let spots = SpotCheck::new(&call, slice::from_ref(&rows), CHECKED_ROWS)?;
    let (engine, call) = (Engine::global()?, call.compiled()?);
    if engine.backend() != Backend::Cpu {
        engine.start_gpu()?;
    }
    let time = || {
        let started_at = clock_ms();
        let result = call.run([&rows])?;
        let ms = clock_ms() - started_at;
        spots.check(&[result]).map(|()| ms)
    };
    let phase = || -> Result<f64> {
        let (mut times, ends_at) = (Vec::new(), clock_ms() + PHASE_MS / shrink as f64);
        while times.len() < PHASE_CALLS || clock_ms() < ends_at {
            times.push(time()?);
        }
        Ok(Samples::sorted(times).median())
    };

    let first_ms = time()?;
    phase()?;
    let (before, warm_ms, after) = (engine.stats(), phase()?, engine.stats());
    let (gpu_rows, cpu_rows) = (after.gpu_rows - before.gpu_rows, after.cpu_rows - before.cpu_rows);
    let gpu_share = gpu_rows as f64 / (gpu_rows + cpu_rows) as f64;
    child::finish(&Report { first_ms, warm_ms, gpu_share })
}

/// The parent's part.
pub fn compare(selection: &Selection) -> Result<()> {
    let calls = selection.pick(CALLS, |call| call.0)?;
    let cache = FilledCache::new()?;
    let card = cache.card.as_ref().context("these calls need a GPU")?;
    let measure = |&(name, _): &LargeCall| {
        let role = format!("warm {name} {}", selection.shrink);
        let on = |backend| child::spawn::<Report>(&role, backend, &cache.path).map(|ended| ended.0);
        let (cpu, gpu, auto) = (on(Backend::Cpu)?, on(Backend::Gpu)?, on(Backend::Auto)?);
        let warm_ratio = auto.warm_ms / cpu.warm_ms.min(gpu.warm_ms);
        let first_ratio = auto.first_ms / auto.warm_ms;
        let (warm_met, first_met) = (warm_ratio <= MAX_WARM_RATIO, first_ratio <= MAX_FIRST_RATIO);
        let line = json!({
            "call": name, "cpu": cpu, "gpu": gpu, "auto": auto,
            "warm_met": warm_met, "first_met": first_met, "card": card,
        });
        println!("{line}");
        Ok(format!(
            "{:>9.1}{:>9.1}{:>9.1}{:>8.0}%{warm_ratio:>9.2}{:>9}{:>9.1}{first_ratio:>9.2}{:>9}",
            cpu.warm_ms,
            gpu.warm_ms,
            auto.warm_ms,
            100.0 * auto.gpu_share,
            verdict(warm_met),
            auto.first_ms,
            verdict(first_met),
        ))
    };
    let columns = [
        "cpu ms", "gpu ms", "auto ms", "on GPU", "/ better", "target", "first", "/ warm", "target",
    ];
    tabulate(&columns.map(|title| format!("{title:>9}")).concat(), &calls, |call| call.0, measure)
}
