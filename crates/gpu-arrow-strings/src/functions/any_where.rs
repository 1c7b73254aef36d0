//! Asking a yes-or-no question of a column, without uploading all of it.

use std::time::{Duration, Instant};

use arrow_array::{ArrayRef, BooleanArray};

use super::device_array::DeviceArray;
use super::input::Column;
use super::reduce::needs_rows;
use super::sealed::{Source, Token};
use crate::dictionary::value_type;
use crate::engine::{Engine, Resident};
use crate::error::Result;
use crate::layout::Layout;
use crate::program::Reduction;
use crate::table::Table;

/// [`any_where`] uploads this many bytes at first, and twice as many each time up to the second.
const SLICE_WEIGHTS: (usize, usize) = (4 << 20, 64 << 20);
/// A search that has taken this long has the GPU started.
const LONG_SEARCH: Duration = Duration::from_millis(500);

/// Tells whether `predicate` is true for some row, and stops uploading as soon as it is.
///
/// A host column goes to `predicate` in slices of growing size, each uploaded once, so the
/// predicate may be a whole chain of calls. Under [`Backend::Auto`](crate::Backend::Auto), the
/// slices stay on the CPU until the GPU has been started, by [`Engine::start_gpu`] or by a long search.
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
    let mut holds_in = |slice| {
        Ok(predicate(&DeviceArray::new(slice))?.column.reduce(Reduction::HasValue(true))? > 0)
    };
    let (engine, batches) = match rows.source(Token) {
        Source::Device(column) => return holds_in(column.clone()),
        Source::Host(engine, batches) => (Engine::or_global(engine)?, batches),
        Source::Expr(_) => return Err(needs_rows("any_where")),
    };
    let ((mut weight, max_weight), started) = (SLICE_WEIGHTS, Instant::now());
    for batch in batches {
        Layout::of(value_type(batch.data_type()))?;
        let (table, mut start) = (Table::of_column([batch]), 0);
        while start < batch.len() {
            let end = table.run_end(start..batch.len(), weight);
            let slice = table.slices_by_column(start..end)?.remove(0).remove(0);
            if holds_in(Resident::upload_if_it_pays(
                engine,
                slice,
                started.elapsed() > LONG_SEARCH,
            )?)? {
                return Ok(true);
            }
            (start, weight) = (end, max_weight.min(2 * weight));
        }
    }
    Ok(false)
}
