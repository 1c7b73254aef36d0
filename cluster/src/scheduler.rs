//! The scheduler's settings and its server.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::extract::ConnectInfo;
use ballista_core::config::{BALLISTA_SCHEDULER_MAX_PARTITIONS_PER_TASK, TaskSchedulingPolicy};
use ballista_core::extension::SessionConfigExt;
use ballista_core::serde::protobuf::scheduler_grpc_server::SchedulerGrpcServer;
use ballista_core::utils::{
    GrpcServerConfig, create_grpc_server_incoming, default_session_builder,
};
use ballista_scheduler::cluster::BallistaCluster;
use ballista_scheduler::config::SchedulerConfig;
use ballista_scheduler::scheduler_process::create_scheduler;
use datafusion::common::{Result, config_datafusion_err, config_err, exec_datafusion_err};
use datafusion::prelude::SessionConfig;
use datafusion_proto::protobuf::{LogicalPlanNode, PhysicalPlanNode};
use gpu_arrow_strings_datafusion::{Backend, Engine, GpuStrings, Offload};
use tonic::service::interceptor::InterceptedService;
use tonic::transport::Server;
use tonic::{Request, Status};

use crate::codec::Codec;
use crate::tls::Tls;

/// A busy executor reports every 5 seconds, and the scheduler rounds times to whole seconds.
const SHORTEST_EXECUTOR_TIMEOUT_SECONDS: u64 = 8;

/// Runs a scheduler that accepts only holders of the cluster's keys. It returns only on failure.
///
/// `adjust` receives Ballista's default settings with the functions, the rule and the codec, and
/// returns the settings to use. Do not give them to Ballista's `start_server`, which has no TLS.
///
/// # Errors
/// If the keys or the address cannot be used, if `executor_timeout_seconds` is under 8, if tasks
/// are to be pushed or the embedded Flight proxy is on, or if one of the library's environment
/// variables holds an unknown value.
pub async fn serve_scheduler(
    adjust: impl FnOnce(SchedulerConfig) -> SchedulerConfig,
) -> Result<()> {
    let config = adjust(default_config()?);
    let timeout = config.executor_timeout_seconds;
    if timeout < SHORTEST_EXECUTOR_TIMEOUT_SECONDS {
        return config_err!(
            "an executor timeout of {timeout} s is too short, since a busy executor reports only \
             every 5 s; use at least {SHORTEST_EXECUTOR_TIMEOUT_SECONDS}"
        );
    }
    if config.is_push_staged_scheduling() {
        return config_err!("tasks cannot be pushed, since Ballista has no TLS for a task port");
    }
    if config.enable_embedded_flight_proxy {
        return config_err!("this scheduler has no embedded Flight proxy");
    }
    let host = &config.bind_host;
    let ip: IpAddr =
        host.parse().map_err(|_| config_datafusion_err!("{host:?} is not an IP address"))?;
    let address = SocketAddr::new(ip, config.bind_port);
    let served = serve(config, address, Tls::for_server()?).await;
    served.map_err(|cause| exec_datafusion_err!("cannot serve on {address}: {cause:#}"))
}

fn default_config() -> Result<SchedulerConfig> {
    let engine = Engine::builder().backend(Backend::Cpu).cpu_threads(1).build()?;
    let gpu = GpuStrings::with_engine(engine).with_offload(Offload::WhenFasterElsewhere);
    let codec = Codec::new(gpu.clone());
    let session = move |config: SessionConfig| {
        // The adaptive planner replaces a session's physical rules with a list of its own.
        let config = config.with_ballista_adaptive_query_planner(false);
        // An executor that pulls counts one core for a task, however many partitions it holds.
        let config = config.set_usize(BALLISTA_SCHEDULER_MAX_PARTITIONS_PER_TASK, 1);
        Ok(gpu.add_to(default_session_builder(config)?))
    };
    Ok(SchedulerConfig {
        // Tasks that are pushed arrive at a port that Ballista cannot protect.
        scheduling_policy: TaskSchedulingPolicy::PullStaged,
        // Ballista would still call that port to cancel tasks, and anyone may be listening there.
        override_create_grpc_client_endpoint: Some(Arc::new(|_| {
            Err("executors have no task port".into())
        })),
        override_session_builder: Some(Arc::new(session)),
        override_physical_codec: Some(Arc::new(codec)),
        ..SchedulerConfig::default()
    })
}

async fn serve(config: SchedulerConfig, address: SocketAddr, tls: Tls) -> anyhow::Result<()> {
    config.validate()?;
    let incoming = create_grpc_server_incoming(address, &GrpcServerConfig::default())?;
    let config = Arc::new(config);
    let cluster = BallistaCluster::new_from_config(&config).await?;
    let scheduler =
        create_scheduler::<LogicalPlanNode, PhysicalPlanNode>(cluster, config.clone()).await?;
    let service = SchedulerGrpcServer::new(scheduler)
        .max_encoding_message_size(config.grpc_server_max_encoding_message_size as usize)
        .max_decoding_message_size(config.grpc_server_max_decoding_message_size as usize);
    let service = InterceptedService::new(service, add_caller_address);
    log::info!("the scheduler listens on {address}");
    Ok(tls.secure_server(Server::builder())?.serve_with_incoming(service, incoming).await?)
}

/// Ballista takes the caller's address from here if an executor names no host, or else panics.
fn add_caller_address(mut request: Request<()>) -> Result<Request<()>, Status> {
    let address = request.remote_addr().ok_or_else(|| Status::internal("no caller address"))?;
    request.extensions_mut().insert(ConnectInfo(address));
    Ok(request)
}
