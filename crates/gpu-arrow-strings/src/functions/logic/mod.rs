//! Logic on masks, and applying one without leaving the device.

pub(crate) mod kleene;

use arrow_array::BooleanArray;

use super::prelude::*;
use crate::call::device_array::DeviceArray;
use crate::column::masks::Logic;
use crate::engine::Resident;
use crate::program::plumbing::Keep;

/// Keeps the rows of `values` where `mask` is true, as arrow's `filter` does.
///
/// # Errors
/// If the columns differ in length or belong to different engines, or a demanded GPU fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::*};
/// let rows = Engine::global()?.upload(&StringArray::from(vec!["ab", "a", "c"]))?;
/// let kept = filter(&rows, &contains(&rows, "a")?)?;
/// assert_eq!(kept.download()?, StringArray::from(vec!["ab", "a"]));
/// # Ok::<(), gpu_arrow_strings::ArrowError>(())
/// ```
pub fn filter<A>(
    values: &DeviceArray<A>,
    mask: &DeviceArray<BooleanArray>,
) -> Result<DeviceArray<A>, ArrowError> {
    let operands = [&values.column, &mask.column].map(crate::program::Operand::Column);
    Ok(values.with_column(Resident::call(&Keep::BY_MASK.into(), &operands)?))
}

/// True where both masks are true, and null where either is null, as arrow's `and` is.
///
/// # Errors
/// If the columns differ in length or belong to different engines, or a demanded GPU fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::*};
/// let rows = Engine::global()?.upload(&StringArray::from(vec!["ab", "a", "c"]))?;
/// let mask = and(&contains(&rows, "a")?, &contains(&rows, "b")?)?;
/// assert_eq!(mask.download()?, BooleanArray::from(vec![true, false, false]));
/// # Ok::<(), gpu_arrow_strings::ArrowError>(())
/// ```
pub fn and(
    left: &DeviceArray<BooleanArray>,
    right: &DeviceArray<BooleanArray>,
) -> Result<DeviceArray<BooleanArray>, ArrowError> {
    run_on((left, right), Logic::And)
}

/// True where either mask is true, and null where either is null, as arrow's `or` is.
///
/// # Errors
/// If the columns differ in length or belong to different engines, or a demanded GPU fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::*};
/// let rows = Engine::global()?.upload(&StringArray::from(vec!["ab", "a", "c"]))?;
/// let mask = or(&contains(&rows, "a")?, &contains(&rows, "b")?)?;
/// assert_eq!(mask.download()?, BooleanArray::from(vec![true, true, false]));
/// # Ok::<(), gpu_arrow_strings::ArrowError>(())
/// ```
pub fn or(
    left: &DeviceArray<BooleanArray>,
    right: &DeviceArray<BooleanArray>,
) -> Result<DeviceArray<BooleanArray>, ArrowError> {
    run_on((left, right), Logic::Or)
}

/// Inverts booleans, in any kind of column. Nulls stay null.
///
/// # Errors
/// If the input does not hold booleans, or a demanded GPU fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::*};
/// let rows = StringArray::from(vec![Some("ab"), None, Some("c")]);
/// assert_eq!(not(&contains(&rows, "a")?)?, BooleanArray::from(vec![Some(false), None, Some(true)]));
/// # Ok::<(), gpu_arrow_strings::ArrowError>(())
/// ```
#[doc(alias("invert"))]
pub fn not<C: Column + ?Sized>(mask: &C) -> Result<C::Each<BooleanArray>, ArrowError> {
    run(mask, Logic::Not)
}

const MASK: Parameter = Parameter::new("column", Kind::Booleans, "booleans");

pub(crate) const FUNCTIONS: &[Function] =
    &[entry!(not(MASK) [] cost 0 "SQL's NOT" => |_| Logic::Not)];
