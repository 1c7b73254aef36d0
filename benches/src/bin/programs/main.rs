//! Times the library as programs meet it: from a cold start, and beside what they would use instead.

mod child;
mod columns;
mod functions;
mod patterns;
mod spot_check;
mod warm;
mod whole;

use std::num::NonZero;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::{Args, Parser, Subcommand};
use regex::Regex;

/// Times whole programs. It prints a JSON line for each result, and a table on stderr.
///
/// A missed target is marked. Only a wrong answer, a crash or a hang is a failure.
#[derive(Parser)]
struct Arguments {
    #[command(subcommand)]
    mode: Mode,
}

#[derive(Subcommand)]
enum Mode {
    /// Fresh processes from first call to exit: cpu, and auto with an empty and a filled driver cache
    Whole(Selection),
    /// The first large call after start_gpu, and warm calls on auto beside both back ends
    Warm(Selection),
    /// Every function on our CPU back end beside arrow, std or regex, on one core and on all
    Functions(Selection),
    /// Lists of production regexes: how many stay on the device, and how long their tables take
    Patterns {
        /// The folder that fetch-corpus.py filled
        corpus: PathBuf,
        #[command(flatten)]
        selection: Selection,
    },
    #[command(subcommand, hide = true)]
    Child(child::Role),
}

#[derive(Args)]
struct Selection {
    /// A regex for the names to run; without it, all
    only: Option<Regex>,
    /// Make the columns this many times smaller, for a trial run
    #[arg(long, value_name = "N", default_value = "1")]
    shrink: NonZero<usize>,
}

impl Selection {
    fn pick<T>(&self, all: impl Into<Vec<T>>, name: impl Fn(&T) -> &str) -> Result<Vec<T>> {
        let mut items = all.into();
        let names = Vec::from_iter(items.iter().map(&name)).join(", ");
        items.retain(|item| self.only.as_ref().is_none_or(|only| only.is_match(name(item))));
        ensure!(!items.is_empty(), "nothing is selected; the names are {names}");
        Ok(items)
    }
}

fn main() -> ExitCode {
    let outcome = match Arguments::parse().mode {
        Mode::Whole(selection) => whole::compare(&selection),
        Mode::Warm(selection) => warm::compare(&selection),
        Mode::Functions(selection) => functions::compare(&selection),
        Mode::Patterns { corpus, selection } => patterns::survey(&corpus, &selection),
        Mode::Child(role) => role.play(),
    };
    outcome.inspect_err(|error| eprintln!("error: {error:#}")).map_or(1, |()| 0).into()
}

/// Measures every item, so that one failure does not hide the next, and prints the table.
fn tabulate<T>(
    heading: &str,
    items: &[T],
    name: impl Fn(&T) -> &str,
    measure: impl FnMut(&T) -> Result<String>,
) -> Result<()> {
    let rows = Vec::from_iter(items.iter().map(measure));
    eprintln!("{:<24}{heading}", "");
    for (item, row) in items.iter().zip(&rows) {
        match row {
            Ok(row) => eprintln!("{:<24}{row}", name(item)),
            Err(error) => eprintln!("{:<24}FAILED: {error:#}", name(item)),
        }
    }
    let failures = rows.iter().filter(|row| row.is_err()).count();
    ensure!(failures == 0, "{failures} of {} failed", rows.len());
    Ok(())
}

fn verdict(is_met: bool) -> &'static str {
    if is_met { "met" } else { "MISSED" }
}
