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
//! [`expr`] runs many functions and a filter in one trip. [`text`], [`ops`], [`list`],
//! [`hash`] and [`fuzzy`] have more functions. The GPU back end is behind the `cuda` feature, and
//! the module `tokens` behind a feature of that name.

// Each module imports only from those before it in this order, which a test checks:
// error, reason, process, column, pattern, gpu, program, engine, call, functions, registry, interop.
mod call;
mod column;
mod engine;
mod error;
mod functions;
#[cfg_attr(not(feature = "cuda"), path = "gpu/absent.rs")]
mod gpu;
pub mod interop;
mod pattern;
mod process;
mod program;
mod reason;
mod registry;

pub use crate::call::bound::Bound;
pub use crate::call::device_array::DeviceArray;
pub use crate::call::device_table::DeviceTable;
pub use crate::call::function::Function;
pub use crate::call::host_array::{HostArray, HostStrings};
pub use crate::call::input::{Column, HostColumn, Strings};
pub use crate::call::operand::{Operand, Operands};
pub use crate::call::options::{FunctionOptions, OptionValue};
pub use crate::call::reduce::ReduceOptions;
pub use crate::engine::{Backend, Engine, EngineBuilder, Stats};
pub use crate::error::{Error, ErrorKind};
pub use crate::functions::case::{swap_case, to_lower, to_upper};
pub use crate::functions::logic::{and, filter, not, or};
pub use crate::functions::matches::replace::{
    regexp_replace, regexp_replace_with_options, replace, replace_with_options,
};
pub use crate::functions::matches::split::{
    regexp_split, regexp_split_with_options, split, split_with_options,
};
pub use crate::functions::matches::{
    Group, MatchOptions, regexp_captures, regexp_count, regexp_extract, regexp_is_match,
    regexp_matches_start,
};
pub use crate::functions::reduce::{all, all_with_options, any, any_with_options, true_count};
pub use crate::functions::search::like::{ilike, like};
pub use crate::functions::search::{
    FindOptions, char_length, contains, count, ends_with, find, find_with_options, rfind,
    rfind_with_options, starts_with,
};
pub use crate::pattern::{Regex, RegexOptions, RegexPath, RegexUse};
pub use crate::reason::CpuReason;
pub use crate::registry::{call_function, list_functions};
/// What the functions return on failure.
#[doc(no_inline)]
pub use arrow_schema::ArrowError;

/// What a [`Function`] says of itself. SQL, Python and the example programs are made from this.
pub mod catalogue {
    pub use crate::call::function::FunctionKind;
    pub use crate::call::parameter::{Parameter, ParameterKind};
}

/// Many functions and a filter in one trip to the card.
///
/// Every function of rows also takes an [`Expr`](expr::Expr), and then gives one. A [`Select`](expr::Select) runs them.
///
/// ```
/// use std::sync::Arc;
/// use arrow_array::{ArrayRef, RecordBatch, StringArray, cast::AsArray};
/// use gpu_arrow_strings::expr::{Select, col};
/// use gpu_arrow_strings::{contains, starts_with, to_lower};
///
/// let line = col("line");
/// let failed_posts = Select::new()
///     .filter(starts_with(&line, "POST")? & !contains(&line, " 200")?)
///     .output("request", to_lower(&line)?);
///
/// let lines: ArrayRef = Arc::new(StringArray::from(vec!["POST /A 200", "POST /B 500"]));
/// let table = failed_posts.run(&RecordBatch::try_from_iter([("line", lines)])?)?;
/// assert_eq!(table["request"].as_string(), &StringArray::from(vec!["post /b 500"]));
/// # Ok::<(), gpu_arrow_strings::ArrowError>(())
/// ```
pub mod expr {
    pub use crate::call::batches::Batches;
    pub use crate::call::select::Select;
    pub use crate::program::{Constant, Expr, col, lit};
}

/// Trimming, cutting, padding, joining, normalizing, parsing and printing text, and reading JSON.
///
/// These names stand apart from the crate's root, since arrow and DataFusion use some of them too.
pub mod text {
    pub use crate::functions::case::{capitalize, to_title};
    pub use crate::functions::json::{
        json_extract, json_extract_with_options, json_fields, json_fields_with_options,
    };
    pub use crate::functions::matches::groups::{field, regexp_extract_all, regexp_extract_groups};
    pub use crate::functions::matches::split::split_part;
    pub use crate::functions::normalize::{NormalForm, normalize, strip_accents};
    pub use crate::functions::parse::{
        ParseOptions, parse_float, parse_float_with_options, parse_int, parse_int_with_options,
        parse_timestamp, parse_timestamp_with_options,
    };
    pub use crate::functions::print::{to_text, to_text_with_format};
    pub use crate::functions::slices::Side;
    pub use crate::functions::slices::concat::concat;
    pub use crate::functions::slices::strip::{strip_prefix, strip_suffix};
    pub use crate::functions::slices::zfill::zfill;
    pub use crate::functions::slices::{
        PadOptions, TrimOptions, byte_length, pad, pad_with_options, substring, trim,
        trim_with_options,
    };
}

/// Comparisons, arithmetic and SQL's logic. Any [`Operand`] may be a column or a constant.
pub mod ops {
    pub use crate::functions::arithmetic::{add, div, modulo, mul, sub};
    pub use crate::functions::choose::{case_when, fill_null, if_else, is_null};
    pub use crate::functions::compare::{eq, gt, gt_eq, lt, lt_eq, neq};
    pub use crate::functions::logic::kleene::{and_kleene, or_kleene};
}

/// Functions of whole lists. Every other function works on the items of lists, and keeps the lists.
pub mod list {
    pub use crate::functions::list::{list_element, list_filter, list_join, list_length, list_sum};
    pub use crate::functions::repeats::{list_duplicates, list_mode};
}

/// Hashes, digests and MinHash signatures. Their values are the same in every release.
pub mod hash {
    pub use crate::functions::hash::minhash::{MinHashOptions, minhash, minhash_with_options};
    pub use crate::functions::hash::{
        DigestAlgorithm, HashAlgorithm, HashOptions, digest, hash, hash_with_options,
    };
}

/// How alike two strings are, and the closest of many names.
pub mod fuzzy {
    pub use crate::functions::fuzzy::best_match::{
        BestMatchOptions, best_match, best_match_with_options,
    };
    pub use crate::functions::fuzzy::{Metric, jaro_winkler, levenshtein};
}

/// A language model's tokens. This needs the `tokens` feature.
#[cfg(feature = "tokens")]
pub mod tokens {
    pub use crate::functions::tokens::{token_count, tokenize};
    pub use crate::pattern::tokenizer::Tokenizer;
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
