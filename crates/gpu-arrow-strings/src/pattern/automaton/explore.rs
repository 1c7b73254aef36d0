//! The subset construction's bookkeeping: numbering states, within limits, and merging equal ones.

use std::hash::Hash;
use std::rc::Rc;

use foldhash::{HashMap, HashMapExt};
use regex_syntax::hir::{Hir, HirKind};
use smallvec::SmallVec;

use crate::pattern::nfa::NodeId;

/// A state and two flags share a 16-bit table entry, and one row is for the entry states.
const MAX_STATES: usize = (1 << 14) - 1;
/// About 5 ms. A pattern may try five automata, and most that need more would explode.
const USUAL_WORK: usize = 300_000;
/// A long list of words has a large DFA, but does not explode, and backtracks slowly.
const MIN_KEYWORDS: usize = 32;
const WORK_PER_KEYWORD_BYTE: usize = 2_000;
const MAX_WORK: usize = 30_000_000;
/// Merging takes quadratic time, and matters only where it can lead to the fastest table format.
const MAX_STATES_TO_MERGE: usize = 512;

/// States 0 and 1 are never left. Nothing follows `DONE`; what `HALT` means is up to the automaton.
pub(super) const DONE: u32 = 0;
pub(super) const HALT: u32 = 1;

#[derive(Clone, Copy, Debug)]
pub(super) struct Move {
    pub to: u32,
    pub flags: u8,
}

impl Move {
    pub(super) fn plain(to: u32) -> Self {
        Self { to, flags: 0 }
    }
}

/// The NFA nodes of a state. Most fit in place, and most lists are made only to be looked up.
pub(super) type Nodes = SmallVec<[NodeId; 12]>;

/// What building one automaton may still spend, in NFA nodes visited or stored.
#[derive(Clone, Copy)]
pub(super) struct Work(usize);

impl Work {
    pub(super) fn for_pattern(hir: &Hir) -> Self {
        Self((USUAL_WORK + WORK_PER_KEYWORD_BYTE * keyword_bytes(hir)).min(MAX_WORK))
    }

    pub(super) fn times(self, factor: usize) -> Self {
        Self((self.0 * factor).min(MAX_WORK))
    }

    /// `None` once the limit is passed.
    pub(super) fn spend(&mut self, units: usize) -> Option<()> {
        self.0 = self.0.checked_sub(units)?;
        Some(())
    }
}

/// The parser's nesting limit bounds the recursion.
fn keyword_bytes(hir: &Hir) -> usize {
    match hir.kind() {
        HirKind::Alternation(all) if all.len() >= MIN_KEYWORDS => {
            all.iter().filter_map(|branch| branch.properties().minimum_len()).sum()
        }
        other => other.subs().iter().map(keyword_bytes).sum(),
    }
}

/// The states found so far, other than `DONE` and `HALT`.
pub(super) struct States<K> {
    keys: Vec<Rc<K>>,
    numbers: HashMap<Rc<K>, u32>,
}

impl<K: Hash + Eq> States<K> {
    pub(super) fn new() -> Self {
        Self { keys: Vec::new(), numbers: HashMap::new() }
    }

    /// `None` if there are too many.
    pub(super) fn number(&mut self, key: K) -> Option<u32> {
        if let Some(number) = self.numbers.get(&key) {
            return Some(*number);
        }
        let number = self.keys.len() + 2;
        let key = (number < MAX_STATES).then(|| Rc::new(key))?;
        self.keys.push(key.clone());
        self.numbers.insert(key, number as u32);
        Some(number as u32)
    }

    /// Asks `row` for the moves of each state, including those that it finds on the way.
    pub(super) fn explore(
        &mut self,
        classes: usize,
        mut row: impl FnMut(&K, &mut Self) -> Option<Vec<Move>>,
    ) -> Option<Vec<Vec<Move>>> {
        let mut rows = vec![vec![Move::plain(DONE); classes], vec![Move::plain(HALT); classes]];
        while let Some(key) = self.keys.get(rows.len() - 2).cloned() {
            rows.push(row(&key, self)?);
        }
        Some(rows)
    }

    /// In order of their numbers, from 2 on.
    pub(super) fn into_keys(self) -> Vec<K> {
        drop(self.numbers);
        self.keys.into_iter().filter_map(Rc::into_inner).collect()
    }
}

pub(super) struct Dfa {
    /// A move for each state and class.
    pub rows: Vec<Vec<Move>>,
    /// The state at the row's start.
    pub start: u32,
    /// The state in the middle of text where nothing is under way.
    pub idle: u32,
    /// The state in which to set out from a match's end, by the class of the character behind.
    pub entries: Vec<u32>,
}

impl Dfa {
    /// Moore's algorithm. `DONE` and `HALT` keep their numbers.
    pub(super) fn merge_equal_states(mut self) -> Self {
        if self.rows.len() > MAX_STATES_TO_MERGE {
            return self;
        }
        let mut block: Vec<u32> = (0..self.rows.len() as u32).map(|s| (s == HALT).into()).collect();
        let first_members = loop {
            let (mut numbers, mut first_members) = (HashMap::new(), Vec::new());
            let refine = |(state, row): (usize, &Vec<Move>)| {
                // As plain numbers, which are hashed in one piece.
                let moves =
                    row.iter().map(|step| block[step.to as usize] << 8 | u32::from(step.flags));
                *numbers.entry((block[state], Vec::from_iter(moves))).or_insert_with(|| {
                    first_members.push(state);
                    first_members.len() as u32 - 1
                })
            };
            let refined: Vec<u32> = self.rows.iter().enumerate().map(refine).collect();
            if refined == block {
                break first_members;
            }
            block = refined;
        };
        let renamed = |step: &Move| Move { to: block[step.to as usize], ..*step };
        self.rows = first_members
            .iter()
            .map(|state| self.rows[*state].iter().map(renamed).collect())
            .collect();
        for state in self.entries.iter_mut().chain([&mut self.start, &mut self.idle]) {
            *state = block[*state as usize];
        }
        self
    }
}

#[cfg(test)]
simulated_driver::same_in_cuda! { "dfa.cuh": DONE; }
