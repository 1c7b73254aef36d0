//! The scheduler.

mod server;

use std::net::SocketAddrV4;

use anyhow::Result;
use ballista_scheduler::config::SchedulerConfig;
use clap::Parser;
use gpu_arrow_strings_cluster::{DEFAULT_SCHEDULER, serve_scheduler};

/// A Ballista scheduler that plans string expressions for GPUs. It needs none itself.
///
/// It accepts only those who have the keys in GPU_ARROW_STRINGS_KEYS, or else in
/// ~/.config/gpu-arrow-strings/keys. It makes them if there are none.
#[derive(Parser)]
struct Arguments {
    /// The address to listen on.
    #[arg(long, default_value = DEFAULT_SCHEDULER)]
    listen: SocketAddrV4,
    /// The name by which executors reach this machine, if not the address that it listens on.
    #[arg(long)]
    advertise: Option<String>,
    /// The seconds of silence after which an executor's work goes to the others. At least 8.
    #[arg(long, default_value_t = 30, value_parser = clap::value_parser!(u64).range(..=86_400))]
    executor_timeout: u64,
}

#[tokio::main]
async fn main() -> Result<()> {
    let Arguments { listen, advertise, executor_timeout } = Arguments::parse();
    server::start_log();
    let external_host = server::advertised_host(listen, advertise)?;
    let served = serve_scheduler(|defaults| SchedulerConfig {
        bind_host: listen.ip().to_string(),
        bind_port: listen.port(),
        external_host,
        executor_timeout_seconds: executor_timeout,
        no_executors_grace_period_seconds: executor_timeout,
        expire_dead_executor_interval_seconds: 1,
        ..defaults
    });
    Ok(served.await?)
}
