//! Functions of whole lists.

mod cpu;
#[cfg(feature = "cuda")]
pub(super) mod gpu;

use arrow_array::cast::AsArray;
use arrow_array::{Int32Array, ListArray};

use super::arithmetic::widest;
use super::prelude::*;
#[cfg(feature = "cuda")]
use super::slices;
use crate::column::layout::Layout;

/// Counts the items of each list, null ones included.
///
/// # Errors
/// If the input does not hold lists, or a demanded GPU fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::{list::*, *}};
/// let words = split(&StringArray::from(vec!["to be or not"]), " ")?;
/// assert_eq!(list_length(&words)?, Int32Array::from(vec![4]));
/// # Ok::<(), ArrowError>(())
/// ```
pub fn list_length<C: Column + ?Sized>(lists: &C) -> Result<C::Rows<Int32Array>, ArrowError> {
    run(lists, ListLength)
}

/// Returns the item of each list at `index`, or null if there is none. A negative index counts from
/// the end.
///
/// # Errors
/// If the input does not hold lists, or a demanded GPU fails.
///
/// ```
/// # use {arrow_array::{cast::AsArray, *}, gpu_arrow_strings::{list::*, *}};
/// let words = split(&StringArray::from(vec!["to be or not"]), " ")?;
/// assert_eq!(list_element(&words, -1)?.as_string::<i32>().value(0), "not");
/// # Ok::<(), ArrowError>(())
/// ```
pub fn list_element<C: Column + ?Sized>(
    lists: &C,
    index: i64,
) -> Result<C::Rows<ArrayRef>, ArrowError> {
    run(lists, ListElement(index))
}

/// Keeps the items at which `masks`, lists of booleans of the same shape, are true.
///
/// # Errors
/// If either does not hold such lists, they differ in shape, or a demanded GPU fails.
///
/// ```
/// # use {arrow_array::{cast::AsArray, *}, gpu_arrow_strings::{list::*, *}};
/// let words = split(&StringArray::from(vec!["to be or not"]), " ")?;
/// let with_t = list_filter(&words, &contains(&words, "t")?)?;
/// assert_eq!(with_t.value(0).as_string(), &StringArray::from(vec!["to", "not"]));
/// # Ok::<(), ArrowError>(())
/// ```
pub fn list_filter<L: Operand, R: Operand>(
    lists: L,
    masks: R,
) -> Result<<(L, R) as Operands>::Rows<ListArray>, ArrowError> {
    run_on((lists, masks), ListFilter)
}

/// Adds up the items of each list, skipping nulls; no items give 0.
///
/// Integers, and booleans as 1 and 0, give `Int64`. Floats are added in order, and give `Float64`.
///
/// # Errors
/// If the input does not hold lists of numbers or booleans, a sum overflows, or a demanded GPU fails.
///
/// ```
/// # use {arrow_array::{cast::AsArray, *}, gpu_arrow_strings::{list::*, *}};
/// let words = split(&StringArray::from(vec!["to be or not"]), " ")?;
/// assert_eq!(list_sum(&char_length(&words)?)?.as_primitive(), &Int64Array::from(vec![9]));
/// # Ok::<(), ArrowError>(())
/// ```
pub fn list_sum<C: Column + ?Sized>(lists: &C) -> Result<C::Rows<ArrayRef>, ArrowError> {
    run(lists, ListSum)
}

/// Joins the strings of each list with `separator`, skipping nulls; no items give an empty string.
///
/// # Errors
/// If the input does not hold lists of strings, a `Utf8` result would exceed 2 GiB, or a demanded
/// GPU fails.
///
/// ```
/// # use {arrow_array::{cast::AsArray, *}, gpu_arrow_strings::{list::*, *}};
/// let words = split(&StringArray::from(vec!["to be or not"]), " ")?;
/// assert_eq!(list_join(&words, "-")?.as_string::<i32>().value(0), "to-be-or-not");
/// # Ok::<(), ArrowError>(())
/// ```
pub fn list_join<C: Column + ?Sized>(
    lists: &C,
    separator: &str,
) -> Result<C::Rows<ArrayRef>, ArrowError> {
    run(lists, ListJoin(separator.to_owned()))
}

const LISTS: Parameter = Parameter::new("column", Kind::Lists, "lists");
const MASKS: Parameter =
    Parameter::new("masks", Kind::Lists, "lists of booleans, of the same shape");
const SEPARATOR: Parameter =
    Parameter::new("separator", Kind::Text, "what stands between the items");

pub(crate) const FUNCTIONS: &[Function] = &[
    entry!(list_length(LISTS) [] cost 0 "Counts the items of a list" => |_| ListLength),
    entry!(list_element(LISTS) [INDEX] cost 0
        "One item of a list; a negative index counts from the end" => |o| ListElement(o.get(INDEX))),
    entry!(list_filter(LISTS, MASKS) [] cost 0 "The items where a list of booleans is true"
        => |_| ListFilter),
    entry!(list_sum(LISTS) [] cost 0 "Adds up a list of numbers or booleans" => |_| ListSum),
    entry!(list_join(LISTS) [SEPARATOR] cost 0 "Joins a list of strings"
        => |o| ListJoin(o.get::<&str>(SEPARATOR).to_owned())),
];

pub(super) fn items_of(lists: &DataType) -> Result<&DataType> {
    match lists {
        DataType::List(field) => Ok(field.data_type()),
        other => Err(wrong_type(format!("expected a List, not {other}"))),
    }
}

