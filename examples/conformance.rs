//! Runs files of conformance cases on one back end.
//!
//!     cargo run --release --example conformance -- --backend cpu crates/gpu-arrow-strings/tests/strings.jsonl

use std::io;
use std::process::ExitCode;

use clap::Parser;
use examples::conformance::Suite;

fn main() -> ExitCode {
    match Suite::parse().run(io::stdout().lock()) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => examples::report(&error),
    }
}
