//! From the literals in a row to the rules that may match it.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::digits::MAX_RUN;
use super::required::Clause;

/// Every row holds it.
pub(super) const ALWAYS: u32 = 0;

/// Some rules' clauses and literals, each numbered once.
#[derive(Default)]
pub(super) struct Index<'a> {
    numbers: HashMap<&'a Clause, u32>,
    /// With the clauses that each satisfies.
    pub literals: BTreeMap<&'a [u8], Vec<u32>>,
    pub literal_bytes: usize,
    leading_digits: usize,
    /// The clauses that a run of one ASCII digit satisfies, then those that need two, and so on.
    pub digit_runs: Vec<Vec<u32>>,
    /// For each rule, its two clauses.
    pub rules: Vec<[u32; 2]>,
}

impl<'a> Index<'a> {
    pub(super) fn add(&mut self, required: &'a [Clause]) {
        let mut pair = [ALWAYS; 2];
        for (number, clause) in pair.iter_mut().zip(required) {
            let next = self.clauses() as u32;
            *number = *self.numbers.entry(clause).or_insert(next);
            if *number == next && clause.digits > 0 {
                self.digit_runs.resize(self.digit_runs.len().max(clause.digits), Vec::new());
                self.digit_runs[clause.digits - 1].push(next);
            }
            for literal in clause.literals.iter().filter(|_| *number == next) {
                let clauses = self.literals.entry(literal).or_default();
                if clauses.is_empty() {
                    self.literal_bytes += literal.len();
                    self.leading_digits += leading_digits(literal);
                }
                clauses.push(next);
            }
        }
        self.rules.push(pair);
    }

    /// A bound on the states of the search for literals, with one more rule. Each byte of a literal
    /// may be one. Among its leading digits, so may each count of the digits before it.
    pub(super) fn most_states_with(&self, required: &[Clause]) -> usize {
        let more = || required.iter().flat_map(|clause| &clause.literals);
        let states = self.literal_bytes + more().map(Vec::len).sum::<usize>();
        if self.digit_runs.is_empty() && required.iter().all(|clause| clause.digits == 0) {
            return states;
        }
        states
            + MAX_RUN
                * (1 + self.leading_digits
                    + more().map(|literal| leading_digits(literal)).sum::<usize>())
    }

    /// Counting [`ALWAYS`].
    pub(super) fn clauses(&self) -> usize {
        self.numbers.len() + 1
    }
}

fn leading_digits(literal: &[u8]) -> usize {
    literal.iter().take_while(|byte| byte.is_ascii_digit()).count()
}
