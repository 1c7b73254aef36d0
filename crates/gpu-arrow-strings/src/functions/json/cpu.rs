//! The values at some paths, on the host.

use arrow_array::ArrayRef;

use super::escapes::parts;
use super::parser::{Found, Parser};
use super::paths::Paths;
use crate::column::operands::OnCpu;
use crate::column::texts::Texts;
use crate::error::{Error, ErrorKind, Result, excerpt};
use crate::process::interrupt::Pace;

/// A column for each path.
pub(super) fn extract(call: &OnCpu, paths: &Paths, is_strict: bool) -> Result<Vec<ArrayRef>> {
    let (rows, mut parser, mut pace) = (call.text(), Parser::new(paths), Pace::new());
    let slots = (0..paths.slot_count()).map(|_| Texts::in_layout(rows.layout(), call, 0));
    let mut slots = Vec::from_iter(slots);
    for row in (0..call.rows).map(|row| rows.get(row)) {
        let row = match row.filter(|row| pace.allows(row.len())).map(|row| (row, parser.parse(row)))
        {
            Some((row, Err(at))) if is_strict => return Err(refusal(row, at)),
            Some((row, Ok(()))) => Some(row),
            _ => None,
        };
        for (texts, found) in slots.iter_mut().zip(&parser.found) {
            let value = row.zip(*found).map(|(row, found)| push_value(texts, row, found));
            texts.end_string(value.is_some());
        }
    }
    let slots = slots.into_iter().map(Texts::finish).collect::<Result<Vec<_>>>()?;
    Ok(paths.slots.iter().map(|slot| slots[*slot].clone()).collect())
}

fn push_value(texts: &mut Texts, row: &str, Found { start, end, has_escapes }: Found) {
    if !has_escapes {
        return texts.push(&row[start..end]);
    }
    for (plain, escaped) in parts(&row[start..end]) {
        if !plain.is_empty() {
            texts.push(plain);
        }
        if let Some(meant) = escaped {
            texts.push_char(meant.unwrap_or(char::REPLACEMENT_CHARACTER));
        }
    }
}

fn refusal(row: &str, at: usize) -> Error {
    let cause = match row[at..].chars().next() {
        None => "it ends too soon".into(),
        Some('\\') => format!("the escape at byte {at} is wrong"),
        Some(c) => format!("{c:?} cannot stand at byte {at}"),
    };
    Error::of_a_row(ErrorKind::Value, format!("{:?} is not JSON: {cause}", excerpt(row, 200)))
}
