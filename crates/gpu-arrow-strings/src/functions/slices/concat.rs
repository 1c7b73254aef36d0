//! Joining columns of strings row by row.

use super::cpu;
#[cfg(feature = "cuda")]
use super::gpu;
use crate::column::layout::Layout;
use crate::functions::prelude::*;

/// Joins two or more operands in each row. The result is null where any is.
///
/// It is `LargeUtf8` if one of the columns is, and otherwise has the first column's layout.
///
/// # Errors
/// If there are fewer than two, one does not hold strings, the columns differ in length, a `Utf8`
/// result would exceed 2 GiB, or a demanded GPU fails.
///
/// ```
/// # use {arrow_array::{cast::AsArray, *}, gpu_arrow_strings::{text::*, *}};
/// let (user, host) = (StringArray::from(vec!["ann"]), StringViewArray::from(vec!["a.org"]));
/// assert_eq!(concat((&user, "@", &host))?.as_string::<i32>().value(0), "ann@a.org");
/// # Ok::<(), ArrowError>(())
/// ```
#[doc(alias("concat_elements", "concatenate"))]
pub fn concat<O: Operands>(operands: O) -> Result<O::Each<ArrayRef>, ArrowError> {
    run_on(operands, Concat)
}

const FIRST: Parameter = Parameter::new("left", Kind::Strings, "text");
const NEXT: Parameter = Parameter::new("right", Kind::Strings, "text");

pub(crate) const FUNCTIONS: &[Function] =
    &[entry!(concat(FIRST, NEXT) [] cost 0 "Joins the operands in each row" => |_| Concat)
        .taking_more()];

#[derive(Hash, PartialEq)]
struct Concat;

impl Operation for Concat {
    fn name(&self) -> &'static str {
        "concat"
    }

    fn result_type(&self, operands: &[Type]) -> Result<DataType> {
        if operands.len() < 2 {
            return Err(invalid(format!(
                "concat takes 2 operands or more, not {}",
                operands.len()
            )));
        }
        Ok(Layout::joint(operands)?.data_type())
    }

    fn cost(&self) -> f64 {
        0.5
    }

    fn can_fail(&self) -> bool {
        false
    }

    fn on_cpu(&self, call: &OnCpu) -> Result<ArrayRef> {
        cpu::concat(call)
    }

    #[cfg(feature = "cuda")]
    fn on_gpu(&self, stream: &mut Stream, call: &OnGpu) -> GpuResult<Outcome> {
        gpu::concat(stream, call)
    }
}
