//! Running a scanner over every row: a pass that counts the matches, and one that stores them.

use crate::gpu::GpuResult;
use crate::gpu::column::{Part, TextColumn, Values};
use crate::gpu::memory::{Address, Buffer};
use crate::gpu::primitives::gather::running_sums;
use crate::gpu::primitives::{Outcome, Undecided};
use crate::gpu::stream::{Argument, Grid, Kernel, Stream, kernels, mirror};

type WarpKernel<A> = Kernel<(A, TextColumn, MatchCounts, LongRows, Chunks)>;

/// Long rows that are not settled after this many rounds go to the CPU.
const MAX_ROUNDS: u32 = 40;
const CURSOR_WORDS: u32 = 2;
const MARK_WORDS: usize = 16;
/// Where a warp can take over, a row gets two rounds, and one for each this many bytes: a round
/// costs about as much as a warp's pass over them.
const BYTES_PER_ROUND: u32 = 128 << 10;

/// For rows, and for the chunks of long rows.
type CountKernels<A> = (
    Kernel<(A, TextColumn, MatchCounts, LongRows)>,
    Kernel<(A, TextColumn, MatchCounts, LongRows, Chunks, Round)>,
);
type StoreKernels<A> = (
    Kernel<(A, TextColumn, Matches, LongRows)>,
    Kernel<(A, TextColumn, Matches, LongRows, Chunks)>,
);

/// A family of kernels, and their first argument.
pub(crate) struct Scanner<A> {
    pub argument: A,
    pub shared_bytes: u32,
    pub count: CountKernels<A>,
    pub store: Option<StoreKernels<A>>,
    /// For the long rows that the rounds leave undecided.
    pub by_warp: Option<WarpKernel<A>>,
    pub max_blocks: u32,
    pub cut: Cut,
}

mirror! {
    /// How long rows are shared out, in bytes.
    pub(crate) struct Cut {
        pub threshold: u32,
        pub chunk: u32,
        pub warm_up: u32,
    }
}

/// What counting gives.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Wanted {
    Bits,
    Counts,
    /// The running sums of at most `max` matches a row, and one more for its end if `row_ends`.
    Sums {
        max: u32,
        row_ends: bool,
    },
}

mirror! {
    pub(crate) struct MatchCounts {
        bits: Address,
        counts: Address,
        undecided: Undecided,
        max: u32,
        extra: u32,
    }

    pub(crate) struct Matches {
        first: Address,
        ends: Address,
        rows: Address,
        extra: u32,
    }

    pub(crate) struct LongRows {
        counter: Address,
        list: Address,
        report: Address,
        cut: Cut,
    }

    pub(crate) struct Chunks {
        entries: Address,
        exits: Address,
        earlier_exits: Address,
        counts: Address,
        first: Address,
        frontier: Address,
        marks: Address,
        long_rows: u32,
        count: u32,
        give_up_bytes: u32,
    }
}

#[derive(Clone, Copy)]
#[repr(u32)]
pub(crate) enum Round {
    Guess,
    Follow,
    Reseed,
}

impl Argument for Round {}

kernels! { chunks:
    CHUNKS_CHECK(TextColumn, LongRows, Chunks);
    CHUNKS_TOTAL(TextColumn, MatchCounts, LongRows, Chunks);
}

pub(crate) struct Counted {
    /// What was wanted.
    pub values: Buffer,
    /// The last of the running sums.
    pub total: u32,
    pub undecided: Buffer,
    extra: u32,
    long_rows: LongRows,
    chunks: Option<Chunks>,
    /// What `long_rows` and `chunks` point into.
    buffers: Vec<Buffer>,
}

