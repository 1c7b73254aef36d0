//! A scheduler and its executors on loopback, against stock DataFusion in one process.

mod processes;

use std::process::Command;
use std::sync::LazyLock;

use datafusion::arrow::util::pretty::pretty_format_batches;
use datafusion::prelude::SessionContext;
use gpu_arrow_strings_datafusion::scalar_functions;
use tempfile::TempDir;
use tokio::runtime::Runtime;

use processes::{Cluster, EXECUTOR, SCHEDULER};

const ROWS: usize = 48_000;
const HOSTS: &str = r"
    SELECT regexp_replace(url, '^https?://(?:www\.)?([^/]+)/.*$', '\1') AS host, day,
           count(*) AS visits, sum(strpos(url, 'é')) AS positions, max(swap_case(url)) AS last
    FROM t GROUP BY host, day ORDER BY host, day";
const MATCHES: &str = r"
    SELECT id, rfind(url, '/'), gpu_regexp_split(url, '[/.]+') FROM t
    WHERE id % 50 = 1 AND url ~* '[A-Z]+[0-3]\.\w+' OR url NOT LIKE 'http%' ORDER BY id";

/// Parquet files in a folder for each day.
struct Table {
    /// The statement that names them `t`.
    create: String,
    one_process: SessionContext,
    _folder: TempDir,
}

impl Table {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = format!("{}/", folder.path().to_str().unwrap().replace('\'', "''"));
        let one_process = SessionContext::new();
        for function in scalar_functions() {
            one_process.register_udf((*function).clone());
        }
        let create = format!("CREATE EXTERNAL TABLE t STORED AS PARQUET LOCATION '{path}'");
        let table = Self { create, one_process, _folder: folder };
        table.answer(&format!(
            "COPY (SELECT value AS id, CAST(value % 4 AS VARCHAR) AS day,
                          CASE WHEN value % 13 > 0
                          THEN concat('https://www.site', value % 7, '.example/Café/', value) END AS url
                   FROM range({ROWS}))
             TO '{path}' STORED AS PARQUET PARTITIONED BY (day)"
        ));
        table.answer(&table.create);
        table
    }

    fn answer(&self, sql: &str) -> String {
        static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());
        let batches = RUNTIME.block_on(async { self.one_process.sql(sql).await?.collect().await });
        format!("{}\n", pretty_format_batches(&batches.unwrap()).unwrap())
    }
}

#[test]
fn a_gpu_and_a_cpu_executor_give_the_answer_of_one_process() {
    let (table, cluster) = (Table::new(), Cluster::start());
    let _executors = [cluster.executor("gpu"), cluster.executor("cpu")];
    for sql in [HOSTS, MATCHES] {
        assert_eq!(cluster.submit(&[&table.create, sql]).answer(), table.answer(sql));
    }

    let plan = cluster.submit(&[&table.create, &format!("EXPLAIN ANALYZE {HOSTS}")]).answer();
    let node = plan.lines().find(|line| line.contains("GpuStringsExec")).expect(&plan);
    for metric in ["gpu_rows=", "cpu_rows="] {
        let (_, value) = node.split_once(metric).expect(node);
        assert!(!value.starts_with('0'), "{node}");
    }
}

#[test]
fn the_other_executor_finishes_the_query_of_a_killed_one() {
    let (table, cluster) = (Table::new(), Cluster::start());
    let [victim, _survivor] = [cluster.executor("gpu"), cluster.executor("cpu")];
    let mut client = cluster.submit(&[&table.create, HOSTS]);
    victim.wait_for_log("Execute task");
    drop(victim);
    assert!(client.is_running());
    assert_eq!(client.answer(), table.answer(HOSTS));
}

#[test]
fn results_that_die_with_an_executor_are_made_again() {
    let (table, cluster) = (Table::new(), Cluster::start());
    let victim = cluster.executor("gpu");
    let mut client = cluster.submit(&[&table.create, HOSTS]);
    // With one core, it gets a second task only once the scheduler knows of the first's result.
    victim.wait_for_log("Execute task");
    victim.wait_for_log("Execute task");
    drop(victim);
    assert!(client.is_running());
    let _successor = cluster.executor("cpu");
    assert_eq!(client.answer(), table.answer(HOSTS));
}

#[test]
fn losing_every_executor_gives_an_error_and_no_rows() {
    let (table, cluster) = (Table::new(), Cluster::start());
    let victim = cluster.executor("gpu");
    let client = cluster.submit(&[&table.create, HOSTS]);
    victim.wait_for_log("Execute task");
    drop(victim);
    let output = client.output();
    let error = String::from_utf8(output.stderr).unwrap();
    assert_eq!((output.status.code(), output.stdout.len()), (Some(1), 0), "{error}");
    assert!(error.contains("executor"), "{error}");
}

#[test]
fn servers_listen_on_loopback_unless_told_otherwise() {
    for program in [SCHEDULER, EXECUTOR] {
        let help =
            String::from_utf8(Command::new(program).arg("-h").output().unwrap().stdout).unwrap();
        let (_, listen) = help.split_once("--listen").unwrap();
        let (_, default) = listen.split_once("[default: ").unwrap();
        assert!(default.starts_with("127.0.0.1:"), "{help}");
    }
}

#[test]
fn bad_addresses_are_refused_before_anything_starts() {
    for (program, arguments, expected) in [
        (SCHEDULER, ["--listen", "127.0.0.1:0"], "a port other than 0"),
        (EXECUTOR, ["--scheduler", "127.0.0.1"], "use HOST:PORT"),
    ] {
        let output = Command::new(program).args(arguments).output().unwrap();
        let error = String::from_utf8(output.stderr).unwrap();
        assert!(!output.status.success() && error.contains(expected), "{error}");
    }
}
