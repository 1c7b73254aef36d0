//! Running this binary again as a fresh process, and hearing back from it.

use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{self, Command, ExitStatus, Stdio};
use std::{env, fmt};

use anyhow::{Context, Result};
use clap::Subcommand;
use gpu_arrow_strings::{Backend, Engine};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::TempDir;

use crate::interrupted::{self, Interruption};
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
    Interrupted { interruption: Interruption, after_ms: u64 },
}

impl Role {
    pub fn play(self) -> Result<()> {
        die_after(HANG_SECONDS);
        match self {
            Self::FillCache => finish(&Engine::global()?.start_gpu().map_err(|e| e.to_string())),
            Self::Whole { name, shrink } => whole::run(&name, shrink),
            Self::Warm { name, shrink } => warm::run(&name, shrink),
            Self::Interrupted { interruption, after_ms } => {
                interrupted::run(interruption, after_ms)
            }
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
    Failure::check(output.status).with_context(|| format!("{role} on {backend}"))?;
    Ok((serde_json::from_slice(&output.stdout)?, gone_at))
}

/// How a process ended, if not well.
#[derive(Debug)]
pub struct Failure(ExitStatus);

impl Failure {
    pub fn check(status: ExitStatus) -> Result<(), Self> {
        if status.success() { Ok(()) } else { Err(Self(status)) }
    }

    pub fn is_hang(&self) -> bool {
        self.0.signal() == Some(libc::SIGALRM)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_hang() { write!(f, "it hung") } else { write!(f, "it ended with {}", self.0) }
    }
}

impl std::error::Error for Failure {}

/// Has the kernel end this process, which [`Failure`] then calls a hang.
pub fn die_after(seconds: u32) {
    // SAFETY: it only sets a timer.
    unsafe { libc::alarm(seconds) };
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
