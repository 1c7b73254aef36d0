//! The NFA that all our own engines start from, and its conversion from regex-automata's.

use std::ops::ControlFlow;

use regex_automata::nfa::thompson::{self, State, Transition};
use regex_automata::util::look::{Look, LookMatcher};

use super::limits::NFA_SIZE_LIMIT;
use super::syntax::Syntax;

pub(super) type NodeId = u32;

#[derive(Clone, Copy, Debug)]
pub(super) enum Assertion {
    Look(Look),
    /// That the `Neighbor` of this number gives the answer `holds`.
    Neighbor {
        number: u32,
        holds: bool,
    },
}

/// A step that only a backtracker can take.
#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq)]
pub(super) enum Command {
    /// Opens an atomic group or a look-around.
    Enter,
    /// Closes it, and drops the choices made inside.
    Commit,
    /// As `Commit`, and goes back to where it opened.
    Return,
    /// As `Commit`, and then fails: the body of a negated look-around has matched.
    Refute,
    /// Closes a negated look-around whose body has failed.
    Resume,
    /// Fails unless it is where the look-behind opened.
    Arrive,
    /// Goes back by this many characters.
    Back(u16),
    /// Reads again the text of the group of this number, which must be empty or not as it says.
    Repeat { number: u32, ignore_case: bool, is_empty: bool },
    /// Does nothing. It keeps apart the paths that differ only in a group that is read again.
    Pass,
}

