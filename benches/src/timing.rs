//! Timing calls by the host's clock, as the peer does.

use std::hint::black_box;
use std::time::Instant;

use anyhow::Result;

const WARM_UPS: usize = 3;
/// A slow call gets no more warm-ups or samples than fit in about this time.
const BUDGET_MS: f64 = 500.0;

/// At least one time in milliseconds, in rising order.
pub struct Samples(Vec<f64>);

impl Samples {
    /// Times `count` calls after the warm-ups.
    pub(crate) fn take<T>(count: usize, mut call: impl FnMut() -> Result<T>) -> Result<Self> {
        let times: Result<Vec<_>> = (0..WARM_UPS + count).map(|_| time(&mut call)).collect();
        Ok(Self::sorted(times?.split_off(WARM_UPS)))
    }

    /// Times up to `count` calls after the warm-ups, and stops once half a second is spent.
    pub fn take_briefly<T>(count: usize, mut call: impl FnMut() -> Result<T>) -> Result<Self> {
        let mut times = Vec::new();
        while times.len() < WARM_UPS + count && times.iter().sum::<f64>() < BUDGET_MS {
            times.push(time(&mut call)?);
        }
        Ok(Self::sorted(times.split_off(WARM_UPS.min(times.len() / 2))))
    }

    /// Of times that were taken elsewhere.
    pub fn sorted(mut times: Vec<f64>) -> Self {
        times.sort_by(f64::total_cmp);
        Self(times)
    }

    /// The middle time.
    pub fn median(&self) -> f64 {
        self.0[(self.0.len() - 1) / 2].midpoint(self.0[self.0.len() / 2])
    }

    pub(crate) fn min(&self) -> f64 {
        self.0[0]
    }

    pub(crate) fn max(&self) -> f64 {
        self.0[self.0.len() - 1]
    }
}

/// Milliseconds for one call. Its result is dropped after the clock stops.
pub fn time<T>(call: impl FnOnce() -> Result<T>) -> Result<f64> {
    let start = Instant::now();
    let _result = black_box(call()?);
    let elapsed = start.elapsed();
    Ok(elapsed.as_secs_f64() * 1e3)
}
