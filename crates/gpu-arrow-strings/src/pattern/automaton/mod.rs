//! The automata that the kernels run, over classes of characters instead of bytes.
//!
//! They are determinised here, not by regex-automata, whose DFAs hide their states: the kernels
//! need a restart folded into the transitions, exact Unicode `\b`, and groups. A pattern whose DFAs
//! take too long to build gets a table of its paths instead.

mod alphabet;
mod backward;
mod bounds;
mod compile;
mod context;
mod explore;
mod filter;
mod forward;
mod groups;
mod paths;
mod saves;
mod starts;
mod table;
mod tagged;

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};

use super::loosen;
use super::nfa::{Nfa, Node};
use super::syntax::{Dialect, Syntax};
use super::words::Words;
use crate::process::OnceLock;
use alphabet::Alphabet;
pub(crate) use alphabet::WORD;
pub(super) use alphabet::sets_of;
use backward::Backward;
use explore::Work;
pub(crate) use groups::GroupTable;
use paths::Paths;
pub(super) use paths::{Backtracker, GaveUp};
use starts::LeadingRun;
pub(crate) use table::{Blob, Table};
use tagged::Tagged;

/// From here on, a DFA for a list of words is slower to build and to run than their filter.
const MANY_WORDS: usize = 256;

/// What a function must know of a pattern's matches. Each takes more tables than the one before.
#[derive(Clone, Copy, Hash, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Need {
    Any,
    Ends,
    Starts,
    Groups,
}

/// The tables that meet a need.
#[derive(Clone, Copy)]
pub(crate) enum Strategy<'a> {
    /// `forward` tells whether there is a match, or else finds the ends. `backward` goes from an
    /// end to its start, and its states guide the walk through `groups`.
    Dfa {
        forward: &'a Table,
        backward: Option<&'a Table>,
        groups: Option<&'a GroupTable>,
    },
    Backtrack {
        filter: Option<Filter<'a>>,
        paths: &'a Blob,
    },
    /// For an alternation of literals.
    Words(&'a Words),
}

/// Accepts every row that holds a match, and perhaps other rows of `exact_below` bytes or more.
#[derive(Clone, Copy)]
pub(crate) struct Filter<'a> {
    pub table: &'a Table,
    pub exact_below: u32,
}

/// A pattern over its alphabet.
struct Symbolic {
    alphabet: Alphabet,
    nfa: Nfa,
    syntax: Syntax,
    leading_run: Option<LeadingRun>,
    work: Work,
}

impl Symbolic {
    fn new(syntax: &Syntax) -> Option<Self> {
        let alphabet = Alphabet::new(syntax)?;
        let nfa = match syntax.dialect {
            Dialect::Plain => Nfa::new(&syntax.with_hir(alphabet.translate(&syntax.hir)))?,
            _ => compile::nfa(syntax, &alphabet)?,
        };
        let (leading_run, work) = (starts::leading_run(syntax), Work::for_pattern(&syntax.hir));
        Some(Self { alphabet, nfa, syntax: syntax.clone(), leading_run, work })
    }

    fn for_dfas(&self) -> Option<&Self> {
        let has_commands = self.nfa.nodes.iter().any(|node| matches!(node, Node::Do(..)));
        (self.alphabet.has_symbols() && !has_commands).then_some(self)
    }
}

/// Built when first asked for, and `None` if it would be too large.
struct Lazy<T>(OnceLock<Option<T>>);

impl<T> Lazy<T> {
    fn get(&self, build: impl FnOnce() -> Option<T>) -> Option<&T> {
        self.0.get_or_init(build).as_ref()
    }
}

impl<T> Default for Lazy<T> {
    fn default() -> Self {
        Self(OnceLock::new())
    }
}

#[derive(Default)]
struct Tables {
    /// These four are of the trimmed pattern, which tells only whether there is a match.
    trimmed: Lazy<Symbolic>,
    matcher: Lazy<Table>,
    relaxed: Lazy<(Table, u32)>,
    trimmed_paths: Lazy<Blob>,

    whole: Lazy<Symbolic>,
    ends: Lazy<Table>,
    backward: Lazy<Backward>,
    groups: Lazy<GroupTable>,
    /// Without the groups, and with them.
    tagged: [Lazy<Tagged>; 2],
    bounds: Lazy<Table>,
    /// Only for a pattern that the CPU runs by it.
    host_paths: Lazy<Paths>,
    paths: Lazy<Blob>,
    words: Lazy<Words>,
}

pub(crate) struct Automata {
    syntax: Syntax,
    tables: Tables,
    /// By need.
    is_built: [AtomicBool; 4],
}

impl Automata {
    pub(super) fn new(syntax: Syntax) -> Self {
        Self { syntax, tables: Tables::default(), is_built: Default::default() }
    }

