//! The table of paths as `Paths` in `backtrack.cuh` reads it, with 16 bits for each index.

use arrow_buffer::ToByteSlice;

use super::{Cell, Extra, Paths};
use crate::pattern::automaton::Blob;
use crate::pattern::nfa::Command;

/// The steps that a search may take for each byte. A path from each start may cross a counted
/// repeat, so it grows with the pattern, up to `.{0,500}`.
const ALLOWANCE: std::ops::RangeInclusive<usize> = 64..=544;
const HEADER_WORDS: usize = 16;
const IS_ANCHORED: usize = 1;
const COUNTS_EVERY_EMPTY_MATCH: usize = 2;
/// A command's number takes the low bits, and a count the rest.
const COMMAND_BITS: u32 = 3;

impl Paths {
    /// `None` if it has too many rows or extras, or a command that no kernel has.
    pub(crate) fn blob(&self) -> Option<Blob> {
        self.bytes().map(Blob::new)
    }

    fn bytes(&self) -> Option<Vec<u8>> {
        let cells = self.cells.iter().map(|cell| cell.packed()).collect::<Option<Vec<_>>>()?;
        let extras = self.extras.iter().map(Extra::packed).collect::<Option<Vec<_>>>()?;
        let mut words = self.pages.clone();
        let mut append = |more: &[u16]| {
            words.extend(more);
            words.len() - more.len()
        };
        let [pages_at, saves_at] = [&self.index, &self.saves].map(|list| append(list));
        let pairs = |bytes: [u8; 256]| {
            bytes.as_chunks().0.iter().map(|it| u16::from_le_bytes(*it)).collect()
        };
        let opening_at = self.opening_bytes.map(pairs).map_or(0, |pairs: Vec<_>| append(&pairs));
        words.resize(words.len().next_multiple_of(4), 0);
        let extras_at = HEADER_WORDS + words.len() / 2;
        let cells_at = extras_at + 2 * extras.len();
        let end = (cells_at + cells.len()).next_multiple_of(4);
        let probe = self.probe.as_ref().and_then(|(probe, head)| Some((probe.bytes()?, *head)));
        let (probe_at, longest_head) = probe.as_ref().map_or((0, 0), |(_, head)| (end, *head));
        let flags = usize::from(self.is_anchored) * IS_ANCHORED
            + usize::from(self.counts_every_empty_match) * COUNTS_EVERY_EMPTY_MATCH;
        let allowance = (cells.len() / self.classes).clamp(*ALLOWANCE.start(), *ALLOWANCE.end());
        let header: [[usize; 4]; HEADER_WORDS / 4] = [
            [self.classes, self.index.len() - 1, self.final_newline.into(), flags],
            [pages_at, saves_at, opening_at, self.shortest],
            [cells_at, extras_at, allowance, 0],
            [probe_at, longest_head, 0, 0],
        ];
        let header =
            header.as_flattened().iter().map(|word| u32::try_from(*word).unwrap_or(u32::MAX));
        let mut bytes = [
            Vec::from_iter(header).to_byte_slice(),
            words.to_byte_slice(),
            extras.as_flattened().to_byte_slice(),
            cells.to_byte_slice(),
        ]
        .concat();
        bytes.resize(4 * end, 0);
        bytes.extend(probe.into_iter().flat_map(|(probe, _)| probe));
        Some(bytes)
    }
}

impl Cell {
    /// The kernel has other uses for the last extra.
    fn packed(self) -> Option<u32> {
        (self.target <= 0xFFFF && self.extra < 0xFFFF).then_some(self.extra << 16 | self.target)
    }
}

impl Extra {
    fn packed(&self) -> Option<[u32; 2]> {
        let command = match self.command {
            None => 0,
            Some(Command::Enter) => ENTER,
            Some(Command::Commit) => COMMIT,
            Some(Command::Return | Command::Resume) => RETURN,
            Some(Command::Refute) => REFUTE,
            Some(Command::Arrive) => ARRIVE,
            Some(Command::Back(count)) => u32::from(count) << COMMAND_BITS | BACK,
            Some(Command::Repeat { .. } | Command::Pass) => return None,
        };
        Some([self.otherwise.packed()?, command << 16 | u32::from(self.saves)])
    }
}

const ENTER: u32 = 1;
const COMMIT: u32 = 2;
const RETURN: u32 = 3;
const REFUTE: u32 = 4;
const ARRIVE: u32 = 5;
const BACK: u32 = 6;

#[cfg(test)]
simulated_driver::same_in_cuda! {
    "backtrack.cuh": HEADER_WORDS, IS_ANCHORED, COUNTS_EVERY_EMPTY_MATCH, COMMAND_BITS,
        ENTER, COMMIT, RETURN, REFUTE, ARRIVE, BACK;
}
