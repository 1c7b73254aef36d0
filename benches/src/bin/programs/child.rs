//! Running this binary again as a fresh process, and hearing back from it.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{self, Command, Stdio};

use anyhow::{Result, ensure};
use clap::Subcommand;
use gpu_arrow_strings::{Backend, Engine};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::TempDir;

use crate::{warm, whole};

const CACHE_VARIABLE: &str = "CUDA_CACHE_PATH";
/// Far above what any child takes, even on two cores.
const HANG_SECONDS: u32 = 300;

/// What a child process does.
#[derive(Subcommand)]
pub enum Role {
    FillCache,
    Whole { name: String, shrink: usize },
    Warm { name: String, shrink: usize },
}

impl Role {
    pub fn play(self) -> Result<()> {
        // SAFETY: it only sets a timer, whose signal ends a process that hangs.
        unsafe { libc::alarm(HANG_SECONDS) };
        match self {
            Self::FillCache => finish(&Engine::global()?.start_gpu().map_err(|e| e.to_string())),
            Self::Whole { name, shrink } => whole::run(&name, shrink),
            Self::Warm { name, shrink } => warm::run(&name, shrink),
        }
    }
}

/// Sends a child's report, and exits with whatever it still holds.
pub fn finish(report: &impl Serialize) -> Result<()> {
    println!("{}", serde_json::to_string(report)?);
    process::exit(0)
}

/// Plays a role in a fresh process. It gives the report, and the time at which the process was gone.
pub fn spawn<R: DeserializeOwned>(role: &str, backend: Backend, cache: &Path) -> Result<(R, f64)> {
    let output = Command::new(env::current_exe()?)
        .arg("child")
        .args(role.split(' '))
        .env("GPU_ARROW_STRINGS_BACKEND", backend.to_string())
        .env(CACHE_VARIABLE, cache)
        .env_remove("CUDA_CACHE_DISABLE")
        .stderr(Stdio::inherit())
        .output()?;
    let gone_at = clock_ms();
    ensure!(output.status.success(), "{role} on {backend} ended with {}", output.status);
    Ok((serde_json::from_slice(&output.stdout)?, gone_at))
}

/// A clock that all processes share, which `Instant` does not reveal.
pub fn clock_ms() -> f64 {
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a live local.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut now) };
    now.tv_sec as f64 * 1e3 + now.tv_nsec as f64 / 1e6
}

/// A driver cache that holds every kernel: the one that `CUDA_CACHE_PATH` names, or a temporary one.
pub struct FilledCache {
    pub path: PathBuf,
    /// `None` if no GPU can be used.
    pub card: Option<String>,
    _temporary: TempDir,
}

impl FilledCache {
    pub fn new() -> Result<Self> {
        let temporary = TempDir::new()?;
        let path = env::var_os(CACHE_VARIABLE).map_or(temporary.path().into(), PathBuf::from);
        let started = clock_ms();
        let (card, gone_at): (Result<String, String>, _) =
            spawn("fill-cache", Backend::Auto, &path)?;
        match &card {
            Ok(card) => eprintln!("on {card}; filling the cache took {:.0} ms", gone_at - started),
            Err(cause) => eprintln!("on the CPU alone: {cause}"),
        }
        Ok(Self { path, card: card.ok(), _temporary: temporary })
    }
}
