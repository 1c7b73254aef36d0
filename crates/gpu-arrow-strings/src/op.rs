//! What a call asks of a back end, with every option resolved.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use arrow_schema::DataType;

use crate::layout::Layout;
use crate::pattern::{Literal, Pattern, Template};

#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq)]
pub(crate) enum Case {
    Upper,
    Lower,
    Swap,
}

#[derive(Clone, Debug, Hash)]
pub(crate) struct Find {
    pub needle: String,
    pub last: bool,
    /// In characters.
    pub start: usize,
    pub end: Option<usize>,
}

/// What is looked for, again and again, along a row.
#[derive(Clone, Debug, Hash)]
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
}

/// A function from strings to one value a row.
#[derive(Clone, Debug, Hash)]
pub(crate) enum Op {
    Case(Case),
    CharLength,
    Find(Find),
    HasLiteral(Literal),
    IsMatch(Arc<Pattern>),
    Like { text: String, ignore_case: bool, lowered: Arc<Pattern> },
    Count(Finder),
    Replace { finder: Finder, template: Template, max: usize },
    Split { finder: Finder, max: usize },
    Extract { pattern: Arc<Pattern>, group: usize },
    Captures(Arc<Pattern>),
}

impl Op {
    pub(crate) fn is_match(pattern: &Arc<Pattern>) -> Self {
        match pattern.literal() {
            Some(literal) => Self::HasLiteral(literal.clone()),
            None => Self::IsMatch(pattern.clone()),
        }
    }

    pub(crate) fn result_type(&self, input: Layout) -> DataType {
        match self {
            Self::Case(_) | Self::Replace { .. } | Self::Extract { .. } => input.data_type(),
            Self::HasLiteral(_) | Self::IsMatch(_) | Self::Like { .. } => DataType::Boolean,
            Self::Split { .. } | Self::Captures(_) => DataType::List(input.list_field()),
            Self::CharLength | Self::Find(_) | Self::Count(_) => match input {
                Layout::LargeUtf8 => DataType::Int64,
                Layout::Utf8 | Layout::Utf8View => DataType::Int32,
            },
        }
    }

    /// Equal for calls that do the same work.
    pub(crate) fn fingerprint(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.hash(&mut hasher);
        hasher.finish()
    }
}

/// A function of boolean columns whose result is null where an operand is.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Logic {
    And,
    Or,
    /// Of the first operand; the second is the same column.
    Not,
}
