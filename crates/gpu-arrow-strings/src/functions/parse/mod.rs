//! Reading numbers and timestamps.

mod cpu;
pub(super) mod format;
#[cfg(feature = "cuda")]
mod gpu;
mod timestamp;

use arrow_array::types::{Float64Type, Int64Type};
use arrow_array::{Float64Array, Int64Array, TimestampMicrosecondArray};
use arrow_schema::TimeUnit;

use super::parse::format::TimeFormat;
use super::prelude::*;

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
    run(rows, Parse::Int)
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
    run(rows, Parse::Float)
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
    run(rows, Parse::Timestamp(TimeFormat::parse(format)?))
}

const FORMAT: Parameter = Parameter::new("format", Kind::Text, "such as %Y-%m-%d %H:%M:%S");

pub(crate) const FUNCTIONS: &[Function] = &[
    entry!(parse_int(ROWS) [] cost 1 "Reads an Int64, or gives null" => |_| Parse::Int),
    entry!(parse_float(ROWS) [] cost 1 "Reads a Float64, or gives null" => |_| Parse::Float),
    entry!(parse_timestamp(ROWS) [FORMAT] cost 4
        "Reads a timestamp by a format of strptime, or gives null"
        => |o| Parse::Timestamp(TimeFormat::parse(o.get(FORMAT))?)),
];

#[derive(Hash, PartialEq)]
enum Parse {
    Int,
    Float,
    Timestamp(TimeFormat),
}

impl Operation for Parse {
    fn name(&self) -> &'static str {
        match self {
            Self::Int => "parse_int",
            Self::Float => "parse_float",
            Self::Timestamp(..) => "parse_timestamp",
        }
    }

    fn options(&self) -> String {
        if let Self::Timestamp(format) = self { format.to_string() } else { String::new() }
    }

    fn result_type(&self, operands: &[Type]) -> Result<DataType> {
        operands[0].layout().map(|_| match self {
            Self::Int => DataType::Int64,
            Self::Float => DataType::Float64,
            Self::Timestamp(..) => DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into())),
        })
    }

    fn cost(&self) -> f64 {
        if let Self::Timestamp(..) = self { 5.0 } else { 1.0 }
    }

    fn on_cpu(&self, call: &OnCpu) -> Result<ArrayRef> {
        Ok(match self {
            Self::Int => cpu::numbers::<Int64Type>(call),
            Self::Float => cpu::numbers::<Float64Type>(call),
            Self::Timestamp(format) => cpu::timestamps(call, format),
        })
    }

    #[cfg(feature = "cuda")]
    fn on_gpu(&self, stream: &mut Stream, call: &OnGpu) -> GpuResult<Outcome> {
        match self {
            Self::Int => gpu::integers(stream, call.first()),
            Self::Float => gpu::floats(stream, call.first()),
            Self::Timestamp(format) => gpu::timestamps(stream, format, call.first()),
        }
    }
}
