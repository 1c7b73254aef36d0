//! The short way to count, replace, split at or extract every match, from bits that mark them. It
//! serves a needle, a class of characters or its runs, and for replacing and splitting also a pattern
//! that one pass can mark. Each function gives `None` for a call that must go the general way.

use crate::column::masks::Logic;
use crate::functions::list::gpu::rank_offsets;
use crate::functions::slices::gpu::differences;
use crate::gpu::GpuResult;
use crate::gpu::column::{Part, TextColumn, Values, padded};
use crate::gpu::matching::{occurrences, one_pass, runs};
use crate::gpu::memory::{Address, Buffer};
use crate::gpu::primitives::gather::{addressable, text_size};
use crate::gpu::primitives::masks::{Ranked, RankedBits, combine_bits};
use crate::gpu::primitives::{Flag, offsets_grid};
use crate::gpu::stream::{BLOCK, Grid, MAX_SHARED_BYTES, Stream, WARPS, kernels, mirror};
use crate::pattern::plan::{Plan, Search};
use crate::pattern::{Literal, Runs};

const MAX_NEEDLE_BYTES: usize = 32;
const STRETCH: usize = 1024;
const SHARE: u32 = 32 * (BLOCK - 2);
const ROW_WORK: u32 = 4;
/// Shorter rows are counted as quickly by a thread each.
const MIN_COUNTED_ROW_BYTES: u32 = 512;

mirror! {
    struct Substitution {
        hits: Ranked,
        runs: Ranked,
        replacement: Address,
        removed: u32,
        added: u32,
    }

    struct Lists {
        valid: Ranked,
        offsets: Address,
        item_offsets: Address,
    }
}

kernels! { substitute:
    SUBSTITUTE_CLIP(TextColumn, Address, u32, Flag);
    SUBSTITUTE_COPY(TextColumn, Substitution, u32, Address);
    SUBSTITUTE_OFFSETS(TextColumn, Substitution, Address);
    SUBSTITUTE_SHARES(TextColumn, Address, u32);
    SUBSTITUTE_ITEMS(TextColumn, Substitution, Lists, Address);
    SUBSTITUTE_MATCHES(TextColumn, Substitution, Address);
}

/// The matches, and what is to become of them.
struct Marked {
    job: Substitution,
    count: u32,
    /// The bytes of all matches.
    removed: u32,
    /// Whether a null row holds bytes.
    has_junk: bool,
    /// The shared bytes of a warp.
    room: u32,
    /// What `job` points into.
    _marks: (RankedBits, Option<RankedBits>),
}

pub(super) fn replace(
    stream: &mut Stream,
    plan: &Plan,
    replacement: &str,
    input: &Part,
) -> GpuResult<Option<Part>> {
    let column = input.text();
    // What lies under nulls is replaced too, so it must not grow.
    let fits = |marked: &Marked| !marked.has_junk || marked.job.added <= marked.job.removed;
    let Some(marked) = Marked::new(stream, plan, replacement, column)?.filter(fits) else {
        return Ok(None);
    };
    if marked.count == 0 {
        return Ok(Some(input.clone()));
    }
    let (text, bytes) = marked.copy(stream, column)?;
    let offsets = stream.words(column.rows + 1)?;
    stream.launch(
        SUBSTITUTE_OFFSETS,
        offsets_grid(column),
        (column, marked.job, offsets.address()),
    )?;
    Ok(Some(input.with_values(Values::Text { text, offsets, bytes })))
}

