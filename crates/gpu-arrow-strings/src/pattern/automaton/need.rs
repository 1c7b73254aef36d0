//! Building a function's automata ahead of its first launch.

use super::Automata;

/// What a function must know of a pattern's matches. Each takes more tables than the one before.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Need {
    Any,
    Ends,
    Starts,
    Groups,
}

impl Need {
    /// For a function that takes whole matches, and perhaps groups in them.
    pub(crate) fn of_spans(with_groups: bool) -> Self {
        if with_groups { Self::Groups } else { Self::Starts }
    }
}

impl Automata {
    pub(crate) fn build(&self, need: Need) {
        let is_exact = need > Need::Any
            && self.ends().is_some()
            && (!self.goes_backward(need) || self.starts().is_some())
            && (need < Need::Groups || self.groups().is_some());
        if !is_exact {
            self.matcher();
        }
    }

    /// Whether [`Self::build`] has nothing left to do.
    pub(crate) fn is_built(&self, need: Need) -> bool {
        let tables = [
            (need > Need::Any, self.ends.get().map(Option::is_some)),
            (self.goes_backward(need), self.backward.get().map(Option::is_some)),
            (need == Need::Groups, self.groups.get().map(Option::is_some)),
        ];
        match tables.into_iter().find(|(is_needed, fits)| *is_needed && *fits != Some(true)) {
            None if need > Need::Any => true,
            Some((_, None)) => false,
            _ => self.matcher.get().is_some(),
        }
    }

    fn goes_backward(&self, need: Need) -> bool {
        need == Need::Groups || (need == Need::Starts && self.match_length().is_none())
    }
}
