//! Moving parts of a node's expressions to a [`GpuStringsExec`] below it.

use std::sync::Arc;

use datafusion::arrow::datatypes::Schema;
use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode};
use datafusion::common::{Result, ScalarValue};
use datafusion::physical_expr::expressions::{case, is_not_null, lit};

use crate::choose;
use crate::exec::{GpuStringsExec, result_column};
use crate::recognize::Expr;
use crate::rule::Plan;
use crate::settings::GpuStrings;

/// A node's new input, and what it computes for the node.
pub(crate) struct Lift {
    pub input: Plan,
    /// Each moved expression, and how the node reads its value.
    pub moved: Vec<(Expr, Expr)>,
}

impl Lift {
    /// `None` if nothing in `roots`, which are evaluated on `input`, should move.
    pub(crate) fn choose(
        gpu: &GpuStrings,
        roots: &[Expr],
        unguarded: usize,
        input: &Plan,
    ) -> Result<Option<Self>> {
        Self::new(gpu, choose::for_a_trip(gpu, roots, unguarded, input)?, None, input)
    }

    /// Appends `exprs` to `input`. They are null where `condition` does not hold.
    pub(crate) fn new(
        gpu: &GpuStrings,
        exprs: Vec<Expr>,
        condition: Option<&Expr>,
        input: &Plan,
    ) -> Result<Option<Self>> {
        if exprs.is_empty() {
            return Ok(None);
        }
        let where_needed = exprs.iter().map(|expr| only_if(condition, expr.clone()));
        let where_needed = where_needed.collect::<Result<_>>()?;
        let exec = match GpuStringsExec::try_new(gpu.clone(), where_needed, input.clone()) {
            Ok(exec) => exec,
            Err(cause) => {
                // Such as more steps than one `Select` takes.
                log::debug!("DataFusion keeps expressions that the library refused: {cause}");
                return Ok(None);
            }
        };
        let columns = (input.schema().fields().len()..).map(|at| Arc::new(result_column(at)) as _);
        Ok(Some(Self { input: Arc::new(exec), moved: exprs.into_iter().zip(columns).collect() }))
    }

    /// `root`, reading the moved parts from their columns.
    pub(crate) fn rewrite(&self, root: &Expr) -> Result<Expr> {
        let replace = |expr: Expr| {
            Ok(match self.moved.iter().find(|(moved, _)| moved.eq(&expr)) {
                Some((_, column)) => Transformed::yes(column.clone()),
                None => Transformed::no(expr),
            })
        };
        root.clone().transform_down(replace).data()
    }

    /// As `rewrite`, for an expression whose field is part of the node's schema.
    pub(crate) fn rewrite_output(&self, root: &Expr) -> Result<Expr> {
        as_nullable_as(root, self.rewrite(root)?, &self.input.schema())
    }

    pub(crate) fn rewrite_all(&self, roots: &[Expr]) -> Result<Vec<Expr>> {
        roots.iter().map(|root| self.rewrite(root)).collect()
    }
}

/// `rewritten`, which has the values of `original`, in a form that DataFusion knows to hold no
/// null if it knew that of `original`.
pub(crate) fn as_nullable_as(original: &Expr, rewritten: Expr, schema: &Schema) -> Result<Expr> {
    if original.nullable(schema)? || !rewritten.nullable(schema)? {
        return Ok(rewritten);
    }
    let Ok(unused) = ScalarValue::new_default(&rewritten.data_type(schema)?) else {
        return Ok(rewritten);
    };
    case(None, vec![(is_not_null(rewritten.clone())?, rewritten)], Some(lit(unused)))
}

pub(crate) fn only_if(condition: Option<&Expr>, value: Expr) -> Result<Expr> {
    match condition {
        Some(condition) => case(None, vec![(condition.clone(), value)], None),
        None => Ok(value),
    }
}
