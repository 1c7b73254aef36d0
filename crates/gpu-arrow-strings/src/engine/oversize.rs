//! Refusing a batch whose text is too much for 32-bit offsets, before it is written.
//!
//! A chunk's result only raises the suspicion, so other calls pay nothing. The CPU then measures a
//! sample of the batch, and if that agrees, as much of the batch as it takes to be sure.

use std::ops::Range;

use arrow_schema::DataType;

use super::executor::Job;
use crate::column::operands::item_type;
use crate::column::table::Segment;
use crate::error::{Result, offset_overflow};
use crate::program::{Step, on_thread};

const MAX_BYTES: usize = i32::MAX as usize;
/// The sample is this many runs of rows, which together are this share of the batch.
const SAMPLE_RUNS: usize = 64;
const ROWS_PER_SAMPLED_ROW: usize = 256;
/// Earlier steps have to write their results, so a batch is measured in pieces of about this much.
const PIECE_BYTES: usize = 4 << 20;

impl Job<'_> {
    /// These rows produced `text` bytes. Returns the number of their batch if, at that rate, the
    /// whole batch's result would overflow 32-bit offsets.
    pub(super) fn suspect(&self, rows: Range<usize>, weight: usize, text: usize) -> Option<usize> {
        let batch = self.table.batch_at(rows.start);
        let all = self.table.rows_of(batch);
        let overflows =
            |part: usize, whole: usize| text as f64 * whole as f64 > MAX_BYTES as f64 * part as f64;
        let is_suspect = rows.end <= all.end
            && overflows(rows.len(), all.len())
            && overflows(weight, self.table.estimated_weight(all));
        is_suspect.then_some(batch)
    }

    /// Fails only if an output of this batch is too large for certain.
    pub(super) fn refuse_if_oversized(&self, batch: usize) -> Result<()> {
        let mut outputs = self.program.output_steps();
        match outputs.any(|(step, data_type)| {
            *item_type(data_type) == DataType::Utf8 && self.is_oversized(step, batch)
        }) {
            true => Err(offset_overflow()),
            false => Ok(()),
        }
    }

    fn is_oversized(&self, step: &Step, batch: usize) -> bool {
        let rows = self.table.rows_of(batch).len();
        // What fails here fails in the call too, and is reported there.
        let measure = |rows: Range<usize>| {
            let inputs = self.checked_slices(&Segment { batch, rows: rows.clone() }).ok()?;
            on_thread::measure(self.program, step, rows.len(), inputs).ok()
        };
        let run = rows.div_ceil(SAMPLE_RUNS * ROWS_PER_SAMPLED_ROW);
        let starts = (0..rows).step_by(rows.div_ceil(SAMPLE_RUNS));
        let sampled_rows = starts.len() * run;
        let sample = starts.map(|start| measure(start..rows.min(start + run)));
        let per_row = sample.sum::<Option<usize>>().unwrap_or(0) as f64 / sampled_rows as f64;
        if per_row * rows as f64 <= MAX_BYTES as f64 {
            return false;
        }
        let piece = (PIECE_BYTES as f64 / per_row).ceil() as usize;
        let mut so_far = 0;
        let pieces = (0..rows).step_by(piece).map(|start| start..rows.min(start + piece));
        pieces.map_while(measure).any(|bytes| {
            so_far += bytes;
            so_far > MAX_BYTES
        })
    }
}
