//! Replacement text, cut into fixed pieces and references to groups.

use std::fmt;
use std::ops::Range;

use super::{Pattern, excerpt};
use crate::error::Error;
use crate::error::{Result, invalid};

#[derive(Clone, Debug, Hash, PartialEq, Eq)]
pub(crate) enum Piece {
    /// A range of [`Template::text`].
    Text(Range<usize>),
    Group(usize),
}

#[derive(Clone, Debug, Hash, PartialEq)]
pub(crate) struct Template {
    pub text: String,
    pub pieces: Vec<Piece>,
}

impl Template {
    pub(crate) fn verbatim(text: &str) -> Self {
        let pieces = (!text.is_empty()).then_some(Piece::Text(0..text.len()));
        Self { text: text.to_owned(), pieces: pieces.into_iter().collect() }
    }

    /// Reads `$1`, `${name}` and `$$` as the `regex` crate does, and `${}` as no text.
    ///
    /// That crate deletes a group that the pattern lacks, and writes out the `\1` of other
    /// dialects. Their author wanted neither, so both are refused.
    pub(crate) fn parse(replacement: &str, pattern: &Pattern) -> Result<Self> {
        let (mut template, mut rest) = (Self::verbatim(""), replacement);
        while let Some(at) = rest.find(['$', '\\']) {
            template.push_text(&rest[..at]);
            let (mark, after) = rest[at..].split_at(1);
            rest = after;
            if mark == "\\" {
                foreign_group(after).map_or(Ok(()), Err)?;
                template.push_text(mark);
            } else if let Some((name, after)) = group_name(after) {
                if !name.is_empty() {
                    template.pieces.push(Piece::Group(group_number(name, pattern)?));
                }
                rest = after;
            } else {
                template.push_text(mark);
                rest = after.strip_prefix('$').unwrap_or(after);
            }
        }
        template.push_text(rest);
        Ok(template)
    }

    fn push_text(&mut self, text: &str) {
        let start = self.text.len();
        self.text.push_str(text);
        match self.pieces.last_mut() {
            Some(Piece::Text(range)) => range.end = self.text.len(),
            _ if text.is_empty() => {}
            _ => self.pieces.push(Piece::Text(start..self.text.len())),
        }
    }

    /// Its text, if it mentions no group.
    #[cfg(feature = "cuda")]
    pub(crate) fn as_fixed(&self) -> Option<&str> {
        self.pieces.iter().all(|piece| matches!(piece, Piece::Text(_))).then_some(&self.text)
    }

    /// The groups that it mentions, other than the whole match, in order and once each.
    pub(crate) fn groups(&self) -> Vec<usize> {
        let group = |piece: &Piece| match piece {
            Piece::Group(group @ 1..) => Some(*group),
            _ => None,
        };
        let mut groups: Vec<usize> = self.pieces.iter().filter_map(group).collect();
        groups.sort_unstable();
        groups.dedup();
        groups
    }
}

/// The name at the start of what follows a `$`, and the text after it.
fn group_name(text: &str) -> Option<(&str, &str)> {
    if let Some(braced) = text.strip_prefix('{') {
        // An unclosed brace is plain text, and looking no further keeps many of them linear.
        let end = braced.find(['}', '{'])?;
        return Some((&braced[..end], braced[end..].strip_prefix('}')?));
    }
    let length = text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len());
    (length > 0).then(|| text.split_at(length))
}

fn group_number(name: &str, pattern: &Pattern) -> Result<usize> {
    let groups = pattern.groups();
    let known = |name: &str| match name.parse::<usize>() {
        Ok(number) => (number < groups.len()).then_some(number),
        Err(_) => groups.number_of(name),
    };
    known(name).ok_or_else(|| {
        let name = excerpt(name);
        let mut cuts = name.char_indices().rev().map(|(at, _)| name.split_at(at));
        let group = match cuts.find(|(start, _)| known(start).is_some()) {
            Some((start, rest)) => format!("Write ${{{start}}}{rest} for that group and then text"),
            None => format!("Its groups are ${{0}} to ${{{}}}", groups.len() - 1),
        };
        invalid(format!(
            "the replacement names the group {name:?}, which the pattern lacks. {group}; \
             write $${name} for the plain text ${name}"
        ))
    })
}

/// The error for what follows a backslash, if it names a group as Python and sed do.
fn foreign_group(text: &str) -> Option<Error> {
    let (written, name) = match text.strip_prefix("g<") {
        Some(rest) => {
            let name = rest.split('>').next().unwrap_or(rest);
            (format!("g<{}>", excerpt(name)), excerpt(name))
        }
        None => {
            let digits = text.split(|c: char| !c.is_ascii_digit()).next();
            let digits = excerpt(digits.filter(|digits| !digits.is_empty())?);
            (digits.clone(), digits)
        }
    };
    Some(invalid(format!(
        "the replacement has \\{written}, which is no group here. Write ${{{name}}} for the group; \
         write \\${{}}{written} for the plain text \\{written}"
    )))
}

impl fmt::Display for Template {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let piece = |piece: &Piece| match piece {
            Piece::Text(range) => self.text[range.clone()].replace('$', "$$"),
            Piece::Group(group) => format!("${{{group}}}"),
        };
        write!(f, "{:?}", self.pieces.iter().map(piece).collect::<String>())
    }
}