#[derive(Hash, PartialEq)]
struct ListLength;

impl Operation for ListLength {
    fn name(&self) -> &'static str {
        "list_length"
    }

    fn result_type(&self, operands: &[Type]) -> Result<DataType> {
        items_of(operands[0].data_type).map(|_| DataType::Int32)
    }

    fn type_of_null(&self, _: usize, _: &[Type]) -> DataType {
        Layout::Utf8.list_type()
    }

    fn cost(&self) -> f64 {
        0.002
    }

    fn role(&self) -> Role {
        Role::Rows
    }

    fn can_fail(&self) -> bool {
        false
    }

    fn on_cpu(&self, call: &OnCpu) -> Result<ArrayRef> {
        Ok(cpu::length(call.first().as_list()))
    }

    #[cfg(feature = "cuda")]
    fn on_gpu(&self, stream: &mut Stream, call: &OnGpu) -> GpuResult<Outcome> {
        slices::gpu::lengths(stream, call.first())
    }
}

#[derive(Hash, PartialEq)]
struct ListElement(i64);

impl Operation for ListElement {
    fn name(&self) -> &'static str {
        "list_element"
    }

    fn options(&self) -> String {
        self.0.to_string()
    }

    fn result_type(&self, operands: &[Type]) -> Result<DataType> {
        items_of(operands[0].data_type).cloned()
    }

    fn type_of_null(&self, _: usize, _: &[Type]) -> DataType {
        Layout::Utf8.list_type()
    }

    fn cost(&self) -> f64 {
        0.1
    }

    fn role(&self) -> Role {
        Role::Rows
    }

    fn can_fail(&self) -> bool {
        false
    }

    fn on_cpu(&self, call: &OnCpu) -> Result<ArrayRef> {
        cpu::element(call.first().as_list(), self.0)
    }

    #[cfg(feature = "cuda")]
    fn on_gpu(&self, stream: &mut Stream, call: &OnGpu) -> GpuResult<Outcome> {
        gpu::element(stream, self.0, call.first())
    }
}

#[derive(Hash, PartialEq)]
struct ListFilter;

impl Operation for ListFilter {
    fn name(&self) -> &'static str {
        "list_filter"
    }

    fn result_type(&self, operands: &[Type]) -> Result<DataType> {
        let (lists, masks) = (operands[0], operands[1]);
        match (items_of(lists.data_type)?, items_of(masks.data_type)?) {
            _ if lists.is_constant != masks.is_constant => {
                Err(wrong_type("expected two columns of lists, not a constant"))
            }
            (_, DataType::Boolean) => Ok(lists.data_type.clone()),
            _ => Err(wrong_type(format!("expected lists of booleans, not {}", masks.data_type))),
        }
    }

    fn type_of_null(&self, position: usize, _: &[Type]) -> DataType {
        DataType::new_list(if position == 0 { DataType::Utf8 } else { DataType::Boolean }, true)
    }

    fn cost(&self) -> f64 {
        0.3
    }

    fn role(&self) -> Role {
        Role::Rows
    }

    fn on_cpu(&self, call: &OnCpu) -> Result<ArrayRef> {
        cpu::filter(call)
    }

    #[cfg(feature = "cuda")]
    fn on_gpu(&self, stream: &mut Stream, call: &OnGpu) -> GpuResult<Outcome> {
        gpu::filter(stream, call.first(), &call.operands[1].value)
    }
}

#[derive(Hash, PartialEq)]
struct ListSum;

impl Operation for ListSum {
    fn name(&self) -> &'static str {
        "list_sum"
    }

    fn result_type(&self, operands: &[Type]) -> Result<DataType> {
        match items_of(operands[0].data_type)? {
            DataType::Boolean => Ok(DataType::Int64),
            numbers => widest([numbers]),
        }
    }

    fn type_of_null(&self, _: usize, _: &[Type]) -> DataType {
        DataType::new_list(DataType::Int64, true)
    }

    fn cost(&self) -> f64 {
        0.2
    }

    fn role(&self) -> Role {
        Role::Rows
    }

    fn on_cpu(&self, call: &OnCpu) -> Result<ArrayRef> {
        cpu::sum(call.first().as_list())
    }

    #[cfg(feature = "cuda")]
    fn on_gpu(&self, stream: &mut Stream, call: &OnGpu) -> GpuResult<Outcome> {
        gpu::sum(stream, call.first(), items_of(call.operands[0].data_type)?)
    }
}

#[derive(Hash, PartialEq)]
struct ListJoin(String);

impl Operation for ListJoin {
    fn name(&self) -> &'static str {
        "list_join"
    }

    fn options(&self) -> String {
        format!("{:?}", self.0)
    }

    fn result_type(&self, operands: &[Type]) -> Result<DataType> {
        Ok(Layout::of(items_of(operands[0].data_type)?)?.data_type())
    }

    fn type_of_null(&self, _: usize, _: &[Type]) -> DataType {
        Layout::Utf8.list_type()
    }

    fn cost(&self) -> f64 {
        0.4
    }

    fn role(&self) -> Role {
        Role::Rows
    }

    fn can_fail(&self) -> bool {
        false
    }

    fn on_cpu(&self, call: &OnCpu) -> Result<ArrayRef> {
        cpu::join(call, &self.0)
    }

    #[cfg(feature = "cuda")]
    fn on_gpu(&self, stream: &mut Stream, call: &OnGpu) -> GpuResult<Outcome> {
        gpu::join(stream, &self.0, call.first())
    }
}
