//! Choosing the parts of a node's expressions that move to a [`GpuStringsExec`] below it.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use datafusion::arrow::datatypes::Schema;
use datafusion::common::Result;
use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode};
use datafusion::physical_expr::expressions::{CaseExpr, Column, LambdaExpr};
use datafusion::physical_plan::{ExecutionPlan, StatisticsArgs, StatisticsContext};

use crate::chain::{Chain, Step};
use crate::cost::COST_THAT_PAYS;
use crate::exec::{GpuStringsExec, result_name};
use crate::recognize::Expr;
use crate::settings::{GpuStrings, Offload};

/// Inputs known to be smaller are over before a few trips to the GPU would be.
const MIN_INPUT_BYTES: usize = 4 << 20;
/// The same, for inputs that only tell their rows.
const MIN_INPUT_ROWS: usize = 32 << 10;

/// The expressions to compute below a node. Their columns follow those of the node's input.
pub(crate) struct Lift<'a> {
    gpu: &'a GpuStrings,
    exprs: Vec<Expr>,
    input_width: usize,
}

struct Candidate {
    expr: Expr,
    chain: Chain,
    /// Whether it counts towards an upload. The result of a `CASE` may be needed for few rows.
    counts: bool,
}

impl<'a> Lift<'a> {
    /// `None` if nothing in `roots`, which are evaluated on `input`, should move.
    pub(crate) fn choose(
        gpu: &'a GpuStrings,
        roots: &[Expr],
        input: &Arc<dyn ExecutionPlan>,
    ) -> Result<Option<Self>> {
        let always = gpu.offload == Offload::Always;
        let schema = input.schema();
        let mut candidates = Vec::new();
        for root in roots {
            // A lambda numbers its variables from the end of the input, which is about to grow.
            if root.exists(|expr| Ok(expr.is::<LambdaExpr>()))? {
                return Ok(None);
            }
            collect(root, &schema, always, true, &mut candidates);
        }

        // Once a column repays its upload, the cheap calls on it come along.
        let mut costs = HashMap::<usize, usize>::new();
        let mut counted = HashSet::new();
        for Candidate { chain, .. } in candidates.iter().filter(|candidate| candidate.counts) {
            let new_steps = chain.steps.iter().filter(|step| counted.insert(&step.expr));
            *costs.entry(chain.column).or_default() += new_steps.map(Step::cpu_cost).sum::<usize>();
        }
        let mut exprs = Vec::new();
        for Candidate { expr, chain, .. } in &candidates {
            let pays = costs.get(&chain.column).is_some_and(|cost| *cost >= COST_THAT_PAYS);
            if (always || pays) && !exprs.contains(expr) {
                exprs.push(expr.clone());
            }
        }
        // Gathering from a stream that never ends could hold rows back for ever.
        let endless = input.properties().boundedness.is_unbounded();
        if exprs.is_empty() || endless || (!always && is_small(input.as_ref())?) {
            return Ok(None);
        }
        Ok(Some(Self { gpu, exprs, input_width: schema.fields().len() }))
    }

    /// `root`, reading the moved parts from their columns.
    pub(crate) fn rewrite(&self, root: &Expr) -> Result<Expr> {
        let replace = |expr: Expr| {
            Ok(match self.exprs.iter().position(|moved| moved.eq(&expr)) {
                Some(position) => {
                    let index = self.input_width + position;
                    Transformed::yes(Arc::new(Column::new(&result_name(index), index)) as Expr)
                }
                None => Transformed::no(expr),
            })
        };
        root.clone().transform_down(replace).data()
    }

    pub(crate) fn rewrite_all(&self, roots: &[Expr]) -> Result<Vec<Expr>> {
        roots.iter().map(|root| self.rewrite(root)).collect()
    }

    pub(crate) fn exec(&self, input: &Arc<dyn ExecutionPlan>) -> Result<Arc<dyn ExecutionPlan>> {
        Ok(Arc::new(GpuStringsExec::try_new(self.gpu.clone(), self.exprs.clone(), input.clone())?))
    }
}

/// Finds the outermost chains.
fn collect(expr: &Expr, schema: &Schema, always: bool, counts: bool, found: &mut Vec<Candidate>) {
    if let Some(chain) = Chain::of(expr, schema).filter(|chain| always || chain.stays_on_gpu()) {
        found.push(Candidate { expr: expr.clone(), chain, counts });
        return;
    }
    let results: Vec<&Expr> = expr.downcast_ref::<CaseExpr>().map_or_else(Vec::new, |case| {
        case.when_then_expr().iter().map(|(_, then)| then).chain(case.else_expr()).collect()
    });
    for child in expr.children() {
        collect(child, schema, always, counts && !results.contains(&child), found);
    }
}

fn is_small(input: &dyn ExecutionPlan) -> Result<bool> {
    let statistics = StatisticsContext::new().compute(input, &StatisticsArgs::new())?;
    let few_rows = statistics.num_rows.get_value().is_some_and(|rows| *rows < MIN_INPUT_ROWS);
    let bytes = statistics.total_byte_size.get_value();
    Ok(few_rows && bytes.is_none_or(|bytes| *bytes < MIN_INPUT_BYTES))
}
