//! Runs calls on one back end, compares them with the references, and checks who answered.

pub mod calls;
pub mod case;
pub mod columns;
pub mod foreign;
pub mod layout;
pub mod patterns;
pub mod settings;
pub mod text;

use std::fmt::Debug;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use arrow::array::{Array, ArrayRef, RecordBatch, new_empty_array};
use arrow::datatypes::DataType;
use arrow::error::Result;
use fastrand::Rng;
use gpu_arrow_strings::expr::Select;
use gpu_arrow_strings::{Backend, DeviceArray, Engine, EngineBuilder, Stats, list_functions};
use test_kit::{Call, Operand, Value, first_difference, forms, shorten, values_of};

use calls::fetch;
use case::{Case, holds_text, promised_type};
use layout::Layout;
use settings::SETTINGS;

/// Makes `cpu::name` and `gpu::name` tests of each `fn name(&Tester)`.
macro_rules! on_both_back_ends {
    ($($test:ident),* $(,)?) => {
        on_both_back_ends!(@ cpu, Cpu, builder, $($test),*);
        on_both_back_ends!(@ gpu, Gpu, builder, $($test),*);
    };
    (@ $module:ident, $backend:ident, $builder:ident, $($test:ident),*) => {
        mod $module {
            use gpu_arrow_strings::Backend;
            use crate::harness::{Tester, $builder};
            $(
                #[test]
                fn $test() {
                    Tester::run($builder(Backend::$backend), super::$test);
                }
            )*
        }
    };
}

/// As `on_both_back_ends`, on engines from [`small_chunks`].
macro_rules! in_small_chunks {
    ($($test:ident),* $(,)?) => {
        mod small_chunks {
            use super::{$($test),*};
            on_both_back_ends!(@ cpu, Cpu, small_chunks, $($test),*);
            on_both_back_ends!(@ gpu, Gpu, small_chunks, $($test),*);
        }
    };
}

/// Settings for an engine on the driver under test.
pub fn builder(backend: Backend) -> EngineBuilder {
    settings::choose_driver();
    Engine::builder().backend(backend)
}

/// Settings under which a megabyte is several chunks, on several threads, on any machine.
pub fn small_chunks(backend: Backend) -> EngineBuilder {
    builder(backend).device_memory_limit(4 << 20).copy_threads(4).cpu_threads(4)
}

/// What an engine did during some work.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cost {
    pub rows: usize,
    pub cpu_rows: usize,
    pub uploaded: usize,
    pub downloaded: usize,
}

/// A fresh engine for one test.
pub struct Tester {
    pub engine: Engine,
    allowed_cpu_share: Mutex<f64>,
    /// The first call during which a demanded GPU left rows to the CPU.
    first_fallback: Mutex<Option<String>>,
}

impl Tester {
    /// Runs `test`, then fails unless the demanded back end gave the answers.
    pub fn run(builder: EngineBuilder, test: impl FnOnce(&Self)) {
        let tester = Self {
            engine: builder.build().expect("the engine starts"),
            allowed_cpu_share: Mutex::new(0.0),
            first_fallback: Mutex::default(),
        };
        if tester.on_gpu() {
            let card = tester.engine.start_gpu().unwrap();
            let simulated = card.to_lowercase().contains("simulated");
            assert_eq!(simulated, !SETTINGS.real_driver, "the card is {card:?}");
        }
        test(&tester);

        let stats = tester.engine.stats();
        let all_rows = (stats.gpu_rows + stats.cpu_rows) as f64;
        let answered = match tester.on_gpu() {
            true => stats.cpu_rows as f64 <= *tester.allowed_cpu_share.lock().unwrap() * all_rows,
            false => stats.gpu_rows == 0,
        };
        let first = tester.first_fallback.lock().unwrap();
        assert!(all_rows > 0.0 && answered, "wrong back end: {stats}; first in {first:?}");
    }

    pub fn on_gpu(&self) -> bool {
        self.engine.backend() == Backend::Gpu
    }

