//! Values as text, by std and chrono.

use std::fmt::{Display, Write};

use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Float64Type};
use arrow_array::{Array, ArrayRef, downcast_integer_array};
use arrow_schema::DataType;

use super::time::TimePrinter;
use crate::column::layout::fixed_bytes;
use crate::column::operands::OnCpu;
use crate::column::texts::Texts;
use crate::error::{Error, ErrorKind, Result};

pub(super) fn plain_values(call: &OnCpu) -> Result<ArrayRef> {
    fn print(
        call: &OnCpu,
        values: impl IntoIterator<Item = Option<impl Display>>,
    ) -> Result<ArrayRef> {
        let mut texts = Texts::new(call, 0);
        for value in values {
            let is_valid = value.is_some_and(|value| write!(texts, "{value}").is_ok());
            texts.end_string(is_valid);
        }
        texts.finish()
    }
    let array = call.first().as_ref();
    downcast_integer_array! {
        array => print(call, array),
        DataType::Boolean => print(call, array.as_boolean()),
        DataType::Float32 => print(call, array.as_primitive::<Float32Type>()),
        _ => print(call, array.as_primitive::<Float64Type>()),
    }
}

pub(super) fn timestamps(call: &OnCpu, printer: &TimePrinter) -> Result<ArrayRef> {
    let (times, bytes, mut texts) = (call.first(), fixed_bytes(call.first()), Texts::new(call, 0));
    for (row, ticks) in bytes.typed_data::<i64>().iter().enumerate() {
        if times.is_valid(row) && printer.print(*ticks, &mut texts).is_err() {
            let message = format!("the timestamp {ticks} is too far from 1970 to print");
            return Err(Error::of_a_row(ErrorKind::Value, message));
        }
        texts.end_string(times.is_valid(row));
    }
    texts.finish()
}
