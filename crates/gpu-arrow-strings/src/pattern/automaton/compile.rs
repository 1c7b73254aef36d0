//! The NFA of a pattern in PCRE's or Python's dialect.
//!
//! There, a repeat ends as soon as a round of it takes no text. So each place in the pattern has a
//! node for each number of rounds around it that have taken nothing yet: its levels. No path then
//! comes back to a node without reading, and trying paths in order is what those engines do.

use std::rc::Rc;

use foldhash::HashMap;
use regex_automata::util::look::Look;
use regex_syntax::hir::{Class, Hir, HirKind, Repetition};
use regex_syntax::utf8::Utf8Sequences;

use super::alphabet::Alphabet;
use crate::pattern::nfa::{Assertion, ByteSet, Command, Nfa, Node, NodeId};
use crate::pattern::shape;
use crate::pattern::syntax::{Around, Dialect, Extension, Syntax};

const MAX_NODES: usize = 1 << 19;

/// By level.
type Place = Vec<NodeId>;

/// One branch of a look-behind: its translation, and its fewest and most characters.
type Branch = (Hir, (usize, usize));

/// `None` if it is too large.
pub(super) fn nfa(syntax: &Syntax, alphabet: &Alphabet) -> Option<Nfa> {
    let referred = syntax.extensions.iter().flat_map(|extension| match extension {
        Extension::Reference { number, .. } => syntax.groups.members(*number),
        _ => &[],
    });
    let mut compiler = Compiler {
        syntax,
        alphabet,
        nodes: vec![Node::Match],
        referred: referred.copied().collect(),
        bodies: HashMap::default(),
    };
    let start = compiler.compile(&alphabet.translate(&syntax.hir), &[0])?[0];
    Some(Nfa::of_nodes(compiler.nodes, start))
}

struct Compiler<'a> {
    syntax: &'a Syntax,
    alphabet: &'a Alphabet,
    nodes: Vec<Node>,
    /// The groups that are read again.
    referred: Vec<usize>,
    /// Of each look-around met so far, by its number.
    bodies: HashMap<u32, Rc<[Branch]>>,
}

