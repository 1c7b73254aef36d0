//! Engines and their counters.

use std::collections::BTreeMap;
use std::sync::Mutex;

use gpu_arrow_strings::{self as gas, EngineBuilder as Builder};
use pyo3::prelude::*;

use crate::work::{Result, detached};

#[pyclass(frozen, module = "gpu_arrow_strings._native")]
pub struct Engine(pub gas::Engine);

#[derive(IntoPyObject)]
struct Stats {
    gpu_rows: u64,
    cpu_rows: u64,
    cpu_reasons: BTreeMap<String, u64>,
    uploaded_bytes: u64,
    downloaded_bytes: u64,
    device_bytes: usize,
    pinned_bytes: usize,
}

impl Engine {
    fn build(
        py: Python,
        builder: Builder,
        backend: Option<&str>,
        threads: [Option<usize>; 2],
        limits: [Option<usize>; 2],
    ) -> PyResult<Self> {
        detached(py, || {
            let mut builder = builder;
            if let Some(backend) = backend {
                builder = builder.backend(backend.parse()?);
            }
            let setters = [
                Builder::cpu_threads,
                Builder::copy_threads,
                Builder::device_memory_limit,
                Builder::pinned_memory_limit,
            ];
            for (set, value) in setters.into_iter().zip([threads, limits].concat()) {
                builder = value.into_iter().fold(builder, set);
            }
            Ok(Self(builder.build()?))
        })
    }

    pub fn or_global(engine: Option<&Self>) -> Result<&gas::Engine> {
        engine.map_or_else(|| Ok(gas::Engine::global()?), |engine| Ok(&engine.0))
    }

    /// The engine for a column that is on this GPU already.
    pub fn or_default_on(engine: Option<&Self>, ordinal: i64) -> Result<gas::Engine> {
        static OTHERS: Mutex<BTreeMap<u32, gas::Engine>> = Mutex::new(BTreeMap::new());
        let (None, Ok(ordinal @ 1..)) = (engine, u32::try_from(ordinal)) else {
            return Self::or_global(engine).cloned();
        };
        let fresh = || gas::Engine::builder().ordinal(ordinal).build();
        let mut others = OTHERS.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        let engine = others.get(&ordinal).cloned().map_or_else(fresh, Ok)?;
        Ok(others.entry(ordinal).or_insert(engine).clone())
    }
}

#[pymethods]
impl Engine {
    #[new]
    fn new(
        py: Python,
        backend: Option<&str>,
        ordinal: u32,
        threads: [Option<usize>; 2],
        limits: [Option<usize>; 2],
    ) -> PyResult<Self> {
        Self::build(py, gas::Engine::builder().ordinal(ordinal), backend, threads, limits)
    }

    #[staticmethod]
    fn worker(
        py: Python,
        backend: Option<&str>,
        ordinal: Option<u32>,
        threads: [Option<usize>; 2],
        limits: [Option<usize>; 2],
    ) -> PyResult<Self> {
        let builder = ordinal.into_iter().fold(gas::Engine::builder().worker(), Builder::ordinal);
        Self::build(py, builder, backend, threads, limits)
    }

    #[staticmethod]
    fn default(py: Python) -> PyResult<Self> {
        detached(py, || Self::or_global(None).cloned().map(Self))
    }

    fn backend(&self) -> String {
        self.0.backend().to_string()
    }

    fn start_gpu(&self, py: Python) -> PyResult<&str> {
        detached(py, || Ok(self.0.start_gpu()?))
    }

    fn start_gpu_in_background(&self, py: Python) {
        py.detach(|| self.0.start_gpu_in_background());
    }

    fn is_gpu_starting(&self) -> bool {
        self.0.is_gpu_starting()
    }

    fn gpu_error(&self, py: Python) -> Option<String> {
        py.detach(|| self.0.gpu_error())
    }

    fn stats(&self, py: Python) -> Stats {
        let stats = py.detach(|| self.0.stats());
        let reasons = stats.cpu_reasons.iter().map(|(reason, rows)| (format!("{reason:?}"), *rows));
        Stats {
            gpu_rows: stats.gpu_rows,
            cpu_rows: stats.cpu_rows,
            cpu_reasons: reasons.collect(),
            uploaded_bytes: stats.uploaded_bytes,
            downloaded_bytes: stats.downloaded_bytes,
            device_bytes: stats.device_bytes,
            pinned_bytes: stats.pinned_bytes,
        }
    }
}
