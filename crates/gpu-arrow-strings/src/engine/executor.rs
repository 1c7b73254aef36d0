//! Running a program on host columns, chunk by chunk, on either back end or both.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::{Duration, Instant};

use arrow_array::{ArrayRef, new_empty_array};
use parking_lot::Mutex;

use super::choice::{Choice, Readiness, Route};
use super::chunk::{self, Patience};
use super::compute::{Computed, is_too_large};
use super::schedule::{Cost, Delivery, Piece, Schedule, snap};
use super::speeds::Processor;
use super::{Backend, Engine};
use crate::column::masks::Reduction;
use crate::column::table::Table;
use crate::error::Result;
use crate::gpu::{Gpu, GpuError, GpuResult};
use crate::process::interrupt::{self, Stop};
use crate::program::Program;
use crate::reason::{CpuReason, RowCounts};

const EARLY_CHUNKS_PER_THREAD: usize = 2;
/// Rows whose result was too large are tried again in this many chunks.
const RETRY_CHUNKS: usize = 8;
/// While the GPU is at work, a chunk on the CPU is kept about this short, or it would hold it up.
const BESIDE_GPU_NANOS: f64 = 400e3;
/// An idle thread spins for this long before it sleeps, since its next task usually arrives
/// sooner than it could wake up.
const SPIN_TIME: Duration = Duration::from_millis(3);
const NAP: Duration = Duration::from_micros(100);

#[derive(Clone, Copy)]
pub(super) struct Job<'a> {
    pub engine: &'a Engine,
    pub program: &'a Program,
    pub table: &'a Table<'a>,
    /// Of the table, roughly.
    pub weight: usize,
    /// What to make of the program's one output, if not arrays.
    pub reduction: Option<Reduction>,
}

#[derive(Default)]
pub(super) struct Answer {
    /// For each batch, its outputs.
    pub arrays: Vec<Vec<ArrayRef>>,
    pub reduced: usize,
    pub counts: RowCounts,
}

/// How a job's chunks find their back end.
#[derive(Clone, Copy)]
pub(super) enum Routing<'a> {
    /// With the choice that it came from, if there was one.
    Fixed(Route<'a>, Option<&'a Choice<'a>>),
    ByChunk(&'a Choice<'a>),
    /// One chunk of this weight at a time, with all of the device's memory.
    Alone(&'a Gpu, usize),
}

/// How many threads a back end gets, and the weight of its chunks.
#[derive(Clone, Copy)]
pub(super) struct Share {
    pub threads: usize,
    pub chunk: usize,
}

pub(super) struct Failure {
    pub error: GpuError,
    /// Of the chunk that failed.
    pub rows: usize,
}

struct Run<'a> {
    job: Job<'a>,
    routing: Routing<'a>,
    state: Mutex<State<'a>>,
    /// Counts the changes of state that a waiting thread may care about.
    changes: AtomicUsize,
    stop: Stop,
}

struct State<'a> {
    schedule: Schedule<'a>,
    /// The threads that compute a chunk, by side.
    computing: [usize; 2],
    /// How many the GPU has been given.
    gpu_chunks: usize,
    /// The batches that were suspected of too much text, and how many are being measured now.
    suspects: BTreeSet<usize>,
    measuring: usize,
    answer: Answer,
    failure: Option<Failure>,
    is_over: bool,
}

enum Task<'a> {
    Compute(Range<usize>, Route<'a>, usize),
    Deliver(Delivery),
}

impl<'a> Job<'a> {
    pub(super) fn run(self, routing: Routing<'a>) -> Result<Answer, Failure> {
        let schedule = Schedule::new(self.program, self.table, &self.engine.0.results, self.weight);
        let answer = Answer { arrays: vec![Vec::new(); self.table.batches()], ..Answer::default() };
        let state = State {
            schedule,
            computing: [0; 2],
            gpu_chunks: 0,
            suspects: BTreeSet::new(),
            measuring: 0,
            answer,
            failure: None,
            is_over: false,
        };
        let run =
            Run { job: self, routing, state: state.into(), changes: 0.into(), stop: Stop::new() };
        self.engine.0.workers.share(|| run.useful_threads(), || run.stop.heed(|| run.work()));

        let State { schedule, mut answer, failure, .. } = run.state.into_inner();
        failure.map_or(Ok(()), Err)?;
        let shared = &self.engine.0;
        let finished =
            shared.workers.map(schedule.assemblies.into_iter().collect(), |(batch, assembly)| {
                // SAFETY: no task failed, so every delivery was made.
                let finish = |sink: crate::column::sink::Sink| unsafe {
                    sink.finish(&shared.results, &shared.workers)
                };
                Ok((batch, assembly.sinks.into_iter().map(finish).collect::<Result<_>>()?))
            });
        for result in finished {
            let (batch, arrays) =
                result.map_err(|error| Failure { error: GpuError::Call(error), rows: 0 })?;
            answer.arrays[batch] = arrays;
        }
        for empty in
            answer.arrays.iter_mut().filter(|arrays| arrays.is_empty() && self.reduction.is_none())
        {
            empty.extend(self.program.output_types().map(new_empty_array));
        }
        Ok(answer)
    }