impl Compiler<'_> {
    /// The place from which `hir` leads to `next`. The parser's nesting limit bounds the recursion.
    fn compile(&mut self, hir: &Hir, next: &[NodeId]) -> Option<Place> {
        match hir.kind() {
            HirKind::Empty => Some(next.to_vec()),
            HirKind::Literal(literal) => {
                let first = self.sequence(literal.0.iter().map(|byte| (*byte, *byte)), next[0])?;
                Some(vec![first; next.len()])
            }
            HirKind::Class(class) => Some(vec![self.class(class, next[0])?; next.len()]),
            HirKind::Look(look) => {
                let look = Assertion::Look(Look::from_repr(look.as_repr())?);
                self.before_each(next, |next| Node::Assert(look, next))
            }
            HirKind::Concat(parts) => {
                parts.iter().try_rfold(next.to_vec(), |next, part| self.compile(part, &next))
            }
            HirKind::Alternation(all) => {
                let all =
                    all.iter().map(|it| self.compile(it, next)).collect::<Option<Vec<_>>>()?;
                let split = |level: usize| Node::Split(all.iter().map(|it| it[level]).collect());
                (0..next.len()).map(|level| self.add(split(level))).collect()
            }
            HirKind::Repetition(repeat) => self.repetition(repeat, next),
            HirKind::Capture(group) => match self.syntax.extension_number(group.index) {
                Some(number) => self.extension(number, &group.sub, next),
                None => self.group(group.index as usize, &group.sub, next),
            },
        }
    }

    fn group(&mut self, number: usize, body: &Hir, next: &[NodeId]) -> Option<Place> {
        let save = |this: &mut Self, slot, next: &[NodeId]| {
            let next = match this.referred.contains(&number) {
                true => &this.before_each(next, |next| Node::Do(Command::Pass, next))?,
                false => next,
            };
            this.before_each(next, |next| Node::Save(slot, next))
        };
        let end = save(self, 2 * number + 1, next)?;
        let inside = self.compile(body, &end)?;
        save(self, 2 * number, &inside)
    }

    fn extension(&mut self, number: u32, body: &Hir, next: &[NodeId]) -> Option<Place> {
        match &self.syntax.extensions[number as usize] {
            Extension::Neighbor(_) => {
                let test = Assertion::Neighbor { number, holds: true };
                self.before_each(next, |next| Node::Assert(test, next))
            }
            Extension::Around(around) => {
                next.iter().map(|next| self.around(number, around, *next)).collect()
            }
            Extension::Atomic => {
                let end = self.before_each(next, |next| Node::Do(Command::Commit, next))?;
                let inside = self.compile(body, &end)?;
                self.before_each(&inside, |next| Node::Do(Command::Enter, next))
            }
            &Extension::Reference { number, ignore_case } => {
                let repeat =
                    |is_empty| Command::Repeat { number: number as u32, ignore_case, is_empty };
                let text = self.add(Node::Do(repeat(false), next[0]))?;
                let nothing = self.before_each(next, |next| Node::Do(repeat(true), next))?;
                self.before_each(&nothing, |nothing| Node::Split(vec![text, nothing]))
            }
        }
    }

    fn around(&mut self, number: u32, around: &Around, next: NodeId) -> Option<NodeId> {
        let branches = self.bodies.entry(number).or_insert_with(|| {
            let branch = |hir| (self.alphabet.translate(hir), shape::lengths(hir));
            shape::branches(&around.body).iter().map(branch).collect()
        });
        let branches = branches.clone();
        let closing = if around.negated { Command::Refute } else { Command::Return };
        let (end, mut tries) = (self.add(Node::Do(closing, next))?, Vec::new());
        for (body, (fewest, most)) in branches.iter() {
            let needs_check = around.behind && fewest != most;
            let end = if needs_check { self.add(Node::Do(Command::Arrive, end))? } else { end };
            let start = self.compile(body, &[end])?[0];
            if !around.behind {
                tries.push(start);
                continue;
            }
            for count in (*fewest..=*most).rev() {
                tries.push(self.add(Node::Do(Command::Back(count as u16), start))?);
            }
        }
        if around.negated {
            tries.push(self.add(Node::Do(Command::Resume, next))?);
        }
        let inside = self.add(Node::Split(tries))?;
        let enter = self.add(Node::Do(Command::Enter, inside))?;
        let Some(number) = around.guard else { return Some(enter) };
        let test = |holds| Assertion::Neighbor { number, holds };
        let mut ways = vec![self.add(Node::Assert(test(true), enter))?];
        if around.negated {
            ways.push(self.add(Node::Assert(test(false), next))?);
        }
        self.add(Node::Split(ways))
    }

    /// Python checks for an empty round among all the optional ones. PCRE checks only in a loop, of
    /// which the last required round is a part.
    fn repetition(&mut self, repeat: &Repetition, next: &[NodeId]) -> Option<Place> {
        let (is_python, body) = (self.syntax.dialect == Dialect::Python, &*repeat.sub);
        let split = |round, stop| {
            Node::Split(if repeat.greedy { vec![round, stop] } else { vec![stop, round] })
        };
        let optional = |this: &mut Self, round: &[NodeId]| -> Option<Place> {
            round.iter().zip(next).map(|(round, stop)| this.add(split(*round, *stop))).collect()
        };
        let (mut place, mut required) = (next.to_vec(), repeat.min);
        if let Some(max) = repeat.max {
            for _ in repeat.min..max {
                let round = match is_python {
                    true => self.checked_round(body, place[0], next)?,
                    false => self.compile(body, &place)?,
                };
                place = optional(self, &round)?;
            }
        } else {
            let again = self.add(Node::Match)?;
            let round = self.checked_round(body, again, next)?;
            self.nodes[again as usize] = split(round[0], next[0]);
            place = match required > 0 && !(is_python && shape::can_be_empty(body)) {
                true => {
                    required -= 1;
                    round
                }
                false => [vec![again], optional(self, &round)?.split_off(1)].concat(),
            };
        }
        (0..required).try_fold(place, |place, _| self.compile(body, &place))
    }

    /// A round that goes on to `again` if it takes text, and else to `stop`.
    fn checked_round(&mut self, body: &Hir, again: NodeId, stop: &[NodeId]) -> Option<Place> {
        match shape::can_be_empty(body) {
            true => Some(self.compile(body, &[&[again], stop].concat())?.split_off(1)),
            false => Some(vec![self.compile(body, &[again])?[0]; stop.len()]),
        }
    }

    fn class(&mut self, class: &Class, next: NodeId) -> Option<NodeId> {
        let node = match class {
            Class::Bytes(class) => reader(class.iter().map(|it| (it.start(), it.end())), next),
            Class::Unicode(class) if class.is_ascii() => {
                reader(class.iter().map(|it| (it.start() as u8, it.end() as u8)), next)
            }
            Class::Unicode(class) => {
                let all = class.iter().flat_map(|it| Utf8Sequences::new(it.start(), it.end()));
                let firsts = all.map(|bytes| {
                    self.sequence(bytes.as_slice().iter().map(|it| (it.start, it.end)), next)
                });
                Node::Split(firsts.collect::<Option<_>>()?)
            }
        };
        self.add(node)
    }

    /// Reads a byte in each range.
    fn sequence(
        &mut self,
        mut ranges: impl DoubleEndedIterator<Item = (u8, u8)>,
        next: NodeId,
    ) -> Option<NodeId> {
        ranges.try_rfold(next, |next, range| self.add(reader([range], next)))
    }

    fn before_each(&mut self, next: &[NodeId], node: impl Fn(NodeId) -> Node) -> Option<Place> {
        next.iter().map(|next| self.add(node(*next))).collect()
    }

    fn add(&mut self, node: Node) -> Option<NodeId> {
        self.nodes.push(node);
        (self.nodes.len() <= MAX_NODES).then(|| self.nodes.len() as NodeId - 1)
    }
}

fn reader(ranges: impl IntoIterator<Item = (u8, u8)>, next: NodeId) -> Node {
    let mut bytes = ByteSet::default();
    ranges.into_iter().flat_map(|(first, last)| first..=last).for_each(|byte| bytes.insert(byte));
    Node::Consume(bytes, next)
}
