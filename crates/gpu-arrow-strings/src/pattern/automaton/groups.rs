//! The table that walks the preferred path through a known match.
//!
//! The backward automaton's state at a position says which NFA nodes can still reach the match's
//! end. The walk takes the most preferred of those, so it never backtracks, one-pass or not.

use std::ops::ControlFlow;

use super::Symbolic;
use super::backward::Backward;
use super::context::Side;
use super::explore::{DONE, States};
use super::saves::Saves;
use super::table::Blob;
use crate::pattern::nfa::{Closure, Node, NodeId};

const MAX_CELLS: usize = 4 << 20;

/// Mirrored in `regex_groups.cu`.
pub(crate) struct GroupTable {
    /// Three arrays of 16-bit numbers: the first walker, by the symbol before the match; the next
    /// walker and the index of its saves, by walker and backward state; and the lists of slots.
    pub blob: Blob,
    /// The backward automaton's states.
    pub columns: u32,
    /// Where the lists of slots begin, in 16-bit numbers.
    pub saves_at: u32,
}

impl GroupTable {
    pub(super) fn new(pattern: &Symbolic, backward: &Backward) -> Option<Self> {
        let (nfa, alphabet) = (&pattern.nfa, &pattern.alphabet);
        let columns = backward.states.len() + 2;
        // A walker is a place in the NFA and what lies behind it in the text.
        let mut walkers = States::<(NodeId, Side)>::new();
        let mut first = |symbol| match alphabet.class_of_symbol(symbol) {
            Some(class) => walkers.number((nfa.start, alphabet.sides[usize::from(class)])),
            None => Some(0),
        };
        let mut words: Vec<u16> =
            (0..=255).map(|symbol| Some(first(symbol)? as u16)).collect::<Option<_>>()?;
        words.resize(256 + 2 * 2 * columns, 0);

        let (mut closure, mut work, mut saves) = (Closure::new(nfa), pattern.work, Saves::new());
        walkers.explore(0, |&(root, before), walkers| {
            let mut options = alphabet.by_side::<Vec<(NodeId, u16)>>();
            words.extend([0; 2 * 2]);
            for viable in &backward.states {
                let mut visited = 0;
                let options = options[viable.after.index()].get_or_insert_with(|| {
                    let mut options = Vec::new();
                    closure.next_round();
                    let holds = |assertion| alphabet.holds(assertion, before, viable.after);
                    let _ = closure.follow(nfa, root, holds, |id, slots| {
                        visited += 1;
                        if let Node::Consume(..) | Node::Match = nfa.node(id) {
                            options.push((id, saves.index(slots)));
                        }
                        ControlFlow::Continue(())
                    });
                    options
                });
                work.spend(visited + options.len() + 1)?;
                let taken = options.iter().find(|(id, _)| viable.contains(*id));
                let next = match taken.map(|(id, _)| nfa.node(*id)) {
                    Some(Node::Consume(_, next)) => walkers.number((*next, viable.after))?,
                    _ => 0,
                };
                words.extend([next as u16, taken.map_or(0, |(_, saves)| *saves)]);
            }
            (words.len() <= 2 * MAX_CELLS && !saves.overflowed).then(Vec::new)
        })?;
        stop_after_last_save(&mut words[256..], columns);
        let saves_at = words.len() as u32;
        let bytes = words.into_iter().chain(saves.lists).flat_map(u16::to_le_bytes).collect();
        Some(Self { blob: Blob::new(bytes), columns: columns as u32, saves_at })
    }
}

/// Sends each move to `DONE` if no save can follow it.
fn stop_after_last_save(cells: &mut [u16], columns: usize) {
    let (cells, _) = cells.as_chunks_mut::<2>();
    let mut sources = vec![Vec::new(); cells.len() / columns];
    let mut saving = Vec::new();
    for (walker, row) in cells.chunks(columns).enumerate() {
        saving.extend(row.iter().any(|[_, saves]| *saves != 0).then_some(walker));
        for [next, _] in row {
            let known = &mut sources[usize::from(*next)];
            if known.last() != Some(&walker) {
                known.push(walker);
            }
        }
    }
    let mut can_save = vec![false; sources.len()];
    while let Some(walker) = saving.pop() {
        if !std::mem::replace(&mut can_save[walker], true) {
            saving.append(&mut sources[walker]);
        }
    }
    for [next, _] in cells.iter_mut().filter(|[next, _]| !can_save[usize::from(*next)]) {
        *next = DONE as u16;
    }
}
