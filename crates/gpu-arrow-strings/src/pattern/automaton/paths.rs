//! The table with which a kernel tries a pattern's paths in order of preference.
//!
//! A walker is a place in the NFA, and what lies behind it in the text if an assertion asks. A cell
//! says, for a walker and the class of the next character, which walker comes next. Its high half
//! is the index of an extra: the cell to try if that path fails, and the slots saved on the way.

use std::ops::ControlFlow;
use std::rc::Rc;

use arrow_buffer::ToByteSlice;
use foldhash::HashMap;

use super::Symbolic;
use super::context::{Side, holds};
use super::saves::Saves;
use super::table::Blob;
use crate::pattern::nfa::{Closure, Node, NodeId};

/// Each class that a state reads, and where that leads.
type Readings = Rc<[(u16, Walker)]>;

/// Walker 0 is where a path fails.
const MATCHED: u16 = 1;
/// 32 MB: 8,000 characters of keywords with 1,000 distinct ones.
const MAX_CELLS: usize = 8 << 20;
/// Nodes visited and cells written: a fraction of a second.
const MAX_WORK: usize = 30_000_000;
/// The steps that a search may take for each byte. A path from each start may cross a counted
/// repeat, so it grows with the pattern, up to `.{0,500}`.
const ALLOWANCE: std::ops::RangeInclusive<usize> = 64..=544;
const HEADER_WORDS: usize = 12;

/// Laid out as `Paths` in `backtrack.cuh` reads it.
pub(super) fn table(pattern: &Symbolic) -> Option<Blob> {
    let (nfa, alphabet) = (&pattern.nfa, &pattern.alphabet);
    let mut builder = Builder {
        pattern,
        closure: Closure::new(nfa),
        work: 0,
        places: vec![Place::default(); nfa.nodes.len()],
        walkers: Vec::new(),
        readings: vec![None; nfa.nodes.len()],
        saves: Saves::new(),
        extras: vec![[0, 0]],
        extra_numbers: HashMap::default(),
    };
    let firsts = alphabet.sides.iter().map(|side| Some(builder.walker(nfa.start, *side)?.number));
    let firsts: Vec<u16> = firsts.collect::<Option<_>>()?;
    let classes = alphabet.sides.len();
    let mut cells = vec![0; 2 * classes];
    while let Some(&(root, before)) = builder.walkers.get(cells.len() / classes - 2) {
        let row = cells.len();
        cells.resize((row < MAX_CELLS).then_some(row + classes)?, 0);
        builder.fill(root, before, &mut cells[row..])?;
    }

    let (index, mut words) = alphabet.pages();
    let mut append = |more: &[u16]| {
        words.extend(more);
        words.len() - more.len()
    };
    let [pages_at, firsts_at, saves_at] =
        [&index, &firsts, &builder.saves.lists].map(|w| append(w));
    words.resize(words.len().next_multiple_of(4), 0);
    let extras_at = HEADER_WORDS + words.len() / 2;
    let allowance = builder.walkers.len().clamp(*ALLOWANCE.start(), *ALLOWANCE.end());
    let header: [[usize; 4]; HEADER_WORDS / 4] = [
        [classes, index.len() - 1, alphabet.final_newline().into(), pattern.anchored.into()],
        [pages_at, firsts_at, saves_at, allowance],
        [extras_at + 2 * builder.extras.len(), extras_at, 0, 0],
    ];
    let header = Vec::from_iter(header.as_flattened().iter().map(|word| *word as u32));
    let extras = builder.extras.as_flattened();
    let parts = [
        header.to_byte_slice(),
        words.to_byte_slice(),
        extras.to_byte_slice(),
        cells.to_byte_slice(),
    ];
    (!builder.saves.overflowed).then(|| Blob::new(parts.concat()))
}

/// What is known of an NFA node at which walkers stand.
#[derive(Clone, Default)]
struct Place {
    is_explored: bool,
    meets_assertion: bool,
    cannot_fail: bool,
    /// By the side behind; 0 for none yet.
    walkers: [u16; Side::COUNT],
}

#[derive(Clone, Copy)]
struct Walker {
    number: u16,
    cannot_fail: bool,
}

