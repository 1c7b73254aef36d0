//! The kernels that backtrack, for the patterns that have no DFA.

use super::regex::Dfa;
use super::rows::{Chunks, Cut, LongRows, MatchCounts, Matches, Round, Scanner, Wanted};
use super::spans::{Found, Spans};
use crate::column::masks::Logic;
use crate::gpu::GpuResult;
use crate::gpu::column::TextColumn;
use crate::gpu::memory::Address;
use crate::gpu::primitives::{Undecided, masks};
use crate::gpu::stream::{BLOCK, Grid, Stream, kernels, mirror};
use crate::pattern::automaton::{Blob, Filter};

/// For each thread, as in `backtrack.cuh`.
const SCRATCH_BYTES: usize = 5 << 10;
/// With fewer threads, the chunks of a host column would not fill the card between them. A small
/// column still gets this many blocks.
const BYTES_PER_THREAD: u32 = 512;
const MIN_BLOCKS: u32 = 16;
/// More would not be running at once.
const BLOCKS_PER_MULTIPROCESSOR: u32 = 4;
/// The scratch takes at most this share of the device's cap.
const SCRATCHES_PER_LIMIT: usize = 32;
const CUT: Cut = Cut { threshold: 2048, chunk: 1024, warm_up: 64 };

mirror! {
    pub(crate) struct PathSearch {
        table: Address,
        candidates: Address,
        scratch: Address,
        marks: Address,
    }

    struct SpanParts {
        places: Address,
        ends: Address,
        groups: Address,
    }
}

kernels! { regex_paths:
    REGEX_PATHS_COUNT_ROWS(PathSearch, TextColumn, MatchCounts, LongRows);
    REGEX_PATHS_COUNT_CHUNKS(PathSearch, TextColumn, MatchCounts, LongRows, Chunks, Round);
    REGEX_PATHS_STORE_ROWS(PathSearch, TextColumn, Matches, LongRows);
    REGEX_PATHS_STORE_CHUNKS(PathSearch, TextColumn, Matches, LongRows, Chunks);
    REGEX_PATHS_SPANS(PathSearch, TextColumn, Spans, SpanParts, Undecided);
}

/// Scratch for up to `threads` that backtrack in this much text, and how many blocks it serves.
pub(crate) fn scratch(stream: &mut Stream, threads: u32, bytes: u32) -> GpuResult<(Address, u32)> {
    let (device, block_bytes) = (&stream.device, BLOCK as usize * SCRATCH_BYTES);
    let affordable = device.memory.device_limit() / SCRATCHES_PER_LIMIT / block_bytes;
    let blocks = (threads.div_ceil(BLOCK))
        .min((bytes / BYTES_PER_THREAD / BLOCK).max(MIN_BLOCKS))
        .min(BLOCKS_PER_MULTIPROCESSOR * device.context.multiprocessors);
    let blocks = (blocks as usize).min(affordable).max(1);
    let scratch = stream.bytes(blocks * block_bytes)?;
    Ok((stream.hold(scratch), blocks as u32))
}

/// Runs the filter, and gives the scanner for the rows that pass. It finds where matches start,
/// and can store them only if it `stores`.
pub(crate) fn scanner(
    stream: &mut Stream,
    filter: Option<Filter>,
    paths: &Blob,
    stores: bool,
    column: TextColumn,
) -> GpuResult<Scanner<PathSearch>> {
    let mut candidates = Address::NULL;
    if let Some(filter) = filter {
        let filter = Dfa::new(stream, filter.table)?.match_scanner(column);
        let passed = filter.count(stream, column, Wanted::Bits)?;
        let bits = match std::mem::take(&mut stream.left_undecided) {
            true => masks::combine_bits(
                stream,
                Logic::Or,
                &passed.values,
                &passed.undecided,
                column.rows,
            )?,
            false => passed.values,
        };
        candidates = stream.hold(bits);
    }
    let (scratch, max_blocks) =
        scratch(stream, column.rows + column.bytes / CUT.chunk, column.bytes)?;
    let marks = stores.then(|| stream.zeroed_bits(column.bytes + column.rows)).transpose()?;
    let marks = marks.map_or(Address::NULL, |marks| stream.hold(marks));
    Ok(Scanner {
        argument: PathSearch { table: stream.blob(paths)?, candidates, scratch, marks },
        shared_bytes: 0,
        count: (REGEX_PATHS_COUNT_ROWS, REGEX_PATHS_COUNT_CHUNKS),
        store: Some((REGEX_PATHS_STORE_ROWS, REGEX_PATHS_STORE_CHUNKS)),
        by_warp: None,
        max_blocks,
        cut: CUT,
    })
}

/// Adds the ends and the groups to matches of which only the starts are known.
pub(crate) fn follow(
    stream: &mut Stream,
    scanner: &Scanner<PathSearch>,
    places: Address,
    found: &mut Found,
    column: TextColumn,
) -> GpuResult<()> {
    let ends = stream.words(found.spans.count).map(|buffer| stream.hold(buffer))?;
    let parts = SpanParts { places, ends, groups: found.spans.groups };
    let undecided = Undecided::new(stream, Some(&found.undecided));
    let grid = Grid::looping(found.spans.count).at_most(scanner.max_blocks);
    stream.launch(
        REGEX_PATHS_SPANS,
        grid,
        (scanner.argument, column, found.spans, parts, undecided),
    )?;
    found.spans.ends = ends;
    Ok(())
}

#[cfg(test)]
simulated_driver::same_in_cuda! { "backtrack.cuh": SCRATCH_BYTES; }
