//! Syntax errors that show their place. regex-syntax's own messages quote the whole pattern.

use std::fmt::Display;

use regex_syntax::{ast, hir};

use crate::error::Error;
use crate::error::invalid;

/// The characters shown on each side of the place where a fault starts.
const CONTEXT: usize = 40;

pub(super) fn from_parser(pattern: &str, error: &ast::Error) -> Error {
    let (before, rest) = pattern.split_at(error.span().start.offset);
    let opens_group = *error.kind() == ast::ErrorKind::FlagUnrecognized && before.ends_with("(?");
    // To the parser, these constructs of other dialects are unknown flags.
    let cause: &dyn Display = match rest.as_bytes() {
        [b'>', ..] if opens_group => &"atomic groups, (?>...), are not supported",
        [b'(', ..] if opens_group => &"conditional groups, (?(...)...), are not supported",
        [b'#', ..] if opens_group => &"comment groups, (?#...), are not supported",
        [b'P', b'=', ..] if opens_group => &"backreferences are not supported",
        _ => error.kind(),
    };
    describe(pattern, error.span(), cause)
}

pub(super) fn from_translator(pattern: &str, error: &hir::Error) -> Error {
    describe(pattern, error.span(), error.kind())
}

pub(super) fn describe(pattern: &str, span: &ast::Span, cause: &dyn Display) -> Error {
    let start = pattern[..span.start.offset].chars().count();
    let width = pattern[span.start.offset..span.end.offset].chars().count().clamp(1, CONTEXT);
    let skipped = start.saturating_sub(CONTEXT);
    let mut chars = pattern.chars().skip(skipped).map(|c| if c.is_control() { ' ' } else { c });
    let excerpt: String = chars.by_ref().take(start - skipped + CONTEXT).collect();
    let [head, tail] =
        [skipped > 0, chars.next().is_some()].map(|cut| if cut { "..." } else { "" });
    let (indent, marks) = (" ".repeat(head.len() + start - skipped), "^".repeat(width));
    let ast::Position { line, column, .. } = span.start;
    invalid(format!(
        "regex parse error at line {line}, column {column}:\n    \
         {head}{excerpt}{tail}\n    {indent}{marks}\nerror: {cause}"
    ))
}
