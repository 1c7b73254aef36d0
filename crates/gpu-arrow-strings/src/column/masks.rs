//! Reductions and logic on booleans and numbers.

use std::ops::{BitAnd, BitOr};
use std::sync::Arc;

use arrow_arith::boolean::{and_kleene, or_kleene};
use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, BooleanArray};
use arrow_buffer::{ArrowNativeType, BooleanBuffer, Buffer, NullBuffer};

use super::layout::fixed_bytes;
use super::operands::OnCpu;
use crate::error::Result;

/// What a column is reduced to.
#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq)]
pub(crate) enum Reduction {
    /// More than 0 if some valid value, taken as true when it is not zero, is this.
    HasValue(bool),
    TrueCount,
    NullCount,
}

/// A function of boolean columns whose result is null where an operand is.
#[derive(Clone, Copy, Debug, Hash, PartialEq)]
pub(crate) enum Logic {
    And,
    Or,
    Not,
}

pub(crate) fn reduce(array: &dyn Array, reduction: Reduction) -> usize {
    match (reduction, array.as_boolean_opt()) {
        (Reduction::NullCount, _) => array.null_count(),
        (Reduction::TrueCount, _) => array.as_boolean().true_count(),
        (Reduction::HasValue(true), Some(mask)) => mask.has_true().into(),
        (Reduction::HasValue(false), Some(mask)) => mask.has_false().into(),
        (Reduction::HasValue(wanted), None) => {
            // Numbers are read as their bits, of which all but a float's sign make them true.
            let (bytes, nulls, signs) =
                (fixed_bytes(array), array.nulls(), u32::from(array.data_type().is_floating()));
            usize::from(match array.data_type().primitive_width() {
                Some(1) => has_number(&bytes, nulls, u8::MAX, wanted),
                Some(2) => has_number(&bytes, nulls, u16::MAX >> signs, wanted),
                Some(4) => has_number(&bytes, nulls, u32::MAX >> signs, wanted),
                _ => has_number(&bytes, nulls, u64::MAX >> signs, wanted),
            })
        }
    }
}

fn has_number<T>(bytes: &Buffer, nulls: Option<&NullBuffer>, counted: T, wanted: bool) -> bool
where
    T: ArrowNativeType + BitAnd<Output = T> + BitOr<Output = T>,
{
    let (values, zero) = (bytes.typed_data::<T>(), T::default());
    // No branch inside a block, and lanes of one width, so that it is vectorised.
    let in_block = |block: &[T]| match wanted {
        true => block.iter().fold(zero, |bits, value| bits | *value) & counted != zero,
        false => {
            block
                .iter()
                .fold(zero, |found, value| found | T::usize_as((*value & counted == zero).into()))
                != zero
        }
    };
    let Some(nulls) = nulls else { return values.chunks(1024).any(in_block) };
    let valid_words = nulls.inner().bit_chunks();
    values.chunks(64).zip(valid_words.iter_padded()).any(|(block, valid)| {
        // Null rows hold values too, mostly zero. Count the wanted values under nulls, and report
        // a find only if the whole block has more wanted values than that.
        let decides = |value: &T| u32::from((*value & counted != zero) == wanted);
        in_block(block) && {
            let (mut hidden, mut invalid) = (0, !valid & u64::MAX >> (64 - block.len()));
            while invalid != 0 {
                hidden += decides(&block[invalid.trailing_zeros() as usize]);
                invalid &= invalid - 1;
            }
            block.iter().map(decides).sum::<u32>() > hidden
        }
    })
}

/// Those that are true and not null.
pub(crate) fn true_bits(mask: &BooleanArray) -> BooleanBuffer {
    mask.nulls().map_or_else(|| mask.values().clone(), |nulls| mask.values() & nulls.inner())
}

/// `Not` takes the first operand alone.
pub(crate) fn combine(logic: Logic, left: &BooleanArray, right: &BooleanArray) -> ArrayRef {
    let values = match logic {
        Logic::And => left.values() & right.values(),
        Logic::Or => left.values() | right.values(),
        Logic::Not => !left.values(),
    };
    Arc::new(BooleanArray::new(values, NullBuffer::union(left.nulls(), right.nulls())))
}

/// A boolean operand with a value for every row.
pub(crate) fn booleans(call: &OnCpu, operand: usize) -> BooleanArray {
    let (operand, rows) = (&call.operands[operand], call.rows);
    match operand.value.as_boolean() {
        mask if !operand.is_constant => mask.clone(),
        mask if mask.is_null(0) => BooleanArray::new_null(rows),
        mask if mask.value(0) => BooleanBuffer::new_set(rows).into(),
        _ => BooleanBuffer::new_unset(rows).into(),
    }
}

pub(crate) fn kleene(call: &OnCpu, decisive: bool) -> Result<ArrayRef> {
    let combine = if decisive { or_kleene } else { and_kleene };
    Ok(Arc::new(combine(&booleans(call, 0), &booleans(call, 1))?))
}
