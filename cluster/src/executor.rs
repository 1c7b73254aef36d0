//! An executor's settings, and its server for shuffle files.

use std::net::SocketAddr;
use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::Duration;

use anyhow::Context;
use arrow_flight::flight_service_server::FlightServiceServer;
use ballista_core::config::TaskSchedulingPolicy;
use ballista_core::error::BallistaError;
use ballista_core::registry::BallistaFunctionRegistry;
use ballista_core::utils::{
    GrpcServerConfig, create_grpc_server, create_grpc_server_incoming, default_config_producer,
    default_session_builder,
};
use ballista_executor::executor_process::ExecutorProcessConfig;
use ballista_executor::flight_service::BallistaFlightService;
use ballista_executor::shutdown::Shutdown;
use datafusion::common::{Result, exec_err};
use datafusion::execution::runtime_env::RuntimeEnvBuilder;
use datafusion::prelude::SessionConfig;
use gpu_arrow_strings_datafusion::GpuStrings;

use crate::codec::Codec;
use crate::private_folder;
use crate::tls::Tls;

/// The work folder, or why it cannot be used.
type CheckedFolder = OnceLock<Result<String, String>>;

/// Ballista's default settings for an executor, with mutual TLS, the functions, and a codec whose
/// plan nodes run on `gpu`.
///
/// The executor pulls its tasks, and opens only `port`. It makes `work_dir` as a private folder.
/// If that exists and is open to other users, the executor logs an error and stops. Keep
/// `task_scheduling_policy` and the `override_` fields that are set here, since they do all that.
///
/// # Errors
/// If the keys cannot be used, or Ballista cannot make a session.
pub fn executor_config(gpu: GpuStrings) -> Result<ExecutorProcessConfig> {
    let tls = Tls::for_server()?;
    let state = gpu.add_to(default_session_builder(default_config_producer())?);
    let session = tls.secure_session(default_config_producer());

    // The caller may still change `work_dir`, so it is known only when the server starts. Ballista
    // pulls tasks a moment before that. Each needs a runtime, and so waits for the folder's check.
    let checked_folder = Arc::new(CheckedFolder::new());
    let runtime = {
        let checked_folder = checked_folder.clone();
        move |_: &SessionConfig| {
            RuntimeEnvBuilder::new().with_temp_file_path(wait_for(&checked_folder)?).build_arc()
        }
    };
    let endpoint_hook = tls.endpoint_hook();
    let server = move |folder, address, shutdown, settings| {
        let folder = checked_folder.get_or_init(|| prepare_work_folder(folder)).clone();
        let tls = tls.clone();
        tokio::spawn(async move {
            let served = match folder {
                Ok(folder) => serve_shuffle_files(folder, address, shutdown, settings, tls).await,
                Err(cause) => Err(anyhow::Error::msg(cause)),
            };
            served.map_err(|cause| {
                // Ballista stops the executor, but does not return this error.
                log::error!("{cause:#}");
                BallistaError::General(format!("{cause:#}"))
            })
        })
    };
    Ok(ExecutorProcessConfig {
        // Tasks that are pushed arrive at a port that Ballista cannot protect.
        task_scheduling_policy: TaskSchedulingPolicy::PullStaged,
        override_arrow_flight_service: Some(Arc::new(server)),
        override_create_grpc_client_endpoint: Some(endpoint_hook),
        override_config_producer: Some(Arc::new(move || session.clone())),
        override_runtime_producer: Some(Arc::new(runtime)),
        override_function_registry: Some(Arc::new(BallistaFunctionRegistry::from(&state))),
        override_physical_codec: Some(Arc::new(Codec::new(gpu))),
        ..ExecutorProcessConfig::default()
    })
}

/// Gives up after ten seconds, since no check comes if the caller has replaced our server.
fn wait_for(folder: &CheckedFolder) -> Result<&str> {
    for _ in 0..1000 {
        match folder.get() {
            Some(Ok(folder)) => return Ok(folder),
            Some(Err(cause)) => return exec_err!("{cause}"),
            None => thread::sleep(Duration::from_millis(10)),
        }
    }
    exec_err!("the executor's override_arrow_flight_service is not that of executor_config")
}

fn prepare_work_folder(folder: String) -> Result<String, String> {
    let path = Path::new(&folder);
    let created = private_folder::create(path).map_err(anyhow::Error::from);
    match created.and_then(|()| private_folder::check(path)) {
        Ok(()) => Ok(folder),
        Err(cause) => Err(format!("cannot keep shuffle files in {folder}: {cause:#}")),
    }
}

async fn serve_shuffle_files(
    folder: String,
    address: SocketAddr,
    mut shutdown: Shutdown,
    settings: GrpcServerConfig,
    tls: Tls,
) -> anyhow::Result<()> {
    // Ballista does not tell this server the executor's own limits.
    let limits = ExecutorProcessConfig::default();
    let service = FlightServiceServer::new(BallistaFlightService::new(folder))
        .max_encoding_message_size(limits.grpc_max_encoding_message_size as usize)
        .max_decoding_message_size(limits.grpc_max_decoding_message_size as usize);
    let incoming = create_grpc_server_incoming(address, &settings)
        .with_context(|| format!("cannot serve on {address}"))?;
    log::info!("the executor listens on {address}");
    let server = tls.secure_server(create_grpc_server(&settings))?;
    Ok(server.serve_with_incoming_shutdown(service, incoming, shutdown.recv()).await?)
}
