//! Starting the three programs on loopback, and stopping them.

use std::fs;
use std::net::{Ipv4Addr, TcpListener};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::atomic::{AtomicU8, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use tempfile::{NamedTempFile, TempDir};

/// Only turns a hang into a failure.
pub const PATIENCE: Duration = Duration::from_secs(120);

pub const SCHEDULER: &str = env!("CARGO_BIN_EXE_gpu-scheduler");
pub const EXECUTOR: &str = env!("CARGO_BIN_EXE_gpu-executor");
pub const CLIENT: &str = env!("CARGO_BIN_EXE_gpu-sql");

pub const SCHEDULER_LISTENS: &str = "the scheduler listens on";
pub const EXECUTOR_LISTENS: &str = "the executor listens on";
pub const TASK_STARTS: &str = "Received task";

/// Killed when dropped. It writes to files, since a pipe could fill while a test does other things.
pub struct Process {
    child: Child,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
    log_bytes_seen: usize,
}

impl Process {
    pub fn start(command: &mut Command) -> Self {
        let [stdout, stderr] = [(); 2].map(|()| NamedTempFile::new().unwrap());
        command.stdout(stdout.reopen().unwrap()).stderr(stderr.reopen().unwrap());
        Self { child: command.spawn().unwrap(), stdout, stderr, log_bytes_seen: 0 }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn is_running(&mut self) -> bool {
        self.child.try_wait().unwrap().is_none()
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.stderr).unwrap()).into_owned()
    }

    /// Each call looks past what the last one found.
    pub fn wait_for_log(&mut self, text: &str) {
        wait_until(|| {
            let was_running = self.is_running();
            let found = self.log()[self.log_bytes_seen..].find(text);
            assert!(was_running || found.is_some(), "it ended without {text:?}");
            self.log_bytes_seen += found.map_or(0, |position| position + text.len());
            found.is_some()
        });
    }

    /// What it printed. It must succeed.
    pub fn answer(mut self) -> String {
        wait_until(|| !self.is_running());
        assert!(self.child.wait().unwrap().success());
        fs::read_to_string(&self.stdout).unwrap()
    }

    /// Its log. It must fail, without a panic and without printing rows.
    pub fn error(mut self) -> String {
        wait_until(|| !self.is_running());
        assert_eq!(self.child.wait().unwrap().code(), Some(1));
        assert_eq!(fs::read_to_string(&self.stdout).unwrap(), "");
        self.log()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Both fail only if it has already ended.
        let _ = self.child.kill();
        let _ = self.child.wait();
        // The harness shows this if the test fails.
        eprintln!("{}", self.log());
    }
}

/// A fresh home folder, which is also the temporary folder and holds the simulated driver.
pub struct User(TempDir);

impl User {
    pub fn new() -> Self {
        let home = tempfile::tempdir().unwrap();
        symlink(simulated_driver::library_path(), home.path().join("libcuda.so.1")).unwrap();
        Self(home)
    }

    pub fn home(&self) -> &Path {
        self.0.path()
    }

    pub fn keys(&self) -> PathBuf {
        self.home().join(".config/gpu-arrow-strings/keys")
    }

    /// It runs under the most permissive umask.
    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new("sh");
        command.args(["-c", r#"umask 0 && exec "$@""#, "sh"]).arg(program.as_ref());
        command.envs(["HOME", "TMPDIR", "LD_LIBRARY_PATH"].map(|name| (name, self.home())));
        command.env_remove("GPU_ARROW_STRINGS_KEYS").env("GPU_ARROW_STRINGS_BACKEND", "cpu");
        command.env("RUST_LOG", "info").env("RUST_BACKTRACE", "0");
        command
    }

    pub fn scheduler(&self, address: &str) -> Command {
        let mut command = self.command(SCHEDULER);
        command.args(["--listen", address, "--executor-timeout", "8"]);
        command
    }

    pub fn executor(&self, scheduler: &str) -> Command {
        let mut command = self.command(EXECUTOR);
        command.args(["--scheduler", scheduler, "--listen", &free_address()]);
        command
    }

    pub fn client(&self, scheduler: &str, statements: &[&str]) -> Command {
        let mut command = self.command(CLIENT);
        command.args(["--scheduler", scheduler]).args(statements);
        command
    }
}

pub struct Cluster {
    pub scheduler: Process,
    pub address: String,
    pub user: User,
}

impl Cluster {
    pub fn start() -> Self {
        let (user, address) = (User::new(), free_address());
        let mut scheduler = Process::start(&mut user.scheduler(&address));
        scheduler.wait_for_log(SCHEDULER_LISTENS);
        Self { scheduler, address, user }
    }

    /// An executor that works on one partition at a time. Its `gpu` is the simulated one.
    pub fn executor(&self, backend: &str) -> Process {
        let mut command = self.user.executor(&self.address);
        command.args(["--cores", "1"]).env("GPU_ARROW_STRINGS_BACKEND", backend);
        let mut executor = Process::start(&mut command);
        executor.wait_for_log(EXECUTOR_LISTENS);
        executor
    }

    pub fn submit(&self, statements: &[&str]) -> Process {
        Process::start(&mut self.user.client(&self.address, statements))
    }
}

/// Each server gets a loopback address of its own, so that no other test can take its port.
pub fn free_address() -> String {
    static NEXT: AtomicU8 = AtomicU8::new(2);
    let [.., high, low] = std::process::id().to_be_bytes();
    let ip = Ipv4Addr::new(127, high, low, NEXT.fetch_add(1, Ordering::Relaxed));
    TcpListener::bind((ip, 0)).unwrap().local_addr().unwrap().to_string()
}

fn wait_until(mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !condition() {
        assert!(Instant::now() < deadline, "still waiting after {PATIENCE:?}");
        thread::sleep(Duration::from_millis(5));
    }
}
