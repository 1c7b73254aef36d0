//! What the example programs share.

pub mod apply;
pub mod conformance;
mod format;
pub mod input;
mod json;
mod output;
mod overlap;
pub mod patterns;
mod reduction;
pub mod timed_jobs;

use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use gpu_arrow_strings::Engine;

/// Runs a program that prints results. A reader that stops early, as `head` does, is no failure.
pub fn exit_code(program: impl FnOnce() -> anyhow::Result<()>) -> ExitCode {
    match program() {
        Err(error) if error.downcast_ref().map(io::Error::kind) != Some(ErrorKind::BrokenPipe) => {
            report(&error)
        }
        _ => ExitCode::SUCCESS,
    }
}

/// Prints an error with its causes and no backtrace.
pub fn report(error: &anyhow::Error) -> ExitCode {
    // With stderr closed, the exit status is all that is left to tell.
    let _ = writeln!(io::stderr(), "error: {error:#}");
    ExitCode::FAILURE
}

/// The rows that each back end answered, and why the CPU took those that it did.
pub fn back_ends_used(engine: &Engine) -> String {
    match engine.gpu_error() {
        Some(cause) => format!("{}; GPU: {cause}", engine.stats()),
        None => engine.stats().to_string(),
    }
}

/// Has `cargo test` run the guide's programs.
#[cfg(doctest)]
#[doc = include_str!("../../docs/guides/rust.md")]
struct RustGuide;
