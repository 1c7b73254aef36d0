//! A fresh simulated card, engines on it, and what they logged.

use std::sync::{Mutex, Once};
use std::thread;
use std::time::{Duration, Instant};

use gpu_arrow_strings::{Backend, Engine, EngineBuilder};
use log::{LevelFilter, Log, Metadata, Record};
use simulated_driver::Card;

static WARNINGS: Warnings = Warnings(Mutex::new(Vec::new()));

struct Warnings(Mutex<Vec<String>>);

impl Log for Warnings {
    fn enabled(&self, _: &Metadata) -> bool {
        true
    }

    fn log(&self, record: &Record) {
        self.0.lock().unwrap().push(record.args().to_string());
    }

    fn flush(&self) {}
}

pub struct Rig {
    pub card: Card,
}

impl Rig {
    pub fn new() -> Self {
        static SET_UP: Once = Once::new();
        SET_UP.call_once(|| {
            simulated_driver::load();
            log::set_logger(&WARNINGS).unwrap();
            log::set_max_level(LevelFilter::Warn);
        });
        Self { card: Card::fresh() }
    }

    /// With one thread a side, the driver's calls come in the same order every time.
    pub fn builder(&self, backend: Backend) -> EngineBuilder {
        let builder = Engine::builder().backend(backend).ordinal(self.card.ordinal());
        builder.cpu_threads(1).copy_threads(1)
    }

    pub fn engine(&self, backend: Backend) -> Engine {
        self.builder(backend).build().unwrap()
    }

    pub fn calls(&self) -> u64 {
        self.card.ledger().calls
    }

    /// Those that name this card, since this was last asked.
    pub fn take_warnings(&self) -> Vec<String> {
        let card = format!("GPU {}:", self.card.ordinal());
        WARNINGS.0.lock().unwrap().extract_if(.., |warning| warning.contains(&card)).collect()
    }

    #[track_caller]
    pub fn assert_clean(&self, context: &str) {
        // A background thread may be the last to let go.
        eventually(|| self.card.ledger().live_objects == 0);
        let ledger = self.card.ledger();
        assert_eq!((ledger.live_objects, ledger.violations), (0, 0), "{context}: {ledger:?}");
    }
}

/// Repeats `step` until it returns true. The time limit only turns a hang into a failure.
pub fn eventually(mut step: impl FnMut() -> bool) -> bool {
    let started = Instant::now();
    while !step() {
        if started.elapsed() > Duration::from_secs(120) {
            return false;
        }
        thread::yield_now();
    }
    true
}
