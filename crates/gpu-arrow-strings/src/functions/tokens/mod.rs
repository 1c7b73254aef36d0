//! A language model's tokens.

mod cpu;
#[cfg(feature = "cuda")]
mod gpu;
#[cfg(feature = "cuda")]
mod pieces;

use arrow_array::ListArray;

use super::prelude::*;
use crate::call::options::OptionValue;
use crate::pattern::tokenizer::Tokenizer;

/// Returns the ids of each row's tokens, as a list of `UInt32`.
///
/// They are those of Hugging Face's `encode` with `add_special_tokens` off. An added token that stands
/// in the text, such as `<|endoftext|>`, gets its own id.
///
/// # Errors
/// If the input does not hold strings, the result would have over 2^31 tokens, or a demanded GPU fails.
///
/// ```
/// # use {arrow_array::{cast::AsArray, *}, gpu_arrow_strings::{tokens::*, *}};
/// let tokenizer = Tokenizer::from_json(r#"{
///     "version": "1.0",
///     "pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": false},
///     "model": {"type": "BPE", "vocab": {"a": 0, "b": 1, "Ġ": 2, "ab": 3}, "merges": ["a b"]}
/// }"#)?;
/// let rows = StringArray::from(vec!["ab ba"]);
/// assert_eq!(tokenize(&rows, &tokenizer)?.value(0).as_primitive(), &UInt32Array::from(vec![3, 2, 1, 0]));
/// assert_eq!(token_count(&rows, &tokenizer)?.value(0), 4);
/// # Ok::<(), ArrowError>(())
/// ```
#[doc(alias("encode", "bpe"))]
pub fn tokenize<S: Strings + ?Sized>(
    rows: &S,
    tokenizer: &Tokenizer,
) -> Result<S::Rows<ListArray>, ArrowError> {
    run(rows, Tokenize { tokenizer: tokenizer.clone(), only_counts: false })
}

/// Returns how many ids [`tokenize`] gives for each row, without making them.
///
/// # Errors
/// If the input does not hold strings, or a demanded GPU fails.
pub fn token_count<S: Strings + ?Sized>(
    rows: &S,
    tokenizer: &Tokenizer,
) -> Result<S::Numbers, ArrowError> {
    run(rows, Tokenize { tokenizer: tokenizer.clone(), only_counts: true })
}

const TOKENIZER: Parameter =
    Parameter::new("tokenizer", Kind::Tokenizer, "a Tokenizer, or the path of a tokenizer.json");

pub(crate) const FUNCTIONS: &[Function] = &[
    entry!(tokenize(ROWS) [TOKENIZER] cost 4 "The ids of a row's tokens, as a list"
        => |o| Tokenize { tokenizer: given_tokenizer(o)?, only_counts: false }),
    entry!(token_count(ROWS) [TOKENIZER] cost 4 "The number of a row's tokens"
        => |o| Tokenize { tokenizer: given_tokenizer(o)?, only_counts: true }),
];

fn given_tokenizer(options: &FunctionOptions) -> Result<Tokenizer> {
    match options.given(TOKENIZER) {
        Some(OptionValue::Tokenizer(tokenizer)) => Ok(tokenizer.clone()),
        _ => Tokenizer::at(options.get(TOKENIZER)),
    }
}

#[derive(Hash, PartialEq)]
struct Tokenize {
    tokenizer: Tokenizer,
    only_counts: bool,
}

impl Operation for Tokenize {
    fn name(&self) -> &'static str {
        if self.only_counts { "token_count" } else { "tokenize" }
    }

    fn options(&self) -> String {
        format!("{:?}", self.tokenizer)
    }

    fn result_type(&self, operands: &[Type]) -> Result<DataType> {
        let counts = operands[0].layout()?.number_type();
        Ok(if self.only_counts { counts } else { DataType::new_list(DataType::UInt32, true) })
    }

    fn cost(&self) -> f64 {
        6.0
    }

    fn gpu_steps(&self) -> usize {
        8
    }

    #[cfg(feature = "cuda")]
    fn has_tables(&self) -> bool {
        self.tokenizer.has_tables()
    }

    #[cfg(feature = "cuda")]
    fn build_tables(&self) {
        self.tokenizer.tables();
    }

    fn on_cpu(&self, call: &OnCpu) -> Result<ArrayRef> {
        match self.only_counts {
            true => cpu::count(call, &self.tokenizer),
            false => cpu::tokenize(call, &self.tokenizer),
        }
    }

    #[cfg(feature = "cuda")]
    fn on_gpu(&self, stream: &mut Stream, call: &OnGpu) -> GpuResult<Outcome> {
        gpu::tokenize(stream, self, call.first())
    }
}
