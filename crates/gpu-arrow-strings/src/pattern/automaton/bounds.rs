//! The automaton that finds where all matches start and end, without ever going back.
//!
//! It follows one attempt at a time, and opens the next at the symbol on which that one dies. That is
//! right if no attempt that would have begun meanwhile can outlive it, as for `<[^>]*>` or
//! `\d+(\.\d+)+`. So those rivals are followed too, only to refuse a pattern such as `aab`, for
//! which one can.

use super::Symbolic;
use super::context::Side;
use super::explore::{Dfa, Move, Nodes, States};
use super::forward::Stepper;
use super::table::Table;

/// The attempt under way matches up to this symbol. It may go on to match more.
const ENDS: u8 = 1;
/// A new attempt starts with this symbol.
const OPENS: u8 = 2;
/// Marks cost the same however few the matches are, so rare ones are quicker to list. Matches that
/// cannot be this short are taken to be rare.
const SHORT_MATCH_BYTES: usize = 4;

#[derive(Default, Hash, PartialEq, Eq)]
struct Attempts {
    /// The most preferred first.
    threads: Nodes,
    /// Sorted. They began after `threads` did, and not before their latest match ended.
    rivals: Nodes,
    has_rival_matched: bool,
}

pub(super) fn match_bounds(pattern: &Symbolic) -> Option<Table> {
    // An empty match has no byte to mark.
    let shortest = pattern.syntax.hir.properties().minimum_len();
    shortest.filter(|bytes| (1..=SHORT_MATCH_BYTES).contains(bytes))?;
    let (sides, mut stepper) = (&pattern.alphabet.sides, Stepper::new(pattern));
    let mut states = States::new();
    let start = states.number((Attempts::default(), Side::EDGE))?;
    let rows = states.explore(sides.len(), |(attempts, before), states| {
        let mut frontiers = pattern.alphabet.by_side();
        let each = |(class, after): (usize, &Side)| {
            let (own, rivals, opening) = match &mut frontiers[after.index()] {
                Some(known) => known,
                unknown => unknown.insert((
                    stepper.going_on(&attempts.threads, *before, *after)?,
                    stepper.going_on(&attempts.rivals, *before, *after)?,
                    stepper.opening(*before, *after)?,
                )),
            };
            let (class, mut flags) = (class as u8, ENDS * u8::from(own.matched));
            let mut next = Attempts { threads: stepper.read(own, class)?, ..Attempts::default() };
            if !own.matched {
                next.rivals = stepper.read(rivals, class)?;
                next.has_rival_matched = attempts.has_rival_matched || rivals.matched;
            }
            let opened = stepper.read(opening, class)?;
            if !next.threads.is_empty() {
                next.rivals.extend(opened);
                // One that is at the same node as a thread shares its fate.
                next.rivals.retain(|rival| !next.threads.contains(rival));
                next.rivals.sort_unstable();
                next.rivals.dedup();
            } else if next.rivals.is_empty() && !next.has_rival_matched {
                flags |= OPENS * u8::from(!opened.is_empty());
                next.threads = opened;
            } else {
                return None;
            }
            Some(Move { to: states.number((next, *after))?, flags })
        };
        sides.iter().enumerate().map(each).collect()
    })?;
    let dfa = Dfa { rows, start, idle: start, entries: Vec::new() }.merge_equal_states();
    Some(Table::new(&dfa, &pattern.alphabet, 2))
}

#[cfg(test)]
simulated_driver::same_in_cuda! { "regex_marks.cu": ENDS, OPENS; }
