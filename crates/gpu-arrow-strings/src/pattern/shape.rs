//! What is known of all matches of an HIR: their lengths and their characters.
//!
//! The parser's nesting limit bounds the recursion.

use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, Hir, HirKind};

/// The length is unknown, and so may be 0, if a part of the pattern can never match.
pub(super) fn can_be_empty(hir: &Hir) -> bool {
    hir.properties().minimum_len().is_none_or(|shortest| shortest == 0)
}

/// The fewest and the most characters. The most is `usize::MAX` if there is no bound.
pub(super) fn lengths(hir: &Hir) -> (usize, usize) {
    let each = hir.kind().subs().iter().map(lengths);
    match hir.kind() {
        HirKind::Empty | HirKind::Look(_) => (0, 0),
        HirKind::Class(_) => (1, 1),
        HirKind::Literal(literal) => {
            let count = String::from_utf8_lossy(&literal.0).chars().count();
            (count, count)
        }
        HirKind::Repetition(repeat) => {
            let (fewest, most) = lengths(&repeat.sub);
            let max = repeat.max.map_or(usize::MAX, |max| max as usize);
            (fewest.saturating_mul(repeat.min as usize), most.saturating_mul(max))
        }
        HirKind::Capture(_) | HirKind::Concat(_) => {
            each.fold((0, 0), |a, b| (a.0.saturating_add(b.0), a.1.saturating_add(b.1)))
        }
        HirKind::Alternation(_) => each.fold((usize::MAX, 0), |a, b| (a.0.min(b.0), a.1.max(b.1))),
    }
}

pub(super) fn has_one_length(hir: &Hir) -> bool {
    let (fewest, most) = lengths(hir);
    fewest == most
}

/// Its characters, if it is a class or a literal of one.
pub(super) fn one_character(hir: &Hir) -> Option<ClassUnicode> {
    let is_leaf = matches!(hir.kind(), HirKind::Class(_) | HirKind::Literal(_));
    (is_leaf && lengths(hir) == (1, 1)).then(|| characters(hir, Among::All))
}

/// Which characters of a match are meant.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Among {
    First,
    Last,
    All,
}

pub(super) fn characters(hir: &Hir, among: Among) -> ClassUnicode {
    let mut ranges = Vec::new();
    collect(hir, among, &mut ranges);
    ClassUnicode::new(ranges)
}

fn collect(hir: &Hir, among: Among, ranges: &mut Vec<ClassUnicodeRange>) {
    let subs = match (hir.kind(), among) {
        // The parser admits only patterns whose literals are UTF-8 and whose byte classes are ASCII.
        (HirKind::Literal(literal), _) => {
            let text = String::from_utf8_lossy(&literal.0);
            let mut each = text.chars().map(|c| ClassUnicodeRange::new(c, c));
            return match among {
                Among::First => ranges.extend(each.next()),
                Among::Last => ranges.extend(each.next_back()),
                Among::All => ranges.extend(each),
            };
        }
        (HirKind::Class(Class::Unicode(class)), _) => return ranges.extend(class.iter()),
        (HirKind::Class(Class::Bytes(class)), _) => {
            let widened =
                class.iter().map(|r| ClassUnicodeRange::new(r.start().into(), r.end().into()));
            return ranges.extend(widened);
        }
        (HirKind::Concat(parts), Among::First) => {
            &parts[..parts.iter().position(|it| !can_be_empty(it)).map_or(parts.len(), |at| at + 1)]
        }
        (HirKind::Concat(parts), Among::Last) => {
            &parts[parts.iter().rposition(|part| !can_be_empty(part)).unwrap_or(0)..]
        }
        (other, _) => other.subs(),
    };
    subs.iter().for_each(|sub| collect(sub, among, ranges));
}

/// The parts of a concatenation, or else the HIR alone.
pub(super) fn parts(hir: &Hir) -> &[Hir] {
    match hir.kind() {
        HirKind::Concat(parts) => parts,
        _ => std::slice::from_ref(hir),
    }
}

/// The branches of an alternation, or else the HIR alone.
pub(super) fn branches(hir: &Hir) -> &[Hir] {
    match hir.kind() {
        HirKind::Alternation(branches) => branches,
        _ => std::slice::from_ref(hir),
    }
}
