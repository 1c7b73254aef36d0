//! Each fault at each driver call in turn, under `auto` and with the GPU demanded.

use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, BooleanArray, Int32Array, RecordBatch, StringArray, record_batch,
};
use arrow::error::Result;
use gpu_arrow_strings::expr::{Select, col};
use gpu_arrow_strings::*;
use simulated_driver::Fault;
use test_kit::{Call, Rows, rows_of};

use crate::harness::Check;
use crate::harness::calls::{self, Pattern};
use crate::harness::layout::Layout;
use crate::rig::Rig;

const FAULTS: [(Fault, &str); 6] = [
    (Fault::NoDevice, "CUDA_ERROR_NO_DEVICE"),
    (Fault::Busy, "CUDA_ERROR_DEVICE_UNAVAILABLE"),
    (Fault::DriverTooOld, "CUDA_ERROR_UNSUPPORTED_PTX_VERSION"),
    (Fault::OutOfMemory, "CUDA_ERROR_OUT_OF_MEMORY"),
    (Fault::Refused, "CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES"),
    (Fault::Poisoned, "CUDA_ERROR_ILLEGAL_ADDRESS"),
];

/// Makes some calls. It returns their error, and panics on a wrong answer.
type Work<'a> = &'a dyn Fn(&Engine) -> Result<()>;

struct Sweep<'a> {
    settings: fn(EngineBuilder) -> EngineBuilder,
    work: Work<'a>,
}

impl<'a> Sweep<'a> {
    /// Under this cap an engine starts with no reserve, which takes long to fill each time.
    fn of(work: Work<'a>) -> Self {
        Self { settings: |builder| builder.device_memory_limit(256 << 20), work }
    }

    /// Fails each call from the end of start-up to the engine's drop.
    fn run(&self) {
        for backend in [Backend::Auto, Backend::Gpu] {
            let rig = Rig::new();
            let engine = self.start(&rig, backend);
            let first = rig.calls();
            (self.work)(&engine).unwrap();
            assert!(engine.stats().gpu_rows > 0, "{backend:?}: {}", engine.stats());
            drop(engine);
            rig.assert_clean("with no fault");
            assert_eq!(rig.take_warnings(), [""; 0]);

            for call in first..rig.calls() {
                FAULTS.into_iter().for_each(|fault| self.inject(backend, call, fault));
            }
        }
    }

    fn start(&self, rig: &Rig, backend: Backend) -> Engine {
        let engine = (self.settings)(rig.builder(backend)).build().unwrap();
        // A demanded GPU is left to load its kernels under the faults.
        if backend == Backend::Auto {
            engine.start_gpu().unwrap();
        }
        engine
    }

    fn inject(&self, backend: Backend, call: u64, (fault, cause): (Fault, &str)) {
        let (rig, context) = (Rig::new(), format!("{fault:?} at call {call} under {backend:?}"));
        rig.card.fail_call(call, fault);
        let engine = self.start(&rig, backend);
        let outcome = (self.work)(&engine);
        let (struck, warnings) = (rig.calls() > call, rig.take_warnings());

        let reports = match (backend, outcome) {
            (Backend::Auto, Ok(())) => warnings,
            (Backend::Auto, Err(error)) => panic!("{context}: {error}"),
            (_, outcome) => {
                let reasons = engine.stats().cpu_reasons;
                assert!(!reasons.contains_key(&CpuReason::GpuUnavailable), "{context}");
                Vec::from_iter(outcome.err().map(|error| error.to_string()))
            }
        };
        match &reports[..] {
            // An allocation may be tried again, or be made in ordinary memory.
            [] => assert!(!struck || fault == Fault::OutOfMemory, "{context} went unreported"),
            [report] => assert!(report.contains(cause), "{context}: {report}"),
            more => panic!("{context} was reported more than once: {more:?}"),
        }
        if struck {
            check_next_call(&rig, &engine, fault, &context);
        }
        drop(engine);
        rig.assert_clean(&context);
    }
}

