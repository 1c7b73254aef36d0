//! Computing the appended columns of one partition, a group at a time.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, AsArray, BooleanArray, RecordBatch};
use datafusion::arrow::buffer::BooleanBuffer;
use datafusion::arrow::compute::kernels::numeric::add_wrapping;
use datafusion::arrow::compute::{filter, not};
use datafusion::common::cast::as_boolean_array;
use datafusion::common::runtime::SpawnedTask;
use datafusion::common::{DataFusionError, Result, ScalarValue};
use datafusion::physical_expr::projection::Projector;
use datafusion::physical_plan::metrics::{
    BaselineMetrics, Count, ExecutionPlanMetricsSet, MetricBuilder, RecordOutput, Time,
};
use futures::{Stream, StreamExt, TryStreamExt, stream};
use gpu_arrow_strings::{Backend, DeviceArray};

use crate::chain::Chain;
use crate::gather::{Gatherer, Group, used_bytes};
use crate::recognize::{Adjustment, Expr};
use crate::settings::{GpuStrings, Offload};
use crate::share::share;

/// DataFusion finishes a smaller group before the GPU would have answered.
const MIN_GROUP_BYTES: usize = 256 << 10;
/// One group is on the GPU while the partition hands on the last and gathers the next.
const GROUPS_IN_FLIGHT: usize = 2;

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

/// A batch, and which of its rows need the results.
struct Request<'a> {
    batch: &'a RecordBatch,
    needed: BooleanArray,
}

