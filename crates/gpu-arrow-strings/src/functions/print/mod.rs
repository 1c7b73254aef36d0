//! Writing numbers, booleans and timestamps as text.

mod cpu;
#[cfg(feature = "cuda")]
mod gpu;
mod time;

use arrow_array::StringArray;

use self::time::TimePrinter;
use super::arithmetic::is_number;
use super::prelude::*;

/// Writes integers, booleans and floats as Rust prints them, and timestamps as in RFC 3339.
///
/// A timestamp has 0, 3, 6 or 9 digits of a second, and an offset only if its type has a zone.
/// Floats are always printed by the CPU.
///
/// # Errors
/// If the input holds another type, a timestamp's zone is neither UTC nor a fixed offset, its year
/// has over five digits, the result would exceed 2 GiB, or a demanded GPU fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::{text::*, *}};
/// assert_eq!(to_text(&Int32Array::from(vec![Some(-7), None]))?, StringArray::from(vec![Some("-7"), None]));
/// let times = TimestampMillisecondArray::from(vec![1_500]).with_timezone("+01:00");
/// assert_eq!(to_text(&times)?.value(0), "1970-01-01T01:00:01.500+01:00");
/// # Ok::<(), ArrowError>(())
/// ```
#[doc(alias("to_string", "from_integers"))]
pub fn to_text<C: Column + ?Sized>(values: &C) -> Result<C::Each<StringArray>, ArrowError> {
    run(values, Print(None))
}

/// Writes timestamps by a format of chrono, in the time of their zone, or of UTC if they have none.
///
/// `%f` is nine digits, as in chrono and Polars, and `%6f` six. The GPU takes formats that are made
/// of `%Y %y %m %b %d %j %H %M %S %z %:z`, the fractions, and what stands for them, such as `%F` and
/// `%T`; the CPU takes any.
///
/// # Errors
/// As [`to_text`], or if the format is wrong, or the input does not hold timestamps.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::{text::*, *}};
/// let times = TimestampSecondArray::from(vec![86_400]);
/// assert_eq!(to_text_with_format(&times, "%d %b %Y")?.value(0), "02 Jan 1970");
/// # Ok::<(), ArrowError>(())
/// ```
#[doc(alias("strftime", "from_timestamps"))]
pub fn to_text_with_format<C: Column + ?Sized>(
    times: &C,
    format: &str,
) -> Result<C::Each<StringArray>, ArrowError> {
    run(times, Print::new(Some(format))?)
}

const VALUES: Parameter = Parameter::new("column", Kind::Values, "numbers, booleans or timestamps");
const FORMAT: Parameter =
    Parameter::new("format", Kind::Text, "for timestamps, such as %Y-%m-%d; by default RFC 3339")
        .optional();

pub(crate) const FUNCTIONS: &[Function] = &[entry!(to_text(VALUES) [FORMAT] cost 2
    "Writes numbers, booleans or timestamps as text" => |o| Print::new(o.optional(FORMAT))?)];

/// With the format for timestamps, if one was given.
#[derive(Hash, PartialEq)]
struct Print(Option<String>);

impl Print {
    fn new(format: Option<&str>) -> Result<Self> {
        let print = Self(format.map(String::from));
        print.time_printer(&print.type_of_null(0, &[]))?;
        Ok(print)
    }

    /// `None` for other types than timestamps.
    fn time_printer(&self, data_type: &DataType) -> Result<Option<TimePrinter<'_>>> {
        let DataType::Timestamp(_, zone) = data_type else { return Ok(None) };
        TimePrinter::new(self.0.as_deref(), zone.as_deref(), data_type).map(Some)
    }
}

impl Operation for Print {
    fn name(&self) -> &'static str {
        "to_text"
    }

    fn options(&self) -> String {
        self.0.as_ref().map(|format| format!("{format:?}")).unwrap_or_default()
    }

    fn result_type(&self, operands: &[Type]) -> Result<DataType> {
        let data_type = operands[0].data_type;
        let expected = match self.time_printer(data_type)? {
            None if self.0.is_some() => "timestamps beside a format",
            None if !is_number(data_type) && *data_type != DataType::Boolean => VALUES.help(),
            _ => return Ok(DataType::Utf8),
        };
        Err(wrong_type(format!("expected {expected}, not {data_type}")))
    }

    fn type_of_null(&self, _: usize, _: &[Type]) -> DataType {
        DataType::Timestamp(arrow_schema::TimeUnit::Microsecond, None)
    }

    fn cost(&self) -> f64 {
        if self.0.is_some() { 15.0 } else { 3.0 }
    }

    fn on_cpu(&self, call: &OnCpu) -> Result<ArrayRef> {
        match self.time_printer(call.operands[0].data_type)? {
            Some(printer) => cpu::timestamps(call, &printer),
            None => cpu::plain_values(call),
        }
    }

    #[cfg(feature = "cuda")]
    fn on_gpu(&self, stream: &mut Stream, call: &OnGpu) -> GpuResult<Outcome> {
        match self.time_printer(call.operands[0].data_type)? {
            Some(printer) => gpu::timestamps(stream, &printer, &call.operands[0]),
            None => gpu::plain_values(stream, &call.operands[0]),
        }
    }
}
