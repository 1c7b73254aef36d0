//! Searching on the CPU with the `regex` crate's engine.

use std::sync::Arc;

use regex_automata::Input;
use regex_syntax::hir::Look;

use super::compiled::{Compiled, Leased};
use super::final_newline::{FinalNewline, MarkedSession};
use super::pike::Slot;
use super::search_memory::SearchMemory;
use super::syntax::Syntax;
use crate::error::Result;

/// Each byte adds at most one state to a cache, so weighing it after every short row is a waste.
const BYTES_PER_WEIGHING: usize = 256;

pub(super) struct Plain {
    /// Right for every row, unless the pattern has a lenient `$` and the row ends in `\n`.
    strict: Compiled,
    /// For those rows.
    final_newline: Option<FinalNewline>,
    /// An empty match inside a character, as of `(?-u:\B)`, makes a search that stops at the
    /// earliest end start again, and lose a true match that was under way.
    can_stop_early: bool,
}

impl Plain {
    pub(super) fn new(syntax: &Syntax) -> Result<Self> {
        let (strict, final_newline) = match syntax.extensions.is_empty() {
            true => (Compiled::new(&syntax.hir)?, None),
            false => {
                let strict = syntax.with_dollar_as(Look::End);
                (Compiled::new(&strict)?, Some(FinalNewline::new(syntax, &strict)?))
            }
        };
        let can_stop_early = !syntax.hir.properties().look_set().contains_word_ascii();
        Ok(Self { strict, final_newline, can_stop_early })
    }

    pub(super) fn memory_usage(&self) -> usize {
        self.strict.memory_usage()
    }

    pub(super) fn session(&self) -> PlainSession<'_> {
        let (final_newline_route, marked) = match &self.final_newline {
            None => (Route::Strict, None),
            Some(FinalNewline::Dropped { matches_empty }) => {
                (Route::Dropped { matches_empty: *matches_empty }, None)
            }
            Some(FinalNewline::Marked(marked)) => (Route::Marked, Some(marked.session().into())),
        };
        PlainSession {
            strict: self.strict.lease(),
            route: Route::Strict,
            final_newline_route,
            marked,
            can_stop_early: self.can_stop_early,
            unweighed_bytes: BYTES_PER_WEIGHING,
        }
    }
}

/// One thread's use of a [`Plain`].
pub(super) struct PlainSession<'a> {
    strict: Leased<'a>,
    /// Of the row that was loaded.
    route: Route,
    final_newline_route: Route,
    marked: Option<Box<MarkedSession<'a>>>,
    can_stop_early: bool,
    unweighed_bytes: usize,
}

/// How a row is searched; see [`FinalNewline`].
#[derive(Clone, Copy, PartialEq, Eq)]
enum Route {
    Strict,
    Dropped { matches_empty: bool },
    Marked,
}

impl PlainSession<'_> {
    /// Takes the row for the searches that follow. False if it holds no match for certain.
    #[inline]
    pub(super) fn load(&mut self, row: &str) -> bool {
        if self.final_newline_route == Route::Strict || !row.ends_with('\n') {
            self.route = Route::Strict;
            return true;
        }
        self.route = self.final_newline_route;
        self.marked.as_mut().is_none_or(|marked| marked.load(row))
    }

    /// The end of the first match, or of any if `earliest`.
    #[inline(always)]
    pub(super) fn search(
        &mut self,
        row: &str,
        from: usize,
        earliest: bool,
        slots: &mut [Slot],
    ) -> Option<usize> {
        let earliest = earliest && self.can_stop_early;
        let input = |text, from| Input::new(text).range(from..).earliest(earliest);
        let strict = &mut self.strict;
        match self.route {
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

    #[inline]
    pub(super) fn keep_within(&mut self, memory: &Arc<SearchMemory>, row: &str) {
        self.unweighed_bytes += row.len() + 1;
        if self.unweighed_bytes > BYTES_PER_WEIGHING {
            self.unweighed_bytes = 0;
            self.strict.keep_within(memory);
            self.marked.iter_mut().for_each(|marked| marked.keep_within(memory));
        }
    }
}
