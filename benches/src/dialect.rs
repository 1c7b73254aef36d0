//! From libcudf's patterns and replacements to ours.

use std::sync::LazyLock;

use anyhow::{Result, bail, ensure};
use regex::{Captures, Regex};

/// Our flags for libcudf's, and whether they ask for the `ascii` option.
pub(crate) fn flags(flags: &str) -> Result<(String, bool)> {
    if let Some(flag) = flags.chars().find(|flag| !"imsa".contains(*flag)) {
        bail!("unknown flag {flag:?}: use i, m, s or a");
    }
    Ok((flags.replace('a', ""), flags.contains('a')))
}

/// With `backrefs`, `\1` and `${1}` are groups. Every other `$` is text.
pub(crate) fn replacement(text: &str, backrefs: bool) -> String {
    static SPECIAL: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\\([0-9]+)|\$\{([0-9]+)\}|\$").expect("valid"));
    if !backrefs {
        return text.replace('$', "$$");
    }
    let rewrite = |special: &Captures| match special.get(1).or(special.get(2)) {
        Some(group) => format!("${{{}}}", group.as_str()),
        None => "$$".to_owned(),
    };
    SPECIAL.replace_all(text, rewrite).into_owned()
}

/// Rewrites a `LIKE` pattern whose escape character is `escape`, or none, to use `\`.
pub(crate) fn like(pattern: &str, escape: &str) -> Result<String> {
    ensure!(escape.chars().count() <= 1, "escape is {escape:?}: use one character");
    let mut rewritten = String::new();
    let mut chars = pattern.chars();
    while let Some(c) = chars.next() {
        match c {
            c if escape.starts_with(c) => rewritten.extend(['\\', chars.next().unwrap_or(c)]),
            '\\' => rewritten.push_str(r"\\"),
            c => rewritten.push(c),
        }
    }
    Ok(rewritten)
}
