//! The sums behind `auto`'s choices. Nothing here reads a clock or any shared state.
//!
//! Work starts on the CPU, and is timed. Once the GPU could have saved more than its start costs,
//! it is made ready in the background. From then on each chunk goes to the faster back end.

use super::chunk;
use crate::gpu;
use crate::reason::CpuReason;

/// The saving that starts the driver. That takes a background thread 0.3 s, and holds up the
/// process's exit by 0.1 s, which is then under a sixth of the whole.
const START_NANOS: f64 = 400e6;
/// The saving that repays a program's automata and kernels, once the driver is up.
const PREPARE_NANOS: f64 = 10e6;
/// Preparing a program for the GPU takes about this long, so this much of what a program could
/// have saved does not count towards starting the driver.
const UNREACHABLE_NANOS: u64 = 25_000_000;
/// A call is expected to go on for no more than this multiple of its time so far.
const MAX_OUTLOOK: f64 = 20.0;
/// A saving that is only guessed counts for this share.
const TRUST_IN_GUESS: f64 = 0.25;
/// No function repays a trip to the device on fewer bytes.
const MIN_GPU_WEIGHT: usize = 2 << 10;
/// A call of this size keeps every thread busy on either back end, so the time of one chunk says
/// which is faster. A smaller one goes to one back end, and is timed as a whole.
const MIN_SHARED_WEIGHT: usize = 32 << 20;
/// First guesses, from an H100: a step's launches and waits; then, in bytes a nanosecond, what one
/// thread stages, and what the link carries.
const STEP_NANOS: f64 = 25e3;
const STAGING_RATE: f64 = 6.0;
const LINK_RATE: f64 = 36.0;

/// One call, and the threads that it may use.
#[derive(Clone, Copy)]
pub(super) struct Workload {
    pub weight: usize,
    pub steps: usize,
    /// A guess at its time on one core, in nanoseconds for each byte.
    pub cost: f64,
    pub cpu_threads: usize,
    pub copy_threads: usize,
}

/// What the CPU has done of a call, for want of a ready GPU.
#[derive(Clone, Copy)]
pub(super) struct Progress {
    pub weight: usize,
    /// Since the call began.
    pub nanos: f64,
    /// The calls under way, this one included. They share the wall clock and the link.
    pub callers: usize,
}

/// The nanoseconds that a ready GPU would have saved earlier calls.
#[derive(Clone, Copy, Default)]
pub(super) struct Forgone {
    pub by_this_program: u64,
    pub by_all: u64,
}

/// What the GPU's expected saving would repay.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Repays {
    Nothing,
    /// Preparing the program, if the driver is up already.
    Preparing,
    /// Starting the driver too.
    Starting,
}

impl Workload {
    /// Why the CPU takes the whole call, if nothing that could be measured would change that.
    pub(super) fn reason_to_stay(&self) -> Option<CpuReason> {
        match self.steps {
            // The CPU reads a column faster than it can copy it.
            0 => Some(CpuReason::CpuIsFaster),
            _ => (self.work() < MIN_GPU_WEIGHT).then_some(CpuReason::SmallCall),
        }
    }

    pub(super) fn is_by_chunk(&self) -> bool {
        self.work() >= MIN_SHARED_WEIGHT
    }

    fn work(&self) -> usize {
        self.weight.saturating_mul(chunk::heaviness(self.cost))
    }

    /// Calls of one class share their measured speeds.
    pub(super) fn size_class(&self) -> u32 {
        self.work().min(MIN_SHARED_WEIGHT).ilog2()
    }

    /// The nanoseconds for each byte on the CPU and on the GPU: of one thread's chunk if the call
    /// goes by chunk, and else of the whole call.
    pub(super) fn guessed_speeds(&self) -> [f64; 2] {
        let on_gpu = self.gpu_nanos(self.weight) / self.weight as f64;
        let threads = (self.work() / chunk::MIN_CHUNK_WEIGHT).clamp(1, self.cpu_threads);
        match self.is_by_chunk() {
            true => [self.cost, on_gpu * self.copy_threads as f64],
            false => [self.cost / threads as f64, on_gpu],
        }
    }

    /// The wall time that the GPU would have saved so far.
    pub(super) fn forgone(&self, so_far: Progress) -> f64 {
        if so_far.weight == 0 {
            return 0.0;
        }
        let on_shared_link = (so_far.callers * so_far.weight) as f64 / LINK_RATE;
        let on_gpu = self.gpu_nanos(so_far.weight).max(on_shared_link);
        (so_far.nanos - on_gpu).max(0.0) / so_far.callers as f64
    }

    pub(super) fn repays(
        &self,
        so_far: Progress,
        earlier: Forgone,
        cpu_nanos_per_byte: f64,
    ) -> Repays {
        let (to_come, guessed) = match so_far.weight {
            // A costly function's first chunk takes as long as getting ready does.
            0 if self.is_by_chunk() => (0.0, self.guessed_saving(cpu_nanos_per_byte)),
            0 => (0.0, 0.0),
            done => {
                let outlook = self.weight.saturating_sub(done) as f64 / done as f64;
                (self.forgone(so_far) * outlook.min(MAX_OUTLOOK), 0.0)
            }
        };
        if earlier.by_this_program as f64 + to_come + TRUST_IN_GUESS * guessed < PREPARE_NANOS {
            return Repays::Nothing;
        }
        // Half of what is to come may be over before the driver is up.
        match earlier.by_all as f64 + to_come / 2.0 >= START_NANOS {
            true => Repays::Starting,
            false => Repays::Preparing,
        }
    }

