//! any and all, logic on masks, and filtering by one.

use super::Signal;
use super::gather::{Placement, scan};
use crate::gpu::column::{Part, Values};
use crate::gpu::interface::GpuResult;
use crate::gpu::lane::{BLOCK, Grid, Lane};
use crate::gpu::memory::{Address, Buffer};
use crate::op::Logic;

/// What a thread of `find_any` loads at a time.
const LOADS: u32 = 4;
const BLOCKS_PER_MULTIPROCESSOR: u32 = 4;

#[derive(Clone, Copy)]
#[repr(C)]
struct Mask {
    values: Address,
    validity: Address,
    rows: u32,
    invert: u32,
}

impl Mask {
    fn of(part: &Part) -> Self {
        let validity = Address::of(part.validity.as_ref());
        Self { values: part.bits().address(), validity, rows: part.rows, invert: 0 }
    }

    /// Queues the number of true values before each word. The next report has their total.
    fn rank(self, lane: &mut Lane) -> GpuResult<Buffer> {
        let (job, grid, ranks) = scan(lane, self.rows.div_ceil(32))?;
        lane.launch("masks_rank", grid, (job, self))?;
        Ok(ranks)
    }
}

/// Bits, and the result of [`rank_bits`] for them.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(super) struct Ranked {
    pub bits: Address,
    pub ranks: Address,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Numbers {
    values: Address,
    validity: Address,
    top_bits: u64,
    counted: u64,
    rows: u32,
    width_log2: u32,
}

/// Whether a valid boolean or number is `wanted`.
pub(in crate::gpu) fn has_value(
    lane: &mut Lane,
    part: &Part,
    is_float: bool,
    wanted: bool,
) -> GpuResult<bool> {
    let signal = Signal::new(lane)?;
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
        let grid = searching(lane, part.rows.div_ceil(16 / *width as u32));
        lane.launch("masks_find_number", grid, (numbers, u32::from(wanted), signal))?;
    } else {
        let mask = Mask { invert: if wanted { 0 } else { u32::MAX }, ..Mask::of(part) };
        lane.launch("masks_find_bit", searching(lane, part.rows.div_ceil(32)), (mask, signal))?;
    }
    Ok(lane.wait()?.raised != 0)
}

/// Just enough threads to keep the memory busy, since all must load once before any can stop.
fn searching(lane: &Lane, items: u32) -> Grid {
    let most = BLOCKS_PER_MULTIPROCESSOR * lane.device.context.multiprocessors;
    Grid::blocks(items.div_ceil(LOADS * BLOCK).min(most))
}

pub(in crate::gpu) fn true_count(lane: &mut Lane, part: &Part) -> GpuResult<usize> {
    Mask::of(part).rank(lane)?;
    Ok(lane.wait()?.total as usize)
}

/// As [`Mask::rank`], for plain bits.
pub(super) fn rank_bits(lane: &mut Lane, bits: &Buffer, count: u32) -> GpuResult<Buffer> {
    Mask { values: bits.address(), validity: Address::NULL, rows: count, invert: 0 }.rank(lane)
}

pub(in crate::gpu) fn null_count(lane: &mut Lane, part: &Part) -> GpuResult<usize> {
    let Some(validity) = &part.validity else { return Ok(0) };
    rank_bits(lane, validity, part.rows)?;
    Ok((part.rows - lane.wait()?.total) as usize)
}

pub(in crate::gpu) fn combine(
    lane: &mut Lane,
    logic: Logic,
    left: &Part,
    right: &Part,
) -> GpuResult<Part> {
    let rows = left.rows;
    let validity = match (&left.validity, &right.validity) {
        (Some(left), Some(right)) if left.address() != right.address() => {
            Some(combine_bits(lane, Logic::And, left, right, rows)?)
        }
        (left, right) => left.as_ref().or(right.as_ref()).cloned(),
    };
    let bits = combine_bits(lane, logic, left.bits(), right.bits(), rows)?;
    Ok(Part { rows, validity, values: Values::Bits(bits) })
}

pub(super) fn combine_bits(
    lane: &mut Lane,
    logic: Logic,
    left: &Buffer,
    right: &Buffer,
    rows: u32,
) -> GpuResult<Buffer> {
    let (words, out) = (rows.div_ceil(32), lane.bits(rows)?);
    let arguments = (logic as u32, left.address(), right.address(), words, out.address());
    lane.launch("masks_combine", Grid::threads(words), arguments)?;
    Ok(out)
}

/// The rows at which `mask` is true.
pub(in crate::gpu) fn filter(lane: &mut Lane, part: &Part, mask: &Part) -> GpuResult<Part> {
    let mask = Mask::of(mask);
    let (ranks, rows) = (mask.rank(lane)?, lane.wait()?.total);
    let list = lane.words(rows)?;
    let (picked, grid) = (list.address(), Grid::threads(rows));
    lane.launch("masks_list", Grid::threads(mask.rows), (mask, ranks.address(), picked))?;
    let take_bits = |lane: &mut Lane, bits: &Buffer| -> GpuResult<Buffer> {
        let out = lane.bits(rows)?;
        lane.launch("masks_take_bits", grid, (bits.address(), picked, rows, out.address()))?;
        Ok(out)
    };
    let take_pieces = |lane: &mut Lane, offsets: &Buffer| {
        Placement::new(lane, rows.into(), |lane, grid, job, sources| {
            lane.launch("masks_take_pieces", grid, (job, sources, offsets.address(), picked))
        })
    };
    let validity = part.validity.as_ref().map(|bits| take_bits(lane, bits)).transpose()?;
    let values = match &part.values {
        Values::Bits(bits) => Values::Bits(take_bits(lane, bits)?),
        Values::Numbers { data, width } => {
            let out = lane.bytes(rows as usize * width)?;
            let arguments = (data.address(), width.ilog2(), picked, rows, out.address());
            lane.launch("masks_take_numbers", grid, arguments)?;
            Values::Numbers { data: out, width: *width }
        }
        Values::Text { offsets, .. } => {
            let placed = take_pieces(lane, offsets)?;
            return placed.into_strings(lane, validity, part.text());
        }
        Values::Lists { offsets, items } => {
            let bits = lane.bits(items.rows)?;
            let arguments = (mask, offsets.address(), items.rows, bits.address());
            lane.launch("masks_spread", Grid::threads(items.rows), arguments)?;
            let kept = Part { rows: items.rows, validity: None, values: Values::Bits(bits) };
            let items = Box::new(filter(lane, items, &kept)?);
            Values::Lists { offsets: take_pieces(lane, offsets)?.targets, items }
        }
    };
    Ok(Part { rows, validity, values })
}
