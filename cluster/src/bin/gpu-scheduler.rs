//! The scheduler.

mod server;

use std::net::SocketAddrV4;
use std::sync::Arc;

use anyhow::{Context, Result};
use ballista_scheduler::cluster::BallistaCluster;
use ballista_scheduler::config::SchedulerConfig;
use ballista_scheduler::scheduler_process::start_server;
use clap::Parser;
use gpu_arrow_strings_cluster::{DEFAULT_SCHEDULER, scheduler_config};

/// A Ballista scheduler that plans string expressions for GPUs. It needs none itself.
#[derive(Parser)]
struct Arguments {
    /// The address to listen on. Whoever reaches it can run queries.
    #[arg(long, default_value = DEFAULT_SCHEDULER)]
    listen: SocketAddrV4,
    /// The name by which executors reach this machine, if not the address that it listens on.
    #[arg(long)]
    advertise: Option<String>,
    /// The seconds of silence after which an executor's work goes to the others.
    #[arg(long, default_value_t = 30, value_parser = clap::value_parser!(u64).range(5..=86_400))]
    executor_timeout: u64,
}

#[tokio::main]
async fn main() -> Result<()> {
    let Arguments { listen, advertise, executor_timeout } = Arguments::parse();
    server::start_log();
    let config = SchedulerConfig {
        bind_host: listen.ip().to_string(),
        bind_port: listen.port(),
        external_host: server::advertised_host(listen, advertise)?,
        executor_timeout_seconds: executor_timeout,
        no_executors_grace_period_seconds: executor_timeout,
        expire_dead_executor_interval_seconds: 1,
        ..scheduler_config()?
    };
    let cluster = BallistaCluster::new_from_config(&config).await?;
    let served = start_server(cluster, listen.into(), Arc::new(config)).await;
    served.with_context(|| format!("cannot serve on {listen}"))
}
