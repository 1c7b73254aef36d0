//! Functions of whole lists.

use arrow_schema::DataType;

use crate::functions::arithmetic::gpu::{NumberColumn, fresh_nan};
use crate::functions::slices::gpu::differences;
use crate::gpu::GpuResult;
use crate::gpu::column::{Part, TextColumn, Values};
use crate::gpu::memory::{Address, Buffer};
use crate::gpu::primitives::gather::{Placement, Ranges, addressable};
use crate::gpu::primitives::lists::alike;
use crate::gpu::primitives::masks::{self, Ranked, RankedBits};
use crate::gpu::primitives::take::{self, Picks};
use crate::gpu::primitives::{Flag, Outcome, Undecided};
use crate::gpu::stream::{Grid, Stream, kernels, mirror};

const HEAD_ITEMS: u32 = 256;

mirror! {
    struct NumberLists {
        offsets: Address,
        items: NumberColumn,
        rows: u32,
        item_count: u32,
    }
}

kernels! { lists:
    LISTS_PICK(Address, u32, i64, Address);
    LISTS_RANK_OFFSETS(Address, u32, Ranked, Address);
    LISTS_JOIN_RANGES(Ranges, TextColumn, u32);
    LISTS_JOIN_STARTS(Ranges, Address, u32, Ranked);
    LISTS_SUM_INTEGERS(NumberLists, Address, Address, Flag, Undecided);
    LISTS_SUM_TAILS(NumberLists, Address);
    LISTS_SUM_FLOATS(NumberLists, i64, Address, Undecided);
}

pub(crate) fn element(stream: &mut Stream, index: i64, input: &Part) -> GpuResult<Outcome> {
    let ((offsets, items), list) = (input.lists(), stream.words(input.rows)?);
    stream.launch(
        LISTS_PICK,
        Grid::threads(input.rows),
        (offsets.address(), input.rows, index, list.address()),
    )?;
    let picks = Picks { list: list.address(), count: input.rows, ..Picks::default() };
    take::take(stream, picks, [items, items], true).map(Outcome::from)
}

pub(crate) fn filter(stream: &mut Stream, input: &Part, masks: &Part) -> GpuResult<Outcome> {
    let both = alike(stream, &[input, masks])?;
    let bits = masks::true_bits(stream, both[1].lists().1)?;
    keep_items(stream, &both[0], bits).map(Outcome::from)
}

/// The lists with only the items whose bit is set.
pub(crate) fn keep_items(stream: &mut Stream, input: &Part, bits: Buffer) -> GpuResult<Part> {
    let items = input.lists().1;
    let (kept, listed) = RankedBits::listed(stream, bits, items.rows)?;
    let offsets = rank_offsets(stream, input.lists().0.address(), input.rows, kept.ranked())?;
    let items = take::keep(stream, items, &listed)?.into();
    Ok(input.with_values(Values::Lists { offsets, items }))
}

pub(crate) fn join(stream: &mut Stream, separator: &str, input: &Part) -> GpuResult<Outcome> {
    let (offsets, items) = input.lists();
    let valid =
        items.validity.clone().map(|bits| RankedBits::new(stream, bits, items.rows)).transpose()?;
    let (column, separator_bytes) = (items.text(), addressable(separator.len() as u64)?);
    let placed = Placement::of_ranges(stream, 2 * u64::from(items.rows), |stream, out| {
        stream.launch(
            LISTS_JOIN_RANGES,
            Grid::threads(items.rows),
            (out, column, separator_bytes),
        )?;
        let valid = valid.as_ref().map(RankedBits::ranked).unwrap_or_default();
        stream.launch(
            LISTS_JOIN_STARTS,
            Grid::threads(input.rows),
            (out, offsets.address(), input.rows, valid),
        )
    })?;
    let sources = [column.text, stream.constant(separator.as_bytes())?];
    Ok(input.with_values(placed.join(stream, sources, offsets.address(), input.rows, 2)?).into())
}

pub(crate) fn sum(stream: &mut Stream, input: &Part, item_type: &DataType) -> GpuResult<Outcome> {
    let ((offsets, items), rows) = (input.lists(), input.rows);
    if *item_type == DataType::Boolean {
        let bits = masks::true_bits(stream, items)?;
        let ranked = RankedBits::new(stream, bits, items.rows)?;
        let sums = rank_offsets(stream, offsets.address(), rows, ranked.ranked())?;
        return Ok(input.with_counts(differences(stream, &sums, rows)?).into());
    }
    let lists = NumberLists {
        offsets: offsets.address(),
        items: NumberColumn::of_part(items, item_type),
        rows,
        item_count: items.rows,
    };
    let (data, open, grid) =
        (stream.bytes(rows as usize * 8)?, stream.zeroed_bits(rows)?, Grid::threads(rows));
    let (out, flag, undecided) =
        (data.address(), Flag::new(stream)?, Undecided::new(stream, Some(&open)));
    let has_long_lists = if item_type.is_floating() {
        stream.launch(LISTS_SUM_FLOATS, grid, (lists, fresh_nan(), out, undecided))?;
        stream.wait().map(|_| false)?
    } else if items.rows / rows <= HEAD_ITEMS {
        stream.launch(LISTS_SUM_INTEGERS, grid, (lists, Address::NULL, out, flag, undecided))?;
        stream.wait()?.flag != 0
    } else {
        true
    };
    if has_long_lists {
        let tails = stream.filled(0, rows as usize * 16)?.address();
        stream.launch(
            LISTS_SUM_TAILS,
            Grid::threads(items.rows.div_ceil(HEAD_ITEMS)),
            (lists, tails),
        )?;
        stream.launch(LISTS_SUM_INTEGERS, grid, (lists, tails, out, flag, undecided))?;
        stream.wait()?;
    }
    let part = input.with_values(Values::Numbers { data, width: 8 });
    Ok(Outcome { part, undecided: Some(open) })
}

/// The offsets that `rows` would have with only the `kept` items or bytes.
pub(crate) fn rank_offsets(
    stream: &mut Stream,
    offsets: Address,
    rows: u32,
    kept: Ranked,
) -> GpuResult<Buffer> {
    let (count, out) = (rows + 1, stream.words(rows + 1)?);
    stream.launch(
        LISTS_RANK_OFFSETS,
        Grid::threads(count),
        (offsets, count, kept, out.address()),
    )?;
    Ok(out)
}

#[cfg(test)]
simulated_driver::same_in_cuda! { "lists.cu": HEAD_ITEMS; }
