//! Functions of whole lists.

use super::{Flag, masks};
use crate::gpu::column::Part;
use crate::gpu::interface::{GpuError, GpuResult};
use crate::gpu::memory::Address;
use crate::gpu::stream::{Grid, Stream, kernels};
use crate::reason::CpuReason;

kernels! { lists:
    LISTS_COMPARE_SHAPES(Address, Address, u32, Flag);
}

/// The first of the lists, with the nulls of all. Where their shapes differ, the CPU says how.
pub(in crate::gpu) fn common_shape(stream: &mut Stream, all: &[&Part]) -> GpuResult<Part> {
    let (first, offsets) = (all[0], |part: &Part| part.lists().0.address());
    for other in all.iter().filter(|other| offsets(other) != offsets(first)) {
        let arguments = (offsets(first), offsets(other), first.rows + 1, Flag::new(stream)?);
        stream.launch(LISTS_COMPARE_SHAPES, Grid::threads(first.rows + 1), arguments)?;
        if stream.wait()?.flag != 0 {
            return Err(GpuError::Declined(CpuReason::WorkLimit));
        }
    }
    let validities = all.iter().map(|part| part.validity.as_ref());
    Ok(Part { validity: masks::all_valid(stream, validities, first.rows)?, ..first.clone() })
}
