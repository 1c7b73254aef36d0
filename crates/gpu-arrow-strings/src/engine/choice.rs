//! How `auto` shares out work on host columns.
//!
//! Work starts on the CPU, and is timed. Once the GPU could have saved more than its start costs,
//! it is made ready in the background. From then on each chunk goes to the faster back end.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU64, AtomicUsize};
use std::time::{Duration, Instant};

use super::Engine;
use super::speeds::{Side, Speeds};
use super::start::Rehearsal;
use crate::column::table::Table;
use crate::process::Mutex;
use crate::gpu::{self, Gpu};
use crate::program::Program;
use crate::reason::CpuReason;

/// The saving that starts the driver. That takes a background thread 0.3 s, and holds up the
/// process's exit by 0.1 s, which is then under a sixth of the whole.
const START_NANOS: f64 = 400e6;
/// The saving that repays a program's automata and kernels, once the driver is up.
const PREPARE_NANOS: f64 = 10e6;
/// What a program would save is lost on getting it ready, up to here.
const UNREACHABLE_NANOS: f64 = 25e6;
/// A call is expected to go on for no more than this multiple of its time so far.
const MAX_OUTLOOK: f64 = 20.0;
/// A saving that is only guessed counts for this share.
const TRUST_IN_GUESS: f64 = 0.25;
/// No function repays a trip to the device on fewer bytes.
const MIN_GPU_WEIGHT: usize = 2 << 10;
/// A call of this size keeps every thread busy on either back end, so the time of one chunk says
/// which is faster. A smaller one goes to one back end, and is timed as a whole.
const MIN_SHARED_WEIGHT: usize = 32 << 20;
/// First guesses, from an H100: a step's launches and waits; then, in bytes a nanosecond, what one
/// thread stages, and what the link carries.
const STEP_NANOS: f64 = 25e3;
const STAGING_RATE: f64 = 6.0;
const LINK_RATE: f64 = 36.0;
const REHEARSAL_WEIGHT: usize = 256 << 10;
const MAX_RECORDS: usize = 4096;

#[derive(Default)]
pub(super) struct Chooser {
    records: Mutex<HashMap<u64, Arc<Record>>>,
    /// The nanoseconds that a ready GPU would have saved, over all programs.
    forgone: AtomicU64,
    /// The calls under way, which share the wall clock.
    callers: AtomicUsize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Readiness {
    Cold,
    Preparing,
    Ready,
    /// The kernels do not take its pattern.
    Declined,
}

/// What is known of one program.
#[derive(Default)]
pub(super) struct Record {
    /// No lock, since the background thread sets it, and may be running at a fork.
    readiness: AtomicU8,
    forgone: AtomicU64,
    /// By the logarithm of the call's weight.
    speeds: Mutex<HashMap<u32, Speeds>>,
}

impl Record {
    pub(super) fn set(&self, readiness: Readiness) {
        self.readiness.store(readiness as u8, Relaxed);
    }

    fn get(&self) -> Readiness {
        use Readiness::{Cold, Declined, Preparing, Ready};
        [Cold, Preparing, Ready, Declined][usize::from(self.readiness.load(Relaxed))]
    }

    fn change(&self, from: Readiness, to: Readiness) -> bool {
        self.readiness.compare_exchange(from as u8, to as u8, Relaxed, Relaxed).is_ok()
    }
}

/// Where some rows are to run.
#[derive(Clone, Copy)]
pub(super) enum Route<'a> {
    /// With no reason, the rows are not counted.
    Cpu(Option<CpuReason>),
    Gpu(&'a Gpu),
}

/// The choices of one call.
pub(super) struct Choice<'a> {
    engine: &'a Engine,
    program: &'a Program,
    table: &'a Table<'a>,
    weight: usize,
    record: Arc<Record>,
    started: Instant,
    /// The weight that the CPU has done for want of a ready GPU.
    done_cold: AtomicUsize,
}

