//! The public functions, a folder a family. `mod.rs` has each function with its entry in the
//! catalogue and its operation, `cpu.rs` its work on one chunk, and `gpu.rs` its launches.

pub(crate) mod arithmetic;
pub(crate) mod case;
pub(crate) mod choose;
pub(crate) mod compare;
pub(crate) mod fuzzy;
pub(crate) mod hash;
pub(crate) mod json;
pub(crate) mod list;
pub(crate) mod logic;
pub(crate) mod matches;
mod ngrams;
pub(crate) mod normalize;
mod parameters;
pub(crate) mod parse;
mod prelude;
pub(crate) mod print;
pub(crate) mod reduce;
pub(crate) mod repeats;
pub(crate) mod rules;
pub(crate) mod search;
pub(crate) mod slices;
#[cfg(feature = "tokens")]
pub(crate) mod tokens;
pub(crate) mod words;

use crate::call::function::Function;

pub(crate) const FAMILIES: &[&[Function]] = &[
    case::FUNCTIONS,
    search::FUNCTIONS,
    search::like::FUNCTIONS,
    matches::replace::FUNCTIONS,
    matches::split::FUNCTIONS,
    matches::FUNCTIONS,
    reduce::FUNCTIONS,
    slices::FUNCTIONS,
    slices::strip::FUNCTIONS,
    slices::concat::FUNCTIONS,
    normalize::FUNCTIONS,
    matches::groups::FUNCTIONS,
    parse::FUNCTIONS,
    print::FUNCTIONS,
    compare::FUNCTIONS,
    arithmetic::FUNCTIONS,
    logic::kleene::FUNCTIONS,
    logic::FUNCTIONS,
    choose::FUNCTIONS,
    list::FUNCTIONS,
    repeats::FUNCTIONS,
    hash::FUNCTIONS,
    hash::minhash::FUNCTIONS,
    words::FUNCTIONS,
    rules::FUNCTIONS,
    json::FUNCTIONS,
    fuzzy::FUNCTIONS,
    fuzzy::best_match::FUNCTIONS,
    #[cfg(feature = "tokens")]
    tokens::FUNCTIONS,
];
