//! Seeded text. Each block has its own seed, so the number of threads changes nothing.

use std::fmt::Write;
use std::sync::LazyLock;

use arrow::array::StringArray;
use arrow::buffer::{Buffer, OffsetBuffer};
use fastrand::Rng;
use rayon::prelude::*;

const BLOCK_BYTES: usize = 1 << 20;
const BLOCK_ROWS: usize = 1 << 13;
/// About one word in 4096 is this one.
const RARE_WORD: &str = "Zanzibar";

/// Made-up words with English letter frequencies, some capitalised, among numbers and "the".
static WORDS: LazyLock<Vec<String>> = LazyLock::new(|| {
    const LETTERS: &[u8] = b"eeeeeeetttttaaaaaoooooiiiinnnnssssrrrrhhhdddllluuccmmffywgpbvkxqjz";
    let mut rng = Rng::with_seed(1);
    let word = |index| {
        let letters = (0..rng.usize(2..10)).map(|_| char::from(pick(&mut rng, LETTERS)));
        let mut word: String = letters.collect();
        match index % 32 {
            _ if index == 0 => word = RARE_WORD.to_owned(),
            0 | 1 => word = "the".to_owned(),
            2 => word = rng.u32(..10_000).to_string(),
            3..8 => word[..1].make_ascii_uppercase(),
            _ => {}
        }
        word
    };
    (0..4096).map(word).collect()
});

/// One of the made-up words.
pub fn word(rng: &mut Rng) -> &'static str {
    &WORDS[rng.usize(..WORDS.len())]
}

/// One of the choices.
pub fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

/// One stream of ASCII words, cut into rows of these widths.
pub fn words(widths: impl IntoIterator<Item = usize>) -> StringArray {
    let offsets = OffsetBuffer::<i32>::from_lengths(widths);
    let mut text = vec![b' '; offsets[offsets.len() - 1] as usize];
    text.par_chunks_mut(BLOCK_BYTES).enumerate().for_each(|(seed, block)| {
        let (mut rng, mut at) = (Rng::with_seed(seed as u64), 0);
        while at < block.len() {
            let word = word(&mut rng).as_bytes();
            let fits = word.len().min(block.len() - at);
            block[at..at + fits].copy_from_slice(&word[..fits]);
            at += fits + 1;
        }
    });
    StringArray::new(offsets, Buffer::from_vec(text), None)
}

/// Rows of `width` bytes in Latin, Greek, Cyrillic and Chinese; a few change width with case.
pub fn multilingual(rows: usize, width: usize) -> StringArray {
    let words = ["déjà ", "Ελλάδα ", "Москва ", "東京 ", "Straße ", "word ", "Việt ", "İzmir "];
    generate(rows, |rng, text| {
        let end = text.len() + width;
        while text.len() < end {
            let word = pick(rng, &words);
            text.push_str(if text.len() + word.len() <= end { word } else { " " });
        }
    })
}

/// Log lines of about 108 bytes. Some hold an IPv4 address, an email address or a date.
pub fn logs(rows: usize) -> StringArray {
    const LEVELS: [&str; 8] = ["INFO", "INFO", "INFO", "INFO", "INFO", "DEBUG", "WARN", "ERROR"];
    const ENDINGS: [&str; 8] = ["ok", "ok", "ok", "ok", "done", "cached", "Refused", "timeout"];
    generate(rows, |rng, text| {
        let end = text.len() + rng.usize(80..=120);
        let (hour, minute, second) = (rng.u8(..24), rng.u8(..60), rng.u8(..60));
        append(text, format_args!("{} {hour:02}:{minute:02}:{second:02} ", pick(rng, &LEVELS)));
        match (rng.u8(..4), rng.u32(..).to_le_bytes()) {
            (0, [a, b, c, d]) => append(text, format_args!("{a}.{b}.{c}.{d}")),
            (_, [node, ..]) => append(text, format_args!("node-{node}")),
        }
        let method = pick(rng, &["GET", "GET", "GET", "POST", "PUT"]);
        let (path, id) = (word(rng), rng.u32(..100_000));
        let (status, user) = (pick(rng, &[200, 200, 200, 301, 404, 500]), word(rng));
        append(text, format_args!(" {method} /api/{path}/{id} status={status} user={user}"));
        if rng.u8(..10) == 0 {
            append(text, format_args!("@{}.example.com", word(rng)));
        }
        if rng.u8(..5) == 0 {
            let (year, month, day) = (rng.u16(2000..2030), rng.u8(1..=12), rng.u8(1..=28));
            append(text, format_args!(" since {year}-{month:02}-{day:02}"));
        }
        while text.len() < end {
            text.extend([" ", word(rng)]);
        }
        text.extend([" ", pick(rng, &ENDINGS)]);
    })
}

/// Writes formatted text.
pub fn append(text: &mut String, arguments: std::fmt::Arguments) {
    text.write_fmt(arguments).expect("a String takes any text");
}

/// So many rows, each of which `append_row` writes.
pub fn generate(rows: usize, append_row: impl Fn(&mut Rng, &mut String) + Sync) -> StringArray {
    let block = |first: usize| {
        let (mut rng, mut text) = (Rng::with_seed(first as u64), String::new());
        let row = |_| {
            let start = text.len();
            append_row(&mut rng, &mut text);
            text.len() - start
        };
        let widths: Vec<_> = (first..rows.min(first + BLOCK_ROWS)).map(row).collect();
        (widths, text)
    };
    let (widths, texts): (Vec<_>, Vec<_>) =
        (0..rows).into_par_iter().step_by(BLOCK_ROWS).map(block).unzip();
    let offsets = OffsetBuffer::from_lengths(widths.into_iter().flatten());
    StringArray::new(offsets, Buffer::from_vec(texts.concat().into_bytes()), None)
}
