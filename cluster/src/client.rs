//! Reaching the scheduler.

use std::io;
use std::time::{Duration, Instant};

use ballista_core::extension::SessionStateExt;
use ballista_core::serde::protobuf::GetJobStatusParams;
use ballista_core::serde::protobuf::scheduler_grpc_client::SchedulerGrpcClient;
use datafusion::common::{Result, config_datafusion_err, config_err, exec_err};
use datafusion::execution::SessionState;
use datafusion::prelude::SessionContext;
use gpu_arrow_strings_datafusion::register_functions;
use tokio::time::sleep;
use tonic::transport::Endpoint;

use crate::keys::Keys;
use crate::tls::Tls;

const RETRY_INTERVAL: Duration = Duration::from_millis(50);

/// A session whose queries go to the scheduler at `address`, which is `host:port`.
///
/// # Errors
/// If the keys cannot be used, or Ballista cannot make a session. Nothing connects before the
/// first query; [`wait_for_scheduler`] tells sooner whether the scheduler accepts the keys.
pub fn client_session(address: &str) -> Result<SessionContext> {
    let mut state = SessionState::new_ballista_state(format!("https://{address}"))?;
    *state.config_mut() = Tls::for_client()?.secure_session(state.config().clone());
    let session = SessionContext::new_with_state(state);
    register_functions(&session);
    Ok(session)
}

/// Returns once the scheduler at `address`, which is `host:port`, has answered a request.
///
/// A scheduler that is just starting gets `patience` to make the keys and to open its port.
///
/// # Errors
/// At once if the keys are unusable or those of another cluster. After `patience` if there are no
/// keys, or no answer.
pub async fn wait_for_scheduler(address: &str, patience: Duration) -> Result<()> {
    let start = Instant::now();
    let folder = Keys::folder().map_err(|cause| config_datafusion_err!("{cause:#}"))?;
    while Keys::are_missing(&folder) && start.elapsed() < patience {
        sleep(RETRY_INTERVAL).await;
    }
    let tls = Tls::for_client()?;
    let endpoint = Endpoint::from_shared(format!("http://{address}"))
        .and_then(|endpoint| tls.secure_endpoint(endpoint))
        .map_err(|_| config_datafusion_err!("the scheduler is {address:?}; use HOST:PORT"))?;
    while let Err(error) = ask_scheduler(&endpoint).await {
        let cause = error.root_cause();
        if error.chain().any(is_tls_refusal) {
            return config_err!(
                "the server at {address} does not have the keys in {} ({cause}); copy that folder \
                 from the scheduler's machine",
                folder.display()
            );
        }
        if start.elapsed() >= patience {
            return exec_err!("no scheduler answers at {address}: {cause}");
        }
        sleep(RETRY_INTERVAL).await;
    }
    Ok(())
}

/// Connecting is not enough: in TLS 1.3 a client learns only afterwards that it was refused.
async fn ask_scheduler(endpoint: &Endpoint) -> anyhow::Result<()> {
    let mut scheduler = SchedulerGrpcClient::new(endpoint.connect().await?);
    scheduler.get_job_status(GetJobStatusParams::default()).await?;
    Ok(())
}

/// rustls reports its errors as invalid data, and the network itself never does.
fn is_tls_refusal(cause: &(dyn std::error::Error + 'static)) -> bool {
    cause.downcast_ref::<io::Error>().is_some_and(|io| io.kind() == io::ErrorKind::InvalidData)
}
