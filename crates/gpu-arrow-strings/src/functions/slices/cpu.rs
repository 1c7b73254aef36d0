//! Functions that cut, pad and join rows.

use arrow_array::ArrayRef;

use super::{Pad, Side, Substring, Trim};
use crate::column::layout::with_rows;
use crate::column::operands::OnCpu;
use crate::column::operands::operand_nulls;
use crate::column::texts::{Texts, map_rows};
use crate::error::Result;
use crate::functions::search::cpu::chars;

pub(crate) fn trim(call: &OnCpu, trim: &Trim) -> Result<ArrayRef> {
    let (bytes, set) = (call.text().bytes(), trim.characters());
    let is_trimmed =
        |c: char| if set.len() <= 8 { set.contains(&c) } else { set.binary_search(&c).is_ok() };
    match (trim.side, trim.is_white_space()) {
        (Side::Both, true) => map_rows(call, bytes, |row| Some(row.trim())),
        (Side::Start, true) => map_rows(call, bytes, |row| Some(row.trim_start())),
        (Side::End, true) => map_rows(call, bytes, |row| Some(row.trim_end())),
        (Side::Both, false) => map_rows(call, bytes, |row| Some(row.trim_matches(is_trimmed))),
        (Side::Start, false) => {
            map_rows(call, bytes, |row| Some(row.trim_start_matches(is_trimmed)))
        }
        (Side::End, false) => map_rows(call, bytes, |row| Some(row.trim_end_matches(is_trimmed))),
    }
}

pub(crate) fn substring(
    call: &OnCpu,
    &Substring { start, length }: &Substring,
) -> Result<ArrayRef> {
    /// The bytes of the first `count` characters.
    #[inline]
    fn skip(text: &str, count: usize) -> usize {
        match text.as_bytes().get(..count) {
            None => text.len(),
            Some(bytes) if bytes.is_ascii() => count,
            Some(_) => text.char_indices().nth(count).map_or(text.len(), |(at, _)| at),
        }
    }
    let distance = usize::try_from(start.unsigned_abs()).unwrap_or(usize::MAX);
    map_rows(call, call.text().bytes().min(length.saturating_mul(call.rows)), |row| {
        let rest = match start {
            0.. => &row[skip(row, distance)..],
            _ => &row[row.char_indices().nth_back(distance - 1).map_or(0, |(at, _)| at)..],
        };
        Some(&rest[..skip(rest, length)])
    })
}

pub(crate) fn pad(call: &OnCpu, &Pad { width, at_end, fill }: &Pad) -> Result<ArrayRef> {
    const RUN: usize = 256;
    let (rows, run) = (call.text(), fill.to_string().repeat(RUN));
    // Asked for at once, so that a result that is far too large is refused before any is written.
    let least = (call.rows - rows.array().null_count()).saturating_mul(width);
    let fills = least.saturating_sub(rows.bytes());
    let least = least.saturating_add(fills.saturating_mul(fill.len_utf8() - 1));
    let mut texts = Texts::new(call, least.max(rows.bytes()));
    with_rows!(rows, array => for row in array {
        if let Some(row) = row {
            texts.push(if at_end { row } else { "" });
            texts.push_cycled(&run, width.saturating_sub(chars(row)) * fill.len_utf8());
            texts.push(if at_end { "" } else { row });
        }
        texts.end_string(row.is_some());
    });
    texts.finish()
}

pub(crate) fn concat(call: &OnCpu) -> Result<ArrayRef> {
    let operands = Vec::from_iter(call.operands.iter().map(|operand| (operand, operand.text())));
    let sizes = operands
        .iter()
        .map(|(operand, rows)| rows.bytes() * if operand.is_constant { call.rows } else { 1 });
    let nulls = operand_nulls(call);
    let mut texts = Texts::new(call, if nulls.is_none() { sizes.sum() } else { 0 });
    for row in 0..call.rows {
        let is_valid = nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row));
        if is_valid {
            operands.iter().for_each(|(operand, rows)| texts.push(rows.value(operand.index(row))));
        }
        texts.end_string(is_valid);
    }
    texts.finish()
}
