//! Computing a node's expressions in the trip that the filter below it makes anyway.
//!
//! The filter's moved terms become the filter of the `Select`, so the new results are computed and
//! downloaded only for the rows that pass those. DataFusion's filter stays, and hands them up.

use std::sync::Arc;

use datafusion::arrow::datatypes::{DataType, Schema};
use datafusion::common::Result;
use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode};
use datafusion::physical_expr::expressions::{Column, lit};
use datafusion::physical_expr::{conjunction, split_conjunction};
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::filter::FilterExec;
use datafusion::physical_plan::projection::ProjectionExec;

use crate::choose;
use crate::exec::GpuStringsExec;
use crate::filter::{output_columns, rebuild};
use crate::guard::can_fail;
use crate::lift::{Lift, as_nullable_as, only_if};
use crate::recognize::Expr;
use crate::rule::Plan;
use crate::settings::GpuStrings;

/// `None` unless `input` is a rewritten filter whose trip can take on a part of `roots`.
pub(crate) fn into_filter(
    gpu: &GpuStrings,
    roots: &[Expr],
    _unguarded: usize,
    input: &Plan,
) -> Result<Option<Lift>> {
    let Some((filter, mut columns)) = filter_and_columns(input) else { return Ok(None) };
    let Some(exec) = filter.input().downcast_ref::<GpuStringsExec>() else { return Ok(None) };
    let (job, source) = (exec.job(), exec.input().schema());
    let first_result = source.fields().len();

    let terms = split_conjunction(filter.predicate()).into_iter();
    let moved_terms: Vec<usize> =
        terms.filter_map(|term| column_index(term)?.checked_sub(first_result)).collect();
    // Results become null on the rejected rows, which could trip a term that can fail.
    if moved_terms.is_empty()
        || job.filter.is_some()
        || can_fail(filter.predicate(), &exec.schema())
    {
        return Ok(None);
    }
    // Any other column is cheaper to upload after the filter.
    let is_uploaded = |column: usize| job.columns.contains(&columns[column]);
    let mut exprs = choose::for_columns(gpu, roots, &input.schema(), &is_uploaded)?;
    // The filter joins batches, and would pile up their dictionaries or run out of keys.
    exprs.retain(|expr| !matches!(expr.data_type(&input.schema()), Ok(DataType::Dictionary(..))));
    if exprs.is_empty() {
        return Ok(None);
    }

    let passes = conjunction(moved_terms.iter().map(|term| job.values[*term].clone()));
    let mut values = job.values.clone();
    moved_terms.iter().for_each(|term| values[*term] = lit(true));
    for expr in &exprs {
        values.push(renumber(expr, &columns, &source)?);
    }
    let values = values.into_iter().map(|value| only_if(Some(&passes), value));
    let values = values.collect::<Result<_>>()?;
    let Some(trip) = Lift::new(gpu, values, job.condition.as_ref(), exec.input())? else {
        return Ok(None);
    };

    let width = columns.len();
    columns.extend(exec.schema().fields().len()..trip.input.schema().fields().len());
    let filter = rebuild(filter, filter.predicate().clone(), trip.input, columns)?;
    let (schema, mut moved) = (filter.schema(), Vec::new());
    for (index, expr) in (width..).zip(exprs) {
        // The filter leaves none of the nulls that stood for rejected rows.
        let column = Arc::new(Column::new(schema.field(index).name(), index));
        let value = as_nullable_as(&expr, column, &schema)?;
        moved.push((expr, value));
    }
    Ok(Some(Lift { input: filter, moved }))
}

/// The filter that `plan` is, or only picks columns from, and where each column is in its input.
fn filter_and_columns(plan: &Plan) -> Option<(&FilterExec, Vec<usize>)> {
    if let Some(filter) = plan.downcast_ref() {
        return Some((filter, output_columns(filter)));
    }
    let projection = plan.downcast_ref::<ProjectionExec>()?;
    let (filter, columns) = filter_and_columns(projection.input())?;
    let (before, after) = (projection.input().schema(), projection.schema());
    let picked = projection.expr().iter().zip(after.fields()).map(|(picked, field)| {
        let index = column_index(&picked.expr)?;
        (before.fields()[index] == *field).then_some(columns[index])
    });
    Some((filter, picked.collect::<Option<_>>()?))
}

/// `expr`, reading each of its columns from the place in `schema` that `columns` gives.
fn renumber(expr: &Expr, columns: &[usize], schema: &Schema) -> Result<Expr> {
    let renumber = |expr: Expr| {
        Ok(match column_index(&expr).map(|index| columns[index]) {
            Some(at) => Transformed::yes(Arc::new(Column::new(schema.field(at).name(), at)) as _),
            None => Transformed::no(expr),
        })
    };
    expr.clone().transform_up(renumber).data()
}

fn column_index(expr: &Expr) -> Option<usize> {
    expr.downcast_ref::<Column>().map(Column::index)
}
