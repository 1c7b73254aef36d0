//! Giving the lists of one call one shape.

use super::Flag;
use super::masks::{self, Ranked};
use super::take::{self, Picks};
use crate::gpu::column::{Part, Values};
use crate::gpu::memory::{Address, Buffer};
use crate::gpu::stream::{Grid, Stream, kernels};
use crate::gpu::{GpuError, GpuResult};
use crate::reason::CpuReason;

kernels! { lists:
    LISTS_COMPARE_SHAPES(Address, Address, u32, Flag);
}

/// Lists that must have one shape. A row that is null in one is null in all. Where their shapes
/// differ, the CPU says how.
pub(crate) fn alike(stream: &mut Stream, all: &[&Part]) -> GpuResult<Vec<Part>> {
    let validities = all.iter().map(|part| part.validity.as_ref());
    let validity = masks::all_valid(stream, validities, all[0].rows)?;
    let with_nulls = |part: &&Part| Part { validity: validity.clone(), ..(*part).clone() };
    let mut parts = Vec::from_iter(all.iter().map(with_nulls));
    if have_one_shape(stream, &parts)? {
        return Ok(parts);
    }
    if let Some(valid) = &validity {
        for part in &mut parts {
            *part = without_hidden_items(stream, part, valid)?;
        }
        if have_one_shape(stream, &parts)? {
            return Ok(parts);
        }
    }
    Err(GpuError::Declined(CpuReason::WorkLimit))
}

fn have_one_shape(stream: &mut Stream, all: &[Part]) -> GpuResult<bool> {
    let (first, offsets) = (&all[0], |part: &Part| part.lists().0.address());
    for other in all.iter().filter(|other| offsets(other) != offsets(first)) {
        let arguments = (offsets(first), offsets(other), first.rows + 1, Flag::new(stream)?);
        stream.launch(LISTS_COMPARE_SHAPES, Grid::threads(first.rows + 1), arguments)?;
        if stream.wait()?.flag != 0 {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Puts a null list in the place of each row that is not `valid`.
fn without_hidden_items(stream: &mut Stream, part: &Part, valid: &Buffer) -> GpuResult<Part> {
    let (offsets, items) = (stream.filled(0, 8)?, part.lists().1.clone().into());
    let values = Values::Lists { offsets, items };
    let null = Part { rows: 1, validity: Some(stream.zeroed_bits(1)?), values };
    let choice = Ranked { bits: valid.address(), ranks: Address::NULL };
    let picks = Picks { choice, count: part.rows, second_step: 1, ..Picks::default() };
    take::take(stream, picks, [&null, part], false)
}
