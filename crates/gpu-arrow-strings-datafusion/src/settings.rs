//! The engine and the rule's settings.

use datafusion::common::{Result, config_err};
use gpu_arrow_strings::{Backend, Engine};

const DEFAULT_GATHER_BYTES: usize = 16 << 20;
/// Keeps a gathered `Utf8` column well inside its 32-bit offsets.
const MAX_GATHER_BYTES: usize = 1 << 30;

/// Which of the supported expressions the rule moves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Offload {
    /// Those that should repay the copies, if this process has a GPU.
    #[default]
    WhenFaster,
    /// Those that should repay the copies, for a scheduler whose plans run on other machines.
    WhenFasterElsewhere,
    /// All of them, on any input, and the engine answers even if it has no GPU.
    Always,
}

/// An engine and the rule's settings. Clones share the engine, across any number of sessions.
///
/// ```
/// # use {datafusion::prelude::SessionContext, gpu_arrow_strings_datafusion::*};
/// let engine = Engine::builder().cpu_threads(1).device_memory_limit(4 << 30);
/// let gpu = GpuStrings::with_engine(engine.build()?).with_gather_bytes(32 << 20)?;
/// let gpu = gpu.with_offload(Offload::Always);
/// gpu.install(&SessionContext::new());
/// assert_eq!(gpu.engine().stats().gpu_rows, 0);
/// # Ok::<(), datafusion::error::DataFusionError>(())
/// ```
#[derive(Clone, Debug)]
pub struct GpuStrings {
    pub(crate) engine: Engine,
    pub(crate) offload: Offload,
    pub(crate) gather_bytes: usize,
}

impl GpuStrings {
    /// Starts GPU 0, if there is one, on an engine whose CPU back end starts no threads.
    ///
    /// # Errors
    /// If `GPU_ARROW_STRINGS_BACKEND` holds an unknown value, or demands a GPU that is missing.
    pub fn new() -> Result<Self> {
        Ok(Self::with_engine(Engine::builder().cpu_threads(1).build()?))
    }

    /// Uses `engine`, and starts its GPU now so that no query waits for the driver.
    pub fn with_engine(engine: Engine) -> Self {
        if let Err(cause) = engine.start_gpu() {
            log::info!("this process evaluates string expressions on the CPU: {cause}");
        }
        Self { engine, offload: Offload::default(), gather_bytes: DEFAULT_GATHER_BYTES }
    }

    /// Chooses which expressions the rule moves.
    #[must_use]
    pub fn with_offload(mut self, offload: Offload) -> Self {
        self.offload = offload;
        self
    }

    /// Sets how much input a partition gathers for one trip to the GPU. The default is 16 MiB.
    ///
    /// # Errors
    /// If `bytes` is 0 or more than 1 GiB.
    pub fn with_gather_bytes(mut self, bytes: usize) -> Result<Self> {
        if !(1..=MAX_GATHER_BYTES).contains(&bytes) {
            return config_err!("gather_bytes is {bytes}; use 1 to {MAX_GATHER_BYTES}");
        }
        self.gather_bytes = bytes;
        Ok(self)
    }

    /// The engine, whose [`Engine::stats`] count the rows of all queries.
    pub fn engine(&self) -> &Engine {
        &self.engine
    }

    /// Whether gathering is of use in this process. It never waits, since the driver is started.
    /// A demanded GPU that has failed is still asked, so that the query reports it.
    pub(crate) fn uses_engine(&self) -> bool {
        self.offload == Offload::Always
            || self.engine.backend() == Backend::Gpu
            || self.engine.start_gpu().is_ok()
    }
}
