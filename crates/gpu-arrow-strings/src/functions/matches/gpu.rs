//! Replace, split and extract: find the spans, lay out the pieces, gather the bytes.

use arrow_buffer::ToByteSlice;

use super::substitute;
use crate::gpu::column::{Part, TextColumn, Values};
use crate::gpu::matching::occurrences;
use crate::gpu::matching::spans::{self, Found, NONE, Request, Spans};
use crate::gpu::memory::{Address, Buffer};
use crate::gpu::primitives::Outcome;
use crate::gpu::primitives::gather::{FROM_CONSTANTS, Placement, Ranges, Scan, addressable};
use crate::gpu::stream::{Grid, Kernel, Stream, kernels};
use crate::gpu::{GpuError, GpuResult};
use crate::pattern::plan::{Plan, Search};
use crate::pattern::{Piece, RegexUse, Template};
use crate::reason::CpuReason;

/// In place of a template piece's length: it is a group.
pub(crate) const GROUP: u32 = NONE;

kernels! { edit:
    EDIT_REPLACE_PIECES(Scan, Address, Spans, u32, Address, u32);
    EDIT_REPLACE_OFFSETS(TextColumn, Spans, Address, u32, Address);
    EDIT_SPLIT_PIECES(Scan, Address, Spans, TextColumn);
    EDIT_PART_RANGES(Ranges, Spans, TextColumn, i64, Address);
    EDIT_GROUP_PIECES(Scan, Address, Spans, u32, Address);
    EDIT_EXTRACT_PIECES(Scan, Address, Spans, u32, Address);
    EDIT_CAPTURES_PIECES(Scan, Address, Spans, Address);
    EDIT_CAPTURES_LISTS(Spans, u32, Address, Address);
}

pub(crate) fn count(stream: &mut Stream, plan: &Plan, input: &Part) -> GpuResult<Outcome> {
    match substitute::count(stream, plan, input)? {
        Some(part) => Ok(part.into()),
        None => spans::count(stream, plan, input),
    }
}

pub(crate) fn replace(
    stream: &mut Stream,
    plan: &Plan,
    template: &Template,
    max: usize,
    input: &Part,
) -> GpuResult<Outcome> {
    if let (usize::MAX, Some(fixed)) = (max, template.as_fixed())
        && let Some(part) = substitute::replace(stream, plan, fixed, input)?
    {
        return Ok(Outcome { part, undecided: None });
    }
    let (column, groups) = (input.text(), template.groups());
    addressable(template.text.len() as u64)?;
    let describe = |piece: &Piece| match piece {
        Piece::Text(range) => [FROM_CONSTANTS | range.start as u32, range.len() as u32],
        Piece::Group(group) => [groups.binary_search(group).map_or(NONE, |at| at as u32), GROUP],
    };
    let pieces: Vec<u32> = template.pieces.iter().flat_map(describe).collect();
    let request = Request { max, row_ends: false, groups: &groups };
    let found = spans::find(stream, plan, &request, column)?;
    replace_found(stream, found, &pieces, &template.text, input)
}

/// Puts `pieces` in place of each match. Each is a source and a length, perhaps in `constants`.
pub(crate) fn replace_found(
    stream: &mut Stream,
    found: Found,
    pieces: &[u32],
    constants: &str,
    input: &Part,
) -> GpuResult<Outcome> {
    if found.spans.count == 0 {
        return Ok(Outcome { part: input.clone(), undecided: Some(found.undecided) });
    }
    let (column, stride) = (input.text(), pieces.len() as u32 / 2 + 1);
    let (pieces, constants) =
        (stream.constant(pieces.to_byte_slice())?, stream.constant(constants.as_bytes())?);
    let count = u64::from(found.spans.count) * u64::from(stride) + 1;
    let placed = Placement::new(stream, count, |stream, grid, job, sources| {
        let arguments = (job, sources, found.spans, column.bytes, pieces, stride);
        stream.launch(EDIT_REPLACE_PIECES, grid, arguments)
    })?;
    let text = placed.gather(stream, column.text, constants)?;
    let offsets = stream.words(column.rows + 1)?;
    let arguments = (column, found.spans, placed.targets.address(), stride, offsets.address());
    stream.launch(EDIT_REPLACE_OFFSETS, Grid::threads(column.rows + 1), arguments)?;
    let part = input.with_values(Values::Text { text, offsets, bytes: placed.bytes });
    Ok(Outcome { part, undecided: Some(found.undecided) })
}

