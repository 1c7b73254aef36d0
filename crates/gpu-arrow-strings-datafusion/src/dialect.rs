//! DataFusion's patterns, flags, templates and positions in the library's terms.
//!
//! `None` means that DataFusion keeps the call, whether to answer it or to report its own error.

use std::sync::LazyLock;

use gpu_arrow_strings::Regex;
use regex_syntax::ast::parse::Parser;
use regex_syntax::ast::{Ast, Flag, Flags, FlagsItemKind, GroupKind};
use regex_syntax::hir::translate::Translator;
use regex_syntax::hir::{Hir, HirKind, Look};

use crate::call::Call;
use crate::outline::outline;

/// A group's results are made before they are reserved, so they must stay near its size.
const MAX_PAD_WIDTH: i64 = 256;

pub(crate) fn regex_call(name: &'static str, pattern: &str, flags: Option<&str>) -> Option<Call> {
    // Empty flags give `(?)`, which fails below: DataFusion's versions disagree about them.
    let pattern = flags.map_or_else(|| pattern.to_owned(), |flags| format!("(?{flags}){pattern}"));
    (is_plain_regex(&pattern) && Regex::new(&pattern).is_ok())
        .then(|| Call::new(name).with_pattern(&pattern))
}

/// Whether DataFusion's parser takes the pattern, and Python's dialect would not read it otherwise.
/// That the library takes it says nothing: it has syntax that DataFusion must go on refusing.
fn is_plain_regex(pattern: &str) -> bool {
    Parser::new().parse(pattern).is_ok_and(|mut ast| {
        has_plain_repeats(&mut ast, pattern) && Translator::new().translate(pattern, &ast).is_ok()
    })
}

/// To DataFusion `a++` is a repeat of a repeat and `a{1, 2}` is a count, where others see a
/// possessive repeat and plain text. This also drops the flag `i`, which is slow to translate. The
/// parser's nesting limit bounds the recursion.
fn has_plain_repeats(ast: &mut Ast, pattern: &str) -> bool {
    let keep_case = |flags: &mut Flags| {
        flags.items.retain(|item| item.kind != FlagsItemKind::Flag(Flag::CaseInsensitive));
    };
    match ast {
        Ast::Repetition(repeat) => {
            let operator = &pattern[repeat.op.span.start.offset..repeat.op.span.end.offset];
            !matches!(*repeat.ast, Ast::Repetition(_))
                && !operator.trim_end().contains(char::is_whitespace)
                && has_plain_repeats(&mut repeat.ast, pattern)
        }
        Ast::Group(group) => {
            if let GroupKind::NonCapturing(flags) = &mut group.kind {
                keep_case(flags);
            }
            has_plain_repeats(&mut group.ast, pattern)
        }
        Ast::Alternation(all) => all.asts.iter_mut().all(|ast| has_plain_repeats(ast, pattern)),
        Ast::Concat(all) => all.asts.iter_mut().all(|ast| has_plain_repeats(ast, pattern)),
        Ast::Flags(set) => {
            keep_case(&mut set.flags);
            true
        }
        _ => true,
    }
}

/// DataFusion asks `regex`'s `is_match`, which can lose a match that is under way when it meets
/// an empty one inside a character: it finds no `_\pLa|(?-u:\B)` in `_Σa`, and the library does.
pub(crate) fn is_match(pattern: &str, flags: Option<&str>) -> Option<Call> {
    const HOLD_INSIDE_A_CHARACTER: [Look; 3] =
        [Look::WordAsciiNegate, Look::WordStartHalfAscii, Look::WordEndHalfAscii];
    let call = regex_call("regexp_is_match", pattern, flags)?;
    let hir = outline(call.pattern())?;
    let looks = hir.properties().look_set();
    // A part that can never match leaves the least length unknown.
    let can_split_a_character = hir.properties().minimum_len().is_none_or(|least| least == 0)
        && HOLD_INSIDE_A_CHARACTER.iter().any(|look| looks.contains(*look));
    (!can_split_a_character).then_some(call)
}

