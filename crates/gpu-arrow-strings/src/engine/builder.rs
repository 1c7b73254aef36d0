//! An engine's settings.

use std::num::NonZero;
use std::str::FromStr;
use std::thread::available_parallelism;
use std::{env, fmt};

use arrow_schema::ArrowError;

use super::Engine;
use crate::error::{Result, invalid};
use crate::gpu::{Config, Sharing};

const BACKEND_VARIABLE: &str = "GPU_ARROW_STRINGS_BACKEND";
const POOLING_VARIABLE: &str = "GPU_ARROW_STRINGS_POOLING";
const DEFAULT_PINNED_LIMIT: usize = 4 << 30;
/// More threads than this do not fill a PCIe link any faster.
const MAX_DEFAULT_COPY_THREADS: usize = 16;
const MAX_THREADS: usize = 1024;
/// Spark and Ray set this to the cores that a task was given.
const TASK_CORES_VARIABLE: &str = "OMP_NUM_THREADS";
/// Copy threads spin, and a machine has about one worker a core.
const MAX_WORKER_COPY_THREADS: usize = 2;
/// Sixteen workers then pin what one plain engine may.
const WORKER_PINNED_LIMIT: usize = DEFAULT_PINNED_LIMIT / 16;

/// Where an [`Engine`] runs its calls. It parses from and prints as `auto`, `cpu` and `gpu`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Backend {
    /// Whichever is faster, with no wait for the GPU to start, and the CPU if the GPU is missing or fails.
    #[default]
    Auto,
    /// The CPU; the driver is never loaded.
    Cpu,
    /// The GPU, or an error. Rows that no kernel can decide still go to the CPU.
    Gpu,
}

impl FromStr for Backend {
    type Err = ArrowError;

    fn from_str(name: &str) -> Result<Self, ArrowError> {
        match name.to_ascii_lowercase().as_str() {
            "auto" => Ok(Self::Auto),
            "cpu" => Ok(Self::Cpu),
            "gpu" => Ok(Self::Gpu),
            _ => Err(invalid(format!("unknown back end {name:?}: use auto, cpu or gpu")).into()),
        }
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_ascii_lowercase())
    }
}

/// The settings of an [`Engine`].
///
/// ```
/// # use gpu_arrow_strings::{Backend, Engine};
/// let engine = Engine::builder()
///     .backend("auto".parse()?)
///     .ordinal(1)
///     .cpu_threads(4)
///     .copy_threads(8)
///     .device_memory_limit(512 << 20)
///     .pinned_memory_limit(1 << 30)
///     .build()?;
/// assert_eq!(engine.backend(), Backend::Auto);
/// # Ok::<(), gpu_arrow_strings::ArrowError>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct EngineBuilder {
    backend: Option<Backend>,
    ordinal: Option<u32>,
    is_worker: bool,
    cpu_threads: Option<usize>,
    copy_threads: Option<usize>,
    device_limit: Option<usize>,
    pinned_limit: Option<usize>,
}

impl EngineBuilder {
    /// The default is the value of `GPU_ARROW_STRINGS_BACKEND`, or else [`Backend::Auto`].
    pub fn backend(mut self, backend: Backend) -> Self {
        self.backend = Some(backend);
        self
    }

    /// Which GPU to use, as CUDA numbers them. The default is 0.
    pub fn ordinal(mut self, ordinal: u32) -> Self {
        self.ordinal = Some(ordinal);
        self
    }

    /// Gives the defaults for one of several worker processes on a machine. When it starts the GPU,
    /// the engine takes the card that has the fewest workers. It holds up to 1 GiB there and pins
    /// up to 256 MiB, with at most two copy threads. Its cores are those of `OMP_NUM_THREADS`.
    ///
    /// A card has room for one worker for each 2 GiB. Further ones run on the CPU until there is
    /// room, unless they demand the GPU or set their own `device_memory_limit`.
    pub fn worker(mut self) -> Self {
        self.is_worker = true;
        self
    }

