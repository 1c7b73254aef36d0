//! The plan node.

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::common::{Result, Statistics, plan_err};
use datafusion::config::ConfigOptions;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::expressions::Column;
use datafusion::physical_expr::projection::{ProjectionExpr, ProjectionExprs};
use datafusion::physical_expr::{PhysicalExpr, PhysicalSortExpr};
use datafusion::physical_plan::execution_plan::{CardinalityEffect, apply_expression_roots};
use datafusion::physical_plan::filter_pushdown::{FilterDescription, FilterPushdownPhase};
use datafusion::physical_plan::metrics::{ExecutionPlanMetricsSet, MetricsSet};
use datafusion::physical_plan::projection::ProjectionExec;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{
    ChildStats, DisplayAs, DisplayFormatType, ExecutionPlan, PlanProperties,
    SortOrderPushdownResult, StatisticsArgs,
};

use crate::gather::Gatherer;
use crate::job::Job;
use crate::recognize::Expr;
use crate::rule::Plan;
use crate::settings::GpuStrings;
use crate::worker::{Metrics, Worker};

pub(crate) fn result_column(index: usize) -> Column {
    Column::new(&format!("__gpu_{index}"), index)
}

/// The columns of `input`, and then `exprs` as result columns.
pub(crate) fn append_columns(input: Plan, exprs: &[Expr]) -> Result<ProjectionExec> {
    let schema = input.schema();
    let kept: Vec<usize> = (0..schema.fields().len()).collect();
    let mut columns = ProjectionExprs::from_indices(&kept, &schema).as_ref().to_vec();
    for expr in exprs {
        columns.push(ProjectionExpr::new(expr.clone(), result_column(columns.len()).name()));
    }
    ProjectionExec::try_new(columns, input)
}

/// Appends a column to its input for each of its string expressions, computed on the GPU.
///
/// Batches keep their size and their order. In `EXPLAIN ANALYZE`, `gpu_rows` and `cpu_rows` tell
/// where the rows were answered, `uploads` counts the columns sent to the engine, and
/// `engine_time` is the time spent in it.
#[derive(Debug)]
pub struct GpuStringsExec {
    gpu: GpuStrings,
    exprs: Vec<Expr>,
    job: Arc<Job>,
    /// The same work as DataFusion would plan it, which knows the properties of the output.
    equivalent: ProjectionExec,
    metrics: ExecutionPlanMetricsSet,
}

impl GpuStringsExec {
    /// The rule makes these nodes; a codec for distributed plans makes them again with this.
    ///
    /// To have only some rows uploaded, write each expression as `CASE WHEN condition THEN call
    /// END`, all with the same condition, which must be one that no row can make fail. A condition
    /// made of supported calls is evaluated on the GPU instead, and may stand inside such a `CASE`.
    ///
    /// # Errors
    /// If an expression is not a supported call, or a nest of them, on text columns of `input`.
    ///
    /// ```
    /// # use {gpu_arrow_strings_datafusion::*, std::sync::Arc};
    /// # use datafusion::arrow::datatypes::{DataType, Field, Schema};
    /// # use datafusion::physical_expr::expressions::{col, like, lit};
    /// # use datafusion::physical_plan::{ExecutionPlan, empty::EmptyExec};
    /// let schema = Arc::new(Schema::new(vec![Field::new("url", DataType::Utf8, true)]));
    /// let is_image = like(false, true, col("url", &schema)?, lit("%.png"), &schema)?;
    /// let input = Arc::new(EmptyExec::new(schema));
    /// let exec = GpuStringsExec::try_new(GpuStrings::new()?, vec![is_image], input)?;
    /// assert_eq!((exec.exprs().len(), exec.schema().fields().len()), (1, 2));
    /// # Ok::<(), datafusion::error::DataFusionError>(())
    /// ```
    pub fn try_new(
        gpu: GpuStrings,
        exprs: Vec<Arc<dyn PhysicalExpr>>,
        input: Arc<dyn ExecutionPlan>,
    ) -> Result<Self> {
        let job = Arc::new(Job::new(&gpu.engine, &exprs, &input.schema())?);
        let equivalent = append_columns(input, &exprs)?;
        let metrics = ExecutionPlanMetricsSet::new();
        Ok(Self { gpu, exprs, job, equivalent, metrics })
    }

