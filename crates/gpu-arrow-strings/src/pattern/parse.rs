//! Pattern text to regex-syntax's HIR, with our additions to the dialect.

use std::sync::Arc;

use regex_syntax::ast::{self, Ast, ClassSetItem};
use regex_syntax::hir::translate::TranslatorBuilder;
use regex_syntax::hir::{Hir, HirKind, Look};

use super::classes::{Classes, without_flag};
use super::group_names::GroupNames;
use super::options::RegexOptions;
use super::rewrite::rewrite;
use super::{limits, misread, syntax_error};
use crate::error::{Result, invalid};

#[derive(Clone)]
pub(super) struct Syntax {
    pub hir: Arc<Hir>,
    pub groups: Arc<GroupNames>,
    /// The HIR has no assertion for a `$` that also matches before a final newline, so each such
    /// `$` is an empty capture group of this index, above every real one.
    pub lenient_dollar: Option<u32>,
}

impl Syntax {
    /// For an HIR with no groups.
    pub(super) fn plain(hir: Hir) -> Self {
        Self { hir: Arc::new(hir), groups: Arc::default(), lenient_dollar: None }
    }

    pub(super) fn with_hir(&self, hir: Hir) -> Self {
        Self { hir: Arc::new(hir), ..self.clone() }
    }

    pub(super) fn is_lenient_dollar(&self, hir: &Hir) -> bool {
        matches!(hir.kind(), HirKind::Capture(group) if Some(group.index) == self.lenient_dollar)
    }

    /// Whether every match starts at the row's start.
    pub(super) fn is_anchored(&self) -> bool {
        self.hir.properties().look_set_prefix().contains(Look::Start)
    }

    pub(super) fn without_groups(&self) -> Hir {
        self.ungroup(&self.hir)
    }

    fn ungroup(&self, hir: &Hir) -> Hir {
        rewrite(hir, &mut |hir| match hir.kind() {
            HirKind::Capture(group) if !self.is_lenient_dollar(hir) => {
                Some(self.ungroup(&group.sub))
            }
            _ => None,
        })
    }

    /// The pattern with `look` in place of each lenient `$`.
    pub(super) fn with_dollar_as(&self, look: Look) -> Hir {
        rewrite(&self.hir, &mut |hir| self.is_lenient_dollar(hir).then(|| Hir::look(look)))
    }
}

pub(super) fn parse(pattern: &str, options: &RegexOptions) -> Result<Syntax> {
    limits::check_regex_text(pattern)?;
    if let Some(unknown) = options.flags.chars().find(|flag| !"imsxR".contains(*flag)) {
        return Err(invalid(format!(
            "unknown regex flag {unknown:?}; the flags are i, m, s, x, R"
        )));
    }
    let flag = |letter| options.flags.contains(letter);
    let mut ast = ast::parse::ParserBuilder::new()
        .ignore_whitespace(flag('x'))
        .build()
        .parse(&lower_z_escapes(pattern))
        .map_err(|error| syntax_error::from_parser(pattern, &error))?;
    limits::check_classes(&ast)?;
    misread::refuse(pattern, &ast)?;
    let groups = GroupNames::new(&ast)?;

    let mut preparer = Preparer {
        flags: Flags { ignore_case: flag('i'), multi_line: flag('m'), unicode: true },
        classes: Classes::new(pattern, options.ascii),
        ascii: options.ascii,
        dollar_group: options.dollar_before_final_newline.then_some(groups.len() as u32),
        lenient_dollar: None,
    };
    preparer.prepare(&mut ast)?;
    let hir = TranslatorBuilder::new()
        .case_insensitive(flag('i'))
        .multi_line(flag('m'))
        .dot_matches_new_line(flag('s'))
        .crlf(flag('R'))
        .build()
        .translate(pattern, &ast)
        .map_err(|error| syntax_error::from_translator(pattern, &error))?;
    Ok(Syntax { hir: hir.into(), groups: groups.into(), lenient_dollar: preparer.lenient_dollar })
}

/// Turns `\Z` into `\z`. The length stays, so spans still point at the right place.
fn lower_z_escapes(pattern: &str) -> String {
    let mut escaped = false;
    let lower = |c| {
        let lowered = if escaped && c == 'Z' { 'z' } else { c };
        escaped = !escaped && c == '\\';
        lowered
    };
    pattern.chars().map(lower).collect()
}

#[derive(Clone, Copy)]
struct Flags {
    ignore_case: bool,
    multi_line: bool,
    unicode: bool,
}

impl Flags {
    fn set(&mut self, flags: &ast::Flags) {
        let state = |flag, before| flags.flag_state(flag).unwrap_or(before);
        *self = Self {
            ignore_case: state(ast::Flag::CaseInsensitive, self.ignore_case),
            multi_line: state(ast::Flag::MultiLine, self.multi_line),
            unicode: state(ast::Flag::Unicode, self.unicode),
        };
    }
}

/// Readies an AST for translation: spells out its classes, and marks each lenient `$`.
struct Preparer<'a> {
    flags: Flags,
    classes: Classes<'a>,
    ascii: bool,
    /// The group that marks a `$`, if they are lenient.
    dollar_group: Option<u32>,
    /// The same, once one was found.
    lenient_dollar: Option<u32>,
}

impl Preparer<'_> {
    /// The parser's nesting limit bounds the recursion.
    fn prepare(&mut self, ast: &mut Ast) -> Result<()> {
        let Flags { ignore_case, multi_line, unicode } = self.flags;
        match ast {
            Ast::Flags(set) => self.flags.set(&set.flags),
            Ast::Assertion(assertion) if assertion.kind == ast::AssertionKind::EndLine => {
                if let Some(index) = self.dollar_group.filter(|_| !multi_line) {
                    let (span, kind) = (assertion.span, ast::GroupKind::CaptureIndex(index));
                    *ast = Ast::group(ast::Group { span, kind, ast: Ast::empty(span).into() });
                    self.lenient_dollar = Some(index);
                }
            }
            Ast::Assertion(assertion) if self.ascii => {
                *ast = without_flag(ast::Flag::Unicode, assertion.span, ast.clone());
            }
            Ast::ClassPerl(class) if self.ascii && unicode => {
                *ast = self
                    .classes
                    .spell_out_named(ClassSetItem::Perl((**class).clone()), ignore_case)?;
            }
            Ast::ClassBracketed(class) if unicode => {
                *ast = self.classes.spell_out_bracketed(class, ignore_case)?;
            }
            Ast::ClassUnicode(class) if unicode => {
                *ast = self
                    .classes
                    .spell_out_named(ClassSetItem::Unicode((**class).clone()), ignore_case)?;
            }
            Ast::Group(group) => {
                let outside = self.flags;
                if let Some(flags) = group.flags() {
                    self.flags.set(flags);
                }
                self.prepare(&mut group.ast)?;
                self.flags = outside;
            }
            Ast::Repetition(repetition) => self.prepare(&mut repetition.ast)?,
            Ast::Alternation(all) => all.asts.iter_mut().try_for_each(|ast| self.prepare(ast))?,
            Ast::Concat(all) => all.asts.iter_mut().try_for_each(|ast| self.prepare(ast))?,
            _ => {}
        }
        Ok(())
    }
}
