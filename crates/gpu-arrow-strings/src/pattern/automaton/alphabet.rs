//! The classes of characters that a pattern can tell apart, and the symbols that stand for them.
//!
//! A kernel reads one symbol a byte. An ASCII byte is its own symbol. The first byte of any other
//! character becomes the symbol of its class, and the rest become `SKIP`. The values are mirrored
//! in `dfa.cuh`.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::sync::{Arc, LazyLock};

use regex_syntax::hir::{Class, ClassBytes, ClassBytesRange, Hir, HirKind};

use super::context::Side;
use super::table::Blob;
use crate::pattern::parse::Syntax;
use crate::pattern::rewrite::rewrite;

const SKIP: u8 = 0x80;
const FIRST_WIDE: u8 = 0x81;
const FINAL_NEWLINE: u8 = 0xFE;
const EDGE: u8 = 0xFF;

const CODE_POINTS: u32 = char::MAX as u32 + 1;
const BASIC_PLANE: usize = 1 << 16;
const PAGE: u32 = 64;
/// Bounds the time to find the classes.
const MAX_SETS_TIMES_RUNS: usize = 50_000_000;

/// Sorted ranges of code points, each as its start and its end.
type CharSet = Vec<(u32, u32)>;

static WORD: LazyLock<CharSet> = LazyLock::new(|| {
    let word = regex_syntax::parse(r"\w").expect("regex-syntax is built with Unicode classes");
    let mut sets = BTreeSet::new();
    collect_sets(&word, &mut sets);
    sets.into_iter().flatten().collect()
});

pub(super) struct Alphabet {
    /// Where each run of like code points starts, and its class.
    runs: Vec<(u32, u8)>,
    /// For each class. A final newline has one of its own, and the row's edge comes last.
    pub sides: Vec<Side>,
    final_newline: Option<u8>,
    /// The classes that hold characters beyond ASCII, in the order of their symbols.
    wide: Vec<u8>,
    /// From code point to symbol; `None` if the pattern treats all beyond ASCII alike.
    pub wide_symbols: Option<Arc<Blob>>,
}

impl Alphabet {
    pub(super) fn new(syntax: &Syntax) -> Option<Self> {
        let looks = syntax.hir.properties().look_set();
        let lenient = syntax.lenient_dollar.is_some();
        let ascii_word: CharSet = WORD.iter().copied().filter(|range| range.0 < 128).collect();
        let seen_by_assertions = [
            (Side::Newline, looks.contains_anchor_line() || lenient, vec![(10, 11)]),
            (Side::Return, looks.contains_anchor_crlf(), vec![(13, 14)]),
            (Side::AsciiWord, looks.contains_word_ascii(), ascii_word),
            (Side::OtherWord, looks.contains_word_unicode(), WORD.clone()),
        ];
        let seen_by_assertions = seen_by_assertions.iter().filter(|(_, used, _)| *used);
        let mut sets = seen_by_assertions.clone().map(|(_, _, set)| set.clone()).collect();
        collect_sets(&syntax.hir, &mut sets);
        let runs = partition(&sets)?;

        let mut sides = Vec::new();
        let mut wide = Vec::new();
        for &(start, class) in &runs {
            if usize::from(class) == sides.len() {
                let holds_start = |set: &CharSet| set.iter().any(|r| (r.0..r.1).contains(&start));
                let side = seen_by_assertions.clone().find(|(_, _, set)| holds_start(set));
                sides.push(side.map_or(Side::Other, |(side, ..)| *side));
            }
            if start >= 128 && !wide.contains(&class) {
                wide.push(class);
            }
        }
        if wide.len() > usize::from(FINAL_NEWLINE - FIRST_WIDE) {
            return None;
        }
        let final_newline = lenient.then_some(sides.len() as u8);
        sides.extend(final_newline.map(|_| Side::FinalNewline));
        sides.push(Side::Edge);
        let mut alphabet = Self { runs, sides, final_newline, wide, wide_symbols: None };
        alphabet.wide_symbols = (alphabet.wide.len() > 1).then(|| alphabet.paged_symbols().into());
        Some(alphabet)
    }

    pub(super) fn has_final_newline(&self) -> bool {
        self.final_newline.is_some()
    }

    /// `None` for the symbols that leave every state as it is.
    pub(super) fn class_of_symbol(&self, symbol: u8) -> Option<u8> {
        match symbol {
            ..SKIP => Some(self.class_of(symbol.into())),
            FINAL_NEWLINE => self.final_newline,
            EDGE => Some((self.sides.len() - 1) as u8),
            // With one wide class the kernels read the text as it is.
            _ if self.wide_symbols.is_none() => (symbol >= 0xC0).then(|| self.wide[0]),
            SKIP => None,
            _ => self.wide.get(usize::from(symbol - FIRST_WIDE)).copied(),
        }
    }

    /// The pattern with each character replaced by its class, as one byte.
    pub(super) fn translate(&self, hir: &Hir) -> Hir {
        // A set such as `.` spans every run, and can recur thousands of times.
        let mut known = HashMap::new();
        let mut classes =
            |set| known.entry(set).or_insert_with_key(|set| self.classes_in(set)).clone();
        rewrite(hir, &mut |hir| {
            Some(Hir::concat(sets_of(hir)?.into_iter().map(&mut classes).collect()))
        })
    }