    /// The expressions of the appended columns.
    pub fn exprs(&self) -> &[Arc<dyn PhysicalExpr>] {
        &self.exprs
    }

    pub(crate) fn job(&self) -> &Job {
        &self.job
    }

    pub(crate) fn input(&self) -> &Arc<dyn ExecutionPlan> {
        self.equivalent.input()
    }

    fn with_input(&self, input: Arc<dyn ExecutionPlan>) -> Result<Arc<dyn ExecutionPlan>> {
        Ok(Arc::new(Self::try_new(self.gpu.clone(), self.exprs.clone(), input)?))
    }
}

impl DisplayAs for GpuStringsExec {
    fn fmt_as(&self, format: DisplayFormatType, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let appended = &self.equivalent.expr()[self.input().schema().fields().len()..];
        let columns: Vec<String> =
            appended.iter().map(|column| format!("{} as {}", column.expr, column.alias)).collect();
        if format != DisplayFormatType::TreeRender {
            write!(f, "{}: ", self.name())?;
        }
        write!(f, "expr=[{}]", columns.join(", "))
    }
}

impl ExecutionPlan for GpuStringsExec {
    fn name(&self) -> &str {
        Self::static_name()
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        self.equivalent.properties()
    }

    fn children(&self) -> Vec<&Arc<dyn ExecutionPlan>> {
        vec![self.input()]
    }

    fn with_new_children(
        self: Arc<Self>,
        children: Vec<Arc<dyn ExecutionPlan>>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let Ok([input]) = <[_; 1]>::try_from(children) else {
            return plan_err!("{} takes one input", self.name());
        };
        self.with_input(input)
    }

    fn apply_expressions(
        &self,
        visit: &mut dyn FnMut(&Expr) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        apply_expression_roots(&self.exprs, visit)
    }

    fn maintains_input_order(&self) -> Vec<bool> {
        vec![true]
    }

    fn cardinality_effect(&self) -> CardinalityEffect {
        CardinalityEffect::Equal
    }

    fn supports_limit_pushdown(&self) -> bool {
        true
    }

    fn child_stats_requests(&self, partition: Option<usize>) -> Vec<ChildStats> {
        self.equivalent.child_stats_requests(partition)
    }

    fn statistics_from_inputs(
        &self,
        inputs: &[Arc<Statistics>],
        args: &StatisticsArgs,
    ) -> Result<Arc<Statistics>> {
        self.equivalent.statistics_from_inputs(inputs, args)
    }

    /// Lets the dynamic filters of joins and top-k sorts reach the scan.
    fn gather_filters_for_pushdown(
        &self,
        phase: FilterPushdownPhase,
        filters: Vec<Expr>,
        config: &ConfigOptions,
    ) -> Result<FilterDescription> {
        let schema = self.schema();
        let names: HashSet<&String> = schema.fields().iter().map(|field| field.name()).collect();
        // Filters may be mapped by name, and a join's output can repeat one.
        if names.len() < schema.fields().len() {
            return Ok(FilterDescription::all_unsupported(&filters, &self.children()));
        }
        self.equivalent.gather_filters_for_pushdown(phase, filters, config)
    }

    /// Lets a scan read in the order that a top-k sort prefers.
    fn try_pushdown_sort(
        &self,
        order: &[PhysicalSortExpr],
    ) -> Result<SortOrderPushdownResult<Arc<dyn ExecutionPlan>>> {
        let pushed = self.equivalent.try_pushdown_sort(order)?;
        pushed.try_map(|projection| self.with_input(projection.children()[0].clone()))
    }

    fn metrics(&self) -> Option<MetricsSet> {
        Some(self.metrics.clone_inner())
    }

    fn execute(
        &self,
        partition: usize,
        context: Arc<TaskContext>,
    ) -> Result<SendableRecordBatchStream> {
        let input = self.input().execute(partition, context.clone())?;
        let partitions = self.properties().partitioning.partition_count();
        let gatherer =
            Gatherer::new(input, &self.gpu, context.memory_pool(), partition, partitions);
        let worker = Worker {
            gpu: self.gpu.clone(),
            job: self.job.clone(),
            schema: self.schema(),
            metrics: Metrics::new(&self.metrics, partition),
        };
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), worker.stream(gatherer))))
    }
}
