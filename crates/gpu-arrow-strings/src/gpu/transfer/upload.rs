//! Copying host arrays to the device.

use std::sync::atomic::Ordering::Relaxed;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use arrow_buffer::{BooleanBuffer, BooleanBufferBuilder, NullBuffer, ToByteSlice};
use arrow_schema::DataType;

use super::raw_views::RawViews;
use super::text::{Measured, text_bytes};
use crate::column::layout::{Rows, fixed_bytes, with_rows};
use crate::column::lists::Lists;
use crate::column::operands::Few;
use crate::column::rearrange;
use crate::column::table::Table;
use crate::error::{Result, offset_overflow};
use crate::gpu::column::{
    DeviceColumn, MAX_PART_BYTES, MAX_PART_ROWS, PADDING, Part, Values, padded,
};
use crate::gpu::memory::{Address, Buffer};
use crate::gpu::stream::{Device, Stream, Streams, Writer};
use crate::gpu::{GpuError, GpuResult};
use crate::reason::CpuReason;

/// A column up to this weight is one part, which leaves its results some room to grow.
pub(super) const MAX_WHOLE_WEIGHT: usize = 1280 << 20;
const PART_WEIGHT: usize = 256 << 20;
/// One thread adds up the views of this many sooner than it gets help.
const FEW_CHUNKS: usize = 12;

/// Slices of one type, which one thread copies.
type Chunk = Vec<ArrayRef>;
type Fill = Box<dyn FnOnce(&mut Stream) -> GpuResult<()> + Send>;

/// Sets aside device memory, and lists the copies that fill it.
struct Upload<'a> {
    device: &'a Device,
    fills: Vec<Fill>,
    /// Whether results may share the input's nulls, and so keep it alive.
    keeps_nulls: bool,
}

/// Queues the slices as one part.
pub(crate) fn upload_chunk(stream: &mut Stream, slices: &[ArrayRef]) -> GpuResult<Part> {
    let device = stream.device.clone();
    let mut upload = Upload { device: &device, fills: Vec::new(), keeps_nulls: true };
    let part = upload.part(vec![slices.to_vec()])?;
    part.for_each_buffer(&mut |buffer| stream.hold_until_unused(buffer.clone()));
    upload.fills.into_iter().try_for_each(|fill| fill(stream))?;
    Ok(part)
}

/// As [`upload_chunk`] for each column, but the card packs the views that suit it. That takes a wait,
/// so all columns are sent first.
pub(crate) fn upload_inputs(
    stream: &mut Stream,
    columns: &[Vec<ArrayRef>],
) -> GpuResult<Few<Part>> {
    enum Sent {
        Packed(Part),
        Raw(RawViews, Option<Buffer>),
    }
    let send = |slices: &Vec<ArrayRef>| match RawViews::send(stream, slices)? {
        Some(views) => Ok(Sent::Raw(views, upload_validity(stream, slices)?)),
        None => upload_chunk(stream, slices).map(Sent::Packed),
    };
    let sent = columns.iter().map(send).collect::<GpuResult<Few<_>>>()?;
    let finish = |(sent, slices): (Sent, &Vec<ArrayRef>)| match sent {
        Sent::Packed(part) => Ok(part),
        Sent::Raw(views, validity) => match (views.rows, views.pack(stream, validity.as_ref())?) {
            (rows, Some(values)) => Ok(Part { rows, validity, values }),
            (_, None) => upload_chunk(stream, slices),
        },
    };
    sent.into_iter().zip(columns).map(finish).collect()
}

fn upload_validity(stream: &mut Stream, slices: &[ArrayRef]) -> GpuResult<Option<Buffer>> {
    let device = stream.device.clone();
    let mut upload = Upload { device: &device, fills: Vec::new(), keeps_nulls: true };
    let validity = upload.validity(slices.iter())?;
    validity.iter().for_each(|bits| stream.hold_until_unused(bits.clone()));
    upload.fills.into_iter().try_for_each(|fill| fill(stream))?;
    Ok(validity)
}

/// Joins batches of one type, of which there is at least one, on up to `threads` threads.
pub(crate) fn upload_column(
    streams: &Streams,
    batches: &[ArrayRef],
    chunking: impl Fn(usize) -> (usize, usize),
) -> GpuResult<DeviceColumn> {
    let table = Table::of_column(batches.iter().map(AsRef::as_ref));
    let (rows, data_type) = (table.rows(), batches[0].data_type().clone());
    if data_type == DataType::Utf8 && text_bytes(batches) > i32::MAX as usize {
        return Err(offset_overflow().into());
    }
    let weight = table.estimated_weight(0..rows);
    let (threads, chunk_weight) = chunking(weight);
    let upload_rows = |start: usize, end: usize| {
        let step = (end - start)
            .div_ceil(table.estimated_weight(start..end).div_ceil(chunk_weight).max(1));
        let chunk =
            |first: usize| Ok(table.slices_by_column(first..end.min(first + step))?.remove(0));
        let mut upload = Upload { device: &streams.device, fills: Vec::new(), keeps_nulls: false };
        let part = upload.part((start..end).step_by(step).map(chunk).collect::<Result<_>>()?)?;
        streams
            .device
            .workers
            .try_each(threads, upload.fills, |fill| streams.borrow()?.run(fill))?;
        Ok(part)
    };
    if (1..=MAX_PART_ROWS).contains(&rows) && weight <= MAX_WHOLE_WEIGHT {
        match upload_rows(0, rows) {
            // The weight was only a guess.
            Err(GpuError::Declined(_)) => {}
            whole => return Ok(DeviceColumn { data_type, parts: vec![whole?] }),
        }
    }
    let (mut parts, mut start) = (Vec::new(), 0);
    while start < rows {
        let end = table.run_end(start..rows.min(start + MAX_PART_ROWS), PART_WEIGHT);
        parts.push(upload_rows(start, end)?);
        start = end;
    }
    Ok(DeviceColumn { data_type, parts })
}

