//! The physical optimizer rule.
//!
//! It keeps DataFusion's filters, projections and aggregates, and only has them read some values
//! from extra columns. Three-valued logic, `CASE` and everything else thus stay DataFusion's.

use std::sync::Arc;

use datafusion::common::Result;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::config::ConfigOptions;
use datafusion::physical_expr::projection::ProjectionExpr;
use datafusion::physical_expr::{conjunction, split_conjunction};
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_optimizer::sanity_checker;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::aggregates::{AggregateExec, AggregateInputMode, PhysicalGroupBy};
use datafusion::physical_plan::filter::{FilterExec, FilterExecBuilder};
use datafusion::physical_plan::projection::ProjectionExec;

use crate::lift::Lift;
use crate::recognize::Expr;
use crate::settings::{GpuStrings, Offload};

type Plan = Arc<dyn ExecutionPlan>;

#[derive(Debug)]
pub(crate) struct OffloadStrings(pub GpuStrings);

impl PhysicalOptimizerRule for OffloadStrings {
    fn optimize(&self, plan: Plan, config: &ConfigOptions) -> Result<Plan> {
        if self.0.offload != Offload::WhenFasterElsewhere && !self.0.uses_engine() {
            return Ok(plan);
        }
        let rewritten = plan.clone().transform_up(|node| {
            Ok(match self.rewrite(&node)?.filter(|new| new.schema() == node.schema()) {
                Some(new) => Transformed::yes(new),
                None => Transformed::no(node),
            })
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
    fn rewrite(&self, node: &Plan) -> Result<Option<Plan>> {
        if let Some(filter) = node.downcast_ref() {
            self.filter(filter)
        } else if let Some(projection) = node.downcast_ref() {
            self.projection(projection)
        } else if let Some(aggregate) = node.downcast_ref() {
            self.aggregate(aggregate)
        } else {
            Ok(None)
        }
    }

    fn filter(&self, filter: &FilterExec) -> Result<Option<Plan>> {
        let terms: Vec<Expr> = split_conjunction(filter.predicate()).into_iter().cloned().collect();
        // DataFusion skips the rows that the leading terms reject. Those that cannot repay an
        // upload on their own therefore run first, and only their survivors are uploaded.
        let mut input = filter.input().clone();
        let mut leading = 0;
        while leading < terms.len()
            && Lift::choose(&self.0, &terms[leading..=leading], &input)?.is_none()
        {
            leading += 1;
        }
        let (early, late) = terms.split_at(leading);
        let Some(lift) = Lift::choose(&self.0, late, &input)? else { return Ok(None) };
        if !early.is_empty() {
            let early = FilterExecBuilder::new(conjunction(early.to_vec()), input);
            input = Arc::new(early.with_batch_size(filter.batch_size()).build()?);
        }

        let all_columns = || (0..input.schema().fields().len()).collect();
        let columns = filter.projection().as_deref().map_or_else(all_columns, <[usize]>::to_vec);
        let late = FilterExecBuilder::new(conjunction(lift.rewrite_all(late)?), lift.exec(&input)?)
            .apply_projection(Some(columns))?
            .with_default_selectivity(filter.default_selectivity())
            .with_batch_size(filter.batch_size())
            .with_fetch(filter.fetch());
        Ok(Some(Arc::new(late.build()?)))
    }

    fn projection(&self, projection: &ProjectionExec) -> Result<Option<Plan>> {
        let roots: Vec<Expr> = projection.projection_expr().expr_iter().collect();
        let Some(lift) = Lift::choose(&self.0, &roots, projection.input())? else {
            return Ok(None);
        };
        let aliases = projection.expr().iter().map(|old| &old.alias);
        let exprs = lift.rewrite_all(&roots)?.into_iter().zip(aliases);
        Ok(Some(Arc::new(ProjectionExec::try_new_with_schema_metadata(
            exprs.map(|(expr, alias)| ProjectionExpr::new(expr, alias)),
            lift.exec(projection.input())?,
            &projection.schema(),
        )?)))
    }

    fn aggregate(&self, aggregate: &AggregateExec) -> Result<Option<Plan>> {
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
        let Some(lift) = Lift::choose(&self.0, &roots, aggregate.input())? else { return Ok(None) };

        let keys = groups.expr().iter().map(|(key, name)| Ok((lift.rewrite(key)?, name.clone())));
        let groups = PhysicalGroupBy::new(
            keys.collect::<Result<_>>()?,
            groups.null_expr().to_vec(),
            groups.groups().to_vec(),
            groups.has_grouping_set(),
        );
        let mut functions = Vec::new();
        for function in aggregate.aggr_expr() {
            let arguments = lift.rewrite_all(&function.expressions())?;
            let Some(function) = function.with_new_expressions(arguments, Vec::new()) else {
                return Ok(None);
            };
            functions.push(Arc::new(function));
        }
        let rewrite = |filter: &Option<Expr>| filter.as_ref().map(|f| lift.rewrite(f)).transpose();
        let filters = aggregate.filter_expr().iter().map(rewrite).collect::<Result<_>>()?;
        let input = lift.exec(aggregate.input())?;
        let (mode, schema) = (*aggregate.mode(), input.schema());
        Ok(Some(Arc::new(AggregateExec::try_new(mode, groups, functions, filters, input, schema)?)))
    }
}