impl<'a> Choice<'a> {
    /// The route of all rows, if it is plain.
    pub(super) fn new(
        engine: &'a Engine,
        program: &'a Program,
        table: &'a Table<'a>,
        weight: usize,
    ) -> Result<Self, CpuReason> {
        if let Err(fault) = gpu::check_process() {
            engine.note_failure(&fault);
        }
        match program.steps().next() {
            _ if engine.0.gpu.is_broken() => return Err(CpuReason::GpuUnavailable),
            // The CPU reads a column faster than it can copy it.
            None => return Err(CpuReason::CpuIsFaster),
            Some(_) if weight < MIN_GPU_WEIGHT => return Err(CpuReason::SmallCall),
            Some(_) => {}
        }
        let (chooser, fingerprint) = (&engine.0.chooser, program.fingerprint());
        let mut records = chooser.records.lock();
        if records.len() >= MAX_RECORDS {
            records.retain(|_, record| {
                record.get() != Readiness::Cold && record.forgone.swap(0, Relaxed) > 0
            });
        }
        let record = records.entry(fingerprint).or_default().clone();
        drop(records);

        // A pattern that was compiled again has the same fingerprint, but no tables yet.
        if !program.steps().all(|step| step.op.has_tables()) {
            if record.change(Readiness::Ready, Readiness::Cold) {
                record.forgone.store(0, Relaxed);
            }
        } else if engine.0.gpu.opened().is_some_and(Gpu::is_warm) {
            record.change(Readiness::Cold, Readiness::Ready);
        }
        chooser.callers.fetch_add(1, Relaxed);
        Ok(Self {
            engine,
            program,
            table,
            weight,
            record,
            started: Instant::now(),
            done_cold: 0.into(),
        })
    }

    pub(super) fn is_by_chunk(&self) -> bool {
        self.weight >= MIN_SHARED_WEIGHT
    }