pub(super) fn split(stream: &mut Stream, plan: &Plan, input: &Part) -> GpuResult<Option<Part>> {
    let column = input.text();
    let marked = Marked::new(stream, plan, "", column)?;
    let Some(marked) = marked.filter(|marked| !marked.has_junk) else { return Ok(None) };
    let (mut valid, mut valid_rows) = (Ranked::default(), column.rows);
    if let Some(validity) = &input.validity {
        let ranked = RankedBits::new(stream, validity.clone(), column.rows)?;
        (valid, valid_rows) = (ranked.ranked(), stream.wait()?.total);
    }
    let count = addressable(u64::from(marked.count) + u64::from(valid_rows))?;
    let (offsets, item_offsets) = (stream.words(column.rows + 1)?, stream.words(count + 1)?);
    let lists = Lists { valid, offsets: offsets.address(), item_offsets: item_offsets.address() };

    let (text, bytes) = marked.copy(stream, column)?;
    let blocks = (column.bytes + ROW_WORK * column.rows).div_ceil(SHARE);
    let shares = stream.words(2 * (blocks + 1))?.address();
    stream.launch(SUBSTITUTE_SHARES, Grid::threads(blocks + 1), (column, shares, blocks + 1))?;
    stream.launch(SUBSTITUTE_ITEMS, Grid::blocks(blocks), (column, marked.job, lists, shares))?;
    let values = Values::Text { text, offsets: item_offsets, bytes };
    let items = Box::new(Part { rows: count, validity: None, values });
    Ok(Some(input.with_values(Values::Lists { offsets, items })))
}

pub(super) fn extract_all(
    stream: &mut Stream,
    runs: &Runs,
    input: &Part,
) -> GpuResult<Option<Part>> {
    let (column, flag) = (input.text(), Flag::new(stream)?);
    let [starts, covered] = runs::mark(stream, runs, column, flag)?;
    let gaps = combine_bits(stream, Logic::Not, &covered, &covered, column.bytes + 1)?;
    let Some(marked) = Marked::of_bits(stream, [starts, gaps], "", column)? else {
        return Ok(None);
    };
    let ((text, bytes), item_offsets) =
        (marked.copy(stream, column)?, stream.words(marked.count + 1)?);
    let arguments = (column, marked.job, item_offsets.address());
    stream.launch(SUBSTITUTE_MATCHES, Grid::threads(column.bytes / 32 + 1), arguments)?;
    let offsets = rank_offsets(stream, column.offsets, column.rows, marked.job.hits)?;
    let values = Values::Text { text, offsets: item_offsets, bytes };
    let items = Box::new(Part { rows: marked.count, validity: None, values });
    Ok(Some(input.with_values(Values::Lists { offsets, items })))
}

/// However long a row is, this waits for nothing.
pub(super) fn count(stream: &mut Stream, plan: &Plan, input: &Part) -> GpuResult<Option<Part>> {
    let column = input.text();
    if column.bytes / column.rows < MIN_COUNTED_ROW_BYTES {
        return Ok(None);
    }
    // What lies under a null counts only for that row.
    let flag = Flag::unread(stream)?;
    let starts = match plan {
        Plan::Literal(Literal { text, .. }) if is_plain(text) => {
            mark_needle(stream, text, column, flag)?
        }
        Plan::Automata(search) if let Some(runs) = search.pattern.runs() => {
            let [starts, _] = runs::mark(stream, runs, column, flag)?;
            starts
        }
        _ => return Ok(None),
    };
    let starts = RankedBits::new(stream, starts, column.bytes)?;
    let sums = rank_offsets(stream, column.offsets, column.rows, starts.ranked())?;
    Ok(Some(input.with_counts(differences(stream, &sums, column.rows)?)))
}

/// Whether every occurrence of the needle counts, and the kernels can mark what it covers.
fn is_plain(needle: &str) -> bool {
    needle.len() <= MAX_NEEDLE_BYTES && !occurrences::can_overlap(needle.as_bytes())
}

/// A bit for each occurrence that lies within a row. Sets `flag` if a null row holds bytes.
fn mark_needle(
    stream: &mut Stream,
    needle: &str,
    column: TextColumn,
    flag: Flag,
) -> GpuResult<Buffer> {
    let bits = occurrences::mark(stream, needle, column)?;
    if needle.len() > 1 || column.validity != Address::NULL {
        let arguments = (column, bits.address(), needle.len() as u32, flag);
        stream.launch(SUBSTITUTE_CLIP, Grid::threads(column.rows), arguments)?;
    }
    Ok(bits)
}

