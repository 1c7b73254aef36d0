//! The limits on a pattern, which bound the time and the memory that compiling it takes.

use regex_syntax::ast::{self, Ast};

use crate::error::Error;
use crate::error::{Result, invalid};

const MAX_PATTERN_BYTES: usize = 1 << 20;
/// A class such as `\w` takes kilobytes before any of regex-automata's limits applies.
const MAX_CLASSES: usize = 20_000;
/// Over all the classes of a pattern. The size limit admits fewer, in any but a contrived one.
pub(super) const MAX_CLASS_RANGES: usize = 1 << 20;
/// Each thread of an NFA simulation carries them all, so they multiply its time.
pub(super) const MAX_GROUPS: usize = 5_000;
/// The `regex` crate's default, so that the same patterns are refused.
pub(super) const NFA_SIZE_LIMIT: usize = 10 << 20;

pub(super) fn too_large() -> Error {
    invalid(format!("the compiled pattern exceeds the size limit of {NFA_SIZE_LIMIT} bytes"))
}

pub(super) fn too_many_groups() -> Error {
    invalid(format!(
        "the pattern has more than {MAX_GROUPS} capture groups; write (?:...) for those not needed"
    ))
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

/// What must be refused before parsing.
pub(super) fn check_regex_text(pattern: &str) -> Result<()> {
    check_length(pattern)?;
    // The parser is quadratic in the number of names. This count is rough, hence the margin.
    let names = pattern.matches("?<").count() + pattern.matches("?P<").count();
    if names > 2 * MAX_GROUPS && pattern.matches('(').count() > 2 * MAX_GROUPS {
        return Err(too_many_groups());
    }
    Ok(())
}

pub(super) fn check_classes(ast: &Ast) -> Result<()> {
    ast::visit(ast, ClassCounter(0))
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
    type Err = Error;

    fn finish(self) -> Result<()> {
        Ok(())
    }

    fn visit_pre(&mut self, ast: &Ast) -> Result<()> {
        self.add(matches!(ast, Ast::ClassUnicode(_) | Ast::ClassPerl(_) | Ast::ClassBracketed(_)))
    }

    fn visit_class_set_item_pre(&mut self, item: &ast::ClassSetItem) -> Result<()> {
        use ast::ClassSetItem::{Bracketed, Perl, Unicode};
        self.add(matches!(item, Unicode(_) | Perl(_) | Bracketed(_)))
    }
}
