//! Which of DataFusion's expressions the library answers exactly, and how.
//!
//! None of DataFusion's own can fail on a row, so they may be evaluated for rows that a `CASE`
//! would skip. Some calls of the `gpu_` functions can.

use std::sync::Arc;

use datafusion::arrow::datatypes::{DataType, Schema};
use datafusion::common::ScalarValue;
use datafusion::functions::regex::regexpcount::RegexpCountFunc;
use datafusion::functions::regex::regexplike::RegexpLikeFunc;
use datafusion::functions::regex::regexpreplace::RegexpReplaceFunc;
use datafusion::functions::string::btrim::BTrimFunc;
use datafusion::functions::string::contains::ContainsFunc;
use datafusion::functions::string::lower::LowerFunc;
use datafusion::functions::string::ltrim::LtrimFunc;
use datafusion::functions::string::octet_length::OctetLengthFunc;
use datafusion::functions::string::replace::ReplaceFunc;
use datafusion::functions::string::rtrim::RtrimFunc;
use datafusion::functions::string::split_part::SplitPartFunc;
use datafusion::functions::string::upper::UpperFunc;
use datafusion::functions::unicode::character_length::CharacterLengthFunc;
use datafusion::functions::unicode::left::LeftFunc;
use datafusion::functions::unicode::lpad::LPadFunc;
use datafusion::functions::unicode::right::RightFunc;
use datafusion::functions::unicode::rpad::RPadFunc;
use datafusion::functions::unicode::strpos::StrposFunc;
use datafusion::functions::unicode::substr::SubstrFunc;
use datafusion::logical_expr::Operator;
use datafusion::physical_expr::expressions::{
    BinaryExpr, CaseExpr, CastExpr, InListExpr, IsNotNullExpr, IsNullExpr, LikeExpr, Literal,
    NotExpr,
};
use datafusion::physical_expr::{PhysicalExpr, ScalarFunctionExpr};
use gpu_arrow_strings::expr::lit;

use crate::call::{Call, Value};
use crate::functions::LibraryFunction;
use crate::{dialect, sets};

/// Each branch is a pass over all rows, where DataFusion narrows them down or looks a value up.
const MAX_CASE_BRANCHES: usize = 16;

pub(crate) type Expr = Arc<dyn PhysicalExpr>;

/// One node of an expression, in the library's terms.
pub(crate) struct Twin {
    pub value: Value,
    /// The string function that does its work. Constants, comparisons and logic have none.
    pub call: Option<Call>,
    /// Whether the value of some row could make it fail.
    pub can_fail: bool,
}

impl Twin {
    pub(crate) fn of(call: Call, operands: &[Value]) -> Option<Self> {
        Some(Self { value: call.on(operands)?, call: Some(call), can_fail: false })
    }

    pub(crate) fn plain(value: Value) -> Option<Self> {
        Some(Self { value, call: None, can_fail: false })
    }

    pub(crate) fn negated_if(self, negated: bool) -> Self {
        if negated { Self { value: !self.value, ..self } } else { self }
    }

    pub(crate) fn then(self, function: &'static str, operand: Value) -> Option<Self> {
        Some(Self { value: Call::new(function).on(&[self.value, operand])?, ..self })
    }
}

/// The children of `expr`, less the literals of a `gpu_` function, which may be of any type.
pub(crate) fn inputs(expr: &Expr) -> Vec<&Expr> {
    match LibraryFunction::called_by(expr) {
        Some((_, arguments)) => arguments.iter().filter(|own| constant(own).is_none()).collect(),
        None => expr.children(),
    }
}