pub(crate) fn regexp_replace(pattern: &str, template: &str, flags: Option<&str>) -> Option<Call> {
    static GROUP: LazyLock<regex::Regex> =
        LazyLock::new(|| regex::Regex::new(r"\\{1,2}(\d+)").expect("the pattern is valid"));
    let template = GROUP.replace_all(template, "$${$1}").into_owned();

    let global = flags.is_some_and(|flags| flags.contains('g'));
    let flags = flags.filter(|flags| *flags != "g").map(|flags| flags.replace('g', ""));
    let call = regex_call("regexp_replace", pattern, flags.as_deref())?;
    let replacement = explicit_template(&template, &Regex::new(call.pattern()).ok()?);
    let call = call.with("replacement", replacement);
    if global {
        return Some(call);
    }
    if template == "${1}" && shortcut_changes_answer(call.pattern()) {
        return None;
    }
    Some(call.with("max", 1))
}

/// A template of the `regex` crate as the library takes it. That crate gives no text for a group that
/// the pattern lacks, and writes a backslash out, where the library refuses what looks like a slip.
fn explicit_template(template: &str, regex: &Regex) -> String {
    static MARKS: LazyLock<regex::Regex> = LazyLock::new(|| {
        regex::Regex::new(r"\\|\$\$|\$\{([^}]*)\}|\$([0-9A-Za-z_]+)").expect("the pattern is valid")
    });
    let is_known = |name: &str| match name.parse::<usize>() {
        Ok(number) => number < regex.captures_len(),
        Err(_) => regex.capture_names().any(|own| own == Some(name)),
    };
    let explicit = |mark: &regex::Captures| match mark.get(1).or(mark.get(2)) {
        Some(name) if !is_known(name.as_str()) => "${}".to_owned(),
        None if &mark[0] == r"\" => r"\${}".to_owned(),
        _ => mark[0].to_owned(),
    };
    MARKS.replace_all(template, explicit).into_owned()
}

/// DataFusion takes any pattern spelled `^...` and `....*$` to span the row, and returns the group
/// alone. That is not what a replacement gives for one such as `^a|(b).*$`.
fn shortcut_changes_answer(pattern: &str) -> bool {
    const TAIL: &str = ".*$";
    let parts = |pattern| match outline(pattern).map(Hir::into_kind) {
        Some(HirKind::Concat(parts)) => parts,
        _ => Vec::new(),
    };
    let spans_row = |whole: Vec<Hir>| {
        whole.starts_with(&[Hir::look(Look::Start)]) && whole.ends_with(&parts(TAIL))
    };
    pattern.starts_with('^') && pattern.ends_with(TAIL) && !spans_row(parts(pattern))
}

/// DataFusion takes only spaces off, where the library would take any white space.
pub(crate) fn trim(side: &str, characters: Option<&str>) -> Call {
    Call::new("trim").with("side", side).with("characters", characters.unwrap_or(" "))
}

/// SQL counts from 1, and the places before the row use up some of the length.
pub(crate) fn substr(start: i64, length: Option<i64>) -> Option<Call> {
    let start = start.checked_sub(1)?;
    let call = Call::new("substring").with("start", start.max(0));
    match length {
        Some(..0) => None,
        Some(length) => Some(call.with("length", (length + start.min(0)).max(0))),
        None => Some(call),
    }
}

/// SQL counts from 1. It looks for a negative index from the end, which finds other separators if
/// they can overlap, as `aa` does in `aaa`.
pub(crate) fn split_part(separator: &str, index: i64) -> Option<Call> {
    let mut characters = separator.chars();
    let first = characters.next()?;
    let index = match index {
        1.. => index - 1,
        ..=-1 if !characters.as_str().contains(first) => index,
        _ => return None,
    };
    Some(Call::new("split_part").with_pattern(separator).with("index", index))
}

pub(crate) fn pad(side: &str, width: i64, fill: Option<&str>) -> Option<Call> {
    let fill = fill.unwrap_or(" ");
    ((0..=MAX_PAD_WIDTH).contains(&width) && fill.chars().count() == 1)
        .then(|| Call::new("pad").with("side", side).with("width", width).with("fill", fill))
}
