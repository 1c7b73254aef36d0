//! Padding numbers with zeros.

use super::PadOptions;
#[cfg(feature = "cuda")]
use super::gpu;
use crate::column::layout::with_rows;
use crate::column::texts::Texts;
use crate::functions::prelude::*;
use crate::functions::search::cpu::chars;

/// Puts zeros before each row until it has `width` characters, but after a leading `+` or `-`, as
/// Python's `str.zfill` does. A longer row is not cut.
///
/// # Errors
/// If the input does not hold strings, one row or a `StringArray` result would exceed 2 GiB, or a
/// demanded GPU fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::{text::*, *}};
/// assert_eq!(zfill(&StringArray::from(vec!["7", "-7"]), 3)?, StringArray::from(vec!["007", "-07"]));
/// # Ok::<(), ArrowError>(())
/// ```
pub fn zfill<S: Strings + ?Sized>(rows: &S, width: usize) -> Result<S::Text, ArrowError> {
    run(rows, ZeroFill::new(width)?)
}

#[derive(Hash, PartialEq)]
pub(super) struct ZeroFill {
    width: usize,
}

impl ZeroFill {
    /// The width has the limit of `pad`.
    pub(super) fn new(width: usize) -> Result<Self> {
        PadOptions::default().op(width).map(|_| Self { width })
    }
}

impl Operation for ZeroFill {
    fn name(&self) -> &'static str {
        "zfill"
    }

    fn options(&self) -> String {
        self.width.to_string()
    }

    fn result_type(&self, operands: &[Type]) -> Result<DataType> {
        Ok(operands[0].layout()?.data_type())
    }

    fn cost(&self) -> f64 {
        0.6
    }

    fn can_fail(&self) -> bool {
        false
    }

    fn on_cpu(&self, call: &OnCpu) -> Result<ArrayRef> {
        let (rows, zeros) = (call.text(), "0".repeat(256));
        let least = (call.rows - rows.array().null_count()).saturating_mul(self.width);
        let mut texts = Texts::new(call, least.max(rows.bytes()));
        with_rows!(rows, array => for row in array {
            if let Some(row) = row {
                let (sign, rest) = row.split_at(row.starts_with(['+', '-']).into());
                texts.push(sign);
                texts.push_cycled(&zeros, self.width.saturating_sub(chars(row)));
                texts.push(rest);
            }
            texts.end_string(row.is_some());
        });
        texts.finish()
    }

    #[cfg(feature = "cuda")]
    fn on_gpu(&self, stream: &mut Stream, call: &OnGpu) -> GpuResult<Outcome> {
        gpu::zfill(stream, self.width, call.first())
    }
}
