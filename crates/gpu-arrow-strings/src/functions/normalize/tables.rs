//! The tables of `normalize.cu`, made on first use from the crates that the CPU runs.

use std::collections::{BTreeSet, HashMap, HashSet};

use arrow_buffer::ToByteSlice;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::{
    canonical_combining_class, compose, decompose_canonical, decompose_compatible,
    is_combining_mark,
};

use super::{NormalForm, Normalize, is_accent};
use crate::pattern::automaton::Blob;
use crate::process::OnceLock;

const PAGE: usize = 64;
const JOINS: u32 = 1 << 31;
const CHANGES: u32 = 1 << 30;
const COMBINES: u32 = 1 << 22;
const DROPPED: u32 = 1 << 21;

/// As `NormalForm` in the kernels has them.
pub(super) struct Tables {
    pub page_numbers: Blob,
    pub pages: Blob,
    pub decompositions: Blob,
    pub compositions: Blob,
}

impl Tables {
    pub(super) fn of(op: Normalize) -> &'static Self {
        Self::cell(op).get_or_init(|| Self::new(op))
    }

    pub(super) fn are_built(op: Normalize) -> bool {
        Self::cell(op).get().is_some()
    }

    fn cell(op: Normalize) -> &'static OnceLock<Self> {
        static CELLS: [OnceLock<Tables>; 5] = [const { OnceLock::new() }; _];
        &CELLS[if let Normalize::To(form) = op { form as usize } else { 4 }]
    }

    fn new(op: Normalize) -> Self {
        use NormalForm::{Nfc, Nfkc, Nfkd};
        let composes = matches!(op, Normalize::To(Nfc | Nfkc));
        let compositions = if composes { compositions() } else { BTreeSet::new() };
        let seconds: HashSet<char> = compositions.iter().map(|[_, second, _]| *second).collect();
        let describe = |c: char| {
            let is_dropped = op == Normalize::StripAccents && is_combining_mark(c) && is_accent(c);
            (u32::from(canonical_combining_class(c)) << 24)
                | if composes && seconds.contains(&c) { COMBINES } else { 0 }
                | if is_dropped { DROPPED } else { 0 }
                | u32::from(c)
        };
        let (mut entries, mut decompositions) = (vec![0; char::MAX as usize + 1], Vec::new());
        for c in characters() {
            let place = decompositions.len();
            match op {
                Normalize::To(Nfkc | Nfkd) => {
                    decompose_compatible(c, |part| decompositions.push(describe(part)));
                }
                _ => decompose_canonical(c, |part| decompositions.push(describe(part))),
            }
            let parts = &decompositions[place..];
            if parts == [u32::from(c)] {
                decompositions.pop();
                continue;
            }
            let stays = match op {
                Normalize::To(Nfc) => c.nfc().eq([c]),
                Normalize::To(Nfkc) => c.nfkc().eq([c]),
                _ => false,
            };
            entries[c as usize] = if parts[0] >= COMBINES { JOINS } else { 0 }
                | if stays { 0 } else { CHANGES }
                | ((parts.len() as u32) << 24)
                | place as u32;
        }

        let (mut known, mut pages) = (HashMap::new(), Vec::<u32>::new());
        let page_numbers = Vec::from_iter(entries.chunks(PAGE).map(|page| {
            *known.entry(page).or_insert_with(|| {
                pages.extend(page);
                (pages.len() / PAGE - 1) as u16
            })
        }));
        let pack = |three: &[char; 3]| three.iter().fold(0, |all, c| (all << 21) | u64::from(*c));
        let blob = |bytes: &[u8]| Blob::new(bytes.into());
        Self {
            page_numbers: blob(page_numbers.to_byte_slice()),
            pages: blob(pages.to_byte_slice()),
            decompositions: blob(decompositions.to_byte_slice()),
            compositions: blob(Vec::from_iter(compositions.iter().map(pack)).to_byte_slice()),
        }
    }
}

/// All that normalizing may concern. The other planes hold unified ideographs, or nothing, or are
/// for private use.
fn characters() -> impl Iterator<Item = char> {
    ('\u{80}'..'\u{30000}').chain('\u{E0000}'..'\u{E1000}')
}

/// Each pair that composes, and its composite. A composite is reached by adding the parts of its own
/// decomposition one by one.
fn compositions() -> BTreeSet<[char; 3]> {
    let mut all = BTreeSet::new();
    for c in characters() {
        let (mut so_far, mut is_first) = (None, true);
        decompose_canonical(c, |part| {
            let composite = so_far.and_then(|first| compose(first, part));
            all.extend(so_far.zip(composite).map(|(first, both)| [first, part, both]));
            so_far = if std::mem::take(&mut is_first) { Some(part) } else { composite };
        });
    }
    all
}

#[cfg(test)]
simulated_driver::same_in_cuda! { "normalize.cu": JOINS, CHANGES, COMBINES, DROPPED; }

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_other_character_is_concerned() {
        let listed = HashSet::<char>::from_iter(characters());
        for c in ('\0'..=char::MAX).filter(|c| !listed.contains(c)) {
            assert!(
                c.nfkd().eq([c]) && canonical_combining_class(c) == 0 && !is_accent(c),
                "{c:?}"
            );
        }
    }
}
