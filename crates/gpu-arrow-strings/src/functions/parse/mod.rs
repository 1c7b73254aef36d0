//! Reading numbers and timestamps.

mod cpu;
pub(super) mod format;
#[cfg(feature = "cuda")]
mod gpu;
mod timestamp;

use arrow_array::types::{Float64Type, Int64Type};
use arrow_array::{Array, Float64Array, Int64Array, TimestampMicrosecondArray};
use arrow_schema::TimeUnit;

use super::parse::format::TimeFormat;
use super::prelude::*;
use crate::error::{Error, ErrorKind, excerpt};

/// What becomes of a row that does not parse. By default it gives null.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ParseOptions {
    pub(super) is_strict: bool,
}

impl ParseOptions {
    /// With true it is an error, which gives the first such row and its text. Null rows stay null.
    #[must_use]
    pub fn with_strict(self, is_strict: bool) -> Self {
        Self { is_strict }
    }
}

/// Reads each row as an integer, as [`str::parse`] does, but for white space around it, which is
/// ignored. The result is null where that fails.
///
/// # Errors
/// If the input does not hold strings, or a demanded GPU fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::{text::*, *}};
/// let rows = StringArray::from(vec!["-42", " 42", "4.2"]);
/// assert_eq!(parse_int(&rows)?, Int64Array::from(vec![Some(-42), Some(42), None]));
/// # Ok::<(), ArrowError>(())
/// ```
#[doc(alias("to_integer", "to_integers"))]
pub fn parse_int<S: Strings + ?Sized>(rows: &S) -> Result<S::Each<Int64Array>, ArrowError> {
    parse_int_with_options(rows, &ParseOptions::default())
}

/// As [`parse_int`], with options.
///
/// # Errors
/// As [`parse_int`], or if it is strict and a row does not parse.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::{text::*, *}};
/// let (rows, strict) = (StringArray::from(vec!["1999", "n/a"]), ParseOptions::default().with_strict(true));
/// assert!(parse_int_with_options(&rows.slice(0, 1), &strict).is_ok());
/// assert!(parse_int_with_options(&rows, &strict).is_err());
/// # Ok::<(), ArrowError>(())
/// ```
pub fn parse_int_with_options<S: Strings + ?Sized>(
    rows: &S,
    options: &ParseOptions,
) -> Result<S::Each<Int64Array>, ArrowError> {
    run(rows, Parse { target: Target::Int, is_strict: options.is_strict })
}

/// Reads each row as a float, correctly rounded, as [`str::parse`] does, but for white space
/// around it, which is ignored. The result is null where that fails.
///
/// # Errors
/// If the input does not hold strings, or a demanded GPU fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::{text::*, *}};
/// let rows = StringArray::from(vec!["1e-3", "-inf", "1,5"]);
/// assert_eq!(parse_float(&rows)?, Float64Array::from(vec![Some(0.001), Some(f64::NEG_INFINITY), None]));
/// # Ok::<(), ArrowError>(())
/// ```
#[doc(alias("to_floats"))]
pub fn parse_float<S: Strings + ?Sized>(rows: &S) -> Result<S::Each<Float64Array>, ArrowError> {
    parse_float_with_options(rows, &ParseOptions::default())
}

/// As [`parse_float`], with options.
///
/// # Errors
/// As [`parse_float`], or if it is strict and a row does not parse.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::{text::*, *}};
/// let (rows, strict) = (StringArray::from(vec!["1999", "n/a"]), ParseOptions::default().with_strict(true));
/// assert!(parse_float_with_options(&rows.slice(0, 1), &strict).is_ok());
/// assert!(parse_float_with_options(&rows, &strict).is_err());
/// # Ok::<(), ArrowError>(())
/// ```
pub fn parse_float_with_options<S: Strings + ?Sized>(
    rows: &S,
    options: &ParseOptions,
) -> Result<S::Each<Float64Array>, ArrowError> {
    run(rows, Parse { target: Target::Float, is_strict: options.is_strict })
}

/// Reads each row as a time in UTC, by a `format` of POSIX and Python's `strptime`, or with chrono's
/// additions, such as `%.f`. The result is null where that fails.
///
/// No zone means UTC, and other fields that are left out are those of 1900-01-01 00:00:00. The GPU
/// takes formats that are made of `%Y %m %d %b %H %M %S %f %.f %z` and what stands for them, such as
/// `%F` and `%T`; the CPU takes any.
///
/// # Errors
/// If the format is wrong or cannot give a time, the input does not hold strings, or a demanded GPU
/// fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::{text::*, *}};
/// let rows = StringArray::from(vec!["01/Jan/1970:01:00:02 +0100", "soon"]);
/// let times = parse_timestamp(&rows, "%d/%b/%Y:%H:%M:%S %z")?;
/// assert_eq!(Vec::from_iter(&times), [Some(2_000_000), None]);
/// # Ok::<(), ArrowError>(())
/// ```
#[doc(alias("strptime", "to_timestamp", "to_datetime"))]
pub fn parse_timestamp<S: Strings + ?Sized>(
    rows: &S,
    format: &str,
) -> Result<S::Each<TimestampMicrosecondArray>, ArrowError> {
    parse_timestamp_with_options(rows, format, &ParseOptions::default())
}

