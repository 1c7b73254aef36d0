//! From an NFA to its table of paths.

use std::ops::ControlFlow;
use std::rc::Rc;

use foldhash::HashMap;
use smallvec::SmallVec;

use super::{Cell, Extra, FAILED, HEAD, MATCHED, Paths, RETRY, START};
use crate::pattern::automaton::context::Side;
use crate::pattern::automaton::saves::Saves;
use crate::pattern::automaton::{Symbolic, starts};
use crate::pattern::nfa::{Closure, Node, NodeId};

/// 8,000 characters of keywords with 1,000 distinct ones.
const MAX_CELLS: usize = 8 << 20;
/// Nodes visited and cells written: a fraction of a second.
const MAX_WORK: usize = 30_000_000;

/// Each class that a node takes, and where that leads.
type Readings = Rc<[(u16, Walker)]>;

/// `None` if it would be too large.
pub(in crate::pattern::automaton) fn table(pattern: &Symbolic) -> Option<Paths> {
    let mut paths = without_probe(pattern)?;
    if let Some(probe) = starts::probe(&pattern.syntax)
        && let Some(own) = Symbolic::new(&probe.syntax).as_ref().and_then(without_probe)
    {
        paths.probe = Some((own.into(), probe.longest_head));
        for class in pattern.alphabet.classes_of(&probe.head_characters) {
            paths.cells[HEAD as usize * paths.classes + usize::from(class)].target = MATCHED;
        }
    }
    Some(paths)
}

fn without_probe(pattern: &Symbolic) -> Option<Paths> {
    let Symbolic { nfa, alphabet, syntax, .. } = pattern;
    let mut builder = Builder {
        pattern,
        match_is_final: !syntax.counts_every_empty_match(),
        closure: Closure::new(nfa),
        work: 0,
        places: vec![Place::default(); nfa.nodes.len()],
        rows: vec![Row::Failing; HEAD as usize + 1],
        readings: vec![None; nfa.nodes.len()],
        saves: Saves::new(),
        extras: vec![Extra::default()],
        extra_numbers: HashMap::from_iter([(Extra::default(), 0)]),
    };
    builder.rows[START as usize..=RETRY as usize].fill(Row::Entrance(nfa.start));
    let (classes, mut cells) = (alphabet.sides.len(), Vec::new());
    while let Some(&row) = builder.rows.get(cells.len() / classes) {
        let at = cells.len();
        cells.resize((at < MAX_CELLS).then_some(at + classes)?, Cell::default());
        match row {
            Row::Failing => {}
            Row::Entrance(root) => {
                for (cell, before) in cells[at..].iter_mut().zip(&alphabet.sides) {
                    cell.target = builder.walker(root, *before)?.number;
                }
            }
            Row::Walker(root, before) => builder.fill(root, before, &mut cells[at..])?,
        }
    }
    for class in pattern.leading_run.iter().flat_map(|run| alphabet.classes_of(&run.class)) {
        cells[RETRY as usize * classes + usize::from(class)].target = FAILED;
    }
    let (index, pages) = alphabet.pages();
    (!builder.saves.overflowed).then(|| Paths {
        classes,
        cells,
        extras: builder.extras,
        saves: builder.saves.lists,
        index,
        pages,
        final_newline: alphabet.final_newline(),
        is_anchored: syntax.is_anchored(),
        counts_every_empty_match: !builder.match_is_final,
        shortest: syntax.hir.properties().minimum_len().unwrap_or(0),
        opening_bytes: starts::opening_bytes(syntax),
        probe: None,
    })
}

#[derive(Clone, Copy)]
enum Row {
    Failing,
    Entrance(NodeId),
    Walker(NodeId, Side),
}

/// What is known of an NFA node at which walkers stand.
#[derive(Clone, Default)]
struct Place {
    is_explored: bool,
    meets_assertion: bool,
    /// No choice made before it is ever taken.
    cannot_fail: bool,
    /// By the side behind.
    walkers: SmallVec<[(Side, u32); 2]>,
}

#[derive(Clone, Copy)]
struct Walker {
    number: u32,
    cannot_fail: bool,
}

struct Builder<'a> {
    pattern: &'a Symbolic,
    /// If not, an empty match may be refused, and the paths after it are needed.
    match_is_final: bool,
    closure: Closure,
    work: usize,
    places: Vec<Place>,
    rows: Vec<Row>,
    /// For each node at which a walker's step ends.
    readings: Vec<Option<Readings>>,
    saves: Saves,
    extras: Vec<Extra>,
    extra_numbers: HashMap<Extra, u32>,
}

/// Whether no path that is less preferred than this node is ever tried.
fn is_final(node: &Node, match_is_final: bool) -> bool {
    match node {
        Node::Match => match_is_final,
        Node::Do(command, _) => command.drops_choices(),
        _ => false,
    }
}