    /// Lets a demanded GPU leave this share of the test's rows to the CPU.
    pub fn allow_cpu_share(&self, share: f64) {
        *self.allowed_cpu_share.lock().unwrap() = share;
    }

    /// Runs `work`, while no other thread uses the engine.
    pub fn measure<T>(&self, work: impl FnOnce() -> Result<T>) -> (T, Cost) {
        let (before, result, after) = (self.engine.stats(), work().unwrap(), self.engine.stats());
        let growth = |count: fn(&Stats) -> u64| (count(&after) - count(&before)) as usize;
        let cost = Cost {
            rows: growth(|stats| stats.gpu_rows + stats.cpu_rows),
            cpu_rows: growth(|stats| stats.cpu_rows),
            uploaded: growth(|stats| stats.uploaded_bytes),
            downloaded: growth(|stats| stats.downloaded_bytes),
        };
        (result, cost)
    }

    pub fn select(&self) -> Select {
        Select::new().on(&self.engine)
    }

    /// Runs `trial` on all cores, `times` the scale, each time with a generator of its own.
    pub fn repeat(&self, times: usize, trial: impl Fn(&mut Rng) + Sync) {
        /// Ends the other threads' loops when one fails.
        struct Stop<'a>(&'a AtomicUsize);
        impl Drop for Stop<'_> {
            fn drop(&mut self) {
                self.0.store(usize::MAX / 2, Ordering::Relaxed);
            }
        }
        let next = AtomicUsize::new(0);
        on_threads(thread::available_parallelism().unwrap().get(), |_| {
            let _stop = Stop(&next);
            let numbers = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            for number in numbers.take_while(|number| *number < times * SETTINGS.scale) {
                trial(&mut settings::rng(number as u64));
            }
        });
    }

    /// Checks the calls on `rows` in a layout picked at random.
    pub fn check(&self, rng: &mut Rng, rows: &[Option<String>], calls: &[Call]) {
        self.check_in(Layout::random(rng), rows, calls);
    }

    pub fn check_in(&self, layout: Layout, rows: &[Option<String>], calls: &[Call]) {
        self.check_array(&layout, &layout.build(rows), rows, calls);
    }

    /// Checks the calls on `array`, which holds `rows`, from host memory and uploaded.
    pub fn check_array(
        &self,
        layout: &dyn Debug,
        array: &ArrayRef,
        rows: &[Option<String>],
        calls: &[Call],
    ) {
        let uploaded = self.upload(array);
        for call in calls {
            let check = Check::new(call, rows);
            let on_host = fetch(call, [&self.engine.bind(array)]);
            check.verify(&("host", layout), &[array.data_type()], on_host);
            check.verify(&("uploaded", layout), &[uploaded.data_type()], fetch(call, [&uploaded]));
            self.note_fallback(|| shorten(&format!("{call:?} on {layout:?}")));
        }
    }

    /// Checks every function of the catalogue, in each way that it takes strings, on those of `text`.
    /// A function that takes none gets other columns of as many rows.
    pub fn check_catalogue(&self, rng: &mut Rng, text: &ArrayRef) {
        for function in list_functions() {
            for (number, form) in forms(function).iter().enumerate() {
                if number == 0 || (!form.on_items && form.sorts.iter().any(holds_text)) {
                    Case::around(rng, function, &form.sorts, text).check(self);
                }
            }
        }
    }

    fn note_fallback(&self, describe: impl FnOnce() -> String) {
        if self.on_gpu() && self.engine.stats().cpu_rows > 0 {
            self.first_fallback.lock().unwrap().get_or_insert_with(describe);
        }
    }

    /// Checks the calls on host `batches`, which together hold `rows`, all passed at once.
    pub fn check_batches(&self, batches: &[ArrayRef], rows: &[Option<String>], calls: &[Call]) {
        let types: Vec<&DataType> = batches.iter().map(Array::data_type).collect();
        let lengths = |arrays: &[ArrayRef]| arrays.iter().map(Array::len).collect::<Vec<_>>();
        for call in calls {
            let results = fetch(call, [&self.engine.bind(batches)]);
            if let Ok(results) = &results {
                assert_eq!(lengths(results), lengths(batches), "batch lengths of {call:?}");
            }
            Check::new(call, rows).verify(&("batches", &types), &types, results);
        }
    }

    pub fn upload(&self, array: &ArrayRef) -> DeviceArray<ArrayRef> {
        let uploaded = self.engine.upload(array).expect("the upload works");
        assert_eq!(uploaded.is_on_gpu(), self.on_gpu());
        uploaded
    }
}

