//! The automata that read a row from left to right.
//!
//! Assertions need the next character, so a move reports what held just before its symbol.

use std::ops::ControlFlow;

use super::Symbolic;
use super::context::Side;
use super::explore::{DONE, Dfa, HALT, Move, Nodes, States, Work};
use super::table::Table;
use crate::pattern::loosen::LONG_RUN;
use crate::pattern::nfa::{Closure, Node, NodeId};

/// A match ends here, unless a preferred one is found further on.
const TENTATIVE: u8 = 1;
/// A match ends here for certain, and the search for the next has read this symbol.
const CERTAIN: u8 = 2;

#[derive(Clone, Copy, Hash, PartialEq, Eq)]
enum Phase {
    /// A match may start at each position.
    Searching,
    /// As `Searching`, within the leading run, where no new start can do better than the one before.
    InRun,
    /// As `Searching`, at the end of a match, where an empty one does not count.
    Resuming,
    /// A match is in hand, and only threads that are preferred to it live on.
    Extending,
}

#[derive(Hash, PartialEq, Eq)]
struct Key {
    /// The most preferred first.
    threads: Nodes,
    before: Side,
    phase: Phase,
}

impl Key {
    fn new(before: Side, phase: Phase) -> Self {
        Self { threads: Nodes::new(), before, phase }
    }
}

/// The threads that can read the next character, and whether a match cut the rest off.
#[derive(Clone)]
pub(super) struct Frontier {
    pub readers: Vec<NodeId>,
    pub matched: bool,
}

pub(super) struct Stepper<'a> {
    pattern: &'a Symbolic,
    closure: Closure,
    work: Work,
    /// The classes of the leading run, if it is long.
    run: Vec<u16>,
}

impl<'a> Stepper<'a> {
    pub(super) fn new(pattern: &'a Symbolic) -> Self {
        let run = pattern.leading_run.as_ref().filter(|run| run.min >= LONG_RUN);
        let run = run.map_or_else(Vec::new, |run| pattern.alphabet.classes_of(&run.class));
        Self { pattern, closure: Closure::new(&pattern.nfa), work: pattern.work, run }
    }

    /// The phase of a search that has just read this class.
    fn searching(&self, class: u8) -> Phase {
        if self.run.contains(&class.into()) { Phase::InRun } else { Phase::Searching }
    }

    /// The frontier at a position where only a new match can start.
    pub(super) fn opening(&mut self, before: Side, after: Side) -> Option<Frontier> {
        self.frontier(&Key::new(before, Phase::Resuming), after)
    }

    /// The frontier of these threads, where no new match can start.
    pub(super) fn going_on(
        &mut self,
        threads: &Nodes,
        before: Side,
        after: Side,
    ) -> Option<Frontier> {
        self.frontier(&Key { threads: threads.clone(), before, phase: Phase::Extending }, after)
    }

    fn frontier(&mut self, key: &Key, after: Side) -> Option<Frontier> {
        let nfa = &self.pattern.nfa;
        let new_thread =
            matches!(key.phase, Phase::Searching | Phase::Resuming).then_some(nfa.start);
        let (mut readers, mut visited) = (Vec::new(), 0);
        self.closure.next_round();
        let end = key.threads.iter().copied().chain(new_thread).try_for_each(|root| {
            self.closure.follow(
                nfa,
                root,
                |a| self.pattern.alphabet.holds(a, key.before, after),
                |id, _| {
                    visited += 1;
                    match nfa.node(id) {
                        Node::Match => return ControlFlow::Break(()),
                        Node::Consume(..) => readers.push(id),
                        _ => {}
                    }
                    ControlFlow::Continue(())
                },
            )
        });
        self.work.spend(visited)?;
        Some(Frontier { readers, matched: end.is_break() })
    }

    pub(super) fn read(&mut self, frontier: &Frontier, class: u8) -> Option<Nodes> {
        self.closure.next_round();
        let next = frontier.readers.iter().filter_map(|id| self.pattern.nfa.step(*id, class));
        let threads: Nodes = next.filter(|next| self.closure.mark(*next)).collect();
        self.work.spend(frontier.readers.len() / 4 + threads.len() + 4)?;
        Some(threads)
    }

