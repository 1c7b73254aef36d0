//! What Ballista's scheduler, executors and clients need to run string expressions on GPUs.
//!
//! The scheduler plans with the rule, a codec carries the plan node, and each executor answers it
//! on its own GPU or on its CPU.
//!
//! Every connection uses mutual TLS. The keys are in the folder that `GPU_ARROW_STRINGS_KEYS`
//! names, or else in `~/.config/gpu-arrow-strings/keys`. The first server to start makes them.

mod client;
mod codec;
mod executor;
mod keys;
mod private_folder;
mod scheduler;
mod tls;

pub use client::{client_session, wait_for_scheduler};
pub use executor::executor_config;
pub use scheduler::serve_scheduler;

/// Where the scheduler listens, and where the others look for it, unless told otherwise.
pub const DEFAULT_SCHEDULER: &str = "127.0.0.1:50050";
