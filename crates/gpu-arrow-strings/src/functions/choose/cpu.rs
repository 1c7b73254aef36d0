//! Choosing between two operands in each row.

use arrow_array::{Array, ArrayRef, make_array, new_null_array};
use arrow_buffer::{ArrowNativeType, BooleanBuffer};
use arrow_data::ArrayData;
use arrow_select::zip::zip;

use crate::column::layout::{Layout, fixed_bytes};
use crate::column::masks::{booleans, true_bits};
use crate::column::numbers::{Converted, convert};
use crate::column::operands::{Argument, OnCpu};
use crate::column::texts::Texts;
use crate::error::Result;

/// From the last branch to the first, so that the first true condition has the last word.
pub(crate) fn branches(call: &OnCpu) -> Result<ArrayRef> {
    let mut otherwise = match call.operands.as_chunks::<2>().1 {
        [last] => last.clone(),
        _ => call.like_result(new_null_array(call.result_type, 1), true),
    };
    for condition in (0..call.operands.len() - 1).step_by(2).rev() {
        let is_true = true_bits(&booleans(call, condition));
        let chosen = choose(call, is_true, &call.operands[condition + 1], &otherwise)?;
        otherwise = call.like_result(chosen, false);
    }
    Ok(otherwise.value)
}

/// `then` where `condition` is set, and `otherwise` elsewhere.
pub(crate) fn choose(
    call: &OnCpu,
    condition: BooleanBuffer,
    then: &Argument<ArrayRef>,
    otherwise: &Argument<ArrayRef>,
) -> Result<ArrayRef> {
    if Layout::of(call.result_type).is_err() {
        let (then, otherwise) =
            (convert(then, call.result_type)?, convert(otherwise, call.result_type)?);
        return match call.result_type.primitive_width() {
            Some(1) => choose_fixed::<u8>(&condition, &then, &otherwise),
            Some(2) => choose_fixed::<u16>(&condition, &then, &otherwise),
            Some(4) => choose_fixed::<u32>(&condition, &then, &otherwise),
            Some(8) => choose_fixed::<u64>(&condition, &then, &otherwise),
            _ => Ok(zip(&condition.into(), &then, &otherwise)?),
        };
    }
    let sides = [(otherwise, otherwise.text()), (then, then.text())];
    let mut texts = Texts::new(
        call,
        sides[0].1.bytes().max(sides[1].1.bytes()).min(call.budget / 2).min(1 << 30),
    );
    for (row, is_set) in condition.iter().enumerate() {
        let (operand, rows) = sides[usize::from(is_set)];
        texts.add_string(rows.get(operand.index(row)));
    }
    texts.finish()
}

/// Arrow's `zip` copies run by run, which is slow for a condition that changes often.
fn choose_fixed<T: ArrowNativeType>(
    condition: &BooleanBuffer,
    then: &Converted,
    otherwise: &Converted,
) -> Result<ArrayRef> {
    let rows = condition.len();
    let bytes = [otherwise, then].map(|side| fixed_bytes(&side.0));
    let values = bytes.each_ref().map(|bytes| bytes.typed_data::<T>());
    let steps = [otherwise, then].map(|side| usize::from(!side.1));
    let value = |row| {
        let side = usize::from(condition.value(row));
        values[side][row * steps[side]]
    };
    let valid = |Converted(array, is_constant): &Converted| match array.nulls() {
        Some(nulls) if !is_constant => nulls.inner().clone(),
        _ if array.null_count() > 0 => BooleanBuffer::new_unset(rows),
        _ => BooleanBuffer::new_set(rows),
    };
    let valid = &(condition & &valid(then)) | &(&!condition & &valid(otherwise));
    let data = ArrayData::builder(then.0.data_type().clone())
        .len(rows)
        .add_buffer(Vec::from_iter((0..rows).map(value)).into())
        .nulls(Some(valid.into()));
    Ok(make_array(data.build()?))
}
