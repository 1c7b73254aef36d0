//! Finding matches in one forward pass, where the pattern has a table for that and no row is long.

use arrow_buffer::ToByteSlice;

use super::regex::Dfa;
use super::rows::{Counted, Cut, LongRows, MatchCounts, Wanted};
use super::runs;
use super::spans::Found;
use crate::column::layout::weight;
use crate::gpu::GpuResult;
use crate::gpu::column::{MAX_PART_BYTES, TextColumn};
use crate::gpu::memory::{Address, Buffer};
use crate::gpu::primitives::masks::{Ranked, RankedBits};
use crate::gpu::primitives::{Flag, OFFSETS};
use crate::gpu::stream::{Grid, Stream, kernels, mirror};
use crate::pattern::automaton::Strategy;
use crate::pattern::plan::Search;

/// One thread reads a row of this size in about 100 microseconds.
const MAX_ROW_BYTES: u32 = 4096;
const CUT: Cut = Cut { threshold: MAX_ROW_BYTES, chunk: MAX_ROW_BYTES, warm_up: 0 };
/// A column whose rows have more than this on average is likely to hold a long one.
const MAX_MEAN_ROW_BYTES: u32 = MAX_ROW_BYTES / 8;

mirror! {
    pub(super) struct FirstMatches {
        pub starts: Address,
        pub ends: Address,
        pub groups: Address,
        pub group_count: u32,
    }

    struct Tagged {
        dfa: Dfa,
        first_open: u32,
        outcome_at: u32,
        wanted: Address,
        out: FirstMatches,
    }

    struct Bounds {
        dfa: Dfa,
        starts: Address,
        covered: Address,
    }
}

kernels! { regex_first:
    REGEX_FIRST_ROWS(Tagged, TextColumn, MatchCounts, LongRows);
    REGEX_FIRST_PACK(Ranked, u32, FirstMatches, FirstMatches, Address);
}

kernels! { regex_marks:
    REGEX_MARKS_ROWS(Bounds, TextColumn, MatchCounts, LongRows);
    REGEX_MARKS_STARTS(Bounds, u32);
}

impl FirstMatches {
    fn new(stream: &mut Stream, count: u32, group_count: u32) -> GpuResult<Self> {
        let mut held = |words| stream.words(words).map(|buffer| stream.hold(buffer));
        let groups = held(2 * count * group_count)?;
        Ok(Self { starts: held(count)?, ends: held(count)?, groups, group_count })
    }
}

fn has_short_rows(column: TextColumn) -> bool {
    column.bytes / column.rows <= MAX_MEAN_ROW_BYTES
}

/// The first match of each row, with these groups. `None` if it must be found the general way.
pub(super) fn find_first(
    stream: &mut Stream,
    search: &Search,
    groups: &[usize],
    column: TextColumn,
) -> GpuResult<Option<Found>> {
    // Rows with no match get room for the groups too, which is kept to four times their weight.
    let (words, rows) = (2 * column.rows as usize * groups.len(), column.rows as usize);
    let fits =
        has_short_rows(column) && words <= weight(column.bytes as usize, rows).min(MAX_PART_BYTES);
    let automata = search.pattern.automata();
    let Some(tagged) = fits.then(|| automata.tagged(!groups.is_empty())).flatten() else {
        return Ok(None);
    };
    let by_row = FirstMatches::new(stream, column.rows, groups.len() as u32)?;
    let wanted = Vec::from_iter(groups.iter().map(|number| *number as u32));
    let job = Tagged {
        dfa: Dfa::new(stream, &tagged.table)?,
        first_open: tagged.first_open,
        outcome_at: tagged.outcome_at,
        wanted: stream.constant(wanted.to_byte_slice())?,
        out: by_row,
    };
    let grid = Grid::looping(column.rows).sharing(tagged.shared_bytes);
    let (Counted { values, undecided, .. }, totals, long_rows) =
        Counted::new(stream, column, Wanted::Bits, CUT)?;
    stream.launch(REGEX_FIRST_ROWS, grid, (job, column, totals, long_rows))?;
    let matched = RankedBits::new(stream, values, column.rows)?;
    let report = stream.wait()?;
    if report.flag != 0 {
        return Ok(None);
    }
    let packed = match report.total {
        all if all == column.rows => by_row,
        some => FirstMatches::new(stream, some, by_row.group_count)?,
    };
    let first = stream.words(column.rows + 1)?;
    let arguments = (matched.ranked(), column.rows, by_row, packed, first.address());
    stream.launch(REGEX_FIRST_PACK, Grid::threads(column.rows + 1), arguments)?;
    Ok(Some(Found::of_first_matches(packed, report.total, first, undecided)))
}

/// A bit for each byte at which a match starts, and for each that one covers. They are of no use if
/// the next report has its flag set, for a long row or a null one that holds bytes. `None` if the
/// matches must be found the general way.
pub(crate) fn mark(
    stream: &mut Stream,
    search: &Search,
    column: TextColumn,
    flag: Flag,
) -> GpuResult<Option<[Buffer; 2]>> {
    let (automata, has_dfas) =
        (search.pattern.automata(), matches!(search.strategy(), Some(Strategy::Dfa { .. })));
    // An anchored pattern has one match a row at most, and those are quicker to list.
    let fits = has_dfas && has_short_rows(column) && !automata.is_anchored();
    let table = fits.then(|| automata.bounds()).flatten();
    let Some(table) = table else { return Ok(None) };
    let bits = [stream.zeroed_bits(column.bytes + 1)?, stream.zeroed_bits(column.bytes + 1)?];
    let (dfa, [starts, covered]) = (Dfa::new(stream, table)?, bits.each_ref().map(Buffer::address));
    let (_, totals, long_rows) = Counted::new(stream, column, Wanted::Bits, CUT)?;
    let (job, grid) = (Bounds { dfa, starts, covered }, Grid::looping(column.rows));
    stream.launch(
        REGEX_MARKS_ROWS,
        grid.sharing(dfa.shared_bytes),
        (job, column, totals, long_rows),
    )?;
    let words = column.bytes / 32 + 1;
    stream.launch(REGEX_MARKS_STARTS, Grid::threads(words.div_ceil(OFFSETS)), (job, words))?;
    if column.validity != Address::NULL {
        runs::break_at_rows(stream, column, &bits, flag)?;
    }
    Ok(Some(bits))
}
