//! A DFA in the two formats that `dfa.cuh` reads.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::alphabet::{Alphabet, EDGE, FINAL_NEWLINE, symbol_of};
use super::explore::{Dfa, HALT, Move};

/// 256 entries, padded so that the states' rows start in different banks of shared memory.
const DIRECT_ROW_BYTES: usize = 292;
/// What fits in the 41 KiB of shared memory that a block has to spare.
const MAX_DIRECT_ROWS: usize = 143;
/// Enough for the 512 bytes of a warp.
const LETTER_DOUBLINGS: usize = 9;

/// Bytes for a kernel to read, with an identity by which a device can cache them.
pub(crate) struct Blob {
    pub id: u64,
    pub bytes: Vec<u8>,
}

impl Blob {
    pub(crate) fn new(bytes: Vec<u8>) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        Self { id: NEXT_ID.fetch_add(1, Ordering::Relaxed), bytes }
    }
}

/// An entry is the next state, shifted left to make room for the move's flags. States are passed
/// around in that shifted form.
pub(crate) struct Table {
    /// Direct: a byte for each state and symbol. Otherwise: each symbol's column in a byte, then
    /// 16 bits for each state and column.
    pub blob: Blob,
    /// Where those end. Then come 16 bits for each state: where 1 letter leads it, then 2, 4 and so on.
    pub letters_at: usize,
    pub direct: bool,
    /// From a shifted state to the offset of its row.
    pub scale: u32,
    pub start: u32,
    pub idle: u32,
    /// Not a state: its row holds the entry states.
    pub entries: u32,
    pub wide_symbols: Option<Arc<Blob>>,
    pub has_final_newline: bool,
}

impl Table {
    pub(super) fn new(dfa: &Dfa, alphabet: &Alphabet, flag_bits: u32) -> Self {
        let entries: Vec<Move> = dfa.entries.iter().copied().map(Move::plain).collect();
        let rows = || dfa.rows.iter().chain([&entries]).zip(0..);
        let entry = |(row, state): (&Vec<Move>, u32), class: Option<u8>| {
            let step = class.and_then(|class| row.get(usize::from(class)));
            let step = step.copied().unwrap_or(Move::plain(state));
            step.to << flag_bits | u32::from(step.flags)
        };
        let classes: Vec<Option<u8>> = (0..=255).map(|s| alphabet.class_of_symbol(s)).collect();
        let direct = dfa.rows.len() < MAX_DIRECT_ROWS.min(256 >> flag_bits);
        let mut bytes = Vec::new();
        let row_bytes = if direct {
            for row in rows() {
                bytes.extend(classes.iter().map(|class| entry(row, *class) as u8));
                bytes.resize(bytes.len().next_multiple_of(DIRECT_ROW_BYTES), 0);
            }
            DIRECT_ROW_BYTES
        } else {
            let skip = alphabet.sides.len();
            let columns = (skip + 1).next_multiple_of(2);
            bytes.extend(classes.iter().map(|class| class.unwrap_or(skip as u8)));
            for row in rows() {
                let entries = (0..columns).map(|column| entry(row, Some(column as u8)) as u16);
                bytes.extend(entries.flat_map(u16::to_le_bytes));
            }
            columns * 2
        };
        let letters_at = bytes.len().next_multiple_of(16);
        bytes.resize(letters_at, 0);
        let letter = usize::from(classes[usize::from(b'a')].expect("each ASCII byte has a class"));
        let mut after = Vec::from_iter(dfa.rows.iter().map(|row| row[letter].to));
        for _ in 0..LETTER_DOUBLINGS {
            bytes
                .extend(after.iter().flat_map(|state| ((state << flag_bits) as u16).to_le_bytes()));
            after = after.iter().map(|state| after[*state as usize]).collect();
        }
        Self {
            blob: Blob::new(bytes),
            letters_at,
            direct,
            scale: row_bytes as u32 >> flag_bits,
            start: dfa.start << flag_bits,
            idle: dfa.idle << flag_bits,
            entries: (dfa.rows.len() as u32) << flag_bits,
            wide_symbols: alphabet.wide_symbols(),
            has_final_newline: alphabet.has_final_newline(),
        }
    }

    /// For a kernel that has a format of its own, and reads the same symbols.
    pub(super) fn of_own_format(blob: Blob, start: u32, alphabet: &Alphabet) -> Self {
        Self {
            letters_at: blob.bytes.len(),
            blob,
            direct: false,
            scale: 0,
            start,
            idle: 0,
            entries: 0,
            wide_symbols: alphabet.wide_symbols(),
            has_final_newline: alphabet.has_final_newline(),
        }
    }

    /// Runs a table with no flags on the CPU: whether it halts in this row.
    pub(crate) fn accepts(&self, row: &str) -> bool {
        let (bytes, scale) = (&self.blob.bytes[..], self.scale as usize);
        let step = |state: usize, symbol: u8| match self.direct {
            true => usize::from(bytes[state * scale + usize::from(symbol)]),
            false => {
                let at = 256 + state * scale + 2 * usize::from(bytes[usize::from(symbol)]);
                usize::from(u16::from_le_bytes([bytes[at], bytes[at + 1]]))
            }
        };
        let inner = row.strip_suffix('\n').filter(|_| self.has_final_newline);
        let mut state = self.start as usize;
        for c in inner.unwrap_or(row).chars() {
            if state <= HALT as usize {
                break;
            }
            state = step(state, symbol_of(c, self.wide_symbols.as_deref()));
        }
        let state = if inner.is_some() { step(state, FINAL_NEWLINE) } else { state };
        step(state, EDGE) == HALT as usize
    }
}

#[cfg(test)]
simulated_driver::same_in_cuda! { "dfa.cuh": DIRECT_ROW_BYTES; }
