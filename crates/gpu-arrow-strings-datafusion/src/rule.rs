//! The physical optimizer rule.
//!
//! It keeps DataFusion's filters, projections and aggregates, and only has them read some values
//! from extra columns. Whatever the library has no exact twin for thus stays DataFusion's.

use std::sync::Arc;

use datafusion::arrow::datatypes::Schema;
use datafusion::common::Result;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::config::ConfigOptions;
use datafusion::physical_expr::expressions::{CastExpr, Column};
use datafusion::physical_expr::projection::ProjectionExpr;
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_optimizer::sanity_checker;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::aggregates::{AggregateExec, AggregateInputMode, PhysicalGroupBy};
use datafusion::physical_plan::projection::ProjectionExec;

use crate::filter::rewrite_filter;
use crate::fuse;
use crate::guard::settle_guarded_projections;
use crate::lift::Lift;
use crate::recognize::Expr;
use crate::settings::{GpuStrings, Offload};

pub(crate) type Plan = Arc<dyn ExecutionPlan>;

/// Finds a place for parts of some expressions, which are evaluated on a plan. The number
/// says how many of them, from the first, DataFusion evaluates for every row.
type Place = fn(&GpuStrings, &[Expr], usize, &Plan) -> Result<Option<Lift>>;

#[derive(Debug)]
pub(crate) struct OffloadStrings(pub GpuStrings);

impl PhysicalOptimizerRule for OffloadStrings {
    fn optimize(&self, plan: Plan, config: &ConfigOptions) -> Result<Plan> {
        if self.0.offload != Offload::WhenFasterElsewhere && !self.0.uses_engine() {
            return Ok(plan);
        }
        let rewritten = settle_guarded_projections(plan.clone())?.transform_up(|node| {
            if let Some(filter) = node.downcast_ref() {
                return Ok(replace(&node, rewrite_filter(&self.0, filter)?));
            }
            self.lift(node, fuse::into_filter)?.transform_data(|node| self.lift(node, Lift::choose))
        })?;
        if !rewritten.transformed {
            return Ok(plan);
        }
        // A node above may rely on an order or a partitioning that was known by a moved expression.
        #[allow(deprecated, reason = "DataFusion 55 lacks its successor")]
        let check = sanity_checker::SanityCheckPlan::new();
        Ok(check.optimize(rewritten.data, config).unwrap_or_else(|cause| {
            log::debug!("the plan stays on the CPU: {cause}");
            plan
        }))
    }

    fn name(&self) -> &str {
        "OffloadStrings"
    }

    fn schema_check(&self) -> bool {
        true
    }
}

impl OffloadStrings {
    fn lift(&self, node: Plan, place: Place) -> Result<Transformed<Plan>> {
        let new = if let Some(projection) = node.downcast_ref() {
            self.projection(projection, place)?
        } else if let Some(aggregate) = node.downcast_ref() {
            self.aggregate(aggregate, place)?
        } else {
            None
        };
        Ok(replace(&node, new))
    }

    fn projection(&self, projection: &ProjectionExec, place: Place) -> Result<Option<Plan>> {
        let roots: Vec<Expr> = projection.projection_expr().expr_iter().collect();
        let Some(lift) = place(&self.0, &roots, roots.len(), projection.input())? else {
            return Ok(None);
        };
        let rewrite = |old: &ProjectionExpr| {
            Ok(ProjectionExpr::new(lift.rewrite_output(&old.expr)?, &old.alias))
        };
        Ok(Some(Arc::new(ProjectionExec::try_new_with_schema_metadata(
            projection.expr().iter().map(rewrite).collect::<Result<Vec<_>>>()?,
            lift.input,
            &projection.schema(),
        )?)))
    }

    fn aggregate(&self, aggregate: &AggregateExec, place: Place) -> Result<Option<Plan>> {
        // Later stages read states and not rows, one with a limit stops early, and an ordered
        // function would forget that the planner has reversed it.
        if aggregate.mode().input_mode() != AggregateInputMode::Raw
            || aggregate.limit_options().is_some()
            || aggregate.aggr_expr().iter().any(|function| !function.order_bys().is_empty())
        {
            return Ok(None);
        }
        let groups = aggregate.group_expr();
        let mut roots = groups.input_exprs();
        roots.extend(aggregate.aggr_expr().iter().flat_map(|function| function.expressions()));
        roots.extend(aggregate.filter_expr().iter().flatten().cloned());
        // A `FILTER` clause guards the arguments of its function.
        let has_filter = aggregate.filter_expr().iter().any(Option::is_some);
        let unguarded = if has_filter { groups.expr().len() } else { roots.len() };
        let Some(lift) = place(&self.0, &roots, unguarded, aggregate.input())? else {
            return Ok(None);
        };

        let keys =
            groups.expr().iter().map(|(key, name)| Ok((lift.rewrite_output(key)?, name.clone())));
        let groups = PhysicalGroupBy::new(
            keys.collect::<Result<_>>()?,
            groups.null_expr().to_vec(),
            groups.groups().to_vec(),
            groups.has_grouping_set(),
        );
        let input = lift.input.clone();
        let schema = input.schema();
        let mut functions = Vec::new();
        for function in aggregate.aggr_expr() {
            let mut arguments = lift.rewrite_all(&function.expressions())?;
            if groups.is_empty() && matches!(function.fun().name(), "min" | "max") {
                for argument in &mut arguments {
                    *argument = hide_from_dynamic_filter(argument, &schema)?;
                }
            }
            let Some(function) = function.with_new_expressions(arguments, Vec::new()) else {
                return Ok(None);
            };
            functions.push(Arc::new(function));
        }
        let rewrite = |filter: &Option<Expr>| filter.as_ref().map(|f| lift.rewrite(f)).transpose();
        let filters = aggregate.filter_expr().iter().map(rewrite).collect::<Result<_>>()?;
        let mode = *aggregate.mode();
        Ok(Some(Arc::new(AggregateExec::try_new(mode, groups, functions, filters, input, schema)?)))
    }
}

fn replace(node: &Plan, new: Option<Plan>) -> Transformed<Plan> {
    match new.filter(|new| new.schema() == node.schema()) {
        Some(new) => Transformed::yes(new),
        None => Transformed::no(node.clone()),
    }
}

/// An ungrouped `min` or `max` of a bare column has the scan drop the rows that cannot beat it.
/// For a moved expression the scan would compute it again, on the CPU; and DataFusion 55 drops
/// those rows even if another function of the aggregate needs them. A cast to the column's own
/// type costs nothing and prevents that.
fn hide_from_dynamic_filter(argument: &Expr, schema: &Schema) -> Result<Expr> {
    Ok(match argument.is::<Column>() {
        true => Arc::new(CastExpr::new(argument.clone(), argument.data_type(schema)?, None)),
        false => argument.clone(),
    })
}
