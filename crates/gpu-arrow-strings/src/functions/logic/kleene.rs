//! SQL's logic, in which a null is an unknown value.

use arrow_array::BooleanArray;

use crate::functions::prelude::*;
use crate::program::logic::Kleene;

/// SQL's `AND`: false if either is false, and otherwise null if either is null.
///
/// # Errors
/// If an operand holds no booleans, the columns differ in length, or a demanded GPU fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::{ops::*, *}};
/// let unknown = BooleanArray::new_null(2);
/// let both = and_kleene(&BooleanArray::from(vec![false, true]), &unknown)?;
/// assert_eq!(both, BooleanArray::from(vec![Some(false), None]));
/// # Ok::<(), ArrowError>(())
/// ```
pub fn and_kleene<L: Operand, R: Operand>(
    left: L,
    right: R,
) -> Result<<(L, R) as Operands>::Each<BooleanArray>, ArrowError> {
    run_on((left, right), Kleene { decisive: false })
}

/// SQL's `OR`: true if either is true, and otherwise null if either is null.
///
/// # Errors
/// If an operand holds no booleans, the columns differ in length, or a demanded GPU fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::{ops::*, *}};
/// let unknown = BooleanArray::new_null(2);
/// let either = or_kleene(&BooleanArray::from(vec![false, true]), &unknown)?;
/// assert_eq!(either, BooleanArray::from(vec![None, Some(true)]));
/// # Ok::<(), ArrowError>(())
/// ```
pub fn or_kleene<L: Operand, R: Operand>(
    left: L,
    right: R,
) -> Result<<(L, R) as Operands>::Each<BooleanArray>, ArrowError> {
    run_on((left, right), Kleene { decisive: true })
}

const LEFT: Parameter = Parameter::new("left", Kind::Booleans, "booleans");
const RIGHT: Parameter = Parameter::new("right", Kind::Booleans, "booleans");

pub(crate) const FUNCTIONS: &[Function] = &[
    entry!(and_kleene(LEFT, RIGHT) [] cost 0 "SQL's AND" => |_| Kleene { decisive: false }),
    entry!(or_kleene(LEFT, RIGHT) [] cost 0 "SQL's OR" => |_| Kleene { decisive: true }),
];
