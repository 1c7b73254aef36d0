//! The groups of a known match, by trying the NFA's paths in order of preference.
//!
//! A step costs the same however many groups there are. regex-automata's backtracker sets aside a
//! bit for each state and byte, which rules out long matches; this one keeps only those it visits.

use std::collections::HashMap;

use regex_automata::Input;
use regex_automata::util::primitives::NonMaxUsize;

use super::nfa::{Nfa, Node, NodeId};
use super::pike::Slot;

/// Words of visited places and frames of the stack, together. They take about 100 MB.
const MAX_ENTRIES: usize = 3 << 20;

enum Frame {
    Try(NodeId, usize),
    Restore(u32, Slot),
}

/// Fills `slots`, which are unset, for the match at the start of `input`. False if it gave up.
pub(super) fn fill(nfa: &Nfa, input: &Input, slots: &mut [Slot]) -> bool {
    let (row, text) = (input.haystack(), &input.haystack()[..input.end()]);
    let mut visited: HashMap<(NodeId, usize), u64> = HashMap::new();
    let mut stack = vec![Frame::Try(nfa.start, input.start())];
    while let Some(frame) = stack.pop() {
        let (id, at) = match frame {
            Frame::Try(id, at) => (id, at),
            Frame::Restore(slot, before) => {
                slots[slot as usize] = before;
                continue;
            }
        };
        if visited.len() + stack.len() > MAX_ENTRIES {
            return false;
        }
        let (word, bit) = (visited.entry((id, at / 64)).or_default(), 1 << (at % 64));
        if std::mem::replace(word, *word | bit) & bit != 0 {
            continue;
        }
        let read = |id| text.get(at).and_then(|byte| nfa.step(id, *byte));
        match nfa.node(id) {
            Node::Match => return true,
            Node::Do(..) => unreachable!("a plain pattern has no commands"),
            Node::Consume(..) => stack.extend(read(id).map(|next| Frame::Try(next, at + 1))),
            Node::Split(all) => {
                // A Unicode class splits dozens of ways, of which one at most reads this byte.
                let open = |id: &&NodeId| {
                    !matches!(nfa.node(**id), Node::Consume(..)) || read(**id).is_some()
                };
                stack.extend(all.iter().rev().filter(open).map(|next| Frame::Try(*next, at)));
            }
            Node::Assert(assertion, next) => {
                stack.extend(nfa.holds(*assertion, row, at).then_some(Frame::Try(*next, at)));
            }
            Node::Save(slot, next) => {
                if let Some(saved) = slots.get_mut(*slot) {
                    let before = std::mem::replace(saved, NonMaxUsize::new(at));
                    stack.push(Frame::Restore(*slot as u32, before));
                }
                stack.push(Frame::Try(*next, at));
            }
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use regex_automata::Anchored;

    use super::*;
    use crate::pattern::parse::parse;
    use crate::pattern::{RegexOptions, pike};

    /// Only patterns with hundreds of groups reach the two through the public functions.
    #[test]
    fn both_finders_of_groups_agree_with_the_regex_crate() {
        let parts = r"(a) (a*) (a*?) (a|ab) (b|)+ (?:(a)|(b))* (\w+) (é?) \b $ ((a*)*) | (.)??";
        let parts: Vec<&str> = parts.split(' ').collect();
        let rng = &mut fastrand::Rng::with_seed(0);
        for _ in 0..200 {
            let pattern: String = (0..4).map(|_| parts[rng.usize(..parts.len())]).collect();
            let nfa = Nfa::new(&parse(&pattern, &RegexOptions::default()).unwrap()).unwrap();
            let row: String =
                (0..rng.usize(..90)).flat_map(|_| rng.choice(['a', 'a', 'b', 'é', ' '])).collect();
            for groups in regex::Regex::new(&pattern).unwrap().captures_iter(&row) {
                let ends = groups.iter().flat_map(|m| [m.map(|m| m.start()), m.map(|m| m.end())]);
                let expected: Vec<Slot> = ends.map(|at| at.and_then(NonMaxUsize::new)).collect();
                let input =
                    Input::new(&row).range(groups.get_match().range()).anchored(Anchored::Yes);
                let [mut tried, mut simulated] = [(); 2].map(|()| vec![None; expected.len()]);
                assert!(fill(&nfa, &input, &mut tried));
                pike::search(&nfa, &input, &mut simulated);
                assert_eq!([&tried, &simulated], [&expected; 2], "{pattern} in {row:?}");
            }
        }
    }
}
