//! Every place at which a needle starts, and the scanner that picks those that count.

use super::needle::Needle;
use super::rows::{Chunks, Cut, LongRows, MatchCounts, Matches, Round, Scanner};
use crate::gpu::GpuResult;
use crate::gpu::column::TextColumn;
use crate::gpu::memory::{Address, Buffer};
use crate::gpu::primitives::Undecided;
use crate::gpu::primitives::masks::{Ranked, RankedBits};
use crate::gpu::stream::{Grid, Stream, kernels, mirror};

mirror! {
    pub(crate) struct HitScanner {
        hits: Address,
        length: u32,
        can_overlap: u32,
    }
}

kernels! { occurrences:
    OCCURRENCES_MARK(TextColumn, Needle, Address);
    OCCURRENCES_KEEP_LAST(TextColumn, Ranked, u32, u32, Address, Undecided);
    OCCURRENCES_COUNT_ROWS(HitScanner, TextColumn, MatchCounts, LongRows);
    OCCURRENCES_COUNT_CHUNKS(HitScanner, TextColumn, MatchCounts, LongRows, Chunks, Round);
    OCCURRENCES_STORE_ROWS(HitScanner, TextColumn, Matches, LongRows);
    OCCURRENCES_STORE_CHUNKS(HitScanner, TextColumn, Matches, LongRows, Chunks);
}

/// A bit for each byte at which the needle starts.
pub(crate) fn mark(stream: &mut Stream, needle: &str, column: TextColumn) -> GpuResult<Buffer> {
    let (needle, hits) = (Needle::floating(stream, needle)?, stream.bits(column.bytes + 1)?);
    let grid = Grid::threads(column.bytes / 32 + 1);
    stream.launch(OCCURRENCES_MARK, grid, (column, needle, hits.address()))?;
    Ok(hits)
}

/// As [`mark`], for only the last `max` in each row that do not overlap. Then a bit for each row
/// that has too many for the kernel.
pub(crate) fn mark_last(
    stream: &mut Stream,
    needle: &str,
    max: usize,
    column: TextColumn,
) -> GpuResult<(Buffer, Buffer)> {
    let hits = mark(stream, needle, column)?;
    let hits = RankedBits::new(stream, hits, column.bytes)?;
    let (kept, gave_up) = (stream.zeroed_bits(column.bytes + 1)?, stream.zeroed_bits(column.rows)?);
    let (max, undecided) =
        (max.try_into().unwrap_or(u32::MAX), Undecided::new(stream, Some(&gave_up)));
    let arguments = (column, hits.ranked(), needle.len() as u32, max, kept.address(), undecided);
    stream.launch(OCCURRENCES_KEEP_LAST, Grid::threads(column.rows), arguments)?;
    Ok((kept, gave_up))
}

/// Whether the needle ends as it starts.
pub(crate) fn can_overlap(needle: &[u8]) -> bool {
    period(needle) < needle.len()
}

/// The least distance between two of its occurrences.
fn period(needle: &[u8]) -> usize {
    (1..needle.len()).find(|shift| needle.starts_with(&needle[*shift..])).unwrap_or(needle.len())
}

pub(crate) fn hit_scanner(needle: &[u8], hits: Address) -> Scanner<HitScanner> {
    let length = needle.len() as u32;
    // In whole strides, so that in a run of the needle each chunk guesses the right phase.
    let stride = length.next_multiple_of(period(needle) as u32);
    let [chunk, warm_up] = [1024_u32, 64].map(|bytes| bytes.next_multiple_of(stride));
    Scanner {
        argument: HitScanner { hits, length, can_overlap: can_overlap(needle).into() },
        shared_bytes: 0,
        count: (OCCURRENCES_COUNT_ROWS, OCCURRENCES_COUNT_CHUNKS),
        store: Some((OCCURRENCES_STORE_ROWS, OCCURRENCES_STORE_CHUNKS)),
        by_warp: None,
        max_blocks: u32::MAX,
        cut: Cut { threshold: 16384, chunk, warm_up },
    }
}
