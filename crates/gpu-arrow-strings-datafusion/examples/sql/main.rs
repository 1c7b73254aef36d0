//! Runs a query over Parquet files with and without the rule, or a benchmark on generated data.

mod benchmark;
mod comparison;
mod data;

use anyhow::{Context, Result};
use clap::{Parser, Subcommand};
use datafusion::arrow::util::pretty::pretty_format_batches;
use datafusion::prelude::ParquetReadOptions;
use gpu_arrow_strings_datafusion::{Engine, GpuStrings, Offload};

use comparison::{HEADER, Sessions};

/// Times SQL on stock DataFusion and with the GPU rule, and checks that the answers agree.
#[derive(Parser)]
struct Arguments {
    #[command(subcommand)]
    mode: Mode,
    /// Timed runs of each query, after one that warms up. The median is shown.
    #[arg(long, global = true, default_value_t = 3, value_parser = clap::value_parser!(u16).range(1..))]
    runs: u16,
    /// The MiB of input that a partition gathers for one trip to the GPU.
    #[arg(long, global = true, value_parser = clap::value_parser!(u16).range(1..=1024))]
    gather_mib: Option<u16>,
    /// The threads that help to feed the GPU. The default is one a core, up to 16.
    #[arg(long, global = true)]
    copy_threads: Option<usize>,
    /// Moves every supported expression, even one that the CPU should answer sooner.
    #[arg(long, global = true)]
    offload_all: bool,
    /// Also prints the rule's plan, with its metrics.
    #[arg(long, global = true)]
    explain: bool,
}

#[derive(Subcommand)]
enum Mode {
    /// Runs one query over Parquet files.
    Query {
        /// A Parquet file, or a folder of them.
        path: String,
        /// The query, which knows the files as the table `t`.
        sql: String,
    },
    /// Runs three shapes of query over generated data, from memory and from Parquet.
    Benchmark {
        /// The MB of text in each query's table.
        #[arg(long, default_value_t = 2100, value_parser = clap::value_parser!(u32).range(1..))]
        megabytes: u32,
        /// Runs only the query of this name.
        #[arg(long, value_parser = benchmark::SHAPES.map(|shape| shape.name))]
        only: Option<String>,
    },
}

#[tokio::main]
async fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let mut engine = Engine::builder().cpu_threads(1);
    if let Some(threads) = arguments.copy_threads {
        engine = engine.copy_threads(threads);
    }
    let mut gpu = GpuStrings::with_engine(engine.build()?);
    if let Some(mib) = arguments.gather_mib {
        gpu = gpu.with_gather_bytes(usize::from(mib) << 20)?;
    }
    if arguments.offload_all {
        gpu = gpu.with_offload(Offload::Always);
    }
    let sessions = Sessions::new(&gpu, arguments.runs.into(), arguments.explain);
    match arguments.mode {
        Mode::Query { path, sql } => query(&sessions, &path, &sql).await,
        Mode::Benchmark { megabytes, only } => {
            let name = gpu.engine().start_gpu().context("the benchmark needs a GPU")?;
            println!(
                "{name}, {} partitions, median of {} runs",
                sessions.partitions(),
                arguments.runs
            );
            benchmark::run(&sessions, megabytes as usize * 1_000_000, only.as_deref()).await
        }
    }
}

async fn query(sessions: &Sessions, path: &str, sql: &str) -> Result<()> {
    std::fs::metadata(path).with_context(|| format!("cannot read {path}"))?;
    sessions.stock.register_parquet("t", path, ParquetReadOptions::default()).await?;
    let comparison = sessions.compare(sql).await?;
    println!("{}\n{HEADER}", pretty_format_batches(&comparison.answer)?);
    println!("{}", comparison.line("query", "Parquet"));
    Ok(())
}