impl Counted {
    /// Room for what a pass over the rows finds, and the two arguments that point there.
    pub(super) fn new(
        stream: &mut Stream,
        column: TextColumn,
        wanted: Wanted,
        cut: Cut,
    ) -> GpuResult<(Self, MatchCounts, LongRows)> {
        let undecided = stream.bits(column.rows)?;
        let (values, max, extra) = match wanted {
            Wanted::Bits => (stream.bits(column.rows)?, 1, 0),
            Wanted::Counts => (stream.words(column.rows)?, u32::MAX, 0),
            Wanted::Sums { max, row_ends } => (stream.words(column.rows)?, max, row_ends.into()),
        };
        let totals = MatchCounts {
            bits: Address::of((wanted == Wanted::Bits).then_some(&values)),
            counts: values.address(),
            undecided: Undecided::new(stream, Some(&undecided)),
            max,
            extra,
        };
        let list = stream.words(2 * (column.bytes / cut.threshold))?;
        let (counter, report) = (stream.counters(1)?, stream.report());
        let long_rows = LongRows { counter, list: list.address(), report, cut };
        let (total, chunks, buffers) = (0, None, vec![list]);
        Ok((
            Self { values, total, undecided, extra, long_rows, chunks, buffers },
            totals,
            long_rows,
        ))
    }

    pub(crate) fn has_long_rows(&self) -> bool {
        self.chunks.is_some()
    }
}

impl<A: Argument> Scanner<A> {
    fn fitted(&self, grid: Grid) -> Grid {
        grid.at_most(self.max_blocks).sharing(self.shared_bytes)
    }

    /// Whether each row holds a match, or how many.
    pub(crate) fn answer(
        &self,
        stream: &mut Stream,
        input: &Part,
        wanted: Wanted,
    ) -> GpuResult<Outcome> {
        let Counted { values, undecided, .. } = self.count(stream, input.text(), wanted)?;
        let part = match wanted {
            Wanted::Bits => input.with_values(Values::Bits(values)),
            _ => input.with_counts(values),
        };
        Ok(Outcome { part, undecided: Some(undecided) })
    }

    /// As [`Self::answer`], for a scanner that decides every short row. If the column is known to
    /// have no other, this waits for nothing.
    pub(crate) fn has_match(&self, stream: &mut Stream, input: &Part) -> GpuResult<Outcome> {
        if input.longest_row().is_none_or(|bytes| bytes > self.cut.threshold) {
            return self.answer(stream, input, Wanted::Bits);
        }
        let (counted, _) = self.count_short_rows(stream, input.text(), Wanted::Bits)?;
        Ok(input.with_values(Values::Bits(counted.values)).into())
    }

    /// Queues the pass that also lists the long rows.
    fn count_short_rows(
        &self,
        stream: &mut Stream,
        column: TextColumn,
        wanted: Wanted,
    ) -> GpuResult<(Counted, MatchCounts)> {
        let (counted, totals, long_rows) = Counted::new(stream, column, wanted, self.cut)?;
        let grid = self.fitted(Grid::looping(column.rows));
        stream.launch(self.count.0, grid, (self.argument, column, totals, long_rows))?;
        Ok((counted, totals))
    }

    pub(crate) fn count(
        &self,
        stream: &mut Stream,
        column: TextColumn,
        wanted: Wanted,
    ) -> GpuResult<Counted> {
        let (mut counted, totals) = self.count_short_rows(stream, column, wanted)?;
        let Counted { values, long_rows, chunks, buffers, .. } = &mut counted;
        // Most columns have no long row, so the sums are queued before that is known.
        let sum_and_wait = |stream: &mut Stream| -> GpuResult<_> {
            let summed = matches!(wanted, Wanted::Sums { .. });
            let sums = summed.then(|| running_sums(stream, values, column.rows)).transpose()?;
            Ok((sums, stream.wait()?))
        };
        let (mut sums, mut report) = sum_and_wait(stream)?;
        if report.flag != 0 {
            *chunks = Some(self.count_long_rows(stream, column, totals, *long_rows, buffers)?);
            (sums, report) = sum_and_wait(stream)?;
        }
        Ok(Counted { values: sums.unwrap_or(counted.values), total: report.total, ..counted })
    }

