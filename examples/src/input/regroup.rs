//! Evening out the batches that a file happens to hold.

use std::iter;

use anyhow::Result;
use arrow::array::{Array, ArrayRef, AsArray};
use arrow::compute::concat;

/// Joins small batches and cuts large ones, to about `target` bytes.
pub(super) fn to_size(
    mut source: impl Iterator<Item = Result<ArrayRef>>,
    target: usize,
) -> impl Iterator<Item = Result<ArrayRef>> {
    let mut rest = None;
    let mut next_batch = move || {
        let (mut parts, mut total) = (Vec::new(), 0);
        while total < target / 2
            && let Some(batch) = rest.take().map(Ok).or_else(|| source.next())
        {
            let mut batch = batch?;
            let size = bytes(&batch)?;
            if size > 2 * target && batch.len() > 1 {
                let rows = batch.len().div_ceil(size / target);
                rest = Some(batch.slice(rows, batch.len() - rows));
                batch = batch.slice(0, rows);
            }
            // Joining dictionaries could overflow their keys.
            total += if batch.as_any_dictionary_opt().is_some() { target } else { size };
            parts.push(batch);
        }
        let parts: Vec<&dyn Array> = parts.iter().map(AsRef::as_ref).collect();
        Ok((!parts.is_empty()).then(|| concat(&parts)).transpose()?)
    };
    iter::from_fn(move || next_batch().transpose())
}

/// The size of the rows as a plain array, which is how their results are written.
fn bytes(batch: &dyn Array) -> Result<usize> {
    Ok(if let Some(dictionary) = batch.as_any_dictionary_opt() {
        let values = dictionary.values();
        bytes(values)?.div_ceil(values.len().max(1)) * batch.len()
    } else if let Some(views) = batch.as_string_view_opt() {
        views.total_bytes_len() + views.views().inner().len()
    } else {
        batch.to_data().get_slice_memory_size()?
    })
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use arrow::array::Int64Array;
    use arrow::datatypes::Int64Type;

    use super::*;

    #[test]
    fn small_batches_are_joined_and_large_ones_cut_in_order() {
        let edges = [0, 10, 10, 30, 60, 1060, 1065];
        let batch =
            |pair: &[i64]| Ok(Arc::new(Int64Array::from_iter_values(pair[0]..pair[1])) as _);
        let batches: Vec<ArrayRef> =
            to_size(edges.windows(2).map(batch), 800).map(Result::unwrap).collect();
        let lengths: Vec<usize> = batches.iter().map(|batch| batch.len()).collect();
        assert_eq!(lengths, [60, 100, 100, 100, 100, 100, 100, 100, 100, 200, 5]);
        let values = batches.iter().flat_map(|batch| batch.as_primitive::<Int64Type>().values());
        assert!(values.copied().eq(0..1065));
    }
}
