//! Runs the string expressions of DataFusion queries on a GPU, with DataFusion's own answers.
//!
//! One call on a session adds a physical optimizer rule, which moves costly string expressions
//! into a [`GpuStringsExec`], and every function of the library as `gpu_NAME`.
//!
//! ```
//! use datafusion::prelude::SessionContext;
//!
//! # #[tokio::main]
//! # async fn main() -> datafusion::error::Result<()> {
//! let session = SessionContext::new();
//! gpu_arrow_strings_datafusion::install(&session)?;
//!
//! let answer = session.sql("SELECT gpu_swap_case('Maß') AS swapped").await?.to_string().await?;
//! assert!(answer.contains("mASS"));
//! # Ok(())
//! # }
//! ```
//!
//! The GPU back end is behind the `cuda` feature. Without it, or without a GPU, plans stay as
//! they are.

mod call;
mod choose;
mod cost;
mod dialect;
mod exec;
mod filter;
mod functions;
mod fuse;
mod gather;
mod guard;
mod job;
mod lift;
mod outline;
mod recognize;
mod rule;
mod session;
mod sets;
mod settings;
mod translate;
mod worker;

pub use exec::GpuStringsExec;
pub use functions::{register_functions, scalar_functions};
pub use gpu_arrow_strings::{Backend, Engine};
pub use session::install;
pub use settings::{GpuStrings, Offload};
