//! The resolved options that both back ends read.

use std::fmt;
use std::sync::Arc;

use super::automaton::Need;
use super::{Literal, Pattern};

/// What is looked for, again and again, along a row.
#[derive(Clone, Debug, Hash, PartialEq)]
pub(crate) enum Finder {
    /// Never empty.
    Needle(String),
    Pattern(Arc<Pattern>),
}

impl Finder {
    pub(crate) fn needle(needle: &str) -> Self {
        match needle {
            "" => Self::Pattern(Pattern::empty()),
            _ => Self::Needle(needle.to_owned()),
        }
    }

    pub(crate) fn pattern(pattern: &Arc<Pattern>) -> Self {
        match pattern.literal().and_then(Literal::as_needle) {
            Some(needle) => Self::needle(needle),
            None => Self::Pattern(pattern.clone()),
        }
    }

    pub(crate) fn by_kind<T>(&self, needle: T, pattern: T) -> T {
        if let Self::Needle(_) = self { needle } else { pattern }
    }

    pub(crate) fn automata(&self, need: Need) -> Option<(&Pattern, Need)> {
        match self {
            Self::Needle(_) => None,
            Self::Pattern(pattern) => Some((pattern, need)),
        }
    }
}

impl fmt::Display for Finder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Needle(needle) => write!(f, "{needle:?}"),
            Self::Pattern(pattern) => pattern.fmt(f),
        }
    }
}