/// A call on some rows, and what it must give.
pub struct Check<'a> {
    call: &'a Call,
    rows: &'a [Option<String>],
    expected: Vec<Value>,
}

impl<'a> Check<'a> {
    pub fn new(call: &'a Call, rows: &'a [Option<String>]) -> Self {
        Self { call, rows, expected: calls::expected(call, rows) }
    }

    /// Panics unless `results` are right for batches of the types in `inputs`.
    pub fn verify(&self, input: &dyn Debug, inputs: &[&DataType], results: Result<Vec<ArrayRef>>) {
        let context = || {
            let [call, input] = [format!("{:?}", self.call), format!("{input:?}")];
            let (call, input, rows) = (shorten(&call), shorten(&input), self.rows.len());
            format!("{call} on {rows} rows, {input}, {:?}", *SETTINGS)
        };
        let results = results.unwrap_or_else(|error| panic!("{}: {error}", context()));
        let mut actual = Vec::with_capacity(self.rows.len());
        for (result, input) in results.iter().zip(inputs) {
            let promised =
                promised_type(self.call, &[Operand::Column(new_empty_array(input))], true);
            assert_eq!(*result.data_type(), promised, "{}", context());
            assert_eq!(result.null_count(), result.logical_null_count(), "{}", context());
            let read = std::panic::AssertUnwindSafe(|| values_of(result));
            let values = std::panic::catch_unwind(read);
            actual.extend(values.unwrap_or_else(|_| panic!("{}: an invalid array", context())));
        }
        if let Some((row, difference)) = first_difference(&actual, &self.expected) {
            let before: usize = self.rows.iter().take(row).flatten().map(String::len).sum();
            let text = shorten(&format!("{:?}", self.rows.get(row).and_then(Option::as_ref)));
            panic!("{}: {difference}\n   input: {text}, after {before} bytes", context());
        }
    }
}

/// Runs `work` on this many threads at once, and fails if one does.
pub fn on_threads(threads: usize, work: impl Fn(usize) + Sync) {
    thread::scope(|scope| {
        for number in 0..threads {
            let work = &work;
            scope.spawn(move || work(number));
        }
    });
}

/// Every column is nullable, so that batches of the same types have one schema.
pub fn batch_of<'a>(columns: impl IntoIterator<Item = (&'a str, ArrayRef)>) -> RecordBatch {
    let columns = columns.into_iter().map(|(name, column)| (name, column, true));
    RecordBatch::try_from_iter_with_nullable(columns).unwrap()
}

/// The rows of one column of several batches.
pub fn column_values(batches: &[RecordBatch], name: &str) -> Vec<Value> {
    batches.iter().flat_map(|batch| values_of(&batch[name])).collect()
}

#[track_caller]
pub fn assert_values(actual: &dyn Array, expected: &[Value], context: &dyn Debug) {
    assert_same(&values_of(actual), expected, context);
}

#[track_caller]
pub fn assert_same(actual: &[Value], expected: &[Value], context: &dyn Debug) {
    if let Some((_, difference)) = first_difference(actual, expected) {
        panic!("{context:?}, {:?}: {difference}", *SETTINGS);
    }
}

#[track_caller]
pub fn assert_refused<T>(result: Result<T>, cause: impl AsRef<str> + Debug) {
    let Err(error) = result else { panic!("accepted, though {cause:?} was expected") };
    let message = error.to_string();
    assert!(message.contains(cause.as_ref()), "{cause:?} is not in: {}", shorten(&message));
}
