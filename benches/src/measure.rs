//! Running one job and gathering the fields of its result.

use std::path::Path;
use std::time::Instant;

use anyhow::Result;
use arrow::array::{Array, ArrayRef};
use gpu_arrow_strings::{Backend, Engine};
use serde_json::Value;

use crate::call::{Answer, JobCall};
use crate::card::Card;
use crate::floor::{bytes_moved, total_bytes, value_bytes};
use crate::input::{Input, join, upload};
use crate::job::{Fields, Job};
use crate::task::Task;
use crate::timing::{Samples, time};

const DEFAULT_SAMPLES: usize = 15;
const MIN_SAMPLES: usize = 9;
const HOST_SAMPLES: usize = 9;
/// Host calls on less than this take microseconds, so they get more samples.
const SMALL_INPUT_BYTES: usize = 4 << 20;
const SMALL_INPUT_SAMPLES: usize = 101;

/// Overrides for every job of a run.
#[derive(Clone, Copy, Debug, Default)]
pub struct Settings {
    /// The number of device-resident samples, at least 1.
    pub samples: Option<usize>,
    /// Whether to leave out the CPU's answer.
    pub skip_check: bool,
}

/// The engines of a run, the card's limits and the columns that were used last.
pub struct Bench {
    // First, so that it is freed before the engines.
    input: Option<Input>,
    settings: Settings,
    engine: Engine,
    auto: Engine,
    cpu: Engine,
    card: Option<Card>,
}

impl Bench {
    /// Starts an engine that demands the GPU, unless `GPU_ARROW_STRINGS_BACKEND` is `cpu`.
    pub fn start(settings: Settings) -> Result<Self> {
        let on = |backend| Engine::builder().backend(backend).build();
        let engine = crate::demanded_engine(Engine::builder())?;
        let card = (engine.backend() == Backend::Gpu).then(Card::measure).transpose()?;
        let auto = on(if card.is_some() { Backend::Auto } else { Backend::Cpu })?;
        if card.is_some() {
            // Or its first calls would run on the CPU while its GPU starts.
            auto.start_gpu()?;
        }
        Ok(Self { input: None, settings, engine, auto, cpu: on(Backend::Cpu)?, card })
    }

    /// Adds the measurements of `job`, whose file lies in `folder`, to `result`.
    pub fn run(&mut self, job: &Job, folder: &Path, result: &mut Fields) -> Result<()> {
        self.describe(result)?;
        let started = Instant::now();
        let task = Task::new(job)?;
        let compiled_in = started.elapsed();
        let input = match self.input.take().filter(|input| input.sources == task.sources) {
            Some(input) => input,
            None => Input::read(&task.sources, folder, &self.engine)?,
        };
        if job.step.rest.contains_key("patterns") {
            // The first call builds the set's tables, and is otherwise short.
            let first_call = time(|| task.on_uploaded(&input.device))?;
            put_rounded(result, "compile_ms", compiled_in.as_secs_f64() * 1e3 + first_call);
        }
        let outcome = self.measure(job, &task, &input, result);
        self.input = Some(input);
        outcome
    }

    fn describe(&self, result: &mut Fields) -> Result<()> {
        let Some(card) = &self.card else {
            put(result, "card", "CPU");
            return Ok(());
        };
        put(result, "card", self.engine.start_gpu()?);
        put_rounded(result, "memory_gb_per_s", card.memory_rate / 1e6);
        put_rounded(result, "link_gb_per_s", card.link_rate / 1e6);
        put_rounded(result, "duplex_gb_per_s", card.duplex_rate / 1e6);
        put_rounded(result, "launch_ms", card.launch_ms);
        Ok(())
    }

    fn measure(&self, job: &Job, task: &Task, input: &Input, result: &mut Fields) -> Result<()> {
        let bytes = input.value_bytes();
        put(result, "rows", input.host[0].len());
        put(result, "input_bytes", bytes);
        put(result, "input_checksum", input.checksum.as_str());
        if job.is_on_host() {
            let on_host = task.on_host(&self.engine, &input.host)?;
            put_rounded(result, "cold_ms", time(|| on_host.run())?);
        }

        let asked = job.samples.unwrap_or(DEFAULT_SAMPLES).max(MIN_SAMPLES);
        let count = self.settings.samples.unwrap_or(asked);
        let samples = Samples::take(count, || task.on_uploaded(&input.device))?;
        put(result, "samples", count);
        put_rounded(result, "median_ms", samples.median());
        put_rounded(result, "min_ms", samples.min());
        put_rounded(result, "max_ms", samples.max());
        put_rounded(result, "gb_per_s", bytes as f64 / samples.median() / 1e6);

        let before = self.engine.stats().cpu_rows;
        let outputs: Result<Vec<_>> =
            task.on_uploaded(&input.device)?.iter().map(Answer::download).collect();
        let outputs = outputs?;
        put(result, "cpu_rows", self.engine.stats().cpu_rows - before);
        let answer = task.checksum(&outputs)?;
        put(result, "checksum", answer.as_str());
        self.add_limits(job, task, &input.host, &outputs, result)?;
        drop(outputs);

        if !self.settings.skip_check {
            self.add_checks(job, task, &input.host, &answer, result)?;
        }
        if job.measure_memory {
            let fresh = crate::demanded_engine(Engine::builder())?;
            let columns = upload(&fresh, &input.host)?;
            let _answers = task.on_uploaded(&columns)?;
            put(result, "device_bytes", fresh.stats().device_bytes);
        }
        if job.is_on_host() {
            self.add_host_times(job, task, input, result)?;
        }
        Ok(())
    }

