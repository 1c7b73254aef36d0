//! Large columns, made quickly from copies of a few megabytes of distinct rows.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, GenericStringArray, OffsetSizeTrait, StringArray};
use arrow::buffer::{Buffer, OffsetBuffer};
use benches::workloads::text;
use rayon::prelude::*;

pub const MB: usize = 1_000_000;
/// The usual size of a batch.
pub const BATCH_ROWS: usize = 8192;
const TILE_BYTES: usize = 4 * MB;
const LOG_WIDTH: usize = 108;
const MULTILINGUAL_WIDTH: usize = 64;

/// About this many bytes of log lines.
pub fn logs(bytes: usize) -> ArrayRef {
    tiled(&text::logs(bytes.min(TILE_BYTES).div_ceil(LOG_WIDTH)), bytes)
}

/// About this many bytes in four scripts.
pub fn multilingual(bytes: usize) -> ArrayRef {
    let rows = bytes.min(TILE_BYTES).div_ceil(MULTILINGUAL_WIDTH);
    tiled(&text::multilingual(rows, MULTILINGUAL_WIDTH), bytes)
}

/// About `bytes` of log lines in batches. They go round a column that is larger than the caches.
pub fn log_batches(bytes: usize, batch_rows: usize) -> Vec<ArrayRef> {
    let column = logs(bytes.min(512 * MB));
    let rows = batch_rows.min(column.len());
    let batches = (0..column.len() / rows).map(|batch| column.slice(batch * rows, rows));
    batches.cycle().take((bytes / LOG_WIDTH / rows).max(1)).collect()
}

fn tiled(tile: &StringArray, bytes: usize) -> ArrayRef {
    let size = tile.values().len();
    let times = ((bytes + size / 2) / size).max(1);
    match i32::try_from(times * size) {
        Ok(_) => repeat::<i32>(tile, times),
        Err(_) => repeat::<i64>(tile, times),
    }
}

fn repeat<O: OffsetSizeTrait>(tile: &StringArray, times: usize) -> ArrayRef {
    let (rows, bytes) = (tile.len(), tile.values().len());
    let mut text = vec![0; times * bytes];
    text.par_chunks_mut(bytes).for_each(|copy| copy.copy_from_slice(tile.values()));
    let offset = |row: usize| O::usize_as(row / rows * bytes + tile.offsets()[row % rows] as usize);
    let offsets: Vec<_> = (0..times * rows + 1).into_par_iter().map(offset).collect();
    let (offsets, text) = (OffsetBuffer::new(offsets.into()), Buffer::from_vec::<u8>(text));
    // SAFETY: the text is copies of a valid array whose rows span all its bytes, and each offset
    // is one of that array's, moved to its copy. Checking would take longer than the calls.
    Arc::new(unsafe { GenericStringArray::new_unchecked(offsets, text, None) })
}
