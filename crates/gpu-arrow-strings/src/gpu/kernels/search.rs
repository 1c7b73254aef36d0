//! Looking for one occurrence of a literal, and counting characters.

use super::masks::{Ranked, rank_bits};
use crate::gpu::column::TextColumn;
use crate::gpu::interface::{GpuError, GpuResult};
use crate::gpu::memory::{Address, Buffer};
use crate::gpu::stream::{BLOCK, Grid, Stream, WARPS};
use crate::op::Find;
use crate::pattern::{Anchor, Literal};
use crate::reason::CpuReason;

/// A needle may be compared at every byte, so this bounds the work of a launch.
const MAX_NEEDLE_BYTES: usize = 4096;
const ROW_WORK: u32 = 4;
const MIN_SHARE: u32 = 1024;
/// Rows shorter than this on average, if there are enough to fill the card, go four to a thread.
const SHORT_ROW_BYTES: u32 = 48;
const CARRY_WORDS: u32 = 3;

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(super) struct Needle {
    words: Address,
    length: u32,
}

impl Needle {
    /// For comparing at one place in each row.
    fn anchored(stream: &mut Stream, text: &str) -> GpuResult<Self> {
        let length = text.len().try_into().map_err(|_| too_large())?;
        Ok(Self { words: stream.constant(text.as_bytes())?, length })
    }

    /// For comparing everywhere.
    pub(super) fn floating(stream: &mut Stream, text: &str) -> GpuResult<Self> {
        if text.len() > MAX_NEEDLE_BYTES { Err(too_large()) } else { Self::anchored(stream, text) }
    }
}

fn too_large() -> GpuError {
    GpuError::Declined(CpuReason::PatternTooLarge)
}

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u32)]
enum Mode {
    Contains,
    First,
    Last,
    Length,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Search {
    needle: Needle,
    bounds: Address,
    results: Address,
    carries: Address,
    share: u32,
}

pub(super) fn has_literal(
    stream: &mut Stream,
    literal: &Literal,
    column: TextColumn,
) -> GpuResult<Buffer> {
    let anchors: u32 = match literal.anchor {
        Anchor::Nowhere if !literal.text.is_empty() => {
            let needle = Needle::floating(stream, &literal.text)?;
            return search(stream, Mode::Contains, needle, Address::NULL, column);
        }
        Anchor::Nowhere | Anchor::Start => 1,
        Anchor::End => 2,
        Anchor::Both => 3,
    };
    let anchors = anchors | u32::from(literal.before_final_newline) << 2;
    let (needle, bits) = (Needle::anchored(stream, &literal.text)?, stream.bits(column.rows)?);
    let arguments = (column, needle, anchors, bits.address());
    let (shared_out, short) = (Grid::threads(column.rows.div_ceil(4)), "anchored_short_rows");
    if column.bytes / column.rows < SHORT_ROW_BYTES
        && column.rows > stream.resident_blocks(short)? * BLOCK
    {
        stream.launch(short, shared_out, arguments)?;
    } else {
        stream.launch("anchored_rows", Grid::threads(column.rows), arguments)?;
    }
    Ok(bits)
}

pub(super) fn char_length(stream: &mut Stream, column: TextColumn) -> GpuResult<Buffer> {
    search(stream, Mode::Length, Needle::default(), Address::NULL, column)
}

pub(super) fn find(stream: &mut Stream, find: &Find, column: TextColumn) -> GpuResult<Buffer> {
    let mode = if find.last { Mode::Last } else { Mode::First };
    let clamped = |position: usize| u32::try_from(position).unwrap_or(u32::MAX);
    let (start, end) = (clamped(find.start), find.end.map_or(u32::MAX, clamped));
    let grid = Grid::threads(column.rows);
    if find.needle.is_empty() {
        let lengths = char_length(stream, column)?;
        stream.launch("search_empty", grid, (lengths.address(), column.rows, start, end, mode))?;
        return Ok(lengths);
    }
    let (needle, mut bounds) = (Needle::floating(stream, &find.needle)?, Address::NULL);
    if (start, end) != (0, u32::MAX) {
        let bits = stream.bits(column.bytes + 1)?;
        let words = Grid::threads(column.bytes / 32 + 1);
        stream.launch("search_characters", words, (column, bits.address()))?;
        let ranks = rank_bits(stream, &bits, column.bytes)?;
        let characters = Ranked { bits: bits.address(), ranks: ranks.address() };
        bounds = stream.words(2 * column.rows)?.address();
        stream.launch("search_bounds", grid, (column, characters, start, end, bounds))?;
    }
    search(stream, mode, needle, bounds, column)
}

fn search(
    stream: &mut Stream,
    mode: Mode,
    needle: Needle,
    bounds: Address,
    column: TextColumn,
) -> GpuResult<Buffer> {
    let kernel = match mode {
        Mode::Contains => "search_contains",
        Mode::First => "search_first",
        Mode::Last => "search_last",
        Mode::Length => "search_length",
    };
    let work = column.bytes + column.rows * ROW_WORK;
    let blocks = work.div_ceil(MIN_SHARE * WARPS).min(stream.resident_blocks(kernel)?);
    let (results, carries) = match mode {
        Mode::Contains => (stream.zeroed_bits(column.rows)?, Address::NULL),
        _ => (stream.words(column.rows)?, stream.words(blocks * WARPS * CARRY_WORDS)?.address()),
    };
    let share = work.div_ceil(blocks * WARPS);
    let job = Search { needle, bounds, results: results.address(), carries, share };
    stream.launch(kernel, Grid::blocks(blocks), (column, job))?;
    if mode != Mode::Contains {
        stream.launch("search_stitch", Grid::blocks(blocks), (job, column.rows, mode))?;
    }
    Ok(results)
}
