//! How the keys are made, shared and refused.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::processes::{Cluster, EXECUTOR_LISTENS, Process, SCHEDULER_LISTENS, User, free_address};
use crate::table::{HOSTS, Table};

const VARIABLE: &str = "GPU_ARROW_STRINGS_KEYS";
const FILES: [&str; 3] = ["ca.pem", "cert.pem", "key.pem"];
const SUM: &str = "SELECT sum(column1) FROM (VALUES (1200), (34))";

fn copy_keys(from: &User, to: PathBuf) -> PathBuf {
    fs::create_dir_all(&to).unwrap();
    set_mode(&to, 0o700);
    for name in FILES {
        fs::copy(from.keys().join(name), to.join(name)).unwrap();
    }
    to
}

fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

#[test]
fn a_first_start_of_all_servers_at_once_makes_one_set_of_private_keys() {
    let (table, user, address) = (Table::new(), User::new(), free_address());
    let mut second_executor = user.executor(&address);
    second_executor.args(["--gpu", "1", "--task-port", "50062"]);
    let servers = [user.executor(&address), second_executor, user.scheduler(&address)];
    let [mut first, mut second, mut scheduler] = servers.map(|mut it| Process::start(&mut it));
    // On a busy machine, the scheduler may take longer to start than a client waits.
    scheduler.wait_for_log(SCHEDULER_LISTENS);
    let client = Process::start(&mut user.client(&address, &[&table.create, HOSTS]));
    assert_eq!(client.answer(), table.answer(HOSTS));
    first.wait_for_log(EXECUTOR_LISTENS);
    second.wait_for_log(EXECUTOR_LISTENS);

    let mode = |path: &Path| path.metadata().unwrap().mode() & 0o777;
    let keys = user.keys();
    assert_eq!([mode(keys.parent().unwrap()), mode(&keys)], [0o700; 2]);
    assert_eq!(FILES.map(|name| mode(&keys.join(name))), [0o600; 3]);
    assert_eq!(keys.parent().unwrap().read_dir().unwrap().count(), 1, "a draft is left");
}

#[test]
fn schedulers_that_race_to_fill_an_empty_folder_agree() {
    let user = User::new();
    fs::create_dir_all(user.keys()).unwrap();
    set_mode(&user.keys(), 0o700);
    let addresses = [(); 8].map(|()| free_address());
    let mut schedulers = addresses.each_ref().map(|at| Process::start(&mut user.scheduler(at)));
    for (scheduler, address) in schedulers.iter_mut().zip(&addresses) {
        scheduler.wait_for_log(SCHEDULER_LISTENS);
        // This needs no executor, but the client first checks that the scheduler has its keys.
        let set = "SET datafusion.execution.batch_size = 100";
        assert_eq!(Process::start(&mut user.client(address, &[set])).answer(), "");
    }
}

#[test]
fn a_copy_of_the_folder_lets_another_machine_join() {
    let (cluster, elsewhere) = (Cluster::start(), User::new());
    let copy = copy_keys(&cluster.user, elsewhere.home().join("copy"));
    let start = |mut command: Command| Process::start(command.env(VARIABLE, &copy));
    let _executor = start(elsewhere.executor(&cluster.address));
    assert!(start(elsewhere.client(&cluster.address, &[SUM])).answer().contains("1234"));
    assert!(!elsewhere.keys().exists());
}

#[test]
fn a_client_without_keys_is_told_so_and_makes_none() {
    let (cluster, stranger) = (Cluster::start(), User::new());
    let error = Process::start(&mut stranger.client(&cluster.address, &[SUM])).error();
    assert!(error.contains(&format!("{}: there are none", stranger.keys().display())), "{error}");
    assert!(!stranger.keys().exists());
}

#[test]
fn the_keys_of_another_cluster_are_named_as_the_cause() {
    let (cluster, other) = (Cluster::start(), Cluster::start());
    let (address, stranger) = (&cluster.address, &other.user);
    let expected = format!("does not have the keys in {}", stranger.keys().display());
    for mut command in [stranger.client(address, &[SUM]), stranger.executor(address)] {
        let error = Process::start(&mut command).error();
        assert!(error.contains(&expected), "{error}");
    }
}

#[test]
fn every_program_refuses_an_unsafe_or_broken_folder() {
    let (cluster, other) = (Cluster::start(), Cluster::start());
    let (user, address) = (&cluster.user, &cluster.address);
    let mut cases = Vec::new();
    let mut case = |expected: &'static str, damage: &dyn Fn(&Path)| {
        let folder = copy_keys(user, user.home().join(cases.len().to_string()));
        damage(&folder);
        cases.push((folder, expected));
    };
    case("open to other users (mode 750)", &|folder| set_mode(folder, 0o750));
    case("open to other users (mode 701)", &|folder| set_mode(folder, 0o701));
    case("key.pem is missing", &|folder| fs::remove_file(folder.join("key.pem")).unwrap());
    case("ca.pem: it is not a whole PEM", &|folder| fs::write(folder.join("ca.pem"), "").unwrap());
    case("do not belong together", &|folder| {
        fs::copy(other.user.keys().join("key.pem"), folder.join("key.pem")).unwrap();
    });
    // Only root can give a folder away, and for everyone else `/` is another user's.
    if rustix::process::geteuid().is_root() {
        case("belongs to another user", &|folder| chown(folder, Some(1), None).unwrap());
    } else {
        cases.push(("/".into(), "belongs to another user"));
    }
    cases.push((user.keys().join("key.pem"), "not a folder"));

    for (folder, expected) in cases {
        let scheduler = user.scheduler(&free_address());
        for mut command in [scheduler, user.executor(address), user.client(address, &[SUM])] {
            let error = Process::start(command.env(VARIABLE, &folder)).error();
            assert!(error.contains(&format!("the keys in {}", folder.display())), "{error}");
            assert!(error.contains(expected), "{error}");
        }
    }
}
