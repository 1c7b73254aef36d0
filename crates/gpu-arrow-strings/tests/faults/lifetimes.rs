//! Results and columns that outlive their engine, or its card.

use std::thread;

use arrow::array::{BooleanArray, StringArray};
use gpu_arrow_strings::*;
use simulated_driver::Fault;

use crate::harness::on_threads;
use crate::rig::{Rig, eventually};

fn repeated(text: &str) -> StringArray {
    StringArray::from(vec![text; 20_000])
}

/// A result whose memory has been reused, and so pinned.
pub fn pinned_result(engine: &Engine) -> StringArray {
    let call = || to_upper(&engine.bind(&repeated("a row of some text"))).unwrap();
    drop(call());
    let (staging, result) = (engine.stats().pinned_bytes, call());
    assert!(eventually(|| engine.stats().pinned_bytes >= staging + result.value_data().len()));
    result
}

#[test]
fn results_that_are_kept_are_never_pinned() {
    let rig = Rig::new();
    let (engine, rows) = (rig.engine(Backend::Gpu), repeated("a row of some text"));
    let call = || to_upper(&engine.bind(&rows)).unwrap();
    let (first, staging) = (call(), engine.stats().pinned_bytes);
    let more = [call(), call(), call()];
    assert_eq!(engine.stats().pinned_bytes, staging);
    drop(engine);
    rig.assert_clean("with the results alive");
    assert!(more.iter().all(|result| *result == first && result.value(7) == "A ROW OF SOME TEXT"));
}

#[test]
fn a_result_is_dropped_on_another_thread_after_the_engine() {
    let rig = Rig::new();
    let engine = rig.engine(Backend::Gpu);
    let last_row = pinned_result(&engine).slice(19_999, 1);
    drop(engine);
    assert!(rig.card.ledger().live_objects > 0, "the result is in pinned memory");

    thread::spawn(move || assert_eq!(last_row.value(0), "A ROW OF SOME TEXT")).join().unwrap();
    rig.assert_clean("after the result's drop");
}

#[test]
fn a_column_is_used_on_another_thread_after_the_engine() {
    let rig = Rig::new();
    let column = rig.engine(Backend::Gpu).upload(&repeated("maß")).unwrap();
    let upper = thread::spawn(move || to_upper(&column).unwrap()).join().unwrap();
    assert!(upper.is_on_gpu());
    assert_eq!(upper.download().unwrap(), repeated("MASS"));

    thread::spawn(move || drop(upper)).join().unwrap();
    rig.assert_clean("after the columns' drops");
}

#[test]
fn results_that_nobody_waits_for_are_not_freed_under_their_kernels() {
    let rig = Rig::new();
    let column = rig.engine(Backend::Gpu).upload(&StringArray::from(vec!["a b"; 50])).unwrap();
    let mask = not(&contains(&to_upper(&column).unwrap(), "A").unwrap()).unwrap();
    drop((split(&column, " ").unwrap(), column, mask));
    rig.assert_clean("with no download");
}

#[test]
fn thirty_two_threads_lose_their_card_and_log_it_once() {
    let rig = Rig::new();
    let engine = rig.builder(Backend::Auto).copy_threads(4).build().unwrap();
    engine.start_gpu().unwrap();
    rig.card.fail_call(rig.calls() + 300, Fault::Poisoned);
    on_threads(32, |thread| {
        for round in 0..4 {
            let column = engine.upload(&StringArray::from(vec![format!("é{thread} {round}")]));
            let upper = to_upper(&column.unwrap()).unwrap().download().unwrap();
            assert_eq!(upper.value(0), format!("É{thread} {round}"));
        }
    });
    let stats = engine.stats();
    assert!(stats.cpu_rows > 0 && stats.gpu_rows + stats.cpu_rows == 32 * 4, "{stats}");
    assert_eq!(rig.take_warnings().len(), 1);
    drop(engine);
    rig.assert_clean("after the threads");
}

#[test]
fn a_fault_that_comes_back_is_logged_once() {
    let rig = Rig::new();
    let (engine, rows) = (rig.engine(Backend::Auto), StringArray::from(vec!["a"]));
    let column = engine.upload(&rows).unwrap();
    assert_eq!(column.download().unwrap(), rows);
    for _ in 0..3 {
        let call = rig.calls();
        rig.card.fail_call(call, Fault::Refused);
        assert_eq!(column.download().unwrap(), rows);
        assert!(rig.calls() > call);
    }
    assert_eq!(rig.take_warnings().len(), 1);
}

/// The last of a chain of calls, each of which uses the one before twice, with its card lost.
fn lost_after(rig: &Rig, calls: usize) -> DeviceArray<BooleanArray> {
    let first = rig.engine(Backend::Auto).upload(&BooleanArray::from(vec![true])).unwrap();
    let last = (0..calls).fold(first, |mask, _| not(&mask).unwrap());
    rig.card.fail_call(rig.calls(), Fault::Poisoned);
    last
}

#[test]
fn a_lost_column_is_made_again_from_a_chain_of_256_calls() {
    for calls in [255, 256] {
        let rig = Rig::new();
        let mask = lost_after(&rig, calls).download().unwrap();
        assert_eq!(mask, BooleanArray::from(vec![calls == 256]));
        assert_eq!(rig.take_warnings().len(), 1);
    }
}

#[test]
fn a_column_that_was_filtered_by_its_own_masks_is_made_again() {
    let rig = Rig::new();
    let first = rig.engine(Backend::Auto).upload(&StringArray::from(vec!["ab", "b", "a"])).unwrap();
    let last =
        (0..128).fold(first, |rows, _| filter(&rows, &contains(&rows, "a").unwrap()).unwrap());
    rig.card.fail_call(rig.calls(), Fault::Poisoned);
    assert_eq!(last.download().unwrap(), StringArray::from(vec!["ab", "a"]));
    assert_eq!(rig.take_warnings().len(), 1);
}

#[test]
fn a_lost_column_from_a_longer_chain_is_an_error() {
    let rig = Rig::new();
    let error = lost_after(&rig, 257).download().unwrap_err().to_string();
    assert!(error.contains("ILLEGAL_ADDRESS") && error.contains("too many to repeat"), "{error}");
    rig.assert_clean("after the loss");
}
