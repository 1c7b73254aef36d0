//! The automaton that finds a row's first match and its groups in one forward pass.
//!
//! It is a tagged DFA with one symbol of look-ahead (Laurikari, 2000; Trofimovich, 2017), whose moves
//! never copy a register. A move writes its position to one register that no thread holds, and a state
//! knows which registers each of its threads holds. Where many attempts overlap, as in `\w{9}@`, that
//! makes too many states, and the pattern takes the general way.

use std::ops::ControlFlow;
use std::rc::Rc;

use arrow_buffer::ToByteSlice;
use regex_syntax::hir::{Hir, HirKind};

use super::Symbolic;
use super::context::Side;
use super::explore::{DONE, HALT, Move, States, Work};
use super::table::{Blob, Table};
use crate::pattern::nfa::{Closure, Node, NodeId};
use crate::pattern::syntax::Syntax;

/// What a block has for the table and its registers.
const MAX_SHARED_BYTES: usize = 41 << 10;
const REGISTER_BYTES: usize = 1024;
/// A byte holds the place of a column in its row.
const MAX_COLUMNS: usize = 64;
/// The register of a slot that is not set. Nothing reads it, so a move that sets no slot writes there.
const UNSET: u8 = 0;
/// Stands for the register that the move under construction will write, until one is chosen.
const FRESH: u8 = u8::MAX;

/// Mirrored in `regex_first.cu`. Places are in bytes.
pub(crate) struct Tagged {
    /// For each symbol, the place of its column in a byte. Then rows of 32-bit moves: the place of the
    /// next row, and in the high half that of the register. Then the outcomes, each with 32 bits for
    /// each slot: the place of its register in the high half, and in the low the bytes to subtract from it.
    pub table: Table,
    /// The rows before this place are never left.
    pub first_open: u32,
    /// The column that has, for such a row, the place of its outcome, or 0 for no match.
    pub outcome_at: u32,
    /// Of the table and the registers.
    pub shared_bytes: u32,
}

/// A register for each slot.
type Registers = Rc<[u8]>;

#[derive(Hash, PartialEq, Eq)]
struct Key {
    /// The most preferred first.
    threads: Vec<(NodeId, Registers)>,
    before: Side,
    /// The match that stands unless one of the threads finds another.
    in_hand: Option<Registers>,
}

impl Key {
    fn is_final(&self) -> bool {
        self.threads.is_empty() && self.in_hand.is_some()
    }

    /// Puts a free register in place of `FRESH`, and returns it. `homes` has, for each register, the
    /// slot that it was made for. Keeping them to those leaves far fewer permutations, and so states.
    fn allocate(&mut self, homes: &mut Vec<usize>) -> Option<u8> {
        let mut all =
            Vec::from_iter(self.threads.iter_mut().map(|(_, own)| own).chain(&mut self.in_hand));
        let Some(slot) = all.iter().find_map(|own| own.iter().position(|held| *held == FRESH))
        else {
            return Some(UNSET);
        };
        let is_free = |(register, home): (u8, &usize)| {
            *home == slot && !all.iter().any(|own| own.contains(&register))
        };
        let place = (1..).zip(&*homes).position(is_free).unwrap_or_else(|| {
            homes.push(slot);
            homes.len() - 1
        });
        let free = (homes.len() * REGISTER_BYTES < MAX_SHARED_BYTES).then_some(place as u8 + 1)?;
        for own in all.iter_mut().filter(|own| own.contains(&FRESH)) {
            **own = own.iter().map(|held| if *held == FRESH { free } else { *held }).collect();
        }
        Some(free)
    }
}

/// A slot's value is that of the slot `base`, less so many bytes.
#[derive(Clone, Copy)]
struct Derived {
    base: usize,
    bytes: usize,
}

