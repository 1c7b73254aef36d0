//! One conformance case: reading it, and judging an engine's answer.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use arrow::array::{
    Array, ArrayRef, BooleanArray, Float64Array, Int32Array, Int64Array, StringArray,
};
use arrow::error::ArrowError;
use gpu_arrow_strings::{Engine, Function};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::input::text::Lines;
use crate::json::{Object, function_options, row_values};
use crate::reduction::is_reduction;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Record {
    id: String,
    #[serde(default)]
    why: String,
    function: String,
    #[serde(default)]
    options: Object,
    input: Vec<Value>,
    #[serde(rename = "type")]
    input_type: Option<String>,
    slice: Option<(usize, usize)>,
    #[serde(default, deserialize_with = "even_if_null")]
    expected: Option<Value>,
    #[serde(default)]
    error: bool,
}

/// `any` may be expected to give null, which is not the same as no expectation.
fn even_if_null<'de, D: Deserializer<'de>>(source: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(source).map(Some)
}

pub(crate) struct Case {
    pub(crate) title: String,
    function: String,
    options: Object,
    input: ArrayRef,
    /// A value for each row of the result, or `None` if the call must be refused.
    expected: Option<Vec<Value>>,
}

pub(crate) fn read_cases(path: &Path) -> Result<Vec<Case>> {
    let (mut lines, mut cases) = (Lines::new(BufReader::new(File::open(path)?)), Vec::new());
    while let Some((number, line)) = lines.next_line()? {
        if !line.trim().is_empty() {
            cases.push(Case::parse(line).with_context(|| format!("line {number} is not a case"))?);
        }
    }
    ensure!(!cases.is_empty(), "it holds no cases");
    Ok(cases)
}

impl Case {
    fn parse(line: &str) -> Result<Self> {
        let record: Record = serde_json::from_str(line)?;
        let expected = match (record.expected, record.error) {
            (None, true) => None,
            (Some(value), false) if is_reduction(&record.function) => Some(vec![value]),
            (Some(Value::Array(rows)), false) => Some(rows),
            (Some(other), false) => bail!("\"expected\" must be a list, not {other}"),
            _ => bail!("it needs either \"expected\" or \"error\": true"),
        };
        let mut input = input_array(record.input_type.as_deref(), &record.input)?;
        if let Some((offset, length)) = record.slice {
            let rows = input.len();
            ensure!(offset.saturating_add(length) <= rows, "the slice ends after row {rows}");
            input = input.slice(offset, length);
        }
        Ok(Self {
            title: format!("{} ({})", record.id, record.why),
            function: record.function,
            options: record.options,
            input,
            expected,
        })
    }

    /// An error says how the answer differs from the expected one.
    pub(crate) fn check(&self, engine: &Engine) -> Result<()> {
        // Neither a missing function nor a failed GPU is a refusal.
        let name = Function::named(&self.function).ok().context("unknown function")?.name();
        let result = engine.call_function(name, &[&self.input], &function_options(&self.options)?);
        let (result, expected) = match (result, &self.expected) {
            (Err(ArrowError::InvalidArgumentError(_)), None) => return Ok(()),
            (Err(error), _) => return Err(error.into()),
            (Ok(_), None) => bail!("the call succeeded, but must be refused"),
            (Ok(result), Some(expected)) => (result, expected),
        };
        result.to_data().validate_full().context("the result is not a valid array")?;
        let rows = row_values(&result)?;
        ensure!(rows.len() == expected.len(), "{} rows, expected {}", rows.len(), expected.len());
        for (row, (value, wanted)) in rows.iter().zip(expected).enumerate() {
            // As numbers, 0.0 would pass for -0.0.
            let sign = |value: &Value| value.as_f64().map(f64::is_sign_negative);
            ensure!(
                value == wanted && sign(value) == sign(wanted),
                "row {row} is {value}, expected {wanted}"
            );
        }
        Ok(())
    }
}

fn input_array(input_type: Option<&str>, values: &[Value]) -> Result<ArrayRef> {
    let int32 = |value: &Value| i32::try_from(value.as_i64()?).ok();
    let float64 = |value: &Value| value.as_f64().or_else(|| value.as_str()?.parse().ok());
    match input_type {
        None => collect::<StringArray, _>(values, "a string", Value::as_str),
        Some("bool") => collect::<BooleanArray, _>(values, "a boolean", Value::as_bool),
        Some("int32") => collect::<Int32Array, _>(values, "an int32", int32),
        Some("int64") => collect::<Int64Array, _>(values, "an int64", Value::as_i64),
        Some("float64") => collect::<Float64Array, _>(values, "a float64", float64),
        Some(other) => bail!("unknown type {other:?}: use bool, int32, int64 or float64"),
    }
}

fn collect<'a, A: Array + FromIterator<Option<T>> + 'static, T>(
    values: &'a [Value],
    kind: &str,
    read: impl Fn(&'a Value) -> Option<T>,
) -> Result<ArrayRef> {
    let row = |value: &'a Value| match value {
        Value::Null => Ok(None),
        _ => read(value).map(Some).with_context(|| format!("the input {value} is not {kind}")),
    };
    let rows: Vec<Option<T>> = values.iter().map(row).collect::<Result<_>>()?;
    Ok(Arc::new(A::from_iter(rows)))
}
