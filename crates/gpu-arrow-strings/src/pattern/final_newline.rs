//! Searching a row that ends in `\n` for a pattern whose `$` also matches before that newline.
//!
//! regex-automata has no such assertion, and an NFA simulation is a thousand times slower than its
//! DFAs. So the row is changed until an assertion that it does have means the same.

use std::sync::Arc;

use regex_automata::util::primitives::NonMaxUsize;
use regex_automata::{Anchored, Input};
use regex_syntax::hir::{
    Class, ClassUnicode, ClassUnicodeRange, Hir, HirKind, Look, LookSet, Repetition,
};

use super::compiled::{Compiled, Leased};
use super::limits::too_large;
use super::nfa::Nfa;
use super::pike::{self, Slot};
use super::rewrite::rewrite;
use super::search_memory::{FREE_BYTES, SearchMemory};
use super::shape::{Among, can_be_empty, characters};
use super::syntax::{Syntax, holds_newline};
use crate::error::Result;

/// A control character that text seldom holds.
const RARE_MARK: char = '\x16';

pub(super) enum FinalNewline {
    /// No match can take the newline, so the strict pattern runs on the row without it.
    Dropped {
        matches_empty: bool,
    },
    Marked(Box<Marked>),
}

impl FinalNewline {
    /// `strict` is the pattern with `\z` for the lenient `$`.
    pub(super) fn new(syntax: &Syntax, strict: &Hir) -> Result<Self> {
        let looks = syntax.hir.properties().look_set();
        // These tell the end of the shortened row from the place before a newline.
        let sees_newline = looks.contains(Look::End) || looks.contains_anchor_crlf();
        Ok(match sees_newline || holds_newline(&characters(strict, Among::Last)) {
            true => {
                Self::Marked(Marked::new(syntax, strict.properties().look_set_suffix())?.into())
            }
            false => Self::Dropped { matches_empty: can_be_empty(strict) },
        })
    }
}

/// Runs on a copy of the row in which a mark stands for the final newline. The mark is the only
/// line end that the engine knows, so its `(?m:$)` is the lenient `$`.
pub(super) struct Marked {
    mark: u8,
    regex: Compiled,
    /// If every match ends at a `$`: a looser pattern that ends in `\z`, which the engine runs
    /// backwards from there. No match starts before its match does.
    tail: Option<Compiled>,
    /// For a row that holds the mark already.
    nfa: Nfa,
}

impl Marked {
    fn new(syntax: &Syntax, at_every_end: LookSet) -> Result<Self> {
        // A pattern's own line anchors must see both the mark and `\n`, as those for CRLF do.
        let has_line_anchors = syntax.hir.properties().look_set().contains_anchor_line();
        let mark = if has_line_anchors { '\r' } else { RARE_MARK };
        let tail = at_every_end.contains(Look::End).then(|| {
            let sub = Hir::literal(*b"\n").into();
            let newline = Hir::repetition(Repetition { min: 0, max: Some(1), greedy: true, sub });
            let loose = syntax.with_dollar_as(Look::EndLF);
            Compiled::new(&Hir::concat(vec![loose, newline, Hir::look(Look::End)]))
        });
        Ok(Self {
            mark: mark as u8,
            regex: Compiled::with_line_end(&with_mark(syntax, mark), mark as u8)?,
            tail: tail.transpose()?,
            nfa: Nfa::new(syntax).ok_or_else(too_large)?,
        })
    }

    pub(super) fn session(&self) -> MarkedSession<'_> {
        MarkedSession {
            marked: self,
            regex: self.regex.lease(),
            tail: self.tail.as_ref().map(Compiled::lease),
            copy: Vec::new(),
            copied_from: None,
            first_start: 0,
        }
    }
}

/// One thread's use of a [`Marked`].
pub(super) struct MarkedSession<'a> {
    marked: &'a Marked,
    regex: Leased<'a>,
    tail: Option<Leased<'a>>,
    copy: Vec<u8>,
    /// Where in the row the copy starts; `None` if the row cannot be marked.
    copied_from: Option<usize>,
    /// No match starts before it.
    first_start: usize,
}

impl MarkedSession<'_> {
    /// Takes the row for the searches that follow. False if it holds no match for certain.
    pub(super) fn load(&mut self, row: &str) -> bool {
        if let Some(tail) = &mut self.tail {
            let mut span = [None; 2];
            tail.search(&Input::new(row), &mut span);
            let Some(start) = span[0] else { return false };
            self.first_start = start.get();
        }
        // Assertions look one character back.
        let from = row.floor_char_boundary(self.first_start.saturating_sub(1));
        let text = &row.as_bytes()[from..row.len() - 1];
        self.copied_from = memchr::memchr(self.marked.mark, text).is_none().then_some(from);
        self.copy.clear();
        self.copy.extend_from_slice(text);
        self.copy.push(self.marked.mark);
        true
    }

    /// As [`Leased::keep_within`]. It unloads the row.
    pub(super) fn keep_within(&mut self, memory: &Arc<SearchMemory>) {
        self.regex.keep_within(memory);
        self.tail.iter_mut().for_each(|tail| tail.keep_within(memory));
        self.copy.clear();
        self.copy.shrink_to(FREE_BYTES);
    }

    /// As [`Leased::search`], in the row that was loaded.
    pub(super) fn search(&mut self, input: &Input, slots: &mut [Slot]) -> Option<usize> {
        let start = input.start().max(self.first_start);
        let Some(shift) = self.copied_from else {
            return pike::search(&self.marked.nfa, &input.clone().range(start..), slots);
        };
        let input = Input::new(&self.copy).range(start - shift..).earliest(input.get_earliest());
        // The tail's start is nearly always the match's, and knowing it saves a backward scan.
        let guess = (self.tail.is_some() && start == self.first_start)
            .then(|| self.regex.search(&input.clone().anchored(Anchored::Yes), slots));
        let end = guess.flatten().or_else(|| self.regex.search(&input, slots))?;
        for slot in slots {
            *slot = slot.and_then(|at| NonMaxUsize::new(at.get() + shift));
        }
        Some(end + shift)
    }
}

/// The pattern for a row whose final newline, and nothing else, is `mark`.
fn with_mark(syntax: &Syntax, mark: char) -> Hir {
    let only = |c| ClassUnicode::new([ClassUnicodeRange::new(c, c)]);
    let marked = |mut class: ClassUnicode| {
        match holds_newline(&class) {
            true => class.union(&only(mark)),
            false => class.difference(&only(mark)),
        }
        Hir::class(Class::Unicode(class))
    };
    rewrite(&syntax.hir, &mut |hir| match hir.kind() {
        _ if syntax.is_lenient_dollar(hir) => Some(Hir::look(Look::EndLF)),
        HirKind::Look(Look::StartLF) => Some(Hir::look(Look::StartCRLF)),
        HirKind::Look(Look::EndLF) => Some(Hir::look(Look::EndCRLF)),
        // The parser admits only patterns whose literals are UTF-8 and whose byte classes are ASCII.
        HirKind::Literal(literal) => {
            let text = String::from_utf8_lossy(&literal.0);
            Some(Hir::concat(text.chars().map(only).map(marked).collect()))
        }
        HirKind::Class(Class::Unicode(class)) => Some(marked(class.clone())),
        HirKind::Class(Class::Bytes(class)) => class.to_unicode_class().map(marked),
        _ => None,
    })
}