/// For each slot. One that always lies a fixed way before another needs no register, and overlapping
/// attempts then have less to keep apart.
fn derivations(syntax: &Syntax, slots: usize) -> Vec<Derived> {
    /// `run` has the slots that lie a known number of bytes before this part, each with that number.
    /// The parser's nesting limit bounds the recursion.
    fn walk(syntax: &Syntax, hir: &Hir, run: &mut Vec<(usize, usize)>, all: &mut [Derived]) {
        let properties = hir.properties();
        match (hir.kind(), properties.minimum_len()) {
            (HirKind::Concat(parts), _) => {
                parts.iter().for_each(|part| walk(syntax, part, run, all))
            }
            (HirKind::Capture(group), _) if syntax.is_group(hir) => {
                pass(2 * group.index as usize, run, all);
                walk(syntax, &group.sub, run, all);
                pass(2 * group.index as usize + 1, run, all);
            }
            (_, Some(length)) if properties.maximum_len() == Some(length) => {
                run.iter_mut().for_each(|(_, bytes)| *bytes = bytes.saturating_add(length));
            }
            _ => run.clear(),
        }
    }
    fn pass(base: usize, run: &mut Vec<(usize, usize)>, all: &mut [Derived]) {
        if base < all.len() {
            run.push((base, 0));
            run.iter().for_each(|&(slot, bytes)| all[slot] = Derived { base, bytes });
        }
    }
    let mut all = Vec::from_iter((0..slots).map(|base| Derived { base, bytes: 0 }));
    let mut run = vec![(0, 0)];
    walk(syntax, &syntax.hir, &mut run, &mut all);
    pass(1, &mut run, &mut all);
    all
}

struct Builder<'a> {
    pattern: &'a Symbolic,
    slots: &'a [Derived],
    homes: Vec<usize>,
    closure: Closure,
    work: Work,
}

impl Builder<'_> {
    /// The threads that can read a character on the side `after`, and the match in hand by then.
    fn frontier(&mut self, key: &Key, after: Side) -> Option<Key> {
        let Symbolic { nfa, alphabet, .. } = self.pattern;
        let with = |held: &Registers, slots: &[usize]| -> Registers {
            let saved = |(slot, held): (usize, &u8)| {
                if slots.contains(&slot) && self.slots[slot].base == slot { FRESH } else { *held }
            };
            held.iter().enumerate().map(saved).collect()
        };
        let opening = (nfa.start, with(&vec![UNSET; self.slots.len()].into(), &[0]));
        let mut roots = key.threads.iter().chain(key.in_hand.is_none().then_some(&opening));
        let (mut threads, mut in_hand, mut visited) = (Vec::new(), key.in_hand.clone(), 0);
        self.closure.next_round();
        _ = roots.try_for_each(|(root, held)| {
            let holds = |assertion| alphabet.holds(assertion, key.before, after);
            self.closure.follow(nfa, *root, holds, |id, saves| {
                visited += 1;
                match nfa.node(id) {
                    Node::Consume(..) => threads.push((id, with(held, saves))),
                    Node::Match => {
                        in_hand = Some(with(&with(held, saves), &[1]));
                        return ControlFlow::Break(());
                    }
                    _ => {}
                }
                ControlFlow::Continue(())
            })
        });
        self.work.spend(visited + threads.len() * self.slots.len())?;
        Some(Key { threads, before: after, in_hand })
    }

    /// The move's flags are the register that it writes.
    fn read(&mut self, frontier: &Key, class: u8, states: &mut States<Key>) -> Option<Move> {
        let Symbolic { nfa, syntax, .. } = self.pattern;
        self.closure.next_round();
        let step = |(id, held): &(NodeId, Registers)| Some((nfa.step(*id, class)?, held.clone()));
        let threads = frontier.threads.iter().filter_map(step);
        let threads = Vec::from_iter(threads.filter(|(next, _)| self.closure.mark(*next)));
        self.work.spend(frontier.threads.len() / 4 + threads.len() * self.slots.len() + 8)?;
        let mut next = Key { threads, in_hand: frontier.in_hand.clone(), ..*frontier };
        if next.is_final() {
            next.before = Side::EDGE;
        } else if next.threads.is_empty() && (next.before == Side::EDGE || syntax.is_anchored()) {
            return Some(Move::plain(DONE));
        }
        let flags = next.allocate(&mut self.homes)?;
        Some(Move { to: states.number(next)?, flags })
    }
}

