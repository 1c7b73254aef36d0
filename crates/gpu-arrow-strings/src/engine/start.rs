//! Starting the GPU, now or in the background, and what becomes of its failures.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::time::{Duration, Instant};

use arrow_array::ArrayRef;
use arrow_schema::ArrowError;

use super::choice::{Readiness, Record};
use super::chunk::{Chunk, Patience, Want};
use super::{Backend, Engine};
use crate::error::{Error, ErrorKind, Result, invalid};
use crate::gpu::{self, Gpu, GpuError, GpuResult};
use crate::process::{Mutex, OnceLock};
use crate::program::Program;
use crate::reason::{CpuReason, RowCounts};

/// A card that was busy or full at the start is left alone for this long.
const RETRY_AFTER: Duration = Duration::from_secs(5);
/// Older ones are dropped, since their programs may well be over.
const MAX_WAITING_REHEARSALS: usize = 8;

#[derive(Default)]
pub(super) struct GpuState {
    opened: OnceLock<Gpu>,
    /// The card's number. An engine built with `worker()` picks its card while it opens the GPU,
    /// so until then this may change.
    ordinal: AtomicU32,
    /// Locked while the driver starts. Lock it only after `claim_driver`, so that a forked child
    /// never waits for it. It holds the time and cause of the last failed start, which is not
    /// tried again for `RETRY_AFTER`.
    opening: parking_lot::Mutex<Option<(Instant, String)>>,
    /// Whether the thread of `start_gpu_in_background` is at work.
    is_starting: AtomicBool,
    /// Why the GPU is of no more use.
    broken: OnceLock<String>,
    /// The distinct causes of failure so far, the latest last.
    failures: Mutex<Vec<String>>,
    /// `None` while no thread works on them.
    rehearsals: Mutex<Option<VecDeque<Rehearsal>>>,
}

/// A program and a little of its input. Running it starts the driver, builds the automata and
/// compiles the kernels.
pub(super) struct Rehearsal {
    pub record: Arc<Record>,
    pub program: Program,
    pub columns: Vec<Vec<ArrayRef>>,
    pub rows: usize,
    pub is_text_unchecked: bool,
}

/// What came of offering work to the GPU.
pub(super) enum Attempt<T> {
    Done(T),
    UseCpu(CpuReason),
}

impl GpuState {
    pub(super) fn new(backend: Backend, ordinal: u32) -> Self {
        static IS_TOLD: AtomicBool = AtomicBool::new(false);
        if backend == Backend::Auto && !cfg!(feature = "cuda") && !IS_TOLD.swap(true, Relaxed) {
            log::warn!("using the CPU: this build lacks the `cuda` feature");
        }
        Self { ordinal: ordinal.into(), ..Self::default() }
    }

    pub(super) fn opened(&self) -> Option<&Gpu> {
        self.opened.get()
    }

    pub(super) fn is_broken(&self) -> bool {
        self.broken.get().is_some()
    }
}

impl Engine {
    /// Starts the GPU now, and returns its name. It loads every kernel and pins the memory for
    /// copies, so that the first large call is nearly as fast as later ones.
    ///
    /// # Errors
    /// If there is no usable GPU, or the engine demands the CPU. An engine on
    /// [`Backend::Auto`] goes on working after that.
    ///
    /// ```
    /// # use gpu_arrow_strings::*;
    /// match Engine::global()?.start_gpu() {
    ///     Ok(card) => println!("calls may go to the {card}"),
    ///     Err(cause) => println!("calls stay on the CPU: {cause}"),
    /// }
    /// # Ok::<(), gpu_arrow_strings::ArrowError>(())
    /// ```
    pub fn start_gpu(&self) -> Result<&str, ArrowError> {
        if self.0.backend == Backend::Cpu {
            return Err(invalid("this engine demands the CPU").into());
        }
        if gpu::claim_driver().is_ok() {
            self.0.gpu.opening.lock().take();
        }
        let warm = |gpu| Gpu::warm_up(gpu).map(|()| gpu.name());
        self.gpu().and_then(warm).map_err(|fault| {
            self.note_failure(&fault);
            self.gpu_failure(&fault).into()
        })
    }

