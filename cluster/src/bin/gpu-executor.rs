//! An executor.

mod server;

use std::fs::{DirBuilder, Permissions};
use std::net::{SocketAddrV4, TcpListener};
use std::num::NonZero;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::available_parallelism;
use std::time::Duration;

use anyhow::{Context, Error, Result};
use ballista_executor::executor_process::{ExecutorProcessConfig, start_executor_process};
use clap::Parser;
use gpu_arrow_strings_cluster::{DEFAULT_SCHEDULER, executor_config, wait_for_scheduler};
use gpu_arrow_strings_datafusion::{Engine, GpuStrings};
use tempfile::TempDir;

/// How long the scheduler may take to start.
const PATIENCE: Duration = Duration::from_secs(30);
/// The scheduler counts as gone after this many failed calls in a row, a second apart.
const FAILED_CALLS: u32 = 5;

/// A Ballista executor that answers string expressions on a GPU, or on its CPU if it has none.
///
/// GPU_ARROW_STRINGS_BACKEND=gpu or cpu demands one of them. The cluster's keys are in
/// GPU_ARROW_STRINGS_KEYS, or else in ~/.config/gpu-arrow-strings/keys.
#[derive(Parser)]
struct Arguments {
    /// The scheduler, which must be running or start within 30 seconds.
    #[arg(long, default_value = DEFAULT_SCHEDULER, value_name = "HOST:PORT")]
    scheduler: String,
    /// The address on which results are served.
    #[arg(long, default_value = "127.0.0.1:50051")]
    listen: SocketAddrV4,
    /// Has no effect: the executor fetches its tasks, and opens no port for them.
    #[arg(long = "task-port", value_name = "PORT")]
    _task_port: Option<u16>,
    /// The name by which the others reach this machine, if not the address that it listens on.
    #[arg(long)]
    advertise: Option<String>,
    /// Which GPU to use, as CUDA numbers them.
    #[arg(long, default_value_t = 0)]
    gpu: u32,
    /// The partitions to work on at once. The default is one a core.
    #[arg(long)]
    cores: Option<NonZero<usize>>,
    /// Where to make a private folder for shuffle files. The default is the temporary folder.
    #[arg(long)]
    work_dir: Option<PathBuf>,
}

#[tokio::main]
async fn main() -> Result<()> {
    let arguments = Arguments::parse();
    server::start_log();
    let scheduler = &arguments.scheduler;
    let (scheduler_host, scheduler_port) = scheduler
        .rsplit_once(':')
        .and_then(|(host, port)| Some((host.to_owned(), port.parse().ok()?)))
        .with_context(|| format!("--scheduler is {scheduler:?}; use HOST:PORT"))?;
    let external_host = server::advertised_host(arguments.listen, arguments.advertise)?;
    // Ballista would join the cluster before it finds the port taken, and then exit with success.
    TcpListener::bind(arguments.listen)
        .with_context(|| format!("cannot serve on {}", arguments.listen))?;
    let parent = arguments.work_dir.unwrap_or_else(std::env::temp_dir);
    let work_folder = private_folder_in(&parent)
        .with_context(|| format!("cannot keep shuffle files in {}", parent.display()))?;
    let work_dir = work_folder.path().to_str().context("the work folder's path is not UTF-8")?;

    let engine = Engine::builder().ordinal(arguments.gpu).cpu_threads(1).build()?;
    if let Ok(name) = engine.start_gpu() {
        log::info!("this process evaluates string expressions on GPU {}: {name}", arguments.gpu);
    }
    let config = ExecutorProcessConfig {
        scheduler_host,
        scheduler_port,
        bind_host: arguments.listen.ip().to_string(),
        port: arguments.listen.port(),
        external_host: Some(external_host),
        vcores: arguments.cores.map_or_else(available_parallelism, Ok)?.get(),
        work_dir: Some(work_dir.to_owned()),
        ..executor_config(GpuStrings::with_engine(engine))?
    };
    wait_for_scheduler(scheduler, PATIENCE).await?;
    let served = tokio::select! {
        served = start_executor_process(Arc::new(config)) => served.map_err(Error::from),
        cause = loss_of_scheduler(scheduler) => Err(cause),
    };
    served.with_context(|| format!("cannot work for the scheduler at {scheduler}"))
}

/// A folder of our own, since `parent` may be one that all users share, such as `/scratch`.
fn private_folder_in(parent: &Path) -> Result<TempDir> {
    DirBuilder::new().recursive(true).mode(0o700).create(parent)?;
    let private = Permissions::from_mode(0o700);
    Ok(tempfile::Builder::new().prefix("gpu-executor-").permissions(private).tempdir_in(parent)?)
}

/// Returns when the scheduler is gone. Ballista would ask it for tasks for ever, and hold the GPU.
async fn loss_of_scheduler(address: &str) -> Error {
    let mut failures = 0;
    loop {
        tokio::time::sleep(Duration::from_secs(1)).await;
        match wait_for_scheduler(address, Duration::ZERO).await {
            Ok(()) => failures = 0,
            Err(cause) if failures + 1 == FAILED_CALLS => return cause.into(),
            Err(_) => failures += 1,
        }
    }
}
