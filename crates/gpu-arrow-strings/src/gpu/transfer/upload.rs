//! Copying a whole column to the device, to stay there.

use std::sync::atomic::Ordering::Relaxed;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, ListArray};
use arrow_buffer::BooleanBuffer;
use arrow_schema::DataType;
use arrow_select::concat::concat;

use super::Crew;
use super::chunk::{Chunk, cut, joined_nulls};
use crate::error::offset_overflow;
use crate::gpu::column::{
    DeviceColumn, MAX_PART_BYTES, MAX_PART_ROWS, PADDING, Part, Values, padded,
};
use crate::gpu::interface::{GpuError, GpuResult};
use crate::gpu::memory::Buffer;
use crate::gpu::stream::{Stream, Streams, Writer};
use crate::layout::{self, Rows};
use crate::reason::CpuReason;

/// A column up to this weight is one part, which leaves its results some room to grow.
const MAX_WHOLE_WEIGHT: usize = 1280 << 20;
const PART_WEIGHT: usize = 256 << 20;
/// One thread adds up the views of this many sooner than it gets help.
const FEW_CHUNKS: usize = 12;

/// Joins batches of one type; there is at least one.
pub(in crate::gpu) fn upload(
    streams: &Streams,
    crew: &Crew,
    batches: &[ArrayRef],
) -> GpuResult<DeviceColumn> {
    let data_type = batches[0].data_type().clone();
    let parts = match batches.iter().map(|batch| Rows::of(batch)).collect::<Result<Vec<_>, _>>() {
        Ok(batches) => upload_strings(streams, crew, &batches)?,
        Err(_) => {
            let batches: Vec<&dyn Array> = batches.iter().map(AsRef::as_ref).collect();
            let array = concat(&batches).map_err(GpuError::Call)?;
            let starts = (0..array.len()).step_by(MAX_PART_ROWS);
            let slices = starts.map(|at| array.slice(at, MAX_PART_ROWS.min(array.len() - at)));
            slices.map(|slice| upload_values(streams, crew, &slice)).collect::<GpuResult<_>>()?
        }
    };
    Ok(DeviceColumn { data_type, parts })
}

fn upload_bits(stream: &mut Stream, bits: &BooleanBuffer) -> GpuResult<Buffer> {
    let (buffer, size) = (stream.bits(bits.len() as u32)?, bits.len().div_ceil(32) * 4);
    let bytes = &bits.sliced()[..bits.len().div_ceil(8)];
    stream.device.uploaded_bytes.fetch_add(size as u64, Relaxed);
    Writer::run(stream, buffer.address(), size, |writer| {
        writer.write(bytes)?;
        writer.write(&PADDING[..size - bytes.len()])
    })?;
    Ok(buffer)
}

pub(super) fn upload_nulls<'a>(
    stream: &mut Stream,
    arrays: impl Iterator<Item = &'a ArrayRef>,
) -> GpuResult<Option<Buffer>> {
    let nulls = joined_nulls(arrays.map(|array| array as &dyn Array));
    nulls.map(|nulls| upload_bits(stream, nulls.inner())).transpose()
}

fn upload_values(streams: &Streams, crew: &Crew, array: &ArrayRef) -> GpuResult<Part> {
    let mut loan = streams.borrow()?;
    let validity = loan.run(|stream| upload_nulls(stream, [array].into_iter()))?;
    let values = if let Some(array) = array.as_boolean_opt() {
        Values::Bits(loan.run(|stream| upload_bits(stream, array.values()))?)
    } else if let Some(lists) = array.as_list_opt::<i32>() {
        drop(loan);
        upload_lists(streams, crew, lists)?
    } else {
        let width = array.data_type().primitive_width().expect("the engine checked the type");
        let source = array.to_data();
        let bytes = &source.buffers()[0][source.offset() * width..][..array.len() * width];
        let (data, step) =
            (streams.device.memory.on_device(bytes.len())?, crew.chunk_weight(bytes.len()));
        streams.device.uploaded_bytes.fetch_add(bytes.len() as u64, Relaxed);
        crew.run(loan, crew.threads(), bytes.len().div_ceil(step), &|| (), |stream, number| {
            let at = number * step;
            let piece = &bytes[at..bytes.len().min(at + step)];
            Writer::run(stream, data.address().plus(at), piece.len(), |writer| writer.write(piece))
        })?;
        Values::Numbers { data, width }
    };
    Ok(Part { rows: array.len() as u32, validity, values })
}

