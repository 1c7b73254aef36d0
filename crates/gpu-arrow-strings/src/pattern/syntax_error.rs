//! Syntax errors that show their place. regex-syntax's own messages quote the whole pattern.

use std::fmt::Display;
use std::ops::Range;

use crate::error::{Error, invalid};

/// The characters shown on each side of the place where a fault starts.
const CONTEXT: usize = 40;

pub(super) fn describe(pattern: &str, place: Range<usize>, cause: &dyn Display) -> Error {
    let before = &pattern[..place.start];
    let start = before.chars().count();
    let width = pattern.get(place).map_or(0, |fault| fault.chars().count()).clamp(1, CONTEXT);
    let skipped = start.saturating_sub(CONTEXT);
    let mut chars = pattern.chars().skip(skipped).map(|c| if c.is_control() { ' ' } else { c });
    let excerpt: String = chars.by_ref().take(start - skipped + CONTEXT).collect();
    let [head, tail] =
        [skipped > 0, chars.next().is_some()].map(|cut| if cut { "..." } else { "" });
    let (indent, marks) = (" ".repeat(head.len() + start - skipped), "^".repeat(width));
    let line = before.matches('\n').count() + 1;
    let column = before.chars().rev().take_while(|c| *c != '\n').count() + 1;
    invalid(format!(
        "regex parse error at line {line}, column {column}:\n    \
         {head}{excerpt}{tail}\n    {indent}{marks}\nerror: {cause}"
    ))
}
