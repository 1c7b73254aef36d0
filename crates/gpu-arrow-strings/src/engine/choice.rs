//! How `auto` picks a back end for a host column.
//!
//! Estimates decide the first calls. But speed hangs on the pattern, the text and how busy the
//! machine is, so calls are timed, and those times decide for the same function and size.

use std::collections::HashMap;
use std::time::Duration;

use parking_lot::Mutex;

use crate::op::{Finder, Op};
use crate::reason::CpuReason;

/// No function repays a round trip to the device on fewer bytes.
const MIN_GPU_WEIGHT: usize = 8 << 10;
/// Only calls of this size count towards starting the driver, and only they may wait for it.
const LARGE_WEIGHT: usize = 1 << 20;
/// The driver starts once large calls have cost the CPU as much as the start-up takes.
const START_UP_NANOS: f64 = 250e6;
const ROUND_TRIP_NANOS: f64 = 45e3;
/// What one thread copies into pinned memory, and what the link carries, in bytes a nanosecond.
const STAGING_RATE: f64 = 6.0;
const LINK_RATE: f64 = 32.0;
const BYTES_PER_COPY_THREAD: f64 = 3e6;
/// Each back end is timed this often before it is judged. The GPU's first calls fill its pools.
const TRIALS: [usize; 2] = [2, 4];
/// The slower back end is tried only if it might be within this factor of the faster.
const WORTH_TRYING: f64 = 2.0;
const CALLS_BETWEEN_RETRIES: usize = 64;
/// On the CPU, a call this brief is slower by this factor when its threads must first wake. So
/// before the CPU is given up, it gets several calls in a row, and gets them early.
const BRIEF_NANOS: f64 = 2e6;
const WORTH_A_RUN: f64 = 3.0;
const RUN_STARTS: usize = 8;
const REMEMBERED: usize = 3;
const MAX_RECORDS: usize = 4096;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Side {
    Cpu,
    Gpu,
}

/// The latest times of one back end, in nanoseconds a byte.
#[derive(Clone, Copy, Default)]
struct Times {
    latest: [f64; REMEMBERED],
    count: usize,
}

impl Times {
    fn best(&self) -> Option<f64> {
        self.latest.iter().take(self.count).copied().reduce(f64::min)
    }
}

#[derive(Default)]
struct History {
    records: HashMap<(u64, u32), [Times; 2]>,
    large_calls_nanos: f64,
}

pub(super) struct Chooser {
    cpu_threads: usize,
    history: Mutex<History>,
}

/// A call on this many bytes, counting each row's overhead.
pub(super) struct Call<'a> {
    pub op: &'a Op,
    pub weight: usize,
}

impl Call<'_> {
    fn key(&self) -> (u64, u32) {
        (self.op.fingerprint(), self.weight.ilog2())
    }

    /// On one core, in nanoseconds a byte, for typical text.
    fn cpu_cost(&self) -> f64 {
        match self.op {
            Op::CharLength | Op::HasLiteral(_) => 0.2,
            Op::Find(_) | Op::Count(Finder::Needle(_)) => 0.4,
            Op::Case(_) | Op::IsMatch(_) | Op::Like { .. } => 1.2,
            Op::Replace { finder: Finder::Needle(_), .. } => 1.5,
            Op::Split { finder: Finder::Needle(_), .. } | Op::Count(_) => 2.5,
            Op::Replace { .. } | Op::Split { .. } | Op::Extract { .. } | Op::Captures(_) => 6.0,
        }
    }
}

impl Chooser {
    pub(super) fn new(cpu_threads: usize) -> Self {
        Self { cpu_threads, history: Mutex::default() }
    }

