//! The automata that the kernels run, over classes of characters instead of bytes.
//!
//! They are determinised here, not by regex-automata, whose DFAs hide their states: the kernels
//! need a restart folded into the transitions, exact Unicode `\b`, and groups.

mod alphabet;
mod backward;
mod context;
mod explore;
mod forward;
mod groups;
mod need;
mod table;

use std::sync::OnceLock;

use regex_syntax::hir::{Hir, HirKind, Repetition};

use super::nfa::Nfa;
use super::parse::Syntax;
use super::rewrite::rewrite;
use alphabet::Alphabet;
use backward::Backward;
pub(crate) use groups::GroupTable;
pub(crate) use need::Need;
#[cfg(feature = "cuda")]
pub(crate) use table::Blob;
pub(crate) use table::Table;

/// Decides whether a row holds a match.
pub(crate) struct Matcher {
    pub table: Table,
    /// If not, it also accepts some rows that hold none.
    pub exact: bool,
}

/// A pattern over its alphabet.
struct Symbolic {
    alphabet: Alphabet,
    nfa: Nfa,
    /// Every match starts at the row's start.
    anchored: bool,
}

impl Symbolic {
    fn new(syntax: &Syntax) -> Option<Self> {
        let alphabet = Alphabet::new(syntax)?;
        let nfa = Nfa::new(&syntax.with_hir(alphabet.translate(&syntax.hir)))?;
        let anchored =
            syntax.hir.properties().look_set_prefix().contains(regex_syntax::hir::Look::Start);
        Some(Self { alphabet, nfa, anchored })
    }
}

/// Each automaton is built when first asked for, and is `None` if it would be too large.
pub(crate) struct Automata {
    syntax: Syntax,
    symbolic: OnceLock<Option<Symbolic>>,
    matcher: OnceLock<Option<Matcher>>,
    ends: OnceLock<Option<Table>>,
    backward: OnceLock<Option<Backward>>,
    groups: OnceLock<Option<GroupTable>>,
}

impl Automata {
    pub(super) fn new(syntax: Syntax) -> Self {
        Self {
            syntax,
            symbolic: OnceLock::new(),
            matcher: OnceLock::new(),
            ends: OnceLock::new(),
            backward: OnceLock::new(),
            groups: OnceLock::new(),
        }
    }

    pub(crate) fn matcher(&self) -> Option<&Matcher> {
        let relaxed = |longest_count| {
            let syntax = self.syntax.with_hir(relax(&self.syntax.hir, longest_count));
            let symbolic = (syntax.hir != self.syntax.hir).then(|| Symbolic::new(&syntax))??;
            forward::any_match(&symbolic)
        };
        let build = || match self.symbolic().and_then(forward::any_match) {
            Some(table) => Some(Matcher { table, exact: true }),
            None => Some(Matcher { table: relaxed(8).or_else(|| relaxed(1))?, exact: false }),
        };
        self.matcher.get_or_init(build).as_ref()
    }

    /// Finds where each match ends.
    pub(crate) fn ends(&self) -> Option<&Table> {
        self.ends.get_or_init(|| forward::match_ends(self.symbolic()?)).as_ref()
    }

    /// Finds where a match starts, going back from its end.
    pub(crate) fn starts(&self) -> Option<&Table> {
        Some(&self.backward()?.table)
    }

    /// Finds the groups inside a match, guided by the states of [`Self::starts`].
    pub(crate) fn groups(&self) -> Option<&GroupTable> {
        self.groups.get_or_init(|| GroupTable::new(self.symbolic()?, self.backward()?)).as_ref()
    }

    /// In bytes, if all matches have the same.
    pub(crate) fn match_length(&self) -> Option<usize> {
        let properties = self.syntax.hir.properties();
        properties.minimum_len().filter(|shortest| Some(*shortest) == properties.maximum_len())
    }

    /// Whether every match starts at the row's start.
    pub(crate) fn is_anchored(&self) -> bool {
        self.symbolic().is_some_and(|symbolic| symbolic.anchored)
    }

    fn symbolic(&self) -> Option<&Symbolic> {
        self.symbolic.get_or_init(|| Symbolic::new(&self.syntax)).as_ref()
    }

    fn backward(&self) -> Option<&Backward> {
        self.backward.get_or_init(|| Backward::new(self.symbolic()?)).as_ref()
    }
}

/// Turns counted repeats above `longest_count` into `*` or `+`, which match no less.
fn relax(hir: &Hir, longest_count: u32) -> Hir {
    rewrite(hir, &mut |hir| match hir.kind() {
        HirKind::Repetition(repeat) if repeat.max.unwrap_or(repeat.min) > longest_count => {
            let sub = Box::new(relax(&repeat.sub, longest_count));
            Some(Hir::repetition(Repetition {
                min: repeat.min.min(1),
                max: None,
                greedy: true,
                sub,
            }))
        }
        _ => None,
    })
}
