//! One HIR, compiled for the engine inside the `regex` crate, in bounded memory for each thread.

use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;

use regex_automata::nfa::thompson::{self, WhichCaptures};
use regex_automata::util::look::LookMatcher;
use regex_automata::util::pool::{Pool, PoolGuard};
use regex_automata::{Anchored, Input, meta};
use regex_syntax::hir::{Hir, HirKind};

use super::backtrack;
use super::limits::{NFA_SIZE_LIMIT, too_large};
use super::nfa::Nfa;
use super::pike::{self, Slot};
use super::search_memory::{Charge, FREE_BYTES, SearchMemory};
use crate::error::{Error, Result, invalid};

/// The meta engine can take 32 bytes for each pair of an NFA state and a group, even in a search
/// that asks for no group. A pattern with more pairs than this keeps its groups from it.
const MAX_STATES_TIMES_GROUPS: usize = 2 << 20;
/// With so few groups, the size limit keeps the pairs near enough to that.
const FEW_GROUPS: usize = 8;
/// So does a pattern with more groups than this: the engine can copy all for each state and byte.
const MANY_GROUPS: usize = 200;

type Cache = (meta::Cache, Charge);
type NewCache = Box<dyn Fn() -> Cache + Send + Sync + UnwindSafe + RefUnwindSafe>;

/// It has a pool of its own, so that a thread takes a cache once a batch, not once a row.
pub(super) struct Compiled {
    regex: meta::Regex,
    /// Finds the groups, if `regex` finds only the whole match.
    group_nfa: Option<Nfa>,
    caches: Pool<Cache, NewCache>,
    /// What a cache may hold without a charge.
    free_bytes: usize,
    /// How many `regex` can fill. It knows of no last group that is repeated zero times.
    slots: usize,
}

impl Compiled {
    pub(super) fn new(hir: &Hir) -> Result<Self> {
        Self::with_line_end(hir, b'\n')
    }

    /// `line_end` is what `(?m:^)` and `(?m:$)` look for.
    pub(super) fn with_line_end(hir: &Hir, line_end: u8) -> Result<Self> {
        let group_nfa = nfa_for_many_groups(hir, line_end)?;
        let groups = if group_nfa.is_some() { WhichCaptures::Implicit } else { WhichCaptures::All };
        let config = meta::Config::new()
            .nfa_size_limit(Some(NFA_SIZE_LIMIT))
            .line_terminator(line_end)
            .which_captures(groups);
        let regex = (meta::Builder::new().configure(config).build_from_hir(hir))
            .map_err(|error| build_error(error.size_limit(), &error))?;
        let (owner, slots) = (regex.clone(), regex.group_info().slot_len());
        Ok(Self {
            free_bytes: FREE_BYTES + regex.memory_usage(),
            regex,
            group_nfa,
            caches: Pool::new(Box::new(move || (owner.create_cache(), Charge::default()))),
            slots,
        })
    }

    pub(super) fn memory_usage(&self) -> usize {
        self.regex.memory_usage()
    }

    pub(super) fn lease(&self) -> Leased<'_> {
        Leased { compiled: self, cache: self.caches.get() }
    }
}

/// One thread's use of a [`Compiled`].
pub(super) struct Leased<'a> {
    compiled: &'a Compiled,
    cache: PoolGuard<'a, Cache, NewCache>,
}

impl Leased<'_> {
    /// Empties the cache if it has grown past what `memory` has room for.
    pub(super) fn keep_within(&mut self, memory: &Arc<SearchMemory>) {
        let (cache, charge) = &mut *self.cache;
        if !charge.raise(memory, cache.memory_usage().saturating_sub(self.compiled.free_bytes)) {
            *self.cache = (self.compiled.regex.create_cache(), Charge::default());
        }
    }

    /// The end of the first match, with `slots` filled in. With none, its start is not looked for.
    #[inline(always)]
    pub(super) fn search(&mut self, input: &Input, slots: &mut [Slot]) -> Option<usize> {
        let (Compiled { regex, group_nfa, .. }, cache) = (self.compiled, &mut self.cache.0);
        if slots.is_empty() {
            return regex.search_half_with(cache, input).map(|end| end.offset());
        }
        slots.fill(None);
        if let Some(nfa) = group_nfa.as_ref().filter(|_| slots.len() > 2) {
            let found = regex.search_with(cache, input)?;
            let found = input.clone().span(found.span()).anchored(Anchored::Yes);
            if !backtrack::fill(nfa, &found, slots) {
                pike::search(nfa, &found, slots);
            }
            return Some(found.end());
        }
        let known = slots.len().min(self.compiled.slots);
        regex.search_slots_with(cache, input, &mut slots[..known])?;
        slots[1].map(|end| end.get())
    }
}

/// `None` if the meta engine can be left to find the groups.
fn nfa_for_many_groups(hir: &Hir, line_end: u8) -> Result<Option<Nfa>> {
    let groups = last_group(hir);
    if groups <= FEW_GROUPS {
        return Ok(None);
    }
    let mut looks = LookMatcher::new();
    looks.set_line_terminator(line_end);
    let config = thompson::Config::new().nfa_size_limit(Some(NFA_SIZE_LIMIT)).look_matcher(looks);
    let nfa = (thompson::Compiler::new().configure(config).build_from_hir(hir))
        .map_err(|error| build_error(error.size_limit(), &error))?;
    let too_many = groups > MANY_GROUPS || nfa.states().len() * groups > MAX_STATES_TIMES_GROUPS;
    Ok(too_many.then(|| Nfa::from_thompson(&nfa, |_| None)))
}

/// The parser's nesting limit bounds the recursion.
fn last_group(hir: &Hir) -> usize {
    let own = match hir.kind() {
        HirKind::Capture(group) => group.index as usize,
        _ => 0,
    };
    hir.kind().subs().iter().map(last_group).fold(own, usize::max)
}

fn build_error(size_limit: Option<usize>, error: &dyn std::error::Error) -> Error {
    match size_limit {
        Some(_) => too_large(),
        None => invalid(format!("the pattern does not compile: {error}")),
    }
}