    pub(super) fn share(&self, route: Route) -> Share {
        match route {
            Route::Cpu(_) => {
                let threads = self.engine.0.cpu_threads;
                // A reduction reads what the steps give, and may stop early.
                let least = match self.reduction {
                    Some(_) => 0,
                    None => chunk::least_chunk_weight(
                        self.program,
                        self.table.rows(),
                        self.weight,
                        threads,
                    ),
                };
                let chunk = chunk::chunk_weight(self.weight, threads, self.program.cost());
                Share { threads, chunk: chunk.max(least) }
            }
            Route::Gpu(gpu) => {
                let steps = self.program.steps().map(|step| step.op.gpu_steps()).sum();
                let has_slow_rows = self.program.steps().any(|step| step.op.has_slow_rows());
                let (threads, chunk) = gpu.chunking(self.weight, steps, has_slow_rows);
                Share { threads, chunk }
            }
        }
    }
}

impl<'a> Run<'a> {
    fn share(&self, route: Route) -> Share {
        let share = self.job.share(route);
        match self.routing {
            Routing::Alone(_, chunk) => Share { threads: 1, chunk },
            // With nothing to share or to keep in the cache, one chunk saves copying the result.
            Routing::Fixed(Route::Cpu(_), _)
                if share.threads == 1
                    && self.job.reduction.is_none()
                    && self.job.program.steps().count() == 1
                    && !self.stop.is_watched() =>
            {
                Share { chunk: share.chunk.max(chunk::MAX_UNSHARED_WEIGHT), ..share }
            }
            _ => share,
        }
    }

    fn useful_threads(&self) -> usize {
        let Share { threads, chunk } = match self.routing {
            Routing::Fixed(route, _) => self.share(route),
            Routing::Alone(..) => return 1,
            Routing::ByChunk(choice) => {
                let (cpu, gpu) = (self.share(Route::Cpu(None)), choice.ready_gpu());
                let copying = gpu.map_or(0, |gpu| self.share(Route::Gpu(gpu)).threads);
                Share { threads: cpu.threads.max(copying), ..cpu }
            }
        };
        let state = self.state.lock();
        let chunks =
            state.schedule.open_weight().div_ceil(chunk) + state.computing.iter().sum::<usize>();
        if state.is_over { 1 } else { threads.min(chunks) }
    }

    /// Does one task. False if there will be no more.
    fn work(&self) -> bool {
        /// Lets the other threads go if this one panics.
        struct Guard<'r, 'a>(&'r Run<'a>);
        impl Drop for Guard<'_, '_> {
            fn drop(&mut self) {
                self.0.change(|state| state.is_over = true);
            }
        }
        let guard = Guard(self);
        let (rows, done) = match self.next_task() {
            Ok(Some(Task::Compute(rows, route, limit))) => {
                (rows.len(), Some(self.compute(rows, route, limit)))
            }
            Ok(Some(Task::Deliver(delivery))) => (0, Some(self.deliver(delivery))),
            Ok(None) => (0, None),
            Err(interrupted) => (0, Some(Err(interrupted.into()))),
        };
        std::mem::forget(guard);
        let goes_on = matches!(done, Some(Ok(())));
        if let Some(Err(error)) = done {
            self.change(|state| {
                // Once the call is over, an error may only be that of a chunk that was cut short.
                if !state.is_over {
                    state.failure = Some(Failure { error, rows });
                }
                state.is_over = true;
            });
        }
        goes_on
    }

