//! Marking the matches of one class of characters, or of its runs.

use crate::gpu::GpuResult;
use crate::gpu::column::TextColumn;
use crate::gpu::memory::{Address, Buffer};
use crate::gpu::primitives::Flag;
use crate::gpu::stream::{Grid, Stream, kernels, mirror};
use crate::pattern::Runs;

mirror! {
    struct Class {
        members: Address,
        last: u32,
        has_wide: u32,
        repeats: u32,
    }
}

kernels! { runs:
    RUNS_MARK(TextColumn, Class, Address, Address);
    RUNS_BREAK(TextColumn, Address, Address, Flag);
}

/// A bit for each byte at which a match starts, and for each that one covers. Sets `flag` if
/// a null row holds bytes, which are then marked like any others.
pub(crate) fn mark(
    stream: &mut Stream,
    runs: &Runs,
    column: TextColumn,
    flag: Flag,
) -> GpuResult<[Buffer; 2]> {
    let class = Class {
        members: stream.blob(&runs.members)?,
        last: runs.last,
        has_wide: runs.has_wide.into(),
        repeats: runs.repeats.into(),
    };
    let bits = [stream.bits(column.bytes + 1)?, stream.bits(column.bytes + 1)?];
    let [starts, covered] = bits.each_ref().map(Buffer::address);
    stream.launch(
        RUNS_MARK,
        Grid::threads(column.bytes / 32 + 1),
        (column, class, starts, covered),
    )?;
    if runs.repeats || column.validity != Address::NULL {
        break_at_rows(stream, column, &bits, flag)?;
    }
    Ok(bits)
}

/// Starts a match wherever one covers a row's first byte. Sets `flag` if a null row holds bytes.
pub(super) fn break_at_rows(
    stream: &mut Stream,
    column: TextColumn,
    [starts, covered]: &[Buffer; 2],
    flag: Flag,
) -> GpuResult<()> {
    let arguments = (column, starts.address(), covered.address(), flag);
    stream.launch(RUNS_BREAK, Grid::threads(column.rows), arguments)
}
