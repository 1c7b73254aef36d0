//! Computing the appended columns of one partition, a group at a time.

use std::sync::Arc;

use datafusion::arrow::array::{AsArray, RecordBatch};
use datafusion::arrow::compute::cast;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::common::runtime::SpawnedTask;
use datafusion::common::{DataFusionError, Result};
use datafusion::physical_expr_common::utils::scatter;
use datafusion::physical_plan::metrics::{
    BaselineMetrics, Count, ExecutionPlanMetricsSet, MetricBuilder, RecordOutput, Time,
};
use futures::{Stream, StreamExt, TryStreamExt, stream};
use gpu_arrow_strings::{Backend, Error, ErrorKind};

use crate::gather::{Gatherer, Group, used_bytes};
use crate::job::{Answer, Job, Request};
use crate::settings::{GpuStrings, Offload};

/// DataFusion finishes a smaller group before the GPU would have answered.
const MIN_GROUP_BYTES: usize = 256 << 10;
/// One group is on the GPU while the partition hands on the last and gathers the next.
const GROUPS_IN_FLIGHT: usize = 2;

/// The batches of a group up to the first that fails, and its error. A `LIMIT` may stop before it.
type Answered = (Group, Option<DataFusionError>);

pub(crate) struct Metrics {
    baseline: BaselineMetrics,
    gpu_rows: Count,
    cpu_rows: Count,
    uploads: Count,
    engine_time: Time,
}

impl Metrics {
    pub(crate) fn new(set: &ExecutionPlanMetricsSet, partition: usize) -> Self {
        let counter = |name| MetricBuilder::new(set).counter(name, partition);
        Self {
            baseline: BaselineMetrics::new(set, partition),
            gpu_rows: counter("gpu_rows"),
            cpu_rows: counter("cpu_rows"),
            uploads: counter("uploads"),
            engine_time: MetricBuilder::new(set).subset_time("engine_time", partition),
        }
    }
}

pub(crate) struct Worker {
    pub gpu: GpuStrings,
    pub job: Arc<Job>,
    /// Of the output.
    pub schema: SchemaRef,
    pub metrics: Metrics,
}

impl Worker {
    pub(crate) fn stream(self, gatherer: Gatherer) -> impl Stream<Item = Result<RecordBatch>> {
        let worker = Arc::new(self);
        let start = move |group: Result<Group>| {
            // Spawned here and not in the future, so that it runs while the next is gathered.
            let task = group.map(|group| worker.clone().start(group));
            async { task?.await }
        };
        let hand_on = |(Group { batches, reservation, .. }, failure): Answered| {
            stream::iter(batches.into_iter().map(Ok).chain(failure.map(Err))).map(move |batch| {
                let _held_until_the_last_batch = &reservation;
                batch
            })
        };
        gatherer.into_stream().map(start).buffered(GROUPS_IN_FLIGHT).map_ok(hand_on).try_flatten()
    }

    fn repays_a_trip(&self, bytes: usize) -> bool {
        self.gpu.offload == Offload::Always || (bytes >= MIN_GROUP_BYTES && self.gpu.uses_engine())
    }

    fn start(self: Arc<Self>, group: Group) -> impl Future<Output = Result<Answered>> {
        let task = match self.repays_a_trip(group.bytes) {
            true => SpawnedTask::spawn_blocking(move || self.answer(group)),
            false => SpawnedTask::spawn(async move { self.answer(group) }),
        };
        async { task.join_unwind().await.map_err(|e| DataFusionError::ExecutionJoin(e.into()))? }
    }

    fn answer(&self, mut group: Group) -> Result<Answered> {
        let _timer = self.metrics.baseline.elapsed_compute().timer();
        let requests = group.batches.iter().map(|batch| self.job.request(batch));
        let requests = requests.collect::<Result<Vec<_>>>()?;
        let rows: usize = group.batches.iter().map(RecordBatch::num_rows).sum();
        let needed = requests.iter().map(|request| request.needed.true_count()).sum();
        let on_engine = needed > 0 && self.repays_a_trip(group.bytes.saturating_mul(needed) / rows);
        let by_engine = if on_engine { self.by_engine(&requests, needed)? } else { None };
        let mut failure = None;
        group.batches = match by_engine {
            Some(batches) => batches,
            None => {
                self.metrics.cpu_rows.add(needed);
                let answer = |request| self.append(request, self.job.by_datafusion(request)?);
                let answers = requests.iter().map(answer);
                answers
                    .map_while(|batch| batch.map_err(|cause| failure = Some(cause)).ok())
                    .collect()
            }
        };
        for (index, batch) in group.batches.iter().enumerate() {
            batch.record_output(&self.metrics.baseline);
            if index > 0 {
                // They exist already, so a full pool can only shorten the groups that follow.
                let results = &batch.columns()[batch.num_columns() - self.job.values.len()..];
                group.reservation.grow(results.iter().map(used_bytes).sum());
            }
        }
        Ok((group, failure))
    }

    /// `None` if DataFusion should try, which computes no branch for a row that does not take it.
    fn by_engine(&self, requests: &[Request<'_>], rows: usize) -> Result<Option<Vec<RecordBatch>>> {
        let (engine, timer) = (&self.gpu.engine, self.metrics.engine_time.timer());
        self.metrics.uploads.add(self.job.columns.len());
        let (before, answers, after) =
            (engine.stats(), self.job.by_engine(requests), engine.stats());
        timer.done();
        let batches: Result<_> = match answers {
            Ok(answers) => {
                requests.iter().zip(answers).map(|(own, answer)| self.append(own, answer)).collect()
            }
            Err(cause) if engine.backend() == Backend::Gpu && !is_caused_by_rows(&cause) => {
                return Err(DataFusionError::External(cause.into()));
            }
            Err(cause) => Err(DataFusionError::External(cause.into())),
        };
        if let Err(cause) = &batches {
            log::debug!("DataFusion evaluates a group that the engine refused: {cause}");
            return Ok(None);
        }
        // The engine counts for all of its callers, so the group gets their shares of each side.
        let [gpu, cpu] = [after.gpu_rows - before.gpu_rows, after.cpu_rows - before.cpu_rows];
        let share = |side: u64| (rows as u128 * side as u128).checked_div((gpu + cpu).into());
        if let Some(on_gpu) = share(gpu) {
            self.metrics.gpu_rows.add(on_gpu as usize);
            self.metrics.cpu_rows.add(rows - on_gpu as usize);
        }
        batches.map(Some)
    }

    /// The batch with a column for each value, which is null in the rows that have none.
    fn append(&self, request: &Request<'_>, answer: Answer) -> Result<RecordBatch> {
        let has_value = match answer.passed {
            Some(passed) => scatter(&request.needed, &passed)?.as_boolean().clone(),
            None => request.needed.clone(),
        };
        let mut columns = request.batch.columns().to_vec();
        for value in answer.values {
            let data_type = self.schema.field(columns.len()).data_type();
            columns.push(cast(&scatter(&has_value, &value)?, data_type)?);
        }
        Ok(RecordBatch::try_new(self.schema.clone(), columns)?)
    }
}

/// Whether the rows are at fault, and not the GPU.
fn is_caused_by_rows(error: &Error) -> bool {
    use ErrorKind::{DivisionByZero, Overflow, TooLarge, Value};
    matches!(error.kind(), TooLarge | Value | Overflow | DivisionByZero) || error.row().is_some()
}
