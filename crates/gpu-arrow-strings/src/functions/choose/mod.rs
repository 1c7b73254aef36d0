//! Nulls, and choosing between two values in each row.

mod cpu;
#[cfg(feature = "cuda")]
mod gpu;

use std::sync::Arc;

use arrow_array::BooleanArray;
use arrow_buffer::BooleanBuffer;

use super::arithmetic::{is_number, widest};
use super::prelude::*;
use crate::column::layout::Layout;
#[cfg(feature = "cuda")]
use crate::gpu::primitives;
use crate::program::logic::check_booleans;
use crate::program::operation::{Categories, first_typed};

/// Tells whether each row is null; for lists, each item.
///
/// # Errors
/// If no function takes the column's type, or a demanded GPU fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::{ops::*, *}};
/// assert_eq!(is_null(&StringArray::from(vec![Some("a"), None]))?, BooleanArray::from(vec![false, true]));
/// # Ok::<(), ArrowError>(())
/// ```
pub fn is_null<C: Column + ?Sized>(values: &C) -> Result<C::Each<BooleanArray>, ArrowError> {
    run(values, IsNull)
}

/// Takes `fill` in each row where `values` is null. The types meet as in [`if_else`].
///
/// # Errors
/// If the types do not agree, the columns differ in length, or a demanded GPU fails.
///
/// ```
/// # use {arrow_array::{cast::AsArray, *}, gpu_arrow_strings::{ops::*, *}};
/// let filled = fill_null(&StringArray::from(vec![Some("a"), None]), "none")?;
/// assert_eq!(filled.as_string(), &StringArray::from(vec!["a", "none"]));
/// # Ok::<(), ArrowError>(())
/// ```
pub fn fill_null<L: Operand, R: Operand>(
    values: L,
    fill: R,
) -> Result<<(L, R) as Operands>::Each<ArrayRef>, ArrowError> {
    run_on((values, fill), FillNull)
}

/// Takes `then` in each row where `condition` is true, and `otherwise` where it is false or null.
///
/// Both are computed for every row. They hold text in any layouts, numbers, booleans, or timestamps of
/// one type. Numbers of different types become `Int64`, or `Float64` if one is a float. A constant
/// takes the type of a `Float32`, `UInt64` or timestamp column beside it, if it fits.
///
/// # Errors
/// If the types do not agree, the columns differ in length, or a demanded GPU fails.
///
/// ```
/// # use {arrow_array::{cast::AsArray, *}, gpu_arrow_strings::{ops::*, *}};
/// let size = if_else(&BooleanArray::from(vec![Some(true), None]), "large", "small")?;
/// assert_eq!(size.as_string(), &StringArray::from(vec!["large", "small"]));
/// # Ok::<(), ArrowError>(())
/// ```
pub fn if_else<C: Operand, T: Operand, O: Operand>(
    condition: C,
    then: T,
    otherwise: O,
) -> Result<<(C, T, O) as Operands>::Each<ArrayRef>, ArrowError> {
    run_on((condition, then, otherwise), Branches::IF_ELSE)
}

/// Takes in each row the value after the first condition that is true, as SQL's `CASE` does.
///
/// The operands are a condition and its value, any number of times, and then perhaps a value for the
/// rows in which none is true. Without that, those rows are null. All are computed for every row, and
/// the types meet as in [`if_else`].
///
/// # Errors
/// If there is no value, the types do not agree, the columns differ in length, or a demanded GPU
/// fails.
///
/// ```
/// # use {arrow_array::{cast::AsArray, *}, gpu_arrow_strings::{ops::*, *}};
/// let status = Int32Array::from(vec![503, 404, 200]);
/// let blame = case_when((&gt_eq(&status, 500)?, "server", &gt_eq(&status, 400)?, "client"))?;
/// assert_eq!(blame.as_string(), &StringArray::from(vec![Some("server"), Some("client"), None]));
/// # Ok::<(), ArrowError>(())
/// ```
pub fn case_when<O: Operands>(operands: O) -> Result<O::Each<ArrayRef>, ArrowError> {
    run_on(operands, Branches::CASE_WHEN)
}

const ANY: Parameter = Parameter::new("column", Kind::Values, "any type that functions take");
const CONDITION: Parameter = Parameter::new("condition", Kind::Booleans, "null counts as false");

const fn value(name: &'static str) -> Parameter {
    Parameter::new(name, Kind::Values, "text, numbers, booleans or timestamps")
}

pub(crate) const FUNCTIONS: &[Function] = &[
    entry!(is_null(ANY) [] cost 0 "Whether the row is null" => |_| IsNull),
    entry!(fill_null(value("column"), value("fill")) [] cost 0
        "The first, or the second where that is null" => |_| FillNull),
    entry!(if_else(CONDITION, value("then"), value("otherwise")) [] cost 0
        "The second where the first is true, and else the third" => |_| Branches::IF_ELSE),
    entry!(case_when(CONDITION, value("then")) [] cost 0
        "The value after the first true condition; else a last value, or null"
        => |_| Branches::CASE_WHEN)
    .taking_more(),
];

