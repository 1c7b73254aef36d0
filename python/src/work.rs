//! Running the library without the GIL, and turning its errors into Python's.

use std::cell::{Cell, OnceCell};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::time::{Duration, Instant};

use arrow_schema::ArrowError;
use gpu_arrow_strings::interop::interruptible;
use pyo3::exceptions::{PyMemoryError, PyOverflowError, PyRuntimeError, PyTypeError, PyValueError};
use pyo3::prelude::*;

pyo3::import_exception!(gpu_arrow_strings._errors, OptionError);

/// Each look takes the GIL, which another thread may keep for 5 ms.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(100);

/// A longer message loses its middle, which is a wide type, a long pattern or a list of names.
const MAX_MESSAGE_BYTES: usize = 800;

pub enum Error {
    Arrow(ArrowError),
    Python(PyErr),
}

pub type Result<T> = std::result::Result<T, Error>;

impl From<ArrowError> for Error {
    fn from(error: ArrowError) -> Self {
        Self::Arrow(error)
    }
}

impl From<PyErr> for Error {
    fn from(error: PyErr) -> Self {
        Self::Python(error)
    }
}

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        use ArrowError::{ArithmeticOverflow, ComputeError, InvalidArgumentError, MemoryError};
        match error {
            Error::Python(error) => error,
            Error::Arrow(InvalidArgumentError(cause)) if cause.starts_with("the option ") => {
                OptionError::new_err(brief(cause))
            }
            Error::Arrow(InvalidArgumentError(cause)) => PyValueError::new_err(brief(cause)),
            Error::Arrow(ComputeError(cause)) if cause.starts_with("GPU ") => {
                PyRuntimeError::new_err(cause)
            }
            Error::Arrow(ComputeError(cause)) => {
                PyValueError::new_err(cause.replace("a LargeStringArray", "large_string"))
            }
            Error::Arrow(ArithmeticOverflow(cause)) => PyOverflowError::new_err(cause),
            Error::Arrow(MemoryError(cause)) => PyMemoryError::new_err(cause),
            Error::Arrow(other) => PyValueError::new_err(brief(other.to_string())),
        }
    }
}

fn brief(message: String) -> String {
    if message.len() <= MAX_MESSAGE_BYTES {
        return message;
    }
    let head = message.floor_char_boundary(MAX_MESSAGE_BYTES * 2 / 3);
    let tail = message.ceil_char_boundary(message.len() - MAX_MESSAGE_BYTES / 3);
    format!("{} ... {}", &message[..head], &message[tail..])
}

pub fn type_error(cause: impl Into<String>) -> Error {
    PyTypeError::new_err(brief(cause.into())).into()
}

pub fn value_error(cause: impl Into<String>) -> Error {
    PyValueError::new_err(brief(cause.into())).into()
}

/// For a step that refuses little but types, such as planning.
pub fn of_type(error: ArrowError) -> Error {
    const OTHERS: [&str; 3] = ["the option ", "there is no field", "too large an expression"];
    match error {
        ArrowError::InvalidArgumentError(cause)
            if !OTHERS.iter().any(|own| cause.contains(own)) =>
        {
            type_error(cause)
        }
        other => other.into(),
    }
}

/// Runs `work` without the GIL. A signal's exception, such as that of Ctrl-C, ends it.
pub fn detached<T: Send>(py: Python, work: impl FnOnce() -> Result<T> + Send) -> PyResult<T> {
    py.detach(|| {
        let (raised, looked) = (Rc::new(OnceCell::new()), Cell::new(Instant::now()));
        let noted = raised.clone();
        let should_stop = move || {
            if looked.get().elapsed() > SIGNAL_INTERVAL {
                if let Some(Err(error)) = Python::try_attach(|py| py.check_signals()) {
                    _ = noted.set(error);
                }
                looked.set(Instant::now());
            }
            noted.get().is_some()
        };
        let result = catch_unwind(AssertUnwindSafe(|| interruptible(should_stop, work)));
        match (Rc::into_inner(raised).and_then(OnceCell::into_inner), result) {
            (Some(error), _) => Err(error),
            (None, Ok(result)) => Ok(result?),
            (None, Err(_)) => {
                Err(PyRuntimeError::new_err("gpu_arrow_strings met a bug of its own"))
            }
        }
    })
}
