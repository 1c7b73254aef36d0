//! Text that a kernel makes up, by one routine that first measures each row and then writes it.

use super::gather::{running_sums, text_size};
use crate::gpu::GpuResult;
use crate::gpu::column::{Values, padded};
use crate::gpu::memory::Address;
use crate::gpu::stream::{Grid, Stream, mirror};

mirror! {
    pub(crate) struct NewText {
        places: Address,
        text: Address,
        rows: u32,
    }
}

/// `launch` is called twice, and launches a kernel that calls `write_rows`. There is a wait between
/// the two, so the caller holds all that the kernel reads.
pub(crate) fn measure_and_write(
    stream: &mut Stream,
    rows: u32,
    mut launch: impl FnMut(&mut Stream, Grid, NewText) -> GpuResult<()>,
) -> GpuResult<Values> {
    let (lengths, grid) = (stream.words(rows)?, Grid::threads(rows));
    launch(stream, grid, NewText { places: lengths.address(), text: Address::NULL, rows })?;
    let offsets = running_sums(stream, &lengths, rows)?;
    let bytes = text_size(stream.wait()?.total.into())?;

    let (size, text) = (bytes as usize, stream.bytes(padded(bytes as usize))?);
    stream.fill(text.address().plus(size), 0, padded(size) - size)?;
    launch(stream, grid, NewText { places: offsets.address(), text: text.address(), rows })?;
    Ok(Values::Text { text, offsets, bytes })
}
