//! Choosing between two operands in each row.

use arrow_array::new_null_array;
use arrow_buffer::ToByteSlice;

use crate::column::operands::Argument;
use crate::functions::arithmetic::gpu::widen;
use crate::gpu::column::{Part, Values};
use crate::gpu::memory::{Address, Buffer};
use crate::gpu::primitives::Outcome;
use crate::gpu::primitives::masks::{self, Ranked};
use crate::gpu::primitives::new_text::{NewText, measure_and_write};
use crate::gpu::primitives::take::{Picks, column, take};
use crate::gpu::stream::{Stream, Writer, kernels};
use crate::gpu::transfer::constant;
use crate::gpu::{GpuResult, OnGpu};

/// One thread copies a row's constant, byte by byte.
const MAX_NAME_BYTES: u32 = 64;

kernels! { choose:
    CHOOSE_TEXT(NewText, Address, Address);
}

pub(crate) fn branches(stream: &mut Stream, call: &OnGpu) -> GpuResult<Outcome> {
    let (pairs, last) = call.operands.as_chunks::<2>();
    let is_name = |own: &Argument<Part>| {
        own.is_constant && matches!(own.value.values, Values::Text { bytes: ..=MAX_NAME_BYTES, .. })
    };
    let is_named =
        |[condition, value]: &[Argument<Part>; 2]| !condition.is_constant && is_name(value);
    match pairs.len() > 1 && pairs.iter().all(is_named) && last.iter().all(is_name) {
        true => among_names(stream, call),
        false => one_by_one(stream, call),
    }
}

/// All branches in one pass.
fn among_names(stream: &mut Stream, call: &OnGpu) -> GpuResult<Outcome> {
    // The fields of a `Branch`.
    let branch = |condition: Option<&Part>, name: Option<&Part>| {
        let name = name.filter(|name| name.validity.is_none()).map(Part::text);
        let validity = condition.and_then(|mask| mask.validity.as_ref());
        let [bits, validity] = [condition.map(Part::bits), validity].map(Address::of);
        let (text, length) = name.map_or((Address::NULL, 0), |own| (own.text, own.bytes));
        [bits.0, validity.0, text.0, length.into()]
    };
    let (pairs, last) = call.operands.as_chunks::<2>();
    let pairs =
        pairs.iter().map(|[condition, name]| branch(Some(&condition.value), Some(&name.value)));
    let all = Vec::from_iter(pairs.chain([branch(None, last.first().map(|name| &name.value))]));
    let bytes = all.as_flattened().to_byte_slice();
    let table = stream.bytes(bytes.len()).map(|buffer| stream.hold(buffer))?;
    Writer::run(stream, table, bytes.len(), |writer| writer.write(bytes))?;

    let (rows, validity) = (call.rows as u32, stream.bits(call.rows as u32)?);
    let values = measure_and_write(stream, rows, |stream, grid, job| {
        stream.launch(CHOOSE_TEXT, grid, (job, table, validity.address()))
    })?;
    Ok(Part { rows, validity: Some(validity), values }.into())
}

/// From the last branch to the first, so that the first true condition has the last word.
fn one_by_one(stream: &mut Stream, call: &OnGpu) -> GpuResult<Outcome> {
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
