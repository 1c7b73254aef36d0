//! The escapes of JSON's strings.

/// What the escape at the start of `text` stands for, and its length. That is no character for half a
/// surrogate pair. `None` if it is no escape.
#[inline]
pub(super) fn escape(text: &[u8]) -> Option<(Option<char>, usize)> {
    let meant = match *text.get(1)? {
        b'u' => return by_number(text),
        b'n' => '\n',
        b't' => '\t',
        b'r' => '\r',
        b'b' => '\x08',
        b'f' => '\x0C',
        own @ (b'"' | b'\\' | b'/') => own.into(),
        _ => return None,
    };
    Some((Some(meant), 2))
}

#[inline]
fn by_number(text: &[u8]) -> Option<(Option<char>, usize)> {
    let first = number(text)?;
    if (0xD800..0xDC00).contains(&first)
        && let Some(second @ 0xDC00..0xE000) = number(&text[6..])
    {
        return Some((char::from_u32(0x10000 + ((first & 1023) << 10 | second & 1023)), 12));
    }
    Some((char::from_u32(first), 6))
}

#[inline]
fn number(text: &[u8]) -> Option<u32> {
    /// What is no digit has all its bits set, which no shift below hides.
    static DIGITS: [i8; 256] = {
        let (mut digits, mut byte) = ([-1; 256], 0);
        while byte < 128 {
            if let Some(digit) = (byte as u8 as char).to_digit(16) {
                digits[byte] = digit as i8;
            }
            byte += 1;
        }
        digits
    };
    let [b'\\', b'u', digits @ ..] = text.first_chunk::<6>()? else { return None };
    digits
        .iter()
        .fold(0, |all, digit| all << 4 | i32::from(DIGITS[usize::from(*digit)]))
        .try_into()
        .ok()
}

/// The inside of a valid string, as stretches of plain text, each with what the escape after it stands
/// for, as in [`escape`]. The last has no escape.
#[inline]
pub(super) fn parts(inside: &str) -> impl Iterator<Item = (&str, Option<Option<char>>)> {
    let mut rest = Some(inside);
    std::iter::from_fn(move || {
        let text = rest.take()?;
        let at =
            if text.starts_with('\\') { Some(0) } else { memchr::memchr(b'\\', text.as_bytes()) };
        let Some(at) = at else { return Some((text, None)) };
        let (meant, length) = escape(&text.as_bytes()[at..])?;
        rest = Some(&text[at + length..]);
        Some((&text[..at], Some(meant)))
    })
}

/// Whether the inside of a valid string stands for `text`.
pub(super) fn spells(inside: &str, text: &str) -> bool {
    let rest = parts(inside).try_fold(text, |rest, (plain, escaped)| {
        let rest = rest.strip_prefix(plain)?;
        escaped.map_or(Some(rest), |meant| rest.strip_prefix(meant?))
    });
    rest == Some("")
}
