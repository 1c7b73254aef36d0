//! Large columns, made quickly from copies of a few megabytes of distinct rows.

use arrow::array::{Array, ArrayRef, StringArray};
use test_kit::made_up;

pub const MB: usize = 1_000_000;
/// The usual size of a batch.
pub const BATCH_ROWS: usize = 8192;
const TILE_BYTES: usize = 4 * MB;
const LOG_WIDTH: usize = 108;
const MULTILINGUAL_WIDTH: usize = 64;

/// About this many bytes of log lines.
pub fn logs(bytes: usize) -> ArrayRef {
    tiled(&made_up::logs(bytes.min(TILE_BYTES).div_ceil(LOG_WIDTH)), bytes)
}

/// About this many bytes in four scripts.
pub fn multilingual(bytes: usize) -> ArrayRef {
    let rows = bytes.min(TILE_BYTES).div_ceil(MULTILINGUAL_WIDTH);
    tiled(&made_up::multilingual(rows, MULTILINGUAL_WIDTH), bytes)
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
    made_up::tiled(tile, ((bytes + size / 2) / size).max(1))
}
