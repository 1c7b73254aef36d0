//! A first look: one plain call, then a chain of calls on an uploaded column.
//!
//!     cargo run --release --example quickstart

use arrow::array::StringArray;
use arrow::error::ArrowError;
use gpu_arrow_strings::{Engine, Regex, filter, regexp_is_match, to_lower, to_upper};

fn main() -> Result<(), ArrowError> {
    let rows = StringArray::from(vec![Some("Große Straße 12"), None, Some("Οδός Ερμού")]);
    let engine = Engine::global()?;

    // A plain call picks its own back end. One this small is not worth starting a GPU for.
    let upper = to_upper(&rows)?;
    println!("to_upper: {:?}", upper.iter().collect::<Vec<_>>());
    println!("  {}", engine.stats());

    // An uploaded column and its results stay on the GPU, if there is one, until `download`.
    let column = engine.upload(&rows)?;
    let numbered = regexp_is_match(&to_lower(&column)?, &Regex::new(r"straße \d+")?)?;
    let kept = filter(&column, &numbered)?;
    println!("lower, match, filter: {:?}", kept.download()?.iter().collect::<Vec<_>>());
    match engine.gpu_error() {
        _ if kept.is_on_gpu() => println!("  ran on the GPU: {}", engine.start_gpu()?),
        Some(cause) => println!("  ran on the CPU, because no GPU is usable: {cause}"),
        None => println!("  ran on the CPU, as GPU_ARROW_STRINGS_BACKEND demands"),
    }

    println!("in all: {}", engine.stats());
    Ok(())
}
