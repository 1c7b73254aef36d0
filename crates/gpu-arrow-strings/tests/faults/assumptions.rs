//! What other libraries and processes may do to the card.

use arrow::array::StringArray;
use gpu_arrow_strings::*;
use simulated_driver::Fault;

use crate::harness::assert_refused;
use crate::lifetimes::pinned_result;
use crate::rig::{Rig, eventually};

fn rows() -> StringArray {
    StringArray::from(vec!["maß"])
}

#[test]
fn every_code_that_poisons_the_context_ends_its_use() {
    for fault in
        [Fault::Contained, Fault::TensorMemoryLeak, Fault::ClientTerminated, Fault::ExternalDevice]
    {
        let rig = Rig::new();
        let engine = rig.engine(Backend::Gpu);
        rig.card.fail_call(rig.calls(), fault);
        assert_refused(to_upper(&engine.bind(&rows())), "poisoned");
        let calls = rig.calls();
        assert_refused(to_upper(&engine.bind(&rows())), "poisoned");
        assert_eq!(rig.calls(), calls, "{fault:?}");
    }
}

#[test]
fn a_card_that_was_busy_or_full_at_the_start_is_tried_again() {
    for (fault, is_asked) in [(Fault::Busy, false), (Fault::Busy, true), (Fault::OutOfMemory, true)]
    {
        let rig = Rig::new();
        rig.card.fail_call(0, fault);
        let engine = rig.engine(Backend::Auto);
        let is_on_gpu = || engine.upload(&rows()).unwrap().is_on_gpu();
        assert!(!is_on_gpu());
        if is_asked {
            engine.start_gpu().unwrap();
        }
        assert!(eventually(is_on_gpu), "{fault:?}");
    }
}

#[test]
fn results_outlive_a_reset_of_the_context_and_a_new_engine_works() {
    let rig = Rig::new();
    let (demanding, lenient) = (rig.engine(Backend::Gpu), rig.engine(Backend::Auto));
    let (result, column) =
        (pinned_result(&demanding), to_upper(&lenient.upload(&rows()).unwrap()).unwrap());
    rig.card.reset();

    assert_eq!(result.value(19_999), "A ROW OF SOME TEXT");
    assert_refused(to_upper(&demanding.bind(&rows())), "reset");
    assert_eq!(column.download().unwrap().value(0), "MASS");
    assert_eq!(to_upper(&rig.engine(Backend::Gpu).bind(&rows())).unwrap().value(0), "MASS");
}

#[test]
fn another_threads_capture_of_a_graph_is_left_alone() {
    let rig = Rig::new();
    rig.card.begin_capture();
    assert_eq!(to_upper(&rig.engine(Backend::Gpu).bind(&rows())).unwrap().value(0), "MASS");
    rig.assert_clean("during a capture");
}
