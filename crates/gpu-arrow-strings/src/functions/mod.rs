//! The public functions, a file a family: each with its operation and its entry in the catalogue.

pub(crate) mod arithmetic;
pub(crate) mod bound;
pub(crate) mod case;
pub(crate) mod choose;
pub(crate) mod compare;
pub(crate) mod concat;
pub(crate) mod device_array;
pub(crate) mod dispatch;
pub(crate) mod groups;
pub(crate) mod host_array;
pub(crate) mod input;
pub(crate) mod kleene;
pub(crate) mod like;
pub(crate) mod list;
pub(crate) mod logic;
pub(crate) mod operand;
pub(crate) mod parse;
mod prelude;
pub(crate) mod reduce;
pub(crate) mod regexp;
pub(crate) mod replace;
pub(crate) mod rules;
pub(crate) mod sealed;
pub(crate) mod search;
pub(crate) mod slice;
pub(crate) mod split;
pub(crate) mod words;

use crate::catalogue::Function;

pub(crate) const FAMILIES: &[&[Function]] = &[
    case::FUNCTIONS,
    search::FUNCTIONS,
    like::FUNCTIONS,
    replace::FUNCTIONS,
    split::FUNCTIONS,
    regexp::FUNCTIONS,
    reduce::FUNCTIONS,
    slice::FUNCTIONS,
    concat::FUNCTIONS,
    groups::FUNCTIONS,
    parse::FUNCTIONS,
    compare::FUNCTIONS,
    arithmetic::FUNCTIONS,
    kleene::FUNCTIONS,
    choose::FUNCTIONS,
    list::FUNCTIONS,
    words::FUNCTIONS,
    rules::FUNCTIONS,
];

/// How many of a row's matches a replace or a split acts on. The default is all.
#[derive(Clone, Copy, Debug, Default, Hash, PartialEq, Eq)]
pub struct MatchOptions {
    max: Option<usize>,
}

impl MatchOptions {
    /// Acts on the first `max` matches of each row only; 0 leaves the rows whole.
    #[must_use]
    pub fn with_max(mut self, max: usize) -> Self {
        self.max = Some(max);
        self
    }

    fn max(&self) -> usize {
        self.max.unwrap_or(usize::MAX)
    }

    fn printed(&self) -> String {
        self.max.map_or(String::new(), |max| format!(", max {max}"))
    }
}
