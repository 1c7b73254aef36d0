//! A pattern's automata as kernel arguments, and whether it matches at all.

use super::rows::{Chunks, Cut, LongRows, MatchCounts, Matches, Round, Scanner, Wanted};
use super::{paths, words};
use crate::gpu::column::{Part, TextColumn};
use crate::gpu::memory::{Address, Buffer};
use crate::gpu::primitives::Outcome;
use crate::gpu::stream::{MAX_SHARED_BYTES, Stream, kernels, mirror};
use crate::gpu::{GpuError, GpuResult};
use crate::pattern::automaton::{Need, Strategy, Table};
use crate::pattern::plan::Search;
use crate::reason::CpuReason;

/// The shared memory in which a block sorts its rows, or collects their matches.
const SORTING_BYTES: u32 = 7 << 10;
const STAGING_BYTES: u32 = 16 << 10;

mirror! {
    pub(crate) struct Dfa {
        table: Address,
        wide_symbols: Address,
        pub shared_bytes: u32,
        direct: u32,
        scale: u32,
        start: u32,
        idle: u32,
        entries: u32,
        has_final_newline: u32,
        letters_at: u32,
    }

    pub(crate) struct Ends {
        dfa: Dfa,
        marks: Address,
        row_gap: u32,
    }
}

kernels! { regex_match:
    REGEX_MATCH_COUNT_ROWS(Dfa, TextColumn, MatchCounts, LongRows);
    REGEX_MATCH_COUNT_CHUNKS(Dfa, TextColumn, MatchCounts, LongRows, Chunks, Round);
    REGEX_MATCH_BY_WARP(Dfa, TextColumn, MatchCounts, LongRows, Chunks);
}

kernels! { regex_ends:
    REGEX_ENDS_COUNT_ROWS(Ends, TextColumn, MatchCounts, LongRows);
    REGEX_ENDS_COUNT_CHUNKS(Ends, TextColumn, MatchCounts, LongRows, Chunks, Round);
    REGEX_ENDS_BY_WARP(Ends, TextColumn, MatchCounts, LongRows, Chunks);
    REGEX_ENDS_STORE_ROWS(Ends, TextColumn, Matches, LongRows);
    REGEX_ENDS_STORE_CHUNKS(Ends, TextColumn, Matches, LongRows, Chunks);
    REGEX_ENDS_MARK_CHUNKS(Ends, TextColumn, LongRows, Chunks);
}

impl Dfa {
    pub(crate) fn new(stream: &mut Stream, table: &Table) -> GpuResult<Self> {
        let wide_symbols = table.wide_symbols.as_ref().map(|blob| stream.blob(blob)).transpose()?;
        let size = table.letters_at;
        Ok(Self {
            table: stream.blob(&table.blob)?,
            wide_symbols: wide_symbols.unwrap_or(Address::NULL),
            shared_bytes: if size <= (MAX_SHARED_BYTES - SORTING_BYTES) as usize {
                size as u32
            } else {
                0
            },
            direct: table.direct.into(),
            scale: table.scale,
            start: table.start,
            idle: table.idle,
            entries: table.entries,
            has_final_newline: table.has_final_newline.into(),
            letters_at: size as u32,
        })
    }

    /// Finds the ends of matches, to count and then store them.
    pub(crate) fn end_scanner(
        self,
        stream: &mut Stream,
        column: TextColumn,
    ) -> GpuResult<Scanner<Ends>> {
        let marks = stream.zeroed_bits(column.bytes + column.rows)?;
        Ok(self.end_counter(stream.hold(marks), column))
    }

    /// Sets the bit of each byte before which a match ends, which is far less to write than a list of
    /// dense matches. Returns the undecided rows.
    #[cfg_attr(not(feature = "tokens"), allow(dead_code, reason = "only tokenizers use it"))]
    pub(crate) fn mark_ends(
        self,
        stream: &mut Stream,
        column: TextColumn,
        marks: Address,
    ) -> GpuResult<Buffer> {
        let mut scanner = self.end_counter(marks, column);
        scanner.argument.row_gap = 0;
        let counted = scanner.count(stream, column, Wanted::Counts)?;
        scanner.on_chunks(stream, REGEX_ENDS_MARK_CHUNKS, column, &counted)?;
        Ok(counted.undecided)
    }

    /// It can store them only if it has `marks`.
    fn end_counter(mut self, marks: Address, column: TextColumn) -> Scanner<Ends> {
        // No direct table of ends is this large.
        if self.shared_bytes + STAGING_BYTES > MAX_SHARED_BYTES {
            self.shared_bytes = 0;
        }
        Scanner {
            argument: Ends { dfa: self, marks, row_gap: 1 },
            shared_bytes: self.shared_bytes,
            count: (REGEX_ENDS_COUNT_ROWS, REGEX_ENDS_COUNT_CHUNKS),
            store: Some((REGEX_ENDS_STORE_ROWS, REGEX_ENDS_STORE_CHUNKS)),
            by_warp: Some(REGEX_ENDS_BY_WARP),
            max_blocks: u32::MAX,
            cut: cut(column),
        }
    }

    pub(crate) fn match_scanner(self, column: TextColumn) -> Scanner<Self> {
        Scanner {
            argument: self,
            shared_bytes: self.shared_bytes,
            count: (REGEX_MATCH_COUNT_ROWS, REGEX_MATCH_COUNT_CHUNKS),
            store: None,
            by_warp: Some(REGEX_MATCH_BY_WARP),
            max_blocks: u32::MAX,
            cut: cut(column),
        }
    }
}

fn cut(column: TextColumn) -> Cut {
    // A small column leaves most of the card idle, so its slowest thread sets the time.
    if column.bytes < 8 << 20 {
        return Cut { threshold: 1024, chunk: 240, warm_up: 60 };
    }
    // A row is long once its thread would take about as long as all the others together.
    Cut { threshold: (column.bytes / 30_000).clamp(2048, 16384), chunk: 480, warm_up: 60 }
}

pub(crate) fn strategy(search: &Search) -> GpuResult<Strategy<'_>> {
    search.strategy().ok_or(GpuError::Declined(match search.pattern.has_references() {
        true => CpuReason::BackReference,
        false => CpuReason::PatternTooLarge,
    }))
}

/// Whether each row holds a match or how many, as the search needs.
pub(crate) fn answer(stream: &mut Stream, search: &Search, input: &Part) -> GpuResult<Outcome> {
    let (column, need) = (input.text(), search.need);
    let wanted = if need == Need::Any { Wanted::Bits } else { Wanted::Counts };
    match strategy(search)? {
        Strategy::Dfa { forward, .. } => {
            let dfa = Dfa::new(stream, forward)?;
            match need {
                Need::Any => dfa.match_scanner(column).has_match(stream, input),
                _ => dfa.end_counter(Address::NULL, column).answer(stream, input, wanted),
            }
        }
        Strategy::Backtrack { filter, paths } => {
            paths::scanner(stream, filter, paths, false, column)?.answer(stream, input, wanted)
        }
        Strategy::Words(all) => {
            words::scanner(stream, all, false, column)?.answer(stream, input, wanted)
        }
    }
}
