//! The `apply` program: one registry function over one column of a file.

use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use arrow::array::{Array, ArrayRef, new_empty_array};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Field};
use clap::Parser;
use gpu_arrow_strings::catalogue::{FunctionKind, ParameterKind};
use gpu_arrow_strings::{Engine, Function, list_functions};
use serde_json::{Map, Value};
use test_kit::Options;

use crate::input::{Dialect, Input, Wanted};
use crate::output::{Output, OutputFile, Printer};
use crate::reduction::Reduction;
use crate::{back_ends_used, overlap, patterns};

const PROGRESS_INTERVAL: Duration = Duration::from_secs(1);

/// Runs a function over lines of text, or a column of Parquet, Arrow IPC, CSV, TSV or JSON Lines.
#[derive(Debug, Parser)]
#[command(name = "apply", after_help = function_table(), arg_required_else_help = true)]
pub struct Job {
    /// One of the functions below
    function: String,
    /// A file, a folder of part files, or - for stdin
    file: PathBuf,
    /// The column to read, or a.b for a field of a struct; CSV, TSV and JSON Lines need it
    #[arg(long, value_name = "NAME")]
    column: Option<String>,
    /// The function's options, such as '{"pattern": "\\d+", "replacement": "#"}'
    #[arg(long, value_name = "JSON")]
    options: Option<String>,
    /// A file with a word or a regex on each line, for the option `patterns`
    #[arg(long, value_name = "FILE")]
    patterns: Option<PathBuf>,
    /// Writes a .parquet, .arrow, .arrows (IPC stream) or .txt file, instead of printing
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    dialect: Dialect,
}

impl Job {
    /// Prints the results to `out`, unless they go to a file, and progress and a summary to `log`.
    pub fn run(&self, engine: &Engine, out: impl Write, mut log: impl Write) -> Result<()> {
        let (started, name) = (Instant::now(), self.function.as_str());
        let function = Function::named(name).ok();
        let function = function
            .with_context(|| format!("unknown function {name:?}\n\n{}", function_table()))?;
        ensure!(
            takes_one_plain_column(function),
            "{name} takes several operands, a list or a struct, and apply reads one plain column"
        );
        let json: Map<String, Value> =
            serde_json::from_str(self.options.as_deref().unwrap_or("{}"))
                .context("--options is not a JSON object")?;
        let given = Options::from_json(&json)?;
        let mut options = given.by_name();
        if let Some(path) = &self.patterns {
            ensure!(
                !json.contains_key("patterns"),
                "give --patterns or the option \"patterns\", not both"
            );
            ensure!(
                *path != self.file && !overlap::is_one_stream(path, &self.file),
                "the patterns and the rows cannot both come from {}",
                path.display()
            );
            options = options.with("patterns", patterns::read(path)?);
        }
        let input = Input::open_as(&self.file, self.wanted_column(function), self.dialect)?;
        let row_type = match input.data_type() {
            // Text formats give their booleans as numbers.
            numbers if numbers.is_numeric() && takes(function, ParameterKind::Booleans) => {
                DataType::Boolean
            }
            known => known.clone(),
        };
        // The library counts from 0, and within the batch.
        let call = |batch: &ArrayRef, rows_before: usize| {
            let result = function.apply([&engine.bind(batch)], &options);
            result.map_err(|error| error.after_rows(rows_before + 1))
        };

        // A call on no rows checks the options and the column's type, and gives the result's type.
        let sample = call(&new_empty_array(&row_type), 0)
            .with_context(|| format!("cannot apply {name} to {}", self.file.display()))?;
        let column = Field::new(name, sample.data_type().clone(), true);
        let mut output = self.open_output(column, out).with_context(|| self.cannot_write())?;

        let is_reduction = function.kind() == FunctionKind::Reduction;
        let mut reduction = is_reduction.then(|| Reduction::new(name, &given));
        let (mut rows, mut next_report) = (0, started);
        for batch in input {
            let batch = cast(&batch?, &row_type)?;
            match &mut reduction {
                Some(reduction) => reduction.add(engine, &batch)?,
                None => output.write(call(&batch, rows)?).with_context(|| self.cannot_write())?,
            }
            rows += batch.len();
            if Instant::now() >= next_report {
                // A closed log is no reason to lose the results.
                let _ = writeln!(log, "{name}: {rows} rows so far");
                next_report = Instant::now() + PROGRESS_INTERVAL;
            }
        }
        if let Some(reduction) = reduction {
            output.write(reduction.finish()).with_context(|| self.cannot_write())?;
        }
        output.finish().with_context(|| self.cannot_write())?;
        let seconds = started.elapsed().as_secs_f64();
        let _ = writeln!(log, "{name}: {rows} rows in {seconds:.2} s; {}", back_ends_used(engine));
        Ok(())
    }

    fn wanted_column(&self, function: &Function) -> Wanted {
        let takes_values =
            function.kind() == FunctionKind::Reduction || takes(function, ParameterKind::Booleans);
        match &self.column {
            Some(name) if takes_values => Wanted::NamedValues(name.clone()),
            Some(name) => Wanted::Named(name.clone()),
            None if takes_values => Wanted::Values,
            None => Wanted::Strings,
        }
    }

    fn open_output<'a>(&self, column: Field, out: impl Write + 'a) -> Result<Box<dyn Output + 'a>> {
        for input in self.patterns.iter().chain([&self.file]) {
            overlap::ensure_apart(input, self.output.as_deref())?;
        }
        let Some(path) = &self.output else { return Ok(Box::new(Printer::new(out))) };
        Ok(Box::new(OutputFile::create(path, column)?))
    }

    fn cannot_write(&self) -> String {
        match &self.output {
            Some(path) => format!("cannot write {}", path.display()),
            None => "cannot print the results".to_owned(),
        }
    }
}

fn function_table() -> String {
    let row = |function: &Function| {
        let row = format!("\n  {:<22}{}", function.name(), function.help());
        match function.options() {
            [] => row,
            options => format!("{row} [{}]", options.join(", ")),
        }
    };
    let functions = list_functions().iter().filter(|function| takes_one_plain_column(function));
    format!("Functions [and their options]:{}", String::from_iter(functions.map(row)))
}

/// The readers give no lists and no structs.
fn takes_one_plain_column(function: &Function) -> bool {
    function.operands().contains(&1)
        && !takes(function, ParameterKind::Lists)
        && !takes(function, ParameterKind::Structs)
}

fn takes(function: &Function, kind: ParameterKind) -> bool {
    function.operand_parameters().iter().any(|operand| operand.kind() == kind)
}
