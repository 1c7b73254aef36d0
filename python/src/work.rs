//! Running the library without the GIL, and turning its errors into Python's.

use std::cell::{Cell, OnceCell};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::time::{Duration, Instant};

use arrow_schema::ArrowError;
use gpu_arrow_strings::ErrorKind;
use gpu_arrow_strings::interop::interruptible;
use pyo3::exceptions::{PyMemoryError, PyOverflowError, PyRuntimeError, PyTypeError, PyValueError};
use pyo3::prelude::*;

pyo3::import_exception!(gpu_arrow_strings._errors, DivisionByZeroError);
pyo3::import_exception!(gpu_arrow_strings._errors, OptionError);

/// Each look takes the GIL, which another thread may keep for 5 ms.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(100);

/// A longer message loses its middle, which is a wide type, a long pattern or a list of names.
const MAX_MESSAGE_BYTES: usize = 800;

/// It carries the library's errors as Python's, and may be made without the GIL.
pub struct Error(PyErr);

pub type Result<T> = std::result::Result<T, Error>;

impl From<gpu_arrow_strings::Error> for Error {
    fn from(error: gpu_arrow_strings::Error) -> Self {
        let message = brief(error.to_string());
        Self(match error.kind() {
            ErrorKind::Option => OptionError::new_err(message),
            ErrorKind::Type => PyTypeError::new_err(message),
            ErrorKind::Overflow => PyOverflowError::new_err(message),
            ErrorKind::DivisionByZero => DivisionByZeroError::new_err(message),
            ErrorKind::Memory => PyMemoryError::new_err(message),
            ErrorKind::Gpu | ErrorKind::Interrupted => PyRuntimeError::new_err(message),
            _ => PyValueError::new_err(message),
        })
    }
}

impl From<ArrowError> for Error {
    fn from(error: ArrowError) -> Self {
        match error {
            // Starting the GPU, and moving a column to or from it, report its failures so.
            ArrowError::ComputeError(cause) => Self(PyRuntimeError::new_err(cause)),
            other => gpu_arrow_strings::Error::from(other).into(),
        }
    }
}

impl From<PyErr> for Error {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        error.0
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
