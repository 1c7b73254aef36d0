//! The engine: its settings, its GPU, the choice of back end and the counters.

mod builder;
mod choice;
mod host;
mod recipe;
mod resident;
mod stats;
mod undecided;

use std::fmt;
use std::sync::{Arc, LazyLock, OnceLock};

use arrow_schema::ArrowError;
use parking_lot::Mutex;

use crate::error::{Result, invalid};
use crate::gpu::{Config, Gpu, GpuError, GpuResult};
use crate::reason::CpuReason;
use crate::workers::Workers;
pub use builder::{Backend, EngineBuilder};
use choice::Chooser;
pub use resident::Resident;
pub(crate) use resident::is_reducible;
use stats::Counters;
pub use stats::Stats;

/// Runs calls on one GPU or on the CPU, and owns the memory pools and threads for that.
///
/// Plain calls use [`Engine::global`]. Clones share one engine, from any number of threads.
///
/// ```
/// # use {arrow_array::StringArray, gpu_arrow_strings::{Backend, Engine, to_upper}};
/// let engine = Engine::builder().backend(Backend::Cpu).cpu_threads(1).build()?;
/// let upper = to_upper(&engine.bind(&StringArray::from(vec!["a", "b"])))?;
/// assert_eq!(upper, StringArray::from(vec!["A", "B"]));
/// assert_eq!((engine.stats().cpu_rows, engine.stats().gpu_rows), (2, 0));
/// # Ok::<(), gpu_arrow_strings::ArrowError>(())
/// ```
#[derive(Clone)]
pub struct Engine(Arc<Shared>);

struct Shared {
    backend: Backend,
    config: Config,
    workers: Workers,
    /// Empty until something starts the driver; `None` if that failed.
    gpu: OnceLock<Option<Gpu>>,
    /// Why the GPU is of no more use.
    broken: OnceLock<String>,
    /// The distinct causes of failure so far, the latest last.
    failures: Mutex<Vec<String>>,
    chooser: Chooser,
    counters: Counters,
}

/// What came of offering work to the GPU.
enum Attempt<T> {
    Done(T),
    UseCpu(CpuReason),
}

impl Engine {
    /// Starts from the default settings.
    pub fn builder() -> EngineBuilder {
        EngineBuilder::default()
    }

