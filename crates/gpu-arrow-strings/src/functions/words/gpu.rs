//! The launches of the functions that look for many words.

use arrow_buffer::ToByteSlice;

use crate::functions::matches::gpu::{GROUP, replace_found};
use crate::gpu::GpuResult;
use crate::gpu::column::{Part, TextColumn, Values};
use crate::gpu::matching::rows::Wanted;
use crate::gpu::matching::spans::Request;
use crate::gpu::matching::words::{WordSearch, find, scanner};
use crate::gpu::memory::Address;
use crate::gpu::primitives::Outcome;
use crate::gpu::primitives::gather::FROM_CONSTANTS;
use crate::gpu::stream::{Grid, Stream, kernels};
use crate::pattern::TextList;
use crate::pattern::words::StringSet;

kernels! { words:
    WORDS_IS_IN(WordSearch, TextColumn, u32, u32, Address);
}

pub(crate) fn is_in(stream: &mut Stream, set: &StringSet, input: &Part) -> GpuResult<Outcome> {
    let (search, bits) = (WordSearch::new(stream, &set.words, false)?, stream.bits(input.rows)?);
    let (longest, has_empty) = (set.words.table().longest, set.words.empty.is_some().into());
    let arguments = (search, input.text(), longest, has_empty, bits.address());
    stream.launch(WORDS_IS_IN, Grid::threads(input.rows), arguments)?;
    Ok(input.with_values(Values::Bits(bits)).into())
}

pub(crate) fn contains_any(
    stream: &mut Stream,
    set: &StringSet,
    input: &Part,
) -> GpuResult<Outcome> {
    scanner(stream, &set.words, set.whole_words, input.text())?.answer(stream, input, Wanted::Bits)
}

pub(crate) fn count_any(stream: &mut Stream, set: &StringSet, input: &Part) -> GpuResult<Outcome> {
    scanner(stream, &set.words, set.whole_words, input.text())?.answer(
        stream,
        input,
        Wanted::Counts,
    )
}

pub(crate) fn replace_many(
    stream: &mut Stream,
    set: &StringSet,
    replacements: &TextList,
    input: &Part,
) -> GpuResult<Outcome> {
    let (piece, groups, ranges): (_, &[usize], _) = match &replacements.offsets[..] {
        [_, length] => ([FROM_CONSTANTS, *length], &[], Address::NULL),
        offsets => {
            let ranges = offsets.windows(2).flatten().map(|offset| FROM_CONSTANTS | offset);
            ([0, GROUP], &[1], stream.constant(Vec::from_iter(ranges).to_byte_slice())?)
        }
    };
    let scanner = scanner(stream, &set.words, set.whole_words, input.text())?;
    let request = Request { max: usize::MAX, row_ends: false, groups };
    let found = find(stream, &scanner, &request, ranges, input.text())?;
    replace_found(stream, found, &piece, &replacements.joined, input)
}