    fn classes_in(&self, set: &CharSet) -> Hir {
        let mut inside = [false; 256];
        let runs = set.iter().flat_map(|range| &self.runs[runs_within(&self.runs, *range)]);
        runs.for_each(|run| inside[usize::from(run.1)] = true);
        if let Some(final_newline) = self.final_newline {
            inside[usize::from(final_newline)] = inside[usize::from(self.class_of('\n'.into()))];
        }
        let classes = (0..=255).filter(|class| inside[usize::from(*class)]);
        let ranges = classes.map(|class| ClassBytesRange::new(class, class));
        Hir::class(Class::Bytes(ClassBytes::new(ranges)))
    }

    fn class_of(&self, code_point: u32) -> u8 {
        self.runs[self.runs.partition_point(|run| run.0 <= code_point) - 1].1
    }

    /// The symbol of each code point of the basic plane. Then, for all planes, a 16-bit page
    /// number for every 64 code points, and the pages of symbols.
    fn paged_symbols(&self) -> Blob {
        let mut symbols = [SKIP; 256];
        for (class, symbol) in self.wide.iter().zip(FIRST_WIDE..) {
            symbols[usize::from(*class)] = symbol;
        }
        let (mut plane, mut index, mut pages) = (Vec::new(), Vec::new(), Vec::new());
        let (mut numbers, mut runs) = (HashMap::new(), self.runs.iter().peekable());
        let (mut page, mut number) = ([SKIP; PAGE as usize], 0);
        for first in (0..CODE_POINTS).step_by(PAGE as usize) {
            let before = page;
            page.fill(before[PAGE as usize - 1]);
            while let Some((start, class)) = runs.next_if(|run| run.0 < first + PAGE) {
                page[(start - first) as usize..].fill(symbols[usize::from(*class)]);
            }
            // Most pages repeat the one before, and hashing them would be most of a pattern's cost.
            if first == 0 || page != before {
                let next = numbers.len() as u16;
                number = *numbers.entry(page).or_insert(next);
                if number == next {
                    pages.extend(page);
                }
            }
            index.extend(number.to_le_bytes());
            if plane.len() < BASIC_PLANE {
                plane.extend(page);
            }
        }
        Blob::new([plane, index, pages].concat())
    }
}

/// The characters that a literal or a class reads, position by position.
fn sets_of(hir: &Hir) -> Option<Vec<CharSet>> {
    let range = |start: u32, last: u32| (start, last + 1);
    Some(match hir.kind() {
        // The parser admits only patterns whose literals are UTF-8 and whose byte classes are ASCII.
        HirKind::Literal(literal) => {
            let text = String::from_utf8_lossy(&literal.0);
            text.chars().map(|c| vec![range(c.into(), c.into())]).collect()
        }
        HirKind::Class(Class::Unicode(class)) => {
            vec![class.iter().map(|r| range(r.start().into(), r.end().into())).collect()]
        }
        HirKind::Class(Class::Bytes(class)) => {
            vec![class.iter().map(|r| range(r.start().into(), r.end().into())).collect()]
        }
        _ => return None,
    })
}

fn collect_sets(hir: &Hir, sets: &mut BTreeSet<CharSet>) {
    sets.extend(sets_of(hir).into_iter().flatten());
    hir.kind().subs().iter().for_each(|sub| collect_sets(sub, sets));
}

fn runs_within(runs: &[(u32, u8)], (start, end): (u32, u32)) -> Range<usize> {
    runs.partition_point(|run| run.0 < start)..runs.partition_point(|run| run.0 < end)
}

/// Runs of code points with their classes, numbered in order of first appearance.
fn partition(sets: &BTreeSet<CharSet>) -> Option<Vec<(u32, u8)>> {
    /// Leaves numbers for the final newline, the edge and `SKIP`.
    const MAX_CLASSES: u8 = 253;
    let edges = sets.iter().flatten().flat_map(|range| [range.0, range.1]).chain([0, 128]);
    let starts: BTreeSet<u32> = edges.filter(|start| *start < CODE_POINTS).collect();
    let mut runs: Vec<(u32, u8)> = starts.into_iter().map(|start| (start, 0)).collect();
    if sets.len() * runs.len() > MAX_SETS_TIMES_RUNS {
        return None;
    }
    for set in sets {
        let mut inside = vec![false; runs.len()];
        set.iter().for_each(|range| inside[runs_within(&runs, *range)].fill(true));
        let (mut renumbered, mut classes) = ([[None; 2]; 256], 0);
        for ((_, class), inside) in runs.iter_mut().zip(inside) {
            let number = &mut renumbered[usize::from(*class)][usize::from(inside)];
            if number.is_none() {
                *number = Some((classes < MAX_CLASSES).then_some(classes)?);
                classes += 1;
            }
            *class = (*number)?;
        }
    }
    Some(runs)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pattern::parse::parse;

    #[test]
    fn the_pages_give_every_wide_character_the_symbol_of_its_class() {
        for pattern in [r"\d+", r"\p{Lu}\w[\u{80}\u{ffff}\u{10ffff}]", "é|🙂"] {
            let alphabet = Alphabet::new(&parse(pattern, &Default::default()).unwrap()).unwrap();
            let (plane, rest) = alphabet.wide_symbols.as_ref().unwrap().bytes.split_at(BASIC_PLANE);
            let (index, pages) = rest.split_at(2 * (CODE_POINTS / PAGE) as usize);
            for code_point in 128..CODE_POINTS {
                let page = u16::from_le_bytes(index.as_chunks().0[(code_point / PAGE) as usize]);
                let symbol = pages[(u32::from(page) * PAGE + code_point % PAGE) as usize];
                assert_eq!(alphabet.class_of_symbol(symbol), Some(alphabet.class_of(code_point)));
                assert!(plane.get(code_point as usize).is_none_or(|direct| *direct == symbol));
            }
        }
    }
}
