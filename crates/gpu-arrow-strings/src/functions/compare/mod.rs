//! Comparisons.

mod cpu;
#[cfg(feature = "cuda")]
mod gpu;

use std::cmp::Ordering;

use arrow_array::BooleanArray;

use super::arithmetic::is_number;
use super::prelude::*;
use crate::column::constants::zones_agree;
use crate::program::operation::Categories;

/// Tells whether `left` equals `right` in each row.
///
/// Text compares by its bytes, in any layouts. Numbers of any types compare by value, but an integer
/// beside a float becomes a `Float64`, and a constant beside a `Float32` column a `Float32`. As in
/// Polars and DuckDB, NaN equals itself and is above every number, and -0.0 equals 0.0. Booleans
/// compare too, and timestamps of any units.
///
/// # Errors
/// If the types do not compare, the columns differ in length, or a demanded GPU fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::{ops::*, *}};
/// assert_eq!(eq(&Int8Array::from(vec![1, 2, 3]), 2)?, BooleanArray::from(vec![false, true, false]));
/// # Ok::<(), ArrowError>(())
/// ```
pub fn eq<L: Operand, R: Operand>(
    left: L,
    right: R,
) -> Result<<(L, R) as Operands>::Each<BooleanArray>, ArrowError> {
    run_on((left, right), Comparison::Eq)
}

/// Tells whether `left` differs from `right` in each row, comparing as [`eq`] does.
///
/// # Errors
/// As [`eq`].
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::{ops::*, *}};
/// assert_eq!(neq(&Int8Array::from(vec![1, 2, 3]), 2)?, BooleanArray::from(vec![true, false, true]));
/// # Ok::<(), ArrowError>(())
/// ```
pub fn neq<L: Operand, R: Operand>(
    left: L,
    right: R,
) -> Result<<(L, R) as Operands>::Each<BooleanArray>, ArrowError> {
    run_on((left, right), Comparison::Neq)
}

/// Tells whether `left` is less than `right` in each row, comparing as [`eq`] does.
///
/// # Errors
/// As [`eq`].
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::{ops::*, *}};
/// assert_eq!(lt(&Int8Array::from(vec![1, 2, 3]), 2)?, BooleanArray::from(vec![true, false, false]));
/// # Ok::<(), ArrowError>(())
/// ```
pub fn lt<L: Operand, R: Operand>(
    left: L,
    right: R,
) -> Result<<(L, R) as Operands>::Each<BooleanArray>, ArrowError> {
    run_on((left, right), Comparison::Lt)
}

/// Tells whether `left` is at most `right` in each row, comparing as [`eq`] does.
///
/// # Errors
/// As [`eq`].
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::{ops::*, *}};
/// assert_eq!(lt_eq(&Int8Array::from(vec![1, 2, 3]), 2)?, BooleanArray::from(vec![true, true, false]));
/// # Ok::<(), ArrowError>(())
/// ```
pub fn lt_eq<L: Operand, R: Operand>(
    left: L,
    right: R,
) -> Result<<(L, R) as Operands>::Each<BooleanArray>, ArrowError> {
    run_on((left, right), Comparison::LtEq)
}

/// Tells whether `left` is greater than `right` in each row, comparing as [`eq`] does.
///
/// # Errors
/// As [`eq`].
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::{ops::*, *}};
/// assert_eq!(gt(&Int8Array::from(vec![1, 2, 3]), 2)?, BooleanArray::from(vec![false, false, true]));
/// # Ok::<(), ArrowError>(())
/// ```
pub fn gt<L: Operand, R: Operand>(
    left: L,
    right: R,
) -> Result<<(L, R) as Operands>::Each<BooleanArray>, ArrowError> {
    run_on((left, right), Comparison::Gt)
}