/// An array of one row. Its buffers stay on the device from one call to the next.
pub(crate) fn constant(stream: &mut Stream, array: &ArrayRef) -> GpuResult<Part> {
    let is_null = array.is_null(0);
    let values = if let Ok(text) = Rows::of(array) {
        let text = if is_null { "" } else { with_rows!(text, text => text.value(0)) };
        let bytes = addressable(text.len())?;
        let offsets = stream.constant_buffer([0, bytes].to_byte_slice())?;
        Values::Text { text: stream.constant_buffer(text.as_bytes())?, offsets, bytes }
    } else if let Some(width) = array.data_type().primitive_width() {
        Values::Numbers { data: stream.constant_buffer(&fixed_bytes(array))?, width }
    } else if let Some(flag) = array.as_boolean_opt() {
        Values::Bits(stream.constant_buffer(&[flag.value(0).into()])?)
    } else {
        return upload_chunk(stream, std::slice::from_ref(array));
    };
    Ok(Part {
        rows: 1,
        validity: is_null.then(|| stream.constant_buffer(&[0])).transpose()?,
        values,
    })
}

/// A part with no rows.
pub(crate) fn empty(stream: &mut Stream, data_type: &DataType) -> GpuResult<Part> {
    let zeros = stream.constant_buffer(&[0])?;
    let values = match data_type {
        DataType::Boolean => Values::Bits(zeros),
        DataType::List(field) => {
            Values::Lists { offsets: zeros, items: empty(stream, field.data_type())?.into() }
        }
        DataType::Struct(fields) => Values::Fields(
            fields
                .iter()
                .map(|field| empty(stream, field.data_type()))
                .collect::<GpuResult<_>>()?,
        ),
        other => match other.primitive_width() {
            Some(width) => Values::Numbers { data: zeros, width },
            None => Values::Text { text: zeros.clone(), offsets: zeros, bytes: 0 },
        },
    };
    Ok(Part { rows: 0, validity: None, values })
}

