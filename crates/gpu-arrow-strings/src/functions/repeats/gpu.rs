//! Repeated n-grams: sorting them into classes, and then reading those.

use crate::functions::ngrams::NgramShape;
use crate::functions::ngrams::gpu::{NGRAM_TILE, Ngrams};
use crate::gpu::GpuResult;
use crate::gpu::column::{Part, Values};
use crate::gpu::memory::{Address, Buffer};
use crate::gpu::primitives::gather::{Placement, Scan};
use crate::gpu::primitives::{Outcome, Undecided};
use crate::gpu::stream::{Grid, Stream, WARPS, kernels, mirror};

const MAX_SHARED_ITEMS: u32 = 4096;
const RANK_SHARES: u32 = 4;

mirror! {
    struct Classes {
        repeated: Address,
        links: Address,
        tables: Address,
        best: Address,
    }
}

kernels! { repeats:
    REPEATS_CLEAR(Ngrams, Classes, Undecided);
    REPEATS_CLASSIFY(Ngrams, Classes, Undecided);
    REPEATS_COUNT(Ngrams, Classes, Address, Address);
    REPEATS_RANK(Ngrams, Classes);
    REPEATS_MODE_PIECES(Scan, Address, Ngrams, Address, Address, Address);
}

impl Classes {
    /// Queues the kernels that find them, and gives the bits of the lists that they leave
    /// undecided. `best` is null, or has room for a 64-bit number for each list.
    fn find(stream: &mut Stream, grams: Ngrams, best: Address) -> GpuResult<(Self, Buffer)> {
        let table_bytes = if grams.items > MAX_SHARED_ITEMS { grams.items as usize * 8 } else { 0 };
        let classes = Self {
            repeated: stream.bits(grams.items)?.address(),
            links: stream.words(grams.items)?.address(),
            tables: stream.bytes(table_bytes)?.address(),
            best,
        };
        let (open, tiles) = (stream.bits(grams.rows)?, grams.items.div_ceil(NGRAM_TILE));
        let undecided = Undecided::new(stream, Some(&open));
        let grid = Grid::blocks(tiles.max(grams.rows.div_ceil(NGRAM_TILE)));
        stream.launch(REPEATS_CLEAR, grid, (grams, classes, undecided))?;
        stream.launch(REPEATS_CLASSIFY, Grid::blocks(tiles), (grams, classes, undecided))?;
        Ok((classes, open))
    }
}

pub(super) fn duplicates(
    stream: &mut Stream,
    shape: &NgramShape,
    input: &Part,
) -> GpuResult<Outcome> {
    let (grams, _) = Ngrams::new(stream, shape, input)?;
    let (classes, open) = Classes::find(stream, grams, Address::NULL)?;
    let columns = [stream.bytes(input.rows() * 8)?, stream.bytes(input.rows() * 8)?];
    let [counts, characters] = columns.each_ref().map(Buffer::address);
    let grid = Grid::blocks(input.rows.div_ceil(WARPS));
    stream.launch(REPEATS_COUNT, grid, (grams, classes, counts, characters))?;
    stream.wait()?;
    let fields = columns.map(|data| input.with_values(Values::Numbers { data, width: 8 }));
    Ok(Outcome { part: input.with_values(Values::Fields(fields.into())), undecided: Some(open) })
}

pub(super) fn mode(stream: &mut Stream, shape: &NgramShape, input: &Part) -> GpuResult<Outcome> {
    let ((grams, _), rows) = (Ngrams::new(stream, shape, input)?, input.rows);
    let best = stream.bytes(input.rows() * 8)?.address();
    let (classes, open) = Classes::find(stream, grams, best)?;
    let grid = Grid::threads(grams.items.div_ceil(32 / RANK_SHARES));
    stream.launch(REPEATS_RANK, grid, (grams, classes))?;

    let (data, validity) = (stream.bytes(input.rows() * 8)?, stream.bits(rows)?);
    let placed = Placement::new(stream, rows.into(), |stream, grid, job, sources| {
        let arguments = (job, sources, grams, best, data.address(), validity.address());
        stream.launch(REPEATS_MODE_PIECES, grid, arguments)
    })?;
    let text = placed.gather(stream, grams.text, Address::NULL)?;
    let column = |values| Part { rows, validity: Some(validity.clone()), values };
    let fields = vec![
        column(Values::Text { text, offsets: placed.targets, bytes: placed.bytes }),
        column(Values::Numbers { data, width: 8 }),
    ];
    Ok(Outcome { part: column(Values::Fields(fields)), undecided: Some(open) })
}

#[cfg(test)]
simulated_driver::same_in_cuda! { "repeats.cu": MAX_SHARED_ITEMS, RANK_SHARES; }
