//! Makes the kernels' tables. Those of Unicode come from this compiler's std, so that the back ends
//! cannot drift apart.
//!
//! A mapping is 4096 16-bit pairs; then 2048 16-bit page numbers, one for every 64 code points; then
//! the pages, of 32-bit entries; then text. An entry is what to XOR the character's UTF-8 with or, if
//! its width changes, `RESIZES | length << 8 | position << 16` of its new form in the table.
//!
//! A pair stands for the low six bits of a character's first two bytes. It is the entry itself for
//! a plain character of two bytes, 0 if no character that starts so changes, and otherwise `LOOK_UP`.

use std::path::Path;
use std::{fs, io};

use crate::title_case;

const PAGES: u32 = 2048;
const RESIZES: u32 = 0x80;
const IS_SIGMA: u32 = 0x40;
const LOOK_UP: u16 = 0x80;

pub fn write(folder: &Path) -> io::Result<()> {
    let upper = |c: char| c.to_uppercase().collect();
    let lower = |c: char| c.to_lowercase().collect();
    let swap = |c: char| match c {
        _ if c.is_uppercase() => lower(c),
        _ if c.is_lowercase() => upper(c),
        _ => c.into(),
    };
    fs::write(folder.join("upper"), mapping(upper, 0))?;
    fs::write(folder.join("lower"), mapping(lower, IS_SIGMA))?;
    fs::write(folder.join("swap"), mapping(swap, 0))?;

    let capital = |c: char| {
        let mut text = String::new();
        title_case::title_case(c, |c| text.push(c));
        text
    };
    let mut title = mapping(lower, IS_SIGMA);
    title.resize(title.len().next_multiple_of(16), 0);
    fs::write(folder.join("title_upper_at.rs"), title.len().to_string())?;
    title.extend(mapping(capital, 0));
    fs::write(folder.join("title"), title)?;
    fs::write(folder.join("alphanumeric"), alphanumeric())?;
    fs::write(folder.join("fives"), powers_of_five())?;
    fs::write(folder.join("contexts"), contexts())
}

fn mapping(convert: impl Fn(char) -> String, sigma_flag: u32) -> Vec<u8> {
    let beyond = char::from_u32((PAGES - 1) * 64).expect("it is no surrogate")..=char::MAX;
    let cased = |c: &char| c.to_uppercase().ne([*c]) || c.to_lowercase().ne([*c]);
    assert_eq!(beyond.into_iter().find(cased), None, "the last page stands for all after it");

    let (mut index, mut pages, mut text) = (Vec::new(), Vec::<[u32; 64]>::new(), String::new());
    let mut pairs = [0_u16; 64 * 64];
    for page in 0..PAGES {
        let entries = std::array::from_fn(|low| {
            let Some(c) = char::from_u32(page * 64 + low as u32).filter(|c| !c.is_ascii()) else {
                return 0;
            };
            let (from, to) = (c.to_string(), convert(c));
            let differences = from.bytes().zip(to.bytes()).map(|(from, to)| from ^ to);
            let xor = differences.rev().fold(0, |word, byte| word << 8 | u32::from(byte));
            // `ß` to `SS` keeps its width, but its XOR would read as the flags.
            let stays = from.len() == to.len() && xor & (RESIZES | IS_SIGMA) == 0;
            let flag = if c == 'Σ' { sigma_flag } else { 0 };
            let pair =
                from.bytes().take(2).fold(0, |pair, byte| pair << 6 | usize::from(byte & 63));
            if from != to {
                pairs[pair] =
                    if stays && flag == 0 && from.len() == 2 { xor as u16 } else { LOOK_UP };
            }
            if stays {
                return xor | flag;
            }
            assert!(to.len() <= 3 * from.len(), "the kernels leave room for three times the text");
            text += &to;
            RESIZES | (to.len() as u32) << 8 | ((text.len() - to.len()) as u32) << 16
        });
        let known = pages.iter().position(|known| *known == entries);
        let number = known.unwrap_or_else(|| {
            pages.push(entries);
            pages.len() - 1
        });
        index.extend((number as u16).to_le_bytes());
    }
    let text_at = size_of_val(&pairs) + index.len() + size_of_val(&pages[..]);
    assert!(text_at + text.len() <= 1 << 16, "an entry has 16 bits for the position");
    let place =
        |entry: u32| if entry & RESIZES == 0 { entry } else { entry + ((text_at as u32) << 16) };
    let entries = pages.into_iter().flatten().map(place).flat_map(u32::to_le_bytes);
    let pairs = pairs.into_iter().flat_map(u16::to_le_bytes);
    pairs.chain(index).chain(entries).chain(text.bytes()).collect()
}

/// Runs of code points as `start << 2 | kind`: 1 for Case_Ignorable, else 2 for Cased, else 0.
/// std keeps both properties private, but shows them in how it lowers a sigma.
fn contexts() -> Vec<u8> {
    let mut runs: Vec<u32> = Vec::new();
    for c in '\0'..=char::MAX {
        let ends_word = |before| format!("{before}{c}Σ").to_lowercase().ends_with('ς');
        let kind = if ends_word("A") { 1 + u32::from(ends_word("")) } else { 0 };
        if runs.last().is_none_or(|last| last & 3 != kind) {
            runs.push(u32::from(c) << 2 | kind);
        }
    }
    runs.into_iter().flat_map(u32::to_le_bytes).collect()
}

fn alphanumeric() -> Vec<u8> {
    let mut bits = vec![0; (char::MAX as usize + 1) / 8];
    for c in ('\0'..=char::MAX).filter(|c| c.is_alphanumeric()) {
        bits[c as usize / 8] |= 1 << (c as u32 % 8);
    }
    bits
}

/// Each is cut to its top 128 bits, but 5^-27 to 5^-1 are rounded up, as Eisel and Lemire's
/// algorithm needs. The long numbers here are lists of bits, the highest first.
fn powers_of_five() -> Vec<u8> {
    let top = |bits: &[u8]| {
        let significant = bits.iter().copied().skip_while(|bit| *bit == 0).chain([0; 128]);
        significant.take(128).fold(0, |top, bit| top << 1 | u128::from(bit))
    };
    let (mut small, mut large, mut powers) = (vec![0; 1024], vec![0; 1024], Vec::new());
    (small[0], large[1023]) = (1, 1);
    for exponent in 1..=342 {
        let mut rest = 0;
        for bit in &mut small {
            (*bit, rest) = ((2 * rest + *bit) / 5, (2 * rest + *bit) % 5);
        }
        powers.insert(0, top(&small) + u128::from(exponent <= 27));
    }
    for _ in 0..=308 {
        powers.push(top(&large));
        let mut carry = 0;
        for bit in large.iter_mut().rev() {
            (*bit, carry) = ((5 * *bit + carry) % 2, (5 * *bit + carry) / 2);
        }
    }
    powers.into_iter().flat_map(|power| power.rotate_left(64).to_le_bytes()).collect()
}
