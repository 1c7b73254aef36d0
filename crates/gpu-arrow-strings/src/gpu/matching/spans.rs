//! Every match of a needle or a pattern: how many, where, and with which groups.

use std::collections::BTreeSet;

use arrow_buffer::ToByteSlice;

use super::occurrences::{hit_scanner, mark, mark_last};
use super::one_pass::{FirstMatches, find_first};
use super::regex::{self, Dfa};
use super::rows::{Scanner, Wanted};
use super::{paths, words};
use crate::column::masks::Logic;
use crate::gpu::GpuResult;
use crate::gpu::column::{Part, TextColumn};
use crate::gpu::memory::{Address, Buffer};
use crate::gpu::primitives::gather::addressable;
use crate::gpu::primitives::masks::combine_bits;
use crate::gpu::primitives::{Outcome, Undecided};
use crate::gpu::stream::{Argument, Grid, Stream, kernels, mirror};
use crate::pattern::automaton::{Automata, GroupTable, Strategy};
use crate::pattern::plan::{Plan, Search};
use crate::pattern::{Literal, Pattern};

/// No place, or no group.
pub(crate) const NONE: u32 = u32::MAX;
/// A longer match goes to a warp, as in `regex_groups.cu`.
const MAX_THREAD_BYTES: u32 = 2048;

/// What a caller needs to know of the matches.
pub(crate) struct Request<'a> {
    /// The most to find in one row.
    pub max: usize,
    /// Whether an empty match closes each row.
    pub row_ends: bool,
    /// The groups whose ranges are kept, in this order. The whole match is not among them.
    pub groups: &'a [usize],
}

mirror! {
    #[derive(Default)]
    pub(crate) struct Spans {
        first: Address,
        starts: Address,
        pub ends: Address,
        rows: Address,
        pub groups: Address,
        pub count: u32,
        length: u32,
        group_count: u32,
    }
}

impl Spans {
    /// For a kernel that reads only these.
    pub(crate) fn of_groups(groups: Address) -> Self {
        Self { groups, ..Self::default() }
    }

    pub(crate) fn make_room_for_groups(&mut self, stream: &mut Stream) -> GpuResult<()> {
        let ranges = addressable(u64::from(self.count) * u64::from(self.group_count))?;
        self.groups = stream.bytes(ranges as usize * 8).map(|buffer| stream.hold(buffer))?;
        Ok(())
    }
}

pub(crate) struct Found {
    pub spans: Spans,
    /// Each row's first match.
    pub first: Buffer,
    pub undecided: Buffer,
    has_long_rows: bool,
}

impl Found {
    /// The spans do not say in which rows they lie, which only a split asks.
    pub(super) fn of_first_matches(
        FirstMatches { starts, ends, groups, group_count }: FirstMatches,
        count: u32,
        first: Buffer,
        undecided: Buffer,
    ) -> Self {
        let spans = Spans {
            first: first.address(),
            starts,
            ends,
            groups,
            count,
            group_count,
            ..Spans::default()
        };
        Self { spans, first, undecided, has_long_rows: false }
    }
}

mirror! {
    struct Groups {
        words: Address,
        places: Address,
        columns: u32,
        saves_at: u32,
    }

    #[derive(Default)]
    struct LongMatches {
        count: Address,
        list: Address,
    }
}

kernels! { regex_groups:
    REGEX_GROUPS_FIRST_OF(Spans, Address, Address, u32, Address);
    REGEX_GROUPS_STARTS(Dfa, TextColumn, Spans, u32, Address, LongMatches);
    REGEX_GROUPS_LONG_STARTS(Dfa, TextColumn, Spans, Address, LongMatches, Undecided);
    REGEX_GROUPS_WALK(Dfa, TextColumn, Spans, Groups, Address, Address, LongMatches);
    REGEX_GROUPS_LONG_WALK(Dfa, TextColumn, Spans, Groups, Address, Address, LongMatches);
}

