//! Functions that give a boolean or a number for each row.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::types::Int32Type;
use arrow_array::{
    Array, ArrayRef, BooleanArray, Datum, Int32Array, Int64Array, LargeStringArray, StringArray,
    StringViewArray,
};
use arrow_buffer::BooleanBuffer;
use arrow_schema::ArrowError;
use arrow_string::like as arrow_like;
use memchr::memmem;

use super::{Find, FindOptions};
use crate::column::layout::{Layout, Rows, with_rows};
use crate::column::operands::OnCpu;
use crate::column::rearrange::without_hidden_views;
use crate::error::{Error, Result, invalid};
use crate::pattern::plan::{Plan, Search};
use crate::pattern::{Anchor, Literal, Pattern};
use crate::process::interrupt::Pace;

pub(crate) fn char_length(rows: Rows) -> Result<ArrayRef> {
    numbers(rows, |row| chars(row) as i64)
}

pub(crate) fn byte_length(rows: Rows) -> Result<ArrayRef> {
    Ok(arrow_string::length::length(rows.array())?)
}

pub(crate) fn find(rows: Rows, find: &Find) -> Result<ArrayRef> {
    let forward = memmem::Finder::new(&find.needle);
    let backward = memmem::FinderRev::new(&find.needle);
    let position = |row: &str| {
        let window = &row[char_window(row, find.start, find.end)?];
        let bytes = window.as_bytes();
        let at = if find.last { backward.rfind(bytes) } else { forward.find(bytes) }?;
        Some(find.start + chars(&window[..at]))
    };
    numbers(rows, |row| position(row).map_or(-1, |position| position as i64))
}

pub(super) fn has_own_needle(call: &OnCpu, anchor: Anchor) -> ArrayRef {
    let has = |(row, needle): (&str, &str)| match anchor {
        Anchor::Start => row.starts_with(needle),
        Anchor::End => row.ends_with(needle),
        _ => memmem::find(row.as_bytes(), needle.as_bytes()).is_some(),
    };
    Arc::new(BooleanArray::from_iter(with_needles(call).map(|pair| pair.map(has))))
}

pub(super) fn find_own_needle(call: &OnCpu, options: &FindOptions) -> Result<ArrayRef> {
    let position = |(row, needle): (&str, &str)| {
        let window = &row[char_window(row, options.start, options.end)?];
        let at = memmem::find(window.as_bytes(), needle.as_bytes())?;
        Some((options.start + chars(&window[..at])) as i64)
    };
    let positions = with_needles(call).map(|pair| pair.map(|pair| position(pair).unwrap_or(-1)));
    let positions = Int64Array::from_iter(positions);
    match call.text().layout() {
        Layout::LargeUtf8 => Ok(Arc::new(positions)),
        _ => {
            let narrow = |position: i64| i32::try_from(position).map_err(|_| past_int32(position));
            Ok(Arc::new(positions.try_unary::<_, Int32Type, _>(narrow)?))
        }
    }
}

/// Each row with its needle, or `None` if either is null.
fn with_needles<'a>(call: &'a OnCpu) -> impl Iterator<Item = Option<(&'a str, &'a str)>> {
    let [rows, needles] = [0, 1].map(|side| (&call.operands[side], call.operands[side].text()));
    (0..call.rows)
        .map(move |row| rows.1.get(rows.0.index(row)).zip(needles.1.get(needles.0.index(row))))
}

fn past_int32(number: i64) -> Error {
    invalid(format!("the result {number} exceeds Int32: pass a LargeStringArray"))
}

pub(crate) fn has_literal(rows: Rows, literal: &Literal) -> Result<ArrayRef> {
    let text = literal.text.as_str();
    let or_before_newline = |test: &dyn Fn(&str) -> bool| {
        booleans(rows, |row| test(row) || row.strip_suffix('\n').is_some_and(test))
    };
    match (literal.anchor, literal.before_final_newline) {
        (Anchor::Nowhere, _) => arrow_kernel(arrow_like::contains, rows, text),
        (Anchor::Start, _) => arrow_kernel(arrow_like::starts_with, rows, text),
        (Anchor::End, false) => arrow_kernel(arrow_like::ends_with, rows, text),
        (Anchor::Both, false) => Ok(booleans(rows, |row| row == text)),
        (Anchor::End, true) => Ok(or_before_newline(&|row| row.ends_with(text))),
        (Anchor::Both, true) => Ok(or_before_newline(&|row| row == text)),
    }
}

pub(crate) fn is_match(rows: Rows, pattern: &Pattern) -> Result<ArrayRef> {
    let mut session = pattern.searcher().session(0);
    let found = booleans(rows, |row| session.is_match(row));
    session.check().map(|()| found)
}

