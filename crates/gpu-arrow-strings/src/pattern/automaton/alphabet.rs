//! The classes of characters that a pattern can tell apart, and the symbols that stand for them.
//!
//! A kernel reads one symbol a byte. An ASCII byte is its own symbol. The first byte of any other
//! character becomes the symbol of its class, and the rest become `SKIP`. The values are mirrored
//! in `dfa.cuh`. A pattern with more classes than there are symbols has no DFA.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use arrow_buffer::ToByteSlice;
use foldhash::HashMap;
use regex_syntax::hir::{
    Class, ClassBytes, ClassBytesRange, ClassUnicode, ClassUnicodeRange, Hir, HirKind, LookSet,
};

use super::context::{Kind, Side, Sides, Traits};
use super::table::Blob;
use crate::pattern::nfa::Assertion;
use crate::pattern::rewrite::rewrite;
use crate::pattern::syntax::{Extension, Neighbor, Syntax};
use crate::process::{LazyLock, OnceLock};

const SKIP: u8 = 0x80;
const FIRST_WIDE: u8 = 0x81;
/// Any first byte does for a pattern that treats all beyond ASCII alike.
const ANY_WIDE: u8 = 0xC0;
pub(super) const FINAL_NEWLINE: u8 = 0xFE;
pub(super) const EDGE: u8 = 0xFF;

const CODE_POINTS: u32 = char::MAX as u32 + 1;
const BASIC_PLANE: usize = 1 << 16;
pub(super) const PAGE: u32 = 64;
/// Far below the surrogates, so that each class has a character to stand for it.
const MAX_CLASSES: usize = 8192;
/// Bounds the time to find the classes.
const MAX_SETS_TIMES_RUNS: usize = 50_000_000;

/// Sorted ranges of code points, each as its start and its end.
type CharSet = Vec<(u32, u32)>;

/// The characters of `\w`.
pub(crate) static WORD: LazyLock<CharSet> = LazyLock::new(|| {
    let word = regex_syntax::parse(r"\w").expect("regex-syntax is built with Unicode classes");
    sets_of(&word).into_iter().flatten().flatten().collect()
});

pub(super) struct Alphabet {
    /// Where each run of like code points starts, and its class.
    runs: Vec<(u32, u16)>,
    /// For each class. A final newline has one of its own, and the row's edge comes last.
    pub sides: Vec<Side>,
    pub distinct_sides: Vec<Side>,
    traits: Sides,
    final_newline: Option<u16>,
    /// The classes that hold characters beyond ASCII, in the order of their symbols.
    wide: Vec<u16>,
    wide_symbols: OnceLock<Arc<Blob>>,
}

