//! Rewriting a filter.
//!
//! It stays one filter, with its terms in their order and its input in the same batches. A second
//! filter below the GPU would hold rows back from a `LIMIT` until it had a full batch, and would
//! change what the guards above it skip.

use std::sync::Arc;

use datafusion::common::Result;
use datafusion::logical_expr::Operator;
use datafusion::physical_expr::conjunction;
use datafusion::physical_expr::expressions::{BinaryExpr, Column, Literal};
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::filter::{FilterExec, FilterExecBuilder};

use crate::guard::can_fail;
use crate::lift::Lift;
use crate::recognize::Expr;
use crate::rule::Plan;
use crate::settings::GpuStrings;

pub(crate) fn rewrite_filter(gpu: &GpuStrings, filter: &FilterExec) -> Result<Option<Plan>> {
    let (input, schema) = (filter.input(), filter.input().schema());
    let terms = terms(filter.predicate());
    let mut leading = 0;
    while leading < terms.len() && Lift::choose(gpu, &terms[leading..=leading], input)?.is_none() {
        leading += 1;
    }
    let (early, late) = terms.split_at(leading);
    let Some(mut lift) = Lift::choose(gpu, late, input)? else { return Ok(None) };

    // Rows that the early terms reject need no upload. Their results are then null, which changes
    // no answer of the `AND`, but could trip a term that reads them and can fail.
    let mut skips_rejected_rows = !early.is_empty();
    for term in late {
        skips_rejected_rows &= lift.rewrite(term)?.eq(term) || !can_fail(term, &schema);
    }
    let mut terms = early.to_vec();
    if skips_rejected_rows {
        let verdict = lift.skip_rows_rejected_by(conjunction(early.to_vec()))?;
        terms.retain(is_plain_equality);
        terms.insert(0, verdict);
    }
    terms.extend(lift.rewrite_all(late)?);

    let all_columns = || (0..schema.fields().len()).collect();
    let columns = filter.projection().as_deref().map_or_else(all_columns, <[usize]>::to_vec);
    let rewritten = FilterExecBuilder::new(conjunction(terms), lift.exec()?)
        .apply_projection(Some(columns))?
        .with_default_selectivity(filter.default_selectivity())
        .with_batch_size(filter.batch_size())
        .with_fetch(filter.fetch());
    Ok(Some(Arc::new(rewritten.build()?)))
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

fn binary(expr: &Expr, operator: Operator) -> Option<&BinaryExpr> {
    expr.downcast_ref::<BinaryExpr>().filter(|binary| *binary.op() == operator)
}