impl Command {
    /// Whether no choice made since the group opened is ever taken after it.
    pub(super) fn drops_choices(self) -> bool {
        matches!(self, Self::Commit | Self::Return | Self::Refute | Self::Resume)
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct ByteSet([u64; 4]);

impl ByteSet {
    pub(super) fn contains(&self, byte: u8) -> bool {
        self.0[usize::from(byte >> 6)] >> (byte & 63) & 1 == 1
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = u8> {
        self.0.into_iter().zip([0, 64, 128, 192]).flat_map(|(bits, first)| {
            let rests = std::iter::successors(Some(bits), |bits| Some(bits & bits.wrapping_sub(1)));
            rests.take_while(|bits| *bits != 0).map(move |bits| first + bits.trailing_zeros() as u8)
        })
    }

    pub(super) fn insert(&mut self, byte: u8) {
        self.0[usize::from(byte >> 6)] |= 1 << (byte & 63);
    }
}

#[derive(Clone, Debug)]
pub(super) enum Node {
    Consume(ByteSet, NodeId),
    /// The most preferred first.
    Split(Vec<NodeId>),
    Assert(Assertion, NodeId),
    Save(usize, NodeId),
    Do(Command, NodeId),
    Match,
}

pub(super) struct Nfa {
    pub nodes: Vec<Node>,
    /// Of an anchored search.
    pub start: NodeId,
    looks: LookMatcher,
}

impl Nfa {
    pub(super) fn of_nodes(nodes: Vec<Node>, start: NodeId) -> Self {
        Self { nodes, start, looks: LookMatcher::new() }
    }

    /// For a plain pattern. `None` if it is too large.
    pub(super) fn new(syntax: &Syntax) -> Option<Self> {
        let config = thompson::Config::new().utf8(false).nfa_size_limit(Some(NFA_SIZE_LIMIT));
        let nfa = thompson::Compiler::new().configure(config).build_from_hir(&syntax.hir).ok()?;
        Some(Self::from_thompson(&nfa, |group| syntax.extension_number(group)))
    }

    /// `neighbor` gives the number of the test that a group stands for, if it is no real group.
    pub(super) fn from_thompson(
        nfa: &thompson::NFA,
        neighbor: impl Fn(u32) -> Option<u32>,
    ) -> Self {
        let mut nodes = vec![Node::Match; nfa.states().len()];
        for (id, state) in nfa.states().iter().enumerate() {
            nodes[id] = match state {
                State::ByteRange { trans } => branch(&mut nodes, [*trans]),
                State::Sparse(sparse) => branch(&mut nodes, sparse.transitions.iter().copied()),
                State::Dense(dense) => {
                    let step =
                        |b| Some(Transition { start: b, end: b, next: dense.matches_byte(b)? });
                    branch(&mut nodes, (0..=255).filter_map(step))
                }
                State::Look { look, next } => Node::Assert(Assertion::Look(*look), next.as_u32()),
                State::Union { alternates } => {
                    Node::Split(alternates.iter().map(|id| id.as_u32()).collect())
                }
                State::BinaryUnion { alt1, alt2 } => {
                    Node::Split(vec![alt1.as_u32(), alt2.as_u32()])
                }
                State::Capture { next, group_index, slot, .. } => {
                    match neighbor(group_index.as_u32()) {
                        Some(number) => {
                            Node::Assert(Assertion::Neighbor { number, holds: true }, next.as_u32())
                        }
                        None => Node::Save(slot.as_usize(), next.as_u32()),
                    }
                }
                State::Fail => Node::Split(Vec::new()),
                State::Match { .. } => Node::Match,
            };
        }
        Self { nodes, start: nfa.start_anchored().as_u32(), looks: nfa.look_matcher().clone() }
    }

    pub(super) fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id as usize]
    }

    /// For a plain pattern, whose only test of a neighbor is the lenient `$`.
    pub(super) fn holds(&self, assertion: Assertion, row: &[u8], at: usize) -> bool {
        match assertion {
            Assertion::Look(look) => self.looks.matches(look, row, at),
            Assertion::Neighbor { .. } => matches!(row[at..], [] | [b'\n']),
        }
    }

    /// Where `id` leads on reading `byte`, if it is a node that reads it.
    pub(super) fn step(&self, id: NodeId, byte: u8) -> Option<NodeId> {
        match self.node(id) {
            Node::Consume(set, next) if set.contains(byte) => Some(*next),
            _ => None,
        }
    }
}

/// One reading node for each target. Their byte sets are disjoint, so their order is free.
fn branch(nodes: &mut Vec<Node>, transitions: impl IntoIterator<Item = Transition>) -> Node {
    let mut targets: Vec<(ByteSet, NodeId)> = Vec::new();
    for Transition { start, end, next } in transitions {
        let next = next.as_u32();
        let index = targets.iter().position(|target| target.1 == next).unwrap_or_else(|| {
            targets.push((ByteSet::default(), next));
            targets.len() - 1
        });
        (start..=end).for_each(|byte| targets[index].0.insert(byte));
    }
    if let [(set, next)] = targets[..] {
        return Node::Consume(set, next);
    }
    let first = nodes.len() as NodeId;
    nodes.extend(targets.into_iter().map(|(set, next)| Node::Consume(set, next)));
    Node::Split((first..nodes.len() as NodeId).collect())
}

/// Follows the moves that read nothing, in order of preference, each node once a round.
pub(super) struct Closure {
    seen_in_round: Vec<u64>,
    round: u64,
    stack: Vec<(NodeId, usize)>,
    saves: Vec<usize>,
}

impl Closure {
    pub(super) fn new(nfa: &Nfa) -> Self {
        let seen_in_round = vec![0; nfa.nodes.len()];
        Self { seen_in_round, round: 1, stack: Vec::new(), saves: Vec::new() }
    }

    pub(super) fn next_round(&mut self) {
        self.round += 1;
    }

    /// Whether this is the round's first sight of the node.
    pub(super) fn mark(&mut self, id: NodeId) -> bool {
        std::mem::replace(&mut self.seen_in_round[id as usize], self.round) != self.round
    }

    /// Calls `reach` with each node that `root` leads to, and the slots saved on the way.
    pub(super) fn follow(
        &mut self,
        nfa: &Nfa,
        root: NodeId,
        holds: impl Fn(Assertion) -> bool,
        mut reach: impl FnMut(NodeId, &[usize]) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        self.stack.clear();
        self.stack.push((root, 0));
        while let Some((id, saved)) = self.stack.pop() {
            if !self.mark(id) {
                continue;
            }
            self.saves.truncate(saved);
            reach(id, &self.saves)?;
            match nfa.node(id) {
                Node::Split(all) => self.stack.extend(all.iter().rev().map(|next| (*next, saved))),
                Node::Assert(assertion, next) if holds(*assertion) => {
                    self.stack.push((*next, saved))
                }
                Node::Save(slot, next) => {
                    self.saves.push(*slot);
                    self.stack.push((*next, saved + 1));
                }
                Node::Assert(..) | Node::Consume(..) | Node::Do(..) | Node::Match => {}
            }
        }
        ControlFlow::Continue(())
    }
}
