//! Simpler patterns that do for a yes or no.

use regex_syntax::hir::{Hir, HirKind, Repetition};

use super::rewrite::rewrite;
use super::shape::{self, Among};
use super::syntax::{Around, Extension, Syntax};

/// From this count on, a thread for each start makes a repeat of one class costly.
pub(super) const LONG_RUN: u32 = 16;

/// A pattern that matches in the same rows, without groups and without what is optional at either
/// end: `.{0,200}kernel.{0,200}` becomes `kernel`. It must have no back-reference.
pub(super) fn trim(syntax: &Syntax) -> Syntax {
    let hir =
        trim_end(syntax, &trim_end(syntax, &syntax.without_groups(), Among::First), Among::Last);
    // With no upper bound, a long run at the start need only be tried from its first character.
    if let [first, rest @ ..] = shape::parts(&hir)
        && let HirKind::Repetition(repeat @ Repetition { min: LONG_RUN.., .. }) = first.kind()
        && shape::one_character(&repeat.sub).is_some()
        && !rest.is_empty()
    {
        let run = Hir::repetition(Repetition { max: None, ..repeat.clone() });
        return syntax.with_hir(Hir::concat([&[run], rest].concat()));
    }
    syntax.with_hir(hir)
}

/// Drops what is optional at one end, and makes a look past that end a part of the match. The
/// parser's nesting limit bounds the recursion.
pub(super) fn trim_end(syntax: &Syntax, hir: &Hir, end: Among) -> Hir {
    if let Some(Extension::Around(Around { behind, negated: false, body, .. })) =
        syntax.extension(hir)
        && *behind == (end == Among::First)
    {
        return trim_end(syntax, &syntax.ungroup(body), end);
    }
    match hir.kind() {
        HirKind::Repetition(Repetition { min: 0, .. }) => Hir::empty(),
        HirKind::Repetition(Repetition { min: 1, sub, .. }) => trim_end(syntax, sub, end),
        HirKind::Repetition(repeat) => {
            Hir::repetition(Repetition { max: Some(repeat.min), ..repeat.clone() })
        }
        HirKind::Alternation(all) => {
            Hir::alternation(all.iter().map(|branch| trim_end(syntax, branch, end)).collect())
        }
        HirKind::Concat(all) => {
            let mut parts = all.clone();
            for step in 0..parts.len() {
                let part = &mut parts[if end == Among::Last { all.len() - 1 - step } else { step }];
                *part = trim_end(syntax, part, end);
                if *part.kind() != HirKind::Empty {
                    break;
                }
            }
            Hir::concat(parts)
        }
        _ => hir.clone(),
    }
}

/// A pattern that matches no less, without groups and without what a DFA cannot follow.
pub(super) fn regular(syntax: &Syntax, hir: &Hir) -> Hir {
    rewrite(hir, &mut |hir| match (hir.kind(), syntax.extension(hir)) {
        (_, Some(Extension::Neighbor(_))) => None,
        (_, Some(Extension::Around(Around { negated: false, guard: Some(guard), .. }))) => {
            Some(syntax.node(*guard, Hir::empty()))
        }
        (HirKind::Capture(group), _) => Some(regular(syntax, &group.sub)),
        _ => None,
    })
}

/// Lifts the upper bound of each counted repeat above `longest_count`, and lowers its least count
/// to that, so it matches no less. Only a row of `exact_below` bytes or more can then tell.
pub(super) fn relax(hir: &Hir, longest_count: u32, exact_below: &mut u32) -> Hir {
    rewrite(hir, &mut |hir| match hir.kind() {
        HirKind::Concat(parts) => {
            let mut relaxed: Vec<Hir> = Vec::new();
            for part in parts {
                // A part that is dropped is not relaxed, so its counts do not lower `exact_below`.
                if !relaxed.last().is_some_and(|run| absorbs(run, part)) {
                    relaxed.push(relax(part, longest_count, exact_below));
                }
            }
            Some(Hir::concat(relaxed))
        }
        HirKind::Repetition(repeat) if repeat.max.unwrap_or(repeat.min) > longest_count => {
            let min = repeat.min.min(longest_count);
            let longest_exact = repeat.max.filter(|_| min == repeat.min).unwrap_or(0);
            *exact_below = longest_exact.saturating_add(1).min(*exact_below);
            let sub = Box::new(relax(&repeat.sub, longest_count, exact_below));
            Some(Hir::repetition(Repetition { min, max: None, greedy: true, sub }))
        }
        _ => None,
    })
}

/// Whether `run` is one class without an upper bound, after which `part` adds nothing: it is optional,
/// and has only characters of that class.
fn absorbs(run: &Hir, part: &Hir) -> bool {
    let HirKind::Repetition(Repetition { max: None, sub, .. }) = run.kind() else { return false };
    let known = part.properties();
    let tests_nothing = known.look_set().is_empty() && known.explicit_captures_len() == 0;
    let covers = |class| {
        let mut others = shape::characters(part, Among::All);
        others.difference(&class);
        others.ranges().is_empty()
    };
    known.minimum_len() == Some(0) && tests_nothing && shape::one_character(sub).is_some_and(covers)
}
