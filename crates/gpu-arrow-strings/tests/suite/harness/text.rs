//! Generated rows. Alphabets are small so that matches are common.

use fastrand::Rng;
use test_kit::Rows;

/// The pieces that text is made of; one that is listed twice comes twice as often.
pub type Alphabet<'a> = &'a [&'a str];

pub const TWO_LETTERS: Alphabet = &["a", "b"];
pub const ASCII: Alphabet = &["a", "a", "b", "b", "c", "A", "B", "1", "_", " ", "-", "\n", "\0"];
/// Characters of each width, and some whose width changes with their case.
pub const MIXED: Alphabet =
    &["a", "a", "a", "b", "b", "B", " ", " ", "é", "É", "ß", "ı", "Σ", "語", "😀", "\n"];

/// The sizes in bytes of the kernels' inline views, loads, chunks, warp windows and tiles.
const BYTE_EDGES: &[usize] = &[4, 12, 16, 32, 64, 128, 256, 480, 512, 1024, 2048, 4096];
/// The rows in a word of bits, in a block, and in one level of a scan.
const ROW_EDGES: &[usize] = &[1, 8, 32, 64, 256, 512, 1024, 4096];

pub fn pick<T: Copy>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())]
}

pub fn near(rng: &mut Rng, edge: usize) -> usize {
    (edge + rng.usize(..5)).saturating_sub(2)
}

pub fn row_count(rng: &mut Rng) -> usize {
    let edge = pick(rng, ROW_EDGES);
    near(rng, edge)
}

/// No limit on matches half of the time.
pub fn max(rng: &mut Rng) -> Option<usize> {
    rng.bool().then(|| pick(rng, &[0, 1, 1, 2, 3, 33, 700, 1 << 32, usize::MAX]))
}

/// At least `bytes` long, by less than a piece.
pub fn text(rng: &mut Rng, alphabet: Alphabet, bytes: usize) -> String {
    let mut text = String::with_capacity(bytes + 8);
    while text.len() < bytes {
        text.push_str(pick(rng, alphabet));
    }
    text
}

pub fn text_up_to(rng: &mut Rng, alphabet: Alphabet, bytes: usize) -> String {
    let bytes = rng.usize(..=bytes);
    text(rng, alphabet, bytes)
}

/// About one row in twelve is null.
pub fn short_rows(rng: &mut Rng, alphabet: Alphabet, count: usize, longest: usize) -> Rows {
    (0..count).map(|_| (rng.u8(..12) > 0).then(|| text_up_to(rng, alphabet, longest))).collect()
}

/// Some 10 KB of rows whose number, lengths or ends lie beside the kernels' edges.
pub fn ragged_rows(rng: &mut Rng, alphabet: Alphabet) -> Rows {
    let mut rows = match rng.u8(..4) {
        0 => {
            let count = row_count(rng);
            short_rows(rng, alphabet, count, (20_000 / (count + 1)).min(150))
        }
        style => {
            let (mut rows, mut total, budget) = (Rows::new(), 0, rng.usize(3_000..14_000));
            while total < budget {
                let edge = pick(rng, BYTE_EDGES);
                let bytes = match style {
                    1 => near(rng, edge),
                    2 => near(rng, edge - total % edge),
                    _ => rng.usize(..edge),
                };
                let row = text(rng, alphabet, bytes);
                total += row.len();
                rows.push(Some(row));
                let between = rng.usize(..4);
                rows.extend(short_rows(rng, alphabet, between, 0));
            }
            rows
        }
    };
    if rng.u8(..6) == 0 {
        let (at, run) = (rng.usize(..=rows.len()), rng.usize(1_000..5_000));
        rows.splice(at..at, vec![Some(String::new()); run]);
    }
    if rng.u8(..3) == 0 {
        rows.retain(Option::is_some);
    }
    rows
}

/// `long` among short rows, at a random place.
pub fn among_short_rows(rng: &mut Rng, alphabet: Alphabet, long: Vec<String>) -> Rows {
    let mut rows = short_rows(rng, alphabet, 40, 30);
    rows.extend(long.into_iter().map(Some));
    rng.shuffle(&mut rows);
    rows
}

/// `bytes` of `filler`, with one of `marks` laid across a multiple of `period` now and then.
pub fn marked(rng: &mut Rng, filler: &str, marks: Alphabet, period: usize, bytes: usize) -> String {
    let mut row = String::new();
    let gaps = pick(rng, &[1, 3, 20]);
    while row.len() < bytes {
        let mark = pick(rng, marks);
        let edge = (row.len() / period + rng.usize(1..=gaps)) * period;
        let start = edge.saturating_sub(rng.usize(..=mark.len())).min(bytes);
        row.push_str(&filler.repeat(start.saturating_sub(row.len()) / filler.len()));
        row.push_str(mark);
    }
    row
}
