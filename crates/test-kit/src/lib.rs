//! What the tests, the benchmarks and `conformance` share.
//!
//! A [`Call`] is a name in the library's catalogue with [`Options`]. It runs on the library, or on
//! the function's reference, which uses std, `regex`, PCRE2, arrow and chrono but none of our code.
//!
//! A new function needs one entry in a file of `reference/`. The suite then tries it in every
//! layout, and the benchmarks can time and check it.

mod call;
pub mod cases;
mod expected;
pub mod made_up;
mod operand;
mod options;
mod pcre;
mod plain;
mod reference;
mod samples;
mod twin;
mod value;

pub use call::Call;
pub use expected::Expected;
pub use operand::{Operand, Sort, mixed, plain};
pub use options::{Options, option_value};
pub use samples::{Form, forms};
pub use twin::Twin;
pub use value::{Value, first_difference, read, shorten, validate, values_of};

/// A column of strings, before it is given a layout.
pub type Rows = Vec<Option<String>>;

/// Rows of which none is null.
pub fn rows_of<T: AsRef<str>>(texts: impl IntoIterator<Item = T>) -> Rows {
    texts.into_iter().map(|text| Some(text.as_ref().to_owned())).collect()
}