    fn state(&self, key: Key, states: &mut States<Key>) -> Option<u32> {
        match key.phase {
            _ if !key.threads.is_empty() => states.number(key),
            Phase::Extending => Some(HALT),
            _ if self.pattern.syntax.is_anchored() && key.before != Side::EDGE => Some(DONE),
            _ => states.number(key),
        }
    }

    /// The state after reading a character of `class`, which stands on `side`.
    fn advance(&self, next: Key, states: &mut States<Key>) -> Option<u32> {
        match (next.before, next.phase) {
            (Side::EDGE, Phase::Searching) => Some(DONE),
            _ => self.state(next, states),
        }
    }

    /// Builds the automaton whose move, from a state with this frontier, is what `step` says.
    fn build(
        mut self,
        resume: Phase,
        step: impl Fn(&mut Self, &Key, &Frontier, u8, &mut States<Key>) -> Option<Move>,
    ) -> Option<Dfa> {
        let sides = &self.pattern.alphabet.sides;
        let mut states = States::new();
        let mut enter = |before, phase| self.state(Key::new(before, phase), &mut states);
        let start = enter(Side::EDGE, Phase::Searching)?;
        let idle = enter(Side::PLAIN, Phase::Searching)?;
        let entries = sides.iter().map(|side| enter(*side, resume)).collect::<Option<_>>()?;
        let rows = states.explore(sides.len(), |key, states| {
            let mut frontiers = self.pattern.alphabet.by_side();
            let each = |(class, after): (usize, &Side)| {
                let frontier = match &mut frontiers[after.index()] {
                    Some(frontier) => frontier,
                    unknown => unknown.insert(self.frontier(key, *after)?),
                };
                step(&mut self, key, frontier, class as u8, states)
            };
            sides.iter().enumerate().map(each).collect()
        })?;
        Some(Dfa { rows, start, idle, entries }.merge_equal_states())
    }
}

/// Reaches `HALT` if the row holds a match.
pub(super) fn any_match(pattern: &Symbolic) -> Option<Table> {
    let dfa =
        Stepper::new(pattern).build(Phase::Searching, |stepper, _, frontier, class, states| {
            if frontier.matched {
                return Some(Move::plain(HALT));
            }
            let mut threads = stepper.read(frontier, class)?;
            // Preference does not matter for a yes or no, and sets are fewer than sequences.
            // They come nearly in order, which the stable sort is quick on.
            threads.sort();
            let before = pattern.alphabet.sides[usize::from(class)];
            stepper
                .advance(Key { threads, before, phase: stepper.searching(class) }, states)
                .map(Move::plain)
        })?;
    Some(Table::new(&dfa, &pattern.alphabet, 0))
}

/// Flags the ends of leftmost-first matches. `HALT` means that the last tentative end stands,
/// and that the search goes on from there.
pub(super) fn match_ends(pattern: &Symbolic) -> Option<Table> {
    let dfa =
        Stepper::new(pattern).build(Phase::Resuming, |stepper, key, frontier, class, states| {
            let side = pattern.alphabet.sides[usize::from(class)];
            let threads = stepper.read(frontier, class)?;
            let (threads, phase, flags) = match (frontier.matched, key.phase) {
                (false, Phase::Extending) => (threads, Phase::Extending, 0),
                (_, Phase::Resuming) | (false, _) => (threads, stepper.searching(class), 0),
                (true, _) if !threads.is_empty() => (threads, Phase::Extending, TENTATIVE),
                (true, _) => {
                    let opening = stepper.opening(key.before, side)?;
                    (stepper.read(&opening, class)?, stepper.searching(class), CERTAIN)
                }
            };
            Some(Move { to: stepper.advance(Key { threads, before: side, phase }, states)?, flags })
        })?;
    Some(Table::new(&dfa, &pattern.alphabet, 2))
}

/// The kernel reads the flags of sixteen moves at once.
#[test]
fn flags_match_the_source() {
    let checks =
        format!("static_assert((TENTATIVE & 3) == {TENTATIVE} && (CERTAIN & 3) == {CERTAIN});");
    simulated_driver::check_source("regex_ends.cu", &checks);
}
