//! Cutting a group's result into the columns of its batches.

use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray, BooleanArray, ListArray, make_array};
use datafusion::arrow::compute::cast;
use datafusion::arrow::datatypes::DataType;
use datafusion::common::Result;
use datafusion::common::scalar::copy_array_data;
use datafusion::physical_expr_common::utils::scatter;

/// One batch's share of a result: a row from `start` on for each that is `needed`, and null for
/// the others. With `copy`, it shares no buffer with the result.
pub(crate) fn share(
    result: &ArrayRef,
    start: usize,
    needed: &BooleanArray,
    data_type: &DataType,
    copy: bool,
) -> Result<ArrayRef> {
    let mut rows = result.slice(start, needed.true_count());
    // A slice of lists keeps the items of all the others.
    if copy || rows.data_type().is_nested() {
        rows = make_array(copy_array_data(&rows.to_data()));
    }
    Ok(without_unused_text(cast(&scatter(needed, &rows)?, data_type)?))
}

/// IPC, and so a spill or a shuffle, writes the whole of every buffer that views point into.
fn without_unused_text(column: ArrayRef) -> ArrayRef {
    if let Some(views) = column.as_string_view_opt() {
        Arc::new(views.gc())
    } else if let Some(lists) = column.as_list_opt::<i32>() {
        let (field, offsets, items, nulls) = lists.clone().into_parts();
        Arc::new(ListArray::new(field, offsets, without_unused_text(items), nulls))
    } else {
        column
    }
}
