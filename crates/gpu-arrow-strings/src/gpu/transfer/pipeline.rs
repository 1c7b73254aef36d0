//! A call on host columns: chunks go in, through the kernels and out, several at a time.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use arrow_array::ArrayRef;

use super::chunk::{Chunk, cut, joined_nulls};
use super::turns::Turns;
use super::upload::upload_nulls;
use super::{Crew, Expected, Sink, UndecidedRows};
use crate::gpu::column::{MAX_PART_BYTES, MAX_PART_ROWS, PADDING, Part, Values, padded};
use crate::gpu::interface::{Answer, GpuError, GpuResult};
use crate::gpu::kernels::{self, Outcome};
use crate::gpu::stream::{Loan, Stream, Streams, Writer};
use crate::layout::{self, Rows};
use crate::op::Op;
use crate::reason::CpuReason;

/// The device memory that most calls need for a chunk, as a multiple of its weight.
const WORKING_FACTOR: usize = 12;
const EARLY_CHUNKS_PER_THREAD: usize = 2;
/// Under a small cap, fewer threads are better than chunks smaller than this.
const MIN_SHARED_CHUNK: usize = 256 << 10;
const MIN_RETRY_CHUNK: usize = 1 << 10;
/// No more than this multiple of the input is set aside for a result on the strength of its start.
const MAX_EXPECTED_GROWTH: usize = 4;

/// Applies `op` to batches of one layout, and gives one array for all.
pub(in crate::gpu) fn stream(
    streams: &Streams,
    crew: &Crew,
    op: &Op,
    batches: &[Rows],
) -> GpuResult<Answer<ArrayRef>> {
    let weight = batches.iter().map(|batch| batch.estimated_weight()).sum();
    let call =
        Call { streams, crew, op, batches, weight, failed_on_one_row: AtomicBool::new(false) };
    let room = streams.device.memory.device_limit() / WORKING_FACTOR;
    let threads = crew.threads().min(room / MIN_SHARED_CHUNK).max(1);
    let mut limit = crew.chunk_weight(weight).min(room / threads).max(MIN_RETRY_CHUNK);
    let mut result =
        streams.borrow().and_then(|loan| call.run(loan, threads, &cut(batches, limit, false)));
    // What ran short of memory is tried again with all of it, in smaller and smaller chunks.
    while let Err(GpuError::OutOfMemory(_) | GpuError::Declined(CpuReason::RowTooLarge)) = result
        && limit >= MIN_RETRY_CHUNK
    {
        result =
            streams.borrow_alone().and_then(|loan| call.run(loan, 1, &cut(batches, limit, true)));
        limit = if call.failed_on_one_row.load(Relaxed) { 0 } else { limit / 8 };
    }
    result
}

struct Call<'a> {
    streams: &'a Streams,
    crew: &'a Crew,
    op: &'a Op,
    batches: &'a [Rows<'a>],
    weight: usize,
    /// In the latest run. Smaller chunks cannot help then.
    failed_on_one_row: AtomicBool,
}

/// The result so far.
struct Collected {
    sink: Sink,
    undecided: UndecidedRows,
    input_weight: usize,
    items: usize,
    bytes: usize,
}

impl Call<'_> {
    fn run(&self, loan: Loan, threads: usize, chunks: &[Chunk]) -> GpuResult<Answer<ArrayRef>> {
        let sink = Sink::new(&self.op.result_type(self.batches[0].layout()));
        let undecided = UndecidedRows::default();
        let collected = Collected { sink, undecided, input_weight: 0, items: 0, bytes: 0 };
        let turns = Turns::new(collected, threads * EARLY_CHUNKS_PER_THREAD);
        let rows = chunks.iter().map(|chunk| chunk.rows).sum();
        let keeps_nulls = !matches!(self.op, Op::Extract { .. } | Op::Captures(_));

        let process = |stream: &mut Stream, number: usize| {
            let input = upload_chunk(stream, &chunks[number])?;
            let mut outcome = kernels::apply(stream, self.op, &input, self.batches[0].layout())?;
            outcome.part.validity.take_if(|_| keeps_nulls);
            if !turns.is_next(number) {
                // Another stream may copy the result out.
                stream.wait()?;
            }
            let weight = layout::weight(input.text_bytes(), input.rows as usize);
            turns.submit(number, (weight, outcome), |collected, number, (weight, outcome)| {
                let Outcome { part, undecided } = &outcome;
                stream.hold(outcome.clone());
                let expected =
                    self.expect(collected, weight, part, rows, number + 1 == chunks.len());
                collected.undecided.append(stream, undecided.as_ref(), part.rows)?;
                collected.sink.append(stream, part, expected)
            })
        };
        let task = |stream: &mut Stream, number: usize| {
            let is_one_row = chunks[number].rows == 1;
            process(stream, number)
                .inspect_err(|_| self.failed_on_one_row.store(is_one_row, Relaxed))
        };
        self.crew.run(loan, threads, chunks.len(), &|| turns.abandon(), task)?;

        let Collected { sink, undecided, .. } = turns.into_inner();
        let arrays = self.batches.iter().map(|batch| batch.array());
        let nulls = keeps_nulls.then(|| joined_nulls(arrays)).flatten();
        // SAFETY: the crew ran every chunk to its end without an error.
        unsafe {
            let value = sink.finish(nulls, &self.streams.device.memory, self.crew)?;
            Ok(Answer { value, undecided: undecided.finish() })
        }
    }

    /// Counts in a chunk, and supposes that the rest of the input gives results in proportion.
    fn expect(
        &self,
        collected: &mut Collected,
        input_weight: usize,
        output: &Part,
        rows: usize,
        is_last: bool,
    ) -> Expected {
        collected.input_weight += input_weight;
        collected.items += output.items();
        collected.bytes += output.text_bytes();
        let rest = if is_last { 0 } else { self.weight.saturating_sub(collected.input_weight) };
        let in_the_end = |so_far: usize, most_per_byte: f64| {
            let per_byte = so_far as f64 / collected.input_weight as f64;
            so_far + (rest as f64 * (per_byte * 1.125).min(most_per_byte)) as usize
        };
        let growth = MAX_EXPECTED_GROWTH as f64;
        let (items, bytes) = (collected.items, collected.bytes);
        Expected { rows, items: in_the_end(items, growth / 16.0), bytes: in_the_end(bytes, growth) }
    }
}

fn upload_chunk(stream: &mut Stream, chunk: &Chunk) -> GpuResult<Part> {
    let bytes = chunk.text_bytes();
    if bytes > MAX_PART_BYTES || chunk.rows > MAX_PART_ROWS {
        return Err(GpuError::Declined(CpuReason::RowTooLarge));
    }
    // In one buffer, since each copy holds up the link for a while.
    let size = padded(bytes) + (chunk.rows + 1) * 4;
    let text = stream.bytes(size)?;
    let offsets = text.after(padded(bytes));
    stream.device.uploaded_bytes.fetch_add((bytes + chunk.rows * 4) as u64, Relaxed);
    Writer::run(stream, text.address(), size, |writer| {
        chunk.write_text(writer)?;
        writer.write(&PADDING[..padded(bytes) - bytes])?;
        chunk.write_starts(writer, 0)?;
        writer.write(&(bytes as u32).to_ne_bytes())
    })?;
    let validity = upload_nulls(stream, chunk.slices.iter())?;
    let values = Values::Text { text, offsets, bytes: bytes as u32 };
    Ok(Part { rows: chunk.rows as u32, validity, values })
}
