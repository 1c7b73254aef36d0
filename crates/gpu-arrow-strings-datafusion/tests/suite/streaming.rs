//! Gathering: memory, `LIMIT`, cancellation and threads.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::{DataType, SchemaRef};
use datafusion::arrow::ipc::writer::StreamWriter;
use datafusion::catalog::streaming::StreamingTable;
use datafusion::common::exec_err;
use datafusion::execution::memory_pool::{
    GreedyMemoryPool, MemoryConsumer, MemoryPool, UnboundedMemoryPool,
};
use datafusion::execution::runtime_env::RuntimeEnvBuilder;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::streaming::PartitionStream;
use datafusion::prelude::{SessionConfig, SessionContext};
use futures::{StreamExt, poll, stream};
use gpu_arrow_strings_datafusion::{GpuStrings, Offload};

use crate::support::{Pair, batch, gpu, gpu_nodes, layouts, plan, run, urls};

const BATCH_ROWS: usize = 50;
const UPPER: &str = "SELECT upper(s) FROM t";

/// One batch over and over, counting how often it was read.
#[derive(Debug)]
struct Source {
    batch: RecordBatch,
    batches: usize,
    fails_at_the_end: bool,
    reads: Arc<AtomicUsize>,
}

impl PartitionStream for Source {
    fn schema(&self) -> &SchemaRef {
        self.batch.schema_ref()
    }

    fn execute(&self, _: Arc<TaskContext>) -> SendableRecordBatchStream {
        let (batch, reads) = (self.batch.clone(), self.reads.clone());
        let batches = (0..self.batches).map(move |_| {
            reads.fetch_add(1, Ordering::Relaxed);
            Ok(batch.clone())
        });
        let failure = self.fails_at_the_end.then(|| exec_err!("the disk is gone"));
        let items = stream::iter(batches.chain(failure));
        Box::pin(RecordBatchStreamAdapter::new(self.batch.schema(), items))
    }
}

struct Setup {
    batches: usize,
    layout: DataType,
    fails_at_the_end: bool,
    endless: bool,
    pool: Arc<dyn MemoryPool>,
    gpu: GpuStrings,
    reads: Arc<AtomicUsize>,
}

impl Setup {
    fn new(batches: usize) -> Self {
        Self {
            batches,
            layout: DataType::Utf8,
            fails_at_the_end: false,
            endless: false,
            pool: Arc::new(UnboundedMemoryPool::default()),
            gpu: gpu(Offload::Always),
            reads: Arc::default(),
        }
    }

    fn session(&self) -> SessionContext {
        let runtime = RuntimeEnvBuilder::new().with_memory_pool(self.pool.clone());
        let config = SessionConfig::new().with_target_partitions(1).with_batch_size(BATCH_ROWS);
        let session = SessionContext::new_with_config_rt(config, runtime.build_arc().unwrap());
        self.gpu.install(&session);
        let source = Source {
            batch: batch(&urls(BATCH_ROWS), &self.layout),
            batches: self.batches,
            fails_at_the_end: self.fails_at_the_end,
            reads: self.reads.clone(),
        };
        let table = StreamingTable::try_new(source.schema().clone(), vec![Arc::new(source)]);
        let table = table.unwrap().with_infinite_table(self.endless);
        session.register_table("t", Arc::new(table)).unwrap();
        session
    }

    async fn stream(&self, sql: &str) -> SendableRecordBatchStream {
        self.session().sql(sql).await.unwrap().execute_stream().await.unwrap()
    }

    /// Runs `UPPER` to its end, and gives the most that was reserved between two batches.
    async fn peak_reservation(&self) -> usize {
        let (mut stream, mut rows, mut peak) = (self.stream(UPPER).await, 0, 0);
        while let Some(batch) = stream.next().await {
            rows += batch.unwrap().num_rows();
            peak = peak.max(self.pool.reserved());
        }
        assert_eq!(rows, self.batches * BATCH_ROWS);
        assert_eq!(self.gpu.engine().stats().gpu_rows, rows as u64);
        peak
    }

    fn reads(&self) -> usize {
        self.reads.load(Ordering::Relaxed)
    }
}

fn batch_text_bytes() -> usize {
    urls(BATCH_ROWS).iter().flatten().map(String::len).sum()
}

#[tokio::test]
async fn many_batches_share_an_upload() {
    let answer = run(&Setup::new(85).session(), UPPER).await.unwrap();
    assert_eq!(answer.metric("gpu_rows"), 85 * BATCH_ROWS);
    assert_eq!(answer.metric("uploads"), 4, "groups of 1, 4, 16 and 64 batches");
}

#[tokio::test]
async fn gathered_batches_and_their_results_count_against_the_pool() {
    let setup = Setup::new(85);
    assert!(setup.peak_reservation().await >= 2 * 63 * batch_text_bytes());
    assert_eq!(setup.pool.reserved(), 0);
}

#[tokio::test]
async fn groups_stop_growing_at_the_gather_size() {
    let gpu = gpu(Offload::Always).with_gather_bytes(5 * batch_text_bytes()).unwrap();
    let peak = Setup { gpu, ..Setup::new(85) }.peak_reservation().await;
    assert!((1..=25 * batch_text_bytes()).contains(&peak), "{peak}");
}

#[tokio::test]
async fn most_of_a_limited_pool_is_left_to_other_operators() {
    let limit = 100 * batch_text_bytes();
    let setup = Setup { pool: Arc::new(GreedyMemoryPool::new(limit)), ..Setup::new(85) };
    let peak = setup.peak_reservation().await;
    assert!((1..=limit / 3).contains(&peak), "{peak} of {limit}");
}

