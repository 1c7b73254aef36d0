//! The errors that more than one layer raises.

use std::fmt;

use arrow_schema::ArrowError;

pub(crate) type Result<T, E = ArrowError> = std::result::Result<T, E>;

pub(crate) fn invalid(message: impl Into<String>) -> ArrowError {
    ArrowError::InvalidArgumentError(message.into())
}

pub(crate) fn offset_overflow() -> ArrowError {
    ArrowError::ComputeError(
        "the result holds more than 2 GiB of text, too much for 32-bit offsets: \
         pass a LargeStringArray"
            .into(),
    )
}

pub(crate) fn list_overflow() -> ArrowError {
    ArrowError::ComputeError(
        "the result holds more than 2^31 - 1 strings, too many for one ListArray: \
         pass the column in several batches"
            .into(),
    )
}

/// Gives arrow's own complaint about offsets our advice.
pub(crate) fn explain_overflow(error: ArrowError) -> ArrowError {
    match error {
        ArrowError::OffsetOverflowError(_) => offset_overflow(),
        other => other,
    }
}

/// A result has outgrown its budget or its offsets. The executor tries again on fewer rows, and
/// then passes it through [`explain_overflow`].
pub(crate) fn too_much_text() -> ArrowError {
    ArrowError::OffsetOverflowError(i32::MAX as usize)
}

/// As [`too_much_text`], from a step that went on to count what it would have written.
pub(crate) fn counted_text(bytes: usize) -> ArrowError {
    ArrowError::OffsetOverflowError(bytes)
}

/// The bytes that [`counted_text`] was given.
pub(crate) fn text_counted_in(error: &ArrowError) -> Option<usize> {
    match error {
        ArrowError::OffsetOverflowError(bytes) if *bytes != i32::MAX as usize => Some(*bytes),
        _ => None,
    }
}

pub(crate) fn unfit_import(flaw: impl fmt::Display) -> ArrowError {
    invalid(format!("the column cannot be imported: {flaw}"))
}

pub(crate) fn only_constants() -> ArrowError {
    invalid("one of the operands must be a column")
}

pub(crate) fn no_room(bytes: usize) -> ArrowError {
    ArrowError::MemoryError(format!("no room for the result: the system refused {bytes} bytes"))
}

pub(crate) fn check_lengths(left: usize, right: usize) -> Result<()> {
    match left == right {
        true => Ok(()),
        false => Err(invalid(format!("the columns differ in length: {left} rows and {right}"))),
    }
}

/// The start of a text that may be very long.
pub(crate) fn excerpt(text: &str, max_bytes: usize) -> String {
    let start = &text[..text.floor_char_boundary(max_bytes)];
    format!("{start}{}", if start.len() < text.len() { ".." } else { "" })
}

/// Says in which expression an operand of the wrong type was met, after the cause and briefly.
pub(crate) fn in_context(error: ArrowError, context: impl fmt::Display) -> ArrowError {
    match error {
        ArrowError::InvalidArgumentError(message) => invalid(format!(
            "{}, in {}",
            excerpt(&message, 600),
            excerpt(&context.to_string(), 200)
        )),
        other => other,
    }
}