/// The twin of `expr`, given a value for each of its [`inputs`].
pub(crate) fn recognize(expr: &Expr, children: &[Value], schema: &Schema) -> Option<Twin> {
    if let Some(value) = constant(expr) {
        Twin::plain(literal(value)?)
    } else if let Some((function, arguments)) = LibraryFunction::called_by(expr) {
        function.twin(arguments, children)
    } else if let Some(call) = expr.downcast_ref() {
        function(call, children.get(..1)?)
    } else if let Some(binary) = expr.downcast_ref() {
        operator(binary, children, schema)
    } else if let Some(like) = expr.downcast_ref::<LikeExpr>() {
        let call = Call::new(if like.case_insensitive() { "ilike" } else { "like" });
        let call = call.with_pattern(text(constant(like.pattern())?)?);
        Some(Twin::of(call, &children[..1])?.negated_if(like.negated()))
    } else if let Some(list) = expr.downcast_ref::<InListExpr>() {
        list.expr().data_type(schema).is_ok_and(|own| holds_strings(&own)).then_some(())?;
        sets::in_list(list, &children[0])
    } else if let Some(case) = expr.downcast_ref() {
        Twin::plain(branches(case, children, schema)?)
    } else if let Some(cast) = expr.downcast_ref::<CastExpr>() {
        // The library takes every layout and width, and a result is cast once at the end.
        let (from, to) = (cast.expr().data_type(schema).ok()?, cast.cast_type());
        let keeps_values = (holds_strings(&from) && to.is_string())
            || (from == DataType::Int32 && *to == DataType::Int64);
        Twin::plain(keeps_values.then(|| children[0].clone())?)
    } else if expr.is::<NotExpr>() {
        Twin::plain(!&children[0])
    } else if expr.is::<IsNullExpr>() || expr.is::<IsNotNullExpr>() {
        let is_null = Twin::plain(Call::new("is_null").on(children)?)?;
        Some(is_null.negated_if(expr.is::<IsNotNullExpr>()))
    } else {
        None
    }
}

fn operator(binary: &BinaryExpr, operands: &[Value], schema: &Schema) -> Option<Twin> {
    let compare = |function| {
        is_comparable(binary.left(), schema).then_some(())?;
        Twin::plain(Call::new(function).on(operands)?)
    };
    let is_match = |flags, negated| {
        let call = dialect::is_match(text(constant(binary.right())?)?, flags)?;
        Some(Twin::of(call, &operands[..1])?.negated_if(negated))
    };
    match binary.op() {
        Operator::And => Twin::plain(&operands[0] & &operands[1]),
        Operator::Or => Twin::plain(&operands[0] | &operands[1]),
        Operator::Eq => compare("eq"),
        Operator::NotEq => compare("neq"),
        Operator::Lt => compare("lt"),
        Operator::LtEq => compare("lt_eq"),
        Operator::Gt => compare("gt"),
        Operator::GtEq => compare("gt_eq"),
        Operator::StringConcat => Twin::of(Call::new("concat"), operands),
        Operator::RegexMatch => is_match(None, false),
        Operator::RegexIMatch => is_match(Some("i"), false),
        Operator::RegexNotMatch => is_match(None, true),
        Operator::RegexNotIMatch => is_match(Some("i"), true),
        _ => None,
    }
}

/// The children of a `CASE` are its subject, each `WHEN` and `THEN`, and its `ELSE`.
fn branches(case: &CaseExpr, children: &[Value], schema: &Schema) -> Option<Value> {
    if case.when_then_expr().len() > MAX_CASE_BRANCHES
        || case.expr().is_some_and(|subject| !is_comparable(subject, schema))
    {
        return None;
    }
    let (subject, rest) = children.split_at(usize::from(case.expr().is_some()));
    let (pairs, otherwise) = rest.as_chunks::<2>();
    let null = || literal(&ScalarValue::try_from(case.data_type(schema).ok()?).ok()?);
    let otherwise = otherwise.first().cloned().or_else(null)?;
    pairs.iter().cloned().try_rfold(otherwise, |otherwise, [when, then]| {
        let condition = match subject.first() {
            Some(subject) => Call::new("eq").on(&[subject.clone(), when])?,
            None => when,
        };
        Call::new("if_else").on(&[condition, then, otherwise])
    })
}

