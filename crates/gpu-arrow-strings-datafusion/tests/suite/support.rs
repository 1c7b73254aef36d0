//! Sessions with and without the rule, and tables for them.

use std::borrow::Borrow;
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, Int32Array, RecordBatch, StringArray};
use datafusion::arrow::compute::cast;
use datafusion::arrow::datatypes::{DataType, SchemaRef};
use datafusion::arrow::util::display::{ArrayFormatter, FormatOptions};
use datafusion::dataframe::DataFrameWriteOptions;
use datafusion::datasource::MemTable;
use datafusion::error::Result;
use datafusion::execution::FunctionRegistry;
use datafusion::physical_plan::{ExecutionPlan, collect, displayable};
use datafusion::prelude::{ParquetReadOptions, SessionConfig, SessionContext};
use gpu_arrow_strings_datafusion::{
    Backend, Engine, GpuStrings, GpuStringsExec, Offload, register_functions,
};
use simulated_driver::Card;
use tempfile::TempDir;

pub type Plan = Arc<dyn ExecutionPlan>;

/// DataFusion 55 turns a `CASE` of booleans into `AND` and `OR`, which guard less, over operators
/// that have no twin.
pub fn keeps_a_case_of_booleans() -> bool {
    !datafusion::DATAFUSION_VERSION.starts_with("55.")
}

pub fn gpu_on(card: &Card, backend: Backend, offload: Offload) -> GpuStrings {
    simulated_driver::load();
    let engine = Engine::builder().backend(backend).ordinal(card.ordinal());
    let engine = engine.cpu_threads(1).copy_threads(2).build().unwrap();
    GpuStrings::with_engine(engine).with_offload(offload)
}

/// Demands a simulated card of its own.
pub fn gpu(offload: Offload) -> GpuStrings {
    gpu_on(&Card::fresh(), Backend::Gpu, offload)
}

pub fn layouts() -> [DataType; 6] {
    let dictionary = |key, values| DataType::Dictionary(Box::new(key), Box::new(values));
    [
        DataType::Utf8View,
        DataType::Utf8,
        DataType::LargeUtf8,
        dictionary(DataType::Int32, DataType::Utf8),
        dictionary(DataType::UInt16, DataType::LargeUtf8),
        dictionary(DataType::Int64, DataType::Utf8View),
    ]
}

/// The columns are `id`, from 0; `s`, the rows; and `r`, the rows in reverse.
pub fn batch<S: AsRef<str>>(rows: &[Option<S>], layout: &DataType) -> RecordBatch {
    let ids: ArrayRef = Arc::new(Int32Array::from_iter_values(0..rows.len() as i32));
    let forward: StringArray = rows.iter().map(Option::as_ref).collect();
    let reverse: StringArray = forward.iter().rev().collect();
    let [s, r] = [forward, reverse].map(|column| cast(&column, layout).unwrap());
    RecordBatch::try_from_iter_with_nullable([("id", ids, false), ("s", s, true), ("r", r, true)])
        .unwrap()
}

pub fn slices(batch: &RecordBatch, rows: usize) -> Vec<RecordBatch> {
    let starts = (0..batch.num_rows()).step_by(rows);
    starts.map(|start| batch.slice(start, rows.min(batch.num_rows() - start))).collect()
}

pub fn urls(count: usize) -> Vec<Option<String>> {
    let url = |row| format!("https://www.site{}.example/Page/{row}", row % 7);
    (0..count).map(|row| (row % 11 != 0).then(|| url(row))).collect()
}

/// DataFusion has list literals only with its feature `nested_expressions`, which is slow to build.
pub fn list_literal(session: &SessionContext, texts: &[impl Borrow<str>]) -> String {
    match session.udf("make_array") {
        Ok(_) => format!("['{}']", texts.join("', '")),
        Err(_) => format!("gpu_split('{}', ';')", texts.join(";")),
    }
}

/// Two sessions that share their tables.
pub struct Pair {
    pub stock: SessionContext,
    pub with_rule: SessionContext,
    pub gpu: GpuStrings,
}

impl Pair {
    pub fn new(gpu: GpuStrings, partitions: usize) -> Self {
        Self::with_config(gpu, SessionConfig::new().with_target_partitions(partitions))
    }

