//! Expressions that can fail on a row, and the guards that keep such rows from them.
//!
//! `AND` and `OR` skip their right side for a batch only if their left side decides enough of its
//! rows. Whether a query fails thus depends on the order of its terms and on which rows share a
//! batch, so the rule changes neither.

use datafusion::arrow::datatypes::Schema;
use datafusion::common::Result;
use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode, TreeNodeRecursion};
use datafusion::logical_expr::Operator;
use datafusion::physical_expr::ScalarFunctionExpr;
use datafusion::physical_expr::expressions::{
    BinaryExpr, CaseExpr, CastExpr, Column, InListExpr, IsNotNullExpr, IsNullExpr, Literal, NotExpr,
};
use datafusion::physical_plan::projection::{ProjectionExec, remove_unnecessary_projections};
use gpu_arrow_strings::expr::col;

use crate::recognize::{Expr, inputs, recognize};
use crate::rule::Plan;

/// Whether some row could make `expr` fail. That is assumed of all that is not listed here
/// and has no twin in the library that says otherwise.
pub(crate) fn can_fail(expr: &Expr, schema: &Schema) -> bool {
    use Operator::*;
    let is_safe = if let Some(binary) = expr.downcast_ref::<BinaryExpr>() {
        matches!(
            binary.op(),
            And | Or | Eq | NotEq | Lt | LtEq | Gt | GtEq | IsDistinctFrom | IsNotDistinctFrom
        )
    } else if let Some(cast) = expr.downcast_ref::<CastExpr>() {
        cast.expr().data_type(schema).is_ok_and(|from| cast.is_bigger_cast(&from))
    } else {
        expr.is::<Column>()
            || expr.is::<Literal>()
            || expr.is::<NotExpr>()
            || expr.is::<IsNullExpr>()
            || expr.is::<IsNotNullExpr>()
            || expr.is::<InListExpr>()
            || expr.is::<CaseExpr>()
    };
    let inputs = inputs(expr);
    let twin = || recognize(expr, &vec![col("any"); inputs.len()], schema);
    let is_safe = is_safe || twin().is_some_and(|twin| !twin.can_fail);
    !is_safe || inputs.into_iter().any(|input| can_fail(input, schema))
}

/// Whether `expr` may keep rows from its children after the first. That is assumed of all but
/// plain operators and functions.
pub(crate) fn skips_rows(expr: &Expr) -> bool {
    match expr.downcast_ref::<BinaryExpr>() {
        Some(binary) => binary.op().is_logic_operator(),
        None => {
            expr.downcast_ref::<ScalarFunctionExpr>().is_none_or(|call| call.fun().short_circuits())
        }
    }
}

/// Merges projections and moves them down as DataFusion is about to, if a guard may depend on it.
///
/// Our node would stop them on their way, and they would then be evaluated on other batches than
/// without it. They stay out of the scans, whose batches they get either way.
pub(crate) fn settle_guarded_projections(plan: Plan) -> Result<Plan> {
    let mut roots = Vec::new();
    plan.apply(|node| {
        if let Some(projection) = node.downcast_ref::<ProjectionExec>() {
            let exprs = projection.projection_expr().expr_iter();
            roots.extend(exprs.map(|root| (root, projection.input().schema())));
        }
        Ok(TreeNodeRecursion::Continue)
    })?;
    let depends_on_a_guard = roots.iter().any(|(root, _)| holds_a_guard(root))
        && roots.iter().any(|(root, schema)| can_fail(root, schema));
    if !depends_on_a_guard {
        return Ok(plan);
    }
    let settle = |node: Plan| match node.children()[..] {
        [input] if input.children().is_empty() => Ok(Transformed::no(node)),
        _ => remove_unnecessary_projections(node),
    };
    plan.transform_down(settle).data()
}

fn holds_a_guard(expr: &Expr) -> bool {
    let binary = expr.downcast_ref::<BinaryExpr>();
    expr.is::<CaseExpr>()
        || binary.is_some_and(|binary| binary.op().is_logic_operator())
        || expr.children().into_iter().any(holds_a_guard)
}