impl Alphabet {
    pub(super) fn new(syntax: &Syntax) -> Option<Self> {
        let (mut looks, mut sets, mut tests) = (LookSet::empty(), BTreeSet::new(), BTreeMap::new());
        syntax.walk(&syntax.hir, &mut |hir| match (hir.kind(), syntax.extension(hir)) {
            (HirKind::Look(look), _) => looks.set_insert(*look),
            (HirKind::Capture(group), Some(Extension::Neighbor(test))) => {
                tests.extend(syntax.extension_number(group.index).map(|number| (number, test)));
            }
            _ => sets.extend(sets_of(hir).into_iter().flatten()),
        });
        let has_final_newline = tests.values().any(|test| test.tells_final_newline());
        let ascii_word: CharSet = WORD.iter().copied().filter(|range| range.0 < 128).collect();
        let mut kinds = vec![
            (Kind::Newline, looks.contains_anchor_line() || has_final_newline, vec![(10, 11)]),
            (Kind::Return, looks.contains_anchor_crlf(), vec![(13, 14)]),
            (Kind::AsciiWord, looks.contains_word_ascii(), ascii_word),
            (Kind::OtherWord, looks.contains_word_unicode(), WORD.clone()),
        ];
        kinds.retain(|(_, is_used, _)| *is_used);
        let tested =
            Vec::from_iter(tests.iter().map(|(number, test)| (*number, set_of(&test.chars))));
        sets.extend(kinds.iter().map(|it| &it.2).chain(tested.iter().map(|it| &it.1)).cloned());
        let runs = partition(&sets)?;

        let those = |takes: fn(&Neighbor) -> bool| {
            Vec::from_iter(tests.iter().filter(|(_, test)| takes(test)).map(|(number, _)| *number))
        };
        let mut traits = Sides::new(those(|test| test.edge), those(|test| test.behind));
        let (mut sides, mut wide) = (Vec::new(), BTreeSet::new());
        for &(start, class) in &runs {
            if usize::from(class) == sides.len() {
                let holds = |set: &CharSet| {
                    set.get(set.partition_point(|r| r.1 <= start)).is_some_and(|r| r.0 <= start)
                };
                let kind = kinds.iter().find(|it| holds(&it.2)).map_or(Kind::Other, |it| it.0);
                let taken_by = tested.iter().filter(|it| holds(&it.1)).map(|it| it.0).collect();
                sides.push(traits.add(Traits { kind, taken_by }));
            }
            wide.extend((start >= 128).then_some(class));
        }
        let final_newline = has_final_newline.then_some(sides.len() as u16);
        if has_final_newline {
            sides.push(
                traits.add(Traits {
                    kind: Kind::Newline,
                    taken_by: those(|test| test.final_newline),
                }),
            );
        }
        sides.push(Side::EDGE);
        let mut distinct_sides = sides.clone();
        distinct_sides.sort_by_key(|side| side.index());
        distinct_sides.dedup();
        let wide = Vec::from_iter(wide);
        Some(Self {
            runs,
            sides,
            distinct_sides,
            traits,
            final_newline,
            wide,
            wide_symbols: OnceLock::new(),
        })
    }

    pub(super) fn holds(&self, assertion: Assertion, before: Side, after: Side) -> bool {
        self.traits.holds(assertion, before, after)
    }

    /// A list with a `None` for each side.
    pub(super) fn by_side<T>(&self) -> Vec<Option<T>> {
        std::iter::repeat_with(|| None).take(self.traits.len()).collect()
    }

    /// Whether each class has a symbol. There are then 255 classes at most.
    pub(super) fn has_symbols(&self) -> bool {
        self.wide.len() <= usize::from(FINAL_NEWLINE - FIRST_WIDE)
    }

    /// From code point to symbol; `None` if the pattern treats all beyond ASCII alike.
    pub(super) fn wide_symbols(&self) -> Option<Arc<Blob>> {
        let build = || self.paged_symbols().into();
        (self.wide.len() > 1).then(|| self.wide_symbols.get_or_init(build).clone())
    }

    /// The class of a `\n` that ends its row.
    pub(super) fn final_newline(&self) -> u16 {
        self.final_newline.unwrap_or_else(|| self.class_of('\n'.into()))
    }

    pub(super) fn has_final_newline(&self) -> bool {
        self.final_newline.is_some()
    }

    /// `None` for the symbols that leave every state as it is.
    pub(super) fn class_of_symbol(&self, symbol: u8) -> Option<u8> {
        let class = match symbol {
            ..SKIP => Some(self.class_of(symbol.into())),
            FINAL_NEWLINE => self.final_newline,
            EDGE => Some((self.sides.len() - 1) as u16),
            // With one wide class the kernels read the text as it is.
            _ if self.wide.len() == 1 => (symbol >= ANY_WIDE).then(|| self.wide[0]),
            SKIP => None,
            _ => self.wide.get(usize::from(symbol - FIRST_WIDE)).copied(),
        };
        class.map(|class| class as u8)
    }

    /// The pattern with each character replaced by its class: as one byte if the classes have
    /// symbols, or else as the character with that number.
    pub(super) fn translate(&self, hir: &Hir) -> Hir {
        // A set such as `.` spans every run, and can recur thousands of times.
        let mut known = HashMap::default();
        let mut classes =
            |set| known.entry(set).or_insert_with_key(|set| self.classes_in(set)).clone();
        rewrite(hir, &mut |hir| {
            Some(Hir::concat(sets_of(hir)?.into_iter().map(&mut classes).collect()))
        })
    }

