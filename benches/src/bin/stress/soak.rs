//! Mixed calls from many threads for a long time, as in a server.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use arrow::array::{Array, ArrayRef, BooleanArray};
use arrow::buffer::BooleanBuffer;
use arrow::compute::{cast, concat, nullif};
use arrow::datatypes::DataType;
use benches::call::Call;
use benches::expected::Expected;
use benches::workloads::text;
use fastrand::Rng;
use gpu_arrow_strings::Engine;

use crate::calls;
use crate::memory::{MB, Memory};
use crate::report::Report;

const THREADS: u64 = 32;
const COLUMN_ROWS: [usize; 6] = [1, 100, 1_000, 8_192, 30_000, 150_000];
const PERIODS: u32 = 10;
/// Loading the kernels and starting the threads is not growth.
const WARM_UP_CALLS: usize = 256;
/// The second half's peak may pass the first's by a tenth and by this: pools still find new highs.
const SLACK_BYTES: usize = 32 * MB;

/// The same rows in each layout, and the answer to each call.
struct Column {
    layouts: Vec<ArrayRef>,
    answers: Vec<Expected>,
}

pub fn run(engine: &Engine, duration: Duration, shrink: usize, report: &Report) -> Result<()> {
    let calls = calls::every_function()?;
    let columns = COLUMN_ROWS.iter().map(|rows| Column::new(rows.div_ceil(shrink), &calls));
    let columns = columns.collect::<Result<Vec<_>>>()?;
    let auto = Engine::builder().build()?;
    let engines = [engine, &auto];

    let (start, stop) = (Instant::now(), AtomicBool::new(false));
    let work = |mut rng: Rng| {
        while !stop.load(Relaxed) {
            let (column, index) = (pick(&mut rng, &columns), rng.usize(..calls.len()));
            let (rows, call) = (pick(&mut rng, &column.layouts), &calls[index]);
            let (engine, uploaded) = (*pick(&mut rng, &engines), rng.bool());
            let place = if uploaded { "uploaded" } else { "host" };
            let name = format!("{call} on {} {place} rows of {}", rows.len(), rows.data_type());
            report.check(name, || {
                column.answers[index].check(&match uploaded {
                    true => call.run(&engine.upload(rows)?)?.download()?,
                    false => call.on_host(engine, rows)?,
                })
            });
        }
    };
    let watch = |_| {
        let ((), peak) = Memory::peak_during(&engines, || thread::sleep(duration / PERIODS))?;
        println!("{:>6.0?}: {} calls, at most {peak}", start.elapsed(), report.checks());
        Ok(peak)
    };
    let peaks: Result<Vec<Memory>> = thread::scope(|scope| {
        let spawn = |seed| scope.spawn(move || work(Rng::with_seed(seed)));
        let workers: Vec<_> = (0..THREADS).map(spawn).collect();
        while report.checks() < WARM_UP_CALLS && !workers[0].is_finished() {
            thread::sleep(Duration::from_millis(10));
        }
        let peaks = (0..PERIODS).map(watch).collect();
        stop.store(true, Relaxed);
        peaks
    });

    report.check("flat memory", || ensure_flat(&peaks?));
    report.check("the demanded back end", || calls::ensure_no_fallback(engine));
    report.check("auto", || {
        println!("auto: {}", auto.stats());
        auto.gpu_error().map_or(Ok(()), |cause| Err(anyhow::Error::msg(cause)))
    });
    Ok(())
}

impl Column {
    fn new(rows: usize, calls: &[Call]) -> Result<Self> {
        const SLICED_OFF: usize = 3;
        let text = concat(&[&text::logs(SLICED_OFF + rows), &text::multilingual(rows / 4, 45)])?;
        let nulls = BooleanBuffer::collect_bool(text.len(), |row| row % 13 == 5);
        let text = nullif(&text, &BooleanArray::new(nulls, None))?;
        let dictionary = DataType::Dictionary(DataType::Int32.into(), DataType::Utf8.into());
        let layout = |to| Ok(cast(&text, to)?.slice(SLICED_OFF, text.len() - SLICED_OFF));
        let types = [DataType::Utf8, DataType::LargeUtf8, DataType::Utf8View, dictionary];
        let layouts = types.iter().map(layout).collect::<Result<Vec<_>>>()?;
        let answers = calls.iter().map(|call| Expected::new(call, &layouts[0]));
        Ok(Self { answers: answers.collect::<Result<_>>()?, layouts })
    }
}

fn pick<'a, T>(rng: &mut Rng, choices: &'a [T]) -> &'a T {
    &choices[rng.usize(..choices.len())]
}

fn ensure_flat(peaks: &[Memory]) -> Result<()> {
    let highest = |peaks: &[Memory]| peaks.iter().copied().fold(Memory::default(), Memory::max);
    let (first, second) = peaks.split_at(peaks.len() / 2);
    let (early, late) = (highest(first), highest(second));
    let grew = |early: usize, late: usize| late > early + early / 10 + SLACK_BYTES;
    ensure!(
        !grew(early.resident, late.resident)
            && !grew(early.device, late.device)
            && !grew(early.pinned, late.pinned),
        "it grew from {early} to {late}"
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_leak_is_not_flat_but_a_pool_that_fills_is() {
        let series = |megabytes: [usize; 4]| {
            ensure_flat(&megabytes.map(|size| Memory { device: size * MB, ..Memory::default() }))
        };
        assert!(series([100, 500, 520, 510]).is_ok());
        assert!(series([500, 550, 600, 650]).is_err());
    }
}
