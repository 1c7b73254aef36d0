//! Running sums, and text put together from pieces.

use crate::error::too_much_text;
use crate::gpu::column::{MAX_PART_BYTES, Part, TextColumn, Values, padded};
use crate::gpu::memory::{Address, Buffer};
use crate::gpu::stream::{BLOCK, Grid, Stream, kernels, mirror};
use crate::gpu::{GpuError, GpuResult};
use crate::reason::CpuReason;

/// In a piece's source: it lies in the call's constants, and not in the column's text.
pub(crate) const FROM_CONSTANTS: u32 = 1 << 31;
const SCAN_TILE: u32 = BLOCK * 16;
/// A sum that reaches this is too large.
const SATURATED: u32 = i32::MAX as u32;
/// What one warp writes.
const LONG_STRETCH: usize = 2048;
const SHORT_STRETCH: usize = 512;
/// Short pieces make a warp wait for many loads in turn. If the result is small too, only short
/// stretches give the card enough warps to hide that.
const SHORT_PIECE_BYTES: usize = 256;
const SMALL_BYTES: usize = 64 << 20;

mirror! {
    pub(crate) struct Scan {
        sums: Address,
        tiles: Address,
        report: Address,
        count: u32,
    }
}

kernels! { gather:
    GATHER_SCAN(Scan, Address);
    GATHER_INDEX(Pieces, u32, Address, u32);
    GATHER_OFFSETS(Address, Address, u32, u32, Address);
    GATHER_COPY_LONG(Gather, Address);
    GATHER_COPY_SHORT(Gather, Address);
}

/// The argument and grid of a kernel that scans `count` items, and the buffer of its sums.
pub(crate) fn scan(stream: &mut Stream, count: u32) -> GpuResult<(Scan, Grid, Buffer)> {
    let (sums, blocks) = (stream.words(count + 1)?, count / SCAN_TILE + 1);
    let tiles = stream.counters(blocks + 1)?;
    let job = Scan { sums: sums.address(), tiles, report: stream.report(), count };
    Ok((job, Grid::blocks(blocks), sums))
}

/// Queues the running sums of `count` numbers. The next report has their total.
pub(crate) fn running_sums(stream: &mut Stream, values: &Buffer, count: u32) -> GpuResult<Buffer> {
    let (job, grid, sums) = scan(stream, count)?;
    stream.launch(GATHER_SCAN, grid, (job, values.address()))?;
    Ok(sums)
}

/// A number of matches or pieces, if kernels can address that many.
pub(crate) fn addressable(count: u64) -> GpuResult<u32> {
    match count <= MAX_PART_BYTES as u64 {
        true => Ok(count as u32),
        false => Err(GpuError::Declined(CpuReason::RowTooLarge)),
    }
}

/// The bytes of a result, if one part can hold them.
pub(crate) fn text_size(bytes: u64) -> GpuResult<u32> {
    if bytes < SATURATED.into() { addressable(bytes) } else { Err(GpuError::Call(too_much_text())) }
}

mirror! {
    pub(crate) struct Ranges {
        sources: Address,
        lengths: Address,
        count: u32,
    }

    struct Pieces {
        sources: Address,
        targets: Address,
        count: u32,
        bytes: u32,
    }

    struct Gather {
        pieces: Pieces,
        text: Address,
        constants: Address,
        out: Address,
    }
}

/// Where each piece of a result comes from, and where it goes.
pub(crate) struct Placement {
    pub sources: Buffer,
    pub targets: Buffer,
    pub count: u32,
    pub bytes: u32,
}

impl Placement {
    /// `describe` launches a `_pieces` kernel with these first two arguments. Waits for it.
    pub(crate) fn new(
        stream: &mut Stream,
        count: u64,
        describe: impl FnOnce(&mut Stream, Grid, Scan, Address) -> GpuResult<()>,
    ) -> GpuResult<Self> {
        let count = addressable(count)?;
        let sources = stream.words(count)?;
        let (job, grid, targets) = scan(stream, count)?;
        describe(stream, grid, job, sources.address())?;
        Ok(Self { sources, targets, count, bytes: text_size(stream.wait()?.total.into())? })
    }

    /// `describe` launches the kernels that fill the ranges. Waits for them.
    pub(crate) fn of_ranges(
        stream: &mut Stream,
        count: u64,
        describe: impl FnOnce(&mut Stream, Ranges) -> GpuResult<()>,
    ) -> GpuResult<Self> {
        Self::new(stream, count, |stream, grid, job, sources| {
            let lengths = stream.words(job.count)?.address();
            describe(stream, Ranges { sources, lengths, count: job.count })?;
            stream.launch(GATHER_SCAN, grid, (job, lengths))
        })
    }

    /// A string for each of `rows`, made of `stride` pieces for each of its units: one, or as many
    /// as the offsets `units` say.
    pub(crate) fn join(
        &self,
        stream: &mut Stream,
        [text, constants]: [Address; 2],
        units: Address,
        rows: u32,
        stride: u32,
    ) -> GpuResult<Values> {
        let (text, offsets) = (self.gather(stream, text, constants)?, stream.words(rows + 1)?);
        let arguments = (self.targets.address(), units, stride, rows + 1, offsets.address());
        stream.launch(GATHER_OFFSETS, Grid::threads(rows + 1), arguments)?;
        Ok(Values::Text { text, offsets, bytes: self.bytes })
    }

    /// Queues the copy of the pieces, out of `text` and `constants`.
    pub(crate) fn gather(
        &self,
        stream: &mut Stream,
        text: Address,
        constants: Address,
    ) -> GpuResult<Buffer> {
        let (sources, targets) = (self.sources.address(), self.targets.address());
        let pieces = Pieces { sources, targets, count: self.count, bytes: self.bytes };
        let size = padded(self.bytes as usize);
        let (kernel, stretch) =
            match size < SMALL_BYTES.min(SHORT_PIECE_BYTES * self.count as usize) {
                true => (GATHER_COPY_SHORT, SHORT_STRETCH),
                false => (GATHER_COPY_LONG, LONG_STRETCH),
            };
        let stretches = size.div_ceil(stretch) as u32;
        let index = stream.words(stretches + 1)?.address();
        stream.launch(
            GATHER_INDEX,
            Grid::threads(stretches + 1),
            (pieces, stretch as u32, index, stretches + 1),
        )?;
        let out = stream.bytes(size)?;
        let grid = Grid::threads(stretches * 32);
        let gather = Gather { pieces, text, constants, out: out.address() };
        stream.launch(kernel, grid, (gather, index))?;
        Ok(out)
    }

    /// A string for each piece.
    pub(crate) fn into_strings(
        self,
        stream: &mut Stream,
        validity: Option<Buffer>,
        column: TextColumn,
    ) -> GpuResult<Part> {
        let text = self.gather(stream, column.text, Address::NULL)?;
        let values = Values::Text { text, offsets: self.targets, bytes: self.bytes };
        Ok(Part { rows: self.count, validity, values })
    }
}

#[cfg(test)]
simulated_driver::same_in_cuda! { "gather.cu": SCAN_TILE, SATURATED, LONG_STRETCH, SHORT_STRETCH, FROM_CONSTANTS; }