    fn change<T>(&self, change: impl FnOnce(&mut State<'a>) -> T) -> T {
        let mut state = self.state.lock();
        let result = change(&mut state);
        if state.is_over {
            self.stop.request();
        }
        drop(state);
        self.changes.fetch_add(1, Relaxed);
        result
    }

    fn next_task(&self) -> Result<Option<Task<'a>>> {
        interrupt::check()?;
        loop {
            let (changes, mut state) = (self.changes.load(Relaxed), self.state.lock());
            if state.is_over {
                return Ok(None);
            }
            if let Some(delivery) = state.schedule.deliveries.pop_front() {
                return Ok(Some(Task::Deliver(delivery)));
            }
            if state.measuring == 0 && state.schedule.can_claim(self.window()) {
                let (route, mut limit) = self.route(state.computing);
                if let Route::Gpu(_) = route {
                    state.gpu_chunks += 1;
                    limit = self.staggered(self.share(route), state.gpu_chunks);
                }
                state.computing[side(route) as usize] += 1;
                return Ok(Some(Task::Compute(state.schedule.claim(limit), route, limit)));
            }
            // Stop only when no chunk is being computed. One that is may still produce results to
            // copy, or hand some of its rows back.
            if state.computing == [0; 2] {
                return Ok(None);
            }
            drop(state);
            let started = Instant::now();
            while self.changes.load(Relaxed) == changes {
                if started.elapsed() < SPIN_TIME {
                    thread::yield_now();
                } else {
                    thread::sleep(NAP);
                    interrupt::check()?;
                }
            }
        }
    }

    /// The weight of the GPU's chunk with this number, from 1. The threads of a large job start on
    /// unequal ones, or the link would be idle until all had staged theirs.
    fn staggered(&self, Share { threads, chunk }: Share, number: usize) -> usize {
        let is_large = self.job.weight >= threads * chunk;
        if is_large && number < threads { (chunk / threads * number).max(1) } else { chunk }
    }

    /// How much finished work may wait for earlier chunks before no new rows are handed out. It
    /// is measured by the weight of the input.
    fn window(&self) -> usize {
        let gpu = match self.routing {
            Routing::Fixed(Route::Gpu(gpu), _) | Routing::Alone(gpu, _) => Some(gpu),
            Routing::ByChunk(choice) => choice.ready_gpu(),
            Routing::Fixed(Route::Cpu(_), _) => None,
        };
        let Share { threads, chunk } = self.share(gpu.map_or(Route::Cpu(None), Route::Gpu));
        // Chunks on the CPU are smaller, and their times differ more.
        threads * chunk * EARLY_CHUNKS_PER_THREAD * if gpu.is_some() { 1 } else { 4 }
    }

    /// The route and weight of the next chunk.
    fn route(&self, computing: [usize; 2]) -> (Route<'a>, usize) {
        let choice = match self.routing {
            Routing::Fixed(route, _) => return (route, self.share(route).chunk),
            Routing::Alone(gpu, chunk) => return (Route::Gpu(gpu), chunk),
            Routing::ByChunk(choice) => choice,
        };
        let mut cpu = self.share(Route::Cpu(None));
        let Some(on_gpu) = choice.ready_gpu().map(Route::Gpu) else {
            return (choice.route([cpu.chunk; 2]), cpu.chunk);
        };
        if computing[Processor::Gpu as usize] > 0 {
            let brief = (BESIDE_GPU_NANOS / choice.cpu_nanos_per_byte()) as usize;
            cpu.chunk = cpu.chunk.min(brief.max(chunk::MIN_CHUNK_WEIGHT / 4));
        }
        let gpu = self.share(on_gpu);
        // If the chosen back end already has all the threads that it may use, this thread works
        // for the other one.
        match choice.route([cpu.chunk, gpu.chunk]) {
            Route::Cpu(_) if computing[Processor::Cpu as usize] >= cpu.threads => {
                (on_gpu, gpu.chunk)
            }
            Route::Gpu(_) if computing[Processor::Gpu as usize] < gpu.threads => {
                (on_gpu, gpu.chunk)
            }
            Route::Gpu(_) => (Route::Cpu(Some(CpuReason::CpuIsFaster)), cpu.chunk),
            on_cpu => (on_cpu, cpu.chunk),
        }
    }

