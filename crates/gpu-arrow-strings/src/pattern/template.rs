//! Replacement text, cut into fixed pieces and references to groups.

use std::fmt;
use std::ops::Range;

use regex_automata::util::interpolate;

use super::Pattern;

#[derive(Clone, Debug, Hash, PartialEq, Eq)]
pub(crate) enum Piece {
    /// A range of [`Template::text`].
    Text(Range<usize>),
    Group(usize),
}

#[derive(Clone, Debug, Hash, PartialEq)]
pub(crate) struct Template {
    pub text: String,
    pub pieces: Vec<Piece>,
}

impl Template {
    pub(crate) fn verbatim(text: &str) -> Self {
        let pieces = (!text.is_empty()).then_some(Piece::Text(0..text.len()));
        Self { text: text.to_owned(), pieces: pieces.into_iter().collect() }
    }

    /// Reads `$1`, `${name}` and `$$` as the `regex` crate does: an unknown group is empty.
    pub(crate) fn parse(replacement: &str, pattern: &Pattern) -> Self {
        let searcher = pattern.searcher();
        let (mut text, mut pieces, mut cut) = (String::new(), Vec::new(), 0);
        let mut cut_text = |pieces: &mut Vec<Piece>, end| {
            pieces.extend((cut < end).then_some(Piece::Text(cut..end)));
            cut = end;
        };
        let add_group = |group, text: &mut String| {
            if group < searcher.groups() {
                cut_text(&mut pieces, text.len());
                pieces.push(Piece::Group(group));
            }
        };
        interpolate::string(replacement, add_group, |name| searcher.group_named(name), &mut text);
        cut_text(&mut pieces, text.len());
        Self { text, pieces }
    }

    /// Its text, if it mentions no group.
    #[cfg(feature = "cuda")]
    pub(crate) fn as_fixed(&self) -> Option<&str> {
        self.pieces.iter().all(|piece| matches!(piece, Piece::Text(_))).then_some(&self.text)
    }

    /// The groups that it mentions, other than the whole match, in order and once each.
    pub(crate) fn groups(&self) -> Vec<usize> {
        let group = |piece: &Piece| match piece {
            Piece::Group(group @ 1..) => Some(*group),
            _ => None,
        };
        let mut groups: Vec<usize> = self.pieces.iter().filter_map(group).collect();
        groups.sort_unstable();
        groups.dedup();
        groups
    }
}

impl fmt::Display for Template {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let piece = |piece: &Piece| match piece {
            Piece::Text(range) => self.text[range.clone()].replace('$', "$$"),
            Piece::Group(group) => format!("${{{group}}}"),
        };
        write!(f, "{:?}", self.pieces.iter().map(piece).collect::<String>())
    }
}