impl Builder<'_> {
    fn walker(&mut self, root: NodeId, before: Side) -> Option<Walker> {
        let (nfa, place) = (&self.pattern.nfa, &mut self.places[root as usize]);
        if !std::mem::replace(&mut place.is_explored, true) {
            self.closure.next_round();
            let note = |id, _: &[usize]| {
                self.work += 1;
                place.meets_assertion |= matches!(nfa.node(id), Node::Assert(..));
                place.cannot_fail |= is_final(nfa.node(id), true);
                ControlFlow::Continue(())
            };
            let _ = self.closure.follow(nfa, root, |_| false, note);
        }
        let before = if place.meets_assertion { before } else { Side::PLAIN };
        self.work += place.walkers.len() / 8;
        let known = place.walkers.iter().find(|(side, _)| *side == before).map(|it| it.1);
        let number = known.unwrap_or_else(|| {
            place.walkers.push((before, self.rows.len() as u32));
            self.rows.push(Row::Walker(root, before));
            self.rows.len() as u32 - 1
        });
        (self.work < MAX_WORK).then_some(Walker { number, cannot_fail: place.cannot_fail })
    }

    /// Writes one walker's cells.
    fn fill(&mut self, root: NodeId, before: Side, cells: &mut [Cell]) -> Option<()> {
        let Symbolic { nfa, alphabet, .. } = self.pattern;
        let meets_assertion = self.places[root as usize].meets_assertion;
        let afters = if meets_assertion { &alphabet.distinct_sides[..] } else { &[Side::PLAIN] };
        for &after in afters {
            let mut options = Vec::new();
            let list = |id, slots: &[usize]| {
                self.work += 1;
                if let Node::Consume(..) | Node::Do(..) | Node::Match = nfa.node(id) {
                    options.push((id, self.saves.index(slots)));
                }
                match is_final(nfa.node(id), self.match_is_final) {
                    true => ControlFlow::Break(()),
                    false => ControlFlow::Continue(()),
                }
            };
            self.closure.next_round();
            let _ = self.closure.follow(nfa, root, |it| alphabet.holds(it, before, after), list);
            // Each option goes in front of the less preferred ones.
            for (id, saves) in options.into_iter().rev() {
                let command =
                    if let Node::Do(command, _) = nfa.node(id) { Some(*command) } else { None };
                let readings = self.readings(id)?;
                self.work += readings.len();
                for &(class, next) in readings.iter() {
                    if !meets_assertion || alphabet.sides[usize::from(class)] == after {
                        let cell = &mut cells[usize::from(class)];
                        let otherwise = if next.cannot_fail { Cell::default() } else { *cell };
                        let extra = self.extra(Extra { otherwise, saves, command });
                        *cell = Cell { target: next.number, extra };
                    }
                }
                (self.work < MAX_WORK && self.extras.len() < MAX_CELLS / 4).then_some(())?;
            }
        }
        Some(())
    }

    fn extra(&mut self, extra: Extra) -> u32 {
        *self.extra_numbers.entry(extra).or_insert_with(|| {
            self.extras.push(extra);
            self.extras.len() as u32 - 1
        })
    }

    fn readings(&mut self, id: NodeId) -> Option<Readings> {
        if let Some(known) = &self.readings[id as usize] {
            return Some(known.clone());
        }
        let sides = &self.pattern.alphabet.sides;
        let for_all = |number| {
            let next = Walker { number, cannot_fail: false };
            (0..sides.len() as u16).map(|class| (class, next)).collect()
        };
        let readings: Readings = match self.pattern.nfa.node(id) {
            Node::Match => for_all(MATCHED),
            Node::Do(_, next) => {
                self.rows.push(Row::Entrance(*next));
                for_all(self.rows.len() as u32 - 1)
            }
            _ => {
                let mut steps = Vec::new();
                read_classes(self.pattern, id, &mut Vec::new(), &mut steps);
                let step =
                    |(class, next)| Some((class, self.walker(next, sides[usize::from(class)])?));
                steps.into_iter().map(step).collect::<Option<_>>()?
            }
        };
        Some(self.readings[id as usize].insert(readings).clone())
    }
}

/// Lists the classes that a node reads after the bytes `begun`, and where each leads. Where a class
/// is a character of several bytes, its later bytes leave the NFA no choice.
fn read_classes(pattern: &Symbolic, id: NodeId, begun: &mut Vec<u8>, out: &mut Vec<(u16, NodeId)>) {
    match pattern.nfa.node(id) {
        Node::Consume(bytes, next) if pattern.alphabet.has_symbols() => {
            out.extend(bytes.iter().map(|class| (class.into(), *next)));
        }
        Node::Consume(bytes, next) => bytes.iter().for_each(|byte| {
            begun.push(byte);
            match str::from_utf8(begun) {
                Ok(class) => out.extend(class.chars().map(|class| (class as u16, *next))),
                Err(_) => read_classes(pattern, *next, begun, out),
            }
            begun.pop();
        }),
        Node::Split(all) => all.iter().for_each(|next| read_classes(pattern, *next, begun, out)),
        _ => unreachable!("nothing but its bytes lies within a character"),
    }
}
