//! Choosing the parts of a node's expressions that move to a [`GpuStringsExec`] below it.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use datafusion::arrow::datatypes::Schema;
use datafusion::common::Result;
use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode};
use datafusion::logical_expr::Operator;
use datafusion::physical_expr::expressions::{BinaryExpr, CaseExpr, LambdaExpr, case, lit};
use datafusion::physical_plan::{ExecutionPlan, StatisticsArgs, StatisticsContext};

use crate::chain::{Chain, Step};
use crate::cost::COST_THAT_PAYS;
use crate::exec::{GpuStringsExec, append_columns, result_column};
use crate::recognize::Expr;
use crate::rule::Plan;
use crate::settings::{GpuStrings, Offload};

/// Inputs known to be smaller are over before a few trips to the GPU would be.
const MIN_INPUT_BYTES: usize = 4 << 20;
/// The same, for inputs that only tell their rows.
const MIN_INPUT_ROWS: usize = 32 << 10;

/// The expressions to compute below a node. Their columns follow those of the node's input.
pub(crate) struct Lift<'a> {
    gpu: &'a GpuStrings,
    exprs: Vec<Expr>,
    input: Plan,
    /// Which rows need the results, if not all do.
    condition: Option<Expr>,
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
        input: &Plan,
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
        Ok(Some(Self { gpu, exprs, input: input.clone(), condition: None }))
    }

    /// Has DataFusion evaluate `predicate` first, and leaves the results null where it is false.
    /// Returns the column that holds its value. Expressions rewritten before this are void.
    pub(crate) fn skip_rows_rejected_by(&mut self, predicate: Expr) -> Result<Expr> {
        let verdict = self.column(0);
        self.input = Arc::new(append_columns(self.input.clone(), &[predicate])?);
        // A null decides nothing: the terms after it can still make an `AND` false.
        let not_false = BinaryExpr::new(verdict.clone(), Operator::IsDistinctFrom, lit(false));
        self.condition = Some(Arc::new(not_false));
        Ok(verdict)
    }

    fn column(&self, position: usize) -> Expr {
        Arc::new(result_column(self.input.schema().fields().len() + position))
    }

    /// `root`, reading the moved parts from their columns.
    pub(crate) fn rewrite(&self, root: &Expr) -> Result<Expr> {
        let replace = |expr: Expr| {
            Ok(match self.exprs.iter().position(|moved| moved.eq(&expr)) {
                Some(position) => Transformed::yes(self.column(position)),
                None => Transformed::no(expr),
            })
        };
        root.clone().transform_down(replace).data()
    }

    pub(crate) fn rewrite_all(&self, roots: &[Expr]) -> Result<Vec<Expr>> {
        roots.iter().map(|root| self.rewrite(root)).collect()
    }

    pub(crate) fn exec(&self) -> Result<Plan> {
        let where_needed = |expr: &Expr| match &self.condition {
            Some(condition) => case(None, vec![(condition.clone(), expr.clone())], None),
            None => Ok(expr.clone()),
        };
        let exprs = self.exprs.iter().map(where_needed).collect::<Result<_>>()?;
        Ok(Arc::new(GpuStringsExec::try_new(self.gpu.clone(), exprs, self.input.clone())?))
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
