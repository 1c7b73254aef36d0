//! Columns of rows that are picked from one or two others.

use super::gather::{Placement, Scan};
use super::masks::{Ranked, RankedBits};
use super::{OFFSETS, export};
use crate::gpu::column::{Part, Values};
use crate::gpu::memory::{Address, Buffer};
use crate::gpu::stream::{Grid, Stream, kernels, mirror};
use crate::gpu::{GpuResult, OnGpu};

mirror! {
    #[derive(Default)]
    pub(crate) struct Picks {
        pub list: Address,
        pub choice: Ranked,
        pub count: u32,
        pub first_step: u32,
        pub second_step: u32,
    }
}

kernels! { take:
    TAKE_BITS(Picks, Address, Address, Address);
    TAKE_NUMBERS(Picks, Address, Address, u32, Address);
    TAKE_PIECES(Scan, Address, Picks, Address, Address);
    TAKE_ITEMS(Address, Address, u32, u32, Address);
}

/// The rows that `listed` names.
pub(crate) fn keep(stream: &mut Stream, part: &Part, listed: &Part) -> GpuResult<Part> {
    if listed.rows == part.rows {
        return Ok(part.clone());
    }
    let picks =
        Picks { list: listed.numbers().0.address(), count: listed.rows, ..Picks::default() };
    take(stream, picks, [part, part], false)
}

pub(crate) fn repeat(stream: &mut Stream, constant: &Part, count: u32) -> GpuResult<Part> {
    take(stream, Picks { count, ..Picks::default() }, [constant, constant], false)
}

/// An operand with a value for every row.
pub(crate) fn column(stream: &mut Stream, call: &OnGpu, operand: usize) -> GpuResult<Part> {
    match &call.operands[operand] {
        constant if constant.is_constant => repeat(stream, &constant.value, call.rows as u32),
        column => Ok(column.value.clone()),
    }
}

/// `part`, with `answers` in the places of the `open` rows.
pub(crate) fn merge(
    stream: &mut Stream,
    part: &Part,
    open: &RankedBits,
    answers: &Part,
) -> GpuResult<Part> {
    let picks =
        Picks { choice: open.ranked(), count: part.rows, first_step: 1, ..Picks::default() };
    take(stream, picks, [part, answers], false)
}

/// `part`, with the first row of `other` in place of its nulls.
pub(crate) fn where_valid(stream: &mut Stream, part: &Part, other: &Part) -> GpuResult<Part> {
    let choice = Ranked { bits: Address::of(part.validity.as_ref()), ranks: Address::NULL };
    let picks = Picks { choice, count: part.rows, second_step: 1, ..Picks::default() };
    take(stream, picks, [other, part], false)
}

/// The parts have one type. The caller holds what `picks` points to, since this may wait.
pub(crate) fn take(
    stream: &mut Stream,
    picks: Picks,
    parts: [&Part; 2],
    adds_nulls: bool,
) -> GpuResult<Part> {
    let validities = parts.map(|part| part.validity.as_ref());
    let has_nulls = adds_nulls || validities.iter().any(Option::is_some);
    let validity = has_nulls.then(|| take_bits(stream, picks, validities)).transpose()?;
    let take_pieces = |stream: &mut Stream, [first, second]: [&Buffer; 2]| {
        Placement::new(stream, picks.count.into(), |stream, grid, job, sources| {
            stream.launch(
                TAKE_PIECES,
                grid,
                (job, sources, picks, first.address(), second.address()),
            )
        })
    };
    let values = match parts.map(|part| &part.values) {
        [Values::Bits(first), Values::Bits(second)] => {
            Values::Bits(take_bits(stream, picks, [Some(first), Some(second)])?)
        }
        [Values::Numbers { width: first, .. }, Values::Numbers { width: second, .. }] => {
            let width = *first.max(second);
            let (first, second) =
                (widened(stream, parts[0], width)?, widened(stream, parts[1], width)?);
            let (data, grid) = (
                stream.bytes(picks.count as usize * width)?,
                Grid::threads(picks.count.div_ceil(OFFSETS)),
            );
            stream.launch(
                TAKE_NUMBERS,
                grid,
                (picks, first, second, width as u32, data.address()),
            )?;
            Values::Numbers { data, width }
        }
        [
            Values::Text { text, offsets, .. },
            Values::Text { text: more_text, offsets: more, .. },
        ] => {
            let placed = take_pieces(stream, [offsets, more])?;
            let text = placed.gather(stream, text.address(), more_text.address())?;
            Values::Text { text, offsets: placed.targets, bytes: placed.bytes }
        }
        [Values::Lists { offsets, items }, Values::Lists { offsets: more, items: more_items }] => {
            let Placement { sources, targets, bytes: count, .. } =
                take_pieces(stream, [offsets, more])?;
            let list = stream.words(count)?;
            let arguments =
                (sources.address(), targets.address(), picks.count, count, list.address());
            stream.launch(TAKE_ITEMS, Grid::threads(count), arguments)?;
            let of_items = Picks { list: list.address(), count, ..Picks::default() };
            Values::Lists {
                offsets: targets,
                items: take(stream, of_items, [items, more_items], false)?.into(),
            }
        }
        [Values::Fields(first), Values::Fields(second)] => {
            let fields =
                first.iter().zip(second).map(|pair| take(stream, picks, pair.into(), adds_nulls));
            Values::Fields(fields.collect::<GpuResult<_>>()?)
        }
        _ => unreachable!("the parts have one type"),
    };
    Ok(Part { rows: picks.count, validity, values })
}

fn take_bits(
    stream: &mut Stream,
    picks: Picks,
    [first, second]: [Option<&Buffer>; 2],
) -> GpuResult<Buffer> {
    let out = stream.bits(picks.count)?;
    let arguments = (picks, Address::of(first), Address::of(second), out.address());
    stream.launch(TAKE_BITS, Grid::threads(picks.count), arguments)?;
    Ok(out)
}

/// Two widths of one type meet where a kernel's counts stand beside the CPU's.
fn widened(stream: &mut Stream, part: &Part, wanted: usize) -> GpuResult<Address> {
    match part.numbers() {
        (data, width) if width == wanted => Ok(data.address()),
        (data, _) => export::numbers(stream, data.address(), part.rows, 0, wanted),
    }
}
