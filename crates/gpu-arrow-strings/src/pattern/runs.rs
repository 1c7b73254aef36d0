//! Patterns that are one class of characters, or runs of one.

use regex_syntax::hir::{Class, Hir, HirKind, Repetition};

use super::automaton::Blob;
use super::parse::Syntax;

/// Mirrored in `runs.cu`.
pub(crate) struct Runs {
    /// A bit for each character up to `last`, which stands for all later ones.
    pub members: Blob,
    pub last: u32,
    /// Whether a member is not ASCII.
    pub has_wide: bool,
    /// Whether a match is a whole run of members, or else one.
    pub repeats: bool,
}

impl Runs {
    pub(super) fn classify(syntax: &Syntax) -> Option<Self> {
        let (one, repeats) = match inside_groups(&syntax.hir).kind() {
            HirKind::Repetition(Repetition { min: 1, max: None, greedy: true, sub }) => {
                (&**sub, true)
            }
            _ => (&*syntax.hir, false),
        };
        let ranges = ranges(inside_groups(one))?;
        let &(from, to) = ranges.last()?;
        let last = if to == char::MAX { from as usize } else { to as usize + 1 };
        let mut members = vec![0_u8; (last / 32 + 1) * 4];
        for c in ranges.iter().flat_map(|&(from, to)| from as usize..=last.min(to as usize)) {
            members[c / 8] |= 1 << (c % 8);
        }
        Some(Self {
            members: Blob::new(members),
            last: last as u32,
            has_wide: !to.is_ascii(),
            repeats,
        })
    }
}

fn inside_groups(mut hir: &Hir) -> &Hir {
    while let HirKind::Capture(group) = hir.kind() {
        hir = &group.sub;
    }
    hir
}

/// In order, and with both ends included. `None` unless it matches exactly one character.
fn ranges(hir: &Hir) -> Option<Vec<(char, char)>> {
    let class = match hir.kind() {
        HirKind::Class(Class::Unicode(class)) => class,
        HirKind::Class(Class::Bytes(class)) => &class.to_unicode_class()?,
        HirKind::Literal(literal) => {
            let only: char = str::from_utf8(&literal.0).ok()?.parse().ok()?;
            return Some(vec![(only, only)]);
        }
        _ => return None,
    };
    Some(class.iter().map(|range| (range.start(), range.end())).collect())
}
