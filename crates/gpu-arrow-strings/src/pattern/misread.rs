//! Refusing syntax that the `regex` crate reads otherwise than Python, Java and PCRE do.

use regex_syntax::ast::{
    self, AssertionKind, Ast, ClassSet, ClassSetBinaryOp, ClassSetItem, RepetitionKind, Visitor,
};

use super::syntax_error::describe;
use crate::error::Error;
use crate::error::Result;

pub(super) fn refuse(pattern: &str, ast: &Ast) -> Result<()> {
    ast::visit(ast, Refusals(pattern))
}

struct Refusals<'a>(&'a str);

impl Visitor for Refusals<'_> {
    type Output = ();
    type Err = Error;

    fn finish(self) -> Result<()> {
        Ok(())
    }

    fn visit_pre(&mut self, ast: &Ast) -> Result<()> {
        let (span, advice) = match ast {
            Ast::Repetition(outer)
                if outer.op.kind == RepetitionKind::OneOrMore
                    && matches!(*outer.ast, Ast::Repetition(_)) =>
            {
                (
                    &outer.op.span,
                    "possessive repeats, such as a++ and a{2}+, are not supported: drop this + for \
                     a plain repeat, or write (?:a{2})+ to repeat a repeat",
                )
            }
            Ast::Assertion(edge) if edge.kind == AssertionKind::WordBoundaryStartAngle => (
                &edge.span,
                r"dialects differ on \<: write < for the character, or \b{start} for a word's start",
            ),
            Ast::Assertion(edge) if edge.kind == AssertionKind::WordBoundaryEndAngle => (
                &edge.span,
                r"dialects differ on \>: write > for the character, or \b{end} for a word's end",
            ),
            _ => return Ok(()),
        };
        Err(describe(self.0, span, &advice))
    }

    /// In `[+--]` or `[a&&]`, the signs can only have been meant as characters.
    fn visit_class_set_binary_op_pre(&mut self, operation: &ClassSetBinaryOp) -> Result<()> {
        let is_empty = |side: &ClassSet| matches!(side, ClassSet::Item(ClassSetItem::Empty(_)));
        match is_empty(&operation.lhs) || is_empty(&operation.rhs) {
            true => Err(describe(
                self.0,
                &operation.span,
                &r"in a class, --, && and ~~ combine two sets, and one is missing: write \-, \& or \~ for the characters",
            )),
            false => Ok(()),
        }
    }
}
