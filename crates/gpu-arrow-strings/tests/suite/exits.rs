//! Processes that exit or fork at many moments while `auto` starts the GPU, with nothing cached.
//!
//! `starting.rs` holds the simulated driver at chosen calls. This is for a real one, whose start
//! takes seconds. With `--nocapture` it prints how long the exits and the forked children took.

use std::process::{self, Command};
use std::sync::Mutex;
use std::time::{Duration, Instant, UNIX_EPOCH};
use std::{env, thread};

use gpu_arrow_strings::{Backend, CpuReason};
use test_kit::{Call, Operand, made_up};

use crate::harness::settings::SETTINGS;
use crate::harness::{builder, on_threads};

const NAME: &str = "exits::a_process_exits_or_forks_while_the_gpu_starts";
/// In a child, the milliseconds to wait, and whether to fork then.
const MOMENT: &str = "GPU_ARROW_STRINGS_TEST_MOMENT";
const AT_ONCE: usize = 8;

#[test]
fn a_process_exits_or_forks_while_the_gpu_starts() {
    if let Some((ms, forks)) = env::var(MOMENT).unwrap_or_default().split_once(' ') {
        interrupt(Duration::from_millis(ms.parse().unwrap()), forks.parse().unwrap());
    }
    let (count, within_ms) = (3 * SETTINGS.scale, if SETTINGS.real_driver { 3_000 } else { 20 });
    let longest = Mutex::new([0.0_f64; 2]);
    on_threads(AT_ONCE, |thread| {
        for number in (thread..count).step_by(AT_ONCE) {
            // Most moments are early, and two processes in three fork.
            let moment = format!("{} {}", within_ms * number.pow(2) / count.pow(2), number % 3 > 0);
            let mut child = Command::new(env::current_exe().unwrap());
            child.args(["--exact", NAME, "--nocapture"]).env("CUDA_CACHE_DISABLE", "1");
            let (run, gone_at) = (child.env(MOMENT, &moment).output().unwrap(), now());
            assert!(run.status.success(), "at {moment}: {run:?}");
            let report = String::from_utf8(run.stdout).unwrap();
            let mut times = report.split_whitespace().rev().map(|it| it.parse::<f64>().unwrap());
            let (fork, exits_at) = (times.next().unwrap(), times.next().unwrap());
            let mut longest = longest.lock().unwrap();
            *longest = [longest[0].max(gone_at - exits_at), longest[1].max(fork)];
        }
    });
    let [exit, fork] = longest.into_inner().unwrap();
    println!(
        "{count} processes: the longest exit took {exit:.2} s, and the slowest fork {fork:.2} s"
    );
}

/// In seconds, by a clock that processes share.
fn now() -> f64 {
    UNIX_EPOCH.elapsed().unwrap().as_secs_f64()
}

/// The signal ends a process that hangs.
fn set_alarm() {
    // SAFETY: it only sets a timer.
    unsafe { libc::alarm(120) };
}

fn interrupt(after: Duration, forks: bool) -> ! {
    set_alarm();
    let (engine, rows) = (builder(Backend::Auto).build().unwrap(), made_up::logs(3_000));
    let call =
        Call::of("regexp_replace").with("pattern", r"(\w+)=(\w+)").with("replacement", "$2:$1");
    let call = call.compiled().unwrap();
    let expected = call.reference(&[Operand::Column(std::sync::Arc::new(rows.clone()))]).unwrap();
    let is_right = || call.run([&engine.bind(&rows)]).is_ok_and(|result| *result == *expected);
    while !engine.stats().cpu_reasons.contains_key(&CpuReason::GpuStarting) {
        assert!(is_right() && engine.gpu_error().is_none(), "{:?}", engine.gpu_error());
    }
    thread::sleep(after);
    assert_eq!(engine.gpu_error(), None);

    let (forked_at, mut status) = (Instant::now(), 0);
    if forks {
        // SAFETY: only the library's threads can hold a lock now, and it promises to bear a fork.
        let child = unsafe { libc::fork() };
        if child == 0 {
            set_alarm();
            process::exit(i32::from(!is_right()));
        }
        // SAFETY: the pointer is to a live local.
        assert_eq!((unsafe { libc::waitpid(child, &mut status, 0) }, status), (child, 0));
    }
    let fork_seconds = forked_at.elapsed().as_secs_f64();
    assert!(!forks || is_right());
    println!(" {} {fork_seconds}", now());
    process::exit(0)
}
