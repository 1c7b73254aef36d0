//! any and all, logic on masks, and filtering by one.

use super::Flag;
use super::gather::{Placement, Scan, scan};
use crate::gpu::column::{Part, Values};
use crate::gpu::interface::GpuResult;
use crate::gpu::memory::{Address, Buffer};
use crate::gpu::stream::{BLOCK, Grid, Stream, kernels, mirror};
use crate::op::Logic;

/// What a thread of `find_any` loads at a time.
const LOADS: u32 = 4;
const BLOCKS_PER_MULTIPROCESSOR: u32 = 4;

mirror! {
    struct Mask {
        values: Address,
        validity: Address,
        rows: u32,
        invert: u32,
    }
}

impl Mask {
    fn of(part: &Part) -> Self {
        let validity = Address::of(part.validity.as_ref());
        Self { values: part.bits().address(), validity, rows: part.rows, invert: 0 }
    }

    /// Queues the number of true values before each word. The next report has their total.
    fn rank(self, stream: &mut Stream) -> GpuResult<Buffer> {
        let (job, grid, ranks) = scan(stream, self.rows.div_ceil(32))?;
        stream.launch(MASKS_RANK, grid, (job, self))?;
        Ok(ranks)
    }
}

mirror! {
    /// Bits, and the result of [`rank_bits`] for them.
    #[derive(Default)]
    pub(super) struct Ranked {
        pub bits: Address,
        pub ranks: Address,
    }

    struct Numbers {
        values: Address,
        validity: Address,
        top_bits: u64,
        counted: u64,
        rows: u32,
        width_log2: u32,
    }
}

kernels! { masks:
    MASKS_FIND_BIT(Mask, Flag);
    MASKS_FIND_NUMBER(Numbers, u32, Flag);
    MASKS_COMBINE(u32, Address, Address, u32, Address);
    MASKS_RANK(Scan, Mask);
    MASKS_LIST(Mask, Address, Address);
    MASKS_TAKE_BITS(Address, Address, u32, Address);
    MASKS_TAKE_NUMBERS(Address, u32, Address, u32, Address);
    MASKS_TAKE_PIECES(Scan, Address, Address, Address);
    MASKS_SPREAD(Mask, Address, u32, Address);
}

/// Whether a valid boolean or number is `wanted`.
pub(in crate::gpu) fn has_value(
    stream: &mut Stream,
    part: &Part,
    is_float: bool,
    wanted: bool,
) -> GpuResult<bool> {
    let flag = Flag::new(stream)?;
    if let Values::Numbers { data, width } = &part.values {
        let top_bits = (1..=8 / width).fold(0, |bits, index| bits | 1 << (8 * width * index - 1));
        let numbers = Numbers {
            values: data.address(),
            validity: Address::of(part.validity.as_ref()),
            top_bits,
            counted: if is_float { !top_bits } else { u64::MAX },
            rows: part.rows,
            width_log2: width.ilog2(),
        };
        let grid = searching(stream, part.rows.div_ceil(16 / *width as u32));
        stream.launch(MASKS_FIND_NUMBER, grid, (numbers, u32::from(wanted), flag))?;
    } else {
        let mask = Mask { invert: if wanted { 0 } else { u32::MAX }, ..Mask::of(part) };
        stream.launch(MASKS_FIND_BIT, searching(stream, part.rows.div_ceil(32)), (mask, flag))?;
    }
    Ok(stream.wait()?.flag != 0)
}

/// Just enough threads to keep the memory busy, since all must load once before any can stop.
fn searching(stream: &Stream, items: u32) -> Grid {
    let most = BLOCKS_PER_MULTIPROCESSOR * stream.device.context.multiprocessors;
    Grid::blocks(items.div_ceil(LOADS * BLOCK).min(most))
}

pub(in crate::gpu) fn true_count(stream: &mut Stream, part: &Part) -> GpuResult<usize> {
    Mask::of(part).rank(stream)?;
    Ok(stream.wait()?.total as usize)
}

