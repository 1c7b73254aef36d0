//! Programs that take the library's settings as they come are secure too.

use std::env;
use std::net::{SocketAddr, TcpListener};
use std::path::Path;
use std::sync::Arc;

use ballista_core::config::TaskSchedulingPolicy;
use ballista_executor::executor_process::{ExecutorProcessConfig, start_executor_process};
use ballista_scheduler::config::SchedulerConfig;
use gpu_arrow_strings_cluster::{executor_config, serve_scheduler};
use gpu_arrow_strings_datafusion::{Engine, GpuStrings};

use crate::ports::assert_ports_demand_keys;
use crate::processes::{Cluster, Process};
use crate::shuffle_files::{assert_files_are_private, make_open_folder};
use crate::table::{MATCHES, Table};

const THIS_TEST: &str = "own_programs::an_executor_of_ones_own_is_secure_by_default";

/// Runs this test again as the executor, since one more program would take long to link.
fn start_executor(cluster: &Cluster, work_dir: &Path) -> Process {
    let mut command = cluster.user.command(env::current_exe().unwrap());
    command.args(["--exact", THIS_TEST, "--nocapture"]);
    command.env("OWN_SCHEDULER", &cluster.address);
    Process::start(command.env("OWN_WORK_DIR", work_dir))
}

#[tokio::main]
async fn be_executor(work_dir: String) {
    env_logger::init();
    let scheduler: SocketAddr = env::var("OWN_SCHEDULER").unwrap().parse().unwrap();
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let gpu = GpuStrings::with_engine(Engine::builder().build().unwrap());
    let config = ExecutorProcessConfig {
        scheduler_host: scheduler.ip().to_string(),
        scheduler_port: scheduler.port(),
        port,
        work_dir: Some(work_dir),
        ..executor_config(gpu).unwrap()
    };
    start_executor_process(Arc::new(config)).await.unwrap();
}

#[test]
fn an_executor_of_ones_own_is_secure_by_default() {
    if let Ok(work_dir) = env::var("OWN_WORK_DIR") {
        return be_executor(work_dir);
    }
    let (table, cluster, other) = (Table::new(), Cluster::start(), Cluster::start());
    let [open, new] = ["open", "new"].map(|name| cluster.user.home().join(name));
    let executor = start_executor(&cluster, &new);
    assert_eq!(cluster.submit(&[&table.create, MATCHES]).answer(), table.answer(MATCHES));
    assert_files_are_private(&new);
    assert_eq!(assert_ports_demand_keys(&executor, &cluster.user.keys(), &other.user.keys()), 1);

    make_open_folder(&open);
    let mut refused = start_executor(&cluster, &open);
    refused.wait_for_log("it is open to other users");
    refused.wait_for_log("Executor stopped");
}

#[tokio::test]
async fn a_scheduler_of_ones_own_refuses_what_would_need_a_plain_port() {
    let refusal = async |adjust: fn(&mut SchedulerConfig)| {
        let served = serve_scheduler(|mut config| {
            // If the refusal is missing, this fails before any key is made or port is opened.
            config.bind_host = "nowhere".into();
            adjust(&mut config);
            config
        });
        served.await.unwrap_err().to_string()
    };
    let error = refusal(|it| it.scheduling_policy = TaskSchedulingPolicy::PushStaged).await;
    assert!(error.contains("tasks cannot be pushed"), "{error}");
    let error = refusal(|it| it.enable_embedded_flight_proxy = true).await;
    assert!(error.contains("no embedded Flight proxy"), "{error}");
}
