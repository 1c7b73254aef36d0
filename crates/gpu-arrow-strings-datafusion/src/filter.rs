//! Rewriting a filter.
//!
//! It stays one filter, with its terms in their order and its input in the same batches. A second
//! filter below the GPU would hold rows back from a `LIMIT` until it had a full batch, and would
//! change what the guards above it skip.

use std::sync::Arc;

use datafusion::common::Result;
use datafusion::common::tree_node::TreeNode;
use datafusion::logical_expr::Operator;
use datafusion::physical_expr::conjunction;
use datafusion::physical_expr::expressions::{BinaryExpr, Column, Literal, lit};
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::filter::{FilterExec, FilterExecBuilder};

use crate::choose;
use crate::exec::{append_columns, result_column};
use crate::guard::can_fail;
use crate::lift::Lift;
use crate::recognize::Expr;
use crate::rule::Plan;
use crate::settings::GpuStrings;

pub(crate) fn rewrite_filter(gpu: &GpuStrings, filter: &FilterExec) -> Result<Option<Plan>> {
    let (input, schema) = (filter.input(), filter.input().schema());
    let terms = terms(filter.predicate());
    let mut leading = 0;
    while leading < terms.len()
        && choose::for_a_trip(gpu, &terms[leading..=leading], usize::from(leading == 0), input)?
            .is_empty()
    {
        leading += 1;
    }
    let (early, late) = terms.split_at(leading);
    let exprs = choose::for_a_trip(gpu, late, usize::from(early.is_empty()), input)?;

    // Rows that the early terms reject need no upload. Their results are then null, which changes
    // no answer of the `AND`, but could trip a term that reads them and can fail.
    let mut skips_rejected_rows = !early.is_empty();
    for term in late {
        skips_rejected_rows &=
            !term.exists(|part| Ok(exprs.contains(part)))? || !can_fail(term, &schema);
    }
    let (mut terms, mut input, mut condition) = (early.to_vec(), input.clone(), None);
    if skips_rejected_rows {
        input = Arc::new(append_columns(input, &[conjunction(early.to_vec())])?);
        let verdict: Expr = Arc::new(result_column(schema.fields().len()));
        // A null decides nothing: the terms after it can still make an `AND` false.
        let not_false = BinaryExpr::new(verdict.clone(), Operator::IsDistinctFrom, lit(false));
        condition = Some(Arc::new(not_false) as Expr);
        terms.retain(is_plain_equality);
        terms.insert(0, verdict);
    }
    let Some(lift) = Lift::new(gpu, exprs, condition.as_ref(), &input)? else { return Ok(None) };
    terms.extend(lift.rewrite_all(late)?);
    rebuild(filter, conjunction(terms), lift.input, output_columns(filter)).map(Some)
}

/// A filter with the settings of `filter`, which gives these `columns` of its input.
pub(crate) fn rebuild(
    filter: &FilterExec,
    predicate: Expr,
    input: Plan,
    columns: Vec<usize>,
) -> Result<Plan> {
    let builder = FilterExecBuilder::new(predicate, input)
        .apply_projection(Some(columns))?
        .with_default_selectivity(filter.default_selectivity())
        .with_batch_size(filter.batch_size())
        .with_fetch(filter.fetch());
    Ok(Arc::new(builder.build()?))
}

pub(crate) fn output_columns(filter: &FilterExec) -> Vec<usize> {
    let all_columns = || (0..filter.input().schema().fields().len()).collect();
    filter.projection().as_deref().map_or_else(all_columns, <[usize]>::to_vec)
}

/// The terms of `(a AND b) AND c`. An `AND` on the right stays whole, so that `conjunction` gives
/// the same tree back.
fn terms(mut predicate: &Expr) -> Vec<Expr> {
    let mut terms = Vec::new();
    while let Some(and) = binary(predicate, Operator::And) {
        terms.push(and.right().clone());
        predicate = and.left();
    }
    terms.push(predicate.clone());
    terms.reverse();
    terms
}

/// Such a term is worth repeating: it tells DataFusion which columns are constant or equal, and
/// a sort may have been left out for that.
fn is_plain_equality(term: &Expr) -> bool {
    let is_plain = |side: &Expr| side.is::<Column>() || side.is::<Literal>();
    binary(term, Operator::Eq).is_some_and(|eq| is_plain(eq.left()) && is_plain(eq.right()))
}

pub(crate) fn binary(expr: &Expr, operator: Operator) -> Option<&BinaryExpr> {
    expr.downcast_ref::<BinaryExpr>().filter(|binary| *binary.op() == operator)
}
