//! Pattern text to regex-syntax's HIR, with our two additions to the dialect.

use std::mem;
use std::sync::Arc;

use regex_syntax::ast::{self, Ast};
use regex_syntax::hir::translate::TranslatorBuilder;
use regex_syntax::hir::{Hir, HirKind, Look};

use super::options::RegexOptions;
use super::rewrite::rewrite;
use crate::error::{Result, invalid};

const MAX_PATTERN_BYTES: usize = 1 << 20;
/// A class such as `\w` takes kilobytes before any of regex-automata's limits applies.
const MAX_CLASSES: usize = 20_000;

#[derive(Clone)]
pub(super) struct Syntax {
    pub hir: Arc<Hir>,
    /// The HIR has no assertion for a `$` that also matches before a final newline, so each such
    /// `$` is a capture group of this index, above every real one.
    pub lenient_dollar: Option<u32>,
}

impl Syntax {
    pub(super) fn plain(hir: Hir) -> Self {
        Self { hir: Arc::new(hir), lenient_dollar: None }
    }

    pub(super) fn with_hir(&self, hir: Hir) -> Self {
        Self { hir: Arc::new(hir), lenient_dollar: self.lenient_dollar }
    }

    pub(super) fn is_lenient_dollar(&self, hir: &Hir) -> bool {
        matches!(hir.kind(), HirKind::Capture(group) if Some(group.index) == self.lenient_dollar)
    }

    /// The pattern with `look` in place of each lenient `$`.
    pub(super) fn with_dollar_as(&self, look: Look) -> Hir {
        rewrite(&self.hir, &mut |hir| self.is_lenient_dollar(hir).then(|| Hir::look(look)))
    }
}

pub(super) fn check_length(pattern: &str) -> Result<()> {
    if pattern.len() > MAX_PATTERN_BYTES {
        return Err(invalid(format!(
            "the pattern has {} bytes; the limit is {MAX_PATTERN_BYTES}",
            pattern.len()
        )));
    }
    Ok(())
}

pub(super) fn parse(pattern: &str, options: &RegexOptions) -> Result<Syntax> {
    check_length(pattern)?;
    if let Some(unknown) = options.flags.chars().find(|flag| !"imsxR".contains(*flag)) {
        return Err(invalid(format!(
            "unknown regex flag {unknown:?}; the flags are i, m, s, x, R"
        )));
    }
    let flag = |letter| options.flags.contains(letter);
    let pattern = lower_z_escapes(pattern);
    let mut ast = ast::parse::ParserBuilder::new()
        .ignore_whitespace(flag('x'))
        .build()
        .parse(&pattern)
        .map_err(|error| invalid(error.to_string()))?;
    ast::visit(&ast, ClassCounter(0))?;

    let marker = pattern.matches('(').count() as u32 + 1;
    if options.dollar_before_final_newline {
        mark_dollars(&mut ast, marker);
    }
    let hir = TranslatorBuilder::new()
        .case_insensitive(flag('i'))
        .multi_line(flag('m'))
        .dot_matches_new_line(flag('s'))
        .crlf(flag('R'))
        .build()
        .translate(&pattern, &ast)
        .map_err(|error| invalid(error.to_string()))?;
    Ok(match options.dollar_before_final_newline {
        true => keep_single_line_marks(&hir, marker),
        false => Syntax::plain(hir),
    })
}

/// Turns `\Z` into `\z`. The length stays, so errors still point at the right column.
fn lower_z_escapes(pattern: &str) -> String {
    let mut escaped = false;
    let lower = |c| {
        let lowered = if escaped && c == 'Z' { 'z' } else { c };
        escaped = !escaped && c == '\\';
        lowered
    };
    pattern.chars().map(lower).collect()
}

/// Wraps each `$` in a group, since the HIR cannot tell it from `\z`.
fn mark_dollars(ast: &mut Ast, marker: u32) {
    match ast {
        Ast::Assertion(assertion) if assertion.kind == ast::AssertionKind::EndLine => {
            let span = assertion.span;
            let dollar = Box::new(mem::replace(ast, Ast::empty(span)));
            let kind = ast::GroupKind::CaptureIndex(marker);
            *ast = Ast::group(ast::Group { span, kind, ast: dollar });
        }
        Ast::Repetition(repetition) => mark_dollars(&mut repetition.ast, marker),
        Ast::Group(group) => mark_dollars(&mut group.ast, marker),
        Ast::Alternation(all) => all.asts.iter_mut().for_each(|ast| mark_dollars(ast, marker)),
        Ast::Concat(all) => all.asts.iter_mut().for_each(|ast| mark_dollars(ast, marker)),
        _ => {}
    }
}

/// Unwraps the marked dollars that turned out to be multi-line.
fn keep_single_line_marks(hir: &Hir, marker: u32) -> Syntax {
    let mut lenient_dollar = None;
    let hir = rewrite(hir, &mut |hir| match hir.kind() {
        HirKind::Capture(group) if group.index == marker => {
            if *group.sub.kind() != HirKind::Look(Look::End) {
                return Some(Hir::clone(&group.sub));
            }
            lenient_dollar = Some(marker);
            let sub = Box::new(Hir::empty());
            Some(Hir::capture(regex_syntax::hir::Capture { index: marker, name: None, sub }))
        }
        _ => None,
    });
    Syntax { hir: Arc::new(hir), lenient_dollar }
}

struct ClassCounter(usize);

impl ClassCounter {
    fn add(&mut self, is_class: bool) -> Result<()> {
        self.0 += usize::from(is_class);
        if self.0 > MAX_CLASSES {
            return Err(invalid(format!(
                "the pattern has more than {MAX_CLASSES} character classes"
            )));
        }
        Ok(())
    }
}

impl ast::Visitor for ClassCounter {
    type Output = ();
    type Err = arrow_schema::ArrowError;

    fn finish(self) -> Result<()> {
        Ok(())
    }

    fn visit_pre(&mut self, ast: &Ast) -> Result<()> {
        self.add(matches!(ast, Ast::ClassUnicode(_) | Ast::ClassPerl(_) | Ast::ClassBracketed(_)))
    }

    fn visit_class_set_item_pre(&mut self, item: &ast::ClassSetItem) -> Result<()> {
        self.add(matches!(item, ast::ClassSetItem::Unicode(_) | ast::ClassSetItem::Perl(_)))
    }
}