pub(crate) fn count(stream: &mut Stream, plan: &Plan, input: &Part) -> GpuResult<Outcome> {
    match plan {
        Plan::Literal(Literal { text, .. }) => {
            let hits = mark(stream, text, input.text())?;
            hit_scanner(text.as_bytes(), hits.address()).answer(stream, input, Wanted::Counts)
        }
        Plan::Automata(search) => regex::answer(stream, search, input),
    }
}

pub(crate) fn find(
    stream: &mut Stream,
    plan: &Plan,
    request: &Request,
    column: TextColumn,
) -> GpuResult<Found> {
    match plan {
        Plan::Automata(search) => find_pattern(stream, search, request, column),
        Plan::Literal(Literal { text, .. }) => {
            let hits = mark(stream, text, column)?;
            let scanner = hit_scanner(text.as_bytes(), hits.address());
            find_ends(stream, &scanner, request, Some(text.len()), column)
        }
    }
}

/// The last occurrences of a needle that do not overlap, in ascending order.
pub(crate) fn find_from_end(
    stream: &mut Stream,
    needle: &str,
    request: &Request,
    column: TextColumn,
) -> GpuResult<Found> {
    let (hits, gave_up) = mark_last(stream, needle, request.max, column)?;
    let scanner = hit_scanner(needle.as_bytes(), hits.address());
    let found = find_ends(stream, &scanner, request, Some(needle.len()), column)?;
    let undecided = combine_bits(stream, Logic::Or, &found.undecided, &gave_up, column.rows)?;
    Ok(Found { undecided, ..found })
}

pub(crate) fn find_pattern(
    stream: &mut Stream,
    search: &Search,
    request: &Request,
    column: TextColumn,
) -> GpuResult<Found> {
    let members = |number: &usize| search.pattern.groups().members(*number);
    if request.groups.iter().all(|number| members(number).len() == 1) {
        return find_numbered(stream, search, request, column);
    }
    let all = BTreeSet::from_iter(request.groups.iter().flat_map(members).copied());
    let all = Vec::from_iter(all);
    let mut found = find_numbered(stream, search, &Request { groups: &all, ..*request }, column)?;
    let (mut starts, mut places) = (vec![0], Vec::new());
    for number in request.groups {
        places.extend(
            members(number).iter().map(|it| all.partition_point(|other| other < it) as u32),
        );
        starts.push(places.len() as u32);
    }
    let (each, spans) = (found.spans, &mut found.spans);
    spans.group_count = request.groups.len() as u32;
    spans.make_room_for_groups(stream)?;
    let (starts, places) =
        (stream.constant(starts.to_byte_slice())?, stream.constant(places.to_byte_slice())?);
    let arguments = (each, starts, places, spans.group_count, spans.groups);
    stream.launch(REGEX_GROUPS_FIRST_OF, Grid::threads(spans.count), arguments)?;
    Ok(found)
}

/// As [`find_pattern`], where no number stands for several groups of one name.
fn find_numbered(
    stream: &mut Stream,
    search: &Search,
    request: &Request,
    column: TextColumn,
) -> GpuResult<Found> {
    let (pattern, automata) = (&search.pattern, search.pattern.automata());
    match regex::strategy(search)? {
        Strategy::Words(all) => {
            let scanner = words::scanner(stream, all, false, column)?;
            words::find(stream, &scanner, request, Address::NULL, column)
        }
        Strategy::Backtrack { filter, paths } => {
            let scanner = paths::scanner(stream, filter, paths, true, column)?;
            let mut found = find_ends(stream, &scanner, request, None, column)?;
            found.spans.make_room_for_groups(stream)?;
            let places = slot_places(stream, pattern, request)?;
            paths::follow(stream, &scanner, places, &mut found, column)?;
            Ok(found)
        }
        Strategy::Dfa { forward, backward, groups } => {
            let wants_one = request.max == 1 || (request.max > 1 && automata.is_anchored());
            if wants_one
                && !request.row_ends
                && let Some(found) = find_first(stream, search, request.groups, column)?
            {
                return Ok(found);
            }
            let scanner = Dfa::new(stream, forward)?.end_scanner(stream, column)?;
            let mut found = find_ends(stream, &scanner, request, automata.match_length(), column)?;
            let Some(backward) = backward.filter(|_| found.spans.count > 0) else {
                return Ok(found);
            };
            let dfa = Dfa::new(stream, backward)?;
            find_starts(stream, automata, dfa, &mut found, column)?;
            if let Some(table) = groups {
                found.spans.make_room_for_groups(stream)?;
                let places = slot_places(stream, pattern, request)?;
                find_groups(stream, dfa, table, places, &found, column)?;
            }
            Ok(found)
        }
    }
}

