//! Text files, a row a line.

use std::io::{BufRead, Read};
use std::iter;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use arrow::array::{ArrayBuilder, ArrayRef, AsArray, Float64Array, StringBuilder};
use arrow::datatypes::DataType;

use super::{BATCH_BYTES, Column};

/// A batch with one such line still fits 32-bit offsets.
pub(super) const MAX_LINE_BYTES: usize = 1 << 30;

/// UTF-8 lines that end in LF, CRLF or the end of the file, after an optional byte-order mark.
pub(crate) struct Lines<R> {
    source: R,
    buffer: Vec<u8>,
    number: u64,
}

impl<R: BufRead> Lines<R> {
    pub(crate) fn new(source: R) -> Self {
        Self { source, buffer: Vec::new(), number: 0 }
    }

    /// The next line's number and text.
    pub(crate) fn next_line(&mut self) -> Result<Option<(u64, &str)>> {
        self.number += 1;
        self.buffer.clear();
        let number = self.number;
        let mut limited = self.source.by_ref().take(MAX_LINE_BYTES as u64 + 1);
        let length =
            limited.read_until(b'\n', &mut self.buffer).with_context(|| at_line(number))?;
        ensure!(length <= MAX_LINE_BYTES, "line {number} is longer than 1 GiB");
        let line = str::from_utf8(&self.buffer)
            .with_context(|| format!("line {number} is not UTF-8; save the file as UTF-8"))?;
        ensure!(
            number > 1 || line.ends_with('\n') || !line.contains('\r'),
            "line 1 holds CR, and the file has no LF: save it with LF or CRLF line ends"
        );
        let line = line.strip_prefix('\u{feff}').filter(|_| number == 1).unwrap_or(line);
        Ok(line.lines().next().map(|text| (number, text)))
    }
}

pub(super) fn column(source: impl BufRead + Send + 'static) -> Column {
    let mut lines = Lines::new(source);
    strings(move |rows| Ok(lines.next_line()?.map(|(_, line)| rows.append_value(line))))
}

/// The rows that `append_row` adds, one a call, until it returns `None`.
pub(super) fn strings(
    mut append_row: impl FnMut(&mut StringBuilder) -> Result<Option<()>> + Send + 'static,
) -> Column {
    let mut next_batch = move || {
        let mut rows = StringBuilder::new();
        while rows.values_slice().len() + size_of_val(rows.offsets_slice()) < BATCH_BYTES
            && append_row(&mut rows)?.is_some()
        {}
        Ok((!rows.is_empty()).then(|| Arc::new(rows.finish()) as ArrayRef))
    };
    let batches = Box::new(iter::from_fn(move || next_batch().transpose()));
    Column { name: None, data_type: DataType::Utf8, batches }
}

/// A column of CSV or JSON as `any` and `all` take it. An empty string is a null.
pub(super) fn as_numbers(strings: Column) -> Column {
    let mut row = 0u64;
    let mut number = move |text: Option<&str>| {
        row += 1;
        match text.unwrap_or_default().trim() {
            "" => Ok(None),
            text if text.eq_ignore_ascii_case("true") => Ok(Some(1.0)),
            text if text.eq_ignore_ascii_case("false") => Ok(Some(0.0)),
            text => text.parse().map(Some).with_context(|| {
                format!("row {row} holds {:?}, not true, false or a number", abridged(text))
            }),
        }
    };
    let batches = strings.batches.map(move |batch| {
        let numbers: Result<Float64Array> =
            batch?.as_string::<i32>().iter().map(&mut number).collect();
        Ok(Arc::new(numbers?) as ArrayRef)
    });
    Column { name: None, data_type: DataType::Float64, batches: Box::new(batches) }
}

pub(super) fn at_line(number: u64) -> String {
    format!("at line {number}")
}

/// The start of a file's own text, for a message.
pub(super) fn abridged(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
