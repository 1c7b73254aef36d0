//! The GPU back end. From the bottom up: `driver`, `memory`, `stream`, `kernels`, `transfer`.

mod column;
mod driver;
mod interface;
mod kernels;
mod memory;
mod stream;
mod transfer;

use std::borrow::Cow;
use std::sync::atomic::Ordering::Relaxed;

use arrow_array::ArrayRef;
use arrow_schema::DataType;

use crate::error::offset_overflow;
use crate::layout::{Layout, Rows};
use crate::op::{Logic, Op};
pub(crate) use column::DeviceColumn;
use column::Part;
use driver::Context;
pub(crate) use interface::{Answer, Config, GpuError, GpuResult, MemoryUse};
use kernels::masks;
use memory::Memory;
use stream::{Device, Stream, Streams};
use transfer::{Crew, Expected, Sink, UndecidedRows};

/// So that other callers find a stream while one call has all the copy threads.
const STREAMS_PER_THREAD: usize = 2;
const MIN_STREAMS: usize = 4;

pub(crate) struct Gpu {
    streams: Streams,
    crew: Crew,
}

impl Gpu {
    pub(crate) fn driver_is_up(ordinal: u32) -> bool {
        Context::is_open(ordinal)
    }

    pub(crate) fn open(config: &Config) -> GpuResult<Self> {
        let context = Context::open(config.ordinal)?;
        let memory = Memory::new(&context, config);
        let streams = MIN_STREAMS.max(config.copy_threads * STREAMS_PER_THREAD);
        let streams = Streams::new(Device::new(context, memory), streams);
        Ok(Self { streams, crew: Crew::new(config.copy_threads) })
    }

    pub(crate) fn name(&self) -> &str {
        &self.streams.device.context.name
    }

    pub(crate) fn memory_use(&self) -> MemoryUse {
        let (device, pinned) = self.streams.device.memory.held();
        MemoryUse { device, pinned, uploaded: self.streams.device.uploaded_bytes.load(Relaxed) }
    }

    /// Applies `op` to host batches of one layout, and gives one array for all.
    pub(crate) fn stream(&self, op: &Op, batches: &[Rows]) -> GpuResult<Answer<ArrayRef>> {
        transfer::stream(&self.streams, &self.crew, op, batches)
    }

    pub(crate) fn upload(&self, batches: &[ArrayRef]) -> GpuResult<DeviceColumn> {
        transfer::upload(&self.streams, &self.crew, batches)
    }

    pub(crate) fn download(&self, column: &DeviceColumn) -> GpuResult<ArrayRef> {
        let sum = |measure: fn(&Part) -> usize| column.parts.iter().map(measure).sum();
        let (items, bytes) = (sum(Part::items), sum(Part::text_bytes));
        let (expected, mut sink) =
            (Expected { rows: column.len(), items, bytes }, Sink::new(&column.data_type));
        self.each(&column.parts, |stream, part| sink.append(stream, part, expected))?;
        // SAFETY: `each` ran every part to its end without an error.
        unsafe { sink.finish(None, &self.streams.device.memory, &self.crew) }
    }

    pub(crate) fn apply(&self, op: &Op, column: &DeviceColumn) -> GpuResult<Answer<DeviceColumn>> {
        let layout = Layout::of(&column.data_type).map_err(GpuError::Call)?;
        let mut undecided = UndecidedRows::default();
        let parts = self.each(&column.parts, |stream, part| {
            let outcome = kernels::apply(stream, op, part, layout)?;
            undecided.append(stream, outcome.undecided.as_ref(), part.rows)?;
            Ok(outcome.part)
        })?;
        let bytes: usize = parts.iter().map(Part::text_bytes).sum();
        if layout == Layout::Utf8 && bytes > i32::MAX as usize {
            return Err(GpuError::Call(offset_overflow()));
        }
        let value = DeviceColumn { data_type: op.result_type(layout), parts };
        // SAFETY: `each` ran every part to its end without an error.
        Ok(Answer { value, undecided: unsafe { undecided.finish() } })
    }

    pub(crate) fn filter(
        &self,
        column: &DeviceColumn,
        mask: &DeviceColumn,
    ) -> GpuResult<DeviceColumn> {
        let mask = self.cut_like(mask, column)?;
        let pairs = column.parts.iter().zip(mask.iter());
        let mut parts =
            self.each(pairs, |stream, (part, mask)| masks::filter(stream, part, mask))?;
        parts.retain(|part| part.rows > 0);
        Ok(DeviceColumn { data_type: column.data_type.clone(), parts })
    }

    pub(crate) fn combine(
        &self,
        logic: Logic,
        left: &DeviceColumn,
        right: &DeviceColumn,
    ) -> GpuResult<DeviceColumn> {
        let right = self.cut_like(right, left)?;
        let pairs = left.parts.iter().zip(right.iter());
        let parts =
            self.each(pairs, |stream, (left, right)| masks::combine(stream, logic, left, right))?;
        Ok(DeviceColumn { data_type: DataType::Boolean, parts })
    }

    pub(crate) fn has_value(&self, column: &DeviceColumn, wanted: bool) -> GpuResult<bool> {
        let (is_float, mut found) = (column.data_type.is_floating(), false);
        self.each(&column.parts, |stream, part| {
            found = found || masks::has_value(stream, part, is_float, wanted)?;
            Ok(())
        })?;
        Ok(found)
    }

    pub(crate) fn true_count(&self, column: &DeviceColumn) -> GpuResult<usize> {
        Ok(self.each(&column.parts, masks::true_count)?.into_iter().sum())
    }

    pub(crate) fn null_count(&self, column: &DeviceColumn) -> GpuResult<usize> {
        Ok(self.each(&column.parts, masks::null_count)?.into_iter().sum())
    }

    /// Runs `work` to its end for each item in turn, on one stream.
    fn each<T, R>(
        &self,
        items: impl IntoIterator<Item = T>,
        mut work: impl FnMut(&mut Stream, T) -> GpuResult<R>,
    ) -> GpuResult<Vec<R>> {
        let mut loan = self.streams.borrow()?;
        items.into_iter().map(|item| loan.run(|stream| work(stream, item))).collect()
    }

    /// The parts of `mask`, cut where those of `model` are. Only huge columns have several.
    fn cut_like<'a>(
        &self,
        mask: &'a DeviceColumn,
        model: &DeviceColumn,
    ) -> GpuResult<Cow<'a, [Part]>> {
        let rows = |part: &Part| part.rows;
        if mask.parts.iter().map(rows).eq(model.parts.iter().map(rows)) {
            return Ok(Cow::Borrowed(&mask.parts));
        }
        let (mask, mut start, mut parts) = (self.download(mask)?, 0, Vec::new());
        for part in &model.parts {
            parts.extend(self.upload(&[mask.slice(start, part.rows as usize)])?.parts);
            start += part.rows as usize;
        }
        Ok(Cow::Owned(parts))
    }
}