    /// Writes the end of each match that was counted, and its row unless `rows` is null.
    pub(crate) fn store(
        &self,
        stream: &mut Stream,
        column: TextColumn,
        counted: &Counted,
        ends: Address,
        rows: Address,
    ) -> GpuResult<()> {
        let (for_rows, for_chunks) = self.store.expect("this scanner reports where matches end");
        if counted.total == 0 {
            return Ok(());
        }
        let matches = Matches { first: counted.values.address(), ends, rows, extra: counted.extra };
        let grid = self.fitted(Grid::looping(column.rows));
        stream.launch(for_rows, grid, (self.argument, column, matches, counted.long_rows))?;
        let Some(chunks) = counted.chunks else { return Ok(()) };
        let grid = self.fitted(Grid::threads(chunks.count));
        stream.launch(for_chunks, grid, (self.argument, column, matches, counted.long_rows, chunks))
    }

    /// Runs a kernel on the chunks of the long rows, if there are any.
    #[cfg_attr(not(feature = "tokens"), allow(dead_code, reason = "only tokenizers use it"))]
    pub(super) fn on_chunks(
        &self,
        stream: &mut Stream,
        kernel: Kernel<(A, TextColumn, LongRows, Chunks)>,
        column: TextColumn,
        counted: &Counted,
    ) -> GpuResult<()> {
        let Some(chunks) = counted.chunks else { return Ok(()) };
        let grid = self.fitted(Grid::threads(chunks.count));
        stream.launch(kernel, grid, (self.argument, column, counted.long_rows, chunks))
    }

    fn count_long_rows(
        &self,
        stream: &mut Stream,
        column: TextColumn,
        totals: MatchCounts,
        long_rows: LongRows,
        buffers: &mut Vec<Buffer>,
    ) -> GpuResult<Chunks> {
        let counter: u64 = stream.read(long_rows.counter)?;
        let (rows, count) = ((counter >> 32) as u32, counter as u32);
        let counts = stream.words(count)?;
        let mut cursors = || {
            let buffer = stream.words(count * CURSOR_WORDS)?;
            buffers.push(buffer.clone());
            GpuResult::Ok(buffer.address())
        };
        let mut chunks = Chunks {
            entries: cursors()?,
            exits: cursors()?,
            earlier_exits: cursors()?,
            counts: counts.address(),
            first: Address::NULL,
            frontier: Address::NULL,
            marks: Address::NULL,
            long_rows: rows,
            count,
            give_up_bytes: 0,
        };
        let grid = Grid::threads(count);
        let scan = |stream: &mut Stream, chunks, round: Round| {
            let arguments = (self.argument, column, totals, long_rows, chunks, round);
            stream.launch(self.count.1, self.fitted(grid), arguments)
        };
        scan(stream, chunks, Round::Guess)?;
        let mut has_unsettled = false;
        for number in 1..=MAX_ROUNDS {
            chunks.frontier = stream.filled(0xFF, rows as usize * 4)?.address();
            stream.launch(CHUNKS_CHECK, grid, (column, long_rows, chunks))?;
            chunks.give_up_bytes = match number {
                MAX_ROUNDS => u32::MAX,
                3.. if self.by_warp.is_some() => number * BYTES_PER_ROUND,
                _ => 0,
            };
            scan(stream, chunks, if number % 3 == 0 { Round::Reseed } else { Round::Follow })?;
            let report = stream.wait()?;
            has_unsettled |= report.undecided != 0;
            if report.flag == 0 {
                break;
            }
        }
        if let Some(kernel) = self.by_warp.filter(|_| has_unsettled) {
            if self.store.is_some() {
                let marks = stream.filled(0, count as usize * MARK_WORDS * 4)?;
                chunks.marks = buffers.push_mut(marks).address();
            }
            let arguments = (self.argument, column, totals, long_rows, chunks);
            stream.launch(kernel, self.fitted(Grid::threads(32 * rows)), arguments)?;
        }
        let first = running_sums(stream, &counts, count)?;
        chunks.first = first.address();
        buffers.extend([counts, first]);
        stream.launch(CHUNKS_TOTAL, Grid::threads(rows), (column, totals, long_rows, chunks))?;
        Ok(chunks)
    }
}

#[cfg(test)]
simulated_driver::same_in_cuda! { "rows.cuh": MARK_WORDS; }
