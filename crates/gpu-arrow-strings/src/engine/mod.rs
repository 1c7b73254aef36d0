//! The engine: its settings, the executor, the choice of back end and the counters.

mod bad_row;
mod builder;
mod choice;
mod chunk;
mod compute;
mod executor;
mod host;
#[cfg_attr(not(feature = "cuda"), path = "no_gpu.rs")]
mod on_gpu;
mod oversize;
mod policy;
mod resident;
mod resident_program;
mod schedule;
mod speeds;
mod start;
mod stats;

use std::fmt;
use std::sync::Arc;

use arrow_schema::ArrowError;
use parking_lot::RwLock;

use crate::column::memory::BlockPool;
use crate::column::workers::Workers;
use crate::error::Result;
use crate::gpu::{Config, Gpu};
use crate::process::OnceLock;
pub use builder::{Backend, EngineBuilder};
use choice::Chooser;
pub use resident::Resident;
use start::GpuState;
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
    cpu_threads: usize,
    workers: Arc<Workers>,
    results: Arc<BlockPool>,
    gpu: GpuState,
    /// Calls on a demanded GPU share this, but for one that needs all of the device's memory.
    device_turn: RwLock<()>,
    chooser: Chooser,
    counters: Counters,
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
    pub fn global() -> Result<&'static Self, ArrowError> {
        Ok(Self::shared_by_all()?)
    }

    fn shared_by_all() -> Result<&'static Self> {
        static GLOBAL: OnceLock<Engine> = OnceLock::new();
        if let Some(engine) = GLOBAL.get() {
            return Ok(engine);
        }
        // A failure is not kept, since a card that is busy now may be free later.
        let engine = Self::builder().engine()?;
        Ok(GLOBAL.get_or_init(|| engine))
    }

    /// The back end that was asked for.
    pub fn backend(&self) -> Backend {
        self.0.backend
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
        self.0.counters.snapshot(self.0.gpu.opened().map(Gpu::memory_use).unwrap_or_default())
    }

    fn new(backend: Backend, config: Config, cpu_threads: usize) -> Self {
        let may_copy = backend != Backend::Cpu && cfg!(feature = "cuda");
        let threads = cpu_threads.max(if may_copy { config.copy_threads } else { 1 });
        Self(Arc::new(Shared {
            backend,
            cpu_threads,
            workers: Arc::new(Workers::new(threads)),
            results: BlockPool::new(config.pinned_limit),
            gpu: GpuState::new(backend, config.ordinal),
            config,
            device_turn: RwLock::default(),
            chooser: Chooser::default(),
            counters: Counters::default(),
        }))
    }

    pub(crate) fn or_global(engine: Option<&Self>) -> Result<&Self> {
        match engine {
            Some(engine) => Ok(engine),
            None => Self::shared_by_all(),
        }
    }

    pub(crate) fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl fmt::Debug for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let gpu = self.0.gpu.opened().map(Gpu::name);
        f.debug_struct("Engine").field("backend", &self.0.backend).field("gpu", &gpu).finish()
    }
}