    /// The threads of the CPU back end, from 1 to 1024. The default is one a core; with 1, the
    /// caller's thread does all the work.
    pub fn cpu_threads(mut self, threads: usize) -> Self {
        self.cpu_threads = Some(threads);
        self
    }

    /// The threads that feed the GPU from host memory, from 1 to 1024. The default is one a core,
    /// up to 16.
    pub fn copy_threads(mut self, threads: usize) -> Self {
        self.copy_threads = Some(threads);
        self
    }

    /// Caps the device memory that the engine holds. The default is three quarters of the card's.
    /// Host columns of any size stream through the cap. An uploaded one must fit in it, and so
    /// must each row with its result.
    pub fn device_memory_limit(mut self, bytes: usize) -> Self {
        self.device_limit = Some(bytes);
        self
    }

    /// Caps the pinned host memory that the engine and its results hold, and also the memory of
    /// dropped results that it keeps for reuse. The default is 4 GiB.
    pub fn pinned_memory_limit(mut self, bytes: usize) -> Self {
        self.pinned_limit = Some(bytes);
        self
    }

    /// Builds the engine. Only [`Backend::Gpu`] starts the driver here.
    ///
    /// # Errors
    /// If a setting or an environment variable is invalid, or a demanded GPU cannot be used.
    pub fn build(self) -> Result<Engine, ArrowError> {
        Ok(self.engine()?)
    }

    pub(super) fn engine(self) -> Result<Engine> {
        let backend = match self.backend {
            Some(backend) => backend,
            None => variable(BACKEND_VARIABLE, "auto, cpu or gpu", |name| name.parse().ok())?
                .unwrap_or_default(),
        };
        let switch = |value: &str| ["off", "on"].iter().position(|known| *known == value);
        let cores = available_parallelism().map_or(1, NonZero::get);
        let (cores, most_copy_threads, pinned_limit) = match self.is_worker {
            true => (
                task_cores().unwrap_or(cores).min(cores),
                MAX_WORKER_COPY_THREADS,
                WORKER_PINNED_LIMIT,
            ),
            false => (cores, MAX_DEFAULT_COPY_THREADS, DEFAULT_PINNED_LIMIT),
        };
        let may_crowd = backend == Backend::Gpu || self.device_limit.is_some();
        let config = Config {
            ordinal: self.ordinal.unwrap_or(0),
            sharing: self.is_worker.then_some(Sharing { only_card: self.ordinal, may_crowd }),
            device_limit: self.device_limit,
            pinned_limit: self.pinned_limit.unwrap_or(pinned_limit),
            copy_threads: threads("copy_threads", self.copy_threads, cores.min(most_copy_threads))?,
            pooling: variable(POOLING_VARIABLE, "on or off", switch)? != Some(0),
        };
        let engine = Engine::new(backend, config, threads("cpu_threads", self.cpu_threads, cores)?);
        if backend == Backend::Gpu {
            engine.attempt(|_| Ok(()))?;
        }
        Ok(engine)
    }
}

/// The variable is not ours, so a value that is no number is passed over.
fn task_cores() -> Option<usize> {
    env::var(TASK_CORES_VARIABLE).ok()?.parse().ok().map(NonZero::get)
}

fn threads(setting: &str, asked: Option<usize>, default: usize) -> Result<usize> {
    match asked {
        None => Ok(default),
        Some(threads @ 1..=MAX_THREADS) => Ok(threads),
        Some(other) => Err(invalid(format!("{setting} is {other}; use 1 to {MAX_THREADS}"))),
    }
}

fn variable<T>(name: &str, allowed: &str, parse: impl Fn(&str) -> Option<T>) -> Result<Option<T>> {
    let Some(value) = env::var_os(name).filter(|value| !value.is_empty()) else { return Ok(None) };
    let parsed = value.to_str().and_then(parse);
    parsed.map(Some).ok_or_else(|| invalid(format!("{name} is {value:?}; use {allowed}")))
}