    /// Whether the other ways to the result give the checksum `answer`.
    fn add_checks(
        &self,
        job: &Job,
        task: &Task,
        columns: &[ArrayRef],
        answer: &str,
        result: &mut Fields,
    ) -> Result<()> {
        let agrees =
            |engine| anyhow::Ok(task.checksum(&task.on_host(engine, columns)?.run()?)? == answer);
        let matches = agrees(&self.cpu)? && (!job.is_on_host() || agrees(&self.engine)?);
        put(result, "matches_cpu", matches);
        if job.check_reference {
            let batches = |own: &JobCall| own.call.reference_on_all_cores(&own.arrays(columns));
            let expected = task.calls.iter().map(|call| join(&batches(call)?));
            let expected = task.checksum(&expected.collect::<Result<Vec<_>>>()?)?;
            put(result, "matches_reference", expected == answer);
        }
        Ok(())
    }

    /// The times that the hardware allows.
    fn add_limits(
        &self,
        job: &Job,
        task: &Task,
        columns: &[ArrayRef],
        outputs: &[ArrayRef],
        result: &mut Fields,
    ) -> Result<()> {
        let Some(card) = &self.card else { return Ok(()) };
        let floor = |(call, output)| Ok(card.floor_ms(bytes_moved(call, columns, output)?));
        let floors = task.calls.iter().zip(outputs).map(floor);
        put_rounded(result, "floor_ms", floors.sum::<Result<f64>>()?);
        if matches!(job.step.function.as_str(), "to_upper" | "to_lower" | "swap_case") {
            put_rounded(result, "copy_ms", card.copy_ms(value_bytes(&columns[0]))?);
        }
        if job.is_on_host() {
            let bytes = |arrays: &[ArrayRef]| arrays.iter().map(|each| total_bytes(each)).sum();
            put_rounded(result, "link_ms", card.link_ms(bytes(columns), bytes(outputs)));
        }
        Ok(())
    }

    fn add_host_times(
        &self,
        job: &Job,
        task: &Task,
        input: &Input,
        result: &mut Fields,
    ) -> Result<()> {
        let small = input.value_bytes() < SMALL_INPUT_BYTES;
        let count = if small { SMALL_INPUT_SAMPLES } else { HOST_SAMPLES };
        let on = |engine| task.on_host(engine, &input.host);
        let (demanded, auto, cpu) = (on(&self.engine)?, on(&self.auto)?, on(&self.cpu)?);
        let samples = Samples::take(count, || demanded.run())?;
        put_rounded(result, "host_median_ms", samples.median());
        put_rounded(result, "host_min_ms", samples.min());
        put_rounded(result, "auto_ms", Samples::take(count, || auto.run())?.median());
        put_rounded(result, "cpu_ms", Samples::take_briefly(count, || cpu.run())?.median());
        if !job.skip_arrow {
            let cores = rayon::current_num_threads();
            for (field, slices) in [("arrow_1_ms", 1), ("arrow_all_ms", cores)] {
                let answer = |own: &JobCall| {
                    Ok(own.call.reference_on_slices(&own.arrays(&input.host), slices)?)
                };
                let answers = || task.calls.iter().map(answer).collect::<Result<Vec<_>>>();
                // The reference compiles its regexes in its first call, which is not to be timed.
                let no_rows = Vec::from_iter(input.host.iter().map(|column| column.slice(0, 0)));
                task.calls
                    .iter()
                    .try_for_each(|own| own.call.reference(&own.arrays(&no_rows)).map(drop))?;
                put_rounded(result, field, Samples::take_briefly(count, answers)?.median());
            }
            put(result, "cores", cores);
        }
        Ok(())
    }
}

fn put(result: &mut Fields, name: &str, value: impl Into<Value>) {
    result.insert(name.to_owned(), value.into());
}

fn put_rounded(result: &mut Fields, name: &str, value: f64) {
    put(result, name, (value * 1e5).round() / 1e5);
}
