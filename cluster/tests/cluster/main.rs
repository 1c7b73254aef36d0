//! A scheduler and its executors on loopback, against stock DataFusion in one process.

mod keys;
mod own_programs;
mod ports;
mod processes;
mod shuffle_files;
mod table;

use std::net::TcpListener;
use std::process::Command;

use processes::{CLIENT, Cluster, EXECUTOR, Process, SCHEDULER, TASK_STARTS, User, free_address};
use table::{HOSTS, KINDS, MATCHES, Table};

#[test]
fn a_gpu_and_a_cpu_executor_give_the_answer_of_one_process() {
    let (table, cluster) = (Table::new(), Cluster::start());
    let _executors = [cluster.executor("gpu"), cluster.executor("cpu")];
    for sql in [HOSTS, KINDS, MATCHES] {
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
    let [mut victim, _survivor] = [cluster.executor("gpu"), cluster.executor("cpu")];
    let mut client = cluster.submit(&[&table.create, HOSTS]);
    victim.wait_for_log(TASK_STARTS);
    drop(victim);
    assert!(client.is_running());
    assert_eq!(client.answer(), table.answer(HOSTS));
}

#[test]
fn results_that_die_with_an_executor_are_made_again() {
    let (table, cluster) = (Table::new(), Cluster::start());
    let mut victim = cluster.executor("gpu");
    let mut client = cluster.submit(&[&table.create, HOSTS]);
    // With one core, it gets a second task only once the scheduler knows of the first's result.
    victim.wait_for_log(TASK_STARTS);
    victim.wait_for_log(TASK_STARTS);
    drop(victim);
    assert!(client.is_running());
    let _successor = cluster.executor("cpu");
    assert_eq!(client.answer(), table.answer(HOSTS));
}

#[test]
fn losing_every_executor_gives_an_error_and_no_rows() {
    let (table, cluster) = (Table::new(), Cluster::start());
    let mut victim = cluster.executor("gpu");
    let client = cluster.submit(&[&table.create, HOSTS]);
    victim.wait_for_log(TASK_STARTS);
    drop(victim);
    let error = client.error();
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
fn bad_options_are_refused_before_anything_starts() {
    let user = User::new();
    let (taken, free) = (free_address(), free_address());
    let _holder = TcpListener::bind(&taken).unwrap();
    for (program, arguments, expected) in [
        (SCHEDULER, &["--listen", "127.0.0.1:0"][..], "a port other than 0"),
        (SCHEDULER, &["--listen", &free, "--executor-timeout", "7"], "use at least 8"),
        (SCHEDULER, &["--listen", &taken], "already in use"),
        (EXECUTOR, &["--scheduler", "127.0.0.1"], "use HOST:PORT"),
        (EXECUTOR, &["--scheduler", &free, "--listen", &taken], "already in use"),
        // The scheduler above has made the keys.
        (CLIENT, &["--scheduler", &free, "SELECT 1"], "no scheduler answers"),
    ] {
        let error = Process::start(user.command(program).args(arguments)).error();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn an_executor_stops_when_its_scheduler_is_gone() {
    let cluster = Cluster::start();
    let executor = cluster.executor("cpu");
    drop(cluster.scheduler);
    let error = executor.error();
    assert!(error.contains("no scheduler answers"), "{error}");
}

#[test]
fn a_task_holds_one_partition_so_that_cores_limits_the_partitions() {
    let (table, cluster) = (Table::new(), Cluster::start());
    let mut command = cluster.user.executor(&cluster.address);
    let executor = Process::start(command.args(["--cores", "4"]));
    let sql = "SELECT count(*) FROM (SELECT id % 7 FROM t GROUP BY 1)";
    let set = "SET datafusion.execution.target_partitions = 4";
    assert_eq!(cluster.submit(&[set, &table.create, sql]).answer(), table.answer(sql));
    // The second stage reads the four partitions of the first one's shuffle.
    let log = executor.log();
    let tasks = log.lines().filter(|line| line.contains(TASK_STARTS) && line.contains("/2.0/"));
    assert_eq!(tasks.count(), 4, "{log}");
}
