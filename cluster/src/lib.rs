//! What Ballista's scheduler, executors and clients need to run string expressions on GPUs.
//!
//! The scheduler plans with the rule, a codec carries the plan node, and each executor answers it
//! on its own GPU or on its CPU.

mod codec;

use std::sync::Arc;

use ballista_core::extension::{SessionConfigExt, SessionStateExt};
use ballista_core::registry::BallistaFunctionRegistry;
use ballista_core::utils::{default_config_producer, default_session_builder};
use ballista_executor::executor_process::ExecutorProcessConfig;
use ballista_scheduler::config::SchedulerConfig;
use datafusion::error::Result;
use datafusion::execution::SessionState;
use datafusion::prelude::{SessionConfig, SessionContext};
use gpu_arrow_strings_datafusion::{Backend, Engine, GpuStrings, Offload, scalar_functions};

use codec::Codec;

/// Where the scheduler listens, and where the others look for it, unless told otherwise.
pub const DEFAULT_SCHEDULER: &str = "127.0.0.1:50050";

/// Ballista's default settings for a scheduler, with the functions, the rule and the codec.
///
/// # Errors
/// If one of the library's environment variables holds an unknown value.
pub fn scheduler_config() -> Result<SchedulerConfig> {
    let engine = Engine::builder().backend(Backend::Cpu).cpu_threads(1).build()?;
    let gpu = GpuStrings::with_engine(engine).with_offload(Offload::WhenFasterElsewhere);
    let codec = Codec::new(gpu.clone());
    let session = move |config: SessionConfig| {
        // The adaptive planner replaces a session's physical rules with a list of its own.
        let config = config.with_ballista_adaptive_query_planner(false);
        Ok(gpu.add_to(default_session_builder(config)?))
    };
    Ok(SchedulerConfig {
        override_session_builder: Some(Arc::new(session)),
        override_physical_codec: Some(Arc::new(codec)),
        ..SchedulerConfig::default()
    })
}

/// Ballista's default settings for an executor, with the functions and a codec whose plan nodes
/// run on `gpu`.
///
/// # Errors
/// If Ballista cannot make a session.
pub fn executor_config(gpu: GpuStrings) -> Result<ExecutorProcessConfig> {
    let state = gpu.add_to(default_session_builder(default_config_producer())?);
    Ok(ExecutorProcessConfig {
        override_function_registry: Some(Arc::new(BallistaFunctionRegistry::from(&state))),
        override_physical_codec: Some(Arc::new(Codec::new(gpu))),
        ..ExecutorProcessConfig::default()
    })
}

/// A session whose queries go to the scheduler at `address`, which is `host:port`.
///
/// # Errors
/// If Ballista cannot make a session. Nothing connects before the first query.
pub fn client_session(address: &str) -> Result<SessionContext> {
    let state = SessionState::new_ballista_state(format!("http://{address}"))?;
    let session = SessionContext::new_with_state(state);
    for function in scalar_functions() {
        session.register_udf(Arc::unwrap_or_clone(function));
    }
    Ok(session)
}
