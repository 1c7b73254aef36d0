//! A client.

use std::io::{Write, stdout};
use std::time::Duration;

use anyhow::{Context, Result};
use clap::Parser;
use datafusion::arrow::util::pretty::pretty_format_batches;
use gpu_arrow_strings_cluster::{DEFAULT_SCHEDULER, client_session, wait_for_scheduler};

/// Enough for a scheduler that was started at the same moment.
const PATIENCE: Duration = Duration::from_secs(3);

/// Runs SQL statements on a cluster, in order, and prints each answer once it is whole.
///
/// It needs the cluster's keys in GPU_ARROW_STRINGS_KEYS, or else in
/// ~/.config/gpu-arrow-strings/keys.
#[derive(Parser)]
struct Arguments {
    /// The scheduler.
    #[arg(long, default_value = DEFAULT_SCHEDULER, value_name = "HOST:PORT")]
    scheduler: String,
    /// One statement each. Files must have the same path on every machine.
    #[arg(required = true)]
    statements: Vec<String>,
}

#[tokio::main]
async fn main() -> Result<()> {
    let Arguments { scheduler, statements } = Arguments::parse();
    wait_for_scheduler(&scheduler, PATIENCE).await?;
    let session = client_session(&scheduler)?;
    for statement in statements {
        let answer = session.sql(&statement).await?.collect().await;
        let answer =
            answer.with_context(|| format!("the cluster at {scheduler} gave no answer"))?;
        if !answer.is_empty() {
            writeln!(stdout(), "{}", pretty_format_batches(&answer)?)?;
        }
    }
    Ok(())
}
