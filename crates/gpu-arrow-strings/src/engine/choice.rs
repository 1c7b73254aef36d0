//! What `auto` remembers of programs and calls. It reads the clock and the GPU's state, and leaves
//! the sums to `policy`.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU64, AtomicUsize};
use std::time::{Duration, Instant};

use super::Engine;
use super::policy::{Forgone, Progress, Repays, Workload, towards_starting};
use super::speeds::{Processor, Speeds};
use super::start::Rehearsal;
use crate::column::table::Table;
use crate::gpu::{self, Gpu};
use crate::process::Mutex;
use crate::program::Program;
use crate::reason::CpuReason;

/// Enough short rows of views for the card to pack them, as it will those of a real chunk.
const REHEARSAL_WEIGHT: usize = 384 << 10;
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
    PatternTooLarge,
    /// No kernel does its work.
    NoKernel,
    BackReference,
}

/// What is known of one program.
#[derive(Default)]
pub(super) struct Record {
    /// No lock, since the background thread sets it, and may be running at a fork.
    readiness: AtomicU8,
    forgone: AtomicU64,
    /// By the call's size class.
    speeds: Mutex<HashMap<u32, Speeds>>,
}

impl Record {
    pub(super) fn set(&self, readiness: Readiness) {
        self.readiness.store(readiness as u8, Relaxed);
    }

    fn get(&self) -> Readiness {
        use Readiness::{BackReference, Cold, NoKernel, PatternTooLarge, Preparing, Ready};
        [Cold, Preparing, Ready, PatternTooLarge, NoKernel, BackReference]
            [usize::from(self.readiness.load(Relaxed))]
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
    workload: Workload,
    record: Arc<Record>,
    started: Instant,
    _caller: Caller<'a>,
    /// The weight that the CPU has done for want of a ready GPU.
    done_cold: AtomicUsize,
}

/// Counts a call as under way while it lives.
struct Caller<'a>(&'a AtomicUsize);

impl<'a> Caller<'a> {
    fn new(callers: &'a AtomicUsize) -> Self {
        callers.fetch_add(1, Relaxed);
        Self(callers)
    }
}

impl Drop for Caller<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Relaxed);
    }
}

/// How a call begins.
pub(super) enum Outset<'a> {
    /// The whole call runs on the CPU. No timing could change that choice, so it is not timed.
    AllOnCpu(CpuReason),
    Undecided(Choice<'a>),
}

impl<'a> Choice<'a> {
    pub(super) fn begin(
        engine: &'a Engine,
        program: &'a Program,
        table: &'a Table<'a>,
        weight: usize,
    ) -> Outset<'a> {
        if let Err(fault) = gpu::check_process() {
            engine.note_failure(&fault);
        }
        let workload = Workload {
            weight,
            steps: program.steps().count(),
            cost: program.cost(),
            cpu_threads: engine.0.cpu_threads,
            copy_threads: engine.0.config.copy_threads,
        };
        let is_broken = engine.0.gpu.is_broken().then_some(CpuReason::GpuUnavailable);
        if let Some(reason) = is_broken.or(workload.reason_to_stay()) {
            return Outset::AllOnCpu(reason);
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
        Outset::Undecided(Self {
            engine,
            program,
            table,
            workload,
            record,
            started: Instant::now(),
            _caller: Caller::new(&chooser.callers),
            done_cold: 0.into(),
        })
    }

    /// Ends the call, and books what a ready GPU would have saved it.
    pub(super) fn finish(self) {
        if self.record.get() == Readiness::Cold {
            let forgone = self.workload.forgone(self.progress()) as u64;
            let before = self.record.forgone.fetch_add(forgone, Relaxed);
            self.engine.0.chooser.forgone.fetch_add(towards_starting(before, forgone), Relaxed);
        }
    }

    pub(super) fn is_by_chunk(&self) -> bool {
        self.workload.is_by_chunk()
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
                Processor::Gpu => return Route::Gpu(gpu),
                Processor::Cpu => CpuReason::CpuIsFaster,
            },
            _ if self.engine.0.gpu.is_broken() => CpuReason::GpuUnavailable,
            (None, Readiness::PatternTooLarge) => CpuReason::PatternTooLarge,
            (None, Readiness::NoKernel) => CpuReason::NoKernel,
            (None, Readiness::BackReference) => CpuReason::BackReference,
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
            // Reset the lost time, so that if the GPU fails to start, calls must lose as much
            // again before the next attempt.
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
                Err(_) => record.set(Readiness::PatternTooLarge),
            }
        }
        CpuReason::GpuStarting
    }

    /// Notes the time of a chunk on one thread, or of the whole call if it is not by chunk.
    pub(super) fn record(&self, side: Processor, weight: usize, took: Duration) {
        self.with_speeds(|speeds| speeds.record(side, weight, took.as_nanos() as f64));
        if side == Processor::Cpu && self.record.get() == Readiness::Cold {
            self.done_cold.fetch_add(weight, Relaxed);
        }
    }

    pub(super) fn cpu_nanos_per_byte(&self) -> f64 {
        self.with_speeds(|speeds| speeds.nanos_per_byte(Processor::Cpu))
    }

    fn repays_preparing(&self) -> bool {
        let earlier = Forgone {
            by_this_program: self.record.forgone.load(Relaxed),
            by_all: self.engine.0.chooser.forgone.load(Relaxed),
        };
        match self.workload.repays(self.progress(), earlier, self.cpu_nanos_per_byte()) {
            Repays::Nothing => false,
            Repays::Preparing => self.engine.driver_is_up(),
            Repays::Starting => true,
        }
    }

    fn progress(&self) -> Progress {
        Progress {
            weight: self.done_cold.load(Relaxed),
            nanos: self.started.elapsed().as_nanos() as f64,
            callers: self.engine.0.chooser.callers.load(Relaxed),
        }
    }

    fn with_speeds<T>(&self, read: impl FnOnce(&mut Speeds) -> T) -> T {
        let guess = || Speeds::new(self.workload.guessed_speeds());
        read(self.record.speeds.lock().entry(self.workload.size_class()).or_insert_with(guess))
    }
}
