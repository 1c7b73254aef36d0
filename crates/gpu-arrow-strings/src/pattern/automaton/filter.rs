//! A DFA that rules out most rows, for a pattern that has no DFA of its own.

use regex_syntax::hir::Hir;

use super::{Symbolic, Table, forward};
use crate::pattern::syntax::Syntax;
use crate::pattern::{loosen, shape};

/// Repeats up to this count keep their bounds, if that gives a DFA.
const SHORT_COUNT: u32 = 8;
/// A stretch of the pattern with shorter matches is in too many rows. The whole pattern then gets
/// this many times the usual work.
const TELLING_BYTES: usize = 8;
const LAST_EFFORT: usize = 5;

/// With the length of row from which its yes may be wrong. `is_exact` says that `loosened` matches
/// in the very rows that the pattern does, and so is known to have no DFA either.
pub(super) fn build(loosened: &Syntax, is_exact: bool) -> Option<(Table, u32)> {
    let mut tried = Vec::from_iter(is_exact.then(|| (Hir::clone(&loosened.hir), 1)));
    let mut attempt = |hir: &Hir, longest_count, mut exact_below, effort| {
        let attempt = (loosen::relax(hir, longest_count, &mut exact_below), effort);
        (!tried.contains(&attempt)).then(|| tried.push(attempt.clone()))?;
        let mut pattern = Symbolic::new(&loosened.with_hir(attempt.0))?;
        pattern.work = pattern.work.times(effort);
        Some((forward::any_match(pattern.for_dfas()?)?, exact_below))
    };
    let exact_below = if is_exact { u32::MAX } else { 0 };
    let mut counts = [u32::MAX, SHORT_COUNT, 1].into_iter();
    counts.find_map(|count| attempt(&loosened.hir, count, exact_below, 1)).or_else(|| {
        // Any stretch of the pattern will do. The longer its matches, the fewer rows hold one.
        let parts = shape::parts(&loosened.hir);
        let mut widest = |middle: usize, reaches: [usize; 3]| {
            reaches.into_iter().find_map(|reach| {
                let kept =
                    &parts[middle.saturating_sub(reach)..parts.len().min(middle + reach + 1)];
                let stretch = loosen::trim(&loosened.with_hir(Hir::concat(kept.to_vec()))).hir;
                Some((stretch.properties().minimum_len()?, attempt(&stretch, SHORT_COUNT, 0, 1)?))
            })
        };
        let literal_bytes = |at: &usize| {
            let properties = parts[*at].properties();
            properties.minimum_len().filter(|_| properties.is_literal())
        };
        let longest_literal = (0..parts.len()).max_by_key(literal_bytes)?;
        let built = [widest(0, [12, 6, 3]), widest(longest_literal, [8, 3, 0])];
        let (shortest, best) = built.into_iter().flatten().max_by_key(|it| it.0).unzip();
        let last_try = || attempt(&loosened.hir, SHORT_COUNT, exact_below, LAST_EFFORT);
        (shortest < Some(TELLING_BYTES)).then(last_try).flatten().or(best)
    })
}
