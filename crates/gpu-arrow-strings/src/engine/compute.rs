//! Computing one chunk of a job, on the back end that the executor has chosen.

use std::ops::Range;

use arrow_array::ArrayRef;
use arrow_array::cast::AsArray;
use arrow_schema::DataType;

use super::chunk::{Chunk, Evaluated, Patience, Want};
use super::executor::Job;
use super::schedule::Outputs;
use crate::column::masks;
use crate::column::operands::item_type;
use crate::column::sink::{Measured, copy_of};
use crate::column::table::Segment;
use crate::error::Result;
use crate::gpu::{Gpu, GpuError, GpuResult};
use crate::program::on_thread;
use crate::reason::{CpuReason, RowCounts};

/// What a chunk gave.
pub(super) enum Computed {
    Batches(Vec<(usize, Vec<ArrayRef>)>),
    Piece(Outputs),
    Reduced(usize),
}

impl Job<'_> {
    /// The segment's rows of each column, fit for the CPU to read.
    pub(super) fn checked_slices(&self, segment: &Segment) -> Result<Vec<ArrayRef>> {
        let slices = self.table.slices(segment)?;
        if let Some(check) = self.table.text_check {
            slices.iter().try_for_each(|slice| check(slice))?;
        }
        Ok(slices)
    }

    pub(super) fn chunk_on_cpu(
        &self,
        rows: Range<usize>,
        weight: usize,
        reason: Option<CpuReason>,
        counts: &mut RowCounts,
    ) -> Result<Computed> {
        let Job { program, table, reduction, .. } = *self;
        let (mut batches, mut reduced) = (Vec::new(), 0);
        for segment in table.segments(rows.clone()) {
            let (slices, budget) = (self.checked_slices(&segment)?, on_thread::budget(weight));
            let (arrays, answered) =
                on_thread::evaluate(program, segment.rows.len(), slices, budget)?;
            reason.inspect(|reason| counts.add_cpu(answered, *reason));
            match reduction {
                Some(reduction) => reduced += masks::reduce(&arrays[0], reduction),
                None if self.is_whole(&segment) => batches.push((segment.batch, arrays)),
                None => {
                    let measured = arrays.into_iter().map(Measured::new).collect();
                    return Ok(Computed::Piece(Outputs::Host(measured)));
                }
            }
        }
        Ok(if reduction.is_some() {
            Computed::Reduced(reduced)
        } else {
            Computed::Batches(batches)
        })
    }

    pub(super) fn chunk_on_gpu(
        &self,
        gpu: &Gpu,
        rows: Range<usize>,
        patience: Patience,
        counts: &mut RowCounts,
    ) -> GpuResult<Computed> {
        let Job { program, table, reduction, .. } = *self;
        let segments = Vec::from_iter(table.segments(rows.clone()));
        let want = match reduction {
            Some(reduction) => Want::Reduced(reduction),
            None if self.is_whole(&segments[0]) => Want::Arrays,
            None => Want::Parts,
        };
        let columns = table.slices_by_column(rows.clone())?;
        let is_text_unchecked = table.text_check.is_some();
        let chunk = Chunk { program, columns: &columns, rows: rows.len(), want, is_text_unchecked };
        Ok(match gpu.evaluate(&chunk, patience, counts)? {
            Evaluated::Parts(parts) => Computed::Piece(Outputs::Device(parts)),
            Evaluated::Reduced(value) => Computed::Reduced(value),
            Evaluated::Arrays(arrays) => Computed::Batches(self.split(arrays, &segments)?),
        })
    }

    /// Cuts the joint result that the GPU gave for whole batches, so that each holds only its own memory.
    fn split(
        &self,
        joint: Vec<ArrayRef>,
        segments: &[Segment],
    ) -> Result<Vec<(usize, Vec<ArrayRef>)>> {
        if let [only] = segments {
            return Ok(vec![(only.batch, joint)]);
        }
        let (shared, mask) = (&self.engine.0, self.program.mask_output());
        let (mut start, mut kept_start) = (0, 0);
        let cut = |Segment { batch, rows }: &Segment| {
            let passing =
                |mask: usize| joint[mask].slice(start, rows.len()).as_boolean().true_count();
            let kept = mask.map_or(rows.len(), passing);
            let slice = |(output, array): (usize, &ArrayRef)| match mask == Some(output) {
                true => array.slice(start, rows.len()),
                false => array.slice(kept_start, kept),
            };
            // SAFETY: each array is one part that was downloaded whole.
            let copy = |each| unsafe { copy_of(slice(each), &shared.results, &shared.workers) };
            let arrays = joint.iter().enumerate().map(copy).collect::<Result<_>>()?;
            (start, kept_start) = (start + rows.len(), kept_start + kept);
            Ok((*batch, arrays))
        };
        segments.iter().map(cut).collect()
    }

    /// The most text that one `Utf8` output of a chunk has, or would have had.
    pub(super) fn text_of(&self, computed: &GpuResult<Computed>) -> usize {
        const TOO_MUCH: usize = 1 << 31;
        let outputs = match computed {
            Ok(Computed::Piece(outputs)) => outputs,
            Err(GpuError::Call(error)) if let Some(bytes) = error.counted_bytes() => return bytes,
            Err(error) if is_too_large(error) => return TOO_MUCH,
            _ => return 0,
        };
        let types = self.program.output_types().enumerate();
        let short = types.filter(|(_, data_type)| *item_type(data_type) == DataType::Utf8);
        let text = |(output, _): (usize, _)| match outputs {
            Outputs::Host(arrays) => {
                let array = &arrays[output].array;
                on_thread::text_bytes(array.as_list_opt::<i32>().map_or(array, |own| own.values()))
            }
            Outputs::Device(parts) => parts[output].text_bytes(),
        };
        short.map(text).max().unwrap_or(0)
    }

    fn is_whole(&self, segment: &Segment) -> bool {
        segment.rows.len() == self.table.rows_of(segment.batch).len()
    }
}

/// Whether fewer rows may do better.
pub(super) fn is_too_large(error: &GpuError) -> bool {
    match error {
        GpuError::Call(error) => error.is_too_much_text(),
        other => matches!(other, GpuError::Declined(CpuReason::RowTooLarge)),
    }
}
