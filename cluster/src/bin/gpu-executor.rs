//! An executor.

mod server;

use std::net::SocketAddrV4;
use std::num::NonZero;
use std::sync::Arc;
use std::thread::available_parallelism;

use anyhow::{Context, Result};
use ballista_executor::executor_process::{ExecutorProcessConfig, start_executor_process};
use clap::Parser;
use gpu_arrow_strings_cluster::{DEFAULT_SCHEDULER, executor_config};
use gpu_arrow_strings_datafusion::{Engine, GpuStrings};

/// Several fit in the scheduler's shortest timeout.
const HEARTBEAT_SECONDS: u64 = 1;

/// A Ballista executor that answers string expressions on a GPU, or on its CPU if it has none.
///
/// GPU_ARROW_STRINGS_BACKEND=gpu or cpu demands one of them.
#[derive(Parser)]
struct Arguments {
    /// The scheduler, which must be running.
    #[arg(long, default_value = DEFAULT_SCHEDULER, value_name = "HOST:PORT")]
    scheduler: String,
    /// The address on which results are served. Whoever reaches it can read them.
    #[arg(long, default_value = "127.0.0.1:50051")]
    listen: SocketAddrV4,
    /// The port, at the same IP address, on which tasks arrive.
    #[arg(long, default_value_t = 50052)]
    task_port: u16,
    /// The name by which the others reach this machine, if not the address that it listens on.
    #[arg(long)]
    advertise: Option<String>,
    /// Which GPU to use, as CUDA numbers them.
    #[arg(long, default_value_t = 0)]
    gpu: u32,
    /// The partitions to work on at once. The default is one a core.
    #[arg(long)]
    cores: Option<NonZero<usize>>,
    /// The folder for shuffle files. The default is a temporary one.
    #[arg(long)]
    work_dir: Option<String>,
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

    let engine = Engine::builder().ordinal(arguments.gpu).cpu_threads(1).build()?;
    if let Ok(name) = engine.start_gpu() {
        log::info!("this process evaluates string expressions on GPU {}: {name}", arguments.gpu);
    }
    let config = ExecutorProcessConfig {
        scheduler_host,
        scheduler_port,
        bind_host: arguments.listen.ip().to_string(),
        port: arguments.listen.port(),
        grpc_port: arguments.task_port,
        external_host: Some(external_host),
        vcores: arguments.cores.map_or_else(available_parallelism, Ok)?.get(),
        work_dir: arguments.work_dir,
        executor_heartbeat_interval_seconds: HEARTBEAT_SECONDS,
        ..executor_config(GpuStrings::with_engine(engine))?
    };
    let served = start_executor_process(Arc::new(config)).await;
    served.with_context(|| format!("cannot work for the scheduler at {scheduler}"))
}
