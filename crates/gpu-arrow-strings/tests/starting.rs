//! A process that forks or exits while the GPU is starting. One test, so that no other test's
//! thread holds a lock at the fork.

use std::cell::OnceCell;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;
use std::{env, process, thread};

use arrow::array::StringArray;
use gpu_arrow_strings::{Backend, Engine, to_upper};
use simulated_driver::Card;

const HELD_IN: &str = "GPU_ARROW_STRINGS_TEST_HELD_IN";
const SUCCESS: i32 = 42;

#[test]
fn a_fork_and_an_exit_neither_hang_nor_crash() {
    if let Ok(stage) = env::var(HELD_IN) {
        return fork_and_exit(&stage);
    }
    for stage in ["driver", "compiler", "briefly", "asked", "elsewhere"] {
        let run = Command::new(env::current_exe().unwrap())
            .arg("--nocapture")
            .env(HELD_IN, stage)
            .output();
        let run = run.unwrap();
        let wanted = if stage == "elsewhere" { 0 } else { SUCCESS };
        assert_eq!(run.status.code(), Some(wanted), "in the {stage}: {run:?}");
        let waited = String::from_utf8_lossy(&run.stdout).contains("the call is done");
        assert!(waited || stage == "briefly", "in the {stage}, the exit did not wait");
    }
}

/// A fork waits for a driver call that `ends_soon`, and gives up on one that hangs.
fn fork_and_exit(stage: &str) {
    static HAS_ENDED: AtomicBool = AtomicBool::new(false);
    let (in_compiler, ends_soon) = (stage == "compiler", stage == "briefly");
    // SAFETY: a plain system call, which turns a hang into a failure.
    unsafe { libc::alarm(120) };
    simulated_driver::load();
    let card = &*Box::leak(Box::new(Card::fresh()));
    let engine = Engine::builder().backend(Backend::Auto).ordinal(card.ordinal()).build().unwrap();
    let (rows, upper) =
        (StringArray::from(vec!["déjà vu"; 30_000]), StringArray::from(vec!["DÉJÀ VU"; 30_000]));
    let is_right = || to_upper(&engine.bind(&rows)).is_ok_and(|result| result == upper);
    if in_compiler {
        assert!(engine.upload(&rows).unwrap().is_on_gpu());
    }
    let start_elsewhere = OnceCell::new();
    while !card.hold(true) {
        match stage {
            "asked" => engine.start_gpu_in_background(),
            // That thread lives on, and the one that exits has never called the library.
            "elsewhere" => {
                _ = start_elsewhere.get_or_init(|| {
                    let engine = engine.clone();
                    thread::spawn(move || {
                        engine.start_gpu_in_background();
                        thread::sleep(Duration::MAX)
                    })
                })
            }
            _ => assert!(is_right()),
        }
    }

    if ends_soon {
        thread::spawn(move || {
            thread::sleep(Duration::from_millis(200));
            HAS_ENDED.store(true, SeqCst);
            card.hold(false);
        });
    }

    // SAFETY: the pool's threads are idle, and the child calls only the library.
    let child = unsafe { libc::fork() };
    if child == 0 {
        // SAFETY: as above; a child does not inherit the alarm.
        unsafe { libc::alarm(120) };
        let waited = HAS_ENDED.load(SeqCst) == ends_soon;
        process::exit(i32::from(!(waited && is_right() && engine.start_gpu().is_err())));
    }
    let mut status = -1;
    // SAFETY: the pointer is to a live local.
    assert_eq!((unsafe { libc::waitpid(child, &mut status, 0) }, status), (child, 0));

    if !ends_soon {
        thread::spawn(move || {
            thread::sleep(Duration::from_millis(300));
            println!("the call is done");
            card.hold(false);
        });
    }
    // Otherwise the test harness exits, from the main thread.
    if stage != "elsewhere" {
        process::exit(SUCCESS);
    }
}
