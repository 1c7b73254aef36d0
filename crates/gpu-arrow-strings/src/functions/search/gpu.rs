//! Looking for one occurrence of a literal, and counting characters.

use super::{ByRow, Find};
use crate::gpu::column::{Part, TextColumn, Values};
use crate::gpu::matching::needle::Needle;
use crate::gpu::memory::{Address, Buffer};
use crate::gpu::primitives::masks::{self, Ranked, RankedBits};
use crate::gpu::primitives::{Outcome, Undecided, take};
use crate::gpu::stream::{Argument, BLOCK, Grid, Stream, WARPS, kernels, mirror};
use crate::gpu::{GpuResult, OnGpu};
use crate::pattern::{Anchor, Literal};

const ROW_WORK: u32 = 4;
const MIN_SHARE: u32 = 1024;
/// Rows shorter than this on average, if there are enough to fill the card, go four to a thread.
const SHORT_ROW_BYTES: u32 = 48;
const CARRY_WORDS: u32 = 3;
/// A tile is meant to hold half the text that `tiles.cu` has room for. With fewer rows than these
/// their lengths even out too little, and more leave too few blocks.
const TILE_BYTES: u32 = 32 << 10;
const MIN_TILE_ROWS: u32 = 64;
const MAX_TILE_ROWS: u32 = 4 * BLOCK;

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u32)]
enum Mode {
    Contains,
    First,
    Last,
    Length,
}

mirror! {
    struct Search {
        needle: Needle,
        bounds: Address,
        results: Address,
        carries: Address,
        share: u32,
    }

    struct Tiles {
        needle: Needle,
        results: Address,
        report: Address,
        rows: u32,
    }
}

mirror! {
    struct OwnNeedles {
        column: TextColumn,
        needles: TextColumn,
        validity: Address,
        undecided: Undecided,
    }
}

impl Argument for Mode {}

kernels! { own_needles:
    OWN_NEEDLES_HAS(OwnNeedles, u32, Address);
    OWN_NEEDLES_FIND(OwnNeedles, Ranked, u32, u32, Address);
}

kernels! { anchored:
    ANCHORED_ROWS(TextColumn, Needle, u32, Address);
    ANCHORED_SHORT_ROWS(TextColumn, Needle, u32, Address);
}

kernels! { search:
    SEARCH_CONTAINS(TextColumn, Search);
    SEARCH_FIRST(TextColumn, Search);
    SEARCH_LAST(TextColumn, Search);
    SEARCH_LENGTH(TextColumn, Search);
    SEARCH_STITCH(Search, u32, Mode);
    SEARCH_CHARACTERS(TextColumn, Address);
    SEARCH_BOUNDS(TextColumn, Ranked, u32, u32, Address);
    SEARCH_EMPTY(Address, u32, u32, u32, Mode);
}

kernels! { tiles:
    TILES_CONTAINS(TextColumn, Tiles);
    TILES_FIRST(TextColumn, Tiles);
    TILES_LAST(TextColumn, Tiles);
    TILES_LENGTH(TextColumn, Tiles);
}

pub(crate) fn has_literal(
    stream: &mut Stream,
    literal: &Literal,
    input: &Part,
) -> GpuResult<Outcome> {
    Ok(input.with_values(Values::Bits(has_literal_in(stream, literal, input.text())?)).into())
}

pub(crate) fn char_length(stream: &mut Stream, input: &Part) -> GpuResult<Outcome> {
    Ok(input.with_counts(char_length_in(stream, input.text())?).into())
}

pub(crate) fn find(stream: &mut Stream, find: &Find, input: &Part) -> GpuResult<Outcome> {
    Ok(input.with_counts(find_in(stream, find, input.text())?).into())
}

pub(super) fn own_needles(stream: &mut Stream, wanted: ByRow, call: &OnGpu) -> GpuResult<Outcome> {
    let (input, needles) = (take::column(stream, call, 0)?, take::column(stream, call, 1)?);
    let (rows, validity) = (input.rows, masks::operands_valid(stream, call)?);
    let open = stream.zeroed_bits(rows)?;
    let job = OwnNeedles {
        column: input.text(),
        needles: needles.text(),
        validity: Address::of(validity.as_ref()),
        undecided: Undecided::new(stream, Some(&open)),
    };
    let values = match wanted {
        ByRow::Has(anchor) => {
            let bits = stream.bits(rows)?;
            stream.launch(
                OWN_NEEDLES_HAS,
                Grid::threads(rows),
                (job, anchor as u32, bits.address()),
            )?;
            Values::Bits(bits)
        }
        ByRow::Find(options) => {
            let (characters, data) = (characters(stream, job.column)?, stream.words(rows)?);
            let (start, end) = (clamped(options.start), options.end.map_or(u32::MAX, clamped));
            let arguments = (job, characters.ranked(), start, end, data.address());
            stream.launch(OWN_NEEDLES_FIND, Grid::threads(rows), arguments)?;
            Values::Numbers { data, width: 4 }
        }
    };
    stream.wait()?;
    Ok(Outcome { part: Part { rows, validity, values }, undecided: Some(open) })
}

