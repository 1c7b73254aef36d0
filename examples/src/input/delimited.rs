//! One column of a CSV or TSV file.
//!
//! Arrow's reader uses the same parser, but hides the bytes that a field came from. So it cannot
//! tell an unclosed quote from a long field, nor a line of spaces from a short record.

use std::io::BufRead;
use std::iter;

use anyhow::{Context, Result, bail, ensure};
use csv_core::{ReadFieldResult, Reader, ReaderBuilder};

use super::Column;
use super::text::{MAX_LINE_BYTES, abridged, at_line, strings};

/// Parses the value of `--delimiter`.
pub(super) fn delimiter(argument: &str) -> Result<u8> {
    match argument.as_bytes() {
        br"\t" => Ok(b'\t'),
        [byte] if !b"\"\r\n".contains(byte) => Ok(*byte),
        _ => bail!("it must be one ASCII character other than a quote or a line break, or \\t"),
    }
}

pub(super) fn column(
    source: impl BufRead + Send + 'static,
    name: &str,
    delimiter: u8,
    quoting: bool,
) -> Result<Column> {
    let mut records = Records::new(source, delimiter, quoting);
    let mut header = Vec::new();
    records.skip_line_breaks()?;
    records.next(|_, field| header.push(String::from_utf8_lossy(field).into_owned()))?;
    // Spark writes an empty part without a header.
    let wanted = if header.is_empty() { 0 } else { position(&header, name, delimiter)? };

    let mut value = Vec::new();
    Ok(strings(move |rows| {
        let line = loop {
            if let Some(blank) = records.skip_line_breaks()? {
                ensure!(
                    header.len() > 1,
                    "line {blank} is blank, which in a file of one column may or may not be a \
                     row: remove it, or write \"\" for an empty string"
                );
            }
            let line = records.line;
            let fields = records.next(|index, field| {
                if index == wanted {
                    field.clone_into(&mut value);
                }
            })?;
            match fields {
                0 => return Ok(None),
                _ if fields == header.len() => break line,
                // A line of spaces is blank, but `""` and `" "` are records.
                1 if records.raw.trim_ascii().is_empty() => {}
                _ => bail!("the header has {} fields, but line {line} has {fields}", header.len()),
            }
        };
        let text = str::from_utf8(&value)
            .with_context(|| format!("line {line} is not UTF-8; save the file as UTF-8"))?;
        rows.append_value(text);
        Ok(Some(()))
    }))
}

/// The title that equals `name` or, failing that, differs only in case and the spaces around it.
fn position(header: &[String], name: &str, delimiter: u8) -> Result<usize> {
    let named = |form: fn(&str) -> String| {
        Vec::from_iter((0..header.len()).filter(|&index| form(&header[index]) == form(name)))
    };
    let exact = named(str::to_owned);
    if let [index] = exact[..] {
        return Ok(index);
    }
    match named(|title| title.trim().to_lowercase())[..] {
        [index] if index > 0 && header[1..].iter().all(|title| title.starts_with(' ')) => bail!(
            "a space follows each separator, and would be part of every row: \
             remove those spaces, or keep them with --column {:?}",
            header[index]
        ),
        [index] => Ok(index),
        [] => bail!(
            "there is no column {name:?}; the first line, split at {:?}, names {:?}. \
             That line must be the header, and --delimiter sets another separator, such as ';'",
            char::from(delimiter),
            Vec::from_iter(header.iter().map(|title| abridged(title))),
        ),
        _ => bail!("several columns are named {name:?}, so rename one"),
    }
}

/// `csv_core` accepts any input, and would let an unclosed quote swallow the rows after it. So each
/// field is compared with the bytes that it came from.
struct Records<R> {
    source: R,
    parser: Reader,
    quoting: bool,
    /// The last field as the file has it.
    raw: Vec<u8>,
    field: Vec<u8>,
    line: u64,
    after_cr: bool,
}

impl<R: BufRead> Records<R> {
    fn new(source: R, delimiter: u8, quoting: bool) -> Self {
        let parser = ReaderBuilder::new().delimiter(delimiter).quoting(quoting).build();
        Self { source, parser, quoting, raw: vec![], field: vec![], line: 1, after_cr: false }
    }

    /// Gives each field of the next record to `visit`, with its position, and returns how many
    /// there were. That is 0 at the end of the file.
    fn next(&mut self, mut visit: impl FnMut(usize, &[u8])) -> Result<usize> {
        let mut fields = 0;
        while let Some((length, ends_record)) = self.read_field()? {
            visit(fields, &self.field[..length]);
            fields += 1;
            if ends_record {
                break;
            }
        }
        Ok(fields)
    }

    /// Moves to the start of the next record, and returns the first blank line on the way.
    fn skip_line_breaks(&mut self) -> Result<Option<u64>> {
        let first = self.line;
        while let [byte @ (b'\r' | b'\n'), ..] =
            *self.source.fill_buf().with_context(|| at_line(self.line))?
        {
            self.line += line_breaks(&[byte], &mut self.after_cr);
            self.source.consume(1);
        }
        Ok((self.line > first).then_some(first))
    }

    /// The length of the next field in `self.field`, and whether it is the last of its record.
    fn read_field(&mut self) -> Result<Option<(usize, bool)>> {
        let (line, mut length) = (self.line, 0);
        self.raw.clear();
        loop {
            let input = self.source.fill_buf().with_context(|| at_line(self.line))?;
            let missing = (length + input.len() + 1).saturating_sub(self.field.len());
            self.field.extend(iter::repeat_n(0, missing));
            let (outcome, read, written) = self.parser.read_field(input, &mut self.field[length..]);
            self.raw.extend_from_slice(&input[..read]);
            self.source.consume(read);
            length += written;
            ensure!(length <= MAX_LINE_BYTES, "the field at line {line} is longer than 1 GiB");
            match outcome {
                ReadFieldResult::InputEmpty | ReadFieldResult::OutputFull => {}
                ReadFieldResult::End => return Ok(None),
                ReadFieldResult::Field { record_end } => {
                    // Unless the file ends here, the last byte is a delimiter or a line break.
                    let raw = &self.raw[..self.raw.len() - usize::from(read > 0)];
                    ensure!(
                        !self.quoting || is_well_quoted(raw, &self.field[..length]),
                        "a field at line {line} begins with a quote but does not end with its \
                         match; if quotes are ordinary characters here, give --no-quotes"
                    );
                    self.line += line_breaks(&self.raw, &mut self.after_cr);
                    return Ok(Some((length, record_end)));
                }
            }
        }
    }
}

fn is_well_quoted(raw: &[u8], field: &[u8]) -> bool {
    let quotes = |bytes: &[u8]| bytes.iter().filter(|&&byte| byte == b'"').count();
    !raw.starts_with(b"\"") || (raw.ends_with(b"\"") && quotes(raw) == 2 + 2 * quotes(field))
}

/// Counts LF, CR and CRLF, which may straddle two calls.
fn line_breaks(bytes: &[u8], after_cr: &mut bool) -> u64 {
    let mut count = 0;
    for &byte in bytes {
        count += u64::from(byte == b'\r' || (byte == b'\n' && !*after_cr));
        *after_cr = byte == b'\r';
    }
    count
}