/// A passing fault leaves the GPU in use; a poisoned context is not tried again.
fn check_next_call(rig: &Rig, engine: &Engine, fault: Fault, context: &str) {
    let (calls, rows) = (rig.calls(), BooleanArray::from(vec![true, false]));
    let uploaded = engine.upload(&rows);
    match (fault, &uploaded) {
        (Fault::OutOfMemory | Fault::Refused, uploaded) => {
            assert!(uploaded.as_ref().is_ok_and(DeviceArray::is_on_gpu), "{context}: {uploaded:?}");
        }
        (Fault::Poisoned, uploaded) => {
            assert_eq!(uploaded.is_ok(), engine.backend() == Backend::Auto, "{context}");
            assert_eq!(rig.calls(), calls, "{context}: the driver was called again");
        }
        _ => {}
    }
    if let Ok(uploaded) = uploaded {
        assert_eq!(uploaded.download().unwrap(), rows, "{context}");
    }
    assert_eq!(rig.take_warnings(), [""; 0], "{context}");
}

/// Runs `call` on host batches.
fn from_host(engine: &Engine, call: &Call, check: &Check, batches: &[ArrayRef]) -> Result<()> {
    let types = Vec::from_iter(batches.iter().map(Array::data_type));
    check.verify(&types, &types, Ok(calls::fetch(call, [&engine.bind(batches)])?));
    Ok(())
}

#[test]
fn start_up() {
    let rows = StringArray::from(vec!["straße"]);
    let healthy = Rig::new();
    let _engine = healthy.engine(Backend::Gpu);
    assert!(healthy.calls() > 0);
    for (call, (fault, cause)) in (0..healthy.calls()).flat_map(|n| FAULTS.map(|f| (n, f))) {
        let context = format!("{fault:?} at call {call}");
        let [demanding, lenient] = [(); 2].map(|()| Rig::new());
        demanding.card.fail_call(call, fault);
        let error = demanding.builder(Backend::Gpu).build().expect_err(&context).to_string();
        assert!(error.contains(cause), "{context}: {error}");
        demanding.assert_clean(&context);

        lenient.card.fail_call(call, fault);
        let engine = lenient.engine(Backend::Auto);
        for _ in 0..2 {
            let upper = to_upper(&engine.upload(&rows).unwrap()).unwrap();
            assert_eq!(upper.download().unwrap().value(0), "STRASSE", "{context}");
        }
        assert_eq!(engine.stats().cpu_reasons, [(CpuReason::GpuUnavailable, 2)].into());
        assert!(engine.gpu_error().unwrap().contains(cause), "{context}");
        let warnings = lenient.take_warnings();
        assert!(matches!(&warnings[..], [one] if one.contains(cause)), "{context}: {warnings:?}");
        lenient.assert_clean(&context);
    }
}

#[test]
fn a_host_call_that_gives_strings() {
    let (rows, call) =
        ([rows_of(vec!["aab é ab".repeat(10); 180]), vec![None]].concat(), swap_groups());
    let (check, batches) = (Check::new(&call, &rows), [Layout::PLAIN.build(&rows)]);
    // `auto` takes the GPU at once only for a pattern whose automata are built.
    from_host(&Rig::new().engine(Backend::Gpu), &call, &check, &batches).unwrap();
    Sweep::of(&|engine| from_host(engine, &call, &check, &batches)).run();
}

#[test]
fn batches_that_stream_through_a_small_cap_on_several_threads() {
    let rows = rows_of((0..24).map(|row| ["ab", "é"][row % 2].repeat(10 << 10)));
    let batches = Vec::from_iter(rows.chunks(11).map(|rows| Layout::PLAIN.build(rows)));
    let call = calls::search("like", "ab%");
    let check = Check::new(&call, &rows);
    let settings = |builder: EngineBuilder| builder.device_memory_limit(1 << 20).copy_threads(2);
    Sweep { settings, work: &|engine| from_host(engine, &call, &check, &batches) }.run();
}

fn swap_groups() -> Call {
    Pattern::new("(a+)(b)").replacing("$2$1")
}

