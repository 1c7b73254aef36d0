//! Errors and their kinds, and the messages that more than one layer gives.

use std::fmt;

use arrow_schema::ArrowError;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, for a front end that has exceptions or error codes of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An option is unknown or missing, or has a value that it cannot take.
    Option,
    /// An operand has a type that the function does not take.
    Type,
    /// Any other input is wrong: a pattern, a name, the lengths of columns, or a row.
    Value,
    /// An integer result does not fit its type.
    Overflow,
    /// An integer was divided by zero.
    DivisionByZero,
    /// The result is too large for its offsets.
    TooLarge,
    /// The system refused the memory for a result.
    Memory,
    /// A demanded GPU is missing, or has failed.
    Gpu,
    /// The check of [`interruptible`](crate::interop::interruptible) ended the call.
    Interrupted,
}

/// A failure with its [`ErrorKind`]. `?` turns it into the `ArrowError` that most functions give.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::*};
/// let (upper, numbers) = (Function::named("to_upper")?, Int32Array::from(vec![1]));
/// let error = upper.apply([&numbers], &FunctionOptions::default()).unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::Type);
/// # Ok::<(), ArrowError>(())
/// ```
#[derive(Debug)]
pub struct Error(Box<Failure>);

#[derive(Debug)]
struct Failure {
    kind: ErrorKind,
    message: String,
    detail: Detail,
}

#[derive(Debug)]
enum Detail {
    None,
    /// One row is at fault. Only the layer that has all of the input can say which.
    Row(Option<usize>),
    /// Fewer rows at a time may succeed. It has the bytes of the result, if they were counted.
    TooMuchText(Option<usize>),
    /// Arrow's own error, which goes back out as it came.
    Arrow(ArrowError),
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Failure { kind, message: message.into(), detail: Detail::None }))
    }

    /// One row's value is at fault.
    pub(crate) fn of_a_row(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self::new(kind, message).with(Detail::Row(None))
    }

    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The cause, without the [`row`](Self::row) that the printed error ends with.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The first row that is at fault, counted from 0 over all batches, if a row is.
    pub fn row(&self) -> Option<usize> {
        if let Detail::Row(row) = self.0.detail { row } else { None }
    }

    /// The same error, for input that came after this many other rows.
    #[must_use]
    pub fn after_rows(self, rows: usize) -> Self {
        match self.row() {
            Some(row) => self.in_row(rows + row),
            None => self,
        }
    }

    pub(crate) fn is_of_a_row(&self) -> bool {
        matches!(self.0.detail, Detail::Row(_))
    }

    pub(crate) fn in_row(self, row: usize) -> Self {
        self.with(Detail::Row(Some(row)))
    }

    pub(crate) fn is_too_much_text(&self) -> bool {
        matches!(self.0.detail, Detail::TooMuchText(_))
    }

    /// The bytes that [`counted_text`] was given.
    pub(crate) fn counted_bytes(&self) -> Option<usize> {
        if let Detail::TooMuchText(bytes) = self.0.detail { bytes } else { None }
    }

    fn with(mut self, detail: Detail) -> Self {
        self.0.detail = detail;
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())?;
        self.row().map_or(Ok(()), |row| write!(f, ", in row {row}"))
    }
}

impl std::error::Error for Error {}

impl From<Error> for ArrowError {
    fn from(error: Error) -> Self {
        use ErrorKind as Kind;
        let message = error.to_string();
        match (error.0.detail, error.0.kind) {
            (Detail::Arrow(own), _) => own,
            (_, Kind::Option | Kind::Type | Kind::Value | Kind::DivisionByZero) => {
                Self::InvalidArgumentError(message)
            }
            (_, Kind::Overflow) => Self::ArithmeticOverflow(message),
            (_, Kind::Memory) => Self::MemoryError(message),
            (_, Kind::TooLarge | Kind::Gpu | Kind::Interrupted) => Self::ComputeError(message),
        }
    }
}

/// The kind is a guess from the variant.
impl From<ArrowError> for Error {
    fn from(error: ArrowError) -> Self {
        let (kind, message) = match &error {
            ArrowError::OffsetOverflowError(_) => return too_much_text(),
            ArrowError::ArithmeticOverflow(message) => (ErrorKind::Overflow, message.clone()),
            ArrowError::MemoryError(message) => (ErrorKind::Memory, message.clone()),
            ArrowError::InvalidArgumentError(message) => (ErrorKind::Value, message.clone()),
            other => (ErrorKind::Value, other.to_string()),
        };
        Self::new(kind, message).with(Detail::Arrow(error))
    }
}

pub(crate) fn invalid(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Value, message)
}

pub(crate) fn wrong_type(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Type, message)
}

pub(crate) fn wrong_option(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Option, message)
}

pub(crate) fn offset_overflow() -> Error {
    Error::new(
        ErrorKind::TooLarge,
        "the result holds more than 2 GiB of text, too much for 32-bit offsets: \
         pass a LargeStringArray, whose type is also known as large_string",
    )
}

pub(crate) fn list_overflow() -> Error {
    Error::new(
        ErrorKind::TooLarge,
        "the result holds more than 2^31 - 1 strings, too many for one ListArray: \
         pass the column in several batches",
    )
}

/// A result has outgrown its budget or its offsets. The executor tries again on fewer rows.
pub(crate) fn too_much_text() -> Error {
    offset_overflow().with(Detail::TooMuchText(None))
}

/// As [`too_much_text`], from a step that went on to count what it would have written.
pub(crate) fn counted_text(bytes: usize) -> Error {
    offset_overflow().with(Detail::TooMuchText(Some(bytes)))
}

pub(crate) fn unfit_import(flaw: impl fmt::Display) -> Error {
    invalid(format!("the column cannot be imported: {flaw}"))
}

pub(crate) fn only_constants() -> Error {
    wrong_type("one of the operands must be a column")
}

pub(crate) fn no_room(bytes: usize) -> Error {
    let message = format!("no room for the result: the system refused {bytes} bytes");
    Error::new(ErrorKind::Memory, message)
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

/// Says in which expression or pattern wrong input was met, after the cause and briefly.
pub(crate) fn in_context(error: Error, context: impl fmt::Display) -> Error {
    match error.kind() {
        kind @ (ErrorKind::Type | ErrorKind::Value) => {
            let context = excerpt(&context.to_string(), 200);
            Error::new(kind, format!("{}, in {context}", excerpt(error.message(), 600)))
        }
        _ => error,
    }
}
