//! Case conversion, by Rust's std.

use std::sync::Arc;

use arrow_array::{Array, ArrayRef, GenericStringArray, OffsetSizeTrait};
use arrow_buffer::{Buffer, OffsetBuffer};

use super::texts::{Texts, build_texts};
use crate::error::Result;
use crate::layout::{Rows, with_rows};
use crate::op::Case;
use crate::workers::Workers;

pub(super) fn convert(case: Case, rows: Rows, workers: &Workers) -> Result<ArrayRef> {
    let all_ascii = match rows {
        Rows::Utf8(array) => convert_if_ascii(case, array, workers),
        Rows::LargeUtf8(array) => convert_if_ascii(case, array, workers),
        Rows::Utf8View(_) => None,
    };
    if let Some(converted) = all_ascii {
        return Ok(converted);
    }
    build_texts(rows, workers, |run, texts| {
        texts.reserve(run.text_bytes(0..run.len()));
        with_rows!(run, array => for row in array {
            row.inspect(|row| convert_row(case, row, texts));
            texts.end_string(row.is_some());
        });
    })
}

fn convert_row(case: Case, row: &str, texts: &mut Texts) {
    match case {
        Case::Upper if row.is_ascii() => texts.push_edited(row, str::make_ascii_uppercase),
        Case::Lower if row.is_ascii() => texts.push_edited(row, str::make_ascii_lowercase),
        Case::Upper => texts.push(&row.to_uppercase()),
        Case::Lower => texts.push(&row.to_lowercase()),
        Case::Swap => {
            let mut swapped = String::with_capacity(row.len());
            for c in row.chars() {
                match c {
                    _ if c.is_uppercase() => swapped.extend(c.to_lowercase()),
                    _ if c.is_lowercase() => swapped.extend(c.to_uppercase()),
                    _ => swapped.push(c),
                }
            }
            texts.push(&swapped);
        }
    }
}

/// One flat pass, since no row changes its length.
fn convert_if_ascii<O: OffsetSizeTrait>(
    case: Case,
    array: &GenericStringArray<O>,
    workers: &Workers,
) -> Option<ArrayRef> {
    let (offsets, first) = (array.offsets(), array.offsets()[0]);
    let text = &array.value_data()[first.as_usize()..offsets[array.len()].as_usize()];
    if !text[..text.len().min(4096)].is_ascii() {
        return None;
    }
    let mut converted = vec![0; text.len()];
    let share =
        if workers.threads() == 1 { usize::MAX } else { 4 * workers.run_weight(text.len() / 4) };
    let shares = text.chunks(share).zip(converted.chunks_mut(share)).collect();
    let ascii = workers.map(shares, |(from, to)| match case {
        Case::Upper => map_ascii(from, to, |byte| byte.is_ascii_lowercase()),
        Case::Lower => map_ascii(from, to, |byte| byte.is_ascii_uppercase()),
        Case::Swap => map_ascii(from, to, |byte| byte.is_ascii_alphabetic()),
    });
    if ascii.contains(&false) {
        return None;
    }
    let offsets = match first.as_usize() {
        0 => offsets.clone(),
        _ => OffsetBuffer::new(offsets.iter().map(|offset| *offset - first).collect()),
    };
    let (text, nulls) = (Buffer::from_vec(converted), array.nulls().cloned());
    // SAFETY: the text is all ASCII, and the offsets are the input's, moved to start at 0.
    Some(Arc::new(unsafe { GenericStringArray::new_unchecked(offsets, text, nulls) }))
}

/// Flips the case of the bytes that `flips` picks. Stops early, with false, if `from` is not ASCII.
fn map_ascii(from: &[u8], to: &mut [u8], flips: impl Fn(u8) -> bool) -> bool {
    from.chunks(4096).zip(to.chunks_mut(4096)).all(|(from, to)| {
        let mut seen = 0;
        for (to, from) in to.iter_mut().zip(from) {
            *to = from ^ u8::from(flips(*from)) << 5;
            seen |= from;
        }
        seen.is_ascii()
    })
}
