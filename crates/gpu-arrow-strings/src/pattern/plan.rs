//! The one place that decides how a pattern is looked for. Both back ends follow its choice, and
//! `Regex::path_for` reports it.

use std::fmt;
use std::sync::Arc;

use super::automaton::{Need, Strategy};
use super::{Anchor, Literal, MAX_NEEDLE_BYTES, Pattern, RegexPath, RegexUse};
use crate::error::Result;

#[derive(Clone, Hash, PartialEq)]
pub(crate) enum Plan {
    /// Where every match is wanted, it has no anchor and is not empty.
    Literal(Literal),
    Automata(Search),
}

/// A pattern, and what a function must know of its matches.
#[derive(Clone, Hash, PartialEq)]
pub(crate) struct Search {
    pub pattern: Arc<Pattern>,
    pub need: Need,
}

impl Plan {
    pub(crate) fn new(pattern: &Arc<Pattern>, purpose: RegexUse) -> Result<Self> {
        let pattern = if purpose == RegexUse::MatchesStart { pattern.at_start()? } else { pattern };
        Ok(match pattern.literal().filter(|literal| serves(literal, purpose)) {
            Some(literal) => Self::Literal(literal.clone()),
            None => Self::Automata(Search::new(pattern, purpose)),
        })
    }

    /// For plain text that may stand anywhere.
    pub(crate) fn of_needle(needle: &str, purpose: RegexUse) -> Self {
        match Literal::new(needle, Anchor::Nowhere) {
            literal if serves(&literal, purpose) => Self::Literal(literal),
            _ => Self::Automata(Search::new(&Pattern::empty(), purpose)),
        }
    }

    pub(crate) fn by_kind<T>(&self, literal: T, automata: T) -> T {
        if let Self::Literal(_) = self { literal } else { automata }
    }

    pub(crate) fn search(&self) -> Option<&Search> {
        if let Self::Automata(search) = self { Some(search) } else { None }
    }

    /// The kernels that it takes. This builds their tables.
    pub(crate) fn path(&self) -> RegexPath {
        match self {
            Self::Literal(literal) => match literal.anchor {
                Anchor::Nowhere if literal.text.len() > MAX_NEEDLE_BYTES => RegexPath::Cpu,
                Anchor::Nowhere => RegexPath::Contains,
                Anchor::Start => RegexPath::StartsWith,
                Anchor::End => RegexPath::EndsWith,
                Anchor::Both => RegexPath::Equals,
            },
            Self::Automata(search) => match search.strategy() {
                Some(Strategy::Dfa { .. }) => RegexPath::Dfa,
                Some(Strategy::Backtrack { .. }) => RegexPath::Backtrack,
                Some(Strategy::Words(_)) => RegexPath::Words,
                None => RegexPath::Cpu,
            },
        }
    }
}

/// Whether the kernels for literals can do this with it.
fn serves(literal: &Literal, purpose: RegexUse) -> bool {
    match purpose {
        RegexUse::IsMatch | RegexUse::MatchesStart => true,
        RegexUse::Count | RegexUse::Replace => {
            literal.anchor == Anchor::Nowhere && !literal.text.is_empty()
        }
        RegexUse::Extract | RegexUse::Groups => false,
    }
}

impl Search {
    fn new(pattern: &Arc<Pattern>, purpose: RegexUse) -> Self {
        let need = match purpose {
            RegexUse::IsMatch | RegexUse::MatchesStart => Need::Any,
            RegexUse::Count => Need::Ends,
            RegexUse::Groups if pattern.groups().len() > 1 => Need::Groups,
            RegexUse::Replace | RegexUse::Extract | RegexUse::Groups => Need::Starts,
        };
        Self { pattern: pattern.clone(), need }
    }

    /// For extracting this group, or all of them. No literal serves for that.
    pub(crate) fn extracting(pattern: &Arc<Pattern>, group: Option<usize>) -> Self {
        Self::new(pattern, if group == Some(0) { RegexUse::Extract } else { RegexUse::Groups })
    }

    /// Builds the tables that are missing. `None` if the pattern is too large for any kernel.
    pub(crate) fn strategy(&self) -> Option<Strategy<'_>> {
        self.pattern.automata().strategy(self.need)
    }

    /// Whether [`Self::strategy`] has nothing left to build.
    pub(crate) fn is_built(&self) -> bool {
        self.pattern.automata().is_built(self.need)
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Literal(literal) => write!(f, "{:?}", literal.text),
            Self::Automata(search) => search.pattern.fmt(f),
        }
    }
}
