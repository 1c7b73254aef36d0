//! Watching the memory of the process and of its engines.

use std::time::Duration;
use std::{fmt, fs, panic, thread};

use anyhow::{Context, Result};
use gpu_arrow_strings::Engine;

pub const MB: usize = 1_000_000;
const SAMPLING_INTERVAL: Duration = Duration::from_millis(2);

/// Bytes held.
#[derive(Clone, Copy, Default)]
pub struct Memory {
    pub resident: usize,
    pub device: usize,
    pub pinned: usize,
}

impl Memory {
    pub fn now(engines: &[&Engine]) -> Result<Self> {
        let status = fs::read_to_string("/proc/self/status")?;
        let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:"));
        let kibibytes = line.context("the system does not report resident memory")?;
        Ok(Self {
            resident: kibibytes.trim_end_matches("kB").trim().parse::<usize>()? << 10,
            device: engines.iter().map(|engine| engine.stats().device_bytes).sum(),
            pinned: engines.iter().map(|engine| engine.stats().pinned_bytes).sum(),
        })
    }

    /// Runs `work`, and returns its result with the most memory that was seen meanwhile.
    pub fn peak_during<T: Send>(
        engines: &[&Engine],
        work: impl FnOnce() -> T + Send,
    ) -> Result<(T, Self)> {
        thread::scope(|scope| {
            let (worker, mut peak) = (scope.spawn(work), Self::default());
            while !worker.is_finished() {
                peak = peak.max(Self::now(engines)?);
                thread::sleep(SAMPLING_INTERVAL);
            }
            let result = worker.join().unwrap_or_else(|cause| panic::resume_unwind(cause));
            Ok((result, peak.max(Self::now(engines)?)))
        })
    }

    pub fn max(self, other: Self) -> Self {
        Self {
            resident: self.resident.max(other.resident),
            device: self.device.max(other.device),
            pinned: self.pinned.max(other.pinned),
        }
    }
}

impl fmt::Display for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [resident, device, pinned] = [self.resident, self.device, self.pinned].map(|n| n / MB);
        write!(f, "{resident} MB resident, {device} MB on the device, {pinned} MB pinned")
    }
}