fn needed_rows(requests: &[Request<'_>]) -> usize {
    requests.iter().map(|request| request.needed.true_count()).sum()
}

pub(crate) struct Worker {
    pub gpu: GpuStrings,
    pub chains: Arc<[Chain]>,
    /// Which rows need the results, if not all do.
    pub condition: Option<Expr>,
    /// DataFusion's own evaluation of the same columns.
    pub stock: Projector,
    /// Sorts and exchanges charge each batch for all the buffers that it points into, so slices
    /// of a group's result would exhaust a limited pool.
    pub copy_results: bool,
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
        let hand_on = |Group { batches, reservation, .. }| {
            stream::iter(batches).map(move |batch| {
                let _held_until_the_last_batch = &reservation;
                Ok(batch)
            })
        };
        gatherer.into_stream().map(start).buffered(GROUPS_IN_FLIGHT).map_ok(hand_on).try_flatten()
    }

    fn repays_a_trip(&self, bytes: usize) -> bool {
        self.gpu.offload == Offload::Always || (bytes >= MIN_GROUP_BYTES && self.gpu.uses_engine())
    }

    fn start(self: Arc<Self>, group: Group) -> impl Future<Output = Result<Group>> {
        let task = match self.repays_a_trip(group.bytes) {
            true => SpawnedTask::spawn_blocking(move || self.answer(group)),
            false => SpawnedTask::spawn(async move { self.answer(group) }),
        };
        async { task.join_unwind().await.map_err(|e| DataFusionError::ExecutionJoin(e.into()))? }
    }

    fn answer(&self, mut group: Group) -> Result<Group> {
        let _timer = self.metrics.baseline.elapsed_compute().timer();
        let requests = group.batches.iter().map(|batch| self.request(batch));
        let requests = requests.collect::<Result<Vec<_>>>()?;
        let rows: usize = group.batches.iter().map(RecordBatch::num_rows).sum();
        let needed = needed_rows(&requests);
        let on_engine = needed > 0 && self.repays_a_trip(group.bytes.saturating_mul(needed) / rows);
        group.batches = match on_engine.then(|| self.by_engine(&requests)) {
            Some(Ok(batches)) => batches,
            Some(Err(cause)) if self.gpu.engine.backend() == Backend::Gpu => return Err(cause),
            Some(Err(cause)) => {
                // Such as a result that fits 32-bit offsets only a batch at a time.
                log::debug!("DataFusion evaluates a group that the engine refused: {cause}");
                self.by_datafusion(&requests)?
            }
            None => self.by_datafusion(&requests)?,
        };
        for (index, batch) in group.batches.iter().enumerate() {
            batch.record_output(&self.metrics.baseline);
            if index > 0 {
                // They exist already, so a full pool can only shorten the groups that follow.
                let results = &batch.columns()[batch.num_columns() - self.chains.len()..];
                group.reservation.grow(results.iter().map(used_bytes).sum());
            }
        }
        Ok(group)
    }

    fn request<'a>(&self, batch: &'a RecordBatch) -> Result<Request<'a>> {
        let rows = batch.num_rows();
        let needed = match &self.condition {
            Some(condition) => {
                as_boolean_array(&condition.evaluate(batch)?.into_array(rows)?)?.clone()
            }
            None => BooleanBuffer::new_set(rows).into(),
        };
        Ok(Request { batch, needed })
    }

    fn by_datafusion(&self, requests: &[Request<'_>]) -> Result<Vec<RecordBatch>> {
        self.metrics.cpu_rows.add(needed_rows(requests));
        requests.iter().map(|request| self.stock.project_batch(request.batch)).collect()
    }

    fn by_engine(&self, requests: &[Request<'_>]) -> Result<Vec<RecordBatch>> {
        let (results, on_gpu) = self.run_chains(requests)?;
        let schema = self.stock.output_schema();
        let mut start = 0;
        let mut output = Vec::with_capacity(requests.len());
        for Request { batch, needed } in requests {
            let mut columns = batch.columns().to_vec();
            for result in &results {
                let data_type = schema.field(columns.len()).data_type();
                columns.push(share(result, start, needed, data_type, self.copy_results)?);
            }
            start += needed.true_count();
            output.push(RecordBatch::try_new(schema.clone(), columns)?);
        }
        if on_gpu { &self.metrics.gpu_rows } else { &self.metrics.cpu_rows }.add(start);
        Ok(output)
    }

    /// A column of all the needed rows for each chain, and whether the GPU made them all.
    fn run_chains(&self, requests: &[Request<'_>]) -> Result<(Vec<ArrayRef>, bool)> {
        let _timer = self.metrics.engine_time.timer();
        let mut uploaded = HashMap::<usize, DeviceArray<ArrayRef>>::new();
        let mut computed = HashMap::<&Expr, DeviceArray<ArrayRef>>::new();
        let (mut results, mut on_gpu) = (Vec::new(), true);
        for chain in self.chains.iter() {
            let column = match uploaded.entry(chain.column) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(slot) => slot.insert(self.upload(requests, chain.column)?),
            };
            let mut value = column.clone();
            for step in &chain.steps {
                value = match computed.entry(&step.expr) {
                    Entry::Occupied(known) => known.get().clone(),
                    Entry::Vacant(slot) => slot.insert(step.kernel.run(&value)?).clone(),
                };
            }
            results.push(adjust(value.download()?, chain.adjustment)?);
            on_gpu &= value.is_on_gpu() && chain.stays_on_gpu();
        }
        Ok((results, on_gpu))
    }

    fn upload(&self, requests: &[Request<'_>], column: usize) -> Result<DeviceArray<ArrayRef>> {
        let arrays = requests.iter().map(|it| filter(it.batch.column(column), &it.needed));
        let arrays = arrays.collect::<Result<Vec<_>, _>>()?;
        self.metrics.uploads.add(1);
        Ok(self.gpu.engine.upload_batches(&arrays)?)
    }
}

fn adjust(result: ArrayRef, adjustment: Option<Adjustment>) -> Result<ArrayRef> {
    Ok(match adjustment {
        None => result,
        Some(Adjustment::Negate) => Arc::new(not(result.as_boolean())?),
        Some(Adjustment::CountFromOne) => {
            add_wrapping(&result, &ScalarValue::new_one(result.data_type())?.to_scalar()?)?
        }
    })
}
