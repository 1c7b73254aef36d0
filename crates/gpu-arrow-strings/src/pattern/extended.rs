//! Searching on the CPU for a pattern that the `regex` crate's engine cannot run.

use std::sync::Arc;

use regex_automata::util::prefilter::Prefilter;
use regex_automata::util::primitives::NonMaxUsize;
use regex_automata::{MatchKind, Span};

use super::automaton::{Automata, Backtracker, Filter, GaveUp};
use super::limits::too_large_to_backtrack;
use super::pike::Slot;
use crate::error::Result;

pub(super) struct Extended {
    automata: Arc<Automata>,
    /// Finds a literal that each row with a match holds.
    literals: Option<Prefilter>,
}

impl Extended {
    pub(super) fn new(automata: &Arc<Automata>) -> Result<Self> {
        automata.host_paths().ok_or_else(too_large_to_backtrack)?;
        let literals =
            Prefilter::from_hir_prefix(MatchKind::LeftmostFirst, &automata.loosened().hir);
        Ok(Self { automata: automata.clone(), literals: literals.filter(Prefilter::is_fast) })
    }

    pub(super) fn memory_usage(&self) -> usize {
        self.automata.host_paths().map_or(0, |paths| paths.memory_usage())
    }

    pub(super) fn session(&self) -> ExtendedSession<'_> {
        let paths = self.automata.host_paths().expect("it was built with the pattern");
        let syntax = self.automata.syntax();
        ExtendedSession {
            literals: self.literals.as_ref(),
            filter: self.automata.filter(),
            backtracker: Backtracker::new(paths, syntax),
            counts_every_empty_match: syntax.counts_every_empty_match(),
        }
    }
}

/// One thread's use of an [`Extended`].
pub(super) struct ExtendedSession<'a> {
    literals: Option<&'a Prefilter>,
    filter: Option<Filter<'a>>,
    backtracker: Backtracker<'a>,
    pub counts_every_empty_match: bool,
}

impl ExtendedSession<'_> {
    /// Takes the row for the searches that follow. Says whether it holds a match, if a quick look
    /// can tell.
    pub(super) fn load(&mut self, row: &str) -> Option<bool> {
        self.backtracker.begin_row();
        let whole = Span::from(0..row.len());
        if self.literals.is_some_and(|literals| literals.find(row.as_bytes(), whole).is_none()) {
            return Some(false);
        }
        let Filter { table, exact_below } = self.filter?;
        let accepts = table.accepts(row);
        (!accepts || exact_below == u32::MAX || row.len() < exact_below as usize).then_some(accepts)
    }

    pub(super) fn shrink(&mut self) {
        self.backtracker.shrink();
    }

    /// The end of the first match. `slots` has room for the whole match, and for all groups if
    /// some are read again.
    pub(super) fn search(
        &mut self,
        row: &str,
        from: usize,
        must_advance: bool,
        slots: &mut [Slot],
    ) -> Result<Option<usize>, GaveUp> {
        let Some(found) = self.backtracker.search(row, from, must_advance, slots)? else {
            return Ok(None);
        };
        slots[..2].copy_from_slice(&[found.start, found.end].map(NonMaxUsize::new));
        Ok(Some(found.end))
    }
}