pub(crate) fn split(
    stream: &mut Stream,
    plan: &Plan,
    max: usize,
    input: &Part,
) -> GpuResult<Outcome> {
    if max == usize::MAX
        && let Some(part) = substitute::split(stream, plan, input)?
    {
        return Ok(Outcome { part, undecided: None });
    }
    let column = input.text();
    let found = spans::find(stream, plan, &Request { max, row_ends: true, groups: &[] }, column)?;
    split_found(stream, found, input)
}

pub(crate) fn split_from_end(
    stream: &mut Stream,
    separator: &str,
    max: usize,
    input: &Part,
) -> GpuResult<Outcome> {
    let is_symmetric = separator.is_empty() || !occurrences::can_overlap(separator.as_bytes());
    if max == usize::MAX && is_symmetric {
        return split(stream, &Plan::of_needle(separator, RegexUse::Replace), max, input);
    }
    if separator.is_empty() {
        return Err(GpuError::Declined(CpuReason::NoKernel));
    }
    let request = Request { max, row_ends: true, groups: &[] };
    let found = spans::find_from_end(stream, separator, &request, input.text())?;
    split_found(stream, found, input)
}

fn split_found(stream: &mut Stream, found: Found, input: &Part) -> GpuResult<Outcome> {
    let column = input.text();
    let placed = Placement::new(stream, found.spans.count.into(), |stream, grid, job, sources| {
        stream.launch(EDIT_SPLIT_PIECES, grid, (job, sources, found.spans, column))
    })?;
    let items = Box::new(placed.into_strings(stream, None, column)?);
    let part = input.with_values(Values::Lists { offsets: found.first, items });
    Ok(Outcome { part, undecided: Some(found.undecided) })
}

pub(crate) fn split_part(
    stream: &mut Stream,
    plan: &Plan,
    index: i64,
    input: &Part,
) -> GpuResult<Outcome> {
    let (column, max) =
        (input.text(), usize::try_from(index).map_or(usize::MAX, |index| index.saturating_add(1)));
    let found = spans::find(stream, plan, &Request { max, row_ends: true, groups: &[] }, column)?;
    let validity = stream.bits(column.rows)?;
    let placed = Placement::of_ranges(stream, column.rows.into(), |stream, out| {
        let arguments = (out, found.spans, column, index, validity.address());
        stream.launch(EDIT_PART_RANGES, Grid::threads(column.rows), arguments)
    })?;
    let part = placed.into_strings(stream, Some(validity), column)?;
    Ok(Outcome { part, undecided: Some(found.undecided) })
}

pub(crate) fn extract(
    stream: &mut Stream,
    search: &Search,
    group: usize,
    input: &Part,
) -> GpuResult<Outcome> {
    let (found, place) = find_group(stream, search, group, 1, input.text())?;
    let part =
        group_strings(stream, EDIT_EXTRACT_PIECES, input.rows, found.spans, place, input.text())?;
    Ok(Outcome { part, undecided: Some(found.undecided) })
}

pub(crate) fn extract_all(
    stream: &mut Stream,
    search: &Search,
    group: usize,
    input: &Part,
) -> GpuResult<Outcome> {
    if let (0, Some(runs)) = (group, search.pattern.runs())
        && let Some(part) = substitute::extract_all(stream, runs, input)?
    {
        return Ok(part.into());
    }
    let (found, place) = find_group(stream, search, group, usize::MAX, input.text())?;
    let mut items = group_strings(
        stream,
        EDIT_GROUP_PIECES,
        found.spans.count,
        found.spans,
        place,
        input.text(),
    )?;
    // A whole match is never null, and later steps do less for items that have no validity.
    items.validity.take_if(|_| group == 0);
    let part = input.with_values(Values::Lists { offsets: found.first, items: items.into() });
    Ok(Outcome { part, undecided: Some(found.undecided) })
}

