//! Every match of a needle or a pattern: how many, where, and with which groups.

use arrow_buffer::ToByteSlice;

use super::gather::addressable;
use super::occurrences::{hit_scanner, mark};
use super::regex::{self, Dfa};
use super::rows::{Scanner, Wanted};
use super::{OpenRows, Outcome, Undecided};
use crate::gpu::column::{Part, TextColumn};
use crate::gpu::interface::GpuResult;
use crate::gpu::memory::{Address, Buffer};
use crate::gpu::stream::{Argument, Grid, Stream, kernels, mirror};
use crate::parameters::Finder;
use crate::pattern::Pattern;
use crate::pattern::automaton::{GroupTable, Table};

/// No place, or no group.
pub(super) const NONE: u32 = u32::MAX;

/// What a caller needs to know of the matches.
pub(super) struct Request<'a> {
    /// The most to find in one row.
    pub max: usize,
    /// Whether an empty match closes each row.
    pub row_ends: bool,
    /// The groups whose ranges are kept, in this order. The whole match is not among them.
    pub groups: &'a [usize],
}

mirror! {
    pub(super) struct Spans {
        first: Address,
        starts: Address,
        ends: Address,
        rows: Address,
        groups: Address,
        pub count: u32,
        length: u32,
        group_count: u32,
    }
}

pub(super) struct Found {
    pub spans: Spans,
    /// Each row's first match.
    pub first: Buffer,
    pub undecided: OpenRows,
}

mirror! {
    struct Groups {
        words: Address,
        places: Address,
        columns: u32,
        saves_at: u32,
    }
}

kernels! { regex_groups:
    REGEX_GROUPS_STARTS(Dfa, TextColumn, Spans, u32, Address, Undecided);
    REGEX_GROUPS_WALK(Dfa, TextColumn, Spans, Groups, Address, Address);
}

pub(crate) fn count(stream: &mut Stream, finder: &Finder, input: &Part) -> GpuResult<Outcome> {
    let column = input.text();
    let counted = match finder {
        Finder::Needle(needle) => {
            let hits = mark(stream, needle, column)?;
            hit_scanner(needle.as_bytes(), hits.address()).count(stream, column, Wanted::Counts)?
        }
        Finder::Pattern(pattern) => {
            let Some(ends) = pattern.automata().ends() else {
                let undecided = Some(regex::filter(stream, pattern, column)?);
                let data = stream.filled(0, column.rows as usize * 4)?;
                let part = input.with_counts(data);
                return Ok(Outcome { part, undecided });
            };
            Dfa::new(stream, ends)?.end_scanner(column).count(stream, column, Wanted::Counts)?
        }
    };
    Ok(Outcome {
        part: input.with_counts(counted.values),
        undecided: Some(OpenRows::at_work_limit(counted.undecided)),
    })
}

pub(super) fn find(
    stream: &mut Stream,
    finder: &Finder,
    request: &Request,
    column: TextColumn,
) -> GpuResult<Found> {
    match finder {
        Finder::Pattern(pattern) => find_pattern(stream, pattern, request, column),
        Finder::Needle(needle) => {
            let hits = mark(stream, needle, column)?;
            let scanner = hit_scanner(needle.as_bytes(), hits.address());
            find_ends(stream, &scanner, request, Some(needle.len()), column)
        }
    }
}

pub(super) fn find_pattern(
    stream: &mut Stream,
    pattern: &Pattern,
    request: &Request,
    column: TextColumn,
) -> GpuResult<Found> {
    let automata = pattern.automata();
    let length = automata.match_length();
    let tables = || -> Option<(&Table, Option<&Table>, Option<&GroupTable>)> {
        let ends = automata.ends()?;
        Some(match (request.groups, length) {
            ([], Some(_)) => (ends, None, None),
            ([], None) => (ends, Some(automata.starts()?), None),
            _ => (ends, Some(automata.starts()?), Some(automata.groups()?)),
        })
    };
    let Some((ends, backward, groups)) = tables() else {
        // The rows that cannot match are answered as such, and the CPU takes the others.
        let undecided = regex::filter(stream, pattern, column)?;
        let nothing = Request { max: 0, ..*request };
        let found =
            find_ends(stream, &hit_scanner(b" ", Address::NULL), &nothing, Some(1), column)?;
        return Ok(Found { undecided, ..found });
    };
    let scanner = Dfa::new(stream, ends)?.end_scanner(column);
    let mut found = find_ends(stream, &scanner, request, length, column)?;
    let Some(backward) = backward.filter(|_| found.spans.count > 0) else { return Ok(found) };

    let dfa = Dfa::new(stream, backward)?;
    let grid = Grid::looping(found.spans.count).sharing(dfa.shared_bytes);
    if length.is_none() {
        let starts = stream.words(found.spans.count).map(|buffer| stream.hold(buffer))?;
        let anchored = u32::from(automata.is_anchored());
        let undecided = Undecided::new(stream, Some(&found.undecided.bits));
        let arguments = (dfa, column, found.spans, anchored, starts, undecided);
        stream.launch(REGEX_GROUPS_STARTS, grid, arguments)?;
        found.spans.starts = starts;
    }
    if let Some(table) = groups {
        let mut places = vec![NONE; 2 * pattern.searcher().groups()];
        for (place, group) in (0..).step_by(2).zip(request.groups) {
            places[2 * group..][..2].copy_from_slice(&[place, place + 1]);
        }
        let table = Groups {
            words: stream.blob(&table.blob)?,
            places: stream.constant(places.to_byte_slice())?,
            columns: table.columns,
            saves_at: table.saves_at,
        };
        let ranges = addressable(u64::from(found.spans.count) * request.groups.len() as u64)?;
        let ranges = stream.bytes(ranges as usize * 8).map(|buffer| stream.hold(buffer))?;
        let steps = (column.bytes / 16) as usize + found.spans.count as usize + 1;
        let trail = stream.bytes(steps * 2)?.address();
        stream.launch(REGEX_GROUPS_WALK, grid, (dfa, column, found.spans, table, trail, ranges))?;
        found.spans.groups = ranges;
    }
    Ok(found)
}

/// `length` is that of every match, if they have but one.
fn find_ends<A: Argument>(
    stream: &mut Stream,
    scanner: &Scanner<A>,
    request: &Request,
    length: Option<usize>,
    column: TextColumn,
) -> GpuResult<Found> {
    let max = request.max.try_into().unwrap_or(u32::MAX);
    let counted =
        scanner.count(stream, column, Wanted::Sums { max, row_ends: request.row_ends })?;
    let count = addressable(counted.total.into())?;
    let ends = stream.words(count).map(|buffer| stream.hold(buffer))?;
    let needs_rows = request.row_ends || length.is_none() || !request.groups.is_empty();
    let rows = needs_rows.then(|| stream.words(count)).transpose()?;
    let spans = Spans {
        first: counted.values.address(),
        starts: ends,
        ends,
        rows: rows.map_or(Address::NULL, |buffer| stream.hold(buffer)),
        groups: Address::NULL,
        count,
        length: length.unwrap_or(0) as u32,
        group_count: request.groups.len() as u32,
    };
    scanner.store(stream, column, &counted, spans.ends, spans.rows)?;
    let undecided = OpenRows::at_work_limit(counted.undecided);
    Ok(Found { spans, first: counted.values, undecided })
}