struct Builder<'a> {
    pattern: &'a Symbolic,
    closure: Closure,
    work: usize,
    places: Vec<Place>,
    /// From number 2 on.
    walkers: Vec<(NodeId, Side)>,
    /// For each node that reads, or matches: each class that it takes, and the walker after that.
    readings: Vec<Option<Readings>>,
    saves: Saves,
    extras: Vec<[u32; 2]>,
    extra_numbers: HashMap<[u32; 2], u16>,
}

impl Builder<'_> {
    fn walker(&mut self, root: NodeId, before: Side) -> Option<Walker> {
        let (nfa, place) = (&self.pattern.nfa, &mut self.places[root as usize]);
        if !std::mem::replace(&mut place.is_explored, true) {
            self.closure.next_round();
            let note = |id, _: &[usize]| {
                self.work += 1;
                place.meets_assertion |= matches!(nfa.node(id), Node::Assert(..));
                place.cannot_fail |= matches!(nfa.node(id), Node::Match);
                ControlFlow::Continue(())
            };
            let _ = self.closure.follow(nfa, root, |_| false, note);
        }
        let before = if place.meets_assertion { before } else { Side::Other };
        let number = &mut place.walkers[before as usize];
        if *number == 0 {
            self.walkers.push((root, before));
            *number = u16::try_from(self.walkers.len() + 1).ok()?;
        }
        (self.work < MAX_WORK).then_some(Walker { number: *number, cannot_fail: place.cannot_fail })
    }

    /// Writes one walker's cells.
    fn fill(&mut self, root: NodeId, before: Side, cells: &mut [u32]) -> Option<()> {
        let (nfa, sides) = (&self.pattern.nfa, &self.pattern.alphabet.sides);
        let meets_assertion = self.places[root as usize].meets_assertion;
        let afters =
            Side::ALL.into_iter().filter(|after| !meets_assertion || sides.contains(after));
        for after in afters.take(if meets_assertion { Side::COUNT } else { 1 }) {
            let mut options = Vec::new();
            let list = |id, slots: &[usize]| {
                self.work += 1;
                if let Node::Consume(..) | Node::Match = nfa.node(id) {
                    options.push((id, self.saves.index(slots)));
                }
                match nfa.node(id) {
                    Node::Match => ControlFlow::Break(()),
                    _ => ControlFlow::Continue(()),
                }
            };
            self.closure.next_round();
            let _ = self.closure.follow(nfa, root, |it| holds(it, before, after), list);
            // Each option goes in front of the less preferred ones.
            for (id, saves) in options.into_iter().rev() {
                let readings = self.readings(id)?;
                self.work += readings.len();
                for &(class, next) in readings.iter() {
                    if !meets_assertion || sides[usize::from(class)] == after {
                        let cell = &mut cells[usize::from(class)];
                        let otherwise = if next.cannot_fail { 0 } else { *cell };
                        *cell =
                            self.extra([otherwise, saves.into()])? << 16 | u32::from(next.number);
                    }
                }
                (self.work < MAX_WORK).then_some(())?;
            }
        }
        Some(())
    }

    fn extra(&mut self, extra: [u32; 2]) -> Option<u32> {
        if extra == [0, 0] {
            return Some(0);
        }
        let next = self.extras.len() as u16;
        let number = *self.extra_numbers.entry(extra).or_insert(next);
        self.extras.extend((number == next).then_some(extra));
        // The kernel has other uses for the last.
        (number < u16::MAX).then_some(number.into())
    }

    fn readings(&mut self, id: NodeId) -> Option<Rc<[(u16, Walker)]>> {
        if let Some(known) = &self.readings[id as usize] {
            return Some(known.clone());
        }
        let sides = &self.pattern.alphabet.sides;
        let readings: Rc<[_]> = match self.pattern.nfa.node(id) {
            Node::Match => {
                let matched = Walker { number: MATCHED, cannot_fail: true };
                (0..sides.len() as u16).map(|class| (class, matched)).collect()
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

#[cfg(test)]
simulated_driver::same_in_cuda! { "backtrack.cuh": MATCHED; }
