//! Counting the checks, so that one failure does not hide the next.

use std::fmt::Display;
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

use anyhow::Result;

const MAX_PRINTED_FAILURES: usize = 25;

pub struct Report {
    start: Instant,
    checks: AtomicUsize,
    failures: AtomicUsize,
}

impl Report {
    pub fn start() -> Self {
        Self { start: Instant::now(), checks: 0.into(), failures: 0.into() }
    }

    /// Counts a check, and prints its error if it has one.
    pub fn check<T>(&self, name: impl Display, check: impl FnOnce() -> Result<T>) -> Option<T> {
        self.checks.fetch_add(1, Relaxed);
        let fail = |error: &anyhow::Error| {
            if self.failures.fetch_add(1, Relaxed) < MAX_PRINTED_FAILURES {
                println!("FAILED {name}: {error:#}");
            }
        };
        check().inspect_err(fail).ok()
    }

    pub fn checks(&self) -> usize {
        self.checks.load(Relaxed)
    }

    pub fn finish(self) -> ExitCode {
        let (checks, failures) = (self.checks(), self.failures.into_inner());
        println!("passed {} of {checks} checks in {:.1?}", checks - failures, self.start.elapsed());
        if failures == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
    }
}
