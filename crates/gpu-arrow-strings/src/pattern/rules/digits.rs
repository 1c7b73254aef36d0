//! The run of digits that every match of a pattern holds. Rules for numbers, such as those of
//! passports and accounts, have no literal by which to pass over a row.

use std::collections::BTreeSet;

use regex_syntax::hir::{ClassUnicode, Hir, HirKind};

use crate::pattern::shape::{self, Among};
use crate::process::LazyLock;

/// Longer runs are hardly rarer.
pub(super) const MAX_RUN: usize = 8;

/// Those of `\d`.
static DIGITS: LazyLock<ClassUnicode> = LazyLock::new(|| {
    let digit = regex_syntax::parse(r"\d").expect("regex-syntax is built with Unicode classes");
    shape::characters(&digit, Among::All)
});

/// The fewest digits in a row that a match has at its start, at its end, and anywhere.
#[derive(Clone, Copy)]
struct Runs {
    first: usize,
    last: usize,
    longest: usize,
    has_only_digits: bool,
}

impl Runs {
    const EMPTY: Self = Self { first: 0, last: 0, longest: 0, has_only_digits: true };

    fn of_character(class: &ClassUnicode) -> Self {
        let mut others = class.clone();
        others.difference(&DIGITS);
        let count = usize::from(others.ranges().is_empty());
        Self { first: count, last: count, longest: count, has_only_digits: count == 1 }
    }

    fn then(self, next: Self) -> Self {
        Self {
            first: self.first + if self.has_only_digits { next.first } else { 0 },
            last: next.last + if next.has_only_digits { self.last } else { 0 },
            longest: self.longest.max(next.longest).max(self.last + next.first),
            has_only_digits: self.has_only_digits && next.has_only_digits,
        }
    }

    fn or(self, other: Self) -> Self {
        Self {
            first: self.first.min(other.first),
            last: self.last.min(other.last),
            longest: self.longest.min(other.longest),
            has_only_digits: self.has_only_digits && other.has_only_digits,
        }
    }

    /// The parser's nesting limit bounds the recursion.
    fn of(hir: &Hir) -> Self {
        let each = hir.kind().subs().iter().map(Self::of);
        let runs = match hir.kind() {
            HirKind::Class(_) => Self::of_character(&shape::characters(hir, Among::All)),
            HirKind::Literal(literal) => {
                let [digit, other] = [1, 0].map(|count| Self {
                    first: count,
                    last: count,
                    longest: count,
                    has_only_digits: count == 1,
                });
                let each =
                    literal.0.iter().map(|it| if it.is_ascii_digit() { digit } else { other });
                each.fold(Self::EMPTY, Self::then)
            }
            HirKind::Repetition(repeat) => {
                let round = Self::of(&repeat.sub);
                let required = std::iter::repeat_n(round, MAX_RUN.min(repeat.min as usize));
                required.reduce(Self::then).unwrap_or(round.or(Self::EMPTY))
            }
            HirKind::Alternation(_) => each.reduce(Self::or).unwrap_or(Self::EMPTY),
            _ => each.fold(Self::EMPTY, Self::then),
        };
        let [first, last, longest] =
            [runs.first, runs.last, runs.longest].map(|it| it.min(MAX_RUN));
        Self { first, last, longest, ..runs }
    }
}

pub(super) fn longest_run(hir: &Hir) -> usize {
    Runs::of(hir).longest
}

/// The starts of the digits of other scripts that the patterns take. A run that holds one need
/// have no ASCII digit.
pub(super) fn beyond_ascii(patterns: &[Hir]) -> BTreeSet<Vec<u8>> {
    let taken =
        patterns.iter().flat_map(|hir| shape::characters(hir, Among::All).ranges().to_vec());
    let mut digits = ClassUnicode::new(taken);
    digits.intersect(&DIGITS);
    let wide =
        digits.iter().flat_map(|range| range.start()..=range.end()).filter(|c| !c.is_ascii());
    wide.map(|digit| digit.to_string().bytes().take(3).collect()).collect()
}
