//! A plain NFA simulation, for the rows on which regex-automata cannot express the lenient `$`.

use std::ops::ControlFlow;

use regex_automata::util::look::LookMatcher;
use regex_automata::util::primitives::NonMaxUsize;

use super::nfa::{Assertion, Closure, Nfa, Node, NodeId};

pub(super) type Slot = Option<NonMaxUsize>;

/// The end of the leftmost-first match from `from` on, with as many `slots` as fit filled in.
pub(super) fn search(nfa: &Nfa, row: &str, from: usize, slots: &mut [Slot]) -> Option<usize> {
    let (bytes, looks) = (row.as_bytes(), LookMatcher::new());
    let mut closure = Closure::new(nfa);
    let mut threads: Vec<(NodeId, Vec<Slot>)> = Vec::new();
    let mut end = None;
    for at in from..=row.len() {
        if end.is_none() && row.is_char_boundary(at) {
            threads.push((nfa.start, vec![None; slots.len()]));
        } else if end.is_some() && threads.is_empty() {
            break;
        }
        let holds = |assertion| match assertion {
            Assertion::Look(look) => looks.matches(look, bytes, at),
            Assertion::EndOrFinalNewline => matches!(bytes[at..], [] | [b'\n']),
        };
        closure.next_round();
        let _ = std::mem::take(&mut threads).into_iter().try_for_each(|(root, before)| {
            closure.follow(nfa, root, holds, |id, saves| {
                let saved = || {
                    let mut saved = before.clone();
                    for slot in saves.iter().filter(|slot| **slot < before.len()) {
                        saved[*slot] = NonMaxUsize::new(at);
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
                ControlFlow::Continue(())
            })
        });
    }
    end
}
