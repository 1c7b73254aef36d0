//! How fast each back end has lately been at one kind of work, and when to try the slower again.

/// Trials of the slower back end may waste this share of the time.
const TRIAL_SHARE: f64 = 1.0 / 40.0;
/// The first guess of a speed may be far off, so the back end that seems slower is tried up to
/// this many times even if `allowance` does not cover the time that this would waste.
const FREE_TRIALS: u32 = 2;
/// The GPU gets no free trials if it is estimated to be this many times slower than the CPU. The
/// CPU has no such cut-off, since first guesses of its speed are less reliable.
const HOPELESS: f64 = 3.0;
/// A stall or a cold start only ever makes a time too long, so good news counts for more.
const WEIGHT_OF_FASTER: f64 = 0.5;
const WEIGHT_OF_SLOWER: f64 = 0.25;
const MAX_SLOWDOWN: f64 = 2.0;
/// While the CPU has the work, its times are added up to this many nanoseconds before they count. Its
/// chunks are small, and only one in a few pays for a fresh huge page, which would pass for a stall.
const POOLED_NANOS: f64 = 4e6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Processor {
    Cpu,
    Gpu,
}

pub(super) struct Speeds {
    /// By side, as are the arrays below.
    nanos_per_byte: [f64; 2],
    picks: [u32; 2],
    is_cpu_timed: bool,
    /// The bytes and nanoseconds of the CPU that do not count yet.
    pooled: (usize, f64),
    /// The nanoseconds that trials may still waste.
    allowance: f64,
}

impl Speeds {
    pub(super) fn new(guesses: [f64; 2]) -> Self {
        Self {
            nanos_per_byte: guesses,
            picks: [0; 2],
            is_cpu_timed: false,
            pooled: (0, 0.0),
            allowance: 0.0,
        }
    }

    pub(super) fn nanos_per_byte(&self, side: Processor) -> f64 {
        self.nanos_per_byte[side as usize]
    }

    /// Chooses the back end for the next piece of work: the faster one, or now and then the
    /// slower as a trial. `weights` is the size that the piece would have on the CPU and on the
    /// GPU.
    pub(super) fn pick(&mut self, weights: [usize; 2]) -> Processor {
        let [cpu, gpu] = self.nanos_per_byte;
        let (best, other) = if gpu < cpu {
            (Processor::Gpu, Processor::Cpu)
        } else {
            (Processor::Cpu, Processor::Gpu)
        };
        let waste = (cpu - gpu).abs() * weights[other as usize] as f64;
        let is_free = self.picks[best as usize] >= FREE_TRIALS
            && match other {
                Processor::Cpu => !self.is_cpu_timed && self.picks[other as usize] < FREE_TRIALS,
                Processor::Gpu => gpu < HOPELESS * cpu && self.picks[other as usize] < FREE_TRIALS,
            };
        let side = if is_free || waste < self.allowance { other } else { best };
        if side == other {
            self.allowance = 0.0;
        }
        self.picks[side as usize] = self.picks[side as usize].saturating_add(1);
        side
    }

    pub(super) fn record(&mut self, side: Processor, mut weight: usize, mut nanos: f64) {
        self.allowance += TRIAL_SHARE * nanos;
        let [cpu, gpu] = self.nanos_per_byte;
        if side == Processor::Cpu && self.is_cpu_timed && cpu <= gpu {
            self.pooled = (self.pooled.0 + weight, self.pooled.1 + nanos);
            if self.pooled.1 < POOLED_NANOS {
                return;
            }
            (weight, nanos) = std::mem::take(&mut self.pooled);
        }
        let (known, seen) = (&mut self.nanos_per_byte[side as usize], nanos / weight.max(1) as f64);
        *known = match seen < *known {
            _ if side == Processor::Cpu && !self.is_cpu_timed => seen,
            true => *known + WEIGHT_OF_FASTER * (seen - *known),
            false => *known + WEIGHT_OF_SLOWER * (seen.min(MAX_SLOWDOWN * *known) - *known),
        };
        self.is_cpu_timed |= side == Processor::Cpu;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The mean time of rounds `from..to`, where each takes the made-up time of its side.
    fn mean_time(
        guesses: [f64; 2],
        times: impl Fn(usize) -> [f64; 2],
        from: usize,
        to: usize,
    ) -> f64 {
        let mut speeds = Speeds::new(guesses);
        let round = |round| {
            let side = speeds.pick([1, 1]);
            speeds.record(side, 1, times(round)[side as usize]);
            times(round)[side as usize]
        };
        Vec::from_iter((0..to).map(round))[from..].iter().sum::<f64>() / (to - from) as f64
    }

    #[test]
    fn a_wrong_guess_is_corrected_at_once() {
        assert_eq!(mean_time([100.0, 13.0], |_| [2.0, 13.0], 3, 50), 2.0);
        assert_eq!(mean_time([1.0, 13.0], |_| [200.0, 13.0], 1, 50), 13.0);
    }

    #[test]
    fn trials_waste_little() {
        for times in [[1.0, 1.1], [1.0, 2.0], [30.0, 1.0]] {
            assert!(mean_time([1.0, 1.0], |_| times, 100, 10_000) < 1.03, "{times:?}");
        }
    }

    #[test]
    fn a_back_end_that_was_slow_at_first_gets_its_work_back() {
        let warming = |round| [7.0, if round < 10 { 90.0 } else { 4.0 }];
        assert!(mean_time([7.0, 4.0], warming, 200, 300) < 4.2);
    }

    #[test]
    fn a_cost_that_only_some_chunks_pay_counts() {
        // The CPU's mean is 0.9 ms.
        let uneven = |round: usize| [if round.is_multiple_of(4) { 2.7e6 } else { 0.3e6 }, 0.6e6];
        assert!(mean_time([0.3e6, 0.6e6], uneven, 100, 2_000) < 0.7e6);
    }

    #[test]
    fn a_back_end_that_slows_down_loses_its_work() {
        let busy = |round| [7.0, if round < 100 { 4.0 } else { 40.0 }];
        // Each of the first few trials costs more than was expected.
        assert!(mean_time([7.0, 4.0], busy, 110, 300) < 8.5);
        assert!(mean_time([7.0, 4.0], busy, 1_000, 3_000) < 7.3);
    }
}
