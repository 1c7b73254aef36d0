//! Choosing the parts of a node's expressions that are worth moving.

use std::collections::{HashMap, HashSet};

use datafusion::arrow::datatypes::Schema;
use datafusion::common::Result;
use datafusion::common::tree_node::TreeNode;
use datafusion::logical_expr::Operator;
use datafusion::physical_expr::expressions::{CaseExpr, IsNotNullExpr, LambdaExpr};
use datafusion::physical_plan::{ExecutionPlan, StatisticsArgs, StatisticsContext};

use crate::cost::COST_THAT_PAYS;
use crate::filter::binary;
use crate::guard::{can_fail, skips_rows};
use crate::recognize::Expr;
use crate::rule::Plan;
use crate::settings::{GpuStrings, Offload};
use crate::translate::Translator;

/// Inputs known to be smaller are over before a few trips to the GPU would be.
const MIN_INPUT_BYTES: usize = 4 << 20;
/// The same, for inputs that only tell their rows.
const MIN_INPUT_ROWS: usize = 32 << 10;

/// The parts of `roots`, which are evaluated on `input`, that repay a trip of their own.
/// DataFusion evaluates the first `unguarded` roots for every row, and may skip rows for the rest.
pub(crate) fn for_a_trip(
    gpu: &GpuStrings,
    roots: &[Expr],
    unguarded: usize,
    input: &Plan,
) -> Result<Vec<Expr>> {
    let schema = input.schema();
    let mut chooser = Chooser::new(gpu, &schema);
    let (always, mut costs) = (chooser.always, Costs::default());
    roots.iter().for_each(|root| chooser.add_costs(root, &mut costs));
    // Once a column repays its upload, the cheap calls on it come along.
    let pays = |column| always || costs.by_column.get(&column) >= Some(&COST_THAT_PAYS);
    let exprs = chooser.choose(roots, unguarded, &pays)?;

    // Gathering from a stream that never ends could hold rows back for ever.
    let endless = input.properties().boundedness.is_unbounded();
    if exprs.is_empty() || endless || (!always && is_small(input.as_ref())?) {
        return Ok(Vec::new());
    }
    Ok(exprs)
}

/// The parts of `roots` that read only columns that are on the GPU anyway. They will see rows that
/// a filter has yet to reject.
pub(crate) fn for_columns(
    gpu: &GpuStrings,
    roots: &[Expr],
    schema: &Schema,
    is_uploaded: &dyn Fn(usize) -> bool,
) -> Result<Vec<Expr>> {
    Chooser::new(gpu, schema).choose(roots, 0, is_uploaded)
}

#[derive(Default)]
struct Costs<'a> {
    by_column: HashMap<usize, usize>,
    counted: HashSet<&'a Expr>,
}

/// What may keep rows from an expression.
#[derive(Clone, Copy)]
struct Under {
    /// A `CASE`.
    branch: bool,
    /// That, or anything else.
    guard: bool,
}

struct Chooser<'a> {
    translator: Translator<'a>,
    schema: &'a Schema,
    always: bool,
    /// DataFusion narrows a batch down term by term, so two terms as one would show a later term
    /// that can fail other rows.
    keeps_terms_apart: bool,
    chosen: Vec<Expr>,
}

impl<'a> Chooser<'a> {
    fn new(gpu: &GpuStrings, schema: &'a Schema) -> Self {
        let always = gpu.offload == Offload::Always;
        let translator = Translator::new(schema, !always);
        Self { translator, schema, always, keeps_terms_apart: false, chosen: Vec::new() }
    }

    fn add_costs(&mut self, expr: &'a Expr, costs: &mut Costs<'a>) {
        if let Some(call) = self.translator.translate(expr)
            && call.cost > 0
            && costs.counted.insert(expr)
        {
            for column in &call.columns {
                *costs.by_column.entry(*column).or_default() += call.cost;
            }
        }
        // The result of a `CASE` may be needed for few rows, so it does not count.
        let children = match expr.downcast_ref::<CaseExpr>() {
            Some(case) => {
                let conditions = case.when_then_expr().iter().map(|(when, _)| when);
                case.expr().into_iter().chain(conditions).collect()
            }
            None => self.translator.parts(expr),
        };
        for child in children {
            self.add_costs(child, costs);
        }
    }

    fn choose(
        mut self,
        roots: &'a [Expr],
        unguarded: usize,
        may_read: &dyn Fn(usize) -> bool,
    ) -> Result<Vec<Expr>> {
        for root in roots {
            // A lambda numbers its variables from the end of the input, which is about to grow.
            if root.exists(|expr| Ok(expr.is::<LambdaExpr>()))? {
                return Ok(Vec::new());
            }
        }
        self.keeps_terms_apart = roots.iter().any(|root| can_fail(root, self.schema));
        for (position, root) in roots.iter().enumerate() {
            self.collect(root, Under { branch: false, guard: position >= unguarded }, may_read);
        }
        Ok(self.chosen)
    }

    /// Finds the outermost parts that can move.
    fn collect(&mut self, expr: &'a Expr, under: Under, may_read: &dyn Fn(usize) -> bool) {
        let moves = self.translator.translate(expr).is_some_and(|part| {
            let reads_uploads =
                !part.columns.is_empty() && part.columns.iter().copied().all(may_read);
            // The CPU cuts or joins rows faster than they would come back from the GPU.
            let is_only_a_copy = part.text_cost == Some(0) && !self.always;
            // Torn from its `CASE`, it could overflow on rows that the `CASE` skips.
            let needs_its_case = under.branch && part.makes_text;
            let needs_its_guard = under.guard && part.can_fail;
            let merges_terms = self.keeps_terms_apart && binary(expr, Operator::And).is_some();
            // `coalesce` is planned as this test and then its operand, so the operand must move.
            let hides_operand = expr.is::<IsNotNullExpr>();
            part.has_call
                && reads_uploads
                && !(is_only_a_copy
                    || needs_its_case
                    || needs_its_guard
                    || merges_terms
                    || hides_operand)
        });
        if !moves {
            for (position, child) in self.translator.parts(expr).into_iter().enumerate() {
                let branch = under.branch || (position > 0 && expr.is::<CaseExpr>());
                let guard = under.guard || (position > 0 && skips_rows(expr));
                self.collect(child, Under { branch, guard }, may_read);
            }
        } else if !self.chosen.contains(expr) {
            self.chosen.push(expr.clone());
        }
    }
}

fn is_small(input: &dyn ExecutionPlan) -> Result<bool> {
    let statistics = StatisticsContext::new().compute(input, &StatisticsArgs::new())?;
    let few_rows = statistics.num_rows.get_value().is_some_and(|rows| *rows < MIN_INPUT_ROWS);
    let bytes = statistics.total_byte_size.get_value();
    Ok(few_rows && bytes.is_none_or(|bytes| *bytes < MIN_INPUT_BYTES))
}
