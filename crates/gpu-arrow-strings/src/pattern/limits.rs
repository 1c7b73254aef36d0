//! The limits on a pattern, which bound the time and the memory that compiling it takes.

use regex_syntax::ast::{self, Ast};

use super::dialect::{Construct, Constructs};
use crate::error::{Error, ErrorKind, Result, invalid};

const MAX_PATTERN_BYTES: usize = 1 << 20;
/// A class such as `\w` takes kilobytes before any of regex-automata's limits applies.
const MAX_CLASSES: usize = 20_000;
/// Over all the classes of a pattern. The size limit admits fewer, in any but a contrived one.
pub(super) const MAX_CLASS_RANGES: usize = 1 << 20;
/// Each thread of an NFA simulation carries them all, so they multiply its time.
pub(super) const MAX_GROUPS: usize = 5_000;
/// Finding those that are alike takes quadratic time.
const MAX_EXTENSIONS: usize = 10_000;
/// In characters. Each length is tried in turn.
pub(super) const MAX_LOOK_BEHIND: usize = 1_000;
/// The `regex` crate's default, so that the same patterns are refused.
pub(super) const NFA_SIZE_LIMIT: usize = 10 << 20;

pub(super) fn too_large() -> Error {
    invalid(format!("the compiled pattern exceeds the size limit of {NFA_SIZE_LIMIT} bytes"))
}

/// What the CPU's backtracker may spend on one row.
pub(super) const SPARE_STEPS: usize = 10_000_000;
pub(super) const STEPS_PER_BYTE: usize = 1_000;

pub(super) fn too_much_work() -> Error {
    let message = format!(
        "the regex has reached its limit of work, which is {SPARE_STEPS} steps and {STEPS_PER_BYTE} \
         more for each byte of the row: bound its repeats or anchor it"
    );
    Error::of_a_row(ErrorKind::Value, message)
}

pub(super) fn too_large_to_backtrack() -> Error {
    invalid(
        "the pattern exceeds the size limit for one that the `regex` crate's engine cannot run, such as one with look-around",
    )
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

pub(super) fn check_constructs(constructs: &Constructs) -> Result<()> {
    let is_extension = |construct: &Construct| {
        !matches!(construct, Construct::Group { .. } | Construct::LenientDollar)
    };
    if constructs.iter().filter(|(construct, _)| is_extension(construct)).count() > MAX_EXTENSIONS {
        return Err(invalid(format!(
            "the pattern has more than {MAX_EXTENSIONS} look-arounds, atomic groups, \
             possessive repeats and back-references"
        )));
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
