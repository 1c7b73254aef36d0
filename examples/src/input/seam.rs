//! Finds Parquet or Arrow IPC files that were joined end to end, as by `cat`. Only the last footer
//! would be read, and its offsets would lead into the first file.

use std::fs::File;
use std::os::unix::fs::FileExt;

use anyhow::{Result, ensure};

pub(super) const JOINED: &str =
    "it holds several files joined end to end; put them in a folder, and name the folder";
const BLOCK_BYTES: usize = 1 << 20;

/// `seam` is the end of one file and the start of the next. The footer accounts for `data_bytes`.
/// Any files before the last must fit in the remainder, so only that many bytes are searched.
pub(super) fn ensure_one_file(file: &File, data_bytes: i128, seam: &[u8]) -> Result<()> {
    let length = i128::from(file.metadata()?.len());
    let remainder = (length - data_bytes).clamp(0, length) as usize;
    for start in (0..remainder).step_by(BLOCK_BYTES) {
        let mut block = vec![0; (remainder - start).min(BLOCK_BYTES + seam.len())];
        file.read_exact_at(&mut block, start as u64)?;
        ensure!(!block.windows(seam.len()).any(|bytes| bytes == seam), JOINED);
    }
    Ok(())
}
