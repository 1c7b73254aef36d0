//! Timing one query in two sessions, and checking that they agree.

use std::io;
use std::time::Instant;

use anyhow::{Result, ensure};
use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::row::{RowConverter, SortField};
use datafusion::execution::context::SQLOptions;
use datafusion::physical_plan::collect;
use datafusion::physical_plan::display::DisplayableExecutionPlan;
use datafusion::prelude::SessionContext;
use gpu_arrow_strings_datafusion::{Engine, GpuStrings, register_functions};

pub const HEADER: &str = "\
query    input     stock s    rule s  speed-up  stock CPU s  rule CPU s    GPU rows";

/// Two sessions that share their tables and differ only in the rule.
pub struct Sessions {
    pub stock: SessionContext,
    with_rule: SessionContext,
    engine: Engine,
    runs: usize,
    explain: bool,
}

pub struct Comparison {
    pub answer: Vec<RecordBatch>,
    stock: Seconds,
    with_rule: Seconds,
    /// In one run, a row counting once for each kernel.
    gpu_rows: u64,
}

struct Seconds {
    wall: f64,
    cpu: f64,
}

impl Sessions {
    pub fn new(gpu: &GpuStrings, runs: usize, explain: bool) -> Self {
        let stock = SessionContext::new();
        register_functions(&stock);
        let with_rule = SessionContext::new_with_state(gpu.add_to(stock.state()));
        Self { stock, with_rule, engine: gpu.engine().clone(), runs, explain }
    }

    pub fn partitions(&self) -> usize {
        self.stock.copied_config().target_partitions()
    }

    pub async fn compare(&self, sql: &str) -> Result<Comparison> {
        let rows_before = self.engine.stats().gpu_rows;
        let (answer, _) = run(&self.stock, sql, false).await?;
        let expected = sorted_rows(&answer)?;
        let (mut stock, mut with_rule) = (Vec::new(), Vec::new());
        // Taking turns spreads any drift of the machine over both.
        for turn in 0..=self.runs {
            let (rows, seconds) =
                run(&self.with_rule, sql, self.explain && turn == self.runs).await?;
            ensure!(
                sorted_rows(&rows)? == expected,
                "the answers differ; between any two runs, so can a sum of floats or a LIMIT \
                 without a full ORDER BY"
            );
            if turn > 0 {
                with_rule.push(seconds);
                stock.push(run(&self.stock, sql, false).await?.1);
            }
        }
        let gpu_rows = (self.engine.stats().gpu_rows - rows_before) / (self.runs as u64 + 1);
        Ok(Comparison { answer, stock: median(&stock), with_rule: median(&with_rule), gpu_rows })
    }
}

impl Comparison {
    /// A line under [`HEADER`].
    pub fn line(&self, query: &str, input: &str) -> String {
        let Self { stock, with_rule, gpu_rows, .. } = self;
        format!(
            "{query:<8} {input:<7} {:>9.3} {:>9.3} {:>9.2} {:>12.2} {:>11.2} {gpu_rows:>11}",
            stock.wall,
            with_rule.wall,
            stock.wall / with_rule.wall,
            stock.cpu,
            with_rule.cpu,
        )
    }
}

/// The time includes planning, which the rule adds to.
async fn run(
    session: &SessionContext,
    sql: &str,
    explain: bool,
) -> Result<(Vec<RecordBatch>, Seconds)> {
    // A statement that writes would do so once for each run.
    let read_only = SQLOptions::new().with_allow_ddl(false).with_allow_dml(false);
    let (start, cpu_before) = (Instant::now(), cpu_seconds()?);
    let plan = session.sql_with_options(sql, read_only).await?.create_physical_plan().await?;
    let answer = collect(plan.clone(), session.task_ctx()).await?;
    let seconds = Seconds { wall: start.elapsed().as_secs_f64(), cpu: cpu_seconds()? - cpu_before };
    if explain {
        println!("{}", DisplayableExecutionPlan::with_metrics(plan.as_ref()).indent(false));
    }
    Ok((answer, seconds))
}

/// The time of all the process's threads, in user and kernel mode.
fn cpu_seconds() -> io::Result<f64> {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call writes only to `time`, which outlives it.
    match unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) } {
        0 => Ok(time.tv_sec as f64 + time.tv_nsec as f64 / 1e9),
        _ => Err(io::Error::last_os_error()),
    }
}

fn median(runs: &[Seconds]) -> Seconds {
    let of = |part: fn(&Seconds) -> f64| {
        let mut values: Vec<f64> = runs.iter().map(part).collect();
        values.sort_by(f64::total_cmp);
        values[values.len() / 2]
    };
    Seconds { wall: of(|run| run.wall), cpu: of(|run| run.cpu) }
}

/// Partitions finish in any order.
fn sorted_rows(batches: &[RecordBatch]) -> Result<Vec<Vec<u8>>> {
    let mut rows = Vec::new();
    for batch in batches {
        let fields =
            batch.columns().iter().map(|column| SortField::new(column.data_type().clone()));
        let encoded = RowConverter::new(fields.collect())?.convert_columns(batch.columns())?;
        rows.extend(encoded.iter().map(|row| row.data().to_vec()));
    }
    rows.sort_unstable();
    Ok(rows)
}
