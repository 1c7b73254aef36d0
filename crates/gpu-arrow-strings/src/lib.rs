//! String kernels for Apache Arrow that run on an NVIDIA GPU, or on the CPU where there is none.
//!
//! Both back ends give exactly the answers of Rust's `str`, the `regex` crate and arrow-rs.
//! What goes in decides where a function runs and what comes back; see [`Strings`].
//!
//! ```
//! use arrow_array::StringArray;
//! use gpu_arrow_strings::{Engine, Regex, filter, regexp_is_match, to_lower, to_upper};
//!
//! let rows = StringArray::from(vec!["GET /straße", "POST /login"]);
//! assert_eq!(to_upper(&rows)?.value(0), "GET /STRASSE");
//!
//! // One copy in, a chain of kernels, one small copy out.
//! let logs = Engine::global()?.upload(&rows)?;
//! let hits = regexp_is_match(&to_lower(&logs)?, &Regex::new(r"^post\b")?)?;
//! assert_eq!(filter(&logs, &hits)?.download()?, StringArray::from(vec!["POST /login"]));
//! # Ok::<(), gpu_arrow_strings::ArrowError>(())
//! ```
//!
//! [`expr`] runs many functions and a filter in one trip. [`text`], [`ops`] and [`list`] have more
//! functions. The GPU back end is behind the `cuda` feature.

mod catalogue;
mod constants;
mod cpu;
mod dictionary;
mod engine;
mod error;
pub mod expr;
mod fork;
mod functions;
#[cfg_attr(not(feature = "cuda"), path = "gpu/absent.rs")]
mod gpu;
pub mod interop;
mod interrupt;
mod layout;
mod lists;
mod memory;
mod operation;
mod parameters;
mod pattern;
mod program;
mod rearrange;
mod reason;
mod sink;
mod table;
mod time_format;
mod unchecked_text;
mod views;
mod workers;

/// What every function returns on failure.
#[doc(no_inline)]
pub use arrow_schema::ArrowError;
pub use catalogue::{Function, FunctionOptions, OptionValue, call_function, list_functions};
pub use engine::{Backend, Engine, EngineBuilder, Stats};
pub use functions::MatchOptions;
pub use functions::bound::Bound;
pub use functions::case::{swap_case, to_lower, to_upper};
pub use functions::device_array::DeviceArray;
pub use functions::host_array::{HostArray, HostStrings};
pub use functions::input::{Column, HostColumn, Strings};
pub use functions::like::{ilike, like};
pub use functions::logic::{and, filter, not, or};
pub use functions::operand::{Operand, Operands};
pub use functions::reduce::{
    ReduceOptions, all, all_with_options, any, any_with_options, true_count,
};
pub use functions::regexp::{
    Group, regexp_captures, regexp_count, regexp_extract, regexp_is_match, regexp_matches_start,
};
pub use functions::replace::{
    regexp_replace, regexp_replace_with_options, replace, replace_with_options,
};
pub use functions::search::{
    FindOptions, char_length, contains, count, ends_with, find, find_with_options, rfind,
    rfind_with_options, starts_with,
};
pub use functions::split::{regexp_split, regexp_split_with_options, split, split_with_options};
pub use pattern::{Regex, RegexOptions, RegexPath, RegexUse};
pub use reason::CpuReason;

/// Trimming, cutting, padding, joining and parsing text.
///
/// These names stand apart from the crate's root, since arrow and DataFusion use some of them too.
pub mod text {
    pub use crate::functions::case::to_title;
    pub use crate::functions::concat::concat;
    pub use crate::functions::groups::{field, regexp_extract_all, regexp_extract_groups};
    pub use crate::functions::parse::{parse_float, parse_int, parse_timestamp};
    pub use crate::functions::slice::{
        PadOptions, TrimOptions, byte_length, pad, pad_with_options, substring, trim,
        trim_with_options,
    };
    pub use crate::functions::split::split_part;
    pub use crate::parameters::Side;
}

/// Comparisons, arithmetic and SQL's logic. Any [`Operand`] may be a column or a constant.
pub mod ops {
    pub use crate::functions::arithmetic::{add, div, mul, sub};
    pub use crate::functions::choose::{fill_null, if_else, is_null};
    pub use crate::functions::compare::{eq, gt, gt_eq, lt, lt_eq, neq};
    pub use crate::functions::kleene::{and_kleene, or_kleene};
}

/// Functions of whole lists. Every other function works on the items of lists, and keeps the lists.
pub mod list {
    pub use crate::functions::list::{list_element, list_filter, list_join, list_length, list_sum};
}

/// Thousands of words or regexes in one pass.
pub mod sets {
    pub use crate::functions::rules::{
        regexp_first_captures, regexp_first_match, regexp_which_match,
    };
    pub use crate::functions::words::{contains_any, count_any, is_in, replace_many};
    pub use crate::pattern::rules::RegexSet;
    pub use crate::pattern::words::StringSet;
}
