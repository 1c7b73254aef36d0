//! The kernels that look for many words.

use super::rows::{Chunks, Cut, LongRows, MatchCounts, Matches, Round, Scanner};
use super::spans::{self, Found, Request, Spans};
use crate::gpu::GpuResult;
use crate::gpu::column::TextColumn;
use crate::gpu::memory::Address;
use crate::gpu::stream::{Grid, Stream, kernels, mirror};
use crate::pattern::words::{Words, word_characters};

/// In a run of one letter, the chunks guess the right phase for words of up to six.
const CUT: Cut = Cut { threshold: 4096, chunk: 480, warm_up: 60 };
/// What a thread of `words_confirm` takes of the marks.
const CONFIRMED_WORDS: u32 = 4;

mirror! {
    struct WordFilter {
        bits: Address,
        words: u32,
        tiers: u32,
        lengths: u32,
    }

    pub(crate) struct WordSearch {
        slots: Address,
        entries: Address,
        words: Address,
        word_characters: Address,
        marks: Address,
        slot_shift: u32,
        tiers: u32,
        lengths: u32,
    }
}

kernels! { words:
    WORDS_MARK(TextColumn, WordFilter, Address);
    WORDS_CONFIRM(WordSearch, TextColumn, Address);
    WORDS_COUNT_ROWS(WordSearch, TextColumn, MatchCounts, LongRows);
    WORDS_COUNT_CHUNKS(WordSearch, TextColumn, MatchCounts, LongRows, Chunks, Round);
    WORDS_STORE_ROWS(WordSearch, TextColumn, Matches, LongRows);
    WORDS_STORE_CHUNKS(WordSearch, TextColumn, Matches, LongRows, Chunks);
    WORDS_SPANS(WordSearch, TextColumn, Spans, Address, Address, Address);
}

impl WordSearch {
    /// With no marks yet.
    pub(crate) fn new(stream: &mut Stream, words: &Words, whole_words: bool) -> GpuResult<Self> {
        let table = words.table();
        let slots = stream.blob(&table.blob)?;
        let characters = whole_words.then(|| stream.table(word_characters())).transpose()?;
        Ok(Self {
            slots,
            entries: slots.plus(table.entries_at),
            words: slots.plus(table.words_at),
            word_characters: characters.unwrap_or(Address::NULL),
            marks: Address::NULL,
            slot_shift: table.slot_shift,
            tiers: table.tiers.len() as u32,
            lengths: table.tiers.iter().rfold(0, |all, length| all << 8 | u32::from(*length)),
        })
    }
}

/// Marks where words may start, and gives the scanner that finds where they do.
pub(crate) fn scanner(
    stream: &mut Stream,
    words: &Words,
    whole_words: bool,
    column: TextColumn,
) -> GpuResult<Scanner<WordSearch>> {
    let mut search = WordSearch::new(stream, words, whole_words)?;
    let blob = words.table().filter(stream.device.context.max_shared_bytes as usize);
    let (bits, bytes) = (stream.blob(&blob)?, blob.bytes.len() as u32);
    let filter =
        WordFilter { bits, words: bytes / 4, tiers: search.tiers, lengths: search.lengths };
    search.marks = stream.bits(column.bytes + 1).map(|marks| stream.hold(marks))?;
    let grid = Grid::looping(column.bytes / 32 + 1).sharing(bytes.next_multiple_of(16));
    stream.launch(WORDS_MARK, grid, (column, filter, search.marks))?;
    let grid = Grid::threads(column.bytes / 32 / CONFIRMED_WORDS + 1);
    stream.launch(WORDS_CONFIRM, grid, (search, column, search.marks))?;
    Ok(Scanner {
        argument: search,
        shared_bytes: 0,
        count: (WORDS_COUNT_ROWS, WORDS_COUNT_CHUNKS),
        store: Some((WORDS_STORE_ROWS, WORDS_STORE_CHUNKS)),
        by_warp: None,
        max_blocks: u32::MAX,
        cut: CUT,
    })
}

/// Each group that is asked for is the word's range in `ranges`, or else the whole match.
pub(crate) fn find(
    stream: &mut Stream,
    scanner: &Scanner<WordSearch>,
    request: &Request,
    ranges: Address,
    column: TextColumn,
) -> GpuResult<Found> {
    let mut found = spans::find_ends(stream, scanner, request, None, column)?;
    found.spans.make_room_for_groups(stream)?;
    let (spans, ends) = (found.spans, stream.words(found.spans.count)?);
    found.spans.ends = stream.hold(ends);
    let arguments = (scanner.argument, column, spans, ranges, found.spans.ends, spans.groups);
    stream.launch(WORDS_SPANS, Grid::threads(spans.count), arguments)?;
    Ok(found)
}

#[cfg(test)]
simulated_driver::same_in_cuda! { "words.cu": CONFIRMED_WORDS; }
