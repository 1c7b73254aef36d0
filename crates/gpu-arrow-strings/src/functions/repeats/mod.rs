//! The n-grams that a list repeats.

mod cpu;
#[cfg(feature = "cuda")]
mod gpu;

use arrow_array::StructArray;
use arrow_schema::Field;

use super::ngrams::{JOINED_BY, N, NgramShape, TEXT_LISTS, item_layout};
use super::prelude::*;
use crate::column::layout::Layout;

/// Counts the n-grams of each list that came before, and their characters, as a struct of `count`
/// and `chars`. Both are `Int64`.
///
/// An n-gram is `n` items in a row, joined by `separator`. Null items are skipped. The list is read
/// from its start. An n-gram that has been remembered counts, and the reading goes on `n` items
/// later. Any other is remembered, and the reading goes on one item later.
///
/// # Errors
/// If the input does not hold lists of strings, `n` is not from 1 to 1,000, the separator has over
/// 256 bytes, or a demanded GPU fails.
///
/// ```
/// # use {arrow_array::{cast::AsArray, *}, gpu_arrow_strings::{list::*, *}};
/// let words = split(&StringArray::from(vec!["to be or not to be"]), " ")?;
/// let repeats = list_duplicates(&words, 2, " ")?;
/// assert_eq!(repeats["count"].as_primitive(), &Int64Array::from(vec![1]));
/// assert_eq!(repeats["chars"].as_primitive(), &Int64Array::from(vec![5]));
/// # Ok::<(), ArrowError>(())
/// ```
pub fn list_duplicates<C: Column + ?Sized>(
    lists: &C,
    n: usize,
    separator: &str,
) -> Result<C::Rows<StructArray>, ArrowError> {
    run(lists, Duplicates(NgramShape::new(n, separator)?))
}

/// Finds the most frequent n-gram of each list, as a struct of its `value` and its `count`, an
/// `Int64`.
///
/// An n-gram is `n` items in a row, joined by `separator`. Null items are skipped. N-grams that
/// overlap all count, and the earliest wins a tie. A list of under `n` items gives null.
///
/// # Errors
/// As [`list_duplicates`].
///
/// ```
/// # use {arrow_array::{cast::AsArray, *}, gpu_arrow_strings::{list::*, *}};
/// let words = split(&StringArray::from(vec!["to be or not to be"]), " ")?;
/// let mode = list_mode(&words, 2, " ")?;
/// assert_eq!(mode["value"].as_string::<i32>().value(0), "to be");
/// assert_eq!(mode["count"].as_primitive(), &Int64Array::from(vec![2]));
/// # Ok::<(), ArrowError>(())
/// ```
pub fn list_mode<C: Column + ?Sized>(
    lists: &C,
    n: usize,
    separator: &str,
) -> Result<C::Rows<StructArray>, ArrowError> {
    run(lists, Mode(NgramShape::new(n, separator)?))
}

const N_OR_ONE: Parameter = N.or(Plain::Integer(1));
const SEPARATOR: Parameter = JOINED_BY.or(Plain::Text(""));

pub(crate) const FUNCTIONS: &[Function] = &[
    entry!(list_duplicates(TEXT_LISTS) [N_OR_ONE, SEPARATOR] cost 4
        "The count and the chars of the n-grams that came before in a list, as a struct"
        => |o| Duplicates(NgramShape::new(o.get(N_OR_ONE), o.get(SEPARATOR))?)),
    entry!(list_mode(TEXT_LISTS) [N_OR_ONE, SEPARATOR] cost 4
        "The value and the count of a list's most frequent n-gram, as a struct"
        => |o| Mode(NgramShape::new(o.get(N_OR_ONE), o.get(SEPARATOR))?)),
];

fn struct_of(fields: [(&str, DataType); 2]) -> DataType {
    DataType::Struct(fields.into_iter().map(|(name, own)| Field::new(name, own, true)).collect())
}

#[derive(Hash, PartialEq)]
struct Duplicates(NgramShape);

impl Operation for Duplicates {
    fn name(&self) -> &'static str {
        "list_duplicates"
    }

    fn options(&self) -> String {
        self.0.to_string()
    }

    fn result_type(&self, operands: &[Type]) -> Result<DataType> {
        item_layout(operands[0])?;
        Ok(struct_of([("count", DataType::Int64), ("chars", DataType::Int64)]))
    }

    fn type_of_null(&self, _: usize, _: &[Type]) -> DataType {
        Layout::Utf8.list_type()
    }

    fn cost(&self) -> f64 {
        3.0
    }

    fn role(&self) -> Role {
        Role::Rows
    }

    fn can_fail(&self) -> bool {
        false
    }

    fn on_cpu(&self, call: &OnCpu) -> Result<ArrayRef> {
        cpu::duplicates(call, &self.0)
    }

    #[cfg(feature = "cuda")]
    fn on_gpu(&self, stream: &mut Stream, call: &OnGpu) -> GpuResult<Outcome> {
        gpu::duplicates(stream, &self.0, call.first())
    }
}

#[derive(Hash, PartialEq)]
struct Mode(NgramShape);

impl Operation for Mode {
    fn name(&self) -> &'static str {
        "list_mode"
    }

    fn options(&self) -> String {
        self.0.to_string()
    }

    fn result_type(&self, operands: &[Type]) -> Result<DataType> {
        let text = item_layout(operands[0])?.data_type();
        Ok(struct_of([("value", text), ("count", DataType::Int64)]))
    }

    fn type_of_null(&self, _: usize, _: &[Type]) -> DataType {
        Layout::Utf8.list_type()
    }

    fn cost(&self) -> f64 {
        3.0
    }

    fn role(&self) -> Role {
        Role::Rows
    }

    fn can_fail(&self) -> bool {
        false
    }

    fn on_cpu(&self, call: &OnCpu) -> Result<ArrayRef> {
        cpu::mode(call, &self.0)
    }

    #[cfg(feature = "cuda")]
    fn on_gpu(&self, stream: &mut Stream, call: &OnGpu) -> GpuResult<Outcome> {
        gpu::mode(stream, &self.0, call.first())
    }
}
