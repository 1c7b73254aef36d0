//! What an assertion can see of the characters on either side of a position.

use foldhash::HashMap;
use regex_automata::util::look::Look;

use crate::pattern::nfa::Assertion;

/// The characters that all of a pattern's assertions treat alike. It is an index into [`Sides`].
#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq)]
pub(super) struct Side(u16);

impl Side {
    /// What no assertion takes note of.
    pub(super) const PLAIN: Self = Self(0);
    pub(super) const EDGE: Self = Self(1);

    pub(super) fn index(self) -> usize {
        self.0.into()
    }
}

/// What the `regex` crate's assertions tell apart.
#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq)]
pub(super) enum Kind {
    /// The row's start or end.
    Edge,
    Newline,
    Return,
    AsciiWord,
    OtherWord,
    Other,
}

#[derive(Clone, Hash, PartialEq, Eq)]
pub(super) struct Traits {
    pub kind: Kind,
    /// The numbers of the `Neighbor` tests that take it, ascending.
    pub taken_by: Vec<u32>,
}

pub(super) struct Sides {
    traits: Vec<Traits>,
    numbers: HashMap<Traits, Side>,
    /// The numbers of the tests that look behind, ascending.
    behind: Vec<u32>,
}

impl Sides {
    pub(super) fn new(edge_taken_by: Vec<u32>, behind: Vec<u32>) -> Self {
        let mut sides = Self { traits: Vec::new(), numbers: HashMap::default(), behind };
        sides.add(Traits { kind: Kind::Other, taken_by: Vec::new() });
        sides.add(Traits { kind: Kind::Edge, taken_by: edge_taken_by });
        sides
    }

    pub(super) fn add(&mut self, traits: Traits) -> Side {
        *self.numbers.entry(traits).or_insert_with_key(|traits| {
            self.traits.push(traits.clone());
            Side(self.traits.len() as u16 - 1)
        })
    }

    pub(super) fn len(&self) -> usize {
        self.traits.len()
    }

    pub(super) fn holds(&self, assertion: Assertion, before: Side, after: Side) -> bool {
        let [before, after] = [before, after].map(|side| &self.traits[side.index()]);
        match assertion {
            Assertion::Look(look) => look_holds(look, before.kind, after.kind),
            Assertion::Neighbor { number, holds } => {
                let side = if self.behind.binary_search(&number).is_ok() { before } else { after };
                side.taken_by.binary_search(&number).is_ok() == holds
            }
        }
    }
}

fn look_holds(look: Look, before: Kind, after: Kind) -> bool {
    let is_word = |kind| matches!(kind, Kind::AsciiWord | Kind::OtherWord);
    let ascii = (before == Kind::AsciiWord, after == Kind::AsciiWord);
    let unicode = (is_word(before), is_word(after));
    let line_starts = matches!(before, Kind::Edge | Kind::Newline);
    let line_ends = matches!(after, Kind::Edge | Kind::Newline);
    let inside_crlf = before == Kind::Return && after == Kind::Newline;
    match look {
        Look::Start => before == Kind::Edge,
        Look::End => after == Kind::Edge,
        Look::StartLF => line_starts,
        Look::EndLF => line_ends,
        Look::StartCRLF => (line_starts || before == Kind::Return) && !inside_crlf,
        Look::EndCRLF => (line_ends || after == Kind::Return) && !inside_crlf,
        Look::WordAscii => ascii.0 != ascii.1,
        Look::WordAsciiNegate => ascii.0 == ascii.1,
        Look::WordUnicode => unicode.0 != unicode.1,
        Look::WordUnicodeNegate => unicode.0 == unicode.1,
        Look::WordStartAscii => ascii == (false, true),
        Look::WordEndAscii => ascii == (true, false),
        Look::WordStartUnicode => unicode == (false, true),
        Look::WordEndUnicode => unicode == (true, false),
        Look::WordStartHalfAscii => !ascii.0,
        Look::WordEndHalfAscii => !ascii.1,
        Look::WordStartHalfUnicode => !unicode.0,
        Look::WordEndHalfUnicode => !unicode.1,
    }
}
