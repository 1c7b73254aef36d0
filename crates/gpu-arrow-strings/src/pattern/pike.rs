//! A plain NFA simulation, for what regex-automata cannot express, or not in bounded memory.

use std::ops::ControlFlow;
use std::rc::Rc;

use regex_automata::Input;
use regex_automata::util::primitives::NonMaxUsize;

use super::nfa::{Closure, Nfa, Node, NodeId};
use crate::process::interrupt::Pace;

pub(super) type Slot = Option<NonMaxUsize>;

/// The most slots that the threads of one step may hold: 32 MiB.
const MAX_LIVE_SLOTS: usize = 4 << 20;

struct TooManySlots;

/// The end of the leftmost-first match, with as many `slots` as fit filled in.
pub(super) fn search(nfa: &Nfa, input: &Input, slots: &mut [Slot]) -> Option<usize> {
    search_in_passes(nfa, input, 0, slots)
}

/// Slots do not steer the search, so where they are too many for one pass, each half gets its own.
fn search_in_passes(nfa: &Nfa, input: &Input, first: usize, slots: &mut [Slot]) -> Option<usize> {
    pass(nfa, input, first, slots).unwrap_or_else(|TooManySlots| {
        let (low, high) = slots.split_at_mut(slots.len() / 2);
        search_in_passes(nfa, input, first, low);
        search_in_passes(nfa, input, first + low.len(), high)
    })
}

/// `slots` are those from number `first` on.
fn pass(
    nfa: &Nfa,
    input: &Input,
    first: usize,
    slots: &mut [Slot],
) -> Result<Option<usize>, TooManySlots> {
    let (bytes, wanted) = (input.haystack(), first..first + slots.len());
    let unset: Rc<[Slot]> = vec![None; slots.len()].into();
    let mut closure = Closure::new(nfa);
    let mut threads: Vec<(NodeId, Rc<[Slot]>)> = Vec::new();
    let (mut end, mut pace) = (None, Pace::new());
    for at in input.start()..=input.end() {
        if !pace.allows(threads.len()) {
            slots.fill(None);
            return Ok(None);
        }
        let can_start =
            end.is_none() && (at == input.start() || !input.get_anchored().is_anchored());
        if can_start && input.is_char_boundary(at) {
            threads.push((nfa.start, unset.clone()));
        } else if !can_start && threads.is_empty() {
            break;
        }
        let holds = |assertion| nfa.holds(assertion, bytes, at);
        let mut too_many = false;
        closure.next_round();
        let _ = std::mem::take(&mut threads).into_iter().try_for_each(|(root, before)| {
            closure.follow(nfa, root, holds, |id, saves| {
                let saved = || {
                    let mut saved = before.clone();
                    for slot in saves.iter().filter(|slot| wanted.contains(slot)) {
                        Rc::make_mut(&mut saved)[slot - first] = NonMaxUsize::new(at);
                    }
                    saved
                };
                if let Node::Match = nfa.node(id) {
                    end = Some(at);
                    slots.copy_from_slice(&saved());
                    return ControlFlow::Break(());
                }
                if let Some(next) = bytes.get(at).and_then(|byte| nfa.step(id, *byte)) {
                    threads.push((next, saved()));
                }
                too_many = slots.len() > 1 && threads.len() * slots.len() > MAX_LIVE_SLOTS;
                if too_many { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            })
        });
        if too_many {
            return Err(TooManySlots);
        }
    }
    Ok(end)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pattern::RegexOptions;
    use crate::pattern::parse::parse;

    #[test]
    fn groups_that_are_too_many_for_one_pass_are_all_found() {
        let syntax = parse(&"(a?)".repeat(2_000), &RegexOptions::default()).unwrap();
        let (nfa, input) = (Nfa::new(&syntax).unwrap(), Input::new("aa"));
        let mut slots = vec![None; 2 * 2_001];
        assert!(pass(&nfa, &input, 0, &mut slots).is_err());
        assert_eq!(search(&nfa, &input, &mut slots), Some(2));
        let expected = [0, 2, 0, 1, 1].into_iter().chain([2; 3_997]).map(NonMaxUsize::new);
        assert_eq!(slots, Vec::from_iter(expected));
    }
}