    fn compute(&self, claimed: Range<usize>, route: Route<'a>, limit: usize) -> GpuResult<()> {
        let (started, table) = (Instant::now(), self.job.table);
        let (mut rows, mut weight) = (claimed.clone(), table.weight(claimed.clone()));
        if weight > limit + limit / 2 && rows.len() > 1 {
            rows = snap(table, rows.start..table.run_end(rows, limit));
            weight = table.weight(rows.clone());
            self.change(|state| state.schedule.give_back(rows.end..claimed.end, usize::MAX));
        }
        let (job, mut counts) = (self.job, RowCounts::default());
        let computed = match route {
            Route::Cpu(reason) => {
                job.chunk_on_cpu(rows.clone(), weight, reason, &mut counts).map_err(GpuError::Call)
            }
            Route::Gpu(gpu) => {
                job.chunk_on_gpu(gpu, rows.clone(), self.patience(), &mut counts).or_else(|error| {
                    let reason = self.excuse(error, &rows)?;
                    counts = RowCounts::default();
                    Ok(job.chunk_on_cpu(rows.clone(), weight, Some(reason), &mut counts)?)
                })
            }
        };
        let cost = Cost { side: side(route), weight, took: started.elapsed() };
        if matches!(computed, Ok(Computed::Batches(_) | Computed::Reduced(_))) {
            self.record(cost);
        }
        if let Some(batch) = job.suspect(rows.clone(), weight, job.text_of(&computed)) {
            self.refuse_if_oversized(batch)?;
        }
        self.change(|State { schedule, computing, answer, is_over, .. }| {
            computing[cost.side as usize] -= 1;
            schedule.note_weight(rows.len(), weight);
            match computed {
                Err(error) if is_too_large(&error) && rows.len() > 1 => {
                    schedule.give_back(rows.clone(), rows.len() / RETRY_CHUNKS);
                    return Ok(());
                }
                Err(error) => return Err(error),
                Ok(Computed::Piece(outputs)) => schedule.submit(Piece { rows, outputs, cost })?,
                Ok(Computed::Batches(batches)) => {
                    batches.into_iter().for_each(|(batch, arrays)| answer.arrays[batch] = arrays);
                }
                Ok(Computed::Reduced(value)) => {
                    answer.reduced += value;
                    *is_over |=
                        value > 0 && matches!(self.job.reduction, Some(Reduction::HasValue(_)));
                }
            }
            answer.counts.merge(&counts);
            Ok(())
        })
    }

    /// Measures a batch the first time that it is suspected. No chunk starts meanwhile.
    fn refuse_if_oversized(&self, batch: usize) -> Result<()> {
        let is_first = self.change(|state| {
            let is_first = state.suspects.insert(batch);
            state.measuring += usize::from(is_first);
            is_first
        });
        if is_first {
            self.job.refuse_if_oversized(batch)?;
            self.change(|state| state.measuring -= 1);
        }
        Ok(())
    }

    /// Why the CPU takes a chunk that the GPU did not do, if it does.
    fn excuse(&self, error: GpuError, rows: &Range<usize>) -> GpuResult<CpuReason> {
        let engine = self.job.engine;
        match (error, self.routing) {
            (error, _) if is_too_large(&error) && rows.len() > 1 => Err(error),
            (GpuError::Declined(reason), _) => Ok(reason),
            (GpuError::NotCompiled, Routing::ByChunk(choice) | Routing::Fixed(_, Some(choice))) => {
                Ok(choice.prepare(Readiness::Ready, rows.start))
            }
            (error, _) if engine.backend() == Backend::Gpu => Err(error),
            (error, _) => Ok(engine.excuse(error)?),
        }
    }

    fn patience(&self) -> Patience {
        match (self.routing, self.job.engine.backend()) {
            (Routing::Alone(..), _) => Patience::Alone,
            (_, Backend::Gpu) => Patience::Patient,
            _ => Patience::Impatient,
        }
    }

    fn deliver(&self, Delivery { from_host, from_device, cost }: Delivery) -> GpuResult<()> {
        let started = Instant::now();
        from_host.into_iter().for_each(|copy| copy());
        if !from_device.is_empty() {
            self.job.engine.gpu()?.deliver(from_device)?;
        }
        self.record(Cost { took: cost.took + started.elapsed(), ..cost });
        Ok(())
    }

    fn record(&self, cost: Cost) {
        if let Routing::ByChunk(choice) = self.routing {
            choice.record(cost.side, cost.weight, cost.took);
        }
    }
}

pub(super) fn side(route: Route) -> Processor {
    match route {
        Route::Cpu(_) => Processor::Cpu,
        Route::Gpu(_) => Processor::Gpu,
    }
}
