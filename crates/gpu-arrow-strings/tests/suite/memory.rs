//! The caps on device and pinned memory, and many threads on one engine.

use arrow::array::{Array, StringArray};
use gpu_arrow_strings::{Backend, CpuReason, Engine, list_functions, to_upper};
use test_kit::{Call, rows_of};

use crate::harness::calls;
use crate::harness::case::Case;
use crate::harness::layout::Layout;
use crate::harness::settings::{SETTINGS, rng};
use crate::harness::text::{self, ASCII, MIXED, pick};
use crate::harness::{Check, Tester, assert_refused, builder, on_threads};

const MIB: usize = 1 << 20;

on_both_back_ends!(thirty_two_threads_share_an_engine);

/// With as many copy threads as a large machine has, since they share the cap.
fn with_device_cap(cap: usize, test: impl FnOnce(&Tester)) {
    Tester::run(builder(Backend::Gpu).device_memory_limit(cap).copy_threads(16), |t| {
        test(t);
        assert!(t.engine.stats().device_bytes <= cap, "{:?}", t.engine.stats());
    });
}

fn column(bytes: usize) -> StringArray {
    StringArray::from(vec!["ab".repeat(512); bytes / 1024])
}

#[test]
fn a_column_larger_than_the_device_cap_streams_through_it() {
    let rng = &mut rng(0);
    for (cap, layout) in [MIB, 2 * MIB, 4 * MIB].into_iter().zip(Layout::UNPACKED) {
        let rows = text::short_rows(rng, if cap == MIB { MIXED } else { ASCII }, cap / 150, 400);
        assert!(rows.iter().flatten().map(String::len).sum::<usize>() > cap);
        let calls = match cap {
            MIB => calls::of_every_result_kind(),
            _ => vec![Call::of("to_upper"), calls::search("contains", "abc")],
        };
        with_device_cap(cap, |t| t.check_batches(&[layout.build(&rows)], &rows, &calls));
    }
}

#[test]
fn a_result_larger_than_the_device_cap_streams_through_it() {
    let rows = rows_of((0..500).map(|row| format!("{row} a, a")));
    let grow = [calls::replacing("a", &"é".repeat(1_000))];
    with_device_cap(MIB, |t| t.check_batches(&[Layout::PLAIN.build(&rows)], &rows, &grow));
}

#[test]
fn a_row_larger_than_the_device_cap_is_an_error_that_names_the_cap() {
    let rows = StringArray::from(vec!["a", &"é".repeat(MIB), "b"]);
    with_device_cap(MIB, |t| {
        assert_refused(to_upper(&t.engine.bind(&rows)), "device_memory_limit of 1048576");
        assert_eq!(to_upper(&t.engine.bind(&rows.slice(2, 1))).unwrap().value(0), "B");
    });
}

#[test]
fn a_row_that_cannot_fit_is_not_tried_in_ever_smaller_chunks() {
    let rows = [vec!["a".repeat(100); 2_000], vec!["a".repeat(5 * MIB)]].concat();
    let engine = builder(Backend::Gpu).device_memory_limit(4 * MIB).build().unwrap();
    assert_refused(to_upper(&engine.bind(&StringArray::from(rows))), "device_memory_limit");
    // Twice the short rows, with their offsets and padding.
    assert!(engine.stats().uploaded_bytes <= 2 * 2_000 * 105, "{:?}", engine.stats());
}

#[test]
fn thirty_two_threads_stream_through_one_device_cap() {
    let rows = rows_of(vec!["ab".repeat(512); 256]);
    let batches = [Layout::PLAIN.build(&rows)];
    let calls = [Call::of("to_upper")];
    with_device_cap(MIB, |t| on_threads(32, |_| t.check_batches(&batches, &rows, &calls)));
}

#[test]
fn an_upload_larger_than_the_device_cap_is_an_error_or_stays_on_the_host() {
    let (large, small) = (column(2 * MIB), column(MIB / 16));
    let [demanding, lenient] = [Backend::Gpu, Backend::Auto]
        .map(|backend| builder(backend).device_memory_limit(MIB).build().unwrap());
    assert_refused(demanding.upload(&large), "device_memory_limit");

    let upper = to_upper(&lenient.upload(&large).unwrap()).unwrap();
    assert_eq!(upper.download().unwrap().value(2_047), "AB".repeat(512));
    assert_eq!(lenient.stats().cpu_reasons, [(CpuReason::GpuUnavailable, 2_048)].into());

    for engine in [demanding, lenient] {
        // Together these exceed the cap, so each must give its room back.
        (0..40).for_each(|_| assert!(engine.upload(&small).unwrap().is_on_gpu()));
    }
}

#[test]
fn past_the_pinned_cap_results_go_to_ordinary_memory() {
    let rows = column(MIB / 4);
    for cap in [0, MIB] {
        Tester::run(builder(Backend::Gpu).pinned_memory_limit(cap), |t| {
            let results = Vec::from_iter((0..8).map(|_| to_upper(&t.engine.bind(&rows)).unwrap()));
            let pinned = t.engine.stats().pinned_bytes;
            assert!(pinned <= cap && (pinned > 0) == (cap > 0), "{pinned} bytes under {cap}");
            let expected = StringArray::from(vec!["AB".repeat(512); rows.len()]);
            assert!(results.iter().all(|result| *result == expected));
        });
    }
}

#[test]
fn repeated_calls_hold_no_more_memory() {
    let held = |engine: &Engine| (engine.stats().device_bytes, engine.stats().pinned_bytes);
    let rows = text::short_rows(&mut rng(0), MIXED, 100, 40);
    // A larger cap would have a reserve, in which a leak could hide.
    Tester::run(builder(Backend::Gpu).copy_threads(1).device_memory_limit(256 * MIB), |t| {
        let rounds = (0..8).map(|_| {
            t.check_in(Layout::PLAIN, &rows, &calls::of_every_result_kind());
            held(&t.engine)
        });
        let rounds = Vec::from_iter(rounds);
        assert_eq!(rounds[3..], [rounds[3]; 5]);
    });
}

#[test]
fn the_first_call_after_start_gpu_finds_its_device_memory_ready() {
    let (rows, builder) = (column(MIB), builder(Backend::Gpu).device_memory_limit(4096 * MIB));
    let pools = std::env::var("GPU_ARROW_STRINGS_POOLING").as_deref() != Ok("off");
    Tester::run(builder, |t| {
        let (before, uploaded) = (t.engine.stats().device_bytes, t.engine.upload(&rows).unwrap());
        assert_eq!(t.engine.stats().device_bytes == before, pools);
        assert_eq!(to_upper(&uploaded).unwrap().download().unwrap().value(9), "AB".repeat(512));
    });
}

/// Between them the threads call every function, and all of them read one uploaded column.
fn thirty_two_threads_share_an_engine(t: &Tester) {
    let shared_rows = text::short_rows(&mut rng(99), MIXED, 100, 40);
    let shared = t.upload(&Layout::PLAIN.build(&shared_rows));
    on_threads(32, |thread| {
        let rng = &mut rng(thread as u64);
        let own = list_functions().iter().cycle().skip(thread).step_by(32);
        for function in own.take(list_functions().len().div_ceil(32) * SETTINGS.scale) {
            let count = pick(rng, &[1, 40, 300]);
            Case::generate(rng, function, count).check(t);
            let call = rng.choice(calls::of_text()).unwrap();
            let results = calls::fetch(call, [&shared]);
            Check::new(call, &shared_rows).verify(&thread, &[shared.data_type()], results);
        }
    });
}
