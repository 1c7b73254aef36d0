//! Finishing on the CPU the rows that the kernels left open.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, BooleanArray};
use arrow_buffer::{BooleanBuffer, BooleanBufferBuilder};
use arrow_select::interleave::interleave;

use crate::error::{Result, explain_overflow};

/// `result`, with `answers` in the places that `undecided` marks.
pub(super) fn patch(
    result: &dyn Array,
    undecided: &BooleanBuffer,
    answers: &dyn Array,
) -> Result<ArrayRef> {
    if let (Some(result), Some(answers)) = (result.as_boolean_opt(), answers.as_boolean_opt()) {
        let mut values = BooleanBufferBuilder::new(result.len());
        values.append_buffer(result.values());
        undecided
            .set_indices()
            .zip(answers.values())
            .for_each(|(row, bit)| values.set_bit(row, bit));
        return Ok(Arc::new(BooleanArray::new(values.finish(), result.nulls().cloned())));
    }
    let mut picks: Vec<(usize, usize)> = (0..result.len()).map(|row| (0, row)).collect();
    undecided.set_indices().enumerate().for_each(|(answer, row)| picks[row] = (1, answer));
    interleave(&[result, answers], &picks).map_err(explain_overflow)
}
