//! Starting the three programs on loopback, and stopping them.

use std::io::{BufRead, BufReader};
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::symlink;
use std::process::{Child, Command, Output, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::thread;
use std::time::{Duration, Instant};

use tempfile::TempDir;

/// Only turns a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(300);

pub const SCHEDULER: &str = env!("CARGO_BIN_EXE_gpu-scheduler");
pub const EXECUTOR: &str = env!("CARGO_BIN_EXE_gpu-executor");
const CLIENT: &str = env!("CARGO_BIN_EXE_gpu-sql");

/// Killed when dropped.
pub struct Server {
    process: Child,
    log: Receiver<String>,
}

impl Server {
    fn start(command: &mut Command) -> Self {
        let mut process = command.env("RUST_LOG", "info").stderr(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(process.stderr.take().unwrap()).lines();
        let (sender, log) = channel();
        thread::spawn(move || {
            lines.map_while(Result::ok).try_for_each(|line| {
                eprintln!("{line}");
                sender.send(line)
            })
        });
        Self { process, log }
    }

    pub fn wait_for_log(&self, text: &str) {
        let deadline = Instant::now() + PATIENCE;
        let next = || self.log.recv_timeout(deadline.saturating_duration_since(Instant::now()));
        while !next().unwrap_or_else(|cause| panic!("no {text:?}: {cause}")).contains(text) {}
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // Both fail only if it has already ended.
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

pub struct Cluster {
    _scheduler: Server,
    address: String,
    folder: TempDir,
}

impl Cluster {
    pub fn start() -> Self {
        let address = format!("127.0.0.1:{}", free_port());
        let arguments = ["--listen", &address, "--executor-timeout", "8"];
        let scheduler = Server::start(Command::new(SCHEDULER).args(arguments));
        wait_until(|| TcpStream::connect(&address).is_ok());
        let folder = tempfile::tempdir().unwrap();
        symlink(simulated_driver::library_path(), folder.path().join("libcuda.so.1")).unwrap();
        Self { _scheduler: scheduler, address, folder }
    }

    /// An executor that works on one partition at a time. Its `gpu` is the simulated one.
    pub fn executor(&self, backend: &str) -> Server {
        let port = free_port();
        let executor = Server::start(
            Command::new(EXECUTOR)
                .args(["--scheduler", &self.address, "--cores", "1"])
                .args(["--listen", &format!("127.0.0.1:{port}")])
                .args(["--task-port", &free_port().to_string()])
                .arg("--work-dir")
                .arg(self.folder.path().join(port.to_string()))
                .env("GPU_ARROW_STRINGS_BACKEND", backend)
                .env("LD_LIBRARY_PATH", self.folder.path()),
        );
        executor.wait_for_log("Starting the task runner pool");
        executor
    }

    pub fn submit(&self, statements: &[&str]) -> Client {
        let mut command = Command::new(CLIENT);
        command.args(["--scheduler", &self.address]).args(statements);
        let [stdout, stderr] = [(); 2].map(|()| tempfile::NamedTempFile::new().unwrap());
        command.stdout(stdout.reopen().unwrap()).stderr(stderr.reopen().unwrap());
        Client { process: command.spawn().unwrap(), stdout, stderr }
    }
}

/// It writes to files, since a pipe could fill while a test does something else.
pub struct Client {
    process: Child,
    stdout: tempfile::NamedTempFile,
    stderr: tempfile::NamedTempFile,
}

impl Client {
    pub fn is_running(&mut self) -> bool {
        self.process.try_wait().unwrap().is_none()
    }

    pub fn output(mut self) -> Output {
        wait_until(|| !self.is_running());
        let [stdout, stderr] =
            [&self.stdout, &self.stderr].map(|file| std::fs::read(file).unwrap());
        Output { status: self.process.wait().unwrap(), stdout, stderr }
    }

    pub fn answer(self) -> String {
        let output = self.output();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        // It fails only if the client has already ended.
        let _ = self.process.kill();
    }
}

fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

fn wait_until(mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !condition() {
        assert!(Instant::now() < deadline, "still waiting after {PATIENCE:?}");
        thread::sleep(Duration::from_millis(50));
    }
}