    /// Builds what is missing. `None` if no kernel can run the pattern.
    pub(crate) fn strategy(&self, need: Need) -> Option<Strategy<'_>> {
        let words = self.tables.words.get(|| Words::of_alternation(&self.syntax.hir));
        let strategy = match words {
            Some(words) if words.list.len() >= MANY_WORDS || self.dfas(need).is_none() => {
                words.table();
                Some(Strategy::Words(words))
            }
            _ => self.general_strategy(need),
        };
        self.is_built[need as usize].store(true, Release);
        strategy
    }

    /// As [`Self::strategy`], but never one of words.
    pub(crate) fn general_strategy(&self, need: Need) -> Option<Strategy<'_>> {
        self.dfas(need).or_else(|| {
            let paths = match need {
                Need::Any => {
                    self.tables.trimmed_paths.get(|| paths::table(self.trimmed()?)?.blob())
                }
                _ => self.paths(),
            };
            Some(Strategy::Backtrack { paths: paths?, filter: self.filter() })
        })
    }

    /// Finds a row's first match in one pass. Like [`Self::bounds`], it is a short cut for a pattern
    /// that has DFAs, and is built only by the calls that can take it.
    pub(crate) fn tagged(&self, with_groups: bool) -> Option<&Tagged> {
        let groups = if with_groups { self.syntax.groups.len() } else { 1 };
        let build = || Tagged::new(self.whole()?.for_dfas()?, groups);
        self.tables.tagged[usize::from(with_groups)].get(build)
    }

    /// Finds the starts and ends of all matches in one pass.
    pub(crate) fn bounds(&self) -> Option<&Table> {
        self.tables.bounds.get(|| bounds::match_bounds(self.whole()?.for_dfas()?))
    }

    pub(crate) fn paths(&self) -> Option<&Blob> {
        self.tables.paths.get(|| match self.syntax.dialect {
            Dialect::Plain => paths::table(self.whole()?)?.blob(),
            _ => self.host_paths()?.blob(),
        })
    }

    pub(super) fn host_paths(&self) -> Option<&Paths> {
        self.tables.host_paths.get(|| paths::table(self.whole()?))
    }

    pub(super) fn syntax(&self) -> &Syntax {
        &self.syntax
    }

    /// A pattern with no commands that matches in all rows that this one does.
    pub(super) fn loosened(&self) -> Syntax {
        let regular = |syntax: &Syntax| syntax.with_hir(loosen::regular(syntax, &syntax.hir));
        match self.syntax.has_references() {
            true => loosen::trim(&regular(&self.syntax)),
            false => loosen::trim(&regular(&loosen::trim(&self.syntax))),
        }
    }

    /// Whether [`Self::strategy`] has nothing left to build.
    pub(crate) fn is_built(&self, need: Need) -> bool {
        self.is_built[need as usize].load(Acquire)
    }

    /// In bytes, if all matches have the same.
    pub(crate) fn match_length(&self) -> Option<usize> {
        let properties = self.syntax.hir.properties();
        properties.minimum_len().filter(|shortest| Some(*shortest) == properties.maximum_len())
    }

    /// Whether every match starts at the row's start.
    pub(crate) fn is_anchored(&self) -> bool {
        self.syntax.is_anchored()
    }

    fn dfas(&self, need: Need) -> Option<Strategy<'_>> {
        if need == Need::Any {
            return Some(Strategy::Dfa { forward: self.matcher()?, backward: None, groups: None });
        }
        let (tables, whole) = (&self.tables, self.whole()?.for_dfas()?);
        // The kernels keep a bit for each end, and here two matches can end in one place.
        if self.syntax.counts_every_empty_match() {
            return None;
        }
        let forward = tables.ends.get(|| forward::match_ends(whole))?;
        if need == Need::Ends || (need == Need::Starts && self.match_length().is_some()) {
            return Some(Strategy::Dfa { forward, backward: None, groups: None });
        }
        let backward = tables.backward.get(|| Backward::new(whole))?;
        let groups = match need {
            Need::Groups => Some(tables.groups.get(|| GroupTable::new(whole, backward))?),
            _ => None,
        };
        Some(Strategy::Dfa { forward, backward: Some(&backward.table), groups })
    }

    pub(crate) fn filter(&self) -> Option<Filter<'_>> {
        let relaxed = || {
            filter::build(&self.loosened(), self.trimmed().and_then(Symbolic::for_dfas).is_some())
        };
        let exact = self.matcher().map(|table| Filter { table, exact_below: u32::MAX });
        exact.or_else(|| {
            let (table, exact_below) = self.tables.relaxed.get(relaxed)?;
            Some(Filter { table, exact_below: *exact_below })
        })
    }

    fn matcher(&self) -> Option<&Table> {
        self.tables.matcher.get(|| forward::any_match(self.trimmed()?.for_dfas()?))
    }

    fn trimmed(&self) -> Option<&Symbolic> {
        let has_no_references = !self.syntax.has_references();
        self.tables
            .trimmed
            .get(|| Symbolic::new(&has_no_references.then(|| loosen::trim(&self.syntax))?))
    }

    fn whole(&self) -> Option<&Symbolic> {
        self.tables.whole.get(|| Symbolic::new(&self.syntax))
    }
}