pub(crate) fn count(rows: Rows, plan: &Plan) -> Result<ArrayRef> {
    match plan {
        Plan::Literal(Literal { text: needle, .. }) => {
            let (needle, mut pace) = (memmem::Finder::new(needle), Pace::new());
            numbers(rows, |row| {
                needle.find_iter(row.as_bytes()).take_while(|_| pace.allows(1)).count() as i64
            })
        }
        Plan::Automata(Search { pattern, .. }) => {
            let mut session = pattern.searcher().session(0);
            let counts = numbers(rows, |row| {
                let mut matches = 0;
                session.for_each_match(row, usize::MAX, |_| matches += 1);
                matches
            });
            session.check().and(counts)
        }
    }
}

/// Counts the bytes that continue no character, eight at a time even in a short row.
#[inline]
pub(crate) fn chars(text: &str) -> usize {
    const LOW_BITS: u64 = u64::MAX / 0xff;
    let continuing = |word: u64| ((word >> 7 & !word >> 6 & LOW_BITS).wrapping_mul(LOW_BITS)) >> 56;
    let bytes = text.as_bytes();
    let (Some(last), ..128) = (bytes.last_chunk(), bytes.len()) else {
        return text.chars().count();
    };
    let (words, rest) = bytes.as_chunks();
    // The last word overlaps those before it, so that part is shifted out.
    let tail = u64::from_le_bytes(*last).unbounded_shr(64 - 8 * rest.len() as u32);
    let words = words.iter().map(|word| u64::from_le_bytes(*word));
    bytes.len() - words.fold(continuing(tail), |sum, word| sum + continuing(word)) as usize
}

/// The bytes of the characters `start..end`; `None` if `start` lies beyond `end` or the row.
fn char_window(row: &str, start: usize, end: Option<usize>) -> Option<Range<usize>> {
    let skip =
        |text: &str, chars| text.char_indices().map(|(at, _)| at).chain([text.len()]).nth(chars);
    let from = skip(row, start)?;
    let to = match end {
        Some(end) => skip(&row[from..], end.checked_sub(start)?).map_or(row.len(), |n| from + n),
        None => row.len(),
    };
    Some(from..to)
}

type ArrowKernel = fn(&dyn Datum, &dyn Datum) -> Result<BooleanArray, ArrowError>;

fn arrow_kernel(kernel: ArrowKernel, rows: Rows, text: &str) -> Result<ArrayRef> {
    let cleaned = without_hidden_views(rows.array());
    let array = cleaned.as_deref().unwrap_or(rows.array());
    Ok(Arc::new(match rows.layout() {
        Layout::Utf8 => kernel(&array, &StringArray::new_scalar(text)),
        Layout::LargeUtf8 => kernel(&array, &LargeStringArray::new_scalar(text)),
        Layout::Utf8View => kernel(&array, &StringViewArray::new_scalar(text)),
    }?))
}

pub(crate) fn booleans(rows: Rows, mut test: impl FnMut(&str) -> bool) -> ArrayRef {
    let nulls = rows.array().nulls();
    let values = with_rows!(rows, array => BooleanBuffer::collect_bool(rows.len(), |row| {
        nulls.is_none_or(|nulls| nulls.is_valid(row)) && test(array.value(row))
    }));
    Arc::new(BooleanArray::new(values, nulls.cloned()))
}

pub(crate) fn numbers(rows: Rows, mut number: impl FnMut(&str) -> i64) -> Result<ArrayRef> {
    let nulls = rows.array().nulls().cloned();
    if let Rows::LargeUtf8(array) = rows {
        let values = array.iter().map(|row| row.map_or(0, &mut number)).collect();
        return Ok(Arc::new(Int64Array::new(values, nulls)));
    }
    let mut largest = 0;
    let values = with_rows!(rows, array => {
        let narrow = |row| {
            let is_valid = nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row));
            let number = if is_valid { number(array.value(row)) } else { 0 };
            largest = largest.max(number);
            number as i32
        };
        Vec::from_iter((0..array.len()).map(narrow)).into()
    });
    if largest > i32::MAX.into() {
        return Err(past_int32(largest));
    }
    Ok(Arc::new(Int32Array::new(values, nulls)))
}

#[cfg(test)]
mod tests {
    #[test]
    fn chars_counts_as_std_does_at_every_length() {
        let text = "aé€😀\u{7f}\u{80}\u{bf}z".repeat(12);
        let edges = Vec::from_iter(text.char_indices().map(|(at, _)| at));
        for (first, start) in edges.iter().enumerate() {
            for (count, end) in edges[first..].iter().enumerate() {
                assert_eq!(super::chars(&text[*start..*end]), count);
            }
        }
    }
}
