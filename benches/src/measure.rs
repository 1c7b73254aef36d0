//! Running one job and gathering the fields of its result.

use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use arrow::array::{Array, ArrayRef, new_empty_array};
use arrow::compute::concat;
use arrow::ipc::reader::FileReader;
use gpu_arrow_strings::{Backend, DeviceArray, Engine};
use serde_json::Value;

use crate::call::{Call, Function};
use crate::card::Card;
use crate::checksum::checksum;
use crate::floor::{bytes_moved, total_bytes, value_bytes};
use crate::job::{Column, Fields, Job};
use crate::reference::Reference;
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

/// The engines of a run, the card's limits and the column that was used last.
pub struct Bench {
    // First, so that it is freed before the engines.
    input: Option<Input>,
    settings: Settings,
    engine: Engine,
    auto: Engine,
    cpu: Engine,
    card: Option<Card>,
}

struct Input {
    source: (String, Option<Column>),
    host: ArrayRef,
    device: DeviceArray<ArrayRef>,
    checksum: String,
}

impl Bench {
    /// Starts an engine that demands the GPU, unless `GPU_ARROW_STRINGS_BACKEND` is `cpu`.
    pub fn start(settings: Settings) -> Result<Self> {
        let on = |backend| Engine::builder().backend(backend).build();
        let engine = crate::demanded_engine(Engine::builder())?;
        let card = (engine.backend() == Backend::Gpu).then(Card::measure).transpose()?;
        let auto = on(if card.is_some() { Backend::Auto } else { Backend::Cpu })?;
        Ok(Self { input: None, settings, engine, auto, cpu: on(Backend::Cpu)?, card })
    }

    /// Adds the measurements of `job`, whose file lies in `folder`, to `result`.
    pub fn run(&mut self, job: &Job, folder: &Path, result: &mut Fields) -> Result<()> {
        self.describe(result)?;
        let call = Call::from_job(job)?;
        let source = (job.file.clone(), job.column.clone());
        let input = match self.input.take().filter(|input| input.source == source) {
            Some(input) => input,
            None => {
                let path = folder.join(&job.file);
                let host = read_column(&path, job.column.as_ref())
                    .with_context(|| format!("cannot read {}", path.display()))?;
                let checksum = checksum(std::slice::from_ref(&host))?;
                Input { source, device: self.engine.upload(&host)?, host, checksum }
            }
        };
        let outcome = self.measure(job, &call, &input, result);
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

    fn measure(&self, job: &Job, call: &Call, input: &Input, result: &mut Fields) -> Result<()> {
        let digest = |array: &ArrayRef| checksum(&call.peer_columns(array)?);
        let bytes = value_bytes(&input.host);
        put(result, "rows", input.host.len());
        put(result, "input_bytes", bytes);
        put(result, "input_checksum", input.checksum.as_str());
        if job.host_to_host {
            put_rounded(result, "cold_ms", time(|| call.on_host(&self.engine, &input.host))?);
        }

        let asked = job.samples.unwrap_or(DEFAULT_SAMPLES).max(MIN_SAMPLES);
        let count = self.settings.samples.unwrap_or(asked);
        let samples = Samples::take(count, || call.run(&input.device))?;
        put(result, "samples", count);
        put_rounded(result, "median_ms", samples.median());
        put_rounded(result, "min_ms", samples.min());
        put_rounded(result, "max_ms", samples.max());
        put_rounded(result, "gb_per_s", bytes as f64 / samples.median() / 1e6);

        let before = self.engine.stats().cpu_rows;
        let output = call.run(&input.device)?.download()?;
        put(result, "cpu_rows", self.engine.stats().cpu_rows - before);
        let answer = digest(&output)?;
        put(result, "checksum", answer.as_str());
        self.add_limits(job, call, &input.host, &output, result)?;
        drop(output);

        if !self.settings.skip_check {
            let agrees =
                |engine| anyhow::Ok(digest(&call.on_host(engine, &input.host)?)? == answer);
            let matches = agrees(&self.cpu)? && (!job.host_to_host || agrees(&self.engine)?);
            put(result, "matches_cpu", matches);
        }
        if job.measure_memory {
            let fresh = crate::demanded_engine(Engine::builder())?;
            let rows = fresh.upload(&input.host)?;
            let _answer = call.run(&rows)?;
            put(result, "device_bytes", fresh.stats().device_bytes);
        }
        if job.host_to_host {
            self.add_host_times(job, call, &input.host, result)?;
        }
        Ok(())
    }

    /// The times that the hardware allows.
    fn add_limits(
        &self,
        job: &Job,
        call: &Call,
        input: &ArrayRef,
        output: &ArrayRef,
        result: &mut Fields,
    ) -> Result<()> {
        let Some(card) = &self.card else { return Ok(()) };
        put_rounded(result, "floor_ms", card.floor_ms(bytes_moved(call, input, output)?));
        if let Function::ToUpper | Function::ToLower | Function::SwapCase = call.function {
            put_rounded(result, "copy_ms", card.copy_ms(value_bytes(input))?);
        }
        if job.host_to_host {
            put_rounded(result, "link_ms", card.link_ms(total_bytes(input), total_bytes(output)));
        }
        Ok(())
    }

    fn add_host_times(
        &self,
        job: &Job,
        call: &Call,
        rows: &ArrayRef,
        result: &mut Fields,
    ) -> Result<()> {
        let small = value_bytes(rows) < SMALL_INPUT_BYTES;
        let count = if small { SMALL_INPUT_SAMPLES } else { HOST_SAMPLES };
        let demanded = Samples::take(count, || call.on_host(&self.engine, rows))?;
        put_rounded(result, "host_median_ms", demanded.median());
        put_rounded(result, "host_min_ms", demanded.min());
        let auto = Samples::take(count, || call.on_host(&self.auto, rows))?;
        put_rounded(result, "auto_ms", auto.median());
        let cpu = Samples::take_briefly(count, || call.on_host(&self.cpu, rows))?;
        put_rounded(result, "cpu_ms", cpu.median());
        if !job.skip_arrow {
            let reference = Reference::new(call)?;
            let one = Samples::take_briefly(count, || reference.on_one_core(rows))?;
            put_rounded(result, "arrow_1_ms", one.median());
            let all = Samples::take_briefly(count, || reference.on_all_cores(rows))?;
            put_rounded(result, "arrow_all_ms", all.median());
            put(result, "cores", rayon::current_num_threads());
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

fn read_column(path: &Path, column: Option<&Column>) -> Result<ArrayRef> {
    let reader = FileReader::try_new(File::open(path)?, None)?;
    let schema = reader.schema();
    let index = match column {
        None => 0,
        Some(Column::Index(index)) => *index,
        Some(Column::Name(name)) => schema.index_of(name)?,
    };
    ensure!(index < schema.fields().len(), "there is no column {index}");
    let chunks: Result<Vec<_>> = reader.map(|batch| Ok(batch?.column(index).clone())).collect();
    Ok(match chunks?.as_slice() {
        [] => new_empty_array(schema.field(index).data_type()),
        [whole] => whole.clone(),
        chunks => concat(&chunks.iter().map(AsRef::as_ref).collect::<Vec<&dyn Array>>())?,
    })
}
