//! Case conversion.

use gpu_arrow_strings_kernels::{
    ALPHANUMERIC, LOWER, SIGMA_CONTEXTS, SWAP, TITLE, TITLE_UPPER_AT, UPPER,
};

use super::Case;
use crate::gpu::GpuResult;
use crate::gpu::column::{Part, TextColumn, Values, padded};
use crate::gpu::memory::{Address, Buffer};
use crate::gpu::primitives::gather::addressable;
use crate::gpu::primitives::{Flag, Outcome, Undecided, offsets_grid};
use crate::gpu::stream::{Grid, Stream, WARPS, kernels, mirror};

const SEGMENT: u32 = 512;
const TILE: u32 = WARPS * 4 * SEGMENT;
const MAX_GROWN: u32 = 3 * SEGMENT + 16;
const PAIRS_BYTES: u32 = 8 << 10;

mirror! {
    /// `Case` in the kernel.
    struct Mapping {
        table: Address,
        contexts: Address,
        context_count: u32,
        fold: u32,
        first: u32,
    }

    struct Mixed {
        usual: Mapping,
        raised: Address,
        upper_at: u32,
    }

    struct Moves {
        segments: Address,
        units: Address,
    }

    struct Shift {
        moves: Moves,
        tiles: Address,
        report: Address,
        out: Address,
        room: u32,
    }
}

kernels! { case:
    CASE_CONVERT(Mapping, TextColumn, Address, Flag, Undecided);
    CASE_CONVERT_MIXED(Mixed, TextColumn, Address, Flag, Undecided);
    CASE_SHIFT(Mapping, TextColumn, Shift, Undecided);
    CASE_SHIFT_MIXED(Mixed, TextColumn, Shift, Undecided);
    CASE_OFFSETS(Mixed, TextColumn, Moves, Address);
    CASE_MARK_WORDS(TextColumn, Address, Address);
    CASE_MARK_ROWS(TextColumn, Address);
}

impl Mixed {
    fn pairs_bytes(self) -> u32 {
        if self.raised == Address::NULL { PAIRS_BYTES } else { 2 * PAIRS_BYTES }
    }
}

/// The zeros at the end of the last become the padding, which is longest after a size of 16n + 1.
fn tiles(column: TextColumn) -> u32 {
    (column.bytes + padded(1) as u32).div_ceil(TILE)
}

pub(crate) fn convert(stream: &mut Stream, case: Case, input: &Part) -> GpuResult<Outcome> {
    let (table, fold, first) = match case {
        Case::Upper => (UPPER, 0, b'a'),
        Case::Lower => (LOWER, 0, b'A'),
        Case::Swap => (SWAP, 0x20, b'a'),
        Case::Title | Case::Sentence => (TITLE, 0, b'A'),
    };
    let has_sigma = matches!(case, Case::Lower | Case::Title | Case::Sentence);
    let mapping = Mapping {
        table: stream.table(table)?,
        contexts: if has_sigma { stream.table(SIGMA_CONTEXTS)? } else { Address::NULL },
        context_count: SIGMA_CONTEXTS.len() as u32 / 4,
        fold,
        first: first.into(),
    };
    let column = input.text();
    let converted = stream.bytes(padded(column.bytes as usize))?;
    let open = has_sigma.then(|| stream.zeroed_bits(column.rows)).transpose()?;
    let (flag, undecided) = (Flag::new(stream)?, Undecided::new(stream, open.as_ref()));
    let raised = match case {
        Case::Title | Case::Sentence => word_starts(stream, column, case == Case::Sentence)?,
        _ => Address::NULL,
    };
    let mixed = Mixed { usual: mapping, raised, upper_at: TITLE_UPPER_AT };
    let (out, grid) =
        (converted.address(), Grid::blocks(tiles(column)).sharing(mixed.pairs_bytes()));
    match raised {
        Address::NULL => stream.launch(CASE_CONVERT, grid, (mapping, column, out, flag, undecided)),
        _ => stream.launch(CASE_CONVERT_MIXED, grid, (mixed, column, out, flag, undecided)),
    }?;

    let mut part = input.clone();
    if stream.wait()?.flag != 0 {
        give_back(stream, converted)?;
        part.values = shift(stream, mixed, column, undecided)?;
    } else if let Values::Text { text, .. } = &mut part.values {
        *text = converted;
    }
    Ok(Outcome { part, undecided: open })
}

/// Frees text of no use before its replacement is allocated.
fn give_back(stream: &mut Stream, text: Buffer) -> GpuResult<()> {
    drop(text);
    stream.wait().map(drop)
}

/// A bit for each byte at which a word starts, if a character does.
fn word_starts(stream: &mut Stream, column: TextColumn, is_one_word: bool) -> GpuResult<Address> {
    let size = padded(column.bytes as usize) as u32;
    let bits = if is_one_word { stream.zeroed_bits(size) } else { stream.bits(size) }?;
    if !is_one_word {
        let arguments = (column, stream.table(ALPHANUMERIC)?, bits.address());
        stream.launch(CASE_MARK_WORDS, Grid::threads(size.div_ceil(32)), arguments)?;
    }
    stream.launch(CASE_MARK_ROWS, Grid::threads(column.rows), (column, bits.address()))?;
    Ok(stream.hold(bits))
}

/// Converts text in which some character changes width.
fn shift(
    stream: &mut Stream,
    mapping: Mixed,
    column: TextColumn,
    undecided: Undecided,
) -> GpuResult<Values> {
    let tiles = tiles(column);
    let mut moves = |each| stream.words(tiles * (TILE / each)).map(|buffer| stream.hold(buffer));
    let moves = Moves { segments: moves(SEGMENT)?, units: moves(16)? };
    let grid = Grid::blocks(tiles).sharing(mapping.pairs_bytes().max(WARPS * MAX_GROWN));
    let offsets = stream.words(column.rows + 1)?;
    // The size is known only afterwards. Text that outgrows this guess is converted once more.
    let mut room = column.bytes + column.bytes / 16 + SEGMENT;
    loop {
        let text = stream.bytes(padded(room as usize))?;
        let (tiles, report) = (stream.counters(tiles + 1)?, stream.report());
        let job = Shift { moves, tiles, report, out: text.address(), room };
        match mapping.raised {
            Address::NULL => {
                stream.launch(CASE_SHIFT, grid, (mapping.usual, column, job, undecided))
            }
            _ => stream.launch(CASE_SHIFT_MIXED, grid, (mapping, column, job, undecided)),
        }?;
        let arguments = (mapping, column, moves, offsets.address());
        stream.launch(CASE_OFFSETS, offsets_grid(column), arguments)?;
        // The sum counts the zeros after the text, so only the CPU can tell if there is too much.
        let bytes = addressable(stream.wait()?.total.into())?;
        if bytes <= room {
            return Ok(Values::Text { text, offsets, bytes });
        }
        give_back(stream, text)?;
        room = bytes;
    }
}

#[cfg(test)]
simulated_driver::same_in_cuda! { "case.cu": SEGMENT, TILE, MAX_GROWN, PAIRS_BYTES; }
