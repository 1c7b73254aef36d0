//! Cases with their answers written out, one JSON object a line, as `docs/programs.md` describes.

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use arrow::array::{
    Array, ArrayRef, BooleanArray, Float64Array, Int32Array, Int64Array, StringArray,
};
use arrow::error::ArrowError;
use gpu_arrow_strings::catalogue::FunctionKind;
use gpu_arrow_strings::{Engine, Function};
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

use crate::{Call, Options, read, validate};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Record {
    id: String,
    #[serde(default)]
    why: String,
    function: String,
    #[serde(default)]
    options: Map<String, Value>,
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

/// A call on one column, and what it must give.
pub struct Case {
    /// Its id, and why it is there.
    pub title: String,
    /// All its rows, of which the function may get only a slice.
    pub input: ArrayRef,
    slice: (usize, usize),
    function: String,
    options: Map<String, Value>,
    /// A value for each row of the result, or `None` if the call must be refused.
    expected: Option<Vec<Value>>,
}

impl Case {
    /// Reads one line.
    pub fn parse(line: &str) -> Result<Self> {
        let record: Record = serde_json::from_str(line)?;
        let kind = Function::named(&record.function).map(Function::kind).ok();
        let expected = match (record.expected, record.error) {
            (None, true) => None,
            (Some(value), false) if kind == Some(FunctionKind::Reduction) => Some(vec![value]),
            (Some(Value::Array(rows)), false) => Some(rows),
            (Some(other), false) => bail!("\"expected\" must be a list, not {other}"),
            _ => bail!("it needs either \"expected\" or \"error\": true"),
        };
        let input = input_array(record.input_type.as_deref(), &record.input)?;
        let (rows, slice) = (input.len(), record.slice.unwrap_or((0, input.len())));
        ensure!(slice.0.saturating_add(slice.1) <= rows, "the slice ends after row {rows}");
        let title = format!("{} ({})", record.id, record.why);
        Ok(Self {
            title,
            input,
            slice,
            function: record.function,
            options: record.options,
            expected,
        })
    }

    /// Runs the case on `input`, which holds its rows in any layout. An error says how the answer
    /// differs from the expected one.
    pub fn check(&self, engine: &Engine, input: &ArrayRef) -> Result<()> {
        // Neither a missing function nor a failed GPU is a refusal.
        let function = Function::named(&self.function).ok().context("unknown function")?;
        let call = Call::new(function, Options::from_json(&self.options)?);
        let result = call.run([&engine.bind(&input.slice(self.slice.0, self.slice.1))]);
        let (result, expected) = match (result, &self.expected) {
            (Err(ArrowError::InvalidArgumentError(_)), None) => return Ok(()),
            (Err(error), _) => return Err(error.into()),
            (Ok(_), None) => bail!("the call succeeded, but must be refused"),
            (Ok(result), Some(expected)) => (result, expected),
        };
        validate(&result).context("the result is not a valid array")?;
        let rows = Vec::from_iter(read(&result).into_iter().map(to_json));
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

fn to_json(value: crate::Value) -> Value {
    use crate::Value::*;
    match value {
        Null => Value::Null,
        Bool(flag) => flag.into(),
        Number(number) => serde_json::Number::from_i128(number).into(),
        Float(float) if float.0.is_finite() => float.0.into(),
        // JSON has no such numbers.
        Float(float) => float.0.to_string().into(),
        Text(text) => text.into(),
        List(items) => items.into_iter().map(to_json).collect(),
        Struct(fields) => fields.into_iter().map(|(name, own)| (name, to_json(own))).collect(),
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
