//! Searching on the CPU, with the engine inside the `regex` crate.

use std::ops::Range;
use std::panic::{RefUnwindSafe, UnwindSafe};

use regex_automata::util::pool::{Pool, PoolGuard};
use regex_automata::{Input, PatternID, meta};
use regex_syntax::hir::{Hir, Look};

use super::nfa::{NFA_SIZE_LIMIT, Nfa};
use super::parse::Syntax;
use super::pike::{self, Slot};
use crate::error::{Result, invalid};

type NewCache = Box<dyn Fn() -> meta::Cache + Send + Sync + UnwindSafe + RefUnwindSafe>;

/// A regex with a pool of its own, so that a thread takes a cache once a batch, not once a row.
struct Pooled {
    regex: meta::Regex,
    caches: Pool<meta::Cache, NewCache>,
}

impl Pooled {
    fn new(hir: &Hir) -> Result<Self> {
        let config = meta::Config::new().nfa_size_limit(Some(NFA_SIZE_LIMIT));
        let regex = meta::Builder::new().configure(config).build_from_hir(hir).map_err(
            |error| match error.size_limit() {
                Some(_) => too_large(),
                None => invalid(format!("the pattern does not compile: {error}")),
            },
        )?;
        let owner = regex.clone();
        Ok(Self { regex, caches: Pool::new(Box::new(move || owner.create_cache())) })
    }

    fn lease(&self) -> Leased<'_> {
        (&self.regex, self.caches.get())
    }
}

type Leased<'a> = (&'a meta::Regex, PoolGuard<'a, meta::Cache, NewCache>);

fn too_large() -> arrow_schema::ArrowError {
    invalid(format!("the compiled pattern exceeds the size limit of {NFA_SIZE_LIMIT} bytes"))
}

pub(crate) struct Searcher {
    /// Right for every row, unless the pattern has a lenient `$` and the row ends in `\n`.
    strict: Pooled,
    /// With `(?m:$)` for that `$`, which is right if the row has no other `\n`; and the NFA.
    lenient: Option<(Pooled, Nfa)>,
    /// An empty match inside a character, as of `(?-u:\B)`, makes a search that stops at the
    /// earliest end start again, and lose a true match that was under way.
    can_stop_early: bool,
}

impl Searcher {
    pub(super) fn new(syntax: &Syntax) -> Result<Self> {
        let can_stop_early = !syntax.hir.properties().look_set().contains_word_ascii();
        if syntax.lenient_dollar.is_none() {
            return Ok(Self { strict: Pooled::new(&syntax.hir)?, lenient: None, can_stop_early });
        }
        let strict = Pooled::new(&syntax.with_dollar_as(Look::End))?;
        let one_line = Pooled::new(&syntax.with_dollar_as(Look::EndLF))?;
        let lenient = Some((one_line, Nfa::new(syntax).ok_or_else(too_large)?));
        Ok(Self { strict, lenient, can_stop_early })
    }

    /// Counting the whole match.
    pub(crate) fn groups(&self) -> usize {
        // `captures_len` would leave out a group that is repeated zero times.
        self.strict.regex.group_info().group_len(PatternID::ZERO)
    }

    pub(crate) fn group_named(&self, name: &str) -> Option<usize> {
        self.strict.regex.group_info().to_index(PatternID::ZERO, name)
    }

    /// A search that reports the first `groups` groups; with none, only where matches end.
    pub(crate) fn session(&self, groups: usize) -> Session<'_> {
        Session {
            strict: self.strict.lease(),
            lenient: self.lenient.as_ref().map(|(one_line, nfa)| (one_line.lease(), nfa)),
            slots: vec![None; groups * 2],
            can_stop_early: self.can_stop_early,
        }
    }
}

/// One thread's use of a [`Searcher`].
pub(crate) struct Session<'a> {
    strict: Leased<'a>,
    lenient: Option<(Leased<'a>, &'a Nfa)>,
    slots: Vec<Slot>,
    can_stop_early: bool,
}

#[derive(Clone, Copy)]
enum Route {
    Strict,
    OneLine,
    Nfa,
}

impl Session<'_> {
    pub(crate) fn is_match(&mut self, row: &str) -> bool {
        self.search(self.route(row), row, 0, self.can_stop_early).is_some()
    }

    /// Calls `found` after each of the first `max` matches, as `regex`'s `find_iter` has them.
    pub(crate) fn for_each_match(&mut self, row: &str, max: usize, mut found: impl FnMut(&Self)) {
        let route = self.route(row);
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

    /// Of the latest match.
    pub(crate) fn group(&self, group: usize) -> Option<Range<usize>> {
        Some(self.slots[group * 2]?.get()..self.slots[group * 2 + 1]?.get())
    }

    fn route(&self, row: &str) -> Route {
        match self.lenient.as_ref().and(row.strip_suffix('\n')) {
            None => Route::Strict,
            Some(line) if line.contains('\n') => Route::Nfa,
            Some(_) => Route::OneLine,
        }
    }

    fn search(&mut self, route: Route, row: &str, from: usize, earliest: bool) -> Option<usize> {
        let (regex, cache) = match (route, &mut self.lenient) {
            (Route::Nfa, Some((_, nfa))) => return pike::search(nfa, row, from, &mut self.slots),
            (Route::OneLine, Some((one_line, _))) => one_line,
            _ => &mut self.strict,
        };
        let input = Input::new(row).range(from..).earliest(earliest);
        if self.slots.is_empty() {
            return regex.search_half_with(cache, &input).map(|end| end.offset());
        }
        self.slots.fill(None);
        regex.search_slots_with(cache, &input, &mut self.slots)?;
        self.slots[1].map(|end| end.get())
    }
}
