//! Checks a row of JSON, and finds the values at some paths.
//!
//! serde_json and its kin cannot serve here. They refuse `NaN` or half a surrogate pair, which Python
//! writes and reads.

use super::escapes::{escape, spells};
use super::paths::{NONE, Node, Paths};

/// A value as it stands in its row. A string is without its quotation marks.
#[derive(Clone, Copy)]
pub(super) struct Found {
    pub start: usize,
    pub end: usize,
    pub has_escapes: bool,
}

pub(super) struct Parser<'a> {
    paths: &'a Paths,
    /// For each slot, of the latest row.
    pub found: Vec<Option<Found>>,
    /// The bracket that each open container waits for.
    closers: Vec<u8>,
}

impl<'a> Parser<'a> {
    pub(super) fn new(paths: &'a Paths) -> Self {
        Self { paths, found: vec![None; paths.slot_count()], closers: Vec::new() }
    }

    /// An error has the byte at which the row ceases to be JSON.
    pub(super) fn parse(&mut self, row: &str) -> Result<(), usize> {
        let mut reader = Reader { bytes: row.as_bytes(), at: 0 };
        self.closers.clear();
        self.walk(row, &mut reader).ok_or(reader.at)
    }

    /// The twin of `parse` in `json.cu`, with no limit of depth.
    fn walk(&mut self, row: &str, reader: &mut Reader) -> Option<()> {
        let (paths, closers) = (self.paths, &mut self.closers);
        // The innermost open container that lies on a path is `node`, at the depth `matched`. If it is
        // an array, `index` counts its items. `next` is the node of the value to come.
        let (mut matched, mut node, mut index, mut next) = (0, 0, 0, Some(0));
        loop {
            let first = reader.peek_past_space();
            let mut is_opening = matches!(first, b'{' | b'[');
            let value =
                if first == b'"' { reader.string()? } else { reader.other_value(is_opening)? };
            if is_opening {
                closers.push(if first == b'{' { b'}' } else { b']' });
            }
            if let Some(place) = next {
                let Node { first_slot, slots_end, is_wanted, .. } = paths.nodes[place];
                // Of equal keys the last wins, with all that is beneath it.
                self.found[first_slot as usize..slots_end as usize].fill(None);
                self.found[first_slot as usize] =
                    Some(value).filter(|_| is_wanted && first != b'n');
                if is_opening {
                    (matched, node, index) = (closers.len(), place, 0);
                }
            }

            let closer = loop {
                let byte = reader.peek_past_space();
                match closers.last() {
                    None => return (reader.at == row.len()).then_some(()),
                    Some(closer) if *closer != byte => break *closer,
                    Some(_) => reader.at += 1,
                }
                if matched == closers.len() {
                    let closed = &paths.nodes[node];
                    if let Some(own) = &mut self.found[closed.first_slot as usize]
                        && closed.is_wanted
                    {
                        own.end = reader.at;
                    }
                    (matched, node, index) =
                        (matched - 1, closed.parent as usize, closed.step.into());
                }
                (_, is_opening) = (closers.pop(), false);
            };
            let is_on_a_path = matched == closers.len();
            if !is_opening {
                reader.expect(b',')?;
                index += u64::from(is_on_a_path);
            }

            next = if closer == b'}' {
                let key = reader.key()?;
                let inside = &row[key.start..key.end];
                let is_own =
                    |own: &str| if key.has_escapes { spells(inside, own) } else { inside == own };
                is_on_a_path
                    .then(|| paths.child(node, |own| paths.key(own).is_some_and(is_own)))
                    .flatten()
            } else {
                let is_it = |own: &Node| own.key_bytes == NONE && u64::from(own.step) == index;
                is_on_a_path.then(|| paths.child(node, is_it)).flatten()
            };
        }
    }
}

struct Reader<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl Reader<'_> {
    /// It gives 0 at the end, which is valid nowhere.
    #[inline]
    fn peek(&self) -> u8 {
        self.bytes.get(self.at).copied().unwrap_or(0)
    }

    #[inline]
    fn peek_past_space(&mut self) -> u8 {
        while matches!(self.peek(), b' ' | b'\n' | b'\t' | b'\r') {
            self.at += 1;
        }
        self.peek()
    }

    #[inline]
    fn expect(&mut self, byte: u8) -> Option<()> {
        (self.peek() == byte).then(|| self.at += 1)
    }

    /// With the colon after it.
    #[inline]
    fn key(&mut self) -> Option<Found> {
        self.peek_past_space();
        let key = self.string()?;
        self.peek_past_space();
        self.expect(b':').map(|()| key)
    }

    #[inline]
    fn string(&mut self) -> Option<Found> {
        self.expect(b'"')?;
        let (start, mut has_escapes) = (self.at, false);
        loop {
            self.pass_plain_text();
            if self.peek() != b'\\' {
                return self.expect(b'"').map(|()| Found { start, end: self.at - 1, has_escapes });
            }
            while self.peek() == b'\\' {
                (self.at, has_escapes) = (self.at + escape(&self.bytes[self.at..])?.1, true);
            }
        }
    }

    /// Up to a quotation mark, a backslash or a control character, eight bytes at a time.
    #[inline]
    fn pass_plain_text(&mut self) {
        const EACH: u64 = u64::MAX / 255;
        while let Some(eight) = self.bytes[self.at..].first_chunk() {
            let word = u64::from_le_bytes(*eight);
            // A borrow can only set a flag above one that is right.
            let under = |word: u64, limit: u64| word.wrapping_sub(limit * EACH);
            let equal = |byte: u8| under(word ^ (u64::from(byte) * EACH), 1);
            let flags = (equal(b'"') | equal(b'\\') | under(word, 0x20)) & !word & (0x80 * EACH);
            if flags != 0 {
                self.at += flags.trailing_zeros() as usize / 8;
                return;
            }
            self.at += 8;
        }
        while !matches!(self.peek(), b'"' | b'\\' | ..0x20) {
            self.at += 1;
        }
    }

    /// A number, a word, or just the bracket that opens a container.
    #[inline]
    fn other_value(&mut self, is_opening: bool) -> Option<Found> {
        let start = self.at;
        match self.peek() {
            _ if is_opening => self.at += 1,
            b't' => self.word(b"true")?,
            b'f' => self.word(b"false")?,
            b'n' => self.word(b"null")?,
            b'N' => self.word(b"NaN")?,
            _ => self.number()?,
        }
        Some(Found { start, end: self.at, has_escapes: false })
    }

    #[inline]
    fn word(&mut self, word: &[u8]) -> Option<()> {
        self.bytes[self.at..].starts_with(word).then(|| self.at += word.len())
    }

    fn number(&mut self) -> Option<()> {
        self.expect(b'-');
        if self.peek() == b'I' {
            return self.word(b"Infinity");
        }
        self.expect(b'0').or_else(|| self.digits())?;
        if self.expect(b'.').is_some() {
            self.digits()?;
        }
        if self.expect(b'e').or_else(|| self.expect(b'E')).is_some() {
            self.expect(b'+').or_else(|| self.expect(b'-'));
            self.digits()?;
        }
        Some(())
    }

    #[inline]
    fn digits(&mut self) -> Option<()> {
        let count = self.bytes[self.at..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        (count > 0).then(|| self.at += count)
    }
}