    /// The engine behind plain calls, with the default settings.
    ///
    /// # Errors
    /// If `GPU_ARROW_STRINGS_BACKEND` holds an unknown value, or demands a GPU that is missing.
    ///
    /// ```
    /// # use {arrow_array::*, gpu_arrow_strings::*};
    /// let engine = Engine::global()?;
    /// to_upper(&StringArray::from(vec!["a", "b"]))?;
    /// assert_eq!(engine.stats().cpu_rows + engine.stats().gpu_rows, 2);
    /// # Ok::<(), gpu_arrow_strings::ArrowError>(())
    /// ```
    pub fn global() -> Result<&'static Self> {
        static GLOBAL: LazyLock<Result<Engine>> = LazyLock::new(|| Engine::builder().build());
        GLOBAL.as_ref().map_err(|error| match error {
            ArrowError::InvalidArgumentError(message) => invalid(message),
            ArrowError::ComputeError(message) => ArrowError::ComputeError(message.clone()),
            other => ArrowError::ComputeError(other.to_string()),
        })
    }

    /// The back end that was asked for.
    pub fn backend(&self) -> Backend {
        self.0.backend
    }

    /// Starts the GPU now, so that no later call waits for the driver, and returns its name.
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
    pub fn start_gpu(&self) -> Result<&str> {
        if self.0.backend == Backend::Cpu {
            return Err(invalid("this engine demands the CPU"));
        }
        self.gpu().map(Gpu::name).map_err(|error| self.gpu_failure(&error))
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
        self.0.failures.lock().last().cloned()
    }

    /// What the engine has done so far, and the memory that it holds.
    ///
    /// ```
    /// # use {arrow_array::*, gpu_arrow_strings::*};
    /// let engine = Engine::builder().backend(Backend::Auto).build()?;
    /// char_length(&engine.bind(&StringArray::from(vec!["a", "b"])))?;
    /// assert_eq!(engine.stats().cpu_reasons[&CpuReason::SmallCall], 2);
    /// # Ok::<(), gpu_arrow_strings::ArrowError>(())
    /// ```
    pub fn stats(&self) -> Stats {
        let gpu = self.0.gpu.get().and_then(Option::as_ref);
        self.0.counters.snapshot(gpu.map(Gpu::memory_use).unwrap_or_default())
    }

    fn new(backend: Backend, config: Config, cpu_threads: usize) -> Self {
        Self(Arc::new(Shared {
            backend,
            config,
            workers: Workers::new(cpu_threads),
            gpu: OnceLock::new(),
            broken: OnceLock::new(),
            failures: Mutex::default(),
            chooser: Chooser::new(cpu_threads),
            counters: Counters::default(),
        }))
    }

    /// Whether `gpu` would return quickly.
    fn driver_is_up(&self) -> bool {
        self.0.gpu.get().is_some() || Gpu::driver_is_up(self.0.config.ordinal)
    }

    /// Starts the driver if need be.
    fn gpu(&self) -> GpuResult<&Gpu> {
        let open = || match Gpu::open(&self.0.config) {
            Ok(gpu) => Some(gpu),
            Err(error) => {
                self.note_failure(&GpuError::Unavailable(error.to_string()));
                None
            }
        };
        match (self.0.gpu.get_or_init(open), self.0.broken.get()) {
            (Some(gpu), None) => Ok(gpu),
            (_, cause) => Err(GpuError::Unavailable(cause.cloned().unwrap_or_default())),
        }
    }

    /// Runs `work` on the GPU. A fault is an error if the GPU is demanded, and otherwise sends
    /// the caller to the CPU.
    fn attempt<T>(&self, work: impl FnOnce(&Gpu) -> GpuResult<T>) -> Result<Attempt<T>> {
        if self.0.backend == Backend::Cpu {
            return Ok(Attempt::UseCpu(CpuReason::Demanded));
        }
        match self.gpu().and_then(work) {
            Ok(value) => Ok(Attempt::Done(value)),
            Err(GpuError::Declined(reason)) => Ok(Attempt::UseCpu(reason)),
            Err(GpuError::Call(error)) => Err(error),
            Err(fault) => {
                self.note_failure(&fault);
                match self.0.backend {
                    Backend::Gpu => Err(self.gpu_failure(&fault)),
                    _ => Ok(Attempt::UseCpu(CpuReason::GpuUnavailable)),
                }
            }
        }
    }

    /// Remembers a fault, and logs it the first time that `auto` meets it.
    fn note_failure(&self, fault: &GpuError) {
        let cause = fault.to_string();
        let mut failures = self.0.failures.lock();
        if self.0.broken.get().is_some() {
            return;
        }
        if let GpuError::Unavailable(_) = fault {
            self.0.broken.get_or_init(|| cause.clone());
        }
        match failures.iter().position(|known| *known == cause) {
            Some(known) => failures[known..].rotate_left(1),
            None => {
                if self.0.backend == Backend::Auto {
                    log::warn!("using the CPU instead of GPU {}: {cause}", self.0.config.ordinal);
                }
                failures.push(cause);
            }
        }
    }

    fn gpu_failure(&self, fault: &GpuError) -> ArrowError {
        ArrowError::ComputeError(format!("GPU {} cannot be used: {fault}", self.0.config.ordinal))
    }
}

impl fmt::Debug for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let gpu = self.0.gpu.get().and_then(Option::as_ref).map(Gpu::name);
        f.debug_struct("Engine").field("backend", &self.0.backend).field("gpu", &gpu).finish()
    }
}