    /// The wall time that the GPU may save a call that keeps every thread busy.
    fn guessed_saving(&self, cpu_nanos_per_byte: f64) -> f64 {
        let on_cpu = cpu_nanos_per_byte * self.weight as f64 / self.cpu_threads as f64;
        (on_cpu - self.gpu_nanos(self.weight)).max(0.0)
    }

    /// A guess at the GPU's wall time for this many of the call's bytes.
    fn gpu_nanos(&self, weight: usize) -> f64 {
        let threads = (weight / gpu::MIN_CHUNK_WEIGHT).clamp(1, self.copy_threads);
        let rate = (STAGING_RATE * threads as f64).min(LINK_RATE);
        STEP_NANOS * (1 + self.steps) as f64 + weight as f64 / rate
    }
}

/// How much of a call's `forgone` time counts towards starting the driver, for a program whose
/// earlier calls forwent `before`.
pub(super) fn towards_starting(before: u64, forgone: u64) -> u64 {
    (before + forgone).saturating_sub(before.max(UNREACHABLE_NANOS))
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIB: usize = 1 << 20;
    const MILLISECOND: u64 = 1_000_000;

    fn call(weight: usize, cost: f64) -> Workload {
        Workload { weight, steps: 1, cost, cpu_threads: 16, copy_threads: 16 }
    }

    fn after(weight: usize, milliseconds: f64) -> Progress {
        Progress { weight, nanos: milliseconds * 1e6, callers: 1 }
    }

    /// The calls of one program, each taking this long on the CPU, until the driver is started.
    fn calls_until_the_start(workload: Workload, milliseconds: f64) -> Option<usize> {
        let mut earlier = Forgone::default();
        (0..10_000).find(|_| {
            let repays = workload.repays(after(0, 0.0), earlier, workload.cost);
            let forgone = workload.forgone(after(workload.weight, milliseconds)) as u64;
            earlier.by_all += towards_starting(earlier.by_this_program, forgone);
            earlier.by_this_program += forgone;
            repays == Repays::Starting
        })
    }

    #[test]
    fn tiny_calls_and_bare_reductions_stay_on_the_cpu() {
        assert_eq!(call(100, 6.0).reason_to_stay(), Some(CpuReason::SmallCall));
        let reduction = Workload { steps: 0, ..call(1000 * MIB, 0.0) };
        assert_eq!(reduction.reason_to_stay(), Some(CpuReason::CpuIsFaster));
        assert_eq!(call(MIB, 6.0).reason_to_stay(), None);
    }

    #[test]
    fn repeated_calls_start_the_driver_once_they_have_lost_what_it_costs() {
        // Each loses about 9.4 of its 10 ms, and 425 must be lost.
        assert_eq!(calls_until_the_start(call(8 * MIB, 6.0), 10.0), Some(45));
    }

    #[test]
    fn calls_that_beat_the_link_never_start_it() {
        assert_eq!(calls_until_the_start(call(8 * MIB, 0.2), 0.2), None);
    }

    #[test]
    fn many_programs_that_each_run_briefly_never_start_it() {
        assert_eq!(towards_starting(0, 20 * MILLISECOND), 0);
        assert_eq!(towards_starting(20 * MILLISECOND, 20 * MILLISECOND), 15 * MILLISECOND);
        assert_eq!(towards_starting(40 * MILLISECOND, 20 * MILLISECOND), 20 * MILLISECOND);
    }

    #[test]
    fn one_long_call_starts_it_on_the_way() {
        let (long, nothing) = (call(10_000 * MIB, 6.0), Forgone::default());
        assert_eq!(long.repays(after(10 * MIB, 4.0), nothing, 6.0), Repays::Preparing);
        assert_eq!(long.repays(after(200 * MIB, 80.0), nothing, 6.0), Repays::Starting);
        assert_eq!(long.repays(after(9_990 * MIB, 4000.0), nothing, 6.0), Repays::Nothing);
    }

    #[test]
    fn a_guess_may_prepare_a_program_but_never_starts_the_driver() {
        let repays = |cost| call(1000 * MIB, cost).repays(after(0, 0.0), Forgone::default(), cost);
        assert_eq!([repays(0.2), repays(1000.0)], [Repays::Nothing, Repays::Preparing]);
    }

    #[test]
    fn a_small_call_of_a_very_costly_function_goes_by_chunk() {
        assert!(call(MIB, 50_000.0).is_by_chunk() && !call(MIB, 6.0).is_by_chunk());
    }

    #[test]
    fn callers_at_once_share_the_time_that_was_lost() {
        let (workload, alone) = (call(8 * MIB, 6.0), after(8 * MIB, 100.0));
        let each_of_eight = workload.forgone(Progress { callers: 8, ..alone });
        assert!((0.9..1.0).contains(&(8.0 * each_of_eight / workload.forgone(alone))));
    }

    #[test]
    fn the_first_guess_favours_the_gpu_only_for_costly_work_of_some_size() {
        let favours_gpu = |weight, cost| {
            let [cpu, gpu] = call(weight, cost).guessed_speeds();
            gpu < cpu
        };
        assert!(favours_gpu(1000 * MIB, 6.0) && favours_gpu(8 * MIB, 6.0));
        assert!(!favours_gpu(1000 * MIB, 0.2) && !favours_gpu(4 << 10, 6.0));
    }
}
