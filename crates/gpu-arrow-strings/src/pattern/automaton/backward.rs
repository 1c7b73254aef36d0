//! The automaton that reads a match from its end back to its start.
//!
//! Its state is the set of NFA nodes from which the text ahead leads to that end.

use std::collections::hash_map::Entry;

use foldhash::HashMap;

use super::Symbolic;
use super::alphabet::Alphabet;
use super::context::Side;
use super::explore::{DONE, Dfa, Move, Nodes, States, Work};
use super::forward::Stepper;
use super::table::Table;
use crate::pattern::nfa::{Closure, Nfa, Node, NodeId};

/// The match can start just after this symbol.
const CAN_START: u8 = 1;
/// It can even if another match ends there: its path is preferred to an empty match, which
/// would be dropped and move the search on by a character.
const CAN_START_AFTER_MATCH: u8 = 2;

#[derive(Hash, PartialEq, Eq)]
pub(super) struct Viable {
    /// Sorted. They read the character ahead, or are the match node.
    pub nodes: Nodes,
    pub after: Side,
}

impl Viable {
    pub(super) fn contains(&self, id: NodeId) -> bool {
        self.nodes.binary_search(&id).is_ok()
    }
}

pub(super) struct Backward {
    pub table: Table,
    /// What the table's states stand for, from state 2 on.
    pub states: Vec<Viable>,
}

impl Backward {
    pub(super) fn new(pattern: &Symbolic) -> Option<Self> {
        let (nfa, sides) = (&pattern.nfa, &pattern.alphabet.sides);
        let mut builder = Builder {
            nfa,
            alphabet: &pattern.alphabet,
            sources: sources(nfa),
            seen: Closure::new(nfa),
            forward: Stepper::new(pattern),
            openings: HashMap::default(),
            work: pattern.work,
        };
        let ids = 0..nfa.nodes.len() as NodeId;
        let matches: Nodes = ids.filter(|id| matches!(nfa.node(*id), Node::Match)).collect();
        let mut states = States::new();
        let enter = |after: &Side| states.number(Viable { nodes: matches.clone(), after: *after });
        let entries = sides.iter().map(enter).collect::<Option<_>>()?;
        let rows = states.explore(sides.len(), |viable, states| {
            let mut reached = pattern.alphabet.by_side();
            let each = |(class, before): (usize, &Side)| {
                let (readers, flags) = match &mut reached[before.index()] {
                    Some(known) => known,
                    unknown => unknown.insert(builder.readers_leading_to(viable, *before)?),
                };
                let reads = |id: &NodeId| nfa.step(*id, class as u8).is_some();
                let nodes: Nodes = readers.iter().copied().filter(reads).collect();
                builder.work.spend(readers.len() / 4 + nodes.len() + 4)?;
                let to = match nodes.is_empty() {
                    true => DONE,
                    false => states.number(Viable { nodes, after: *before })?,
                };
                Some(Move { to, flags: *flags })
            };
            sides.iter().enumerate().map(each).collect()
        })?;
        let dfa = Dfa { rows, start: DONE, idle: DONE, entries };
        Some(Self { table: Table::new(&dfa, &pattern.alphabet, 2), states: states.into_keys() })
    }
}

struct Builder<'a> {
    nfa: &'a Nfa,
    alphabet: &'a Alphabet,
    sources: Vec<Vec<NodeId>>,
    seen: Closure,
    forward: Stepper<'a>,
    openings: HashMap<(Side, Side), Vec<NodeId>>,
    work: Work,
}

impl Builder<'_> {
    /// The nodes that could have read the character behind, sorted, and this position's flags.
    fn readers_leading_to(&mut self, viable: &Viable, before: Side) -> Option<(Vec<NodeId>, u8)> {
        let (mut stack, mut readers, mut flags) = (viable.nodes.to_vec(), Vec::new(), 0);
        self.seen.next_round();
        while let Some(id) = stack.pop() {
            if !self.seen.mark(id) {
                continue;
            }
            if id == self.nfa.start {
                flags |= CAN_START;
            }
            self.work.spend(1 + self.sources[id as usize].len())?;
            for &source in &self.sources[id as usize] {
                match self.nfa.node(source) {
                    Node::Consume(..) => readers.push(source),
                    Node::Assert(assertion, _)
                        if !self.alphabet.holds(*assertion, before, viable.after) => {}
                    _ => stack.push(source),
                }
            }
        }
        readers.sort_unstable();
        let preferred = match self.openings.entry((before, viable.after)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(self.forward.opening(before, viable.after)?.readers),
        };
        if flags != 0 {
            self.work.spend(preferred.len())?;
            if preferred.iter().any(|id| viable.contains(*id)) {
                flags |= CAN_START_AFTER_MATCH;
            }
        }
        Some((readers, flags))
    }
}

/// For each node, those that lead straight to it. The NFA's unanchored prefix is left out.
fn sources(nfa: &Nfa) -> Vec<Vec<NodeId>> {
    let mut sources = vec![Vec::new(); nfa.nodes.len()];
    let mut stack = vec![nfa.start];
    while let Some(id) = stack.pop() {
        let targets = match nfa.node(id) {
            Node::Consume(_, to) | Node::Assert(_, to) | Node::Save(_, to) | Node::Do(_, to) => {
                std::slice::from_ref(to)
            }
            Node::Split(all) => all,
            Node::Match => &[],
        };
        for &to in targets {
            if sources[to as usize].is_empty() && to != nfa.start {
                stack.push(to);
            }
            sources[to as usize].push(id);
        }
    }
    sources
}

#[cfg(test)]
simulated_driver::same_in_cuda! { "regex_groups.cu": CAN_START, CAN_START_AFTER_MATCH; }