/// For each slot of the pattern, its place among those of a match.
fn slot_places(stream: &mut Stream, pattern: &Pattern, request: &Request) -> GpuResult<Address> {
    let mut places = vec![NONE; 2 * pattern.groups().len()];
    for (place, group) in (0..).step_by(2).zip(request.groups) {
        places[2 * group..][..2].copy_from_slice(&[place, place + 1]);
    }
    stream.constant(places.to_byte_slice())
}

impl LongMatches {
    /// With the grid of the warps that take them, which is empty if no row is long.
    fn new(stream: &mut Stream, found: &Found, column: TextColumn) -> GpuResult<(Self, Grid)> {
        if !found.has_long_rows {
            return Ok((Self::default(), Grid::blocks(0)));
        }
        let most = found.spans.count.min(column.bytes / MAX_THREAD_BYTES);
        let list = Self { count: stream.counters(1)?, list: stream.words(most)?.address() };
        Ok((list, Grid::looping(32 * most)))
    }
}

fn find_starts(
    stream: &mut Stream,
    automata: &Automata,
    dfa: Dfa,
    found: &mut Found,
    column: TextColumn,
) -> GpuResult<()> {
    if automata.match_length().is_some() {
        return Ok(());
    }
    let starts = stream.words(found.spans.count).map(|buffer| stream.hold(buffer))?;
    let (long, warps) = LongMatches::new(stream, found, column)?;
    let grid = Grid::looping(found.spans.count).sharing(dfa.shared_bytes);
    let arguments = (dfa, column, found.spans, automata.is_anchored().into(), starts, long);
    stream.launch(REGEX_GROUPS_STARTS, grid, arguments)?;
    let undecided = Undecided::new(stream, Some(&found.undecided));
    let arguments = (dfa, column, found.spans, starts, long, undecided);
    stream.launch(REGEX_GROUPS_LONG_STARTS, warps.sharing(dfa.shared_bytes), arguments)?;
    found.spans.starts = starts;
    Ok(())
}

fn find_groups(
    stream: &mut Stream,
    dfa: Dfa,
    table: &GroupTable,
    places: Address,
    found: &Found,
    column: TextColumn,
) -> GpuResult<()> {
    let (words, spans) = (stream.blob(&table.blob)?, found.spans);
    let table = Groups { words, places, columns: table.columns, saves_at: table.saves_at };
    let steps = (column.bytes / 16) as usize + spans.count as usize + 1;
    let trail = stream.bytes(steps * 2)?.address();
    let (long, warps) = LongMatches::new(stream, found, column)?;
    let arguments = (dfa, column, spans, table, trail, spans.groups, long);
    stream.launch(
        REGEX_GROUPS_WALK,
        Grid::looping(spans.count).sharing(dfa.shared_bytes),
        arguments,
    )?;
    stream.launch(REGEX_GROUPS_LONG_WALK, warps.sharing(dfa.shared_bytes), arguments)
}

/// `length` is that of every match, if they have but one. A scanner may give starts for ends.
pub(crate) fn find_ends<A: Argument>(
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
    let has_long_rows = counted.has_long_rows();
    Ok(Found { spans, first: counted.values, undecided: counted.undecided, has_long_rows })
}

#[cfg(test)]
simulated_driver::same_in_cuda! { "regex_groups.cu": NONE, MAX_THREAD_BYTES; }