/// For a result that the CPU had to finish.
fn upload_lists(streams: &Streams, crew: &Crew, lists: &ListArray) -> GpuResult<Values> {
    let bounds = lists.offsets();
    let (first, count) = (bounds[0], bounds[lists.len()] - bounds[0]);
    let strings = lists.values().slice(first as usize, count as usize);
    let mut parts = upload(streams, crew, &[strings])?.parts;
    if parts.len() > 1 {
        return Err(GpuError::Declined(CpuReason::RowTooLarge));
    }
    streams.borrow()?.run(|stream| {
        let offsets = stream.words(bounds.len() as u32)?;
        Writer::run(stream, offsets.address(), bounds.len() * 4, |writer| {
            writer.write_mapped(bounds, |_, bound| (bound - first) as u32)
        })?;
        let items = match parts.pop() {
            Some(items) => items,
            None => {
                let zeros = stream.filled(0, padded(0))?;
                let values = Values::Text { text: zeros.clone(), offsets: zeros, bytes: 0 };
                Part { rows: 0, validity: None, values }
            }
        };
        Ok(Values::Lists { offsets, items: Box::new(items) })
    })
}

fn upload_strings(streams: &Streams, crew: &Crew, batches: &[Rows]) -> GpuResult<Vec<Part>> {
    let limit = crew.chunk_weight(batches.iter().map(|batch| batch.estimated_weight()).sum());
    let measure = |exact| -> Option<Vec<(usize, Chunk)>> {
        let chunks = cut(batches, limit, exact);
        let measured = |chunk: Chunk| (chunk.text_bytes(), chunk);
        let chunks = match batches[0] {
            Rows::Utf8View(_) if chunks.len() > FEW_CHUNKS => crew.workers().map(chunks, measured),
            _ => chunks.into_iter().map(measured).collect(),
        };
        chunks.iter().all(|(bytes, _)| *bytes <= MAX_PART_BYTES).then_some(chunks)
    };
    let chunks = measure(false).or_else(|| measure(true));
    let chunks = chunks.ok_or(GpuError::Declined(CpuReason::RowTooLarge))?;
    let bytes: usize = chunks.iter().map(|(bytes, _)| bytes).sum();
    if *batches[0].array().data_type() == DataType::Utf8 && bytes > i32::MAX as usize {
        return Err(GpuError::Call(offset_overflow()));
    }

    let weight = |(bytes, chunk): &(usize, Chunk)| layout::weight(*bytes, chunk.rows);
    let is_whole = chunks.iter().map(weight).sum::<usize>() <= MAX_WHOLE_WEIGHT;
    let (mut parts, mut rest) = (Vec::new(), &chunks[..]);
    while !rest.is_empty() {
        let mut sum = 0;
        let fitting = rest.iter().take_while(|chunk| {
            sum += weight(chunk);
            is_whole || sum <= PART_WEIGHT
        });
        let part;
        (part, rest) = rest.split_at(fitting.count().max(1));
        parts.push(upload_chunks(streams, crew, part)?);
    }
    Ok(parts)
}

/// Makes one part of chunks, each with the size of its text.
fn upload_chunks(streams: &Streams, crew: &Crew, chunks: &[(usize, Chunk)]) -> GpuResult<Part> {
    let (mut bytes, mut rows) = (0, 0);
    let mut starts = Vec::with_capacity(chunks.len());
    for (size, chunk) in chunks {
        starts.push((bytes, rows));
        (bytes, rows) = (bytes + size, rows + chunk.rows);
    }
    let mut loan = streams.borrow()?;
    let slices = chunks.iter().flat_map(|(_, chunk)| &chunk.slices);
    let validity = loan.run(|stream| upload_nulls(stream, slices))?;
    let memory = &streams.device.memory;
    let (text, offsets) = (memory.on_device(padded(bytes))?, memory.on_device((rows + 1) * 4)?);
    streams.device.uploaded_bytes.fetch_add((bytes + rows * 4) as u64, Relaxed);
    crew.run(loan, crew.threads(), chunks.len(), &|| (), |stream, number| {
        let ((size, chunk), (byte, row)) = (&chunks[number], starts[number]);
        let is_last = number + 1 == chunks.len();
        let padding = &PADDING[..if is_last { padded(bytes) - bytes } else { 0 }];
        Writer::run(stream, text.address().plus(byte), size + padding.len(), |writer| {
            chunk.write_text(writer)?;
            writer.write(padding)
        })?;
        let end = &(bytes as u32).to_ne_bytes()[..if is_last { 4 } else { 0 }];
        Writer::run(stream, offsets.address().plus(row * 4), chunk.rows * 4 + end.len(), |writer| {
            chunk.write_starts(writer, byte as u32)?;
            writer.write(end)
        })
    })?;
    let values = Values::Text { text, offsets, bytes: bytes as u32 };
    Ok(Part { rows: rows as u32, validity, values })
}