/// As [`parse_timestamp`], with options.
///
/// # Errors
/// As [`parse_timestamp`], or if it is strict and a row does not parse.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::{text::*, *}};
/// let (rows, strict) = (StringArray::from(vec!["1999", "n/a"]), ParseOptions::default().with_strict(true));
/// assert!(parse_timestamp_with_options(&rows.slice(0, 1), "%Y", &strict).is_ok());
/// assert!(parse_timestamp_with_options(&rows, "%Y", &strict).is_err());
/// # Ok::<(), ArrowError>(())
/// ```
pub fn parse_timestamp_with_options<S: Strings + ?Sized>(
    rows: &S,
    format: &str,
    options: &ParseOptions,
) -> Result<S::Each<TimestampMicrosecondArray>, ArrowError> {
    run(
        rows,
        Parse {
            target: Target::Timestamp(TimeFormat::parse(format)?),
            is_strict: options.is_strict,
        },
    )
}

const FORMAT: Parameter = Parameter::new("format", Kind::Text, "such as %Y-%m-%d %H:%M:%S");
const STRICT: Parameter = switch("strict", "whether a row that does not parse is an error");

pub(crate) const FUNCTIONS: &[Function] = &[
    entry!(parse_int(ROWS) [STRICT] cost 1 "Reads an Int64, or gives null"
        => |o| Parse { target: Target::Int, is_strict: o.get(STRICT) }),
    entry!(parse_float(ROWS) [STRICT] cost 1 "Reads a Float64, or gives null"
        => |o| Parse { target: Target::Float, is_strict: o.get(STRICT) }),
    entry!(parse_timestamp(ROWS) [FORMAT, STRICT] cost 4
    "Reads a timestamp by a format of strptime, or gives null" => |o| {
        let target = Target::Timestamp(TimeFormat::parse(o.get(FORMAT))?);
        Parse { target, is_strict: o.get(STRICT) }
    }),
];

#[derive(Hash, PartialEq)]
struct Parse {
    target: Target,
    is_strict: bool,
}

#[derive(Hash, PartialEq)]
enum Target {
    Int,
    Float,
    Timestamp(TimeFormat),
}

impl Parse {
    fn refusal(&self, row: &str) -> Error {
        let wanted = match &self.target {
            Target::Int => "an Int64".into(),
            Target::Float => "a float".into(),
            Target::Timestamp(format) => format!("a time in the format {format}"),
        };
        Error::of_a_row(ErrorKind::Value, format!("{:?} is not {wanted}", excerpt(row, 200)))
    }
}

impl Operation for Parse {
    fn name(&self) -> &'static str {
        match self.target {
            Target::Int => "parse_int",
            Target::Float => "parse_float",
            Target::Timestamp(..) => "parse_timestamp",
        }
    }

    fn options(&self) -> String {
        match (&self.target, self.is_strict) {
            (Target::Timestamp(format), true) => format!("{format}, strict"),
            (Target::Timestamp(format), false) => format.to_string(),
            (_, true) => "strict".into(),
            (_, false) => String::new(),
        }
    }

    fn result_type(&self, operands: &[Type]) -> Result<DataType> {
        operands[0].layout().map(|_| match self.target {
            Target::Int => DataType::Int64,
            Target::Float => DataType::Float64,
            Target::Timestamp(..) => DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into())),
        })
    }

    fn cost(&self) -> f64 {
        if let Target::Timestamp(..) = self.target { 5.0 } else { 1.0 }
    }

    fn can_fail(&self) -> bool {
        self.is_strict
    }

    fn on_cpu(&self, call: &OnCpu) -> Result<ArrayRef> {
        let values = match &self.target {
            Target::Int => cpu::numbers::<Int64Type>(call),
            Target::Float => cpu::numbers::<Float64Type>(call),
            Target::Timestamp(format) => cpu::timestamps(call, format),
        };
        if self.is_strict && values.null_count() > call.first().null_count() {
            let mut null_rows = (0..call.rows).filter(|row| values.is_null(*row));
            let text = null_rows.find_map(|row| call.text().get(row));
            return Err(self.refusal(text.expect("some row has become null")));
        }
        Ok(values)
    }

    #[cfg(feature = "cuda")]
    fn on_gpu(&self, stream: &mut Stream, call: &OnGpu) -> GpuResult<Outcome> {
        let (input, is_strict) = (call.first(), self.is_strict);
        match &self.target {
            Target::Int => gpu::integers(stream, input, is_strict),
            Target::Float => gpu::floats(stream, input, is_strict),
            Target::Timestamp(format) => gpu::timestamps(stream, format, input, is_strict),
        }
    }
}