fn clamped(position: usize) -> u32 {
    position.try_into().unwrap_or(u32::MAX)
}

pub(crate) fn has_literal_in(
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
    let (shared_out, short) = (Grid::threads(column.rows.div_ceil(4)), ANCHORED_SHORT_ROWS);
    if column.bytes / column.rows < SHORT_ROW_BYTES
        && column.rows > stream.resident_blocks(short)? * BLOCK
    {
        stream.launch(short, shared_out, arguments)?;
    } else {
        stream.launch(ANCHORED_ROWS, Grid::threads(column.rows), arguments)?;
    }
    Ok(bits)
}

/// The bytes that start a character.
pub(crate) fn characters(stream: &mut Stream, column: TextColumn) -> GpuResult<RankedBits> {
    let (bits, words) = (stream.bits(column.bytes + 1)?, Grid::threads(column.bytes / 32 + 1));
    stream.launch(SEARCH_CHARACTERS, words, (column, bits.address()))?;
    RankedBits::new(stream, bits, column.bytes)
}

pub(crate) fn char_length_in(stream: &mut Stream, column: TextColumn) -> GpuResult<Buffer> {
    search(stream, Mode::Length, Needle::default(), Address::NULL, column)
}

fn find_in(stream: &mut Stream, find: &Find, column: TextColumn) -> GpuResult<Buffer> {
    let mode = if find.last { Mode::Last } else { Mode::First };
    let (start, end) = (clamped(find.start), find.end.map_or(u32::MAX, clamped));
    let grid = Grid::threads(column.rows);
    if find.needle.is_empty() {
        let lengths = char_length_in(stream, column)?;
        stream.launch(SEARCH_EMPTY, grid, (lengths.address(), column.rows, start, end, mode))?;
        return Ok(lengths);
    }
    let (needle, mut bounds) = (Needle::floating(stream, &find.needle)?, Address::NULL);
    if (start, end) != (0, u32::MAX) {
        let characters = characters(stream, column)?.ranked();
        bounds = stream.words(2 * column.rows)?.address();
        stream.launch(SEARCH_BOUNDS, grid, (column, characters, start, end, bounds))?;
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
    let (kernel, by_tiles) = match mode {
        Mode::Contains => (SEARCH_CONTAINS, TILES_CONTAINS),
        Mode::First => (SEARCH_FIRST, TILES_FIRST),
        Mode::Last => (SEARCH_LAST, TILES_LAST),
        Mode::Length => (SEARCH_LENGTH, TILES_LENGTH),
    };
    let resident = stream.resident_blocks(kernel)?;
    let results = match mode {
        Mode::Contains => stream.bits(column.rows)?,
        _ => stream.words(column.rows)?,
    };
    let rows = (TILE_BYTES / (column.bytes / column.rows + 1) / 32 * 32).min(MAX_TILE_ROWS);
    // Tiles cost a wait, which only enough rows to fill the card repay.
    if bounds == Address::NULL && rows >= MIN_TILE_ROWS && column.rows > resident * rows.min(BLOCK)
    {
        let tiles = Tiles { needle, results: results.address(), report: stream.report(), rows };
        stream.launch(by_tiles, Grid::blocks(column.rows.div_ceil(rows)), (column, tiles))?;
        if stream.wait()?.flag == 0 {
            return Ok(results);
        }
    } else if mode == Mode::Contains {
        stream.fill(results.address(), 0, column.rows.div_ceil(32) as usize * 4)?;
    }

    let work = column.bytes + column.rows * ROW_WORK;
    let blocks = work.div_ceil(MIN_SHARE * WARPS).min(resident);
    let carries = match mode {
        Mode::Contains => Address::NULL,
        _ => stream.words(blocks * WARPS * CARRY_WORDS)?.address(),
    };
    let share = work.div_ceil(blocks * WARPS);
    let job = Search { needle, bounds, results: results.address(), carries, share };
    stream.launch(kernel, Grid::blocks(blocks), (column, job))?;
    if mode != Mode::Contains {
        stream.launch(SEARCH_STITCH, Grid::blocks(blocks), (job, column.rows, mode))?;
    }
    Ok(results)
}

#[cfg(test)]
simulated_driver::same_in_cuda! { "search.cu": ROW_WORK; }
