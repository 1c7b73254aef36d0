//! Taking one text off the start or the end of each row.

#[cfg(feature = "cuda")]
use super::gpu;
use crate::column::texts::map_rows;
use crate::functions::prelude::*;
use crate::pattern::{Anchor, Literal};

/// Takes `prefix` off each row that starts with it, once.
///
/// # Errors
/// If the input does not hold strings, or a demanded GPU fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::{text::*, *}};
/// let rows = StringArray::from(vec!["www.www.org", "a.org"]);
/// assert_eq!(strip_prefix(&rows, "www.")?, StringArray::from(vec!["www.org", "a.org"]));
/// # Ok::<(), ArrowError>(())
/// ```
#[doc(alias("removeprefix"))]
pub fn strip_prefix<S: Strings + ?Sized>(rows: &S, prefix: &str) -> Result<S::Text, ArrowError> {
    run(rows, Strip(Literal::new(prefix, Anchor::Start)))
}

/// Takes `suffix` off each row that ends with it, once.
///
/// # Errors
/// If the input does not hold strings, or a demanded GPU fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::{text::*, *}};
/// assert_eq!(strip_suffix(&StringArray::from(vec!["a.tar.gz"]), ".gz")?.value(0), "a.tar");
/// # Ok::<(), ArrowError>(())
/// ```
#[doc(alias("removesuffix"))]
pub fn strip_suffix<S: Strings + ?Sized>(rows: &S, suffix: &str) -> Result<S::Text, ArrowError> {
    run(rows, Strip(Literal::new(suffix, Anchor::End)))
}

const AFFIX: Parameter = Parameter::new("pattern", Kind::Text, "the text to take off");

pub(crate) const FUNCTIONS: &[Function] = &[
    entry!(strip_prefix(ROWS) [AFFIX] cost 0 "Takes the text off the start, once, if it is there"
        => |o| Strip(Literal::new(o.get(AFFIX), Anchor::Start))),
    entry!(strip_suffix(ROWS) [AFFIX] cost 0 "Takes the text off the end, once, if it is there"
        => |o| Strip(Literal::new(o.get(AFFIX), Anchor::End))),
];

#[derive(Hash, PartialEq)]
struct Strip(Literal);

impl Operation for Strip {
    fn name(&self) -> &'static str {
        if self.0.anchor == Anchor::Start { "strip_prefix" } else { "strip_suffix" }
    }

    fn options(&self) -> String {
        format!("{:?}", self.0.text)
    }

    fn result_type(&self, operands: &[Type]) -> Result<DataType> {
        Ok(operands[0].layout()?.data_type())
    }

    fn cost(&self) -> f64 {
        0.4
    }

    fn can_fail(&self) -> bool {
        false
    }

    fn on_cpu(&self, call: &OnCpu) -> Result<ArrayRef> {
        let (affix, bytes) = (self.0.text.as_str(), call.text().bytes());
        match self.0.anchor {
            Anchor::Start => map_rows(call, bytes, |row| row.strip_prefix(affix).or(Some(row))),
            _ => map_rows(call, bytes, |row| row.strip_suffix(affix).or(Some(row))),
        }
    }

    #[cfg(feature = "cuda")]
    fn on_gpu(&self, stream: &mut Stream, call: &OnGpu) -> GpuResult<Outcome> {
        gpu::strip(stream, &self.0, call.first())
    }
}
