//! What the test binaries share: a call as data, its reference answer, and results as plain values.

#[macro_use]
mod typed;

mod call;
mod entry;
mod functions;
mod options;
mod reference;
mod sets;
mod times;
mod value;

pub use call::{Call, RegexCall};
pub use entry::{Entry, Sort, Way, plain};
pub use functions::{FUNCTIONS, entry};
pub use options::Options;
pub use reference::Pattern;
pub use typed::{Operand, Operands, Output, by_name};
pub use value::{Value, first_difference, read, shorten, validate, values_of};

/// A column of strings, before it is given a layout.
pub type Rows = Vec<Option<String>>;

pub fn rows_of<T: AsRef<str>>(texts: impl IntoIterator<Item = T>) -> Rows {
    texts.into_iter().map(|text| Some(text.as_ref().to_owned())).collect()
}
