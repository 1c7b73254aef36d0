//! Runs one function over a column of a file, in batches.
//!
//!     cargo run --release --example apply -- to_upper README.md

use std::io;
use std::process::ExitCode;

use clap::Parser;
use examples::apply::Job;
use gpu_arrow_strings::Engine;

fn main() -> ExitCode {
    let job = Job::parse();
    examples::exit_code(|| job.run(Engine::global()?, io::stdout().lock(), io::stderr()))
}
