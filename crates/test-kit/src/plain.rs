//! Our regexes and their options, restated for the `regex` crate.

use std::borrow::Cow;
use std::sync::{Arc, LazyLock, OnceLock};

use arrow::error::{ArrowError, Result};
use regex::{Captures, Regex, RegexBuilder};

use crate::Options;

/// A regex of the `regex` crate that means what one of ours does.
///
/// That crate has no `dollar_before_final_newline`. For it, a second regex sees a row's final `\n`
/// as `\r`, and takes `\r` as the line terminator: its `(?m:$)` is then the lenient `$`, and its
/// CRLF mode is the multi-line one. That is exact for a row that holds no `\r`, unless the pattern
/// nests classes, or turns `m` or `s` on or off other than by `(?m:^)` and `(?m:$)`.
#[derive(Clone)]
pub(crate) struct Plain {
    pub regex: Regex,
    /// The second regex, as text and compiled. Few rows need it.
    lenient: Option<Arc<(String, OnceLock<Regex>)>>,
    /// `is_match` can miss a match that `find` has, where an empty one may lie inside a character.
    needs_find: bool,
}

impl Plain {
    pub(crate) fn new(pattern: &str, options: &Options, anchor: &str) -> Result<Self> {
        let (flags, pattern) = (options.text("flags"), restate(pattern, options.is_set("ascii")));
        let whole = |pattern: &str| match (anchor, flags) {
            ("", "") => pattern.to_owned(),
            ("", _) => format!("(?{flags}){pattern}"),
            // The line break ends a comment.
            _ => format!("{anchor}(?{flags}:{pattern}(?x)\n)"),
        };
        let is_lenient = options.is_set("dollar_before_final_newline") && pattern.contains('$');
        let lenient = || Arc::new((whole(&with_marked_newline(&pattern, flags)), OnceLock::new()));
        Ok(Self {
            regex: compile(&whole(&pattern), b'\n')?,
            lenient: is_lenient.then(lenient),
            needs_find: pattern.contains("-u")
                && (pattern.contains(r"\B") || pattern.contains("-half")),
        })
    }

    /// The regex to search the row by, and the text to search. Positions in it are the row's.
    pub(crate) fn on<'a>(&self, row: &'a str) -> (&Regex, Cow<'a, str>) {
        match self.lenient.as_deref().zip(row.strip_suffix('\n')) {
            Some(((pattern, regex), body)) => {
                let compile = || compile(pattern, b'\r').expect("it differs little from the first");
                (regex.get_or_init(compile), format!("{body}\r").into())
            }
            None => (&self.regex, row.into()),
        }
    }

    pub(crate) fn is_match(&self, row: &str) -> bool {
        let (regex, text) = self.on(row);
        if self.needs_find { regex.find(&text).is_some() } else { regex.is_match(&text) }
    }
}

fn compile(pattern: &str, line_terminator: u8) -> Result<Regex> {
    let regex =
        RegexBuilder::new(pattern).line_terminator(line_terminator).size_limit(1 << 28).build();
    regex.map_err(|error| ArrowError::ExternalError(error.into()))
}

/// Writes out `\Z`, and for `ascii` the classes: `(?-u)` would make `.` match single bytes too.
fn restate(pattern: &str, is_ascii: bool) -> Cow<'_, str> {
    static ESCAPE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?s)\\b\{[a-z-]+\}|\\.").expect("it is valid"));
    ESCAPE.replace_all(pattern, |found: &Captures| match &found[0][1..] {
        "Z" => r"\z".into(),
        _ if !is_ascii => found[0].to_owned(),
        "d" => "[0-9]".into(),
        "D" => "[^0-9]".into(),
        "w" => "[0-9A-Za-z_]".into(),
        "W" => "[^0-9A-Za-z_]".into(),
        "s" => r"[\t-\r\x20]".into(),
        "S" => r"[^\t-\r\x20]".into(),
        edge if edge.starts_with(['b', 'B']) => format!(r"(?-u:\{edge})"),
        _ => found[0].to_owned(),
    })
}

/// The pattern for rows whose final `\n` is written `\r`.
fn with_marked_newline<'a>(pattern: &'a str, flags: &str) -> Cow<'a, str> {
    static PART: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?s)\\.|\[\^?\]?(?:\\.|[^\]])*\]|\(\?m:[$^]\)|[$^.]").expect("it is valid")
    });
    PART.replace_all(pattern, |found: &Captures| match (&found[0], flags.contains('m')) {
        ("(?m:$)", _) | ("$", true) => "(?mR:$)".into(),
        ("(?m:^)", _) | ("^", true) => "(?mR:^)".into(),
        ("$", false) => "(?m:$)".into(),
        (".", _) if !flags.contains('s') => r"[^\n\r]".into(),
        (other, _) => other.replace(r"\n", r"[\n\r]"),
    })
}
