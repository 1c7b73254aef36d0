//! Reads the kernels' case tables on the host. `kernels-cuda/build/tables.rs` describes them.

use gpu_arrow_strings_kernels::{ALPHANUMERIC, SIGMA_CONTEXTS};

use crate::error::{Result, no_room};

const PAIRS_BYTES: usize = 8 << 10;
const CASE_PAGES: usize = 2048;
const RESIZES: u32 = 0x80;
const IS_SIGMA: u32 = 0x40;
const IGNORABLE: u32 = 1;
const CASED: u32 = 2;
const BLOCK_BYTES: usize = 64;

/// Converts the characters that keep their width, wherever they stand. Returns a bit for each byte,
/// which is set where it left a character as it was, or no bits if it left none.
pub(super) fn convert_in_place(
    text: &mut str,
    table: &[u8],
    flips: impl Fn(u8) -> bool,
) -> Result<Vec<u64>> {
    let (pairs, mut left) = (&table[..PAIRS_BYTES].as_chunks().0[..64 * 64], Vec::new());
    // SAFETY: `flips` picks ASCII letters, and an entry turns a character into text of its width.
    let text = unsafe { text.as_bytes_mut() };
    for start in (0..text.len()).step_by(BLOCK_BYTES) {
        let end = text.len().min(start + BLOCK_BYTES);
        text[start..end].iter_mut().for_each(|byte| *byte ^= u8::from(flips(*byte)) << 5);
        let mut leads = lead_bits(&text[start..end]);
        while leads != 0 {
            let at = start + leads.trailing_zeros() as usize;
            leads &= leads - 1;
            let two = text[at..].first_chunk_mut::<2>().expect("a lead has a continuation");
            let pair = usize::from(two[0] & 63) << 6 | usize::from(two[1] & 63);
            let flip = u16::from_le_bytes(pairs[pair]);
            if u32::from(flip) & RESIZES == 0 {
                *two = (u16::from_le_bytes(*two) ^ flip).to_le_bytes();
            } else if !convert_one(table, &mut text[at..]) {
                if left.is_empty() {
                    let words = text.len().div_ceil(BLOCK_BYTES);
                    left.try_reserve_exact(words).map_err(|_| no_room(8 * words))?;
                    left.resize(words, 0);
                }
                left[at / 64] |= 1 << (at % 64);
            }
        }
    }
    Ok(left)
}

/// A bit for each byte that starts a wide character.
#[inline]
fn lead_bits(block: &[u8]) -> u64 {
    let Some(whole) = block.first_chunk::<BLOCK_BYTES>() else {
        return block.iter().rfold(0, |bits, byte| bits << 1 | u64::from(*byte >= 0xC0));
    };
    if whole.is_ascii() {
        return 0;
    }
    whole.as_chunks().0.iter().rfold(0, |bits, eight| {
        let word = u64::from_le_bytes(*eight);
        // The product gathers the high bit of each byte in its top byte.
        bits << 8
            | (word & word << 1 & 0x8080_8080_8080_8080).wrapping_mul(0x2_0408_1020_4081) >> 56
    })
}

/// Converts the wide character at the start of `text`, unless it changes width or is a Σ to lower.
fn convert_one(table: &[u8], text: &mut [u8]) -> bool {
    let width = text[0].leading_ones() as usize;
    let (first, rest) = (usize::from(text[0] & 0x7F >> width), &text[1..width]);
    let code = rest.iter().fold(first, |code, byte| code << 6 | usize::from(byte & 63));
    let entry = entry(table, code);
    let is_plain = u32::from_le_bytes(entry) & (RESIZES | IS_SIGMA) == 0;
    if is_plain {
        text[..width].iter_mut().zip(entry).for_each(|(byte, flip)| *byte ^= flip);
    }
    is_plain
}

fn entry(table: &[u8], code: usize) -> [u8; 4] {
    let (index, pages) = table[PAIRS_BYTES..].split_at(2 * CASE_PAGES);
    let page = u16::from_le_bytes(index.as_chunks().0[(code / 64).min(CASE_PAGES - 1)]);
    pages.as_chunks().0[usize::from(page) * 64 + code % 64]
}

/// Whether the table leaves this wide character as it is.
pub(super) fn keeps(table: &[u8], c: char) -> bool {
    entry(table, c as usize) == [0; 4]
}

pub(super) fn is_alphanumeric(c: char) -> bool {
    ALPHANUMERIC[c as usize / 8] >> (c as usize % 8) & 1 != 0
}

/// The lower case of the Σ at `at`: ς if it follows a cased letter and none follows it.
pub(super) fn lower_sigma(row: &str, at: usize) -> char {
    fn is_cased(chars: impl Iterator<Item = char>) -> bool {
        let runs = SIGMA_CONTEXTS.as_chunks().0;
        let kind = |c: char| {
            let after = runs.partition_point(|run| u32::from_le_bytes(*run) >> 2 <= c.into());
            u32::from_le_bytes(runs[after - 1]) & 3
        };
        chars.map(kind).find(|kind| *kind != IGNORABLE) == Some(CASED)
    }
    let is_final = is_cased(row[..at].chars().rev()) && !is_cased(row[at..].chars().skip(1));
    if is_final { 'ς' } else { 'σ' }
}

#[cfg(all(test, feature = "cuda"))]
simulated_driver::same_in_cuda! {
    "case.cu": PAIRS_BYTES, CASE_PAGES, RESIZES, IS_SIGMA, IGNORABLE, CASED;
}
