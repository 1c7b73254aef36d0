//! The resolved options that both back ends read.

use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

use crate::fork::LazyLock;
use crate::pattern::automaton::Need;
use crate::pattern::{Literal, Pattern};

#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq)]
pub(crate) enum Case {
    Upper,
    Lower,
    Swap,
    Title,
}

#[derive(Clone, Debug, Hash, PartialEq)]
pub(crate) struct Find {
    pub needle: String,
    pub last: bool,
    /// In characters.
    pub start: usize,
    pub end: Option<usize>,
}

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

/// A function of boolean columns whose result is null where an operand is.
#[derive(Clone, Copy, Debug, Hash, PartialEq)]
pub(crate) enum Logic {
    And,
    Or,
    Not,
}

/// Which ends of a row a function works on.
#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq)]
pub enum Side {
    /// The start and the end.
    Both,
    /// The start alone.
    Start,
    /// The end alone.
    End,
}

#[derive(Hash, PartialEq)]
pub(crate) struct Trim {
    pub side: Side,
    /// Ascending; `None` for white space.
    pub characters: Option<Vec<char>>,
}

impl Trim {
    pub(crate) fn is_white_space(&self) -> bool {
        self.characters.is_none()
    }

    /// Ascending.
    pub(crate) fn characters(&self) -> &[char] {
        // None lies past the ideographic space.
        static WHITE_SPACE: LazyLock<Vec<char>> =
            LazyLock::new(|| ('\0'..='\u{3000}').filter(|c| c.is_whitespace()).collect());
        self.characters.as_ref().unwrap_or_else(|| &WHITE_SPACE)
    }
}

/// In characters.
#[derive(Hash, PartialEq)]
pub(crate) struct Substring {
    pub start: i64,
    pub length: usize,
}

/// The fill of one row is under 2 GiB.
#[derive(Hash, PartialEq)]
pub(crate) struct Pad {
    pub width: usize,
    pub at_end: bool,
    pub fill: char,
}

#[derive(Clone, Copy, Hash, PartialEq)]
pub(crate) enum Comparison {
    Eq,
    Neq,
    Lt,
    LtEq,
    Gt,
    GtEq,
}

impl Comparison {
    pub(crate) fn accepts(self, order: Ordering) -> bool {
        match self {
            Self::Eq => order.is_eq(),
            Self::Neq => order.is_ne(),
            Self::Lt => order.is_lt(),
            Self::LtEq => order.is_le(),
            Self::Gt => order.is_gt(),
            Self::GtEq => order.is_ge(),
        }
    }
}

/// In the kernel's order.
#[derive(Clone, Copy, Hash, PartialEq)]
pub(crate) enum Arithmetic {
    Add,
    Sub,
    Mul,
    Div,
}
