//! An engine's settings.

use std::num::NonZero;
use std::str::FromStr;
use std::thread::available_parallelism;
use std::{env, fmt};

use arrow_schema::ArrowError;

use super::Engine;
use crate::error::{Result, invalid};
use crate::gpu::Config;

const BACKEND_VARIABLE: &str = "GPU_ARROW_STRINGS_BACKEND";
const POOLING_VARIABLE: &str = "GPU_ARROW_STRINGS_POOLING";
const DEFAULT_PINNED_LIMIT: usize = 4 << 30;
/// More threads than this do not fill a PCIe link any faster.
const MAX_DEFAULT_COPY_THREADS: usize = 16;
const MAX_THREADS: usize = 1024;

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
    ordinal: u32,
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
        self.ordinal = ordinal;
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
        let config = Config {
            ordinal: self.ordinal,
            device_limit: self.device_limit,
            pinned_limit: self.pinned_limit.unwrap_or(DEFAULT_PINNED_LIMIT),
            copy_threads: threads(
                "copy_threads",
                self.copy_threads,
                cores.min(MAX_DEFAULT_COPY_THREADS),
            )?,
            pooling: variable(POOLING_VARIABLE, "on or off", switch)? != Some(0),
        };
        let engine = Engine::new(backend, config, threads("cpu_threads", self.cpu_threads, cores)?);
        if backend == Backend::Gpu {
            engine.attempt(|_| Ok(()))?;
        }
        Ok(engine)
    }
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