pub(crate) fn extract_groups(
    stream: &mut Stream,
    search: &Search,
    groups: &[usize],
    input: &Part,
) -> GpuResult<Outcome> {
    let column = input.text();
    let found =
        spans::find_pattern(stream, search, &Request { max: 1, row_ends: false, groups }, column)?;
    let (_, validity) = matched_rows(stream, found.spans, column.rows)?;
    let field =
        |place| group_strings(stream, EDIT_EXTRACT_PIECES, column.rows, found.spans, place, column);
    let values = Values::Fields((0..groups.len() as u32).map(field).collect::<GpuResult<_>>()?);
    Ok(Outcome {
        part: Part { rows: column.rows, validity: Some(validity), values },
        undecided: Some(found.undecided),
    })
}

/// Up to `max` matches a row, and the place of `group` among their groups.
fn find_group(
    stream: &mut Stream,
    search: &Search,
    group: usize,
    max: usize,
    column: TextColumn,
) -> GpuResult<(Found, u32)> {
    let (groups, place): (&[usize], u32) = if group == 0 { (&[], NONE) } else { (&[group], 0) };
    Ok((
        spans::find_pattern(stream, search, &Request { max, row_ends: false, groups }, column)?,
        place,
    ))
}

/// The group at `place`, for each of the `count` rows or matches that the kernel goes by.
fn group_strings(
    stream: &mut Stream,
    kernel: Kernel<(Scan, Address, Spans, u32, Address)>,
    count: u32,
    spans: Spans,
    place: u32,
    column: TextColumn,
) -> GpuResult<Part> {
    let validity = stream.bits(count)?;
    let placed = Placement::new(stream, count.into(), |stream, grid, job, sources| {
        stream.launch(kernel, grid, (job, sources, spans, place, validity.address()))
    })?;
    placed.into_strings(stream, Some(validity), column)
}

/// The offsets of the lists of each row's groups, and a bit for each row that has a match.
fn matched_rows(stream: &mut Stream, spans: Spans, rows: u32) -> GpuResult<(Buffer, Buffer)> {
    let (offsets, validity) = (stream.words(rows + 1)?, stream.bits(rows)?);
    stream.launch(
        EDIT_CAPTURES_LISTS,
        Grid::threads(rows + 1),
        (spans, rows, offsets.address(), validity.address()),
    )?;
    Ok((offsets, validity))
}

pub(crate) fn captures(stream: &mut Stream, search: &Search, input: &Part) -> GpuResult<Outcome> {
    let column = input.text();
    let groups: Vec<usize> = (1..search.pattern.groups().len()).collect();
    let request = Request { max: 1, row_ends: false, groups: &groups };
    let found = spans::find_pattern(stream, search, &request, column)?;
    let count = addressable(u64::from(found.spans.count) * groups.len() as u64)?;
    let items = Box::new(all_groups(stream, found.spans, count, column)?);
    let (offsets, validity) = matched_rows(stream, found.spans, column.rows)?;
    let values = Values::Lists { offsets, items };
    let part = Part { rows: column.rows, validity: Some(validity), values };
    Ok(Outcome { part, undecided: Some(found.undecided) })
}

/// A string for each of the `count` groups of all matches.
pub(crate) fn all_groups(
    stream: &mut Stream,
    spans: Spans,
    count: u32,
    column: TextColumn,
) -> GpuResult<Part> {
    let took_part = stream.bits(count)?;
    let placed = Placement::new(stream, count.into(), |stream, grid, job, sources| {
        stream.launch(EDIT_CAPTURES_PIECES, grid, (job, sources, spans, took_part.address()))
    })?;
    placed.into_strings(stream, Some(took_part), column)
}

#[cfg(test)]
simulated_driver::same_in_cuda! { "edit.cu": GROUP; }