    /// The GPU, if it can take this program without a wait.
    pub(super) fn ready_gpu(&self) -> Option<&'a Gpu> {
        let state = &self.engine.0.gpu;
        let is_ready = self.record.get() == Readiness::Ready && !state.is_broken();
        state.opened().filter(|gpu| is_ready && !gpu.is_compiling())
    }

    /// The route of the next work, which has these bytes on the CPU and on the GPU.
    pub(super) fn route(&self, weights: [usize; 2]) -> Route<'a> {
        let reason = match (self.ready_gpu(), self.record.get()) {
            (Some(gpu), _) => match self.with_speeds(|speeds| speeds.pick(weights)) {
                Side::Gpu => return Route::Gpu(gpu),
                Side::Cpu => CpuReason::CpuIsFaster,
            },
            _ if self.engine.0.gpu.is_broken() => CpuReason::GpuUnavailable,
            (None, Readiness::Declined) => CpuReason::PatternTooLarge,
            (None, Readiness::Cold) if !self.repays_preparing() => CpuReason::SmallCall,
            (None, Readiness::Cold) => self.prepare(Readiness::Cold, 0),
            (None, _) => CpuReason::GpuStarting,
        };
        Route::Cpu(Some(reason))
    }

    /// Has the program rehearsed on the rows from `start`, unless another thread just did.
    pub(super) fn prepare(&self, from: Readiness, start: usize) -> CpuReason {
        let rows = start..self.table.run_end(start..self.table.rows(), REHEARSAL_WEIGHT);
        if self.record.change(from, Readiness::Preparing) {
            // If the start fails, it is earned afresh.
            self.engine.0.chooser.forgone.store(0, Relaxed);
            let (record, program) = (self.record.clone(), self.program.clone());
            match self.table.slices_by_column(rows.clone()) {
                Ok(columns) => self.engine.rehearse_later(Rehearsal {
                    record,
                    program,
                    columns,
                    rows: rows.len(),
                    is_text_unchecked: self.table.text_check.is_some(),
                }),
                Err(_) => record.set(Readiness::Declined),
            }
        }
        CpuReason::GpuStarting
    }

    /// Notes the time of a chunk on one thread, or of the whole call if it is not by chunk.
    pub(super) fn record(&self, side: Side, weight: usize, took: Duration) {
        self.with_speeds(|speeds| speeds.record(side, weight, took.as_nanos() as f64));
        if side == Side::Cpu && self.record.get() == Readiness::Cold {
            self.done_cold.fetch_add(weight, Relaxed);
        }
    }

    pub(super) fn cpu_nanos_per_byte(&self) -> f64 {
        self.with_speeds(|speeds| speeds.nanos_per_byte(Side::Cpu))
    }

    fn repays_preparing(&self) -> bool {
        let done = self.done_cold.load(Relaxed).max(1);
        let outlook = (self.weight.saturating_sub(done) as f64 / done as f64).min(MAX_OUTLOOK);
        let to_come = if done > 1 { self.forgone_so_far() * outlook } else { 0.0 };
        let [own, all] =
            [&self.record.forgone, &self.engine.0.chooser.forgone].map(|n| n.load(Relaxed) as f64);
        // A costly function's first chunk takes as long as getting ready does.
        let guessed = if done == 1 && self.is_by_chunk() { self.guessed_saving() } else { 0.0 };
        // Half of what is to come may be over before the driver is up.
        own + to_come + TRUST_IN_GUESS * guessed >= PREPARE_NANOS
            && (all + to_come / 2.0 >= START_NANOS || self.engine.driver_is_up())
    }

    /// The wall time that the GPU may save a call that keeps every thread busy.
    fn guessed_saving(&self) -> f64 {
        let on_one_thread = self.cpu_nanos_per_byte() * self.weight as f64;
        (on_one_thread / self.engine.0.cpu_threads as f64 - self.gpu_nanos(self.weight)).max(0.0)
    }

    /// The wall time that the GPU would have saved this call.
    fn forgone_so_far(&self) -> f64 {
        let (done, callers) =
            (self.done_cold.load(Relaxed), self.engine.0.chooser.callers.load(Relaxed));
        let [elapsed, on_gpu] = [self.started.elapsed().as_nanos() as f64, self.gpu_nanos(done)];
        let on_shared_link = (callers * done) as f64 / LINK_RATE;
        if done == 0 {
            0.0
        } else {
            (elapsed - on_gpu.max(on_shared_link)).max(0.0) / callers as f64
        }
    }

    /// A guess at the wall time of a call on this many bytes.
    fn gpu_nanos(&self, weight: usize) -> f64 {
        let threads = (weight / gpu::MIN_CHUNK_WEIGHT).clamp(1, self.engine.0.config.copy_threads);
        let rate = (STAGING_RATE * threads as f64).min(LINK_RATE);
        STEP_NANOS * (1 + self.program.steps().count()) as f64 + weight as f64 / rate
    }

    fn with_speeds<T>(&self, read: impl FnOnce(&mut Speeds) -> T) -> T {
        let guess = || {
            let cpu = self.program.cost();
            let gpu = self.gpu_nanos(self.weight) / self.weight as f64;
            let threads =
                (self.weight / super::chunk::MIN_CHUNK_WEIGHT).clamp(1, self.engine.0.cpu_threads);
            Speeds::new(match self.is_by_chunk() {
                true => [cpu, gpu * self.engine.0.config.copy_threads as f64],
                false => [cpu / threads as f64, gpu],
            })
        };
        let size = self.weight.min(MIN_SHARED_WEIGHT).ilog2();
        read(self.record.speeds.lock().entry(size).or_insert_with(guess))
    }
}

impl Drop for Choice<'_> {
    fn drop(&mut self) {
        let (chooser, forgone) = (&self.engine.0.chooser, self.forgone_so_far() as u64);
        if self.record.get() == Readiness::Cold {
            let before = self.record.forgone.fetch_add(forgone, Relaxed);
            let reachable = (before + forgone).saturating_sub(before.max(UNREACHABLE_NANOS as u64));
            chooser.forgone.fetch_add(reachable, Relaxed);
        }
        chooser.callers.fetch_sub(1, Relaxed);
    }
}