    /// The characters must be those of whole classes.
    pub(super) fn classes_of(&self, characters: &ClassUnicode) -> Vec<u16> {
        self.classes_within(&set_of(characters))
    }

    fn classes_within(&self, set: &CharSet) -> Vec<u16> {
        let runs = set.iter().flat_map(|range| &self.runs[runs_within(&self.runs, *range)]);
        let mut classes = Vec::from_iter(runs.map(|run| run.1));
        classes.extend(self.final_newline.filter(|_| classes.contains(&self.class_of(10))));
        classes.sort_unstable();
        classes.dedup();
        classes
    }

    fn classes_in(&self, set: &CharSet) -> Hir {
        let classes = self.classes_within(set);
        Hir::class(match self.has_symbols() {
            true => Class::Bytes(ClassBytes::new(
                classes.iter().map(|class| ClassBytesRange::new(*class as u8, *class as u8)),
            )),
            false => {
                let characters = classes.iter().filter_map(|class| char::from_u32((*class).into()));
                Class::Unicode(ClassUnicode::new(characters.map(|c| ClassUnicodeRange::new(c, c))))
            }
        })
    }

    fn class_of(&self, code_point: u32) -> u16 {
        self.runs[self.runs.partition_point(|run| run.0 <= code_point) - 1].1
    }

    /// The number of a page for every 64 code points, and the pages of classes. ASCII has the first
    /// two. The last number stands for all further code points.
    pub(super) fn pages(&self) -> (Vec<u16>, Vec<u16>) {
        let (mut index, mut pages, mut numbers) = (Vec::new(), Vec::new(), HashMap::default());
        let (mut page, mut runs) = ([0; PAGE as usize], self.runs.iter().peekable());
        for first in (0..self.runs[self.runs.len() - 1].0 + 2 * PAGE).step_by(PAGE as usize) {
            let before = page;
            page.fill(before[PAGE as usize - 1]);
            while let Some((start, class)) = runs.next_if(|run| run.0 < first + PAGE) {
                page[(start - first) as usize..].fill(*class);
            }
            let next = (pages.len() / PAGE as usize) as u16;
            // Most pages repeat the one before, and hashing them would be most of a pattern's cost.
            let number = match first {
                ..128 => next,
                _ if page == before => index[index.len() - 1],
                _ => *numbers.entry(page).or_insert(next),
            };
            if number == next {
                pages.extend(page);
            }
            index.push(number);
        }
        (index, pages)
    }

    /// The symbol of each code point of the basic plane. Then, for all planes, a 16-bit page
    /// number for every 64 code points, and the pages of symbols.
    fn paged_symbols(&self) -> Blob {
        let mut symbols = [SKIP; 256];
        for (class, symbol) in self.wide.iter().zip(FIRST_WIDE..) {
            symbols[usize::from(*class)] = symbol;
        }
        let (mut index, pages) = self.pages();
        index.resize((CODE_POINTS / PAGE) as usize, index[index.len() - 1]);
        let pages = Vec::from_iter(pages.iter().map(|class| symbols[usize::from(*class)]));
        let mut bytes = Vec::new();
        for number in &index[..BASIC_PLANE / PAGE as usize] {
            bytes.extend(&pages[usize::from(*number) * PAGE as usize..][..PAGE as usize]);
        }
        bytes.extend(index.to_byte_slice());
        bytes.extend(pages);
        Blob::new(bytes)
    }
}

/// `wide_symbols` is what [`Alphabet::wide_symbols`] gave.
#[inline]
pub(super) fn symbol_of(c: char, wide_symbols: Option<&Blob>) -> u8 {
    match (c as usize, wide_symbols) {
        (..0x80, _) => c as u8,
        (_, None) => ANY_WIDE,
        (code @ ..BASIC_PLANE, Some(symbols)) => symbols.bytes[code],
        (code, Some(symbols)) => {
            let (index, pages) =
                symbols.bytes[BASIC_PLANE..].split_at(2 * (CODE_POINTS / PAGE) as usize);
            let page = u16::from_le_bytes(index.as_chunks().0[code / PAGE as usize]);
            pages[usize::from(page) * PAGE as usize + code % PAGE as usize]
        }
    }
}

