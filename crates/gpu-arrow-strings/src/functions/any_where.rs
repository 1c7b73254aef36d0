//! Asking a yes-or-no question of a column, without uploading all of it.

use arrow_array::{ArrayRef, BooleanArray};

use super::device_array::DeviceArray;
use super::input::Column;
use super::sealed::{Source, Token};
use crate::dictionary;
use crate::engine::Resident;
use crate::error::Result;

/// [`any_where`] uploads this many bytes at first, and twice as many each time up to the second.
const SLICE_WEIGHTS: (usize, usize) = (4 << 20, 64 << 20);

/// Tells whether `predicate` is true for some row, and stops uploading as soon as it is.
///
/// A host column goes to `predicate` in slices of growing size, each uploaded once, so the
/// predicate may be a whole chain of calls. Under [`Backend::Auto`](crate::Backend::Auto), a
/// column too small to repay the driver's start-up stays on the CPU.
///
/// # Errors
/// If the input does not hold strings, `predicate` fails, or a demanded GPU fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::*};
/// let logs = StringArray::from(vec!["ok", "Disk FULL"]);
/// assert!(any_where(&logs, |slice| contains(&to_lower(slice)?, "full"))?);
/// # Ok::<(), gpu_arrow_strings::ArrowError>(())
/// ```
pub fn any_where<C: Column + ?Sized>(
    rows: &C,
    mut predicate: impl FnMut(&DeviceArray<ArrayRef>) -> Result<DeviceArray<BooleanArray>>,
) -> Result<bool> {
    let mut holds_in = |slice| predicate(&DeviceArray::new(slice))?.column.has_value(true);
    let (engine, batches) = match rows.source(Token)? {
        Source::Device(column) => return holds_in(column.clone()),
        Source::Host(engine, batches) => (engine, batches),
    };
    let (mut weight, max_weight) = SLICE_WEIGHTS;
    for batch in batches {
        let mut start = 0;
        while let Some(slice) = dictionary::plain_slice(batch, start, weight)? {
            start += slice.len();
            if holds_in(Resident::upload_if_it_pays(engine, slice, weight == max_weight)?)? {
                return Ok(true);
            }
            weight = max_weight.min(2 * weight);
        }
    }
    Ok(false)
}
