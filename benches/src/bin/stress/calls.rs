//! The calls that several checks share.

use anyhow::{Result, ensure};
use arrow::array::ArrayRef;
use benches::call::{Call, Function, Function::*};
use benches::expected::Expected;
use gpu_arrow_strings::{Engine, Stats};

/// Builds calls. The replace functions write `<$0>`, which shows where each match lies.
pub fn of(list: &[(Function, &str)]) -> Result<Vec<Call>> {
    let call = |&(function, pattern)| Ok(Call::new(function, pattern)?.with_replacement("<$0>"));
    list.iter().map(call).collect()
}

/// Every function of strings, with patterns that match some rows of any ordinary text.
pub fn every_function() -> Result<Vec<Call>> {
    of(&[
        (ToUpper, ""),
        (ToLower, ""),
        (SwapCase, ""),
        (Length, ""),
        (Find, "an"),
        (Find, "а"),
        (Rfind, "e"),
        (Contains, "in"),
        (StartsWith, "M"),
        (EndsWith, "e"),
        (Like, "%a_a%"),
        (Ilike, "%s%e_"),
        (Count, "a"),
        (Replace, "e"),
        (Split, " "),
        (RegexpIsMatch, r"(?i)\bde|\d\.\d"),
        (RegexpMatchesStart, r"\p{Lu}\p{Ll}+"),
        (RegexpCount, r"\w+"),
        (RegexpReplace, r"\d+|[^\x00-\x7F]"),
        (RegexpExtract, r"(\w+)[ /](\w+)?"),
        (RegexpSplit, r"[\s,;]+"),
    ])
}

/// Checks the call from host memory and on an uploaded copy.
pub fn check_both_ways(engine: &Engine, call: &Call, rows: &ArrayRef) -> Result<()> {
    let expected = Expected::new(call, rows)?;
    expected.check(&call.on_host(engine, rows)?)?;
    expected.check(&call.run(&engine.upload(rows)?)?.download()?)
}

/// Prints who answered, and fails if a demanded GPU left rows to the CPU.
pub fn ensure_no_fallback(engine: &Engine) -> Result<()> {
    let stats @ Stats { cpu_rows, .. } = engine.stats();
    println!("{stats}");
    ensure!(cpu_rows == 0 || !crate::on_gpu(engine), "the CPU answered {cpu_rows} rows");
    Ok(())
}