/// The characters that a literal or a class reads, position by position.
pub(in crate::pattern) fn sets_of(hir: &Hir) -> Option<Vec<CharSet>> {
    let range = |start: u32, last: u32| (start, last + 1);
    Some(match hir.kind() {
        // The parser admits only patterns whose literals are UTF-8 and whose byte classes are ASCII.
        HirKind::Literal(literal) => {
            let text = String::from_utf8_lossy(&literal.0);
            text.chars().map(|c| vec![range(c.into(), c.into())]).collect()
        }
        HirKind::Class(Class::Unicode(class)) => vec![set_of(class)],
        HirKind::Class(Class::Bytes(class)) => {
            vec![class.iter().map(|r| range(r.start().into(), r.end().into())).collect()]
        }
        _ => return None,
    })
}

fn set_of(class: &ClassUnicode) -> CharSet {
    class.iter().map(|range| (range.start().into(), u32::from(range.end()) + 1)).collect()
}

fn runs_within(runs: &[(u32, u16)], (start, end): (u32, u32)) -> Range<usize> {
    runs.partition_point(|run| run.0 < start)..runs.partition_point(|run| run.0 < end)
}

/// Runs of code points with their classes, numbered in order of first appearance.
fn partition(sets: &BTreeSet<CharSet>) -> Option<Vec<(u32, u16)>> {
    let edges = sets.iter().flatten().flat_map(|range| [range.0, range.1]).chain([0, 128]);
    let starts: BTreeSet<u32> = edges.filter(|start| *start < CODE_POINTS).collect();
    let mut runs: Vec<(u32, u16)> = starts.into_iter().map(|start| (start, 0)).collect();
    if sets.len() * runs.len() > MAX_SETS_TIMES_RUNS {
        return None;
    }
    let mut classes = 1;
    for set in sets {
        let mut inside = vec![false; runs.len()];
        set.iter().for_each(|range| inside[runs_within(&runs, *range)].fill(true));
        let mut renumbered = vec![[None; 2]; std::mem::take(&mut classes)];
        for ((_, class), inside) in runs.iter_mut().zip(inside) {
            let number = &mut renumbered[usize::from(*class)][usize::from(inside)];
            if number.is_none() {
                *number = Some((classes < MAX_CLASSES).then_some(classes as u16)?);
                classes += 1;
            }
            *class = (*number)?;
        }
    }
    Some(runs)
}

#[cfg(test)]
simulated_driver::same_in_cuda! { "dfa.cuh": SKIP, ANY_WIDE, FINAL_NEWLINE, EDGE, BASIC_PLANE; }

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pattern::parse::parse;

    #[test]
    fn the_pages_give_every_wide_character_the_symbol_of_its_class() {
        for pattern in [r"\d+", r"\p{Lu}\w[\u{80}\u{ffff}\u{10ffff}]", "é|🙂"] {
            let alphabet = Alphabet::new(&parse(pattern, &Default::default()).unwrap()).unwrap();
            let symbols = alphabet.wide_symbols().unwrap();
            let (plane, rest) = symbols.bytes.split_at(BASIC_PLANE);
            let (index, pages) = rest.split_at(2 * (CODE_POINTS / PAGE) as usize);
            for code_point in 128..CODE_POINTS {
                let page = u16::from_le_bytes(index.as_chunks().0[(code_point / PAGE) as usize]);
                let symbol = pages[(u32::from(page) * PAGE + code_point % PAGE) as usize];
                assert_eq!(
                    alphabet.class_of_symbol(symbol).map(u16::from),
                    Some(alphabet.class_of(code_point))
                );
                assert!(plane.get(code_point as usize).is_none_or(|direct| *direct == symbol));
            }
        }
    }
}
