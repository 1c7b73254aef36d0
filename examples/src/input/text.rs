//! Text files, a row a line.

use std::io::{BufRead, Read};
use std::iter;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use arrow::array::{ArrayBuilder, ArrayRef, StringBuilder};

use super::BATCH_BYTES;

/// A batch with one such line still fits 32-bit offsets.
const MAX_LINE_BYTES: usize = 1 << 30;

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
        let length = limited.read_until(b'\n', &mut self.buffer)?;
        ensure!(length <= MAX_LINE_BYTES, "line {number} is longer than 1 GiB");
        let line =
            str::from_utf8(&self.buffer).with_context(|| format!("line {number} is not UTF-8"))?;
        ensure!(
            number > 1 || line.ends_with('\n') || !line.contains('\r'),
            "line 1 holds CR, and the file has no LF: save it with LF or CRLF line ends"
        );
        let line = line.strip_prefix('\u{feff}').filter(|_| number == 1).unwrap_or(line);
        Ok(line.lines().next().map(|text| (number, text)))
    }
}

pub(super) fn batches(source: impl BufRead) -> impl Iterator<Item = Result<ArrayRef>> {
    let mut lines = Lines::new(source);
    let mut next_batch = move || {
        let mut rows = StringBuilder::new();
        while rows.values_slice().len() + size_of_val(rows.offsets_slice()) < BATCH_BYTES
            && let Some((_, line)) = lines.next_line()?
        {
            rows.append_value(line);
        }
        Ok((!rows.is_empty()).then(|| Arc::new(rows.finish()) as ArrayRef))
    };
    iter::from_fn(move || next_batch().transpose())
}
