//! Running sums, and text put together from pieces.

use crate::error::offset_overflow;
use crate::gpu::column::{MAX_PART_BYTES, Part, Text, Values, padded};
use crate::gpu::interface::{GpuError, GpuResult};
use crate::gpu::lane::{BLOCK, Grid, Lane};
use crate::gpu::memory::{Address, Buffer};
use crate::reason::CpuReason;

const SCAN_TILE: u32 = BLOCK * 16;
/// A sum that reaches this is too large.
const SATURATED: u32 = i32::MAX as u32;
const SEGMENT: usize = 512;
/// What one warp writes.
const SEGMENTS: usize = 4;

#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Scan {
    sums: Address,
    tiles: Address,
    report: Address,
    count: u32,
}

/// The argument and grid of a kernel that scans `count` items, and the buffer of its sums.
pub(super) fn scan(lane: &mut Lane, count: u32) -> GpuResult<(Scan, Grid, Buffer)> {
    let (sums, blocks) = (lane.words(count + 1)?, count / SCAN_TILE + 1);
    let tiles = lane.counters(blocks)?;
    let job = Scan { sums: sums.address(), tiles, report: lane.report(), count };
    Ok((job, Grid::blocks(blocks), sums))
}

/// Queues the running sums of `count` numbers. The next report has their total.
pub(super) fn running_sums(lane: &mut Lane, values: &Buffer, count: u32) -> GpuResult<Buffer> {
    let (job, grid, sums) = scan(lane, count)?;
    lane.launch("gather_scan", grid, (job, values.address()))?;
    Ok(sums)
}

/// A number of matches or pieces, if kernels can address that many.
pub(super) fn addressable(count: u64) -> GpuResult<u32> {
    match count <= MAX_PART_BYTES as u64 {
        true => Ok(count as u32),
        false => Err(GpuError::Declined(CpuReason::RowTooLarge)),
    }
}

/// The bytes of a result, if one part can hold them.
pub(super) fn text_size(bytes: u64) -> GpuResult<u32> {
    if bytes < SATURATED.into() {
        addressable(bytes)
    } else {
        Err(GpuError::Call(offset_overflow()))
    }
}

/// Queues an index into `count + 1` ascending positions: an entry for every `spacing` bytes, up to
/// `bytes` or just past it.
pub(super) fn index_of(
    lane: &mut Lane,
    starts: Address,
    count: u32,
    bytes: u32,
    spacing: u32,
) -> GpuResult<Address> {
    let entries = bytes.div_ceil(spacing) + 1;
    let index = lane.words(entries)?.address();
    lane.launch("gather_index", Grid::threads(entries), (starts, count, spacing, index, entries))?;
    Ok(index)
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Pieces {
    sources: Address,
    targets: Address,
    count: u32,
    bytes: u32,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Gather {
    pieces: Pieces,
    text: Address,
    constants: Address,
    out: Address,
}

/// Where each piece of a result comes from, and where it goes.
pub(super) struct Placement {
    pub sources: Buffer,
    pub targets: Buffer,
    pub count: u32,
    pub bytes: u32,
}

impl Placement {
    /// `describe` launches a `_pieces` kernel with these first two arguments. Waits for it.
    pub(super) fn new(
        lane: &mut Lane,
        count: u64,
        describe: impl FnOnce(&mut Lane, Grid, Scan, Address) -> GpuResult<()>,
    ) -> GpuResult<Self> {
        let count = addressable(count)?;
        let sources = lane.words(count)?;
        let (job, grid, targets) = scan(lane, count)?;
        describe(lane, grid, job, sources.address())?;
        Ok(Self { sources, targets, count, bytes: text_size(lane.wait()?.total.into())? })
    }

    /// Queues the copy of the pieces, out of `text` and `constants`.
    pub(super) fn gather(
        &self,
        lane: &mut Lane,
        text: Address,
        constants: Address,
    ) -> GpuResult<Buffer> {
        let (sources, targets) = (self.sources.address(), self.targets.address());
        let pieces = Pieces { sources, targets, count: self.count, bytes: self.bytes };
        let size = padded(self.bytes as usize);
        let index = index_of(lane, targets, self.count, size as u32, SEGMENT as u32)?;
        let out = lane.bytes(size)?;
        let grid = Grid::threads(size.div_ceil(SEGMENTS * SEGMENT) as u32 * 32);
        let gather = Gather { pieces, text, constants, out: out.address() };
        lane.launch("gather_copy", grid, (gather, index))?;
        Ok(out)
    }

    /// A string for each piece.
    pub(super) fn into_strings(
        self,
        lane: &mut Lane,
        validity: Option<Buffer>,
        column: Text,
    ) -> GpuResult<Part> {
        let text = self.gather(lane, column.text, Address::NULL)?;
        let values = Values::Text { text, offsets: self.targets, bytes: self.bytes };
        Ok(Part { rows: self.count, validity, values })
    }
}
