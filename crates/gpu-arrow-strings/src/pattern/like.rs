//! SQL `LIKE` patterns, lowered to the same HIR as regexes.

use std::sync::Arc;

use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, Dot, Hir, Look, Repetition};

use super::limits::check_length;
use super::syntax::Syntax;
use super::{Pattern, cache};
use crate::error::Result;

pub(crate) fn lower_like(pattern: &str, ignore_case: bool) -> Result<Arc<Pattern>> {
    check_length(pattern)?;
    let key = format!("like {ignore_case} {pattern}");
    cache::get_or_compile(key, || Ok(Syntax::plain(to_hir(pattern, ignore_case))))
}

fn to_hir(pattern: &str, ignore_case: bool) -> Hir {
    let any_char = Hir::dot(Dot::AnyChar);
    let any_text = Hir::repetition(Repetition {
        min: 0,
        max: None,
        greedy: true,
        sub: any_char.clone().into(),
    });
    let mut parts = vec![Hir::look(Look::Start)];
    let mut after_percent = false;
    let mut chars = pattern.chars();
    while let Some(c) = chars.next() {
        if c == '%' {
            after_percent = true;
            continue;
        }
        if std::mem::take(&mut after_percent) {
            // A leading `%` only lifts the anchor, which keeps `%text%` a literal.
            match parts.as_slice() {
                [only] if *only == Hir::look(Look::Start) => parts.clear(),
                _ => parts.push(any_text.clone()),
            }
        }
        parts.push(match c {
            '_' => any_char.clone(),
            '\\' => character(chars.next().unwrap_or('\\'), ignore_case),
            c => character(c, ignore_case),
        });
    }
    if !after_percent {
        parts.push(Hir::look(Look::End));
    }
    Hir::concat(parts)
}

fn character(c: char, ignore_case: bool) -> Hir {
    let mut class = ClassUnicode::new([ClassUnicodeRange::new(c, c)]);
    if ignore_case {
        class.case_fold_simple();
    }
    Hir::class(Class::Unicode(class))
}
