//! Choosing between two operands in each row.

use arrow_array::new_null_array;

use crate::column::operands::Argument;
use crate::functions::arithmetic::gpu::widen;
use crate::gpu::column::Part;
use crate::gpu::memory::{Address, Buffer};
use crate::gpu::primitives::Outcome;
use crate::gpu::primitives::masks::{self, Ranked};
use crate::gpu::primitives::take::{Picks, column, take};
use crate::gpu::stream::Stream;
use crate::gpu::transfer::constant;
use crate::gpu::{GpuResult, OnGpu};

/// From the last branch to the first, so that the first true condition has the last word.
pub(crate) fn branches(stream: &mut Stream, call: &OnGpu) -> GpuResult<Outcome> {
    let mut otherwise = match call.operands.as_chunks::<2>().1 {
        [last] => last.clone(),
        _ => call.like_result(constant(stream, &new_null_array(call.result_type, 1))?, true),
    };
    for condition in (0..call.operands.len() - 1).step_by(2).rev() {
        let mask = column(stream, call, condition)?;
        let is_true = masks::true_bits(stream, &mask)?;
        let chosen = choose(stream, call, &is_true, [&otherwise, &call.operands[condition + 1]])?;
        otherwise = call.like_result(chosen, false);
    }
    Ok(otherwise.value.into())
}

pub(crate) fn fill_null(stream: &mut Stream, call: &OnGpu) -> GpuResult<Outcome> {
    let values =
        Argument { value: column(stream, call, 0)?, is_constant: false, ..call.operands[0] };
    let mut value = widen(stream, &values, call.result_type)?;
    // Only its valid rows are picked, so the result has no nulls but those of the fill.
    let Some(valid) = value.validity.take() else {
        // Widening the fill fails where the CPU's does.
        return widen(stream, &call.operands[1], call.result_type).map(|_| value.into());
    };
    let present = call.like_result(value, false);
    choose(stream, call, &valid, [&call.operands[1], &present]).map(Outcome::from)
}

/// The second of these operands where a bit is set, and the first elsewhere.
fn choose(
    stream: &mut Stream,
    call: &OnGpu,
    bits: &Buffer,
    [first, second]: [&Argument<Part>; 2],
) -> GpuResult<Part> {
    let picks = Picks {
        list: Address::NULL,
        choice: Ranked { bits: bits.address(), ranks: Address::NULL },
        count: call.rows as u32,
        first_step: (!first.is_constant).into(),
        second_step: (!second.is_constant).into(),
    };
    let parts = [widen(stream, first, call.result_type)?, widen(stream, second, call.result_type)?];
    take(stream, picks, parts.each_ref(), false)
}
