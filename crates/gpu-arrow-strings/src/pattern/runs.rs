//! Patterns that are one class of characters, or runs of one.

use std::ops::Range;

use regex_syntax::hir::{Hir, HirKind, Repetition};

use super::automaton::{Blob, sets_of};

/// Mirrored in `runs.cu`.
pub(crate) struct Runs {
    /// A bit for each character up to `last`, which stands for all later ones.
    pub members: Blob,
    pub last: u32,
    /// Whether a member is not ASCII.
    pub has_wide: bool,
    /// Whether a match is a whole run of members, or else one.
    pub repeats: bool,
    /// For each byte that starts a character: 1 for a member, 0 for another, or `LOOK_UP`.
    by_first_byte: Box<[u8; 256]>,
}

const LOOK_UP: u8 = 2;

impl Runs {
    pub(super) fn classify(hir: &Hir) -> Option<Self> {
        let (one, repeats) = match inside_groups(hir).kind() {
            HirKind::Repetition(Repetition { min: 1, max: None, greedy: true, sub }) => {
                (&**sub, true)
            }
            _ => (hir, false),
        };
        let [ranges] = &sets_of(inside_groups(one))?[..] else { return None };
        let &(start, end) = ranges.last()?;
        let last = if end > char::MAX.into() { start } else { end };
        let mut members = vec![0_u8; (last as usize / 32 + 1) * 4];
        for c in ranges.iter().flat_map(|&(start, end)| start..end.min(last + 1)) {
            members[c as usize / 8] |= 1 << (c % 8);
        }
        let (members, by_first_byte) = (Blob::new(members), Box::new([0; _]));
        let mut runs = Self { members, last, has_wide: end > 0x80, repeats, by_first_byte };
        *runs.by_first_byte = std::array::from_fn(|byte| match byte {
            ..0x80 => runs.has(byte as u32).into(),
            _ => LOOK_UP * u8::from(runs.has_wide),
        });
        Some(runs)
    }

    /// Whether it matches every few bytes of ordinary text. An engine takes long to start and to
    /// find where a match began, but skips to a rare character sooner than a loop.
    pub(super) fn is_frequent(&self) -> bool {
        self.has(' '.into()) || self.has('e'.into())
    }

    #[inline]
    pub(super) fn matches(&self, row: &str) -> impl Iterator<Item = Range<usize>> {
        let mut end = 0;
        std::iter::from_fn(move || {
            let start = self.next(row, end, true);
            end = start + row[start..].chars().next()?.len_utf8();
            if self.repeats {
                end = self.next(row, end, false);
            }
            Some(start..end)
        })
    }

    /// The first member from `at` on, or the first other character, or else the row's end.
    #[inline(always)]
    pub(super) fn next(&self, row: &str, mut at: usize, is_member: bool) -> usize {
        while let Some(byte) = row.as_bytes().get(at) {
            match self.by_first_byte[usize::from(*byte)] {
                kind if kind == u8::from(!is_member) => at += 1,
                LOOK_UP => match row[at..].chars().next() {
                    Some(c) if self.has(c.into()) != is_member => at += c.len_utf8(),
                    _ => break,
                },
                _ => break,
            }
        }
        at
    }

    fn has(&self, c: u32) -> bool {
        let c = c.min(self.last);
        self.members.bytes[c as usize / 8] & (1 << (c % 8)) != 0
    }
}

fn inside_groups(mut hir: &Hir) -> &Hir {
    while let HirKind::Capture(group) = hir.kind() {
        hir = &group.sub;
    }
    hir
}