impl Tagged {
    /// It finds the first `groups` groups, of which the whole match is one.
    pub(super) fn new(pattern: &Symbolic, groups: usize) -> Option<Self> {
        let sides = &pattern.alphabet.sides;
        // After the classes come the symbols that change nothing, and the outcome. With an odd
        // number, the rows start in different banks of shared memory.
        let columns = Some((sides.len() + 2) | 1).filter(|all| *all <= MAX_COLUMNS)?;
        let (closure, slots) =
            (Closure::new(&pattern.nfa), &derivations(&pattern.syntax, 2 * groups));
        let mut builder =
            Builder { pattern, slots, homes: Vec::new(), closure, work: pattern.work };
        let mut states = States::new();
        let start =
            states.number(Key { threads: Vec::new(), before: Side::EDGE, in_hand: None })?;
        let rows = states.explore(0, |key, states| {
            if key.is_final() {
                return Some(Vec::new());
            }
            let mut frontiers = pattern.alphabet.by_side();
            let each = |(class, after): (usize, &Side)| {
                let frontier = match &mut frontiers[after.index()] {
                    Some(frontier) => frontier,
                    unknown => unknown.insert(builder.frontier(key, *after)?),
                };
                let step = builder.read(frontier, class as u8, states)?;
                (step.to as usize * columns * 4 < MAX_SHARED_BYTES).then_some(step)
            };
            sides.iter().enumerate().map(each).collect()
        })?;
        Self::lay_out(pattern, slots, &rows, &states.into_keys(), start as usize, columns)
    }

    /// A state that is never left has no moves in `rows`.
    fn lay_out(
        pattern: &Symbolic,
        slots: &[Derived],
        rows: &[Vec<Move>],
        keys: &[Key],
        start: usize,
        columns: usize,
    ) -> Option<Self> {
        let (alphabet, skip) = (&pattern.alphabet, pattern.alphabet.sides.len());
        let mut order = Vec::from_iter(0..rows.len());
        order.sort_by_key(|state| !rows[*state].is_empty());
        let (mut places, place_of) = (vec![0; rows.len()], |row| (256 + row * columns * 4) as u32);
        order.iter().enumerate().for_each(|(row, state)| places[*state] = place_of(row));

        let in_high_half = |register: u8| (u32::from(register) * REGISTER_BYTES as u32) << 16;
        let (mut moves, mut outcomes) = (Vec::new(), Vec::new());
        for &state in &order {
            let mut row = vec![places[state]; columns];
            for (cell, step) in row.iter_mut().zip(&rows[state]) {
                *cell = in_high_half(step.flags) | places[step.to as usize];
            }
            let key = state.checked_sub(HALT as usize + 1).map(|index| &keys[index]);
            let outcome = key.filter(|key| key.is_final()).and_then(|key| key.in_hand.as_deref());
            row[skip + 1] = outcome.map_or(0, |_| place_of(rows.len()) + 4 * outcomes.len() as u32);
            for (held, slot) in
                outcome.into_iter().flat_map(|held| slots.iter().map(move |slot| (held, slot)))
            {
                outcomes.push(
                    in_high_half(held[slot.base]) | u32::from(u16::try_from(slot.bytes).ok()?),
                );
            }
            moves.extend(row);
        }
        let column = |symbol| 4 * alphabet.class_of_symbol(symbol).unwrap_or(skip as u8);
        let mut bytes = [
            &Vec::from_iter((0..=255).map(column)),
            moves.to_byte_slice(),
            outcomes.to_byte_slice(),
        ]
        .concat();
        bytes.resize(bytes.len().next_multiple_of(16), 0);
        let registers = 1 + rows.iter().flatten().map(|step| usize::from(step.flags)).max()?;
        let shared_bytes = bytes.len() + registers * REGISTER_BYTES;
        (shared_bytes <= MAX_SHARED_BYTES).then(|| Self {
            table: Table::of_own_format(Blob::new(bytes), places[start], alphabet),
            first_open: place_of(rows.iter().filter(|row| row.is_empty()).count()),
            outcome_at: 4 * (skip as u32 + 1),
            shared_bytes: shared_bytes as u32,
        })
    }
}

#[cfg(test)]
simulated_driver::same_in_cuda! { "regex_first.cu": REGISTER_BYTES; }