impl Upload<'_> {
    /// The first chunk has at least one slice.
    fn part(&mut self, chunks: Vec<Chunk>) -> GpuResult<Part> {
        let slices = || chunks.iter().flatten();
        let rows = addressable(slices().map(|slice| slice.len()).sum())?;
        let validity = self.validity(slices())?;
        let values = match chunks[0][0].data_type() {
            DataType::Boolean => Values::Bits(
                self.bits(slices().map(|slice| (slice.len(), Some(slice.as_boolean().values()))))?,
            ),
            DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View => {
                self.text(chunks, rows as usize)?
            }
            DataType::List(_) => self.lists(&chunks, rows as usize)?,
            DataType::Struct(fields) => {
                let field = |field| {
                    self.part(map_slices(&chunks, |slice| {
                        rearrange::field(slice.as_struct(), field)
                    })?)
                };
                Values::Fields((0..fields.len()).map(field).collect::<GpuResult<_>>()?)
            }
            other => {
                let width = other.primitive_width().expect("the column's type was checked");
                let data = self.allocate(rows as usize * width)?;
                let mut at = data.address();
                for chunk in chunks {
                    let bytes = chunk.iter().map(|slice| slice.len() * width).sum();
                    self.fill(at, bytes, move |writer| {
                        chunk.iter().try_for_each(|slice| writer.write(&fixed_bytes(slice)))
                    });
                    at = at.plus(bytes);
                }
                Values::Numbers { data, width }
            }
        };
        Ok(Part { rows, validity, values })
    }

    fn validity<'b>(
        &mut self,
        slices: impl Iterator<Item = &'b ArrayRef> + Clone,
    ) -> GpuResult<Option<Buffer>> {
        let has_nulls = slices.clone().any(|slice| slice.null_count() > 0);
        let runs = slices.map(|slice| (slice.len(), slice.nulls().map(NullBuffer::inner)));
        has_nulls.then(|| self.bits(runs)).transpose()
    }

    /// Joins runs of bits; one that is missing is all ones.
    fn bits<'b>(
        &mut self,
        runs: impl Iterator<Item = (usize, Option<&'b BooleanBuffer>)>,
    ) -> GpuResult<Buffer> {
        let bits = match Vec::from_iter(runs)[..] {
            [(_, Some(only))] => only.clone(),
            ref runs => {
                let mut joined =
                    BooleanBufferBuilder::new(runs.iter().map(|(count, _)| count).sum());
                for (count, run) in runs {
                    match run {
                        Some(run) => joined.append_buffer(run),
                        None => joined.append_n(*count, true),
                    }
                }
                joined.finish()
            }
        };
        let (bytes, size) = (bits.len().div_ceil(8), bits.len().div_ceil(32) * 4);
        let buffer = self.allocate(size)?.with_host_twin(self.keeps_nulls.then(|| bits.clone()));
        self.fill(buffer.address(), size, move |writer| {
            writer.write(&bits.sliced()[..bytes])?;
            writer.write(&PADDING[..size - bytes])
        });
        Ok(buffer)
    }

    fn text(&mut self, chunks: Vec<Chunk>, rows: usize) -> GpuResult<Values> {
        let mut chunks: Vec<Measured> =
            match *chunks[0][0].data_type() == DataType::Utf8View && chunks.len() > FEW_CHUNKS {
                true => self.device.workers.map(chunks, Measured::new),
                false => chunks.into_iter().map(Measured::new).collect(),
            };
        let bytes = addressable(chunks.iter().map(|chunk| chunk.bytes).sum())?;
        let (text_size, offsets_size) = (padded(bytes as usize), (rows + 1) * 4);
        let (padding, end) = (&PADDING[..text_size - bytes as usize], bytes.to_ne_bytes());
        if chunks.len() == 1 {
            // In one buffer, since each copy holds up the link for a while.
            let (chunk, text) = (chunks.remove(0), self.allocate(text_size + offsets_size)?);
            self.fill(text.address(), text_size + offsets_size, move |writer| {
                chunk.write_text(writer)?;
                writer.write(padding)?;
                chunk.write_starts(writer, 0)?;
                writer.write(&end)
            });
            return Ok(Values::Text { offsets: text.after(text_size), text, bytes });
        }
        let (text, offsets) = (self.allocate(text_size)?, self.allocate(offsets_size)?);
        let (mut byte, mut row, last) = (0, 0, chunks.len() - 1);
        for (number, chunk) in chunks.into_iter().enumerate() {
            let (size, count) = (chunk.bytes, chunk.rows());
            let (padding, end_size) = if number == last { (padding, 4) } else { (&[][..], 0) };
            let (text_at, offsets_at) =
                (text.address().plus(byte), offsets.address().plus(row * 4));
            self.fills.push(Box::new(move |stream| {
                Writer::run(stream, text_at, size + padding.len(), |writer| {
                    chunk.write_text(writer)?;
                    writer.write(padding)
                })?;
                Writer::run(stream, offsets_at, count * 4 + end_size, |writer| {
                    chunk.write_starts(writer, byte as u32)?;
                    writer.write(&end[..end_size])
                })
            }));
            (byte, row) = (byte + size, row + count);
        }
        Ok(Values::Text { text, offsets, bytes })
    }

    fn lists(&mut self, chunks: &[Chunk], rows: usize) -> GpuResult<Values> {
        let lists = map_slices(chunks, |slice| Lists::of(slice.as_list()))?;
        let items = self.part(map_slices(&lists, |lists| Ok(lists.items.clone()))?)?;
        let offsets = self.allocate((rows + 1) * 4)?;
        self.fill(offsets.address(), (rows + 1) * 4, move |writer| {
            let mut base = 0;
            for Lists { offsets, items, .. } in lists.iter().flatten() {
                writer
                    .write_mapped(&offsets[..offsets.len() - 1], |_, start| base + *start as u32)?;
                base += items.len() as u32;
            }
            writer.write(&base.to_ne_bytes())
        });
        Ok(Values::Lists { offsets, items: items.into() })
    }

    fn allocate(&self, bytes: usize) -> GpuResult<Buffer> {
        let buffer = self.device.memory.on_device(bytes)?;
        self.device.uploaded_bytes.fetch_add(bytes as u64, Relaxed);
        Ok(buffer)
    }

    fn fill(
        &mut self,
        at: Address,
        bytes: usize,
        write: impl FnOnce(&mut Writer) -> GpuResult<()> + Send + 'static,
    ) {
        self.fills.push(Box::new(move |stream| Writer::run(stream, at, bytes, write)));
    }
}

fn addressable(count: usize) -> GpuResult<u32> {
    if count <= MAX_PART_BYTES {
        Ok(count as u32)
    } else {
        Err(GpuError::Declined(CpuReason::RowTooLarge))
    }
}

fn map_slices<T, U>(chunks: &[Vec<T>], mut f: impl FnMut(&T) -> Result<U>) -> Result<Vec<Vec<U>>> {
    chunks.iter().map(|chunk| chunk.iter().map(&mut f).collect()).collect()
}
