//! Searching the rows of a column on the CPU.

use std::ops::Range;
use std::sync::Arc;

use regex_automata::util::primitives::NonMaxUsize;
use regex_syntax::hir::Hir;

use super::automaton::{Automata, GaveUp};
use super::extended::{Extended, ExtendedSession};
use super::group_names::GroupNames;
use super::limits::too_much_work;
use super::pike::Slot;
use super::plain::{Plain, PlainSession};
use super::runs::Runs;
use super::search_memory::SearchMemory;
use super::syntax::Dialect;
use crate::error::Result;
use crate::process::OnceLock;
use crate::process::interrupt::Pace;

pub(crate) struct Searcher {
    engine: Either<Box<Plain>, Extended>,
    groups: Arc<GroupNames>,
    /// How many groups every search must find.
    needed_groups: usize,
    hir: Arc<Hir>,
    runs: OnceLock<Option<Runs>>,
}

enum Either<P, E> {
    Plain(P),
    Extended(E),
}

impl Searcher {
    pub(super) fn new(automata: &Arc<Automata>) -> Result<Self> {
        let syntax = automata.syntax();
        let (engine, needed_groups) = match syntax.dialect {
            Dialect::Plain => (Either::Plain(Plain::new(syntax)?.into()), 0),
            _ => {
                let groups = if syntax.has_references() { syntax.groups.len() } else { 1 };
                (Either::Extended(Extended::new(automata)?), groups)
            }
        };
        let (groups, hir) = (syntax.groups.clone(), syntax.hir.clone());
        Ok(Self { engine, groups, needed_groups, hir, runs: OnceLock::new() })
    }

    pub(super) fn runs(&self) -> Option<&Runs> {
        self.runs.get_or_init(|| Runs::classify(&self.hir)).as_ref()
    }

    pub(super) fn memory_usage(&self) -> usize {
        match &self.engine {
            Either::Plain(plain) => plain.memory_usage(),
            Either::Extended(extended) => extended.memory_usage(),
        }
    }

    /// A search that reports the first `groups` groups; with none, only where matches end.
    pub(crate) fn session(&self, groups: usize) -> Session<'_> {
        Session {
            engine: match &self.engine {
                Either::Plain(plain) => Either::Plain(plain.session()),
                Either::Extended(extended) => Either::Extended(extended.session().into()),
            },
            runs: self.runs().filter(|runs| groups <= 1 && runs.is_frequent()),
            groups: &self.groups,
            slots: vec![None; 2 * groups.max(self.needed_groups)],
            pace: Pace::new(),
            has_given_up: false,
        }
    }
}

/// One thread's use of a [`Searcher`]. Its answers count only if [`Session::check`] then passes.
pub(crate) struct Session<'a> {
    engine: Either<PlainSession<'a>, Box<ExtendedSession<'a>>>,
    /// If a plain loop finds the matches sooner than the engine.
    runs: Option<&'a Runs>,
    groups: &'a GroupNames,
    slots: Vec<Slot>,
    pace: Pace,
    has_given_up: bool,
}

impl Session<'_> {
    pub(crate) fn is_match(&mut self, row: &str) -> bool {
        if let Some(runs) = self.runs {
            return runs.next(row, 0, true) < row.len();
        }
        self.load(row).unwrap_or_else(|| self.search(row, 0, Stop::AtAnyEnd).is_some())
    }

    /// Calls `found` after each of the first `max` matches.
    pub(crate) fn for_each_match(&mut self, row: &str, max: usize, mut found: impl FnMut(&Self)) {
        if let Some(runs) = self.runs {
            for span in runs.matches(row).take(max) {
                if !self.pace.allows(span.len()) {
                    break;
                }
                if let [start, end, ..] = &mut self.slots[..] {
                    (*start, *end) = (NonMaxUsize::new(span.start), NonMaxUsize::new(span.end));
                }
                found(self);
            }
            return;
        }
        if self.load(row) == Some(false) {
            return;
        }
        let counts_all =
            matches!(&self.engine, Either::Extended(it) if it.counts_every_empty_match);
        let (mut from, mut last_end, mut matches, mut stop) = (0, None, 0, Stop::AtFirstMatch);
        while matches < max && from <= row.len() {
            let Some(end) = self.search(row, from, stop) else { return };
            if counts_all {
                let is_empty = self.group(0).is_some_and(|span| span.is_empty());
                stop = if is_empty { Stop::PastStart } else { Stop::AtFirstMatch };
            } else if last_end == Some(end) {
                // An empty match that touches the one before does not count.
                from = end + row[end..].chars().next().map_or(1, char::len_utf8);
                continue;
            }
            found(self);
            (from, last_end, matches) = (end, Some(end), matches + 1);
        }
    }

    /// Fails if a row has reached the limit of work. No row after that one was searched.
    pub(crate) fn check(&self) -> Result<()> {
        if self.has_given_up { Err(too_much_work()) } else { Ok(()) }
    }

    /// Comes after the search of each row, where many patterns share a bound.
    #[inline]
    pub(super) fn keep_within(&mut self, memory: &Arc<SearchMemory>, row: &str) {
        match &mut self.engine {
            Either::Plain(plain) => plain.keep_within(memory, row),
            Either::Extended(extended) => extended.shrink(),
        }
    }

    /// Of the latest match.
    #[inline]
    pub(crate) fn group(&self, number: usize) -> Option<Range<usize>> {
        let range =
            |group: &usize| Some(self.slots[group * 2]?.get()..self.slots[group * 2 + 1]?.get());
        match number < self.groups.len() {
            true => range(&number),
            false => self.groups.members(number).iter().find_map(range),
        }
    }

    /// Readies the row for searching, and says whether it holds a match if that shows it.
    #[inline]
    fn load(&mut self, row: &str) -> Option<bool> {
        match &mut self.engine {
            Either::Plain(plain) => (!plain.load(row)).then_some(false),
            Either::Extended(_) if self.has_given_up => Some(false),
            Either::Extended(extended) => extended.load(row),
        }
    }

    #[inline(always)]
    fn search(&mut self, row: &str, from: usize, stop: Stop) -> Option<usize> {
        if !self.pace.allows(row.len() - from) {
            return None;
        }
        match &mut self.engine {
            Either::Plain(plain) => {
                plain.search(row, from, stop == Stop::AtAnyEnd, &mut self.slots)
            }
            Either::Extended(extended) => {
                let end = extended.search(row, from, stop == Stop::PastStart, &mut self.slots);
                end.inspect_err(|GaveUp| self.has_given_up = true).ok()?
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Stop {
    AtAnyEnd,
    AtFirstMatch,
    /// At the first match that ends past where the search starts.
    PastStart,
}
