//! The GPU. From the bottom up: `driver`, `memory`, `stream`, the kernels of `primitives` and
//! `matching` that functions share, and `transfer`.

pub(crate) mod column;
mod driver;
mod interface;
pub(crate) mod matching;
pub(crate) mod memory;
pub(crate) mod nvtx;
pub(crate) mod primitives;
pub(crate) mod stream;
pub(crate) mod transfer;

use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};

use arrow_array::ArrayRef;
use arrow_schema::DataType;

use crate::column::masks::Reduction;
use crate::column::memory::BlockPool;
use crate::column::operands::Call;
use crate::column::sink::{Forecast, Sink};
use crate::column::workers::Workers;
use crate::reason::CpuReason;
pub(crate) use column::{DeviceColumn, Part};
use driver::{Context, Seat};
pub(crate) use driver::{check_process, claim_driver, in_background, is_exiting};
pub(crate) use interface::*;
pub(crate) use primitives::Outcome;
use primitives::masks;
pub(crate) use stream::Stream;
use stream::{Device, Streams};
pub(crate) use transfer::Download;

/// So that other callers find a stream while one call has all the copy threads.
const STREAMS_PER_THREAD: usize = 2;
const MIN_STREAMS: usize = 4;
/// Larger chunks fill the link no better, and take longer to get going.
const MAX_CHUNK_WEIGHT: usize = 8 << 20;
/// The launches of all threads go through one lock in the driver, so a longer program has larger
/// bounds on its chunks: twice as large for each this many steps, up to eight times.
const STEPS_PER_CHUNK_SIZE: usize = 8;
/// With fewer, the link is idle for much of the first and the last. A program of `MANY_STEPS` gets
/// half as many, since its calls to the driver cost more than that, and one with slow rows gets one
/// fewer.
const CHUNKS_PER_THREAD: usize = 4;
const MANY_STEPS: usize = 4;
/// The device memory that most steps need, as a multiple of the chunk's weight.
const WORKING_FACTOR: usize = 12;
/// Under a small cap, fewer threads are better than chunks smaller than this.
const MIN_SHARED_CHUNK: usize = 256 << 10;

pub(crate) type OnGpu<'a> = Call<'a, Part>;

pub(crate) struct Gpu {
    pub streams: Streams,
    copy_threads: usize,
    is_warm: AtomicBool,
    /// Last, so that it is given up after the memory.
    _seat: Option<Seat>,
}

impl Gpu {
    pub(crate) fn driver_is_up(ordinal: u32) -> bool {
        Context::is_open(ordinal)
    }

    /// A worker sets `ordinal` to the card that it tries.
    pub(crate) fn open(
        config: &Config,
        ordinal: &AtomicU32,
        workers: Arc<Workers>,
        results: Arc<BlockPool>,
    ) -> GpuResult<Self> {
        let (mut config, seat) = (config.clone(), config.sharing.map(Seat::take).transpose()?);
        if let Some(seat) = &seat {
            config.ordinal = seat.ordinal;
            config.device_limit.get_or_insert(seat.device_limit);
            ordinal.store(seat.ordinal, Relaxed);
        }
        let device = Device::new(Context::open(config.ordinal)?, &config, workers, results);
        let streams =
            Streams::new(device, MIN_STREAMS.max(config.copy_threads * STREAMS_PER_THREAD));
        Ok(Self { streams, copy_threads: config.copy_threads, is_warm: false.into(), _seat: seat })
    }

    /// Does now what a first large call would: loads the kernels, and sets memory aside.
    pub(crate) fn warm_up(&self) -> GpuResult<()> {
        self.warm_up_for(self.copy_threads, self.copy_threads)
    }

    /// As [`Self::warm_up`], for a background thread: no other may help it, since an exit would not
    /// wait for them. So it sets aside only half the memory, and does nothing if the driver would have
    /// to compile the kernels.
    pub(crate) fn warm_up_alone(&self) -> GpuResult<()> {
        match self.streams.device.context.has_machine_code() {
            true => self.warm_up_for(self.copy_threads.div_ceil(2), 1),
            false => Ok(()),
        }
    }

    /// For `users` copy threads, on `threads` of its own.
    fn warm_up_for(&self, users: usize, threads: usize) -> GpuResult<()> {
        if self.is_warm() {
            return Ok(());
        }
        let Device { context, memory, workers, .. } = &*self.streams.device;
        let kernels = (0..gpu_arrow_strings_kernels::kernels().len()).collect();
        workers.try_each(threads, kernels, |kernel| {
            context.enter().and_then(|_entered| context.load(kernel).map(drop))
        })?;
        memory.prepare_staging(users, workers, threads)?;
        memory.prepare_device(users)?;
        self.streams.prepare(self.chunking(0, 0, false).0)?;
        self.is_warm.store(true, Relaxed);
        Ok(())
    }

    /// Compiles the kernels that calls have gone without.
    pub(crate) fn load_missed(&self) -> GpuResult<()> {
        self.streams.device.context.load_missed()
    }

    pub(crate) fn is_warm(&self) -> bool {
        self.is_warm.load(Relaxed)
    }

    pub(crate) fn is_compiling(&self) -> bool {
        self.streams.device.context.is_compiling()
    }

    pub(crate) fn name(&self) -> &str {
        &self.streams.device.context.name
    }

