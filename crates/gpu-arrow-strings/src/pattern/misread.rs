//! Refusing syntax that the `regex` crate reads otherwise than Python, Java and PCRE do.

use regex_syntax::ast::{
    self, AssertionKind, Ast, ClassSet, ClassSetBinaryOp, ClassSetItem, RepetitionKind, Visitor,
};

use super::dialect::Source;
use crate::error::{Error, Result};

pub(super) fn refuse(source: &Source, ast: &Ast) -> Result<()> {
    ast::visit(ast, Refusals(source))
}

struct Refusals<'a>(&'a Source<'a>);

/// Whether it is a `+` straight after another repeat.
fn is_possessive(ast: &Ast) -> bool {
    matches!(ast, Ast::Repetition(outer) if outer.op.kind == RepetitionKind::OneOrMore && matches!(*outer.ast, Ast::Repetition(_)))
}

impl Visitor for Refusals<'_> {
    type Output = ();
    type Err = Error;

    fn finish(self) -> Result<()> {
        Ok(())
    }

    fn visit_pre(&mut self, ast: &Ast) -> Result<()> {
        let (span, advice) = match ast {
            Ast::Repetition(outer)
                if is_possessive(&outer.ast)
                    || is_possessive(ast)
                        && !(outer.greedy
                            && matches!(&*outer.ast, Ast::Repetition(inner) if inner.greedy)) =>
            {
                (
                    &outer.op.span,
                    "a possessive repeat cannot be lazy or repeated: put it in a group, as in (?:a++)?",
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
        Err(self.0.error(span, &advice))
    }

    /// In `[+--]` or `[a&&]`, the signs can only have been meant as characters.
    fn visit_class_set_binary_op_pre(&mut self, operation: &ClassSetBinaryOp) -> Result<()> {
        let is_empty = |side: &ClassSet| matches!(side, ClassSet::Item(ClassSetItem::Empty(_)));
        match is_empty(&operation.lhs) || is_empty(&operation.rhs) {
            true => Err(self.0.error(&operation.span,
                &r"in a class, --, && and ~~ combine two sets, and one is missing: write \-, \& or \~ for the characters",
            )),
            false => Ok(()),
        }
    }
}
