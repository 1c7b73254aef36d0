//! The tables that `rules.cu` reads.

use std::collections::BTreeSet;

use aho_corasick::automaton::Automaton;
use aho_corasick::{Anchored, dfa};
use arrow_buffer::ToByteSlice;
use foldhash::HashMap;

use super::index::Index;
use super::{Rules, in_parallel};
use crate::pattern::automaton::{Blob, Filter, Need, Strategy};

const NONE: u32 = u32::MAX;
const HIT: u16 = 0x8000;
/// A group takes no more rules once it has this many, or this many clauses: each of those takes 32
/// bytes of a block's shared memory.
const MAX_RULES: usize = 1024;
const MAX_CLAUSES: usize = 1100;
/// The states of the search for literals are numbered below `HIT`.
const MAX_STATES: usize = HIT as usize - 1;

/// Tables one after another, each at a multiple of 16 bytes.
#[derive(Default)]
struct Packer<'a> {
    bytes: Vec<u8>,
    shared: HashMap<&'a [u8], u32>,
}

impl<'a> Packer<'a> {
    /// Returns its place, in units of 16 bytes.
    fn add(&mut self, table: &[u8]) -> u32 {
        let place = self.bytes.len() / 16;
        self.bytes.extend(table);
        self.bytes.resize(self.bytes.len().next_multiple_of(16), 0);
        place as u32
    }

    /// For a table that many rules have alike.
    fn add_once(&mut self, table: &'a [u8]) -> u32 {
        let place = self.shared.get(table).copied().unwrap_or_else(|| self.add(table));
        *self.shared.entry(table).or_insert(place)
    }
}

/// The rules that one pass over the text takes. Places are in units of 16 bytes.
pub(crate) struct Group {
    pub blob: Blob,
    /// Of the columns, the moves, the starts of the hits, their clauses, and the rules.
    pub places: [u32; 5],
    pub width: u32,
    pub clauses: u32,
    pub first_rule: u32,
    pub count: u32,
    pub with_dfa: RuleList,
    pub without_exact_dfa: RuleList,
}

/// The numbers of some of a group's rules.
#[derive(Clone, Copy)]
pub(crate) struct RuleList {
    pub place: u32,
    pub count: u32,
}

pub(super) fn groups(rules: &Rules) -> Vec<Group> {
    let plans = in_parallel(Vec::from_iter(&rules.patterns), |pattern| {
        match pattern.automata().general_strategy(Need::Any) {
            Some(Strategy::Dfa { forward, .. }) => {
                (Some(Filter { table: forward, exact_below: NONE }), None)
            }
            Some(Strategy::Backtrack { filter, paths }) => (filter, Some(paths)),
            _ => (pattern.automata().filter(), None),
        }
    });
    let (mut groups, mut index, mut first) = (Vec::new(), Index::default(), 0);
    for (rule, required) in rules.required.iter().enumerate() {
        if rule - first == MAX_RULES
            || index.clauses() >= MAX_CLAUSES
            || index.most_states_with(required) > MAX_STATES
        {
            groups.push(Group::new(&std::mem::take(&mut index), first, &plans[first..rule]));
            first = rule;
        }
        index.add(required);
    }
    groups.extend((first < plans.len()).then(|| Group::new(&index, first, &plans[first..])));
    groups
}

impl Group {
    fn new(index: &Index, first_rule: usize, plans: &[(Option<Filter>, Option<&Blob>)]) -> Self {
        let (mut packer, mut records) = (Packer::default(), Vec::new());
        for (&(filter, paths), [first, second]) in plans.iter().zip(&index.rules) {
            let paths = paths.map_or(NONE, |paths| packer.add(&paths.bytes));
            records.push(match filter {
                None => [second << 16 | first, NONE, NONE, paths, 0, 0, 0, 0],
                Some(Filter { table, exact_below }) => {
                    let wide = table
                        .wide_symbols
                        .as_ref()
                        .map_or(NONE, |wide| packer.add_once(&wide.bytes));
                    let flags = table.entries << 2
                        | u32::from(table.has_final_newline) << 1
                        | u32::from(table.direct);
                    let moves = packer.add(&table.blob.bytes[..table.letters_at]);
                    let (scale, start) = (table.scale, table.start);
                    [second << 16 | first, moves, wide, paths, scale, start, flags, exact_below]
                }
            });
        }
        let search = LiteralSearch::new(index);
        let places = [
            &search.columns,
            search.moves.to_byte_slice(),
            search.hit_starts.to_byte_slice(),
            search.hit_clauses.to_byte_slice(),
            records.as_flattened().to_byte_slice(),
        ];
        let mut list = |takes: fn(&[u32; 8]) -> bool| {
            let numbers = (0_u16..).zip(&records).filter(|(_, record)| takes(record));
            let numbers = Vec::from_iter(numbers.map(|(number, _)| number));
            RuleList { place: packer.add(numbers.to_byte_slice()), count: numbers.len() as u32 }
        };
        Self {
            with_dfa: list(|&[_, moves, ..]| moves != NONE),
            without_exact_dfa: list(|&[.., exact_below]| exact_below != NONE),
            places: places.map(|table| packer.add(table)),
            blob: Blob::new(packer.bytes),
            width: search.width,
            clauses: index.clauses() as u32,
            first_rule: first_rule as u32,
            count: plans.len() as u32,
        }
    }
}

