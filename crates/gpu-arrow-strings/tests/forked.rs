//! A forked child has neither the parent's threads nor its CUDA context. One test, so that no
//! other thread holds a lock at the fork.

use arrow::array::StringArray;
use gpu_arrow_strings::{Backend, Engine, contains, true_count};

#[test]
fn a_forked_child_finishes_on_its_own_thread() {
    simulated_driver::load();
    let engine = Engine::builder().backend(Backend::Auto).cpu_threads(2).build().unwrap();
    let rows = StringArray::from(["hello world", "goodbye"].repeat(15_000));
    let on_host = || contains(&engine.bind(&rows), "world").map(|mask| mask.true_count());
    let uploaded = engine.upload(&rows).unwrap();
    assert!(uploaded.is_on_gpu());
    assert_eq!(on_host().unwrap(), 15_000);

    // SAFETY: the pool's threads are idle, and the child leaves through `_exit`.
    let child = unsafe { libc::fork() };
    if child == 0 {
        // SAFETY: a plain system call, which turns a hang into a failure.
        unsafe { libc::alarm(60) };
        let on_device = contains(&uploaded, "world").and_then(|mask| true_count(&mask));
        let right = matches!((on_host(), on_device), (Ok(15_000), Ok(15_000)));
        let explained = engine.gpu_error().is_some_and(|cause| cause.contains("forked"));
        // SAFETY: it ends the child without running the parent's handlers.
        unsafe { libc::_exit(i32::from(!(right && explained))) };
    }
    let mut status = -1;
    // SAFETY: the pointer is to a live local.
    assert_eq!(unsafe { libc::waitpid(child, &mut status, 0) }, child);
    assert_eq!(status, 0);
}
