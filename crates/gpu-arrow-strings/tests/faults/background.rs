//! When `auto` starts the GPU, and that no call on host columns waits for it.

use arrow::array::StringArray;
use gpu_arrow_strings::*;
use simulated_driver::Ledger;

use crate::rig::{Rig, eventually};

/// A call that is slow on the CPU, with its answer checked.
fn costly_call(engine: &Engine, regex: &Regex, rows: usize) {
    let masked = regexp_replace(
        &engine.bind(&StringArray::from(vec!["a few words, déjà vu"; rows])),
        regex,
        "$1",
    );
    assert_eq!(masked.unwrap(), StringArray::from(vec!["a f w, d v"; rows]));
}

#[test]
fn a_little_work_never_starts_the_driver() {
    let rig = Rig::new();
    let (engine, word) = (rig.engine(Backend::Auto), Regex::new(r"(\w)\w+").unwrap());
    (0..3).for_each(|_| costly_call(&engine, &word, 200));
    let tiny = vec![arrow::array::record_batch!(("s", Utf8, ["a few words"])).unwrap(); 40];
    let has_question = contains(&expr::col("s"), "?").unwrap();
    assert!(!expr::Select::new().on(&engine).any(&has_question, &tiny).unwrap());
    assert_eq!(rig.card.ledger(), Ledger::default());
    assert_eq!(Vec::from_iter(engine.stats().cpu_reasons.into_keys()), [CpuReason::SmallCall]);
}

#[test]
fn small_batches_start_the_driver_and_go_on_while_it_hangs() {
    let rig = Rig::new();
    let (engine, word) = (rig.engine(Backend::Auto), Regex::new(r"(\w)\w+").unwrap());
    rig.card.hold(true);
    assert!(eventually(|| {
        costly_call(&engine, &word, 500);
        rig.card.hold(true)
    }));
    costly_call(&engine, &word, 500);
    assert!(
        engine.stats().gpu_rows == 0
            && engine.stats().cpu_reasons.contains_key(&CpuReason::GpuStarting)
    );

    rig.card.hold(false);
    assert!(eventually(|| {
        costly_call(&engine, &word, 500);
        engine.stats().gpu_rows > 0
    }));
    drop(engine);
    rig.assert_clean("after a start in the background");
}

#[test]
fn a_call_does_not_wait_for_a_kernel_that_its_rehearsal_did_not_reach() {
    let rig = Rig::new();
    let engine = rig.engine(Backend::Auto);
    let upper = |text: &str| {
        let result = to_upper(&engine.bind(&StringArray::from(vec![text; 5_000]))).unwrap();
        assert_eq!(result, StringArray::from(vec![text.to_uppercase(); 5_000]));
        engine.stats().gpu_rows
    };
    assert!(eventually(|| upper("déjà vu, déjà vu") > 0));

    // A character that changes width takes further kernels.
    rig.card.hold(true);
    let before = engine.stats().gpu_rows;
    assert!(eventually(|| upper("ﬁn, déjà vu, déjà") == before && rig.card.hold(true)));
    rig.card.hold(false);
    assert!(eventually(|| upper("ﬁn, déjà vu, déjà") > before));
}

/// A rehearsal takes only the first 256 KiB, which need fewer kernels than these columns do.
#[test]
fn a_kernel_that_no_rehearsal_reaches_is_compiled_too() {
    let rig = Rig::new();
    let engine = rig.engine(Backend::Auto);
    let upper = |last: &str| {
        let rows = || ["déjà vu, déjà vu"; 15_000].into_iter().chain([last]);
        let result = to_upper(&engine.bind(&StringArray::from_iter_values(rows()))).unwrap();
        assert_eq!(result, StringArray::from_iter_values(rows().map(str::to_uppercase)));
        engine.stats().gpu_rows
    };
    assert!(eventually(|| upper("fin") > 0));
    let before = engine.stats().gpu_rows;
    assert!(eventually(|| upper("ﬁn") > before));
}

#[test]
fn one_large_call_is_shared_between_the_back_ends() {
    let rig = Rig::new();
    let engine = rig.builder(Backend::Auto).cpu_threads(2).copy_threads(2).build().unwrap();
    engine.start_gpu().unwrap();
    let row = |number: usize| {
        (!number.is_multiple_of(11)).then(|| format!("{number} é {}", "ab".repeat(number % 900)))
    };
    let rows = StringArray::from_iter((0..45_000).map(row));
    let expected = StringArray::from_iter(rows.iter().map(|row| row.map(str::to_uppercase)));
    assert!(to_upper(&engine.bind(&rows)).unwrap() == expected);
    let stats = engine.stats();
    assert!(
        stats.gpu_rows > 0 && stats.cpu_rows > 0 && stats.gpu_rows + stats.cpu_rows == 45_000,
        "{stats}"
    );
}

#[test]
fn a_large_costly_call_is_prepared_from_its_first_chunk_on() {
    let rig = Rig::new();
    let engine = rig.engine(Backend::Auto);
    engine.start_gpu().unwrap();
    let rows = StringArray::from(vec!["no number ".repeat(100); 40_000]);
    let masked = regexp_replace(&engine.bind(&rows), &Regex::new(r"#\d+").unwrap(), "#");
    assert!(masked.unwrap() == rows);
    let reasons = engine.stats().cpu_reasons;
    assert!(reasons.contains_key(&CpuReason::GpuStarting), "{reasons:?}");
    assert!(!reasons.contains_key(&CpuReason::SmallCall), "{reasons:?}");
}
