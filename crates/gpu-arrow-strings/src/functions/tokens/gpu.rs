//! A tokenizer's model, on the device: looking pieces up, merging the others, and writing the ids.

use super::Tokenize;
use super::pieces::Pieces;
use crate::gpu::column::{Part, TextColumn, Values};
use crate::gpu::matching::spans::Spans;
use crate::gpu::memory::Address;
use crate::gpu::primitives::masks::{Ranked, RankedBits};
use crate::gpu::primitives::{Outcome, Undecided};
use crate::gpu::stream::{Grid, Stream, kernels, mirror};
use crate::gpu::{GpuError, GpuResult};
use crate::pattern::tokenizer::vocabulary;
use crate::reason::CpuReason;

const SIZE_CLASSES: u32 = 5;

mirror! {
    struct Vocabulary {
        tokens: Address,
        spellings: Address,
        pairs: Address,
        merged: Address,
        byte_ids: Address,
        byte_ranks: Address,
        token_bits: u32,
        pair_bits: u32,
    }

    struct Tokens {
        column: TextColumn,
        pieces: Ranked,
        starts: Address,
        first_ids: Address,
        other_ids: Address,
        misses: Address,
        missed: Address,
        undecided: Undecided,
        piece_count: u32,
    }
}

kernels! { tokens:
    TOKENS_LOOK_UP(Tokens, Vocabulary);
    TOKENS_MERGE_8(Tokens, Vocabulary);
    TOKENS_MERGE_16(Tokens, Vocabulary);
    TOKENS_MERGE_32(Tokens, Vocabulary);
    TOKENS_MERGE_64(Tokens, Vocabulary);
    TOKENS_MERGE_LONG(Tokens, Vocabulary);
    TOKENS_PLACE_ADDED(Tokens, Spans);
    TOKENS_OF_ROWS(Tokens, Ranked, Address);
    TOKENS_WRITE(Tokens, Ranked, Address);
}

impl Vocabulary {
    fn new(stream: &mut Stream, tables: &vocabulary::Vocabulary) -> GpuResult<Self> {
        Ok(Self {
            tokens: stream.blob(&tables.tokens)?,
            spellings: stream.blob(&tables.spellings)?,
            pairs: stream.blob(&tables.pairs)?,
            merged: stream.blob(&tables.merged)?,
            byte_ids: stream.blob(&tables.byte_ids)?,
            byte_ranks: stream.blob(&tables.byte_ranks)?,
            token_bits: tables.token_bits,
            pair_bits: tables.pair_bits,
        })
    }
}

pub(super) fn tokenize(stream: &mut Stream, op: &Tokenize, input: &Part) -> GpuResult<Outcome> {
    let tables = op.tokenizer.tables().ok_or(GpuError::Declined(CpuReason::NoKernel))?;
    let (vocabulary, open) =
        (Vocabulary::new(stream, &tables.vocabulary)?, stream.zeroed_bits(input.rows)?);
    let undecided = Undecided::new(stream, Some(&open));
    let Pieces { text, marks, added, .. } = Pieces::new(stream, tables, input, undecided)?;
    let (column, bits) = (text.text(), text.text().bytes + 1);
    let pieces = RankedBits::new(stream, marks, bits)?;
    let piece_count = stream.wait()?.total;

    let (starts, by_words) = (stream.bits(bits)?, Grid::threads(bits.div_ceil(32)));
    let mut room_for_ids = |count| match op.only_counts {
        true => Ok(Address::NULL),
        false => stream.words(count).map(|buffer| stream.hold(buffer)),
    };
    let job = Tokens {
        column,
        pieces: pieces.ranked(),
        starts: starts.address(),
        first_ids: room_for_ids(piece_count)?,
        other_ids: room_for_ids(bits)?,
        misses: stream.words(piece_count + column.bytes / 4)?.address(),
        missed: stream.counters(SIZE_CLASSES.div_ceil(2))?,
        undecided,
        piece_count,
    };
    stream.launch(TOKENS_LOOK_UP, by_words, (job, vocabulary))?;
    for kernel in
        [TOKENS_MERGE_8, TOKENS_MERGE_16, TOKENS_MERGE_32, TOKENS_MERGE_64, TOKENS_MERGE_LONG]
    {
        stream.launch(kernel, Grid::looping(column.bytes / 4 + 1), (job, vocabulary))?;
    }
    if let Some(added) = &added {
        stream.launch(TOKENS_PLACE_ADDED, Grid::threads(added.spans.count), (job, added.spans))?;
    }

    let (starts, of_rows) = (RankedBits::new(stream, starts, bits)?, stream.words(input.rows + 1)?);
    stream.launch(
        TOKENS_OF_ROWS,
        Grid::threads(input.rows + 1),
        (job, starts.ranked(), of_rows.address()),
    )?;
    // The text's end has a bit too.
    let count = stream.wait()?.total - 1;
    if op.only_counts {
        return Ok(Outcome { part: input.with_counts(of_rows), undecided: Some(open) });
    }
    let data = stream.words(count)?;
    stream.launch(TOKENS_WRITE, by_words, (job, starts.ranked(), data.address()))?;
    let items = Part { rows: count, validity: None, values: Values::Numbers { data, width: 4 } };
    let part = input.with_values(Values::Lists { offsets: of_rows, items: items.into() });
    Ok(Outcome { part, undecided: Some(open) })
}

#[cfg(test)]
simulated_driver::same_in_cuda! { "tokens.cu": SIZE_CLASSES; }
