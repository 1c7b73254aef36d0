//! A forked child has neither the parent's threads nor its CUDA context. One test, since a fork
//! concerns the whole process.

use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use arrow::array::StringArray;
use gpu_arrow_strings::sets::{StringSet, contains_any};
use gpu_arrow_strings::{Backend, Engine, contains, interop, to_upper, true_count};
use simulated_driver::Card;

#[test]
fn parent_and_child_go_on_after_a_fork() {
    simulated_driver::load();
    a_child_uses_a_set_that_another_thread_was_preparing();
    a_child_finishes_on_its_own_thread();
    pinned_pages_that_a_fork_has_moved_are_not_used();
}

#[track_caller]
fn assert_in_a_child(check: impl FnOnce() -> bool) {
    let mut status = -1;
    // SAFETY: the child leaves through `_exit`, and the alarm turns its hang into a failure.
    unsafe {
        let child = libc::fork();
        if child == 0 {
            libc::alarm(60);
            let holds = std::panic::catch_unwind(std::panic::AssertUnwindSafe(check));
            libc::_exit(i32::from(!holds.unwrap_or(false)));
        }
        assert_eq!(libc::waitpid(child, &mut status, 0), child);
    }
    assert_eq!(status, 0);
}

fn a_child_uses_a_set_that_another_thread_was_preparing() {
    let engine = Engine::builder().backend(Backend::Cpu).cpu_threads(1).build().unwrap();
    let words = StringSet::new((0..30_000).map(|n| format!("word{}.", n * 7919))).unwrap();
    let rows = StringArray::from(vec!["a word7919.", "a word1."]);
    let finds_one = || contains_any(&engine.bind(&rows), &words).unwrap().true_count() == 1;
    let (starting, started) = mpsc::channel();
    thread::scope(|scope| {
        scope.spawn(|| {
            assert!(interop::interruptible(move || starting.send(()).is_err(), finds_one))
        });
        started.recv().unwrap();
        thread::sleep(Duration::from_millis(10));
        assert_in_a_child(finds_one);
    });
}

fn a_child_finishes_on_its_own_thread() {
    let engine = Engine::builder().backend(Backend::Auto).cpu_threads(2).build().unwrap();
    let rows = StringArray::from(["hello world", "goodbye"].repeat(15_000));
    let on_host = || contains(&engine.bind(&rows), "world").map(|mask| mask.true_count());
    let uploaded = engine.upload(&rows).unwrap();
    assert!(uploaded.is_on_gpu());
    assert_eq!(on_host().unwrap(), 15_000);

    assert_in_a_child(|| {
        let on_device = contains(&uploaded, "world").and_then(|mask| true_count(&mask));
        matches!((on_host(), on_device), (Ok(15_000), Ok(15_000)))
            && engine.gpu_error().is_some_and(|cause| cause.contains("forked"))
    });
}

fn pinned_pages_that_a_fork_has_moved_are_not_used() {
    let card = Card::fresh();
    let builder = Engine::builder().backend(Backend::Gpu).ordinal(card.ordinal());
    let engine = builder.copy_threads(1).build().unwrap();
    let repeated = |text: String| StringArray::from(vec![text; 2_000]);
    let call = |round: usize| {
        let text = format!("round {round} ").repeat(20);
        let upper = to_upper(&engine.bind(&repeated(text.clone()))).unwrap();
        assert!(upper == repeated(text.to_uppercase()), "round {round}");
        upper
    };
    drop(call(0));
    // A result's memory is pinned in the background once it is reused.
    let (staging, result) = (engine.stats().pinned_bytes, call(1));
    let is_pinned = || engine.stats().pinned_bytes >= staging + result.value_data().len();
    assert!((0..60_000).any(|_| {
        thread::sleep(Duration::from_millis(1));
        is_pinned()
    }));

    card.fork_and_move_pinned_pages();
    assert_in_a_child(|| result == repeated("ROUND 1 ".repeat(20)));
    drop(result);
    (2..5).for_each(|round| drop(call(round)));
    assert_eq!((engine.stats().cpu_rows, card.ledger().violations), (0, 0));
}
