//! Case conversion, by Rust's std.

use std::sync::Arc;

use arrow_array::{Array, ArrayRef, GenericStringArray, OffsetSizeTrait};
use arrow_buffer::{Buffer, OffsetBuffer};
use gpu_arrow_strings_kernels::title_case;

use super::Case;
use crate::column::layout::{Rows, with_rows};
use crate::column::operands::OnCpu;
use crate::column::texts::Texts;
use crate::error::{Result, no_room};

/// std makes a string of its own for a row, and aborts if there is no room for that.
const MAX_COPIED_BYTES: usize = 1 << 20;

pub(crate) fn convert(case: Case, call: &OnCpu) -> Result<ArrayRef> {
    let all_ascii = match call.text() {
        Rows::Utf8(array) => convert_if_ascii(case, array)?,
        Rows::LargeUtf8(array) => convert_if_ascii(case, array)?,
        Rows::Utf8View(_) => None,
    };
    if let Some(converted) = all_ascii {
        return Ok(converted);
    }
    let mut texts = Texts::new(call, call.text().bytes());
    with_rows!(call.text(), array => for row in array {
        row.inspect(|row| convert_row(case, row, &mut texts));
        texts.end_string(row.is_some());
    });
    texts.finish()
}

fn convert_row(case: Case, row: &str, texts: &mut Texts) {
    match case {
        Case::Upper if row.is_ascii() => texts.push_edited(row, str::make_ascii_uppercase),
        Case::Lower if row.is_ascii() => texts.push_edited(row, str::make_ascii_lowercase),
        _ if texts.has_failed() => {}
        Case::Upper if row.len() > MAX_COPIED_BYTES => {
            texts.push_chars(row.chars().flat_map(char::to_uppercase))
        }
        Case::Upper => texts.push(&row.to_uppercase()),
        // Only this letter's lower case depends on its neighbours.
        Case::Lower if row.contains('Σ') => texts.push(&row.to_lowercase()),
        // std's string would grow at each `İ`, and threads then wait for the allocator's locks.
        Case::Lower => row.chars().for_each(|c| match c {
            _ if c.is_ascii() => texts.push_char(c.to_ascii_lowercase()),
            _ if c.is_lowercase() => texts.push_char(c),
            _ => texts.push_chars(c.to_lowercase()),
        }),
        Case::Title if row.is_ascii() => texts.push_edited(row, title_ascii),
        Case::Sentence if row.is_ascii() => texts.push_edited(row, |row| {
            row.make_ascii_lowercase();
            row.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
        }),
        Case::Title | Case::Sentence => title(row, case == Case::Sentence, texts),
        Case::Swap => row.chars().for_each(|c| match c {
            _ if c.is_uppercase() => texts.push_chars(c.to_lowercase()),
            _ if c.is_lowercase() => texts.push_chars(c.to_uppercase()),
            _ => texts.push_char(c),
        }),
    }
}

fn title(row: &str, is_one_word: bool, texts: &mut Texts) {
    // Only std knows which sigmas end a word, so they are read off its lower case.
    let lower = if row.contains('Σ') { row.to_lowercase() } else { String::new() };
    let mut sigmas = lower.chars().filter(|c| matches!(c, 'σ' | 'ς'));
    let mut in_word = false;
    for c in row.chars() {
        let sigma = matches!(c, 'Σ' | 'σ' | 'ς').then(|| sigmas.next()).flatten();
        match (in_word, sigma) {
            (true, Some(sigma)) => texts.push_char(sigma),
            (true, None) => texts.push_chars(c.to_lowercase()),
            (false, _) => title_case(c, |c| texts.push_char(c)),
        }
        in_word = is_one_word || c.is_alphanumeric();
    }
}

fn title_ascii(row: &mut str) {
    let mut in_word = false;
    // SAFETY: only ASCII letters change, to other ones.
    for byte in unsafe { row.as_bytes_mut() } {
        *byte = if in_word { byte.to_ascii_lowercase() } else { byte.to_ascii_uppercase() };
        in_word = byte.is_ascii_alphanumeric();
    }
}

/// One flat pass, since no row changes its length.
fn convert_if_ascii<O: OffsetSizeTrait>(
    case: Case,
    array: &GenericStringArray<O>,
) -> Result<Option<ArrayRef>> {
    let (offsets, first) = (array.offsets(), array.offsets()[0]);
    let text = &array.value_data()[first.as_usize()..offsets[array.len()].as_usize()];
    let mut converted = Vec::new();
    converted.try_reserve_exact(text.len()).map_err(|_| no_room(text.len()))?;
    let is_ascii = match case {
        Case::Upper => map_ascii(text, &mut converted, |byte| byte.is_ascii_lowercase()),
        Case::Lower => map_ascii(text, &mut converted, |byte| byte.is_ascii_uppercase()),
        Case::Swap => map_ascii(text, &mut converted, |byte| byte.is_ascii_alphabetic()),
        Case::Title | Case::Sentence => false,
    };
    if !is_ascii {
        return Ok(None);
    }
    let offsets = match first.as_usize() {
        0 => offsets.clone(),
        _ => OffsetBuffer::new(offsets.iter().map(|offset| *offset - first).collect()),
    };
    let (text, nulls) = (Buffer::from_vec(converted), array.nulls().cloned());
    // SAFETY: the text is all ASCII, and the offsets are the input's, moved to start at 0.
    Ok(Some(Arc::new(unsafe { GenericStringArray::new_unchecked(offsets, text, nulls) })))
}

/// Flips the case of the bytes that `flips` picks. Stops early, with false, if `from` is not ASCII.
fn map_ascii(from: &[u8], to: &mut Vec<u8>, flips: impl Fn(u8) -> bool) -> bool {
    from.chunks(4096).all(|block| {
        to.extend(block.iter().map(|byte| byte ^ u8::from(flips(*byte)) << 5));
        block.is_ascii()
    })
}