    pub fn with_config(gpu: GpuStrings, config: SessionConfig) -> Self {
        let stock = SessionContext::new_with_config(config);
        register_functions(&stock);
        Self { with_rule: SessionContext::new_with_state(gpu.add_to(stock.state())), stock, gpu }
    }

    /// Deals `batches` out to the partitions of a table `t`.
    pub fn with_table(self, batches: Vec<RecordBatch>) -> Self {
        let schema = batches[0].schema();
        let count = self.stock.copied_config().target_partitions();
        let mut partitions = vec![Vec::new(); count];
        for (index, batch) in batches.into_iter().enumerate() {
            partitions[index % count].push(batch);
        }
        let table = MemTable::try_new(schema, partitions).unwrap();
        self.stock.register_table("t", Arc::new(table)).unwrap();
        self
    }

    /// Copies `t` to a Parquet table `p`, which lasts as long as the folder that is returned.
    pub async fn copy_to_parquet(&self) -> TempDir {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().to_str().unwrap();
        let table = self.stock.table("t").await.unwrap();
        table.write_parquet(path, DataFrameWriteOptions::new(), None).await.unwrap();
        self.stock.register_parquet("p", path, ParquetReadOptions::default()).await.unwrap();
        folder
    }

    /// Checks that the rule changes neither the types nor the rows nor their order.
    pub async fn agree(&self, sql: &str) -> Answer {
        let expected = run(&self.stock, sql).await.unwrap_or_else(|e| panic!("{sql}: {e}"));
        let answer = run(&self.with_rule, sql).await.unwrap_or_else(|e| panic!("{sql}: {e}"));
        let plan = displayable(answer.plan.as_ref()).indent(false).to_string();
        assert_eq!(answer.schema, expected.schema, "{sql}\n{plan}");
        assert_eq!(answer.rows, expected.rows, "{sql}\n{plan}");
        answer
    }

    /// As `agree`, and the GPU must have answered, alone.
    pub async fn agree_on_gpu(&self, sql: &str) -> Answer {
        let before = self.gpu.engine().stats();
        let answer = self.agree(sql).await;
        let after = self.gpu.engine().stats();
        let plan = displayable(answer.plan.as_ref()).indent(false).to_string();
        assert!(after.gpu_rows > before.gpu_rows, "{sql}: {after}\n{plan}");
        assert_eq!(after.cpu_rows, before.cpu_rows, "{sql}: {after}");
        assert_eq!(answer.metric("cpu_rows"), 0, "{sql}");
        answer
    }
}

pub struct Answer {
    pub plan: Plan,
    pub schema: SchemaRef,
    pub rows: Vec<Vec<String>>,
}

impl Answer {
    /// Summed over our nodes.
    pub fn metric(&self, name: &str) -> usize {
        let sum = |node: &Plan| Some(node.metrics()?.sum_by_name(name)?.as_usize());
        gpu_nodes(&self.plan).iter().filter_map(sum).sum()
    }
}

pub async fn plan(session: &SessionContext, sql: &str) -> Result<Plan> {
    session.sql(sql).await?.create_physical_plan().await
}

pub async fn run(session: &SessionContext, sql: &str) -> Result<Answer> {
    let plan = plan(session, sql).await?;
    let options = FormatOptions::new().with_null("NULL");
    let mut rows = Vec::new();
    for batch in collect(plan.clone(), session.task_ctx()).await? {
        assert_eq!(batch.schema().fields(), plan.schema().fields(), "{sql}");
        let format = |column| ArrayFormatter::try_new(ArrayRef::as_ref(column), &options);
        let columns = batch.columns().iter().map(format).collect::<Result<Vec<_>, _>>()?;
        let cells = |row| columns.iter().map(|column| column.value(row).to_string()).collect();
        rows.extend((0..batch.num_rows()).map(cells));
    }
    Ok(Answer { schema: plan.schema(), plan, rows })
}

/// The expressions of all our nodes.
pub fn moved(plan: &Plan) -> Vec<String> {
    let exprs = |node: &Plan| node.downcast_ref::<GpuStringsExec>().unwrap().exprs().to_vec();
    gpu_nodes(plan).iter().flat_map(exprs).map(|expr| expr.to_string()).collect()
}

pub fn gpu_nodes(plan: &Plan) -> Vec<Plan> {
    let own = plan.is::<GpuStringsExec>().then(|| plan.clone());
    own.into_iter().chain(plan.children().into_iter().flat_map(gpu_nodes)).collect()
}
