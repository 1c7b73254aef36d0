//! Searching the rows of a column on the CPU.

use std::ops::Range;
use std::sync::Arc;

use regex_automata::Input;
use regex_syntax::hir::Look;

use super::compiled::{Compiled, Leased};
use super::final_newline::{FinalNewline, MarkedSession};
use super::group_names::GroupNames;
use super::parse::Syntax;
use super::pike::Slot;
use super::search_memory::SearchMemory;
use crate::error::Result;
use crate::process::interrupt::Pace;

/// Each byte adds at most one state to a cache, so weighing it after every short row is a waste.
const BYTES_PER_WEIGHING: usize = 256;

pub(crate) struct Searcher {
    /// Right for every row, unless the pattern has a lenient `$` and the row ends in `\n`.
    strict: Compiled,
    /// For those rows.
    final_newline: Option<FinalNewline>,
    groups: Arc<GroupNames>,
    /// An empty match inside a character, as of `(?-u:\B)`, makes a search that stops at the
    /// earliest end start again, and lose a true match that was under way.
    can_stop_early: bool,
}

impl Searcher {
    pub(super) fn new(syntax: &Syntax) -> Result<Self> {
        let (strict, final_newline) = match syntax.lenient_dollar {
            None => (Compiled::new(&syntax.hir)?, None),
            Some(_) => {
                let strict = syntax.with_dollar_as(Look::End);
                (Compiled::new(&strict)?, Some(FinalNewline::new(syntax, &strict)?))
            }
        };
        let can_stop_early = !syntax.hir.properties().look_set().contains_word_ascii();
        Ok(Self { strict, final_newline, groups: syntax.groups.clone(), can_stop_early })
    }

    /// Counting the whole match.
    pub(crate) fn groups(&self) -> usize {
        self.groups.len()
    }

    pub(super) fn memory_usage(&self) -> usize {
        self.strict.memory_usage()
    }

    pub(crate) fn group_named(&self, name: &str) -> Option<usize> {
        self.groups.number_of(name)
    }

    /// A search that reports the first `groups` groups; with none, only where matches end.
    pub(crate) fn session(&self, groups: usize) -> Session<'_> {
        let (final_newline_route, marked) = match &self.final_newline {
            None => (Route::Strict, None),
            Some(FinalNewline::Dropped { matches_empty }) => {
                (Route::Dropped { matches_empty: *matches_empty }, None)
            }
            Some(FinalNewline::Marked(marked)) => (Route::Marked, Some(marked.session())),
        };
        Session {
            strict: self.strict.lease(),
            final_newline_route,
            marked,
            slots: vec![None; groups * 2],
            can_stop_early: self.can_stop_early,
            pace: Pace::new(),
            unweighed_bytes: BYTES_PER_WEIGHING,
        }
    }
}

/// One thread's use of a [`Searcher`].
pub(crate) struct Session<'a> {
    strict: Leased<'a>,
    final_newline_route: Route,
    marked: Option<MarkedSession<'a>>,
    slots: Vec<Slot>,
    can_stop_early: bool,
    pace: Pace,
    unweighed_bytes: usize,
}

/// How a row is searched; see [`FinalNewline`].
#[derive(Clone, Copy, PartialEq, Eq)]
enum Route {
    Strict,
    Dropped { matches_empty: bool },
    Marked,
}

impl Session<'_> {
    pub(crate) fn is_match(&mut self, row: &str) -> bool {
        self.route(row).and_then(|route| self.search(route, row, 0, self.can_stop_early)).is_some()
    }

    /// Calls `found` after each of the first `max` matches, as `regex`'s `find_iter` has them.
    pub(crate) fn for_each_match(&mut self, row: &str, max: usize, mut found: impl FnMut(&Self)) {
        let Some(route) = self.route(row) else { return };
        let (mut from, mut last_end, mut matches) = (0, None, 0);
        while matches < max && from <= row.len() {
            let Some(end) = self.search(route, row, from, false) else { return };
            if last_end == Some(end) {
                // An empty match that touches the one before does not count.
                from = end + row[end..].chars().next().map_or(1, char::len_utf8);
                continue;
            }
            found(self);
            (from, last_end, matches) = (end, Some(end), matches + 1);
        }
    }

    /// Comes after the search of each row, where many patterns share a bound.
    #[inline]
    pub(super) fn keep_within(&mut self, memory: &Arc<SearchMemory>, row: &str) {
        self.unweighed_bytes += row.len() + 1;
        if self.unweighed_bytes > BYTES_PER_WEIGHING {
            self.unweighed_bytes = 0;
            self.strict.keep_within(memory);
            self.marked.iter_mut().for_each(|marked| marked.keep_within(memory));
        }
    }

    /// Of the latest match.
    pub(crate) fn group(&self, group: usize) -> Option<Range<usize>> {
        Some(self.slots[group * 2]?.get()..self.slots[group * 2 + 1]?.get())
    }

    /// Readies the row for searching. `None` if that shows it to hold no match.
    #[inline]
    fn route(&mut self, row: &str) -> Option<Route> {
        if self.final_newline_route == Route::Strict || !row.ends_with('\n') {
            return Some(Route::Strict);
        }
        let can_match = self.marked.as_mut().is_none_or(|marked| marked.load(row));
        can_match.then_some(self.final_newline_route)
    }

    #[inline(always)]
    fn search(&mut self, route: Route, row: &str, from: usize, earliest: bool) -> Option<usize> {
        if !self.pace.allows(row.len() - from) {
            return None;
        }
        let input = |text, from| Input::new(text).range(from..).earliest(earliest);
        let (strict, slots) = (&mut self.strict, self.slots.as_mut_slice());
        match route {
            Route::Strict => strict.search(&input(row, from), slots),
            Route::Marked => self.marked.as_mut()?.search(&input(row, from), slots),
            Route::Dropped { matches_empty } => {
                let shortened = &row[..row.len() - 1];
                let end = (from < row.len()).then(|| strict.search(&input(shortened, from), slots));
                match end.flatten() {
                    None if matches_empty => strict.search(&input(row, row.len()), slots),
                    end => end,
                }
            }
        }
    }
}
