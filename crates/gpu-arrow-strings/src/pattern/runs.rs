//! Patterns that are one class of characters, or runs of one.

use regex_syntax::hir::{Hir, HirKind, Repetition};

use super::automaton::{Blob, sets_of};
use super::syntax::Syntax;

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
        let [ranges] = &sets_of(inside_groups(one))?[..] else { return None };
        let &(start, end) = ranges.last()?;
        let last = if end > char::MAX.into() { start } else { end };
        let mut members = vec![0_u8; (last as usize / 32 + 1) * 4];
        for c in ranges.iter().flat_map(|&(start, end)| start..end.min(last + 1)) {
            members[c as usize / 8] |= 1 << (c % 8);
        }
        Some(Self { members: Blob::new(members), last, has_wide: end > 0x80, repeats })
    }
}

fn inside_groups(mut hir: &Hir) -> &Hir {
    while let HirKind::Capture(group) = hir.kind() {
        hir = &group.sub;
    }
    hir
}
