//! Results and columns that outlive their engine, or its card.

use std::thread;

use arrow::array::{BooleanArray, StringArray};
use gpu_arrow_strings::*;
use simulated_driver::Fault;

use crate::harness::on_threads;
use crate::rig::Rig;

fn repeated(text: &str) -> StringArray {
    StringArray::from(vec![text; 20_000])
}

#[test]
fn a_result_is_dropped_on_another_thread_after_the_engine() {
    let rig = Rig::new();
    let engine = rig.engine(Backend::Gpu);
    let last_row =
        to_upper(&engine.bind(&repeated("a row of some text"))).unwrap().slice(19_999, 1);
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

#[test]
fn a_lost_column_too_costly_to_make_again_is_an_error() {
    let rig = Rig::new();
    let first = rig.engine(Backend::Auto).upload(&BooleanArray::from(vec![true])).unwrap();
    let last = (0..40).fold(first, |mask, _| and(&mask, &mask).unwrap());
    rig.card.fail_call(rig.calls(), Fault::Poisoned);
    let error = last.download().unwrap_err().to_string();
    assert!(error.contains("ILLEGAL_ADDRESS") && error.contains("too many to repeat"), "{error}");
    drop(last);
    rig.assert_clean("after the loss");
}
