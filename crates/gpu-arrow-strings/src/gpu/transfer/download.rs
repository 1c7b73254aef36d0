//! Adding parts on the device to a sink.

use arrow_array::ArrayRef;
use arrow_schema::DataType;

use crate::column::sink::{Forecast, GrowingBits, Place, Sink, VIEW_BYTES};
use crate::error::Result;
use crate::gpu::GpuResult;
use crate::gpu::column::{Part, TextColumn, Values};
use crate::gpu::memory::{Address, Buffer};
use crate::gpu::primitives::export;
use crate::gpu::stream::{PIECE_BYTES, Stream};

/// One copy into room that was reserved, of no more than a piece, so that threads can share them.
pub(crate) struct Download {
    source: Source,
    /// The values to copy, and the bytes that each takes in the host's memory.
    first: usize,
    count: usize,
    width: usize,
    to: Place,
}

#[derive(Clone)]
enum Source {
    Bytes(Buffer),
    /// 32-bit numbers, with this to be added.
    Numbers(Buffer, usize),
    /// The rows of text, with the number of its data buffer and its place in that.
    Views(Part, usize, usize),
}

impl Part {
    /// Reserves room in `sink`, and lists the copies that fill it.
    pub(crate) fn reserve(
        &self,
        sink: &mut Sink,
        forecast: &Forecast,
        copies: &mut Vec<Download>,
    ) -> Result<()> {
        let rows = self.rows();
        if rows == 0 {
            return Ok(());
        }
        let validity = sink.add_rows(rows, self.validity.is_none().then_some(0));
        match &self.validity {
            Some(bits) => list_bits(bits, rows, validity, forecast, copies)?,
            None => validity.add_set(rows),
        }
        match &self.values {
            Values::Bits(bits) => list_bits(bits, rows, sink.booleans(), forecast, copies)?,
            Values::Numbers { data, width } => {
                let wanted = sink.data_type().primitive_width().unwrap_or(*width);
                let source = if wanted == *width {
                    Source::Bytes(data.clone())
                } else {
                    Source::Numbers(data.clone(), 0)
                };
                list(source, rows, wanted, sink.fixed(rows * wanted, forecast)?, copies);
            }
            Values::Text { text, offsets, bytes } => {
                let room = sink.text(*bytes as usize, forecast)?;
                list(Source::Bytes(text.clone()), *bytes as usize, 1, room.place, copies);
                if *sink.data_type() == DataType::Utf8View {
                    let source = Source::Views(self.clone(), room.buffer, room.base);
                    list(
                        source,
                        rows,
                        VIEW_BYTES,
                        sink.fixed(rows * VIEW_BYTES, forecast)?,
                        copies,
                    );
                } else {
                    let source = Source::Numbers(offsets.after(4), room.base);
                    list(source, rows, sink.offset_width(), sink.ends(rows, forecast)?, copies);
                }
            }
            Values::Lists { offsets, items } => {
                let (item_sink, base) = sink.items(items.rows())?;
                items.reserve(item_sink, &forecast.for_items(), copies)?;
                list(
                    Source::Numbers(offsets.after(4), base),
                    rows,
                    4,
                    sink.ends(rows, forecast)?,
                    copies,
                );
            }
            Values::Fields(fields) => {
                for (field, sink) in fields.iter().zip(sink.fields()) {
                    field.reserve(sink, forecast, copies)?;
                }
            }
        }
        Ok(())
    }
}

fn list(source: Source, count: usize, width: usize, to: Place, copies: &mut Vec<Download>) {
    let step = PIECE_BYTES / width;
    copies.extend((0..count).step_by(step).map(|first| Download {
        source: source.clone(),
        first,
        count: step.min(count - first),
        width,
        to: to.after(first * width),
    }));
}

fn list_bits(
    bits: &Buffer,
    count: usize,
    to: &mut GrowingBits,
    forecast: &Forecast,
    copies: &mut Vec<Download>,
) -> Result<()> {
    match bits.host_twin() {
        Some(known) => to.add_known(known.clone()),
        None => {
            let place = to.reserve(count, forecast)?;
            list(Source::Bytes(bits.clone()), count.div_ceil(8), 1, place, copies);
        }
    }
    Ok(())
}

/// Queues the copies. They are complete after the stream's next wait.
pub(crate) fn queue_all(stream: &mut Stream, copies: Vec<Download>) -> GpuResult<()> {
    for Download { source, first, count, width, to } in copies {
        let from = match source {
            Source::Bytes(bytes) => stream.hold(bytes).plus(first * width),
            Source::Numbers(numbers, base) => {
                let numbers = stream.hold(numbers).plus(first * 4);
                export::numbers(stream, numbers, count as u32, base, width)?
            }
            Source::Views(part, buffer, base) => {
                let whole = part.text();
                part.for_each_buffer(&mut |buffer| _ = stream.hold(buffer.clone()));
                let validity =
                    part.validity.map_or(Address::NULL, |bits| bits.address().plus(first / 8));
                let rows = TextColumn {
                    offsets: whole.offsets.plus(first * 4),
                    validity,
                    rows: count as u32,
                    ..whole
                };
                export::views(stream, rows, buffer, base)?
            }
        };
        // SAFETY: the room was reserved for this copy alone.
        unsafe { stream.copy_out(from, count * width, to)? };
    }
    Ok(())
}

/// An array of each part, with one wait for all.
pub(crate) fn download<'a>(
    stream: &mut Stream,
    parts: impl IntoIterator<Item = (&'a Part, &'a DataType)>,
) -> GpuResult<Vec<ArrayRef>> {
    let (device, mut sinks, mut copies) = (stream.device.clone(), Vec::new(), Vec::new());
    for (part, data_type) in parts {
        part.reserve(
            sinks.push_mut(Sink::new(data_type)),
            &Forecast::exact(&device.results),
            &mut copies,
        )?;
    }
    queue_all(stream, copies)?;
    stream.wait()?;
    // SAFETY: the wait has completed every copy, of what the kernels wrote.
    let finish = |sink: Sink| unsafe { sink.finish(&device.results, &device.workers) };
    Ok(sinks.into_iter().map(finish).collect::<Result<_>>()?)
}