    pub(crate) fn memory_use(&self) -> MemoryUse {
        let Device { memory, uploaded_bytes, downloaded_bytes, .. } = &*self.streams.device;
        let (device, pinned) = memory.held();
        MemoryUse {
            device,
            pinned,
            uploaded: uploaded_bytes.load(Relaxed),
            downloaded: downloaded_bytes.load(Relaxed),
        }
    }

    /// The threads for a program of this many steps on input of this weight, and their chunks' weight.
    pub(crate) fn chunking(
        &self,
        weight: usize,
        steps: usize,
        has_slow_rows: bool,
    ) -> (usize, usize) {
        let room = self.streams.device.memory.device_limit()
            / (WORKING_FACTOR + steps.min(4 * WORKING_FACTOR));
        let threads = self.copy_threads.min(room / MIN_SHARED_CHUNK).max(1);
        let scale = 1 << (steps / STEPS_PER_CHUNK_SIZE).min(3);
        let chunks = match steps >= MANY_STEPS {
            true => CHUNKS_PER_THREAD / 2,
            false => CHUNKS_PER_THREAD - usize::from(has_slow_rows),
        };
        let least = scale * MIN_CHUNK_WEIGHT;
        let chunk = match steps >= MANY_STEPS && weight < 2 * least {
            // A second, small chunk would take as many calls to the driver as the first.
            true => 2 * least,
            false => (weight / (threads * chunks)).clamp(least, scale * MAX_CHUNK_WEIGHT),
        };
        (threads, chunk.min(room / threads).max(MIN_RETRY_CHUNK_WEIGHT))
    }

    pub(crate) fn deliver(&self, copies: Vec<Download>) -> GpuResult<()> {
        let _range = nvtx::range("download");
        self.streams.borrow()?.run(|stream| transfer::queue_all(stream, copies))
    }

    pub(crate) fn upload(&self, batches: &[ArrayRef]) -> GpuResult<DeviceColumn> {
        let _range = nvtx::range("upload");
        transfer::upload_column(&self.streams, batches, |weight| self.chunking(weight, 0, false))
    }

    pub(crate) fn download(&self, column: &DeviceColumn) -> GpuResult<ArrayRef> {
        let Device { results, workers, .. } = &*self.streams.device;
        let (mut sink, mut copies, mut so_far) = (Sink::new(&column.data_type), Vec::new(), [0; 2]);
        let all = [column.len(), column.parts.iter().map(Part::weight).sum()];
        for part in &column.parts {
            so_far = [so_far[0] + part.rows(), so_far[1] + part.weight()];
            part.reserve(
                &mut sink,
                &Forecast::new(results, [so_far[0], all[0]], [so_far[1], all[1]]),
                &mut copies,
            )?;
        }
        match all[1] < 2 * MIN_CHUNK_WEIGHT {
            true => self.deliver(copies)?,
            false => {
                workers.try_each(self.copy_threads, copies, |copy| self.deliver(vec![copy]))?
            }
        }
        // SAFETY: every copy is complete, of what the kernels wrote.
        Ok(unsafe { sink.finish(results, workers)? })
    }

    /// Copies and checks an array that another library has on this card.
    ///
    /// # Safety
    /// An event must be a live one.
    pub(crate) unsafe fn import(
        &self,
        array: &Foreign,
        data_type: &DataType,
        pending: Pending,
    ) -> GpuResult<DeviceColumn> {
        let (_range, mut loan) = (nvtx::range("import"), self.streams.borrow()?);
        // SAFETY: the caller vouches for the event, and the loan has made the context current.
        unsafe { driver::wait_for(pending)? };
        let parts = transfer::import(&mut loan, array, data_type)?;
        Ok(DeviceColumn { data_type: data_type.clone(), parts })
    }

    pub(crate) fn export(&self, column: &DeviceColumn) -> GpuResult<Exported> {
        let _range = nvtx::range("export");
        self.streams.borrow()?.run(|stream| transfer::export(stream, column))
    }

    pub(crate) fn reduce(&self, column: &DeviceColumn, reduction: Reduction) -> GpuResult<usize> {
        let mut total = 0;
        self.each(&column.parts, |stream, part| {
            if total == 0 || !matches!(reduction, Reduction::HasValue(_)) {
                total += masks::reduce(stream, part, &column.data_type, reduction)?;
            }
            Ok(())
        })?;
        Ok(total)
    }

    /// Runs `work` to its end for each item in turn, on one stream.
    pub(crate) fn each<T, R>(
        &self,
        items: impl IntoIterator<Item = T>,
        mut work: impl FnMut(&mut Stream, T) -> GpuResult<R>,
    ) -> GpuResult<Vec<R>> {
        let mut loan = self.streams.borrow()?;
        items.into_iter().map(|item| loan.run(|stream| work(stream, item))).collect()
    }

    /// The parts of `column`, cut where those of `model` are. Only huge columns have several.
    pub(crate) fn cut_like<'a>(
        &self,
        column: &'a DeviceColumn,
        model: &DeviceColumn,
    ) -> GpuResult<Cow<'a, [Part]>> {
        if column.parts.iter().map(Part::rows).eq(model.parts.iter().map(Part::rows)) {
            return Ok(Cow::Borrowed(&column.parts));
        }
        let (array, mut start, mut parts) = (self.download(column)?, 0, Vec::new());
        for part in &model.parts {
            let [own] =
                <[Part; 1]>::try_from(self.upload(&[array.slice(start, part.rows())])?.parts)
                    .map_err(|_| GpuError::Declined(CpuReason::RowTooLarge))?;
            parts.push(own);
            start += part.rows();
        }
        Ok(Cow::Owned(parts))
    }
}
