//! Reductions and logic on booleans and numbers.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrowNativeTypeOp, BooleanArray, downcast_primitive_array};
use arrow_buffer::NullBuffer;

use crate::op::Logic;

/// Whether some valid value, taken as true when it is not zero, equals `wanted`.
pub(crate) fn has_value(array: &dyn Array, wanted: bool) -> bool {
    downcast_primitive_array! {
        array => has_number(array.values(), array.nulls(), wanted),
        _ => array.as_boolean_opt().is_some_and(|array| match wanted {
            true => array.has_true(),
            false => array.has_false(),
        })
    }
}

fn has_number<T: ArrowNativeTypeOp>(
    values: &[T],
    nulls: Option<&NullBuffer>,
    wanted: bool,
) -> bool {
    let decides = |value: &T| value.is_zero() != wanted;
    // No branch inside a block, so that it is vectorised.
    let in_block = |block: &[T]| block.iter().fold(false, |found, value| found | decides(value));
    let Some(nulls) = nulls else { return values.chunks(1024).any(in_block) };
    let valid_words = nulls.inner().bit_chunks();
    values.chunks(64).zip(valid_words.iter_padded()).any(|(block, valid)| {
        in_block(block)
            && block.iter().zip(0..).any(|(value, bit)| valid >> bit & 1 == 1 && decides(value))
    })
}

pub(crate) fn combine(logic: Logic, left: &BooleanArray, right: &BooleanArray) -> BooleanArray {
    let values = match logic {
        Logic::And => left.values() & right.values(),
        Logic::Or => left.values() | right.values(),
        Logic::Not => !left.values(),
    };
    BooleanArray::new(values, NullBuffer::union(left.nulls(), right.nulls()))
}
