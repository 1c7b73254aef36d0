//! DataFusion's patterns, flags and templates in the library's terms.
//!
//! `None` means that DataFusion keeps the call, whether to answer it or to report its own error.

use std::sync::LazyLock;

use gpu_arrow_strings::{MatchOptions, Regex};
use regex_syntax::hir::{Hir, HirKind, Look};

use crate::kernel::Kernel;

pub(crate) fn regex(pattern: &str, flags: Option<&str>) -> Option<Regex> {
    // Empty flags give `(?)`, which fails below: DataFusion's versions disagree about them.
    let pattern = flags.map_or_else(|| pattern.to_owned(), |flags| format!("(?{flags}){pattern}"));
    // The library accepts a little more than DataFusion does, such as `\Z`.
    regex_syntax::parse(&pattern).ok()?;
    Regex::new(&pattern).ok()
}

/// DataFusion asks `regex`'s `is_match`, which can lose a match that is under way when it meets
/// an empty one inside a character: it finds no `_\pLa|(?-u:\B)` in `_Σa`, and the library does.
pub(crate) fn is_match(pattern: &str, flags: Option<&str>) -> Option<Kernel> {
    const HOLD_INSIDE_A_CHARACTER: [Look; 3] =
        [Look::WordAsciiNegate, Look::WordStartHalfAscii, Look::WordEndHalfAscii];
    let regex = regex(pattern, flags)?;
    let hir = regex_syntax::parse(regex.as_str()).ok()?;
    let looks = hir.properties().look_set();
    // A part that can never match leaves the least length unknown.
    let can_split_a_character = hir.properties().minimum_len().is_none_or(|least| least == 0)
        && HOLD_INSIDE_A_CHARACTER.iter().any(|look| looks.contains(*look));
    (!can_split_a_character).then_some(Kernel::IsMatch(regex))
}

pub(crate) fn regexp_replace(pattern: &str, template: &str, flags: Option<&str>) -> Option<Kernel> {
    static GROUP: LazyLock<regex::Regex> =
        LazyLock::new(|| regex::Regex::new(r"\\{1,2}(\d+)").expect("the pattern is valid"));
    let template = GROUP.replace_all(template, "$${$1}").into_owned();

    let global = flags.is_some_and(|flags| flags.contains('g'));
    let flags = flags.filter(|flags| *flags != "g").map(|flags| flags.replace('g', ""));
    let regex = regex(pattern, flags.as_deref())?;
    if global {
        return Some(Kernel::ReplaceMatches(regex, template, MatchOptions::default()));
    }
    if template == "${1}" && shortcut_changes_answer(regex.as_str()) {
        return None;
    }
    Some(Kernel::ReplaceMatches(regex, template, MatchOptions::default().with_max(1)))
}

/// DataFusion takes any pattern spelled `^...` and `....*$` to span the row, and returns the group
/// alone. That is not what a replacement gives for one such as `^a|(b).*$`.
fn shortcut_changes_answer(pattern: &str) -> bool {
    const TAIL: &str = ".*$";
    let parts = |pattern| match regex_syntax::parse(pattern).map(Hir::into_kind) {
        Ok(HirKind::Concat(parts)) => parts,
        _ => Vec::new(),
    };
    let spans_row = |whole: Vec<Hir>| {
        whole.starts_with(&[Hir::look(Look::Start)]) && whole.ends_with(&parts(TAIL))
    };
    pattern.starts_with('^') && pattern.ends_with(TAIL) && !spans_row(parts(pattern))
}