    /// Begins to start the GPU, and returns at once.
    ///
    /// [`Backend::Auto`] starts it only once calls have lost about as much time as that takes. A program
    /// that knows that much work is coming need not wait for that. Its calls on host columns stay on the
    /// CPU meanwhile, and [`gpu_error`](Self::gpu_error) tells of a failure. A child that is forked after
    /// this cannot use the GPU.
    pub fn start_gpu_in_background(&self) {
        let state = &self.0.gpu;
        let is_wanted = self.0.backend != Backend::Cpu && gpu::check_process().is_ok();
        let is_settled = state.opened().is_some() || state.is_broken();
        if !is_wanted || is_settled || state.is_starting.swap(true, Relaxed) {
            return;
        }
        let engine = self.clone();
        let start = move || {
            // `gpu` notes its own failures, and calls can do without what the warm-up sets aside.
            if let Err(fault @ GpuError::Unavailable(_)) = engine.gpu().and_then(Gpu::warm_up_alone)
            {
                engine.note_failure(&fault);
            }
            engine.0.gpu.is_starting.store(false, Relaxed);
        };
        if !gpu::in_background(start) {
            state.is_starting.store(false, Relaxed);
        }
    }

    /// Whether what [`start_gpu_in_background`](Self::start_gpu_in_background) began is still going on.
    ///
    /// The GPU starts in about half the time while the cores are idle, so a long job may do well to wait.
    ///
    /// ```
    /// # use gpu_arrow_strings::*;
    /// let engine = Engine::global()?;
    /// engine.start_gpu_in_background();
    /// while engine.is_gpu_starting() {
    ///     std::thread::sleep(std::time::Duration::from_millis(2));
    /// }
    /// # Ok::<(), ArrowError>(())
    /// ```
    pub fn is_gpu_starting(&self) -> bool {
        self.0.gpu.is_starting.load(Relaxed) && gpu::check_process().is_ok()
    }

    /// The latest reason why the GPU could not be used, if there is one.
    ///
    /// ```
    /// # use {arrow_array::*, gpu_arrow_strings::*};
    /// let engine = Engine::builder().backend(Backend::Auto).ordinal(999).build()?;
    /// assert_eq!(engine.gpu_error(), None);
    /// let rows = engine.upload(&StringArray::from(vec!["a"]))?;
    /// assert!(!rows.is_on_gpu() && engine.gpu_error().is_some());
    /// # Ok::<(), gpu_arrow_strings::ArrowError>(())
    /// ```
    pub fn gpu_error(&self) -> Option<String> {
        self.0.gpu.failures.lock().last().cloned()
    }

    pub(super) fn ordinal(&self) -> u32 {
        self.0.gpu.ordinal.load(Relaxed)
    }

    /// Whether `gpu` would return quickly.
    pub(super) fn driver_is_up(&self) -> bool {
        self.0.gpu.opened().is_some()
            || (self.0.config.sharing.is_none() && Gpu::driver_is_up(self.ordinal()))
    }

    /// Starts the driver if need be.
    pub(super) fn gpu(&self) -> GpuResult<&Gpu> {
        let state = &self.0.gpu;
        let known = || match state.broken.get() {
            Some(cause) => Some(Err(GpuError::Unavailable(cause.clone()))),
            None => state.opened().map(Ok),
        };
        gpu::claim_driver()?;
        known().unwrap_or_else(|| {
            let mut failure = state.opening.lock();
            if let Some(known) = known() {
                return known;
            }
            if let Some((_, cause)) = failure.as_ref().filter(|(at, _)| at.elapsed() < RETRY_AFTER)
            {
                return Err(GpuError::Failed(cause.clone()));
            }
            let (workers, results) = (self.0.workers.clone(), self.0.results.clone());
            let opened = Gpu::open(&self.0.config, &state.ordinal, workers, results);
            opened.map(|gpu| state.opened.get_or_init(|| gpu)).inspect_err(|fault| {
                self.note_failure(fault);
                *failure = Some((Instant::now(), fault.to_string()));
            })
        })
    }

