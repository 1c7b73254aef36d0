//! Which of DataFusion's expressions a kernel answers exactly.

use std::sync::Arc;

use datafusion::common::ScalarValue;
use datafusion::functions::regex::regexpcount::RegexpCountFunc;
use datafusion::functions::regex::regexplike::RegexpLikeFunc;
use datafusion::functions::regex::regexpreplace::RegexpReplaceFunc;
use datafusion::functions::string::contains::ContainsFunc;
use datafusion::functions::string::lower::LowerFunc;
use datafusion::functions::string::replace::ReplaceFunc;
use datafusion::functions::string::upper::UpperFunc;
use datafusion::functions::unicode::character_length::CharacterLengthFunc;
use datafusion::functions::unicode::strpos::StrposFunc;
use datafusion::logical_expr::Operator;
use datafusion::physical_expr::expressions::{BinaryExpr, LikeExpr, Literal};
use datafusion::physical_expr::{PhysicalExpr, ScalarFunctionExpr};

use crate::dialect;
use crate::functions::LibraryFunction;
use crate::kernel::Kernel;

pub(crate) type Expr = Arc<dyn PhysicalExpr>;

/// An expression as a kernel on its `subject`.
pub(crate) struct Call<'a> {
    pub subject: &'a Expr,
    pub kernel: Kernel,
    pub adjustment: Option<Adjustment>,
}

/// What turns a kernel's mask or numbers into DataFusion's.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Adjustment {
    Negate,
    CountFromOne,
}

pub(crate) fn recognize(expr: &Expr) -> Option<Call<'_>> {
    if let Some(like) = expr.downcast_ref::<LikeExpr>() {
        let pattern = text(constant(like.pattern())?)?.to_owned();
        let kernel = match like.case_insensitive() {
            true => Kernel::LikeAnyCase(pattern),
            false => Kernel::Like(pattern),
        };
        return Some(predicate(like.expr(), kernel, like.negated()));
    }
    match expr.downcast_ref::<BinaryExpr>() {
        Some(binary) => operator(binary),
        None => function(expr.downcast_ref()?),
    }
}

fn operator(binary: &BinaryExpr) -> Option<Call<'_>> {
    let (flags, negated) = match binary.op() {
        Operator::RegexMatch => (None, false),
        Operator::RegexIMatch => (Some("i"), false),
        Operator::RegexNotMatch => (None, true),
        Operator::RegexNotIMatch => (Some("i"), true),
        _ => return None,
    };
    let kernel = dialect::is_match(text(constant(binary.right())?)?, flags)?;
    Some(predicate(binary.left(), kernel, negated))
}

fn predicate(subject: &Expr, kernel: Kernel, negated: bool) -> Call<'_> {
    Call { subject, kernel, adjustment: negated.then_some(Adjustment::Negate) }
}

fn function(call: &ScalarFunctionExpr) -> Option<Call<'_>> {
    let (subject, rest) = call.args().split_first()?;
    let constants: Vec<&ScalarValue> = rest.iter().map(constant).collect::<Option<_>>()?;
    let text_at = |index: usize| text(constants.get(index)?);
    let flags_at = |index: usize| match constants.get(index) {
        Some(flags) => text(flags).map(Some),
        None => Some(None),
    };

    // By type and not by name, since a session may register its own `upper`.
    let function = call.fun().inner();
    let kernel = if let Some(ours) = function.downcast_ref::<LibraryFunction>() {
        ours.kernel(&constants).ok()??
    } else if function.is::<UpperFunc>() {
        Kernel::Upper
    } else if function.is::<LowerFunc>() {
        Kernel::Lower
    } else if function.is::<CharacterLengthFunc>() {
        Kernel::CharLength
    } else if function.is::<StrposFunc>() {
        Kernel::Find(text_at(0)?.to_owned())
    } else if function.is::<ContainsFunc>() {
        Kernel::Contains(text_at(0)?.to_owned())
    } else if function.is::<ReplaceFunc>() {
        // DataFusion finds an empty needle nowhere, and the library everywhere.
        let needle = text_at(0).filter(|needle| !needle.is_empty())?;
        Kernel::Replace(needle.to_owned(), text_at(1)?.to_owned())
    } else if function.is::<RegexpLikeFunc>() {
        dialect::is_match(text_at(0)?, flags_at(1)?)?
    } else if function.is::<RegexpCountFunc>()
        && constants.get(1).is_none_or(|start| **start == ScalarValue::Int64(Some(1)))
    {
        Kernel::CountMatches(dialect::regex(text_at(0)?, flags_at(2)?)?)
    } else if function.is::<RegexpReplaceFunc>() {
        dialect::regexp_replace(text_at(0)?, text_at(1)?, flags_at(2)?)?
    } else {
        return None;
    };
    let adjustment = function.is::<StrposFunc>().then_some(Adjustment::CountFromOne);
    Some(Call { subject, kernel, adjustment })
}

fn constant(expr: &Expr) -> Option<&ScalarValue> {
    expr.downcast_ref::<Literal>().map(Literal::value)
}

fn text(value: &ScalarValue) -> Option<&str> {
    value.try_as_str()?
}