fn function(expr: &ScalarFunctionExpr, rows: &[Value]) -> Option<Twin> {
    let constants: Vec<&ScalarValue> =
        expr.args()[1..].iter().map(constant).collect::<Option<_>>()?;
    // Hereafter an argument that is `None` was left out.
    if constants.iter().any(|constant| constant.is_null()) {
        return None;
    }
    let text = |index: usize| text(constants.get(index)?);
    let integer = |index: usize| match constants.get(index)? {
        ScalarValue::Int64(value) => *value,
        _ => None,
    };
    let prefix = |length| dialect::substr(1, Some(length));

    // By type and not by name, since a session may register its own `upper`.
    let function = expr.fun().inner();
    let call = if function.is::<UpperFunc>() {
        Call::new("to_upper")
    } else if function.is::<LowerFunc>() {
        Call::new("to_lower")
    } else if function.is::<CharacterLengthFunc>() {
        Call::new("char_length")
    } else if function.is::<OctetLengthFunc>() {
        Call::new("byte_length")
    } else if function.is::<ContainsFunc>() {
        Call::new("contains").with_pattern(text(0)?)
    } else if function.is::<StrposFunc>() {
        let found = Twin::of(Call::new("find").with_pattern(text(0)?), rows)?;
        return found.then("add", lit(1).into());
    } else if function.is::<ReplaceFunc>() {
        // DataFusion finds an empty needle nowhere, and the library everywhere.
        let needle = text(0).filter(|needle| !needle.is_empty())?;
        Call::new("replace").with_pattern(needle).with("replacement", text(1)?)
    } else if function.is::<BTrimFunc>() {
        dialect::trim("both", text(0))
    } else if function.is::<LtrimFunc>() {
        dialect::trim("start", text(0))
    } else if function.is::<RtrimFunc>() {
        dialect::trim("end", text(0))
    } else if function.is::<SubstrFunc>() {
        dialect::substr(integer(0)?, integer(1))?
    } else if function.is::<LeftFunc>() {
        prefix(integer(0)?)?
    } else if function.is::<RightFunc>() {
        Call::new("substring").with("start", -integer(0).filter(|length| *length > 0)?)
    } else if function.is::<SplitPartFunc>() {
        // A missing piece is empty, but a null row stays null.
        let piece = Twin::of(dialect::split_part(text(0)?, integer(1)?)?, rows)?;
        return piece.then("fill_null", prefix(0)?.on(rows)?);
    } else if function.is::<LPadFunc>() || function.is::<RPadFunc>() {
        let (side, width) = (if function.is::<LPadFunc>() { "start" } else { "end" }, integer(0)?);
        // SQL also cuts a row that is too long.
        return Twin::of(dialect::pad(side, width, text(1))?, &[prefix(width)?.on(rows)?]);
    } else if function.is::<RegexpLikeFunc>() {
        dialect::is_match(text(0)?, text(1))?
    } else if function.is::<RegexpCountFunc>() && integer(1).is_none_or(|start| start == 1) {
        dialect::regex_call("regexp_count", text(0)?, text(2))?
    } else if function.is::<RegexpReplaceFunc>() {
        dialect::regexp_replace(text(0)?, text(1)?, text(2))?
    } else {
        return None;
    };
    Twin::of(call, rows)
}

pub(crate) fn holds_strings(data_type: &DataType) -> bool {
    match data_type {
        DataType::Dictionary(_, values) => values.is_string(),
        plain => plain.is_string(),
    }
}

/// Or structs.
pub(crate) fn gives_lists(expr: &Expr) -> bool {
    expr.downcast_ref::<ScalarFunctionExpr>().is_some_and(|call| call.return_type().is_nested())
}

/// Floats are not, since DataFusion puts a NaN whose sign is set below every number.
fn is_comparable(operand: &Expr, schema: &Schema) -> bool {
    operand.data_type(schema).is_ok_and(|own| holds_strings(&own) || own.is_signed_integer())
}

fn literal(value: &ScalarValue) -> Option<Value> {
    let constant = match value {
        ScalarValue::Boolean(value) => lit(*value),
        ScalarValue::Int32(value) => lit(*value),
        ScalarValue::Int64(value) => lit(*value),
        other => lit(other.try_as_str()?),
    };
    Some(constant.into())
}

pub(crate) fn constant(expr: &Expr) -> Option<&ScalarValue> {
    expr.downcast_ref::<Literal>().map(Literal::value)
}

pub(crate) fn text(value: &ScalarValue) -> Option<&str> {
    value.try_as_str()?
}
