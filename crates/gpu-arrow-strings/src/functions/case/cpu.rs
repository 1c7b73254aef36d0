//! Case conversion, on the host.

use std::sync::Arc;

use arrow_array::{Array, ArrayRef, GenericStringArray, OffsetSizeTrait};
use arrow_buffer::bit_iterator::BitIndexIterator;
use arrow_buffer::{Buffer, OffsetBuffer, ToByteSlice};
use gpu_arrow_strings_kernels::{LOWER, SWAP, UPPER, title_case};

use super::Case;
use super::tables::{convert_in_place, is_alphanumeric, keeps, lower_sigma};
use crate::column::layout::{Rows, with_rows};
use crate::column::operands::OnCpu;
use crate::column::texts::Texts;
use crate::error::{Result, no_room};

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
    if matches!(case, Case::Title | Case::Sentence) {
        with_rows!(call.text(), array => for row in array {
            row.inspect(|row| title(row, case == Case::Sentence, &mut texts));
            texts.end_string(row.is_some());
        });
        return texts.finish();
    }
    texts.add_strings(call.text());
    let text = texts.text_mut();
    let left = match case {
        Case::Upper => convert_in_place(text, UPPER, |byte| byte.is_ascii_lowercase()),
        Case::Lower => convert_in_place(text, LOWER, |byte| byte.is_ascii_uppercase()),
        _ => convert_in_place(text, SWAP, |byte| byte.is_ascii_alphabetic()),
    }?;
    if !left.is_empty() && !texts.has_failed() {
        let places = BitIndexIterator::new(left.to_byte_slice(), 0, 64 * left.len());
        texts.replace_chars(places, |texts, c, [row, at]| match case {
            Case::Lower if c == 'Σ' => {
                texts.push_char(lower_sigma(call.text().get(row).expect("it holds a Σ"), at))
            }
            Case::Lower => texts.push_chars(c.to_lowercase()),
            Case::Swap if c.is_uppercase() => texts.push_chars(c.to_lowercase()),
            _ => texts.push_chars(c.to_uppercase()),
        });
    }
    texts.finish()
}

fn title(row: &str, is_one_word: bool, texts: &mut Texts) {
    if row.is_ascii() {
        return texts.push_edited(row, if is_one_word { capitalize_ascii } else { title_ascii });
    }
    let mut in_word = false;
    for (at, c) in row.char_indices() {
        match in_word {
            true if c == 'Σ' => texts.push_char(lower_sigma(row, at)),
            true if c.is_ascii() => texts.push_char(c.to_ascii_lowercase()),
            false if c.is_ascii() => texts.push_char(c.to_ascii_uppercase()),
            true if keeps(LOWER, c) => texts.push_char(c),
            true => texts.push_chars(c.to_lowercase()),
            false => title_case(c, |c| texts.push_char(c)),
        }
        in_word = is_one_word || is_alphanumeric(c);
    }
}

fn capitalize_ascii(row: &mut str) {
    row.make_ascii_lowercase();
    row.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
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
