//! Trying a set's rules on the CPU, each only on the rows that hold its literals.

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use foldhash::HashMap;

use super::Rules;
use super::index::{ALWAYS, Index};
use crate::error::Result;
use crate::pattern::Session;
use crate::pattern::search_memory::Searching;
use crate::process::interrupt::Pace;

/// Up to here the faster kind of automaton takes 30 MB at most.
const MAX_DFA_BYTES: usize = 60_000;

pub(super) struct Prefilter {
    automaton: AhoCorasick,
    clauses_by_literal: Vec<Vec<u32>>,
    clauses_by_digits: Vec<Vec<u32>>,
    /// For each clause, the rules that have it first, and their second.
    rules_by_clause: Vec<Vec<(u32, u32)>>,
}

impl Prefilter {
    pub(super) fn new(rules: &Rules) -> Self {
        let mut index = Index::default();
        rules.required.iter().for_each(|required| index.add(required));
        let mut rules_by_clause = vec![Vec::new(); index.clauses()];
        for (rule, [first, second]) in (0..).zip(&index.rules) {
            rules_by_clause[*first as usize].push((rule, *second));
        }
        let kind = (index.literal_bytes <= MAX_DFA_BYTES).then_some(AhoCorasickKind::DFA);
        let automaton = AhoCorasick::builder()
            .ascii_case_insensitive(true)
            .kind(kind)
            .build(index.literals.keys());
        Self {
            automaton: automaton.expect("the limits keep its states under 2^31"),
            clauses_by_literal: index.literals.into_values().collect(),
            clauses_by_digits: index.digit_runs,
            rules_by_clause,
        }
    }
}

/// One thread's use of [`Rules`].
pub(crate) struct RuleSession<'a> {
    rules: &'a Rules,
    prefilter: &'a Prefilter,
    /// Made when a rule is first tried.
    sessions: Vec<Option<Box<Session<'a>>>>,
    /// Those that find groups, by rule.
    capturing: HashMap<usize, Session<'a>>,
    searching: Searching<'a>,
    pace: Pace,
    holds: Vec<bool>,
    held: Vec<u32>,
    candidates: Vec<u32>,
}

impl<'a> RuleSession<'a> {
    pub(crate) fn new(rules: &'a Rules) -> Self {
        let prefilter = rules.prefilter.get_or_init(|| Prefilter::new(rules));
        let sessions = rules.patterns.iter().map(|_| None).collect();
        let holds = vec![false; prefilter.rules_by_clause.len()];
        Self {
            rules,
            prefilter,
            sessions,
            capturing: HashMap::default(),
            searching: Searching::new(&rules.search_memory),
            pace: Pace::new(),
            holds,
            held: Vec::new(),
            candidates: Vec::new(),
        }
    }

    /// The rules that match, ascending.
    pub(crate) fn matches(&mut self, row: &str) -> impl Iterator<Item = usize> {
        self.find_candidates(row);
        let Self { rules, sessions, searching, pace, candidates, .. } = self;
        let tried = candidates.iter().take_while(|_| pace.allows(row.len()));
        tried.map(|rule| *rule as usize).filter(|rule| {
            let new = || rules.patterns[*rule].searcher().session(0).into();
            let session = sessions[*rule].get_or_insert_with(new);
            let is_match = session.is_match(row);
            session.keep_within(searching.0, row);
            is_match
        })
    }

    /// As [`Session::check`].
    pub(crate) fn check(&self) -> Result<()> {
        let tried = self.sessions.iter().flatten().map(AsRef::as_ref);
        tried.chain(self.capturing.values()).try_for_each(Session::check)
    }

    /// Calls `found` with each group of the rule's first match.
    pub(crate) fn for_each_group(
        &mut self,
        rule: usize,
        row: &str,
        mut found: impl FnMut(Option<&str>),
    ) {
        let pattern = &self.rules.patterns[rule];
        let groups = pattern.groups().len();
        let session =
            self.capturing.entry(rule).or_insert_with(|| pattern.searcher().session(groups));
        session.for_each_match(row, 1, |first| {
            (1..groups).for_each(|group| found(first.group(group).map(|at| &row[at])));
        });
        session.keep_within(self.searching.0, row);
    }

    fn find_candidates(&mut self, row: &str) {
        let Self { prefilter, holds, held, candidates, pace, .. } = self;
        held.drain(..).for_each(|clause| holds[clause as usize] = false);
        let mut hold = |clause: &u32| {
            held.extend((!std::mem::replace(&mut holds[*clause as usize], true)).then_some(clause));
        };
        hold(&ALWAYS);
        if !prefilter.clauses_by_digits.is_empty() {
            let longest =
                row.as_bytes().split(|byte| !byte.is_ascii_digit()).map(<[u8]>::len).max();
            prefilter
                .clauses_by_digits
                .iter()
                .take(longest.unwrap_or(0))
                .flatten()
                .for_each(&mut hold);
        }
        for hit in prefilter.automaton.find_overlapping_iter(row) {
            let clauses = &prefilter.clauses_by_literal[hit.pattern()];
            if !pace.allows(clauses.len()) {
                break;
            }
            clauses.iter().for_each(&mut hold);
        }
        let rules = held.iter().flat_map(|clause| &prefilter.rules_by_clause[*clause as usize]);
        candidates.clear();
        candidates
            .extend(rules.filter(|(_, second)| holds[*second as usize]).map(|(rule, _)| rule));
        candidates.sort_unstable();
    }
}