#[tokio::test]
async fn a_limited_pool_is_not_charged_for_a_whole_group_with_each_batch() {
    for layout in [DataType::Utf8, DataType::Utf8View] {
        let pool = Arc::new(GreedyMemoryPool::new(1 << 30));
        let mut stream = Setup { pool, layout, ..Setup::new(21) }.stream(UPPER).await;
        while let Some(batch) = stream.next().await {
            let charged = batch.unwrap().get_array_memory_size();
            assert!(charged <= 3 * batch_text_bytes(), "{charged}");
        }
    }
}

#[tokio::test]
async fn a_full_pool_shortens_the_groups_and_fails_nothing() {
    let limit = 1 << 30;
    let setup = Setup { pool: Arc::new(GreedyMemoryPool::new(limit)), ..Setup::new(20) };
    let other = MemoryConsumer::new("another operator").register(&setup.pool);
    other.grow(limit);
    assert_eq!(setup.peak_reservation().await, limit);
}

#[tokio::test]
async fn a_limit_reads_little_of_a_long_input() {
    let setup = Setup::new(usize::MAX);
    let sql = r"SELECT s FROM t WHERE s ~ '[a-z][0-5]\.' LIMIT 3";
    let answer = run(&setup.session(), sql).await.unwrap();
    assert_eq!(answer.rows.len(), 3);
    assert!(answer.metric("gpu_rows") > 0);
    assert!(setup.reads() <= 1 + 4 + 16, "{} batches were read", setup.reads());
}

#[tokio::test]
async fn a_limit_reads_little_when_few_rows_pass_the_cheap_terms() {
    // One row of each batch passes.
    for (limit, most_reads) in [(1, 1 + 4), (5, 1 + 4 + 16)] {
        let setup = Setup::new(10_000);
        let sql = format!(r"SELECT s FROM t WHERE id = 1 AND s ~ '[a-z][0-5]\.' LIMIT {limit}");
        let answer = run(&setup.session(), &sql).await.unwrap();
        assert_eq!(answer.rows.len(), limit);
        assert!(answer.metric("gpu_rows") > 0);
        assert!(setup.reads() <= most_reads, "{} batches were read", setup.reads());
    }
}

#[tokio::test]
async fn a_batch_is_written_without_the_text_of_its_group() {
    let ipc_bytes = async |session: &SessionContext, sql: &str| {
        let batches = session.sql(sql).await.unwrap().collect().await.unwrap();
        let mut writer = StreamWriter::try_new(Vec::new(), batches[0].schema_ref()).unwrap();
        batches.iter().for_each(|batch| writer.write(batch).unwrap());
        writer.into_inner().unwrap().len()
    };
    for layout in layouts() {
        let batches = vec![batch(&urls(BATCH_ROWS), &layout); 21];
        let pair = Pair::new(gpu(Offload::Always), 1).with_table(batches);
        for sql in [
            UPPER,
            "SELECT upper(arrow_cast(s, 'Utf8View')) FROM t",
            "SELECT gpu_split(s, '/') FROM t",
            "SELECT gpu_split(arrow_cast(s, 'Utf8View'), '/') FROM t",
            r"SELECT upper(s) FROM t WHERE id > 3 AND s ~ '[a-z][0-5]\.'",
        ] {
            pair.agree_on_gpu(sql).await;
            let stock = ipc_bytes(&pair.stock, sql).await;
            let with_rule = ipc_bytes(&pair.with_rule, sql).await;
            assert!(with_rule <= stock * 5 / 4, "{sql} on {layout}: {with_rule} against {stock}");
        }
    }
}

#[tokio::test]
async fn dropping_a_query_stops_its_reads_and_frees_its_memory() {
    let setup = Setup::new(usize::MAX);
    let mut stream = setup.stream(UPPER).await;
    for _ in 0..10 {
        stream.next().await.unwrap().unwrap();
    }
    assert!(setup.pool.reserved() > 0);
    let reads = setup.reads();
    drop(stream);
    // A group that is on the GPU finishes first.
    let freed = async {
        while setup.pool.reserved() > 0 {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(120), freed).await.expect("the memory is freed");
    assert_eq!(setup.reads(), reads);
}

#[tokio::test]
async fn a_failing_input_gives_its_rows_and_then_its_error() {
    let setup = Setup { fails_at_the_end: true, ..Setup::new(7) };
    let mut items: Vec<_> = setup.stream(UPPER).await.collect().await;
    let error = items.pop().unwrap().unwrap_err().to_string();
    assert!(error.contains("the disk is gone"), "{error}");
    let rows: usize = items.into_iter().map(|batch| batch.unwrap().num_rows()).sum();
    assert_eq!(rows, 7 * BATCH_ROWS);
}

#[tokio::test]
async fn an_endless_input_is_not_gathered() {
    let setup = Setup { endless: true, ..Setup::new(usize::MAX) };
    assert!(gpu_nodes(&plan(&setup.session(), UPPER).await.unwrap()).is_empty());
}

#[test]
fn the_gpu_is_driven_only_from_blocking_threads() {
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    runtime.max_blocking_threads(1).build().unwrap().block_on(async {
        let setup = Setup::new(3);
        let mut stream = setup.stream(UPPER).await;
        let (release, released) = mpsc::channel::<()>();
        let _takes_the_only_thread = tokio::task::spawn_blocking(move || released.recv());
        for _ in 0..100 {
            assert!(poll!(stream.next()).is_pending());
            tokio::task::yield_now().await;
        }
        assert_eq!((setup.reads(), setup.gpu.engine().stats().uploaded_bytes), (3, 0));

        drop(release);
        assert_eq!(stream.count().await, 3);
        assert_eq!(setup.gpu.engine().stats().gpu_rows, 3 * BATCH_ROWS as u64);
    });
}
