//! Pattern text to regex-syntax's HIR, with our additions to the dialect.

use regex_syntax::ast::{self, Ast, ClassSetItem, RepetitionKind};
use regex_syntax::hir::translate::TranslatorBuilder;

use super::classes::{Classes, without_flag};
use super::dialect::{Construct, Constructs, Source};
use super::options::RegexOptions;
use super::syntax::Syntax;
use super::{limits, misread, resolve};
use crate::error::{Result, invalid};

pub(super) fn parse(pattern: &str, options: &RegexOptions) -> Result<Syntax> {
    limits::check_length(pattern)?;
    if let Some(unknown) = options.flags.chars().find(|flag| !"imsxR".contains(*flag)) {
        return Err(invalid(format!(
            "unknown regex flag {unknown:?}; the flags are i, m, s, x, R"
        )));
    }
    let flag = |letter| options.flags.contains(letter);
    let (source, mut constructs) = Source::new(pattern, options)?;
    let mut ast = ast::parse::ParserBuilder::new()
        .ignore_whitespace(flag('x'))
        .build()
        .parse(&source.text)
        .map_err(|error| source.error(error.span(), error.kind()))?;
    limits::check_classes(&ast)?;
    misread::refuse(&source, &ast)?;

    let (ignore_case, multi_line) = (flag('i'), flag('m'));
    let mut preparer = Preparer {
        flags: Flags { ignore_case, multi_line, unicode: true, swap_greed: false },
        classes: Classes::new(&source, options.ascii),
        ascii: options.ascii,
        is_dollar_lenient: options.dollar_before_final_newline || source.is_python,
        constructs: &mut constructs,
    };
    preparer.prepare(&mut ast)?;
    limits::check_constructs(&constructs)?;
    let hir = TranslatorBuilder::new()
        .case_insensitive(ignore_case)
        .multi_line(multi_line)
        .dot_matches_new_line(flag('s'))
        .crlf(flag('R'))
        .build()
        .translate(&source.text, &ast)
        .map_err(|error| source.error(error.span(), error.kind()))?;
    resolve::resolve(hir, &source, &constructs)
}

#[derive(Clone, Copy)]
struct Flags {
    ignore_case: bool,
    multi_line: bool,
    unicode: bool,
    swap_greed: bool,
}

impl Flags {
    fn set(&mut self, flags: &ast::Flags) {
        let state = |flag, before| flags.flag_state(flag).unwrap_or(before);
        *self = Self {
            ignore_case: state(ast::Flag::CaseInsensitive, self.ignore_case),
            multi_line: state(ast::Flag::MultiLine, self.multi_line),
            unicode: state(ast::Flag::Unicode, self.unicode),
            swap_greed: state(ast::Flag::SwapGreed, self.swap_greed),
        };
    }
}

/// Readies an AST for translation: spells out its classes, and makes a group of each lenient `$`
/// and each possessive repeat.
struct Preparer<'a, 'p> {
    flags: Flags,
    classes: Classes<'a>,
    ascii: bool,
    is_dollar_lenient: bool,
    constructs: &'a mut Constructs<'p>,
}

impl<'p> Preparer<'_, 'p> {
    fn group(&mut self, construct: Construct<'p>, ast: Ast) -> Ast {
        self.constructs.push((construct, 0..0));
        let kind = ast::GroupKind::CaptureIndex(self.constructs.len() as u32);
        Ast::group(ast::Group { span: *ast.span(), kind, ast: ast.into() })
    }

    /// The parser's nesting limit bounds the recursion.
    fn prepare(&mut self, ast: &mut Ast) -> Result<()> {
        let Flags { ignore_case, multi_line, unicode, swap_greed } = self.flags;
        match ast {
            Ast::Flags(set) => self.flags.set(&set.flags),
            Ast::Assertion(end)
                if end.kind == ast::AssertionKind::EndLine
                    && self.is_dollar_lenient
                    && !multi_line =>
            {
                *ast = self.group(Construct::LenientDollar, Ast::empty(end.span));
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
            Ast::Repetition(outer) => {
                self.prepare(&mut outer.ast)?;
                if let (RepetitionKind::OneOrMore, Ast::Repetition(inner)) =
                    (&outer.op.kind, &mut *outer.ast)
                {
                    inner.greedy = !swap_greed;
                    let inner = std::mem::replace(&mut *outer.ast, Ast::empty(outer.span));
                    *ast = self.group(Construct::Atomic, inner);
                }
            }
            Ast::Alternation(all) => all.asts.iter_mut().try_for_each(|ast| self.prepare(ast))?,
            Ast::Concat(all) => all.asts.iter_mut().try_for_each(|ast| self.prepare(ast))?,
            _ => {}
        }
        Ok(())
    }
}