    /// Runs `work` on the GPU, unless the CPU is demanded.
    pub(super) fn attempt<T>(&self, work: impl FnOnce(&Gpu) -> GpuResult<T>) -> Result<Attempt<T>> {
        if self.0.backend == Backend::Cpu {
            return Ok(Attempt::UseCpu(CpuReason::Demanded));
        }
        match self.gpu().and_then(work) {
            Ok(value) => Ok(Attempt::Done(value)),
            Err(error) => self.excuse(error).map(Attempt::UseCpu),
        }
    }

    /// Why the CPU takes over after this error, if it does. A fault is an error if the GPU is demanded.
    pub(super) fn excuse(&self, error: GpuError) -> Result<CpuReason> {
        match error {
            GpuError::Declined(reason) => Ok(reason),
            GpuError::NotCompiled => Ok(CpuReason::GpuStarting),
            GpuError::Call(error) => Err(error),
            fault => {
                self.note_failure(&fault);
                match self.0.backend {
                    Backend::Gpu => Err(self.gpu_failure(&fault)),
                    _ => Ok(CpuReason::GpuUnavailable),
                }
            }
        }
    }

    /// Remembers a fault, and logs it the first time that `auto` meets it.
    pub(super) fn note_failure(&self, fault: &GpuError) {
        let cause = fault.to_string();
        let mut failures = self.0.gpu.failures.lock();
        if self.0.gpu.broken.get().is_some() {
            return;
        }
        if let GpuError::Unavailable(_) = fault {
            self.0.gpu.broken.get_or_init(|| cause.clone());
        }
        match failures.iter().position(|known| *known == cause) {
            Some(known) => failures[known..].rotate_left(1),
            None => {
                failures.push(cause.clone());
                // The logger may wait for a thread that is forking.
                drop(failures);
                if self.0.backend == Backend::Auto && cfg!(feature = "cuda") && !gpu::is_exiting() {
                    log::warn!("using the CPU instead of GPU {}: {cause}", self.ordinal());
                }
            }
        }
    }

    pub(super) fn gpu_failure(&self, fault: &GpuError) -> Error {
        Error::new(ErrorKind::Gpu, format!("GPU {} cannot be used: {fault}", self.ordinal()))
    }

    /// Gets the GPU ready for a program, without waiting for that.
    pub(super) fn rehearse_later(&self, rehearsal: Rehearsal) {
        log::debug!("preparing the GPU for {} in the background", rehearsal.program);
        let mut waiting = self.0.gpu.rehearsals.lock();
        let needs_thread = waiting.is_none();
        let queue = waiting.get_or_insert_default();
        queue.push_back(rehearsal);
        if queue.len() > MAX_WAITING_REHEARSALS {
            queue.pop_front().inspect(|dropped| dropped.record.set(Readiness::Cold));
        }
        let engine = self.clone();
        if needs_thread && !gpu::in_background(move || engine.rehearse_all()) {
            waiting
                .take()
                .into_iter()
                .flatten()
                .for_each(|dropped| dropped.record.set(Readiness::Cold));
        }
    }

    fn rehearse_all(&self) {
        let next = || {
            let mut waiting = self.0.gpu.rehearsals.lock();
            waiting.take_if(|queue| queue.is_empty());
            waiting.as_mut()?.pop_back()
        };
        while let Some(Rehearsal { record, program, columns, rows, is_text_unchecked }) = next() {
            let chunk = Chunk {
                program: &program,
                columns: &columns,
                rows,
                want: Want::Arrays,
                is_text_unchecked,
            };
            let rehearsed = self.gpu().and_then(|gpu| {
                program.steps().for_each(|step| step.op.build_tables());
                // Some are launched only on more rows than these, or on rare ones.
                gpu.load_missed()?;
                gpu.evaluate(&chunk, Patience::Patient, &mut RowCounts::default())
            });
            record.set(match rehearsed.map_err(|error| self.excuse(error)) {
                Err(Ok(CpuReason::PatternTooLarge)) => Readiness::PatternTooLarge,
                Err(Ok(CpuReason::NoKernel)) => Readiness::NoKernel,
                Err(Ok(CpuReason::BackReference)) => Readiness::BackReference,
                Err(Ok(CpuReason::GpuUnavailable)) => Readiness::Cold,
                _ => Readiness::Ready,
            });
        }
    }
}
