//! Normal forms: measuring the pieces, writing those that change, and gathering all.

use super::tables::Tables;
use crate::gpu::GpuResult;
use crate::gpu::column::{Part, TextColumn, padded};
use crate::gpu::memory::Address;
use crate::gpu::primitives::gather::{Placement, Ranges};
use crate::gpu::primitives::{Outcome, Undecided};
use crate::gpu::stream::{Grid, Stream, kernels, mirror};

/// The bytes of a piece. In a small column the slowest thread sets the time, and in a large one the
/// number of pieces.
fn cut_distance(column: TextColumn) -> u32 {
    (column.bytes >> 16).clamp(16, 64)
}

mirror! {
    struct NormalForm {
        page_numbers: Address,
        pages: Address,
        decompositions: Address,
        compositions: Address,
        composition_count: u32,
    }

    struct Cuts {
        column: TextColumn,
        first_pieces: Address,
        distance: u32,
    }
}

kernels! { normalize:
    NORMALIZE_CUTS(Cuts, u32);
    NORMALIZE_MEASURE(Ranges, Cuts, NormalForm, Address, Undecided);
    NORMALIZE_WRITE(Address, u32, Cuts, NormalForm, Address);
}

pub(super) fn normalize(stream: &mut Stream, tables: &Tables, input: &Part) -> GpuResult<Outcome> {
    let form = NormalForm {
        page_numbers: stream.blob(&tables.page_numbers)?,
        pages: stream.blob(&tables.pages)?,
        decompositions: stream.blob(&tables.decompositions)?,
        compositions: stream.blob(&tables.compositions)?,
        composition_count: (tables.compositions.bytes.len() / 8) as u32,
    };
    let (column, open) = (input.text(), stream.zeroed_bits(input.rows)?);
    let first_pieces = stream.words(column.rows + 1).map(|buffer| stream.hold(buffer))?;
    let cuts = Cuts { column, first_pieces, distance: cut_distance(column) };
    stream.launch(NORMALIZE_CUTS, Grid::threads(column.rows + 1), (cuts, column.rows + 1))?;

    let count = column.bytes / cuts.distance + column.rows;
    let (taken, undecided) = (stream.counters(1)?, Undecided::new(stream, Some(&open)));
    let placed = Placement::of_ranges(stream, count.into(), |stream, out| {
        stream.launch(NORMALIZE_MEASURE, Grid::threads(count), (out, cuts, form, taken, undecided))
    })?;
    // The gather reads whole units around a piece, and they should not be left undefined.
    let changed = stream.read::<u32>(taken)? as usize;
    let scratch = stream.bytes(padded(changed))?.address();
    if changed > 0 {
        stream.fill(scratch.plus(changed), 0, padded(changed) - changed)?;
        let arguments = (placed.sources.address(), count, cuts, form, scratch);
        stream.launch(NORMALIZE_WRITE, Grid::threads(count), arguments)?;
    } else if placed.bytes == column.bytes {
        return Ok(Outcome { part: input.clone(), undecided: Some(open) });
    }
    let values = placed.join(stream, [column.text, scratch], first_pieces, column.rows, 1)?;
    Ok(Outcome { part: input.with_values(values), undecided: Some(open) })
}
