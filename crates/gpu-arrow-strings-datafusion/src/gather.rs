//! Gathering a partition's batches into groups that repay a trip to the GPU.

use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray, RecordBatch};
use datafusion::common::{DataFusionError, Result};
use datafusion::execution::SendableRecordBatchStream;
use datafusion::execution::memory_pool::{
    MemoryConsumer, MemoryLimit, MemoryPool, MemoryReservation,
};
use futures::{Stream, StreamExt, stream};

use crate::settings::GpuStrings;

/// The first group is one batch, and each is this many times the last up to the limit. A query
/// that stops early has thus read only a few times what it needed.
const GROWTH: usize = 4;
/// One group from each partition fills at most this fraction of a limited pool. A partition holds
/// up to two groups with their results, and the other operators need room too.
const POOL_FRACTION: usize = 16;

pub(crate) struct Group {
    pub batches: Vec<RecordBatch>,
    pub bytes: usize,
    pub reservation: MemoryReservation,
}

pub(crate) struct Gatherer {
    /// `None` once it has ended or failed.
    input: Option<SendableRecordBatchStream>,
    /// Waits for the rows before it to go out, since a `LIMIT` may never ask for more.
    failure: Option<DataFusionError>,
    reservation: MemoryReservation,
    pool_share: Option<usize>,
    gpu: GpuStrings,
    target_bytes: usize,
}

impl Gatherer {
    pub(crate) fn new(
        input: SendableRecordBatchStream,
        gpu: &GpuStrings,
        pool: &Arc<dyn MemoryPool>,
        partition: usize,
        partitions: usize,
    ) -> Self {
        Self {
            input: Some(input),
            failure: None,
            reservation: MemoryConsumer::new(format!("GpuStringsExec[{partition}]")).register(pool),
            pool_share: match pool.memory_limit() {
                MemoryLimit::Finite(limit) => Some(limit / POOL_FRACTION / partitions.max(1)),
                _ => None,
            },
            gpu: gpu.clone(),
            target_bytes: 0,
        }
    }

    pub(crate) fn into_stream(self) -> impl Stream<Item = Result<Group>> {
        stream::unfold(self, |mut this| async move { Some((this.next_group().await?, this)) })
    }

    async fn next_group(&mut self) -> Option<Result<Group>> {
        let reservation = self.reservation.new_empty();
        let mut group = Group { batches: Vec::new(), bytes: 0, reservation };
        while let Some(batch) = self.next_batch().await {
            let bytes = batch.columns().iter().map(used_bytes).sum();
            group.batches.push(batch);
            group.bytes += bytes;
            // Room for this batch is the price of another, so a refusal only ends the group. Like
            // any streaming operator, this one holds a single batch without asking.
            if group.bytes >= self.target_bytes || group.reservation.try_grow(bytes).is_err() {
                break;
            }
        }
        if group.batches.is_empty() {
            return self.failure.take().map(Err);
        }
        let limit = if self.gpu.uses_engine() { self.gpu.gather_bytes } else { 0 };
        let limit = self.pool_share.map_or(limit, |share| share.min(limit));
        self.target_bytes = group.bytes.saturating_mul(GROWTH).min(limit);
        Some(Ok(group))
    }

    async fn next_batch(&mut self) -> Option<RecordBatch> {
        match self.input.as_mut()?.next().await.transpose() {
            Ok(Some(batch)) => return Some(batch),
            Ok(None) => {}
            Err(failure) => self.failure = Some(failure),
        }
        self.input = None;
        None
    }
}

/// The bytes of an array's own rows. Batches are often slices of shared buffers, whose whole
/// capacity would be counted once for each.
pub(crate) fn used_bytes(array: &ArrayRef) -> usize {
    match array.as_string_view_opt() {
        Some(views) => size_of_val(&**views.views()) + views.total_buffer_bytes_used(),
        None => array.to_data().get_slice_memory_size().unwrap_or(array.get_array_memory_size()),
    }
}
