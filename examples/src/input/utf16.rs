//! UTF-16 as a stream of UTF-8. Bad input is an error, where `encoding_rs_io` would put U+FFFD.

use std::io::{self, BufRead, BufReader, Read};

/// Puts two bytes together, in the file's byte order.
pub(super) type CodeUnit = fn([u8; 2]) -> u16;

pub(super) fn to_utf8(source: impl BufRead, code_unit: CodeUnit) -> impl BufRead {
    BufReader::new(Decoder { source, code_unit, line: 1 })
}

struct Decoder<R> {
    source: R,
    code_unit: CodeUnit,
    line: u64,
}

impl<R: BufRead> Decoder<R> {
    fn next_unit(&mut self) -> io::Result<Option<u16>> {
        let mut bytes = self.source.by_ref().bytes();
        match (bytes.next().transpose()?, bytes.next().transpose()?) {
            (Some(first), Some(second)) => Ok(Some((self.code_unit)([first, second]))),
            (None, _) => Ok(None),
            _ => Err(self.malformed()),
        }
    }

    fn next_char(&mut self) -> io::Result<Option<char>> {
        let Some(first) = self.next_unit()? else { return Ok(None) };
        let second = if char::from_u32(first.into()).is_none() { self.next_unit()? } else { None };
        let decoded = char::decode_utf16([first].into_iter().chain(second)).next();
        decoded.transpose().map_err(|_| self.malformed())
    }

    fn malformed(&self) -> io::Error {
        io::Error::other(format!("line {} is not valid UTF-16", self.line))
    }
}

impl<R: BufRead> Read for Decoder<R> {
    /// The `BufReader` around it always offers room for a whole character.
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut filled = 0;
        while buffer.len() - filled >= char::MAX.len_utf8()
            && let Some(character) = self.next_char()?
        {
            self.line += u64::from(character == '\n');
            filled += character.encode_utf8(&mut buffer[filled..]).len();
        }
        Ok(filled)
    }
}