#[derive(Hash, PartialEq)]
struct IsNull;

impl Operation for IsNull {
    fn name(&self) -> &'static str {
        "is_null"
    }

    fn result_type(&self, _: &[Type]) -> Result<DataType> {
        Ok(DataType::Boolean)
    }

    fn cost(&self) -> f64 {
        0.001
    }

    fn keeps_nulls(&self) -> bool {
        false
    }

    fn can_fail(&self) -> bool {
        false
    }

    fn on_cpu(&self, call: &OnCpu) -> Result<ArrayRef> {
        Ok(Arc::new(arrow_arith::boolean::is_null(call.first())?))
    }

    #[cfg(feature = "cuda")]
    fn on_gpu(&self, stream: &mut Stream, call: &OnGpu) -> GpuResult<Outcome> {
        primitives::masks::is_null(stream, call.first())
    }
}

#[derive(Hash, PartialEq)]
struct FillNull;

impl Operation for FillNull {
    fn name(&self) -> &'static str {
        "fill_null"
    }

    fn result_type(&self, operands: &[Type]) -> Result<DataType> {
        common_type(operands)
    }

    fn cost(&self) -> f64 {
        0.3
    }

    fn categories(&self) -> Categories {
        Categories::PassedOn
    }

    fn on_cpu(&self, call: &OnCpu) -> Result<ArrayRef> {
        let valid = match call.first().nulls().filter(|nulls| nulls.null_count() > 0) {
            Some(_) if call.operands[0].is_constant => BooleanBuffer::new_unset(call.rows),
            Some(nulls) => nulls.inner().clone(),
            None => BooleanBuffer::new_set(call.rows),
        };
        cpu::choose(call, valid, &call.operands[0], &call.operands[1])
    }

    #[cfg(feature = "cuda")]
    fn on_gpu(&self, stream: &mut Stream, call: &OnGpu) -> GpuResult<Outcome> {
        gpu::fill_null(stream, call)
    }
}

/// Its operands are conditions, each with its value, and then perhaps a last value.
#[derive(Hash, PartialEq)]
struct Branches {
    name: &'static str,
}

impl Branches {
    const IF_ELSE: Self = Self { name: "if_else" };
    const CASE_WHEN: Self = Self { name: "case_when" };
}

/// The types of the conditions, and of the values.
fn sorted_out<'a>(operands: &[Type<'a>]) -> (Vec<Type<'a>>, Vec<Type<'a>>) {
    let (pairs, last) = operands.as_chunks();
    let values = pairs.iter().map(|[_, value]| value).chain(last);
    (pairs.iter().map(|[condition, _]| *condition).collect(), values.copied().collect())
}

impl Operation for Branches {
    fn name(&self) -> &'static str {
        self.name
    }

    fn result_type(&self, operands: &[Type]) -> Result<DataType> {
        match sorted_out(operands) {
            (conditions, _) if conditions.is_empty() => Err(wrong_type(format!(
                "{} takes 2 operands or more, not {}",
                self.name,
                operands.len()
            ))),
            (conditions, values) => check_booleans(&conditions).and_then(|_| common_type(&values)),
        }
    }

    fn type_of_null(&self, position: usize, operands: &[Type]) -> DataType {
        match position.is_multiple_of(2) && position + 1 < operands.len() {
            true => DataType::Boolean,
            false => first_typed(&sorted_out(operands).1).unwrap_or(DataType::Utf8),
        }
    }

    fn cost(&self) -> f64 {
        0.3
    }

    fn categories(&self) -> Categories {
        Categories::PassedOn
    }

    fn on_cpu(&self, call: &OnCpu) -> Result<ArrayRef> {
        cpu::branches(call)
    }

    #[cfg(feature = "cuda")]
    fn on_gpu(&self, stream: &mut Stream, call: &OnGpu) -> GpuResult<Outcome> {
        gpu::branches(stream, call)
    }
}

/// Of a result that takes its values from these.
fn common_type(values: &[Type]) -> Result<DataType> {
    let (first, types) = (values[0].data_type, || values.iter().map(|value| value.data_type));
    let is_fixed = is_number(first) || matches!(first, DataType::Boolean | DataType::Timestamp(..));
    match types().find(|other| *other != first) {
        None if is_fixed => Ok(first.clone()),
        _ if types().all(is_number) => widest(types()),
        _ => Layout::joint(values).map(Layout::data_type).map_err(|_| {
            let is_alike = |other: &&DataType| {
                *other == first || [first, other].iter().all(|own| own.is_string()) || (is_number(first) && is_number(other))
            };
            let other = types().find(|other| !is_alike(other)).unwrap_or(first);
            wrong_type(format!(
                "expected two strings, numbers, booleans or timestamps of one type, not {first} and {other}"
            ))
        }),
    }
}