/// An Aho-Corasick DFA that also counts the digits that it has just read. Its states are numbered breadth first, so the busy ones lie together.
struct LiteralSearch {
    columns: [u8; 256],
    width: u32,
    moves: Vec<u16>,
    hit_starts: Vec<u32>,
    hit_clauses: Vec<u16>,
}

impl LiteralSearch {
    fn new(index: &Index) -> Self {
        // No UTF-8 holds 0xFF, so it stands for all bytes that are in no literal.
        let used = index.literals.keys().flat_map(|literal| literal.iter().copied());
        let digits = (b'0'..=b'9').filter(|_| !index.digit_runs.is_empty());
        let bytes = Vec::from_iter(BTreeSet::from_iter(used.chain(digits).chain([0xFF])));
        let column =
            |byte: u8| bytes.binary_search(&byte.to_ascii_lowercase()).unwrap_or(bytes.len() - 1);
        let columns = std::array::from_fn(|byte| column(byte as u8) as u8);

        let dfa = dfa::DFA::builder().prefilter(false).build(index.literals.keys());
        let dfa = dfa.expect("a group has few states");
        let start = dfa.start_state(Anchored::No).expect("it searches unanchored");
        let clauses = Vec::from_iter(index.literals.values());
        let (mut states, mut numbers) = (vec![(start, 0)], HashMap::from_iter([((start, 0), 0)]));
        let (mut moves, mut hit_starts, mut hit_clauses) = (Vec::new(), vec![0], Vec::new());
        let by_run = |run: usize| run.checked_sub(1).map_or(&[][..], |run| &index.digit_runs[run]);
        while let Some(&(state, run)) = states.get(hit_starts.len() - 1) {
            for byte in &bytes {
                let run =
                    if byte.is_ascii_digit() { index.digit_runs.len().min(run + 1) } else { 0 };
                let next = (dfa.next_state(Anchored::No, state, *byte), run);
                let number = *numbers.entry(next).or_insert_with(|| {
                    states.push(next);
                    states.len() as u16 - 1
                });
                let is_hit = dfa.is_match(next.0) || !by_run(run).is_empty();
                moves.push(if is_hit { number | HIT } else { number });
            }
            let hits = 0..if dfa.is_match(state) { dfa.match_len(state) } else { 0 };
            let satisfied =
                hits.flat_map(|hit| clauses[dfa.match_pattern(state, hit)]).chain(by_run(run));
            hit_clauses.extend(BTreeSet::from_iter(satisfied.map(|clause| *clause as u16)));
            hit_starts.push(hit_clauses.len() as u32);
        }
        Self { columns, width: bytes.len() as u32, moves, hit_starts, hit_clauses }
    }
}

/// What finds the groups of any rule.
pub(crate) struct Captures {
    pub blob: Blob,
    /// Of the rules, and of the places of slots.
    pub places: [u32; 2],
}

pub(super) fn captures(rules: &Rules) -> Captures {
    let tables = in_parallel(Vec::from_iter(&rules.patterns), |pattern| {
        let groups = pattern.groups().len() as u32 - 1;
        ((groups > 0).then(|| pattern.automata().paths()).flatten(), groups)
    });
    let mut packer = Packer::default();
    let record = |(paths, groups): &(Option<&Blob>, u32)| {
        [paths.map_or(NONE, |it| packer.add(&it.bytes)), *groups]
    };
    let records = Vec::from_iter(tables.iter().flat_map(record));
    let most = tables.iter().map(|(_, groups)| *groups).max().unwrap_or(0);
    let slots = Vec::from_iter([NONE; 2].into_iter().chain(0..2 * most));
    let places = [records, slots].map(|table| packer.add(table.to_byte_slice()));
    Captures { blob: Blob::new(packer.bytes), places }
}

#[cfg(test)]
simulated_driver::same_in_cuda! { "rules.cu": NONE, HIT; }