/// Runs `call` on an uploaded column.
fn sweep_uploaded(layout: Layout, rows: &Rows, call: Call) {
    let (check, array) = (Check::new(&call, rows), layout.build(rows));
    let work = |engine: &Engine| {
        let column = engine.upload(&array)?;
        check.verify(&layout, &[column.data_type()], Ok(calls::fetch(&call, [&column])?));
        Ok(())
    };
    Sweep::of(&work).run();
}

fn few_rows() -> Rows {
    [rows_of(["aab é", "", "Straße ab, and more than a view holds"]), vec![None]].concat()
}

#[test]
fn a_case_change_of_views() {
    sweep_uploaded(Layout::ALL[5], &few_rows(), Call::of("to_upper"));
}

#[test]
fn a_replace_with_groups() {
    sweep_uploaded(Layout::PLAIN, &few_rows(), swap_groups());
}

#[test]
fn a_split() {
    sweep_uploaded(Layout::ALL[3], &few_rows(), calls::search("split", "ab"));
}

#[test]
fn a_filter_and_a_row_that_is_left_to_the_cpu() {
    let rows = [few_rows(), rows_of([format!("={}", "ab".repeat(300)), "=ab".into()])].concat();
    let blow_up = Pattern::new("=(?:ab?)*a[ab]{30}");
    sweep_uploaded(Layout::PLAIN, &rows, blow_up.call("regexp_is_match"));
}

#[test]
fn a_chain() {
    let rows = StringArray::from(vec![Some("GET /a"), None, Some("POST /b"), Some("post /c")]);
    let work = |engine: &Engine| {
        let lower = to_lower(&engine.upload(&rows)?)?;
        let wanted = and(&starts_with(&lower, "post")?, &not(&ends_with(&lower, "c")?)?)?;
        assert_eq!(true_count(&wanted)?, 1);
        assert_eq!(filter(&lower, &wanted)?.download()?, StringArray::from(vec!["post /b"]));
        Ok(())
    };
    Sweep::of(&work).run();
}

#[test]
fn a_select() {
    let number = text::parse_int(&text::split_part(&col("line"), " ", -1).unwrap()).unwrap();
    let select = Select::new()
        .filter(ops::gt_eq(&number, 400).unwrap())
        .output("status", number)
        .output("line", to_upper(&col("line")).unwrap())
        .output("id", col("id"));
    // The zeros are past a kernel's limit of work, and the rest makes `auto` take the GPU.
    let (slow, long) = (format!("put {}500", "0".repeat(2_000)), "-".repeat(100_000));
    let lines = [Some("get 200"), None, Some(&slow), Some("é 404"), Some(&long)];
    let batch =
        record_batch!(("id", Int8, [1, 2, 3, 4, 5]), ("line", Utf8, lines.to_vec())).unwrap();
    let upper = vec![slow.to_uppercase(), "É 404".into()];
    let expected =
        record_batch!(("status", Int64, [500, 404]), ("line", Utf8, upper), ("id", Int8, [3, 4]))
            .unwrap();
    let work = |engine: &Engine| {
        let results: Vec<RecordBatch> =
            select.clone().on(engine).run(&[batch.slice(0, 3), batch.slice(3, 2)])?;
        assert_eq!(results, [expected.slice(0, 1), expected.slice(1, 1)]);
        Ok(())
    };
    Sweep::of(&work).run();
}

#[test]
fn reductions() {
    let numbers: ArrayRef = Arc::new(Int32Array::from(vec![Some(3), None, Some(7)]));
    let rows = arrow::array::record_batch!(("s", Utf8, ["a", "b"])).unwrap();
    let strict = ReduceOptions::default().with_skip_nulls(false);
    let work = |engine: &Engine| {
        assert_eq!(any(&engine.bind(&numbers))?, Some(true));
        assert_eq!(all_with_options(&engine.upload(&numbers)?, &strict)?, None);
        assert!(expr::Select::new().on(engine).any(&starts_with(&expr::col("s"), "b")?, &rows)?);
        Ok(())
    };
    // This one has the reserve.
    Sweep { settings: |builder| builder, work: &work }.run();
}
