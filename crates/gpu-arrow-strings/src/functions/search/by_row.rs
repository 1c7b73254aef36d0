//! Looking for each row's own needle.

#[cfg(feature = "cuda")]
use super::gpu;
use super::{FindOptions, cpu};
use crate::functions::prelude::*;
use crate::pattern::{Anchor, Literal};

/// The second operand holds the needles.
#[derive(Clone, Copy, Hash, PartialEq)]
pub(super) enum ByRow {
    Has(Anchor),
    Find(FindOptions),
}

impl ByRow {
    /// The faster operation for one needle, if that is given.
    pub(super) fn unless_given(self, needle: Option<&str>) -> Op {
        match (self, needle) {
            (Self::Has(anchor), Some(needle)) => Literal::new(needle, anchor).into(),
            (Self::Find(options), Some(needle)) => options.op(needle, false).into(),
            (_, None) => self.into(),
        }
    }
}

impl Operation for ByRow {
    fn name(&self) -> &'static str {
        self.unless_given(Some("")).name()
    }

    fn options(&self) -> String {
        match self {
            Self::Find(FindOptions { start, end: Some(end) }) => format!("{start}..{end}"),
            Self::Find(FindOptions { start: start @ 1.., .. }) => format!("{start}.."),
            _ => String::new(),
        }
    }

    fn result_type(&self, operands: &[Type]) -> Result<DataType> {
        let (layout, _) = (operands[0].layout()?, operands[1].layout()?);
        Ok(if let Self::Has(_) = self { DataType::Boolean } else { layout.number_type() })
    }

    fn with_constant(&self, needle: &str) -> Option<Op> {
        Some(self.unless_given(Some(needle)))
    }

    fn cost(&self) -> f64 {
        if let Self::Has(Anchor::Start | Anchor::End) = self { 0.2 } else { 0.8 }
    }

    fn can_fail(&self) -> bool {
        false
    }

    fn on_cpu(&self, call: &OnCpu) -> Result<ArrayRef> {
        match self {
            Self::Has(anchor) => Ok(cpu::has_own_needle(call, *anchor)),
            Self::Find(options) => cpu::find_own_needle(call, options),
        }
    }

    #[cfg(feature = "cuda")]
    fn on_gpu(&self, stream: &mut Stream, call: &OnGpu) -> GpuResult<Outcome> {
        gpu::own_needles(stream, *self, call)
    }
}
