//! From the device's one layout to Arrow's several. Each result lasts until the stream's next wait.

use crate::column::sink::VIEW_BYTES;
use crate::gpu::GpuResult;
use crate::gpu::column::TextColumn;
use crate::gpu::memory::Address;
use crate::gpu::stream::{Grid, Stream, kernels};

kernels! { export:
    EXPORT_NUMBERS(Address, u32, i64, u32, Address);
    EXPORT_VIEWS(TextColumn, u32, u32, Address);
}

/// Makes sure that the functions below will not have to wait for the driver's compiler.
pub(crate) fn load(stream: &mut Stream) -> GpuResult<()> {
    stream.resident_blocks(EXPORT_NUMBERS)?;
    stream.resident_blocks(EXPORT_VIEWS).map(drop)
}

/// Signed 32-bit `values` plus `base`, each `width` bytes wide.
pub(crate) fn numbers(
    stream: &mut Stream,
    values: Address,
    count: u32,
    base: usize,
    width: usize,
) -> GpuResult<Address> {
    if base == 0 && width == 4 {
        return Ok(values);
    }
    let out = stream.bytes(count as usize * width)?.address();
    numbers_into(stream, values, count, base, width, out)?;
    Ok(out)
}

/// As `numbers`, in memory of the caller's.
pub(crate) fn numbers_into(
    stream: &mut Stream,
    values: Address,
    count: u32,
    base: usize,
    width: usize,
    out: Address,
) -> GpuResult<()> {
    let arguments = (values, count, base as i64, u32::from(width == 8), out);
    stream.launch(EXPORT_NUMBERS, Grid::threads(count), arguments)
}

/// A view of each row, whose text is to lie at `base` in the data buffer of this number.
pub(crate) fn views(
    stream: &mut Stream,
    column: TextColumn,
    buffer: usize,
    base: usize,
) -> GpuResult<Address> {
    let out = stream.bytes(column.rows as usize * VIEW_BYTES)?.address();
    stream.launch(
        EXPORT_VIEWS,
        Grid::threads(column.rows),
        (column, buffer as u32, base as u32, out),
    )?;
    Ok(out)
}