    /// Why the CPU should take the call, or `None` for the GPU.
    pub(super) fn prefer_cpu(
        &self,
        call: &Call,
        driver_is_up: impl Fn() -> bool,
    ) -> Option<CpuReason> {
        if call.weight < MIN_GPU_WEIGHT {
            return Some(CpuReason::SmallCall);
        }
        let bytes = call.weight as f64;
        let threads = (bytes / 128e3).clamp(1.0, self.cpu_threads as f64);
        let copy_rate = (STAGING_RATE * (bytes / BYTES_PER_COPY_THREAD).max(1.0)).min(LINK_RATE);
        let guess = [call.cpu_cost() / threads, ROUND_TRIP_NANOS / bytes + 1.0 / copy_rate];

        let history = self.history.lock();
        let times = history.records.get(&call.key()).copied().unwrap_or_default();
        let spent = history.large_calls_nanos;
        drop(history);
        let [cpu, gpu] = [0, 1].map(|side| times[side].best().unwrap_or(guess[side]));
        let large = call.weight >= LARGE_WEIGHT;
        if !driver_is_up() {
            let repaid = large && spent + cpu * bytes >= START_UP_NANOS;
            return (!repaid).then_some(CpuReason::SmallCall);
        }
        // A pattern's tables take longer to build than a modest call that may be its only one.
        if !large && times[0].count == 0 {
            return Some(CpuReason::SmallCall);
        }
        let (best, other) = if gpu < cpu { (1, 0) } else { (0, 1) };
        let close = |estimate: f64| estimate < WORTH_TRYING * cpu.min(gpu);
        let calls = times[0].count + times[1].count;
        let is_brief = cpu * bytes < BRIEF_NANOS;
        let try_other = match times[other].count {
            _ if times[best].count < TRIALS[best] => false,
            count if count < TRIALS[other] => close(guess[other] / WORTH_TRYING),
            _ if is_brief && (gpu..WORTH_A_RUN * gpu).contains(&cpu) => {
                (RUN_STARTS..RUN_STARTS + REMEMBERED).contains(&(calls % CALLS_BETWEEN_RETRIES))
            }
            _ => calls % CALLS_BETWEEN_RETRIES == 0 && close(cpu.max(gpu).min(guess[other])),
        };
        let side = if try_other { other } else { best };
        (side == Side::Cpu as usize).then_some(CpuReason::CpuIsFaster)
    }

    pub(super) fn record(&self, call: &Call, side: Side, took: Duration) {
        if call.weight < MIN_GPU_WEIGHT {
            return;
        }
        let (key, nanos) = (call.key(), took.as_nanos() as f64);
        let mut history = self.history.lock();
        if call.weight >= LARGE_WEIGHT {
            history.large_calls_nanos += nanos;
        }
        if history.records.len() >= MAX_RECORDS {
            history.records.clear();
        }
        let times = &mut history.records.entry(key).or_default()[side as usize];
        times.latest[times.count % times.latest.len()] = nanos / call.weight as f64;
        times.count += 1;
    }
}

#[cfg(test)]
mod tests {
    use std::iter::repeat;

    use super::*;
    use crate::op::Case;

    const OP: &Op = &Op::Case(Case::Upper);

    /// The sides picked for a stream of calls that take these made-up times.
    fn sides(weight: usize, driver_is_up: bool, cpu_micros: u64, gpu_micros: u64) -> Vec<Side> {
        sides_as_times_change(weight, driver_is_up, repeat(cpu_micros), repeat(gpu_micros))
    }

    fn sides_as_times_change(
        weight: usize,
        driver_is_up: bool,
        mut cpu_micros: impl Iterator<Item = u64>,
        mut gpu_micros: impl Iterator<Item = u64>,
    ) -> Vec<Side> {
        let (chooser, call) = (Chooser::new(16), Call { op: OP, weight });
        let next = |_| {
            let (side, micros) = match chooser.prefer_cpu(&call, || driver_is_up) {
                Some(_) => (Side::Cpu, cpu_micros.next().unwrap()),
                None => (Side::Gpu, gpu_micros.next().unwrap()),
            };
            chooser.record(&call, side, Duration::from_micros(micros));
            side
        };
        (0..40).map(next).collect()
    }

    #[test]
    fn small_calls_never_start_the_driver() {
        assert_eq!(sides(500 << 10, false, 100_000, 1), [Side::Cpu; 40]);
    }

    #[test]
    fn large_calls_start_the_driver_once_they_have_cost_as_much() {
        let sides = sides(8 << 20, false, 10_000, 1);
        assert_eq!(sides.iter().position(|side| *side == Side::Gpu), Some(24));
    }

    #[test]
    fn a_back_end_whose_first_calls_were_slow_gets_another_chance() {
        let warming = |first: [u64; 2], then| first.into_iter().chain(repeat(then));
        let brief = sides_as_times_change(2 << 20, true, warming([500, 500], 150), repeat(250));
        assert_eq!(brief[12..], [Side::Cpu; 28]);
        let long =
            sides_as_times_change(100 << 20, true, repeat(7_000), warming([90_000, 12_000], 4_500));
        assert_eq!(long[6..], [Side::Gpu; 34]);
    }

    #[test]
    fn measured_times_overrule_the_estimates() {
        assert_eq!(sides(256 << 20, true, 7_000, 12_000)[6..], [Side::Cpu; 34]);
        assert_eq!(sides(256 << 20, true, 70_000, 12_000)[6..], [Side::Gpu; 34]);
        assert_eq!(sides(12 << 20, true, 400, 700)[6..], [Side::Cpu; 34]);
        assert_eq!(sides(64 << 10, true, 900, 80)[6..], [Side::Gpu; 34]);
    }
}
