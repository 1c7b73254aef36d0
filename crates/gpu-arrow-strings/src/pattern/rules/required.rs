//! The literals, or the run of digits, that every match of a pattern holds. ASCII letters are in lower case.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use regex_syntax::hir::{Class, Hir, HirKind, Repetition};

use super::digits;
use crate::pattern::loosen;
use crate::pattern::shape;
use crate::pattern::syntax::{Extension, Syntax};

type Literals = BTreeSet<Vec<u8>>;

/// A match holds one of the literals, or else so many ASCII digits in a row, unless that is 0.
#[derive(Hash, PartialEq, Eq)]
pub(super) struct Clause {
    pub literals: Literals,
    pub digits: usize,
}

/// As in `rules.cu`. More bytes would rule out few more rows.
const MAX_LITERAL_BYTES: usize = 16;
/// A class of more characters, or a product of more literals, ends a literal.
const MAX_CLASS: usize = 4;
const MAX_PRODUCT: usize = 32;
/// So that one rule always fits in a group.
const MAX_CLAUSE_BYTES: usize = 12_000;
/// A clause of digits comes only beside literals of this many bytes, for the same reason.
const FEW_BYTES: usize = 256;
/// Under `(?i)` these stand for `k` and `s`. Spelling them out would double the literals for each
/// such letter, so either alone satisfies a clause.
const KELVIN: char = '\u{212A}';
const LONG_S: char = 'ſ';

/// The two most telling clauses, or fewer. Two leave a quarter of the rows that one does.
pub(super) fn best_clauses(syntax: &Syntax) -> Vec<Clause> {
    let whole = syntax.without_groups();
    let looked_for = shape::parts(&whole).iter().filter_map(|part| match syntax.extension(part) {
        Some(Extension::Around(around)) if !around.negated => Some(&around.body),
        _ => None,
    });
    let needed = Vec::from_iter(looked_for.chain([&whole]).map(|hir| loosen::regular(syntax, hir)));
    let mut best = most_telling(needed.iter().flat_map(clauses).collect());
    let is_weak = best.first().is_none_or(|first| shortest(first) < 2);
    best.truncate(if best.get(1).is_some_and(|second| shortest(second) > 1) { 2 } else { 1 });
    for clause in &mut best {
        for (letter, other) in [(b'k', KELVIN), (b's', LONG_S)] {
            if clause.iter().any(|literal| literal.contains(&letter)) {
                clause.insert(other.to_string().into());
            }
        }
    }
    let has_room =
        best.len() < 2 && best.iter().flatten().map(Vec::len).sum::<usize>() <= FEW_BYTES;
    let digits = needed
        .iter()
        .map(digits::longest_run)
        .max()
        .filter(|run| has_room && (*run > 1 || is_weak && *run > 0));
    let digits = digits.map(|digits| Clause { literals: digits::beyond_ascii(&needed), digits });
    best.into_iter().map(|literals| Clause { literals, digits: 0 }).chain(digits).collect()
}

/// The most telling first. The parser's nesting limit bounds the recursion.
fn clauses(hir: &Hir) -> Vec<Literals> {
    let all = match (exactly(hir), hir.kind()) {
        (Some(literals), _) => vec![literals],
        (_, HirKind::Repetition(Repetition { min: 1.., sub, .. })) => clauses(sub),
        (_, HirKind::Concat(parts)) => along(parts),
        (_, HirKind::Alternation(branches)) => {
            let each = Vec::from_iter(branches.iter().map(clauses));
            let across = |rank: usize| {
                let picks = each.iter().map(|own| own.get(rank).or(own.first()));
                Some(picks.collect::<Option<Vec<_>>>()?.into_iter().flatten().cloned().collect())
            };
            (0..2).filter_map(across).collect()
        }
        _ => Vec::new(),
    };
    most_telling(all)
}

fn most_telling(mut all: Vec<Literals>) -> Vec<Literals> {
    // One letter is in nearly every row, but a sign such as `@` is not.
    let is_telling = |literal: &Vec<u8>| {
        literal.len() > 1 || literal.first().is_some_and(u8::is_ascii_punctuation)
    };
    let cut = |literal: &Vec<u8>| literal[..literal.len().min(MAX_LITERAL_BYTES)].to_vec();
    all.iter_mut().for_each(|clause| *clause = clause.iter().map(cut).collect());
    all.retain(|clause| {
        !clause.is_empty()
            && clause.iter().all(is_telling)
            && clause.iter().map(Vec::len).sum::<usize>() <= MAX_CLAUSE_BYTES
    });
    all.sort_by_key(|clause| (Reverse(shortest(clause)), clause.len()));
    all.dedup();
    all
}

/// Those of each run of parts that are literals, and of the parts between.
fn along(parts: &[Hir]) -> Vec<Literals> {
    let (mut all, mut run) = (Vec::new(), nothing());
    for part in parts {
        match exactly(part) {
            Some(literals) => match product(&run, &literals) {
                Some(longer) => run = longer,
                None => all.push(std::mem::replace(&mut run, literals)),
            },
            None => {
                all.push(std::mem::replace(&mut run, nothing()));
                all.extend(clauses(part));
            }
        }
    }
    all.push(run);
    all
}

/// All that it matches, if that is a few literals.
fn exactly(hir: &Hir) -> Option<Literals> {
    match hir.kind() {
        HirKind::Empty | HirKind::Look(_) => Some(nothing()),
        HirKind::Literal(literal) => Some([literal.0.to_ascii_lowercase()].into()),
        HirKind::Class(class) => {
            let class = match class {
                Class::Unicode(class) => class,
                Class::Bytes(class) => &class.to_unicode_class()?,
            };
            let members = class.iter().flat_map(|range| range.start()..=range.end());
            let mut members = Vec::from_iter(members.take(3 * MAX_CLASS + 1));
            (members.len() <= 3 * MAX_CLASS).then_some(())?;
            members.iter_mut().for_each(char::make_ascii_lowercase);
            let [has_k, has_s] = ['k', 's'].map(|letter| members.contains(&letter));
            members.retain(|c| !(has_k && *c == KELVIN || has_s && *c == LONG_S));
            Some(Literals::from_iter(members.iter().map(|c| c.to_string().into())))
                .filter(|all| all.len() <= MAX_CLASS)
        }
        HirKind::Capture(group) => exactly(&group.sub),
        HirKind::Repetition(Repetition { max: Some(1), sub, .. }) => {
            Some(&exactly(sub)? | &nothing())
        }
        HirKind::Repetition(_) => None,
        HirKind::Concat(parts) => {
            parts.iter().try_fold(nothing(), |run, part| product(&run, &exactly(part)?))
        }
        HirKind::Alternation(branches) => Some(
            branches
                .iter()
                .map(exactly)
                .collect::<Option<Vec<_>>>()?
                .into_iter()
                .flatten()
                .collect(),
        ),
    }
}

/// `None` if that would be too many, or gain nothing.
fn product(heads: &Literals, tails: &Literals) -> Option<Literals> {
    let is_small = heads.len() * tails.len() <= MAX_PRODUCT || heads.len().min(tails.len()) == 1;
    let joined =
        heads.iter().flat_map(|head| tails.iter().map(move |tail| [&head[..], tail].concat()));
    (is_small && shortest(heads) < MAX_LITERAL_BYTES).then(|| joined.collect())
}

fn nothing() -> Literals {
    [Vec::new()].into()
}

fn shortest(clause: &Literals) -> usize {
    clause.iter().map(Vec::len).min().unwrap_or(0)
}

#[cfg(test)]
simulated_driver::same_in_cuda! { "rules.cu": MAX_LITERAL_BYTES; }
