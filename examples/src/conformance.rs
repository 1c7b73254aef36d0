//! The `conformance` program: files of cases on one demanded back end.

use std::fs::File;
use std::io::{BufReader, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::{Parser, ValueEnum};
use gpu_arrow_strings::{Backend, Engine};
use test_kit::cases::Case;

use crate::back_ends_used;
use crate::input::cannot_read;
use crate::input::text::Lines;

const SIMULATED_CARD: &str = "Simulated GPU";

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Target {
    /// The CPU back end
    Cpu,
    /// The kernels, on the simulated driver
    Simulated,
    /// The kernels, on a real card
    Gpu,
}

/// Runs files of conformance cases, one JSON object a line, and prints each failure.
#[derive(Debug, Parser)]
#[command(name = "conformance")]
pub struct Suite {
    /// What must answer
    #[arg(long)]
    backend: Target,
    /// The cases
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
}

impl Suite {
    /// Prints the report, and tells whether every case passed and the demanded back end ran.
    pub fn run(&self, mut out: impl Write) -> Result<bool> {
        let mut cases = Vec::new();
        for file in &self.files {
            cases.extend(read_cases(file).with_context(|| cannot_read(file))?);
        }
        let engine = self.backend.start()?;
        let wants_device = self.backend != Target::Cpu;
        if wants_device {
            writeln!(out, "device: {}", engine.start_gpu()?)?;
        }

        let (mut passed, mut on_device) = (0, 0);
        for case in &cases {
            let cpu_rows = engine.stats().cpu_rows;
            match case.check(&engine, &case.input) {
                Ok(()) => {
                    passed += 1;
                    on_device += usize::from(wants_device && engine.stats().cpu_rows == cpu_rows);
                }
                Err(difference) => writeln!(out, "FAILED {}: {difference:#}", case.title)?,
            }
        }
        let device_idle = wants_device && engine.stats().gpu_rows == 0;
        if device_idle {
            writeln!(out, "FAILED: the device answered no row")?;
        }
        writeln!(out, "{}", back_ends_used(&engine))?;
        writeln!(out, "passed {passed} of {}, {on_device} wholly on the device", cases.len())?;
        Ok(passed == cases.len() && !device_idle)
    }
}

fn read_cases(path: &Path) -> Result<Vec<Case>> {
    let (mut lines, mut cases) = (Lines::new(BufReader::new(File::open(path)?)), Vec::new());
    while let Some((number, line)) = lines.next_line()? {
        if !line.trim().is_empty() {
            cases.push(Case::parse(line).with_context(|| format!("line {number} is not a case"))?);
        }
    }
    ensure!(!cases.is_empty(), "it holds no cases");
    Ok(cases)
}

impl Target {
    fn start(self) -> Result<Engine> {
        match self {
            Self::Cpu => return Ok(Engine::builder().backend(Backend::Cpu).build()?),
            Self::Simulated => simulated_driver::load(),
            Self::Gpu => {}
        }
        let engine = Engine::builder().backend(Backend::Gpu).build()?;
        let card = engine.start_gpu()?;
        let simulated = self == Self::Simulated;
        let demanded = if simulated { "the simulated driver" } else { "a real card" };
        ensure!(
            card.starts_with(SIMULATED_CARD) == simulated,
            "{demanded} was demanded, but the driver offers {card:?}"
        );
        Ok(engine)
    }
}