/// As [`Mask::rank`], for plain bits.
pub(super) fn rank_bits(stream: &mut Stream, bits: &Buffer, count: u32) -> GpuResult<Buffer> {
    Mask { values: bits.address(), validity: Address::NULL, rows: count, invert: 0 }.rank(stream)
}

pub(in crate::gpu) fn null_count(stream: &mut Stream, part: &Part) -> GpuResult<usize> {
    let Some(validity) = &part.validity else { return Ok(0) };
    rank_bits(stream, validity, part.rows)?;
    Ok((part.rows - stream.wait()?.total) as usize)
}

pub(in crate::gpu) fn combine(
    stream: &mut Stream,
    logic: Logic,
    left: &Part,
    right: &Part,
) -> GpuResult<Part> {
    let rows = left.rows;
    let validity = match (&left.validity, &right.validity) {
        (Some(left), Some(right)) if left.address() != right.address() => {
            Some(combine_bits(stream, Logic::And, left, right, rows)?)
        }
        (left, right) => left.as_ref().or(right.as_ref()).cloned(),
    };
    let bits = combine_bits(stream, logic, left.bits(), right.bits(), rows)?;
    Ok(Part { rows, validity, values: Values::Bits(bits) })
}

pub(super) fn combine_bits(
    stream: &mut Stream,
    logic: Logic,
    left: &Buffer,
    right: &Buffer,
    rows: u32,
) -> GpuResult<Buffer> {
    let (words, out) = (rows.div_ceil(32), stream.bits(rows)?);
    let arguments = (logic as u32, left.address(), right.address(), words, out.address());
    stream.launch(MASKS_COMBINE, Grid::threads(words), arguments)?;
    Ok(out)
}

/// The rows at which `mask` is true.
pub(in crate::gpu) fn filter(stream: &mut Stream, part: &Part, mask: &Part) -> GpuResult<Part> {
    let mask = Mask::of(mask);
    let (ranks, rows) = (mask.rank(stream)?, stream.wait()?.total);
    let list = stream.words(rows)?;
    let (picked, grid) = (list.address(), Grid::threads(rows));
    stream.launch(MASKS_LIST, Grid::threads(mask.rows), (mask, ranks.address(), picked))?;
    let take_bits = |stream: &mut Stream, bits: &Buffer| -> GpuResult<Buffer> {
        let out = stream.bits(rows)?;
        stream.launch(MASKS_TAKE_BITS, grid, (bits.address(), picked, rows, out.address()))?;
        Ok(out)
    };
    let take_pieces = |stream: &mut Stream, offsets: &Buffer| {
        Placement::new(stream, rows.into(), |stream, grid, job, sources| {
            stream.launch(MASKS_TAKE_PIECES, grid, (job, sources, offsets.address(), picked))
        })
    };
    let validity = part.validity.as_ref().map(|bits| take_bits(stream, bits)).transpose()?;
    let values = match &part.values {
        Values::Bits(bits) => Values::Bits(take_bits(stream, bits)?),
        Values::Numbers { data, width } => {
            let out = stream.bytes(rows as usize * width)?;
            let arguments = (data.address(), width.ilog2(), picked, rows, out.address());
            stream.launch(MASKS_TAKE_NUMBERS, grid, arguments)?;
            Values::Numbers { data: out, width: *width }
        }
        Values::Text { offsets, .. } => {
            let placed = take_pieces(stream, offsets)?;
            return placed.into_strings(stream, validity, part.text());
        }
        Values::Lists { offsets, items } => {
            let bits = stream.bits(items.rows)?;
            let arguments = (mask, offsets.address(), items.rows, bits.address());
            stream.launch(MASKS_SPREAD, Grid::threads(items.rows), arguments)?;
            let kept = Part { rows: items.rows, validity: None, values: Values::Bits(bits) };
            let items = Box::new(filter(stream, items, &kept)?);
            Values::Lists { offsets: take_pieces(stream, offsets)?.targets, items }
        }
    };
    Ok(Part { rows, validity, values })
}