/// The shared bytes that a warp needs, if a block has them.
fn room(shortest_match: usize, added: usize) -> Option<u32> {
    // A stretch may start anywhere in sixteen bytes, and its last hit may lie mostly past it.
    let gained = STRETCH.div_ceil(shortest_match) * added.saturating_sub(shortest_match);
    let room = (STRETCH + gained + shortest_match + 16).next_multiple_of(16);
    (added <= u8::MAX.into() && room <= (MAX_SHARED_BYTES / WARPS) as usize).then_some(room as u32)
}

impl Marked {
    fn new(
        stream: &mut Stream,
        plan: &Plan,
        replacement: &str,
        column: TextColumn,
    ) -> GpuResult<Option<Self>> {
        match plan {
            Plan::Literal(Literal { text: needle, .. }) => {
                Self::of_needle(stream, needle, replacement, column)
            }
            Plan::Automata(search) => Self::of_pattern(stream, search, replacement, column),
        }
    }

    fn of_pattern(
        stream: &mut Stream,
        search: &Search,
        replacement: &str,
        column: TextColumn,
    ) -> GpuResult<Option<Self>> {
        if room(1, replacement.len()).is_none() {
            return Ok(None);
        }
        let flag = Flag::new(stream)?;
        let marks = match search.pattern.runs() {
            Some(runs) => Some(runs::mark(stream, runs, column, flag)?),
            None => one_pass::mark(stream, search, column, flag)?,
        };
        let Some(marks) = marks else { return Ok(None) };
        Self::of_bits(stream, marks, replacement, column)
    }

    /// From the bits at which a match starts, and those of the bytes that go.
    fn of_bits(
        stream: &mut Stream,
        [starts, covered]: [Buffer; 2],
        replacement: &str,
        column: TextColumn,
    ) -> GpuResult<Option<Self>> {
        let Some(room) = room(1, replacement.len()) else { return Ok(None) };
        let hits = RankedBits::new(stream, starts, column.bytes)?;
        let report = stream.wait()?;
        if report.flag != 0 {
            return Ok(None);
        }
        let covered = RankedBits::new(stream, covered, column.bytes)?;
        let removed = stream.wait()?.total;
        let job = Substitution {
            hits: hits.ranked(),
            runs: covered.ranked(),
            replacement: stream.constant(replacement.as_bytes())?,
            removed: 0,
            added: replacement.len() as u32,
        };
        let _marks = (hits, Some(covered));
        Ok(Some(Self { job, count: report.total, removed, has_junk: false, room, _marks }))
    }

    fn of_needle(
        stream: &mut Stream,
        needle: &str,
        replacement: &str,
        column: TextColumn,
    ) -> GpuResult<Option<Self>> {
        let (removed, added) = (needle.len(), replacement.len());
        let Some(room) = room(removed, added).filter(|_| is_plain(needle)) else { return Ok(None) };
        let replacement = stream.constant(replacement.as_bytes())?;
        let (removed, added) = (removed as u32, added as u32);
        let flag = Flag::new(stream)?;
        let bits = mark_needle(stream, needle, column, flag)?;
        let hits = RankedBits::new(stream, bits, column.bytes)?;
        let report = stream.wait()?;
        Ok(Some(Self {
            job: Substitution {
                hits: hits.ranked(),
                runs: Ranked::default(),
                replacement,
                removed,
                added,
            },
            count: report.total,
            removed: report.total * removed,
            has_junk: report.flag != 0,
            room,
            _marks: (hits, None),
        }))
    }

    /// Queues the new text, and gives its size.
    fn copy(&self, stream: &mut Stream, column: TextColumn) -> GpuResult<(Buffer, u32)> {
        let kept = u64::from(column.bytes - self.removed);
        let bytes = text_size(kept + u64::from(self.count) * u64::from(self.job.added))?;
        let text = stream.bytes(padded(bytes as usize))?;
        let warps = column.bytes / STRETCH as u32 + 1;
        let grid = Grid::threads(warps * 32).sharing(self.room * WARPS);
        stream.launch(SUBSTITUTE_COPY, grid, (column, self.job, self.room, text.address()))?;
        Ok((text, bytes))
    }
}

#[cfg(test)]
simulated_driver::same_in_cuda! { "substitute.cu": STRETCH, SHARE, ROW_WORK; }