/// Tells whether `left` is at least `right` in each row, comparing as [`eq`] does.
///
/// # Errors
/// As [`eq`].
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::{ops::*, *}};
/// assert_eq!(gt_eq(&Int8Array::from(vec![1, 2, 3]), 2)?, BooleanArray::from(vec![false, true, true]));
/// # Ok::<(), ArrowError>(())
/// ```
pub fn gt_eq<L: Operand, R: Operand>(
    left: L,
    right: R,
) -> Result<<(L, R) as Operands>::Each<BooleanArray>, ArrowError> {
    run_on((left, right), Comparison::GtEq)
}

const LEFT: Parameter =
    Parameter::new("left", Kind::Values, "text, numbers, booleans or timestamps");
const RIGHT: Parameter = Parameter::new("right", Kind::Values, "of the same sort as the left");

pub(crate) const FUNCTIONS: &[Function] = &[
    entry!(eq(LEFT, RIGHT) [] cost 0 "Whether the first equals the second"
        => |_| Comparison::Eq),
    entry!(neq(LEFT, RIGHT) [] cost 0 "Whether the first differs from the second"
        => |_| Comparison::Neq),
    entry!(lt(LEFT, RIGHT) [] cost 0 "Whether the first is less than the second"
        => |_| Comparison::Lt),
    entry!(lt_eq(LEFT, RIGHT) [] cost 0 "Whether the first is at most the second"
        => |_| Comparison::LtEq),
    entry!(gt(LEFT, RIGHT) [] cost 0 "Whether the first is greater than the second"
        => |_| Comparison::Gt),
    entry!(gt_eq(LEFT, RIGHT) [] cost 0 "Whether the first is at least the second"
        => |_| Comparison::GtEq),
];

#[derive(Clone, Copy, Hash, PartialEq)]
pub(crate) enum Comparison {
    Eq,
    Neq,
    Lt,
    LtEq,
    Gt,
    GtEq,
}

impl Comparison {
    pub(crate) fn accepts(self, order: Ordering) -> bool {
        match self {
            Self::Eq => order.is_eq(),
            Self::Neq => order.is_ne(),
            Self::Lt => order.is_lt(),
            Self::LtEq => order.is_le(),
            Self::Gt => order.is_gt(),
            Self::GtEq => order.is_ge(),
        }
    }
}

impl Operation for Comparison {
    fn name(&self) -> &'static str {
        match self {
            Self::Eq => "eq",
            Self::Neq => "neq",
            Self::Lt => "lt",
            Self::LtEq => "lt_eq",
            Self::Gt => "gt",
            Self::GtEq => "gt_eq",
        }
    }

    fn result_type(&self, operands: &[Type]) -> Result<DataType> {
        let (left, right) = (&operands[0], &operands[1]);
        match (left.data_type, right.data_type) {
            (DataType::Boolean, DataType::Boolean) => {}
            (DataType::Timestamp(_, zone), DataType::Timestamp(_, other)) => {
                if !zones_agree(zone.as_deref(), other.as_deref()) {
                    let zone = zone.as_deref().or(other.as_deref()).unwrap_or_default();
                    return Err(wrong_type(format!(
                        "a time in the zone {zone} does not compare with one in no zone: give both a zone"
                    )));
                }
            }
            (first, second) if is_number(first) && is_number(second) => {}
            _ if left.layout().is_ok() && right.layout().is_ok() => {}
            (first, second) => {
                return Err(wrong_type(format!("{first} does not compare with {second}")));
            }
        }
        Ok(DataType::Boolean)
    }

    fn cost(&self) -> f64 {
        0.15
    }

    fn categories(&self) -> Categories {
        if matches!(self, Self::Eq | Self::Neq) { Categories::AsText } else { Categories::Ranked }
    }

    fn can_fail(&self) -> bool {
        false
    }

    fn on_cpu(&self, call: &OnCpu) -> Result<ArrayRef> {
        cpu::compare(call, *self)
    }

    #[cfg(feature = "cuda")]
    fn on_gpu(&self, stream: &mut Stream, call: &OnGpu) -> GpuResult<Outcome> {
        gpu::compare(stream, *self, call)
    }
}
