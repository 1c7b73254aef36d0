//! Joining the small batches that a file happens to hold.

use std::iter;

use anyhow::Result;
use arrow::array::{Array, ArrayRef};
use arrow::compute::concat;

/// Every batch but the last takes at least `min_bytes`.
pub(super) fn joined(
    mut source: impl Iterator<Item = Result<ArrayRef>>,
    min_bytes: usize,
) -> impl Iterator<Item = Result<ArrayRef>> {
    let mut next_batch = move || {
        let (mut parts, mut total) = (Vec::new(), 0);
        while total < min_bytes
            && let Some(batch) = source.next().transpose()?
        {
            // Rows of the null type take no memory until they are cast.
            total += batch.to_data().get_slice_memory_size()?.max(batch.len());
            parts.push(batch);
        }
        let parts: Vec<&dyn Array> = parts.iter().map(AsRef::as_ref).collect();
        Ok((!parts.is_empty()).then(|| concat(&parts)).transpose()?)
    };
    iter::from_fn(move || next_batch().transpose())
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use arrow::array::{AsArray, Int64Array};
    use arrow::datatypes::Int64Type;

    use super::*;

    #[test]
    fn small_batches_are_joined_in_order() {
        let edges = [0, 10, 10, 30, 60, 1060, 1065];
        let batch =
            |pair: &[i64]| Ok(Arc::new(Int64Array::from_iter_values(pair[0]..pair[1])) as _);
        let batches: Vec<ArrayRef> =
            joined(edges.windows(2).map(batch), 400).map(Result::unwrap).collect();
        let lengths: Vec<usize> = batches.iter().map(|batch| batch.len()).collect();
        assert_eq!(lengths, [60, 1000, 5]);
        let values = batches.iter().flat_map(|batch| batch.as_primitive::<Int64Type>().values());
        assert!(values.copied().eq(0..1065));
    }
}
